//! One task on one host, with nothing written yet. Hosts that read the same share one execution.

use std::sync::Arc;

use arcstr::ArcStr;

use super::Options;
use super::conditions::{self, Verdict};
use super::loops::{self, Source};
use super::pass::Pass;
use crate::load::Loader;
use crate::modules::{Effect, Failure, Memory, Returned};
use crate::playbook::{Keyword, Task};
use crate::semantics::running::{
    LOOP_BEFORE_CONDITION, LOOP_RESULT_HAS_SKIPPED, SKIPPED_PASSES_REGISTER, UNIFIED_RESULTS,
};
use crate::trace::{Frame, Item, Outcome, Skip, Status};
use crate::value::{Marks, Name, Truth, Unknown, Value};
use crate::vars::{Guard, View};

/// What is the same for all hosts of a step.
pub struct Site<'a> {
    pub task: &'a Task,
    pub frame: &'a Frame,
    pub loader: &'a Loader,
    pub options: &'a Options,
    /// A failure here would go to a `rescue`.
    pub is_rescued: bool,
}

#[derive(Clone, Debug)]
pub enum Request {
    Effect(Effect),
    /// With the include's rendered arguments and its loop's variables.
    Include(Value, Vec<(Name, Value)>),
}

/// Something that a pass asks for, if its guard holds.
#[derive(Clone, Debug)]
pub struct Pending {
    pub request: Request,
    pub guard: Guard,
    /// The host that `delegate_facts` gives the facts to.
    pub target: Option<Value>,
}

pub struct Execution {
    pub outcome: Outcome,
    /// What `register` gets, under each guard.
    pub results: Vec<(Guard, Value)>,
    pub pending: Vec<Pending>,
    pub memories: Vec<(Memory, Guard)>,
    /// Why it may fail without being ignored, though that is not certain.
    pub may_fail: Option<Arc<Unknown>>,
    /// The guard under which `outcome.notifies` are sent.
    pub notifies_if: Guard,
    /// What it would notify if it reported a change.
    pub unsent: Vec<ArcStr>,
}

impl Site<'_> {
    /// The conditions of a task without a loop, which are judged apart so that the rest is shared more widely.
    pub fn verdict<'s>(&'s self, view: &View) -> Option<Verdict<'s>> {
        self.task.repeat.is_none().then(|| self.conditions(view, 0))
    }

    pub fn conditions<'s>(&'s self, view: &View, pass: usize) -> Verdict<'s> {
        match self.early_delegate(view) {
            Err(failure) => Verdict::Broken(failure),
            Ok(()) => self.as_logged(view, conditions::evaluate(view, self.frame.conditions(self.task), pass), pass),
        }
    }

    pub fn execute(&self, view: &View, verdict: Option<Verdict>) -> Execution {
        let mut execution = match verdict {
            Some(verdict) => self.single(view, self.pass(view, verdict, 0, &[])),
            None => self.repeated(view),
        };
        view.clear_locals();
        let outcome = &mut execution.outcome;
        if let Some(doubt) = outcome.guard.conditions().next().filter(|_| outcome.status != Status::Skipped) {
            outcome.undecided.get_or_insert_with(|| doubt.clone());
            outcome.status = Status::Maybe;
        }
        if outcome.status == Status::Maybe && outcome.failure.is_some() && !outcome.ignored {
            execution.may_fail = outcome.undecided.clone();
        }
        outcome.ignored &= outcome.status == Status::Failed;
        outcome.rescued = outcome.status == Status::Failed && !outcome.ignored && self.is_rescued;
        execution
    }

    fn single(&self, view: &View, pass: Pass) -> Execution {
        let mut execution = self.blank(view, pass.status);
        execution.outcome.skip.clone_from(&pass.skip);
        if self.task.register.is_some() || !self.task.projections.is_empty() || pass.failure.is_some() {
            let otherwise = pass.otherwise.as_ref().map(|skipped| (view.guard(), skipped.clone()));
            execution.results.extend(otherwise.into_iter().chain([(pass.guard.clone(), pass.result())]));
        }
        execution.absorb(pass);
        execution.settle_failure();
        execution
    }

    fn blank(&self, view: &View, status: Status) -> Execution {
        let outcome = Outcome::new(status, view.guard());
        let (results, pending, memories, unsent) = Default::default();
        Execution { outcome, results, pending, memories, may_fail: None, notifies_if: view.guard(), unsent }
    }

    fn repeated(&self, view: &View) -> Execution {
        let source = match loops::source(self, view) {
            Ok(source) => source,
            Err(failure) => return self.without_items(view, failure),
        };
        let guard = source.doubt.as_ref().map_or_else(
            || view.guard(),
            |doubt| match source.repeats {
                true => view.guard().repeated(doubt),
                false => view.guard().and(doubt),
            },
        );
        let mut execution = self.blank(view, Status::Skipped);
        let mut results = Vec::new();
        // What one pass of an unknown loop sets, the next may read; so a first pass is made for that alone.
        for is_rehearsal in [true, false].into_iter().filter(|is_rehearsal| source.repeats || !is_rehearsal) {
            for index in 0..source.items.len() {
                let locals = source.locals(index);
                locals.iter().for_each(|(name, value)| view.set_local(*name, value.clone()));
                let (pass, breaks) = view.under(guard.clone(), || self.item(view, &source, index, &locals));
                if is_rehearsal {
                    break;
                }
                if self.task.register.is_some() || self.is_rescued {
                    results.push(pass.item_result(&locals));
                }
                let status =
                    if source.doubt.is_some() && pass.status != Status::Skipped { Status::Maybe } else { pass.status };
                let locals = locals.into_iter().map(|(name, value)| (name, value.marked(pass.marks))).collect();
                execution.outcome.status = execution.outcome.status.max(status);
                execution.outcome.items.push(Item { status, locals, skip: pass.skip.clone() });
                execution.absorb(pass);
                if breaks {
                    break;
                }
            }
        }
        let outcome = &mut execution.outcome;
        if outcome.status == Status::Skipped {
            outcome.skip = Some(if source.items.is_empty() { Skip::NoItems } else { Skip::EveryItem });
        }
        if let Some(doubt) = &source.doubt {
            outcome.undecided = Some(doubt.clone());
            outcome.items.retain(|item| item.status == Status::Skipped);
        }
        execution.results.push((view.guard(), loop_result(view, &execution, &source, results)));
        execution.settle_failure();
        execution
    }

    /// One pass, and whether the loop ends after it.
    fn item(&self, view: &View, source: &Source, index: usize, locals: &[(Name, Value)]) -> (Pass, bool) {
        let mut pass = self.pass(view, self.conditions(view, index), index, locals);
        if let Some((name, _)) = self.task.register {
            match pass.status {
                _ if view.semantics().has(SKIPPED_PASSES_REGISTER) => view.set_local(name, pass.item_result(locals)),
                Status::Skipped => {}
                Status::Maybe => view.set_local(
                    name,
                    Unknown {
                        exists: false,
                        ..Unknown::unmodelled("the result of an earlier pass that may be skipped")
                    }
                    .into(),
                ),
                _ => view.set_local(name, pass.item_result(locals)),
            }
        }
        self.own_results(view, &pass).into_iter().for_each(|(name, value)| view.set_local(name, value));
        pass.show_to_next_item(view);
        if let Err(failure) = source.check_label(self, view) {
            pass.fail(self, view, failure);
        }
        let break_when = self.task.repeat.iter().flat_map(|repeat| &repeat.break_when);
        let verdict = break_when.clone().next().map(|_| conditions::evaluate(view, break_when, index));
        let breaks = matches!(verdict, Some(Verdict::Holds | Verdict::Broken(_)));
        if let Some(Verdict::Broken(failure)) = verdict {
            pass.fail(self, view, failure);
            pass.returned.set("break_when_result", Returned::wording());
        }
        (pass, breaks)
    }

    /// An undefined source fails the task only if its conditions hold.
    fn without_items(&self, view: &View, failure: Failure) -> Execution {
        // Even the oldest versions put up with an undefined item in a list that is written out.
        let is_listed = self.task.repeat.as_ref().is_some_and(|repeat| repeat.source.value.as_list().is_some());
        let is_lenient = is_listed || !view.semantics().has(LOOP_BEFORE_CONDITION);
        let is_deferred = failure.error.undefined().is_some() && is_lenient;
        let verdict = if is_deferred { self.conditions(view, 0) } else { Verdict::Holds };
        let verdict = if let Verdict::Broken(_) = verdict { Verdict::Holds } else { verdict };
        self.single(view, self.judged(view, verdict, |pass| pass.fail(self, view, failure)))
    }

    /// The innermost setting of a keyword, rendered.
    pub fn setting(&self, view: &View, keyword: Keyword) -> Result<Option<Value>, Failure> {
        for field in self.frame.settings(self.task, keyword) {
            let value = view
                .finish(&field.value)
                .map_err(|error| Failure::new(crate::modules::FailureKind::Argument, error, field.span))?;
            if !value.is_omit() {
                return Ok(Some(value).filter(|value| !value.is_null()));
            }
            if !view.semantics().has(crate::semantics::running::OMITTED_KEYWORDS_ARE_INHERITED) {
                break;
            }
        }
        Ok(None)
    }

    pub fn flag(&self, view: &View, keyword: Keyword) -> Option<Truth> {
        let value = self.setting(view, keyword).ok()??;
        Some(value.as_flag().map_or_else(|| value.as_unknown().map_or(Truth::False, |_| value.truth()), Truth::from))
    }
}

impl Execution {
    fn absorb(&mut self, pass: Pass) {
        let outcome = &mut self.outcome;
        let happens = outcome.guard.implies(&pass.guard);
        outcome.changed = outcome.changed.clone().or(happens.and(pass.returned.truth("changed")));
        if pass.status == Status::Maybe && outcome.undecided.is_none() {
            outcome.undecided = pass.guard.conditions().next().cloned();
            outcome.runs_if = pass.guard.clone();
        }
        // A failure that is certain and not ignored says most.
        let is_first_certain = pass.status == Status::Failed
            && outcome.items.iter().filter(|item| item.status == Status::Failed).count() <= 1;
        if pass.failure.is_some() && (outcome.failure.is_none() || is_first_certain || outcome.ignored && !pass.ignored)
        {
            (outcome.failure, outcome.ignored) = (pass.failure, pass.ignored);
        }
        if let (Truth::Unknown(doubt), false) = (pass.returned.fails(), pass.ignored) {
            self.may_fail = Some(doubt);
        }
        outcome.calls.extend(pass.call);
        outcome.delegates.extend(pass.delegate);
        outcome.notifies_by_secret |= pass.notifies_by_secret;
        for name in pass.notifies {
            if !outcome.notifies.contains(&name) {
                outcome.notifies.push(name);
            }
        }
        self.pending.extend(pass.pending);
        self.memories.extend(pass.returned.memories.into_iter().map(|memory| (memory, pass.guard.clone())));
    }

    /// A failed task sets no facts and notifies no handler; nor does an unchanged one notify.
    fn settle_failure(&mut self) {
        if self.outcome.status == Status::Failed {
            self.pending.clear();
            self.outcome.notifies.clear();
        }
        match &self.outcome.changed {
            Truth::False => self.unsent = std::mem::take(&mut self.outcome.notifies),
            Truth::Unknown(doubt) if !self.outcome.notifies.is_empty() => {
                self.notifies_if = self.notifies_if.and(doubt)
            }
            _ => {}
        }
    }
}

/// What a loop registers.
fn loop_result(view: &View, execution: &Execution, source: &Source, results: Vec<Value>) -> Value {
    let (semantics, outcome) = (view.semantics(), &execution.outcome);
    let marks = results.iter().map(Value::deep_marks).collect::<Marks>() & Marks::SECRET;
    let mut returned = Returned::default().with("changed", outcome.changed.clone());
    if source.items.is_empty() {
        returned =
            returned.with("skipped", true).with("skipped_reason", "No items in the list").with("results", results);
        if semantics.has(UNIFIED_RESULTS) {
            returned = returned.with("failed", false).with("skip_reason", "No items in the list");
        }
        return returned.value();
    }
    let any = |key| {
        results
            .iter()
            .map(|result| result.get(key).map_or(Truth::False, |value| value.truth()))
            .fold(Truth::False, Truth::or)
    };
    let failed = if outcome.status == Status::Failed { Truth::True } else { any("failed") };
    let skipped = match (outcome.status, &outcome.undecided) {
        (Status::Skipped, _) => Truth::True,
        (Status::Maybe, Some(doubt)) => Truth::Unknown(Arc::new(Unknown::caused_by(doubt.cause.clone()))),
        _ => Truth::False,
    };
    // A key that is there only when it is true.
    let mut flag = |key, truth: Truth, is_always_there: bool| match truth {
        Truth::False if !is_always_there => {}
        Truth::Unknown(doubt) if !is_always_there => {
            returned.set(key, Unknown { exists: false, ..Unknown::caused_by(doubt.cause.clone()) })
        }
        truth => returned.set(key, truth),
    };
    if semantics.has(LOOP_RESULT_HAS_SKIPPED) || semantics.has(UNIFIED_RESULTS) {
        flag("skipped", skipped.clone(), semantics.has(LOOP_RESULT_HAS_SKIPPED));
    }
    flag("failed", failed.clone(), semantics.has(UNIFIED_RESULTS));
    let message = match (skipped, failed) {
        (Truth::True, _) if semantics.has(LOOP_RESULT_HAS_SKIPPED) || semantics.has(UNIFIED_RESULTS) => {
            "All items skipped".into()
        }
        (_, Truth::True) if semantics.has(LOOP_RESULT_HAS_SKIPPED) || semantics.has(UNIFIED_RESULTS) => {
            "One or more items failed".into()
        }
        (Truth::Unknown(doubt), _) | (_, Truth::Unknown(doubt)) => Unknown::caused_by(doubt.cause.clone()).into(),
        _ => Value::from("All items completed"),
    };
    let results = match &source.doubt {
        Some(doubt) => {
            Value::from(Unknown::caused_by(doubt.cause.clone()).of_kind(crate::value::Kind::List)).marked(marks)
        }
        None => results.into(),
    };
    returned.with("results", results).with("msg", message).value().marked(Marks::UNSAFE)
}
