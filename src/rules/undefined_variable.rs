//! A task fails on a variable, key, fact or group that is not there.

mod whereabouts;

use super::evidence::{Case, Evidence};
use super::findings::Findings;
use super::task_fails::certain_failures;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::modules::{Failure, FailureKind};
use crate::source::Span;
use crate::value::{Undefined, UndefinedKind};

pub const ID: &str = "undefined-variable";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    for (case, failure) in certain_failures(evidence) {
        let Some(undefined) = failure.error.undefined() else { continue };
        let cause = match &undefined.kind {
            UndefinedKind::Variable => (undefined.subject.clone(), None),
            UndefinedKind::Key { key, .. } => (key.clone(), Some((undefined.subject.clone(), Span::default()))),
            _ => (undefined.subject.clone(), Some(("".into(), failure.span))),
        };
        let finding = findings.of(cause, || describe(evidence, case, failure, undefined));
        finding.on(evidence.peers(case)).noting([case.note("fails on it")]);
    }
}

pub fn describe<'a>(evidence: &Evidence<'a>, case: Case<'a>, failure: &Failure, undefined: &Undefined) -> Diagnostic {
    let word = match &undefined.kind {
        UndefinedKind::Key { key, .. } => key,
        _ => &undefined.subject,
    };
    let written = undefined.through.first().map(|(_, span)| *span).filter(|span| !span.is_nowhere());
    let span = evidence.word_at(written.unwrap_or(failure.error.span()), word);
    let clues = whereabouts::of(evidence, case, undefined);
    let headline = clues.headline.unwrap_or_else(|| undefined.to_string());
    let mut finding = Diagnostic::new(ID, Severity::Error, span, format!("{headline}, so {} fails", case.task_name()));
    finding.label = Some(format!("read by {}", reader(failure.kind))).filter(|_| written.is_none());
    finding.related.extend(chain(undefined, failure));
    finding.related.extend(clues.notes);
    finding.help = clues.help;
    finding
}

fn reader(kind: FailureKind) -> &'static str {
    match kind {
        FailureKind::Condition => "a condition",
        FailureKind::Loop => "the loop",
        FailureKind::Template => "the template",
        _ => "an argument",
    }
}

/// The variables between the undefined name and the task, and the place that reads the last of them.
fn chain(undefined: &Undefined, failure: &Failure) -> Vec<Related> {
    let link =
        |pair: &[(_, Span)]| Related { span: pair[1].1, message: format!("`{}` reads `{}`", pair[1].0, pair[0].0) };
    let last = undefined.through.last().map(|(name, _)| Related {
        span: failure.error.span(),
        message: format!("{} reads `{name}`", reader(failure.kind)),
    });
    undefined.through.windows(2).map(link).chain(last).filter(|note| !note.span.is_nowhere()).collect()
}
