//! What stands in parentheses, and references to it.

use std::fmt::Write;

use super::{Atom, Reader, Width, opening};
use crate::semantics::Limit;
use crate::template::regex::Flags;
use crate::value::{Error, Result};

impl Reader<'_> {
    pub(super) fn reference(&mut self, index: Option<usize>) -> Result<Atom> {
        let closed = index.and_then(|index| Some((index, (*self.groups.widths.get(index.checked_sub(1)?)?)?)));
        let (index, width) = closed.ok_or_else(|| self.invalid("it refers to a group that does not come before"))?;
        _ = write!(self.out, r"(?:\{index})");
        Ok(Atom::Repeatable(width))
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

    pub(super) fn group(&mut self) -> Result<Atom> {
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
