//! A diagnostic as every format gets it: with file names in place of spans.

use arcstr::ArcStr;
use serde::Serialize;

use super::Excerpts;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::Span;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    /// Relative to the root. None for what is in no file.
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
    /// The characters covered; 0 means the rest of the line.
    #[serde(skip)]
    pub length: u32,
    /// The line, if it may be shown.
    #[serde(skip)]
    pub excerpt: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RelatedPlace {
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
}

/// Ordered by severity, then place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(flatten)]
    pub place: Place,
    pub rule: &'static str,
    pub message: String,
    pub label: Option<String>,
    pub hosts: Vec<ArcStr>,
    pub related: Vec<RelatedPlace>,
    pub help: Option<String>,
}

impl Place {
    pub fn new(span: Span, excerpts: &Excerpts) -> Self {
        let file = (!span.is_nowhere()).then(|| excerpts.sources().get(span.file).name.clone());
        Self { file, line: span.line, column: span.column, length: span.length, excerpt: excerpts.line(span) }
    }

    /// `file:line`.
    pub fn short(&self) -> Option<String> {
        self.file.as_ref().map(|file| if self.line == 0 { file.clone() } else { format!("{file}:{}", self.line) })
    }
}

impl Finding {
    pub fn new(diagnostic: &Diagnostic, excerpts: &Excerpts) -> Self {
        let Diagnostic { rule, severity, message, span, label, hosts, related, help, .. } = diagnostic.clone();
        let related = related
            .into_iter()
            .map(|related| RelatedPlace { place: Place::new(related.span, excerpts), message: related.message })
            .collect();
        Self { rule, severity, message, place: Place::new(span, excerpts), label, hosts, related, help }
    }

    pub fn severity_name(&self) -> &'static str {
        match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}
