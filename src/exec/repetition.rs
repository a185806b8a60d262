//! A task with a loop: its passes, and what it registers.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::conditions::{self, Verdict};
use super::execution::{Execution, Pending, Request, Site};
use super::loops::{self, Source};
use super::pass::{Pass, Turn};
use crate::modules::{Effect, Failure, Returned};
use crate::semantics::running::{
    BROKEN_LABEL_FAILS, LOOP_BEFORE_CONDITION, LOOP_RESULT_HAS_SKIPPED, RAISED_ERRORS_END_LOOPS,
    SKIPPED_PASSES_REGISTER, UNIFIED_RESULTS,
};
use crate::trace::{Item, Skip, Status};
use crate::value::{Kind, Marks, Truth, Unknown, Value};
use crate::vars::View;

impl Site<'_> {
    pub fn repeated(&self, view: &View) -> Execution {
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
        let (mut results, mut added_hosts) = (Vec::new(), FxHashSet::default());
        let reads_earlier = source.doubt.is_none() && self.reads_earlier_results(view);
        let keeps_results = self.task.register.is_some() || self.is_rescued || reads_earlier;
        // What one pass of an unknown loop sets, the next may read; so a first pass is made for that alone.
        for is_rehearsal in [true, false].into_iter().filter(|is_rehearsal| source.repeats || !is_rehearsal) {
            for index in 0..source.items.len() {
                let locals = source.locals(index);
                locals.iter().for_each(|(name, value)| view.set_local(*name, value.clone()));
                let earlier = reads_earlier.then_some(&results[..]);
                let turn = Turn { index, locals: &locals, earlier, added_hosts: Some(&added_hosts) };
                let (pass, breaks) = view.under(guard.clone(), || self.item(view, &source, &turn));
                if is_rehearsal {
                    break;
                }
                results.extend(keeps_results.then(|| pass.item_result(&locals)));
                if let Some(Pending { request: Request::Effect(Effect::AddHost { name, .. }), .. }) = &pass.pending {
                    added_hosts.insert(name.clone());
                }
                let status =
                    if source.doubt.is_some() && pass.status != Status::Skipped { Status::Maybe } else { pass.status };
                let locals = locals.into_iter().map(|(name, value)| (name, value.marked(pass.marks))).collect();
                let has_failed = execution.outcome.status == Status::Failed;
                execution.outcome.status = execution.outcome.status.max(status);
                let raised = pass.failure.clone().filter(|failure| failure.is_raised && status == Status::Failed);
                let raised = raised.filter(|_| view.semantics().has(RAISED_ERRORS_END_LOOPS));
                let is_reported = source.doubt.is_none() && raised.is_none();
                execution.outcome.items.push(Item { status, locals, skip: pass.skip.clone(), is_reported });
                let marks = pass.marks;
                execution.absorb(pass, has_failed);
                if let Some(failure) = raised {
                    execution.results.push((view.guard(), Returned::from(failure).value().marked(marks)));
                    execution.pending.clear();
                    return execution;
                }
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
        execution
            .results
            .push((view.guard(), loop_result(view, &execution, &source, results, self.trust_of_result(view))));
        execution
    }

    /// One pass, and whether the loop ends after it.
    fn item(&self, view: &View, source: &Source, turn: &Turn) -> (Pass, bool) {
        let Turn { index, locals, .. } = *turn;
        let mut pass = self.pass(view, self.conditions(view, index), turn);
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
        self.own_results(view, &pass, turn).into_iter().for_each(|(name, value)| view.set_local(name, value));
        pass.show_to_next_item(view);
        match source.check_label(self, view) {
            Err(failure) if view.semantics().has(BROKEN_LABEL_FAILS) => {
                pass.fail(self, view, Failure { is_raised: false, ..failure })
            }
            Err(_) => pass.returned.set("warnings", Returned::warnings()),
            Ok(()) => {}
        }
        let break_when = self.task.repeat.iter().flat_map(|repeat| &repeat.break_when);
        let verdict = break_when.clone().next().map(|_| conditions::evaluate(view, break_when, index));
        let breaks = matches!(verdict, Some(Verdict::Holds | Verdict::Broken(_)));
        if let Some(Verdict::Broken(failure)) = verdict {
            pass.fail(self, view, Failure { is_raised: false, ..failure });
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
}

/// What a loop registers.
fn loop_result(view: &View, execution: &Execution, source: &Source, results: Vec<Value>, trust: Marks) -> Value {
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
        (Status::Maybe, Some(doubt)) => Truth::Unknown(Arc::new(doubt.vague())),
        _ => Truth::False,
    };
    // A key that is there only when it is true.
    let mut flag = |key, truth: Truth, is_always_there: bool| match truth {
        Truth::False if !is_always_there => {}
        Truth::Unknown(doubt) if !is_always_there => returned.set(key, doubt.vague_or_undefined()),
        truth => returned.set(key, truth),
    };
    let sums_up = semantics.has(LOOP_RESULT_HAS_SKIPPED) || semantics.has(UNIFIED_RESULTS);
    if sums_up {
        flag("skipped", skipped.clone(), semantics.has(LOOP_RESULT_HAS_SKIPPED));
    }
    flag("failed", failed.clone(), semantics.has(UNIFIED_RESULTS));
    let message = match (skipped, failed) {
        (Truth::True, _) if sums_up => "All items skipped".into(),
        (_, Truth::True) if sums_up => "One or more items failed".into(),
        (Truth::Unknown(doubt), _) | (_, Truth::Unknown(doubt)) => doubt.vague().into(),
        _ => Value::from("All items completed"),
    };
    let results = match &source.doubt {
        Some(doubt) => Value::from(doubt.vague().of_kind(Kind::List)).marked(marks),
        None => results.into(),
    };
    returned.with("results", results).with("msg", message).value().marked(trust)
}
