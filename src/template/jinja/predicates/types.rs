//! Tests of what a value is. They look at no element, and the kind of an unknown can decide them.

use crate::semantics::{jinja, templating};
use crate::template::jinja::operands::{available, is_generator, required, undecided, unmodelled};
use crate::template::objects::is_blank;
use crate::template::operators::defined;
use crate::template::{Arguments, Context, Function, Input};
use crate::value::{CauseKind, Data, Kind, ListKind, Marks, Result, Value};

/// A Python type, or a family of them.
struct Class {
    name: &'static str,
    /// The kinds that always belong to it.
    always: &'static [Kind],
    /// The kinds of which some values do.
    sometimes: &'static [Kind],
    /// Decides for a known value of such a kind, and for objects.
    admits: fn(&Value) -> bool,
}

macro_rules! class {
    ($name:expr, [$($always:ident),*], [$($sometimes:ident),*], $admits:expr) => {
        Function::new(Input::Raw, Kind::Bool, |context, input, arguments| {
            let (always, sometimes) = (&[$(Kind::$always),*], &[$(Kind::$sometimes),*]);
            Class { name: $name, always, sometimes, admits: $admits }.holds(context, input, arguments)
        })
    };
}

pub fn test(name: &str) -> Option<Function> {
    Some(match name {
        "none" => class!("none", [Null], [], |_| false),
        "boolean" => class!("boolean", [Bool], [], |_| false),
        "true" => class!("true", [], [Bool], |value| value.as_bool() == Some(true)),
        "false" => class!("false", [], [Bool], |value| value.as_bool() == Some(false)),
        "integer" => class!("integer", [], [Number], |value| matches!(value.data, Data::Int(_))),
        "float" => class!("float", [], [Number], |value| matches!(value.data, Data::Float(_))),
        "number" => class!("number", [Bool, Number], [], |_| false),
        "string" => class!("string", [Str], [], |_| false),
        "mapping" => class!("mapping", [Map], [], is_variables),
        "sequence" => class!("sequence", [Str, Map], [List], is_subscriptable),
        "iterable" => class!("iterable", [Str, List, Map], [], |value| is_variables(value) || is_blank(value)),
        "callable" => class!("callable", [], [], is_callable),
        "escaped" => class!("escaped", [], [Str], |value| value.marks.contains(Marks::MARKUP)),
        "sameas" => Function::new(Input::Raw, Kind::Bool, sameas),
        "vault_encrypted" => Function::new(Input::Raw, Kind::Bool, vault_encrypted),
        _ => return None,
    })
}

fn is_variables(value: &Value) -> bool {
    matches!(value.type_name(), "HostVars" | "HostVarsVars" | "dict")
}

fn is_subscriptable(value: &Value) -> bool {
    let is_view = value.as_list().is_some_and(|list| matches!(list.kind, ListKind::View(_)));
    is_variables(value) || value.kind() == Kind::List && !is_view && !is_generator(value)
}

fn is_callable(value: &Value) -> bool {
    matches!(value.type_name(), "Macro" | "function" | "builtin_function_or_method" | "AnsibleUndefined")
}

/// The undefined operand that a test hands on instead of answering.
fn spread<'a>(context: &dyn Context, input: &'a Value, arguments: &'a Arguments) -> Option<&'a Value> {
    let undefined = [input].into_iter().chain(arguments.values()).find(|value| value.as_undefined().is_some());
    undefined.filter(|_| context.has(jinja::UNDEFINED_ARGUMENTS_SPREAD))
}

impl Class {
    fn holds(&self, context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
        arguments.bind([])?;
        if let Some(undefined) = spread(context, input, arguments) {
            return Ok(undefined.clone());
        }
        if self.name == "iterable" {
            defined(input)?;
        }
        let kind = if input.is_omit() && context.has(templating::OMIT_IS_TEXT) { Kind::Str } else { input.kind() };
        let belongs = self.always.contains(&kind);
        let is_open = kind == Kind::Any || self.sometimes.contains(&kind);
        Ok(match input.as_unknown() {
            Some(unknown) if is_open || belongs && !unknown.exists => {
                undecided(self.name, Kind::Bool, input, arguments)
            }
            _ => (belongs || is_open && (self.admits)(input)).into(),
        })
    }
}

fn sameas(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let other = required(arguments.bind(["other"])?[0], "other")?;
    if let Some(undefined) = spread(context, input, arguments) {
        return Ok(undefined.clone());
    }
    let kinds_differ = input.kind() != other.kind() && input.kind() != Kind::Any && other.kind() != Kind::Any;
    Ok(match (&input.data, &other.data) {
        _ if kinds_differ => false.into(),
        _ if (input.deep_marks() | other.deep_marks()).contains(Marks::UNKNOWN) => {
            undecided("sameas", Kind::Bool, input, arguments)
        }
        _ if input != other || input.type_name() != other.type_name() => false.into(),
        // Python keeps one object for each of these.
        (Data::Null | Data::Bool(_) | Data::Int(-5..=256), _) => true.into(),
        _ => unmodelled("whether two equal values are one Python object", Kind::Bool),
    })
}

fn vault_encrypted(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    available(context, jinja::TRUTHY_TESTS, "the `vault_encrypted` test")?;
    arguments.bind([])?;
    if let Some(undefined) = spread(context, input, arguments) {
        return Ok(undefined.clone());
    }
    let is_vaulted = input.marks.contains(Marks::VAULTED);
    Ok(match input.as_unknown() {
        Some(unknown) if !is_vaulted && !matches!(unknown.cause.kind, CauseKind::Fact | CauseKind::Result) => {
            undecided("vault_encrypted", Kind::Bool, input, arguments)
        }
        _ => is_vaulted.into(),
    })
}
