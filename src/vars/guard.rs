use std::sync::Arc;

use crate::inventory::HostId;
use crate::value::{Truth, Unknown, fingerprint_of};

/// The unknown conditions that must all hold for a step or a write to happen. Empty means certain.
#[derive(Clone, Debug, Default)]
pub struct Guard(Option<Arc<Link>>);

#[derive(Debug)]
struct Link {
    outer: Guard,
    condition: Arc<Unknown>,
    repeats: bool,
    fingerprint: u64,
}

impl Guard {
    pub const CERTAIN: Self = Self(None);

    pub fn is_certain(&self) -> bool {
        self.0.is_none()
    }

    #[must_use]
    pub fn and(&self, condition: &Arc<Unknown>) -> Self {
        if self.assumes(condition) == Some(true) { self.clone() } else { self.link(condition, false) }
    }

    /// The guard of the one pass that stands for a loop over an unknown list.
    #[must_use]
    pub fn repeated(&self, condition: &Arc<Unknown>) -> Self {
        self.link(condition, true)
    }

    /// This guard as other hosts than `host` may see it.
    #[must_use]
    pub fn of_host(&self, host: HostId) -> Self {
        self.0
            .as_ref()
            .map_or(Self::CERTAIN, |link| link.outer.of_host(host).link(&link.condition.of_host(host.0), link.repeats))
    }

    /// What happens under this guard may happen many times.
    pub fn repeats(&self) -> bool {
        self.0.as_ref().is_some_and(|link| link.repeats)
    }

    /// Innermost first.
    pub fn conditions(&self) -> impl Iterator<Item = &Arc<Unknown>> {
        std::iter::successors(self.0.as_deref(), |link| link.outer.0.as_deref()).map(|link| &link.condition)
    }

    pub fn fingerprint(&self) -> u64 {
        self.0.as_ref().map_or(0, |link| link.fingerprint)
    }

    /// The truth that `unknown` must have under this guard.
    pub fn assumes(&self, unknown: &Unknown) -> Option<bool> {
        let same = |condition: &&Arc<Unknown>| unknown.id != 0 && condition.id == unknown.id;
        self.conditions().find(same).map(|condition| condition.negated == unknown.negated)
    }

    /// Whether `other` holds wherever this guard does.
    pub fn implies(&self, other: &Guard) -> Truth {
        other.conditions().fold(Truth::True, |all, condition| {
            all.and(self.assumes(condition).map_or_else(|| Truth::Unknown(condition.clone()), Truth::from))
        })
    }

    /// The same, where the cause of a doubt is of no interest.
    pub fn settles(&self, other: &Guard) -> Option<bool> {
        let mut each = other.conditions().map(|condition| self.assumes(condition));
        each.try_fold(true, |all, holds| if holds == Some(false) { None } else { Some(all && holds.is_some()) })
            .map_or(Some(false), |all| all.then_some(true))
    }

    fn link(&self, condition: &Arc<Unknown>, repeats: bool) -> Self {
        let fingerprint =
            fingerprint_of((self.fingerprint(), condition.id, condition.negated, &condition.cause, repeats));
        let repeats = repeats || self.repeats();
        Self(Some(Arc::new(Link { outer: self.clone(), condition: condition.clone(), repeats, fingerprint })))
    }
}
