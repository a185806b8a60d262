//! YAML as Ansible reads it: version 1.1, with a place for every node.

mod node;

pub use node::{Node, NodeKind};
