//! Jinja as Ansible evaluates it. Variables are read through [`Resolver`], which `vars` implements.

pub mod filters;
mod function;
pub mod jinja;
pub mod lookups;
pub mod regex;
mod resolver;

pub use function::{Arguments, Context, Function, Input, PluginKind};
pub use resolver::Resolver;
