//! How one step differs.

use serde::Serialize;

use super::pairing::Pair;
use super::{Both, Detail, Location, arguments, conditions};
use crate::explain::task_name;
use crate::trace::{Outcome, Status, Step};
use crate::value::Marks;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    NotReached,
    Skipped,
    Maybe,
    /// Whether it runs is unknown, and it fails if it does.
    MayFail,
    Ran,
    Failed,
    Ignored,
    Rescued,
}

/// The most alarming first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Fails,
    /// The failure is ignored or rescued.
    FailsHandled,
    MayFail,
    NoLongerFails,
    Starts,
    MayStart,
    Stops,
    BecomesUncertain,
    BecomesCertain,
    Arguments,
    /// It is `maybe` on both sides, under other conditions.
    Condition,
    Moves,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Change {
    pub kind: Kind,
    /// Redacted, with its role.
    pub task: String,
    #[serde(flatten)]
    pub location: Option<Location>,
    pub before: State,
    pub after: State,
    /// Why it fails, or where it has moved to.
    pub message: Option<String>,
    pub details: Vec<Detail>,
}

impl State {
    pub(super) fn of(outcome: &Outcome) -> Self {
        match outcome.status {
            Status::Skipped => Self::Skipped,
            Status::Maybe if outcome.failure.is_some() => Self::MayFail,
            Status::Maybe => Self::Maybe,
            Status::Ran => Self::Ran,
            Status::Failed if outcome.ignored => Self::Ignored,
            Status::Failed if outcome.rescued => Self::Rescued,
            Status::Failed => Self::Failed,
        }
    }

    pub(super) fn is_undecided(self) -> bool {
        matches!(self, Self::Maybe | Self::MayFail)
    }

    fn is_idle(self) -> bool {
        matches!(self, Self::NotReached | Self::Skipped)
    }

    fn fails(self) -> bool {
        matches!(self, Self::Failed | Self::Ignored | Self::Rescued)
    }
}

/// Nothing, if the two states come to the same.
fn transition([before, after]: Both<State>) -> Option<Kind> {
    Some(match (before, after) {
        _ if before == after || before.is_idle() && after.is_idle() => return None,
        (_, State::Failed) => Kind::Fails,
        _ if after.fails() => Kind::FailsHandled,
        (State::Failed, _) => Kind::NoLongerFails,
        _ if after.is_idle() => Kind::Stops,
        (_, State::Ran) if before.is_idle() => Kind::Starts,
        _ if before.is_idle() => Kind::MayStart,
        (State::Maybe | State::Ran, State::MayFail) => Kind::MayFail,
        (State::MayFail | State::Ignored | State::Rescued, State::Ran | State::Maybe) => Kind::NoLongerFails,
        (_, State::Ran) => Kind::BecomesCertain,
        _ => Kind::BecomesUncertain,
    })
}

pub(super) fn of(pair: &Pair) -> Vec<Change> {
    let (newest, states @ [before, after]) = (pair.newest(), pair.states());
    let change = |kind, message, details| {
        let location = newest.side.locate(newest.step.task.span);
        Change { kind, task: name_of(newest.step), location, before, after, message, details }
    };
    let failures = pair.taken.map(|taken| taken?.outcome.failure.as_ref());
    let fails_otherwise =
        states == [State::Failed; 2] && failures[0].map(|it| it.kind) != failures[1].map(|it| it.kind);
    let kind = transition(states).or(fails_otherwise.then_some(Kind::Fails));
    let kind = kind.filter(|kind| *kind <= Kind::NoLongerFails || !newest.is_plumbing());
    let failure = failures[1].or(failures[0].filter(|_| kind == Some(Kind::NoLongerFails)));
    let mut changes = Vec::from_iter(kind.map(|kind| change(kind, failure.map(|it| it.error.to_string()), Vec::new())));

    let acts = |state: &State| !state.is_idle();
    let Some(taken) = pair.both().filter(|_| states.iter().all(acts) && !newest.is_plumbing()) else { return changes };
    // A step that fails on one side alone has no calls there to compare.
    let details = if failures[0].is_some() == failures[1].is_some() { arguments::details(taken) } else { Vec::new() };
    if !details.is_empty() {
        changes.push(change(Kind::Arguments, None, details));
    }
    if states.iter().all(|state| state.is_undecided()) {
        changes.extend(conditions::undecided_change(taken).map(|detail| change(Kind::Condition, None, vec![detail])));
    }
    if let Some(earlier) = pair.moved {
        let place = earlier.map_or("now first".into(), |step| format!("now after `{}`", name_of(step)));
        changes.push(change(Kind::Moves, Some(place), Vec::new()));
    }
    changes
}

/// A name with unknown parts says more as it is written.
pub(super) fn name_of(step: &Step) -> String {
    let written = step.task.name.as_ref().map(|name| &name.value);
    task_name(&step.task, &step.frame, if step.name.holds(Marks::UNKNOWN) { written } else { Some(&step.name) })
}
