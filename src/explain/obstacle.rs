//! What keeps a host from ever coming to a task.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use arcstr::ArcStr;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chain::{nesting, section};
use super::sites::{frame_key, site_key};
use super::{Explainer, LinkKind, Reasons, Site};
use crate::diagnostic::{Diagnostic, Severity};
use crate::inventory::HostId;
use crate::playbook::{Block, BlockKind, Keyword, Task};
use crate::source::Span;
use crate::trace::{Frame, FrameKind, Omitted, Outcome, PlayRun, Status, Step};
use crate::value::{Value, fingerprint_of};
use crate::vars::Time;

#[derive(Clone)]
pub enum Obstacle<'a> {
    /// The play's pattern does not match the host, or matches none.
    NotInPlay(&'a PlayRun),
    Limit,
    /// The tags of the task, or of the include at this place.
    Tags(&'a [ArcStr], Span),
    BeforeStartAtTask,
    /// With the place of this use.
    RoleHasRun(ArcStr, Span),
    IncludeSkipped(Rc<Reasons<'a>>),
    /// The include brings in another file or role for this host.
    NotIncluded(Rc<Reasons<'a>>),
    /// The host takes the task, but at another pass of a looped include.
    OtherPass,
    /// With the reasons of the host that takes it.
    RunOnce(Rc<Reasons<'a>>),
    HostFailed(&'a Step, &'a Outcome),
    /// A `meta` task ends the host, the role or the play.
    Ended(&'a Step),
    /// Another host's failure ends the run.
    OtherFailed(&'a Step, HostId, &'a Outcome),
    Aborted(Option<&'a Diagnostic>),
    /// Nothing fails in the block at this place.
    NothingToRescue(Span),
    /// Each step that names the handler, with its status on this host.
    NotNotified(Vec<(&'a Step, Option<Status>)>),
    /// The step notifies the handler's name, but a namesake answers or no flush follows.
    Unanswered(&'a Step),
    Unexplained,
}

impl<'a> Obstacle<'a> {
    /// Those of the other step that decides.
    pub fn reasons(&self) -> Option<&Rc<Reasons<'a>>> {
        match self {
            Self::IncludeSkipped(reasons) | Self::NotIncluded(reasons) | Self::RunOnce(reasons) => Some(reasons),
            _ => None,
        }
    }

    /// Equal for obstacles that read alike, apart from their reasons.
    pub fn fingerprint(&self) -> u64 {
        let detail = match self {
            Self::NotInPlay(play) => play.time.into(),
            Self::Tags(_, span) | Self::RoleHasRun(_, span) | Self::NothingToRescue(span) => fingerprint_of(span),
            Self::IncludeSkipped(reasons) | Self::NotIncluded(reasons) => fingerprint_of(reasons.step.task.span),
            Self::RunOnce(reasons) => reasons.step.time.into(),
            Self::Ended(step) | Self::OtherFailed(step, ..) | Self::Unanswered(step) => step.time.into(),
            Self::HostFailed(step, outcome) => {
                fingerprint_of((step.time, outcome.failure.as_ref().map(|it| &it.error)))
            }
            Self::NotNotified(steps) => {
                fingerprint_of(steps.iter().map(|(step, status)| (step.time, status)).collect_vec())
            }
            Self::Limit | Self::BeforeStartAtTask | Self::OtherPass | Self::Aborted(_) | Self::Unexplained => 0,
        };
        fingerprint_of((std::mem::discriminant(self), detail))
    }
}

type ByStepAndHost<T> = FxHashMap<(Time, HostId), T>;

/// What takes hosts out of the run, or keeps them from a part of it.
#[derive(Default)]
pub(super) struct Endings<'a> {
    /// By host, its failures and the `meta` tasks that end something for it alone, each with its site's position.
    own: FxHashMap<HostId, Vec<(&'a Step, &'a Outcome, usize)>>,
    /// Each `end_play` and `end_batch`, with its site's position.
    of_plays: Vec<(&'a Step, usize)>,
    /// The last failure that nothing rescues.
    last_failure: Option<(&'a Step, HostId, &'a Outcome, usize)>,
    /// By play: the hosts that take part, and those that its pattern matches.
    plays: Vec<OnceCell<[FxHashSet<HostId>; 2]>>,
    includes: RefCell<ByStepAndHost<Option<Rc<Reasons<'a>>>>>,
}

/// Something on the way to a site that can turn a host away.
enum Gate<'r, 'a> {
    Closed(Obstacle<'a>),
    Role(Obstacle<'a>, &'r FxHashSet<HostId>),
    /// An include's steps, and the hosts that enter this file or role.
    Include(&'r [&'a Step], Option<&'r FxHashSet<HostId>>),
}

/// What can be found out about a site once for all hosts.
pub(super) struct Route<'r, 'a> {
    explainer: &'r Explainer<'a>,
    site: &'r Site<'a>,
    /// Outermost first.
    gates: Vec<Gate<'r, 'a>>,
    /// For a handler: its names and topics, and the steps that may notify it.
    notifiers: Option<(Vec<String>, Vec<&'a Step>)>,
    bystanders: FxHashMap<HostId, Rc<Reasons<'a>>>,
}

impl<'a> Explainer<'a> {
    pub(super) fn route<'r>(&'r self, site: &'r Site<'a>) -> Route<'r, 'a> {
        let sites = self.sites();
        let omitted = |frame: &Frame, task: &Task| match sites.omitted.get(&site_key(site.play, frame, task))? {
            Omitted::Tags(tags) => Some(Gate::Closed(Obstacle::Tags(tags, task.span))),
            _ => Some(Gate::Closed(Obstacle::BeforeStartAtTask)),
        };
        let (mut gates, mut handler) = (Vec::from_iter(omitted(&site.frame, &site.task)), &site.task);
        let around =
            nesting(&site.frame, &site.task).take_while(|(frame, _)| frame.in_handlers == site.frame.in_handlers);
        for (frame, inner) in around {
            let hosts = || sites.hosts.get(&frame_key(site.play, frame));
            match (&frame.kind, &frame.parent) {
                (FrameKind::Include { task, .. }, Some(outer)) => {
                    let steps = sites.steps.get(&site_key(site.play, outer, task)).map_or(&[][..], Vec::as_slice);
                    gates.push(omitted(outer, task).unwrap_or_else(|| Gate::Include(steps, hosts())));
                    handler = task;
                }
                (FrameKind::Block(block), _) => {
                    let BlockKind::Role(used) = &block.kind else { continue };
                    let is_own = !used.role.dependencies.iter().any(|dependency| dependency.span == inner);
                    let obstacle = Obstacle::RoleHasRun(used.role.name.clone(), block.span);
                    gates.extend(hosts().filter(|_| is_own).map(|hosts| Gate::Role(obstacle, hosts)));
                }
                _ => {}
            }
        }
        gates.reverse();
        let notifiers = site.frame.in_handlers.then(|| self.notifiers(site, handler));
        let once =
            site.steps.iter().filter(|step| !step.bystanders.is_empty()).filter_map(|step| self.reasons_of_first(step));
        let bystanders =
            once.flat_map(|first| first.step.bystanders.iter().map(move |host| (*host, first.clone()))).collect();
        Route { explainer: self, site, gates, notifiers, bystanders }
    }

    fn reasons_of_first(&self, step: &'a Step) -> Option<Rc<Reasons<'a>>> {
        self.reasons(step, step.hosts.first()?.0)
    }

    /// Kept, since every task within the include asks for them.
    fn reasons_of_include(&self, step: &'a Step, host: HostId) -> Option<Rc<Reasons<'a>>> {
        let mut known = self.endings().includes.borrow_mut();
        known.entry((step.time, host)).or_insert_with(|| self.reasons(step, host)).clone()
    }

    /// The hosts that take part in a play, and those that its pattern matches whatever the limit.
    pub(super) fn hosts_of(&self, play: usize) -> Option<&[FxHashSet<HostId>; 2]> {
        let run = self.trace.plays.get(play)?;
        Some(self.endings().plays[play].get_or_init(|| {
            let terms = run.pattern.one_or_many();
            let matched =
                run.scope.world.inventory.select(&terms.iter().map(Value::text).join(","), self.run.engine.semantics());
            [run.hosts.iter().copied().collect(), matched.unwrap_or_default().hosts.into_iter().collect()]
        }))
    }

    fn notifiers(&self, site: &Site, handler: &Task) -> (Vec<String>, Vec<&'a Step>) {
        let play = self.trace.plays.get(site.play);
        let view =
            play.map(|play| self.reader.view(&self.trace.store, &play.scope, None, play.time, Default::default()));
        let written = handler.name.iter().chain(&handler.listen).map(|field| field.value.clone());
        let rendered = written.clone().filter_map(|name| Some(view.as_ref()?.render_leniently(&name)));
        let names = written.chain(rendered).map(|name| name.text().into_owned()).collect_vec();
        let names_it = |step: &&Step| {
            let fields = step.frame.settings(&step.task, Keyword::Notify).map(|field| &field.value);
            let mut written = fields.flat_map(Value::one_or_many);
            written.any(|name| is_among(&name.text(), &names))
                || step.outcomes.iter().any(|outcome| notifies(outcome, &names))
        };
        let steps = self.trace.steps.iter().filter(|step| step.play == site.play).filter(names_it).collect();
        (names, steps)
    }

    fn endings(&self) -> &Endings<'a> {
        self.endings.get_or_init(|| {
            let mut endings = Endings { plays: vec![OnceCell::new(); self.trace.plays.len()], ..Endings::default() };
            for step in &self.trace.steps {
                let action = meta_action(step).filter(|action| action.starts_with("end_"));
                let ends = |outcome: &Outcome| match outcome.status {
                    Status::Failed => outcome.rescued || !outcome.ignored && !self.run.options.keep_going,
                    status => status == Status::Ran && action.is_some(),
                };
                if !step.outcomes.iter().any(ends) {
                    continue;
                }
                let order = self.sites().order.get(&site_key(step.play, &step.frame, &step.task)).copied().unwrap_or(0);
                for (host, outcome) in step.by_host().filter(|(_, outcome)| ends(outcome)) {
                    match action.as_deref() {
                        Some("end_play" | "end_batch") => endings.of_plays.push((step, order)),
                        _ => endings.own.entry(host).or_default().push((step, outcome, order)),
                    }
                    if outcome.status == Status::Failed && !outcome.rescued {
                        endings.last_failure = Some((step, host, outcome, order));
                    }
                }
            }
            endings
        })
    }

    fn abort(&self) -> Option<Obstacle<'a>> {
        let loading = self.run.playbooks.iter().flat_map(|playbook| &playbook.diagnostics);
        let mut errors = self.trace.diagnostics.iter().rev().chain(loading);
        self.trace.aborted.then(|| Obstacle::Aborted(errors.find(|it| it.severity == Severity::Error)))
    }
}

impl<'a> Route<'_, 'a> {
    /// Why a host has no step at the site. Without a host: why none has, when the play has no hosts.
    pub fn obstacle(&self, host: Option<HostId>) -> Obstacle<'a> {
        let (explainer, site) = (self.explainer, self.site);
        let own_ending = host.and_then(|host| self.own_ending(host));
        let Some([taking_part, matched]) = explainer.hosts_of(site.play) else {
            return own_ending.or_else(|| self.end_of_run()).unwrap_or(Obstacle::Unexplained);
        };
        let host = match host {
            Some(host) if taking_part.contains(&host) => host,
            Some(host) if matched.contains(&host) => return Obstacle::Limit,
            _ => return Obstacle::NotInPlay(&explainer.trace.plays[site.play]),
        };
        let is_before = |ending: &Obstacle| match ending {
            Obstacle::HostFailed(step, _) => {
                step.play < site.play || !step.frame.in_handlers && self.notifiers.is_none()
            }
            _ => true,
        };
        (self.gates.iter().find_map(|gate| self.turned_away(gate, host)))
            .or_else(|| own_ending.clone().filter(is_before))
            .or_else(|| self.bystanders.get(&host).cloned().map(Obstacle::RunOnce))
            .or_else(|| self.end_of_play())
            .or_else(|| self.not_notified(host))
            .or_else(|| self.nothing_to_rescue())
            .or(own_ending)
            .or_else(|| self.first_host_only())
            .or_else(|| self.end_of_run())
            .or_else(|| self.notifying(host).map(Obstacle::Unanswered))
            .unwrap_or(Obstacle::Unexplained)
    }

    fn turned_away(&self, gate: &Gate<'_, 'a>, host: HostId) -> Option<Obstacle<'a>> {
        match gate {
            Gate::Closed(obstacle) => Some(obstacle.clone()),
            Gate::Role(obstacle, hosts) => hosts.contains(&host).then(|| obstacle.clone()),
            Gate::Include(_, Some(entering)) if entering.contains(&host) => None,
            Gate::Include(steps, _) => {
                let Some(reasons) = steps.iter().find_map(|step| self.explainer.reasons_of_include(step, host)) else {
                    let once = steps.iter().find(|step| step.bystanders.contains(&host))?;
                    return self.explainer.reasons_of_include(once, once.hosts.first()?.0).map(Obstacle::RunOnce);
                };
                match reasons.outcome.status {
                    Status::Failed => None,
                    Status::Ran | Status::Maybe => Some(Obstacle::NotIncluded(reasons)),
                    Status::Skipped => Some(Obstacle::IncludeSkipped(reasons)),
                }
            }
        }
    }

    /// The first failure or `meta` task of this host whose effect lasts until the site.
    fn own_ending(&self, host: HostId) -> Option<Obstacle<'a>> {
        let site = self.site;
        let before = |(step, _, order): &&(&Step, &Outcome, usize)| {
            *order <= site.order || step.frame.in_handlers && step.play == site.play
        };
        self.explainer.endings().own.get(&host)?.iter().filter(before).find_map(|(step, outcome, _)| {
            let is_within = |outer: &Block| {
                let is_it = |(frame, inner): (&Frame, Span)| matches!(&frame.kind, FrameKind::Block(block) if block.span == outer.span && section(block, inner) == LinkKind::Block);
                step.play == site.play && nesting(&site.frame, &site.task).any(is_it)
            };
            match meta_action(step).as_deref() {
                Some("end_role") => is_within(step.frame.roles.last()?).then_some(Obstacle::Ended(step)),
                Some(_) => (step.play == site.play).then_some(Obstacle::Ended(step)),
                None if outcome.rescued => is_within(rescuer(step)?).then_some(Obstacle::HostFailed(step, outcome)),
                None => Some(Obstacle::HostFailed(step, outcome)),
            }
        })
    }

    fn end_of_play(&self) -> Option<Obstacle<'a>> {
        let mut endings = self.explainer.endings().of_plays.iter();
        let (step, _) = endings.find(|(step, order)| step.play == self.site.play && *order < self.site.order)?;
        Some(Obstacle::Ended(step))
    }

    fn end_of_run(&self) -> Option<Obstacle<'a>> {
        let failure = self.explainer.endings().last_failure;
        self.explainer.abort().or(failure.map(|(step, host, outcome, _)| Obstacle::OtherFailed(step, host, outcome)))
    }

    /// `add_host`, `pause` and most `meta` actions run for one host, and give the others no result.
    fn first_host_only(&self) -> Option<Obstacle<'a>> {
        let step =
            self.site.steps.first().filter(|_| matches!(&*self.site.task.module, "add_host" | "pause" | "meta"))?;
        self.explainer.reasons_of_first(step).map(Obstacle::RunOnce)
    }

    fn nothing_to_rescue(&self) -> Option<Obstacle<'a>> {
        nesting(&self.site.frame, &self.site.task).find_map(|(frame, inner)| match &frame.kind {
            FrameKind::Block(block) if section(block, inner) == LinkKind::Rescue => {
                Some(Obstacle::NothingToRescue(block.span))
            }
            _ => None,
        })
    }

    fn notifying(&self, host: HostId) -> Option<&'a Step> {
        let (names, steps) = self.notifiers.as_ref()?;
        steps
            .iter()
            .copied()
            .find(|step| self.explainer.outcome(step, host).is_some_and(|outcome| notifies(outcome, names)))
    }

    fn not_notified(&self, host: HostId) -> Option<Obstacle<'a>> {
        let (_, steps) = self.notifiers.as_ref().filter(|_| self.notifying(host).is_none())?;
        let statuses =
            steps.iter().map(|step| (*step, self.explainer.outcome(step, host).map(|outcome| outcome.status)));
        let taken_first = statuses.sorted_by_key(|(_, status)| std::cmp::Reverse(*status));
        Some(Obstacle::NotNotified(taken_first.unique_by(|(step, _)| step.task.span).collect()))
    }
}

fn meta_action(step: &Step) -> Option<String> {
    (step.task.module == "meta").then(|| step.task.args.value.get("_raw_params"))?.map(|action| action.text().into())
}

/// The block whose `rescue` catches a failure of this step.
fn rescuer(step: &Step) -> Option<&Block> {
    nesting(&step.frame, &step.task).find_map(|(frame, inner)| match &frame.kind {
        FrameKind::Block(block) if !block.rescue.is_empty() && section(block, inner) == LinkKind::Block => {
            Some(&**block)
        }
        _ => None,
    })
}

/// A notification may have a role's name before the handler's.
fn is_among(notification: &str, names: &[String]) -> bool {
    names
        .iter()
        .any(|name| notification.strip_suffix(name).is_some_and(|role| role.is_empty() || role.ends_with(" : ")))
}

fn notifies(outcome: &Outcome, names: &[String]) -> bool {
    outcome.notifies.iter().any(|notification| is_among(notification, names))
}
