//! Ansible's own filters, and those of common collections.

use super::{Function, Input};
use crate::value::Kind;

/// The filter of this name, which comes without `ansible.builtin.`.
pub fn find(name: &str) -> Option<Function> {
    match name {
        "bool" => Some(Function::new(Input::Known, Kind::Bool, |_, input, _| {
            Ok(matches!(&*input.text().to_lowercase(), "yes" | "on" | "true" | "1").into())
        })),
        _ => None,
    }
}
