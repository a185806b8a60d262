//! Gives findings and traces a form. It formats and never judges, and the same input gives the same bytes.
//!
//! A project's text stays text in every format: see `escape`. Its lines are quoted only through [`Excerpts`].

pub mod diff;
mod escape;
mod excerpts;
mod finding;
pub mod github;
pub mod graph;
mod graph_text;
mod hosts;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
mod recap;
pub mod sarif;
pub mod snapshot;
pub mod snippet;
mod style;
pub mod supply;
mod tasks;
pub mod test_results;
#[cfg(test)]
mod tests;
pub mod text;
pub mod trace;
pub mod vars;
pub mod why;

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Serialize, Serializer};

pub use escape::{markdown_block, markdown_code, printable, write_json};
pub use excerpts::Excerpts;
pub use finding::{Finding, Place, RelatedPlace};
pub use hosts::HostNames;
pub use recap::{Counts, Recap};

use crate::diagnostic::{Diagnostic, Severity};
use crate::semantics::{Semantics, Version};
use crate::source::Sources;
use crate::trace::Trace;

/// The Ansible that a run imitates.
#[derive(Clone, Debug, Serialize)]
pub struct Imitated {
    #[serde(serialize_with = "as_text")]
    pub version: Version,
    /// A clause that can follow "since".
    pub reason: String,
}

/// What every format of one run is made from.
pub struct Report {
    pub ansible: Imitated,
    /// The most severe first, then by place.
    pub findings: Vec<Finding>,
    pub recap: Recap,
    pub aborted: bool,
    /// What the run takes for granted about its hosts, as a sentence.
    pub assumption: Option<&'static str>,
    /// What would decide the most `maybe` steps, for the formats that show it.
    pub supply: Vec<supply::Request>,
    pub host_names: HostNames,
    /// The root, from the top of the repository, for the formats that a code host reads.
    pub root_in_repository: PathBuf,
}

impl Report {
    pub fn new(findings: &[Diagnostic], trace: &Trace, sources: &Sources, semantics: &Semantics, reason: &str) -> Self {
        let excerpts = Excerpts::of_run(sources, semantics, trace);
        let mut findings = findings.iter().map(|diagnostic| Finding::new(diagnostic, &excerpts)).collect_vec();
        findings.sort();
        findings.dedup();
        Self {
            ansible: Imitated { version: semantics.version, reason: reason.into() },
            findings,
            recap: recap::count(trace),
            aborted: trace.aborted,
            assumption: None,
            supply: Vec::new(),
            host_names: HostNames::new(&trace.inventory),
            root_in_repository: PathBuf::new(),
        }
    }

    /// "1 error, 2 warnings".
    fn totals(&self) -> String {
        let counts = self.findings.iter().map(|finding| finding.severity_name()).dedup_with_count();
        let totals = counts.map(|(count, name)| counted(count, name));
        let is_clean = self.findings.iter().all(|finding| finding.severity == Severity::Note);
        is_clean.then(|| "no errors or warnings".into()).into_iter().chain(totals).join(", ")
    }

    /// A finding's message, label and hosts, for a format that shows no excerpt.
    fn summary(&self, finding: &Finding) -> impl Iterator<Item = String> + use<> {
        let hosts = (!finding.hosts.is_empty()).then(|| format!("hosts: {}", self.host_names.fold(&finding.hosts)));
        [Some(finding.message.clone()), finding.label.clone(), hosts].into_iter().flatten()
    }

    fn in_repository(&self, place: &Place) -> Option<String> {
        Some(path_clean::clean(self.root_in_repository.join(place.file.as_ref()?)).to_string_lossy().into_owned())
    }
}

/// "1 step", "2 steps".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn as_text<S: Serializer>(version: &Version, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(version)
}
