//! Laying one map over another, where either may be open or unknown.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::lists::Flattening;
use super::operands::{
    Outcome, defined, elements, entry, failure, flag, is_list, is_sequence, key, known, mapping, offered, sequence,
    sorted, string, string_or, taken, touch, unwrapped, variadic, whole,
};
use crate::semantics::Limit;
use crate::semantics::filters::COMBINE_FLATTENS;
use crate::semantics::templating::LAZY_CONTAINERS;
use crate::template::{Arguments, Context};
use crate::value::{Data, Entries, Kind, Map, Marks, Unknown, Value};

const OPTIONS: [&str; 2] = ["recursive", "list_merge"];

struct Merging<'a> {
    context: &'a dyn Context,
    recursive: bool,
    lists: &'a str,
}

pub(super) fn combine(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (operands, [recursive, lists]) = variadic(input, arguments, OPTIONS)?;
    let merging = Merging::new(context, recursive, offered(context, COMBINE_FLATTENS, lists, "list_merge")?)?;
    let flattens = context.has(COMBINE_FLATTENS);
    let mut maps = Vec::new();
    Flattening { context, skip_nulls: flattens, keep_unknowns: true }.add(
        operands,
        flattens.then_some(1),
        &mut maps,
    )?;
    for map in &mut maps {
        *map = unwrapped(context, map)?;
        if map.as_undefined().is_some() || !context.has(LAZY_CONTAINERS) {
            defined(map)?;
        }
    }
    let Some(highest) = maps.pop() else { return Ok(Entries::default().into()) };
    if !flattens {
        mapping(&opened(&highest))?;
    }
    maps.iter().try_rfold(highest, |high, low| merging.maps(&opened(low), &opened(&high)))
}

/// An unknown that is merged can only be a map, of which no entry is known.
fn opened(value: &Value) -> Value {
    match value.as_unknown() {
        Some(unknown) => taken(value, &Map::with_rest(Entries::default(), Some(unknown.clone())).into()),
        None => value.clone(),
    }
}

impl<'a> Merging<'a> {
    fn new(context: &'a dyn Context, recursive: Option<&Value>, lists: Option<&'a Value>) -> Outcome<Self> {
        Ok(Self { context, recursive: flag(recursive, false)?, lists: string_or(lists, "replace")? })
    }

    fn maps(&self, low: &Value, high: &Value) -> Outcome<Value> {
        if !["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"].contains(&self.lists) {
            return Err(failure("`list_merge` is one of replace, keep, append, prepend, append_rp and prepend_rp"));
        }
        let (below, above) = (mapping(low)?, mapping(high)?);
        touch(self.context, below.values().chain(above.values()))?;
        if (self.recursive || self.context.has(COMBINE_FLATTENS))
            && below.len() == above.len()
            && !low.holds(Marks::UNKNOWN)
            && low == high
        {
            return Ok(high.clone());
        }
        let hidden = |rest: &Arc<Unknown>, key: &Value| Value::from(rest.field(&key.shown_text()));
        let mut entries = Entries::with_capacity_and_hasher(below.len() + above.len(), Default::default());
        for (key, value) in below.iter() {
            let value = match above.rest() {
                Some(rest) => undecided(Kind::Any, value, &hidden(rest, key)),
                None => taken(low, value),
            };
            entries.insert(taken(low, key), value);
        }
        for (key, value) in above.iter() {
            let old = below.get(key).map(|old| taken(low, old)).or_else(|| below.rest().map(|rest| hidden(rest, key)));
            let value = taken(high, value);
            entries.insert(taken(high, key), if let Some(old) = old { self.entries(&old, value)? } else { value });
        }
        let rest = match (below.rest(), above.rest()) {
            (Some(_), Some(_)) => Some(Arc::new(Unknown::derive("combine", Kind::Map, [high, low]))),
            (low, high) => low.or(high).cloned(),
        };
        Ok(Map::with_rest(entries, rest).into())
    }

    /// What stands under a key that both maps have.
    fn entries(&self, low: &Value, high: Value) -> Outcome<Value> {
        let both_may_be = |kind| {
            [low, &high]
                .iter()
                .all(|side| side.kind() == kind || side.as_unknown().is_some_and(|side| side.kind == Kind::Any))
        };
        let maps = self.recursive && both_may_be(Kind::Map);
        let lists = self.lists != "replace" && both_may_be(Kind::List);
        match (&low.data, &high.data) {
            (_, Data::Map(_)) if maps => self.maps(&opened(low), &high),
            (Data::Unknown(_), _) | (_, Data::Unknown(_)) if maps || lists => Ok(undecided(high.kind(), low, &high)),
            _ if lists && is_list(low) && is_list(&high) => self.lists(low, &high),
            _ => Ok(high),
        }
    }

    fn lists(&self, low: &Value, high: &Value) -> Outcome<Value> {
        let (mut old, new) = (elements(low)?, elements(high)?);
        if self.lists.ends_with("_rp") {
            if whole(low).and(whole(high)).is_err() {
                return Ok(undecided(Kind::List, low, high));
            }
            let renewed: FxHashSet<&Value> = new.iter().collect();
            old.retain(|item| !renewed.contains(item));
        }
        self.context.within(Limit::Items, old.len() + new.len())?;
        Ok(Value::from(match self.lists {
            "keep" => old,
            "append" | "append_rp" => [old, new].concat(),
            _ => [new, old].concat(),
        }))
    }
}

/// An entry that exists, though its value cannot be told. It has no identity, since the options shape it too.
fn undecided(kind: Kind, low: &Value, high: &Value) -> Value {
    let unknown = Unknown { id: 0, ..Unknown::derive("combine", kind, [high, low]) };
    Value::from(unknown).marked((low.deep_marks() | high.deep_marks()).spreading())
}

pub(super) fn lists_mergeby(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (mut operands, [recursive, lists]) = variadic(input, arguments, OPTIONS)?;
    let merging = Merging::new(context, recursive, lists)?;
    let index =
        operands.pop().filter(|_| !operands.is_empty()).ok_or_else(|| failure("it needs the key to merge by"))?;
    let mut lists = spread_lists(&operands)?;
    let Some(highest) = lists.pop() else { return Ok(Vec::new().into()) };
    lists.iter().try_rfold(highest, |high, low| {
        string(&index)?;
        let mut merged: IndexMap<Value, Value> = IndexMap::new();
        for item in elements(low)?.into_iter().chain(elements(&high)?) {
            let Some(name) = entry(context, &item, &index)? else { continue };
            let slot = merged.entry(key(&name)?).or_insert_with(|| Entries::default().into());
            *slot = merging.maps(slot, &item)?;
        }
        Ok(Value::list(sorted(context, merged.into_iter().collect())?.into_iter().map(|(_, item)| item)))
    })
}

/// Each operand that is a list of lists stands for those lists, and an empty one for none.
pub(super) fn spread_lists(operands: &[Value]) -> Outcome<Vec<Value>> {
    let mut lists = Vec::new();
    for operand in operands {
        let items = sequence(operand)?;
        items.iter().try_for_each(|item| known(item).map(drop))?;
        lists.extend(if items.iter().all(is_sequence) { items } else { vec![operand.clone()] });
    }
    Ok(lists)
}
