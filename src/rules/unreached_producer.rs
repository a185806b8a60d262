//! A skip for want of a variable or group that a task would supply, had the run come to it in time.

use std::cell::OnceCell;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::evidence::names::nearly_identical;
use super::evidence::{Evidence, mentions};
use super::findings::Findings;
use super::task_fails::certain_failures;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::playbook::Task;
use crate::source::{SourceFile, Span};
use crate::trace::{PlayRun, Status, Step};
use crate::value::UndefinedKind;
use crate::vars::Time;
use crate::yaml::{self, Node, NodeKind};

pub const ID: &str = "unreached-producer";
const HELP: &str = "make that task run first";
const GROUP_OPTIONS: [&str; 4] = ["groups", "group", "groupname", "key"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Wanted<'n> {
    Variable(&'n str),
    Group(&'n str),
}

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    if evidence.gaps().is_empty() && evidence.vacancies().is_empty() || !certain_failures(evidence).is_empty() {
        return;
    }
    let producers = Producers::new(evidence);
    for gap in evidence.gaps().iter().filter(|gap| gap.undefined.kind == UndefinedKind::Variable) {
        let wanted = Wanted::Variable(gap.word());
        if let Some(producer) = producers.unreached(wanted, gap.time(), gap.case.map(|case| case.step))
            && gap.variable().is_none_or(|name| gap.may_open(evidence, name))
            && !findings.points_to(gap.victim().span)
        {
            let warning = || gap.warning(evidence, ID, &gap.undefined.to_string()).with_help(HELP);
            findings.of(wanted, warning).on(gap.hosts(evidence)).noting([producer, gap.victim()]);
        }
    }
    for vacancy in evidence.vacancies() {
        let wanted = Wanted::Group(&vacancy.name);
        if let Some(producer) = producers.unreached(wanted, vacancy.time(), vacancy.case.map(|case| case.step))
            && (findings.has(wanted) || !findings.points_to(vacancy.victim().span))
        {
            let message = format!("the group `{}` has no hosts, since nothing has filled it", vacancy.name);
            let span = evidence.word_at(vacancy.written, &vacancy.name);
            let warning = || Diagnostic::new(ID, Severity::Warning, span, message).with_help(HELP);
            findings.of(wanted, warning).noting([producer, vacancy.victim()]);
        }
    }
}

struct Producers<'e, 'a> {
    evidence: &'e Evidence<'a>,
    /// By variable or group, the first step that supplies it. None if the run leaves that task out on request.
    in_run: FxHashMap<String, Option<&'a Step>>,
    /// Likewise for the tasks of plays whose pattern names nothing.
    in_idle_plays: FxHashMap<String, (Span, &'a PlayRun)>,
    /// The nearby files that may supply something, each parsed when first asked, unless the run refers to it.
    unread_files: Vec<(&'e Arc<SourceFile>, OnceCell<Option<Node>>)>,
}

/// The variables and groups that a task names as its products.
fn products(task: &Task) -> impl Iterator<Item = String> {
    let options = GROUP_OPTIONS.iter().filter(|_| matches!(task.module.as_str(), "add_host" | "group_by"));
    let groups = options.filter_map(|option| task.args.value.get(option)).map(|it| it.text().into_owned()).join(",");
    let groups = groups.split([',', ' ', '\'', '[', ']']).filter(|name| !name.is_empty()).map(String::from);
    task.names_set().iter().map(ToString::to_string).chain(groups).collect_vec().into_iter()
}

impl<'e, 'a> Producers<'e, 'a> {
    fn new(evidence: &'e Evidence<'a>) -> Self {
        let (trace, mut in_run) = (evidence.trace, FxHashMap::default());
        for omission in &trace.omissions {
            if let crate::playbook::Node::Task(task) = &omission.node {
                in_run.extend(products(task).map(|name| (name, None)));
            }
        }
        for step in trace.steps.iter().unique_by(|step| step.task.id) {
            products(&step.task).for_each(|name| _ = in_run.entry(name).or_insert(Some(step)));
        }
        let is_misnamed = |term: &String| !in_run.contains_key(term);
        let idle = trace.plays.iter().filter(|play| play.hosts.is_empty() && play.unmatched.iter().any(is_misnamed));
        let mut in_idle_plays = FxHashMap::default();
        for play in idle {
            for task in evidence.tasks_of(play).iter().filter(|task| task.register.is_none()) {
                in_idle_plays.extend(products(task).map(|name| (name, (task.span, play))));
            }
        }
        let produces =
            |file: &&Arc<SourceFile>| ["set_fact", "add_host", "group_by"].iter().any(|it| file.text.contains(it));
        let files = evidence.texts.nearby().iter().filter(produces).filter(|file| !is_of_tests(file));
        Self { evidence, in_run, in_idle_plays, unread_files: files.map(|file| (file, OnceCell::new())).collect() }
    }

    fn unreached(&self, wanted: Wanted, time: Time, reader: Option<&Step>) -> Option<Related> {
        let (Wanted::Variable(word) | Wanted::Group(word)) = wanted;
        let (span, reason) = match (self.in_run.get(word), self.in_idle_plays.get(word)) {
            (Some(first), _) => {
                (first.filter(|first| self.is_late(word, first, time, reader))?.task.span, "it comes later")
            }
            (None, Some((_, play)))
                if play
                    .unmatched
                    .iter()
                    .all(|it| nearly_identical(it, word) || self.evidence.texts.declares_group(it)) =>
            {
                return None;
            }
            (None, Some((span, _))) => (*span, "its play has no hosts"),
            (None, None) => (self.in_unread_file(wanted, word)?, "nothing in the run leads here"),
        };
        // What has a default or a description somewhere is the user's to give.
        let is_option = matches!(wanted, Wanted::Variable(_))
            && self.evidence.texts.mentions(word).any(|it| it.is_prose() || it.defines() && it.file.id != span.file);
        (!is_option).then(|| Related { span, message: format!("this task would supply it, but {reason}") })
    }

    /// What it supplies comes after the reader, and is of use to nothing else.
    fn is_late(&self, name: &str, producer: &Step, time: Time, reader: Option<&Step>) -> bool {
        let trace = self.evidence.trace;
        let is_read = || trace.read.keys().any(|(read, origin)| read.as_str() == name && !origin.is_nowhere());
        let is_guard = |reader: &Step| reader.task.span == producer.task.span || reader.frame.in_handlers || is_read();
        producer.time > time
            && producer.outcomes.iter().any(|it| it.status == Status::Ran)
            && !reader.is_some_and(is_guard)
    }

    fn in_unread_file(&self, wanted: Wanted, word: &str) -> Option<Span> {
        let evidence = self.evidence;
        let read = |file: &SourceFile| {
            let is_unreferred = !is_referred_to(evidence, file);
            is_unreferred.then(|| yaml::parse(file, evidence.sources(), evidence.semantics()).ok()).flatten()
        };
        let mut files = self.unread_files.iter().filter(|(file, _)| mentions(&file.text, word));
        files.find_map(|(file, document)| producer_in(document.get_or_init(|| read(file)).as_ref()?, wanted))
    }
}

/// What a project's tests set up is not meant for its other playbooks.
fn is_of_tests(file: &SourceFile) -> bool {
    file.name.split('/').any(|folder| matches!(folder, "test" | "tests" | "molecule"))
}

/// A file of the run names this one or its role, or chooses among its neighbours by a template.
fn is_referred_to(evidence: &Evidence, file: &SourceFile) -> bool {
    let parts = file.path.iter().rev().map(|part| part.to_string_lossy()).collect_vec();
    let role = parts.iter().position(|part| part == "tasks").and_then(|at| parts.get(at + 1));
    let is_in_use = |role: &&std::borrow::Cow<str>| {
        evidence.texts.loaded.iter().any(|it| it.path.iter().any(|part| part == &***role))
    };
    let name = role.filter(|role| !is_in_use(role) || parts[0].starts_with("main.")).unwrap_or(&parts[0]);
    let is_include =
        |line: &str| ["include", "import", "role", "name:", "file:", "- "].iter().any(|word| line.contains(word));
    let may_choose = |step: &Step| {
        let own = || evidence.sources().get(step.task.span.file);
        let arguments = &step.task.args.value;
        step.task.module.starts_with("include")
            && (arguments.needs_rendering() && own().path.parent().is_some_and(|folder| file.path.starts_with(folder))
                || mentions(&arguments.text(), name.split('.').next().unwrap_or_default()))
    };
    evidence.texts.loaded_mentions(name).any(|mention| !mention.is_prose() && is_include(mention.before()))
        || evidence.trace.steps.iter().any(may_choose)
}

/// The task in a document that supplies what is wanted.
fn producer_in(node: &Node, wanted: Wanted) -> Option<Span> {
    let entries = match &node.kind {
        NodeKind::Scalar(_) => return None,
        NodeKind::Sequence(items) => return items.iter().find_map(|item| producer_in(item, wanted)),
        NodeKind::Mapping(entries) => entries,
    };
    entries.iter().find_map(|(key, value)| {
        let in_text = |pair: String| value.as_str().is_some_and(|text| text.contains(&pair));
        let supplies = match (key.as_str()?.rsplit('.').next()?, wanted) {
            ("set_fact", Wanted::Variable(name)) => value.get(name).is_some() || in_text(format!("{name}=")),
            ("add_host" | "group_by", Wanted::Group(name)) => {
                let mut options = GROUP_OPTIONS.into_iter().filter_map(|option| value.get(option));
                options.any(|groups| mentions(&groups.to_value().text(), name)) || in_text(format!("={name}"))
            }
            _ => return producer_in(value, wanted),
        };
        supplies.then_some(node.span)
    })
}
