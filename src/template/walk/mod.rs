//! Evaluates a compiled template.
//!
//! A value is *live* while it may hold cells (see [`mutation`]). It is frozen before any operation or function sees it.

mod access;
mod branches;
mod builtins;
mod calls;
mod expressions;
mod globals;
mod includes;
mod lookup;
mod loops;
mod macros;
mod mutation;
mod output;
mod recorder;
mod results;
mod state;
mod statements;
mod wrapper;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use self::includes::Inheritance;
pub use self::output::Typing;
use self::recorder::Recorder;
pub use self::results::rewritten;
pub use self::state::Place;
use self::state::State;
use super::compile::line_of;
use super::compile::tree::{Action, Statement, Template};
use super::objects::deferred;
use super::{Arguments, Context, Engine, PluginKind, Resolver, plugins};
use crate::semantics::templating::DEFERRED_FAILURES;
use crate::semantics::{Limit, Semantics};
use crate::source::{FileId, Sources, Span};
use crate::value::{Marks, Name, Result, Value};

/// One evaluation. Making one allocates nothing.
pub struct Walker<'a> {
    engine: &'a Engine,
    resolver: &'a dyn Resolver,
    template: &'a Template,
    typing: Typing,
    /// Where other templates are sought, if not in the playbook's folder.
    folders: &'a [PathBuf],
    /// What only this template has, above all variables.
    supplied: &'a [(Name, Value)],
    state: RefCell<State>,
    place: Cell<Place>,
    inheritance: RefCell<Inheritance>,
    /// By address.
    running_macros: RefCell<Vec<usize>>,
    /// The marks that the result takes from what was read and what steered a branch.
    marks: Cell<Marks>,
    steps: Cell<usize>,
    written: Cell<usize>,
    recorder: Option<RefCell<Recorder>>,
}

impl<'a> Walker<'a> {
    pub fn new(engine: &'a Engine, resolver: &'a dyn Resolver, template: &'a Template, typing: Typing) -> Self {
        Self {
            engine,
            resolver,
            template,
            typing,
            folders: &[],
            supplied: &[],
            state: RefCell::default(),
            place: Cell::default(),
            inheritance: RefCell::default(),
            running_macros: RefCell::default(),
            marks: Cell::default(),
            steps: Cell::default(),
            written: Cell::default(),
            recorder: None,
        }
    }

    #[must_use]
    pub fn in_file(self, file: FileId, folders: &'a [PathBuf], supplied: &'a [(Name, Value)]) -> Self {
        Self { place: Place { file, ..Place::default() }.into(), folders, supplied, ..self }
    }

    /// The template's result, typed as the version has it.
    pub fn render(&self) -> Result<Value> {
        self.check_plugins(self.template)?;
        let result = match &self.template.body[..] {
            [Statement { action: Action::Output(expression), .. }] if !self.is_in_file() => {
                self.read_ahead(&self.template.ahead)?;
                self.conclude(&[self.value(expression)?])
            }
            _ => {
                let mut pieces = Vec::new();
                if self.template.binds {
                    self.open_scope();
                }
                self.run_template(self.template, &mut pieces)?;
                self.conclude(&pieces)
            }
        };
        Ok(result?.marked(self.marks.get()))
    }

    /// The value of a bare expression, which may be undefined.
    pub fn evaluate(&self) -> Result<Value> {
        self.check_plugins(self.template)?;
        self.read_ahead(&self.template.ahead)?;
        let value = self.template.only_expression().map_or(Ok(Value::NULL), |expression| self.value(expression))?;
        Ok(self.escaped(&value)?.marked(self.marks.get() & Marks::SECRET))
    }

    /// Fails on a variable whose own template does.
    fn read_ahead(&self, names: &[Name]) -> Result<()> {
        let is_template = |name: &&Name| self.resolver.holds_template(**name);
        names.iter().filter(is_template).try_for_each(|name| self.variable(*name).map(drop))
    }

    fn is_in_file(&self) -> bool {
        self.place.get().file != FileId::default()
    }

    fn span(&self, line: u32) -> Span {
        line_of(self.place.get().file, line)
    }

    fn note(&self, marks: Marks) {
        self.marks.update(|so_far| so_far | marks);
    }

    fn step(&self, count: usize) -> Result<()> {
        self.steps.update(|steps| steps + count);
        self.within(Limit::TemplateSteps, self.steps.get())
    }

    /// Fails on a value that shared parts have made far larger than the memory it takes.
    fn bounded(&self, value: Value) -> Result<Value> {
        let extent = value.extent();
        self.within(Limit::Nesting, extent.depth as usize)?;
        self.within(Limit::RenderedSize, extent.size as usize)?;
        Ok(value)
    }

    /// Turns a failure into a value, where the version does.
    fn defer(&self, result: Result<Value>) -> Result<Value> {
        match result {
            Err(error) if !error.is_limit() && self.has(DEFERRED_FAILURES) => Ok(deferred(error)),
            result => result,
        }
    }
}

impl Context for Walker<'_> {
    fn semantics(&self) -> &Semantics {
        self.engine.semantics()
    }

    fn sources(&self) -> &Sources {
        self.engine.sources()
    }

    fn resolver(&self) -> &dyn Resolver {
        self.resolver
    }

    fn item(&self, value: &Value, key: &Value) -> Result<Value> {
        self.freeze(
            self.follow(value.clone(), std::slice::from_ref(key), &|container, _| container.type_name().into())?,
        )
    }

    fn apply(&self, kind: PluginKind, name: &str, input: &Value, arguments: &Arguments) -> Result<Value> {
        self.step(1)?;
        let plugin = plugins::find(kind, name, self.semantics());
        let result = self.engine.deeper(|| self.apply_plugin(kind, name, plugin, input, arguments));
        // What a test gives is used at once.
        if kind == PluginKind::Test || plugin.is_none() { result } else { self.defer(result) }
    }

    fn exists(&self, kind: PluginKind, name: &str) -> bool {
        plugins::find(kind, name, self.semantics()).is_some() || self.resolver.has_plugin(kind, &name.into())
    }

    fn plain(&self, value: &Value) -> Result<Value> {
        self.without_objects(value)
    }

    fn render_file(&self, path: &Path, options: &Arguments) -> Result<Value> {
        self.engine.deeper(|| self.engine.look_up_file(path, options, self.resolver))
    }
}
