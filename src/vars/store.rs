//! All that a run has written to its hosts, with the time of each write.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::{Facts, Guard, GuardedLayer};
use crate::definition::Level;
use crate::inventory::{HostId, VarsFolders};
use crate::source::Span;
use crate::value::{Name, Unknown, Value};

/// Counts steps. A step sees the writes of earlier times.
pub type Time = u32;

/// A value from `set_fact`, `register` or `include_vars`; at [`Level::Implicit`], one that a module may have set.
#[derive(Clone, Debug)]
pub struct Write {
    pub value: Value,
    pub level: Level,
    pub origin: Span,
    pub time: Time,
    pub guard: Guard,
}

bitflags::bitflags! {
    /// Where a name may have a definition that is not shared by all hosts.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Places: u8 {
        const LOCALS = 1;
        const MAGIC = 1 << 1;
        const WRITES = 1 << 2;
        const FACTS = 1 << 3;
        /// The inventory's, or a play's `vars_files`.
        const LAYERS = 1 << 4;
    }
}

/// The values that something took for each host over time.
struct History<T>(Vec<Vec<(Time, T)>>);

impl<T> History<T> {
    fn at(&self, slot: usize, time: Time) -> Option<&T> {
        self.0.get(slot)?.iter().rev().find(|(since, _)| *since < time).map(|(_, value)| value)
    }

    fn push(&mut self, slot: usize, time: Time, value: T) {
        grown(&mut self.0, slot).push((time, value));
    }
}

pub(super) fn grown<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    if items.len() <= index {
        items.resize_with(index + 1, T::default);
    }
    &mut items[index]
}

/// Slot 0 is for what is evaluated without a host.
fn slot(host: Option<HostId>) -> usize {
    host.map_or(0, |host| host.0 as usize + 1)
}

pub struct Store {
    pub folders: VarsFolders,
    /// When a task first may have created files on the controller.
    pub controller_written: Option<Time>,
    pub log_cursor: crate::scenario::log::Cursor,
    /// Each with the position of the previous write of that name and host. Positions count from 1.
    writes: Vec<(Write, u32)>,
    /// By name and then by host, the position of the last write.
    last: Vec<Vec<u32>>,
    written: Vec<Name>,
    facts: History<Arc<Facts>>,
    vars_files: History<Arc<[GuardedLayer]>>,
    opaque: History<Arc<Unknown>>,
    /// By name. Hosts cannot differ in a name that has none.
    places: RefCell<Vec<Places>>,
    /// Some host may have variables whose names are unknown.
    any_opaque: Cell<bool>,
    /// Counts the changes to the two fields above.
    pub(super) generation: Cell<u32>,
}

impl Store {
    pub fn new(folders: VarsFolders) -> Self {
        Self {
            folders,
            controller_written: None,
            log_cursor: Default::default(),
            writes: Vec::new(),
            last: Vec::new(),
            written: Vec::new(),
            facts: History(Vec::new()),
            vars_files: History(Vec::new()),
            opaque: History(Vec::new()),
            places: RefCell::default(),
            any_opaque: Cell::new(false),
            generation: Cell::new(0),
        }
    }

    pub fn write(&mut self, host: HostId, name: Name, write: Write) {
        self.note(name, Places::WRITES);
        let column = grown(&mut self.last, name.index());
        if column.is_empty() && !name.is_hidden() {
            self.written.push(name);
        }
        let last = grown(column, host.0 as usize);
        self.writes.push((write, *last));
        *last = self.writes.len() as u32;
    }

    /// The writes to a name before `time`, newest first.
    pub fn writes(&self, host: HostId, name: Name, time: Time) -> impl Iterator<Item = &Write> + Clone {
        let at = |position: u32| self.writes.get((position as usize).checked_sub(1)?);
        let last = self.last.get(name.index()).and_then(|column| column.get(host.0 as usize));
        std::iter::successors(last.and_then(|last| at(*last)), move |(_, previous)| at(*previous))
            .map(|(write, _)| write)
            .filter(move |write| write.time < time)
    }

    /// Every name written to any host, in the order of first writing.
    pub fn written_names(&self) -> &[Name] {
        &self.written
    }

    pub fn facts(&self, host: HostId, time: Time) -> Option<&Arc<Facts>> {
        self.facts.at(slot(Some(host)), time)
    }

    pub fn set_facts(&mut self, host: HostId, time: Time, facts: Arc<Facts>) {
        // Those with the prefix are noted when they are read.
        let unprefixed = facts.names().filter(|name| !name.starts_with("ansible_"));
        unprefixed.for_each(|name| self.note(Name::new(name), Places::FACTS));
        self.facts.push(slot(Some(host)), time, facts);
    }

    /// The layers of a play's `vars_files`, where their names depend on the host.
    pub fn vars_files(&self, host: Option<HostId>, time: Time) -> &[GuardedLayer] {
        self.vars_files.at(slot(host), time).map_or(&[], |layers| layers)
    }

    pub fn set_vars_files(&mut self, host: Option<HostId>, time: Time, layers: Arc<[GuardedLayer]>) {
        self.note_layers(&layers);
        self.vars_files.push(slot(host), time, layers);
    }

    /// Ends the play that the hosts' `vars_files` belong to.
    pub fn clear_vars_files(&mut self, time: Time) {
        for history in &mut self.vars_files.0 {
            if history.last().is_some_and(|(_, layers)| !layers.is_empty()) {
                history.push((time, Arc::default()));
            }
        }
    }

    pub(super) fn opaque(&self, host: HostId, time: Time) -> Option<&Arc<Unknown>> {
        self.opaque.at(slot(Some(host)), time)
    }

    /// From now on, a name that this host lacks is unknown instead of undefined.
    pub fn set_opaque(&mut self, host: HostId, time: Time, cause: Arc<Unknown>) {
        self.note_opaque();
        self.opaque.push(slot(Some(host)), time, cause);
    }

    pub(super) fn places(&self, name: Name) -> Places {
        self.places.borrow().get(name.index()).copied().unwrap_or_default()
    }

    pub(super) fn any_opaque(&self) -> bool {
        self.any_opaque.get()
    }

    pub(super) fn note(&self, name: Name, place: Places) {
        let mut places = self.places.borrow_mut();
        let places = grown(&mut places, name.index());
        if places.is_empty() {
            self.generation.update(|count| count + 1);
        }
        *places |= place;
    }

    pub(super) fn note_layers(&self, layers: &[GuardedLayer]) {
        for layer in layers {
            layer.definitions.names.keys().for_each(|name| self.note(*name, Places::LAYERS));
            if layer.definitions.opaque.is_some() {
                self.note_opaque();
            }
        }
    }

    fn note_opaque(&self) {
        if !self.any_opaque.replace(true) {
            self.generation.update(|count| count + 1);
        }
    }
}
