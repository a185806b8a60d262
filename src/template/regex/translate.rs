//! Reads a pattern by Python's grammar, and writes one with the same meaning for fancy-regex.

use std::fmt::Write;

use super::{Flags, Needs, Numbered, control_character, take_numbered};
use crate::semantics::{Limit, Limits};
use crate::value::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Dialect {
    pub flags: Flags,
    pub python_2: bool,
    pub flags_anywhere: bool,
}

/// How many characters a part matches, if that is always the same. A look-behind needs it to be.
type Width = Option<usize>;

#[derive(Default)]
pub(super) struct Groups {
    names: Vec<(String, usize)>,
    /// For each group, nothing until it is closed.
    widths: Vec<Option<Width>>,
}

impl Groups {
    pub(super) fn count(&self) -> usize {
        self.widths.len()
    }

    pub(super) fn named(&self, name: &str) -> Option<usize> {
        self.names.iter().find(|(known, _)| known == name).map(|(_, index)| *index)
    }
}

enum Atom {
    Repeatable(Width),
    Anchor,
    /// A comment, or flags for the whole pattern.
    Nothing,
}

enum Member {
    Character(char),
    /// As written between brackets.
    Class(String),
}

pub(super) fn translate(pattern: &str, dialect: Dialect, needs: Needs, limits: &Limits) -> Result<(String, Groups)> {
    let (out, groups, flags) = (String::new(), Groups::default(), dialect.flags);
    let mut reader = Reader { pattern, rest: pattern, out, groups, dialect, flags, needs, limits, depth: 0 };
    reader.alternatives()?;
    if !reader.rest.is_empty() {
        return Err(reader.invalid("a `)` closes nothing"));
    }
    if reader.dialect != dialect {
        return translate(pattern, reader.dialect, needs, limits);
    }
    let end = if needs.contains(Needs::WHOLE_TEXT) { r"\z" } else { "" };
    Ok((format!("{}{}){end}", opening(flags), reader.out), reader.groups))
}

/// Opens a group under the one flag that is left to the engine.
fn opening(flags: Flags) -> &'static str {
    if flags.contains(Flags::IGNORECASE) { "(?i:" } else { "(?-i:" }
}

struct Reader<'a> {
    pattern: &'a str,
    rest: &'a str,
    out: String,
    groups: Groups,
    dialect: Dialect,
    /// Those in force at this place.
    flags: Flags,
    needs: Needs,
    limits: &'a Limits,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn invalid(&self, reason: &str) -> Error {
        Error::failure(format!("`{}` is not a valid regular expression: {reason}", self.pattern))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|after| self.rest = after).is_some()
    }

    fn next(&mut self) -> Result<char> {
        let character = self.rest.chars().next().ok_or_else(|| self.invalid("it ends too early"))?;
        self.rest = &self.rest[character.len_utf8()..];
        Ok(character)
    }

    fn until(&mut self, end: char) -> Result<&'a str> {
        let (taken, after) = self.rest.split_once(end).ok_or_else(|| self.invalid(&format!("a `{end}` is missing")))?;
        self.rest = after;
        Ok(taken)
    }

    fn alternatives(&mut self) -> Result<Width> {
        let mut width = self.sequence()?;
        while self.eat("|") {
            self.out.push('|');
            width = self.sequence()?.filter(|other| width == Some(*other));
        }
        Ok(width)
    }

    fn sequence(&mut self) -> Result<Width> {
        let mut total = Some(0_usize);
        self.skip_layout();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let start = self.out.len();
            if let Atom::Repeatable(width) = self.atom()? {
                self.skip_layout();
                total = self.repeat(start, width)?.and_then(|width| total?.checked_add(width));
            }
            self.skip_layout();
        }
        Ok(total)
    }

    fn skip_layout(&mut self) {
        while self.flags.contains(Flags::VERBOSE) {
            self.rest = self.rest.trim_ascii_start();
            if !self.eat("#") {
                break;
            }
            self.rest = self.rest.split_once('\n').map_or("", |(_, after)| after);
        }
    }

    /// The least and most repetitions that the next characters ask for, and what follows them.
    fn bounds(&self) -> Option<(usize, Option<usize>, &'a str)> {
        let after = self.rest.get(1..)?;
        match &self.rest[..1] {
            "*" => Some((0, None, after)),
            "+" => Some((1, None, after)),
            "?" => Some((0, Some(1), after)),
            "{" => {
                let (inside, after) = after.split_once('}').filter(|(inside, _)| !inside.is_empty())?;
                let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
                let is_number = least.bytes().chain(most.bytes()).all(|byte| byte.is_ascii_digit());
                is_number.then(|| (least.parse().unwrap_or(0), most.parse().ok(), after))
            }
            _ => None,
        }
    }

    fn repeat(&mut self, start: usize, width: Width) -> Result<Width> {
        let Some((least, most, after)) = self.bounds() else { return Ok(width) };
        if most.is_some_and(|most| most < least) {
            return Err(self.invalid("a repetition's least is above its most"));
        }
        self.rest = after;
        if width == Some(0) {
            // The engine refuses to repeat what is empty.
            self.out.insert_str(start, "(?:");
            self.out.push_str(if least == 0 { "|)" } else { ")" });
            _ = self.eat("?") || self.eat("+");
            return Ok(width);
        }
        _ = write!(self.out, "{{{least},{}}}", most.map_or(String::new(), |most| most.to_string()));
        if self.eat("?") {
            self.out.push('?');
        } else if self.eat("+") {
            self.out.insert_str(start, "(?>");
            self.out.push(')');
        }
        Ok(width.filter(|_| most == Some(least)).and_then(|width| width.checked_mul(least)))
    }

    fn atom(&mut self) -> Result<Atom> {
        if self.bounds().is_some() {
            return Err(self.invalid("a repetition has nothing to repeat"));
        }
        let multiline = self.flags.contains(Flags::MULTILINE);
        match self.next()? {
            '(' => return self.group(),
            '\\' => return self.escape(),
            '^' => return Ok(self.anchor(if multiline { "(?m:^)" } else { r"\A" })),
            '$' if multiline => return Ok(self.anchor("(?m:$)")),
            '$' => {
                return Ok(self.anchor(if self.needs.contains(Needs::FINAL_NEWLINE) { r"(?=\n?\z)" } else { r"\z" }));
            }
            '[' => self.set()?,
            '.' => self.out.push_str(if self.flags.contains(Flags::DOTALL) { "(?s:.)" } else { "." }),
            character => self.literal(character),
        }
        Ok(Atom::Repeatable(Some(1)))
    }

    fn anchor(&mut self, written: &str) -> Atom {
        self.out.push_str(written);
        Atom::Anchor
    }

    fn literal(&mut self, character: char) {
        if character.is_ascii_alphanumeric() {
            self.out.push(character);
        } else {
            _ = write!(self.out, r"\x{{{:x}}}", u32::from(character));
        }
    }

    fn escape(&mut self) -> Result<Atom> {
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

    fn reference(&mut self, index: Option<usize>) -> Result<Atom> {
        let closed = index.and_then(|index| Some((index, (*self.groups.widths.get(index.checked_sub(1)?)?)?)));
        let (index, width) = closed.ok_or_else(|| self.invalid("it refers to a group that does not come before"))?;
        _ = write!(self.out, r"(?:\{index})");
        Ok(Atom::Repeatable(width))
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

    fn set(&mut self) -> Result<()> {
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

    /// Writes `opening`, then all up to the closing parenthesis.
    fn enclosed(&mut self, opening: &str) -> Result<Width> {
        self.depth += 1;
        self.limits.check(Limit::Nesting, self.depth).map_err(Error::limit)?;
        self.out.push_str(opening);
        let width = self.alternatives()?;
        self.until(')')?;
        self.out.push(')');
        self.depth -= 1;
        Ok(width)
    }

    fn capture(&mut self) -> Result<Atom> {
        let index = self.groups.count();
        self.groups.widths.push(None);
        let width = self.enclosed("(")?;
        self.groups.widths[index] = Some(width);
        Ok(Atom::Repeatable(width))
    }

    fn named_capture(&mut self) -> Result<Atom> {
        let name = self.until('>')?;
        let is_identifier = name.starts_with(|first: char| !first.is_numeric())
            && name.chars().all(|character| character == '_' || character.is_alphanumeric());
        if !is_identifier || self.groups.named(name).is_some() {
            return Err(self.invalid("a group's name is malformed or taken"));
        }
        self.groups.names.push((name.into(), self.groups.count() + 1));
        self.capture()
    }

    fn group(&mut self) -> Result<Atom> {
        if !self.eat("?") {
            return self.capture();
        }
        let marks = ["P<", "P=", "#", "(", ":", ">", "=", "!", "<=", "<!"];
        let Some(mark) = marks.into_iter().find(|mark| self.eat(mark)) else { return self.inline_flags() };
        match mark {
            "P<" => self.named_capture(),
            "P=" => self.until(')').and_then(|name| self.reference(self.groups.named(name))),
            "#" => self.until(')').map(|_| Atom::Nothing),
            "(" => {
                let name = self.until(')')?;
                let index = self.groups.named(name).or_else(|| name.parse().ok());
                let index = index.ok_or_else(|| self.invalid("a condition names no group"))?;
                self.enclosed(&format!("(?({index})")).map(Atom::Repeatable)
            }
            _ => match (mark, self.enclosed(&format!("(?{mark}"))?) {
                (":" | ">", width) => Ok(Atom::Repeatable(width)),
                ("<=" | "<!", None) => Err(self.invalid("a look-behind has no fixed width")),
                _ => Ok(Atom::Repeatable(Some(0))),
            },
        }
    }

    fn inline_flags(&mut self) -> Result<Atom> {
        let (outer, mut on) = (self.flags, true);
        loop {
            let flag = match self.next()? {
                'i' => Flags::IGNORECASE,
                'm' => Flags::MULTILINE,
                's' => Flags::DOTALL,
                'x' => Flags::VERBOSE,
                'a' => Flags::ASCII,
                'u' => Flags::empty(),
                '-' if on => {
                    on = false;
                    continue;
                }
                ')' if on && (self.out.is_empty() || self.dialect.flags_anywhere) => {
                    self.dialect.flags |= self.flags - outer;
                    return Ok(Atom::Nothing);
                }
                ':' => break,
                _ => return Err(self.invalid("`(?` is followed by nothing that Python accepts at that place")),
            };
            self.flags.set(flag, on);
        }
        let width = self.enclosed(opening(self.flags))?;
        self.flags = outer;
        Ok(Atom::Repeatable(width))
    }
}
