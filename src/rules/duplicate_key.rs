//! A YAML mapping has a key twice, with different values.

use super::evidence::Evidence;
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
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
        let steps = evidence.trace.steps.iter().filter(|step| step.task.span.file == span.file);
        let step = steps.filter(|step| step.task.span.line <= lost.span.line).max_by_key(|step| step.task.span.line);
        let step = step.filter(|step| step.task.span.column <= span.column && !step.is_implicit());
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
