//! Jinja2's own filters, all tests, and Python's methods.

mod filters;
mod formatting;
mod methods;
pub(super) mod operands;
mod predicates;
#[cfg(test)]
mod tests;

pub use filters::filter;
pub(super) use filters::{group_field, sorted_by_keys};
pub use formatting::percent;
pub use methods::{method, mutate};
pub(super) use predicates::loose_key;
pub use predicates::test;
