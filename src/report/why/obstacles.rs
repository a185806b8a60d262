//! Puts into words why a task is never reached.

use itertools::Itertools;

use super::{Line, Tone, Writer};
use crate::explain::{Obstacle, task_name};
use crate::source::Span;
use crate::trace::{PlayRun, Status, Step};

const MOST_NOTIFIERS: usize = 6;

fn quoted(step: &Step) -> String {
    format!("`{}`", task_name(&step.task, &step.frame, Some(&step.name)))
}

/// The name that scripts know it by, a sentence, and the place that the sentence is about.
pub(super) fn describe(obstacle: &Obstacle) -> (&'static str, String, Span) {
    let about = |kind, step: &Step, text: String| (kind, text, step.task.span);
    let plain = |kind, text: &str| (kind, text.to_owned(), Span::default());
    match obstacle {
        Obstacle::NotInPlay(play) => ("not-in-play", not_in_play(play), play.play.hosts.span),
        Obstacle::Limit => plain("limit", "`--limit` leaves the host out"),
        Obstacle::Tags([], span) => ("tags", "the task here has no tags, and so is not selected".into(), *span),
        Obstacle::Tags(tags, span) => {
            ("tags", format!("the task here is not selected: its tags are {}", tags.iter().unique().join(", ")), *span)
        }
        Obstacle::BeforeStartAtTask => plain("start-at-task", "it comes before `--start-at-task`"),
        Obstacle::RoleHasRun(role, span) => {
            let text = format!("the role {role} has already run in this play, and does not have `allow_duplicates`");
            ("role-has-run", text, *span)
        }
        Obstacle::IncludeSkipped(reasons) => about("include-skipped", reasons.step, "the include is skipped".into()),
        Obstacle::NotIncluded(reasons) => {
            about("not-included", reasons.step, "the include brings in something else".into())
        }
        Obstacle::OtherPass => plain("other-pass", "the host takes this task at another pass"),
        Obstacle::RunOnce(reasons) => {
            let step = reasons.step;
            let first = step.hosts.first().map(|(host, _)| &step.scope.world.inventory.host(*host).name);
            about(
                "run-once",
                step,
                format!(
                    "the task here runs once, and {} takes it for all hosts",
                    first.map_or("one host", |name| name)
                ),
            )
        }
        Obstacle::HostFailed(step, outcome) if outcome.rescued => {
            about("host-failed", step, format!("{} fails, and the host goes on at the block's `rescue`", quoted(step)))
        }
        Obstacle::HostFailed(step, _) => about("host-failed", step, format!("the host has failed at {}", quoted(step))),
        Obstacle::Ended(step) => {
            let action = step.task.args.value.get("_raw_params").unwrap_or_default().shown_text();
            about("ended", step, format!("`meta: {action}` comes first"))
        }
        Obstacle::OtherFailed(step, host, _) => {
            let host = &step.scope.world.inventory.host(*host).name;
            about("run-ended", step, format!("the run ends when {} fails on {host}", quoted(step)))
        }
        Obstacle::Aborted(Some(error)) => ("run-ended", format!("the run stops: {}", error.message), error.span),
        Obstacle::Aborted(None) => plain("run-ended", "the run stops before it"),
        Obstacle::NothingToRescue(span) => {
            ("nothing-to-rescue", "nothing fails in the block that it rescues".into(), *span)
        }
        Obstacle::NotNotified(steps) if steps.is_empty() => {
            plain("not-notified", "no task that the play comes to notifies this handler")
        }
        Obstacle::NotNotified(_) => plain("not-notified", "the handler is not notified"),
        Obstacle::Unanswered(step) => {
            let text =
                format!("{} notifies it, but a namesake answers, or handlers are not flushed again", quoted(step));
            about("unanswered", step, text)
        }
        Obstacle::Unexplained => plain("unexplained", "playsim cannot tell what keeps the host from it"),
    }
}

fn not_in_play(play: &PlayRun) -> String {
    let pattern = play.pattern.shown();
    match (play.hosts.is_empty(), &play.unmatched[..]) {
        (false, _) => format!("the play's pattern {pattern} does not match the host"),
        (true, [term, ..]) if play.pattern.redacted() == play.pattern => {
            format!("the play's pattern {pattern} matches no host: there is no host or group `{term}`")
        }
        (true, _) => format!("the play's pattern {pattern} matches no host"),
    }
}

impl Writer<'_> {
    /// The obstacle alone, without what lies behind it.
    pub fn obstacle_sentence(&self, obstacle: &Obstacle) -> Line {
        let (_, text, span) = describe(obstacle);
        self.at(Line::new(Tone::Plain, text), span)
    }

    pub fn obstacle(&self, obstacle: &Obstacle) -> Line {
        self.obstacle_sentence(obstacle).with(match obstacle {
            Obstacle::HostFailed(_, outcome) | Obstacle::OtherFailed(_, _, outcome) => {
                outcome.failure.iter().map(|failure| self.failure(failure, Status::Failed)).collect()
            }
            Obstacle::NotNotified(steps) => {
                steps.iter().take(MOST_NOTIFIERS).map(|(step, status)| self.notifier(step, *status)).collect()
            }
            _ => obstacle.reasons().map(|reasons| self.reasons(reasons)).unwrap_or_default(),
        })
    }

    fn notifier(&self, step: &Step, status: Option<Status>) -> Line {
        let fate = match status {
            None => "is not reached",
            Some(Status::Skipped) => "is skipped",
            Some(Status::Failed) => "fails",
            Some(Status::Ran | Status::Maybe) => "reports no change",
        };
        self.at(Line::new(Tone::Plain, format!("{} would notify it, but {fate}", quoted(step))), step.task.span)
    }
}
