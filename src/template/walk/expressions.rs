//! Operators and Kleene's logic.

use std::sync::Arc;

use itertools::Itertools;

use super::Walker;
use crate::template::compile::tree::{Expression, Operation};
use crate::template::objects::{Blank, is_blank};
use crate::template::operators::{self, defined, hashable};
use crate::template::uncertain::{derive, possible};
use crate::value::{Entries, Kind, List, ListKind, Marks, Result, Truth, Unknown, Value};

impl Walker<'_> {
    /// The value of an expression, frozen.
    pub(super) fn value(&self, expression: &Expression) -> Result<Value> {
        self.freeze(self.live(expression)?)
    }

    pub(super) fn live(&self, expression: &Expression) -> Result<Value> {
        match &self.recorder {
            None => self.operate(expression),
            Some(recorder) => self.record(recorder, expression),
        }
    }

    pub(super) fn operate(&self, expression: &Expression) -> Result<Value> {
        let operands = &expression.operands[..];
        match &expression.operation {
            Operation::Constant(value) => Ok(value.clone()),
            Operation::Embedded(text) => self.defer(self.resolver.render(text)),
            Operation::Variable(name) => self.variable(*name),
            Operation::Global(name, global) => self.global(*name, *global),
            Operation::Chain(keys) => self.chain(expression, keys.as_deref()),
            Operation::Attribute(name) => self.attribute(&operands[0], name),
            Operation::Slice => self.slice(operands),
            Operation::Not => self.not(&operands[0]),
            Operation::Negate => self.value(&operands[0]).and_then(|value| operators::negate(&value)),
            Operation::And => self.logic(operands, true),
            Operation::Or => self.logic(operands, false),
            Operation::Binary(operator) => self.binary(operator, operands),
            Operation::Comparisons(operators) => self.comparisons(operators, operands),
            Operation::If => self.choose(operands),
            Operation::List(kind) => Ok(self.list(*kind, operands)?.marked(Marks::LITERAL)),
            Operation::Map => Ok(self.map(operands)?.marked(Marks::LITERAL)),
            Operation::Apply(application) => self.application(application, operands),
            Operation::Call(passing) => self.call(passing, operands, None),
            Operation::Method(name, passing) => self.method_call(name, passing, operands, None),
        }
    }

    /// Python's `bool()`, as far as the guard of this step settles it.
    pub(super) fn truth(&self, value: &Value) -> Result<Truth> {
        self.note(value.marks & Marks::SECRET);
        Ok(match defined(value)?.truth() {
            Truth::Unknown(unknown) => self.resolver.assumed(&unknown).map_or(Truth::Unknown(unknown), Truth::from),
            truth => truth,
        })
    }

    fn binary(&self, operator: &str, operands: &[Expression]) -> Result<Value> {
        let (left, right) = (self.live(&operands[0])?, self.live(&operands[1])?);
        let (left, right) = match operator {
            // Joined lists share their elements with the operands.
            "+" if self.template.mutates && self.is_list(&left) && self.is_list(&right) => {
                (self.open(left)?, self.open(right)?)
            }
            _ => (self.freeze(left)?, self.freeze(right)?),
        };
        let result = operators::binary(self, operator, &left, &right)?;
        if result.as_list().is_some() { self.bounded(result) } else { Ok(result) }
    }

    fn not(&self, operand: &Expression) -> Result<Value> {
        let value = self.value(operand)?;
        Ok(Value::from(!self.truth(&value)?).marked(value.marks.spreading()))
    }

    fn slice(&self, operands: &[Expression]) -> Result<Value> {
        let value = self.live(&operands[0])?;
        let bounds = [self.value(&operands[1])?, self.value(&operands[2])?, self.value(&operands[3])?];
        operators::slice(&self.open(value)?, &bounds)
    }

    fn list(&self, kind: ListKind, operands: &[Expression]) -> Result<Value> {
        self.bounded(List::new(kind, operands.iter().map(|operand| self.live(operand)).try_collect()?).into())
    }

    fn map(&self, operands: &[Expression]) -> Result<Value> {
        let mut entries = Entries::default();
        for (key, value) in operands.iter().tuples() {
            let (key, value) = (self.value(key)?, self.live(value)?);
            entries.insert(hashable(&key)?.clone(), value);
        }
        let hides_keys = entries.keys().any(|key| key.holds(Marks::UNKNOWN));
        let map = self.bounded(entries.into())?;
        if hides_keys {
            let map = self.freeze(map)?;
            return Ok(Value::from(derive("dict", Kind::Map, [&map])).marked(map.deep_marks().spreading()));
        }
        Ok(map)
    }

    /// `and` if the right operand is evaluated after a true one, and `or` if after a false one.
    fn logic(&self, operands: &[Expression], goes_on_if: bool) -> Result<Value> {
        let live = self.live(&operands[0])?;
        let left = self.freeze(live.clone())?;
        match self.truth(&left)? {
            Truth::Unknown(condition) => self.unknown_logic(&left, condition, &operands[1], goes_on_if),
            truth if truth.is_true() == goes_on_if => self.live(&operands[1]),
            truth if left.kind() == Kind::Bool => Ok(Value::from(truth).marked(left.marks.spreading())),
            _ => Ok(live),
        }
    }

    fn unknown_logic(
        &self,
        left: &Value,
        condition: Arc<Unknown>,
        right: &Expression,
        goes_on_if: bool,
    ) -> Result<Value> {
        let guard = if goes_on_if { condition.clone() } else { Arc::new(condition.negation()) };
        let (right, _) = self.either(&guard, || self.value(right), || Ok(()))?;
        let Some(right) = right else { return Ok(condition.vague().into()) };
        let Some(truth) = possible(self.truth(&right))? else {
            return Ok(Value::from(condition.vague_or_undefined()).marked(left.marks));
        };
        let combined =
            if goes_on_if { Truth::Unknown(condition).and(truth) } else { Truth::Unknown(condition).or(truth) };
        if left.kind() == Kind::Bool && right.kind() == Kind::Bool {
            return Ok(Value::from(combined).marked((left.marks | right.marks).spreading()));
        }
        let joined = Value::join(&guard, &right, left);
        Ok(match (joined.as_unknown(), combined) {
            (Some(unknown), settled @ (Truth::True | Truth::False)) => {
                Value::from(Unknown { truth: Some(settled.is_true()), ..(**unknown).clone() }).marked(joined.marks)
            }
            _ => joined,
        })
    }

    fn comparisons(&self, operators: &[&str], operands: &[Expression]) -> Result<Value> {
        let (mut left, mut so_far) = (self.value(&operands[0])?, Truth::True);
        for (operator, operand) in operators.iter().zip(&operands[1..]) {
            let step = self.value(operand).and_then(|right| {
                self.truth(&operators::binary(self, operator, &std::mem::replace(&mut left, right.clone()), &right)?)
            });
            so_far = match (step, so_far) {
                (Err(error), Truth::Unknown(unknown)) if !error.is_limit() => return Ok(Truth::Unknown(unknown).into()),
                (step, so_far) => so_far.and(step?),
            };
            if so_far.is_false() {
                break;
            }
        }
        Ok(so_far.into())
    }

    fn choose(&self, operands: &[Expression]) -> Result<Value> {
        let otherwise = || operands.get(2).map_or_else(|| Ok(Blank::without_else()), |operand| self.live(operand));
        let condition = match self.truth(&self.value(&operands[1])?)? {
            Truth::True => return self.live(&operands[0]),
            Truth::False => return otherwise(),
            Truth::Unknown(condition) => condition,
        };
        Ok(match self.either(&condition, || self.value(&operands[0]), || self.freeze(otherwise()?))? {
            (Some(then), Some(otherwise)) if !is_blank(&otherwise) => Value::join(&condition, &then, &otherwise),
            (then, otherwise) => {
                let marks = then.iter().chain(&otherwise).map(|value| value.deep_marks().spreading()).collect();
                Value::from(condition.vague_or_undefined()).marked(marks)
            }
        })
    }
}
