//! Evaluation for tables of tests.

use std::path::Path;
use std::sync::Arc;

use super::{Engine, Plain};
use crate::definition::Definitions;
use crate::semantics::Semantics;
use crate::source::{Disk, Sources, Span};
use crate::value::{Result, Value};

/// An engine for a version such as `2.18`, on a project at `root`.
pub fn engine(version: &str, root: &Path) -> Engine {
    let semantics = Semantics { version: version.parse().unwrap(), ..Semantics::default() };
    Engine::new(Arc::new(semantics), Arc::new(Sources::new(root.into(), Box::new(Disk))))
}

pub fn resolver<'a>(engine: &'a Engine, variables: &[(&str, Value)]) -> Plain<'a> {
    let map = Value::map(variables.iter().cloned());
    Plain::new(engine, vec![Arc::new(Definitions::from_map(&map, Span::default()))])
}

/// The value of an expression as in `when`, where a backslash escapes. An undefined result is an error.
pub fn evaluate(version: &str, expression: &str) -> Result<Value> {
    evaluate_with(version, expression, &[])
}

pub fn evaluate_with(version: &str, expression: &str, variables: &[(&str, Value)]) -> Result<Value> {
    let engine = engine(version, Path::new(env!("CARGO_MANIFEST_DIR")));
    let value = engine.expression(expression, &resolver(&engine, variables))?;
    super::operators::wholly_defined(&value).cloned()
}
