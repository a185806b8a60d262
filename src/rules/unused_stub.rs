//! A scenario's stub answers no module and no lookup.

use super::evidence::Evidence;
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::trace::Outcome;

pub const ID: &str = "unused-stub";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let (trace, stubs) = (evidence.trace, evidence.run.stubs);
    if is_cut_short(evidence) {
        return;
    }
    let spans = stubs.results.iter().map(|stub| stub.span).chain(stubs.lookups.iter().map(|stub| stub.span));
    for span in spans.filter(|span| !span.is_nowhere() && !trace.used_stubs.contains(span)) {
        findings.of(span, || {
            Diagnostic::new(ID, Severity::Note, span, "this stub answers nothing")
                .with_label("nothing that runs matches it before an earlier stub does")
                .with_help("correct its selectors, put it before the more general stubs, or remove it")
        });
    }
}

/// The stub's task may lie in the part that the run leaves out.
fn is_cut_short(evidence: &Evidence) -> bool {
    let options = evidence.run.options;
    let mut outcomes = evidence.trace.steps.iter().flat_map(|step| &step.outcomes);
    evidence.trace.aborted
        || options.check
        || options.limit.is_some()
        || options.start_at_task.is_some()
        || !(options.tags.is_empty() && options.skip_tags.is_empty())
        || outcomes.any(Outcome::stops_host)
}
