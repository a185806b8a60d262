//! Code that may or may not run: both possibilities are followed, and the states that they leave are joined.

use std::sync::Arc;

use itertools::Itertools;

use super::mutation::frozen;
use super::state::{Slot, State};
use super::{Place, Walker};
use crate::template::Context;
use crate::template::uncertain::{exists, possible};
use crate::value::{Kind, Name, Result, Undefined, Unknown, Value};

/// Makes one value of what something holds if a branch ran, and if it did not.
type Combine<'a> = &'a dyn Fn(&Value, &Value) -> Value;

impl Walker<'_> {
    /// Runs both arms from the same state. An arm that fails gives nothing, and it is an error only if both do.
    pub(super) fn either<A, B>(
        &self,
        condition: &Arc<Unknown>,
        then: impl FnOnce() -> Result<A>,
        otherwise: impl FnOnce() -> Result<B>,
    ) -> Result<(Option<A>, Option<B>)> {
        let before = self.snapshot()?;
        let first = match then() {
            Err(error) if error.is_limit() => return Err(error),
            first => first,
        };
        let after_first = self.rewind(&before);
        let second = possible(otherwise())?;
        match (first, second) {
            (Err(error), None) => Err(error),
            (Err(_), second) => Ok((None, second)),
            (Ok(first), second) => {
                // An arm that fails ends the template, so what follows sees only the other's state.
                let combine = |then: &Value, otherwise: &Value| match second {
                    Some(_) => Value::join(condition, then, otherwise),
                    None => then.clone(),
                };
                self.merge(&before, &after_first, &combine)?;
                Ok((Some(first), second))
            }
        }
    }

    /// Makes unknown all that `body` can change if it runs any number of times.
    pub(super) fn repeatedly<T>(&self, cause: &Unknown, mut body: impl FnMut() -> Result<T>) -> Result<()> {
        let widen = |after: &Value, before: &Value| {
            let kind = if after.kind() == before.kind() { before.kind() } else { Kind::Any };
            let exists = exists(before).is_true();
            let marks = (after.deep_marks() | before.deep_marks()).spreading();
            Value::from(Unknown { kind, exists, ..cause.vague() }).marked(marks)
        };
        loop {
            let before = self.snapshot()?;
            possible(body())?;
            let after = self.rewind(&before);
            let read_more = after.variables.names.len() > before.variables.names.len();
            if !self.merge(&before, &after, &widen)? && !read_more {
                return Ok(());
            }
        }
    }

    fn snapshot(&self) -> Result<State> {
        let state = self.state.borrow().clone();
        self.step(1 + state.scopes.len() + state.slots.len())?;
        Ok(state)
    }

    /// Undoes every change since `before`, and gives the changed state. What has been made since stays, as it began.
    fn rewind(&self, before: &State) -> State {
        let mut state = self.state.borrow_mut();
        let changed = state.clone();
        state.scopes[..before.scopes.len()].clone_from_slice(&before.scopes);
        for (index, slot) in state.slots.iter_mut().enumerate() {
            *slot = before.slots.get(index).cloned().unwrap_or_else(|| Slot::new(slot.initial.clone()));
        }
        changed
    }

    /// Joins `other` into the state, and says whether that changed anything that `before` had.
    fn merge(&self, before: &State, other: &State, combine: Combine) -> Result<bool> {
        let current = self.state.borrow().clone();
        let joined = |theirs: &Value, ours: &Value| -> Result<Option<Value>> {
            if theirs.is_same_as(ours) {
                return Ok(None);
            }
            let (theirs, ours) =
                (frozen(theirs, &other.slots, self.semantics())?, frozen(ours, &current.slots, self.semantics())?);
            let differs = |value: &Value| !value.is_same_as(&ours);
            Ok(differs(&theirs).then(|| combine(&theirs, &ours)).filter(differs))
        };
        let mut changed = false;
        for (index, ours) in current.slots.iter().enumerate() {
            let value = match other.slots.get(index) {
                Some(theirs) => joined(&theirs.content, &ours.content)?,
                None if ours.initial.is_same_as(&ours.content) => None,
                None => {
                    let [initial, ours] =
                        [&ours.initial, &ours.content].map(|it| frozen(it, &current.slots, self.semantics()));
                    Some(combine(&initial?, &ours?))
                }
            };
            if let Some(value) = value {
                self.set_slot(index, value);
                changed |= index < before.slots.len();
            }
        }
        for (index, (theirs, ours)) in other.scopes.iter().zip(&current.scopes).enumerate().take(before.scopes.len()) {
            for name in theirs.names.iter().chain(&ours.names).map(|(name, _)| *name).unique() {
                let side =
                    |value: Option<&Value>| value.cloned().map_or_else(|| self.unbound(index, ours.parent, name), Ok);
                if let Some(value) = joined(&side(theirs.get(name))?, &side(ours.get(name))?)? {
                    self.bind_in(index, name, value);
                    changed = true;
                }
            }
        }
        Ok(changed)
    }

    /// What a name means in a scope where only one arm has bound it.
    fn unbound(&self, scope: usize, parent: Option<usize>, name: Name) -> Result<Value> {
        let place = self.place.get();
        let undefined = || Undefined::variable(name.as_str()).into();
        if place.scope != Some(scope) {
            return Ok(undefined());
        }
        self.place.set(Place { scope: parent, ..place });
        let outer = self.variable(name).and_then(|value| self.freeze(value));
        self.place.set(place);
        Ok(possible(outer)?.unwrap_or_else(undefined))
    }
}
