//! Reads a pattern by Python's grammar, and writes one with the same meaning for fancy-regex.

mod characters;
mod groups;

use std::fmt::Write;

use super::{Flags, Needs};
use crate::semantics::Limits;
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
}
