//! One of the two runs, and what is known about its steps.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::values::digest;
use crate::diagnostic::Diagnostic;
use crate::explain::{Explainer, Site};
use crate::inventory::HostId;
use crate::playbook::Task;
use crate::source::Span;
use crate::template::Engine;
use crate::trace::{Frame, Outcome, Step, TaskPath};
use crate::value::{fingerprint_of, mix};
use crate::vars::View;

/// How many ways there are to recognise a task.
pub(super) const LABELS: usize = 8;
/// The first ones, which hold only within one play.
const LABELS_IN_PLAY: usize = 5;

/// What a task is recognised by, from the most exact to the least. A task may lack the later ones.
pub(super) type Labels = [Option<u64>; LABELS];

pub struct Side<'a> {
    pub(super) explainer: Explainer<'a>,
    pub(super) engine: &'a Engine,
    pub(super) findings: &'a [Diagnostic],
    is_base: bool,
    /// By step.
    pub(super) labels: Vec<Labels>,
    sites: OnceCell<FxHashMap<(usize, u64), Vec<usize>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    /// The file and line are those of the base.
    pub at_base: bool,
}

/// A step as one host takes it.
#[derive(Clone, Copy)]
pub(super) struct Taken<'s, 'a> {
    pub side: &'s Side<'a>,
    pub step: &'a Step,
    pub host: HostId,
    pub outcome: &'a Outcome,
}

impl<'a> Side<'a> {
    /// The run must have kept its calls.
    pub fn new(explainer: Explainer<'a>, engine: &'a Engine, findings: &'a [Diagnostic], is_base: bool) -> Self {
        let labels = explainer.trace.steps.iter().map(|step| labels(&step.task, &step.frame)).collect();
        Self { explainer, engine, findings, is_base, labels, sites: OnceCell::new() }
    }

    /// Its position in a [`super::Both`].
    pub(super) fn index(&self) -> usize {
        usize::from(!self.is_base)
    }

    pub(super) fn locate(&self, span: Span) -> Option<Location> {
        let file = (!span.is_nowhere()).then(|| self.engine.sources().get(span.file).name.clone())?;
        Some(Location { file, line: span.line, at_base: self.is_base })
    }

    pub(super) fn taken(&self, step: &'a Step, host: HostId) -> Option<Taken<'_, 'a>> {
        step.outcome_of(host).map(|outcome| Taken { side: self, step, host, outcome })
    }

    /// Where the other side's task stands on this one, whether the run comes there or not.
    pub(super) fn sites_like(&self, step: &Step) -> Vec<&Site<'a>> {
        let all = self.explainer.all_sites();
        let keys = |labels: Labels| labels.into_iter().enumerate().filter_map(|(rank, label)| Some((rank, label?)));
        let sites = self.sites.get_or_init(|| {
            let keyed = all
                .iter()
                .enumerate()
                .flat_map(|(index, site)| keys(labels(&site.task, &site.frame)).map(move |key| (key, index)));
            keyed.into_group_map().into_iter().collect()
        });
        // Outside its own play, a namesake says nothing about why a task is not reached.
        let found = keys(labels(&step.task, &step.frame)).take(LABELS_IN_PLAY).find_map(|key| sites.get(&key));
        found.into_iter().flatten().map(|index| &all[*index]).collect()
    }
}

impl<'s> Taken<'s, '_> {
    /// With the first item of a loop.
    pub fn view(&self) -> View<'s> {
        let view = self.side.explainer.view(self.step, self.host, self.outcome);
        let locals = self.outcome.items.first().into_iter().flat_map(|item| &item.locals);
        locals.for_each(|(name, value)| view.set_local(*name, value.clone()));
        view
    }

    /// It only steers the run or loads variables, so it matters through the other steps, unless it fails.
    pub fn is_plumbing(&self) -> bool {
        let task = &self.step.task;
        self.step.is_implicit()
            || task.is_include()
            || matches!(task.module.as_str(), "include_vars" | "validate_argument_spec")
    }
}

/// Equal for tasks whose module, arguments and loop are written alike.
pub(super) fn body(task: &Task) -> u64 {
    let more = task.templated_args.iter().chain(task.repeat.as_ref().map(|repeat| &repeat.source));
    let arguments = digest(&super::arguments::canonical(&task.args.value));
    fingerprint_of((&task.module, arguments, more.map(|field| digest(&field.value)).collect_vec()))
}

fn labels(task: &Task, frame: &Frame) -> Labels {
    let TaskPath { play, is_handler, task: name, chain } = TaskPath::new(task, frame);
    let (role, body) = (frame.role().map(|used| &used.role.name), body(task));
    let is_named = task.name.is_some();
    let in_place = fingerprint_of((&play, is_handler, chain, &name, body));
    [
        Some(frame.conditions(task).map(|condition| digest(&condition.value)).fold(in_place, mix)),
        Some(in_place),
        Some(fingerprint_of((&play, is_handler, role, &name, body))),
        is_named.then(|| fingerprint_of((&play, is_handler, role, &name))),
        Some(fingerprint_of((&play, is_handler, body))),
        Some(fingerprint_of((is_handler, role, &name, &task.module, (!is_named).then_some(&play)))),
        Some(fingerprint_of((is_handler, body))),
        task.args.value.get("dest").map(|destination| fingerprint_of((&task.module, digest(&destination)))),
    ]
}
