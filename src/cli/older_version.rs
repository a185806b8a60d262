//! Failures that may come only from imitating a newer Ansible than the project is run with.

use rustc_hash::FxHashSet;

use super::{Project, Simulation};
use crate::diagnostic::Severity;
use crate::load::lenient_alternative;
use crate::modules::{Failure, FailureKind};
use crate::report::Imitated;
use crate::semantics::Version;
use crate::source::Span;
use crate::trace::{Outcome, Trace};

/// If the version was only inferred, tries an older one, and names it in the errors that it does not give.
pub fn offer(project: &Project, Simulation { trace, findings }: &mut Simulation) {
    let failing = tasks_with(trace, is_refused_expression);
    if failing.is_empty() || project.inputs.ansible.is_some() {
        return;
    }
    let Some(version) = lenient_alternative(project.ansible.version, project.sources()) else { return };
    // The older version takes any value as a condition, so the commonest case needs no second run.
    let cured = match tasks_with(trace, is_non_boolean_condition) {
        conditions if conditions == failing => failing,
        _ => &failing & &tasks_that_pass(project, version),
    };
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
        if finding.related.iter().map(|note| note.span).chain([finding.span]).any(|place| cured.contains(&place)) {
            let remedy = finding.help.take().map(|help| format!("{help}; ")).unwrap_or_default();
            let offer = format!("Ansible {version} does not fail here, so add `--ansible {version}` if you use that");
            finding.help = Some(remedy + &offer);
        }
    }
}

fn tasks_that_pass(project: &Project, version: Version) -> FxHashSet<Span> {
    let trace = project.under(Imitated { version, reason: String::new() }).trace();
    &tasks_with(&trace, |_| true) - &tasks_with(&trace, Outcome::stops_host)
}

fn is_non_boolean_condition(outcome: &Outcome) -> bool {
    outcome.stops_host() && outcome.failure.as_ref().is_some_and(Failure::is_non_boolean_condition)
}

/// What a playbook asks for itself, or lacks a variable for, is not worth a second run.
fn is_refused_expression(outcome: &Outcome) -> bool {
    let failure = outcome.failure.as_ref().filter(|_| outcome.stops_host());
    failure.is_some_and(|failure| {
        !matches!(failure.kind, FailureKind::Fail | FailureKind::Missing) && failure.error.undefined().is_none()
    })
}

fn tasks_with(trace: &Trace, is_sought: impl Fn(&Outcome) -> bool) -> FxHashSet<Span> {
    trace.steps.iter().filter(|step| step.outcomes.iter().any(&is_sought)).map(|step| step.task.span).collect()
}
