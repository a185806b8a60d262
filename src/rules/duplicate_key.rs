//! A YAML mapping has a key twice, with different values.

use super::evidence::Evidence;
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Span;
use crate::trace::Step;
use crate::value::Name;
use crate::yaml::DuplicateKey;

pub const ID: &str = "duplicate-key";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    for DuplicateKey { lost: (lost, lost_value), kept: (kept, kept_value) } in &evidence.duplicate_keys {
        if lost_value.to_value().fingerprint() == kept_value.to_value().fingerprint() {
            continue;
        }
        let (key, span) = (kept.to_value(), kept.span);
        let is_read = evidence.trace.read.contains_key(&(Name::new(&key.text()), span));
        let step = task_around(evidence, lost.span);
        let is_title = key.as_str() == Some("name") && step.is_some_and(|step| step.task.span.column == span.column);
        let has_effect = is_read || span.column > 1 && !is_title;
        let severity = if has_effect { Severity::Warning } else { Severity::Note };
        let message = format!("`{}` is written twice, and only the last counts", key.shown_text());
        let help =
            if key.as_str() == Some("when") { "list both conditions under one `when`" } else { "keep one of them" };
        let finding = findings.of(lost.span, || {
            Diagnostic::new(ID, severity, lost.span, message)
                .with_label("this is lost")
                .with_related(span, "this replaces it")
                .with_help(help)
        });
        finding.noting(step.and_then(|step| evidence.cases(step).next()).map(|case| case.note("has both")));
    }
}

/// A step of the task in whose lines a key stands.
fn task_around<'a>(evidence: &Evidence<'a>, key: Span) -> Option<&'a Step> {
    let is_above = |step: &&Step| step.task.span.file == key.file && step.task.span.line <= key.line;
    let step = evidence.trace.steps.iter().filter(is_above).max_by_key(|step| step.task.span.line)?;
    let (start, file) = (step.task.span, evidence.sources().get(key.file));
    let is_within = |line: &str| {
        let content = line.trim_start();
        content.is_empty() || content.starts_with('#') || line.len() - content.len() + 1 >= start.column as usize
    };
    let mut between = file.text.lines().take(key.line as usize).skip(start.line as usize);
    (!step.is_implicit() && start.column <= key.column && between.all(is_within)).then_some(step)
}
