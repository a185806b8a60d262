//! Turns files into the [`crate::playbook`] model, and refuses what the imitated Ansible refuses.
//!
//! Loading goes on past a mistake, so that one run reports all of them. Imports and listed roles are read with the
//! playbook; dynamic includes are read when `exec` asks. A module that playsim does not know is no mistake.

mod action;
mod collections;
mod graph;
mod include;
mod infer;
mod keywords;
mod links;
mod loader;
mod missing_roles;
mod module_names;
mod old_expressions;
mod pin;
mod play;
mod plugins;
mod reader;
mod role;
mod role_entry;
mod scope;
mod search;
mod syntax;
mod task;
#[cfg(test)]
mod tests;

use crate::template::split;
pub use graph::{Edge, Element, Graph, Section, Vertex};
pub use infer::{Inferred, OLD_SYNTAX, infer_version, lenient_alternative};
pub use keywords::IGNORED_KEYWORD;
pub use loader::{Loader, Refusal, Site};
pub use module_names::is_core_module;
pub use split::parse_key_values;
