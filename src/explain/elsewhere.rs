//! Where a name that is undefined at one step is set in the rest of the run.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Explainer;
use crate::definition::Level;
use crate::diagnostic::near_miss;
use crate::inventory::HostId;
use crate::playbook::Node;
use crate::source::Span;
use crate::trace::Status;
use crate::value::{Name, Undefined, UndefinedKind, Value};
use crate::vars::{Guard, Time, View};

/// Something undefined that an evaluation met.
#[derive(Debug)]
pub struct Missing {
    pub undefined: Arc<Undefined>,
    pub absorbed_by: Option<ArcStr>,
    pub elsewhere: Vec<Elsewhere>,
    /// A name or key that exists, and that this one may misspell.
    pub near_miss: Option<ArcStr>,
}

/// A definition that does not reach the step.
#[derive(Clone, Debug)]
pub struct Elsewhere {
    pub level: Level,
    /// The definition, or the task that makes it.
    pub span: Span,
    pub reach: Reach,
    /// Those that have it, or that skip the task. Empty if it does not depend on the host.
    pub hosts: Rc<[ArcStr]>,
    /// When the task runs.
    time: Time,
    /// One of the hosts that have it.
    host: Option<HostId>,
    written: Value,
}

/// Why a definition does not reach the step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    OtherHosts,
    /// The task that sets it is skipped, or left out by tags.
    Skipped,
    /// It belongs to another play, role or task.
    OtherScope,
    Later,
}

#[derive(Default)]
pub(super) struct Setters {
    /// What plays, roles and tasks define, and what the skipped tasks would have.
    written: OnceCell<FxHashMap<Name, Vec<Elsewhere>>>,
    all: RefCell<FxHashMap<Name, Rc<[Elsewhere]>>>,
    near_misses: RefCell<FxHashMap<Name, Option<ArcStr>>>,
}

impl Elsewhere {
    fn new(level: Level, span: Span, reach: Reach) -> Self {
        Self { level, span, reach, hosts: Rc::default(), time: 0, host: None, written: Value::NULL }
    }

    /// The value that it gives where it does reach.
    pub(super) fn value(&self, name: Name, view: &View) -> Option<Value> {
        let value = match (self.reach, self.host) {
            (Reach::OtherHosts, Some(host)) if host.index() < view.scope.world.inventory.host_count() => {
                view.foreign(host).get(name)
            }
            (Reach::OtherScope, _) => view.render(&self.written),
            _ => return None,
        };
        value.ok().filter(|value| value.first_undefined().is_none())
    }
}

impl Explainer<'_> {
    pub(super) fn missing(&self, undefined: &Arc<Undefined>, absorbed_by: Option<ArcStr>, view: &View) -> Missing {
        let (elsewhere, near_miss) = match &undefined.kind {
            UndefinedKind::Variable => {
                let name = Name::new(&undefined.subject);
                let elsewhere = self.elsewhere(name, view.time);
                let near_miss = elsewhere.is_empty().then(|| self.near_miss(name)).flatten();
                (elsewhere, near_miss)
            }
            UndefinedKind::Key { key, siblings } => {
                (Vec::new(), near_miss(key, siblings.iter().map(ArcStr::as_str)).map(Into::into))
            }
            _ => (Vec::new(), None),
        };
        Missing { undefined: undefined.clone(), absorbed_by, elsewhere, near_miss }
    }

    /// The definitions of a name that is undefined at `time`, those that say most first.
    pub(super) fn elsewhere(&self, name: Name, time: Time) -> Vec<Elsewhere> {
        let find = || self.on_hosts(name).chain(self.written().get(&name).into_iter().flatten().cloned()).collect();
        let all = self.setters.all.borrow_mut().entry(name).or_insert_with(find).clone();
        let seen_from_here = all.iter().cloned().filter_map(|one| match (one.time >= time, one.reach) {
            (true, Reach::Skipped) => None,
            (true, _) => Some(Elsewhere { reach: Reach::Later, ..one }),
            (false, _) => Some(one),
        });
        seen_from_here.sorted_by_key(|one| one.reach).unique_by(|one| (one.span, one.reach)).collect()
    }

    fn near_miss(&self, name: Name) -> Option<ArcStr> {
        let find = || {
            let first_hosts = self.trace.plays.iter().filter_map(|play| Some((play, *play.hosts.first()?)));
            let own = first_hosts.unique_by(|(_, host)| *host).flat_map(|(play, host)| {
                self.reader.view(&self.trace.store, &play.scope, Some(host), play.time, Guard::CERTAIN).names()
            });
            let names = self.written().keys().chain(self.trace.store.written_names()).copied().chain(own);
            near_miss(name.as_str(), names.map(Name::as_str)).map(ArcStr::from)
        };
        self.setters.near_misses.borrow_mut().entry(name).or_insert_with(find).clone()
    }

    /// What the inventory and the run give to single hosts.
    fn on_hosts(&self, name: Name) -> impl Iterator<Item = Elsewhere> {
        let mut found = IndexMap::<(Level, Span, Time), Vec<HostId>>::new();
        if let Some((scope, time)) = self.trace.plays.last().map(|play| &play.end) {
            let play = self.reader.view(&self.trace.store, scope, None, *time, Guard::CERTAIN);
            for host in (0..scope.world.inventory.host_count() as u32).map(HostId) {
                let view = play.foreign(host);
                let is_own = |level| level < Level::Facts || matches!(level, Level::IncludeVars | Level::SetFact);
                for binding in view.bindings(name).filter(|binding| is_own(binding.level)) {
                    let step = binding.written.and_then(|time| self.trace.step_at(time));
                    let span = step.map_or(binding.origin, |step| step.task.span);
                    found.entry((binding.level, span, binding.written.unwrap_or(0))).or_default().push(host);
                }
            }
        }
        found.into_iter().sorted_by_key(|((.., time), _)| *time).map(|((level, span, time), hosts)| Elsewhere {
            hosts: hosts.iter().dedup().map(|host| self.trace.host_name(*host).clone()).collect(),
            time,
            host: hosts.first().copied(),
            ..Elsewhere::new(level, span, Reach::OtherHosts)
        })
    }

    fn written(&self) -> &FxHashMap<Name, Vec<Elsewhere>> {
        self.setters.written.get_or_init(|| {
            let mut found = FxHashMap::<Name, Vec<Elsewhere>>::default();
            self.in_scopes()
                .chain(self.in_skipped_tasks())
                .for_each(|(name, one)| found.entry(name).or_default().push(one));
            found
        })
    }

    fn in_scopes(&self) -> impl Iterator<Item = (Name, Elsewhere)> {
        let scopes =
            self.trace.plays.iter().map(|play| &play.scope).chain(self.trace.steps.iter().map(|step| &step.scope));
        let mut seen = FxHashSet::default();
        let layers = scopes.dedup_by(|a, b| Arc::ptr_eq(a, b)).flat_map(|scope| scope.layers());
        let layers = layers.filter(|layer| layer.level != Level::Implicit && layer.level < Level::Magic);
        layers.filter(move |layer| seen.insert(Arc::as_ptr(&layer.definitions))).flat_map(|layer| {
            layer.definitions.names.iter().map(|(name, definition)| {
                let one = Elsewhere::new(layer.level, definition.origin, Reach::OtherScope);
                (*name, Elsewhere { written: definition.value.clone(), ..one })
            })
        })
    }

    fn in_skipped_tasks(&self) -> impl Iterator<Item = (Name, Elsewhere)> {
        let skipped = self.trace.steps.iter().filter(|step| step.task.module == "set_fact").filter_map(|step| {
            let skipping = step.by_host().filter(|(_, outcome)| outcome.status == Status::Skipped);
            let hosts: Rc<[ArcStr]> = skipping.map(|(host, _)| self.trace.host_name(host).clone()).collect();
            (!hosts.is_empty()).then_some((&step.task, step.time, hosts))
        });
        let omitted = self.trace.omissions.iter().filter_map(|omission| match &omission.node {
            Node::Task(task) => Some((task, omission.time.saturating_sub(1), Rc::default())),
            Node::Block(_) => None,
        });
        skipped.chain(omitted).flat_map(|(task, time, hosts)| {
            let one = Elsewhere { hosts, time, ..Elsewhere::new(Level::SetFact, task.span, Reach::Skipped) };
            task.names_set().into_iter().map(move |name| (name, one.clone()))
        })
    }
}
