//! The `sequence` lookup.

use std::sync::LazyLock;

use regex::Regex;

use super::each_term;
use super::options::Options;
use crate::semantics::{Limit, jinja};
use crate::template::jinja::operands::string;
use crate::template::jinja::percent;
use crate::template::{Arguments, Context};
use crate::value::{Error, Result, Value};

const OPTIONS: &[&str] = &["start", "end", "stride", "count", "format"];

/// `[start-]end[/stride][:format]`.
static SHORT_FORM: LazyLock<Regex> = LazyLock::new(|| {
    let number = "0?[xX]?[[:xdigit:]]+";
    let pattern = format!("^(?:(?<start>{number})-)?(?<end>{number})(?:/(?<stride>{number}))?(?::(?<format>.+))?$");
    Regex::new(&pattern).expect("a valid pattern")
});

pub fn sequence(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let keywords = Options::new(OPTIONS, arguments, context.has(jinja::SEQUENCE_KEYWORDS));
    if terms.truth().is_false() && !arguments.named.is_empty() && context.has(jinja::SEQUENCE_WITHOUT_TERMS) {
        return numbers(context, &keywords);
    }
    each_term(context, terms, |term| {
        let (term, mut options) = (string(term)?, keywords.clone());
        if let Some(parts) = SHORT_FORM.captures(term) {
            let mut given = OPTIONS.iter().filter_map(|name| Some((name, parts.name(name)?)));
            given.try_for_each(|(name, part)| options.set(name, part.as_str()))?;
        } else if let [stray, ..] = &options.take_from(term)?[..] {
            return Err(Error::failure(format!("`{stray}` is not of the form `name=value`")));
        }
        numbers(context, &options)
    })
}

fn numbers(context: &dyn Context, options: &Options) -> Result<Value> {
    let number = |name| match options.text(name, "").strip_prefix("0x").map(|digits| i64::from_str_radix(digits, 16)) {
        Some(Ok(number)) if !context.has(jinja::SEQUENCE_KEYWORDS) => Ok(Some(number)),
        _ => options.integer(name),
    };
    let (start, stride) = (number("start")?.unwrap_or(1), number("stride")?.unwrap_or(1));
    let end = match (number("end")?, number("count")?) {
        (Some(end), None) => end,
        (None, Some(0)) => return Ok(Vec::new().into()),
        (None, Some(count)) => start.saturating_add(count.saturating_mul(stride)).saturating_sub(1),
        _ => return Err(Error::failure("it needs either `end` or `count`")),
    };
    if stride > 0 && end < start || stride < 0 && end > start {
        return Err(Error::failure(format!("a stride of {stride} does not lead from {start} to {end}")));
    }
    let format = Value::from(&*options.text("format", "%d"));
    if format.text().matches('%').count() != 1 {
        return Err(Error::failure(format!("the format {} must have one `%`", format.shown())));
    }
    let count = end.abs_diff(start).checked_div(stride.unsigned_abs()).map_or(0, |steps| steps.saturating_add(1));
    context.within(Limit::Items, count as usize)?;
    let numbers = std::iter::successors(Some(start), |number| number.checked_add(stride)).take(count as usize);
    numbers.map(|number| percent(context, &format, &number.into())).collect::<Result<Vec<_>>>().map(Value::from)
}
