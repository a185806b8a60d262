//! Variables, and the parts of values.

use std::borrow::Cow;

use arcstr::ArcStr;

use super::Walker;
use crate::semantics::templating::{
    CHAINED_UNDEFINED, DEFERRED_FAILURES, ISOLATED_NAMES_FAIL, MISSING_HOST_IS_BLANK, NATIVE_RESULTS, SANDBOXED,
};
use crate::template::compile::tree::{Expression, Operation};
use crate::template::filters::dates;
use crate::template::objects::{Blank, Runtime, deferred, is_blank};
use crate::template::operators::{defined, hashable, iterate, wholly_defined};
use crate::template::uncertain::{derive, distribute, hiding_items};
use crate::template::{Context, View, jinja, plugins};
use crate::value::{Data, Error, Kind, ListKind, Map, Marks, Name, Result, Undefined, UndefinedKind, Unknown, Value};

/// More keys than this are not kept for a suggestion.
const MOST_SIBLINGS: usize = 64;

/// Names a container that lacks a key, given how many keys were left with that one.
type Subject<'a> = &'a dyn Fn(&Value, usize) -> ArcStr;

impl Walker<'_> {
    pub(super) fn variable(&self, name: Name) -> Result<Value> {
        if let Some(value) = self.bound(name) {
            return Ok(value);
        }
        if !self.template.mutates {
            return Ok(self.read(None, name, &[])?.0);
        }
        if let Some(cell) = self.state.borrow().variables.get(name) {
            return Ok(cell.clone());
        }
        let value = self.thaw(self.read(None, name, &[])?.0);
        if value.holds(Marks::OBJECT) {
            self.state.borrow_mut().variables.set(name, value.clone());
        }
        Ok(value)
    }

    /// A name whose meaning does not come from the resolver.
    fn bound(&self, name: Name) -> Option<Value> {
        self.local(name).or_else(|| match self.place.get().isolated {
            true if self.has(ISOLATED_NAMES_FAIL) => {
                Some(deferred(Error::failure(format!("`{name}` needs `with context` on the import"))))
            }
            true => Some(Undefined::variable(name.as_str()).into()),
            false => self.supplied.iter().find(|(supplied, _)| *supplied == name).map(|(_, value)| value.clone()),
        })
    }

    fn read(&self, host: Option<&str>, name: Name, keys: &[Value]) -> Result<(Value, usize)> {
        let is_simple = |key: &&Value| matches!(key.data, Data::Str(_) | Data::Int(_)) && !key.holds(Marks::SECRET);
        let keys = &keys[..keys.iter().take_while(is_simple).count()];
        let (value, taken) = match self.resolver.variable(host, name, keys) {
            Err(error) => (self.defer(Err(error))?, 0),
            Ok(found) => found,
        };
        if !self.has(NATIVE_RESULTS) {
            self.note(value.deep_marks() & Marks::UNSAFE);
        }
        Ok((value, taken))
    }

    pub(super) fn chain(&self, chain: &Expression, constant_keys: Option<&[Value]>) -> Result<Value> {
        let base = &chain.operands[0];
        let keys = || match constant_keys {
            Some(keys) => Ok(Cow::Borrowed(keys)),
            None => chain.operands[1..].iter().map(|key| self.value(key)).collect::<Result<_>>().map(Cow::Owned),
        };
        let subject = |_: &Value, left: usize| chain.printed_chain(chain.operands.len() - 1 - left).into();
        match base.operation {
            Operation::Variable(name) if !self.template.mutates && self.bound(name).is_none() => {
                let keys = keys()?;
                let (value, taken) = self.read(None, name, &keys)?;
                self.follow(value, &keys[taken..], &subject)
            }
            _ => self.follow(self.live(base)?, &keys()?, &subject),
        }
    }

    /// `value[key]` for each key in turn.
    pub(super) fn follow(&self, mut value: Value, mut keys: &[Value], subject: Subject) -> Result<Value> {
        while let [key, rest @ ..] = keys {
            if value.as_undefined().is_some() {
                return if self.has(CHAINED_UNDEFINED) { Ok(value) } else { defined(&value).cloned() };
            }
            Blank::refuse(value.as_object())?;
            let container = self.open(value)?;
            let (part, taken) = match (View::of(&container), key.as_str()) {
                (Some(View::Variables(None) | View::Written), Some("hostvars")) => (Value::object(View::Hosts), 0),
                (Some(View::Written), Some(name)) => match self.resolver.written(Name::new(name)) {
                    Some(written) => (written, 0),
                    None => self.read(None, Name::new(name), rest)?,
                },
                (Some(View::Variables(host)), Some(name)) => self.read(host.as_deref(), Name::new(name), rest)?,
                _ => match self.part(&container, key)? {
                    Some(part) => (part, 0),
                    None => (missing(&container, key, subject(&container, keys.len())), 0),
                },
            };
            value = part.found_under(key).marked(container.marks.spreading() | key.marks & Marks::SECRET);
            if let (Some(View::Hosts), Some(missing)) = (View::of(&container), value.as_undefined())
                && self.has(MISSING_HOST_IS_BLANK)
            {
                value = Value::object(Blank(missing.clone().into()));
            }
            if self.place.get().trips {
                defined(&value)?;
            }
            keys = &rest[taken..];
        }
        Ok(value)
    }

    fn part(&self, container: &Value, key: &Value) -> Result<Option<Value>> {
        if container.as_unknown().is_some() || key.holds(Marks::UNKNOWN) {
            return self.unknown_part(container, key).map(Some);
        }
        let index = |length: usize| {
            let index = key.as_int()?;
            usize::try_from(if index < 0 { index + length as i64 } else { index }).ok()
        };
        if self.has(DEFERRED_FAILURES) {
            wholly_defined(key)?;
        }
        let found = match &container.data {
            Data::Int(_) | Data::Float(_)
                if matches!(key.as_str(), Some("real" | "imag" | "numerator" | "denominator")) =>
            {
                Some(Unknown::unmodelled("an attribute of a number").into())
            }
            Data::Map(_) if hashable(defined(key)?).is_err() => None,
            Data::Map(map) => {
                map.get(key).cloned().or_else(|| Some(map.rest_with(key)?.field(&key.shown_text()).into()))
            }
            Data::List(_) if let Some(name) = key.as_str() => jinja::group_field(self, container, name),
            Data::List(list) if !matches!(list.kind, ListKind::View(_) | ListKind::Generator) => {
                index(list.len()).and_then(|index| list.get(index).cloned())
            }
            Data::Str(text) if key.as_int().is_some() => {
                index(text.chars().count()).and_then(|index| text.chars().nth(index)).map(|it| it.to_string().into())
            }
            Data::Object(_) => self.object_part(container, defined(key)?)?,
            _ => None,
        };
        let is_visible = |name: &&str| !(name.starts_with('_') && self.has(SANDBOXED));
        Ok(found.or_else(|| python_attribute(container, key.as_str().filter(is_visible)?)))
    }

    fn unknown_part(&self, container: &Value, key: &Value) -> Result<Value> {
        let container = &self.freeze(container.clone())?;
        if let Some(each) = distribute("[]", &[container, defined(key)?], &|pair| self.item(&pair[0], &pair[1]))? {
            return Ok(each);
        }
        let part = match container.as_unknown() {
            Some(unknown) if !key.holds(Marks::UNKNOWN | Marks::SECRET) => unknown.field(&key.text()),
            _ => Unknown { exists: false, ..derive("[]", Kind::Any, [container, key]) },
        };
        Ok(Value::from(part).marked(container.deep_marks().spreading()))
    }

    fn object_part(&self, object: &Value, key: &Value) -> Result<Option<Value>> {
        let Data::Str(key) = &key.data else { return Ok(None) };
        if View::of(object).is_some() {
            return Ok(self.resolver.has_host(key).then(|| Value::object(View::Variables(Some(key.clone())))));
        }
        Ok(match Runtime::of(object) {
            Some(Runtime::Namespace(scope) | Runtime::Module(scope)) => {
                self.state.borrow().scopes[*scope].get(Name::new(key)).cloned()
            }
            Some(Runtime::Blocks) => Some(Runtime::Block(Name::new(key), 0).into()),
            Some(Runtime::Loop(turn)) => turn.attribute(key),
            Some(Runtime::Cycler(items, slot)) if key == "current" => Some(self.cycled(items, &self.slot(*slot))?),
            Some(Runtime::Macro(definition, _)) if key == "name" => Some(definition.name.as_str().into()),
            Some(Runtime::Method(..) | Runtime::Function(_)) => None,
            None if let Some(part) = dates::attribute(object, key) => Some(part),
            _ => Some(Unknown::unmodelled(format!("an attribute of a {}", object.type_name())).into()),
        })
    }

    /// `value.name`, where Python's own attribute wins over a key.
    pub(super) fn attribute(&self, base: &Expression, name: &ArcStr) -> Result<Value> {
        let value = self.live(base)?;
        match python_attribute(&self.open(value.clone())?, name) {
            Some(attribute) => Ok(attribute),
            None => self.follow(value, &[name.into()], &|_, _| base.printed().into()),
        }
    }

    /// A view as a map one level deep, a blank as text, and `loop` as its items.
    pub(super) fn shallow(&self, value: &Value) -> Result<Value> {
        if let Some(Runtime::Loop(turn)) = Runtime::of(value) {
            return self.freeze(turn.items.clone());
        }
        let Some(view) = View::of(value) else { return Ok(if is_blank(value) { "".into() } else { value.clone() }) };
        let keys = view.keys(self.resolver);
        let entry = |key: Value| match self.item(value, &key) {
            Err(error) if !error.is_limit() => Ok((key, deferred(error))),
            item => Ok((key, item?)),
        };
        let entries = iterate(self, &keys)?.into_iter().map(entry).collect::<Result<_>>()?;
        Ok(Value::from(Map::with_rest(entries, hiding_items(&keys).cloned())).marked(value.marks.spreading()))
    }

    /// The value as plain data at every depth. Objects that functions made, such as dates, stay.
    pub(super) fn without_objects(&self, value: &Value) -> Result<Value> {
        match View::of(value) {
            _ if !value.holds(Marks::OBJECT) => Ok(value.clone()),
            Some(_) => {
                self.engine.deeper(|| self.shallow(value)?.with_elements(|element| self.without_objects(element)))
            }
            None if matches!(value.data, Data::Object(_)) => self.escaped(value),
            None => value.with_elements(|element| self.without_objects(element)),
        }
    }

    /// The value without what cannot outlive this evaluation. Python prints those with their addresses.
    pub(super) fn escaped(&self, value: &Value) -> Result<Value> {
        match Runtime::of(value) {
            _ if !value.holds(Marks::OBJECT) => Ok(value.clone()),
            Some(_) => Ok(Unknown::unmodelled(format!("a {} as a value", value.type_name())).into()),
            None => value.with_elements(|element| self.escaped(element)),
        }
    }
}

fn python_attribute(value: &Value, name: &str) -> Option<Value> {
    if value.as_undefined().is_some() || value.as_unknown().is_some() || Runtime::of(value).is_some() {
        return None;
    }
    if plugins::is_special(name) {
        return Some(Unknown::unmodelled(format!("Python's `{name}`")).into());
    }
    plugins::has_method(value, name).then(|| Runtime::Method(value.clone(), name.into()).into())
}

fn missing(container: &Value, key: &Value, subject: ArcStr) -> Value {
    if key.as_undefined().is_some() {
        return key.clone();
    }
    let map = container.as_map().filter(|map| map.len() <= MOST_SIBLINGS && !container.marks.contains(Marks::SECRET));
    let shown = map.into_iter().flat_map(|map| map.keys()).filter(|key| !key.holds(Marks::SECRET));
    let siblings = shown.filter_map(|key| if let Data::Str(text) = &key.data { Some(text.clone()) } else { None });
    Undefined::new(UndefinedKind::Key { key: key.shown_text().into(), siblings: siblings.collect() }, subject).into()
}
