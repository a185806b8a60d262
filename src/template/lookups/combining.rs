//! Lookups that pair the items of several lists.

use itertools::Itertools;

use super::lists::{entry, may_be_list, spliced, unknown_list};
use crate::semantics::{Limit, jinja};
use crate::template::jinja::operands::{is_open, string, wrong_type};
use crate::template::jinja::sorted_by_keys;
use crate::template::operators::{defined, iterate};
use crate::template::{Arguments, Context, View};
use crate::value::{Entries, Error, Kind, Map, Marks, Name, Result, Truth, Value};

/// The items of each term, or nothing if some term has an unknown number of them.
fn columns(context: &dyn Context, terms: &Value, wraps_scalars: bool) -> Result<Option<Vec<Vec<Value>>>> {
    let terms = iterate(context, terms)?;
    if terms.is_empty() {
        return Err(Error::failure("it needs at least one list"));
    }
    let column = |term: &Value| match defined(term)?.kind() {
        Kind::Str if wraps_scalars => {
            Ok(Some(vec![term.as_str().map_or(term.clone(), |text| Value::from(text.trim()).marked(term.marks))]))
        }
        Kind::Null | Kind::Bool | Kind::Number if wraps_scalars => Ok(Some(vec![term.clone()])),
        _ if is_open(term) => Ok(None),
        _ => iterate(context, term).map(Some),
    };
    Ok(terms.iter().map(column).collect::<Result<Vec<_>>>()?.into_iter().collect())
}

/// One row, in which lists give way to their items.
fn row(cells: &[Value]) -> Value {
    if cells.iter().any(may_be_list) { unknown_list("row", cells) } else { spliced(cells).into() }
}

fn check_product(context: &dyn Context, columns: &[Vec<Value>]) -> Result<()> {
    context.within(Limit::Items, columns.iter().map(Vec::len).fold(1, usize::saturating_mul))
}

pub fn nested(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let Some(columns) = columns(context, terms, context.has(jinja::LOOKUPS_WRAP_SCALARS))? else {
        return Ok(unknown_list("nested", &iterate(context, terms)?));
    };
    check_product(context, &columns)?;
    // Each further list flattens the row by one more level.
    let rows = columns.into_iter().reduce(|rows, column| {
        rows.into_iter().cartesian_product(column).map(|(left, right)| row(&[left, right])).collect()
    });
    let finished = |cells: Value| if is_open(&cells) { Ok(cells) } else { Ok(row(&iterate(context, &cells)?)) };
    rows.into_iter().flatten().map(finished).collect::<Result<Vec<_>>>().map(Value::from)
}

pub fn cartesian(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let Some(columns) = columns(context, terms, true)? else {
        return Ok(unknown_list("cartesian", &iterate(context, terms)?));
    };
    check_product(context, &columns)?;
    Ok(Value::list(columns.into_iter().multi_cartesian_product().map(|cells| row(&cells))))
}

pub fn together(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let Some(columns) = columns(context, terms, context.has(jinja::LOOKUPS_WRAP_SCALARS))? else {
        return Ok(unknown_list("together", &iterate(context, terms)?));
    };
    let cells = |index| columns.iter().map(|column| column.get(index).cloned().unwrap_or_default()).collect_vec();
    Ok(Value::list((0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(|index| row(&cells(index)))))
}

/// Whether this is the result of a skipped task.
fn was_skipped(element: &Value) -> Truth {
    element.get("skipped").map_or(Truth::False, |skipped| !skipped.equals(&false.into()))
}

pub fn subelements(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let terms = iterate(context, terms)?;
    let ([source, path] | [source, path, _]) = &terms[..] else {
        return Err(Error::failure("it takes a list, a key and optionally a map of flags"));
    };
    let unknown = || Ok(unknown_list("subelements", &terms));
    if is_open(source) || terms[1..].iter().any(|term| term.holds(Marks::UNKNOWN)) {
        return unknown();
    }
    let owners = match (defined(source)?.as_map(), was_skipped(source)) {
        (_, Truth::Unknown(_)) => return unknown(),
        (_, Truth::True) => Vec::new(),
        (Some(map), _) => map.values().map(|owner| owner.clone().marked(source.marks.spreading())).collect(),
        (None, _) if source.as_list().is_some() => iterate(context, source)?,
        (None, _) => return Err(wrong_type("a list or a map", source)),
    };
    if let Some(flags) = terms.get(2).filter(|flags| flags.as_map().is_none()) {
        return Err(wrong_type("a map of flags", flags));
    }
    let path = string(path)?;
    let keys = path.split('.').collect_vec();
    let skip_missing = terms.get(2).and_then(|flags| flags.get("skip_missing")?.as_flag()).unwrap_or(false);
    let mut pairs = Vec::new();
    for owner in &owners {
        let (owner, members) = match was_skipped(owner) {
            Truth::True => continue,
            Truth::Unknown(_) => return unknown(),
            Truth::False => detach(owner, &keys, skip_missing)?,
        };
        if is_open(&members) {
            return unknown();
        }
        pairs.extend(iterate(context, &members)?.into_iter().map(|member| Value::tuple([owner.clone(), member])));
        context.within(Limit::Items, pairs.len())?;
    }
    Ok(pairs.into())
}

/// `owner` without the list that lies under `keys`, and that list.
fn detach(owner: &Value, keys: &[&str], skip_missing: bool) -> Result<(Value, Value)> {
    let [key, deeper @ ..] = keys else { return Ok((owner.clone(), Vec::new().into())) };
    if is_open(owner) && owner.get(key).is_none() {
        return Ok((owner.clone(), owner.clone()));
    }
    let map = defined(owner)?.as_map().ok_or_else(|| wrong_type("a map", owner))?;
    let mut entries = (**map).clone();
    let members = match owner.get(key) {
        Some(inner) if deeper.is_empty() => {
            entries.shift_remove(*key);
            let is_list = defined(&inner)?.kind() == Kind::List || may_be_list(&inner);
            is_list.then(|| inner.clone()).ok_or_else(|| wrong_type(&format!("a list under `{key}`"), &inner))?
        }
        Some(inner) if inner.as_map().is_some() || is_open(&inner) || !skip_missing => {
            let (inner, members) = detach(&inner, deeper, skip_missing)?;
            entries.insert((*key).into(), inner);
            members
        }
        // Ansible passes over the key, and seeks the next one in the same map.
        _ if skip_missing => return detach(owner, deeper, skip_missing),
        _ => return Err(Error::failure(format!("{} has no `{key}`; see `skip_missing`", owner.shown()))),
    };
    Ok((Value::from(Map::with_rest(entries, map.rest().cloned())).marked(owner.marks.spreading()), members))
}

/// Nested loops, in which a term that is text is an expression over `item`, the choices so far.
pub fn dependent(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let terms = iterate(context, terms)?;
    let mut rows = if terms.is_empty() { Vec::new() } else { vec![Entries::default()] };
    for term in &terms {
        let only = term.as_map().and_then(|map| map.iter().exactly_one().ok());
        let (name, source) = only.ok_or_else(|| wrong_type("a map with one key", term))?;
        let mut longer = Vec::new();
        for row in rows {
            let values = choices_for(context, source, &row)?;
            if is_open(&values) {
                return Ok(unknown_list("dependent", &[values]));
            }
            let with = |value| row.clone().into_iter().chain([(name.clone(), value)]).collect::<Entries>();
            longer.extend(listed(context, &values)?.into_iter().map(with));
            context.within(Limit::Items, longer.len())?;
        }
        rows = longer;
    }
    Ok(Value::list(rows))
}

fn choices_for(context: &dyn Context, source: &Value, row: &Entries) -> Result<Value> {
    let Some(expression) = source.as_str() else { return Ok(source.clone()) };
    let template = Value::written(format!("{{{{ {expression} }}}}"));
    let resolver = context.resolver();
    let values =
        resolver.with_variables(&[(Name::new("item"), row.clone().into())], &mut || resolver.render(&template))?;
    if View::of(&values).is_some() { context.plain(&values) } else { Ok(values) }
}

fn listed(context: &dyn Context, values: &Value) -> Result<Vec<Value>> {
    let Some(map) = values.as_map() else { return iterate(context, values) };
    let pairs = map.iter().map(|(key, value)| (key.clone(), entry(key, value))).collect();
    Ok(sorted_by_keys(context, pairs, false)?.into_iter().flatten().map(|(_, entry)| entry).collect())
}
