//! `flatten`, and Python's `itertools`.

use itertools::Itertools;

use super::operands::{
    Outcome, elements, failure, flag, given, integer, is_sequence, known, number, offered, required, touch, variadic,
    yielded,
};
use crate::semantics::Limit;
use crate::semantics::filters::{FLATTEN_SKIP_NULLS, FLATTEN_STOPS_AT_NULL};
use crate::semantics::templating::PYTHON_2;
use crate::template::{Arguments, Context};
use crate::value::{Data, HOLE, Kind, Value};

pub(super) struct Flattening<'a> {
    pub context: &'a dyn Context,
    pub skip_nulls: bool,
    /// An unknown passes as it is, though it might be a list or null.
    pub keep_unknowns: bool,
}

impl Flattening<'_> {
    pub(super) fn add(&self, items: Vec<Value>, levels: Option<i64>, out: &mut Vec<Value>) -> Outcome<()> {
        let descends = levels.is_none_or(|levels| levels >= 1);
        for item in items {
            if !self.keep_unknowns && !self.surely_stays(&item, descends) {
                known(&item)?;
            }
            if self.skip_nulls && (item.is_null() || matches!(item.as_str(), Some("None" | "null"))) {
                if self.context.has(FLATTEN_STOPS_AT_NULL) {
                    break;
                }
            } else if descends && is_sequence(&item) {
                self.add(elements(&item)?, levels.map(|levels| levels - 1), out)?;
            } else {
                out.push(item);
                self.context.within(Limit::Items, out.len())?;
            }
        }
        Ok(())
    }

    /// Whether this is an unknown that is neither dropped nor taken apart.
    fn surely_stays(&self, item: &Value, descends: bool) -> bool {
        let Data::Unknown(unknown) = &item.data else { return false };
        let rules_out_null = |text: &str| text.split(HOLE).any(|part| !"None".contains(part) && !"null".contains(part));
        match unknown.kind {
            Kind::Bool | Kind::Number | Kind::Map => true,
            Kind::Str => !self.skip_nulls || unknown.text.as_deref().is_some_and(rules_out_null),
            Kind::List => !descends,
            Kind::Any | Kind::Null => !descends && !self.skip_nulls,
        }
    }
}

pub(super) fn flatten(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [levels, skip_nulls] = arguments.bind(["levels", "skip_nulls"])?;
    let skip_nulls = flag(offered(context, FLATTEN_SKIP_NULLS, skip_nulls, "skip_nulls")?, true)?;
    let levels = given(levels).map(number).transpose()?.map(|levels| levels as i64);
    let mut flat = Vec::new();
    Flattening { context, skip_nulls, keep_unknowns: false }.add(elements(input)?, levels, &mut flat)?;
    Ok(flat.into())
}

/// The rows are counted as they come, since there may be very many. A wide one counts as several.
fn tuples(context: &dyn Context, rows: impl Iterator<Item = Vec<Value>>) -> Outcome<Vec<Value>> {
    let mut tuples = Vec::new();
    for row in rows {
        context.within(Limit::Items, (tuples.len() + 1).saturating_mul(row.len().div_ceil(4)))?;
        touch(context, &row)?;
        tuples.push(Value::tuple(row));
    }
    Ok(tuples)
}

fn columns(operands: &[Value]) -> Outcome<Vec<Vec<Value>>> {
    operands.iter().map(elements).collect()
}

fn rows<'a>(columns: &'a [Vec<Value>], count: Option<usize>, fill: &'a Value) -> impl Iterator<Item = Vec<Value>> + 'a {
    (0..count.unwrap_or(0))
        .map(move |row| columns.iter().map(|column| column.get(row).unwrap_or(fill).clone()).collect())
}

pub(super) fn zip(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (operands, [strict]) = variadic(input, arguments, ["strict"])?;
    let columns = columns(&operands)?;
    if flag(strict, false)? && !columns.iter().map(Vec::len).all_equal() {
        return Err(failure("the lists differ in length"));
    }
    let zipped = tuples(context, rows(&columns, columns.iter().map(Vec::len).min(), &Value::NULL))?;
    Ok(if context.has(PYTHON_2) { zipped.into() } else { yielded(context, zipped) })
}

pub(super) fn zip_longest(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (operands, [fill]) = variadic(input, arguments, ["fillvalue"])?;
    let (columns, fill) = (columns(&operands)?, fill.cloned().unwrap_or_default());
    tuples(context, rows(&columns, columns.iter().map(Vec::len).max(), &fill)).map(|rows| yielded(context, rows))
}

fn count(context: &dyn Context, argument: &Value) -> Outcome<usize> {
    let count = usize::try_from(integer(argument)?).map_err(|_| failure("a count cannot be negative"))?;
    context.within(Limit::Items, count)?;
    Ok(count)
}

pub(super) fn product(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (operands, [repeat]) = variadic(input, arguments, ["repeat"])?;
    let columns = columns(&operands)?;
    let repeated = std::iter::repeat_n(&columns, repeat.map_or(Ok(1), |repeat| count(context, repeat))?).flatten();
    tuples(context, repeated.map(|column| column.iter().cloned()).multi_cartesian_product())
        .map(|rows| yielded(context, rows))
}

pub(super) fn permutations(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [length] = arguments.bind(["r"])?;
    let items = elements(input)?;
    let length = given(length).map_or(Ok(items.len()), |length| count(context, length))?;
    tuples(context, items.into_iter().permutations(length)).map(|rows| yielded(context, rows))
}

pub(super) fn combinations(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [length] = arguments.bind(["r"])?;
    let length = count(context, required(length, "r")?)?;
    tuples(context, elements(input)?.into_iter().combinations(length)).map(|rows| yielded(context, rows))
}
