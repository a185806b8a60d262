//! The methods that change a `list` or a `dict`. Values are immutable, so each gives a new receiver.

use std::sync::Arc;

use super::containers::{from_start, position};
use crate::semantics::{Limit, jinja};
use crate::template::jinja::filters::sorted_by_keys;
use crate::template::jinja::operands::{
    elements, flag, given, integer, integer_or, is_open, required, undecided, wrong_type,
};
use crate::template::operators::{defined, hashable};
use crate::template::{Arguments, Context};
use crate::value::{Data, Entries, Error, Kind, ListKind, Map, Marks, Result, Undefined, Unknown, Value};

const OF_LISTS: &[&str] =
    &["append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort", "__setitem__", "__delitem__"];
const OF_MAPS: &[&str] = &["clear", "pop", "popitem", "setdefault", "update", "__setitem__", "__delitem__"];

/// Calls a method that changes its receiver, and gives the new receiver and the result.
pub fn mutate(
    context: &dyn Context,
    receiver: &Value,
    name: &str,
    arguments: &Arguments,
) -> Option<Result<(Value, Value)>> {
    if name.starts_with('_') && context.has(jinja::UNDERSCORE_METHODS_ARE_HIDDEN) {
        return Some(Ok((receiver.clone(), Undefined::other(format!("templates may not call `{name}`")).into())));
    }
    let (of_lists, of_maps) = (OF_LISTS.contains(&name), OF_MAPS.contains(&name));
    let exact = match (&receiver.data, receiver.kind()) {
        (Data::List(list), _) if of_lists && list.kind == ListKind::List => {
            let mut items = list.to_vec();
            change_list(context, &mut items, name, arguments).map(|result| Some((items.into(), result?)))
        }
        (Data::Map(map), _) if of_maps => {
            let mut draft = Draft { entries: (***map).clone(), rest: map.rest().cloned() };
            let result = draft.change(context, name, arguments);
            result.map(|result| Some((Map::with_rest(draft.entries, draft.rest).into(), result?)))
        }
        (Data::Unknown(_), Kind::List | Kind::Any) if of_lists => Ok(None),
        (Data::Unknown(_), Kind::Map | Kind::Any) if of_maps => Ok(None),
        _ => return None,
    };
    let marks = receiver.marks.spreading();
    Some(exact.map(|exact| {
        let (changed, result) = exact.unwrap_or_else(|| blurred(receiver, name, arguments));
        (changed.marked(marks), result.marked(marks))
    }))
}

/// What is left to say when an unknown decides what the method does.
fn blurred(receiver: &Value, name: &str, arguments: &Arguments) -> (Value, Value) {
    let marks = arguments.values().chain([receiver]).map(|value| value.deep_marks().spreading()).collect();
    let mut changed = Unknown::derive(name, receiver.kind(), [receiver].into_iter().chain(arguments.values()));
    changed.truth = matches!(name, "append" | "insert" | "setdefault").then_some(true);
    changed.id = if arguments.named.is_empty() { changed.id } else { 0 };
    let result = match name {
        "pop" | "popitem" | "setdefault" => {
            undecided("taken", Kind::Any, &changed.clone().into(), arguments).marked(marks)
        }
        _ => Value::NULL,
    };
    (Value::from(changed).marked(marks), result)
}

fn existing_index(index: i64, items: &[Value]) -> Result<usize> {
    let length = items.len() as i64;
    let exists = (-length..length).contains(&index);
    exists
        .then(|| from_start(index, items.len()))
        .ok_or_else(|| Error::failure(format!("the list has no item {index}")))
}

/// The method's result, or `None` if an unknown decides it.
fn change_list(
    context: &dyn Context,
    items: &mut Vec<Value>,
    name: &str,
    arguments: &Arguments,
) -> Result<Option<Value>> {
    if name != "append" && arguments.positional.first().map(defined).transpose()?.is_some_and(is_open) {
        return Ok(None);
    }
    match name {
        "append" => items.push(required(arguments.bind(["object"])?[0], "object")?.clone()),
        "extend" => items.extend(elements(context, required(arguments.bind(["iterable"])?[0], "iterable")?)?),
        "insert" => {
            let [index, item] = arguments.bind(["index", "object"])?;
            let index = from_start(integer(required(index, "index")?)?, items.len()).min(items.len());
            items.insert(index, required(item, "object")?.clone());
        }
        "pop" | "__delitem__" => {
            let removed = items.remove(existing_index(integer_or(arguments.bind(["index"])?[0], -1)?, items)?);
            return Ok(Some(if name == "pop" { removed } else { Value::NULL }));
        }
        "remove" => match position(items, required(arguments.bind(["value"])?[0], "value")?)? {
            Some(index) => drop(items.remove(index)),
            None => return Ok(None),
        },
        "__setitem__" => {
            let [index, item] = arguments.bind(["index", "object"])?;
            let index = existing_index(integer(required(index, "index")?)?, items)?;
            items[index] = required(item, "object")?.clone();
        }
        "sort" => return sort(context, items, arguments),
        "reverse" => arguments.bind([]).map(|[]| items.reverse())?,
        _ => arguments.bind([]).map(|[]| items.clear())?,
    }
    context.within(Limit::Items, items.len())?;
    Ok(Some(Value::NULL))
}

fn sort(context: &dyn Context, items: &mut Vec<Value>, arguments: &Arguments) -> Result<Option<Value>> {
    let [key, reverse] = arguments.bind(["key", "reverse"])?;
    if given(key).is_some() || reverse.is_some_and(is_open) {
        return Ok(None);
    }
    let pairs = items.drain(..).map(|item| (item, Value::NULL)).collect();
    Ok(sorted_by_keys(context, pairs, flag(reverse))?.map(|sorted| {
        items.extend(sorted.into_iter().map(|(item, _)| item));
        Value::NULL
    }))
}

/// A map that is being changed.
struct Draft {
    entries: Entries,
    rest: Option<Arc<Unknown>>,
}

impl Draft {
    /// The method's result, or `None` if an unknown decides it.
    fn change(&mut self, context: &dyn Context, name: &str, arguments: &Arguments) -> Result<Option<Value>> {
        match name {
            "update" => self.update(context, arguments).map(|()| Some(Value::NULL)),
            "clear" => {
                arguments.bind([])?;
                (self.entries, self.rest) = Default::default();
                Ok(Some(Value::NULL))
            }
            "popitem" if self.rest.is_some() => Ok(None),
            "popitem" => {
                let (key, value) = self.entries.pop().ok_or_else(|| Error::failure("the map is empty"))?;
                Ok(Some(Value::tuple([key, value])))
            }
            _ => self.change_entry(name, arguments),
        }
    }

    fn change_entry(&mut self, name: &str, arguments: &Arguments) -> Result<Option<Value>> {
        let [key, value] = arguments.bind(["key", "value"])?;
        let key = hashable(required(key, "key")?)?;
        if name == "__setitem__" {
            self.set(key, required(value, "value")?);
            return Ok(Some(Value::NULL));
        }
        if key.holds(Marks::UNKNOWN) || self.rest.is_some() && !self.entries.contains_key(key) {
            return Ok(None);
        }
        if name == "setdefault" {
            return Ok(Some(self.entries.entry(key.clone()).or_insert(value.cloned().unwrap_or_default()).clone()));
        }
        let removed = self.entries.shift_remove(key).or(value.cloned());
        let removed = removed.ok_or_else(|| Error::failure(format!("the map has no key {}", key.shown())))?;
        Ok(Some(if name == "pop" { removed } else { Value::NULL }))
    }

    fn set(&mut self, key: &Value, value: &Value) {
        match key.first_unknown() {
            Some(unknown) => self.open(unknown, (key.deep_marks() | value.deep_marks()).spreading()),
            None => drop(self.entries.insert(key.clone(), value.clone())),
        }
    }

    /// Any key may now have been added or overwritten.
    fn open(&mut self, unknown: &Unknown, marks: Marks) {
        let anything = || unknown.vague();
        for value in self.entries.values_mut() {
            *value = Value::from(anything()).marked(marks | value.deep_marks().spreading());
        }
        self.rest = Some(Arc::new(anything()));
    }

    fn update(&mut self, context: &dyn Context, arguments: &Arguments) -> Result<()> {
        match &arguments.positional[..] {
            [] => {}
            [other] if matches!(other.data, Data::Object(_)) => self.absorb(context, &context.plain(other)?)?,
            [other] => self.absorb(context, defined(other)?)?,
            _ => return Err(Error::failure("it takes one map")),
        }
        self.entries.extend(arguments.named.iter().map(|(name, value)| (name.into(), value.clone())));
        Ok(())
    }

    fn absorb(&mut self, context: &dyn Context, other: &Value) -> Result<()> {
        let marks = other.marks.spreading();
        if let Some(unknown) = other.as_unknown().or(other.as_map().and_then(Map::rest)) {
            self.open(unknown, marks);
        }
        match &other.data {
            Data::Unknown(_) => {}
            Data::Map(map) => map.iter().for_each(|(key, value)| self.set(key, &value.clone().marked(marks))),
            _ => {
                for pair in elements(context, other)? {
                    match pair.as_unknown() {
                        Some(unknown) => self.open(unknown, marks | pair.marks.spreading()),
                        None => match &elements(context, &pair)?[..] {
                            [key, value] => self.set(hashable(key)?, &value.clone().marked(marks)),
                            _ => return Err(wrong_type("a pair", &pair)),
                        },
                    }
                }
            }
        }
        Ok(())
    }
}
