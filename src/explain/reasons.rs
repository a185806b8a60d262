//! Why a step ends as it does on one host.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::conditions::template_tree;
use super::sites::file_of;
use super::{Condition, Detail, Explainer, Missing, Part};
use crate::inventory::HostId;
use crate::modules::{FailureKind, template};
use crate::playbook::{Action, Field};
use crate::source::Span;
use crate::trace::{FrameKind, Item, Outcome, Skip, Status, Step};
use crate::value::{Cause, Marks, UndefinedKind, Unknown, Value, fingerprint_of, mix};
use crate::vars::View;

#[derive(Clone)]
pub struct Reasons<'a> {
    pub step: &'a Step,
    pub outcome: &'a Outcome,
    /// Those of the includes on the way, then the inherited ones, then the task's own. A loop has its own by item.
    pub conditions: Vec<Rc<Condition>>,
    /// What the loop goes over, if that is empty, unknown or broken.
    pub source: Option<(Span, Part)>,
    pub items: Vec<Items>,
    /// How a dynamic include comes to the name of its file or role, if that is a template.
    pub target: Option<Part>,
    /// The `if` and `for` of a template file that an unknown decides.
    pub branches: Vec<(Span, Arc<Cause>)>,
    pub missing: Vec<Rc<Missing>>,
}

/// The items of a loop that end alike.
#[derive(Clone)]
pub struct Items {
    pub status: Status,
    pub items: Vec<Value>,
    /// With the values of the first item.
    pub conditions: Vec<Rc<Condition>>,
}

impl Reasons<'_> {
    /// The unknowns that decide whether the step runs, the innermost first.
    pub fn doubts(&self) -> Vec<&Arc<Cause>> {
        let of_conditions = self.all_conditions().filter_map(|condition| match &condition.holds {
            Some(Ok(crate::value::Truth::Unknown(unknown))) => Some(unknown),
            _ => None,
        });
        let all = self.outcome.undecided.iter().chain(of_conditions).chain(self.outcome.guard.conditions());
        all.filter(|_| self.outcome.status == Status::Maybe).map(|unknown| &unknown.cause).unique().collect()
    }

    fn all_conditions(&self) -> impl Iterator<Item = &Rc<Condition>> {
        self.conditions.iter().chain(self.items.iter().flat_map(|items| &items.conditions))
    }

    /// Equal for hosts with the same answer. Unless `exactly`, their values may differ.
    pub(super) fn fingerprint(&self, exactly: bool) -> u64 {
        let Outcome { status, ignored, rescued, failure, skip, .. } = self.outcome;
        let failure = failure
            .as_ref()
            .map(|failure| (failure.span, exactly.then_some(&failure.error), failure.error.undefined()));
        let items = self.items.iter().map(|group| {
            let values = group.items.iter().filter(|_| exactly).map(Value::fingerprint);
            values.fold(fingerprint_of((group.status, group.items.len())), mix)
        });
        let skip = skip.as_ref().map(std::mem::discriminant);
        let own = fingerprint_of((status, ignored, rescued, failure, skip, self.doubts(), &self.branches));
        let target = self.target.iter().map(|target| target.fingerprint(exactly));
        self.all_conditions().map(|condition| condition.fingerprint(exactly)).chain(items).chain(target).fold(own, mix)
    }
}

impl<'a> Explainer<'a> {
    /// Nothing, if the host does not take the step.
    pub(super) fn reasons(&self, step: &'a Step, host: HostId) -> Option<Rc<Reasons<'a>>> {
        let mut reasons = self.reasons_for(step, host, self.outcome_index(step, host)?);
        if self.detail == Detail::Full {
            let on_the_way = self.conditions_on_the_way(step, host);
            Rc::make_mut(&mut reasons).conditions.splice(0..0, on_the_way);
        }
        Some(reasons)
    }

    pub(super) fn reasons_for(&self, step: &'a Step, host: HostId, index: u32) -> Rc<Reasons<'a>> {
        let outcome = &step.outcomes[index as usize];
        let table = self.reasons.borrow_mut().entry((step.time, index)).or_default().clone();
        let view = self.view(step, host, outcome);
        view.remember(&table, || Rc::new(self.gather(step, outcome, &view)))
    }

    fn gather(&self, step: &'a Step, outcome: &'a Outcome, view: &View) -> Reasons<'a> {
        let (task, no_log) = (&step.task, step.is_no_log());
        let failure = outcome.failure.as_ref();
        let is_doubtful =
            outcome.status == Status::Maybe && outcome.items.iter().all(|item| item.status == Status::Skipped);
        let source =
            task.repeat.as_ref().map(|repeat| &repeat.source).filter(|_| outcome.items.is_empty() || is_doubtful);
        let source = source.and_then(|source| Some((source.span, template_tree(view, &source.value, no_log)?)));
        let mut conditions = Vec::new();
        if task.repeat.is_none() || matches!(outcome.skip, Some(Skip::Condition(_))) {
            conditions = self.conditions(view, "when", step.frame.conditions(task), no_log);
        }
        if task.repeat.is_none() && !no_log && failure.is_some_and(|failure| failure.kind == FailureKind::Assert) {
            conditions.extend(self.conditions(view, "that", &assertions(step), false));
        }
        let (items, branches) = (self.items(step, outcome, view), self.branches(step, outcome, view));
        let name = match task.action {
            _ if outcome.status == Status::Skipped || task.repeat.is_some() => None,
            Action::IncludeTasks { .. } => file_of(&task.args.value),
            Action::IncludeRole { .. } => task.args.value.get("name"),
            _ => None,
        };
        let target = name.filter(|_| !no_log).and_then(|name| template_tree(view, &name, no_log));
        let reasons = Reasons { step, outcome, conditions, source, items, target, branches, missing: Vec::new() };
        Reasons { missing: self.missing_in(&reasons, view), ..reasons }
    }

    /// A dynamic include's conditions are evaluated at the include, and are not inherited.
    fn conditions_on_the_way(&self, step: &'a Step, host: HostId) -> Vec<Rc<Condition>> {
        let mut conditions = Vec::new();
        for frame in step.frame.ancestors() {
            let FrameKind::Include { time, item, .. } = &frame.kind else { continue };
            let Some(include) = self.trace.step_at(*time) else { continue };
            let Some(outcome) = self.outcome(include, host) else { continue };
            let view = self.view(include, host, outcome);
            item.names.iter().for_each(|(name, definition)| view.set_local(*name, definition.value.clone()));
            conditions.splice(0..0, self.conditions(&view, "when", &include.task.keywords.when, include.is_no_log()));
        }
        conditions
    }

    fn items(&self, step: &Step, outcome: &Outcome, view: &View) -> Vec<Items> {
        let explain = |index: usize, item: &Item| {
            // The trace does not keep what one item sets for the next.
            let carried =
                || Value::from(Unknown { exists: false, ..Unknown::unmodelled("what the earlier items set") });
            let carried = step.task.names_set().into_iter().filter(|_| index > 0).map(|name| (name, carried()));
            let locals = item.locals.iter().cloned().chain(carried).collect_vec();
            view.with_locals(&locals, || {
                self.conditions(view, "when", step.frame.conditions(&step.task), step.is_no_log())
            })
        };
        let mut groups = IndexMap::<_, Items>::new();
        for (index, item) in outcome.items.iter().enumerate() {
            let conditions = (self.detail == Detail::Full).then(|| explain(index, item));
            let shape = conditions.iter().flatten().map(|condition| condition.fingerprint(false)).fold(0, mix);
            let false_at = if let Some(Skip::Condition(field)) = &item.skip { Some(field.span) } else { None };
            let group = groups.entry((item.status, false_at, shape)).or_insert_with(|| Items {
                status: item.status,
                items: Vec::new(),
                conditions: conditions.unwrap_or_else(|| explain(index, item)),
            });
            group.items.extend(item.locals.first().map(|(_, value)| value.clone()));
        }
        groups.into_values().collect()
    }

    fn branches(&self, step: &Step, outcome: &Outcome, view: &View) -> Vec<(Span, Arc<Cause>)> {
        let task = &step.task;
        if self.detail == Detail::Brief || task.module != "template" || outcome.status == Status::Skipped {
            return Vec::new();
        }
        let of_pass = |locals: &[_]| {
            let args = view.with_locals(locals, || view.finish(&task.args.value)).ok()?;
            Some(view.with_locals(locals, || template::open_branches(view, &args)))
        };
        let items = outcome.items.iter().filter(|item| item.status != Status::Skipped).map(|item| &item.locals[..]);
        let passes = items.chain(task.repeat.is_none().then_some(&[][..]));
        passes.filter_map(of_pass).flatten().unique().collect()
    }

    /// What is undefined in all that decides the step; in a true condition, only what is set somewhere else.
    fn missing_in(&self, reasons: &Reasons, view: &View) -> Vec<Rc<Missing>> {
        let is_skipped = reasons.outcome.status == Status::Skipped;
        let trees = reasons.all_conditions().map(|condition| (&condition.tree, !condition.is_true()));
        let trees = trees.chain(reasons.source.iter().map(|(_, tree)| (tree, true)));
        let met = trees.filter(|(_, decides)| *decides || !is_skipped).flat_map(|(tree, decides)| {
            let parts = tree.all().into_iter();
            parts.filter_map(move |part| Some((part.undefined()?, part.absorbed_by.clone(), decides)))
        });
        let failed = reasons.outcome.failure.iter().filter_map(|failure| failure.error.undefined());
        let met = met.chain(failed.map(|undefined| (undefined, None, true)));
        met.filter(|(undefined, ..)| matches!(undefined.kind, UndefinedKind::Variable | UndefinedKind::Key { .. }))
            .unique_by(|(undefined, ..)| (&undefined.kind, &undefined.subject, &undefined.host))
            .map(|(undefined, absorbed_by, decides)| (self.missing(undefined, absorbed_by, view), decides))
            .filter(|(missing, decides)| *decides || !missing.elsewhere.is_empty())
            .map(|(missing, _)| Rc::new(missing))
            .collect()
    }
}

/// The entries of an `assert` task's `that`.
fn assertions(step: &Step) -> Vec<Field> {
    let (task, that) = (&step.task, step.task.args.value.get("that").unwrap_or_default());
    let span = task.arg_spans.iter().find(|(name, _)| name == "that").map_or(task.span, |(_, span)| *span);
    let entries = that.one_or_many();
    entries.iter().map(|entry| Field { value: entry.clone().marked(that.marks & Marks::SECRET), span }).collect()
}
