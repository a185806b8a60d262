use crate::source::Span;
use crate::value::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FailureKind {
    /// A condition cannot be evaluated.
    Condition,
    Loop,
    /// An argument or keyword cannot be rendered.
    Argument,
    /// A template file cannot be rendered.
    Template,
    /// The `fail` module.
    Fail,
    Assert,
    /// A file or role is missing.
    Missing,
    /// The module fails, as its model or stub says.
    Module,
    FailedWhen,
    Until,
    /// Another host's failure ends this one too.
    Fatal,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// Its text is redacted. Its span is the innermost place known, which may lie in a template or a variable.
    pub error: Error,
    /// The condition, argument or keyword of the task that fails.
    pub span: Span,
    /// Ansible raises it as an exception, instead of making a failed result of it.
    pub is_raised: bool,
}

impl Failure {
    pub fn is_non_boolean_condition(&self) -> bool {
        self.kind == FailureKind::Condition && self.error.to_string().contains("must give a boolean")
    }

    pub fn new(kind: FailureKind, error: Error, span: Span) -> Self {
        let is_raised = kind == FailureKind::Condition || kind == FailureKind::Argument && error.undefined().is_some();
        Self { kind, error: error.at(span), span, is_raised }
    }
}
