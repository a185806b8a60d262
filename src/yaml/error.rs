//! Why a text is not YAML, and the slip that most likely caused it.

use std::fmt;

use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};

const QUOTE_TEMPLATE: &str = "a value that starts with `{{` must be quoted as a whole: \"{{ name }}\"";

#[derive(Debug)]
pub(super) enum Error {
    Syntax { span: Span, problem: String, context: Option<(Span, String)> },
    BadCharacter { offset: usize },
    Limit { span: Span, message: String },
}

impl Error {
    pub fn at(span: Span, problem: impl Into<String>) -> Self {
        Self::Syntax { span, problem: problem.into(), context: None }
    }

    pub fn into_diagnostic(self, file: &SourceFile) -> Diagnostic {
        let message = format!("invalid YAML: {self}");
        match self {
            Self::Limit { span, message } => Diagnostic::limit(span, message),
            Self::BadCharacter { offset } => {
                let before = &file.text[..file.text.floor_char_boundary(offset)];
                let column = before.chars().rev().take_while(|character| *character != '\n').count();
                let span = Span::new(file.id, before.matches('\n').count() as u32 + 1, column as u32 + 1);
                Diagnostic::load_error(span, message).with_help("save the file as UTF-8, without control characters")
            }
            Self::Syntax { span, problem, context } => {
                let line = file.text.lines().nth(span.line as usize - 1).unwrap_or_default();
                let mut diagnostic = Diagnostic::load_error(span, message);
                diagnostic.help = hint(&problem, line).map(String::from);
                match context {
                    Some((start, context)) if start.line != span.line => diagnostic.with_related(start, context),
                    _ => diagnostic,
                }
            }
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Syntax { problem, .. } => problem,
            Self::BadCharacter { .. } => "found a control character, or a byte that is not UTF-8",
            Self::Limit { message, .. } => message,
        })
    }
}

fn hint(problem: &str, line: &str) -> Option<&'static str> {
    let entry = line.trim_start_matches([' ', '-']);
    let value = entry.split_once(": ").map_or(entry, |(_, value)| value).trim();
    let says = |words| problem.contains(words);
    Some(match () {
        () if line.trim_start_matches(' ').starts_with('\t') || says("a tab") => "indent with spaces, not tabs",
        () if value.starts_with("{{") || entry.starts_with("{{") || says("as a key") => QUOTE_TEMPLATE,
        () if entry.starts_with("{%") || entry.starts_with("{#") => "Jinja works only inside a quoted value",
        () if says("escape") || says("hexdecimal") => {
            "in double quotes, write `\\\\` for a backslash, or use single quotes"
        }
        () if says("end of stream") => "close the quote that opens this value",
        () if says("expected ','") => "close the bracket, or quote the whole value",
        () if says("expected ':'") => "write `key: value`, with a space after the colon",
        () if says("alias") || says("alphabetic") => "quote a value that starts with `*` or `&`",
        () if says("cannot start") => "quote a value that starts with `@`, `%` or a backtick",
        () if says("second document") => "remove this `---`, or move what follows it to a file of its own",
        () if says("expected key")
            && value.starts_with(['"', '\''])
            && value.matches(&value[..1]).count() > 1
            && !value.ends_with(&value[..1]) =>
        {
            "a value that starts with a quote must end there: quote it as a whole"
        }
        () if says("mapping values") && value.contains(": ") => "quote a value that holds `: `",
        () if says("not allowed") || says("did not find") => {
            "check the indentation and quotes of this line and the one before"
        }
        () => return None,
    })
}
