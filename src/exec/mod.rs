//! Ansible's linear strategy, over hosts that are never contacted.
//!
//! The walk recurses over blocks with a set of hosts, and applies writes once all have taken a step.
//! It is the sole writer of host state, and uses no process, network, clock or chance.
//! An unknown never forks the run: what depends on it happens under a guard.

mod arguments;
mod conditions;
mod effects;
mod execution;
mod failures;
mod handlers;
mod hosts;
mod include;
mod loops;
mod memberships;
mod meta;
mod own_results;
mod parting;
mod pass;
mod play;
mod repetition;
mod replay;
mod result_conditions;
mod role_vars;
mod runner;
mod scopes;
mod selection;
mod step;
mod vars_files;
mod walk;

use std::sync::Arc;

use crate::definition::Definitions;
use crate::inventory::Inventory;
use crate::load::Loader;
use crate::playbook::Playbook;
use crate::scenario::Stubs;
use crate::template::Engine;
use crate::trace::{Outcome, Step, Trace};
use crate::vars::{Reader, View};

/// The flags of `ansible-playbook` that affect a run, and playsim's own.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub extra_vars: Vec<Arc<Definitions>>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub limit: Option<String>,
    pub check: bool,
    pub diff: bool,
    pub force_handlers: bool,
    pub start_at_task: Option<String>,
    pub verbosity: u8,
    pub inventory_sources: Vec<String>,
    /// A host goes on after a failure, with what the task would have set unknown.
    pub keep_going: bool,
    /// Keep each step's rendered arguments in the trace.
    pub keep_calls: bool,
    /// Evaluate everything afresh for each host: slow, and only for showing that the result is the same.
    pub without_memo: bool,
}

#[derive(Clone)]
pub struct Run<'a> {
    pub loader: &'a Loader,
    pub engine: &'a Engine,
    pub playbooks: &'a [Playbook],
    pub inventory: Inventory,
    pub stubs: &'a Stubs,
    pub options: &'a Options,
}

/// Opens views as the run does.
pub fn reader<'a>(run: &Run<'a>) -> Reader<'a> {
    let mut reader = Reader::new(run.engine, run.stubs);
    reader.plugins = Some(run.loader.python());
    reader.memoises = !run.options.without_memo;
    reader
}

pub fn simulate(run: Run) -> Trace {
    let reader = reader(&run);
    simulate_with(run, &reader)
}

/// The same with the caller's reader, whose memo then serves later questions about the trace.
pub fn simulate_with<'a>(run: Run<'a>, reader: &'a Reader<'a>) -> Trace {
    let playbooks = run.playbooks;
    let mut runner = runner::Runner::new(run, reader);
    runner.playbooks(playbooks);
    runner.into_trace()
}

/// What a step would do with the variables of `view`. Nothing is written, and nothing is included.
pub fn retry(run: &Run, step: &Step, view: &View) -> Outcome {
    let Run { loader, options, .. } = *run;
    let site = execution::Site { task: &step.task, frame: &step.frame, loader, options, is_rescued: false };
    site.execute(view, site.verdict(view)).outcome
}
