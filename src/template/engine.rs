//! The evaluator's entry points.

use std::path::Path;
use std::sync::Arc;

use super::{Arguments, Explanation, Form, Resolver};
use crate::semantics::Semantics;
use crate::source::Sources;
use crate::value::{Name, Result, Truth, Unknown, Value};

/// One for each thread and run.
pub struct Engine {
    semantics: Arc<Semantics>,
    sources: Arc<Sources>,
}

fn unmodelled() -> Result<Value> {
    Ok(Unknown::unmodelled("Jinja").into())
}

impl Engine {
    pub fn new(semantics: Arc<Semantics>, sources: Arc<Sources>) -> Self {
        Self { semantics, sources }
    }

    pub fn semantics(&self) -> &Arc<Semantics> {
        &self.semantics
    }

    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    pub fn render(&self, _text: &Value, _resolver: &dyn Resolver) -> Result<Value> {
        unmodelled()
    }

    pub fn finish(&self, value: Value, _resolver: &dyn Resolver) -> Result<Value> {
        super::operators::wholly_defined(&value).cloned()
    }

    pub fn condition(&self, _condition: &Value, _resolver: &dyn Resolver) -> Result<Truth> {
        Ok(unmodelled()?.truth())
    }

    pub fn expression(&self, _text: &str, _resolver: &dyn Resolver) -> Result<Value> {
        unmodelled()
    }

    pub fn render_file(&self, _path: &Path, _options: &Arguments, _resolver: &dyn Resolver) -> Result<Value> {
        unmodelled()
    }

    pub fn lookup(&self, _name: &str, _terms: &Value, _resolver: &dyn Resolver) -> Result<Value> {
        unmodelled()
    }

    pub fn explain(&self, condition: &Value, _resolver: &dyn Resolver) -> Explanation {
        Explanation { text: condition.shown_text(), value: Some(unmodelled()), form: Form::Other, children: Vec::new() }
    }

    pub fn names(&self, _text: &Value, _as_condition: bool) -> Vec<Name> {
        Vec::new()
    }

    pub fn check(&self, _text: &Value, _as_condition: bool) -> Result<()> {
        Ok(())
    }
}
