//! What a filter, test, method or lookup looks like to the evaluator.
//!
//! One wrapper in the evaluator deals with undefined and unknown operands and spreads marks,
//! so that a function is written for plain values unless it asks for more through [`Input`].

use std::path::Path;

use arcstr::ArcStr;

use super::Resolver;
use crate::semantics::{Behaviour, Limit, Semantics};
use crate::source::Sources;
use crate::value::{Error, Kind, Result, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PluginKind {
    Filter,
    Test,
    Lookup,
}

/// How much the wrapper settles before a function is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Operands hold nothing unknown or undefined at any depth, and `hostvars` has become plain maps.
    Known,
    /// Operands are themselves known and defined, but their elements may be anything, and a map may be open.
    /// `hostvars` and `hostvars[host]` have become maps one level deep.
    Shallow,
    /// Operands come as they are.
    Raw,
}

/// The evaluator, as a function sees it.
pub trait Context {
    fn semantics(&self) -> &Semantics;
    fn sources(&self) -> &Sources;
    fn resolver(&self) -> &dyn Resolver;
    /// `value[key]` in Jinja, on any value: undefined if it is missing, unknown if that cannot be told.
    fn item(&self, value: &Value, key: &Value) -> Result<Value>;
    /// Applies a filter or test by name, through the wrapper.
    fn apply(&self, kind: PluginKind, name: &str, input: &Value, arguments: &Arguments) -> Result<Value>;
    fn exists(&self, kind: PluginKind, name: &str) -> bool;
    /// `value` with `hostvars` and the like turned into plain maps, at every depth.
    fn plain(&self, value: &Value) -> Result<Value>;
    /// Renders a template file as the `template` lookup does, with its options, such as `convert_data`.
    fn render_file(&self, path: &Path, options: &Arguments) -> Result<Value>;

    fn has(&self, behaviour: Behaviour) -> bool {
        self.semantics().has(behaviour)
    }

    fn within(&self, limit: Limit, amount: usize) -> Result<()> {
        self.semantics().limits.check(limit, amount).map_err(Error::limit)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub positional: Vec<Value>,
    pub named: Vec<(ArcStr, Value)>,
}

impl Arguments {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(given, _)| given == name).map(|(_, value)| value)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.positional.iter().chain(self.named.iter().map(|(_, value)| value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.positional.iter_mut().chain(self.named.iter_mut().map(|(_, value)| value))
    }

    /// Matches the arguments to a Python signature, and fails as Python does on extra or repeated ones.
    pub fn bind<const N: usize>(&self, parameters: [&str; N]) -> Result<[Option<&Value>; N]> {
        if self.positional.len() > N {
            return Err(Error::failure(format!("it takes at most {N} arguments, not {}", self.positional.len())));
        }
        let mut bound = std::array::from_fn(|index| self.positional.get(index));
        for (name, value) in &self.named {
            let index = parameters.iter().position(|parameter| name == *parameter);
            let index = index.ok_or_else(|| Error::failure(format!("it has no argument `{name}`")))?;
            if bound[index].replace(value).is_some() {
                return Err(Error::failure(format!("the argument `{name}` is given twice")));
            }
        }
        Ok(bound)
    }
}

/// A filter, test or method takes its input first. A lookup takes its list of terms there, and gives a list.
#[derive(Clone, Copy)]
pub struct Function {
    pub run: fn(&dyn Context, &Value, &Arguments) -> Result<Value>,
    pub input: Input,
    /// The kind of the unknown that stands for the result when an operand is unknown.
    pub returns: Kind,
}

impl Function {
    pub const fn new(input: Input, returns: Kind, run: fn(&dyn Context, &Value, &Arguments) -> Result<Value>) -> Self {
        Self { run, input, returns }
    }
}
