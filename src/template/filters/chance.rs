//! Filters that draw lots: unknown, unless they are given a seed.

use itertools::Itertools;
use rand_mt::Mt;
use sha2::{Digest, Sha512};

use super::operands::{Outcome, Stop, elements, failure, given, integer, offered, string, wrong_type};
use crate::semantics::filters::RANDOM_SEED;
use crate::semantics::templating::PYTHON_2;
use crate::template::{Arguments, Context};
use crate::value::{CauseKind, Data, Kind, Unknown, Value};

/// Python 3's `random.Random`.
struct Twister(Mt);

impl Twister {
    /// Nothing for a seed that is neither text nor an integer.
    fn seeded(seed: &Value) -> Option<Self> {
        let mut bytes: Vec<u8> = match seed.as_str() {
            Some(text) => text.bytes().chain(Sha512::digest(text)).rev().collect(),
            None => seed.as_int()?.unsigned_abs().to_le_bytes().into(),
        };
        let significant = bytes.iter().rposition(|byte| *byte != 0).map_or(1, |last| last + 1);
        bytes.resize(significant.next_multiple_of(4), 0);
        Some(Self(Mt::new_with_key(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect_vec())))
    }

    /// A number below `bound`, which is not zero.
    fn below(&mut self, bound: u64) -> u64 {
        let bits = bound.ilog2() + 1;
        loop {
            let low = u64::from(self.0.next_u32() >> 32_u32.saturating_sub(bits));
            let high = if bits > 32 { u64::from(self.0.next_u32() >> (64 - bits)) } else { 0 };
            if (high << 32 | low) < bound {
                return high << 32 | low;
            }
        }
    }
}

fn twister(context: &dyn Context, seed: Option<&Value>) -> Outcome<Option<Twister>> {
    let Some(seed) = given(offered(context, RANDOM_SEED, seed, "seed")?) else { return Ok(None) };
    let twister = Twister::seeded(seed).filter(|_| !context.has(PYTHON_2));
    twister.map(Some).ok_or_else(|| Stop::Unmodelled("that kind of seed, or Python 2's generator".into()))
}

fn by_chance(filter: &str, kind: Kind) -> Value {
    Unknown::new(CauseKind::Runtime, filter).of_kind(kind).into()
}

pub(super) fn random(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [start, step, seed] = arguments.bind(["start", "step", "seed"])?;
    let [start, step] = [start, step].map(|bound| bound.filter(|bound| bound.truth().is_true()));
    let twister = twister(context, seed)?;
    if let Some(end) = input.as_int() {
        return from_range(start.map_or(Ok(0), integer)?, end, step.map_or(Ok(1), integer)?, twister);
    }
    if start.or(step).is_some() {
        return Err(failure("`start` and `step` go only with an integer"));
    }
    if matches!(input.data, Data::Map(_)) {
        return Err(Stop::Unmodelled("a dictionary".into()));
    }
    let mut items = elements(input)?;
    match (items.len(), twister) {
        (0, _) => Err(failure("there is nothing to choose from")),
        (1, _) => Ok(items.remove(0)),
        (count, Some(mut twister)) => Ok(items.swap_remove(twister.below(count as u64) as usize)),
        (_, None) => Ok(by_chance("random", items.iter().map(Value::kind).all_equal_value().unwrap_or(Kind::Any))),
    }
}

fn from_range(start: i64, end: i64, step: i64, twister: Option<Twister>) -> Outcome<Value> {
    if start == end || (start < end) != (step > 0) {
        return Err(failure(format!("there is no number from {start} to below {end}")));
    }
    let Some(mut twister) = twister else { return Ok(by_chance("random", Kind::Number)) };
    let steps = twister.below(end.abs_diff(start).div_ceil(step.unsigned_abs()));
    Ok(start.wrapping_add(step.wrapping_mul(steps as i64)).into())
}

pub(super) fn shuffle(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [seed] = arguments.bind(["seed"])?;
    let mut items = match elements(input) {
        Err(Stop::Failed(_)) => return Ok(input.clone()),
        items => items?,
    };
    match twister(context, seed.filter(|seed| seed.truth().is_true()))? {
        Some(mut twister) => {
            (1..items.len()).rev().for_each(|last| items.swap(last, twister.below(last as u64 + 1) as usize))
        }
        None if items.len() > 1 => items.iter_mut().for_each(|item| *item = by_chance("shuffle", Kind::Any)),
        None => {}
    }
    Ok(items.into())
}

pub(super) fn random_mac(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    const LEAST: u64 = 1 << 36;
    let [seed] = arguments.bind(["seed"])?;
    let prefix = string(input)?.to_lowercase();
    let given = prefix.split(':').count();
    let is_byte = |part: &str| part.get(..2).is_some_and(|digits| hex::decode(digits).is_ok());
    if given > 5 || !prefix.split(':').all(is_byte) {
        return Err(wrong_type("one to five bytes of an address", input));
    }
    let Some(mut twister) = twister(context, seed)? else { return Ok(by_chance("random_mac", Kind::Str)) };
    let drawn = (LEAST + twister.below((1 << 40) - LEAST)).to_be_bytes();
    Ok(format!("{prefix}:{:02x}", drawn[3..].iter().take(6 - given).format(":")).into())
}
