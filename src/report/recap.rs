//! How many steps of each kind a host had.

use std::collections::BTreeMap;

use arcstr::ArcStr;
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::Report;
use crate::trace::{Status, Trace};

pub const HEADER: [&str; 7] = ["hosts", "ran", "skipped", "maybe", "failed", "ignored", "rescued"];
const MOST_ROWS: usize = 20;

pub type Recap = BTreeMap<ArcStr, Counts>;

/// Each step counts once: as in Ansible, `failed` leaves out the failures that are ignored or rescued.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Counts {
    pub ran: u32,
    pub skipped: u32,
    pub maybe: u32,
    pub failed: u32,
    pub ignored: u32,
    pub rescued: u32,
}

impl Counts {
    fn columns(self) -> [u32; 6] {
        [self.ran, self.skipped, self.maybe, self.failed, self.ignored, self.rescued]
    }
}

pub fn count(trace: &Trace) -> Recap {
    let mut by_host = vec![None::<Counts>; trace.inventory.host_count()];
    for step in &trace.steps {
        let is_implicit = step.is_implicit();
        for (host, outcome) in step.by_host() {
            let counts = by_host[host.index()].get_or_insert_default();
            match outcome.status {
                Status::Failed if outcome.ignored => counts.ignored += 1,
                Status::Failed if outcome.rescued => counts.rescued += 1,
                Status::Failed => counts.failed += 1,
                _ if is_implicit => {}
                Status::Ran => counts.ran += 1,
                Status::Skipped => counts.skipped += 1,
                Status::Maybe => counts.maybe += 1,
            }
        }
    }
    let named = (0..).map(crate::inventory::HostId).zip(by_host);
    named.filter_map(|(host, counts)| Some((trace.host_name(host).clone(), counts?))).collect()
}

/// A row for each set of hosts that agree, those that fail first. The last of too many rows gives ranges for the rest.
pub fn rows(report: &Report) -> Vec<(String, Vec<String>)> {
    let mut sets = IndexMap::<Counts, Vec<ArcStr>>::new();
    report.recap.iter().for_each(|(host, counts)| sets.entry(*counts).or_default().push(host.clone()));
    let sets = sets.into_iter().sorted_by_key(|(counts, _)| counts.failed == 0).collect_vec();
    let (single, rest) = sets.split_at(if sets.len() > MOST_ROWS { MOST_ROWS - 1 } else { sets.len() });
    let row = |sets: &[(Counts, Vec<ArcStr>)]| {
        let hosts = sets.iter().flat_map(|(_, hosts)| hosts).cloned().collect_vec();
        let cell = |column: usize| {
            let bounds = sets.iter().map(|(counts, _)| counts.columns()[column]).minmax().into_option();
            <[u32; 2]>::from(bounds.unwrap_or_default()).iter().dedup().join("-")
        };
        (report.host_names.fold(&hosts), (0..HEADER.len() - 1).map(cell).collect())
    };
    single.chunks(1).chain((!rest.is_empty()).then_some(rest)).map(row).collect()
}
