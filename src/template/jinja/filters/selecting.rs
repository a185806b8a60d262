//! Filters that apply another filter, a test or a subscript to each element.

use crate::semantics::jinja;
use crate::template::jinja::operands::{
    Attribute, is_open, lazy_elements, required, string, undecided, unmodelled, yielded,
};
use crate::template::operators::defined;
use crate::template::plugins::has_method;
use crate::template::{Arguments, Context, PluginKind};
use crate::value::{Data, Error, Kind, Result, Truth, Undefined, UndefinedKind, Unknown, Value};

/// Runs `step` over the elements. A generator keeps a failure for whoever reads that far.
fn produce(
    context: &dyn Context,
    input: &Value,
    mut step: impl FnMut(Value) -> Result<Option<Value>>,
) -> Result<Vec<Value>> {
    let mut produced = Vec::new();
    for element in lazy_elements(context, input)? {
        match element.and_then(&mut step) {
            Ok(output) => produced.extend(output),
            Err(error) if context.has(jinja::GENERATORS) && !error.is_limit() && !produced.is_empty() => {
                produced.push(Undefined::new(UndefinedKind::Broken(error), "").into());
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(produced)
}

/// The name of a filter or test that stands at `position`, and the arguments that are passed on to it.
fn callee(arguments: &Arguments, position: usize) -> Result<Option<(&str, Arguments)>> {
    let Some(name) = arguments.positional.get(position) else { return Ok(None) };
    let passed =
        Arguments { positional: arguments.positional[position + 1..].to_vec(), named: arguments.named.clone() };
    Ok(Some((string(name)?, passed)))
}

pub fn map(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    if is_open(input) {
        return Ok(undecided("map", Kind::List, input, arguments));
    }
    let mapped = if input.truth().is_false() {
        Vec::new()
    } else if let Some((name, passed)) = callee(arguments, 0)? {
        produce(context, input, |element| context.apply(PluginKind::Filter, name, &element, &passed).map(Some))?
    } else {
        let [attribute, default] = arguments.bind(["attribute", "default"])?;
        let attribute = attribute.ok_or_else(|| Error::failure("it needs the name of a filter, or `attribute=`"))?;
        let attribute = Attribute::new(Some(attribute));
        produce(context, input, |element| attribute.with_default(context, &element, default).map(Some))?
    };
    Ok(yielded(context, mapped))
}

#[derive(Clone, Copy, PartialEq)]
enum Keep {
    Passing,
    Failing,
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Element,
    Attribute,
}

fn sieve(context: &dyn Context, input: &Value, arguments: &Arguments, keep: Keep, subject: Subject) -> Result<Value> {
    if is_open(input) {
        let operation = if keep == Keep::Passing { "select" } else { "reject" };
        return Ok(undecided(operation, Kind::List, input, arguments));
    }
    if input.truth().is_false() {
        return Ok(yielded(context, Vec::new()));
    }
    let attribute = Attribute::new(match subject {
        Subject::Element => None,
        Subject::Attribute => Some(required(arguments.positional.first(), "attribute")?),
    });
    let test = callee(arguments, usize::from(subject == Subject::Attribute))?;
    let mut doubts = Vec::new();
    let kept = produce(context, input, |element| {
        let mut verdict = attribute.of(context, &element)?;
        if let Some((name, passed)) = &test {
            verdict = context.apply(PluginKind::Test, name, &verdict, passed)?;
        }
        let passes = defined(&verdict)?.truth();
        let stays = if keep == Keep::Passing { passes } else { !passes };
        if matches!(stays, Truth::Unknown(_)) {
            doubts.extend([stays.clone().into(), element.clone()]);
        }
        Ok(stays.is_true().then_some(element))
    })?;
    if doubts.is_empty() {
        return Ok(yielded(context, kept));
    }
    let truth = (!kept.is_empty() || context.has(jinja::GENERATORS)).then_some(true);
    let unknown = Unknown::derive("select", Kind::List, doubts.iter().chain(&kept).chain([input]));
    Ok(Unknown { truth, ..unknown }.into())
}

pub fn select(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    sieve(context, input, arguments, Keep::Passing, Subject::Element)
}

pub fn reject(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    sieve(context, input, arguments, Keep::Failing, Subject::Element)
}

pub fn selectattr(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    sieve(context, input, arguments, Keep::Passing, Subject::Attribute)
}

pub fn rejectattr(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    sieve(context, input, arguments, Keep::Failing, Subject::Attribute)
}

/// Python's attributes only: the keys of a map are not among them.
pub fn attr(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [name] = arguments.bind(["name"])?;
    let name = required(name, "name")?;
    let text = string(name)?;
    match input.data {
        Data::Object(_) => context.item(input, name),
        // Where no key hides it, a subscript gives the attribute.
        _ if has_method(input, text) && !is_open(input) && input.get(text).is_none() => context.item(input, name),
        _ if has_method(input, text) || text.starts_with("__") => {
            Ok(unmodelled("a Python attribute taken with `attr`", Kind::Any))
        }
        _ => Ok(Undefined::other(format!("a {} has no attribute {}", input.type_name(), name.shown())).into()),
    }
}
