//! Whether one task runs before or after another.

use itertools::Itertools;

use super::tasks::{Subject, Visit};
use super::{Fault, Judgement};
use crate::inventory::HostId;
use crate::trace::Status;
use crate::vars::Time;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Before,
    After,
}

/// A task that others must run before, or after.
pub(super) struct Landmark<'a> {
    name: String,
    side: Side,
    task: Subject<'a>,
    on_any_host: Runs,
}

/// The first and last time of the runs that are certain, and of all that may happen.
#[derive(Clone, Copy)]
struct Runs {
    certain: Option<(Time, Time)>,
    possible: Option<(Time, Time)>,
}

impl Runs {
    fn of<'v>(visits: impl Iterator<Item = &'v Visit<'v>> + Clone) -> Self {
        let period = |least: Status| {
            let runs = visits.clone().filter(|(_, outcome)| outcome.status >= least);
            runs.map(|(step, _)| step.time).minmax().into_option()
        };
        Self { certain: period(Status::Ran), possible: period(Status::Maybe) }
    }
}

impl<'a> Landmark<'a> {
    pub fn new(name: &str, side: Side, task: Subject<'a>) -> Self {
        Self { name: name.into(), side, on_any_host: Runs::of(task.all_visits()), task }
    }

    /// Every run of `subject` on the host lies on its side of every run of the landmark: on the same host if it
    /// runs that too, so that the batches of `serial` stay apart, and else on any.
    pub fn judge(&self, subject: &Subject, host: HostId) -> Judgement {
        let (own, theirs) = (Runs::of(subject.visits(host).iter()), Runs::of(self.task.visits(host).iter()));
        let theirs = if theirs.possible.is_some() { theirs } else { self.on_any_host };
        let is_misplaced = |own: Option<(Time, Time)>, theirs: Option<(Time, Time)>| {
            own.zip(theirs).is_some_and(|((first, last), (their_first, their_last))| match self.side {
                Side::Before => last >= their_first,
                Side::After => first <= their_last,
            })
        };
        let (wanted, opposite) = match self.side {
            Side::Before => ("before", "after"),
            Side::After => ("after", "before"),
        };
        let clause = |actual: &str| format!("should run {wanted} `{}`, but {actual}", self.name);
        if is_misplaced(own.certain, theirs.certain) {
            Err(Fault::Broken(clause(&format!("it runs {opposite} it"))))
        } else if is_misplaced(own.possible, theirs.possible) {
            Err(Fault::Undecided(clause(&format!("it may run {opposite} it"))))
        } else if theirs.possible.is_none() {
            Err(Fault::Broken(clause("that never runs")))
        } else if theirs.certain.is_none() {
            Err(Fault::Undecided(clause("that only may run")))
        } else {
            Ok(())
        }
    }
}
