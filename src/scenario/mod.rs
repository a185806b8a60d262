//! What a user says about a run: its inputs, and what hosts and the controller would answer.
//!
//! A scenario lies in the project, so nothing in it may widen what a playbook can read or run.

mod checks;
mod expectation;
pub mod facts;
mod fields;
mod file;
pub mod log;
mod matrix;
mod pattern;
mod stubs;
#[cfg(test)]
mod tests;

pub use checks::Checks;
pub use expectation::{Claim, Expectation, Expected, FindingClaim, TaskClaim};
pub use fields::Fields;
pub use file::{ExtraVars, KEYS, Scenario};
pub use matrix::fits_cell;
pub use pattern::{matches, pattern_for};
pub use stubs::{LookupStub, Machine, Stub, Stubs};
