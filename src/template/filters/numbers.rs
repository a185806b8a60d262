//! Powers, sizes and durations.

use super::operands::{Outcome, Stop, failure, flag, float, given, number, required, string, string_or};
use crate::semantics::filters::STRICT_SIZES;
use crate::template::{Arguments, Context};
use crate::value::Value;

/// Each is 1024 times the one before, and its initial is its letter.
const SIZE_PREFIXES: [&str; 9] = ["", "kilo", "mega", "giga", "tera", "peta", "exa", "zetta", "yotta"];
const SIZE_LETTERS: &str = "BKMGTPEZY";

fn finite(result: f64) -> Outcome<Value> {
    if result.is_finite() { Ok(result.into()) } else { Err(failure("the result is not a finite number")) }
}

pub(super) fn log(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [base] = arguments.bind(["base"])?;
    let (input, base) = (number(input)?, base.map_or(Ok(std::f64::consts::E), number)?);
    finite(match base {
        10.0 => input.log10(),
        0.0 => f64::NAN,
        _ => input.ln() / base.ln(),
    })
}

pub(super) fn pow(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [exponent] = arguments.bind(["y"])?;
    finite(number(input)?.powf(number(required(exponent, "y")?)?))
}

pub(super) fn root(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [degree] = arguments.bind(["base"])?;
    let (input, degree) = (number(input)?, degree.map_or(Ok(2.0), float)?);
    finite(match degree {
        2.0 => input.sqrt(),
        0.0 => f64::NAN,
        _ => input.powf(degree.recip()),
    })
}

fn size_of(rank: usize) -> f64 {
    1024_f64.powi(rank as i32)
}

pub(super) fn human_readable(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [bits, unit] = arguments.bind(["isbits", "unit"])?;
    let (size, name) = (number(input)?, if flag(bits, false)? { "bits" } else { "Bytes" });
    let rank = match given(unit) {
        Some(unit) => SIZE_LETTERS.find(&string(unit)?.to_uppercase()).filter(|_| unit.text().len() == 1),
        None => (0..SIZE_LETTERS.len()).rfind(|rank| size >= size_of(*rank)),
    };
    Ok(Value::from(match rank.unwrap_or(0) {
        0 => format!("{size:.2} {name}"),
        rank => format!("{:.2} {}{}", size / size_of(rank), &SIZE_LETTERS[rank..=rank], &name[..1]),
    }))
}

fn split_where(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()))
}

pub(super) fn human_to_bytes(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [default_unit, bits] = arguments.bind(["default_unit", "isbits"])?;
    let (text, strict) = (input.text(), context.has(STRICT_SIZES));
    let unreadable = || failure(format!("{} is not a size, such as `10M` or `1.5 GB`", input.shown()));
    let (digits, rest) =
        split_where(if strict { &text } else { text.trim_start() }, |it| it.is_ascii_digit() || it == '.');
    let (unit, rest) = split_where(rest.trim_start(), |it| it.is_ascii_alphabetic());
    let is_tidy = rest.trim().is_empty() && !digits.ends_with('.');
    let amount: f64 = digits.parse().ok().filter(|_| is_tidy || !strict).ok_or_else(unreadable)?;
    let unit = if unit.is_empty() { string_or(given(default_unit), "B")? } else { unit };
    let rank = size_rank(unit, flag(bits, false)?, strict).ok_or_else(unreadable)?;
    let bytes = (amount * size_of(rank)).round_ties_even();
    if bytes < i64::MAX as f64 { Ok((bytes as i64).into()) } else { Err(Stop::Unmodelled("a very large size".into())) }
}

fn size_rank(unit: &str, bits: bool, strict: bool) -> Option<usize> {
    let rank = SIZE_LETTERS.find(unit.chars().next()?.to_ascii_uppercase())?;
    let (symbol, word) = if bits { ('b', "bit") } else { ('B', "byte") };
    let is_spelled_well = match strict {
        true => {
            unit.to_lowercase() == format!("{}{word}", SIZE_PREFIXES[rank])
                || rank > 0 && unit == format!("{}{symbol}", &SIZE_LETTERS[rank..=rank])
        }
        false => unit.to_lowercase().contains(word) || unit[1..].starts_with(symbol),
    };
    (unit.len() == 1 || is_spelled_well).then_some(rank)
}

/// `1h 30m` in the `fixed` unit, or in the one that the first argument names.
pub(super) fn duration(input: &Value, arguments: &Arguments, fixed: Option<&str>) -> Outcome<Value> {
    let [unit, year, month] = arguments.bind(["unit", "year", "month"])?;
    let text = string(input)?;
    if text == "0" {
        return Ok(0.into());
    }
    let days = [year.map_or(Ok(365.0), number)?, month.map_or(Ok(30.0), number)?];
    let unreadable = |part: &str| failure(format!("`{part}` is not a duration, such as `90s` or `1h 30m`"));
    let unit = fixed.map_or_else(|| string_or(unit, "ms"), Ok)?;
    let mut total = 0.0;
    for part in text.split_whitespace() {
        let (digits, rest) = split_where(part, |character| character.is_ascii_digit() || character == '-');
        let length = milliseconds(split_where(rest, char::is_alphanumeric).0, days);
        total += digits
            .parse::<f64>()
            .ok()
            .zip(length)
            .map(|(count, length)| count * length)
            .ok_or_else(|| unreadable(part))?;
    }
    let exact = total / milliseconds(unit, days).ok_or_else(|| unreadable(unit))?;
    finite(format!("{exact:.12}").parse().unwrap_or(exact))
}

fn milliseconds(unit: &str, [year, month]: [f64; 2]) -> Option<f64> {
    const DAY: f64 = 86_400_000.0;
    Some(match (unit, unit.trim_end_matches('s')) {
        ("ms", _) | (_, "millisecond" | "msec" | "msecond") => 1.0,
        ("s", _) | (_, "sec" | "second") => 1000.0,
        ("m", _) | (_, "min" | "minute") => 60_000.0,
        ("h", _) | (_, "hour") => 3_600_000.0,
        ("d", _) | (_, "day") => DAY,
        ("w", _) | (_, "week") => 7.0 * DAY,
        ("mo", _) | (_, "month") => month * DAY,
        ("y", _) | (_, "year") => year * DAY,
        _ => return None,
    })
}
