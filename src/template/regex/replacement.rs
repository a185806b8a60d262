//! The replacement text of `re.sub`.

use super::{Match, Numbered, Regex, control_character, take_numbered};
use crate::value::{Error, Result};

pub(super) enum Piece {
    Text(String),
    Group(usize),
}

impl Piece {
    pub(super) fn text<'a>(&'a self, found: &Match<'a>) -> &'a str {
        match self {
            Self::Text(text) => text,
            Self::Group(index) => found.group(*index).unwrap_or_default(),
        }
    }
}

pub(super) fn parse(replacement: &str, regex: &Regex) -> Result<Vec<Piece>> {
    let (mut rest, mut pieces) = (replacement, Vec::new());
    while let Some((text, after)) = rest.split_once('\\') {
        rest = after;
        let escaped = take_escape(&mut rest, regex)
            .filter(|piece| !matches!(piece, Piece::Group(index) if *index > regex.group_count()))
            .ok_or_else(|| Error::failure(format!("the replacement `{replacement}` has a bad escape or group")))?;
        pieces.extend([Piece::Text(text.into()), escaped]);
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

fn take_escape(rest: &mut &str, regex: &Regex) -> Option<Piece> {
    let first = rest.chars().next()?;
    if first.is_ascii_digit() {
        return Some(match take_numbered(rest)? {
            Numbered::Character(character) => Piece::Text(character.into()),
            Numbered::Group(index) => Piece::Group(index),
        });
    }
    *rest = &rest[first.len_utf8()..];
    match (first, control_character(first)) {
        ('g', _) => {
            let (name, after) = rest.strip_prefix('<')?.split_once('>')?;
            *rest = after;
            regex.group_named(name).or_else(|| name.parse().ok()).map(Piece::Group)
        }
        (character @ '\\', _) | (_, Some(character)) => Some(Piece::Text(character.into())),
        _ if first.is_ascii_alphabetic() && !regex.dialect.python_2 => None,
        _ => Some(Piece::Text(format!("\\{first}"))),
    }
}
