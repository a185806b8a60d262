//! How text looks in a terminal. The output stream removes the colours where they are not wanted.

use anstyle::{AnsiColor, Style};

use super::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const MAGENTA: Style = AnsiColor::Magenta.on_default();

/// A line of a unified diff, in its colour.
pub fn diff_line(line: &str) -> String {
    let style = [('+', GREEN), ('-', RED), ('@', CYAN)].into_iter().find(|(mark, _)| line.starts_with(*mark));
    format!("{0}{1}{0:#}", style.map(|(_, style)| style).unwrap_or_default(), printable(line))
}

/// The first `most` characters, and a mark if there are more.
pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(cut, _)| format!("{}…", &text[..cut]))
}
