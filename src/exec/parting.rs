//! The first step at which a simulation and the log that it follows disagree.

use crate::diagnostic::{Diagnostic, Severity};
use crate::scenario::log::{Ending, Entry, Log};
use crate::trace::{Outcome, Status, Step, Trace};

const HELP: &str =
    "give the inventory, variables, tags, limit and version of the logged run; what follows may differ too";

pub(super) fn first(trace: &Trace, log: &Log) -> Option<Diagnostic> {
    let cursor = &trace.store.log_cursor;
    let acted = |(_, entry): &(usize, &Entry)| entry.ending() != Ending::Skipped;
    let untaken: Vec<_> =
        trace.inventory.hosts().map(|host| cursor.left(log, trace.host_name(host)).find(acted)).collect();
    let mut taken =
        trace.steps.iter().flat_map(|step| step.by_host().map(move |(host, outcome)| (step, host, outcome)));
    let at_step = taken.find_map(|(step, host, outcome)| {
        let name = trace.host_name(host);
        let (position, entries) = (cursor.position(name, step.time)?, log.entries(name));
        let (message, entry) = match (position.entry, untaken[host.index()]) {
            (Some(index), Some((earlier, entry))) if earlier < index => {
                (format!("the log has `{}` before this task, and the simulation does not", entry.task), Some(entry))
            }
            (Some(index), _) => (disagreement(outcome, &entries[index])?, Some(&entries[index])),
            (None, _) if !must_be_logged(step, outcome) => return None,
            (None, _) => match position.next.map(|next| &entries[next]) {
                Some(next) => {
                    (format!("the simulation takes this task, where the log has `{}`", next.task), Some(next))
                }
                None if entries.is_empty() => {
                    ("the simulation takes this task, and the log lacks the host".into(), None)
                }
                None => ("the simulation takes this task after the end of the log".into(), None),
            },
        };
        let parting = Diagnostic { hosts: vec![name.clone()], ..parting(step.task.span, &message) };
        Some(entry.into_iter().fold(parting, |parting, entry| parting.with_related(entry.span, "the log's task")))
    });
    at_step.or_else(|| {
        let left = log.hosts().filter_map(|host| Some((cursor.left(log, host).find(acted)?, host)));
        let ((_, entry), host) = left.min_by_key(|((index, entry), host)| (entry.span.line, *index, *host))?;
        let message = format!("the log goes on with `{}`, to which the simulation does not come", entry.task);
        Some(Diagnostic { hosts: vec![host.into()], ..parting(entry.span, &message) })
    })
}

fn parting(span: crate::source::Span, message: &str) -> Diagnostic {
    Diagnostic::new(Diagnostic::LOG_MISMATCH, Severity::Warning, span, message).with_help(HELP)
}

fn must_be_logged(step: &Step, outcome: &Outcome) -> bool {
    outcome.status == Status::Failed || outcome.status == Status::Ran && !step.is_implicit() && !step.task.is_include()
}

fn disagreement(outcome: &Outcome, entry: &Entry) -> Option<String> {
    let logged = match entry.ending() {
        Ending::Skipped => Status::Skipped,
        Ending::Ok | Ending::Changed => Status::Ran,
        Ending::Failed => Status::Failed,
    };
    let verb = |status| match status {
        Status::Skipped => "is skipped",
        Status::Failed => "fails",
        Status::Ran | Status::Maybe => "runs",
    };
    let differs = ![logged, Status::Maybe].contains(&outcome.status);
    differs.then(|| format!("this task {} in the log, but {} in the simulation", verb(logged), verb(outcome.status)))
}
