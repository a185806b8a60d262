//! Lists of conditions.

use std::hash::Hash;
use std::sync::Arc;

use crate::modules::{Failure, FailureKind};
use crate::playbook::Field;
use crate::value::{Truth, Unknown, fingerprint_of};
use crate::vars::{Guard, View};

#[derive(Clone)]
pub enum Verdict<'a> {
    Holds,
    False(&'a Field),
    /// They hold if all of these do.
    Depends(Vec<Arc<Unknown>>),
    Broken(Failure),
}

impl Verdict<'_> {
    pub fn truth(self) -> Result<Truth, Failure> {
        match self {
            Self::Holds => Ok(Truth::True),
            Self::False(_) => Ok(Truth::False),
            Self::Depends(unknowns) => Ok(unknowns.into_iter().map(Truth::Unknown).fold(Truth::True, Truth::and)),
            Self::Broken(failure) => Err(failure),
        }
    }
}

/// `unknown` with an identity, so that a guard can recognise it. `place` tells apart those that had none.
pub fn identified(unknown: &Arc<Unknown>, place: impl Hash) -> Arc<Unknown> {
    match unknown.id {
        0 => Arc::new(Unknown { id: fingerprint_of(place), ..(**unknown).clone() }),
        _ => unknown.clone(),
    }
}

pub fn guarded(guard: &Guard, conditions: &[Arc<Unknown>]) -> Guard {
    conditions.iter().fold(guard.clone(), |guard, condition| guard.and(condition))
}

/// Evaluates each condition under those before it, as far as Ansible would. `pass` counts the passes of a loop.
pub fn evaluate<'a>(view: &View, conditions: impl IntoIterator<Item = &'a Field>, pass: usize) -> Verdict<'a> {
    let mut unknowns = Vec::new();
    for (index, field) in conditions.into_iter().enumerate() {
        let truth = match unknowns.is_empty() {
            true => view.condition(&field.value),
            false => view.under(guarded(&view.guard(), &unknowns), || view.condition(&field.value)),
        };
        let place = (view.time, pass, index, field.span);
        match truth {
            Ok(Truth::True) => {}
            Ok(Truth::False) => return Verdict::False(field),
            Ok(Truth::Unknown(unknown)) => unknowns.push(identified(&unknown, place)),
            Err(error) if unknowns.is_empty() || error.is_limit() => {
                return Verdict::Broken(Failure::new(FailureKind::Condition, error, field.span));
            }
            // An error behind an unknown is only a possible one.
            Err(_) => break,
        }
    }
    if unknowns.is_empty() { Verdict::Holds } else { Verdict::Depends(unknowns) }
}
