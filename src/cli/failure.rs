//! Why playsim could not work.

use std::io;

use crate::diagnostic::{Diagnostic, Severity};
use crate::report::{Excerpts, Finding};
use crate::semantics::Semantics;
use crate::source::Sources;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A flag, or a file that says what to simulate, is wrong or missing.
    #[error("{}", .0.message)]
    Input(Box<Finding>),
    #[error(transparent)]
    System(#[from] io::Error),
}

impl Failure {
    const RULE: &'static str = "bad-input";

    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Input(Box::new(Finding {
            rule: Self::RULE,
            severity: Severity::Error,
            message: message.into(),
            place: Default::default(),
            label: None,
            hosts: Vec::new(),
            related: Vec::new(),
            help: Some(help.into()),
        }))
    }

    pub fn at(diagnostic: &Diagnostic, sources: &Sources) -> Self {
        let finding = Finding::new(diagnostic, &Excerpts::new(sources, &Semantics::default()));
        Self::Input(Box::new(Finding { rule: Self::RULE, ..finding }))
    }
}
