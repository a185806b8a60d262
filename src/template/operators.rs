//! Python's operators, on values that may be unknown or undefined.

mod arithmetic;
mod slice;

use std::cmp::Ordering;
use std::mem::discriminant;
use std::sync::Arc;

pub use self::arithmetic::{integer, negate};
pub use self::slice::slice;
use super::Context;
use super::filters::dates;
use super::objects::{Omitted, is_blank};
use super::uncertain::{concatenate, derive, distribute, exists};
use super::views::View;
use crate::semantics::Limit;
use crate::semantics::templating::{JINJA_3, NATIVE_RESULTS, OMIT_IS_TEXT, PYTHON_2};
use crate::value::{Data, Error, HOLE, Kind, List, ListKind, Marks, Result, Truth, Unknown, Value};

/// `left operator right`, for Jinja's arithmetic operators, `~`, the comparisons, `in` and `not in`.
pub fn binary(context: &dyn Context, operator: &str, left: &Value, right: &Value) -> Result<Value> {
    let result = match operator {
        "==" => equals(context, left, right).map(Value::from),
        "!=" => equals(context, left, right).map(|truth| (!truth).into()),
        "in" => contains(context, right, left).map(Value::from),
        "not in" => contains(context, right, left).map(|truth| (!truth).into()),
        _ => compute(context, operator, left, right),
    };
    with_marks((left.deep_marks() | right.deep_marks()).spreading() & reach(operator, left, right), result)
}

/// The elements of two joined lists keep their own marks, so only those of the lists themselves spread.
fn reach(operator: &str, left: &Value, right: &Value) -> Marks {
    if operator == "+" && left.as_list().is_some() { left.marks | right.marks } else { Marks::all() }
}

/// Puts the marks of the operands on a result, and hides the text of an error that may quote a secret.
pub fn with_marks(marks: Marks, result: Result<Value>) -> Result<Value> {
    match result {
        Ok(value) => Ok(value.marked(marks)),
        Err(error) if marks.contains(Marks::SECRET) && error.undefined().is_none() => Err(error.secret()),
        Err(error) => Err(error),
    }
}

/// Fails if the value itself is undefined.
pub fn defined(value: &Value) -> Result<&Value> {
    value.as_undefined().map_or(Ok(value), |undefined| Err(undefined.clone().into()))
}

/// Fails if an element of a list, or a value of a map, is undefined.
pub fn elements_defined(value: &Value) -> Result<()> {
    if value.holds(Marks::UNDEFINED) {
        value.with_elements(|element| defined(element).cloned()).map(drop)
    } else {
        Ok(())
    }
}

/// Fails if anything in the value is undefined.
pub fn wholly_defined(value: &Value) -> Result<&Value> {
    value.first_undefined().map_or(Ok(value), |undefined| Err(undefined.clone().into()))
}

/// Whether only an element of an operand is undefined.
pub(super) fn hides_undefined(operands: &[&Value]) -> bool {
    operands.iter().all(|operand| operand.as_undefined().is_none())
        && operands.iter().any(|operand| operand.holds(Marks::UNDEFINED))
}

/// The text of a list or map with an undefined element, which Python shows with its internals.
pub(super) fn printed_undefined() -> Value {
    Unknown { truth: Some(true), ..Unknown::unmodelled("how an undefined element is printed").of_kind(Kind::Str) }
        .into()
}

/// `omit` as the text or the object that it is in Python. Any other value is itself.
pub(super) fn without_omit(context: &dyn Context, value: &Value) -> Value {
    match value.data {
        Data::Omit if context.has(OMIT_IS_TEXT) => value.text().as_ref().into(),
        Data::Omit => Value::object(Omitted),
        _ => value.clone(),
    }
}

fn compute(context: &dyn Context, operator: &str, left: &Value, right: &Value) -> Result<Value> {
    if operator == "%" && left.as_str().is_some() || operator == "~" {
        let operands = [context.plain(left)?, context.plain(right)?];
        if context.has(NATIVE_RESULTS) {
            operands.iter().try_for_each(|operand| wholly_defined(operand).map(drop))?;
        }
        if context.has(JINJA_3) && hides_undefined(&[&operands[0], &operands[1]]) {
            return Ok(printed_undefined());
        }
        return compute_plain(context, operator, &operands[0], &operands[1]);
    }
    compute_plain(context, operator, left, right)
}

fn compute_plain(context: &dyn Context, operator: &str, left: &Value, right: &Value) -> Result<Value> {
    let (left, right) = (defined(left)?, defined(right)?);
    if left.is_omit() || right.is_omit() {
        return compute_defined(context, operator, &without_omit(context, left), &without_omit(context, right));
    }
    compute_defined(context, operator, left, right)
}

fn compute_defined(context: &dyn Context, operator: &str, left: &Value, right: &Value) -> Result<Value> {
    let joins_lists = operator == "+" && left.as_list().is_some() && right.as_list().is_some();
    if (left.holds(Marks::UNKNOWN) || right.holds(Marks::UNKNOWN)) && !joins_lists {
        let each = distribute(operator, &[left, right], &|pair| compute(context, operator, &pair[0], &pair[1]))?;
        return each.map_or_else(|| compute_unknown(context, operator, left, right), Ok);
    }
    let wanted: &[Ordering] = match operator {
        "<" => &[Ordering::Less],
        "<=" => &[Ordering::Less, Ordering::Equal],
        ">" => &[Ordering::Greater],
        ">=" => &[Ordering::Greater, Ordering::Equal],
        "~" => return concatenate(context, [left, right]),
        _ => return arithmetic::apply(context, operator, left, right),
    };
    let is_set =
        |value: &Value| matches!(value.as_list().map(|it| it.kind), Some(ListKind::View("dict_keys" | "dict_items")));
    if let Some((left, right)) = left.as_list().zip(right.as_list()).filter(|_| is_set(left) && is_set(right)) {
        let covers = |whole: &List, part: &List| part.iter().all(|item| whole.position(item).is_some());
        let order = match (covers(right, left), covers(left, right)) {
            (true, true) => Some(Ordering::Equal),
            (true, false) => Some(Ordering::Less),
            (false, covers) => covers.then_some(Ordering::Greater),
        };
        return Ok(order.is_some_and(|order| wanted.contains(&order)).into());
    }
    Ok(partial_order(context, left, right)?.is_some_and(|order| wanted.contains(&order)).into())
}

fn compute_unknown(context: &dyn Context, operator: &str, left: &Value, right: &Value) -> Result<Value> {
    let kinds = [left.kind(), right.kind()];
    let either = |kind| kinds.contains(&kind);
    let text_with_number = either(Kind::Str) && kinds.iter().any(|kind| kind.is_numeric());
    let orders = matches!(operator, "<" | "<=" | ">" | ">=");
    if text_with_number && (orders && !context.has(PYTHON_2) || matches!(operator, "+" | "-" | "/" | "//")) {
        return Err(Error::failure(format!("`{operator}` does not work between text and a number")));
    }
    let kind = match operator {
        "~" => return concatenate(context, [left, right]),
        "%" if left.as_str().is_some() => return super::jinja::percent(context, left, right),
        "+" if either(Kind::Str) => return concatenate(context, [left, right]),
        _ if orders => Kind::Bool,
        "+" | "*" if either(Kind::List) => Kind::List,
        "*" if either(Kind::Str) => Kind::Str,
        "%" if kinds[0] == Kind::Str => Kind::Str,
        "%" | "*" if either(Kind::Any) => Kind::Any,
        "+" | "-" if !kinds.iter().any(|kind| kind.is_numeric()) => Kind::Any,
        _ => Kind::Number,
    };
    Ok(derive(operator, kind, [left, right]).into())
}

/// `left == right`.
pub fn equals(context: &dyn Context, left: &Value, right: &Value) -> Result<Truth> {
    if left
        .as_list()
        .zip(right.as_list())
        .is_some_and(|(left, right)| discriminant(&left.kind) != discriminant(&right.kind))
    {
        return Ok(Truth::False);
    }
    if !(left.deep_marks() | right.deep_marks()).intersects(Marks::UNKNOWN | Marks::UNDEFINED | Marks::OBJECT) {
        return Ok((left == right).into());
    }
    let (left, right) = (defined(left)?, defined(right)?);
    if View::of(left).is_some() && right.as_map().is_some() || View::of(right).is_some() && left.as_map().is_some() {
        return Ok(context.plain(left)?.equals(&context.plain(right)?));
    }
    if let Some((left, right)) = left.as_list().zip(right.as_list())
        && left.len() == right.len()
    {
        return all(left.iter().zip(right.iter()).map(|(left, right)| equals(context, left, right)));
    }
    if let Some(each) = distribute("==", &[left, right], &|pair| Ok(pair[0].equals(&pair[1]).into()))? {
        return Ok(each.truth());
    }
    Ok(if cannot_match(left, right) || cannot_match(right, left) { Truth::False } else { left.equals(right) })
}

/// Text with holes cannot equal text that starts or ends differently.
fn cannot_match(partial: &Value, whole: &Value) -> bool {
    let parts = partial.as_unknown().and_then(|unknown| unknown.text.as_deref()).map(|text| text.split(HOLE));
    let (Some(mut parts), Some(whole)) = (parts, whole.as_str()) else { return false };
    !whole.starts_with(parts.next().unwrap_or_default()) || !whole.ends_with(parts.next_back().unwrap_or_default())
}

fn all(truths: impl Iterator<Item = Result<Truth>>) -> Result<Truth> {
    let mut so_far = Truth::True;
    for truth in truths {
        match truth {
            Err(error) if so_far.is_true() || error.is_limit() => return Err(error),
            Err(_) => break,
            Ok(Truth::False) => return Ok(Truth::False),
            Ok(truth) => so_far = so_far.and(truth),
        }
    }
    Ok(so_far)
}

/// `item in container`.
pub fn contains(context: &dyn Context, container: &Value, item: &Value) -> Result<Truth> {
    let unknown = || Truth::Unknown(Arc::new(derive("in", Kind::Bool, [item, container])));
    let vague = Marks::UNKNOWN | Marks::UNDEFINED;
    if (container.holds(Marks::UNKNOWN) || item.holds(Marks::UNKNOWN))
        && let Some(each) =
            distribute("in", &[item, container], &|pair| contains(context, &pair[1], &pair[0]).map(Value::from))?
    {
        return Ok(each.truth());
    }
    match &defined(container)?.data {
        Data::List(list) if !container.holds(vague) && !item.holds(vague) => Ok(list.position(item).is_some().into()),
        Data::List(list) => {
            match !all(list.iter().map(|element| equals(context, item, element).map(|truth| !truth)))? {
                Truth::Unknown(_) => Ok(unknown()),
                truth => Ok(truth),
            }
        }
        Data::Unknown(partial) => {
            let known_part_has = |(text, item): (&str, &str)| text.split(HOLE).any(|part| part.contains(item));
            let found = partial.text.as_deref().zip(item.as_str()).is_some_and(known_part_has);
            Ok(if found { Truth::True } else { unknown() })
        }
        Data::Map(_) | Data::Str(_) | Data::Object(_) if defined(item)?.holds(Marks::UNKNOWN) => {
            Ok(if container.as_map().is_some() && container.truth().is_false() { Truth::False } else { unknown() })
        }
        Data::Map(map) if let Some(entry) = map.get(hashable(item)?) => {
            // An open map's entry may itself be missing.
            Ok(if map.rest().is_some() && entry.as_unknown().is_some() { exists(entry) } else { Truth::True })
        }
        Data::Map(map) => Ok(match map.rest_with(item) {
            Some(rest) => exists(&rest.field(&item.text()).into()),
            None if container.holds(Marks::UNKNOWN) && map.keys().any(|key| key.holds(Marks::UNKNOWN)) => unknown(),
            None => Truth::False,
        }),
        Data::Omit => contains(context, &without_omit(context, container), item),
        Data::Str(_) => match item.type_name() {
            "str" => Ok(container.text().contains(&*item.text()).into()),
            other => Err(Error::failure(format!("`in` cannot look for a value of type {other} in text"))),
        },
        _ => match View::of(container) {
            Some(view) => view.contains(context.resolver(), item),
            None => Ok(iterate(context, container)?.contains(item).into()),
        },
    }
}

/// Fails if Python would refuse the value as a key.
pub fn hashable(key: &Value) -> Result<&Value> {
    match &defined(key)?.data {
        Data::List(list) if list.kind == ListKind::Tuple => {
            list.iter().try_for_each(|item| hashable(item).map(drop))?
        }
        Data::List(list) if matches!(list.kind, ListKind::Range { .. } | ListKind::Generator) => {}
        Data::List(_) | Data::Map(_) => return Err(Error::failure(format!("a {} cannot be a key", key.type_name()))),
        _ => {}
    }
    Ok(key)
}

/// What `for` would meet, with the marks of the container. The caller deals with unknowns and open maps first.
pub fn iterate(context: &dyn Context, value: &Value) -> Result<Vec<Value>> {
    let marked = |item: &Value| item.clone().marked(value.marks.spreading());
    match &defined(value)?.data {
        Data::List(list) => Ok(list.iter().map(marked).collect()),
        Data::Map(map) => Ok(map.keys().map(marked).collect()),
        Data::Omit => iterate(context, &without_omit(context, value)),
        Data::Str(text) => {
            context.within(Limit::Items, text.len())?;
            Ok(text.chars().map(|character| marked(&character.to_string().into())).collect())
        }
        _ if is_blank(value) => Ok(Vec::new()),
        _ => match View::of(value) {
            Some(view) => iterate(context, &view.keys(context.resolver())),
            None => Err(Error::failure(format!("a value of type {} has no items", value.type_name()))),
        },
    }
}

/// How two known values sort.
pub fn order(context: &dyn Context, left: &Value, right: &Value) -> Result<Ordering> {
    Ok(partial_order(context, left, right)?.unwrap_or(Ordering::Equal))
}

/// Nothing, if one of two numbers is not a number.
fn partial_order(context: &dyn Context, left: &Value, right: &Value) -> Result<Option<Ordering>> {
    let is_sequence = |kind| matches!(kind, ListKind::List | ListKind::Tuple) || context.has(PYTHON_2);
    let is_tuple = |kind| kind == ListKind::Tuple;
    match (&defined(left)?.data, &defined(right)?.data) {
        (Data::Int(left), Data::Int(right)) => return Ok(Some(left.cmp(right))),
        (Data::Str(left), Data::Str(right)) => return Ok(Some(left.cmp(right))),
        (Data::List(left), Data::List(right))
            if is_sequence(left.kind) && is_sequence(right.kind) && is_tuple(left.kind) == is_tuple(right.kind) =>
        {
            return match left.iter().zip(right.iter()).find(|(left, right)| left != right) {
                Some((left, right)) => partial_order(context, left, right),
                None => Ok(Some(left.len().cmp(&right.len()))),
            };
        }
        (Data::Object(_), _) if let Some((left, right)) = dates::comparable(left, right) => {
            return Ok(Some(left.cmp(&right)));
        }
        _ => {}
    }
    if let Some((left, right)) = left.as_float().zip(right.as_float()) {
        return Ok(left.partial_cmp(&right));
    }
    if context.has(PYTHON_2) {
        return Ok(Some(python_2_rank(left).cmp(&python_2_rank(right))));
    }
    Err(Error::failure(format!(
        "{} ({}) and {} ({}) cannot be put in order",
        left.shown(),
        left.type_name(),
        right.shown(),
        right.type_name()
    )))
}

/// Null is lowest, then come numbers, then the other types by name. Smaller maps come first.
fn python_2_rank(value: &Value) -> (u8, &'static str, usize) {
    match &value.data {
        Data::Null => (0, "", 0),
        Data::Bool(_) | Data::Int(_) | Data::Float(_) => (1, "", 0),
        Data::Str(_) | Data::Omit => (2, "unicode", 0),
        _ => (2, value.type_name(), value.as_map().map_or(0, |map| map.len())),
    }
}
