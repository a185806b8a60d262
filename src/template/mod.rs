//! Jinja as Ansible evaluates it. Variables are read through [`Resolver`], which `vars` implements.

mod compile;
mod condition;
mod engine;
mod file;
mod plugins;
mod walk;
mod explanation;
pub mod filters;
mod function;
pub mod jinja;
pub mod lookups;
mod objects;
pub mod operators;
mod plain;
pub mod regex;
mod resolver;
pub mod split;
#[cfg(test)]
pub mod testing;
pub mod uncertain;
mod views;

pub use engine::Engine;
pub use explanation::{Explanation, Form};
pub use function::{Arguments, Context, Function, Input, PluginKind};
pub use plain::Plain;
pub use resolver::Resolver;
pub use views::View;
