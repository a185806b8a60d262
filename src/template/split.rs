//! Arguments written on one line: `src=a dest="b c" mode={{ d | default(1) }}`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::value::{Entries, Marks, Value};

/// The argument that holds the words which are no `k=v` pairs.
pub const RAW: &str = "_raw_params";

/// The only pairs that are taken out of a command's text. The first five always were.
const COMMAND_OPTIONS: [&str; 8] =
    ["creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends"];

/// Which `k=v` words are arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairs {
    All,
    CommandOptions,
    CommandOptionsWithoutStdin,
}

impl Pairs {
    fn takes(self, key: &str) -> bool {
        match self {
            Self::All => true,
            Self::CommandOptions => COMMAND_OPTIONS.contains(&key),
            Self::CommandOptionsWithoutStdin => COMMAND_OPTIONS[..5].contains(&key),
        }
    }
}

/// A map of the `k=v` words, with the other words under `_raw_params`. Values that hold Jinja are templates.
pub fn parse_key_values(text: &str, free_form: bool) -> Result<Value, String> {
    let pairs = if free_form { Pairs::CommandOptions } else { Pairs::All };
    key_values(text, pairs, Marks::empty()).map(Value::from)
}

/// A part of a text that had these marks.
pub fn piece(text: &str, marks: Marks) -> Value {
    if marks.contains(Marks::UNSAFE) { Value::from(text) } else { Value::written(text) }.marked(marks.spreading())
}

pub fn key_values(text: &str, pairs: Pairs, marks: Marks) -> Result<Entries, String> {
    let mut entries = Entries::default();
    let mut rest: Option<String> = None;
    for word in words(text)? {
        let decoded = decode_escapes(&word);
        let sign = decoded.match_indices('=').map(|(at, _)| at).find(|&at| at > 0 && !decoded[..at].ends_with('\\'));
        let stray = match sign {
            Some(at) if pairs.takes(&decoded[..at]) => {
                entries.insert(decoded[..at].trim().into(), piece(unquote(decoded[at + 1..].trim()), marks));
                continue;
            }
            None if decoded.contains('=') => Cow::Owned(decoded.replace("\\=", "=")),
            _ => Cow::Borrowed(word.as_str()),
        };
        let rest = rest.get_or_insert_default();
        if !rest.is_empty() && !rest.ends_with('\n') {
            rest.push(' ');
        }
        rest.push_str(&stray);
    }
    entries.extend(rest.map(|rest| (RAW.into(), piece(&rest, marks))));
    Ok(entries)
}

/// The first word, and the others.
pub fn first_word(text: &str) -> Result<(String, String), String> {
    let words = words(text)?;
    Ok(words.split_first().map(|(first, rest)| (first.trim().into(), rest.join(" "))).unwrap_or_default())
}

pub fn unquote(text: &str) -> &str {
    let inside = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    inside.filter(|inside| !inside.ends_with('\\')).unwrap_or(text)
}

/// The quote and the Jinja brackets that are open, within which a space ends no word.
#[derive(Default)]
struct Open {
    quote: Option<u8>,
    brackets: [usize; 3],
}

impl Open {
    fn any(&self) -> bool {
        self.quote.is_some() || self.brackets != [0; 3]
    }

    fn pass(&mut self, token: &str) {
        let mut escaped = false;
        for byte in token.bytes() {
            if !escaped && matches!(byte, b'"' | b'\'') {
                self.quote = match self.quote {
                    None => Some(byte),
                    open => open.filter(|quote| *quote != byte),
                };
            }
            escaped = byte == b'\\';
        }
        if token.contains(['{', '}']) {
            for (depth, (start, end)) in self.brackets.iter_mut().zip([("{{", "}}"), ("{%", "%}"), ("{#", "#}")]) {
                *depth = (*depth + token.matches(start).count()).saturating_sub(token.matches(end).count());
            }
        }
    }
}

/// Further spaces and line ends stay with the word before them, so that a script can be put together again.
fn words(text: &str) -> Result<Vec<String>, String> {
    fn extend(words: &mut Vec<String>, text: &str) {
        match words.last_mut() {
            Some(last) => last.push_str(text),
            None => words.push(text.into()),
        }
    }
    let mut words = Vec::new();
    let mut open = Open::default();
    let mut lines = text.split('\n').peekable();
    while let Some(line) = lines.next() {
        let mut continued = false;
        for (index, token) in line.split(' ').enumerate() {
            let gap = if index == 0 { "" } else { " " };
            if token == "\\" && open.quote.is_none() {
                continued = true;
            } else if open.any() || (token.is_empty() && index > 0) {
                extend(&mut words, gap);
                extend(&mut words, token);
            } else if !token.is_empty() {
                words.push(token.into());
            }
            open.pass(token);
        }
        if !continued && lines.peek().is_some() {
            extend(&mut words, "\n");
        }
    }
    match open.quote {
        Some(quote) => Err(format!("a {} quote is never closed", if quote == b'"' { "double" } else { "single" })),
        None if open.any() => Err("a Jinja bracket is never closed".into()),
        None => Ok(words),
    }
}

fn decode_escapes(word: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\\(U[[:xdigit:]]{8}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[\\'"abfnrtv])"#).expect("a valid pattern")
    });
    if !word.contains('\\') {
        return word.into();
    }
    ESCAPE.replace_all(word, |escape: &Captures| {
        match escape[1].split_at(1) {
            ("a", _) => '\x07',
            ("b", _) => '\x08',
            ("f", _) => '\x0c',
            ("n", _) => '\n',
            ("r", _) => '\r',
            ("t", _) => '\t',
            ("v", _) => '\x0b',
            (itself, "") => char::from(itself.as_bytes()[0]),
            (_, digits) => u32::from_str_radix(digits, 16).ok().and_then(char::from_u32).unwrap_or('\u{fffd}'),
        }
        .to_string()
    })
}
