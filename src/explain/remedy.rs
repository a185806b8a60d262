//! What would have to change for a task to run.

use std::collections::VecDeque;

use arcstr::ArcStr;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::conditions::concealed;
use super::wishes::{Wish, wishes};
use super::{Explainer, Reach, Site, Verdict};
use crate::exec;
use crate::inventory::HostId;
use crate::playbook::Field;
use crate::source::Span;
use crate::template::Explanation;
use crate::trace::{Outcome, Skip, Status, Step};
use crate::value::{Name, Undefined, UndefinedKind, Value, fingerprint_of};
use crate::vars::View;

/// The sets of changes that one search tries.
const MOST_TRIES: usize = 150;

#[derive(Clone, Debug)]
pub struct Remedy {
    /// All of them together.
    pub changes: Vec<Change>,
    pub proof: Proof,
}

/// A `variable` is an expression, as the condition has it.
#[derive(Clone, Debug)]
pub enum Change {
    Set {
        variable: String,
        value: Value,
        as_on: Option<ArcStr>,
    },
    Define(String),
    Undefine(String),
    /// A list or text has the item in it, or lacks it.
    Hold {
        variable: String,
        item: Value,
        wanted: bool,
    },
    Join(ArcStr),
    Tags(Vec<String>),
    SkipTags(Vec<String>),
    NoStartAtTask,
    NoLimit,
    /// The task at this place does not fail.
    NoFailure(Span),
    /// The task at this place reports a change.
    Changed(Span),
}

/// How a remedy was checked, and what came of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// The step was simulated again.
    Step(Status),
    /// The false condition was evaluated again, and holds. The rest may need what earlier skipped tasks set.
    Conditions,
    /// The run was simulated again. Nothing, if the task is still not reached.
    Run(Option<Status>),
    Unchecked,
}

impl<'a> Explainer<'a> {
    pub(super) fn remedy(&self, site: &Site<'a>, verdict: &Verdict<'a>, host: HostId) -> Option<Remedy> {
        let (step, outcome) = match verdict {
            Verdict::Reached(reasons) => (reasons.step, reasons.outcome),
            Verdict::NotReached(obstacle) => return self.way_around(site, obstacle, host),
        };
        let view = self.view(step, host, outcome);
        let wishes = self.search(step, outcome, &view)?;
        let status = view.with_locals(&locals(&wishes, &view), || exec::retry(&self.run, step, &view).status);
        let proof = match (outcome.status, status) {
            (Status::Skipped, Status::Ran | Status::Maybe) | (_, Status::Ran) => Proof::Step(status),
            (Status::Skipped, Status::Failed) if step.task.module == "fail" => Proof::Step(status),
            (Status::Skipped, _) if !matches!(outcome.skip, Some(Skip::NoItems)) => Proof::Conditions,
            _ => return None,
        };
        Some(Remedy { changes: changes(step, &wishes), proof })
    }

    /// The fewest changes to variables that get a step past its loop, its conditions and the name that it lacks.
    pub(super) fn search(&self, step: &Step, outcome: &Outcome, view: &View) -> Option<Vec<Wish>> {
        let item = outcome.items.first().map_or(&[][..], |item| &item.locals);
        let start = match (outcome.status, outcome.failure.as_ref().and_then(|failure| failure.error.undefined())) {
            (Status::Ran, _) | (Status::Failed, None) => return None,
            (Status::Failed, Some(undefined)) => {
                vec![self.supply(undefined, view).next().or_else(|| define(undefined))?]
            }
            _ => Vec::new(),
        };
        let (mut pending, mut seen) = (VecDeque::from([start]), FxHashSet::default());
        for _ in 0..MOST_TRIES {
            let wished = pending.pop_front()?;
            let next = view.with_locals(item, || {
                view.with_locals(&locals(&wished, view), || self.next_wishes(step, outcome, view))
            });
            let Some(next) = next else { return (!wished.is_empty()).then_some(wished) };
            for wish in next {
                let is_other = |other: &&Wish| (other.name, &other.keys) != (wish.name, &wish.keys);
                let more = wished.iter().filter(is_other).cloned().chain([wish.clone()]).collect_vec();
                let each = more.iter().map(|wish| fingerprint_of((wish.name, &wish.keys, wish.value.fingerprint())));
                if seen.insert(each.sorted().collect_vec()) {
                    pending.push_back(more);
                }
            }
        }
        None
    }

    /// Guesses for the first thing that stands in the way. Nothing, if nothing does.
    fn next_wishes(&self, step: &Step, outcome: &Outcome, view: &View) -> Option<Vec<Wish>> {
        let source = step.task.repeat.as_ref().map(|repeat| &repeat.source.value);
        let source = source.filter(|_| matches!(outcome.skip, Some(Skip::NoItems)));
        if let Some(source) = source.filter(|source| !view.finish(source).is_ok_and(|items| items.truth().is_true())) {
            let tree = view.engine().explain_template(source, view);
            return Some(tree.iter().flat_map(|tree| self.guesses(tree, true, view)).collect());
        }
        let conditions = step.frame.conditions(&step.task);
        let open = conditions.filter(|field| !view.condition(&field.value).is_ok_and(|truth| truth.is_true()));
        let mut trees = open.map(|field| (field, view.engine().explain(&field.value, view)));
        let (_, tree) = trees.find(|(field, tree)| !self.waits_for_neighbours(field, tree, step, outcome))?;
        Some(self.guesses(&tree, false, view))
    }

    /// An inherited condition skips the tasks before this one too, so what they would set is not asked of the user.
    fn waits_for_neighbours(&self, field: &Field, tree: &Explanation, step: &Step, outcome: &Outcome) -> bool {
        let Some(Skip::Condition(false_one)) = &outcome.skip else { return false };
        let is_inherited = !step.task.keywords.when.iter().any(|own| own.span == false_one.span);
        let mut setters = undefined_in(tree).filter_map(own_variable).flat_map(|name| self.elsewhere(name, step.time));
        is_inherited && field.span != false_one.span && setters.any(|one| one.reach == Reach::Skipped)
    }

    /// A value that the project gives the variable somewhere else is tried before any that is made up.
    fn guesses(&self, tree: &Explanation, is_list: bool, view: &View) -> Vec<Wish> {
        undefined_in(tree).flat_map(|undefined| self.supply(undefined, view)).chain(wishes(tree, is_list)).collect()
    }

    fn supply(&self, undefined: &Undefined, view: &View) -> impl Iterator<Item = Wish> {
        let name = own_variable(undefined);
        let elsewhere = name.into_iter().flat_map(|name| self.elsewhere(name, view.time));
        elsewhere.filter_map(move |one| {
            let (name, value) = (name?, one.value(name?, view)?);
            let change =
                Change::Set { variable: name.as_str().into(), value: value.clone(), as_on: one.hosts.first().cloned() };
            Some(Wish { name, keys: Vec::new(), value, change })
        })
    }
}

fn undefined_in(tree: &Explanation) -> impl Iterator<Item = &Undefined> {
    tree.nodes().into_iter().filter_map(|node| Some(&**node.result()?.as_undefined()?))
}

fn own_variable(undefined: &Undefined) -> Option<Name> {
    (undefined.kind == UndefinedKind::Variable && undefined.host.is_none()).then(|| Name::new(&undefined.subject))
}

fn define(undefined: &Undefined) -> Option<Wish> {
    let name = own_variable(undefined)?;
    Some(Wish { name, keys: Vec::new(), value: "example".into(), change: Change::Define(name.as_str().into()) })
}

/// The variables that the wishes change, whole.
pub(super) fn locals(wishes: &[Wish], view: &View) -> Vec<(Name, Value)> {
    let whole = |name: Name| {
        let own = wishes.iter().filter(|wish| wish.name == name);
        (name, own.fold(view.get(name).unwrap_or_default(), |present, wish| wish.applied_to(&present)))
    };
    wishes.iter().map(|wish| wish.name).unique().map(whole).collect()
}

pub(super) fn changes(step: &Step, wishes: &[Wish]) -> Vec<Change> {
    let mut changes = wishes.iter().map(|wish| wish.change.clone()).collect_vec();
    for change in changes.iter_mut().filter(|_| step.is_no_log()) {
        if let Change::Set { value, .. } | Change::Hold { item: value, .. } = change {
            *value = concealed(value.clone());
        }
    }
    changes
}
