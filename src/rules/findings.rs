//! One finding for each cause.

use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Rule;
use super::evidence::{Change, Evidence};
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::inventory::HostId;
use crate::source::{FileId, Span};
use crate::trace::Status;
use crate::value::{fingerprint_of, secrets_are_shown};

const MOST_NOTES: usize = 8;

pub struct Finding {
    diagnostic: Diagnostic,
    hosts: Vec<HostId>,
    /// The task that fails for this cause.
    failing_task: Option<Span>,
}

impl Finding {
    pub fn on(&mut self, hosts: impl IntoIterator<Item = HostId>) -> &mut Self {
        self.hosts.extend(hosts);
        self
    }

    /// Adds the step that the cause sends another way, with its hosts.
    pub fn changing<'a>(&mut self, evidence: &Evidence<'a>, change: &Change<'a>) -> &mut Self {
        self.failing_task = (change.actual.status == Status::Failed).then_some(change.case.step.task.span);
        self.on(evidence.peers(change.case)).noting([change.case.note(change)])
    }

    /// Adds notes, unless their lines have one already.
    pub fn noting(&mut self, notes: impl IntoIterator<Item = Related>) -> &mut Self {
        for note in notes {
            let is_new = |known: &Related| line(known.span) != line(note.span);
            if self.diagnostic.related.len() < MOST_NOTES && self.diagnostic.related.iter().all(is_new) {
                self.diagnostic.related.push(note);
            }
        }
        self
    }
}

#[derive(Default)]
pub struct Findings {
    /// The rule that is being checked, which keeps its causes apart from those of others.
    pub(super) rule: &'static str,
    by_cause: IndexMap<(&'static str, u64), Finding, FxBuildHasher>,
}

impl Findings {
    /// The finding of a cause. Only the first occurrence describes it.
    pub fn of(&mut self, cause: impl Hash, describe: impl FnOnce() -> Diagnostic) -> &mut Finding {
        let entry = self.by_cause.entry((self.rule, fingerprint_of(cause)));
        entry.or_insert_with(|| Finding { diagnostic: describe(), hosts: Vec::new(), failing_task: None })
    }

    pub fn has(&self, cause: impl Hash) -> bool {
        self.by_cause.contains_key(&(self.rule, fingerprint_of(cause)))
    }

    /// Some rule has a finding on this line, or a note.
    pub fn points_to(&self, span: Span) -> bool {
        let mut places = self.by_cause.values().flat_map(|finding| places(&finding.diagnostic));
        places.any(|place| line(place) == line(span))
    }

    pub(super) fn into_diagnostics(self, evidence: &Evidence) -> Vec<Diagnostic> {
        let (mut errors, others): (Vec<_>, Vec<_>) =
            self.by_cause.into_values().partition(|finding| finding.diagnostic.severity == Severity::Error);
        let others = others.into_iter().filter_map(|finding| explain_an_error(finding, &mut errors)).collect_vec();
        let secretive = evidence.trace.steps.iter().filter(|step| step.is_no_log() && !secrets_are_shown());
        let no_log_tasks = secretive.map(|step| step.task.span).collect();
        let finish = |Finding { diagnostic, hosts, .. }| {
            let hosts = hosts.into_iter().sorted().dedup().map(|host| evidence.host_name(host).clone());
            conceal(evidence, &no_log_tasks, Diagnostic { hosts: hosts.collect(), ..diagnostic })
        };
        errors.into_iter().chain(others).map(finish).collect()
    }
}

fn line(span: Span) -> (FileId, u32) {
    (span.file, span.line)
}

fn places(finding: &Diagnostic) -> impl Iterator<Item = Span> {
    finding.related.iter().map(|note| note.span).chain([finding.span])
}

/// A warning about the cause of an error becomes part of it. Any other finding is given back.
fn explain_an_error(cause: Finding, errors: &mut [Finding]) -> Option<Finding> {
    let is_caused = |error: &&mut Finding| {
        line(error.diagnostic.span) == line(cause.diagnostic.span)
            || places(&error.diagnostic).any(|place| Some(place) == cause.failing_task)
    };
    let Some(error) = errors.iter_mut().find(is_caused) else { return Some(cause) };
    let Diagnostic { severity, span, message, related, help, .. } = cause.diagnostic;
    if severity == Severity::Warning {
        error.diagnostic.related.retain(|note| note.span != span);
        error.diagnostic.related.insert(0, Related { span, message });
        error.diagnostic.help = help.or(error.diagnostic.help.take());
        error.noting(related);
    }
    None
}

/// What a `no_log` task reads is neither quoted nor shown in an excerpt, so its other places are only listed.
fn conceal(evidence: &Evidence, no_log_tasks: &FxHashSet<Span>, finding: Diagnostic) -> Diagnostic {
    let Some(task) = places(&finding).find(|place| no_log_tasks.contains(place)) else { return finding };
    let elsewhere = places(&finding).filter(|place| *place != task && !place.is_nowhere());
    let elsewhere = elsewhere.map(|place| evidence.sources().place(place)).unique().join(", ");
    let summary = Rule::find(finding.rule).map(Rule::summary).unwrap_or_default();
    let message = if finding.severity == Severity::Error { finding.message } else { summary.into() };
    let label = Some("its values are hidden, since it has `no_log`".into());
    let help = (!elsewhere.is_empty()).then(|| format!("see {elsewhere}, or use `--show-secrets`"));
    Diagnostic { message, span: task, label, related: Vec::new(), help, ..finding }
}
