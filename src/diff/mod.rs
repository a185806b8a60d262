//! What behaves differently between two runs, grouped by cause.
//!
//! Steps are paired for each host by what they are, never by file or line. Values are compared as they are, and
//! leave this layer redacted. Hosts that agree on both sides are compared once.

mod arguments;
mod causes;
mod changes;
mod conditions;
mod findings;
mod pairing;
mod side;
mod values;
mod variables;

use std::cmp::Reverse;

use arcstr::ArcStr;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde::Serialize;

pub use causes::Cause;
pub use changes::{Change, Kind, State};
pub use side::{Location, Side};
pub use values::Detail;

use crate::diagnostic::{Diagnostic, Severity};

/// The base's, and then the changed project's.
type Both<T> = [T; 2];

pub struct Difference {
    /// New failures first, then by how many tasks certainly start or stop.
    pub groups: Vec<Group>,
    pub new_findings: Vec<Diagnostic>,
    /// Their spans are the base's.
    pub resolved_findings: Vec<Diagnostic>,
    /// The steps that are `maybe` on both sides, counted for each host.
    pub undecided: usize,
}

#[derive(Serialize)]
pub struct Group {
    pub cause: Cause,
    /// By kind, and then in order of time.
    pub changes: Vec<HostsChange>,
}

#[derive(Serialize)]
pub struct HostsChange {
    #[serde(flatten)]
    pub change: Change,
    pub hosts: Vec<ArcStr>,
}

impl Difference {
    pub fn between(sides: Both<&Side>) -> Self {
        let pairing = pairing::Pairing::new(sides);
        let causes = causes::Causes::new(&pairing);
        let mut grouped = IndexMap::<Cause, IndexMap<Change, IndexSet<ArcStr>>>::new();
        let mut undecided = 0;
        for (pair, hosts) in pairing.pairs() {
            if pair.states().iter().all(|state| state.is_undecided()) {
                undecided += hosts.len();
            }
            for change in changes::of(&pair) {
                for (cause, hosts) in causes.of_change(&pair, change.kind, &hosts) {
                    grouped.entry(cause).or_default().entry(change.clone()).or_default().extend(hosts);
                }
            }
        }
        let groups = grouped.into_iter().map(|(cause, changes)| {
            let changes =
                changes.into_iter().map(|(change, hosts)| HostsChange { change, hosts: Vec::from_iter(hosts) });
            Group { cause, changes: changes.sorted_by_key(|it| it.change.kind).collect() }
        });
        let [resolved_findings, new_findings] = findings::unmatched(sides);
        Self { groups: groups.sorted_by_cached_key(Group::rank).collect(), new_findings, resolved_findings, undecided }
    }

    /// Notes do not count.
    pub fn is_empty(&self) -> bool {
        let mut findings = self.new_findings.iter().chain(&self.resolved_findings);
        self.groups.is_empty() && findings.all(|finding| finding.severity == Severity::Note)
    }
}

impl Group {
    pub fn has_new_failure(&self) -> bool {
        self.changes.iter().any(|it| it.change.kind == Kind::Fails)
    }

    fn rank(&self) -> impl Ord + use<> {
        let is_certain = |it: &&HostsChange| {
            it.change.kind < Kind::Arguments
                && ![it.change.before, it.change.after].into_iter().any(State::is_undecided)
        };
        Reverse((self.has_new_failure(), self.changes.iter().filter(is_certain).count(), self.changes.len()))
    }
}
