//! The user sets an option or fills a group, and the only code that would use it is skipped for want of a name.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{Evidence, Gap, mentions, task_texts};
use super::findings::Findings;
use crate::definition::Level;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::inventory::GroupId;
use crate::playbook::Task;
use crate::source::{FileId, SourceFile, Span};
use crate::template::lookups::{Found, find_file};
use crate::trace::{Status, Step};
use crate::value::Name;

pub const ID: &str = "unused-input";

/// An option that nothing reads, or a group with hosts that no play names.
struct Input {
    name: String,
    origin: Span,
    /// None for a group.
    level: Option<Level>,
}

impl Input {
    fn is_read_in(&self, text: &str) -> bool {
        let as_group = |form: &&str| text.contains(&format!("groups{form}{}", self.name));
        mentions(text, &self.name) && (self.level.is_some() || [".", "['", "[\"", ".get('"].iter().any(as_group))
    }

    fn note(&self) -> Related {
        let state = if self.level.is_some() { "is set" } else { "has hosts" };
        Related { span: self.origin, message: format!("`{}` {state}, and only the skipped code uses it", self.name) }
    }
}

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let inputs = inputs(evidence);
    if inputs.is_empty() {
        return;
    }
    let aliases = unread_aliases(evidence, &inputs);
    for (gap, name) in evidence.gaps().iter().filter_map(|gap| Some((gap, gap.variable()?))) {
        let is_wasted = |code: &Code, input: &Input| input.name != name.as_str() && code.is_only_user(evidence, input);
        let code = Code::skipped_by(evidence, gap);
        let wasted = inputs.iter().find(|input| is_wasted(&code, input));
        let wasted = wasted.filter(|_| evidence.texts.definitions(name.as_str()).next().is_none());
        let Some(input) = wasted.or_else(|| aliases.get(&name).copied()) else { continue };
        if !findings.points_to(gap.victim().span) && gap.may_open(evidence, name) {
            let cause = format!("`{name}` is undefined, so that `{}` has no effect", input.name);
            let warning =
                || gap.warning(evidence, ID, &cause).with_help(format!("set `{name}`, or remove `{}`", input.name));
            findings.of(name, warning).on(gap.hosts(evidence)).noting([input.note(), gap.victim()]);
        }
    }
    check_plays(evidence, findings, &inputs);
}

fn check_plays(evidence: &Evidence, findings: &mut Findings, inputs: &[Input]) {
    // `group_vars/all` is also where a project keeps the defaults of its optional parts.
    let is_general = |level| matches!(level, Level::InventoryGroupVarsAll | Level::PlaybookGroupVarsAll);
    for vacancy in evidence.vacancies().iter().filter(|it| it.case.is_none() && it.play.hosts.is_empty()) {
        if findings.points_to(vacancy.victim().span) || evidence.run.options.limit.is_some() {
            continue;
        }
        let code = Code::new(evidence, evidence.tasks_of(vacancy.play));
        let mut particular = inputs.iter().filter(|input| !input.level.is_some_and(is_general));
        let Some(input) = particular.find(|input| code.is_only_user(evidence, input)) else { continue };
        let message = format!("`{}` has no effect, since the play that uses it has no hosts", input.name);
        let warning = || {
            Diagnostic::new(ID, Severity::Warning, evidence.word_at(vacancy.written, &vacancy.name), message)
                .with_label("matches no host")
                .with_help(format!("put hosts into `{}`, or remove `{}`", vacancy.name, input.name))
        };
        findings.of(&input.name, warning).noting([input.note(), vacancy.victim()]);
    }
}

fn inputs(evidence: &Evidence) -> Vec<Input> {
    let (trace, inventory) = (evidence.trace, &evidence.run.inventory);
    let read: FxHashSet<_> = trace.read.keys().map(|(name, _)| *name).collect();
    let options = evidence.unread_inputs().iter().filter(|option| !read.contains(&option.name));
    let options = options.map(|it| Input { name: it.name.to_string(), origin: it.origin, level: Some(it.level) });
    let is_filled =
        |id: &GroupId| ![GroupId::ALL, GroupId::UNGROUPED].contains(id) && !inventory.members(*id).is_empty();
    let patterns = trace.plays.iter().map(|play| play.pattern.text()).join(",");
    let idle = inventory
        .public_groups()
        .filter(is_filled)
        .map(|id| inventory.group(id))
        .filter(|it| !mentions(&patterns, &it.name));
    options.chain(idle.map(|group| Input { name: group.name.to_string(), origin: group.origin, level: None })).collect()
}

/// The variables that files outside the run would make from groups that the run never names.
fn unread_aliases<'i>(evidence: &Evidence, inputs: &'i [Input]) -> FxHashMap<Name, &'i Input> {
    let is_named = |it: &Input| evidence.texts.loaded_mentions(&it.name).any(|found| found.file.id != it.origin.file);
    let groups = || inputs.iter().filter(|input| input.level.is_none());
    let files = if groups().all(is_named) { &[] } else { evidence.texts.nearby() };
    let lines = files.iter().flat_map(|file| file.text.lines());
    // Searching the project for a name is the costly part, so it comes last.
    let alias = |(name, value): (&str, &str)| {
        Some((Name::new(name.trim()), groups().find(|it| it.is_read_in(value) && !is_named(it))?))
    };
    lines
        .filter_map(|line| line.split_once(':'))
        .filter(|(_, value)| value.contains("groups"))
        .filter_map(alias)
        .collect()
}

/// Tasks that do not run, with the templates and task files that they name.
struct Code {
    tasks: Vec<Arc<Task>>,
    files: Vec<Arc<SourceFile>>,
}

impl Code {
    fn new(evidence: &Evidence, tasks: Vec<Arc<Task>>) -> Self {
        Self { files: tasks.iter().filter_map(|task| named_file(evidence, task)).collect(), tasks }
    }

    fn skipped_by<'a>(evidence: &Evidence<'a>, gap: &Gap<'a>) -> Self {
        let never_runs = |step: &&Step| step.outcomes.iter().all(|outcome| outcome.status == Status::Skipped);
        let steps = gap.skipped(evidence).into_iter().map(|(step, _)| step).filter(never_runs);
        Self::new(evidence, steps.map(|step| step.task.clone()).collect())
    }

    fn is_only_user(&self, evidence: &Evidence, input: &Input) -> bool {
        let reads = |task: &Task| task_texts(task).into_iter().any(|text| input.is_read_in(text));
        let is_check = |task: &Task| matches!(task.module.as_str(), "fail" | "assert" | "debug");
        let is_other_user = |step: &Step| self.tasks.iter().all(|own| own.span != step.task.span) && reads(&step.task);
        let own_files = || self.files.iter().map(|file| file.id).chain(self.tasks.iter().map(|task| task.span.file));
        let is_own = |file: FileId| file == input.origin.file || own_files().contains(&file);
        (self.tasks.iter().any(|task| !is_check(task) && reads(task))
            || self.files.iter().any(|it| input.is_read_in(&it.text)))
            && !evidence.trace.steps.iter().any(is_other_user)
            && evidence.texts.mentions(&input.name).all(|it| it.defines() || it.is_prose() || is_own(it.file.id))
    }
}

fn named_file(evidence: &Evidence, task: &Task) -> Option<Arc<SourceFile>> {
    let sources = evidence.sources();
    let argument = |names: &[&str]| Some(names.iter().find_map(|name| task.args.value.get(name))?.text().into_owned());
    let (folder, name) = match task.module.as_str() {
        "template" => ("templates", argument(&["src"])?),
        "include_tasks" | "include" => ("tasks", argument(&["_raw_params", "file"])?),
        "include_role" => ("roles", format!("{}/tasks/main.yml", argument(&["name"])?)),
        _ => return None,
    };
    let own = sources.get(task.span.file);
    let folders: Vec<PathBuf> = own.path.ancestors().skip(1).take(4).map(Into::into).collect();
    let Found::At(path) = find_file(sources, &folders, folder, &name) else { return None };
    sources.read(&path).ok()
}
