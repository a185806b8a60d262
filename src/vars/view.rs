//! One host's variables at one step, rendered on demand.

use std::cell::RefCell;

use arcstr::ArcStr;

use super::magic::NAMES;
use super::memo::Reads;
use super::scope::Shared;
use super::store::Places;
use super::world::HostLayers;
use super::{Facts, Guard, GuardedLayer, Reader, Scope, Store, Time};
use crate::inventory::HostId;
use crate::scenario::Stubs;
use crate::semantics::Semantics;
use crate::source::Span;
use crate::template::Engine;
use crate::value::{Name, Result, Value};

pub struct View<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub store: &'a Store,
    pub scope: &'a Scope,
    pub(super) shared: &'a Shared,
    pub host: Option<HostId>,
    pub time: Time,
    /// It shows `hostvars[host]`, which leaves out the play, its roles and the task.
    pub(super) is_foreign: bool,
    pub(super) layers: Option<&'a HostLayers>,
    pub facts: Option<&'a Facts>,
    pub(super) vars_files: &'a [GuardedLayer],
    pub(super) guard: RefCell<Guard>,
    pub(super) locals: RefCell<Vec<(Name, Value)>>,
    /// What the innermost memoised evaluation has read so far.
    pub(super) reads: RefCell<Option<Reads>>,
}

impl<'a> View<'a> {
    pub fn engine(&self) -> &'a Engine {
        self.reader.engine
    }

    pub fn semantics(&self) -> &'a Semantics {
        self.reader.engine.semantics()
    }

    pub(super) fn host_name(&self) -> Option<&'a ArcStr> {
        Some(&self.scope.world.inventory.host(self.host?).name)
    }

    /// The host's name, for a result that is thereby particular to this host.
    pub fn own_name(&self) -> ArcStr {
        self.record(|reads| reads.add_varying(NAMES.inventory_hostname));
        self.host_name().cloned().unwrap_or_default()
    }

    /// Keeps the evaluations in progress from being remembered.
    pub fn do_not_remember(&self) {
        self.record(|reads| reads.unrepeatable = true);
    }

    pub fn guard(&self) -> Guard {
        self.record(|reads| reads.add_varying(NAMES.guard));
        self.guard.borrow().clone()
    }

    pub fn under<T>(&self, guard: Guard, evaluate: impl FnOnce() -> T) -> T {
        let outer = self.guard.replace(guard);
        let result = evaluate();
        self.guard.replace(outer);
        result
    }

    /// Evaluates with further variables above all others.
    pub fn with_locals<T>(&self, variables: &[(Name, Value)], evaluate: impl FnOnce() -> T) -> T {
        variables.iter().for_each(|(name, _)| self.store.note(*name, Places::LOCALS));
        let before = self.locals.borrow().len();
        self.locals.borrow_mut().extend_from_slice(variables);
        let result = evaluate();
        self.locals.borrow_mut().truncate(before);
        result
    }

    pub fn stubs(&self) -> &'a Stubs {
        self.reader.stubs
    }

    /// Notes that the stub written there has answered.
    pub fn note_stub(&self, span: Span) {
        self.reader.used_stubs.borrow_mut().insert(span);
    }

    /// Whether an earlier task may have created files on the controller.
    pub fn controller_may_have_changed(&self) -> bool {
        self.do_not_remember();
        self.store.controller_written.is_some_and(|time| time < self.time)
    }

    pub fn clear_locals(&self) {
        self.locals.borrow_mut().clear();
    }

    /// This view with other layers for the play's `vars_files`.
    #[must_use]
    pub fn with_vars_files(self, vars_files: &'a [GuardedLayer]) -> Self {
        self.store.note_layers(vars_files);
        Self { vars_files, ..self }
    }

    /// Defines a variable above all others, for as long as this view lives.
    pub fn set_local(&self, name: Name, value: Value) {
        self.store.note(name, Places::LOCALS);
        let mut locals = self.locals.borrow_mut();
        match locals.iter_mut().rev().find(|(local, _)| *local == name) {
            Some(local) => local.1 = value,
            None => locals.push((name, value)),
        }
    }

    /// The view that `hostvars[host]` gives.
    pub fn foreign(&self, host: HostId) -> View<'a> {
        self.record(|reads| reads.time = Some(self.time));
        let view = self.reader.view(self.store, self.scope, Some(host), self.time, Guard::CERTAIN);
        View { shared: &self.scope.world.shared, is_foreign: true, vars_files: &[], ..view }
    }

    /// A variable, rendered; an undefined value if there is none.
    pub fn get(&self, name: Name) -> Result<Value> {
        Ok(self.get_within(name, &[])?.0)
    }
}
