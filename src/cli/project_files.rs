//! playsim's own files in a project: scenarios and `playsim.toml`.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Deserializer};

use super::failure::{Failure, Result};
use crate::diagnostic::Diagnostic;
use crate::rules::Policy;
use crate::scenario::Scenario;
use crate::semantics::{Semantics, Version};
use crate::source::{Presence, SourceFile, Sources, Span};
use crate::yaml;

pub const SETTINGS_FILE: &str = "playsim.toml";

/// Defaults for what neither a flag nor a scenario gives. Paths start at the root.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "version")]
    pub ansible: Option<Version>,
    #[serde(deserialize_with = "one_or_more")]
    pub playbook: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub inventory: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub extra_vars: Vec<String>,
    pub rules: Policy,
}

pub fn read_settings(sources: &Sources) -> Result<Settings> {
    let path = sources.root().join(SETTINGS_FILE);
    if sources.probe(&path) == Presence::Missing {
        return Ok(Settings::default());
    }
    let file = read(&path, sources)?;
    toml::from_str(&file.text).map_err(|error| {
        let before = file.text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
        let column = before.chars().rev().take_while(|letter| *letter != '\n').count();
        let span = Span::new(file.id, before.matches('\n').count() as u32 + 1, column as u32 + 1);
        Failure::at(&Diagnostic::load_error(span, error.message()), sources)
    })
}

/// A scenario means the same whichever Ansible it is run with.
pub fn read_scenario(path: &Path, cell: Option<&str>, sources: &Sources) -> Result<Scenario> {
    let file = read(path, sources)?;
    let document = yaml::parse(&file, sources, &Semantics::default()).map_err(|fault| Failure::at(&fault, sources))?;
    Scenario::read(&file, &document, cell).map_err(|fault| Failure::at(&fault, sources))
}

pub fn read(path: &Path, sources: &Sources) -> Result<Arc<SourceFile>> {
    let unreadable = |error| Diagnostic::unreadable(Span::default(), &sources.relative(path), &error);
    sources.read(path).map_err(|error| Failure::at(&unreadable(error), sources))
}

fn version<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<Version>, D::Error> {
    let text = String::deserialize(deserializer).map_err(|_| "write the version in quotes: \"2.18\"".to_string());
    text.and_then(|text| text.parse()).map(Some).map_err(serde::de::Error::custom)
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected text or a list of texts")]
    enum Texts {
        One(String),
        More(Vec<String>),
    }
    Ok(match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::More(texts) => texts,
    })
}
