//! Where each host stands in the run.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use arcstr::ArcStr;

use crate::inventory::HostId;
use crate::value::Unknown;
use crate::vars::Guard;

/// A host within a block, which it entered if the guard holds.
#[derive(Clone, Debug)]
pub struct Member {
    pub host: HostId,
    pub guard: Guard,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Running,
    /// On its way to the next `rescue` or `always`.
    Failing,
    /// On its way out of the current role.
    LeavingRole,
    /// Done with this play.
    Ended,
}

#[derive(Clone, Debug, Default)]
pub struct HostState {
    pub flow: Flow,
    /// It has failed beyond rescue, and later plays leave it out.
    pub failed: bool,
    /// It failed with an `always` to come, so an old flush within the batch does not take it for failed.
    pub passes_for_well: bool,
    /// It was failed twice by one step, and passes over the next `rescue` or `always` of that step's block.
    pub failed_twice: bool,
    /// `clear_host_errors` has come since it last failed, so it goes on after the `always`.
    pub is_cleared: bool,
    /// It is missing from `ansible_play_hosts`.
    pub removed: bool,
    /// It goes on with this play, or this role, only if these hold: a `meta` task may have ended it.
    pub lasts_in_play: Vec<Arc<Unknown>>,
    pub lasts_in_role: Vec<Arc<Unknown>>,
    /// A task of the innermost block with a `rescue` may have failed.
    pub may_have_failed: Option<Arc<Unknown>>,
    /// A module may have set facts whose names are unknown.
    pub unnamed_facts: Option<Arc<Unknown>>,
    /// The notifications that wait for the next flush.
    pub pending: Vec<(ArcStr, Guard)>,
}

impl HostState {
    pub fn fail(&mut self) {
        (self.flow, self.is_cleared, self.passes_for_well) = (Flow::Failing, false, false);
    }
}

#[derive(Default)]
pub struct Hosts(Vec<HostState>);

impl Hosts {
    pub fn grow(&mut self, count: usize) {
        self.0.resize_with(count, HostState::default);
    }

    pub fn any_failed(&self) -> bool {
        self.0.iter().any(|state| state.failed)
    }

    /// The members that take the next step, each with its whole guard.
    pub fn running(&self, members: &[Member]) -> Vec<Member> {
        let running = members.iter().filter(|member| self[member.host].flow == Flow::Running);
        let with_guard = |member: &Member| {
            let state = &self[member.host];
            let lasts = state.lasts_in_play.iter().chain(&state.lasts_in_role);
            Member { host: member.host, guard: lasts.fold(member.guard.clone(), |guard, lasts| guard.and(lasts)) }
        };
        running.map(with_guard).collect()
    }

    pub fn any_running(&self, members: &[Member]) -> bool {
        members.iter().any(|member| self[member.host].flow == Flow::Running)
    }

    /// Moves those members that are at `from` to `to`, and returns them.
    pub fn turn(&mut self, members: &[Member], from: Flow, to: Flow) -> Vec<Member> {
        let turned: Vec<Member> = members.iter().filter(|member| self[member.host].flow == from).cloned().collect();
        turned.iter().for_each(|member| self[member.host].flow = to);
        turned
    }
}

impl Index<HostId> for Hosts {
    type Output = HostState;

    fn index(&self, host: HostId) -> &HostState {
        &self.0[host.0 as usize]
    }
}

impl IndexMut<HostId> for Hosts {
    fn index_mut(&mut self, host: HostId) -> &mut HostState {
        &mut self.0[host.0 as usize]
    }
}
