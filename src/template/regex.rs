//! Python's `re`, on top of fancy-regex.
//!
//! A pattern is checked when it is made and compiled when it first meets a text. What it is compiled to depends on
//! that text: Unicode classes and Python's `$` are slow to build, and most texts need neither.

mod replacement;
mod translate;

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{RegexBuilder, RegexInput};
use rustc_hash::FxHashMap;

use self::translate::{Dialect, Groups, translate};
use crate::semantics::filters::REGEX_FLAGS_ANYWHERE;
use crate::semantics::templating::PYTHON_2;
use crate::semantics::{Limit, Limits, Semantics};
use crate::value::{Error, Result};

bitflags::bitflags! {
    /// Python's flags of the same names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const IGNORECASE = 1;
        const MULTILINE = 1 << 1;
        const DOTALL = 1 << 2;
        const VERBOSE = 1 << 3;
        const ASCII = 1 << 4;
    }
}

impl Flags {
    /// The two flags that Ansible's filters and tests offer.
    pub fn of(ignorecase: bool, multiline: bool) -> Self {
        let mut flags = Self::empty();
        flags.set(Self::IGNORECASE, ignorecase);
        flags.set(Self::MULTILINE, multiline);
        flags
    }
}

bitflags::bitflags! {
    /// What one compiled form of a pattern must cope with.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Needs: u8 {
        const UNICODE = 1;
        const FINAL_NEWLINE = 1 << 1;
        const WHOLE_TEXT = 1 << 2;
        const NOT_EMPTY = 1 << 3;
    }
}

/// Where each group of a match lies. Group 0 is the whole match.
#[derive(Clone, Debug)]
pub struct Match<'text> {
    text: &'text str,
    groups: Vec<Option<Range<usize>>>,
}

impl<'text> Match<'text> {
    /// Nothing, if the group took no part in the match.
    pub fn group(&self, index: usize) -> Option<&'text str> {
        self.groups.get(index)?.clone().map(|range| &self.text[range])
    }

    pub fn range(&self) -> Range<usize> {
        self.groups[0].clone().unwrap_or_default()
    }
}

pub struct Regex {
    pattern: String,
    dialect: Dialect,
    groups: Groups,
    limits: Limits,
    /// By [`Needs`]. A form that can match nothing has no engine.
    engines: [OnceCell<Result<Option<Box<fancy_regex::Regex>>>>; 16],
}

type Cache = FxHashMap<(Dialect, usize), FxHashMap<String, Rc<Regex>>>;

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

impl Regex {
    /// `re.compile`, cached. Fails where Python does.
    pub fn new(pattern: &str, flags: Flags, semantics: &Semantics) -> Result<Rc<Self>> {
        let dialect =
            Dialect { flags, python_2: semantics.has(PYTHON_2), flags_anywhere: semantics.has(REGEX_FLAGS_ANYWHERE) };
        CACHE.with_borrow_mut(|cache| {
            let cache = cache.entry((dialect, semantics.limits.get(Limit::RegexSteps))).or_default();
            if let Some(regex) = cache.get(pattern) {
                return Ok(regex.clone());
            }
            let limits = semantics.limits.clone();
            let (_, groups) = translate(pattern, dialect, Needs::empty(), &limits)?;
            let regex = Rc::new(Self { pattern: pattern.into(), dialect, groups, limits, engines: Default::default() });
            cache.insert(pattern.into(), regex.clone());
            Ok(regex)
        })
    }

    /// The number of groups, without group 0.
    pub fn group_count(&self) -> usize {
        self.groups.count()
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.groups.named(name)
    }

    /// `re.search`.
    pub fn search<'text>(&self, text: &'text str) -> Result<Option<Match<'text>>> {
        self.run(needs_of(text), text, 0, false)
    }

    /// `re.match`.
    pub fn match_start<'text>(&self, text: &'text str) -> Result<Option<Match<'text>>> {
        self.run(needs_of(text), text, 0, true)
    }

    /// `re.fullmatch`.
    pub fn fullmatch<'text>(&self, text: &'text str) -> Result<Option<Match<'text>>> {
        self.run(needs_of(text) | Needs::WHOLE_TEXT, text, 0, true)
    }

    /// The first `most` matches of `re.finditer`.
    pub fn find_all<'text>(&self, text: &'text str, most: usize) -> Result<Vec<Match<'text>>> {
        let needs = needs_of(text);
        let mut matches: Vec<Match> = Vec::new();
        while matches.len() < most {
            let last = matches.last().map(Match::range);
            let position = last.as_ref().map_or(0, |last| last.end);
            let found = match last {
                Some(last) if last.is_empty() => self.after_empty(needs, text, position)?,
                _ => self.run(needs, text, position, false)?,
            };
            let Some(found) = found else { break };
            matches.push(found);
            self.limits.check(Limit::Items, matches.len()).map_err(Error::limit)?;
        }
        Ok(matches)
    }

    /// After an empty match, Python 3 tries for a longer one at the same place before it moves on.
    fn after_empty<'text>(&self, needs: Needs, text: &'text str, position: usize) -> Result<Option<Match<'text>>> {
        let Some(next) = text[position..].chars().next() else { return Ok(None) };
        if !self.dialect.python_2
            && let Some(longer) = self.run(needs | Needs::NOT_EMPTY, text, position, true)?
        {
            return Ok(Some(longer));
        }
        self.run(needs, text, position + next.len_utf8(), false)
    }

    /// `re.subn`, for at most `most` matches.
    pub fn replace(&self, text: &str, replacement: &str, most: usize) -> Result<(String, usize)> {
        let replacement = replacement::parse(replacement, self)?;
        let (mut out, mut copied, mut count) = (String::new(), 0, 0);
        for found in self.find_all(text, most)? {
            let range = found.range();
            if self.dialect.python_2 && count > 0 && range.end == copied {
                continue;
            }
            out.push_str(&text[copied..range.start]);
            out.extend(replacement.iter().map(|piece| piece.text(&found)));
            self.limits.check(Limit::RenderedSize, out.len()).map_err(Error::limit)?;
            (copied, count) = (range.end, count + 1);
        }
        out.push_str(&text[copied..]);
        Ok((out, count))
    }

    fn run<'text>(&self, needs: Needs, text: &'text str, start: usize, anchored: bool) -> Result<Option<Match<'text>>> {
        let engine = self.engines[usize::from(needs.bits())].get_or_init(|| self.compile(needs));
        let Some(engine) = engine.as_ref().map_err(Error::clone)? else { return Ok(None) };
        let input = RegexInput::new(text).from_pos(start).anchored(anchored);
        let captures = engine
            .captures_input(input)
            .map_err(|_| Error::limit(self.limits.check(Limit::RegexSteps, usize::MAX).err().unwrap_or_default()))?;
        Ok(captures.map(|captures| Match {
            text,
            groups: captures.iter().map(|group| group.map(|group| group.range())).collect(),
        }))
    }

    fn compile(&self, needs: Needs) -> Result<Option<Box<fancy_regex::Regex>>> {
        let (translated, _) = translate(&self.pattern, self.dialect, needs, &self.limits)?;
        let built = RegexBuilder::new(&translated)
            .backtrack_limit(self.limits.get(Limit::RegexSteps))
            .find_not_empty(needs.contains(Needs::NOT_EMPTY))
            .build();
        match built {
            Ok(engine) => Ok(Some(Box::new(engine))),
            // The plain form was built first, so this one is refused only for matching nothing but empty text.
            Err(_) if needs.contains(Needs::NOT_EMPTY) => Ok(None),
            Err(_) => Err(Error::limit("a regular expression is too large or too intricate for playsim")),
        }
    }
}

fn needs_of(text: &str) -> Needs {
    let mut needs = Needs::empty();
    needs.set(Needs::UNICODE, !text.is_ascii());
    needs.set(Needs::FINAL_NEWLINE, text.ends_with('\n'));
    needs
}

/// `re.escape`.
pub fn escape(text: &str, semantics: &Semantics) -> String {
    if semantics.has(PYTHON_2) {
        return escape_where(text, |character| !character.is_ascii_alphanumeric());
    }
    escape_where(text, |character| "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(character))
}

pub fn escape_where(text: &str, is_special: impl Fn(char) -> bool) -> String {
    text.chars().flat_map(|character| is_special(character).then_some('\\').into_iter().chain([character])).collect()
}

/// The character that `\` and this letter stand for, in a pattern or a replacement.
fn control_character(letter: char) -> Option<char> {
    Some(match letter {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ => return None,
    })
}

/// What a backslash followed by digits stands for.
enum Numbered {
    Character(char),
    Group(usize),
}

/// Reads the digits that open `rest`: octal if they start with 0 or are three, else the number of a group.
fn take_numbered(rest: &mut &str) -> Option<Numbered> {
    let octal = rest.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
    if octal == 3 || rest.starts_with('0') {
        let code = u8::from_str_radix(&rest[..octal], 8).ok()?;
        *rest = &rest[octal..];
        return Some(Numbered::Character(code.into()));
    }
    let (digits, after) = rest.split_at(rest.bytes().take(2).take_while(u8::is_ascii_digit).count());
    *rest = after;
    digits.parse().ok().map(Numbered::Group)
}
