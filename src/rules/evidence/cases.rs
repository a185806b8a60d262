//! The few hosts of a step that stand for all of them.

use arcstr::ArcStr;
use smallvec::SmallVec;

use super::Evidence;
use crate::inventory::HostId;
use crate::playbook::Field;
use crate::trace::{Item, Outcome, Skip, Step, Trace};
use crate::value::{Value, fingerprint_of};
use crate::vars::View;

/// This many hosts are each looked at on their own.
const SMALL_INVENTORY: usize = 16;
const MOST_CASES: usize = 48;
const MOST_ITEMS: usize = 12;

/// One host at one step, and in a loop perhaps at one item.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub step: &'a Step,
    pub host: HostId,
    pub outcome: &'a Outcome,
    pub item: Option<&'a Item>,
}

impl<'a> Case<'a> {
    pub fn of(step: &'a Step, host: HostId) -> Option<Self> {
        step.outcome_of(host).map(|outcome| Self { step, host, outcome, item: None })
    }

    /// One case for each item, or this one if there are none.
    pub fn passes(self) -> impl Iterator<Item = Self> {
        let items = self.outcome.items.iter().take(MOST_ITEMS).map(move |item| Self { item: Some(item), ..self });
        items.chain(self.outcome.items.is_empty().then_some(self))
    }

    pub fn false_condition(self) -> Option<&'a Field> {
        match self.item.map_or(&self.outcome.skip, |item| &item.skip) {
            Some(Skip::Condition(field)) => Some(field),
            _ => None,
        }
    }

    pub fn conditions(self) -> impl Iterator<Item = &'a Field> + Clone {
        self.step.frame.conditions(&self.step.task)
    }
}

/// Hosts are of one kind if they have the same groups and their own variables differ only in free text.
pub fn kinds(trace: &Trace) -> Vec<u64> {
    let inventory = &trace.inventory;
    let directory = trace.plays.first().map(|run| run.play.directory.as_path()).unwrap_or("".as_ref());
    let kind = |host: HostId| {
        let layers = trace.store.folders.host_layers(inventory, host, directory);
        let variables = layers.iter().flat_map(|layer| &layer.definitions.names);
        let shape = |value: &Value| (value.kind(), value.as_flag());
        let shapes: Vec<_> = variables.map(|(name, definition)| (name, shape(&definition.value))).collect();
        fingerprint_of((inventory.groups_of(host), shapes))
    };
    let hosts = (0..inventory.host_count() as u32).map(HostId);
    hosts.map(|host| if host.index() < SMALL_INVENTORY { host.0.into() } else { kind(host) }).collect()
}

impl<'a> Evidence<'a> {
    /// The first host of each kind with each outcome.
    pub fn cases(&self, step: &'a Step) -> impl Iterator<Item = Case<'a>> {
        let mut seen = SmallVec::<[_; 8]>::new();
        let is_new = move |(host, outcome): &&(HostId, u32)| {
            let key = (self.kinds[host.index()], *outcome);
            !seen.contains(&key) && (seen.push(key), true).1
        };
        let case = |(host, outcome): &(HostId, u32)| Case {
            step,
            host: *host,
            outcome: &step.outcomes[*outcome as usize],
            item: None,
        };
        step.hosts.iter().filter(is_new).take(MOST_CASES).map(case)
    }

    /// The first of each kind.
    pub fn sample(&self, hosts: impl IntoIterator<Item = HostId>) -> impl Iterator<Item = HostId> {
        itertools::Itertools::unique_by(hosts.into_iter(), |host| self.kinds[host.index()])
    }

    /// The hosts that a case stands for.
    pub fn peers(&self, case: Case<'a>) -> impl Iterator<Item = HostId> {
        let is_alike = move |(host, outcome): &(HostId, &Outcome)| {
            std::ptr::eq(*outcome, case.outcome) && self.kinds[host.index()] == self.kinds[case.host.index()]
        };
        case.step.by_host().filter(is_alike).map(|(host, _)| host)
    }

    pub fn host_name(&self, host: HostId) -> &'a ArcStr {
        self.trace.host_name(host)
    }

    /// The variables just before the step.
    pub fn view(&self, case: Case<'a>) -> View<'a> {
        self.view_at(case, case.step.time)
    }

    pub fn view_at(&self, case: Case<'a>, time: crate::vars::Time) -> View<'a> {
        let guard = case.outcome.guard.clone();
        let view = self.reader.view(&self.trace.store, &case.step.scope, Some(case.host), time, guard);
        case.item.iter().flat_map(|item| &item.locals).for_each(|(name, value)| view.set_local(*name, value.clone()));
        view
    }
}
