//! Python's demands on an operand, and the results that several functions build.

use std::borrow::Cow;

use crate::semantics::{Behaviour, jinja};
use crate::template::{Arguments, Context, PluginKind, operators, uncertain};
use crate::value::{Data, Error, HOLE, Kind, List, ListKind, Marks, Result, UndefinedKind, Unknown, Value};

pub fn wrong_type(wanted: &str, value: &Value) -> Error {
    Error::failure(format!("it needs {wanted}, not the {} {}", value.type_name(), value.shown()))
}

pub fn required<'a>(argument: Option<&'a Value>, name: &str) -> Result<&'a Value> {
    argument.ok_or_else(|| Error::failure(format!("the argument `{name}` is missing")))
}

/// Fails in a version that lacks `what`.
pub fn available(context: &dyn Context, behaviour: Behaviour, what: &str) -> Result<()> {
    if context.has(behaviour) {
        return Ok(());
    }
    Err(Error::failure(format!("Ansible {} does not have {what}", context.semantics().version)))
}

/// An argument for which `None` means the same as leaving it out.
pub fn given(argument: Option<&Value>) -> Option<&Value> {
    argument.filter(|value| !value.is_null())
}

pub fn flag(argument: Option<&Value>) -> bool {
    argument.is_some_and(|value| value.truth().is_true())
}

pub fn string(value: &Value) -> Result<&str> {
    match (&value.data, value.text()) {
        (Data::Str(_) | Data::Omit, Cow::Borrowed(text)) => Ok(text),
        _ => Err(wrong_type("text", value)),
    }
}

pub fn number(value: &Value) -> Result<f64> {
    value.as_float().ok_or_else(|| wrong_type("a number", value))
}

/// Python's `float(value)`, which takes text too.
pub fn to_float(value: &Value) -> Option<f64> {
    value.as_float().or_else(|| without_separators(value.as_str()?.trim(), 10)?.parse().ok())
}

/// Python allows one `_` between two digits.
pub fn without_separators(text: &str, radix: u32) -> Option<String> {
    let is_digit = |character: char| character.is_digit(radix);
    let between_digits = |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(between_digits).then(|| text.replace('_', ""))
}

pub fn integer(value: &Value) -> Result<i64> {
    value.as_int().ok_or_else(|| wrong_type("an integer", value))
}

pub fn integer_or(argument: Option<&Value>, default: i64) -> Result<i64> {
    argument.map_or(Ok(default), integer)
}

/// A greatest number of times, where a negative one sets no bound.
pub fn at_most(argument: Option<&Value>) -> Result<usize> {
    Ok(usize::try_from(integer_or(argument, -1)?).unwrap_or(usize::MAX))
}

pub fn is_generator(value: &Value) -> bool {
    value.as_list().is_some_and(|list| list.kind == ListKind::Generator)
}

/// Whether there may be more in it than can be listed.
pub fn is_open(value: &Value) -> bool {
    uncertain::hiding_items(value).is_some()
}

/// An element as it is reached. A generator fails there if it is faulty, whereas a list only holds it.
pub fn reached(element: Value, in_generator: bool) -> Result<Value> {
    match element.as_undefined().map(|undefined| &undefined.kind) {
        Some(UndefinedKind::Broken(error)) if in_generator => Err(error.clone()),
        _ => Ok(element),
    }
}

/// What iterating gives, one by one.
pub fn lazy_elements(context: &dyn Context, value: &Value) -> Result<impl Iterator<Item = Result<Value>> + use<>> {
    let is_lazy = is_generator(value);
    Ok(operators::iterate(context, value)?.into_iter().map(move |element| reached(element, is_lazy)))
}

/// What iterating gives. The caller deals with [`is_open`] first.
pub fn elements(context: &dyn Context, value: &Value) -> Result<Vec<Value>> {
    lazy_elements(context, value)?.collect()
}

/// What a filter gives that yields its elements.
pub fn yielded(context: &dyn Context, items: Vec<Value>) -> Value {
    List::new(if context.has(jinja::GENERATORS) { ListKind::Generator } else { ListKind::List }, items).into()
}

/// The result of `operation`, when an unknown in its input or arguments stands in the way.
pub fn undecided(operation: &str, kind: Kind, input: &Value, arguments: &Arguments) -> Value {
    let names: Vec<Value> = arguments.named.iter().map(|(name, _)| name.into()).collect();
    uncertain::derive(operation, kind, [input].into_iter().chain(arguments.values()).chain(&names)).into()
}

pub fn unmodelled(what: &str, kind: Kind) -> Value {
    Unknown::unmodelled(what).of_kind(kind).into()
}

/// Text that has a [`HOLE`] wherever an unknown among `operands` went.
pub fn text_with_holes(text: String, operands: &[&Value]) -> Value {
    if !text.contains(HOLE) || !operands.iter().any(|operand| operand.holds(Marks::UNKNOWN)) {
        return text.into();
    }
    let truth = text.chars().any(|character| character != HOLE).then_some(true);
    let unknown = Unknown::derive(&text, Kind::Str, operands.iter().copied());
    Unknown { truth, text: Some(text.into()), ..unknown }.into()
}

/// `value | default(fallback)`.
pub fn or_default(context: &dyn Context, value: &Value, fallback: &Value) -> Result<Value> {
    let arguments = Arguments { positional: vec![fallback.clone()], named: Vec::new() };
    context.apply(PluginKind::Filter, "default", value, &arguments)
}

/// The `attribute` of a filter: keys and indices with dots between them.
pub struct Attribute(Vec<Value>);

impl Attribute {
    pub fn new(attribute: Option<&Value>) -> Self {
        let key = |part: &str| match part.parse::<i64>() {
            Ok(index) if part.bytes().all(|byte| byte.is_ascii_digit()) => index.into(),
            _ => part.into(),
        };
        Self(match given(attribute) {
            Some(Value { data: Data::Str(path), .. }) => path.split('.').map(key).collect(),
            other => other.into_iter().cloned().collect(),
        })
    }

    pub fn of(&self, context: &dyn Context, element: &Value) -> Result<Value> {
        self.with_default(context, element, None)
    }

    pub fn with_default(&self, context: &dyn Context, element: &Value, default: Option<&Value>) -> Result<Value> {
        let default = given(default).filter(|default| context.has(jinja::JINJA_3) || !default.truth().is_false());
        self.0.iter().try_fold(element.clone(), |value, key| {
            let inner = context.item(&value, key)?;
            default.map_or_else(|| Ok(inner.clone()), |default| or_default(context, &inner, default))
        })
    }
}
