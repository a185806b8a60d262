//! The unknowns that leave the most steps `maybe`, each with the input that would settle it.

use std::cmp::Reverse;
use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::Explainer;
use super::examples::{Selectors, example_of, is_remembered, usual_profile_has};
use crate::inventory::HostId;
use crate::source::Span;
use crate::trace::{Outcome, Status, Step};
use crate::value::{Cause, CauseKind, Unknown};

/// One thing that a user can give.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Profile,
    FreshMachine,
    Fact(String),
    /// With the stub's selectors.
    Result(Selectors),
    Environment(ArcStr),
    Lookup(ArcStr),
    Prompt(ArcStr),
    PythonPlugins,
    VaultPassword,
    File(ArcStr),
}

pub struct Need {
    pub input: Input,
    /// The first unknown that it settles.
    pub cause: Arc<Cause>,
    /// The steps, counted for each host, that wait for it.
    pub steps: usize,
    /// For a fact or a result: a likely value, with the keys that conditions read.
    pub example: Json,
    /// A stub that has these selectors already, and would hide a second one.
    pub extends: Option<Span>,
}

/// The hosts of a step that are undecided for the same reasons.
struct Doubt<'a> {
    step: &'a Step,
    outcome: &'a Outcome,
    first_host: HostId,
    hosts: usize,
}

#[derive(Default)]
struct Tally<'a> {
    /// A step that waits for several inputs is shared among them.
    score: f64,
    steps: usize,
    doubts: Vec<(&'a Doubt<'a>, &'a Arc<Unknown>)>,
}

impl<'a> Doubt<'a> {
    fn unknowns(&self) -> impl Iterator<Item = &'a Arc<Unknown>> {
        let Outcome { undecided, runs_if, guard, .. } = self.outcome;
        undecided.iter().chain(runs_if.conditions()).chain(guard.conditions())
    }
}

impl<'a> Explainer<'a> {
    /// The inputs that decide the most, of those that `is_open` accepts.
    pub fn needs(&self, most: usize, is_open: impl Fn(&Input) -> bool) -> Vec<Need> {
        let doubts = self.doubts();
        if doubts.is_empty() {
            return Vec::new();
        }
        let mut inputs = FxHashMap::<&Cause, Option<Input>>::default();
        let mut tallies = IndexMap::<Input, Tally>::new();
        let selectors = Selectors::of_tasks(self.trace);
        for doubt in &doubts {
            let waits = doubt.unknowns().filter_map(|unknown| {
                let input = inputs.entry(&unknown.cause).or_insert_with(|| self.input_for(&unknown.cause, &selectors));
                Some((input.clone().filter(&is_open)?, unknown))
            });
            let waits = waits.into_group_map_by(|(input, _)| input.clone());
            let share = doubt.hosts as f64 / waits.len() as f64;
            for (input, unknowns) in waits {
                let tally = tallies.entry(input).or_default();
                (tally.score, tally.steps) = (tally.score + share, tally.steps + doubt.hosts);
                tally.doubts.extend(unknowns.into_iter().map(|(_, unknown)| (doubt, unknown)));
            }
        }
        let best = tallies.into_iter().sorted_by_cached_key(|(input, tally)| {
            (Reverse(tally.score.round() as usize), tally.doubts[0].0.step.time, format!("{input:?}"))
        });
        let needs = best.take(most).map(|(input, tally)| {
            let read = self.keys_read(&tally).into_iter();
            let own = read.filter(|unknown| self.input_for(&unknown.cause, &selectors).as_ref() == Some(&input));
            let example = example_of(&own.collect_vec());
            let extends = if let Input::Result(selectors) = &input { self.stub_with(selectors) } else { None };
            Need { extends, cause: tally.doubts[0].1.cause.clone(), steps: tally.steps, example, input }
        });
        needs.sorted_by_key(|need| Reverse(need.steps)).collect()
    }

    fn doubts(&self) -> Vec<Doubt<'a>> {
        let mut doubts = Vec::new();
        for step in self.trace.steps.iter().filter(|step| !step.is_implicit()) {
            let mut by_outcome = IndexMap::<u32, Doubt>::new();
            for (host, index) in &step.hosts {
                let outcome = &step.outcomes[*index as usize];
                if outcome.status == Status::Maybe {
                    by_outcome.entry(*index).or_insert(Doubt { step, outcome, first_host: *host, hosts: 0 }).hosts += 1;
                }
            }
            doubts.extend(by_outcome.into_values());
        }
        doubts
    }

    /// Nothing, if no input settles it.
    fn input_for(&self, cause: &Cause, selectors: &FxHashMap<Span, Selectors>) -> Option<Input> {
        let name = cause.name.clone();
        Some(match cause.kind {
            CauseKind::Fact => {
                let stubs = self.run.stubs;
                let lacks_profile = stubs.named_facts.is_empty() && stubs.supplied_facts.is_empty();
                match super::examples::keys_of(cause).next() {
                    Some(fact) if !(lacks_profile && usual_profile_has(fact)) => Input::Fact(fact.into()),
                    _ => lacks_profile.then_some(Input::Profile)?,
                }
            }
            CauseKind::Result if self.may_be_fresh() && is_remembered(cause) => Input::FreshMachine,
            CauseKind::Result => {
                // Whether things change, and what there is to report on, is a matter of the machine more than of one task.
                let own = selectors.get(&cause.span)?;
                let reports = matches!(name.as_str(), "find" | "service_facts" | "package_facts");
                let is_general = (reports || cause.own_path() == ".changed") && self.stub_with(own).is_none();
                Input::Result(if is_general { Selectors::of_module(&name) } else { own.clone() })
            }
            CauseKind::Environment if name.starts_with("ansible_") => return None,
            CauseKind::Environment => Input::Environment(name),
            CauseKind::Lookup => Input::Lookup(name),
            CauseKind::Plugin => Input::PythonPlugins,
            CauseKind::Vault => Input::VaultPassword,
            CauseKind::File => Input::File(name),
            CauseKind::Runtime => {
                let mut prompts = self.trace.plays.iter().flat_map(|run| &run.play.vars_prompt);
                prompts.any(|prompt| prompt.name.as_str() == name).then_some(Input::Prompt(name))?
            }
            CauseKind::Unmodelled => return None,
        })
    }

    fn may_be_fresh(&self) -> bool {
        !self.run.stubs.fresh_machine && self.run.stubs.log.is_none()
    }

    fn stub_with(&self, Selectors { task, module, register }: &Selectors) -> Option<Span> {
        let mut stubs = self.run.stubs.results.iter();
        stubs.find(|it| (&it.task, &it.module, &it.register) == (task, module, register)).map(|stub| stub.span)
    }

    /// A condition names only its first unknown, so the conditions are opened for the others.
    fn keys_read(&self, tally: &Tally) -> Vec<Arc<Unknown>> {
        let mut read = Vec::new();
        for (doubt, _) in tally.doubts.iter().unique_by(|(doubt, _)| doubt.step.task.span) {
            let Doubt { step, outcome, first_host, .. } = **doubt;
            let view = self.view(step, first_host, outcome);
            let item = outcome.items.iter().find(|item| item.status == Status::Maybe);
            item.into_iter().flat_map(|item| &item.locals).for_each(|(name, it)| view.set_local(*name, it.clone()));
            for condition in self.conditions(&view, "when", step.frame.conditions(&step.task), false) {
                // Operands come before what is made of them, since they have the kind of the key itself.
                let parts = condition.tree.all().into_iter().rev();
                read.extend(parts.filter_map(|part| part.value.as_ref()?.as_ref().ok()?.as_unknown().cloned()));
            }
        }
        read.extend(tally.doubts.iter().map(|(_, unknown)| Arc::new(unknown.vague())));
        read.into_iter().unique_by(|unknown| unknown.cause.clone()).collect()
    }
}
