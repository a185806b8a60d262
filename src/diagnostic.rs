//! What playsim has to say about a project. Data only: `report` gives it a form.
//!
//! Values reach a message only through [`crate::value::Value::shown`], which hides secrets.

use arcstr::ArcStr;
use rustc_hash::FxHashMap;

use crate::source::{ReadError, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Ansible would fail.
    Error,
    /// Ansible would not do what the author meant.
    Warning,
    Note,
}

/// Another place that belongs to a finding, such as the other end of a mistake.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Related {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub rule: &'static str,
    pub severity: Severity,
    /// One line that stands alone.
    pub message: String,
    pub span: Span,
    /// Written under the excerpt at `span`.
    pub label: Option<String>,
    pub hosts: Vec<ArcStr>,
    pub related: Vec<Related>,
    pub help: Option<String>,
    /// It is about a file or role that is not there. Within a dynamic include, that fails only the hosts.
    pub is_missing: bool,
}

impl Diagnostic {
    /// The rule of everything that makes Ansible refuse a file.
    pub const LOAD_ERROR: &'static str = "load-error";
    /// The rule of an input past one of playsim's limits. It ends the run with status 2.
    pub const LIMIT: &'static str = "limit-passed";
    /// The rule of a notification that no handler answers.
    pub const MISSING_HANDLER: &'static str = "missing-handler";
    /// The rule of the first step at which a simulation parts from the log that it follows.
    pub const LOG_MISMATCH: &'static str = "log-mismatch";
    /// The rule of a note on something that playsim refused to read or run, or cannot imitate.
    pub const NOT_SIMULATED: &'static str = "not-simulated";

    pub fn new(rule: &'static str, severity: Severity, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            rule,
            severity,
            message,
            span,
            label: None,
            hosts: Vec::new(),
            related: Vec::new(),
            help: None,
            is_missing: false,
        }
    }

    pub fn load_error(span: Span, message: impl Into<String>) -> Self {
        Self::new(Self::LOAD_ERROR, Severity::Error, span, message)
    }

    pub fn limit(span: Span, message: impl Into<String>) -> Self {
        Self::new(Self::LIMIT, Severity::Error, span, message)
    }

    pub fn not_simulated(span: Span, message: impl Into<String>) -> Self {
        Self::new(Self::NOT_SIMULATED, Severity::Note, span, message)
    }

    /// A file that cannot be read. Only what stops Ansible too is a load error.
    pub fn unreadable(span: Span, name: &str, error: &ReadError) -> Self {
        let message = format!("cannot read {name}: {error}");
        match error {
            ReadError::TooLarge(_) => Self::limit(span, message),
            ReadError::Locked | ReadError::Outside => Self::not_simulated(span, message),
            ReadError::Undecryptable => {
                Self::load_error(span, message).with_help("give its password with `--vault-password-file`")
            }
            ReadError::Missing | ReadError::Unreadable(_) => Self::load_error(span, message),
        }
    }

    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    pub fn with_related(mut self, span: Span, message: impl Into<String>) -> Self {
        self.related.push(Related { span, message: message.into() });
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

/// Makes one of the `not-simulated` notes that say the same of several places.
pub fn without_repeats(findings: impl IntoIterator<Item = Diagnostic>) -> Vec<Diagnostic> {
    let mut kept = Vec::<Diagnostic>::new();
    let mut repeats = FxHashMap::<String, (usize, usize)>::default();
    for finding in findings {
        if finding.rule == Diagnostic::NOT_SIMULATED {
            let (first, count) = repeats.entry(finding.message.clone()).or_insert((kept.len(), 0));
            *count += 1;
            if let Some(first) = kept.get_mut(*first) {
                first.label = Some(format!("the first of {count} such places"));
                continue;
            }
        }
        kept.push(finding);
    }
    kept
}

/// The candidate that `name` most likely misspells: equal but for case, `-` and `_`, or a few edits away.
pub fn near_miss<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |text: &str| text.to_lowercase().replace('-', "_");
    let folded = fold(name);
    let allowed = (name.len() / 4).min(2);
    // An edit adds or removes at most two kinds of letter, which rules out most candidates cheaply.
    let letters =
        |text: &str| text.bytes().filter(u8::is_ascii_alphabetic).fold(0u32, |set, byte| set | 1 << (byte & 31));
    let own = letters(name);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= allowed)
        .filter(|candidate| (own ^ letters(candidate)).count_ones() as usize <= 2 * allowed)
        .map(|candidate| (strsim::osa_distance(&folded, &fold(candidate)), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}
