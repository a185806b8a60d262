//! A selected task goes another way than in the whole run, since the selection leaves out a task that feeds it.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{Case, Change, Evidence, mentions};
use super::findings::Findings;
use crate::definition::Level;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::exec;
use crate::inventory::HostId;
use crate::playbook::{Node, Task};
use crate::source::Span;
use crate::trace::{PlayRun, Status, Step, Trace};
use crate::value::Name;
use crate::vars::{Reader, View};

pub const ID: &str = "writer-left-out";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    if !may_cut_a_dependency(evidence) {
        return;
    }
    let run = evidence.run;
    let (tags, skip_tags) = Default::default();
    let options =
        exec::Options { tags, skip_tags, limit: None, start_at_task: None, keep_calls: false, ..run.options.clone() };
    let whole = exec::simulate(exec::Run { inventory: run.inventory.clone(), options: &options, ..*run });
    let comparison = Comparison { evidence, whole: &whole, reader: &exec::reader(run) };
    comparison.steps(findings);
    evidence.trace.plays.iter().zip(&whole.plays).enumerate().for_each(|(index, (selected, complete))| {
        comparison.play(findings, index, selected, complete);
    });
}

fn may_cut_a_dependency(evidence: &Evidence) -> bool {
    let (trace, options) = (evidence.trace, evidence.run.options);
    let writes = |task: &Task| {
        let module = task.module.as_str();
        task.register.is_some()
            || module.contains("fact")
            || module.starts_with("include")
            || ["setup", "add_host", "group_by"].contains(&module)
    };
    let is_selection = !options.tags.is_empty() || !options.skip_tags.is_empty() || options.start_at_task.is_some();
    let crosses_hosts = || {
        ["hostvars", "add_host", "group_by"].iter().any(|word| evidence.texts.loaded_mentions(word).next().is_some())
    };
    is_selection && trace.omissions.iter().any(|omission| matches!(&omission.node, Node::Task(task) if writes(task)))
        || options.limit.is_some() && crosses_hosts()
}

/// A write of the whole run that the selected one lacks.
struct Missing<'w> {
    name: Name,
    host: HostId,
    writer: &'w Step,
}

struct Comparison<'e, 'a, 'w> {
    evidence: &'e Evidence<'a>,
    whole: &'w Trace,
    reader: &'w Reader<'w>,
}

impl<'a: 'w, 'w> Comparison<'_, 'a, 'w> {
    fn steps(&self, findings: &mut Findings) {
        let counterparts = self.whole.steps.iter().into_group_map_by(|step| (step.play, step.task.span));
        let mut visits = FxHashMap::<_, usize>::default();
        // Showing a value changes nothing.
        let steps = self.evidence.trace.steps.iter().filter(|step| !step.is_implicit() && step.task.module != "debug");
        for case in
            steps.flat_map(|step| self.evidence.cases(step)).filter(|case| case.outcome.status != Status::Failed)
        {
            let key = (case.step.play, case.step.task.span);
            let visit = *visits.entry((key, case.host)).and_modify(|count| *count += 1).or_default();
            let same = counterparts.get(&key).into_iter().flatten().filter(|step| Case::of(step, case.host).is_some());
            if let Some(counterpart) = same.copied().nth(visit) {
                self.compare(findings, case, counterpart);
            }
        }
    }

    /// The selected step's own scope, with all that the whole run had written by then.
    fn view<'v>(&'v self, reader: &'v Reader<'v>, case: Case<'v>, counterpart: &Step) -> View<'v> {
        let guard = Case::of(counterpart, case.host).map(|other| other.outcome.guard.clone()).unwrap_or_default();
        reader.view(&self.whole.store, &case.step.scope, Some(case.host), counterpart.time, guard)
    }

    fn compare(&self, findings: &mut Findings, case: Case<'a>, counterpart: &Step) {
        let evidence = self.evidence;
        let actual = evidence.conduct(case.step, &evidence.view(case));
        let instead = evidence.conduct(case.step, &self.view(self.reader, case, counterpart));
        let Some(Missing { name, host, writer }) =
            (actual != instead).then(|| self.missing(case, counterpart)).flatten()
        else {
            return;
        };
        let is_in_play = evidence.trace.plays.get(writer.play).is_some_and(|play| play.hosts.contains(&host));
        let (cause, help) = match is_in_play {
            true => (
                "the selection leaves out the task that sets it".into(),
                "tag that task `always`, or give it the tags of those that need it",
            ),
            false => (
                format!("the limit leaves out {}, where it is set", evidence.host_name(host)),
                "widen the limit, or set it from a selected host with `delegate_to` and `delegate_facts`",
            ),
        };
        let message = format!("{} does not get the value of `{name}`: {cause}", case.task_name());
        let warning = || Diagnostic::new(ID, Severity::Warning, case.step.task.span, message).with_help(help);
        let source = Related { span: writer.task.span, message: format!("in the whole run, this sets `{name}`") };

        findings.of(writer.task.span, warning).noting([source]).changing(evidence, &Change { case, actual, instead });
    }

    fn missing(&self, case: Case<'a>, counterpart: &Step) -> Option<Missing<'w>> {
        let mut reader = exec::reader(self.evidence.run);
        reader.memoises = false;
        let view = self.view(&reader, case, counterpart);
        let reads = reader.log(|| _ = self.evidence.conduct(case.step, &view));
        let own = self.evidence.view(case);
        reads.into_iter().unique().find_map(|(name, host)| {
            let host = host.filter(|host| host.index() < self.evidence.trace.inventory.host_count())?;
            let winner = view.foreign(host).bindings(name).next()?;
            let writer = match winner.written {
                Some(time) => self.whole.step_at(time),
                None if winner.level == Level::Facts => {
                    self.whole.steps.iter().find(|step| step.task.span == winner.origin)
                }
                None => None,
            }?;
            let is_there = own.foreign(host).bindings(name).next().is_some_and(|it| it.origin == winner.origin);
            // In the selected run, the writer may have had its turn and been skipped for a reason of its own.
            let had_its_turn = || {
                let same = |step: &&Step| step.task.span == writer.task.span && step.time < case.step.time;
                self.evidence.trace.steps.iter().filter(same).any(|step| Case::of(step, host).is_some())
            };
            (!is_there && !had_its_turn()).then_some(Missing { name, host, writer })
        })
    }

    /// A play that loses its hosts, since the task that makes its group is left out.
    fn play(&self, findings: &mut Findings, index: usize, selected: &PlayRun, complete: &PlayRun) {
        let options = self.evidence.run.options;
        let steps = || self.whole.steps.iter().filter(move |step| step.play == index);
        let is_tagged = |step: &Step| {
            let mut tags = step.frame.keywords(&step.task).flat_map(|keywords| &keywords.tags);
            tags.any(|tag| options.tags.iter().any(|wanted| tag.value.as_str() == Some(wanted)))
        };
        let Some((term, writer)) = selected.unmatched.iter().find_map(|term| Some((term, self.maker(term, complete)?)))
        else {
            return;
        };
        let allowed =
            options.limit.as_ref().and_then(|limit| self.whole.inventory.select(limit, self.evidence.semantics()).ok());
        let allowed: Option<FxHashSet<HostId>> = allowed.map(|selection| selection.hosts.into_iter().collect());
        let is_wanted = complete.hosts.iter().any(|host| allowed.as_ref().is_none_or(|allowed| allowed.contains(host)));
        if selected.hosts.is_empty() && is_wanted && (options.tags.is_empty() || steps().any(is_tagged)) {
            let message =
                format!("a play has no hosts, since the selection leaves out the task that makes the group `{term}`");
            let warning = || {
                Diagnostic::new(ID, Severity::Warning, selected.play.span, message)
                    .with_related(writer, "in the whole run, this makes it")
                    .with_help("tag that task `always`, and keep its hosts within the limit")
            };
            findings.of(writer, warning);
        }
    }

    fn maker(&self, group: &str, complete: &PlayRun) -> Option<Span> {
        let origin = self.whole.inventory.group(self.whole.inventory.find_group(group)?).origin;
        mentions(&complete.pattern.shown_text(), group)
            .then_some(origin)
            .filter(|_| !complete.unmatched.iter().any(|term| term == group))
    }
}
