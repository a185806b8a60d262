//! Nested lines of text, and their form in a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::report::printable;

const DIM: Style = Style::new().dimmed();
const BOLD: Style = Style::new().bold();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    Plain,
    Title,
    Dim,
    /// A node of a tree of values.
    Part,
    True,
    False,
    Unknown,
    Help,
    Ran,
    Skipped,
    Maybe,
    Failed,
    /// A failure that is ignored or rescued.
    Caught,
    NotReached,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub tone: Tone,
    pub text: String,
    pub value: Option<String>,
    /// A place or an origin.
    pub note: Option<String>,
    /// It does not decide the verdict.
    pub is_aside: bool,
    pub children: Vec<Line>,
}

impl Line {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into(), value: None, note: None, is_aside: false, children: Vec::new() }
    }

    #[must_use]
    pub fn with(mut self, children: impl IntoIterator<Item = Line>) -> Self {
        self.children.extend(children);
        self
    }
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain | Self::Part => Style::new(),
            Self::Title => BOLD,
            Self::Dim => DIM,
            Self::True => AnsiColor::Green.on_default(),
            Self::False => AnsiColor::Red.on_default(),
            Self::Unknown => AnsiColor::Yellow.on_default(),
            Self::Help => AnsiColor::Cyan.on_default(),
            Self::Ran => AnsiColor::Green.on_default().bold(),
            Self::Skipped | Self::NotReached => AnsiColor::Cyan.on_default().bold(),
            Self::Maybe => AnsiColor::Yellow.on_default().bold(),
            Self::Failed => AnsiColor::Red.on_default().bold(),
            Self::Caught => AnsiColor::Magenta.on_default().bold(),
        }
    }
}

pub fn write(lines: &[Line], is_styled: bool, out: &mut dyn Write) -> io::Result<()> {
    write_nested(lines, "", is_styled, out)
}

fn write_nested(lines: &[Line], indent: &str, is_styled: bool, out: &mut dyn Write) -> io::Result<()> {
    for (index, line) in lines.iter().enumerate() {
        let (branch, below) = match lines.get(index + 1) {
            _ if line.tone != Tone::Part => ("", "  "),
            Some(next) if next.tone == Tone::Part => ("├ ", "│ "),
            _ => ("└ ", "  "),
        };
        let [own, bold, dim] = [line.tone.style(), BOLD, DIM].map(|style| if is_styled { style } else { Style::new() });
        write!(out, "{indent}{branch}{own}{}{own:#}", printable(&line.text))?;
        if let Some(value) = &line.value {
            write!(out, " → {bold}{}{bold:#}", printable(value))?;
        }
        if let Some(note) = &line.note {
            write!(out, "  {dim}({}){dim:#}", printable(note))?;
        }
        writeln!(out)?;
        write_nested(&line.children, &format!("{indent}{below}"), is_styled, out)?;
    }
    Ok(())
}
