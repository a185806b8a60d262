//! Immutable lists and maps, which know the marks of what they hold.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Data, Marks, Result, Unknown, Value};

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

/// How large a value would be if nothing in it were shared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// The levels of containers.
    pub depth: u32,
    /// The values within, and the bytes of their text.
    pub size: u32,
}

impl Extent {
    fn around<'a>(values: impl IntoIterator<Item = &'a Value>) -> Self {
        values.into_iter().map(Value::extent).fold(Self { depth: 1, size: 1 }, |whole, part| Self {
            depth: whole.depth.max(part.depth + 1),
            size: whole.size.saturating_add(part.size).saturating_add(1),
        })
    }
}

#[derive(Debug)]
pub struct List {
    pub kind: ListKind,
    items: Vec<Value>,
    marks: Marks,
    extent: Extent,
    pub(super) fingerprint: OnceLock<u64>,
    positions: OnceLock<Box<FxHashMap<Value, usize>>>,
}

impl List {
    pub fn new(kind: ListKind, items: Vec<Value>) -> Self {
        let mut marks: Marks = items.iter().map(Value::deep_marks).collect();
        marks.set(Marks::SEQUENCE, marks.contains(Marks::SEQUENCE) || kind != ListKind::List);
        Self {
            kind,
            extent: Extent::around(&items),
            items,
            marks,
            fingerprint: OnceLock::new(),
            positions: OnceLock::new(),
        }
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
    extent: Extent,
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
        Self {
            extent: Extent::around(entries.iter().flat_map(|(key, value)| [key, value])),
            entries,
            rest,
            marks,
            fingerprint: OnceLock::new(),
        }
    }

    pub fn rest(&self) -> Option<&Arc<Unknown>> {
        self.rest.as_ref()
    }

    /// The rest, if a key that is not among the entries may be in it.
    pub fn rest_with(&self, key: &Value) -> Option<&Arc<Unknown>> {
        self.rest().filter(|rest| key.as_str().is_none_or(|key| !rest.lacks.contains(&key)))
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
    /// Takes constant time.
    pub fn extent(&self) -> Extent {
        match &self.data {
            Data::List(list) => list.extent,
            Data::Map(map) => map.extent,
            Data::Str(text) => Extent { depth: 0, size: text.len().try_into().unwrap_or(u32::MAX) },
            _ => Extent::default(),
        }
    }

    /// A list or map like this one, with each element or value changed. Anything else stays as it is.
    pub fn with_elements(&self, mut change: impl FnMut(&Value) -> Result<Value>) -> Result<Value> {
        let changed: Value = match &self.data {
            Data::List(list) => List::new(list.kind, list.iter().map(change).collect::<Result<_>>()?).into(),
            Data::Map(map) => {
                let entries = map.iter().map(|(key, value)| Ok((key.clone(), change(value)?)));
                Map::with_rest(entries.collect::<Result<_>>()?, map.rest.clone()).into()
            }
            _ => return Ok(self.clone()),
        };
        Ok(changed.marked(self.marks.spreading()))
    }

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
