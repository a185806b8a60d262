//! `for`.

use std::sync::{Arc, LazyLock};

use super::statements::{Flow, Output};
use super::{Place, Walker};
use crate::semantics::templating::RECURSION_TRIPS;
use crate::template::compile::tree::Loop;
use crate::template::objects::{Runtime, Turn};
use crate::template::operators::{equals, iterate};
use crate::template::uncertain::hiding_items;
use crate::template::{Arguments, Context, View};
use crate::value::{Error, ListKind, Marks, Name, Result, Truth, Undefined, Unknown, Value};

static LOOP: LazyLock<Name> = LazyLock::new(|| Name::new("loop"));

/// The unknown that decides whether an item has its turn.
type Guard = Option<Arc<Unknown>>;

impl Turn {
    pub fn attribute(&self, name: &str) -> Option<Value> {
        let (index, length) = (self.index, self.items.as_list().map_or(0, |items| items.len()));
        let neighbour = |index: Option<usize>, side| {
            let item = index.and_then(|index| self.items.as_list()?.get(index).cloned());
            item.unwrap_or_else(|| Undefined::other(format!("the loop has no {side} item")).into())
        };
        let value: Value = match name {
            "depth" => return Some((self.depth + 1).into()),
            "depth0" => return Some(self.depth.into()),
            "index" => (index + 1).into(),
            "index0" => index.into(),
            "revindex" => length.saturating_sub(index).into(),
            "revindex0" => length.saturating_sub(index + 1).into(),
            "first" => (index == 0).into(),
            "last" => (index + 1 == length).into(),
            "length" => length.into(),
            "previtem" => neighbour(index.checked_sub(1), "previous"),
            "nextitem" => neighbour(Some(index + 1), "next"),
            _ => return None,
        };
        let Some(hidden) = self.items.as_unknown() else { return Some(value) };
        let unknown = Unknown { exists: value.as_undefined().is_none(), ..hidden.vague() };
        Some(Value::from(unknown.of_kind(value.kind())).marked(self.items.marks))
    }
}

fn length(container: &Value) -> Option<usize> {
    container.as_list().map(|list| list.len()).or_else(|| Some(container.as_map()?.len()))
}

impl Walker<'_> {
    pub(super) fn run_for(&self, line: u32, statement: &Arc<Loop>, output: &mut Output) -> Result<()> {
        let items = self.live(&statement.items)?;
        hiding_items(&items).inspect(|hidden| self.note_open_branch(line, hidden));
        self.run_loop(statement, self.place.get(), items, 0, output)
    }

    /// `loop(items)`.
    pub(super) fn recurse(&self, turn: &Turn, arguments: &Arguments) -> Result<Value> {
        let ([items], true) = (&arguments.positional[..], turn.statement.recursive) else {
            return Err(Error::failure("only a `recursive` loop can be called, with one argument"));
        };
        if turn.depth > 0 && turn.items.as_unknown().is_some() {
            return Ok(turn.items.clone());
        }
        let place = Place { trips: self.has(RECURSION_TRIPS), ..turn.place };
        let run = |output: &mut Output| self.run_loop(&turn.statement, place, items.clone(), turn.depth + 1, output);
        self.engine.deeper(|| self.capture(run))
    }

    /// `loop.changed(values)`.
    pub(super) fn changed(&self, turn: &Turn, values: &[Value]) -> Result<Value> {
        let values = self.freeze(values.to_vec().into())?;
        let same = equals(self, &self.slot(turn.last_seen), &values)?;
        self.set_slot(turn.last_seen, values);
        Ok((!same).into())
    }

    fn run_loop(
        &self,
        statement: &Arc<Loop>,
        place: Place,
        source: Value,
        depth: usize,
        output: &mut Output,
    ) -> Result<()> {
        let live = self.walked(statement, &source)?;
        let source = self.open(source)?;
        let source = View::of(&source).map_or_else(|| source.clone(), |view| view.keys(self.resolver));
        self.note(source.marks & Marks::SECRET);
        let last_seen = if statement.counts { self.add_slot(Value::NULL) } else { 0 };
        let mut turn = Turn { statement: statement.clone(), place, items: Value::NULL, index: 0, depth, last_seen };
        if let Some(hidden) = hiding_items(&source) {
            return self.run_unknown_turns(turn, hidden, &source, output);
        }
        let (items, guards) = self.admitted(&turn, iterate(self, &source)?)?;
        let doubt = guards.iter().flatten().next().map(|guard| guard.vague());
        if statement.counts {
            turn.items = doubt.clone().map_or_else(|| items.clone().into(), Value::from);
        }
        let length_before = length(&self.content(&live));
        for (index, item) in items.iter().enumerate() {
            turn.index = index;
            let run = |output: &mut Output| self.run_turn(&turn, item, output);
            let flow = match guards.get(index) {
                Some(Some(guard)) => self.run_either(guard, &run, &|_| Ok(Flow::Next), output)?,
                _ => run(output)?,
            };
            match flow {
                Flow::Next | Flow::Continue
                    if self.template.mutates && length(&self.content(&live)) != length_before =>
                {
                    if self.content(&live).as_map().is_some() {
                        return Err(Error::failure("the map gains or loses a key while `for` goes over it"));
                    }
                    let cause = Unknown::unmodelled("a loop over a list that it changes");
                    return self.run_unknown_turns(turn, &cause, &source, output);
                }
                Flow::Next | Flow::Continue => {}
                Flow::Break => break,
                Flow::Unsure(cause) => return self.run_unknown_turns(turn, &cause, &source, output),
            }
        }
        match doubt {
            Some(doubt) if guards.iter().all(Option::is_some) => self.maybe_run_else(&turn, &doubt, output),
            _ if items.is_empty() => self.run_else(&turn, output).map(drop),
            _ => Ok(()),
        }
    }

    /// The container that a loop walks, which for `map.items()` and its like is the map.
    fn walked(&self, statement: &Loop, source: &Value) -> Result<Value> {
        let is_view = matches!(self.content(source).as_list().map(|list| list.kind), Some(ListKind::View(_)));
        match &statement.items.operands[..] {
            [map] if self.template.mutates && is_view && map.only_reads() && !statement.recursive => self.live(map),
            _ => Ok(source.clone()),
        }
    }

    /// The items that the loop's `if` may let through, and if it has one, the guard of each.
    fn admitted(&self, turn: &Turn, items: Vec<Value>) -> Result<(Vec<Value>, Vec<Guard>)> {
        let Some(filter) = &turn.statement.filter else { return Ok((items, Vec::new())) };
        self.read_ahead(&turn.statement.ahead)?;
        let mut admitted = (Vec::new(), Vec::new());
        for item in items {
            self.step(1)?;
            let truth = self.scoped(turn.place, || {
                self.assign(&turn.statement.target, item.clone())?;
                self.truth(&self.value(filter)?)
            })?;
            match truth {
                Truth::True => admitted.extend([(item, None)]),
                Truth::Unknown(guard) => admitted.extend([(item, Some(guard))]),
                Truth::False => {}
            }
        }
        Ok(admitted)
    }

    fn run_turn(&self, turn: &Turn, item: &Value, output: &mut Output) -> Result<Flow> {
        self.step(1)?;
        self.scoped(turn.place, || {
            self.assign(&turn.statement.target, item.clone())?;
            if turn.statement.counts {
                self.bind(*LOOP, Runtime::Loop(turn.clone()).into());
            }
            self.run_body(&turn.statement.body, output)
        })
    }

    fn run_else(&self, turn: &Turn, output: &mut Output) -> Result<Flow> {
        self.scoped(turn.place, || self.run_body(&turn.statement.otherwise, output))
    }

    fn maybe_run_else(&self, turn: &Turn, doubt: &Unknown, output: &mut Output) -> Result<()> {
        self.run_either(&doubt.vague().into(), &|_| Ok(Flow::Next), &|output| self.run_else(turn, output), output)
            .map(drop)
    }

    /// Leaves a hole for any number of turns over unknown items.
    fn run_unknown_turns(&self, turn: Turn, cause: &Unknown, source: &Value, output: &mut Output) -> Result<()> {
        let hidden = Value::from(cause.vague()).marked(self.freeze(source.clone())?.deep_marks().spreading());
        let turn = Turn { items: hidden.clone(), ..turn };
        let (mut printed, mut fails) = (Output::new(), false);
        self.repeatedly(cause, || self.run_turn(&turn, &hidden, &mut printed).inspect_err(|_| fails = true))?;
        self.maybe_run_else(&turn, cause, &mut printed)?;
        if fails || printed.iter().any(|piece| !piece.is_null()) {
            output.push(hidden.marked(printed.iter().map(|piece| piece.deep_marks().spreading()).collect()));
        }
        Ok(())
    }
}
