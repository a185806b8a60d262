//! Which task wrote a variable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Case, Evidence};
use crate::definition::Level;
use crate::inventory::HostId;
use crate::trace::{Status, Step, Trace};
use crate::value::Name;
use crate::vars::{Binding, Time};

/// The step that made a binding. Under `run_once` it is the first host's case.
pub fn writer_of<'a>(trace: &'a Trace, binding: &Binding, host: HostId) -> Option<Case<'a>> {
    let step = trace.step_at(binding.written?)?;
    Case::of(step, host).or_else(|| Case::of(step, step.hosts.first()?.0))
}

impl<'a> Evidence<'a> {
    /// The first of the chosen hosts to which a task that ran has given the variable, and that task.
    pub fn written_elsewhere(
        &self,
        name: Name,
        time: Time,
        is_chosen: impl Fn(HostId) -> bool,
    ) -> Option<(HostId, &'a Step)> {
        let trace = self.trace;
        let hosts =
            0..if trace.store.written_names().contains(&name) { trace.inventory.host_count() as u32 } else { 0 };
        let mut skipping = FxHashMap::<Time, FxHashSet<HostId>>::default();
        hosts.map(HostId).filter(|host| is_chosen(*host)).find_map(|host| {
            let write = trace.store.writes(host, name, time).find(|write| write.level != Level::Implicit)?;
            let step = trace.step_at(write.time)?;
            let skipping = skipping.entry(step.time).or_insert_with(|| {
                step.by_host().filter(|(_, outcome)| outcome.status == Status::Skipped).map(|(host, _)| host).collect()
            });
            (!skipping.contains(&host)).then_some((host, step))
        })
    }
}
