//! What must hold for any input: limits, secrecy, no crash, and answers that shortcuts and unknowns never change.

#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;

mod canary;
mod cases;
mod fuzz;
mod limits;
mod properties;
