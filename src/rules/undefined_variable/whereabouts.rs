//! Where a missing value would have come from.

use arcstr::ArcStr;
use itertools::Itertools;

use crate::diagnostic::{Related, near_miss};
use crate::inventory::HostId;
use crate::modules::FailureKind;
use crate::playbook::{Keyword, Node, Task};
use crate::rules::evidence::{Case, Evidence, root_variable, writer_of};
use crate::source::{SourceFile, Span};
use crate::trace::{Omitted, Status, Step};
use crate::value::{Name, Undefined, UndefinedKind};
use crate::vars::{is_gathered_fact, may_be_fact};

const MOST_DEFINITIONS: usize = 3;

#[derive(Default)]
pub struct Clues {
    /// Says more than "`x` is undefined".
    pub headline: Option<String>,
    pub notes: Vec<Related>,
    pub help: Option<String>,
}

impl Clues {
    fn new(notes: impl IntoIterator<Item = Related>, help: impl Into<String>) -> Self {
        Self { headline: None, notes: notes.into_iter().collect(), help: Some(help.into()) }
    }

    fn headed(self, headline: String) -> Self {
        Self { headline: Some(headline), ..self }
    }
}

fn note(span: Span, message: impl Into<String>) -> Related {
    Related { span, message: message.into() }
}

struct Search<'e, 'a> {
    evidence: &'e Evidence<'a>,
    case: Case<'a>,
    /// The host that lacks the value, which `hostvars` may have named.
    host: HostId,
}

pub fn of<'a>(evidence: &Evidence<'a>, case: Case<'a>, undefined: &Undefined) -> Clues {
    let asked = undefined.host.as_ref().and_then(|name| evidence.trace.inventory.find_host(name));
    let search = Search { evidence, case, host: asked.unwrap_or(case.host) };
    let subject = undefined.subject.as_str();
    match &undefined.kind {
        UndefinedKind::Variable if is_gathered_fact(subject) => search.fact(subject),
        UndefinedKind::Variable => search.variable(Name::new(subject)),
        UndefinedKind::Key { key, .. } if subject == "groups" => search.group(key),
        UndefinedKind::Key { key, siblings } if subject.trim_end_matches(['\'', ']']).ends_with("ansible_facts") => {
            search.sibling(key, siblings).unwrap_or_else(|| search.fact(key))
        }
        UndefinedKind::Key { key, siblings } => match fruitless_writer(evidence, case, undefined) {
            Some(writer) => search.fruitless(writer, root_variable(subject)),
            None => search.key(root_variable(subject), key, siblings),
        },
        _ => Clues::default(),
    }
}

/// For a key that a registered result lacks: its task, if that is skipped or fails before its module runs.
pub fn fruitless_writer<'a>(evidence: &Evidence<'a>, case: Case<'a>, undefined: &Undefined) -> Option<Case<'a>> {
    let UndefinedKind::Key { .. } = undefined.kind else { return None };
    let name = root_variable(&undefined.subject);
    let writer = writer_of(evidence.trace, &evidence.view(case).bindings(name).next()?, case.host)?;
    let failed_early = writer.outcome.failure.as_ref().is_some_and(|failure| {
        matches!(
            failure.kind,
            FailureKind::Condition | FailureKind::Loop | FailureKind::Argument | FailureKind::Template
        )
    });
    let is_fruitless =
        writer.outcome.status == Status::Skipped || writer.outcome.status == Status::Failed && failed_early;
    (is_fruitless && writer.step.task.register.is_some_and(|(registered, _)| registered == name)).then_some(writer)
}

impl Search<'_, '_> {
    fn variable(&self, name: Name) -> Clues {
        let sets = |task: &Task| task.names_set().contains(&name);
        let nearby = || self.near_variable(name);
        (self.left_out(&sets, &format!("sets `{name}`")))
            .or_else(|| self.skipped_writer(&sets, name))
            .or_else(|| self.on_another_host(name))
            .or_else(|| self.outside_hostvars(name))
            .or_else(|| self.defined_elsewhere(name))
            .or_else(nearby)
            .or_else(|| may_be_fact(name.as_str()).then(|| self.fact(name.as_str())))
            .unwrap_or_else(|| {
                Clues::new([], format!("supply it in the inventory or with `-e {name}=…`, or give it a default"))
                    .headed(format!("`{name}` is an input that nothing in the project sets"))
            })
    }

    /// A task that the tags or `--start-at-task` took out of the run.
    fn left_out(&self, is_wanted: &dyn Fn(&Task) -> bool, deed: &str) -> Option<Clues> {
        let earlier = self.evidence.trace.omissions.iter().filter(|omission| omission.time <= self.case.step.time);
        earlier.rev().find_map(|omission| match (&omission.node, &omission.reason) {
            (Node::Task(task), Omitted::Tags(_)) if is_wanted(task) => Some(Clues::new(
                [note(task.span, format!("this {deed}, but the tags leave it out"))],
                "tag it `always`, or give it the tags of the tasks that need it",
            )),
            (Node::Task(task), Omitted::BeforeStartAtTask) if is_wanted(task) => Some(Clues::new(
                [note(task.span, format!("this {deed}, but comes before the task to start at"))],
                "start at an earlier task",
            )),
            _ => None,
        })
    }

    fn skipped_writer(&self, sets: &dyn Fn(&Task) -> bool, name: Name) -> Option<Clues> {
        let earlier = self.evidence.trace.steps.iter().filter(|step| step.time < self.case.step.time);
        let cases = earlier.filter(|step| sets(&step.task)).filter_map(|step| Case::of(step, self.host));
        let skipped = cases.filter(|case| case.outcome.status == Status::Skipped).collect_vec();
        let notes = skipped
            .iter()
            .take(MOST_DEFINITIONS)
            .map(|case| case.note(format!("would set it, but {}", case.skip_reason())));
        (!skipped.is_empty())
            .then(|| Clues::new(notes, format!("give `{name}` a default, or read it under the same condition")))
    }

    fn on_another_host(&self, name: Name) -> Option<Clues> {
        let (host, step) = self.evidence.written_elsewhere(name, self.case.step.time, |host| host != self.host)?;
        let host = self.evidence.host_name(host);
        Some(Clues::new(
            [note(step.task.span, format!("this sets it, but only on {host}"))],
            format!("read `hostvars['{host}'].{name}`, or set it on this host too"),
        ))
    }

    fn outside_hostvars(&self, name: Name) -> Option<Clues> {
        let own = self.evidence.view(self.case).bindings(name).next()?;
        Some(Clues::new(
            [note(own.origin, format!("it is set here ({}), where `hostvars` does not find it", own.level.name()))],
            "set it in the inventory or with `set_fact`, for the host that is asked",
        ))
    }

    fn defined_elsewhere(&self, name: Name) -> Option<Clues> {
        let definitions = self.evidence.texts.definitions(name.as_str()).take(MOST_DEFINITIONS);
        let notes = definitions.map(|found| note(found.span(), self.why_unseen(name, found.file)));
        let notes = notes.collect_vec();
        (!notes.is_empty())
            .then(|| Clues::new(notes, format!("set `{name}` where this task sees it, or give it a default")))
    }

    fn why_unseen(&self, name: Name, file: &SourceFile) -> String {
        let parts = file.path.iter().rev().map(|part| part.to_string_lossy()).collect_vec();
        let (inventory, host) = (&self.evidence.trace.inventory, self.evidence.host_name(self.host));
        let owner = parts.iter().position(|part| part == "group_vars").and_then(|at| parts.get(at.checked_sub(1)?));
        let group = owner.map(|name| name.trim_end_matches(".yml").trim_end_matches(".yaml"));
        let sets_it_later = |step: &Step| {
            step.time > self.case.step.time && step.task.span.file == file.id && step.task.names_set().contains(&name)
        };
        let is_in_role = file.path.ancestors().nth(2).is_some_and(|folder| {
            folder.parent().is_some_and(|roles| roles.ends_with("roles")) || parts[1] == "defaults"
        });
        match (&parts[..], group.map(|group| (group, inventory.find_group(group)))) {
            (_, Some((group, None))) => format!("it is set for `{group}`, which is no group of this inventory"),
            (_, Some((group, Some(id)))) if !inventory.groups_of(self.host).contains(&id) => {
                format!("it is set for the group `{group}`, which {host} is not in")
            }
            ([_, folder, role, ..], _) if is_in_role && (folder == "defaults" || folder == "vars") => {
                format!("`{role}` sets it in its {folder}, which are not loaded for this task")
            }
            _ if self.evidence.trace.steps.iter().any(sets_it_later) => "it is set here, too late".into(),
            _ => "it is set here, but not for this task and host".into(),
        }
    }

    fn near_variable(&self, name: Name) -> Option<Clues> {
        let view = self.evidence.view(self.case);
        let near = Name::new(near_miss(name.as_str(), view.names().into_iter().map(Name::as_str))?);
        Some(Clues::new(self.evidence.definition(&view, near), format!("did you mean `{near}`?")))
    }

    fn fact(&self, fact: &str) -> Clues {
        let (trace, host) = (self.evidence.trace, self.evidence.host_name(self.host));
        if trace.store.facts(self.host, self.case.step.time).is_some_and(|facts| facts.were_gathered()) {
            return Clues::new(
                [],
                match self.evidence.semantics().config.inject_facts_as_vars {
                    Some(false) => "`inject_facts_as_vars` is off, so read facts from `ansible_facts`",
                    _ => "the facts of this run do not include it; if real hosts have it, add it to the scenario",
                },
            );
        }
        let gathers = |task: &Task| matches!(task.module.as_str(), "setup" | "gather_facts");
        let is_in_play = trace.plays[self.case.step.play].hosts.contains(&self.host);
        let switch = self.case.step.frame.play.keywords.get(Keyword::GatherFacts).filter(|_| is_in_play);
        let clues =
            self.left_out(&gathers, "gathers facts").unwrap_or_else(|| match &self.evidence.run.options.limit {
                _ if is_in_play => Clues::new(
                    switch.map(|field| note(field.span, "the play does not gather them")),
                    "set `gather_facts: true`, or run `setup` first",
                ),
                Some(_) => Clues::new(
                    [],
                    format!("the limit leaves {host} out: run `setup` with `delegate_to` and `delegate_facts`"),
                ),
                None => Clues::new([], format!("gather the facts of {host} in an earlier play")),
            });
        clues.headed(format!("the fact `{fact}` is read, but no facts were gathered from {host}"))
    }

    fn group(&self, name: &str) -> Clues {
        let inventory = &self.evidence.trace.inventory;
        let near = near_miss(name, inventory.public_groups().map(|group| inventory.group(group).name.as_str()));
        let fills = |task: &Task| {
            matches!(task.module.as_str(), "add_host" | "group_by") && task.args.value.text().contains(name)
        };
        let clues = match near.and_then(|near| inventory.find_group(near)).map(|near| inventory.group(near)) {
            Some(near) => Clues::new(
                [note(near.origin, format!("this group is named `{}`", near.name))],
                format!("did you mean `{}`?", near.name),
            ),
            None => self.left_out(&fills, "fills the group").unwrap_or_else(|| {
                Clues::new([], format!("declare the group, even if empty, or read `groups.get('{name}', [])`"))
            }),
        };
        clues.headed(format!("the inventory has no group `{name}`"))
    }

    fn sibling(&self, key: &str, siblings: &[ArcStr]) -> Option<Clues> {
        let near = near_miss(key, siblings.iter().map(|sibling| sibling.as_str()))?;
        Some(Clues::new([], format!("did you mean `{near}`?")))
    }

    fn fruitless(&self, writer: Case, name: Name) -> Clues {
        if let Some(failure) = &writer.outcome.failure {
            let own = writer.note(format!("fails, and registers only its error: {}", failure.error));
            return Clues::new([own], format!("mend that task, or test `{name} is not failed` first"));
        }
        let view = self.evidence.view(self.case);
        let mut writers = view.bindings(name).filter_map(|binding| writer_of(self.evidence.trace, &binding, self.host));
        let lost = writers.find(|writer| writer.outcome.status != Status::Skipped);
        let own = writer.note(format!("{}, and still registers `{name}`", writer.skip_reason()));
        let notes = [own].into_iter().chain(lost.map(|lost| lost.note("registered the result that it replaces")));
        Clues::new(notes, format!("test `{name} is not skipped` first, or register under another name"))
    }

    fn key(&self, name: Name, key: &str, siblings: &[ArcStr]) -> Clues {
        let view = self.evidence.view(self.case);
        let mut clues = self.sibling(key, siblings).unwrap_or_default();
        clues.notes.extend(self.evidence.definition(&view, name));
        let holder = view.bindings(name).skip(1).find(|lower| lower.value.get(key).is_some());
        clues.notes.extend(
            holder.map(|lower| note(lower.origin, format!("this one has `{key}`, but a map is replaced whole"))),
        );
        clues
    }
}
