//! Immutable lists and maps, which know the marks of what they hold.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Marks, Unknown, Value};

/// The Python type behind a list. It decides how the list prints, and little else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListKind {
    List,
    Tuple,
    Range {
        start: i64,
        stop: i64,
        step: i64,
    },
    /// `dict_keys`, `dict_values` or `dict_items`.
    View(&'static str),
    Generator,
}

#[derive(Debug)]
pub struct List {
    pub kind: ListKind,
    items: Vec<Value>,
    marks: Marks,
    pub(super) fingerprint: OnceLock<u64>,
    positions: OnceLock<Box<FxHashMap<Value, usize>>>,
}

impl List {
    pub fn new(kind: ListKind, items: Vec<Value>) -> Self {
        let marks = items.iter().map(Value::deep_marks).collect();
        Self { kind, items, marks, fingerprint: OnceLock::new(), positions: OnceLock::new() }
    }

    pub fn marks(&self) -> Marks {
        self.marks
    }

    /// Where `item` first stands. Long lists get an index, so `host in groups.all` does not grow with the fleet.
    pub fn position(&self, item: &Value) -> Option<usize> {
        if self.len() < 32 {
            return self.iter().position(|other| other == item);
        }
        let index = || Box::new(self.iter().cloned().zip(0..self.len()).rev().collect());
        self.positions.get_or_init(index).get(item).copied()
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.items
    }
}

/// In insertion order. A `&str` finds a text key.
pub type Entries = IndexMap<Value, Value, FxBuildHasher>;

#[derive(Debug)]
pub struct Map {
    entries: Entries,
    rest: Option<Arc<Unknown>>,
    marks: Marks,
    pub(super) fingerprint: OnceLock<u64>,
}

impl Map {
    pub fn new(entries: Entries) -> Self {
        Self::with_rest(entries, None)
    }

    /// With a `rest`, the map is open: a key that it lacks is unknown instead of undefined.
    pub fn with_rest(entries: Entries, rest: Option<Arc<Unknown>>) -> Self {
        let held = entries.iter().map(|(key, value)| key.deep_marks() | value.deep_marks());
        let marks = held.chain(rest.as_ref().map(|rest| rest.marks())).collect();
        Self { entries, rest, marks, fingerprint: OnceLock::new() }
    }

    pub fn rest(&self) -> Option<&Arc<Unknown>> {
        self.rest.as_ref()
    }

    pub fn marks(&self) -> Marks {
        self.marks
    }
}

impl Deref for Map {
    type Target = Entries;

    fn deref(&self) -> &Entries {
        &self.entries
    }
}

impl Value {
    /// `other` laid over this value, as `hash_behaviour = merge` does: maps merge at every depth.
    #[must_use]
    pub fn merged(&self, other: &Value) -> Value {
        let (Some(low), Some(high)) = (self.as_map(), other.as_map()) else { return other.clone() };
        let mut entries = (**low).clone();
        for (key, value) in high.iter() {
            let merged = entries.get(key).map_or_else(|| value.clone(), |old| old.merged(value));
            entries.insert(key.clone(), merged);
        }
        let rest = high.rest().or(low.rest()).cloned();
        Value::from(Map::with_rest(entries, rest)).marked((self.marks | other.marks).spreading())
    }
}
