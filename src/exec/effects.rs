//! Writes what a step asked for, once all its hosts have taken it.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conditions::{guarded, identified};
use super::execution::{Pending, Request};
use super::runner::Runner;
use super::step::{Reach, Taken};
use crate::definition::Level;
use crate::inventory::HostId;
use crate::modules::{Effect, HiddenFacts, Memory, events_name};
use crate::source::Span;
use crate::trace::Step;
use crate::value::{Map, Marks, Name, Unknown, Value};
use crate::vars::{Facts, Guard, Write};

/// Where and when an effect lands.
pub struct Landing<'a> {
    pub step: &'a Step,
    pub host: HostId,
    /// The host that took the step.
    pub source: HostId,
    pub guard: &'a Guard,
    /// The value may come from another pass or another host than the one simulated.
    is_blurred: bool,
    /// The source's values as other hosts see them, by fingerprint, since a whole play may receive one.
    sent: &'a RefCell<FxHashMap<u64, Value>>,
}

impl Landing<'_> {
    /// A value and this landing's guard, as the host that receives them may see them.
    fn received(&self, value: &Value) -> (Value, Guard) {
        if self.host == self.source {
            return (value.clone(), self.guard.clone());
        }
        let mut sent = self.sent.borrow_mut();
        let value = sent.entry(value.fingerprint()).or_insert_with(|| value.of_host(self.source.0));
        (value.clone(), self.guard.of_host(self.source))
    }
}

impl Runner<'_> {
    pub fn apply(&mut self, step: &Step, taken: &[Taken], reach: Reach) {
        for (index, taken) in taken.iter().enumerate() {
            let bystanders = if index == 0 { &step.bystanders[..] } else { &[] };
            let own = || std::iter::once(taken.host).chain(bystanders.iter().copied());
            let sent = &RefCell::default();
            let landing = |host, guard| Landing {
                step,
                host,
                source: taken.host,
                guard,
                is_blurred: reach == Reach::OnceUncertain || Guard::repeats(guard),
                sent,
            };
            for Pending { request, guard, target } in &taken.execution.pending {
                let Request::Effect(effect) = request else { continue };
                match (effect, target) {
                    (Effect::AddHost { name, groups, variables }, _) => {
                        self.add_host(name, groups, variables, &landing(taken.host, guard))
                    }
                    (Effect::GroupBy { group, parents }, _) => {
                        self.group_by(group, parents, &landing(taken.host, guard))
                    }
                    (_, None) => own().for_each(|host| self.land(effect, &landing(host, guard))),
                    (_, Some(target)) => {
                        for (host, guard) in self.delegates(target, guard) {
                            let is_blurred = target.as_unknown().is_some() || guard.repeats();
                            self.land(
                                effect,
                                &Landing { step, host, source: taken.host, guard: &guard, is_blurred, sent },
                            );
                        }
                    }
                }
            }
            for (memory, guard) in &taken.execution.memories {
                self.remember(memory, &landing(taken.host, guard));
            }
            for (name, span, guard, value) in &taken.execution.projected {
                own().for_each(|host| self.write(*name, value, Level::SetFact, *span, &landing(host, guard)));
            }
            if let Some((name, span)) = step.task.register {
                for (guard, result) in &taken.execution.results {
                    own().for_each(|host| self.write(name, result, Level::SetFact, span, &landing(host, guard)));
                }
            }
        }
    }

    fn remember(&mut self, memory: &Memory, landing: &Landing) {
        let span = landing.step.task.span;
        match memory {
            Memory::Variable(name, value) => self.write(*name, value, Level::SetFact, span, landing),
            Memory::Event(host, event) => {
                let landing = Landing { host: *host, is_blurred: false, ..*landing };
                self.write(events_name(), event, Level::SetFact, span, &landing);
            }
            Memory::ControllerWritten => _ = self.trace.store.controller_written.get_or_insert(self.time),
        }
    }

    /// The host that `delegate_facts` names; if that is unknown, each host that it may be.
    fn delegates(&self, target: &Value, guard: &Guard) -> Vec<(HostId, Guard)> {
        let inventory = &self.trace.inventory;
        match target.as_unknown() {
            Some(unknown) => inventory.hosts().map(|host| (host, guard.and(&identified(unknown, self.time)))).collect(),
            None => inventory.find_host(&target.text()).map(|host| (host, guard.clone())).into_iter().collect(),
        }
    }

    fn land(&mut self, effect: &Effect, landing: &Landing) {
        let task = &landing.step.task;
        match effect {
            Effect::SetFact { facts, unnamed, cacheable } => {
                match unnamed {
                    Some(name) if name.text.is_some() => self.hosts[landing.host].unnamed_facts = Some(name.clone()),
                    Some(name) => self.trace.store.set_opaque(landing.host, self.time, Arc::new(name.vague())),
                    None => {}
                }
                for (name, value) in facts {
                    let written = task.arg_spans.iter().find(|(key, _)| key == name.as_str());
                    self.write(*name, value, Level::SetFact, written.map_or(task.span, |(_, span)| *span), landing);
                }
                if *cacheable {
                    self.add_facts(
                        &Value::map(facts.iter().map(|(name, value)| (name.as_str(), value.clone()))),
                        landing,
                    );
                }
            }
            Effect::IncludeVars(layers) => {
                for (index, layer) in layers.iter().enumerate() {
                    let doubts = layer.guard.conditions().map(|doubt| identified(doubt, (self.time, index)));
                    let guard = guarded(landing.guard, &doubts.collect::<Vec<_>>());
                    let landing = Landing { guard: &guard, is_blurred: false, ..*landing };
                    for (name, definition) in &layer.definitions.names {
                        self.write(*name, &definition.value, Level::IncludeVars, definition.origin, &landing);
                    }
                    if let Some(cause) = &layer.definitions.opaque {
                        self.trace.store.set_opaque(landing.host, self.time, cause.clone());
                    }
                }
            }
            Effect::Facts(facts) => self.add_facts(&facts.clone().marked(Marks::UNSAFE), landing),
            Effect::Unseen(result) => self.add_hidden_facts(result, landing),
            Effect::AddHost { .. } | Effect::GroupBy { .. } => {}
        }
    }

    fn write(&mut self, name: Name, value: &Value, level: Level, origin: Span, landing: &Landing) {
        let doubt = landing.guard.conditions().next().filter(|_| landing.is_blurred);
        let is_constant =
            || landing.step.task.args.value.get(name.as_str()).is_some_and(|written| !written.needs_rendering());
        let value = match doubt {
            Some(doubt) if !is_constant() => Value::from(doubt.vague()).marked(value.deep_marks().spreading()),
            _ => value.clone(),
        };
        let (value, guard) = landing.received(&value);
        self.trace.store.write(landing.host, name, Write { value, level, origin, time: self.time, guard });
    }

    fn add_facts(&mut self, returned: &Value, landing: &Landing) {
        let (store, none) = (&mut self.trace.store, Facts::default());
        let before = store.facts(landing.host, self.time + 1).map_or(&none, |facts| facts);
        let (returned, guard) = landing.received(returned);
        let facts = before.updated(&returned, &guard, landing.step.task.span);
        store.set_facts(landing.host, self.time, Arc::new(facts));
    }

    fn add_hidden_facts(&mut self, result: &Arc<Unknown>, landing: &Landing) {
        let task = &landing.step.task;
        let hidden = self.hidden_facts.entry(task.id).or_insert_with(|| {
            let source = self.loader.module_source(task);
            HiddenFacts::of(&task.module, &task.args.value, source.as_ref().map(|file| file.text.as_str()))
        });
        match hidden.clone() {
            HiddenFacts::None => {}
            HiddenFacts::Unnamed => self.hosts[landing.host].unnamed_facts = Some(result.clone()),
            HiddenFacts::Among(names) => {
                let facts = Unknown::origin(result.cause.clone()).field("ansible_facts");
                for name in names.iter().copied() {
                    if !self
                        .trace
                        .store
                        .writes(landing.host, name, self.time + 1)
                        .any(|write| write.level == Level::Implicit)
                    {
                        let value = Value::from(facts.field(name.as_str())).marked(Marks::UNSAFE);
                        self.write(
                            name,
                            &value,
                            Level::Implicit,
                            task.span,
                            &Landing { is_blurred: false, ..*landing },
                        );
                    }
                }
                if self.trace.store.facts(landing.host, self.time + 1).is_none_or(|facts| !facts.is_open()) {
                    self.add_facts(&Map::with_rest(Default::default(), Some(Arc::new(facts))).into(), landing);
                }
            }
        }
    }
}
