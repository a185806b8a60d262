//! Python's `json` module.

use std::fmt::Write;

use serde_json::Value as Json;

use super::operands::{Outcome, Stop, failure, flag, given, integer, sequence, sorted, string, wrong_type};
use crate::semantics::Limit;
use crate::semantics::filters::{JSON_SORTS_KEYS_AS_TEXT, NICE_JSON_FALLS_BACK, NICE_JSON_IGNORES_SEPARATORS};
use crate::semantics::templating::{NATIVE_RESULTS, PYTHON_2};
use crate::template::{Arguments, Context};
use crate::value::{Data, ListKind, Map, Value, float_text};
use crate::yaml::Timestamp;

pub(super) struct Writer<'a> {
    context: &'a dyn Context,
    out: String,
    indent: Option<String>,
    comma: &'a str,
    colon: &'a str,
    sort_keys: bool,
    ensure_ascii: bool,
    allow_nan: bool,
}

pub(super) fn to_json(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    if !arguments.positional.is_empty() {
        return Err(Stop::Unmodelled("an argument that has no name".into()));
    }
    let mut writer = Writer::new(context);
    writer.configure(arguments)?;
    if writer.indent.is_some() && given(arguments.get("separators")).is_none() && !context.has(PYTHON_2) {
        writer.comma = ",";
    }
    writer.finish(input)
}

pub(super) fn to_nice_json(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let mut writer = Writer { indent: Some(" ".repeat(4)), sort_keys: true, ..Writer::new(context) };
    for (name, value) in ["indent", "sort_keys"].into_iter().zip(&arguments.positional) {
        writer.set(name, value)?;
    }
    writer.configure(arguments)?;
    (writer.comma, writer.colon) = (",", ": ");
    let nice = match arguments.get("separators") {
        Some(_) if !context.has(NICE_JSON_IGNORES_SEPARATORS) => Err(failure("it sets `separators` itself")),
        _ => writer.finish(input),
    };
    match nice {
        Err(Stop::Failed(error)) if !error.is_limit() && context.has(NICE_JSON_FALLS_BACK) => {
            let named = arguments.named.iter().filter(|(name, _)| name != "indent" && name != "sort_keys");
            to_json(context, input, &Arguments { positional: Vec::new(), named: named.cloned().collect() })
        }
        nice => nice,
    }
}

impl<'a> Writer<'a> {
    fn new(context: &'a dyn Context) -> Self {
        let (out, comma, colon) = (String::new(), ", ", ": ");
        Self { context, out, indent: None, comma, colon, sort_keys: false, ensure_ascii: true, allow_nan: true }
    }

    pub(super) fn compact(context: &'a dyn Context) -> Self {
        Self { comma: ",", colon: ":", ..Self::new(context) }
    }

    fn configure(&mut self, arguments: &'a Arguments) -> Outcome<()> {
        arguments.named.iter().try_for_each(|(name, value)| self.set(name, value))
    }

    fn set(&mut self, option: &str, value: &'a Value) -> Outcome<()> {
        match option {
            "indent" if value.is_null() || value.as_str().is_some() => self.indent = value.as_str().map(String::from),
            "indent" => {
                let width = integer(value)?.max(0) as usize;
                self.context.within(Limit::RenderedSize, width)?;
                self.indent = Some(" ".repeat(width));
            }
            "separators" if value.is_null() => {}
            "separators" => match (sequence(value)?.len(), value.as_list()) {
                (2, Some(pair)) => (self.comma, self.colon) = (string(&pair[0])?, string(&pair[1])?),
                _ => return Err(wrong_type("two separators", value)),
            },
            "sort_keys" => self.sort_keys = flag(Some(value), false)?,
            "ensure_ascii" => self.ensure_ascii = flag(Some(value), true)?,
            "allow_nan" => self.allow_nan = flag(Some(value), true)?,
            "check_circular" | "skipkeys" => {}
            "profile" | "vault_to_text" | "preprocess_unsafe" | "default" | "encoding" => {
                return Err(Stop::Unmodelled(format!("`{option}`")));
            }
            _ => return Err(failure(format!("it has no argument `{option}`"))),
        }
        Ok(())
    }

    pub(super) fn finish(mut self, value: &Value) -> Outcome<Value> {
        self.value(value, 0)?;
        Ok(self.out.into())
    }

    fn value(&mut self, value: &Value, depth: usize) -> Outcome<()> {
        let native = self.context.has(NATIVE_RESULTS);
        match &value.data {
            Data::List(list) if native || matches!(list.kind, ListKind::List | ListKind::Tuple) => {
                return self.container(['[', ']'], list, depth, |writer, item| writer.value(item, depth + 1));
            }
            Data::Map(map) => {
                return self.container(['{', '}'], &self.entries(map)?, depth, |writer, (key, item)| {
                    writer.string(&writer.scalar(key)?);
                    writer.out.push_str(writer.colon);
                    writer.value(item, depth + 1)
                });
            }
            Data::Omit if native => return Err(wrong_type("a value that JSON has", value)),
            Data::Str(_) | Data::Omit => self.string(&value.text()),
            _ => match value.as_object::<Timestamp>() {
                Some(timestamp) => self.string(&timestamp.iso_format('T')),
                None => self.out.push_str(&self.scalar(value)?),
            },
        }
        Ok(())
    }

    fn entries(&self, map: &Map) -> Outcome<Vec<(Value, Value)>> {
        let as_text = self.context.has(JSON_SORTS_KEYS_AS_TEXT);
        let key = |key: &Value| {
            if as_text && key.as_str().is_none() { self.scalar(key).map(Value::from) } else { Ok(key.clone()) }
        };
        let entries = map.iter().map(|(name, item)| Ok((key(name)?, item.clone()))).collect::<Outcome<_>>()?;
        if self.sort_keys { sorted(self.context, entries) } else { Ok(entries) }
    }

    fn scalar(&self, value: &Value) -> Outcome<String> {
        Ok(match value.data {
            Data::Null => "null".into(),
            Data::Bool(flag) => flag.to_string(),
            Data::Int(_) | Data::Str(_) => value.text().into(),
            Data::Float(number) if number.is_finite() => float_text(number),
            Data::Float(number) if self.allow_nan => number.to_string().replace("inf", "Infinity"),
            _ => return Err(wrong_type("a value that JSON has", value)),
        })
    }

    fn container<T>(
        &mut self,
        [open, close]: [char; 2],
        items: &[T],
        depth: usize,
        write: impl Fn(&mut Self, &T) -> Outcome<()>,
    ) -> Outcome<()> {
        self.out.push(open);
        for (index, item) in items.iter().enumerate() {
            self.out.push_str(if index > 0 { self.comma } else { "" });
            self.new_line(depth + 1);
            write(self, item)?;
            self.context.within(Limit::RenderedSize, self.out.len())?;
        }
        if !items.is_empty() {
            self.new_line(depth);
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if let Some(indent) = &self.indent {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(indent.as_str(), depth));
        }
    }

    fn string(&mut self, text: &str) {
        for character in Json::from(text).to_string().chars() {
            if character < '\x7f' || !self.ensure_ascii {
                self.out.push(character);
                continue;
            }
            for unit in character.encode_utf16(&mut [0; 2]) {
                _ = write!(self.out, "\\u{unit:04x}");
            }
        }
    }
}

pub(super) fn from_json(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    if arguments.values().next().is_some() {
        return Err(Stop::Unmodelled("arguments".into()));
    }
    let text = string(input)?;
    let (readable, constants) = hide_constants(text);
    match serde_json::from_str(&readable) {
        Ok(json) if has_huge_integer(&json) => Err(Stop::Unmodelled("a very large number".into())),
        Ok(json) if constants => Ok(Value::from_json(&json, &|text| {
            text.strip_prefix(CONSTANT)
                .and_then(|name| name.parse::<f64>().ok())
                .map_or_else(|| text.into(), Value::from)
        })),
        Ok(json) => Ok(Value::from_json(&json, &|text| text.into())),
        Err(error)
            if ["surrogate", "hex escape", "out of range", "recursion"]
                .iter()
                .any(|beyond| error.to_string().contains(beyond)) =>
        {
            Err(Stop::Unmodelled(format!("JSON that only Python reads ({error})")))
        }
        Err(error) => Err(failure(format!("{} is not JSON: {error}", input.shown()))),
    }
}

/// A code point that Unicode keeps out of texts. It marks the numbers that Python reads beyond the standard.
const CONSTANT: char = '\u{FDD0}';

/// Quotes each `NaN` and `Infinity` behind a [`CONSTANT`], and says whether there were any.
fn hide_constants(text: &str) -> (std::borrow::Cow<'_, str>, bool) {
    static TOKEN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).expect("a valid pattern")
    });
    if !text.contains("NaN") && !text.contains("Infinity") {
        return (text.into(), false);
    }
    let hide = |token: &regex::Captures| {
        token.get(1).map_or_else(|| token[0].into(), |name| format!("\"{CONSTANT}{}\"", name.as_str()))
    };
    (TOKEN.replace_all(text, hide), true)
}

/// An integer beyond 64 bits has been read as a float, and cannot be told from one.
fn has_huge_integer(json: &Json) -> bool {
    match json {
        Json::Number(number) => !number.is_i64() && number.as_f64().is_some_and(|size| size.abs() >= i64::MAX as f64),
        Json::Array(items) => items.iter().any(has_huge_integer),
        Json::Object(map) => map.values().any(has_huge_integer),
        _ => false,
    }
}
