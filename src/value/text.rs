//! Python's `str()` and `repr()`, and the redacted form that reports show.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Data, HOLE, Kind, ListKind, Marks, Value};

pub const REDACTED: &str = "<redacted>";
const OMIT_TEXT: &str = "__omit_place_holder__";
const LONGEST_SHOWN: usize = 120;

static SHOW_SECRETS: AtomicBool = AtomicBool::new(false);

/// Turns redaction off for the whole process. Only `--show-secrets` may call it.
pub fn show_secrets() {
    SHOW_SECRETS.store(true, Ordering::Relaxed);
}

pub fn secrets_are_shown() -> bool {
    SHOW_SECRETS.load(Ordering::Relaxed)
}

impl Value {
    /// Python's name for the type.
    pub fn type_name(&self) -> &'static str {
        match &self.data {
            Data::Null => "NoneType",
            Data::Bool(_) => "bool",
            Data::Int(_) => "int",
            Data::Float(_) => "float",
            Data::Str(_) | Data::Omit => "str",
            Data::List(list) => match list.kind {
                ListKind::List => "list",
                ListKind::Tuple => "tuple",
                ListKind::Range { .. } => "range",
                ListKind::View(name) => name,
                ListKind::Generator => "generator",
            },
            Data::Map(_) => "dict",
            Data::Unknown(_) => "unknown",
            Data::Undefined(_) => "AnsibleUndefined",
            Data::Object(object) => object.type_name(),
        }
    }

    /// Python's `str()`, with a [`HOLE`] for each unknown. Not for reports: it does not redact.
    pub fn text(&self) -> Cow<'_, str> {
        match &self.data {
            Data::Str(text) => Cow::Borrowed(text),
            Data::Omit => Cow::Borrowed(OMIT_TEXT),
            Data::Object(object) => object.text().into(),
            Data::Unknown(unknown) if unknown.text.is_some() => {
                Cow::Borrowed(unknown.text.as_deref().unwrap_or_default())
            }
            _ => self.repr().into(),
        }
    }

    /// Python's `repr()`. Not for reports: it does not redact.
    pub fn repr(&self) -> String {
        let mut out = String::new();
        self.write_repr(&mut out);
        out
    }

    /// This value with every secret in it replaced: the one way from a value to a report.
    #[must_use]
    pub fn redacted(&self) -> Value {
        if secrets_are_shown() || !self.holds(Marks::SECRET) {
            return self.clone();
        }
        match &self.data {
            _ if self.marks.contains(Marks::SECRET) => REDACTED.into(),
            Data::List(list) => Value::list(list.iter().map(Value::redacted)),
            Data::Map(map) => Value::map(map.iter().map(|(key, value)| (key.redacted(), value.redacted()))),
            _ => REDACTED.into(),
        }
    }

    /// Redacted text in full, for a name or a message.
    pub fn shown_text(&self) -> String {
        self.redacted().text().replace(HOLE, "<unknown>")
    }

    /// A short, redacted form to quote in a sentence.
    pub fn shown(&self) -> String {
        let redacted = self.redacted();
        let full = match &redacted.data {
            Data::Str(text) if text == REDACTED => REDACTED.into(),
            Data::Bool(flag) => flag.to_string(),
            Data::Undefined(_) => "undefined".into(),
            Data::Omit => "omit".into(),
            _ => redacted.repr().replace(HOLE, "<unknown>"),
        };
        match full.char_indices().nth(LONGEST_SHOWN) {
            Some((cut, _)) => format!("{}…", &full[..cut]),
            None => full,
        }
    }

    fn write_repr(&self, out: &mut String) {
        match &self.data {
            Data::Null => out.push_str("None"),
            Data::Bool(flag) => out.push_str(if *flag { "True" } else { "False" }),
            Data::Int(number) => _ = write!(out, "{number}"),
            Data::Float(number) => out.push_str(&float_text(*number)),
            Data::Str(_) | Data::Omit => write_quoted(&self.text(), out),
            Data::List(list) => match list.kind {
                ListKind::List | ListKind::Generator => write_items("[", list, "]", out),
                ListKind::Tuple => write_items("(", list, if list.len() == 1 { ",)" } else { ")" }, out),
                ListKind::Range { start, stop, step: 1 } => _ = write!(out, "range({start}, {stop})"),
                ListKind::Range { start, stop, step } => _ = write!(out, "range({start}, {stop}, {step})"),
                ListKind::View(name) => write_items(&format!("{name}(["), list, "])", out),
            },
            Data::Map(map) => {
                out.push('{');
                for (index, (key, value)) in map.iter().enumerate() {
                    out.push_str(if index > 0 { ", " } else { "" });
                    key.write_repr(out);
                    out.push_str(": ");
                    value.write_repr(out);
                }
                out.extend(map.rest().map(|_| HOLE));
                out.push('}');
            }
            Data::Unknown(unknown) => match &unknown.text {
                Some(digits) if unknown.kind == Kind::Number => out.push_str(digits),
                Some(text) => write_quoted(text, out),
                None => out.push(HOLE),
            },
            Data::Undefined(_) => out.push_str("AnsibleUndefined"),
            Data::Object(object) => out.push_str(&object.repr()),
        }
    }
}

fn write_items(open: &str, items: &[Value], close: &str, out: &mut String) {
    out.push_str(open);
    for (index, item) in items.iter().enumerate() {
        out.push_str(if index > 0 { ", " } else { "" });
        item.write_repr(out);
    }
    out.push_str(close);
}

fn write_quoted(text: &str, out: &mut String) {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(quote);
    for character in text.chars() {
        match character {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if character == quote || character == '\\' => out.extend(['\\', character]),
            '\0'..='\x1f' | '\x7f'..='\u{a0}' | '\u{ad}' => _ = write!(out, "\\x{:02x}", character as u32),
            '\u{2000}'..='\u{200f}' | '\u{2028}'..='\u{202f}' | '\u{3000}' | '\u{feff}' => {
                _ = write!(out, "\\u{:04x}", character as u32);
            }
            _ => out.push(character),
        }
    }
    out.push(quote);
}

/// Python's `repr()` of a float. Rust switches to an exponent at the same sizes, but writes it differently.
pub fn float_text(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}
