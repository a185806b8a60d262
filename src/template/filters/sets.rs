//! Set operations. Python orders a set of texts differently in each run; here elements keep the order they came in.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::merge::spread_lists;
use super::operands::{Outcome, elements, failure, flag, is_hashable, is_sequence, required, string, variadic, whole};
use crate::semantics::filters::{REAL_SETS, SETS_IGNORE_CASE};
use crate::template::{Arguments, Context};
use crate::value::Value;

// An operation is the regions of the Venn diagram that it keeps.
const LEFT_ONLY: u8 = 1;
const BOTH: u8 = 1 << 1;
const RIGHT_ONLY: u8 = 1 << 2;
pub(super) const UNION: u8 = LEFT_ONLY | BOTH | RIGHT_ONLY;
pub(super) const INTERSECTION: u8 = BOTH;
pub(super) const DIFFERENCE: u8 = LEFT_ONLY;
pub(super) const SYMMETRIC_DIFFERENCE: u8 = LEFT_ONLY | RIGHT_ONLY;

type Set = IndexSet<Value, FxBuildHasher>;

fn set_of(value: &Value) -> Outcome<Set> {
    elements(value)?.iter().map(|item| whole(item).cloned()).collect()
}

fn select(regions: u8, left: &Set, right: &Set, in_right: impl Fn(&Value) -> bool) -> Vec<Value> {
    let from_left = left.iter().filter(|item| regions & if in_right(item) { BOTH } else { LEFT_ONLY } != 0);
    from_left.chain(right.difference(left).filter(|_| regions & RIGHT_ONLY != 0)).cloned().collect()
}

pub(super) fn builtin<const REGIONS: u8>(
    context: &dyn Context,
    input: &Value,
    arguments: &Arguments,
) -> Outcome<Value> {
    let [other] = arguments.bind(["b"])?;
    let other = required(other, "b")?;
    let (left, right) = (set_of(input)?, set_of(other)?);
    let as_sets = match context.has(REAL_SETS) {
        true => left.iter().chain(&right).all(is_hashable),
        false => is_hashable(input) && is_hashable(other),
    };
    if !as_sets && REGIONS & RIGHT_ONLY != 0 && (input.type_name() != other.type_name() || !is_sequence(input)) {
        return Err(failure(format!("it cannot add a {} to a {}", other.type_name(), input.type_name())));
    }
    let mut kept = match other.as_str().filter(|_| !as_sets) {
        Some(text) => {
            left.iter().try_for_each(|item| string(item).map(drop))?;
            select(REGIONS, &left, &right, |item| text.contains(item.text().as_ref()))
        }
        None => select(REGIONS, &left, &right, |item| right.contains(item)),
    };
    if context.has(SETS_IGNORE_CASE) && !as_sets && kept.iter().all(is_hashable) {
        let mut seen = Set::default();
        kept.retain(|item| seen.insert(item.as_str().map_or_else(|| item.clone(), |text| text.to_lowercase().into())));
    }
    // A small integer is its own hash and its own slot, so a set of them is in order in every run.
    let slots = kept.len().next_power_of_two().max(8) as i64;
    if as_sets && kept.iter().all(|item| item.as_int().is_some_and(|number| (0..slots).contains(&number))) {
        kept.sort_by_key(Value::as_int);
    }
    Ok(kept.into())
}

/// The `lists_*` filters of `community.general`, which take any number of lists.
pub(super) fn ordered<const REGIONS: u8>(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (operands, [flatten]) = variadic(input, arguments, ["flatten"])?;
    let mut lists = if flag(flatten, false)? { spread_lists(&operands)? } else { operands }.into_iter();
    let first = lists.next().unwrap_or_else(|| Vec::new().into());
    lists.try_fold(first, |left, right| {
        let (left, right) = (set_of(&left)?, set_of(&right)?);
        Ok(select(REGIONS, &left, &right, |item| right.contains(item)).into())
    })
}
