//! It is unknown whether a task runs, but if it does, it fails on a variable that is evidently a mistake.

use rustc_hash::FxHashMap;

use super::evidence::{Case, Evidence};
use super::findings::Findings;
use super::undefined_variable;
use crate::diagnostic::{Diagnostic, Severity, near_miss};
use crate::playbook::Keyword;
use crate::trace::{Frame, FrameKind, Outcome, Status, Step};
use crate::value::{Name, UndefinedKind};

pub const ID: &str = "fails-if-run";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let is_doomed = |outcome: &Outcome| outcome.status == Status::Maybe && outcome.failure.is_some();
    let steps = evidence.trace.steps.iter().filter(|step| step.outcomes.iter().any(is_doomed));
    let steps = steps.filter(|step| !provides_for_failure(step));
    let mut verdicts = FxHashMap::default();
    for case in steps.flat_map(|step| evidence.cases(step)).filter(|case| is_doomed(case.outcome)) {
        let Some((failure, doubt)) = case.outcome.failure.as_ref().zip(case.outcome.undecided.as_ref()) else {
            continue;
        };
        let Some(undefined) = failure.error.undefined().filter(|it| it.kind == UndefinedKind::Variable) else {
            continue;
        };
        let name = undefined.subject.as_str();
        if *verdicts.entry(name).or_insert_with(|| is_mistake(evidence, case, name)) {
            let note = || {
                let finding = undefined_variable::describe(evidence, case, failure, undefined);
                let message = format!("{} if it runs, which depends on {}", finding.message, doubt.cause);
                Diagnostic { rule: ID, severity: Severity::Note, message, ..finding }
            };
            findings.of(name, note).on(evidence.peers(case)).noting([case.note("reads it")]);
        }
    }
}

fn provides_for_failure(step: &Step) -> bool {
    let rescues = |frame: &Frame| matches!(&frame.kind, FrameKind::Block(block) if !block.rescue.is_empty());
    step.frame.settings(&step.task, Keyword::IgnoreErrors).next().is_some() || step.frame.ancestors().any(rescues)
}

/// It is no input of an optional feature, and no task sets it under a doubt that may be the same one.
fn is_mistake<'a>(evidence: &Evidence<'a>, case: Case<'a>, name: &str) -> bool {
    let trace = evidence.trace;
    let is_slip = || near_miss(name, evidence.view(case).names().into_iter().map(Name::as_str)).is_some();
    let is_out_of_scope = || evidence.texts.loaded_mentions(name).any(|it| it.defines() && it.before().is_empty());
    !name.starts_with("ansible_")
        && !trace.store.written_names().iter().any(|written| written.as_str() == name)
        && (name == "item" || is_out_of_scope() || is_slip())
}
