//! Places in the project's files, and the notes that point to them.

use itertools::Itertools;

use super::{Case, Evidence, texts::find_word};
use crate::definition::Level;
use crate::diagnostic::Related;
use crate::source::Span;
use crate::template::{Explanation, Form};
use crate::value::{Marks, Name};
use crate::vars::View;

/// How far below its start a word of an expression is sought.
const LINES_OF_EXPRESSION: usize = 8;
const MOST_DEFINITIONS: usize = 4;

impl<'a> Evidence<'a> {
    /// The place of `word`, if it stands within so many lines from `span`, and otherwise `span` itself.
    pub fn narrow(&self, span: Span, word: &str, lines: usize) -> Span {
        let file = self.sources().get(span.file);
        let numbered = (1..).zip(file.text.trim_start_matches('\u{feff}').lines());
        let near = numbered.skip(span.line.saturating_sub(1) as usize).take(lines);
        let found = near.filter(|(_, line)| line.contains(word)).find_map(|(number, line)| {
            let skipped = if number == span.line { span.column.saturating_sub(1) as usize } else { 0 };
            let start = line.char_indices().nth(skipped)?.0;
            let column = line[..start + find_word(&line[start..], word).next()?].chars().count() as u32 + 1;
            Some(Span { file: span.file, line: number, column, length: word.chars().count() as u32 })
        });
        found.unwrap_or(span)
    }

    /// The place of a word in the expression that starts at `span`.
    pub fn word_at(&self, span: Span, word: &str) -> Span {
        self.narrow(span, word, LINES_OF_EXPRESSION)
    }

    /// Where a variable gets its value.
    pub fn definition(&self, view: &View, name: Name) -> Option<Related> {
        let winner = view.bindings(name).next().filter(|winner| !winner.origin.is_nowhere())?;
        let value = view.get(name).ok().filter(|_| winner.level != Level::Facts)?;
        let message = format!("`{name}` is {} here ({})", value.shown(), winner.level.name());
        Some(Related { span: winner.origin, message })
    }

    /// Where the variables of an expression get their values.
    pub fn definitions(&self, view: &View, tree: &Explanation) -> Vec<Related> {
        let names = tree.nodes().into_iter().filter_map(|node| match node.form {
            Form::Variable(name) => node.result().map(|_| name),
            _ => None,
        });
        names.unique().filter_map(|name| self.definition(view, name)).take(MOST_DEFINITIONS).collect()
    }
}

impl Case<'_> {
    /// "the task `Install nginx`".
    pub fn task_name(self) -> String {
        let written =
            self.step.task.name.as_ref().map(|name| &name.value).filter(|_| self.step.name.holds(Marks::UNDEFINED));
        match written.unwrap_or(&self.step.name).shown_text() {
            name if name.is_empty() => format!("this `{}` task", self.step.task.module),
            name => format!("the task `{}`", name.trim()),
        }
    }

    /// "is skipped, since `x` is false".
    pub fn skip_reason(self) -> String {
        match self.false_condition() {
            Some(field) => {
                format!("is skipped, since `{}` is false", field.value.shown_text().split_whitespace().join(" "))
            }
            None => "is skipped".into(),
        }
    }

    /// A note on the task's first line.
    pub fn note(self, predicate: impl std::fmt::Display) -> Related {
        Related { span: self.step.task.span, message: format!("{} {predicate}", self.task_name()) }
    }
}
