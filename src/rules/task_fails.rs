//! A task fails on known values, for any reason but an undefined one.

use super::evidence::{Case, Evidence};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::modules::{Failure, FailureKind};
use crate::trace::{Frame, FrameKind, Outcome, Status};
use crate::value::Value;

pub const ID: &str = "task-fails";

/// The failures that stop a host in any real run.
pub fn certain_failures<'a>(evidence: &Evidence<'a>) -> Vec<(Case<'a>, &'a Failure)> {
    let steps = evidence.trace.steps.iter().filter(|step| step.outcomes.iter().any(Outcome::stops_host));
    let cases = steps.flat_map(|step| evidence.cases(step)).filter(|case| case.outcome.stops_host());
    let failed_item = |case: Case<'a>| case.outcome.items.iter().find(|item| item.status == Status::Failed);
    cases.filter_map(|case| Some((Case { item: failed_item(case), ..case }, case.outcome.failure.as_ref()?))).collect()
}

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    for (case, failure) in certain_failures(evidence) {
        if failure.error.undefined().is_none() && failure.kind != FailureKind::Fatal {
            let finding = findings.of(failure.error.span(), || describe(evidence, case, failure));
            finding.on(evidence.peers(case));
            finding.noting((failure.error.span() != case.step.task.span).then(|| case.note("fails on it")));
        }
    }
}

fn describe<'a>(evidence: &Evidence<'a>, case: Case<'a>, failure: &Failure) -> Diagnostic {
    let reason = failure.error.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    let message = format!("{} fails: {reason}", case.task_name());
    let mut finding = Diagnostic::new(ID, Severity::Error, failure.error.span(), message);
    finding.label =
        case.item.and_then(|item| item.locals.first()).map(|(name, item)| format!("`{name}` is {}", item.shown()));
    finding.related = values(evidence, case, failure);
    finding.related.splice(0..0, rescued_failure(evidence, case));
    finding.help = help(failure).map(Into::into);
    finding
}

/// For a task of a `rescue`, the failure that led there.
fn rescued_failure(evidence: &Evidence, case: Case) -> Option<Related> {
    let earlier = evidence.trace.steps.iter().rev().skip_while(|step| step.time >= case.step.time);
    let cause = earlier.filter_map(|step| Case::of(step, case.host)).find(|earlier| earlier.outcome.rescued)?;
    let is_around = |frame: &&Frame| matches!(&frame.kind, FrameKind::Block(block) if !block.rescue.is_empty());
    let block = cause.step.frame.ancestors().find(is_around)?;
    let reason = &cause.outcome.failure.as_ref()?.error;
    let is_within = case.step.frame.ancestors().any(|frame| std::ptr::eq(frame, block));
    is_within.then(|| cause.note(format!("fails first, and leads to the `rescue`: {reason}")))
}

/// The variables of the conditions that lead to the failure.
fn values<'a>(evidence: &Evidence<'a>, case: Case<'a>, failure: &Failure) -> Vec<Related> {
    let task = &case.step.task;
    let that = task.args.value.get("that").unwrap_or_default();
    let checks = || task.until.iter().chain(&task.failed_when);
    let conditions: Vec<&Value> = match failure.kind {
        FailureKind::Fail => case.conditions().map(|field| &field.value).collect(),
        FailureKind::Assert => that.one_or_many().iter().collect(),
        FailureKind::Until | FailureKind::FailedWhen => checks().map(|field| &field.value).collect(),
        _ => case.conditions().chain(checks()).filter(|it| it.span == failure.span).map(|it| &it.value).collect(),
    };
    let has_result = matches!(failure.kind, FailureKind::Until | FailureKind::FailedWhen);
    let view = evidence.view_at(case, case.step.time + u32::from(has_result));
    let is_guilty = |condition: &&Value| {
        failure.kind != FailureKind::Assert || view.condition(condition).is_ok_and(|truth| truth.is_false())
    };
    let trees = conditions.into_iter().filter(is_guilty).map(|condition| view.engine().explain(condition, &view));
    let argument =
        task.arg_spans.iter().find(|(_, span)| *span == failure.span && failure.kind == FailureKind::Argument);
    let names = argument.and_then(|(name, _)| task.args.value.get(name)).map(|text| view.engine().names(&text, false));
    let of_argument = names.into_iter().flatten().filter_map(|name| evidence.definition(&view, name));
    let mut notes: Vec<_> = trees.flat_map(|tree| evidence.definitions(&view, &tree)).chain(of_argument).collect();
    notes.dedup();
    notes
}

fn help(failure: &Failure) -> Option<&'static str> {
    match failure.kind {
        FailureKind::Fail | FailureKind::Assert => {
            Some("the playbook refuses these inputs; `playsim why` shows each value")
        }
        _ if failure.is_non_boolean_condition() => {
            Some("say what is meant, as in `x | length > 0`, `x is not none` or `x | bool`")
        }
        _ => None,
    }
}
