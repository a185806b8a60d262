//! Two handlers of a play have one name and do different things, so that one of them never runs.

use std::sync::Arc;

use itertools::Itertools;

use super::evidence::{Case, Evidence, mentions};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::playbook::{Node, Role, Task};
use crate::trace::{Status, Step};
use crate::value::{Value, fingerprint_of};

pub const ID: &str = "shadowed-handler";

struct Handler<'a> {
    task: &'a Arc<Task>,
    role: Option<&'a Role>,
}

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    for steps in evidence.trace.steps.chunk_by(|left, right| left.play == right.play) {
        let ran = steps.iter().filter(|step| step.frame.in_handlers).unique_by(|step| step.task.span).collect_vec();
        let handlers = if ran.is_empty() { Vec::new() } else { handlers(steps) };
        for step in ran.iter().filter(|step| step.task.name.as_ref().is_some_and(|name| !name.value.needs_rendering()))
        {
            let winner = Handler { task: &step.task, role: step.frame.role().map(|used| &*used.role) };
            let is_skipped = step.outcomes.iter().all(|outcome| outcome.status == Status::Skipped);
            let is_lost = |other: &&Handler| {
                other.task.name.as_ref().is_some_and(|name| name.value == step.name)
                    && ran.iter().all(|step| step.task.span != other.task.span)
                    && (other.deed() != winner.deed() || is_skipped && other.task.keywords.when.is_empty())
            };
            for loser in handlers.iter().filter(is_lost) {
                let Some(notifier) = notifier(evidence, steps, loser, &step.name) else { continue };
                let message = format!("this handler never runs, since another is named {} too", step.name.shown());
                let warning = || {
                    Diagnostic::new(ID, Severity::Warning, loser.task.span, message)
                        .with_help("rename one, or let both `listen` to one topic")
                };
                let instead = Related { span: step.task.span, message: "this one runs instead".into() };
                findings
                    .of(loser.task.span, warning)
                    .on(evidence.peers(notifier))
                    .noting([instead, notifier.note("notifies it")]);
            }
        }
    }
}

/// Those of the play, and of each role that it runs.
fn handlers(steps: &[Step]) -> Vec<Handler<'_>> {
    fn collect<'a>(nodes: &'a [Node], role: Option<&'a Role>, all: &mut Vec<Handler<'a>>) {
        for node in nodes {
            match node {
                Node::Task(task) => all.push(Handler { task, role }),
                Node::Block(block) => collect(&block.block, role, all),
            }
        }
    }
    let mut all = Vec::new();
    collect(&steps[0].frame.play.handlers, None, &mut all);
    let roles =
        steps.iter().filter_map(|step| step.frame.role()).map(|used| &used.role).unique_by(|role| Arc::as_ptr(role));
    roles.for_each(|role| collect(&role.handlers, Some(role), &mut all));
    all
}

impl Handler<'_> {
    /// Stands for what it does, with the values that its role gives to the variables in it.
    fn deed(&self) -> u64 {
        let texts = [Some(&self.task.args), self.task.repeat.as_ref().map(|repeat| &repeat.source)];
        let texts = texts.into_iter().flatten().map(|field| arguments(&field.value)).collect_vec();
        let files = self.role.iter().flat_map(|role| role.defaults.iter().chain(&role.vars));
        let variables = files
            .flat_map(|file| &file.names)
            .filter(|(name, _)| texts.iter().any(|text| mentions(text, name.as_str())));
        let values = variables.map(|(_, definition)| definition.value.repr()).collect_vec();
        let family = if self.task.module.starts_with("systemd") { "service" } else { &self.task.module };
        fingerprint_of((family, &texts, values))
    }
}

/// As text, in which neither the order of a map nor the spelling of a flag counts.
fn arguments(value: &Value) -> String {
    let plain = |item: &Value| item.as_flag().map_or_else(|| item.text().into_owned(), |flag| flag.to_string());
    let entries = value.as_map().map(|map| map.iter().map(|(key, item)| format!("{} {}", key.text(), plain(item))));
    entries.map_or_else(|| value.repr(), |entries| entries.sorted().join(" "))
}

/// A task that means the loser, since it belongs to the same role, or to none as well.
fn notifier<'a>(evidence: &Evidence<'a>, steps: &'a [Step], loser: &Handler, name: &Value) -> Option<Case<'a>> {
    let own =
        steps.iter().filter(|step| step.frame.role().map(|used| &used.role.path) == loser.role.map(|role| &role.path));
    own.flat_map(|step| evidence.cases(step))
        .find(|case| case.outcome.notifies.iter().any(|sent| name.as_str() == Some(sent)))
}
