//! What a user says about a run: its inputs, and what hosts and the controller would answer.
//!
//! A scenario lies in the project, so nothing in it may widen what a playbook can read or run.

pub mod facts;
mod fields;
mod file;
mod pattern;
mod stubs;

pub use fields::Fields;
pub use file::{ExtraVars, Scenario};
pub use pattern::matches;
pub use stubs::{LookupStub, Stub, Stubs};
