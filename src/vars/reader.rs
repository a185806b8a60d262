use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::magic::NAMES;
use super::store::{Places, grown};
use super::{Guard, Scope, Store, Table, Time, View};
use crate::definition::Level;
use crate::inventory::HostId;
use crate::python;
use crate::scenario::Stubs;
use crate::source::Span;
use crate::template::Engine;
use crate::value::{Name, Result, Value};

type Log = Vec<(Name, Option<HostId>)>;
type Tables = FxHashMap<u64, Rc<Table<Result<Value>>>>;

/// Opens views on one run's store, and holds what they share. It belongs to one thread.
pub struct Reader<'a> {
    pub engine: &'a Engine,
    pub stubs: &'a Stubs,
    pub plugins: Option<&'a python::Plugins>,
    /// Off only to show that the memo changes no result.
    pub memoises: bool,
    pub(super) injects_facts: bool,
    /// One for tasks' scopes, and one for that of `hostvars`.
    tables: [RefCell<Tables>; 2],
    /// Likewise two, by name: the scope last asked, and its answer.
    tops: [RefCell<Vec<(u32, u32)>>; 2],
    /// The templates being rendered, to find cycles.
    pub(super) rendering: RefCell<Vec<u64>>,
    pub(super) cycles: Cell<u32>,
    read: RefCell<FxHashMap<(Name, Span), Time>>,
    /// By name, the origin that `read` got last. Most reads repeat it.
    last_read: RefCell<Vec<Option<Span>>>,
    log: RefCell<Option<Log>>,
    /// Where the stubs that have answered are written.
    pub used_stubs: RefCell<FxHashSet<Span>>,
}

impl<'a> Reader<'a> {
    pub fn new(engine: &'a Engine, stubs: &'a Stubs) -> Self {
        Self {
            engine,
            stubs,
            plugins: None,
            memoises: true,
            injects_facts: engine.semantics().config.inject_facts_as_vars.unwrap_or(true),
            tables: Default::default(),
            tops: Default::default(),
            rendering: RefCell::default(),
            cycles: Cell::new(0),
            read: RefCell::default(),
            last_read: RefCell::default(),
            log: RefCell::default(),
            used_stubs: RefCell::default(),
        }
    }

    /// The variables of a host, or of the play alone, as the step at `time` sees them.
    pub fn view(
        &'a self,
        store: &'a Store,
        scope: &'a Scope,
        host: Option<HostId>,
        time: Time,
        guard: Guard,
    ) -> View<'a> {
        if store.places(NAMES.guard).is_empty() {
            NAMES.of_host().into_iter().chain([NAMES.guard]).for_each(|name| store.note(name, Places::MAGIC));
        }
        View {
            reader: self,
            store,
            scope,
            shared: &scope.shared,
            host,
            time,
            is_foreign: false,
            layers: host.map(|host| scope.world.host_layers(host, store)),
            facts: host.and_then(|host| store.facts(host, time)).map(|facts| &**facts),
            vars_files: store.vars_files(host, time),
            guard: RefCell::new(guard),
            locals: RefCell::default(),
            reads: RefCell::default(),
        }
    }

    /// Each definition that some evaluation has read, by its name and origin, with the time of the first read.
    pub fn take_read(&self) -> FxHashMap<(Name, Span), Time> {
        self.last_read.take();
        self.read.take()
    }

    /// The names that an evaluation reads, each with the host that it asks. Complete only without the memo.
    pub fn log(&self, evaluate: impl FnOnce()) -> Log {
        self.log.replace(Some(Vec::new()));
        evaluate();
        self.log.take().unwrap_or_default()
    }

    /// A name without a definition is noted as coming from nowhere.
    pub(super) fn note_read(&self, view: &View, name: Name, origins: impl ExactSizeIterator<Item = Span>) {
        let (nowhere, mut read) = ((origins.len() == 0).then(Span::default), self.read.borrow_mut());
        for origin in origins.chain(nowhere) {
            if grown(&mut self.last_read.borrow_mut(), name.index()).replace(origin) != Some(origin) {
                read.entry((name, origin)).or_insert(view.time);
            }
        }
        self.log.borrow_mut().iter_mut().for_each(|log| log.push((name, view.host)));
    }

    pub(super) fn table(&self, view: &View, key: u64) -> Rc<Table<Result<Value>>> {
        self.tables[usize::from(view.is_foreign)].borrow_mut().entry(key).or_default().clone()
    }

    /// How many of the view's shared layers lie at or below the highest one that defines `name`.
    pub(super) fn layers_up_to(&self, view: &View, name: Name) -> usize {
        let mut tops = self.tops[usize::from(view.is_foreign)].borrow_mut();
        let top = grown(&mut tops, name.index());
        if top.0 != view.shared.id {
            let position = view.shared.layers.iter().rposition(|layer| layer.definitions.names.contains_key(&name));
            // A fact can appear under such a name without ever being written.
            let is_magic = || position.is_some_and(|at| view.shared.layers[at].level == Level::Magic);
            if top.0 == 0 && name.as_str().starts_with("ansible_") && !is_magic() {
                view.store.note(name, Places::FACTS);
            }
            *top = (view.shared.id, position.map_or(0, |position| position as u32 + 1));
        }
        top.1 as usize
    }
}
