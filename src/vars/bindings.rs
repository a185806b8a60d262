//! Precedence: the definitions of a name, highest first.

use std::borrow::Cow;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use smallvec::SmallVec;

use super::magic::NAMES;
use super::store::Places;
use super::{Guard, GuardedLayer, Time, View};
use crate::definition::{Definition, Level};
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

    fn defined(definition: &'a Definition, level: Level, guard: &'a Guard) -> Self {
        Self { value: Cow::Borrowed(&definition.value), level, origin: definition.origin, guard, written: None }
    }
}

/// The bindings that make up a value, highest first, each with the condition under which it counts.
pub(super) type Effective<'a> = SmallVec<[(Binding<'a>, Option<Arc<Unknown>>); 1]>;

impl<'a> View<'a> {
    /// Every definition of a name, highest first.
    pub fn bindings(&self, name: Name) -> impl Iterator<Item = Binding<'a>> + use<'a> {
        let mut all = SmallVec::<[_; 2]>::new();
        _ = self.visit_bindings(name, |binding| {
            all.push(binding);
            Continue(())
        });
        all.into_iter()
    }

    /// Lets the shared layers in between the host's own definitions.
    fn visit_bindings(&self, name: Name, mut visit: impl FnMut(Binding<'a>) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut shared = &self.shared.layers[..self.reader.layers_up_to(self, name)];
        let mut down_to = |own: Option<Binding<'a>>| {
            while let Some((layer, lower)) = shared.split_last()
                && own.as_ref().is_none_or(|own| own.level < layer.level)
            {
                shared = lower;
                if let Some(definition) = layer.definitions.names.get(&name) {
                    visit(Binding::defined(definition, layer.level, &CERTAIN))?;
                }
            }
            own.map_or(Continue(()), &mut visit)
        };
        let places = self.store.places(name);
        if !places.is_empty() {
            self.visit_own(name, places, &mut |own| down_to(Some(own)))?;
        }
        down_to(None)
    }

    fn visit_own(
        &self,
        name: Name,
        places: Places,
        visit: &mut impl FnMut(Binding<'a>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        if places.contains(Places::LOCALS) {
            let local = self.locals.borrow().iter().rev().find(|(local, _)| *local == name).cloned();
            local.map_or(Continue(()), |(_, value)| visit(Binding::supplied(value, Level::Local, Span::default())))?;
        }
        if places.contains(Places::MAGIC)
            && let Some(value) = self.magic(name)
        {
            visit(Binding::supplied(value, Level::Magic, Span::default()))?;
        }
        if let Some(host) = self.host.filter(|_| places.contains(Places::WRITES)) {
            for level in [Level::SetFact, Level::IncludeVars] {
                for write in self.store.writes(host, name, self.time).filter(|write| write.level == level) {
                    let (value, written) = (Cow::Borrowed(&write.value), Some(write.time));
                    visit(Binding { value, level, origin: write.origin, guard: &write.guard, written })?;
                }
            }
        }
        let in_layers = |layers: &'a [GuardedLayer]| {
            layers.iter().rev().filter_map(move |layer| {
                Some(Binding::defined(layer.definitions.names.get(&name)?, layer.level, &layer.guard))
            })
        };
        in_layers(self.vars_files).try_for_each(&mut *visit)?;
        if places.contains(Places::FACTS) {
            self.fact(name).map_or(Continue(()), &mut *visit)?;
        }
        if let Some(layers) = self.layers.filter(|_| places.contains(Places::LAYERS)) {
            in_layers(&layers.own).try_for_each(&mut *visit)?;
            in_layers(&layers.class.layers).try_for_each(visit)?;
        }
        Continue(())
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

    /// The definitions down to the one that certainly wins under this view's guard.
    pub(super) fn effective(&self, name: Name) -> Effective<'a> {
        let (mut effective, mut assumed) = (Effective::new(), None::<Guard>);
        _ = self.visit_bindings(name, |binding| {
            let holds = match &assumed {
                _ if binding.guard.is_certain() => Truth::True,
                Some(assumed) => assumed.implies(binding.guard),
                None => self.guard.borrow().implies(binding.guard),
            };
            match holds {
                Truth::False => {}
                Truth::Unknown(condition) if effective.len() >= MOST_UNCERTAIN => {
                    let anything = condition.vague_or_undefined();
                    effective.push((Binding::supplied(anything.into(), binding.level, binding.origin), None));
                    return Break(());
                }
                Truth::Unknown(condition) => {
                    // A lower definition counts only where this one did not happen.
                    let so_far = assumed.take().unwrap_or_else(|| self.guard.borrow().clone());
                    assumed = Some(so_far.and(&Arc::new(condition.negation())));
                    effective.push((binding, Some(condition)));
                }
                Truth::True => {
                    let merges = self.semantics().config.merge_hashes
                        && binding.value.as_map().is_some()
                        && binding.level < Level::Magic;
                    effective.push((binding, None));
                    if !merges {
                        return Break(());
                    }
                }
            }
            Continue(())
        });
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
