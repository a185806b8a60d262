//! The methods that read a `list` or a `dict`.

use super::UNMODELLED;
use crate::semantics::templating::PYTHON_2;
use crate::template::Input::{Raw, Shallow};
use crate::template::jinja::operands::{available, integer_or, is_open, or_default, required, undecided, wrong_type};
use crate::template::operators::hashable;
use crate::template::{Arguments, Context, Function, PluginKind};
use crate::value::{Data, Error, Kind, List, ListKind, Map, Marks, Result, Truth, Value};

#[derive(Clone, Copy)]
enum View {
    Keys,
    Values,
    Items,
}

macro_rules! view {
    ($view:ident, $run:ident) => {
        Function::new(Shallow, Kind::List, |context, receiver, arguments| {
            $run(context, receiver, arguments, View::$view)
        })
    };
}

pub fn map_method(name: &str) -> Option<Function> {
    Some(match name {
        "copy" => Function::new(Shallow, Kind::Map, copy),
        "get" => Function::new(Raw, Kind::Any, get),
        "has_key" => Function::new(Raw, Kind::Bool, has_key),
        "keys" => view!(Keys, view),
        "values" => view!(Values, view),
        "items" => view!(Items, view),
        "iterkeys" | "viewkeys" => view!(Keys, old_view),
        "itervalues" | "viewvalues" => view!(Values, old_view),
        "iteritems" | "viewitems" => view!(Items, old_view),
        "fromkeys" | "__contains__" | "__getitem__" | "__len__" => UNMODELLED,
        _ => return None,
    })
}

pub fn list_method(receiver: &Value, name: &str) -> Option<Function> {
    Some(match (receiver.as_list().map_or(ListKind::List, |list| list.kind), name) {
        (ListKind::View(_), "isdisjoint") => UNMODELLED,
        (ListKind::View(_) | ListKind::Generator, _) => return None,
        (ListKind::List, "copy") => Function::new(Shallow, Kind::List, copy),
        (_, "count") => Function::new(Shallow, Kind::Number, count),
        (_, "index") => Function::new(Shallow, Kind::Number, index),
        (_, "__contains__" | "__getitem__" | "__len__") => UNMODELLED,
        _ => return None,
    })
}

/// An index that counts from the end if it is negative, and stops at the start.
pub fn from_start(index: i64, length: usize) -> usize {
    usize::try_from(index).unwrap_or_else(|_| length.saturating_sub(index.unsigned_abs() as usize))
}

/// A container of its own, since the evaluator tells aliases by their address.
pub fn copy(_: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    Ok(match &receiver.data {
        Data::List(list) => list.to_vec().into(),
        Data::Map(map) => Map::with_rest((***map).clone(), map.rest().cloned()).into(),
        _ => receiver.clone(),
    })
}

fn view(context: &dyn Context, receiver: &Value, arguments: &Arguments, view: View) -> Result<Value> {
    arguments.bind([])?;
    let map = receiver.as_map().ok_or_else(|| wrong_type("a map", receiver))?;
    let (name, items) = match view {
        View::Keys => ("dict_keys", map.keys().cloned().collect()),
        View::Values => ("dict_values", map.values().cloned().collect()),
        View::Items => {
            ("dict_items", map.iter().map(|(key, item)| Value::tuple([key.clone(), item.clone()])).collect())
        }
    };
    if is_open(receiver) {
        return Ok(undecided(name, Kind::List, receiver, arguments));
    }
    Ok(List::new(if context.has(PYTHON_2) { ListKind::List } else { ListKind::View(name) }, items).into())
}

fn old_view(context: &dyn Context, receiver: &Value, arguments: &Arguments, wanted: View) -> Result<Value> {
    available(context, PYTHON_2, "this method of Python 2: write `items()`, `keys()` or `values()`")?;
    view(context, receiver, arguments, wanted)
}

fn has_key(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    available(context, PYTHON_2, "this method of Python 2: write `key in map`")?;
    let [key] = arguments.bind(["key"])?;
    let container = Arguments { positional: vec![receiver.clone()], named: Vec::new() };
    context.apply(PluginKind::Test, "in", required(key, "key")?, &container)
}

/// The default may be undefined, so long as it is not needed.
fn get(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    if !arguments.named.is_empty() && receiver.as_map().is_some() {
        return Err(Error::failure("it takes no keyword arguments"));
    }
    let [key, default] = arguments.bind(["key", "default"])?;
    let key = hashable(required(key, "key")?)?;
    let default = default.cloned().unwrap_or_default();
    match receiver.as_map().map(|map| map.get(key)) {
        Some(Some(value)) if value.as_unknown().is_none() => Ok(value.clone()),
        Some(None) if !is_open(receiver) && !key.holds(Marks::UNKNOWN) => Ok(default),
        _ => or_default(context, &context.item(receiver, key)?, &default),
    }
}

/// Where `sought` first stands among `items`, unless an unknown comes before it.
pub fn position(items: &[Value], sought: &Value) -> Result<Option<usize>> {
    for (index, item) in items.iter().enumerate() {
        match item.equals(sought) {
            Truth::True => return Ok(Some(index)),
            Truth::Unknown(_) => return Ok(None),
            Truth::False => {}
        }
    }
    Err(Error::failure(format!("{} is not in the list", sought.shown())))
}

fn items_of(receiver: &Value) -> &[Value] {
    receiver.as_list().map_or(&[], |list| list)
}

fn index(_: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [sought, start, stop] = arguments.bind(["value", "start", "stop"])?;
    let (items, sought) = (items_of(receiver), required(sought, "value")?);
    if let Some(list) = receiver.as_list().filter(|_| start.is_none() && !receiver.holds(Marks::UNKNOWN))
        && let Some(found) = list.position(sought)
    {
        return Ok(found.into());
    }
    let stop = from_start(integer_or(stop, i64::MAX)?, items.len()).min(items.len());
    let start = from_start(integer_or(start, 0)?, items.len()).min(stop);
    Ok(match position(&items[start..stop], sought)? {
        Some(found) => (start + found).into(),
        None => undecided("index", Kind::Number, receiver, arguments),
    })
}

fn count(_: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [sought] = arguments.bind(["value"])?;
    let sought = required(sought, "value")?;
    let verdicts: Vec<Truth> = items_of(receiver).iter().map(|item| item.equals(sought)).collect();
    if verdicts.iter().any(|verdict| matches!(verdict, Truth::Unknown(_))) {
        return Ok(undecided("count", Kind::Number, receiver, arguments));
    }
    Ok(verdicts.iter().filter(|verdict| verdict.is_true()).count().into())
}
