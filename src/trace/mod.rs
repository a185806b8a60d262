//! What a simulated run did. Everything that playsim shows is derived from it.
//!
//! Hosts that agree share an outcome. Values are not kept: [`Trace::view`] reopens any step's variables.

mod frame;
mod key;
mod outcome;

use std::sync::Arc;

use arcstr::ArcStr;
use rustc_hash::{FxHashMap, FxHashSet};

pub use frame::{Frame, FrameKind};
pub use key::{Link, TaskPath};
pub use outcome::{Item, Outcome, Skip, Status};

use crate::diagnostic::Diagnostic;
use crate::inventory::{HostId, Inventory};
use crate::playbook::{Keyword, Node, Play, Task};
use crate::source::Span;
use crate::value::{Name, Value};
use crate::vars::{Guard, Reader, Scope, Store, Time, View};

pub struct Trace {
    /// As the run left it.
    pub inventory: Inventory,
    pub plays: Vec<PlayRun>,
    /// In order of time.
    pub steps: Vec<Step>,
    /// Where the walk left something out without a step.
    pub omissions: Vec<Omission>,
    /// Ansible refuses the playbook, or stops the run as a whole. A diagnostic says why.
    pub aborted: bool,
    /// What stopped the run, what could not be loaded on the way, and notes. Failed tasks are in `steps`.
    pub diagnostics: Vec<Diagnostic>,
    pub store: Store,
    /// Each definition that some evaluation read, by its name and origin, with the time of the first read.
    pub read: FxHashMap<(Name, Span), Time>,
    /// Where the stubs that answered a module or a lookup are written.
    pub used_stubs: FxHashSet<Span>,
}

/// A play that the run came to.
pub struct PlayRun {
    pub play: Arc<Play>,
    /// The rendered `hosts`.
    pub pattern: Value,
    /// The terms of the pattern that name no host or group.
    pub unmatched: Vec<String>,
    /// Within the limit, failed hosts included.
    pub hosts: Vec<HostId>,
    pub time: Time,
    pub scope: Arc<Scope>,
    /// The play's variables as its last step left them, and a time that sees all its writes.
    pub end: (Arc<Scope>, Time),
}

/// One task, as some hosts met it together.
pub struct Step {
    pub task: Arc<Task>,
    /// The play, roles, blocks and includes around the task.
    pub frame: Arc<Frame>,
    /// Rendered for the first host, without the role; empty for a task without a name.
    pub name: Value,
    /// An index into [`Trace::plays`].
    pub play: usize,
    pub time: Time,
    pub scope: Arc<Scope>,
    /// Each host with an index into `outcomes`.
    pub hosts: Vec<(HostId, u32)>,
    pub outcomes: Vec<Outcome>,
    /// The hosts that `run_once` gave the first one's result.
    pub bystanders: Vec<HostId>,
}

pub struct Omission {
    pub node: Node,
    pub frame: Arc<Frame>,
    pub time: Time,
    pub reason: Omitted,
}

#[derive(Clone, Debug)]
pub enum Omitted {
    /// With the task's own and inherited tags.
    Tags(Vec<ArcStr>),
    BeforeStartAtTask,
    /// The role has run for these hosts already.
    RoleHasRun(Vec<HostId>),
}

impl Step {
    /// Each host with its outcome.
    pub fn by_host(&self) -> impl Iterator<Item = (HostId, &Outcome)> {
        self.hosts.iter().map(|(host, index)| (*host, &self.outcomes[*index as usize]))
    }

    /// Nothing, if the host does not take the step. This searches all of its hosts.
    pub fn outcome_of(&self, host: HostId) -> Option<&Outcome> {
        self.by_host().find(|(other, _)| *other == host).map(|(_, outcome)| outcome)
    }

    /// The innermost `no_log` is not plainly false.
    pub fn is_no_log(&self) -> bool {
        let innermost = self.frame.settings(&self.task, Keyword::NoLog).next();
        innermost.is_some_and(|flag| flag.value.as_flag() != Some(false))
    }

    /// Ansible adds such steps itself or does not count them, so they are shown only when they fail.
    pub fn is_implicit(&self) -> bool {
        self.task.module == "meta" || self.task.span == self.frame.play.span && self.task.module == "gather_facts"
    }
}

impl Trace {
    pub fn host_name(&self, host: HostId) -> &ArcStr {
        &self.inventory.host(host).name
    }

    /// A host's variables just before a step. For a loop, add an item's `locals` with [`View::set_local`].
    pub fn view<'a>(&'a self, reader: &'a Reader<'a>, step: &'a Step, host: HostId, guard: &Guard) -> View<'a> {
        reader.view(&self.store, &step.scope, Some(host), step.time, guard.clone())
    }

    pub fn step_at(&self, time: Time) -> Option<&Step> {
        self.steps.binary_search_by_key(&time, |step| step.time).ok().map(|index| &self.steps[index])
    }
}
