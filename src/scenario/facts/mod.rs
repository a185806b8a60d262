//! Facts that the user supplies: a built-in profile of a system, or what Ansible gathered from real hosts.

mod gathered;
mod profiles;

use std::path::PathBuf;

use rustc_hash::FxHashMap;

pub use profiles::{find as profile, profile_names};

use crate::diagnostic::near_miss;
use crate::source::{Presence, Sources};
use crate::value::Value;

/// Each value is a map whose keys lack the `ansible_` prefix. A fact that it does not hold is unknown.
#[derive(Clone, Debug)]
pub enum Facts {
    /// A profile, or the facts of one machine, for every host that they are given to.
    Shared(Value),
    ByHost(FxHashMap<String, Value>),
}

impl Facts {
    pub fn for_host(&self, host: &str) -> Option<&Value> {
        match self {
            Self::Shared(facts) => Some(facts),
            Self::ByHost(hosts) => hosts.get(host),
        }
    }
}

/// `spec` is a profile's name, or else a path, which `locate` finds.
pub fn load(spec: &str, sources: &Sources, locate: impl FnOnce() -> PathBuf) -> Result<Facts, String> {
    if let Some(profile) = profiles::find(spec) {
        return Ok(Facts::Shared(profile));
    }
    let path = locate();
    match sources.probe(&path) {
        Presence::Directory => gathered::folder(&path, sources),
        Presence::File | Presence::Outside => gathered::file(&path, sources),
        Presence::Missing => Err(match near_miss(spec, profile_names()) {
            Some(meant) => format!("`{spec}` is neither a fact profile nor a file; did you mean `{meant}`?"),
            None => format!(
                "`{spec}` is neither a fact profile nor a file; the profiles are {}",
                profile_names().collect::<Vec<_>>().join(", ")
            ),
        }),
    }
}
