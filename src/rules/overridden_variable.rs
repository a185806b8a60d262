//! A value that is set for a host or a task, and that something less particular replaces before anything reads it.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Supplied, mentions, task_texts, writer_of};
use super::findings::Findings;
use crate::definition::Level;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::inventory::GroupId;
use crate::source::{FileId, Span};
use crate::value::Name;
use crate::vars::Binding;

pub const ID: &str = "overridden-variable";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let losers = losers(evidence).into_iter().into_group_map_by(|loser| loser.name);
    let winners =
        evidence.trace.read.iter().filter(|((name, origin), _)| losers.contains_key(name) && !origin.is_nowhere());
    let winners: FxHashMap<_, _> = winners.collect();
    for ((name, origin), _) in
        winners.into_iter().sorted_by_key(|((name, origin), time)| (**time, name.as_str(), origin.line))
    {
        report(evidence, findings, *name, *origin, &losers[name]);
    }
}

/// The inventory's definitions, and those of blocks and tasks, that nothing reads.
fn losers(evidence: &Evidence) -> Vec<Supplied> {
    let written = evidence.trace.store.written_names();
    let scopes = evidence.trace.steps.iter().filter(|_| !written.is_empty()).flat_map(|step| step.scope.layers());
    let of_tasks = Supplied::all_in(scopes.filter(|layer| matches!(layer.level, Level::BlockVars | Level::TaskVars)));
    let of_tasks = of_tasks.into_iter().filter(|it| !evidence.trace.read.contains_key(&(it.name, it.origin)));
    evidence.unread_inputs().iter().copied().filter(|it| it.level != Level::ExtraVars).chain(of_tasks).collect()
}

fn report(evidence: &Evidence, findings: &mut Findings, name: Name, origin: Span, losers: &[Supplied]) {
    let lost = |view: &crate::vars::View| {
        let winner = view.bindings(name).next()?;
        let loser = view.bindings(name).skip(1).find(|lower| losers.iter().any(|it| it.origin == lower.origin))?;
        let is_derived = || {
            let writer = writer_of(evidence.trace, &winner, view.host?)?;
            Some(task_texts(&writer.step.task).into_iter().any(|text| mentions(text, name.as_str())))
        };
        let is_lost = is_surprise(evidence, name, &winner, &loser) && is_derived() != Some(true);
        is_lost.then(|| (winner.level, loser.origin, loser.level, loser.value.into_owned()))
    };
    let Some(change) = evidence.first_change(name, origin, |_, view| Some(lost(view)?.3)) else { return };
    let view = evidence.view(change.case);
    let Some((level, lost_at, lost_level, value)) = lost(&view) else { return };
    let message = format!(
        "`{name}` is set to {} in {}, and replaced by {} before anything reads it",
        value.shown(),
        lost_level.name(),
        level.name()
    );
    let help = match level {
        Level::RoleVars => "move the role's value to `defaults/`, which the inventory can override",
        Level::SetFact | Level::IncludeVars => "set it only if it is undefined, or use another name",
        _ => {
            "remove one of the two, or keep the general value in `group_vars/all` and the particular one in `group_vars`"
        }
    };
    let writer = view.bindings(name).next().and_then(|winner| writer_of(evidence.trace, &winner, change.case.host));
    let winner = evidence.definition(&view, name).unwrap_or(Related { span: origin, message: "this wins".into() });
    let finding =
        findings.of((name, origin), || Diagnostic::new(ID, Severity::Warning, lost_at, message).with_help(help));
    finding.noting([winner]).noting(writer.map(|writer| writer.note("replaces it")));
    finding.changing(evidence, &change);
}

/// The winner is not the next rung of the intended ladder: defaults, group, host, extra vars.
fn is_surprise(evidence: &Evidence, name: Name, winner: &Binding, loser: &Binding) -> bool {
    let of_all = evidence.trace.inventory.group(GroupId::ALL).vars.names.get(&name);
    match winner.level {
        Level::InventoryGroupVarsAll | Level::PlaybookGroupVarsAll => {
            loser.level == Level::InventoryGroup && of_all.is_none_or(|general| general.origin != loser.origin)
        }
        Level::RoleVars => !serves_other_roles(evidence, name, winner, loser),
        Level::PlayVars | Level::VarsFiles => true,
        Level::IncludeVars | Level::SetFact => winner.guard.is_certain(),
        _ => false,
    }
}

/// A value for all hosts, which a role outside this run reads, is not meant for the one role that has its own.
fn serves_other_roles(evidence: &Evidence, name: Name, winner: &Binding, loser: &Binding) -> bool {
    let own = evidence.sources().get(winner.origin.file);
    let Some(role) = own.path.ancestors().find(|folder| folder.ends_with("vars")).and_then(Path::parent) else {
        return false;
    };
    let is_of_other_role =
        |file: &Path| !file.starts_with(role) && role.parent().is_some_and(|roles| file.starts_with(roles));
    let is_loaded = |file: FileId| evidence.texts.loaded.iter().any(|loaded| loaded.id == file);
    matches!(loser.level, Level::InventoryGroupVarsAll | Level::PlaybookGroupVarsAll)
        && evidence.texts.mentions(name.as_str()).any(|mention| {
            !mention.defines()
                && !mention.is_prose()
                && is_of_other_role(&mention.file.path)
                && !is_loaded(mention.file.id)
        })
}
