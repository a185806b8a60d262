//! `_task`, and the expressions of `register` as a map, through which a task reads its own results.

use super::execution::{Execution, Site};
use super::pass::{Pass, Turn};
use crate::modules::{Failure, FailureKind};
use crate::playbook::Keyword;
use crate::semantics::running::UNIFIED_RESULTS;
use crate::trace::Status;
use crate::value::{Map, Name, Truth, Undefined, Unknown, Value};
use crate::vars::View;

const TASK: &str = "_task";

impl Site<'_> {
    /// Whether each pass needs the results of those before it, which is too costly to provide for every loop.
    pub fn reads_earlier_results(&self, view: &View) -> bool {
        let task = self.task;
        let break_when = task.repeat.iter().flat_map(|repeat| &repeat.break_when);
        let own = [&task.keywords.when, &task.changed_when, &task.failed_when, &task.until].into_iter().flatten();
        let names_task = |value: &Value| view.engine().names(value, true).contains(&Name::new(TASK));
        view.semantics().has(UNIFIED_RESULTS)
            && (!task.projections.is_empty() || own.chain(break_when).any(|field| names_task(&field.value)))
    }

    /// The variables that the task's own keywords gain with a pass.
    pub fn own_results(&self, view: &View, pass: &Pass, turn: &Turn) -> Vec<(Name, Value)> {
        if !view.semantics().has(UNIFIED_RESULTS) {
            return Vec::new();
        }
        let latest = pass.item_result(turn.locals);
        let so_far = self.task.repeat.as_ref().map(|_| {
            let rest = Unknown::unmodelled("this part of `_task.loop_result`");
            let results = turn.earlier.map(|earlier| Value::list(earlier.iter().chain([&latest]).cloned()));
            let entries = results.map(|results| ("results".into(), results)).into_iter().collect();
            Value::from(Map::with_rest(entries, Some(rest.into())))
        });
        self.variables(latest.clone(), so_far, latest)
    }

    /// Evaluates the expressions once the task is over. One that fails is undefined, and fails the task.
    pub fn project(&self, view: &View, execution: &mut Execution) {
        for (guard, result) in execution.results.clone().into_iter().filter(|_| !self.task.projections.is_empty()) {
            let of_loop = self.task.repeat.as_ref().map(|_| result.clone());
            let latest = of_loop.as_ref().and_then(last_result).unwrap_or_else(|| result.clone());
            let own = self.variables(latest, of_loop, result);
            for (name, expression) in &self.task.projections {
                let value = view.under(guard.clone(), || view.with_locals(&own, || view.finish(&expression.value)));
                let value = value.unwrap_or_else(|error| {
                    let outcome = &mut execution.outcome;
                    outcome.failure = Some(Failure::new(FailureKind::Argument, error, expression.span));
                    outcome.ignored =
                        self.flag(view, Keyword::IgnoreErrors).is_some_and(|it| !matches!(it, Truth::False));
                    outcome.status = if outcome.status == Status::Maybe { Status::Maybe } else { Status::Failed };
                    Undefined::other(format!("the expression that registers `{name}` fails")).into()
                });
                execution.projected.push((*name, expression.span, guard.clone(), value));
            }
        }
    }

    fn variables(&self, latest: Value, of_loop: Option<Value>, registered: Value) -> Vec<(Name, Value)> {
        let results = [("result", latest), ("polymorphic_result", registered.clone())].into_iter();
        let task = Value::map(results.chain(of_loop.map(|result| ("loop_result", result))));
        let projections = self.task.projections.iter().map(|(name, expression)| (*name, expression.value.clone()));
        let register = self.task.register.map(|(name, _)| (name, registered));
        projections.chain(register).chain([(Name::new(TASK), task)]).collect()
    }
}

fn last_result(of_loop: &Value) -> Option<Value> {
    let results = of_loop.get("results")?;
    let last =
        results.as_unknown().map(|unknown| unknown.vague().into()).or_else(|| results.as_list()?.last().cloned());
    Some(last?.marked(results.marks.spreading()))
}
