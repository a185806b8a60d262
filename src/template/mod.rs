//! Jinja as Ansible evaluates it. Variables are read through [`Resolver`], which `vars` implements.

mod compile;
mod condition;
mod engine;
mod explanation;
mod file;
pub mod filters;
mod function;
pub mod jinja;
pub mod lookups;
mod objects;
pub mod operators;
mod plain;
mod plugins;
pub mod regex;
mod resolver;
pub mod split;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
pub mod uncertain;
mod views;
mod walk;

pub use engine::Engine;
pub use explanation::{Explanation, Form};
pub use function::{Arguments, Context, Function, Input, PluginKind};
pub use plain::Plain;
pub use resolver::Resolver;
pub use views::View;
