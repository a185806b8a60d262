//! A skipped task registers over a real result that nothing has read.

use rustc_hash::FxHashMap;

use super::evidence::{Case, Evidence, writer_of};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Span;
use crate::trace::Status;
use crate::value::{Name, Value};
use crate::vars::View;

pub const ID: &str = "overwritten-result";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let mut unread = FxHashMap::<Name, Span>::default();
    for step in &evidence.trace.steps {
        let Some((name, span)) = step.task.register else { continue };
        let is_skipped = step.outcomes.iter().any(|outcome| outcome.status == Status::Skipped);
        if is_skipped && unread.get(&name).is_some_and(|earlier| *earlier != span) && !findings.has(span) {
            report(evidence, findings, name, span);
        }
        if !evidence.trace.read.contains_key(&(name, span))
            && step.outcomes.iter().any(|it| it.status != Status::Skipped)
        {
            unread.insert(name, span);
        }
    }
}

/// The skipped task whose result is read, and the task whose result it hides, with that result.
fn hidden<'a>(evidence: &Evidence<'a>, view: &View, name: Name) -> Option<(Case<'a>, Case<'a>, Value)> {
    let mut writes = view.bindings(name).map_while(|it| Some((writer_of(evidence.trace, &it, view.host?)?, it)));
    let (skipped, _) = writes.next().filter(|(writer, _)| writer.outcome.status == Status::Skipped)?;
    let (real, lost) = writes.find(|(writer, _)| writer.outcome.status != Status::Skipped)?;
    let is_near = real.step.task.span.file == skipped.step.task.span.file || real.step.play == skipped.step.play;
    let is_lost = real.step.task.register.is_some() && !evidence.trace.read.contains_key(&(name, lost.origin));
    (is_lost && is_near && real.step.task.span != skipped.step.task.span)
        .then(|| (skipped, real, lost.value.into_owned()))
}

fn report(evidence: &Evidence, findings: &mut Findings, name: Name, span: Span) {
    let change = evidence.first_change(name, span, |case, view| {
        let (skipped, real, value) = hidden(evidence, view, name)?;
        // A task that retries or reports on its own result is done with it.
        let checks_itself = !real.step.task.until.is_empty() || !real.step.task.failed_when.is_empty();
        let follows_on = real.step.task.span.file != case.step.task.span.file
            && skipped.step.task.span.file == case.step.task.span.file;
        (!(follows_on || checks_itself && real.step.task.module != skipped.step.task.module)).then_some(value)
    });
    let Some(change) = change else { return };
    let Some((skipped, real, _)) = hidden(evidence, &evidence.view(change.case), name) else { return };
    let message = format!("a skipped task registers `{name}` again, so the result of {} is lost", real.task_name());
    let warning = || {
        Diagnostic::new(ID, Severity::Warning, span, message)
            .with_label("a skipped task still registers")
            .with_help("give each task a name of its own to register")
    };
    let notes = [real.note("runs, and nothing reads its result"), skipped.note(skipped.skip_reason())];
    findings.of(span, warning).noting(notes).changing(evidence, &change);
}
