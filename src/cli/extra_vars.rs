//! Every form of `-e`.

use std::path::PathBuf;
use std::sync::Arc;

use super::failure::{Failure, Result};
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::load::parse_key_values;
use crate::semantics::Semantics;
use crate::source::{Sources, Span};
use crate::value::Value;
use crate::yaml;

#[derive(Clone, Debug)]
pub enum ExtraVars {
    /// Read with the project, since its content may depend on the version and be a finding.
    File(PathBuf),
    Given(Arc<Definitions>),
}

impl ExtraVars {
    /// `locate` finds the file of `@file`.
    pub fn parse(given: &Value, sources: &Sources, locate: impl Fn(&str) -> Result<PathBuf>) -> Result<Self> {
        let text = &*given.text();
        if let Some(name) = text.strip_prefix('@') {
            return locate(name).map(Self::File);
        }
        // No report quotes the text, since a command line is where people put passwords.
        let origin = Span::new(sources.add("<extra vars>", "").id, 1, 1);
        let wrong = |cause: &str, help| Failure::new(format!("cannot read extra vars: {cause}"), help);
        let definitions = if text.starts_with(['{', '[']) {
            let help = "write one mapping: -e '{\"port\": 80}'";
            let document = yaml::parse(&sources.add("<extra vars>", text), sources, &Semantics::default());
            let value = document.map_err(|fault| wrong(&fault.message, help))?.to_value();
            value.as_map().ok_or_else(|| wrong("they are not a mapping", help))?;
            value
        } else if text.starts_with(['/', '.']) {
            return Err(wrong("they look like the name of a file", "put `@` before a file's name"));
        } else {
            parse_key_values(text, false).map_err(|cause| wrong(&cause, "write them as key=value"))?
        };
        Ok(Self::Given(Arc::new(Definitions::from_map(&definitions.marked(given.marks.spreading()), origin))))
    }

    pub fn load(&self, sources: &Sources, semantics: &Semantics) -> std::result::Result<Arc<Definitions>, Diagnostic> {
        match self {
            Self::File(path) => yaml::load_vars(path, sources, semantics),
            Self::Given(definitions) => Ok(definitions.clone()),
        }
    }
}
