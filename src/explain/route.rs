//! Finds the obstacle between a host and a task.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chain::{nesting, section};
use super::notifiers::Notifiers;
use super::sites::{Key, frame_key, site_key};
use super::{Explainer, LinkKind, Obstacle, Reasons, Site};
use crate::inventory::HostId;
use crate::playbook::{BlockKind, Task};
use crate::trace::{Frame, FrameKind, Omitted, Status, Step};
use crate::value::Value;

/// What the routes to different sites have in common.
#[derive(Default)]
pub(super) struct Passages<'a> {
    /// By play: the hosts that take part, and those that its pattern matches.
    plays: OnceCell<Vec<OnceCell<[FxHashSet<HostId>; 2]>>>,
    /// By an include's site.
    includes: RefCell<FxHashMap<Key, Rc<Include<'a>>>>,
}

/// How the hosts meet a dynamic include.
struct Include<'a> {
    /// By host, its first step there and the host that takes it, which under `run_once` is another.
    steps: FxHashMap<HostId, (&'a Step, HostId)>,
    reasons: RefCell<FxHashMap<HostId, Option<Rc<Reasons<'a>>>>>,
}

/// Something on the way to a site that can turn a host away.
enum Gate<'r, 'a> {
    Closed(Obstacle<'a>),
    Role(Obstacle<'a>, &'r FxHashSet<HostId>),
    /// With the hosts that enter this file or role.
    Include(Rc<Include<'a>>, Option<&'r FxHashSet<HostId>>),
}

/// What can be found out about a site once for all hosts.
pub(super) struct Route<'r, 'a> {
    explainer: &'r Explainer<'a>,
    site: &'r Site<'a>,
    /// Outermost first.
    gates: Vec<Gate<'r, 'a>>,
    /// For a handler.
    notifiers: Option<Notifiers<'a>>,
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
                    let open = || Gate::Include(self.include(site_key(site.play, outer, task)), hosts());
                    gates.push(omitted(outer, task).unwrap_or_else(open));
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
        let notifiers = site.frame.in_handlers.then(|| Notifiers::of(self, site.play, handler));
        let once =
            site.steps.iter().filter(|step| !step.bystanders.is_empty()).filter_map(|step| self.reasons_of_first(step));
        let bystanders =
            once.flat_map(|first| first.step.bystanders.iter().map(move |host| (*host, first.clone()))).collect();
        Route { explainer: self, site, gates, notifiers, bystanders }
    }

    fn reasons_of_first(&self, step: &'a Step) -> Option<Rc<Reasons<'a>>> {
        self.reasons(step, step.hosts.first()?.0)
    }

    fn include(&self, key: Key) -> Rc<Include<'a>> {
        let index = || {
            let steps = self.sites().steps.get(&key).into_iter().flatten().copied();
            let taking = steps.clone().flat_map(|step| step.hosts.iter().map(move |(host, _)| (*host, (step, *host))));
            let once = steps.filter_map(|step| Some((step, step.hosts.first()?.0)));
            let watching =
                once.flat_map(|(step, taker)| step.bystanders.iter().map(move |host| (*host, (step, taker))));
            Rc::new(Include {
                steps: taking.chain(watching).unique_by(|(host, _)| *host).collect(),
                reasons: RefCell::default(),
            })
        };
        self.passages.includes.borrow_mut().entry(key).or_insert_with(index).clone()
    }

    /// The hosts that take part in a play, and those that its pattern matches whatever the limit.
    pub(super) fn hosts_of(&self, play: usize) -> Option<&[FxHashSet<HostId>; 2]> {
        let run = self.trace.plays.get(play)?;
        let plays = self.passages.plays.get_or_init(|| vec![OnceCell::new(); self.trace.plays.len()]);
        Some(plays[play].get_or_init(|| {
            let terms = run.pattern.one_or_many();
            let matched =
                run.scope.world.inventory.select(&terms.iter().map(Value::text).join(","), self.run.engine.semantics());
            [run.hosts.iter().copied().collect(), matched.unwrap_or_default().hosts.into_iter().collect()]
        }))
    }
}

impl<'a> Route<'_, 'a> {
    /// Why a host has no step at the site. Without a host: why none has, when the play has no hosts.
    pub fn obstacle(&self, host: Option<HostId>) -> Obstacle<'a> {
        let (explainer, site) = (self.explainer, self.site);
        let endings = explainer.endings();
        let own_ending = host.and_then(|host| endings.of_host(host, site));
        let Some([taking_part, matched]) = explainer.hosts_of(site.play) else {
            return own_ending.or_else(|| explainer.end_of_run()).unwrap_or(Obstacle::Unexplained);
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
            .or_else(|| endings.of_play(site))
            .or_else(|| self.notifiers.as_ref()?.not_notified(host))
            .or_else(|| self.nothing_to_rescue())
            .or(own_ending)
            .or_else(|| self.first_host_only())
            .or_else(|| explainer.end_of_run())
            .or_else(|| self.notifiers.as_ref()?.notifying(host).map(Obstacle::Unanswered))
            .unwrap_or(Obstacle::Unexplained)
    }

    fn turned_away(&self, gate: &Gate<'_, 'a>, host: HostId) -> Option<Obstacle<'a>> {
        match gate {
            Gate::Closed(obstacle) => Some(obstacle.clone()),
            Gate::Role(obstacle, hosts) => hosts.contains(&host).then(|| obstacle.clone()),
            Gate::Include(_, Some(entering)) if entering.contains(&host) => None,
            Gate::Include(include, _) => {
                let (step, taker) = *include.steps.get(&host)?;
                let reasons = include
                    .reasons
                    .borrow_mut()
                    .entry(host)
                    .or_insert_with(|| self.explainer.reasons(step, taker))
                    .clone()?;
                match reasons.outcome.status {
                    _ if taker != host => Some(Obstacle::RunOnce(reasons)),
                    Status::Failed => None,
                    Status::Ran | Status::Maybe => Some(Obstacle::NotIncluded(reasons)),
                    Status::Skipped => Some(Obstacle::IncludeSkipped(reasons)),
                }
            }
        }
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
}
