//! Filters that compare elements with each other.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::semantics::jinja;
use crate::template::jinja::operands::{
    Attribute, available, elements, flag, given, is_open, required, undecided, wrong_type,
};
use crate::template::operators::defined;
use crate::template::{Arguments, Context, operators};
use crate::value::{Error, Kind, ListKind, Marks, Result, Undefined, Unknown, Value};

type Keyed = (Value, Value);

/// Python's stable `sorted`, of pairs of a key and an element. `None` if unknown keys decide the order.
pub fn sorted_by_keys(context: &dyn Context, pairs: Vec<Keyed>, reverse: bool) -> Result<Option<Vec<Keyed>>> {
    if pairs.len() > 1 || context.has(jinja::UNDEFINED_ARGUMENTS_SPREAD) {
        pairs.iter().try_for_each(|(key, _)| operators::wholly_defined(key).map(drop))?;
    }
    if pairs.len() > 1 && pairs.iter().any(|(key, _)| key.holds(Marks::UNKNOWN)) {
        return Ok(None);
    }
    let earlier = if reverse { Ordering::Greater } else { Ordering::Less };
    merge_sort(pairs, &|left, right| Ok(operators::order(context, left, right)? == earlier)).map(Some)
}

/// The standard sort cannot fail, and may panic on an order that is not total.
fn merge_sort(mut pairs: Vec<Keyed>, precedes: &impl Fn(&Value, &Value) -> Result<bool>) -> Result<Vec<Keyed>> {
    if pairs.len() < 2 {
        return Ok(pairs);
    }
    let back = merge_sort(pairs.split_off(pairs.len() / 2), precedes)?;
    let front = merge_sort(pairs, precedes)?;
    let mut failure = None;
    let stays = |a: &Keyed, b: &Keyed| precedes(&b.0, &a.0).map_err(|error| failure = Some(error)) != Ok(true);
    let merged = front.into_iter().merge_by(back, stays).collect();
    failure.map_or(Ok(merged), Err)
}

fn folded(key: Value, case_sensitive: bool) -> Value {
    match key.as_str() {
        Some(text) if !case_sensitive => text.to_lowercase().into(),
        _ => key,
    }
}

fn keyed(context: &dyn Context, input: &Value, key: impl Fn(&Value) -> Result<Value>) -> Result<Vec<Keyed>> {
    elements(context, input)?.into_iter().map(|element| Ok((key(&element)?, element))).collect()
}

/// A list whose order or length rests on unknown keys. Whether it is empty does not.
fn rearranged(operation: &str, pairs: &[Keyed], arguments: &Arguments) -> Value {
    let parts = pairs.iter().map(|(key, _)| key).chain(pairs.iter().map(|(_, element)| element));
    let options = Value::map(arguments.named.iter().cloned());
    let unknown = Unknown::derive(operation, Kind::List, parts.chain(&arguments.positional).chain([&options]));
    Unknown { truth: Some(!pairs.is_empty()), ..unknown }.into()
}

fn sorted_elements(context: &dyn Context, pairs: &[Keyed], reverse: bool, arguments: &Arguments) -> Result<Value> {
    Ok(match sorted_by_keys(context, pairs.to_vec(), reverse)? {
        Some(sorted) => Value::list(sorted.into_iter().map(|(_, element)| element)),
        None => rearranged("sort", pairs, arguments),
    })
}

pub fn sort(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [reverse, case_sensitive, attribute] = arguments.bind(["reverse", "case_sensitive", "attribute"])?;
    if is_open(input) {
        return Ok(undecided("sort", Kind::List, input, arguments));
    }
    let attributes = match attribute.and_then(Value::as_str) {
        Some(names) => names.split(',').map(|name| Attribute::new(Some(&name.into()))).collect(),
        None => vec![Attribute::new(attribute)],
    };
    // As lists, keys that are equal need no order, so that two equal maps can be sorted.
    let pairs = keyed(context, input, |element| {
        let parts = attributes.iter().map(|part| Ok(folded(part.of(context, element)?, flag(case_sensitive))));
        parts.collect::<Result<Vec<_>>>().map(Value::from)
    })?;
    sorted_elements(context, &pairs, flag(reverse), arguments)
}

pub fn dictsort(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [case_sensitive, by, reverse] = arguments.bind(["case_sensitive", "by", "reverse"])?;
    let by_value = match by.map_or(Some("key"), Value::as_str) {
        Some("key") => false,
        Some("value") => true,
        _ => return Err(Error::failure("it sorts by `key` or by `value`")),
    };
    let map = input.as_map().ok_or_else(|| wrong_type("a map", input))?;
    if is_open(input) {
        return Ok(undecided("dictsort", Kind::List, input, arguments));
    }
    let pairs = map.iter().map(|(key, value)| {
        let rank = folded(if by_value { value } else { key }.clone(), flag(case_sensitive));
        (rank, Value::tuple([key.clone(), value.clone()]))
    });
    sorted_elements(context, &pairs.collect_vec(), flag(reverse), arguments)
}

pub fn unique(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [case_sensitive, attribute] = arguments.bind(["case_sensitive", "attribute"])?;
    if is_open(input) {
        return Ok(undecided("unique", Kind::List, input, arguments));
    }
    let (path, exact) = (Attribute::new(attribute), flag(case_sensitive) || !context.has(jinja::JINJA_UNIQUE));
    let mut pairs = keyed(context, input, |element| Ok(folded(defined(&path.of(context, element)?)?.clone(), exact)))?;
    if !pairs.iter().all(|(key, _)| operators::hashable(key).is_ok()) {
        // Jinja's filter fails here, and Ansible falls back on plain equality.
        let refused = Value::from(!context.has(jinja::UNIQUE_FALLBACK_HEEDS_CASE));
        if flag(attribute) || case_sensitive == Some(&refused) {
            return Err(Error::failure("it takes no options when it compares lists or maps"));
        }
        pairs.iter_mut().for_each(|(key, element)| *key = element.clone());
    }
    let pairs = pairs.into_iter().unique_by(|(key, _)| key.clone()).collect_vec();
    if pairs.len() > 1 && pairs.iter().any(|(key, _)| key.holds(Marks::UNKNOWN)) {
        return Ok(rearranged("unique", &pairs, arguments));
    }
    Ok(Value::list(pairs.into_iter().map(|(_, element)| element)))
}

fn extreme(context: &dyn Context, input: &Value, arguments: &Arguments, greatest: bool) -> Result<Value> {
    let is_jinjas = context.has(jinja::JINJA_EXTREMES);
    let [case_sensitive, attribute] = arguments.bind(["case_sensitive", "attribute"])?;
    if arguments.values().next().is_some() {
        available(context, jinja::JINJA_EXTREMES, "options for `min` and `max`")?;
    }
    let operation = if greatest { "max" } else { "min" };
    if is_open(input) {
        return Ok(undecided(operation, Kind::Any, input, arguments));
    }
    let path = Attribute::new(attribute);
    let pairs =
        keyed(context, input, |element| Ok(folded(path.of(context, element)?, flag(case_sensitive) || !is_jinjas)))?;
    let Some(sorted) = sorted_by_keys(context, pairs, greatest)? else {
        return Ok(undecided(operation, Kind::Any, input, arguments));
    };
    match sorted.into_iter().next() {
        Some((_, element)) => Ok(element),
        None if is_jinjas => Ok(Undefined::other(format!("an empty sequence has no `{operation}`")).into()),
        None => Err(Error::failure("the sequence is empty")),
    }
}

pub fn min(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    extreme(context, input, arguments, false)
}

pub fn max(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    extreme(context, input, arguments, true)
}

/// `grouper` or `list` of one of the pairs that `groupby` gives.
pub fn group_field(context: &dyn Context, group: &Value, name: &str) -> Option<Value> {
    let [grouper, members] = &group.as_list().filter(|list| list.kind == ListKind::Tuple)?[..] else { return None };
    let field = [("grouper", grouper), ("list", members)].into_iter().find(|(field, _)| *field == name)?.1;
    (members.as_list().is_some() && !context.has(jinja::GROUPS_ARE_PLAIN)).then(|| field.clone())
}

pub fn groupby(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [attribute, default, case_sensitive] = arguments.bind(["attribute", "default", "case_sensitive"])?;
    if given(default).or(case_sensitive).is_some() {
        available(context, jinja::JINJA_3, "options for `groupby`")?;
    }
    if is_open(input) {
        return Ok(undecided("groupby", Kind::List, input, arguments));
    }
    let path = Attribute::new(Some(required(attribute, "attribute")?));
    let exact = flag(case_sensitive) || !context.has(jinja::JINJA_3);
    // An undefined key ends the filter before the default is tried.
    let default = default.filter(|_| !context.has(jinja::UNDEFINED_ARGUMENTS_SPREAD));
    let grouper = |element: &Value| path.with_default(context, element, default);
    let pairs = keyed(context, input, |element| Ok(folded(grouper(element)?, exact)))?;
    let Some(sorted) = sorted_by_keys(context, pairs.clone(), false)? else {
        return Ok(rearranged("groupby", &pairs, arguments));
    };
    let groups = sorted.chunk_by(|left, right| left.0 == right.0).map(|group| {
        let members = Value::list(group.iter().map(|(_, element)| element.clone()));
        Ok(Value::tuple([grouper(&group[0].1)?, members]))
    });
    groups.collect::<Result<Vec<_>>>().map(Value::from)
}
