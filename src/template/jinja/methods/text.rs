//! What Python does to text, for methods, filters and formats alike.

use crate::semantics::Limit;
use crate::template::Context;
use crate::template::jinja::operands::{given, string};
use crate::value::{Result, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Start,
    End,
    Both,
}

pub fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase()
}

pub fn is_lower(text: &str) -> bool {
    text.contains(char::is_lowercase) && !text.contains(char::is_uppercase)
}

pub fn is_upper(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

pub fn capitalized(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + &rest.to_lowercase()
}

pub fn titled(text: &str) -> String {
    text.split_inclusive(|character| !is_cased(character)).map(capitalized).collect()
}

/// `strip`: without any of these characters, or else without white space.
pub fn stripped<'a>(text: &'a str, characters: Option<&Value>, side: Side) -> Result<&'a str> {
    let characters = given(characters).map(string).transpose()?;
    let unwanted = |character| characters.as_ref().map_or_else(|| is_space(character), |set| set.contains(character));
    Ok(match side {
        Side::Start => text.trim_start_matches(unwanted),
        Side::End => text.trim_end_matches(unwanted),
        Side::Both => text.trim_matches(unwanted),
    })
}

/// `rjust`, `ljust` and `center`: `side` is where the filling goes.
pub fn padded(context: &dyn Context, text: &str, width: i64, fill: char, side: Side) -> Result<String> {
    let width = usize::try_from(width).unwrap_or(0);
    context.within(Limit::RenderedSize, width)?;
    let gap = width.saturating_sub(text.chars().count());
    let before = match side {
        Side::Start => gap,
        Side::End => 0,
        Side::Both => gap / 2 + (gap & width & 1),
    };
    let filling = |count| std::iter::repeat_n(fill, count);
    Ok(filling(before).chain(text.chars()).chain(filling(gap - before)).collect())
}

pub fn replaced(context: &dyn Context, text: &str, old: &str, new: &str, most: usize) -> Result<Value> {
    if new.len() > old.len() {
        context.within(Limit::RenderedSize, text.matches(old).take(most).count().saturating_mul(new.len()))?;
    }
    Ok(text.replacen(old, new, most).into())
}

/// `splitlines`.
pub fn lines(mut text: &str, keep_ends: bool) -> Vec<&str> {
    let is_break = |character| matches!(character, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut lines = Vec::new();
    while !text.is_empty() {
        let end = text.find(is_break).unwrap_or(text.len());
        let next = text.ceil_char_boundary(end + if text[end..].starts_with("\r\n") { 2 } else { 1 });
        lines.push(&text[..if keep_ends { next } else { end }]);
        text = &text[next..];
    }
    lines
}
