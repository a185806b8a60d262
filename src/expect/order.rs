//! Whether one task runs before or after another.

use itertools::Itertools;

use super::tasks::{Subject, Visit};
use super::{Fault, Judgement};
use crate::inventory::HostId;
use crate::trace::Status;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Before,
    After,
}

/// Every run of `subject` on the host lies on that side of every run of `other`: on the same host if it runs `other`
/// too, so that the batches of `serial` stay apart, and else on any.
pub(super) fn judge(subject: &Subject, side: Side, name: &str, other: &Subject, host: HostId) -> Judgement {
    let may_run = |(_, outcome): &&Visit| outcome.status != Status::Skipped;
    let is_certain = |(_, outcome): &Visit| outcome.status != Status::Maybe;
    let mut theirs = other.visits(host).iter().filter(may_run).collect_vec();
    if theirs.is_empty() {
        theirs = other.all_visits().filter(may_run).collect();
    }
    let is_misplaced = |(own, their): &(&Visit, &&Visit)| match side {
        Side::Before => own.0.time >= their.0.time,
        Side::After => own.0.time <= their.0.time,
    };
    let pairs = subject.visits(host).iter().filter(may_run).cartesian_product(&theirs);
    let misplaced = pairs.filter(is_misplaced).map(|(own, their)| is_certain(own) && is_certain(their)).max();
    let (wanted, opposite) = match side {
        Side::Before => ("before", "after"),
        Side::After => ("after", "before"),
    };
    let clause = |actual: &str| format!("should run {wanted} `{name}`, but {actual}");
    match misplaced {
        Some(true) => Err(Fault::Broken(clause(&format!("it runs {opposite} it")))),
        Some(false) => Err(Fault::Undecided(clause(&format!("it may run {opposite} it")))),
        None if theirs.is_empty() => Err(Fault::Broken(clause("that never runs"))),
        None if !theirs.iter().any(|visit| is_certain(visit)) => Err(Fault::Undecided(clause("that only may run"))),
        None => Ok(()),
    }
}
