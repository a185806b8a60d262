//! Turns files into the [`crate::playbook`] model, and refuses what the imitated Ansible refuses.
//!
//! Loading goes on past a mistake, so that one run reports all of them. Imports and listed roles are read with the
//! playbook; dynamic includes are read when `exec` asks. A module that playsim does not know is no mistake.

mod action;
mod collections;
mod include;
mod keywords;
mod loader;
mod play;
mod plugins;
mod reader;
mod role;
mod role_entry;
mod scope;
mod search;
mod split;
mod syntax;
mod task;

pub use loader::{Loader, Refusal, Site};
pub use split::parse_key_values;
pub use syntax::Construct;
