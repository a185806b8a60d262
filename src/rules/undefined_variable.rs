//! A task fails on a variable, key, fact or group that is not there.

mod whereabouts;

use arcstr::ArcStr;

use super::evidence::{Case, Evidence, missing_word};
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
        let cause = cause(evidence, case, failure, undefined);
        let finding = findings.of(cause, || describe(evidence, case, failure, undefined));
        finding.on(evidence.peers(case)).noting([case.note("fails on it")]);
    }
}

/// Failures with an equal one are one finding.
#[derive(Hash)]
enum Cause {
    Variable(ArcStr),
    Key(ArcStr, ArcStr),
    /// The task whose result lacks its usual keys, or the expression that gives nothing.
    Place(Span),
}

/// A result lacks keys because its task is skipped or fails, so all that read it share that task's cause.
fn cause<'a>(evidence: &Evidence<'a>, case: Case<'a>, failure: &Failure, undefined: &Undefined) -> Cause {
    let writer = whereabouts::fruitless_writer(evidence, case, undefined);
    let first = writer.and_then(|writer| writer.outcome.failure.as_ref()?.error.undefined());
    let Undefined { kind, subject, .. } = first.map_or(undefined, |first| first);
    match (kind, writer) {
        (_, Some(writer)) if first.is_none() => Cause::Place(writer.step.task.span),
        (UndefinedKind::Variable, _) => Cause::Variable(subject.clone()),
        (UndefinedKind::Key { key, .. }, _) => Cause::Key(subject.clone(), key.clone()),
        _ => Cause::Place(failure.span),
    }
}

pub fn describe<'a>(evidence: &Evidence<'a>, case: Case<'a>, failure: &Failure, undefined: &Undefined) -> Diagnostic {
    let written = undefined.through.first().map(|(_, span)| *span).filter(|span| !span.is_nowhere());
    let span = evidence.word_at(written.unwrap_or(failure.error.span()), missing_word(undefined));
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
