//! The value of a variable, from the definitions that are in effect.

use std::sync::Arc;

use arcstr::ArcStr;

use super::View;
use super::bindings::{Binding, Effective};
use super::magic::NAMES;
use crate::definition::Level;
use crate::semantics::templating::{LAZY_CONTAINERS, NESTED_UNDEFINED};
use crate::value::{Data, Marks, Name, Result, Undefined, Value, fingerprint_of};

/// In place of a key: all that was read of a variable is whether it holds a template.
const WHETHER_TEMPLATE: ArcStr = arcstr::literal!("\0template");

impl<'a> View<'a> {
    /// Whether hosts of one step may differ in this name.
    pub(super) fn varies(&self, name: Name) -> bool {
        let is_shared = self.reader.layers_up_to(self, name) > 0;
        !self.store.places(name).is_empty() || !is_shared && self.store.any_opaque()
    }

    fn sources_of(&self, name: Name) -> Effective<'a> {
        let mut effective = self.effective(name);
        if let [(below, None)] = &effective[..]
            && below.level < Level::Facts
            && below.value.as_map().is_some()
            && let Some(fact) = self.hidden_fact(name)
        {
            // A module's source names many a plain option too, so only a map is taken to be replaced by its facts.
            effective[0].0 = fact;
        }
        if effective.last().is_none_or(|(_, condition)| condition.is_some()) {
            effective.extend(self.fallback(name).map(|binding| (binding, None)));
        }
        effective
    }

    /// Stands for all that a read of this name depends on, before rendering.
    pub(super) fn fingerprint(&self, name: Name, key: Option<&str>) -> u64 {
        if name == NAMES.guard {
            return self.guard.borrow().fingerprint();
        }
        let sources = self.sources_of(name);
        if key == Some(&WHETHER_TEMPLATE) {
            return is_template(&sources).into();
        }
        key.and_then(|key| plain_entry(&sources, key)).map_or_else(
            || fingerprint_of_sources(&sources),
            |it| fingerprint_of((it.fingerprint(), sources[0].0.origin)),
        )
    }

    /// The definitions in effect, noted as read.
    pub(super) fn read_sources(&self, name: Name) -> Effective<'a> {
        let sources = self.sources_of(name);
        self.note_read(name, None, &sources);
        sources
    }

    /// Hosts that differ in a plain value still agree in this.
    pub(super) fn holds_template(&self, name: Name) -> bool {
        let sources = self.sources_of(name);
        self.note_read(name, Some(&WHETHER_TEMPLATE), &sources);
        is_template(&sources)
    }

    fn note_read(&self, name: Name, key: Option<&ArcStr>, sources: &Effective) {
        self.record(|reads| {
            reads.count();
            if self.varies(name) {
                reads.add_entry(name, key);
            } else if !reads.shared.iter().rev().take(16).any(|(known, _)| *known == name) {
                reads.shared.push((name, fingerprint_of_sources(sources)));
            }
        });
        self.reader.note_read(self, name, sources.iter().map(|(binding, _)| binding.origin));
    }

    /// A variable, and how many of the subscripts after it were taken before rendering.
    pub(super) fn get_within(&self, name: Name, keys: &[Value]) -> Result<(Value, usize)> {
        let sources = self.sources_of(name);
        // Hosts differ in their facts and results, but seldom in the one entry that is read.
        if let Some(Data::Str(key)) = keys.first().map(|key| &key.data).filter(|_| self.varies(name))
            && let Some(entry) = plain_entry(&sources, key)
        {
            self.note_read(name, Some(key), &sources);
            return Ok((entry, 1));
        }
        self.note_read(name, None, &sources);
        if let [(binding, None)] = &sources[..] {
            let (inner, taken) = self.descend(name, &binding.value, keys);
            return Ok((self.render_binding(name, binding, &inner)?, taken));
        }
        Ok((self.combine(name, &sources)?, 0))
    }

    fn descend(&self, name: Name, value: &Value, keys: &[Value]) -> (Value, usize) {
        if name == NAMES.ansible_facts
            && let Some(key) = keys.first().and_then(Value::as_str)
            && value.as_map().is_some_and(|facts| facts.rest().is_some() && !facts.contains_key(key))
            && let Some(fact) = self.facts.and_then(|facts| facts.usual(key))
        {
            return (fact, 1);
        }
        let (mut value, mut marks, mut taken) = (value, Marks::empty(), 0);
        while value.needs_rendering() && self.semantics().has(LAZY_CONTAINERS) {
            let inner = keys.get(taken).and_then(|key| match &value.data {
                Data::Map(map) => map.get(key),
                Data::List(list) => list.get(usize::try_from(key.as_int()?).ok()?),
                _ => None,
            });
            let Some(inner) = inner else { break };
            (marks, value, taken) = (marks | value.marks.spreading(), inner, taken + 1);
        }
        (value.clone().marked(marks), taken)
    }

    /// The value of uncertain or merging definitions, from the lowest up.
    fn combine(&self, name: Name, sources: &Effective) -> Result<Value> {
        let certain = sources.iter().position(|(_, condition)| condition.is_none()).unwrap_or(sources.len());
        let below = match sources[certain..]
            .iter()
            .rev()
            .map(|(binding, _)| binding.value.as_ref().clone())
            .reduce(|low, high| low.merged(&high))
        {
            Some(merged) => self.render_binding(name, &sources[certain].0, &merged),
            None => Ok(Undefined::variable(name.as_str()).into()),
        };
        sources[..certain].iter().rev().fold(below, |below, (binding, condition)| {
            let Some(condition) = condition else { return below };
            match (self.render_binding(name, binding, &binding.value), below) {
                (Ok(value), Ok(below)) => Ok(Value::join(condition, &value, &below)),
                (Err(error), _) | (_, Err(error)) if error.is_limit() => Err(error),
                _ => Ok(condition.vague_or_undefined().into()),
            }
        })
    }

    fn render_binding(&self, name: Name, binding: &Binding, value: &Value) -> Result<Value> {
        if !value.needs_rendering() {
            return Ok(value.clone());
        }
        let through = |undefined: &Arc<Undefined>| {
            let mut undefined = (**undefined).clone();
            undefined.through.push((name, binding.origin));
            Arc::new(undefined)
        };
        match self.render(value) {
            Ok(rendered) => Ok(rendered.as_undefined().map(|undefined| through(undefined).into()).unwrap_or(rendered)),
            Err(error) => match error.undefined() {
                Some(_) if self.is_foreign && !self.semantics().has(LAZY_CONTAINERS) => {
                    Ok(self.render_leniently(value))
                }
                Some(undefined) if self.semantics().has(NESTED_UNDEFINED) => Ok(through(undefined).into()),
                Some(undefined) => Err(through(undefined).into()),
                None => Err(error.at(binding.origin)),
            },
        }
    }
}

fn is_template(sources: &Effective) -> bool {
    matches!(&sources[..], [(binding, None)] if binding.value.needs_rendering())
}

/// An entry of a map that certainly is the variable, and holds no template.
fn plain_entry(sources: &Effective, key: &str) -> Option<Value> {
    let [(Binding { value, .. }, None)] = &sources[..] else { return None };
    // Before 2.19 one unsafe entry makes unsafe whatever reads any other.
    let is_uniform = value.marks.contains(Marks::UNSAFE) || !value.holds(Marks::UNSAFE | Marks::TEMPLATE);
    value.get(key).filter(|_| is_uniform)
}

fn fingerprint_of_sources(sources: &Effective) -> u64 {
    sources.iter().fold(0, |running, (binding, condition)| {
        let condition = condition.as_ref().map(|condition| Value::from(condition.clone()).fingerprint());
        fingerprint_of((running, binding.value.fingerprint(), binding.origin, condition))
    })
}
