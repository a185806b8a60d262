//! Keeps a project's text from acting on what displays it.

use std::io::{self, Write};

use serde::Serialize;

/// Control characters, and those that reorder the text around them.
pub(super) fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// One line that is safe for a terminal, with as many characters as `text`.
pub fn printable(text: &str) -> String {
    let replace = |letter| match letter {
        '\n' | '\r' | '\t' => ' ',
        _ if is_unprintable(letter) => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    text.chars().map(replace).collect()
}

/// JSON and a newline. serde_json escapes only the control characters below the space.
fn write_escaped(json: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut start = 0;
    for (at, letter) in json.char_indices().filter(|(_, letter)| *letter > '~' && is_unprintable(*letter)) {
        write!(out, "{}\\u{:04x}", &json[start..at], u32::from(letter))?;
        start = at + letter.len_utf8();
    }
    writeln!(out, "{}", &json[start..])
}

pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_escaped(&serde_json::to_string_pretty(value)?, out)
}

pub fn write_json_line(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write_escaped(&serde_json::to_string(value)?, out)
}

/// As [`write_json_line`], without the newline.
pub(super) fn json_line(value: &impl Serialize) -> String {
    let mut line = Vec::new();
    _ = write_json_line(value, &mut line);
    String::from_utf8_lossy(&line).trim_end().into()
}

/// A Markdown code span, in which nothing is a link, a mention or a tag. It is safe in a table's cell.
pub fn markdown_code(text: &str) -> String {
    let text = printable(text).replace('|', "¦");
    let fence = backticks_around(&text, 1);
    format!("{fence} {text} {fence}")
}

/// A fenced Markdown block that nothing in `text` can close.
pub fn markdown_block(text: &str) -> String {
    let fence = backticks_around(text, 3);
    format!("{fence}text\n{text}\n{fence}")
}

fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(at_least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}é\r\nb"), "a�[2J��é  b");
        assert_eq!(markdown_code("`a``|@b"), "``` `a``¦@b ```");
        assert_eq!(markdown_block("```\n<b>"), "````text\n```\n<b>\n````");
    }

    #[test]
    fn json_keeps_its_value_without_control_characters() {
        let (text, mut json) = ("\x1b\x7f\u{9b}é\u{202e}", Vec::new());
        write_json_line(&text, &mut json).unwrap();
        assert_eq!(String::from_utf8_lossy(&json), "\"\\u001b\\u007f\\u009bé\\u202e\"\n");
        assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), text);
    }
}
