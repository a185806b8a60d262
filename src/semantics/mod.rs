//! Which Ansible is imitated: its version, its configuration, and playsim's own limits.
//!
//! The submodules named after a subject are the one table of what differs between versions.
//! No other code compares version numbers.

mod config;
mod limits;
mod version;

pub mod filters;
pub mod inventory;
pub mod jinja;
pub mod loading;
pub mod modules;
pub mod running;
pub mod templating;

pub use config::{Config, DEFAULT_SECTION, Dialect, Ini};
pub use limits::{Limit, Limits};
pub use version::{Behaviour, Version};

#[derive(Clone, Debug, Default)]
pub struct Semantics {
    pub version: Version,
    pub config: Config,
    pub limits: Limits,
}

impl Semantics {
    pub fn has(&self, behaviour: Behaviour) -> bool {
        behaviour.holds_in(self.version)
    }
}
