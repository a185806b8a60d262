//! One pass of a task: its verdict, its module, and the conditions on the result.

use std::sync::Arc;

use arcstr::ArcStr;

use super::conditions::{self, Verdict, guarded, identified};
use super::execution::{Pending, Request, Site};
use crate::modules::{self, Call, Effect, Failure, FailureKind, Memory, Returned};
use crate::playbook::{Action, Field, Keyword};
use crate::semantics::running::{
    FAILURE_HAS_EXCEPTION, FALSE_CONDITION_IN_RESULT, RESULT_HAS_FAILED, RETRIES_WITHOUT_UNTIL, SUPPRESSED_EXCEPTION,
    UNIFIED_RESULTS,
};
use crate::trace::{Skip, Status};
use crate::value::{Error, Kind, Map, Marks, Name, Truth, Unknown, Value};
use crate::vars::{Guard, View};

const NO_TRACEBACK: &str = "(traceback unavailable)";

pub struct Pass {
    /// Given that the host comes to the step.
    pub status: Status,
    /// What must hold for the module to run.
    pub guard: Guard,
    pub returned: Returned,
    /// If it only may run: the result if it does not.
    pub otherwise: Option<Value>,
    /// The conditions on which `otherwise` does not apply.
    runs_if: Truth,
    /// Those of its result: unsafe, and secret under `no_log`.
    pub marks: Marks,
    pub skip: Option<Skip>,
    pub failure: Option<Failure>,
    pub ignored: bool,
    pub call: Option<Value>,
    pub delegate: Option<Value>,
    pub notifies: Vec<ArcStr>,
    pub notifies_by_secret: bool,
    pub pending: Option<Pending>,
}

impl Pass {
    pub fn result(&self) -> Value {
        self.returned.value().marked(self.marks)
    }

    /// The entry of a loop's `results`.
    pub fn item_result(&self, locals: &[(Name, Value)]) -> Value {
        let with_item = |result: &Value| {
            let mut entries = result.as_map().map(|map| (**map).clone()).unwrap_or_default();
            entries.extend(locals.iter().map(|(name, value)| (name.as_str().into(), value.clone())));
            Value::from(Map::with_rest(entries, result.as_map().and_then(|map| map.rest().cloned()))).marked(self.marks)
        };
        match (&self.runs_if, &self.otherwise) {
            (Truth::Unknown(runs), Some(_)) => with_item(
                &Map::with_rest(Default::default(), Some(Arc::new(Unknown::caused_by(runs.cause.clone())))).into(),
            ),
            _ => with_item(&self.returned.value()),
        }
    }

    pub fn fail(&mut self, site: &Site, view: &View, failure: Failure) {
        self.returned = Returned::from(failure).with("changed", false);
        self.conclude(site, view);
    }

    /// Sets the status from the result.
    fn conclude(&mut self, site: &Site, view: &View) {
        let failed = self.returned.fails();
        if !failed.is_false() {
            self.ignored = site.flag(view, Keyword::IgnoreErrors).is_some_and(|ignores| !ignores.is_false());
        }
        if failed.is_true() {
            let said = || self.returned.entries.get("msg").or(self.returned.entries.get("stderr"));
            let said = || {
                said()
                    .map(|message| format!(": {}", message.clone().marked(self.marks).shown_text()))
                    .unwrap_or_default()
            };
            let unexplained = || {
                Failure::new(FailureKind::Module, Error::failure(format!("the module fails{}", said())), site.task.span)
            };
            let mut failure = self.returned.failure.clone().unwrap_or_else(unexplained);
            if self.marks.contains(Marks::SECRET) && failure.error.undefined().is_none() {
                failure.error = failure.error.secret();
            }
            let semantics = view.semantics();
            let is_bare = failure.kind == FailureKind::Until && semantics.has(UNIFIED_RESULTS);
            if semantics.has(FAILURE_HAS_EXCEPTION) && !is_bare {
                self.returned.entries.entry("exception".into()).or_insert(NO_TRACEBACK.into());
                self.returned.entries.entry("msg".into()).or_insert_with(Returned::wording);
            }
            self.failure = Some(failure);
        }
        self.status = match self.returned.truth("skipped") {
            Truth::True if !failed.is_true() => {
                self.skip.get_or_insert(Skip::Module);
                Status::Skipped
            }
            _ if !self.runs_if.is_true() => Status::Maybe,
            Truth::Unknown(skipped) => {
                self.guard = self.guard.and(&Arc::new(skipped.negation()));
                Status::Maybe
            }
            _ if failed.is_true() => Status::Failed,
            _ => Status::Ran,
        };
    }

    /// Within a loop, the facts of one pass are variables of the next.
    pub fn show_to_next_item(&self, view: &View) {
        let show = |name: Name, value: &Value, guard: &Guard| {
            let value = match guard.conditions().next() {
                Some(doubt) if guard.repeats() => {
                    Value::from(Unknown { exists: false, ..Unknown::caused_by(doubt.cause.clone()) })
                        .marked(value.deep_marks().spreading())
                }
                _ => match (view.guard().implies(guard), view.get(name), view.render(value)) {
                    (Truth::Unknown(doubt), Ok(old), Ok(new)) => Value::join(&doubt, &new, &old),
                    (Truth::Unknown(doubt), ..) => {
                        Unknown { exists: false, ..Unknown::caused_by(doubt.cause.clone()) }.into()
                    }
                    _ => value.clone(),
                },
            };
            view.set_local(name, value);
        };
        for memory in &self.returned.memories {
            if let Memory::Variable(name, value) = memory {
                show(*name, value, &self.guard);
            }
        }
        let Some(Pending { request: Request::Effect(effect), guard, target: None }) = &self.pending else { return };
        match effect {
            Effect::SetFact { facts, .. } => facts.iter().for_each(|(name, value)| show(*name, value, guard)),
            Effect::IncludeVars(layers) => {
                for layer in layers.iter().filter(|layer| layer.guard.is_certain()) {
                    layer.definitions.names.iter().for_each(|(name, definition)| show(*name, &definition.value, guard));
                }
            }
            Effect::Facts(facts) => {
                let each = facts.as_map().into_iter().flat_map(|facts| facts.iter());
                each.for_each(|(name, value)| show(Name::new(&name.text()), value, guard));
            }
            _ => {}
        }
    }
}

fn skipped_result(view: &View, condition: Value) -> Returned {
    let mut returned = Returned::default().with("changed", false).with("skipped", true);
    returned.set("skip_reason", "Conditional result was False");
    if view.semantics().has(FALSE_CONDITION_IN_RESULT) {
        returned.set("false_condition", condition);
    }
    if view.semantics().has(UNIFIED_RESULTS) {
        returned.set("failed", false);
    }
    returned
}

impl Site<'_> {
    pub fn pass(&self, view: &View, verdict: Verdict, index: usize, locals: &[(Name, Value)]) -> Pass {
        self.judged(view, verdict, |pass| match self.run(view, pass, index, locals) {
            Ok(()) => pass.conclude(self, view),
            Err(failure) => pass.fail(self, view, failure),
        })
    }

    /// A pass in which `run` does the work, under the guard of the verdict, unless the verdict settles it.
    pub fn judged(&self, view: &View, verdict: Verdict, run: impl FnOnce(&mut Pass)) -> Pass {
        let is_secret = self.flag(view, Keyword::NoLog).is_some_and(|no_log| !no_log.is_false());
        let mut pass = Pass {
            status: Status::Ran,
            guard: view.guard(),
            returned: Returned::default(),
            otherwise: None,
            runs_if: Truth::True,
            marks: if is_secret { Marks::UNSAFE | Marks::SECRET } else { Marks::UNSAFE },
            skip: None,
            failure: None,
            ignored: false,
            call: None,
            delegate: None,
            notifies: Vec::new(),
            notifies_by_secret: false,
            pending: None,
        };
        match verdict {
            Verdict::Holds => run(&mut pass),
            Verdict::Broken(failure) => pass.fail(self, view, failure),
            Verdict::False(field) => {
                (pass.status, pass.skip) = (Status::Skipped, Some(Skip::Condition(field.clone())));
                pass.returned = skipped_result(view, Value::new(field.value.data.clone()));
            }
            Verdict::Depends(unknowns) => {
                let condition = Unknown::caused_by(unknowns[0].cause.clone());
                pass.otherwise = Some(skipped_result(view, condition.into()).value().marked(pass.marks));
                (pass.guard, pass.runs_if) = (guarded(&pass.guard, &unknowns), Truth::Unknown(unknowns[0].clone()));
                view.under(pass.guard.clone(), || run(&mut pass));
            }
        }
        pass
    }

    fn run(&self, view: &View, pass: &mut Pass, index: usize, locals: &[(Name, Value)]) -> Result<(), Failure> {
        if let Some(defect) = &self.task.defect {
            return Err(Failure::new(FailureKind::Argument, Error::failure(&defect.message), defect.span));
        }
        let secrecy = pass.marks & Marks::SECRET;
        if self.frame.settings(self.task, Keyword::DelegateTo).next().is_some() {
            let variables = Unknown::unmodelled("`ansible_delegated_vars`").of_kind(Kind::Map);
            view.set_local(Name::new("ansible_delegated_vars"), variables.into());
        }
        let args = view.in_module(&self.task.module, || self.arguments(view))?.marked(secrecy);
        if let Action::IncludeTasks { .. } | Action::IncludeRole { .. } = self.task.action {
            pass.returned.set("changed", false);
            pass.pending = Some(Pending {
                request: Request::Include(
                    args,
                    locals.iter().map(|(name, value)| (*name, value.clone().marked(secrecy))).collect(),
                ),
                guard: pass.guard.clone(),
                target: None,
            });
            return Ok(());
        }
        self.check_keywords(view)?;
        pass.delegate = self.setting(view, Keyword::DelegateTo)?;
        let notify = self.frame.settings(self.task, Keyword::Notify).collect::<Vec<_>>();
        for field in notify.into_iter().rev() {
            let names =
                view.finish(&field.value).map_err(|error| Failure::new(FailureKind::Argument, error, field.span))?;
            pass.notifies_by_secret |= names.holds(Marks::SECRET);
            let names = names.one_or_many().iter();
            pass.notifies
                .extend(names.filter(|name| !name.is_null() && !name.is_omit()).map(|name| ArcStr::from(name.text())));
        }
        let seconds = |keyword| Ok(self.setting(view, keyword)?.map(|seconds| seconds.text().trim() != "0"));
        let (is_job, waits) = (seconds(Keyword::Async)? == Some(true), seconds(Keyword::Poll)? != Some(false));
        let connection = self.setting(view, Keyword::Connection)?;
        let call = Call {
            task: self.task,
            module: &self.module(view)?,
            args: &args,
            view,
            loader: self.loader,
            role_path: self.frame.role().map(|role| role.role.path.as_path()),
            delegate: pass.delegate.as_ref(),
            check_mode: self.flag(view, Keyword::CheckMode).map_or(self.options.check, |check| check.is_true()),
            connection: connection.as_ref(),
            is_job,
            is_detached: is_job && !waits,
            verbosity: self.options.verbosity,
            expects_failure: self.is_rescued
                || !self.task.failed_when.is_empty()
                || self.flag(view, Keyword::IgnoreErrors).is_some_and(|ignores| !ignores.is_false()),
            runs_once: self.flag(view, Keyword::RunOnce).is_some_and(|once| once.is_true()),
            pass: index,
        };
        let answer = super::replay::answer(&call, modules::run(&call));
        if self.options.keep_calls {
            pass.call = Some(shown_call(&call, answer.as_ref().ok()).marked(secrecy));
        }
        pass.returned = answer?;
        let effect = pass.returned.effect.take();
        let delegates_facts = self.flag(view, Keyword::DelegateFacts).is_some_and(|flag| flag.is_true());
        let target = pass.delegate.clone().filter(|_| delegates_facts);
        pass.pending =
            effect.map(|effect| Pending { request: Request::Effect(effect), guard: pass.guard.clone(), target });
        self.judge_result(view, pass, index)?;
        if let (Truth::Unknown(failed), Some(pending)) = (pass.returned.truth("failed"), &mut pass.pending)
            && !matches!(pending.request, Request::Effect(Effect::Unseen(_)))
            && self.flag(view, Keyword::IgnoreErrors).is_some()
        {
            pending.guard = pending.guard.and(&identified(&Arc::new(failed.negation()), (view.time, index)));
        }
        Ok(())
    }

    /// Applies `changed_when`, `failed_when` and `until`.
    fn judge_result(&self, view: &View, pass: &mut Pass, index: usize) -> Result<(), Failure> {
        let (task, semantics) = (self.task, view.semantics());
        let returned = &mut pass.returned;
        if !returned.entries.contains_key("failed") {
            let succeeds = |code: &Value| code.equals(&0.into()).or((code.as_str() == Some("0")).into());
            let failed = returned.entries.get("rc").map_or(Truth::False, |code| !succeeds(code));
            if !failed.is_false() || semantics.has(RESULT_HAS_FAILED) {
                returned.set("failed", failed);
            }
        }
        returned.entries.entry("changed".into()).or_insert(false.into());
        let attempts = self.most_attempts(view)?;
        if attempts > 1 || !task.until.is_empty() && !semantics.has(RETRIES_WITHOUT_UNTIL) {
            // Attempts that a host's module needed before it succeeded are not seen.
            let unseen =
                |rest: &Arc<Unknown>| Unknown { exists: true, kind: Kind::Number, ..rest.field("attempts") }.into();
            returned.set("attempts", returned.rest.as_ref().map_or_else(|| Value::from(1), unseen));
        }
        if task.changed_when.is_empty() && task.failed_when.is_empty() && attempts == 1 {
            return Ok(());
        }
        let holds = |pass: &Pass, fields: &[Field]| {
            let mut own = self.own_results(view, pass);
            own.extend(task.register.map(|(name, _)| (name, pass.result())));
            if let Some(Pending { request: Request::Effect(Effect::SetFact { facts, .. }), .. }) = &pass.pending {
                own.extend(facts.iter().cloned());
            }
            view.with_locals(&own, || conditions::evaluate(view, fields, index).truth())
        };
        if !pass.returned.truth("skipped").is_true() {
            for (key, fields) in [("changed", &task.changed_when), ("failed", &task.failed_when)] {
                let Some(first) = fields.first() else { continue };
                if key == "failed" && semantics.has(SUPPRESSED_EXCEPTION) && pass.returned.truth(key).is_true() {
                    pass.returned.set("failed_when_suppressed_exception", NO_TRACEBACK);
                }
                match holds(pass, fields) {
                    Ok(truth) => pass.returned.set(key, truth),
                    Err(failure) => {
                        pass.returned.set("failed", true);
                        pass.returned.set(&format!("{key}_when_result"), Returned::wording());
                        pass.returned.failure = Some(failure);
                        break;
                    }
                }
                if key == "failed" {
                    pass.returned.set("failed_when_result", pass.returned.truth("failed"));
                    let error = Error::failure("`failed_when` is true");
                    pass.returned.failure = Some(Failure::new(FailureKind::FailedWhen, error, first.span));
                }
            }
        }
        if attempts > 1 {
            let done = if task.until.is_empty() { !pass.returned.truth("failed") } else { holds(pass, &task.until)? };
            self.retry(view, &mut pass.returned, done, attempts);
        }
        Ok(())
    }

    /// `_task` and the projections of `register`, as the task's own keywords read them after a pass.
    pub fn own_results(&self, view: &View, pass: &Pass) -> Vec<(Name, Value)> {
        if !view.semantics().has(UNIFIED_RESULTS) {
            return Vec::new();
        }
        let task =
            Value::map([("result", pass.result()), ("loop_result", Unknown::unmodelled("`_task.loop_result`").into())]);
        let projected = |(name, _): &(Name, Field)| (*name, Unknown::unmodelled("an expression in `register`").into());
        self.task.projections.iter().map(projected).chain([(Name::new("_task"), task)]).collect()
    }

    fn most_attempts(&self, view: &View) -> Result<i64, Failure> {
        let (has_until, is_new) = (!self.task.until.is_empty(), view.semantics().has(RETRIES_WITHOUT_UNTIL));
        if !has_until && !is_new {
            return Ok(1);
        }
        Ok(match self.setting(view, Keyword::Retries)?.map(|retries| retries.text().parse::<i64>().unwrap_or(3)) {
            Some(retries) if retries > 0 => retries.saturating_add(1),
            Some(_) => 1,
            None => {
                if has_until {
                    4
                } else {
                    1
                }
            }
        })
    }

    /// Each attempt gets the same answer, so the first one decides.
    fn retry(&self, view: &View, returned: &mut Returned, done: Truth, attempts: i64) {
        match done {
            Truth::True => {}
            Truth::Unknown(doubt) => {
                returned.set("attempts", Unknown::caused_by(doubt.cause.clone()).of_kind(Kind::Number));
                let exhausted = if self.flag(view, Keyword::IgnoreErrors).is_some() {
                    !Truth::Unknown(doubt)
                } else {
                    Truth::False
                };
                returned.set("failed", returned.truth("failed").or(exhausted));
            }
            Truth::False => {
                returned.set("attempts", attempts - 1);
                if view.semantics().has(UNIFIED_RESULTS) && !self.task.failed_when.is_empty() {
                    return;
                }
                returned.set("failed", true);
                if let Some(until) = self.task.until.first() {
                    let error = Error::failure("`until` never holds");
                    returned.failure = Some(Failure::new(FailureKind::Until, error, until.span));
                }
            }
        }
    }
}

/// The arguments as a trace shows them.
fn shown_call(call: &Call, returned: Option<&Returned>) -> Value {
    let mut entries = call.args.as_map().map(|args| (**args).clone()).unwrap_or_default();
    entries.shift_remove("that");
    entries.extend(returned.and_then(|returned| returned.content.clone()).map(|content| ("content".into(), content)));
    Map::with_rest(entries, call.args.as_map().and_then(|args| args.rest().cloned())).into()
}
