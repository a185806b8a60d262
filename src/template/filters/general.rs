//! The small data filters of `community.general`.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::operands::{
    Outcome, closed, elements, failure, flag, given, is_sequence, key, required, required_entry, sequence, string,
    string_or, taken, unwrapped,
};
use crate::template::regex::{Flags, Regex};
use crate::template::{Arguments, Context, jinja, operators};
use crate::value::{Entries, Value};

pub(super) fn dict(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    if input.as_map().is_some() {
        return Ok(input.clone());
    }
    let pair = |item: &Value| match &elements(item)?[..] {
        [name, value] => Ok((key(name)?, value.clone())),
        _ => Err(failure(format!("{} is not a pair", item.shown()))),
    };
    Ok(elements(input)?.iter().map(pair).collect::<Outcome<Entries>>()?.into())
}

pub(super) fn dict_kv(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [name] = arguments.bind(["key"])?;
    Ok(Value::map([(key(required(name, "key")?)?, input.clone())]))
}

pub(super) fn groupby_as_dict(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [attribute] = arguments.bind(["attribute"])?;
    super::maps::keyed_by(context, sequence(input)?, required(attribute, "attribute")?, false)
}

/// Python's `Sequence`, with text.
fn sequence_or_text(value: &Value) -> Outcome<Vec<Value>> {
    if value.as_str().is_some() { elements(value) } else { sequence(value) }
}

pub(super) fn counter(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let mut counts: IndexMap<Value, usize> = IndexMap::new();
    for item in sequence_or_text(input)? {
        *counts.entry(key(&item)?).or_default() += 1;
    }
    Ok(Value::map(counts.into_iter().map(|(item, count)| (item, count.into()))))
}

pub(super) fn accumulate(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let mut totals = sequence_or_text(input)?;
    for index in 1..totals.len() {
        totals[index] = operators::binary(context, "+", &totals[index - 1], &totals[index])?;
    }
    Ok(totals.into())
}

pub(super) fn version_sort(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [reverse] = arguments.bind(["reverse"])?;
    let keyed = elements(input)?.into_iter().map(|item| Ok((jinja::loose_key(string(&item)?), item)));
    let ordered = jinja::sorted_by_keys(context, keyed.collect::<Outcome<_>>()?, flag(reverse, false)?)?;
    Ok(Value::list(ordered.into_iter().flatten().map(|(_, item)| item)))
}

enum KeyPattern {
    Equal(String),
    Start(String),
    End(String),
    Regex(Rc<Regex>),
}

impl KeyPattern {
    fn new(context: &dyn Context, target: &Value, how: Option<&Value>) -> Outcome<Self> {
        let target = string(target)?;
        Ok(match string_or(how, "equal")? {
            "equal" => Self::Equal(target.into()),
            "starts_with" => Self::Start(target.into()),
            "ends_with" => Self::End(target.into()),
            "regex" => Self::Regex(Regex::new(target, Flags::empty(), context.semantics())?),
            _ => return Err(failure("`matching_parameter` is one of equal, starts_with, ends_with and regex")),
        })
    }

    fn matches(&self, key: &str) -> Outcome<bool> {
        Ok(match self {
            Self::Equal(target) => key == target,
            Self::Start(target) => key.starts_with(target),
            Self::End(target) => key.ends_with(target),
            Self::Regex(regex) => regex.match_start(key)?.is_some(),
        })
    }
}

/// Each map of the input, with each key replaced or dropped according to the first pattern that it matches.
fn rewrite_keys(
    context: &dyn Context,
    input: &Value,
    patterns: &[KeyPattern],
    new_key: impl Fn(&Value, Option<usize>) -> Option<Value>,
) -> Outcome<Value> {
    if patterns.is_empty() {
        return Err(failure("`target` is empty"));
    }
    let mut maps = Vec::new();
    for map in sequence(input)? {
        let mut entries = Entries::default();
        for (key, value) in closed(&unwrapped(context, &map)?)?.iter() {
            let matches: Vec<bool> = patterns.iter().map(|pattern| pattern.matches(string(key)?)).try_collect()?;
            entries.extend(new_key(key, matches.iter().position(|matches| *matches)).map(|key| (key, value.clone())));
        }
        maps.push(taken(&map, &entries.into()));
    }
    Ok(maps.into())
}

pub(super) fn select_keys<const KEEP: bool>(
    context: &dyn Context,
    input: &Value,
    arguments: &Arguments,
) -> Outcome<Value> {
    let [target, how] = arguments.bind(["target", "matching_parameter"])?;
    let target = required(given(target), "target")?;
    let targets =
        if is_sequence(target) || target.truth().is_false() { elements(target)? } else { vec![target.clone()] };
    let patterns: Vec<KeyPattern> = targets.iter().map(|target| KeyPattern::new(context, target, how)).try_collect()?;
    if let [KeyPattern::Regex(_), _, ..] = patterns[..] {
        return Err(failure("it takes only one regular expression"));
    }
    rewrite_keys(context, input, &patterns, |key, matched| (matched.is_some() == KEEP).then(|| key.clone()))
}

pub(super) fn replace_keys(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [target, how] = arguments.bind(["target", "matching_parameter"])?;
    let (mut patterns, mut names) = (Vec::new(), Vec::new());
    for change in sequence(required(target, "target")?)? {
        patterns.push(KeyPattern::new(context, &required_entry(context, &change, &"before".into())?, how)?);
        names.push(Value::from(string(&required_entry(context, &change, &"after".into())?)?));
    }
    rewrite_keys(context, input, &patterns, |key, matched| Some(matched.map_or(key, |index| &names[index]).clone()))
}
