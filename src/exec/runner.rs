//! The state of one run.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::hosts::Hosts;
use super::play::PlayState;
use super::{Options, Run, scopes};
use crate::definition::Layer;
use crate::diagnostic::{Diagnostic, Severity};
use crate::inventory::{HostId, VarsFolders};
use crate::load::Loader;
use crate::modules::HiddenFacts;
use crate::playbook::{NodeId, Playbook};
use crate::semantics::{Behaviour, Semantics};
use crate::source::Span;
use crate::trace::Trace;
use crate::value::{Error, HOLE, Unknown, fingerprint_of};
use crate::vars::{Guard, Membership, Reader, Scope, Store, Time, View, World};

/// Why the walk unwinds.
pub enum Stop {
    Batch,
    Play,
    /// Too many hosts have failed.
    Run,
    /// Ansible itself raises an error, or a limit is passed.
    Abort(Box<Diagnostic>),
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Abort(Box::new(diagnostic))
    }
}

impl Stop {
    /// An error where no task is there to fail.
    pub fn broken(what: &str, error: &Error, span: Span) -> Self {
        match error.is_limit() {
            true => Diagnostic::limit(span, error.to_string()).into(),
            false => Diagnostic::load_error(span, format!("{what} cannot be evaluated: {error}")).into(),
        }
    }
}

pub type Walk<T = ()> = Result<T, Stop>;

pub struct Runner<'a> {
    pub loader: &'a Loader,
    pub reader: &'a Reader<'a>,
    pub options: &'a Options,
    /// The run so far. Its inventory and its store are the live ones.
    pub trace: Trace,
    pub hosts: Hosts,
    pub memberships: Vec<Membership>,
    /// Extra vars, and the magic variables of the command line.
    pub run_layers: Vec<Layer>,
    /// `None` after a change to the inventory.
    pub world: Option<Arc<World>>,
    pub play: PlayState,
    pub time: Time,
    /// `--start-at-task` has been met, or is not given.
    pub started: bool,
    pub hidden_facts: FxHashMap<NodeId, HiddenFacts>,
    /// The fingerprints of the trace's diagnostics.
    noted: FxHashSet<u64>,
}

impl<'a> Runner<'a> {
    pub fn new(run: Run<'a>, reader: &'a Reader<'a>) -> Self {
        let Run { loader, engine, inventory, options, .. } = run;
        let trace = Trace {
            inventory,
            plays: Vec::new(),
            steps: Vec::new(),
            omissions: Vec::new(),
            aborted: false,
            diagnostics: Vec::new(),
            store: Store::new(VarsFolders::new(engine.sources().clone(), engine.semantics().clone())),
            read: Default::default(),
            used_stubs: Default::default(),
        };
        // What a source that was not run would have listed is unknown.
        let unlisted = Arc::new(Unknown::unmodelled("an inventory source that is not run"));
        let unlisted = Membership { host: None, group: HOLE.to_string().into(), condition: unlisted };
        let memberships = trace.inventory.is_partial().then_some(unlisted).into_iter().collect();
        Self {
            loader,
            reader,
            options,
            trace,
            hosts: Hosts::default(),
            memberships,
            run_layers: scopes::run_layers(options, engine.semantics()),
            world: None,
            play: PlayState::new(Arc::default()),
            time: 0,
            started: options.start_at_task.is_none(),
            hidden_facts: FxHashMap::default(),
            noted: FxHashSet::default(),
        }
    }

    pub fn playbooks(&mut self, playbooks: &[Playbook]) {
        for playbook in playbooks {
            let mut errors = playbook.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
            if errors.any(|error| !(self.options.keep_going && self.loader.lacks_role_at(error.span))) {
                self.trace.aborted = true;
                return;
            }
            match playbook.plays.iter().try_for_each(|play| self.run_play(play)) {
                Ok(()) if !self.hosts.any_failed() => {}
                Err(Stop::Abort(diagnostic)) => {
                    self.trace.aborted = true;
                    return self.note(*diagnostic);
                }
                _ => return,
            }
        }
    }

    pub fn into_trace(mut self) -> Trace {
        self.trace.store.folders.take_diagnostics().into_iter().for_each(|diagnostic| self.note(diagnostic));
        let log = self.reader.stubs.log.as_ref().filter(|_| !self.trace.plays.is_empty());
        self.trace.diagnostics.extend(log.and_then(|log| super::parting::first(&self.trace, log)));
        Trace { read: self.reader.take_read(), used_stubs: self.reader.used_stubs.take(), ..self.trace }
    }

    pub fn semantics(&self) -> &'a Semantics {
        self.reader.engine.semantics()
    }

    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.semantics().has(behaviour)
    }

    pub fn note(&mut self, diagnostic: Diagnostic) {
        if self.noted.insert(fingerprint_of(&diagnostic)) {
            self.trace.diagnostics.push(diagnostic);
        }
    }

    /// Starts a new time, from which all earlier writes are seen.
    pub fn tick(&mut self) -> Time {
        self.time += 1;
        self.time
    }

    pub fn view<'s>(&'s self, scope: &'s Scope, host: Option<HostId>, guard: Guard) -> View<'s> {
        self.reader.view(&self.trace.store, scope, host, self.time, guard)
    }
}
