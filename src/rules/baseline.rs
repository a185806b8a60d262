//! The findings that a project has accepted for now.
//!
//! An entry holds no line number and no message, so it outlasts moved lines, other hosts and new wording.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::policy::is_binding;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Sources;

const VERSION: u32 = 1;
const HEADER: &str = "# Findings that playsim does not report. Written by `playsim run --update-baseline`.";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    findings: Vec<Entry>,
}

/// Silences one finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Entry {
    file: String,
    rule: String,
    /// A digest of the finding's line, without its indentation.
    line: String,
}

impl Entry {
    fn new(finding: &Diagnostic, sources: &Sources) -> Self {
        let file = sources.get(finding.span.file);
        // A digest of a short secret would give it away.
        let line = file.text.lines().nth(finding.span.line.saturating_sub(1) as usize).filter(|_| !file.secret);
        let digest = Sha256::digest(line.unwrap_or_default().trim_start_matches('\u{feff}').trim());
        Self { file: file.name.clone(), rule: finding.rule.into(), line: hex::encode(&digest[..6]) }
    }
}

pub(super) fn is_baseline(text: &str) -> bool {
    text.starts_with(HEADER)
}

impl Baseline {
    /// The finding means that the run is incomplete.
    pub fn cannot_hold(finding: &Diagnostic) -> bool {
        is_binding(finding.rule) && finding.severity == Severity::Error
    }

    pub fn of(findings: &[Diagnostic], sources: &Sources) -> Self {
        let accepted = findings.iter().filter(|finding| !Self::cannot_hold(finding));
        Self { version: VERSION, findings: accepted.map(|finding| Entry::new(finding, sources)).sorted().collect() }
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let text = text.trim_start_matches('\u{feff}');
        match serde_yaml::from_str(text).map_err(|error| error.to_string())? {
            Versioned { version: VERSION } => serde_yaml::from_str(text).map_err(|error| error.to_string()),
            Versioned { version } => Err(format!("it has version {version}, and this playsim reads version {VERSION}")),
        }
    }

    pub fn to_text(&self) -> String {
        format!("{HEADER}\n{}", serde_yaml::to_string(self).unwrap_or_default())
    }

    /// Removes the findings that it holds, and says how many.
    pub fn silence(&self, findings: &mut Vec<Diagnostic>, sources: &Sources) -> usize {
        let (mut unused, before) = (self.findings.iter().cloned().counts(), findings.len());
        findings.retain(|finding| {
            let left =
                unused.get_mut(&Entry::new(finding, sources)).filter(|left| **left > 0 && !Self::cannot_hold(finding));
            left.map(|left| *left -= 1).is_none()
        });
        before - findings.len()
    }
}
