//! YAML as Ansible reads it: version 1.1, with a place for every node.
//!
//! Nesting and the expansion of aliases are bounded. No message quotes a file's text, which may be a secret.

mod compose;
mod error;
mod events;
mod json;
mod node;
mod parse;
mod scalar;
#[cfg(test)]
mod tests;
mod timestamp;
mod vars_files;

pub use compose::DuplicateKey;
pub use node::{Node, NodeKind};
pub use parse::{depends_on_version, duplicate_keys, parse, parse_all, parse_value};
pub use scalar::reads_as_text;
pub use timestamp::Timestamp;
pub use vars_files::{EXTENSIONS, load_vars, vars_files};
