//! Python's `format % operand`.

use std::sync::LazyLock;

use minijinja::formatting::FormatStyle;
use regex::{Captures, Regex};

use super::{converted, written};
use crate::semantics::Limit;
use crate::template::Context;
use crate::template::jinja::methods::text::{Side, padded};
use crate::template::jinja::operands::{integer, text_with_holes, wrong_type};
use crate::template::operators::defined;
use crate::value::{Data, Error, HOLE, Kind, ListKind, Marks, Result, Unknown, Value};

static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)%(?:\((?<key>[^)]*)\))?(?<flags>[-+ #0]*)(?<width>\*|[0-9]*)(?:\.(?<precision>\*|[0-9]*))?[hlL]?(?<type>.?)";
    Regex::new(pattern).expect("a valid pattern")
});

struct Operands<'a> {
    context: &'a dyn Context,
    whole: &'a Value,
    unused: std::slice::Iter<'a, Value>,
}

pub fn percent(context: &dyn Context, format: &Value, operand: &Value) -> Result<Value> {
    let marks = (format.deep_marks() | operand.deep_marks()).spreading();
    let pattern = format.text();
    // An unknown operand may be a tuple, with a value for each field.
    let has_many_fields = || FIELD.find_iter(&pattern).filter(|field| field.as_str() != "%%").count() != 1;
    if format.holds(Marks::UNKNOWN) || operand.as_unknown().is_some() && has_many_fields() {
        return Ok(Value::from(Unknown::derive("%", Kind::Str, [format, operand])).marked(marks));
    }
    let unused = match defined(operand)?.as_list() {
        Some(list) if list.kind == ListKind::Tuple => list.iter(),
        _ => std::slice::from_ref(operand).iter(),
    };
    let mut operands = Operands { context, whole: operand, unused };
    let (mut text, mut done) = (String::new(), 0);
    for field in FIELD.captures_iter(&pattern) {
        let range = field.get_match().range();
        text += &pattern[done..range.start];
        text += &if &field[0] == "%%" { "%".into() } else { operands.fill(&field)? };
        context.within(Limit::RenderedSize, text.len())?;
        done = range.end;
    }
    let takes_keys =
        matches!(operand.type_name(), "dict" | "list" | "range") || matches!(operand.data, Data::Object(_));
    if operands.unused.next().is_some() && !takes_keys {
        return Err(Error::failure(format!("the format {} has fewer fields than values", format.shown())));
    }
    Ok(text_with_holes(text + &pattern[done..], &[operand, format]).marked(marks))
}

impl Operands<'_> {
    fn next(&mut self) -> Result<Value> {
        self.unused.next().cloned().ok_or_else(|| Error::failure("the format has more fields than values"))
    }

    fn named(&mut self, key: &str) -> Result<Value> {
        self.unused = [].iter();
        match self.whole.data {
            Data::Map(_) | Data::Object(_) | Data::Unknown(_) => self.context.item(self.whole, &key.into()),
            _ => Err(wrong_type("a map", self.whole)),
        }
    }

    /// A width or precision; `None` if it is unknown.
    fn size(&mut self, written: &str) -> Result<Option<i64>> {
        if written != "*" {
            return Ok(Some(if written.is_empty() { 0 } else { written.parse().unwrap_or(i64::MAX) }));
        }
        let size = self.next()?;
        if size.as_unknown().is_some() { Ok(None) } else { integer(&size).map(Some) }
    }

    fn fill(&mut self, field: &Captures) -> Result<String> {
        let width = self.size(&field["width"])?;
        let precision = field.name("precision").map(|precision| self.size(precision.as_str())).transpose()?;
        let value = match field.name("key") {
            Some(key) => self.named(key.as_str())?,
            None => self.next()?,
        };
        let Some(width) = width.filter(|_| precision != Some(None)) else { return Ok(HOLE.into()) };
        if defined(&value)?.holds(Marks::UNKNOWN) && !(&field["type"] == "s" && width == 0 && precision.is_none()) {
            return Ok(HOLE.into());
        }
        let flags = format!("{}{}", if width < 0 { "-" } else { "" }, &field["flags"]);
        let precision = precision.flatten().map(|precision| precision.max(0) as usize);
        Field { flags, width: width.saturating_abs(), precision, letter: &field["type"] }.write(self.context, &value)
    }
}

struct Field<'a> {
    flags: String,
    width: i64,
    precision: Option<usize>,
    letter: &'a str,
}

impl Field<'_> {
    fn write(&self, context: &dyn Context, value: &Value) -> Result<String> {
        let number = || value.as_float().ok_or_else(|| wrong_type(&format!("a number for `%{}`", self.letter), value));
        let text: String = match self.letter {
            "s" | "r" | "a" => {
                converted(context, value, self.letter)?.chars().take(self.precision.unwrap_or(usize::MAX)).collect()
            }
            "c" => character(value).ok_or_else(|| wrong_type("one character for `%c`", value))?.into(),
            "d" | "i" | "u" => return self.whole_number(context, value.as_int().unwrap_or(number()? as i64), "d"),
            "o" | "x" | "X" => return self.whole_number(context, integer(value)?, self.letter),
            "e" | "E" | "f" | "F" | "g" | "G" => {
                let tail = format!(".{}{}", self.precision.unwrap_or(6), self.letter);
                return written(context, FormatStyle::Printf, &self.spelled(&tail), &number()?.into());
            }
            _ => return Err(Error::failure(format!("there is no format `%{}`", self.letter))),
        };
        self.aligned(context, &text)
    }

    fn aligned(&self, context: &dyn Context, text: &str) -> Result<String> {
        padded(context, text, self.width, ' ', if self.flags.contains('-') { Side::End } else { Side::Start })
    }

    fn spelled(&self, tail: &str) -> String {
        let width = if self.width == 0 { String::new() } else { self.width.to_string() };
        format!("%{}{width}{tail}", self.flags)
    }

    fn whole_number(&self, context: &dyn Context, number: i64, letter: &str) -> Result<String> {
        let write = |field: &Self| written(context, FormatStyle::Printf, &field.spelled(letter), &number.into());
        let Some(digits) = self.precision else { return write(self) };
        // The precision is the least number of digits, which is zero padding without the sign and prefix.
        let has_sign = number < 0 || self.flags.contains(['+', ' ']);
        let prefix = i64::from(has_sign) + if self.flags.contains('#') && letter != "d" { 2 } else { 0 };
        let is_zero_filled = self.flags.contains('0') && !self.flags.contains('-');
        let width = prefix.saturating_add(digits as i64).max(if is_zero_filled { self.width } else { 0 });
        let flags = self.flags.replace(['-', '0'], "") + "0";
        self.aligned(context, &write(&Self { flags, width, precision: None, letter: self.letter })?)
    }
}

fn character(value: &Value) -> Option<char> {
    match value.as_str() {
        Some(text) => text.parse().ok(),
        None => char::from_u32(value.as_int()?.try_into().ok()?),
    }
}
