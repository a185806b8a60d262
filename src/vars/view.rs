//! One host's variables at one step, rendered on demand.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use arcstr::ArcStr;

use super::bindings::{Binding, Effective};
use super::magic::NAMES;
use super::memo::Reads;
use super::scope::Shared;
use super::store::Places;
use super::world::HostLayers;
use super::{Facts, Guard, GuardedLayer, Reader, Scope, Store, Time};
use crate::definition::Level;
use crate::inventory::HostId;
use crate::semantics::templating::{LAZY_CONTAINERS, NESTED_UNDEFINED};
use crate::semantics::{Limit, Semantics};
use crate::template::{Arguments, Engine};
use crate::value::{
    Data, Error, ErrorKind, List, Map, Marks, Name, Result, Truth, Undefined, UndefinedKind, Unknown, Value,
    fingerprint_of, mix,
};

/// Lazy containers that read themselves can be rendered in very many orders; past this many, playsim gives up.
const MOST_CYCLES: u32 = 200;

pub struct View<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub store: &'a Store,
    pub scope: &'a Scope,
    pub(super) shared: &'a Shared,
    pub host: Option<HostId>,
    pub time: Time,
    /// It shows `hostvars[host]`, which leaves out the play, its roles and the task.
    pub(super) is_foreign: bool,
    pub(super) layers: Option<&'a HostLayers>,
    pub facts: Option<&'a Facts>,
    pub(super) vars_files: &'a [GuardedLayer],
    pub(super) guard: RefCell<Guard>,
    pub(super) locals: RefCell<Vec<(Name, Value)>>,
    /// What the innermost memoised evaluation has read so far.
    pub(super) reads: RefCell<Option<Reads>>,
}

impl<'a> View<'a> {
    pub fn engine(&self) -> &'a Engine {
        self.reader.engine
    }

    pub fn semantics(&self) -> &'a Semantics {
        self.reader.engine.semantics()
    }

    pub(super) fn host_name(&self) -> Option<&'a ArcStr> {
        Some(&self.scope.world.inventory.host(self.host?).name)
    }

    /// The host's name, for a result that is thereby particular to this host.
    pub fn own_name(&self) -> ArcStr {
        self.record(|reads| reads.add_varying(NAMES.inventory_hostname));
        self.host_name().cloned().unwrap_or_default()
    }

    /// Keeps the evaluations in progress from being remembered.
    pub fn do_not_remember(&self) {
        self.record(|reads| reads.unrepeatable = true);
    }

    pub fn guard(&self) -> Guard {
        self.record(|reads| reads.add_varying(NAMES.guard));
        self.guard.borrow().clone()
    }

    pub fn under<T>(&self, guard: Guard, evaluate: impl FnOnce() -> T) -> T {
        let outer = self.guard.replace(guard);
        let result = evaluate();
        self.guard.replace(outer);
        result
    }

    /// Evaluates with further variables above all others.
    pub fn with_locals<T>(&self, variables: &[(Name, Value)], evaluate: impl FnOnce() -> T) -> T {
        variables.iter().for_each(|(name, _)| self.store.note(*name, Places::LOCALS));
        let before = self.locals.borrow().len();
        self.locals.borrow_mut().extend_from_slice(variables);
        let result = evaluate();
        self.locals.borrow_mut().truncate(before);
        result
    }

    pub fn stubs(&self) -> &'a crate::scenario::Stubs {
        self.reader.stubs
    }

    /// Notes that the stub written there has answered.
    pub fn note_stub(&self, span: crate::source::Span) {
        self.reader.used_stubs.borrow_mut().insert(span);
    }

    /// Whether an earlier task may have created files on the controller.
    pub fn controller_may_have_changed(&self) -> bool {
        self.do_not_remember();
        self.store.controller_written.is_some_and(|time| time < self.time)
    }

    pub fn clear_locals(&self) {
        self.locals.borrow_mut().clear();
    }

    /// This view with other layers for the play's `vars_files`.
    #[must_use]
    pub fn with_vars_files(self, vars_files: &'a [GuardedLayer]) -> Self {
        self.store.note_layers(vars_files);
        Self { vars_files, ..self }
    }

    /// Defines a variable above all others, for as long as this view lives.
    pub fn set_local(&self, name: Name, value: Value) {
        self.store.note(name, Places::LOCALS);
        let mut locals = self.locals.borrow_mut();
        match locals.iter_mut().rev().find(|(local, _)| *local == name) {
            Some(local) => local.1 = value,
            None => locals.push((name, value)),
        }
    }

    /// The view that `hostvars[host]` gives.
    pub fn foreign(&self, host: HostId) -> View<'a> {
        self.record(|reads| reads.time = Some(self.time));
        let view = self.reader.view(self.store, self.scope, Some(host), self.time, Guard::CERTAIN);
        View { shared: &self.scope.world.shared, is_foreign: true, vars_files: &[], ..view }
    }

    /// A variable, rendered; an undefined value if there is none.
    pub fn get(&self, name: Name) -> Result<Value> {
        Ok(self.get_within(name, &[])?.0)
    }

    /// Renders every template in a value. Where containers are lazy, undefined elements stay in the result.
    pub fn render(&self, value: &Value) -> Result<Value> {
        if !value.needs_rendering() {
            return Ok(value.clone());
        }
        let key = value.fingerprint();
        self.remember(&self.reader.table(self, key), || match &value.data {
            Data::List(list) => {
                let items = list.iter().map(|item| self.render_element(item)).collect::<Result<_>>()?;
                Ok(Value::from(List::new(list.kind, items)).marked(value.marks.spreading()))
            }
            Data::Map(map) => {
                let entries = map.iter().map(|(key, item)| Ok((plain_key(key), self.render_element(item)?)));
                let map = Map::with_rest(entries.collect::<Result<_>>()?, map.rest().cloned());
                Ok(Value::from(map).marked(value.marks.spreading()))
            }
            _ => self.render_text(value, key),
        })
    }

    /// Renders a keyword or an argument, in which nothing may stay undefined.
    pub fn finish(&self, value: &Value) -> Result<Value> {
        if !value.holds(Marks::TEMPLATE | Engine::UNFINISHED) {
            return Ok(value.clone());
        }
        let table = self.reader.table(self, fingerprint_of(("finish", value.fingerprint())));
        self.remember(&table, || self.engine().finish(self.render(value)?, self))
    }

    /// One entry of `when` or of its like.
    pub fn condition(&self, condition: &Value) -> Result<Truth> {
        let table = self.reader.table(self, fingerprint_of(("condition", condition.fingerprint())));
        let verdict = self.remember(&table, || {
            Ok(match self.engine().condition(condition, self)? {
                Truth::Unknown(unknown) => unknown.into(),
                truth => truth.into(),
            })
        })?;
        Ok(match verdict.truth() {
            Truth::Unknown(unknown) => self.guard().assumes(&unknown).map_or(Truth::Unknown(unknown), Truth::from),
            truth => truth,
        })
    }

    /// The text of a template file. `options` are the `template` module's.
    pub fn render_file(&self, path: &Path, options: &Arguments) -> Result<Value> {
        let named = options.named.iter().map(|(name, value)| fingerprint_of((name, value.fingerprint())));
        let table = self.reader.table(self, named.fold(fingerprint_of(("file", path)), mix));
        self.remember(&table, || self.engine().render_file(path, options, self))
    }

    fn render_element(&self, element: &Value) -> Result<Value> {
        match self.render(element) {
            Err(error) if self.semantics().has(LAZY_CONTAINERS) && !error.is_limit() => Ok(match error.kind() {
                ErrorKind::Undefined(undefined) => undefined.clone().into(),
                _ => Undefined::new(UndefinedKind::Broken(error), "").into(),
            }),
            rendered => rendered,
        }
    }

    fn render_text(&self, text: &Value, fingerprint: u64) -> Result<Value> {
        let key = fingerprint_of((fingerprint, self.host, self.is_foreign, self.locals.borrow().len()));
        let depth = self.reader.rendering.borrow().len();
        if depth == 0 {
            self.reader.cycles.set(0);
        } else if self.reader.rendering.borrow().contains(&key) {
            self.do_not_remember();
            self.reader.cycles.update(|count| count + 1);
            return Err(Error::failure(format!("the template {} refers to itself", text.shown())));
        } else if self.reader.cycles.get() > MOST_CYCLES {
            self.do_not_remember();
            return Ok(Unknown::unmodelled("a variable that refers to itself many times").into());
        }
        self.semantics().limits.check(Limit::VariableDepth, depth).map_err(Error::limit)?;
        self.reader.rendering.borrow_mut().push(key);
        let rendered = self.engine().render(text, self);
        self.reader.rendering.borrow_mut().pop();
        rendered
    }

    /// Whether hosts of one step may differ in this name.
    pub(super) fn varies(&self, name: Name) -> bool {
        let is_shared = self.reader.layers_up_to(self, name) > 0;
        !self.store.places(name).is_empty() || !is_shared && self.store.any_opaque()
    }

    fn sources_of(&self, name: Name) -> Effective<'a> {
        let mut effective = self.effective(name);
        if let [(below, None)] = &effective[..]
            && below.level < Level::Facts
            && below.value.as_map().is_some()
            && let Some(fact) = self.hidden_fact(name)
        {
            // A module's source names many a plain option too, so only a map is taken to be replaced by its facts.
            effective[0].0 = fact;
        }
        if effective.last().is_none_or(|(_, condition)| condition.is_some()) {
            effective.extend(self.fallback(name).map(|binding| (binding, None)));
        }
        effective
    }

    /// Stands for all that a read of this name depends on, before rendering.
    pub(super) fn fingerprint(&self, name: Name, key: Option<&str>) -> u64 {
        if name == NAMES.guard {
            return self.guard.borrow().fingerprint();
        }
        let sources = self.sources_of(name);
        key.and_then(|key| plain_entry(&sources, key)).map_or_else(
            || fingerprint_of_sources(&sources),
            |it| fingerprint_of((it.fingerprint(), sources[0].0.origin)),
        )
    }

    /// The definitions in effect, noted as read.
    pub(super) fn read_sources(&self, name: Name) -> Effective<'a> {
        let sources = self.sources_of(name);
        self.note_read(name, None, &sources);
        sources
    }

    fn note_read(&self, name: Name, key: Option<&ArcStr>, sources: &Effective) {
        self.record(|reads| {
            reads.count();
            if self.varies(name) {
                reads.add_entry(name, key);
            } else if !reads.shared.iter().rev().take(16).any(|(known, _)| *known == name) {
                reads.shared.push((name, fingerprint_of_sources(sources)));
            }
        });
        self.reader.note_read(self, name, sources.iter().map(|(binding, _)| binding.origin));
    }

    /// A variable, and how many of the subscripts after it were taken before rendering.
    pub(super) fn get_within(&self, name: Name, keys: &[Value]) -> Result<(Value, usize)> {
        let sources = self.sources_of(name);
        // Hosts differ in their facts and results, but seldom in the one entry that is read.
        if let Some(Data::Str(key)) = keys.first().map(|key| &key.data).filter(|_| self.varies(name))
            && let Some(entry) = plain_entry(&sources, key)
        {
            self.note_read(name, Some(key), &sources);
            return Ok((entry, 1));
        }
        self.note_read(name, None, &sources);
        if let [(binding, None)] = &sources[..] {
            let (inner, taken) = self.descend(name, &binding.value, keys);
            return Ok((self.render_binding(name, binding, &inner)?, taken));
        }
        Ok((self.combine(name, &sources)?, 0))
    }

    fn descend(&self, name: Name, value: &Value, keys: &[Value]) -> (Value, usize) {
        if name == NAMES.ansible_facts
            && let Some(key) = keys.first().and_then(Value::as_str)
            && value.as_map().is_some_and(|facts| facts.rest().is_some() && !facts.contains_key(key))
            && let Some(fact) = self.facts.and_then(|facts| facts.usual(key))
        {
            return (fact, 1);
        }
        let (mut value, mut marks, mut taken) = (value, Marks::empty(), 0);
        while value.needs_rendering() && self.semantics().has(LAZY_CONTAINERS) {
            let inner = keys.get(taken).and_then(|key| match &value.data {
                Data::Map(map) => map.get(key),
                Data::List(list) => list.get(usize::try_from(key.as_int()?).ok()?),
                _ => None,
            });
            let Some(inner) = inner else { break };
            (marks, value, taken) = (marks | value.marks.spreading(), inner, taken + 1);
        }
        (value.clone().marked(marks), taken)
    }

    /// The value of uncertain or merging definitions, from the lowest up.
    fn combine(&self, name: Name, sources: &Effective) -> Result<Value> {
        let certain = sources.iter().position(|(_, condition)| condition.is_none()).unwrap_or(sources.len());
        let below = match sources[certain..]
            .iter()
            .rev()
            .map(|(binding, _)| binding.value.as_ref().clone())
            .reduce(|low, high| low.merged(&high))
        {
            Some(merged) => self.render_binding(name, &sources[certain].0, &merged),
            None => Ok(Undefined::variable(name.as_str()).into()),
        };
        sources[..certain].iter().rev().fold(below, |below, (binding, condition)| {
            let Some(condition) = condition else { return below };
            match (self.render_binding(name, binding, &binding.value), below) {
                (Ok(value), Ok(below)) => Ok(Value::join(condition, &value, &below)),
                (Err(error), _) | (_, Err(error)) if error.is_limit() => Err(error),
                _ => Ok(Unknown { exists: false, ..condition.vague() }.into()),
            }
        })
    }

    fn render_binding(&self, name: Name, binding: &Binding, value: &Value) -> Result<Value> {
        if !value.needs_rendering() {
            return Ok(value.clone());
        }
        let through = |undefined: &Arc<Undefined>| {
            let mut undefined = (**undefined).clone();
            undefined.through.push((name, binding.origin));
            Arc::new(undefined)
        };
        match self.render(value) {
            Ok(rendered) => Ok(rendered.as_undefined().map(|undefined| through(undefined).into()).unwrap_or(rendered)),
            Err(error) => match error.undefined() {
                Some(_) if self.is_foreign && !self.semantics().has(LAZY_CONTAINERS) => {
                    Ok(self.render_leniently(value))
                }
                Some(undefined) if self.semantics().has(NESTED_UNDEFINED) => Ok(through(undefined).into()),
                Some(undefined) => Err(through(undefined).into()),
                None => Err(error.at(binding.origin)),
            },
        }
    }

    /// Renders what can be rendered and leaves the other templates as text, as the old `hostvars` does.
    pub fn render_leniently(&self, value: &Value) -> Value {
        self.render(value).unwrap_or_else(|_| {
            let lenient = match &value.data {
                Data::List(list) => Value::list(list.iter().map(|item| self.render_leniently(item))),
                Data::Map(map) => Value::map(map.iter().map(|(key, item)| (key.clone(), self.render_leniently(item)))),
                data => Value::new(data.clone()),
            };
            lenient.marked(value.marks.spreading())
        })
    }
}

/// An entry of a map that certainly is the variable, and holds no template.
fn plain_entry(sources: &Effective, key: &str) -> Option<Value> {
    let [(Binding { value, .. }, None)] = &sources[..] else { return None };
    // Before 2.19 one unsafe entry makes unsafe whatever reads any other.
    let is_uniform = value.marks.contains(Marks::UNSAFE) || !value.holds(Marks::UNSAFE | Marks::TEMPLATE);
    value.get(key).filter(|_| is_uniform)
}

fn fingerprint_of_sources(sources: &Effective) -> u64 {
    sources.iter().fold(0, |running, (binding, condition)| {
        let condition = condition.as_ref().map(|condition| Value::from(condition.clone()).fingerprint());
        fingerprint_of((running, binding.value.fingerprint(), binding.origin, condition))
    })
}

/// Ansible does not render keys.
fn plain_key(key: &Value) -> Value {
    Value { data: key.data.clone(), marks: key.marks - Marks::TEMPLATE }
}
