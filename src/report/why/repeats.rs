//! Keeps a terminal from showing the same thing twice.

use rustc_hash::FxHashMap;

use super::{Line, Tone};

/// A value up to this length is quicker to read again than to look up.
const SHORT_VALUE: usize = 24;

/// What the answers so far have shown.
#[derive(Default)]
pub struct Said {
    /// By a line's text and place, the last such line.
    lines: FxHashMap<(String, Option<String>), Line>,
    last_answer: Vec<Line>,
}

impl Said {
    pub fn condensed(&mut self, answer: Vec<Line>) -> Vec<Line> {
        let has_depth = answer.len() > 1 || answer.iter().any(|line| !line.children.is_empty());
        if has_depth && answer == self.last_answer {
            return vec![Line::new(Tone::Dim, "for the same reasons as above")];
        }
        let condensed = self.siblings(&answer, None);
        self.last_answer = answer;
        condensed
    }

    /// Conditions that are not evaluated are only counted, if there are several.
    fn siblings(&mut self, lines: &[Line], outer_value: Option<&str>) -> Vec<Line> {
        let is_unevaluated = |line: &Line| line.is_aside && line.tone == Tone::Dim;
        let runs = lines.chunk_by(|line, next| is_unevaluated(line) && is_unevaluated(next));
        let condense = |run: &[Line]| match run {
            [line] => self.line(line, outer_value),
            _ => Line::new(Tone::Dim, format!("{} more conditions are not evaluated", run.len())),
        };
        runs.map(condense).collect()
    }

    fn is_repeated(&mut self, line: &Line) -> bool {
        let last = self.lines.insert((line.text.clone(), line.note.clone()), line.clone());
        last.is_some_and(|last| last.value == line.value && last.children == line.children)
    }

    /// A line has what lies under it only if that is news, and a long value is not repeated down a tree.
    fn line(&mut self, line: &Line, outer_value: Option<&str>) -> Line {
        if line.tone != Tone::Part && !line.children.is_empty() && self.is_repeated(line) {
            return Line { note: Some("as above".into()), children: Vec::new(), ..line.clone() };
        }
        let value = line.value.as_deref();
        let is_inherited = value == outer_value && value.is_some_and(|value| value.len() > SHORT_VALUE);
        let shown = if is_inherited { Some("the same") } else { value };
        Line { value: shown.map(String::from), children: self.siblings(&line.children, value), ..line.clone() }
    }
}
