//! Jinja, in the form that the walker reads.

use std::sync::Arc;

use arcstr::ArcStr;

use super::Overrides;
use crate::template::PluginKind;
use crate::template::plugins::Plugin;
use crate::value::{ListKind, Name, Value};

#[derive(Default)]
pub struct Template {
    pub body: Vec<Statement>,
    pub blocks: Vec<Arc<Macro>>,
    /// The variables that it reads without binding them, in written order.
    pub free: Vec<Name>,
    /// The filters and tests that playsim lacks, and whose absence would stop Jinja's compiler.
    pub required: Vec<(PluginKind, ArcStr, u32)>,
    /// It may change a list or map in place.
    pub mutates: bool,
    pub binds: bool,
    /// It is `{{ name }}` and no more.
    pub is_bare_variable: bool,
    /// The variables that its outermost scope reads only in some branches.
    pub ahead: Vec<Name>,
    /// It ends an output with a filter such as `to_json`.
    pub ends_in_text_filter: bool,
    pub trailing_newlines: usize,
    pub overrides: Overrides,
}

impl Template {
    /// The expression, if the template is just one.
    pub fn only_expression(&self) -> Option<&Expression> {
        match &self.body[..] {
            [Statement { action: Action::Output(expression), .. }] => Some(expression),
            _ => None,
        }
    }
}

pub struct Expression {
    pub operation: Operation,
    /// In written order.
    pub operands: Vec<Expression>,
}

impl Expression {
    pub fn new(operation: Operation, mut operands: Vec<Self>) -> Self {
        operands.shrink_to_fit();
        Self { operation, operands }
    }

    pub fn constant(value: impl Into<Value>) -> Self {
        Self::new(Operation::Constant(value.into()), Vec::new())
    }

    pub fn as_constant(&self) -> Option<&Value> {
        if let Operation::Constant(value) = &self.operation { Some(value) } else { None }
    }

    /// It is a variable, or a part of one.
    pub fn only_reads(&self) -> bool {
        match self.operation {
            Operation::Variable(_) => true,
            Operation::Chain(_) => self.operands[0].only_reads(),
            _ => false,
        }
    }
}

pub enum Operation {
    Constant(Value),
    /// A constant that is rendered before it is used.
    Embedded(Value),
    Variable(Name),
    Global(Name, Global),
    /// A container and its keys. The keys are here too if all of them are constant.
    Chain(Option<Vec<Value>>),
    /// `value.name`, where Python may have an attribute of that name.
    Attribute(ArcStr),
    /// A value and its three bounds.
    Slice,
    Not,
    Negate,
    And,
    Or,
    Binary(&'static str),
    /// `a < b < c`.
    Comparisons(Vec<&'static str>),
    If,
    List(ListKind),
    /// Keys and values in turn.
    Map,
    /// The first operand of these three is the input, the callee or the receiver. The others are arguments.
    Apply(Box<Application>),
    Call(Vec<Passing>),
    Method(ArcStr, Vec<Passing>),
}

pub struct Application {
    pub kind: PluginKind,
    pub name: ArcStr,
    pub plugin: Option<Plugin>,
    pub passing: Vec<Passing>,
}

/// How an argument is written.
pub enum Passing {
    Positional,
    Named(ArcStr),
    /// `*items`.
    Items,
    /// `**entries`.
    Entries,
}

/// A name that every template has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Global {
    Omit,
    Hostvars,
    Vars,
    Range,
    Dict,
    Namespace,
    Cycler,
    Joiner,
    Lipsum,
    Lookup,
    Query,
    Now,
    Undef,
}

pub struct Statement {
    pub line: u32,
    pub action: Action,
}

pub enum Action {
    /// Opens an inner scope: the variables that it reads only in some branches.
    ReadAhead(Vec<Name>),
    Text(Value),
    Output(Expression),
    Do(Expression),
    /// Each test with its body, then the body of `else`.
    If(Vec<(u32, Expression, Vec<Statement>)>, Vec<Statement>),
    For(Arc<Loop>),
    Break,
    Continue,
    Set(Target, Expression),
    With(Vec<(Target, Expression)>, Vec<Statement>),
    /// A `set` block, or without a target a `filter` block. The filter reads the body's text as [`CAPTURED`].
    Capture(Option<Target>, Expression, Vec<Statement>),
    Macro(Arc<Macro>),
    /// A call, and the macro that it is given as `caller`.
    CallBlock(Expression, Arc<Macro>),
    Block(Name),
    Extends(Expression),
    Include {
        source: Source,
        ignore_missing: bool,
    },
    Import(Source, Target),
    /// Each name with its alias.
    FromImport(Source, Vec<(Name, Target)>),
}

/// No template can spell this name.
pub const CAPTURED: &str = "(captured)";

/// Another template.
pub struct Source {
    pub name: Expression,
    pub with_context: bool,
}

pub enum Target {
    Name(Name),
    /// `namespace.name`.
    Attribute(Expression, Name),
    Unpack(Vec<Target>),
}

pub struct Loop {
    pub target: Target,
    pub items: Expression,
    pub filter: Option<Expression>,
    /// The variables that the filter reads.
    pub ahead: Vec<Name>,
    pub recursive: bool,
    /// The body may read `loop`.
    pub counts: bool,
    pub body: Vec<Statement>,
    pub otherwise: Vec<Statement>,
}

/// A macro, the body of a `call`, or a block.
pub struct Macro {
    pub name: Name,
    pub line: u32,
    pub parameters: Vec<(Name, Option<Expression>)>,
    /// Which of `varargs`, `kwargs` and `caller` the body reads.
    pub special: Vec<Name>,
    pub body: Vec<Statement>,
}
