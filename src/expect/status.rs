//! Whether a task or role runs, is skipped or fails on one host.

use super::tasks::Subject;
use super::{Checker, Fault, Judgement};
use crate::explain::{Obstacle, Verdict};
use crate::inventory::HostId;
use crate::scenario::{Expected, TaskClaim, matches};
use crate::trace::{Outcome, Status};

impl<'a> Checker<'a> {
    /// Of several passes or sites, the one that goes furthest counts: a failure, then a run, then a doubt.
    pub(super) fn judge_status(&self, claim: &TaskClaim, subject: &Subject<'a>, host: HostId) -> Judgement {
        // To a role, a failure that it ignores or rescues is part of running.
        let status = |outcome: &Outcome| match outcome.status {
            Status::Failed if subject.is_role && (outcome.ignored || outcome.rescued) => Status::Ran,
            status => status,
        };
        let outcomes = || subject.visits(host).iter().map(|(_, outcome)| *outcome);
        let doubt = || outcomes().find(|outcome| outcome.status == Status::Maybe);
        let broken = |actual: &str| Err(Fault::Broken(format!("should {}, but {actual}", wish(claim.status))));
        let furthest = outcomes().max_by_key(|outcome| status(outcome));
        match (claim.status, furthest.map(status)) {
            (Expected::Ran, Some(Status::Ran)) => Ok(()),
            (Expected::Failed, Some(Status::Failed)) => {
                judge_message(claim, outcomes().filter(|it| status(it) == Status::Failed))
            }
            (_, Some(Status::Failed)) => {
                broken(&format!("it fails: {}", furthest.map(failure_text).unwrap_or_default()))
            }
            (Expected::Failed, Some(Status::Ran))
                if !outcomes().any(|outcome| outcome.status == Status::Maybe && outcome.failure.is_some()) =>
            {
                broken("it runs")
            }
            (Expected::Skipped | Expected::NotRun, Some(Status::Ran)) => broken("it runs"),
            (_, Some(Status::Ran | Status::Maybe)) => Err(undecided(claim, doubt())),
            (Expected::Ran | Expected::Failed, Some(Status::Skipped)) => broken("it is skipped"),
            (Expected::Skipped | Expected::NotRun, Some(Status::Skipped)) if !subject.is_role => Ok(()),
            (expected, _) => match (self.absence(subject, host), expected) {
                (Absence::Unknown, _) => Err(undecided(claim, None)),
                (Absence::PassedOver, Expected::Skipped) | (_, Expected::NotRun) => Ok(()),
                (Absence::PassedOver, _) => broken("it is never reached"),
                (Absence::CutOff, _) => broken("a failure comes first"),
            },
        }
    }

    /// For a task whose plays have no hosts, or never start.
    pub(super) fn judge_without_hosts(&self, claim: &TaskClaim) -> Judgement {
        let plays: usize = self.run.playbooks.iter().map(|playbook| playbook.plays.len()).sum();
        let is_complete = !self.trace.aborted && self.trace.plays.len() == plays;
        match claim.status {
            _ if self.trace.inventory.is_partial() => Err(undecided(claim, None)),
            Expected::NotRun => Ok(()),
            Expected::Skipped if is_complete && !self.trace.steps.is_empty() => Ok(()),
            status => Err(Fault::Broken(format!("should {}, but no host comes to its play", wish(status)))),
        }
    }

    fn absence(&self, subject: &Subject<'a>, host: HostId) -> Absence {
        let accounts = self.brief.accounts(&subject.sites, Some(&[host]));
        let verdicts = accounts.iter().flat_map(|account| &account.answers).map(|answer| &answer.verdict);
        let absence = |verdict: &Verdict| match verdict {
            Verdict::NotReached(Obstacle::HostFailed(..) | Obstacle::OtherFailed(..) | Obstacle::Aborted(_)) => {
                Absence::CutOff
            }
            Verdict::NotReached(Obstacle::Unexplained) => Absence::Unknown,
            Verdict::NotReached(Obstacle::NotInPlay(_)) if self.trace.inventory.is_partial() => Absence::Unknown,
            _ => Absence::PassedOver,
        };
        verdicts.map(absence).max().unwrap_or(Absence::PassedOver)
    }
}

/// Why a host takes no step at a site.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Absence {
    /// By the playbook's own choice: its pattern, tags, an include that is skipped, a handler that is not notified.
    PassedOver,
    CutOff,
    Unknown,
}

fn wish(expected: Expected) -> &'static str {
    match expected {
        Expected::Ran => "run",
        Expected::Skipped => "be skipped",
        Expected::Failed => "fail",
        Expected::NotRun => "not run",
    }
}

fn undecided(claim: &TaskClaim, outcome: Option<&Outcome>) -> Fault {
    let cause = outcome.and_then(|outcome| outcome.undecided.as_ref());
    let cause = cause.map_or_else(|| "something that playsim cannot read".into(), |unknown| unknown.cause.to_string());
    Fault::Undecided(format!("should {}, but that depends on {cause}", wish(claim.status)))
}

fn failure_text(outcome: &Outcome) -> String {
    outcome.failure.as_ref().map(|failure| failure.error.to_string().trim_end().into()).unwrap_or_default()
}

fn judge_message<'o>(claim: &TaskClaim, failed: impl Iterator<Item = &'o Outcome>) -> Judgement {
    let Some(wanted) = &claim.message else { return Ok(()) };
    let texts: Vec<_> = failed.map(failure_text).collect();
    if texts.iter().any(|text| mentions(text, wanted)) {
        return Ok(());
    }
    Err(Fault::Broken(format!("should fail with `{}`, but it says: {}", wanted.trim_end(), texts[0])))
}

/// Whether some part of `text` fits the pattern.
pub(super) fn mentions(text: &str, pattern: &str) -> bool {
    matches(&format!("*{}*", pattern.trim_end()), text)
}
