//! Precedence: the definitions of a name, highest first.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use smallvec::SmallVec;

use super::magic::NAMES;
use super::{Guard, GuardedLayer, Time, View};
use crate::definition::Level;
use crate::source::Span;
use crate::value::{Entries, Name, Truth, Unknown, Value};

/// Past this many uncertain definitions of a name, nothing is said about its value.
const MOST_UNCERTAIN: usize = 24;

#[derive(Clone, Debug)]
pub struct Binding<'a> {
    /// Not yet rendered.
    pub value: Cow<'a, Value>,
    pub level: Level,
    pub origin: Span,
    pub guard: &'a Guard,
    /// The time of the step that wrote it.
    pub written: Option<Time>,
}

static CERTAIN: Guard = Guard::CERTAIN;

impl<'a> Binding<'a> {
    fn supplied(value: Value, level: Level, origin: Span) -> Self {
        Self { value: Cow::Owned(value), level, origin, guard: &CERTAIN, written: None }
    }

    fn in_layers(layers: &'a [GuardedLayer], name: Name) -> impl Iterator<Item = Self> {
        layers.iter().rev().filter_map(move |layer| {
            let definition = layer.definitions.names.get(&name)?;
            let value = Cow::Borrowed(&definition.value);
            Some(Self { value, level: layer.level, origin: definition.origin, guard: &layer.guard, written: None })
        })
    }
}

/// The bindings that make up a value, highest first, each with the condition under which it counts.
pub(super) type Effective<'a> = SmallVec<[(Binding<'a>, Option<Arc<Unknown>>); 1]>;

impl<'a> View<'a> {
    /// Every definition of a name, highest first.
    pub fn bindings(&self, name: Name) -> impl Iterator<Item = Binding<'a>> {
        self.host_bindings(name).merge_by(self.shared_bindings(name), |own, shared| own.level >= shared.level)
    }

    pub(super) fn shared_bindings(&self, name: Name) -> impl Iterator<Item = Binding<'a>> + use<'a> {
        let layers = &self.shared.layers[..self.reader.layers_up_to(self, name)];
        layers.iter().rev().filter_map(move |layer| {
            let definition = layer.definitions.names.get(&name)?;
            let value = Cow::Borrowed(&definition.value);
            Some(Binding { value, level: layer.level, origin: definition.origin, guard: &CERTAIN, written: None })
        })
    }

    fn host_bindings(&self, name: Name) -> impl Iterator<Item = Binding<'a>> {
        let (store, time) = (self.store, self.time);
        let local = self.locals.borrow().iter().rev().find(|(local, _)| *local == name).map(|(_, value)| value.clone());
        let top = local.map(|value| (value, Level::Local)).or_else(|| Some((self.magic(name)?, Level::Magic)));
        let writes = self.host.into_iter().flat_map(move |host| store.writes(host, name, time));
        let written = [Level::SetFact, Level::IncludeVars].into_iter().flat_map(move |level| {
            writes.clone().filter(move |write| write.level == level).map(move |write| {
                let value = Cow::Borrowed(&write.value);
                Binding { value, level, origin: write.origin, guard: &write.guard, written: Some(write.time) }
            })
        });
        let inventory = self.layers.into_iter().flat_map(|layers| [&layers.own, &layers.class.layers]);
        (top.map(|(value, level)| Binding::supplied(value, level, Span::default())).into_iter())
            .chain(written)
            .chain(Binding::in_layers(self.vars_files, name))
            .chain(std::iter::once_with(move || self.fact(name)).flatten())
            .chain(inventory.flat_map(move |layers| Binding::in_layers(layers, name)))
    }

    fn fact(&self, name: Name) -> Option<Binding<'a>> {
        let value = match self.facts {
            _ if name == NAMES.ansible_facts => {
                self.host.map(|_| self.facts.map_or_else(|| Entries::default().into(), |facts| facts.namespaced()))
            }
            Some(facts) if self.reader.injects_facts || name.as_str() == "ansible_local" => {
                facts.variable(name.as_str())
            }
            _ => None,
        };
        Some(Binding::supplied(value?, Level::Facts, self.facts.map(|facts| facts.origin).unwrap_or_default()))
    }

    /// Cuts `bindings` off below the one that certainly wins under this view's guard.
    pub(super) fn effective(&self, bindings: impl Iterator<Item = Binding<'a>>) -> Effective<'a> {
        let (mut effective, mut assumed) = (Effective::new(), None::<Guard>);
        for binding in bindings {
            let holds = match &assumed {
                _ if binding.guard.is_certain() => Truth::True,
                Some(assumed) => assumed.implies(binding.guard),
                None => self.guard.borrow().implies(binding.guard),
            };
            match holds {
                Truth::False => {}
                Truth::Unknown(condition) if effective.len() >= MOST_UNCERTAIN => {
                    let anything = Unknown { exists: false, ..Unknown::caused_by(condition.cause.clone()) };
                    effective.push((Binding::supplied(anything.into(), binding.level, binding.origin), None));
                    break;
                }
                Truth::Unknown(condition) => {
                    // A lower definition counts only where this one did not happen.
                    let so_far = assumed.unwrap_or_else(|| self.guard.borrow().clone());
                    assumed = Some(so_far.and(&Arc::new(condition.negation())));
                    effective.push((binding, Some(condition)));
                }
                Truth::True => {
                    let merges = self.semantics().config.merge_hashes
                        && binding.value.as_map().is_some()
                        && binding.level < Level::Magic;
                    effective.push((binding, None));
                    if !merges {
                        break;
                    }
                }
            }
        }
        effective
    }

    /// What stands for a name that nothing certainly defines.
    pub(super) fn fallback(&self, name: Name) -> Option<Binding<'a>> {
        if !self.is_foreign
            && let Some(synonym) = NAMES.synonym(name)
        {
            let address = || self.host_name().filter(|_| NAMES.is_address(name));
            let found = self.bindings(synonym).next();
            let found = found.or_else(|| Some(Binding::supplied(address()?.into(), Level::Implicit, Span::default())));
            if found.is_some() {
                return found;
            }
        }
        if let Some(fact) = self.hidden_fact(name) {
            return Some(fact);
        }
        let fact = self.facts.filter(|_| self.reader.injects_facts).and_then(|facts| facts.possible(name.as_str()));
        let hidden = || Some(self.opaque()?.field(name.as_str()).into());
        Some(Binding::supplied(fact.or_else(hidden)?, Level::Implicit, Span::default()))
    }

    /// A fact that a module without a model may have set.
    pub(super) fn hidden_fact(&self, name: Name) -> Option<Binding<'a>> {
        let write = self.store.writes(self.host?, name, self.time).find(|write| write.level == Level::Implicit)?;
        Some(Binding::supplied(write.value.clone(), write.level, write.origin))
    }

    /// Why there may be variables whose names are unknown.
    pub(super) fn opaque(&self) -> Option<&'a Arc<Unknown>> {
        let own = || {
            let inventory = self.layers.into_iter().flat_map(|layers| layers.own.iter().chain(&layers.class.layers));
            let in_layer = inventory.chain(self.vars_files).find_map(|layer| layer.definitions.opaque.as_ref());
            in_layer.or_else(|| self.store.opaque(self.host?, self.time))
        };
        self.shared.opaque.as_ref().or_else(|| self.store.any_opaque().then(own).flatten())
    }
}
