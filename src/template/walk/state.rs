//! What a template has bound so far.

use super::Walker;
use crate::source::FileId;
use crate::value::{Name, Result, Value};

/// Where a statement runs.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub scope: Option<usize>,
    pub file: FileId,
    /// In a template that was loaded without context, which sees no variable.
    pub isolated: bool,
    /// A missing key fails at once.
    pub trips: bool,
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    pub parent: Option<usize>,
    pub names: Vec<(Name, Value)>,
}

impl Scope {
    pub fn get(&self, name: Name) -> Option<&Value> {
        self.names.iter().find(|(bound, _)| *bound == name).map(|(_, value)| value)
    }

    pub fn set(&mut self, name: Name, value: Value) {
        match self.names.iter_mut().find(|(bound, _)| *bound == name) {
            Some((_, old)) => *old = value,
            None => self.names.push((name, value)),
        }
    }
}

/// A value that can change.
#[derive(Clone)]
pub(super) struct Slot {
    pub content: Value,
    /// What it holds in a branch that never touched it.
    pub initial: Value,
    /// The containers in it have become cells.
    pub opened: bool,
}

impl Slot {
    pub fn new(content: Value) -> Self {
        Self { initial: content.clone(), content, opened: false }
    }
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub scopes: Vec<Scope>,
    /// The scopes below this one are kept, as a macro or a namespace may refer to them.
    pub pinned: usize,
    pub slots: Vec<Slot>,
    /// The variables that have been read as cells.
    pub variables: Scope,
}

impl Walker<'_> {
    pub(super) fn local(&self, name: Name) -> Option<Value> {
        let state = self.state.borrow();
        let mut scopes = std::iter::successors(self.place.get().scope, |index| state.scopes[*index].parent);
        scopes.find_map(|index| state.scopes[index].get(name)).cloned()
    }

    pub(super) fn bind(&self, name: Name, value: Value) {
        if let Some(scope) = self.place.get().scope {
            self.bind_in(scope, name, value);
        }
    }

    pub(super) fn bind_in(&self, scope: usize, name: Name, value: Value) {
        let value = self.thaw(value);
        self.state.borrow_mut().scopes[scope].set(name, value);
    }

    /// Enters a new scope within the current one.
    pub(super) fn open_scope(&self) -> usize {
        let scope = self.add_scope(self.place.get().scope);
        self.place.update(|place| Place { scope: Some(scope), ..place });
        scope
    }

    pub(super) fn add_scope(&self, parent: Option<usize>) -> usize {
        let scopes = &mut self.state.borrow_mut().scopes;
        scopes.push(Scope { parent, names: Vec::new() });
        scopes.len() - 1
    }

    /// Keeps every scope that there is until the end.
    pub(super) fn pin_scopes(&self) {
        let mut state = self.state.borrow_mut();
        state.pinned = state.scopes.len();
    }

    /// Runs in a new scope within `place`.
    pub(super) fn scoped<T>(&self, place: Place, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let outer = self.place.replace(place);
        let scope = self.open_scope();
        let result = run();
        self.place.set(outer);
        let mut state = self.state.borrow_mut();
        let kept = scope.max(state.pinned);
        state.scopes.truncate(kept);
        result
    }

    pub(super) fn add_slot(&self, content: Value) -> usize {
        let slots = &mut self.state.borrow_mut().slots;
        slots.push(Slot::new(content));
        slots.len() - 1
    }

    pub(super) fn slot(&self, slot: usize) -> Value {
        self.state.borrow().slots[slot].content.clone()
    }

    pub(super) fn set_slot(&self, slot: usize, content: Value) {
        let slot = &mut self.state.borrow_mut().slots[slot];
        (slot.content, slot.opened) = (content, false);
    }
}
