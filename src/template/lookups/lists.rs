//! Lookups that hand their terms back in another shape.

use super::each_term;
use crate::template::jinja::operands::{is_open, wrong_type};
use crate::template::operators::iterate;
use crate::template::{Arguments, Context, View};
use crate::value::{CauseKind, Kind, ListKind, Marks, Result, Unknown, Value};

/// The items of a list or tuple. Ansible takes any other iterable as a single item.
pub(super) fn sequence_of(value: &Value) -> Option<impl Iterator<Item = Value>> {
    let list = value.as_list().filter(|list| matches!(list.kind, ListKind::List | ListKind::Tuple))?;
    Some(list.iter().map(|item| item.clone().marked(value.marks.spreading())))
}

/// The values, with each list among them replaced by its items.
pub(super) fn spliced(values: &[Value]) -> Vec<Value> {
    let mut items = Vec::new();
    for value in values {
        match sequence_of(value) {
            Some(inner) => items.extend(inner),
            None => items.push(value.clone()),
        }
    }
    items
}

pub(super) fn may_be_list(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| matches!(unknown.kind, Kind::Any | Kind::List))
}

/// A list whose length depends on an unknown among `parts`.
pub(super) fn unknown_list(operation: &str, parts: &[Value]) -> Value {
    let marks = parts.iter().map(|part| part.deep_marks().spreading()).collect();
    let deciding = parts.iter().filter(|part| is_open(part));
    Value::from(Unknown::derive(operation, Kind::List, deciding.chain(parts))).marked(marks)
}

pub fn list(_: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    Ok(terms.clone())
}

pub fn items(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let terms = iterate(context, terms)?;
    Ok(if terms.iter().any(may_be_list) { unknown_list("items", &terms) } else { spliced(&terms).into() })
}

pub fn indexed_items(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let items = items(context, terms, arguments)?;
    let Some(known) = sequence_of(&items) else {
        return Ok(unknown_list("indexed_items", std::slice::from_ref(&items)));
    };
    Ok(Value::list(known.enumerate().map(|(index, item)| Value::tuple([index.into(), item]))))
}

pub(super) fn entry(key: &Value, value: &Value) -> Value {
    Value::map([("key", key.clone()), ("value", value.clone())])
}

pub fn dict(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let terms = if terms.as_list().is_some() { terms } else { &Value::list([terms.clone()]) };
    each_term(context, terms, |term| {
        let term = if View::of(term).is_some() { &context.plain(term)? } else { term };
        if is_open(term) {
            return Ok(unknown_list("dict", std::slice::from_ref(term)));
        }
        let map = term.as_map().ok_or_else(|| wrong_type("a map", term))?;
        Ok(Value::list(map.iter().map(|(key, value)| entry(key, value).marked(term.marks.spreading()))))
    })
}

pub fn flattened(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let mut flat = Vec::new();
    flatten_into(&iterate(context, terms)?, &mut flat);
    Ok(if flat.iter().any(may_be_list) { unknown_list("flattened", &flat) } else { flat.into() })
}

fn flatten_into(terms: &[Value], flat: &mut Vec<Value>) {
    let inner = |term: &Value| sequence_of(term).filter(|_| term.type_name() == "list").map(Vec::from_iter);
    for term in terms {
        let mut term = term.clone();
        while let Some([only]) = inner(&term).as_deref() {
            term = only.clone();
        }
        match (term.as_str(), inner(&term)) {
            // These two words end the list that they stand in.
            (Some("None" | "null"), _) => break,
            (Some(text), _) if text.trim() != text => flat.push(Value::from(text.trim()).marked(term.marks)),
            (_, Some(items)) => flatten_into(&items, flat),
            _ => flat.push(term),
        }
    }
}

pub fn random_choice(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let choices = iterate(context, terms)?;
    let [first, _, ..] = &choices[..] else { return Ok(choices.into()) };
    let kind = if choices.iter().all(|choice| choice.kind() == first.kind()) { first.kind() } else { Kind::Any };
    let choices = if terms.holds(Marks::UNKNOWN | Marks::UNDEFINED) { Vec::new() } else { choices };
    Ok(Value::list([Unknown { kind, choices, ..Unknown::new(CauseKind::Runtime, "random_choice") }]))
}
