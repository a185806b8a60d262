//! Filters that make and round numbers.

use std::num::IntErrorKind;

use crate::semantics::jinja;
use crate::template::jinja::operands::{flag, given, integer_or, number, to_float, without_separators, wrong_type};
use crate::template::{Arguments, Context, operators};
use crate::value::{Data, Error, Result, Value};

fn too_large() -> Value {
    operators::integer(None)
}

/// Python's `int(text, base)`.
fn parse_int(text: &str, base: i64) -> Option<Value> {
    let text = text.trim().to_lowercase();
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        let rest = digits.strip_prefix(prefix).filter(|_| base == 0 || base == radix)?;
        Some((rest.strip_prefix('_').unwrap_or(rest), radix))
    });
    let (digits, radix) = prefixed.unwrap_or((digits, if base == 0 { 10 } else { base }));
    let radix = u32::try_from(radix).ok().filter(|radix| (2..=36).contains(radix))?;
    let digits =
        without_separators(digits, radix).filter(|digits| digits.chars().all(|digit| digit.is_digit(radix)))?;
    match i64::from_str_radix(&format!("{sign}{digits}"), radix) {
        Ok(number) => Some(number.into()),
        Err(error) => matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow).then(too_large),
    }
}

fn truncated(number: f64) -> Result<Value> {
    match number {
        _ if !number.is_finite() => Err(wrong_type("a finite number", &number.into())),
        _ if number.abs() >= i64::MAX as f64 => Ok(too_large()),
        _ => Ok((number as i64).into()),
    }
}

pub fn int(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [default, base] = arguments.bind(["default", "base"])?;
    let base = base.map_or(Some(10), Value::as_int);
    let exact = input.as_int().map(Value::from).or_else(|| parse_int(input.as_str()?, base?));
    if let Some(exact) = exact {
        return Ok(exact);
    }
    let forgives_infinity = input.as_str().is_some() && context.has(jinja::JINJA_3);
    match to_float(input).filter(|number| number.is_finite() || number.is_infinite() && !forgives_infinity) {
        Some(number) => truncated(number),
        None => Ok(default.cloned().unwrap_or_else(|| 0.into())),
    }
}

pub fn float(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [default] = arguments.bind(["default"])?;
    Ok(to_float(input).map(Value::from).or_else(|| default.cloned()).unwrap_or_else(|| 0.0.into()))
}

pub fn abs(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    match input.as_int() {
        Some(whole) => Ok(whole.checked_abs().map_or_else(too_large, Value::from)),
        None => Ok(number(input)?.abs().into()),
    }
}

/// Python's `round(number, digits)`, which rounds the exact binary value, and a tie to even.
fn rounded(number: f64, digits: i32) -> f64 {
    match usize::try_from(digits) {
        Ok(digits) => format!("{number:.digits$}").parse().unwrap_or(number),
        Err(_) => (number / 10f64.powi(-digits)).round_ties_even() * 10f64.powi(-digits),
    }
}

pub fn round(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [precision, method] = arguments.bind(["precision", "method"])?;
    let digits = integer_or(given(precision), 0)?.clamp(-300, 300) as i32;
    let (value, scale) = (number(input)?, 10f64.powi(digits));
    match (method.map_or(Some("common"), Value::as_str), &input.data) {
        (Some("common"), Data::Float(_)) if !precision.is_some_and(Value::is_null) => Ok(rounded(value, digits).into()),
        (Some("common"), Data::Int(whole)) if digits >= 0 => Ok((*whole).into()),
        (Some("common"), _) => truncated(rounded(value, digits)),
        // Python goes through an integer, which has no negative zero.
        (Some("ceil"), _) => Ok(((value * scale).ceil() / scale + 0.0).into()),
        (Some("floor"), _) => Ok(((value * scale).floor() / scale + 0.0).into()),
        _ => Err(Error::failure("the method must be `common`, `ceil` or `floor`")),
    }
}

pub fn filesizeformat(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [binary] = arguments.bind(["binary"])?;
    let bytes = to_float(input).ok_or_else(|| wrong_type("a number", input))?;
    let (base, prefixes, unit) = if flag(binary) { (1024f64, "KMGTPEZY", "iB") } else { (1000f64, "kMGTPEZY", "B") };
    if bytes < base {
        return Ok(if bytes == 1.0 { "1 Byte".into() } else { format!("{} Bytes", bytes as i64).into() });
    }
    let (prefix, power) = prefixes.chars().zip(2..).find(|(_, power)| bytes < base.powi(*power)).unwrap_or(('Y', 9));
    Ok(format!("{:.1} {prefix}{unit}", base * bytes / base.powi(power)).into())
}
