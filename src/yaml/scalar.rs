//! The types that YAML 1.1 reads in unquoted text.

use std::num::IntErrorKind;

use super::Timestamp;
use crate::value::{Kind, Unknown, Value};

/// `None` if the scalar is text.
pub(super) fn resolve(text: &str) -> Result<Option<Value>, &'static str> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Value::NULL),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(true.into()),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Some(false.into()),
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN.into()),
        _ if !text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '.')) => None,
        _ => match Timestamp::parse(text) {
            Some(timestamp) => Some(Value::object(timestamp.map_err(|_| "no such date or time; quote it")?)),
            None => integer(text).or_else(|| float(text).map(Value::from)),
        },
    })
}

/// Whether this text, written without quotes, is read back as text.
pub fn reads_as_text(text: &str) -> bool {
    !matches!(text, "=" | "<<") && matches!(resolve(text), Ok(None))
}

/// The scalar under a standard tag such as `!!int`, if it fits.
pub(super) fn convert(tag: &str, text: &str) -> Option<Value> {
    match tag {
        "null" => Some(Value::NULL),
        "bool" => resolve(&text.to_lowercase()).ok()?.filter(|value| value.kind() == Kind::Bool),
        "int" => integer(text.trim()),
        "float" => float(text).or_else(|| text.trim().parse().ok()).map(Value::from),
        "timestamp" => Timestamp::parse(text)?.ok().map(Value::object),
        "binary" => Some(Unknown::unmodelled("a `!!binary` value").into()),
        _ => None,
    }
}

pub(super) fn integer(text: &str) -> Option<Value> {
    let (sign, unsigned) = split_sign(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'b', ..] => (2, &unsigned[2..]),
        [b'0', b'x', ..] => (16, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        [b'1'..=b'9', ..] if unsigned.contains(':') => return Some((i64::from(sign) * base_sixty(unsigned)?).into()),
        [b'1'..=b'9', ..] => (10, unsigned),
        _ => return None,
    };
    if !are_digits(digits, radix) {
        return None;
    }
    let digits = format!("{}{}", if sign < 0 { "-" } else { "" }, digits.replace('_', ""));
    match i64::from_str_radix(&digits, radix) {
        Ok(number) => Some(number.into()),
        Err(error) if matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
            Some(Unknown::unmodelled("an integer of more than 64 bits").of_kind(Kind::Number).into())
        }
        Err(_) => None,
    }
}

/// A float needs a dot, and its exponent a sign: `1e3` and `1.0e3` are text.
fn float(text: &str) -> Option<f64> {
    let (sign, unsigned) = split_sign(text);
    let (whole, rest) = unsigned.split_once('.')?;
    let (fraction, exponent) = rest.split_at(rest.find(['e', 'E']).unwrap_or(rest.len()));
    let starts_with_digit = |part: &str| part.starts_with(|first: char| first.is_ascii_digit());
    let magnitude = if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        f64::INFINITY
    } else if !are_digits(fraction, 10)
        || !(starts_with_digit(whole) || text.strip_prefix('.').is_some_and(starts_with_digit))
    {
        return None;
    } else if whole.contains(':') && exponent.is_empty() {
        base_sixty(whole)? as f64 + format!("0.{}", fraction.replace('_', "")).parse::<f64>().ok()?
    } else if exponent.is_empty() || (exponent[1..].starts_with(['+', '-']) && !exponent.contains('_')) {
        unsigned.replace('_', "").parse().ok()?
    } else {
        return None;
    };
    Some(f64::from(sign) * magnitude)
}

/// `1:30` is 90.
fn base_sixty(text: &str) -> Option<i64> {
    let mut parts = text.split(':');
    let first: i64 = parts.next()?.replace('_', "").parse().ok()?;
    parts.try_fold(first, |total, part| {
        let digit = part.parse::<u8>().ok().filter(|digit| *digit < 60 && part.len() <= 2 && are_digits(part, 10))?;
        total.checked_mul(60)?.checked_add(digit.into())
    })
}

fn split_sign(text: &str) -> (i8, &str) {
    text.strip_prefix('-').map_or_else(|| (1, text.strip_prefix('+').unwrap_or(text)), |rest| (-1, rest))
}

fn are_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|character| character == '_' || character.is_digit(radix))
}
