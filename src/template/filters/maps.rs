//! Between maps and lists.

use super::operands::{
    Outcome, Stop, closed, elements, entry, failure, flag, given, is_list, key, known, offered, required,
    required_entry, sequence, string, string_or, taken, touch, wrong_type,
};
use crate::semantics::Limit;
use crate::semantics::filters::{DICT2ITEMS_NAMES, EXTRACT_IS_LENIENT};
use crate::template::{Arguments, Context};
use crate::value::{Entries, Value};

fn item_names(arguments: &Arguments) -> Outcome<[Value; 2]> {
    let [key_name, value_name] = arguments.bind(["key_name", "value_name"])?;
    Ok([key_name.map_or(Ok("key".into()), key)?, value_name.map_or(Ok("value".into()), key)?])
}

pub(super) fn dict2items(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    offered(context, DICT2ITEMS_NAMES, arguments.values().next(), "key_name")?;
    let [key_name, value_name] = item_names(arguments)?;
    let item = |(key, value): (&Value, &Value)| {
        Value::map([(key_name.clone(), key.clone()), (value_name.clone(), value.clone())])
    };
    touch(context, closed(input)?.values())?;
    Ok(Value::list(closed(input)?.iter().map(item)))
}

pub(super) fn items2dict(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [key_name, value_name] = item_names(arguments)?;
    let field = |item: &Value, name: &Value| match item.as_list() {
        Some(_) if name.as_int().is_some() => known(&context.item(item, name)?).cloned(),
        _ => required_entry(context, item, name),
    };
    let pair = |item: &Value| Ok((key(&field(item, &key_name)?)?, field(item, &value_name)?));
    Ok(sequence(input)?.iter().map(pair).collect::<Outcome<Entries>>()?.into())
}

/// The values of a map, or else what `otherwise` takes from the input.
fn members(input: &Value, otherwise: impl Fn(&Value) -> bool) -> Outcome<Vec<Value>> {
    match input.as_map() {
        Some(_) => Ok(closed(input)?.values().map(|value| taken(input, value)).collect()),
        None if otherwise(input) => elements(input),
        None => Err(wrong_type("a list or a dictionary", input)),
    }
}

pub(super) fn rekey_on_member(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [name, duplicates] = arguments.bind(["key", "duplicates"])?;
    let (name, duplicates) = (required(name, "key")?, string_or(duplicates, "error")?);
    if !["error", "overwrite"].contains(&duplicates) {
        return Err(failure("`duplicates` is `error` or `overwrite`"));
    }
    keyed_by(context, members(input, |input| input.as_list().is_some())?, name, duplicates == "overwrite")
}

pub(super) fn keyed_by(context: &dyn Context, items: Vec<Value>, name: &Value, overwrite: bool) -> Outcome<Value> {
    let mut entries = Entries::default();
    for item in items {
        let key = key(&required_entry(context, &item, name)?)?;
        if entries.insert(key.clone(), item).is_some() && !overwrite {
            return Err(failure(format!("the key {} is not unique", key.shown())));
        }
    }
    Ok(entries.into())
}

pub(super) fn extract(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [container, more] = arguments.bind(["container", "morekeys"])?;
    let first = context.item(required(container, "container")?, input)?;
    if first.as_undefined().is_some()
        && !context.has(EXTRACT_IS_LENIENT)
        && container.is_some_and(|it| it.as_map().is_some())
    {
        return Err(failure(format!("there is no key {}", input.shown())));
    }
    let keys = match given(more) {
        Some(keys) if is_list(keys) => elements(keys)?,
        Some(keys) if keys.as_unknown().is_some() => return Err(Stop::Undecided),
        key => key.into_iter().cloned().collect(),
    };
    Ok(keys.iter().try_fold(first, |value, key| context.item(&value, key))?)
}

pub(super) fn subelements(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [path, skip_missing] = arguments.bind(["subelements", "skip_missing"])?;
    let (path, skip_missing) = (required(path, "subelements")?, flag(skip_missing, false)?);
    let keys = if is_list(path) { elements(path)? } else { string(path)?.split('.').map(Value::from).collect() };
    let mut pairs = Vec::new();
    'members: for member in members(input, is_list)? {
        let mut inner = member.clone();
        for key in &keys {
            if skip_missing && entry(context, &inner, key)?.is_none() {
                continue 'members;
            }
            inner = required_entry(context, &inner, key)?;
        }
        if !is_list(known(&inner)?) {
            return Err(wrong_type(&format!("a list under {}", path.shown()), &inner));
        }
        pairs.extend(elements(&inner)?.into_iter().map(|item| Value::tuple([member.clone(), item])));
        context.within(Limit::Items, pairs.len())?;
    }
    Ok(pairs.into())
}
