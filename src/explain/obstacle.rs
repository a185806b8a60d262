//! What keeps a host from ever coming to a task.

use std::rc::Rc;

use arcstr::ArcStr;
use itertools::Itertools;

use super::Reasons;
use crate::diagnostic::Diagnostic;
use crate::inventory::HostId;
use crate::source::Span;
use crate::trace::{Outcome, PlayRun, Status, Step};
use crate::value::fingerprint_of;

#[derive(Clone)]
pub enum Obstacle<'a> {
    /// The play's pattern does not match the host, or matches none.
    NotInPlay(&'a PlayRun),
    Limit,
    /// The tags of the task, or of the include at this place.
    Tags(&'a [ArcStr], Span),
    BeforeStartAtTask,
    /// With the place of this use.
    RoleHasRun(ArcStr, Span),
    IncludeSkipped(Rc<Reasons<'a>>),
    /// The include brings in another file or role for this host.
    NotIncluded(Rc<Reasons<'a>>),
    /// The host takes the task, but at another pass of a looped include.
    OtherPass,
    /// With the reasons of the host that takes it.
    RunOnce(Rc<Reasons<'a>>),
    HostFailed(&'a Step, &'a Outcome),
    /// A `meta` task ends the host, the role or the play.
    Ended(&'a Step),
    /// Another host's failure ends the run.
    OtherFailed(&'a Step, HostId, &'a Outcome),
    Aborted(Option<&'a Diagnostic>),
    /// Nothing fails in the block at this place.
    NothingToRescue(Span),
    /// Each step that names the handler, with its status on this host.
    NotNotified(Vec<(&'a Step, Option<Status>)>),
    /// The step notifies the handler's name, but a namesake answers or no flush follows.
    Unanswered(&'a Step),
    Unexplained,
}

impl<'a> Obstacle<'a> {
    /// Those of the other step that decides.
    pub fn reasons(&self) -> Option<&Rc<Reasons<'a>>> {
        match self {
            Self::IncludeSkipped(reasons) | Self::NotIncluded(reasons) | Self::RunOnce(reasons) => Some(reasons),
            _ => None,
        }
    }

    /// Equal for obstacles that read alike, apart from their reasons.
    pub fn fingerprint(&self) -> u64 {
        let detail = match self {
            Self::NotInPlay(play) => play.time.into(),
            Self::Tags(_, span) | Self::RoleHasRun(_, span) | Self::NothingToRescue(span) => fingerprint_of(span),
            Self::IncludeSkipped(reasons) | Self::NotIncluded(reasons) => fingerprint_of(reasons.step.task.span),
            Self::RunOnce(reasons) => reasons.step.time.into(),
            Self::Ended(step) | Self::OtherFailed(step, ..) | Self::Unanswered(step) => step.time.into(),
            Self::HostFailed(step, outcome) => {
                fingerprint_of((step.time, outcome.failure.as_ref().map(|it| &it.error)))
            }
            Self::NotNotified(steps) => {
                fingerprint_of(steps.iter().map(|(step, status)| (step.time, status)).collect_vec())
            }
            Self::Limit | Self::BeforeStartAtTask | Self::OtherPass | Self::Aborted(_) | Self::Unexplained => 0,
        };
        fingerprint_of((std::mem::discriminant(self), detail))
    }
}
