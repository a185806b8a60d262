//! Remembers an evaluation under what it read, so that hosts and tasks that agree share one result.
//!
//! Reads are of two sorts. Those of the shared layers are checked once per scope. Those in which hosts may differ
//! are hashed into a key. An evaluation is a pure function of its reads, so equal reads give an equal result.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use arcstr::ArcStr;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Time, View};
use crate::value::{Name, mix};

const MOST_SHAPES: usize = 8;
/// Past this many results of one evaluation, only costly ones are kept: the others are nearly as quick to redo.
const MANY_RESULTS: usize = 32;
const COSTLY: u32 = 12;

#[derive(Default)]
pub(super) struct Reads {
    /// Names of the shared layers, each with the fingerprint of what was found.
    pub shared: SmallVec<[(Name, u64); 1]>,
    /// The reads of nested evaluations. Their other fields are folded into this one's.
    nested: SmallVec<[Rc<Reads>; 2]>,
    /// Each with the one key of it that was read, if no more was.
    varying: Vec<(Name, Option<ArcStr>)>,
    /// Other hosts were read, so the result holds for this time alone.
    pub time: Option<Time>,
    pub search_path: Option<u64>,
    /// The result depends on something that cannot be recorded.
    pub unrepeatable: bool,
    cost: u32,
    /// The last scope and generation for which the shared reads were checked, and the verdict.
    checked: Cell<((u32, u32), bool)>,
}

impl Reads {
    pub fn add_varying(&mut self, name: Name) {
        self.add_entry(name, None);
    }

    pub fn add_entry(&mut self, name: Name, key: Option<&ArcStr>) {
        if !self.varying.iter().any(|known| known.0 == name && known.1.as_ref() == key) {
            self.varying.push((name, key.cloned()));
        }
    }

    pub fn count(&mut self) {
        self.cost = self.cost.saturating_add(1);
    }

    fn add(&mut self, nested: &Rc<Reads>) {
        self.count();
        nested.varying.iter().for_each(|(name, key)| self.add_entry(*name, key.as_ref()));
        self.time = self.time.or(nested.time);
        self.search_path = self.search_path.or(nested.search_path);
        self.unrepeatable |= nested.unrepeatable;
        let is_needed = !(nested.shared.is_empty() && nested.nested.is_empty());
        if is_needed && !self.nested.iter().rev().take(16).any(|known| Rc::ptr_eq(known, nested)) {
            self.nested.push(nested.clone());
        }
    }

    fn same_shape(&self, other: &Reads) -> bool {
        (&self.varying, self.time, self.search_path, &self.shared)
            == (&other.varying, other.time, other.search_path, &other.shared)
            && self.nested.iter().map(Rc::as_ptr).eq(other.nested.iter().map(Rc::as_ptr))
    }
}

/// The results of one evaluation, grouped by which names it read.
pub struct Table<T>(RefCell<SmallVec<[Shape<T>; 1]>>);

struct Shape<T> {
    reads: Rc<Reads>,
    /// Most evaluations have one result, which then needs no table.
    first: (u64, T),
    others: FxHashMap<u64, T>,
}

impl<T> Shape<T> {
    fn result(&self, key: u64) -> Option<&T> {
        if self.first.0 == key { Some(&self.first.1) } else { self.others.get(&key) }
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl View<'_> {
    /// The result of `evaluate`, which must depend on nothing but this view and on what `table` is made for.
    pub fn remember<T: Clone>(&self, table: &Table<T>, evaluate: impl FnOnce() -> T) -> T {
        if !self.reader.memoises {
            return evaluate();
        }
        for shape in table.0.borrow().iter().rev().filter(|shape| self.fits(&shape.reads)) {
            if let Some(result) = shape.result(self.key(&shape.reads)) {
                self.record(|reads| reads.add(&shape.reads));
                return result.clone();
            }
        }
        let stamp = self.stamp();
        let outer = self.reads.replace(Some(Reads::default()));
        let result = evaluate();
        let reads = self.reads.replace(outer).unwrap_or_default();
        reads.checked.set((stamp, true));
        let cost = reads.cost;
        let reads = if reads.unrepeatable { Rc::new(reads) } else { self.keep(table, reads, &result) };
        self.record(|outer| {
            outer.add(&reads);
            outer.cost = outer.cost.saturating_add(cost);
        });
        result
    }

    fn keep<T: Clone>(&self, table: &Table<T>, reads: Reads, result: &T) -> Rc<Reads> {
        let (mut shapes, cost) = (table.0.borrow_mut(), reads.cost);
        if let Some(shape) = shapes.iter_mut().rfind(|shape| shape.reads.same_shape(&reads)) {
            if shape.others.len() < MANY_RESULTS || cost >= COSTLY {
                shape.others.insert(self.key(&reads), result.clone());
            }
            return shape.reads.clone();
        }
        shapes.retain(|shape| shape.reads.time.is_none_or(|time| time == self.time));
        if shapes.len() == MOST_SHAPES {
            shapes.remove(0);
        }
        let (first, reads) = ((self.key(&reads), result.clone()), Rc::new(reads));
        shapes.push(Shape { reads: reads.clone(), first, others: FxHashMap::default() });
        reads
    }

    /// Has the evaluation in progress kept, however many other results it has.
    pub fn mark_costly(&self) {
        self.record(|reads| reads.cost = reads.cost.max(COSTLY));
    }

    pub(super) fn record(&self, add: impl FnOnce(&mut Reads)) {
        self.reads.borrow_mut().as_mut().map(add);
    }

    fn stamp(&self) -> (u32, u32) {
        (self.shared.id, self.store.generation.get())
    }

    fn fits(&self, reads: &Reads) -> bool {
        reads.time.is_none_or(|time| time == self.time)
            && reads.search_path.is_none_or(|path| path == self.scope.search_path_fingerprint())
            && self.shares(reads)
    }

    fn shares(&self, reads: &Reads) -> bool {
        let stamp = self.stamp();
        if reads.checked.get().0 != stamp {
            let holds =
                reads.shared.iter().all(|(name, found)| !self.varies(*name) && self.fingerprint(*name, None) == *found)
                    && reads.nested.iter().all(|nested| self.shares(nested));
            reads.checked.set((stamp, holds));
        }
        reads.checked.get().1
    }

    fn key(&self, reads: &Reads) -> u64 {
        reads.varying.iter().map(|(name, key)| self.fingerprint(*name, key.as_deref())).fold(0, mix)
    }
}
