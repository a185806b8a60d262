//! `%` and `str.format`. The fields are found here, so that unknowns leave holes; minijinja writes the numbers.

mod braces;
mod percent;

use itertools::Itertools;
use minijinja::formatting::{FormatStyle, format};

pub(super) use braces::braces;
pub use percent::percent;

use crate::semantics::Limit;
use crate::template::Context;
use crate::template::operators::defined;
use crate::value::{Data, Error, Marks, Result, Value};

/// Writes one number or text as `field` says.
fn written(context: &dyn Context, style: FormatStyle, field: &str, value: &Value) -> Result<String> {
    for size in field.split(|character: char| !character.is_ascii_digit()).filter(|digits| !digits.is_empty()) {
        context.within(Limit::RenderedSize, size.parse().unwrap_or(usize::MAX))?;
    }
    let operand = match value.data {
        Data::Float(number) => minijinja::Value::from(number),
        _ => value.as_int().map_or_else(|| value.text().into_owned().into(), minijinja::Value::from),
    };
    format(style, field, &[operand])
        .map_err(|_| Error::failure(format!("`{field}` cannot format the {} {}", value.type_name(), value.shown())))
}

/// `str()`, `repr()` or `ascii()`, by its letter.
fn converted(context: &dyn Context, value: &Value, conversion: &str) -> Result<String> {
    let plain = if defined(value)?.holds(Marks::OBJECT) { &context.plain(value)? } else { value };
    let escaped = |character: char| match character as u32 {
        0..0x80 => character.to_string(),
        code @ 0x80..0x100 => format!("\\x{code:02x}"),
        code @ 0x100..0x1_0000 => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    };
    match conversion {
        "s" => Ok(plain.text().into()),
        "r" => Ok(plain.repr()),
        "a" => Ok(plain.repr().chars().map(escaped).join("")),
        _ => Err(Error::failure(format!("there is no conversion `{conversion}`"))),
    }
}
