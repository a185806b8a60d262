//! Python's lists and maps can be changed in place, and ours cannot.
//!
//! In a template that may do so, a container becomes a cell when it is bound or read: a reference to a slot, which
//! every alias shares. The containers in it become cells when it is first looked into.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Walker;
use super::state::Slot;
use crate::semantics::templating::{DEFERRED_FAILURES, UNDEFINED_ELEMENTS_FAIL};
use crate::semantics::{Limit, Semantics};
use crate::template::objects::{Blank, Runtime, deferred};
use crate::template::operators::{defined, elements_defined, with_marks};
use crate::template::uncertain::{derive, hiding_items};
use crate::template::{Arguments, Context, jinja};
use crate::value::{Data, Error, Kind, Marks, Result, Unknown, Value};

/// How deep in an operand and in a result a container is recognised, as in the pairs of `items()`.
const ALIAS_DEPTH: usize = 2;

fn cell_of(value: &Value) -> Option<usize> {
    if let Runtime::Cell(slot) = Runtime::of(value)? { Some(*slot) } else { None }
}

/// `value`, with the content of each cell in place of the cell.
pub(super) fn frozen(value: &Value, slots: &[Slot], semantics: &Semantics) -> Result<Value> {
    Freezer { slots, semantics, open: Vec::new(), met: 0 }.freeze(value, 0)
}

struct Freezer<'a> {
    slots: &'a [Slot],
    semantics: &'a Semantics,
    /// The cells around the value at hand.
    open: Vec<usize>,
    met: usize,
}

impl Freezer<'_> {
    fn freeze(&mut self, value: &Value, depth: usize) -> Result<Value> {
        if !value.holds(Marks::OBJECT) {
            return Ok(value.clone());
        }
        self.met += 1;
        let limits = &self.semantics.limits;
        limits
            .check(Limit::Nesting, depth)
            .and_then(|()| limits.check(Limit::Items, self.met))
            .map_err(Error::limit)?;
        match cell_of(value) {
            Some(slot) if self.open.contains(&slot) => Ok(match self.semantics.has(UNDEFINED_ELEMENTS_FAIL) {
                true => deferred(Error::failure("a list or map holds itself")),
                false => Unknown::unmodelled("a list or map that holds itself").into(),
            }),
            Some(slot) => {
                self.open.push(slot);
                let content = self.freeze(&self.slots[slot].content, depth);
                self.open.pop();
                Ok(content?.marked(value.marks))
            }
            None => value.with_elements(|element| self.freeze(element, depth + 1)),
        }
    }
}

fn address(value: &Value) -> Option<usize> {
    match &value.data {
        Data::List(list) => Some(Arc::as_ptr(list).addr()),
        Data::Map(map) => Some(Arc::as_ptr(map).addr()),
        _ => None,
    }
}

fn can_change(value: &Value) -> bool {
    match value.as_unknown() {
        Some(unknown) => matches!(unknown.kind, Kind::Any | Kind::List | Kind::Map),
        None => address(value).is_some(),
    }
}

/// The position of the argument that a method puts into its receiver as it is.
fn stored_argument(method: &str) -> Option<usize> {
    match method {
        "append" => Some(0),
        "insert" | "setdefault" | "__setitem__" => Some(1),
        _ => None,
    }
}

impl Walker<'_> {
    pub(super) fn freeze(&self, value: Value) -> Result<Value> {
        if !self.template.mutates {
            return Ok(value);
        }
        frozen(&value, &self.state.borrow().slots, self.semantics())
    }

    pub(super) fn thaw(&self, value: Value) -> Value {
        if self.template.mutates && can_change(&value) { Runtime::Cell(self.add_slot(value)).into() } else { value }
    }

    /// What a cell holds, with a cell for each container in it. Any other value is itself.
    pub(super) fn open(&self, value: Value) -> Result<Value> {
        let Some(slot) = cell_of(&value) else { return Ok(value) };
        let mut content = self.slot(slot);
        let is_flat = content.extent().depth <= 1 && !content.holds(Marks::UNKNOWN);
        if !is_flat && !self.state.borrow().slots[slot].opened {
            content = content.with_elements(|element| Ok(self.thaw(element.clone())))?;
            self.set_slot(slot, content.clone());
            self.state.borrow_mut().slots[slot].opened = true;
        }
        Ok(content.marked(value.marks))
    }

    /// What a cell holds, as it stands. Any other value is itself.
    pub(super) fn content(&self, value: &Value) -> Value {
        cell_of(value).map_or_else(|| value.clone(), |slot| self.slot(slot))
    }

    pub(super) fn is_list(&self, value: &Value) -> bool {
        self.content(value).as_list().is_some()
    }

    /// A cell of its own for a container that the template wrote out. Any other value is itself.
    pub(super) fn copy_if_literal(&self, value: Value) -> Result<Value> {
        let is_literal = |slot: usize| self.state.borrow().slots[slot].initial.marks.contains(Marks::LITERAL);
        if cell_of(&value).is_some_and(is_literal) { self.open(value) } else { Ok(value) }
    }

    /// Operates on live values. Where the result holds a container of theirs, that is the same cell again.
    pub(super) fn keeping_aliases(
        &self,
        live: Value,
        mut arguments: Arguments,
        operate: impl FnOnce(&Value, &Arguments) -> Result<Value>,
    ) -> Result<Value> {
        if !self.template.mutates {
            return operate(&live, &arguments);
        }
        let mut cells = FxHashMap::default();
        let input = self.frozen_parts(live, ALIAS_DEPTH, &mut cells)?;
        for argument in arguments.values_mut() {
            *argument = self.frozen_noting(argument.clone(), ALIAS_DEPTH, &mut cells)?;
        }
        relinked(&operate(&input, &arguments)?, &cells, ALIAS_DEPTH)
    }

    /// Freezes a value, and notes which cell it was, and each container in it down to `levels`.
    fn frozen_noting(&self, live: Value, levels: usize, cells: &mut FxHashMap<usize, Value>) -> Result<Value> {
        let mut content = self.frozen_parts(live.clone(), levels, cells)?;
        if address(&content).is_some_and(|address| cells.contains_key(&address)) {
            content = content.with_elements(|inner| Ok(inner.clone()))?;
        }
        cells.extend(address(&content).filter(|_| cell_of(&live).is_some()).map(|at| (at, live)));
        Ok(content)
    }

    /// The same for the parts alone, since a function may hand back its input as a copy of it.
    fn frozen_parts(&self, live: Value, levels: usize, cells: &mut FxHashMap<usize, Value>) -> Result<Value> {
        let opened = if levels == 0 { return self.freeze(live) } else { self.open(live)? };
        if !opened.holds(Marks::OBJECT) {
            return Ok(opened);
        }
        opened.with_elements(|element| self.frozen_noting(element.clone(), levels - 1, cells))
    }

    /// Calls a method that changes its receiver. The arguments are live.
    pub(super) fn mutate(&self, receiver: Value, name: &str, mut arguments: Arguments) -> Result<Value> {
        let (slot, stored, compares) = (cell_of(&receiver), stored_argument(name), matches!(name, "remove" | "sort"));
        let content = if compares { self.freeze(receiver)? } else { self.open(receiver)? };
        let is_vague = |value: &Value| hiding_items(value).is_some() || compares && value.holds(Marks::UNKNOWN);
        let (mut marks, mut vague) = (content.marks.spreading(), is_vague(&content));
        for (index, argument) in arguments.positional.iter_mut().enumerate() {
            if Some(index) == stored {
                if self.has(DEFERRED_FAILURES) {
                    defined(argument)?;
                }
                *argument = self.thaw(argument.clone());
                continue;
            }
            Blank::refuse(argument.as_object().filter(|_| name == "update"))?;
            *argument = match name {
                "extend" | "update" => self.shallow(&self.open(argument.clone())?)?,
                _ => self.freeze(argument.clone())?,
            };
            if self.has(DEFERRED_FAILURES) && name == "update" {
                elements_defined(argument)?;
            }
            if name != "pop" || index == 0 {
                (marks, vague) = (marks | defined(argument)?.marks.spreading(), vague || is_vague(argument));
            }
        }
        let missing = || Err(Error::failure(format!("a {} has no method `{name}`", content.type_name())));
        let outcome = match vague {
            true => self.mutate_unknown(&content, name, &arguments),
            false => jinja::mutate(self, &content, name, &arguments).unwrap_or_else(missing),
        };
        let (changed, result) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => return with_marks(marks | content.deep_marks().spreading(), Err(error)),
        };
        if let Some(slot) = slot {
            let was_opened = self.state.borrow().slots[slot].opened;
            self.set_slot(slot, self.bounded(changed.marked(marks))?);
            self.state.borrow_mut().slots[slot].opened = was_opened && stored.is_some();
        }
        Ok(if result.is_null() { result } else { result.marked(marks) })
    }

    fn mutate_unknown(&self, content: &Value, name: &str, arguments: &Arguments) -> Result<(Value, Value)> {
        let operands = self.freeze(Value::list(std::iter::once(content).chain(arguments.values()).cloned()))?;
        let marks = operands.deep_marks().spreading();
        let kind = match name {
            "append" | "extend" | "insert" | "sort" | "reverse" => Kind::List,
            _ => content.kind(),
        };
        let changed = Unknown { id: 0, ..derive(name, kind, [&operands]) };
        let gives_value = matches!(name, "pop" | "popitem" | "setdefault");
        let result = gives_value.then(|| Value::from(changed.clone().of_kind(Kind::Any)).marked(marks));
        Ok((Value::from(changed).marked(marks), result.into()))
    }
}

fn relinked(value: &Value, cells: &FxHashMap<usize, Value>, depth: usize) -> Result<Value> {
    match address(value).and_then(|address| cells.get(&address)) {
        Some(cell) => Ok(cell.clone().marked(value.marks.spreading())),
        None if depth == 0 || cells.is_empty() => Ok(value.clone()),
        None => value.with_elements(|element| relinked(element, cells, depth - 1)),
    }
}
