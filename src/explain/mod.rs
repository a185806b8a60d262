//! Answers questions about a run: why a task runs or does not, and where a variable's value comes from.
//!
//! It only reads the trace, and evaluates again what the trace did not keep. Hosts that read the same values share
//! one explanation, so the work is linear in hosts. Answers hold values as they are; `report` redacts them.

mod account;
mod chain;
mod conditions;
mod elsewhere;
mod endings;
mod examples;
mod grid;
mod notifiers;
mod obstacle;
mod reasons;
mod remedy;
mod rerun;
mod route;
mod selector;
mod sites;
mod supply;
mod variables;
mod wishes;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

pub use account::{Account, Answer, Verdict};
pub use chain::{Link, LinkKind};
pub use conditions::{Condition, Origin, Part, winner};
pub use elsewhere::{Elsewhere, Missing, Reach};
pub use examples::USUAL_PROFILE;
pub use grid::Row;
pub use obstacle::Obstacle;
pub use reasons::{Items, Reasons};
pub use remedy::{Change, Proof, Remedy};
use rustc_hash::FxHashMap;
pub use selector::{Selector, task_name};
pub use sites::Site;
pub use supply::{Input, Need};
pub use variables::{Definition, Moment, Standing, Variable};

use crate::exec::Run;
use crate::inventory::HostId;
use crate::trace::{Outcome, Step, Trace};
use crate::vars::{Reader, Table, Time, View};

/// How much of a step is explained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Its conditions, with one item of a loop standing for those that end alike. Cheap enough for every step.
    Brief,
    /// Also each item, the conditions of the includes on the way, a template's open branches, and a remedy.
    Full,
}

/// Explains one run. It belongs to one thread.
pub struct Explainer<'a> {
    /// What was simulated.
    run: Run<'a>,
    pub trace: &'a Trace,
    detail: Detail,
    reader: Reader<'a>,
    sites: OnceCell<sites::Sites<'a>>,
    endings: OnceCell<endings::Endings<'a>>,
    passages: route::Passages<'a>,
    setters: elsewhere::Setters,
    conditions: Tables<u64, Rc<Condition>>,
    /// By a step's time and the index of an outcome.
    reasons: Tables<(Time, u32), Rc<Reasons<'a>>>,
    /// By a step's time and then by host, the index of the outcome.
    outcomes: RefCell<FxHashMap<Time, FxHashMap<HostId, u32>>>,
    reruns: rerun::Reruns,
}

type Tables<K, T> = RefCell<FxHashMap<K, Rc<Table<T>>>>;

impl<'a> Explainer<'a> {
    pub fn new(run: Run<'a>, trace: &'a Trace, detail: Detail) -> Self {
        Self {
            reader: crate::exec::reader(&run),
            run,
            trace,
            detail,
            sites: OnceCell::new(),
            endings: OnceCell::new(),
            passages: Default::default(),
            setters: Default::default(),
            conditions: Default::default(),
            reasons: Default::default(),
            outcomes: Default::default(),
            reruns: Default::default(),
        }
    }

    /// The index of a host's outcome, if it takes the step.
    fn outcome_index(&self, step: &Step, host: HostId) -> Option<u32> {
        let mut outcomes = self.outcomes.borrow_mut();
        outcomes.entry(step.time).or_insert_with(|| step.hosts.iter().copied().collect()).get(&host).copied()
    }

    fn outcome(&self, step: &'a Step, host: HostId) -> Option<&'a Outcome> {
        Some(&step.outcomes[self.outcome_index(step, host)? as usize])
    }

    /// Every place where a task stands, in written order.
    pub fn all_sites(&self) -> &[Site<'a>] {
        &self.sites().all
    }

    /// A host's variables just before a step.
    pub fn view<'s>(&'s self, step: &'s Step, host: HostId, outcome: &Outcome) -> View<'s> {
        self.trace.view(&self.reader, step, host, &outcome.guard)
    }
}
