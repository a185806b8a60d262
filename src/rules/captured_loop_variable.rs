//! A variable that an include's loop hands down is rendered with the item of an inner loop.

use super::evidence::{Case, Change, Evidence, mentions};
use super::findings::Findings;
use crate::definition::Definition;
use crate::diagnostic::{Diagnostic, Severity};
use crate::playbook::Task;
use crate::trace::{FrameKind, Step};
use crate::value::{Name, Value};

pub const ID: &str = "captured-loop-variable";

/// A variable that is written in terms of an outer loop's item.
struct Handed<'a> {
    include: &'a Task,
    name: Name,
    definition: &'a Definition,
    loop_variable: Name,
    item: &'a Value,
}

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    for step in &evidence.trace.steps {
        for handed in captured(evidence, step) {
            if findings.has(handed.definition.origin) {
                continue;
            }
            let Some(change) = evidence.cases(step).find_map(|case| change(evidence, case, &handed)) else { continue };
            let Handed { name, loop_variable, .. } = handed;
            let message =
                format!("`{name}` is rendered with the `{loop_variable}` of an inner loop, and not with the include's");
            let warning = || {
                Diagnostic::new(ID, Severity::Warning, handed.definition.origin, message)
                    .with_label(format!("meant to be rendered with {}", handed.item.shown()))
                    .with_related(handed.include.span, "this is the outer loop")
                    .with_help("give one of the loops its own `loop_var` under `loop_control`")
            };
            findings.of(handed.definition.origin, warning).changing(evidence, &change);
        }
    }
}

/// The variables of the includes around a step whose loop variable is bound again further in.
fn captured<'a>(evidence: &Evidence<'a>, step: &'a Step) -> Vec<Handed<'a>> {
    let own = step.outcomes.iter().flat_map(|outcome| outcome.items.first()).filter_map(|item| item.locals.first());
    let (mut rebound, mut found): (Vec<Name>, _) = (own.map(|(name, _)| *name).take(1).collect(), Vec::new());
    for frame in step.frame.ancestors() {
        let FrameKind::Include { task, item, .. } = &frame.kind else { continue };
        let Some((loop_variable, item)) = item.names.first() else { continue };
        if rebound.contains(loop_variable) {
            let variables = task.keywords.vars.iter().flat_map(|vars| &vars.names).filter(|(name, definition)| {
                evidence.trace.read.contains_key(&(**name, definition.origin))
                    && definition.value.needs_rendering()
                    && mentions(&definition.value.text(), loop_variable.as_str())
            });
            let (loop_variable, item) = (*loop_variable, &item.value);
            found.extend(variables.map(|(name, definition)| Handed {
                include: task,
                name: *name,
                definition,
                loop_variable,
                item,
            }));
        }
        rebound.push(*loop_variable);
    }
    found
}

fn change<'a>(evidence: &Evidence<'a>, case: Case<'a>, handed: &Handed) -> Option<Change<'a>> {
    let view = evidence.view(case);
    view.bindings(handed.name).next().filter(|winner| winner.origin == handed.definition.origin)?;
    let meant = view.with_locals(&[(handed.loop_variable, handed.item.clone())], || view.get(handed.name)).ok()?;
    evidence.change(case, handed.name, meant)
}
