//! One task on one host, with nothing written yet. Hosts that read the same share one execution.

use std::sync::Arc;

use arcstr::ArcStr;

use super::Options;
use super::conditions::{self, Verdict};
use super::pass::{Pass, Turn};
use crate::load::Loader;
use crate::modules::{Effect, Failure, FailureKind, Memory};
use crate::playbook::{Keyword, Task};
use crate::semantics::running::OMITTED_KEYWORDS_ARE_INHERITED;
use crate::source::Span;
use crate::trace::{Frame, Outcome, Status};
use crate::value::{Name, Truth, Unknown, Value};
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

impl Pending {
    /// Whether this makes `earlier` needless, by setting the same variables whenever that does.
    fn replaces(&self, earlier: &Self) -> bool {
        let (Request::Effect(effect), Request::Effect(before)) = (&self.request, &earlier.request) else {
            return false;
        };
        let sets_the_same = match (effect, before) {
            (Effect::Unseen(_), Effect::Unseen(_)) => true,
            (
                Effect::SetFact { facts, cacheable, .. },
                Effect::SetFact { facts: old, cacheable: was, unnamed: None },
            ) => cacheable == was && facts.iter().map(|(name, _)| name).eq(old.iter().map(|(name, _)| name)),
            _ => false,
        };
        let is_for_own_host = self.target.is_none() && earlier.target.is_none();
        sets_the_same && is_for_own_host && earlier.guard.implies(&self.guard).is_true()
    }
}

pub struct Execution {
    pub outcome: Outcome,
    /// What `register` gets, under each guard.
    pub results: Vec<(Guard, Value)>,
    /// What each expression of `register` gives, under each guard.
    pub projected: Vec<(Name, Span, Guard, Value)>,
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
            Some(verdict) => self.single(view, self.pass(view, verdict, &Turn::default())),
            None => self.repeated(view),
        };
        self.project(view, &mut execution);
        execution.settle_failure();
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

    pub fn single(&self, view: &View, pass: Pass) -> Execution {
        let mut execution = self.blank(view, pass.status);
        execution.outcome.skip.clone_from(&pass.skip);
        if self.task.register.is_some() || !self.task.projections.is_empty() || pass.failure.is_some() {
            let otherwise = pass.otherwise.as_ref().map(|skipped| (view.guard(), skipped.clone()));
            execution.results.extend(otherwise.into_iter().chain([(pass.guard.clone(), pass.result())]));
        }
        execution.absorb(pass, false);
        execution
    }

    pub fn blank(&self, view: &View, status: Status) -> Execution {
        let outcome = Outcome::new(status, view.guard());
        let (results, projected, pending, memories, unsent) = Default::default();
        Execution { outcome, results, projected, pending, memories, may_fail: None, notifies_if: view.guard(), unsent }
    }

    /// The innermost setting of a keyword, rendered.
    pub fn setting(&self, view: &View, keyword: Keyword) -> Result<Option<Value>, Failure> {
        for field in self.frame.settings(self.task, keyword) {
            let value =
                view.finish(&field.value).map_err(|error| Failure::new(FailureKind::Argument, error, field.span))?;
            if !value.is_omit() {
                return Ok(Some(value).filter(|value| !value.is_null()));
            }
            if !view.semantics().has(OMITTED_KEYWORDS_ARE_INHERITED) {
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
    /// `has_failed` says whether an earlier pass certainly did.
    pub fn absorb(&mut self, pass: Pass, has_failed: bool) {
        let outcome = &mut self.outcome;
        let happens = outcome.guard.implies(&pass.guard);
        outcome.changed = outcome.changed.clone().or(happens.and(pass.returned.truth("changed")));
        if pass.status == Status::Maybe && outcome.undecided.is_none() {
            outcome.undecided = pass.guard.conditions().next().cloned();
            outcome.runs_if = pass.guard.clone();
        }
        // A failure that is certain and not ignored says most.
        let is_first_certain = pass.status == Status::Failed && !has_failed;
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
        // A loop that adds to a list would otherwise keep every length of it.
        self.pending.pop_if(|last| pass.pending.as_ref().is_some_and(|next| next.replaces(last)));
        self.pending.extend(pass.pending);
        self.memories.extend(pass.returned.memories.into_iter().map(|memory| (memory, pass.guard.clone())));
    }

    /// A failed task sets no facts and notifies no handler; nor does an unchanged one notify.
    /// If the failure is ignored, the other passes of a loop still include.
    fn settle_failure(&mut self) {
        if self.outcome.status == Status::Failed {
            let includes = self.outcome.ignored;
            self.pending.retain(|pending| includes && matches!(pending.request, Request::Include(..)));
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
