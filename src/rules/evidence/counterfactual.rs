//! What a step would have done had a variable been different.

use std::fmt;

use super::{Case, Evidence, mentions, task_texts};
use crate::exec;
use crate::source::Span;
use crate::trace::{Status, Step};
use crate::value::{Name, Value, fingerprint_of};
use crate::vars::View;

/// What a task does on a host, without the identities of unknowns, so that two runs can be compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Conduct {
    pub status: Status,
    details: u64,
}

/// A step that would have gone another way.
pub struct Change<'a> {
    pub case: Case<'a>,
    pub actual: Conduct,
    pub instead: Conduct,
}

/// Completes "this task …".
impl fmt::Display for Change<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match (self.actual.status, self.instead.status) {
            (Status::Skipped, Status::Maybe) => "is skipped, and might have run",
            (Status::Skipped, _) => "is skipped, and would have run",
            (Status::Failed, _) => "fails, and would not have",
            (_, Status::Skipped) => "would have been skipped",
            (_, Status::Failed) => "would have failed",
            (Status::Ran, Status::Maybe) => "runs, and might have been skipped",
            _ => "gets other arguments than it would have",
        })
    }
}

impl<'a> Evidence<'a> {
    pub fn conduct(&self, step: &Step, view: &View) -> Conduct {
        let outcome = exec::retry(self.run, step, view);
        let values: Vec<String> = outcome.calls.iter().chain(&outcome.delegates).map(Value::repr).collect();
        let included = step.task.module.starts_with("include").then(|| view.finish(&step.task.args.value).ok());
        let items: Vec<Status> = outcome.items.iter().map(|item| item.status).collect();
        let details = fingerprint_of((values, items, included.flatten().map(|args| args.repr())));
        Conduct { status: outcome.status, details: if outcome.status == Status::Skipped { 0 } else { details } }
    }

    /// How a case would have gone if `name` had held `value`, if that makes a difference.
    pub fn change(&self, case: Case<'a>, name: Name, value: Value) -> Option<Change<'a>> {
        let (actual, view) = (self.conduct(case.step, &self.view(case)), self.view(case));
        view.set_local(name, value);
        let instead = self.conduct(case.step, &view);
        (actual != instead).then_some(Change { case, actual, instead })
    }

    /// The steps that may read a definition: the first that did, however indirectly, and later ones that name it.
    pub fn readers(&self, name: Name, origin: Span) -> impl Iterator<Item = &'a Step> {
        let first = self.trace.read.get(&(name, origin)).copied();
        let start = self.trace.steps.partition_point(|step| first.is_none_or(|first| step.time < first));
        self.trace.steps[start..].iter().filter(move |step| {
            let conditions = step.frame.conditions(&step.task).filter_map(|field| field.value.as_str());
            Some(step.time) == first
                || conditions.chain(task_texts(&step.task)).any(|text| mentions(text, name.as_str()))
        })
    }

    /// The first step that would have gone another way if, in place of a definition, it had read what `instead` gives.
    pub fn first_change(
        &self,
        name: Name,
        origin: Span,
        instead: impl Fn(Case<'a>, &View) -> Option<Value>,
    ) -> Option<Change<'a>> {
        self.readers(name, origin).flat_map(|step| self.cases(step)).find_map(|case| {
            let view = self.view(case);
            let is_read = view.bindings(name).next().map(|winner| winner.origin).unwrap_or_default() == origin;
            self.change(case, name, is_read.then(|| instead(case, &view))??)
        })
    }
}
