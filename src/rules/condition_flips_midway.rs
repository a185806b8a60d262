//! A condition on an import, role or block lets its first tasks run, and one of them turns it false for the rest.

use std::sync::Arc;

use super::evidence::{Case, Evidence};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::playbook::Field;
use crate::trace::{Frame, Skip, Status, Step};

pub const ID: &str = "condition-flips-midway";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let steps = &evidence.trace.steps;
    for (index, writer) in steps.iter().enumerate().filter(|(_, step)| writes(step)) {
        for case in evidence.cases(writer) {
            let inherited = writer.frame.inherited.iter().enumerate();
            for (depth, field) in
                inherited.flat_map(|(depth, keywords)| keywords.when.iter().map(move |field| (depth, field)))
            {
                let rest = steps[index + 1..]
                    .iter()
                    .filter(|later| !later.is_implicit())
                    .take_while(|later| shares_scope(&writer.frame, &later.frame, depth));
                if case.false_condition().is_none_or(|skipping| skipping.span != field.span) {
                    report(evidence, findings, case, field, rest);
                }
            }
        }
    }
}

fn writes(step: &Step) -> bool {
    let sets = ["set_fact", "include_vars", "add_host", "group_by", "setup"].contains(&step.task.module.as_str());
    let acts = || step.outcomes.iter().any(|outcome| outcome.status != Status::Skipped);
    step.task.register.is_some() || (sets || step.task.module.ends_with("facts")) && acts()
}

/// Both frames lie in one use of the import, role or block whose keywords are inherited at `depth`.
fn shares_scope(first: &Frame, second: &Frame, depth: usize) -> bool {
    let owner =
        |frame: &Frame| frame.ancestors().filter(|outer| outer.inherited.len() > depth).last().map(std::ptr::from_ref);
    let is_imported_playbook = depth < first.play.imports.len();
    second.inherited.get(depth).is_some_and(|keywords| Arc::ptr_eq(keywords, &first.inherited[depth]))
        && (is_imported_playbook || owner(first) == owner(second))
}

fn report<'a>(
    evidence: &Evidence<'a>,
    findings: &mut Findings,
    writer: Case<'a>,
    field: &Field,
    rest: impl Iterator<Item = &'a Step>,
) {
    let is_cut = |skip: &Option<Skip>| matches!(skip, Some(Skip::Condition(other)) if other.span == field.span);
    let mut rest = rest.peekable();
    let is_cut_anywhere =
        |step: &&Step| step.outcomes.iter().any(|it| is_cut(&it.skip) || it.items.iter().any(|it| is_cut(&it.skip)));
    let holds = |time| evidence.view_at(writer, time).condition(&field.value).map(|truth| !truth.is_false());
    if !rest.peek().is_some_and(is_cut_anywhere)
        || (holds(writer.step.time), holds(writer.step.time + 1)) != (Ok(true), Ok(false))
    {
        return;
    }
    let (set, cases) =
        (writer.step.task.names_set(), rest.filter(is_cut_anywhere).filter_map(|step| Case::of(step, writer.host)));
    // Several attempts to set one variable are meant to end with the first that succeeds.
    let attempts_too = |case: &Case| case.step.task.names_set().iter().any(|name| set.contains(name));
    let would_run = |case: &Case<'a>| {
        let view = evidence.view(*case);
        !case
            .conditions()
            .any(|other| other.span != field.span && view.condition(&other.value).is_ok_and(|it| it.is_false()))
    };
    let lost: Vec<Case> = cases.filter(would_run).collect();
    let Some(first) = lost.first().filter(|_| !lost.last().is_some_and(attempts_too)) else { return };
    let count = if lost.len() == 1 { "the last task is".into() } else { format!("the last {} tasks are", lost.len()) };
    let message = format!("{count} skipped because an earlier one turns their common condition false");
    let warning = || {
        Diagnostic::new(ID, Severity::Warning, field.span, message)
            .with_label("evaluated again for each task inside")
            .with_help(
                "use `include_tasks` or `include_role`, whose condition is evaluated once, or change the variable last",
            )
    };
    let notes = [writer.note("turns it false"), first.note("is the first to be skipped")];
    findings.of(field.span, warning).on(evidence.peers(writer)).noting(notes);
}
