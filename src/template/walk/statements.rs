//! Runs statements, and collects what they print.

use std::sync::Arc;

use super::Walker;
use crate::semantics::Limit;
use crate::semantics::templating::{NATIVE_RESULTS, UNDEFINED_ELEMENTS_FAIL};
use crate::template::Context;
use crate::template::compile::tree::{Action, CAPTURED, Expression, Statement, Target};
use crate::template::objects::Runtime;
use crate::template::operators::{defined, iterate, wholly_defined};
use crate::template::uncertain::hiding_items;
use crate::value::{Error, Name, Result, Truth, Unknown, Value};

/// What has been printed, piece by piece: the type of a template's result depends on how many there are.
pub(super) type Output = Vec<Value>;

/// How a body ended.
#[derive(Clone)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    /// It depends on this.
    Unsure(Arc<Unknown>),
}

/// Something that prints.
pub(super) type Body<'a> = &'a dyn Fn(&mut Output) -> Result<Flow>;

type Arm = (u32, Expression, Vec<Statement>);

impl Walker<'_> {
    pub(super) fn run_body(&self, body: &[Statement], output: &mut Output) -> Result<Flow> {
        for Statement { line, action } in body {
            let flow = self.step(1).and_then(|()| self.act(*line, action, output));
            match flow.map_err(|error| error.at(self.span(*line)))? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn act(&self, line: u32, action: &Action, output: &mut Output) -> Result<Flow> {
        match action {
            Action::If(arms, otherwise) => return self.run_if(arms, otherwise, output),
            Action::With(bindings, body) => return self.run_with(bindings, body, output),
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
            Action::Text(_) | Action::Output(_) | Action::Block(_) if self.is_extending() => Ok(()),
            Action::ReadAhead(names) => self.read_ahead(names),
            Action::Text(text) => self.print(text.clone(), output),
            Action::Output(expression) => self.print(self.value(expression)?, output),
            Action::Do(expression) => self.live(expression).map(drop),
            Action::For(statement) => self.run_for(line, statement, output),
            Action::Set(target, value) => self.assign(target, self.live(value)?),
            Action::Capture(target, filter, body) => self.run_capture(target.as_ref(), filter, body, output),
            Action::Macro(definition) => self.assign(&Target::Name(definition.name), self.close_over(definition)),
            Action::CallBlock(call, caller) => self.print(self.call_block(call, caller)?, output),
            Action::Block(name) => self.run_block(*name, 0, output),
            Action::Extends(name) => self.extend(name, output),
            Action::Include { source, ignore_missing } => self.include(source, *ignore_missing, output),
            Action::Import(source, target) => self.assign(target, self.import(source)?),
            Action::FromImport(source, names) => self.import_names(source, names),
        }?;
        Ok(Flow::Next)
    }

    fn print(&self, value: Value, output: &mut Output) -> Result<()> {
        // In a file, the line is worth more than an undefined element that the caller might never read.
        if self.has(UNDEFINED_ELEMENTS_FAIL) && (self.is_in_file() || !self.has(NATIVE_RESULTS)) {
            wholly_defined(&value)?;
        }
        defined(&value)?;
        self.written.update(|written| written + 1 + value.extent().size as usize);
        self.within(Limit::RenderedSize, self.written.get())?;
        output.push(value);
        Ok(())
    }

    fn run_if(&self, arms: &[Arm], otherwise: &[Statement], output: &mut Output) -> Result<Flow> {
        for (index, (line, test, body)) in arms.iter().enumerate() {
            let truth = self.value(test).and_then(|value| self.truth(&value));
            match truth.map_err(|error| error.at(self.span(*line)))? {
                Truth::True => return self.run_body(body, output),
                Truth::False => {}
                Truth::Unknown(condition) => {
                    self.note_open_branch(*line, &condition);
                    let rest = |output: &mut Output| self.run_if(&arms[index + 1..], otherwise, output);
                    return self.run_either(&condition, &|output| self.run_body(body, output), &rest, output);
                }
            }
        }
        self.run_body(otherwise, output)
    }

    /// Prints one piece that stands for the output of either arm.
    pub(super) fn run_either(
        &self,
        condition: &Arc<Unknown>,
        then: Body,
        otherwise: Body,
        output: &mut Output,
    ) -> Result<Flow> {
        let run = |arm: Body| {
            let mut pieces = Output::new();
            let flow = arm(&mut pieces)?;
            Ok((self.one_piece(pieces)?, flow))
        };
        let (piece, [first, second]) = match self.either(condition, || run(then), || run(otherwise))? {
            (Some((None, first)), Some((None, second))) => (None, [first, second]),
            (Some((then, first)), Some((otherwise, second))) => {
                let [then, otherwise] = [then, otherwise].map(|piece| piece.unwrap_or_else(|| self.no_piece()));
                (Some(Value::join(condition, &then, &otherwise)), [first, second])
            }
            (then, otherwise) => {
                let (piece, flow) = then.or(otherwise).unwrap_or((None, Flow::Next));
                let marks = piece.unwrap_or_default().deep_marks().spreading();
                (Some(Value::from(condition.vague()).marked(marks)), [flow.clone(), flow])
            }
        };
        output.extend(piece);
        let agree = std::mem::discriminant(&first) == std::mem::discriminant(&second);
        Ok(if agree { first } else { Flow::Unsure(condition.clone()) })
    }

    fn run_with(&self, bindings: &[(Target, Expression)], body: &[Statement], output: &mut Output) -> Result<Flow> {
        let values: Vec<_> = bindings.iter().map(|(_, value)| self.live(value)).collect::<Result<_>>()?;
        self.scoped(self.place.get(), || {
            bindings.iter().zip(values).try_for_each(|((target, _), value)| self.assign(target, value))?;
            self.run_body(body, output)
        })
    }

    fn run_capture(
        &self,
        target: Option<&Target>,
        filter: &Expression,
        body: &[Statement],
        output: &mut Output,
    ) -> Result<()> {
        let value = self.scoped(self.place.get(), || {
            let captured = self.capture(|output| self.run_body(body, output).map(drop));
            self.bind(Name::new(CAPTURED), self.defer(captured)?);
            self.value(filter)
        })?;
        match target {
            Some(target) => self.assign(target, value),
            None => self.print(value, output),
        }
    }

    /// What `run` prints, as one value.
    pub(super) fn capture(&self, run: impl FnOnce(&mut Output) -> Result<()>) -> Result<Value> {
        let mut pieces = Output::new();
        self.apart_from_inheritance(|| run(&mut pieces))?;
        self.join_inner(&pieces)
    }

    pub(super) fn assign(&self, target: &Target, value: Value) -> Result<()> {
        match target {
            Target::Name(name) => self.bind(*name, value),
            Target::Attribute(namespace, name) => {
                let namespace = self.value(namespace)?;
                match Runtime::of(&namespace) {
                    Some(Runtime::Namespace(scope)) => self.bind_in(*scope, *name, value),
                    None if hiding_items(&namespace).is_some() => {}
                    _ => return Err(Error::failure(format!("`{name}` can be set only in a `namespace()`"))),
                }
            }
            Target::Unpack(targets) => {
                let items = self.unpack(&self.open(value)?, targets.len())?;
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))?;
            }
        }
        Ok(())
    }

    fn unpack(&self, value: &Value, count: usize) -> Result<Vec<Value>> {
        if let Some(unknown) = hiding_items(value) {
            return Ok(vec![Value::from(unknown.vague()).marked(value.deep_marks().spreading()); count]);
        }
        let items = iterate(self, value)?;
        if items.len() != count {
            return Err(Error::failure(format!("{} values cannot be given to {count} names", items.len())));
        }
        Ok(items)
    }
}
