//! Lookups that would run a command, use the network or read the controller. Only a scenario can say what they give.

use super::each_term;
use super::lists::unknown_list;
use crate::semantics::jinja;
use crate::template::jinja::operands::{string, wrong_type};
use crate::template::{Arguments, Context};
use crate::value::{CauseKind, Kind, Marks, Result, Unknown, Value, fingerprint_of};

fn stub(context: &dyn Context, lookup: &str, term: &Value) -> Option<Value> {
    context.resolver().stubbed_lookup(lookup, term)
}

fn unknown(lookup: &str, kind: Kind) -> Unknown {
    Unknown::new(CauseKind::Lookup, lookup).of_kind(kind)
}

pub fn env(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    if terms.as_unknown().is_some() {
        return Ok(unknown_list("env", std::slice::from_ref(terms)));
    }
    let default = arguments.get("default").filter(|_| context.has(jinja::ENV_DEFAULT));
    each_term(context, terms, |term| {
        if term.as_unknown().is_some() {
            return Ok(Value::list([Unknown::derive("env", Kind::Any, [term])]));
        }
        let text = string(term)?;
        let name = text.split_whitespace().next().ok_or_else(|| wrong_type("the name of a variable", term))?;
        let value = match stub(context, "env", &name.into()) {
            Some(unset) if unset.is_null() => default.cloned().unwrap_or_else(|| "".into()),
            Some(value) => value,
            None => unknown_variable(&Value::from(name).marked(term.marks), default),
        };
        Ok(Value::list([value]))
    })
}

fn unknown_variable(name: &Value, default: Option<&Value>) -> Value {
    let unknown = Unknown {
        id: fingerprint_of(("env", name, default.map(Value::fingerprint))),
        kind: if default.is_none_or(|default| default.kind() == Kind::Str) { Kind::Str } else { Kind::Any },
        exists: default.is_none_or(|default| default.as_undefined().is_none()),
        ..Unknown::new(CauseKind::Environment, name.shown_text())
    };
    unknown.into()
}

pub fn pipe(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    each_term(context, terms, |_| Ok(Value::list([unknown("pipe", Kind::Str)])))
}

/// A stub gives a list of lines, or text.
fn lines_of(context: &dyn Context, lookup: &str, term: &Value) -> Value {
    match stub(context, lookup, term) {
        Some(stub) if stub.as_list().is_some() => stub,
        Some(stub) if stub.text().is_empty() => Value::list([stub]),
        Some(stub) => Value::list(stub.text().lines()).marked(stub.marks.spreading()),
        None => unknown(lookup, Kind::List).into(),
    }
}

pub fn lines(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    each_term(context, terms, |term| Ok(lines_of(context, "lines", term)))
}

pub fn url(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let is_whole = arguments.get("split_lines").and_then(Value::as_flag) == Some(false);
    each_term(context, terms, |term| {
        let whole = || stub(context, "url", term).unwrap_or_else(|| unknown("url", Kind::Str).into());
        Ok(if is_whole { Value::list([whole()]) } else { lines_of(context, "url", term) })
    })
}

pub fn password(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    each_term(context, terms, |term| {
        let generated = || Unknown { truth: Some(true), ..unknown("password", Kind::Str) }.into();
        Ok(Value::list([stub(context, "password", term).unwrap_or_else(generated).marked(Marks::SECRET)]))
    })
}
