//! The evaluator's entry points. Those for conditions and files are in modules of their own.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::compile::tree::Template;
use super::compile::{Mode, Overrides, compile};
use super::objects::deferred;
use super::operators::with_marks;
use super::walk::{Typing, Walker};
use super::{Explanation, Form, Resolver};
use crate::semantics::templating::DEFERRED_FAILURES;
use crate::semantics::{Limit, Semantics};
use crate::source::{FileId, SourceFile, Sources, Span};
use crate::value::{Cause, Error, Marks, Name, Result, Value};

type Compiled = Result<Rc<Template>>;
type Branches = Vec<(Span, Arc<Cause>)>;

/// One for each thread and run. It compiles each source once.
pub struct Engine {
    semantics: Arc<Semantics>,
    sources: Arc<Sources>,
    /// By [`Mode`].
    texts: [RefCell<FxHashMap<Box<str>, Compiled>>; 3],
    files: RefCell<FxHashMap<(FileId, Overrides), Compiled>>,
    /// For work that has no template.
    empty: Template,
    depth: Cell<usize>,
    /// Collects for [`Engine::open_branches`].
    pub(super) open_branches: RefCell<Option<Branches>>,
}

impl Engine {
    /// A value without any of these is finished already.
    pub const UNFINISHED: Marks =
        Marks::UNDEFINED.union(Marks::OBJECT).union(Marks::SEQUENCE).union(Marks::OMIT).union(Marks::PASSED_ON);

    pub fn new(semantics: Arc<Semantics>, sources: Arc<Sources>) -> Self {
        let (texts, files, empty, depth, open_branches) = Default::default();
        Self { semantics, sources, texts, files, empty, depth, open_branches }
    }

    pub fn semantics(&self) -> &Arc<Semantics> {
        &self.semantics
    }

    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    /// Renders one string, and types the result as the version does.
    ///
    /// Where failures are deferred, an undefined value is returned, also within a container. `hostvars` may be too.
    pub fn render(&self, text: &Value, resolver: &dyn Resolver) -> Result<Value> {
        let result = self.compiled(&text.text(), Mode::Inline).and_then(|it| self.walker(resolver, &it).render());
        match with_marks(text.marks & Marks::SECRET, result) {
            Err(error) if error.undefined().is_some() && self.semantics.has(DEFERRED_FAILURES) => Ok(deferred(error)),
            result => result,
        }
    }

    /// A rendered value as a module or a keyword gets it: plain data in which nothing is undefined.
    ///
    /// Where `omit` is text it stays, even in maps, since a loop's items keep it.
    pub fn finish(&self, value: Value, resolver: &dyn Resolver) -> Result<Value> {
        if value.holds(Self::UNFINISHED) { self.walker(resolver, &self.empty).finish(&value) } else { Ok(value) }
    }

    /// The value of an expression without `{{ }}`, which may be undefined. It keeps its type in every version.
    pub fn expression(&self, text: &str, resolver: &dyn Resolver) -> Result<Value> {
        let value = self.walker(resolver, &*self.compiled(text, Mode::Expression)?).evaluate()?;
        match value.as_undefined().map(|undefined| Error::from(undefined.clone())) {
            Some(error) if error.undefined().is_none() => Err(error),
            _ => Ok(value),
        }
    }

    /// The items of `with_<name>`, as a list or an unknown. The terms are rendered already.
    pub fn lookup(&self, name: &str, terms: &Value, resolver: &dyn Resolver) -> Result<Value> {
        self.finish(self.walker(resolver, &self.empty).loop_items(name, terms)?, resolver)
    }

    /// The variables that a template or a condition names, in written order.
    pub fn names(&self, text: &Value, as_condition: bool) -> Vec<Name> {
        self.compiled_value(text, as_condition).and_then(Result::ok).map(|it| it.free.clone()).unwrap_or_default()
    }

    /// A template with the value of each of its parts. Nothing, if it is a secret or no text with Jinja in it.
    pub fn explain_template(&self, text: &Value, resolver: &dyn Resolver) -> Option<Explanation> {
        let template = self.compiled_value(text, false).filter(|_| !text.holds(Marks::SECRET))?.ok()?;
        let walker = self.walker(resolver, &template);
        if template.only_expression().is_some() {
            return walker.explain();
        }
        let (value, children) = (Some(self.render(text, resolver)), walker.explain_pieces());
        Some(Explanation { text: text.shown_text(), value, form: Form::Other, children })
    }

    /// Each `if` and `for` in a template file that an unknown decides while `evaluate` runs.
    pub fn open_branches(&self, evaluate: impl FnOnce()) -> Branches {
        self.open_branches.replace(Some(Vec::new()));
        evaluate();
        self.open_branches.take().unwrap_or_default()
    }

    /// Fails on bad syntax.
    pub fn check(&self, text: &Value, as_condition: bool) -> Result<()> {
        let compiled = self.compiled_value(text, as_condition).transpose();
        with_marks(text.marks & Marks::SECRET, compiled.map(|_| Value::NULL)).map(drop)
    }

    fn walker<'a>(&'a self, resolver: &'a dyn Resolver, template: &'a Template) -> Walker<'a> {
        Walker::new(self, resolver, template, Typing::of(&self.semantics))
    }

    /// Nothing, if the value holds no Jinja.
    fn compiled_value(&self, value: &Value, as_condition: bool) -> Option<Compiled> {
        let text = value.as_str().filter(|text| !text.trim().is_empty())?;
        match as_condition && !self.is_rendered_first(text) {
            true => Some(self.compiled(text, Mode::Condition)),
            false => value.needs_rendering().then(|| self.compiled(text, Mode::Inline)),
        }
    }

    pub(super) fn compiled(&self, text: &str, mode: Mode) -> Compiled {
        let cache = &self.texts[mode as usize];
        if let Some(compiled) = cache.borrow().get(text) {
            return compiled.clone();
        }
        let compiled = compile(text, mode, &Overrides::default(), FileId::default(), &self.semantics).map(Rc::new);
        cache.borrow_mut().insert(text.into(), compiled.clone());
        compiled
    }

    pub(super) fn compiled_file(&self, file: &SourceFile, overrides: &Overrides) -> Compiled {
        let compile = || match compile(&file.text, Mode::File, overrides, file.id, &self.semantics) {
            Err(error) if file.secret => Err(error.secret()),
            compiled => compiled.map(Rc::new),
        };
        self.files.borrow_mut().entry((file.id, overrides.clone())).or_insert_with(compile).clone()
    }

    /// Runs something that may call itself without end.
    pub(super) fn deeper<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        self.semantics.limits.check(Limit::VariableDepth, self.depth.get()).map_err(Error::limit)?;
        self.depth.update(|depth| depth + 1);
        let result = run();
        self.depth.update(|depth| depth - 1);
        result
    }
}
