//! What becomes of a value as it leaves a function or a template.

use crate::template::View;
use crate::template::objects::Blank;
use crate::value::{Data, Error, ListKind, Map, Marks, Result, Value};

/// A generator, view or range as a list.
pub(super) fn unrolled(value: Value) -> Value {
    match value.as_list() {
        Some(list) if !matches!(list.kind, ListKind::List | ListKind::Tuple) => {
            Value::from(list.to_vec()).marked(value.marks)
        }
        _ => value,
    }
}

/// The value with a list for each tuple and range in it.
pub(super) fn as_lists(value: &Value) -> Result<Value> {
    match value.as_list() {
        _ if !value.holds(Marks::SEQUENCE) => Ok(value.clone()),
        Some(list) if matches!(list.kind, ListKind::Tuple | ListKind::Range { .. }) => {
            as_lists(&Value::from(list.to_vec()).marked(value.marks))
        }
        _ => value.with_elements(as_lists),
    }
}

/// The value as if an author had written it, so that Jinja in its text is rendered when it is next read.
pub fn rewritten(value: &Value) -> Result<Value> {
    fn changes(value: &Value) -> bool {
        match &value.data {
            _ if value.marks.contains(Marks::UNSAFE) => false,
            Data::Str(text) => {
                !value.needs_rendering() && text.contains('{') && Value::written(text.clone()).needs_rendering()
            }
            Data::List(list) => list.iter().any(changes),
            Data::Map(map) => map.values().any(changes),
            _ => false,
        }
    }
    match value.data {
        _ if !changes(value) => Ok(value.clone()),
        Data::Str(_) => Ok(value.clone().marked(Marks::TEMPLATE)),
        _ => value.with_elements(rewritten),
    }
}

/// The value without these marks, at any depth.
pub(super) fn unmarked(value: &Value, marks: Marks) -> Result<Value> {
    if !value.holds(marks) {
        return Ok(value.clone());
    }
    let inner = value.with_elements(|element| unmarked(element, marks))?;
    Ok(Value { data: inner.data, marks: value.marks.difference(marks) })
}

/// Whether Python reads the same value back from its `repr()`.
pub(super) fn survives_printing(value: &Value) -> bool {
    match &value.data {
        Data::Undefined(_) => false,
        Data::Object(_) => View::of(value).is_some(),
        _ if !value.holds(Marks::SEQUENCE | Marks::UNDEFINED | Marks::OBJECT) => true,
        Data::List(list) => matches!(list.kind, ListKind::List | ListKind::Tuple) && list.iter().all(survives_printing),
        Data::Map(map) => map.keys().chain(map.values()).all(survives_printing),
        _ => true,
    }
}

/// The first blank in a value, at any depth.
pub(super) fn first_blank(value: &Value) -> Option<&Blank> {
    match &value.data {
        _ if !value.holds(Marks::OBJECT) => None,
        Data::List(list) => list.iter().find_map(first_blank),
        Data::Map(map) => map.values().find_map(first_blank),
        _ => value.as_object(),
    }
}

/// The value with `omit` wherever its text stands.
pub(super) fn with_omit(value: &Value) -> Result<Value> {
    if value.as_str() == Some(&Value::OMIT.text()) { Ok(Value::OMIT) } else { value.with_elements(with_omit) }
}

/// Every sequence as a list, and no `omit` in any container. A range can be printed, but not kept.
pub(super) fn stored(value: &Value, is_kept: bool) -> Result<Value> {
    let changed: Value = match &value.data {
        _ if !value.holds(Marks::SEQUENCE | Marks::OMIT) => return Ok(value.clone()),
        Data::List(list) if matches!(list.kind, ListKind::Range { .. }) => {
            return if is_kept { Err(Error::failure("a `range` is no list: add `| list`")) } else { Ok(value.clone()) };
        }
        Data::List(list) => {
            let items = list.iter().filter(|item| !item.is_omit()).map(|item| stored(item, is_kept));
            items.collect::<Result<Vec<_>>>()?.into()
        }
        Data::Map(map) => {
            let entries = map.iter().filter(|(_, item)| !item.is_omit());
            let entries = entries.map(|(key, item)| Ok((key.clone(), stored(item, is_kept)?)));
            Map::with_rest(entries.collect::<Result<_>>()?, map.rest().cloned()).into()
        }
        _ => return Ok(value.clone()),
    };
    Ok(changed.marked(value.marks.spreading()))
}
