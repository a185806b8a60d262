//! What stands for one character: itself, an escape, or a set in brackets.

use std::fmt::Write;

use super::{Atom, Reader};
use crate::template::regex::{Flags, Needs, Numbered, control_character, take_numbered};
use crate::value::{Error, Result};

enum Member {
    Character(char),
    /// As written between brackets.
    Class(String),
}

impl Reader<'_> {
    pub(super) fn literal(&mut self, character: char) {
        if character.is_ascii_alphanumeric() {
            self.out.push(character);
        } else {
            _ = write!(self.out, r"\x{{{:x}}}", u32::from(character));
        }
    }

    pub(super) fn escape(&mut self) -> Result<Atom> {
        for (letter, anchor) in [("A", r"\A"), ("Z", r"\z"), ("b", r"(?:\b)"), ("B", r"(?:\B)")] {
            if self.eat(letter) {
                return Ok(self.anchor(anchor));
            }
        }
        if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            match take_numbered(&mut self.rest).ok_or_else(|| self.invalid("an octal escape is too large"))? {
                Numbered::Group(index) => return self.reference(Some(index)),
                Numbered::Character(character) => self.literal(character),
            }
        } else {
            match self.escaped_member()? {
                Member::Character(character) => self.literal(character),
                Member::Class(class) => _ = write!(self.out, "[{class}]"),
            }
        }
        Ok(Atom::Repeatable(Some(1)))
    }

    /// The escapes that mean the same inside and outside brackets.
    fn escaped_member(&mut self) -> Result<Member> {
        let letter = self.next()?;
        let unicode =
            self.needs.contains(Needs::UNICODE) && !self.flags.contains(Flags::ASCII) && !self.dialect.python_2;
        let class = match letter.to_ascii_lowercase() {
            'd' => Some(if unicode { r"\p{Nd}" } else { "0-9" }),
            'w' => Some(if unicode { r"\p{L}\p{N}_" } else { "0-9A-Za-z_" }),
            's' => Some(if unicode { r"\s\x1c-\x1f" } else { r"\t-\r\x1c-\x20" }),
            _ => None,
        };
        Ok(match (letter, class) {
            ('a'..='z', Some(class)) => Member::Class(class.into()),
            (_, Some(class)) => Member::Class(format!("[^{class}]")),
            ('x', _) => Member::Character(self.code(2..=2, 16)?),
            ('u', _) => Member::Character(self.code(4..=4, 16)?),
            ('U', _) => Member::Character(self.code(8..=8, 16)?),
            ('N', _) if self.rest.starts_with('{') => return Err(Error::limit(r"playsim does not read `\N{…}`")),
            _ => Member::Character(match control_character(letter) {
                Some(character) => character,
                None if letter.is_ascii_alphanumeric() && !self.dialect.python_2 => {
                    return Err(self.invalid(&format!(r"`\{letter}` means nothing")));
                }
                None => letter,
            }),
        })
    }

    /// A character by its number, which has so many digits.
    fn code(&mut self, digits: std::ops::RangeInclusive<usize>, radix: u32) -> Result<char> {
        let length = self.rest.chars().take(*digits.end()).take_while(|digit| digit.is_digit(radix)).count();
        let code = u32::from_str_radix(&self.rest[..length], radix).ok().filter(|_| digits.contains(&length));
        self.rest = &self.rest[length..];
        // No text holds a surrogate, so any other rare character serves for one.
        let code = code.map(|code| if (0xd800..0xe000).contains(&code) { 0xd7ff } else { code });
        code.and_then(char::from_u32).ok_or_else(|| self.invalid("a character's code is incomplete"))
    }

    fn member(&mut self) -> Result<Member> {
        match self.next()? {
            '\\' if self.rest.starts_with(|first: char| first.is_digit(8)) => {
                self.code(1..=3, 8).map(Member::Character)
            }
            '\\' => self.escaped_member(),
            character => Ok(Member::Character(character)),
        }
    }

    pub(super) fn set(&mut self) -> Result<()> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            let first = self.member()?;
            let last = if !self.rest.starts_with("-]") && self.eat("-") { Some(self.member()?) } else { None };
            match (first, last) {
                (Member::Class(class), None) => self.out.push_str(&class),
                (Member::Character(character), None) => self.literal(character),
                (Member::Character(first), Some(Member::Character(last))) if first <= last => {
                    self.literal(first);
                    self.out.push('-');
                    self.literal(last);
                }
                _ => return Err(self.invalid("a range of characters is the wrong way round, or ends in a class")),
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }
}
