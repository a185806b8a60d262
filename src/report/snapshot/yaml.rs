//! YAML for a person who reads a diff: sorted keys, short collections on one line, and text line by line.
//!
//! libyaml's emitter folds a text with one tab or trailing space into a single quoted line, which hides what changed.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::Value as Json;

use crate::report::escape::{is_unprintable, json_line};

const WIDEST_FLOW: usize = 100;
/// YAML reads no longer key unless it is marked.
const LONGEST_KEY: usize = 1000;
const KEYWORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];

/// Text on one line, quoted unless it certainly reads as itself.
pub(super) fn scalar(text: &str, in_flow: bool) -> Cow<'_, str> {
    let is_harmless =
        |letter: char| !is_unprintable(letter) && letter != '\u{feff}' && !(in_flow && ",[]{}?:".contains(letter));
    let is_plain = text.starts_with(|letter: char| letter.is_alphabetic() || "/$_".contains(letter))
        && !text.ends_with([' ', ':'])
        && text.chars().all(is_harmless)
        && !text.contains(": ")
        && !text.contains(" #")
        && !KEYWORDS.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_plain { text.into() } else { json_line(&text).replace('\u{feff}', "\\ufeff").into() }
}

/// `key: value` and a newline, where the key starts `indent` columns in. The caller has written up to there.
pub(super) fn entry(key: &str, value: &Json, indent: usize, out: &mut String) {
    let key = scalar(key, false);
    _ = if key.len() > LONGEST_KEY { write!(out, "? {key}\n{:indent$}:", "") } else { write!(out, "{key}:") };
    match value {
        Json::Array(_) | Json::Object(_) if flow(value).is_none() => {
            let inner = if value.is_array() { indent } else { indent + 2 };
            _ = write!(out, "\n{:inner$}", "");
            node(value, inner, out);
        }
        _ => {
            out.push(' ');
            node(value, indent + 2, out);
        }
    }
}

/// A value that starts where the caller stopped, and whose further lines start `indent` columns in.
fn node(value: &Json, indent: usize, out: &mut String) {
    let margin = |index: usize, out: &mut String| _ = write!(out, "{:1$}", "", if index > 0 { indent } else { 0 });
    match (value, flow(value).filter(|_| !value.is_string())) {
        (_, Some(line)) => _ = writeln!(out, "{line}"),
        (Json::Array(items), _) => {
            for (index, item) in items.iter().enumerate() {
                margin(index, out);
                out.push_str("- ");
                node(item, indent + 2, out);
            }
        }
        (Json::Object(entries), _) => {
            for (index, (key, item)) in entries.iter().enumerate() {
                margin(index, out);
                entry(key, item, indent, out);
            }
        }
        (other, _) => text(other.as_str().unwrap_or_default(), indent, out),
    }
}

fn text(text: &str, indent: usize, out: &mut String) {
    let is_literal = |letter: char| matches!(letter, '\n' | '\t') || !is_unprintable(letter) && letter != '\u{feff}';
    if !text.trim().contains('\n') || !text.chars().all(is_literal) {
        _ = writeln!(out, "{}", scalar(text, false));
        return;
    }
    let body = text.strip_suffix('\n');
    let chomping = body.map_or("-", |body| if body.ends_with('\n') { "+" } else { "" });
    _ = writeln!(out, "|{}{chomping}", if text.starts_with([' ', '\t', '\n']) { "2" } else { "" });
    for line in body.unwrap_or(text).split('\n') {
        out.extend(std::iter::repeat_n(' ', if line.is_empty() { 0 } else { indent }));
        out.push_str(line);
        out.push('\n');
    }
}

/// The value on one short line, if it fits.
fn flow(value: &Json) -> Option<String> {
    let mut line = String::new();
    write_flow(value, &mut line).map(|()| line)
}

fn write_flow(value: &Json, line: &mut String) -> Option<()> {
    let comma = |index: usize| if index > 0 { ", " } else { "" };
    match value {
        Json::String(text) if text.len() > WIDEST_FLOW || text.trim().contains('\n') => return None,
        Json::String(text) => line.push_str(&scalar(text, true)),
        Json::Array(items) => {
            line.push('[');
            for (index, item) in items.iter().enumerate() {
                line.push_str(comma(index));
                write_flow(item, line)?;
            }
            line.push(']');
        }
        Json::Object(entries) => {
            line.push('{');
            for (index, (key, item)) in entries.iter().enumerate() {
                _ = write!(line, "{}{}: ", comma(index), scalar(key, true));
                write_flow(item, line)?;
            }
            line.push('}');
        }
        _ => _ = write!(line, "{value}"),
    }
    (line.len() <= WIDEST_FLOW).then_some(())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde_json::json;

    use super::*;

    #[test]
    fn any_text_reads_back_as_itself_wherever_it_stands() {
        let parts = [
            "", "a", " ", "\n", "\t", ": ", " #", "no", "1", "\r", "\x1b", "é", "\u{85}", "\u{feff}", "- ", ",", "\"",
            "a\nb",
        ];
        let long = "x".repeat(2 * LONGEST_KEY);
        for text in std::iter::repeat_n(parts, 3).multi_cartesian_product().map(|parts| parts.concat()) {
            let value =
                json!({"text": text, "flow": [text], "list": [[long], text, {&text: text, &long: 1.5}], "z": {}});
            let mut written = String::new();
            entry("value", &value, 0, &mut written);
            assert_eq!(serde_yaml::from_str::<Json>(&written).unwrap(), json!({"value": value}), "{text:?}");
            assert!(!written.contains(['\x1b', '\r']), "{text:?}");
        }
    }
}
