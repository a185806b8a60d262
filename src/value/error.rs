//! The two ways in which an evaluation has no value.

use std::fmt;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Name, REDACTED, text::secrets_are_shown};
use crate::source::Span;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UndefinedKind {
    /// No such variable.
    Variable,
    /// The variable exists, but something in it lacks this key or index.
    Key {
        key: ArcStr,
        /// The keys that it does have, for a suggestion.
        siblings: Vec<ArcStr>,
    },
    /// Something else, such as `[] | first`, with its explanation.
    Other(ArcStr),
    /// An element of a lazy container that fails when it is read. `default` does not absorb it.
    Broken(Error),
}

/// What Ansible has no value for. It survives attribute access, and keeps its first origin.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Undefined {
    pub kind: UndefinedKind,
    /// The variable's name, or the expression that lacks the key.
    pub subject: ArcStr,
    /// The host whose `hostvars` were asked, if they were.
    pub host: Option<ArcStr>,
    /// The variables whose templates led here, innermost first, each with its definition.
    pub through: Vec<(Name, Span)>,
}

impl Undefined {
    pub fn new(kind: UndefinedKind, subject: impl Into<ArcStr>) -> Self {
        Self { kind, subject: subject.into(), host: None, through: Vec::new() }
    }

    pub fn variable(name: &str) -> Self {
        Self::new(UndefinedKind::Variable, name)
    }

    pub fn other(explanation: impl Into<ArcStr>) -> Self {
        Self::new(UndefinedKind::Other(explanation.into()), "")
    }
}

impl fmt::Display for Undefined {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.kind, &self.host) {
            (UndefinedKind::Variable, None) => write!(formatter, "`{}` is undefined", self.subject),
            (UndefinedKind::Variable, Some(host)) => write!(formatter, "`{}` is undefined on {host}", self.subject),
            (UndefinedKind::Key { key, .. }, _) => write!(formatter, "`{}` has no `{key}`", self.subject),
            (UndefinedKind::Other(explanation), _) => formatter.write_str(explanation),
            (UndefinedKind::Broken(error), _) => error.fmt(formatter),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    Undefined(Arc<Undefined>),
    /// Jinja would not compile it.
    Syntax,
    /// Any other failure in Ansible.
    Failure,
    /// Not Ansible's failure: the input passed one of playsim's limits. Nothing may absorb it.
    Limit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Span,
    secret: bool,
}

/// Why Ansible would fail to evaluate something. Its text hides secrets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error(Box<Details>);

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), span: Span::default(), secret: false }))
    }

    pub fn failure(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failure, message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    pub fn is_limit(&self) -> bool {
        self.0.kind == ErrorKind::Limit
    }

    pub fn undefined(&self) -> Option<&Arc<Undefined>> {
        if let ErrorKind::Undefined(undefined) = &self.0.kind { Some(undefined) } else { None }
    }

    /// The innermost place known: a line of a template file, a variable's definition, or a task's keyword.
    pub fn span(&self) -> Span {
        self.0.span
    }

    /// Places the error, unless it has a place already.
    #[must_use]
    pub fn at(mut self, span: Span) -> Self {
        if self.0.span.is_nowhere() {
            self.0.span = span;
        }
        self
    }

    /// Says that the message may quote a secret.
    #[must_use]
    pub fn secret(mut self) -> Self {
        self.0.secret = !self.is_limit();
        self
    }
}

impl From<Arc<Undefined>> for Error {
    fn from(undefined: Arc<Undefined>) -> Self {
        match &undefined.kind {
            UndefinedKind::Broken(error) => error.clone(),
            _ => Self::new(ErrorKind::Undefined(undefined), ""),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.undefined() {
            _ if self.0.secret && !secrets_are_shown() => {
                write!(formatter, "an operation on a secret fails: {REDACTED}")
            }
            Some(undefined) => undefined.fmt(formatter),
            None => formatter.write_str(&self.0.message),
        }
    }
}

impl std::error::Error for Error {}
