//! Macros and `call` blocks.

use std::sync::Arc;

use super::{Place, Walker};
use crate::semantics::templating::LAZY_CONTAINERS;
use crate::template::compile::tree::{Expression, Macro, Operation};
use crate::template::objects::Runtime;
use crate::template::{Arguments, Context};
use crate::value::{Error, Marks, Result, Undefined, Value};

impl Walker<'_> {
    pub(super) fn close_over(&self, definition: &Arc<Macro>) -> Value {
        self.pin_scopes();
        Runtime::Macro(definition.clone(), self.place.get()).into()
    }

    pub(super) fn call_block(&self, call: &Expression, caller: &Arc<Macro>) -> Result<Value> {
        let caller = Some(self.close_over(caller));
        self.freeze(match &call.operation {
            Operation::Method(name, passing) => self.method_call(name, passing, &call.operands, caller),
            Operation::Call(passing) => self.call(passing, &call.operands, caller),
            _ => self.live(call),
        }?)
    }

    pub(super) fn call_macro(&self, definition: &Arc<Macro>, place: Place, arguments: Arguments) -> Result<Value> {
        let identity = Arc::as_ptr(definition).addr();
        // A macro that calls itself on an unknown has no end that could be seen.
        if self.running_macros.borrow().contains(&identity) {
            let values = self.frozen_arguments(arguments.clone())?;
            if let Some(unknown) = values.values().find_map(Value::as_unknown) {
                let marks = values.values().map(Value::deep_marks).collect::<Marks>();
                return Ok(Value::from(unknown.vague()).marked(marks.spreading()));
            }
        }
        self.running_macros.borrow_mut().push(identity);
        let result = self.engine.deeper(|| {
            self.scoped(place, || {
                self.bind_parameters(definition, arguments)?;
                self.capture(|output| self.run_body(&definition.body, output).map(drop))
            })
        });
        self.running_macros.borrow_mut().pop();
        result
    }

    fn bind_parameters(&self, definition: &Macro, arguments: Arguments) -> Result<()> {
        let (mut positional, mut named) = (arguments.positional.into_iter(), arguments.named);
        let mut take = |wanted: &str| named.extract_if(.., |(name, _)| name == wanted).last().map(|(_, value)| value);
        for (name, default) in &definition.parameters {
            let value = match (positional.next().or_else(|| take(name.as_str())), default) {
                (Some(value), _) if self.has(LAZY_CONTAINERS) => self.copy_if_literal(value)?,
                (Some(value), _) => value,
                (None, Some(default)) => self.live(default)?,
                (None, None) => Undefined::other(format!("`{}` was given no `{name}`", definition.name)).into(),
            };
            self.bind(*name, value);
        }
        let special = |wanted| definition.special.iter().copied().find(|name| name.as_str() == wanted);
        if let Some(name) = special("caller") {
            self.bind(name, take("caller").unwrap_or_else(|| Undefined::other("there is no `caller`").into()));
        }
        match (special("varargs"), positional.len()) {
            (Some(name), _) => self.bind(name, Value::tuple(positional)),
            (None, 0) => {}
            _ => {
                let (name, most) = (definition.name, definition.parameters.len());
                return Err(Error::failure(format!("the macro `{name}` takes at most {most} arguments")));
            }
        }
        match (special("kwargs"), named.first()) {
            (Some(name), _) => self.bind(name, Value::map(named)),
            (None, Some((extra, _))) => {
                return Err(Error::failure(format!("the macro `{}` has no argument `{extra}`", definition.name)));
            }
            (None, None) => {}
        }
        Ok(())
    }
}
