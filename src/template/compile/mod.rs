//! From source text to [`Template`]: minijinja parses, and its tree is lowered once to ours.

mod expressions;
mod folding;
mod overrides;
mod patch;
mod print;
mod statements;
pub mod tree;

use std::sync::LazyLock;

use minijinja::machinery;
use regex::Regex;

pub use self::overrides::Overrides;
use self::statements::Lowering;
use self::tree::{Action, Expression, Statement, Template};
use super::plugins::TEXT_FILTERS;
use crate::semantics::Semantics;
use crate::semantics::templating::TEXT_FILTERS_BY_PATTERN;
use crate::source::{FileId, Span};
use crate::value::{Error, ErrorKind, Result, Unknown};

/// Where Jinja is written, which decides how it is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// A string in YAML, where a backslash between `{{` and `}}` is literal.
    Inline,
    Expression,
    Condition,
    File,
}

impl Mode {
    fn is_bare(self) -> bool {
        matches!(self, Self::Expression | Self::Condition)
    }
}

/// Why there is no tree.
enum Refusal {
    Error(Error, u32),
    /// Jinja2 may accept this.
    Unmodelled(&'static str),
}

impl Refusal {
    fn syntax(message: impl std::fmt::Display, line: u32) -> Self {
        Self::Error(Error::new(ErrorKind::Syntax, format!("this is not valid Jinja: {message}")), line)
    }
}

/// The start of what minijinja says of constructs that Jinja2 has, each with a name for it.
const GAPS: [(&str, &str); 7] = [
    ("block tags in macros", "a block inside a macro"),
    ("cannot assign to reserved variable name loop", "an assignment to `loop`"),
    ("cannot assign to reserved variable name self", "an assignment to `self`"),
    ("invalid integer (too large)", "an integer beyond 64 bits"),
    ("unexpected `,`, expected `]`", "a tuple of slices"),
    ("unknown statement print", "the `print` statement"),
    ("Too many arguments", "a call with thousands of arguments"),
];

/// An error is placed at its line of `file`, if there is one.
pub fn compile(
    source: &str,
    mode: Mode,
    overrides: &Overrides,
    file: FileId,
    semantics: &Semantics,
) -> Result<Template> {
    let (text, overrides) =
        if mode.is_bare() { (source, overrides.clone()) } else { overrides.read(source, semantics)? };
    let header_lines = u32::from(text.len() != source.len());
    let mut template = match lower(text, mode, &overrides, header_lines, semantics) {
        Ok(template) => template,
        Err(Refusal::Error(error, line)) => return Err(error.at(line_of(file, line))),
        Err(Refusal::Unmodelled(what)) => {
            let action = Action::Output(Expression::constant(Unknown::unmodelled(what)));
            Template { body: vec![Statement { line: 1, action }], ..Template::default() }
        }
    };
    if !mode.is_bare() {
        let inside =
            source.strip_suffix('\n').unwrap_or(source).strip_prefix("{{").and_then(|it| it.strip_suffix("}}"));
        template.is_bare_variable = inside.is_some_and(|name| is_name(name.trim())) && !template.free.is_empty();
        template.trailing_newlines = trailing_newlines(source);
        template.ends_in_text_filter = semantics.has(TEXT_FILTERS_BY_PATTERN) && TEXT_FILTER.is_match(source);
    }
    Ok(Template { overrides, ..template })
}

/// Only the first line counts.
static TEXT_FILTER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"\A.*?\|\s*({})(\([^|]*\))?\s*\)?\s*\}}\}}", TEXT_FILTERS.join("|"));
    Regex::new(&pattern).expect("the pattern is valid")
});

pub fn line_of(file: FileId, line: u32) -> Span {
    if file == FileId::default() { Span::default() } else { Span::new(file, line, 1) }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

pub fn trailing_newlines(text: &str) -> usize {
    text.len() - text.trim_end_matches('\n').len()
}

fn lower(
    text: &str,
    mode: Mode,
    overrides: &Overrides,
    header_lines: u32,
    semantics: &Semantics,
) -> Result<Template, Refusal> {
    let syntax = overrides.syntax().map_err(|error| Refusal::Error(error, 1))?;
    let text = patch::apply(text, mode, &syntax, semantics)?;
    let refusal = |error| refusal(&error, header_lines, semantics);
    let lowering = Lowering::new(&text, mode, overrides.newline(), header_lines, semantics);
    if mode.is_bare() {
        lowering.bare(&machinery::parse_expr(&text).map_err(refusal)?)
    } else {
        lowering.template(&machinery::parse(&text, "", syntax).map_err(refusal)?)
    }
}

fn refusal(error: &minijinja::Error, header_lines: u32, semantics: &Semantics) -> Refusal {
    let message = error.detail().map_or_else(|| error.kind().to_string(), String::from);
    let line = error.line().unwrap_or(1) as u32 + header_lines;
    let from_extension = |extension: &String| !extension.ends_with(".do") && !extension.ends_with(".loopcontrols");
    match GAPS.iter().find(|(start, _)| message.starts_with(start)) {
        Some((_, what)) => Refusal::Unmodelled(what),
        None if message.starts_with("unknown statement")
            && semantics.config.jinja2_extensions.iter().any(from_extension) =>
        {
            Refusal::Unmodelled("a statement of a Jinja extension")
        }
        None if message.contains("maximum recursion") => {
            Refusal::Error(Error::limit("Jinja is nested too deeply"), line)
        }
        None => Refusal::syntax(message, line),
    }
}
