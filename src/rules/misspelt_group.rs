//! A group or host that is not in the inventory, beside one of nearly that name that is.

use arcstr::ArcStr;
use itertools::Itertools;

use super::evidence::names::{nearly_identical, related};
use super::evidence::{Evidence, Vacancy, mentions};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::inventory::{GroupId, HostId};
use crate::playbook::Task;
use crate::source::Span;

pub const ID: &str = "misspelt-group";

/// A group that has hosts, or a host.
struct Meant {
    name: ArcStr,
    origin: Span,
    hosts: Vec<HostId>,
}

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let is_undeclared = |vacancy: &&Vacancy| evidence.trace.inventory.find_group(&vacancy.name).is_none();
    for vacancy in evidence.vacancies().iter().filter(is_undeclared) {
        let name = vacancy.name.as_str();
        let Some(meant) = group_meant(evidence, vacancy).or_else(|| host_meant(evidence, name)) else { continue };
        if renames(evidence, vacancy, &meant) || lists_both(vacancy, &meant) {
            continue;
        }
        if findings.has(name) || !findings.points_to(vacancy.written) && !evidence.texts.declares_group(name) {
            let warning = || warning(name, evidence.word_at(vacancy.written, name), &meant);
            findings.of(name, warning).on(meant.hosts).noting([vacancy.victim()]);
        }
    }
}

/// The play is there to put the hosts of an old group into the new one.
fn renames(evidence: &Evidence, vacancy: &Vacancy, meant: &Meant) -> bool {
    let fills = |task: &Task| {
        matches!(task.module.as_str(), "add_host" | "group_by") && mentions(&task.args.value.text(), &meant.name)
    };
    vacancy.case.is_none() && evidence.tasks_of(vacancy.play).iter().any(|task| fills(task))
}

/// The pattern takes either spelling, so the hosts are not missed.
fn lists_both(vacancy: &Vacancy, meant: &Meant) -> bool {
    let terms = vacancy.play.pattern.one_or_many().iter().map(|terms| terms.text()).join(",");
    vacancy.case.is_none()
        && [&*vacancy.name, &*meant.name].iter().all(|name| terms.split([',', ':']).any(|term| term.trim() == *name))
}

fn group_meant(evidence: &Evidence, vacancy: &Vacancy) -> Option<Meant> {
    let inventory = &evidence.trace.inventory;
    let filled =
        || inventory.public_groups().filter(|id| *id != GroupId::UNGROUPED && !inventory.members(*id).is_empty());
    let is_slip = |id: &GroupId| nearly_identical(&vacancy.name, &inventory.group(*id).name);
    let is_forgotten = |id: &GroupId| related(&vacancy.name, &inventory.group(*id).name) && is_idle(evidence, *id);
    let id = filled().find(is_slip).or_else(|| filled().find(is_forgotten))?;
    let group = inventory.group(id);
    Some(Meant { name: group.name.clone(), origin: group.origin, hosts: inventory.members(id).to_vec() })
}

fn host_meant(evidence: &Evidence, name: &str) -> Option<Meant> {
    let inventory = &evidence.trace.inventory;
    let lacks_domain = |host: &str| {
        name.ends_with(char::is_numeric) && host.strip_prefix(name).is_some_and(|domain| domain.starts_with('.'))
    };
    let is_meant = |host: &str| nearly_identical(name, host) || lacks_domain(host);
    let id = evidence.sample(inventory.hosts()).find(|id| is_meant(evidence.host_name(*id)))?;
    Some(Meant { name: inventory.host(id).name.clone(), origin: inventory.host(id).origin, hosts: vec![id] })
}

/// The inventory declares the group, and nothing else names it or a group around it.
fn is_idle(evidence: &Evidence, id: GroupId) -> bool {
    let group = evidence.trace.inventory.group(id);
    evidence.run.inventory.find_group(&group.name).is_some()
        && group.parents.iter().all(|parent| *parent == GroupId::ALL)
        && evidence.texts.loaded_mentions(&group.name).all(|mention| mention.file.id == group.origin.file)
}

fn warning(name: &str, span: Span, meant: &Meant) -> Diagnostic {
    let message = format!("the inventory has no `{name}`, but it has `{}`", meant.name);
    let count = meant.hosts.len();
    Diagnostic::new(ID, Severity::Warning, span, message)
        .with_label("matches no host")
        .with_related(
            meant.origin,
            format!("`{}` matches {count} host{}", meant.name, if count == 1 { "" } else { "s" }),
        )
        .with_help(format!("did you mean `{}`? If `{name}` is optional, declare it as an empty group", meant.name))
}
