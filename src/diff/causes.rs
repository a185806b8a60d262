//! Why a step differs. A step that follows from another, as behind an include or after a failure, shares its cause.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use arcstr::ArcStr;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::changes::name_of;
use super::pairing::{Pair, Pairing};
use super::side::{Side, Taken, body};
use super::variables::{Search, names_in, names_in_body, names_in_conditions};
use super::{Both, Kind, Location, arguments, conditions};
use crate::explain::{Obstacle, Verdict};
use crate::source::Span;
use crate::trace::{Skip, Status, Step, TaskPath};
use crate::value::Value;
use crate::vars::Time;

#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    /// A redacted clause that stands alone.
    pub message: String,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// One definition is one cause, though its value may differ from host to host.
    pub variable: Option<&'static str>,
}

impl Cause {
    pub(super) fn new(message: impl Into<String>, location: Option<Location>) -> Self {
        Self { message: message.into(), location, variable: None }
    }

    fn identity(&self) -> (&str, &Option<Location>) {
        (self.variable.unwrap_or(&self.message), &self.location)
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Cause {}

impl Hash for Cause {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// A step by its side, its time and its host.
type Key = (usize, Time, ArcStr);

pub(super) struct Causes<'p, 's, 'a> {
    pairing: &'p Pairing<'s, 'a>,
    /// Nothing, while a cause is being looked for, so that a circle ends.
    of_steps: RefCell<FxHashMap<Key, Option<Cause>>>,
}

impl<'p, 's, 'a> Causes<'p, 's, 'a> {
    pub fn new(pairing: &'p Pairing<'s, 'a>) -> Self {
        Self { pairing, of_steps: RefCell::default() }
    }

    /// Each cause with the hosts that it holds for.
    pub fn of_change(&self, pair: &Pair<'s, 'a>, kind: Kind, hosts: &[ArcStr]) -> Vec<(Cause, Vec<ArcStr>)> {
        let cause = match (pair.both(), kind) {
            (None, _) => return self.of_absence(pair.newest(), hosts),
            (_, Kind::Moves) => Some(Cause::new("the order of tasks changes", None)),
            (Some(taken), Kind::Arguments) => of_body(taken),
            (Some(taken), Kind::Condition) => conditions::edit(taken, None),
            (Some(taken), _) => self.of_state(taken, &hosts[0]),
        };
        vec![(cause.unwrap_or_else(|| self.unexplained()), hosts.to_vec())]
    }

    fn unexplained(&self) -> Cause {
        let message = match self.pairing.sides.map(|side| side.engine.semantics().version) {
            [old, new] if old != new => format!("Ansible {new} differs from {old}"),
            _ => "playsim finds no single cause".into(),
        };
        Cause::new(message, None)
    }

    /// Why a step that others depend on ends differently, if it does.
    fn of_step(&self, side: &Side, step: &Step, host: &ArcStr) -> Option<Cause> {
        let key = (side.index(), step.time, host.clone());
        if let Some(known) = self.of_steps.borrow().get(&key) {
            return known.clone();
        }
        self.of_steps.borrow_mut().insert(key.clone(), None);
        let pair = self.pairing.pair_of(side, step, host)?;
        let cause = match (pair.both(), pair.states()) {
            (None, _) => self.of_absence(pair.newest(), std::slice::from_ref(host)).pop().map(|(cause, _)| cause),
            (Some(taken), [before, after]) if before == after => of_body(taken),
            (Some(taken), _) => self.of_state(taken, host),
        };
        self.of_steps.borrow_mut().insert(key, cause.clone());
        cause
    }

    fn of_state(&self, taken: Both<Taken>, host: &ArcStr) -> Option<Cause> {
        let deciding = taken.iter().find_map(|taken| {
            let mut skips =
                taken.outcome.skip.iter().chain(taken.outcome.items.iter().filter_map(|item| item.skip.as_ref()));
            skips.find_map(|skip| if let Skip::Condition(field) = skip { Some(field) } else { None })
        });
        let deciding_names = deciding.map(|field| taken[1].side.engine.names(&field.value, true)).unwrap_or_default();
        let of_includes = || {
            let differing = includes_around(taken[1].step, taken[1].side).into_iter().find(|include| {
                self.pairing
                    .pair_of(taken[1].side, include, host)
                    .is_some_and(|pair| pair.states()[0] != pair.states()[1])
            });
            self.of_step(taken[1].side, differing?, host)
        };
        conditions::edit(taken, deciding)
            .or_else(|| Search::run(taken, [deciding_names, names_in_conditions(taken[1])].concat()))
            .or_else(of_includes)
            .or_else(|| of_body(taken))
    }

    /// Why the other side never comes to a step.
    fn of_absence(&self, taken: Taken<'s, 'a>, hosts: &[ArcStr]) -> Vec<(Cause, Vec<ArcStr>)> {
        let other = self.pairing.sides[1 - taken.side.index()];
        let (inventory, is_new) = (&other.explainer.trace.inventory, taken.side.index() == 1);
        let (mut left, strangers): (Vec<_>, Vec<_>) =
            hosts.iter().cloned().partition(|host| inventory.find_host(host).is_some());
        let message = if is_new { "hosts are added to the inventory" } else { "hosts are removed from the inventory" };
        let mut causes = vec![(Cause::new(message, None), strangers)];
        for site in other.sites_like(taken.step) {
            let ids = left.iter().filter_map(|host| inventory.find_host(host)).collect_vec();
            for answer in other.explainer.account(site, Some(&ids)).answers {
                let (Verdict::NotReached(obstacle), Some(host)) = (&answer.verdict, answer.hosts.first()) else {
                    continue;
                };
                let Some(cause) = self.of_obstacle(obstacle, taken, other, host) else { continue };
                let answered: FxHashSet<_> = answer.hosts.iter().collect();
                left.retain(|host| !answered.contains(host));
                causes.push((cause, answer.hosts));
            }
        }
        if let Some(host) = left.first() {
            causes.push((self.of_edit(taken, other, host), left));
        }
        causes.retain(|(_, hosts)| !hosts.is_empty());
        causes
    }

    fn of_obstacle(&self, obstacle: &Obstacle, taken: Taken, other: &Side, host: &ArcStr) -> Option<Cause> {
        let is_new = taken.side.index() == 1;
        let now = |reached: &str, unreached: &str| if is_new { reached.to_owned() } else { unreached.to_owned() };
        let at = |span: Span| taken.side.locate(span);
        let play = || TaskPath::new(&taken.step.task, &taken.step.frame).play;
        Some(match obstacle {
            Obstacle::IncludeSkipped(reasons) if self.pairing.pair_of(other, reasons.step, host)?.both().is_none() => {
                let (include, tense) = (name_of(reasons.step), now("no longer", "now"));
                Cause::new(
                    format!("they are {tense} behind the skipped `{include}`"),
                    other.locate(reasons.step.task.span),
                )
            }
            Obstacle::IncludeSkipped(reasons) | Obstacle::NotIncluded(reasons) => {
                self.of_step(other, reasons.step, host)?
            }
            Obstacle::Ended(step) => self.of_step(other, step, host)?,
            Obstacle::HostFailed(step, _) => self.of_step(other, step, host).unwrap_or_else(|| self.unexplained()),
            Obstacle::OtherFailed(step, failed, _) => self
                .of_step(other, step, other.explainer.trace.host_name(*failed))
                .unwrap_or_else(|| self.unexplained()),
            Obstacle::Aborted(_) => return Some(refusal(other)),
            Obstacle::NotInPlay(_) | Obstacle::Limit => Cause::new(
                format!("hosts {} the play `{}`", now("join", "leave"), play()),
                at(taken.step.frame.play.span),
            ),
            Obstacle::Tags(..) => Cause::new(now("the tags now select them", "the tags no longer select them"), None),
            Obstacle::RoleHasRun(role, _) => {
                Cause::new(format!("the role `{role}` {}", now("now runs again", "no longer runs again")), None)
            }
            Obstacle::RunOnce(reasons) => {
                Cause::new("`run_once` picks other hosts", other.locate(reasons.step.task.span))
            }
            Obstacle::NothingToRescue(_) => {
                let steps = &taken.side.explainer.trace.steps;
                let earlier = steps.iter().rev().skip_while(|step| step.time >= taken.step.time);
                let mut rescued = earlier
                    .filter(|step| taken.side.taken(step, taken.host).is_some_and(|it| it.outcome.failure.is_some()));
                self.of_step(taken.side, rescued.next()?, host)?
            }
            Obstacle::NotNotified(_) | Obstacle::Unanswered(_) => {
                let message = format!("`{}` is {} notified", name_of(taken.step), now("now", "no longer"));
                Cause::new(message, at(taken.step.task.span))
            }
            Obstacle::BeforeStartAtTask | Obstacle::OtherPass | Obstacle::Unexplained => return None,
        })
    }

    /// The other side has no such task, or takes it less often.
    fn of_edit(&self, taken: Taken, other: &Side, host: &ArcStr) -> Cause {
        if other.explainer.trace.aborted && other.explainer.trace.plays.is_empty() {
            return refusal(other);
        }
        let includes = includes_around(taken.step, taken.side).into_iter();
        let mut shared = includes.filter(|include| {
            self.pairing.pair_of(taken.side, include, host).is_some_and(|pair| pair.both().is_some())
                || !other.sites_like(include).is_empty()
        });
        shared.find_map(|include| self.of_step(taken.side, include, host)).unwrap_or_else(|| {
            let edit = if taken.side.index() == 1 { "added" } else { "removed" };
            let (frame, task) = (&taken.step.frame, &taken.step.task);
            let message = match frame.role() {
                _ if taken.outcome.status == Status::Failed => format!("a task that fails is {edit}"),
                Some(used) => format!("tasks of the role `{}` are {edit}", used.role.name),
                None => format!("tasks of the play `{}` are {edit}", TaskPath::new(task, frame).play),
            };
            Cause::new(message, None)
        })
    }
}

fn refusal(side: &Side) -> Cause {
    let message = if side.index() == 1 {
        "Ansible now refuses or stops the playbook"
    } else {
        "Ansible no longer refuses or stops the playbook"
    };
    Cause::new(message, None)
}

/// The steps of the dynamic includes that lead to a step, outermost first.
fn includes_around<'a>(step: &Step, side: &Side<'a>) -> Vec<&'a Step> {
    let mut steps = step.frame.include_times().filter_map(|time| side.explainer.trace.step_at(time)).collect_vec();
    steps.reverse();
    steps
}

/// What has changed in a task's arguments, its source file, or the variables that they read.
fn of_body(taken: Both<Taken>) -> Option<Cause> {
    let (now, task) = (taken[1], &taken[1].step.task);
    let files = taken.map(|taken| {
        let written = || vec![taken.view().render_leniently(&taken.step.task.args.value)];
        let calls = Some(taken.outcome.calls.clone()).filter(|calls| !calls.is_empty()).unwrap_or_else(written);
        calls.iter().filter_map(|call| arguments::source_file(taken, call)).collect_vec()
    });
    let edited = files[1].iter().find(|new| files[0].iter().any(|old| old.name == new.name && old.text != new.text));
    if let Some(file) = edited {
        return Some(Cause::new(format!("{} is edited", file.name), now.side.locate(Span::new(file.id, 1, 1))));
    }
    let edit = || Cause::new(format!("the task `{}` is edited", name_of(now.step)), now.side.locate(task.span));
    if body(&taken[0].step.task) != body(task) && !now.is_plumbing() {
        return Some(edit());
    }
    let templates = files[1].iter().filter(|_| task.module == "template");
    let in_templates = templates.flat_map(|file| names_in(&Value::written(file.text.clone()), now.side.engine));
    Search::run(taken, names_in_body(now).into_iter().chain(in_templates).collect())
        .or_else(|| (arguments::written_keywords(taken[0]) != arguments::written_keywords(now)).then(edit))
}
