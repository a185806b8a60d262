//! Variables without hosts and without a memo.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::objects::deferred;
use super::{Engine, Resolver};
use crate::definition::{Definition, Definitions};
use crate::semantics::Limit;
use crate::semantics::templating::{LAZY_CONTAINERS, NESTED_UNDEFINED};
use crate::source::Span;
use crate::value::{Data, Error, Name, Result, Undefined, Unknown, Value};

pub struct Plain<'a> {
    engine: &'a Engine,
    layers: RefCell<Vec<Arc<Definitions>>>,
    search_path: Arc<[PathBuf]>,
    /// The variables being rendered, each with the fingerprint of the part that was asked for.
    open: RefCell<Vec<(Name, u64)>>,
}

impl<'a> Plain<'a> {
    /// A later layer wins.
    pub fn new(engine: &'a Engine, layers: Vec<Arc<Definitions>>) -> Self {
        let search_path = [engine.sources().root().into()].into();
        Self { engine, layers: layers.into(), search_path, open: RefCell::default() }
    }

    #[must_use]
    pub fn with_search_path(self, search_path: Arc<[PathBuf]>) -> Self {
        Self { search_path, ..self }
    }

    fn definition(&self, name: Name) -> Option<Definition> {
        let layers = self.layers.borrow();
        let found = layers.iter().filter_map(|layer| layer.names.get(&name).cloned());
        let merges = self.engine.semantics().config.merge_hashes;
        found
            .reduce(|low, high| if merges { Definition { value: low.value.merged(&high.value), ..high } } else { high })
    }

    fn opaque(&self) -> Option<Arc<Unknown>> {
        self.layers.borrow().iter().find_map(|layer| layer.opaque.clone())
    }

    fn render_once(&self, name: Name, value: &Value) -> Result<Value> {
        let entry = (name, value.fingerprint());
        if self.open.borrow().contains(&entry) {
            return Err(Error::failure(format!("`{name}` is defined in terms of itself")));
        }
        self.engine.semantics().limits.check(Limit::VariableDepth, self.open.borrow().len()).map_err(Error::limit)?;
        self.open.borrow_mut().push(entry);
        let rendered = self.render(value);
        self.open.borrow_mut().pop();
        rendered
    }

    fn element(&self, value: &Value) -> Result<Value> {
        match self.render(value) {
            Err(error) if !error.is_limit() && self.engine.semantics().has(LAZY_CONTAINERS) => Ok(deferred(error)),
            rendered => rendered,
        }
    }
}

impl Resolver for Plain<'_> {
    fn variable(&self, host: Option<&str>, name: Name, keys: &[Value]) -> Result<(Value, usize)> {
        let Some(Definition { mut value, origin }) = self.definition(name).filter(|_| host.is_none()) else {
            let hidden = self.opaque().map(|opaque| opaque.field(name.as_str()).into());
            return Ok((hidden.unwrap_or_else(|| Undefined::variable(name.as_str()).into()), 0));
        };
        let semantics = self.engine.semantics();
        let mut taken = 0;
        while semantics.has(LAZY_CONTAINERS)
            && let Some(inner) = keys.get(taken).and_then(|key| value.get(key.as_str()?))
        {
            (value, taken) = (inner, taken + 1);
        }
        let rendered = self.render_once(name, &value);
        let cause = rendered.as_ref().map_or_else(Error::undefined, Value::as_undefined);
        let Some(mut undefined) = cause.map(|cause| (**cause).clone()) else {
            return Ok((rendered.map_err(|error| error.at(origin))?, taken));
        };
        undefined.through.push((name, origin));
        if semantics.has(NESTED_UNDEFINED) { Ok((undefined.into(), taken)) } else { Err(Arc::new(undefined).into()) }
    }

    fn written(&self, name: Name) -> Option<Value> {
        Some(self.definition(name)?.value)
    }

    fn variable_names(&self, _host: Option<&str>, prefix: &str) -> (Vec<Name>, Option<Arc<Unknown>>) {
        let layers = self.layers.borrow();
        let names = layers.iter().flat_map(|layer| layer.names.keys().copied());
        (names.filter(|name| name.as_str().starts_with(prefix)).unique().collect(), self.opaque())
    }

    fn hosts(&self) -> Value {
        Vec::new().into()
    }

    fn has_host(&self, _host: &str) -> bool {
        false
    }

    fn render(&self, value: &Value) -> Result<Value> {
        match value.data {
            _ if !value.needs_rendering() => Ok(value.clone()),
            Data::Str(_) => self.engine.render(value, self),
            _ => value.with_elements(|element| self.element(element)),
        }
    }

    fn with_variables(
        &self,
        variables: &[(Name, Value)],
        evaluate: &mut dyn FnMut() -> Result<Value>,
    ) -> Result<Value> {
        let mut layer = Definitions::default();
        for (name, value) in variables {
            layer.insert(name.as_str(), value.clone(), Span::default());
        }
        self.layers.borrow_mut().push(layer.into());
        let result = evaluate();
        self.layers.borrow_mut().pop();
        result
    }

    fn search_path(&self) -> Arc<[PathBuf]> {
        self.search_path.clone()
    }
}
