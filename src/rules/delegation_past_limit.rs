//! A loop over the play's own group delegates to hosts that the limit excludes.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::{Evidence, mentions};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::inventory::HostId;
use crate::playbook::{Keyword, Task};
use crate::trace::{FrameKind, Step};
use crate::value::{Name, Value};

pub const ID: &str = "delegation-past-limit";

/// Modules that leave their host as it is, apart from those whose names end in `_facts` or `_info`.
const OBSERVERS: [&str; 14] = [
    "add_host",
    "assert",
    "debug",
    "fail",
    "fetch",
    "find",
    "getent",
    "include_vars",
    "ping",
    "set_fact",
    "setup",
    "slurp",
    "stat",
    "wait_for",
];

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let (trace, inventory) = (evidence.trace, &evidence.trace.inventory);
    let Some(limit) = &evidence.run.options.limit else { return };
    let select = |pattern: &str| -> FxHashSet<HostId> {
        inventory.select(pattern, evidence.semantics()).map(|it| it.hosts.into_iter().collect()).unwrap_or_default()
    };
    let allowed = select(limit);
    for step in trace.steps.iter().filter(|step| may_change(&step.task) && delegates_to_its_item(step)) {
        let pattern = &trace.plays[step.play].pattern;
        let peers = select(&pattern.one_or_many().iter().map(Value::text).join(","));
        let delegates = step
            .outcomes
            .iter()
            .flat_map(|outcome| &outcome.delegates)
            .filter_map(|name| inventory.find_host(name.as_str()?));
        let excluded = delegates.filter(|host| peers.contains(host) && !allowed.contains(host)).collect_vec();
        let Some((first, case)) = excluded.first().zip(evidence.cases(step).next()) else { continue };
        let message =
            format!("{} acts on {}, which the limit leaves out", case.task_name(), evidence.host_name(*first));
        let warning = || {
            Diagnostic::new(ID, Severity::Warning, step.task.span, message)
                .with_label("`--limit` does not apply to `delegate_to`")
                .with_help("loop over `ansible_play_hosts`, which holds only the hosts within the limit")
        };
        findings.of(step.task.span, warning).on(excluded);
    }
}

fn may_change(task: &Task) -> bool {
    let module = task.module.as_str();
    let observes = OBSERVERS.contains(&module)
        || module.ends_with("_facts")
        || module.ends_with("_info")
        || module == "wait_for_connection";
    !observes && !task.changed_when.iter().any(|field| field.value.as_flag() == Some(false))
}

/// Its `delegate_to` names the variable of its own loop, of an include's, or one that such an include hands down.
fn delegates_to_its_item(step: &Step) -> bool {
    let Some(delegate) = step.frame.settings(&step.task, Keyword::DelegateTo).next() else { return false };
    let own = step
        .outcomes
        .iter()
        .flat_map(|outcome| outcome.items.first())
        .flat_map(|item| &item.locals)
        .map(|(name, _)| *name);
    let outer = step.frame.ancestors().flat_map(|frame| match &frame.kind {
        FrameKind::Include { task, item, .. } if !item.is_empty() => {
            item.names.keys().chain(task.keywords.vars.iter().flat_map(|vars| vars.names.keys())).copied().collect()
        }
        _ => Vec::<Name>::new(),
    });
    own.chain(outer).any(|name| mentions(&delegate.value.text(), name.as_str()))
}
