//! Nested lines of text, and their form in a terminal.

use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::report::printable;
use crate::report::style::{BOLD, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW};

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

#[derive(Clone, Debug, PartialEq, Eq)]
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
    pub fn style(self) -> Style {
        match self {
            Self::Plain | Self::Part => Style::new(),
            Self::Title => BOLD,
            Self::Dim => DIM,
            Self::True => GREEN,
            Self::False => RED,
            Self::Unknown => YELLOW,
            Self::Help => CYAN,
            Self::Ran => GREEN.bold(),
            Self::Skipped | Self::NotReached => CYAN.bold(),
            Self::Maybe => YELLOW.bold(),
            Self::Failed => RED.bold(),
            Self::Caught => MAGENTA.bold(),
        }
    }
}

/// With colours. A line that is wider than `width` goes on below, further in.
pub fn write(lines: &[Line], width: usize, out: &mut dyn Write) -> io::Result<()> {
    rows(lines, "", width).iter().try_for_each(|row| writeln!(out, "{row}"))
}

/// Without colours or a limit on width, for a message that quotes them.
pub fn plain(lines: &[Line]) -> String {
    anstream::adapter::strip_str(&rows(lines, "", usize::MAX).join("\n")).to_string()
}

fn rows(lines: &[Line], indent: &str, width: usize) -> Vec<String> {
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let (branch, below) = match lines.get(index + 1) {
            _ if line.tone != Tone::Part => ("", "  "),
            Some(next) if next.tone == Tone::Part => ("├ ", "│ "),
            _ => ("└ ", "  "),
        };
        let inner = format!("{indent}{below}");
        all.extend(laid_out(line, &format!("{indent}{branch}"), &format!("{inner}    "), width));
        all.extend(rows(&line.children, &inner, width));
    }
    all
}

/// The text, the value and the note each start a new row unless they fit whole. Words, and so paths, are never cut.
fn laid_out(line: &Line, indent: &str, hanging: &str, width: usize) -> Vec<String> {
    let styled = |style: Style, text: &str| format!("{style}{}{style:#}", printable(text));
    let wrapped = |text: &str, first| {
        let options = Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation);
        let rows = textwrap::wrap(text, options.initial_indent(first).subsequent_indent(hanging));
        rows.into_iter().map(String::from).collect::<Vec<_>>()
    };
    let value = line.value.iter().map(|value| (" ", format!("→ {}", styled(BOLD, value))));
    let note = line.note.iter().map(|note| ("  ", styled(DIM, &format!("({note})"))));
    let mut rows = wrapped(&styled(line.tone.style(), &line.text), indent);
    for (gap, piece) in value.chain(note) {
        match rows.last_mut() {
            Some(last) if display_width(last) + gap.len() + display_width(&piece) <= width => {
                last.extend([gap, &piece])
            }
            _ => rows.extend(wrapped(&piece, hanging)),
        }
    }
    rows
}
