//! Ansible's lookups.

mod search;

pub use search::{Found, find_file};

use super::Function;

pub fn find(_name: &str) -> Option<Function> {
    None
}
