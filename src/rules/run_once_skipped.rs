//! The first host skips a `run_once` task for all, although the condition holds for another.

use super::evidence::{Case, Evidence};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::inventory::HostId;
use crate::trace::{Status, Step};

pub const ID: &str = "run-once-skipped";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let steps = &evidence.trace.steps;
    let is_skipped = |step: &Step| step.outcomes.iter().all(|outcome| outcome.status == Status::Skipped);
    for step in steps.iter().filter(|step| !step.bystanders.is_empty() && is_skipped(step)) {
        let Some((case, field)) =
            evidence.cases(step).flat_map(Case::passes).find_map(|it| Some((it, it.false_condition()?)))
        else {
            continue;
        };
        let would_run = |host: &HostId| {
            let view = evidence.view(Case { host: *host, ..case });
            let truths = || case.conditions().map(|it| (it.span == field.span, view.condition(&it.value)));
            truths().all(|(is_own, truth)| truth.is_ok_and(|it| it.is_true() || !is_own && !it.is_false()))
                && comes_to(evidence, step, *host)
        };
        let Some(host) = evidence.sample(step.bystanders.iter().copied()).find(would_run) else { continue };
        if steps.iter().any(|other| other.task.span == step.task.span && other.play == step.play && !is_skipped(other))
        {
            continue;
        }
        let (first, other) = (evidence.host_name(case.host), evidence.host_name(host));
        let message = format!("{} runs on no host, although its condition holds on {other}", case.task_name());
        let warning = || {
            Diagnostic::new(ID, Severity::Warning, field.span, message)
                .with_label(format!("false on {first}, which `run_once` lets decide for all"))
                .with_help("drop `run_once`, and choose the host in the condition: `inventory_hostname == groups['x'] | first`")
        };
        findings.of(field.span, warning).on([host]).noting([case.note("has `run_once`")]);
    }
}

/// The host has entered every include around the step.
fn comes_to(evidence: &Evidence, step: &Step, host: HostId) -> bool {
    let mut outcomes = step.frame.include_times().map(|time| evidence.trace.step_at(time)?.outcome_of(host));
    outcomes.all(|outcome| outcome.is_some_and(|outcome| outcome.status == Status::Ran))
}
