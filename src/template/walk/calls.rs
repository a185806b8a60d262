//! Arguments, and what is called with them.

use arcstr::ArcStr;

use super::Walker;
use super::results::unrolled;
use super::wrapper::operation;
use crate::semantics::templating::NATIVE_RESULTS;
use crate::template::compile::tree::{Application, Expression, Global, Operation, Passing};
use crate::template::objects::Runtime;
use crate::template::operators::{defined, hashable, iterate};
use crate::template::plugins::{self, MUTATORS, Plugin};
use crate::template::uncertain::{derive, distribute, hiding_items};
use crate::template::{Arguments, Context, View, jinja};
use crate::value::{Error, Kind, List, ListKind, Marks, Result, Truth, Value};

impl Walker<'_> {
    /// Evaluates the arguments, which stay live, and calls with them.
    fn with_arguments(
        &self,
        passing: &[Passing],
        operands: &[Expression],
        caller: Option<Value>,
        call: impl FnOnce(Arguments) -> Result<Value>,
    ) -> Result<Value> {
        let mut arguments = Arguments::default();
        for (passing, operand) in passing.iter().zip(&operands[1..]) {
            match passing {
                Passing::Positional => arguments.positional.push(self.live(operand)?),
                Passing::Named(name) => arguments.named.push((name.clone(), self.live(operand)?)),
                Passing::Items | Passing::Entries => {
                    let spread = self.shallow(&self.value(operand)?)?;
                    if let Some(hidden) = hiding_items(&spread) {
                        return Ok(Value::from(hidden.vague()).marked(spread.deep_marks().spreading()));
                    }
                    self.spread(passing, &spread, &mut arguments)?;
                }
            }
        }
        arguments.named.extend(caller.map(|caller| ("caller".into(), caller)));
        self.defer(call(arguments))
    }

    fn spread(&self, passing: &Passing, value: &Value, arguments: &mut Arguments) -> Result<()> {
        match (passing, defined(value)?.as_map()) {
            (Passing::Items, _) => arguments.positional.extend(iterate(self, value)?),
            (_, Some(map)) if map.keys().all(|key| key.as_str().is_some()) => {
                let marked = |item: &Value| item.clone().marked(value.marks.spreading());
                arguments.named.extend(map.iter().map(|(key, item)| (key.text().as_ref().into(), marked(item))));
            }
            _ => return Err(Error::failure("`**` takes a map whose keys are text")),
        }
        Ok(())
    }

    pub(super) fn frozen_arguments(&self, mut arguments: Arguments) -> Result<Arguments> {
        if self.template.mutates {
            for value in arguments.values_mut() {
                *value = self.freeze(value.clone())?;
            }
        }
        Ok(arguments)
    }

    pub(super) fn application(&self, application: &Application, operands: &[Expression]) -> Result<Value> {
        let Application { kind, name, plugin, passing } = application;
        let input = self.live(&operands[0])?;
        self.with_arguments(passing, operands, None, |arguments| match plugin {
            Some(Plugin::Default) => self.default(&input, &arguments).map(|result| self.handed_back(result)),
            Some(Plugin::Defined | Plugin::Undefined) => {
                self.apply_plugin(*kind, name, *plugin, &self.open(input)?, &arguments)
            }
            _ => self.keeping_aliases(input, arguments, |input, arguments| {
                self.apply_plugin(*kind, name, *plugin, input, arguments)
            }),
        })
    }

    /// `caller` is the body of a `call` block.
    pub(super) fn call(&self, passing: &[Passing], operands: &[Expression], caller: Option<Value>) -> Result<Value> {
        let callee = match operands[0].operation {
            Operation::Global(name, global) if !matches!(global, Global::Omit | Global::Hostvars | Global::Vars) => {
                self.local(name).unwrap_or_else(|| Runtime::Function(global).into())
            }
            _ => self.value(&operands[0])?,
        };
        self.with_arguments(passing, operands, caller, |arguments| self.call_value(&callee, arguments))
    }

    pub(super) fn method_call(
        &self,
        name: &ArcStr,
        passing: &[Passing],
        operands: &[Expression],
        caller: Option<Value>,
    ) -> Result<Value> {
        let receiver = self.live(&operands[0])?;
        let subject = || operands[0].printed().into();
        self.with_arguments(passing, operands, caller, |arguments| {
            self.call_method(receiver, name, arguments, &subject)
        })
    }

    fn call_value(&self, callee: &Value, arguments: Arguments) -> Result<Value> {
        match Runtime::of(defined(callee)?) {
            Some(Runtime::Macro(definition, place)) => self.call_macro(definition, *place, arguments),
            Some(Runtime::Function(global)) => self.call_global(*global, arguments),
            Some(Runtime::Method(receiver, name)) => {
                self.call_method(receiver.clone(), name, arguments, &|| name.clone())
            }
            Some(Runtime::Block(name, level)) => self.capture(|output| self.run_block(*name, *level, output)),
            Some(Runtime::Loop(turn)) => self.recurse(turn, &arguments),
            Some(Runtime::Joiner(separator, slot)) => Ok(match self.truth(&self.count_call(*slot)?)? {
                Truth::Unknown(called) => Value::join(&called, separator, &"".into()),
                Truth::True => separator.clone(),
                Truth::False => "".into(),
            }),
            _ => match callee.as_unknown() {
                Some(unknown) => {
                    let marks = self.frozen_arguments(arguments)?.values().map(Value::deep_marks).collect::<Marks>();
                    Ok(Value::from(unknown.vague()).marked((marks | callee.marks).spreading()))
                }
                None => Err(Error::failure(format!("{} ({}) cannot be called", callee.shown(), callee.type_name()))),
            },
        }
    }

    fn call_method(
        &self,
        live: Value,
        name: &ArcStr,
        arguments: Arguments,
        subject: &dyn Fn() -> ArcStr,
    ) -> Result<Value> {
        let receiver = self.open(live.clone())?;
        let is_unknown = defined(&receiver)?.as_unknown().is_some();
        if MUTATORS.contains(&name.as_str()) && (is_unknown || plugins::has_method(&receiver, name)) {
            return self.mutate(live, name, arguments);
        }
        let unrolled = |result| if self.has(NATIVE_RESULTS) { unrolled(result) } else { result };
        if let Some(result) = self.object_method(&receiver, name, &arguments)? {
            return Ok(unrolled(result));
        }
        if is_unknown {
            return self.call_on_unknown(&receiver, name, self.frozen_arguments(arguments)?);
        }
        let sample = if View::of(&receiver).is_some() { Value::map::<Value>([]) } else { receiver.clone() };
        let Some(method) = jinja::method(&sample, name) else {
            return self.call_value(&self.follow(receiver, &[name.into()], &|_, _| subject())?, arguments);
        };
        self.keeping_aliases(live, arguments, |receiver, arguments| {
            self.call_function(name, method, receiver, arguments)
        })
        .map(unrolled)
    }

    fn call_on_unknown(&self, receiver: &Value, name: &ArcStr, arguments: Arguments) -> Result<Value> {
        let operands: Vec<_> = std::iter::once(receiver).chain(arguments.values()).collect();
        let operation = format!(".{}", operation(name, &arguments));
        let each =
            |operands: &[Value]| self.call_method(operands[0].clone(), name, arguments.clone(), &|| name.clone());
        let result = distribute(&operation, &operands, &each)?.unwrap_or_else(|| {
            let kind = plugins::method_of(receiver.kind(), name).map_or(Kind::Any, |method| method.returns);
            derive(&operation, kind, operands.iter().copied()).into()
        });
        Ok(result.marked(operands.iter().map(|operand| operand.deep_marks().spreading()).collect()))
    }

    /// The methods of Jinja's objects, and those of a map or view that need not read all of it.
    fn object_method(&self, receiver: &Value, name: &str, arguments: &Arguments) -> Result<Option<Value>> {
        let given = &arguments.positional[..];
        Ok(Some(match (Runtime::of(receiver), View::of(receiver), name, given) {
            (Some(Runtime::Loop(turn)), _, "cycle", [_, ..]) => self.cycled(given, &turn.attribute("index0").into())?,
            (Some(Runtime::Loop(turn)), _, "changed", _) => self.changed(turn, given)?,
            (Some(Runtime::Cycler(items, slot)), _, "next", []) => self.cycled(items, &self.count_call(*slot)?)?,
            (Some(Runtime::Cycler(_, slot)), _, "reset", []) => {
                self.set_slot(*slot, 0.into());
                Value::NULL
            }
            (_, Some(view), "keys", []) if hiding_items(&view.keys(self.resolver)).is_none() => {
                List::new(ListKind::View("dict_keys"), iterate(self, receiver)?).into()
            }
            (_, Some(view), "get", [key, fallback @ ..]) if fallback.len() <= 1 => {
                let value = self.item(receiver, hashable(&self.freeze(key.clone())?)?)?;
                // `hostvars` has an undefined value for every host that is not there.
                let is_entry =
                    matches!(view, View::Hosts) || value.as_undefined().is_some_and(|it| !it.through.is_empty());
                if is_entry {
                    return Ok(Some(value));
                }
                let positional = vec![fallback.first().cloned().unwrap_or_default()];
                self.default(&value, &Arguments { positional, named: Vec::new() })?
            }
            _ => return Ok(None),
        }))
    }
}
