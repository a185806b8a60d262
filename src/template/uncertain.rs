//! What can still be said of an operation when an operand is unknown.

use std::sync::Arc;

use super::Context;
use super::objects::is_blank;
use crate::semantics::Limit;
use crate::value::{HOLE, Kind, Marks, Result, Truth, Undefined, UndefinedKind, Unknown, Value};

/// As [`Unknown::derive`]. What is made from a value that may be undefined may be undefined itself.
pub fn derive<'a>(operation: &str, kind: Kind, operands: impl IntoIterator<Item = &'a Value>) -> Unknown {
    let mut exists = true;
    let operands = operands.into_iter().inspect(|operand| exists &= operand.as_unknown().is_none_or(|it| it.exists));
    let derived = Unknown::derive(operation, kind, operands);
    Unknown { exists, ..derived }
}

/// `value is defined`. A value that fails when it is read is there all the same.
pub fn exists(value: &Value) -> Truth {
    match (value.as_undefined(), value.as_unknown()) {
        (Some(undefined), _) => matches!(undefined.kind, UndefinedKind::Broken(_)).into(),
        (_, Some(unknown)) if !unknown.exists => {
            Truth::Unknown(Arc::new(Unknown::derive("defined", Kind::Bool, [&unknown.clone().into()])))
        }
        _ => (!is_blank(value)).into(),
    }
}

/// Nothing in place of a failure that an unknown may keep from happening.
pub fn possible<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_limit() => Err(error),
        result => Ok(result.ok()),
    }
}

/// Tries each choice of the only unknown operand, and joins the results. Nothing, if that cannot be done.
pub fn distribute(
    operation: &str,
    operands: &[&Value],
    apply: &dyn Fn(&[Value]) -> Result<Value>,
) -> Result<Option<Value>> {
    let mut vague = operands.iter().enumerate().filter(|(_, operand)| operand.holds(Marks::UNKNOWN));
    let (Some((position, operand)), None) = (vague.next(), vague.next()) else { return Ok(None) };
    let Some(unknown) = operand.as_unknown().filter(|unknown| !unknown.choices.is_empty()) else { return Ok(None) };
    let selector = Arc::new(derive(operation, Kind::Any, operands.iter().copied()));
    let mut trial: Vec<Value> = operands.iter().copied().cloned().collect();
    let mut joined: Option<Value> = None;
    for choice in &unknown.choices {
        trial[position] = choice.clone().marked(operand.marks.spreading());
        let Some(result) = possible(apply(&trial))? else { return Ok(None) };
        joined = Some(joined.map_or_else(|| result.clone(), |so_far| Value::join(&selector, &so_far, &result)));
    }
    Ok(joined.map(
        |joined| {
            if unknown.exists { joined } else { Value::join(&selector, &joined, &Undefined::other("").into()) }
        },
    ))
}

/// The text of each part in turn, with a hole for each unknown.
pub fn concatenate<'a>(
    context: &dyn Context,
    parts: impl IntoIterator<Item = &'a Value, IntoIter: Clone>,
) -> Result<Value> {
    let parts = parts.into_iter();
    let (mut text, mut marks) = (String::new(), Marks::empty());
    for part in parts.clone() {
        text.push_str(&part.text());
        marks |= part.deep_marks();
        context.within(Limit::RenderedSize, text.len())?;
    }
    if !marks.contains(Marks::UNKNOWN) || !text.contains(HOLE) {
        return Ok(Value::from(text).marked(marks.spreading()));
    }
    let truth = text.chars().any(|character| character != HOLE).then_some(true);
    let unknown = Unknown { text: Some(text.into()), truth, ..derive("~", Kind::Str, parts) };
    Ok(Value::from(unknown).marked(marks.spreading()))
}

/// The unknown that keeps a value's items from being listed: itself, or the rest of an open map.
pub fn hiding_items(value: &Value) -> Option<&Arc<Unknown>> {
    value.as_unknown().or_else(|| value.as_map()?.rest())
}

/// The value, given that it is defined.
pub fn existing(value: &Value) -> Value {
    match value.as_unknown().filter(|unknown| !unknown.exists) {
        Some(unknown) => Value::from(Unknown { exists: true, ..(**unknown).clone() }).marked(value.marks),
        None => value.clone(),
    }
}
