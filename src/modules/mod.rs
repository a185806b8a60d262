//! What modules do: the actions that run on the controller, a scenario's stubs, and models of those that run on a host.
//!
//! A module maps its arguments and the host's variables to a result and an [`Effect`]. Only `exec` changes state.

mod checks;
mod controller;
mod facts;
mod failure;
mod include_vars;
mod inventory;
mod machine;
mod model;
mod remote;
mod returned;
mod role_arguments;
mod set_fact;
mod spec;
mod stubs;
mod table;
pub mod template;

use std::path::Path;
use std::sync::Arc;

pub use facts::HiddenFacts;
pub use failure::{Failure, FailureKind};
pub use include_vars::candidates_on_disk;
pub use machine::{FRESH_MACHINE, events_name};
pub use returned::{Effect, Memory, Returned};

use crate::load::Loader;
use crate::playbook::Task;
use crate::source::Span;
use crate::value::{Cause, CauseKind, Error, Unknown, Value, fingerprint_of};
use crate::vars::View;

/// One call of a module.
pub struct Call<'a> {
    pub task: &'a Task,
    /// The last part of the module's name.
    pub module: &'a str,
    /// Rendered: a map, which is open if a template gave unknown further arguments.
    pub args: &'a Value,
    pub view: &'a View<'a>,
    pub loader: &'a Loader,
    pub role_path: Option<&'a Path>,
    /// The rendered `delegate_to`.
    pub delegate: Option<&'a Value>,
    /// The rendered `connection` keyword.
    pub connection: Option<&'a Value>,
    pub check_mode: bool,
    /// It runs under `async`.
    pub is_job: bool,
    /// It runs under `async`, and nothing waits for it.
    pub is_detached: bool,
    pub verbosity: u8,
    /// The task provides for a failure, so the module is not assumed to succeed.
    pub expects_failure: bool,
    /// One host makes the call for all.
    pub runs_once: bool,
    /// Counts the passes of a loop.
    pub pass: usize,
}

pub type Answer = Result<Returned, Failure>;

pub fn run(call: &Call) -> Answer {
    match call.module {
        _ if !call.task.is_builtin() => remote::run(call, None),
        "add_host" => inventory::add_host(call),
        "assert" => checks::assert(call),
        "debug" => checks::debug(call),
        "fail" => checks::fail(call),
        "gather_facts" | "setup" => facts::gather(call),
        "group_by" => inventory::group_by(call),
        "include_vars" => include_vars::run(call),
        "set_fact" => set_fact::set_fact(call),
        "set_stats" => Ok(set_fact::set_stats(call)),
        "template" => template::run(call),
        "validate_argument_spec" => role_arguments::validate(call),
        _ => remote::run(call, None),
    }
}

impl Call<'_> {
    /// The first of these arguments that is given.
    pub fn argument(&self, names: &[&str]) -> Option<Value> {
        names.iter().find_map(|name| self.args.get(name)).filter(|value| !value.is_null())
    }

    pub fn flag(&self, name: &str) -> bool {
        self.args.get(name).and_then(|value| value.as_flag()).unwrap_or(false)
    }

    pub fn span_of(&self, argument: &str) -> Span {
        self.task.arg_spans.iter().find(|(name, _)| name == argument).map_or(self.task.span, |(_, span)| *span)
    }

    pub fn failure(&self, kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure::new(kind, Error::failure(message), self.task.span)
    }

    /// What this call returns. Where it is kept, it gets an identity, by which later conditions on it are related.
    pub fn unknown_result(&self) -> Unknown {
        let cause = Cause { kind: CauseKind::Result, name: self.module.into(), path: "".into(), span: self.task.span };
        let id = self.task.register.map_or(0, |_| self.identity());
        Unknown { id, is_global: self.runs_once, ..Unknown::origin(Arc::new(cause)) }
    }

    fn identity(&self) -> u64 {
        fingerprint_of((self.view.time, self.pass))
    }
}
