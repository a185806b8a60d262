//! The failures and `meta` tasks that take hosts out of the run, or out of a part of it.

use rustc_hash::FxHashMap;

use super::chain::{nesting, section};
use super::sites::site_key;
use super::{Explainer, LinkKind, Obstacle, Site};
use crate::diagnostic::Severity;
use crate::inventory::HostId;
use crate::playbook::Block;
use crate::source::Span;
use crate::trace::{Frame, FrameKind, Outcome, Status, Step};

#[derive(Clone, Copy)]
struct Ending<'a> {
    step: &'a Step,
    host: HostId,
    outcome: &'a Outcome,
    /// The position of its site in written order.
    order: usize,
}

#[derive(Default)]
pub(super) struct Endings<'a> {
    /// By host, its failures and the `meta` tasks that end something for it alone.
    of_hosts: FxHashMap<HostId, Vec<Ending<'a>>>,
    /// Each `end_play` and `end_batch`.
    of_plays: Vec<Ending<'a>>,
    /// The last failure that nothing rescues.
    last_failure: Option<Ending<'a>>,
}

impl<'a> Explainer<'a> {
    pub(super) fn endings(&self) -> &Endings<'a> {
        self.endings.get_or_init(|| {
            let mut endings = Endings::default();
            self.trace.steps.iter().for_each(|step| self.note_endings(step, &mut endings));
            endings
        })
    }

    fn note_endings(&self, step: &'a Step, endings: &mut Endings<'a>) {
        let action = meta_action(step).filter(|action| action.starts_with("end_"));
        let ends = |outcome: &Outcome| match outcome.status {
            Status::Failed => outcome.rescued || !outcome.ignored && !self.run.options.keep_going,
            status => status == Status::Ran && action.is_some(),
        };
        if !step.outcomes.iter().any(ends) {
            return;
        }
        let order = self.sites().order.get(&site_key(step.play, &step.frame, &step.task)).copied().unwrap_or(0);
        for (host, outcome) in step.by_host().filter(|(_, outcome)| ends(outcome)) {
            let ending = Ending { step, host, outcome, order };
            match action.as_deref() {
                Some("end_play" | "end_batch") => endings.of_plays.push(ending),
                _ => endings.of_hosts.entry(host).or_default().push(ending),
            }
            if outcome.stops_host() {
                endings.last_failure = Some(ending);
            }
        }
    }

    /// What stops the run as a whole.
    pub(super) fn end_of_run(&self) -> Option<Obstacle<'a>> {
        if self.trace.aborted {
            let loading = self.run.playbooks.iter().flat_map(|playbook| &playbook.diagnostics);
            let mut errors = self.trace.diagnostics.iter().rev().chain(loading);
            return Some(Obstacle::Aborted(errors.find(|it| it.severity == Severity::Error)));
        }
        self.endings().last_failure.map(|it| Obstacle::OtherFailed(it.step, it.host, it.outcome))
    }
}

impl<'a> Endings<'a> {
    /// The first failure or `meta` task of this host whose effect lasts until the site.
    pub fn of_host(&self, host: HostId, site: &Site) -> Option<Obstacle<'a>> {
        let is_before = |it: &&Ending| it.order <= site.order || it.step.frame.in_handlers && it.step.play == site.play;
        self.of_hosts.get(&host)?.iter().filter(is_before).find_map(|Ending { step, outcome, .. }| {
            let is_within = |outer: &Block| {
                let mut blocks = nesting(&site.frame, &site.task).filter_map(block_around);
                step.play == site.play && blocks.any(|block| block.span == outer.span)
            };
            match meta_action(step).as_deref() {
                Some("end_role") => is_within(step.frame.roles.last()?).then_some(Obstacle::Ended(step)),
                Some(_) => (step.play == site.play).then_some(Obstacle::Ended(step)),
                None if outcome.rescued => is_within(rescuer(step)?).then_some(Obstacle::HostFailed(step, outcome)),
                None => Some(Obstacle::HostFailed(step, outcome)),
            }
        })
    }

    pub fn of_play(&self, site: &Site) -> Option<Obstacle<'a>> {
        let ending = self.of_plays.iter().find(|it| it.step.play == site.play && it.order < site.order)?;
        Some(Obstacle::Ended(ending.step))
    }
}

fn meta_action(step: &Step) -> Option<String> {
    (step.task.module == "meta").then(|| step.task.args.value.get("_raw_params"))?.map(|action| action.text().into())
}

/// A frame's block, unless `inner` stands in its `rescue` or `always`.
fn block_around((frame, inner): (&Frame, Span)) -> Option<&Block> {
    let FrameKind::Block(block) = &frame.kind else { return None };
    (section(block, inner) == LinkKind::Block).then_some(block)
}

/// The block whose `rescue` catches a failure of this step.
fn rescuer(step: &Step) -> Option<&Block> {
    nesting(&step.frame, &step.task).filter_map(block_around).find(|block| !block.rescue.is_empty())
}
