//! The values that only Jinja has.

use std::fmt;
use std::sync::Arc;

use arcstr::ArcStr;

use super::compile::tree::{Global, Loop, Macro};
use super::walk::Place;
use crate::value::{Error, Name, Object, Result, Undefined, UndefinedKind, Value};

/// Jinja's lenient undefined: replaced by `default`, empty to most else, and an error when it is looked into.
#[derive(Debug)]
pub struct Blank(pub Error);

impl Blank {
    /// What `a if b` gives when `b` is false.
    pub fn without_else() -> Value {
        Value::object(Self(Error::failure("`a if b` gives no value when `b` is false: add an `else`")))
    }

    /// Fails if there is one.
    pub fn refuse(blank: Option<&Self>) -> Result<()> {
        blank.map_or(Ok(()), |blank| Err(blank.0.clone()))
    }
}

impl Object for Blank {
    fn type_name(&self) -> &'static str {
        "Undefined"
    }

    fn text(&self) -> String {
        String::new()
    }

    fn repr(&self) -> String {
        "Undefined".into()
    }

    fn is_true(&self) -> bool {
        false
    }
}

/// What an operation sees of `omit`, where that is not text.
#[derive(Debug)]
pub struct Omitted;

impl Object for Omitted {
    fn type_name(&self) -> &'static str {
        "_OmitType"
    }

    fn text(&self) -> String {
        "<<Omit>>".into()
    }
}

pub fn is_blank(value: &Value) -> bool {
    value.as_object::<Blank>().is_some()
}

/// A value that fails with this error when it is used.
pub fn deferred(error: Error) -> Value {
    match error.undefined() {
        Some(undefined) => undefined.clone().into(),
        None => Undefined::new(UndefinedKind::Broken(error), "").into(),
    }
}

/// Something that lives as long as one evaluation. Numbers are scopes and slots of its state.
pub enum Runtime {
    /// A list or map that can be changed in place.
    Cell(usize),
    Namespace(usize),
    /// What an imported template has bound.
    Module(usize),
    Macro(Arc<Macro>, Place),
    /// `super`: a block's name, and the level of inheritance to render.
    Block(Name, usize),
    /// `self`.
    Blocks,
    Loop(Turn),
    /// Its items, and the slot that counts its calls.
    Cycler(Vec<Value>, usize),
    /// Its separator, and the slot that counts its calls.
    Joiner(Value, usize),
    Function(Global),
    /// A method that has not been called yet.
    Method(Value, ArcStr),
}

/// `loop`, in one turn of a `for`.
#[derive(Clone)]
pub struct Turn {
    pub statement: Arc<Loop>,
    /// Where the loop stands.
    pub place: Place,
    /// A list, or the unknown that hides which items there are.
    pub items: Value,
    pub index: usize,
    pub depth: usize,
    /// The slot that holds what `loop.changed` last saw.
    pub last_seen: usize,
}

impl Runtime {
    pub fn of(value: &Value) -> Option<&Self> {
        value.as_object()
    }
}

impl From<Runtime> for Value {
    fn from(runtime: Runtime) -> Self {
        Self::object(runtime)
    }
}

impl Object for Runtime {
    fn type_name(&self) -> &'static str {
        match self {
            Self::Cell(_) => "cell",
            Self::Namespace(_) => "Namespace",
            Self::Module(_) => "TemplateModule",
            Self::Macro(..) => "Macro",
            Self::Block(..) => "BlockReference",
            Self::Blocks => "TemplateReference",
            Self::Loop(_) => "LoopContext",
            Self::Cycler(..) => "Cycler",
            Self::Joiner(..) => "Joiner",
            Self::Function(_) => "function",
            Self::Method(..) => "builtin_function_or_method",
        }
    }

    fn text(&self) -> String {
        let identity = match self {
            Self::Cell(at) | Self::Namespace(at) | Self::Module(at) | Self::Cycler(_, at) | Self::Joiner(_, at) => {
                at.to_string()
            }
            Self::Macro(definition, _) => format!("{} at line {}", definition.name, definition.line),
            Self::Block(name, level) => format!("{name} {level}"),
            Self::Blocks => "self".into(),
            Self::Loop(turn) => turn.index.to_string(),
            Self::Function(global) => format!("{global:?}").to_lowercase(),
            Self::Method(_, name) => name.to_string(),
        };
        format!("<{} {identity}>", self.type_name())
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text())
    }
}
