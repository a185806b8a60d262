//! The names and functions that every template has.

use super::Walker;
use crate::semantics::Limit;
use crate::semantics::templating::{DEFERRED_FAILURES, NATIVE_RESULTS, VARS_ARE_UNRENDERED};
use crate::template::compile::tree::Global;
use crate::template::objects::Runtime;
use crate::template::operators::{binary, elements_defined, hashable, iterate};
use crate::template::uncertain::derive;
use crate::template::{Arguments, Context, Function, Input, View};
use crate::value::{
    CauseKind, Entries, Error, Kind, List, ListKind, Map, Marks, Name, Result, Undefined, Unknown, Value,
};

impl Walker<'_> {
    pub(super) fn global(&self, name: Name, global: Global) -> Result<Value> {
        if let Some(value) = self.local(name) {
            return Ok(value);
        }
        Ok(match global {
            Global::Omit => Value::OMIT,
            Global::Hostvars => Value::object(View::Hosts),
            Global::Vars if self.has(VARS_ARE_UNRENDERED) => Value::object(View::Written),
            Global::Vars => Value::object(View::Variables(None)),
            // A variable may well be called `namespace` or `range`.
            _ => match self.variable(name)? {
                value if value.as_undefined().is_some_and(|it| it.through.is_empty()) => {
                    Runtime::Function(global).into()
                }
                value => value,
            },
        })
    }

    pub(super) fn call_global(&self, global: Global, live: Arguments) -> Result<Value> {
        if global == Global::Namespace {
            let entries = self.keeping_aliases(Value::NULL, live, |input, arguments| dict(self, input, arguments))?;
            return Ok(self.namespace(entries));
        }
        // A lookup's terms are copied as they are rendered.
        if matches!(global, Global::Lookup | Global::Query) && !self.has(NATIVE_RESULTS) {
            return self.run_global(global, self.frozen_arguments(live)?);
        }
        self.keeping_aliases(Value::NULL, live, |_, arguments| self.run_global(global, arguments.clone()))
    }

    fn run_global(&self, global: Global, arguments: Arguments) -> Result<Value> {
        let call = |name, input, kind, run| {
            self.call_function(name, Function::new(input, kind, run), &Value::NULL, &arguments)
        };
        match global {
            Global::Range => call("range", Input::Known, Kind::List, range),
            Global::Dict => call("dict", Input::Raw, Kind::Map, dict),
            Global::Cycler if !arguments.positional.is_empty() => {
                Ok(Runtime::Cycler(arguments.positional, self.add_slot(0.into())).into())
            }
            Global::Joiner => {
                let [separator] = arguments.bind(["sep"])?;
                Ok(Runtime::Joiner(separator.cloned().unwrap_or_else(|| ", ".into()), self.add_slot(0.into())).into())
            }
            Global::Lookup | Global::Query => self.lookup_call(arguments, global == Global::Query),
            Global::Now => Ok(Unknown::new(CauseKind::Runtime, "now()").into()),
            Global::Lipsum => Ok(Unknown::new(CauseKind::Runtime, "lipsum()").of_kind(Kind::Str).into()),
            Global::Undef => {
                let [hint] = arguments.bind(["hint"])?;
                let hint = hint.filter(|hint| hint.truth().is_true()).map(|hint| format!(": {}", hint.shown_text()));
                Ok(Undefined::other(format!("`undef()` was left in place of a value{}", hint.unwrap_or_default()))
                    .into())
            }
            _ => Err(Error::failure("this cannot be called with these arguments")),
        }
    }

    fn namespace(&self, entries: Value) -> Value {
        let Some(map) = entries.as_map().filter(|map| map.rest().is_none()) else { return entries };
        let scope = self.add_scope(None);
        self.pin_scopes();
        for (key, value) in map.iter() {
            let value = value.clone().marked(entries.marks.spreading());
            self.bind_in(scope, Name::new(&key.text()), value);
        }
        Runtime::Namespace(scope).into()
    }

    /// How often this was called before.
    pub(super) fn count_call(&self, slot: usize) -> Result<Value> {
        let count = self.slot(slot);
        self.set_slot(slot, binary(self, "+", &count, &1.into())?);
        Ok(count)
    }

    /// The item whose turn it is.
    pub(super) fn cycled(&self, items: &[Value], count: &Value) -> Result<Value> {
        self.item(&items.to_vec().into(), &binary(self, "%", count, &items.len().into())?)
    }
}

fn range(context: &dyn Context, _: &Value, arguments: &Arguments) -> Result<Value> {
    let integer = |value: &Value| {
        value
            .as_int()
            .ok_or_else(|| Error::failure(format!("it takes integers, not {} ({})", value.shown(), value.type_name())))
    };
    let (start, stop, step) = match arguments.positional.iter().map(integer).collect::<Result<Vec<_>>>()?[..] {
        _ if !arguments.named.is_empty() => return Err(Error::failure("it takes no named arguments")),
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [start, stop, step] if step != 0 => (start, stop, step),
        _ => return Err(Error::failure("it takes one to three integers, and a step that is not zero")),
    };
    let count = if (stop > start) == (step > 0) { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    context.within(Limit::Items, count as usize)?;
    let items = (0..count as i64).map(|index| start.wrapping_add(index.wrapping_mul(step)).into());
    Ok(List::new(ListKind::Range { start, stop, step }, items.collect()).into())
}

fn dict(context: &dyn Context, _: &Value, arguments: &Arguments) -> Result<Value> {
    let marks = arguments.positional.iter().map(|source| source.marks.spreading()).collect();
    let unknown = || Ok(Value::from(Unknown { id: 0, ..derive("dict", Kind::Map, arguments.values()) }).marked(marks));
    let (mut entries, mut rest) = (Entries::default(), None);
    match &arguments.positional[..] {
        [] => {}
        [source] if source.as_unknown().is_some() => return unknown(),
        [source] if source.as_map().is_some() || View::of(source).is_some() => {
            if let Some(map) = context.plain(source)?.as_map() {
                (entries, rest) = ((**map).clone(), map.rest().cloned());
            }
        }
        [source] => {
            for pair in iterate(context, source)? {
                if context.has(DEFERRED_FAILURES) {
                    elements_defined(&pair)?;
                }
                if pair.as_unknown().is_some() {
                    return unknown();
                }
                match &iterate(context, &pair)?[..] {
                    [key, _] if key.holds(Marks::UNKNOWN) => return unknown(),
                    [key, value] => entries.insert(hashable(key)?.clone(), value.clone()),
                    _ => return Err(Error::failure(format!("{} is not a pair", pair.shown()))),
                };
            }
        }
        _ => return Err(Error::failure("it takes at most one argument without a name")),
    }
    entries.extend(arguments.named.iter().map(|(name, value)| (name.into(), value.clone())));
    Ok(Value::from(Map::with_rest(entries, rest)).marked(marks))
}
