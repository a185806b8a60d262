//! Keeps the value of each part of an expression.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::Walker;
use crate::template::compile::tree::{Action, Expression, Operation};
use crate::template::plugins::short_name;
use crate::template::{Explanation, Form, PluginKind};
use crate::value::{Name, Result, Unknown, Value};

/// By the address of each expression.
pub(super) type Recorder = FxHashMap<usize, Result<Value>>;

fn address(expression: &Expression) -> usize {
    std::ptr::from_ref(expression).addr()
}

impl Walker<'_> {
    /// Evaluates a template that is one expression.
    pub fn explain(mut self) -> Option<Explanation> {
        self.recorder = Some(RefCell::default());
        let value = self.evaluate();
        let explanation = explanation(self.template.only_expression()?, &self.recorder?.into_inner());
        Some(Explanation { value: Some(value), ..explanation })
    }

    /// The expressions that any other template prints; if it has statements, the variables that it names.
    pub fn explain_pieces(mut self) -> Vec<Explanation> {
        self.recorder = Some(RefCell::default());
        let mut pieces = Vec::new();
        for statement in &self.template.body {
            match &statement.action {
                Action::Text(_) => {}
                Action::Output(expression) => pieces.push(expression),
                _ => return self.template.free.iter().map(|name| self.explain_variable(*name)).collect(),
            }
        }
        pieces.iter().for_each(|expression| drop(self.value(expression)));
        let recorder = self.recorder.unwrap_or_default().into_inner();
        pieces.iter().map(|expression| explanation(expression, &recorder)).collect()
    }

    fn explain_variable(&self, name: Name) -> Explanation {
        let value = Some(self.resolver.variable(None, name, &[]).map(|(value, _)| value));
        Explanation { text: name.as_str().into(), value, form: Form::Variable(name), children: Vec::new() }
    }

    pub(super) fn note_open_branch(&self, line: u32, doubt: &Unknown) {
        if let Some(branches) = self.engine.open_branches.borrow_mut().as_mut().filter(|_| self.is_in_file()) {
            branches.push((self.span(line), doubt.cause.clone()));
        }
    }

    pub(super) fn record(&self, recorder: &RefCell<Recorder>, expression: &Expression) -> Result<Value> {
        let result = self.operate(expression);
        if let Operation::Chain(_) = expression.operation {
            // A chain hands its variable and constant keys to the resolver without evaluating them.
            let skipped = |operand: &&Expression| {
                operand.operands.is_empty() && !recorder.borrow().contains_key(&address(operand))
            };
            expression.operands.iter().filter(skipped).for_each(|operand| drop(self.live(operand)));
        }
        let kept = result.clone().and_then(|value| self.escaped(&self.freeze(value)?));
        recorder.borrow_mut().insert(address(expression), kept);
        result
    }
}

fn explanation(expression: &Expression, recorder: &Recorder) -> Explanation {
    let form = match &expression.operation {
        Operation::Constant(_) => Form::Constant,
        Operation::Variable(name) | Operation::Global(name, _) => Form::Variable(*name),
        Operation::Chain(_) | Operation::Attribute(_) => Form::Item,
        Operation::Apply(it) if it.kind == PluginKind::Test => Form::Test(short_name(&it.name).into()),
        Operation::Apply(it) => Form::Filter(short_name(&it.name).into()),
        Operation::Binary(operator @ ("==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "not in")) => {
            Form::Compare(operator)
        }
        Operation::And => Form::And,
        Operation::Or => Form::Or,
        Operation::Not => Form::Not,
        Operation::If => Form::If,
        _ => Form::Other,
    };
    let children = expression.operands.iter().map(|operand| explanation(operand, recorder)).collect();
    Explanation { text: expression.printed(), value: recorder.get(&address(expression)).cloned(), form, children }
}
