//! One pass of a task: its verdict and its module.

use std::sync::Arc;

use arcstr::ArcStr;
use rustc_hash::FxHashSet;

use super::conditions::{Verdict, guarded, identified};
use super::execution::{Pending, Request, Site};
use crate::modules::{self, Call, Effect, Failure, FailureKind, Memory, Returned};
use crate::playbook::Keyword;
use crate::semantics::running::{
    CLEAN_FACTS_IN_RESULTS, FAILURE_HAS_EXCEPTION, FALSE_CONDITION_IN_RESULT, INCLUDES_KNOW_THEIR_LOOP_VAR,
    UNIFIED_RESULTS,
};
use crate::trace::{Skip, Status};
use crate::value::{Error, Kind, Map, Marks, Name, Truth, Unknown, Value};
use crate::vars::{Guard, View};

pub const NO_TRACEBACK: &str = "(traceback unavailable)";

/// Where a pass stands in its loop.
#[derive(Default)]
pub struct Turn<'a> {
    pub index: usize,
    pub locals: &'a [(Name, Value)],
    /// The results of the passes before it, if the task may read them.
    pub earlier: Option<&'a [Value]>,
    /// The hosts that those passes added.
    pub added_hosts: Option<&'a FxHashSet<Value>>,
}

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
            (Truth::Unknown(runs), Some(_)) => {
                with_item(&Map::with_rest(Default::default(), Some(Arc::new(runs.vague()))).into())
            }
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
                    Value::from(doubt.vague_or_undefined()).marked(value.deep_marks().spreading())
                }
                _ => match (view.guard().implies(guard), view.get(name), view.render(value)) {
                    (Truth::Unknown(doubt), Ok(old), Ok(new)) => Value::join(&doubt, &new, &old),
                    (Truth::Unknown(doubt), ..) => doubt.vague_or_undefined().into(),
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
    pub fn pass(&self, view: &View, verdict: Verdict, turn: &Turn) -> Pass {
        self.judged(view, verdict, |pass| match self.run(view, pass, turn) {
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
            marks: self.trust_of_result(view) | if is_secret { Marks::SECRET } else { Marks::empty() },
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
                let condition = unknowns[0].vague();
                pass.otherwise = Some(skipped_result(view, condition.into()).value().marked(pass.marks));
                (pass.guard, pass.runs_if) = (guarded(&pass.guard, &unknowns), Truth::Unknown(unknowns[0].clone()));
                view.under(pass.guard.clone(), || run(&mut pass));
            }
        }
        pass
    }

    pub fn trust_of_result(&self, view: &View) -> Marks {
        let is_clean = matches!(self.task.module.as_str(), "set_fact" | "include_vars") && self.task.is_builtin();
        if is_clean && view.semantics().has(CLEAN_FACTS_IN_RESULTS) { Marks::empty() } else { Marks::UNSAFE }
    }

    fn run(&self, view: &View, pass: &mut Pass, turn: &Turn) -> Result<(), Failure> {
        if let Some(defect) = &self.task.defect {
            return Err(Failure::new(FailureKind::Argument, Error::failure(&defect.message), defect.span));
        }
        let secrecy = pass.marks & Marks::SECRET;
        if self.frame.settings(self.task, Keyword::DelegateTo).next().is_some() {
            let variables = Unknown::unmodelled("`ansible_delegated_vars`").of_kind(Kind::Map);
            view.set_local(Name::new("ansible_delegated_vars"), variables.into());
        }
        let args = view.in_module(&self.task.module, || self.arguments(view))?.marked(secrecy);
        if self.task.is_include() {
            pass.returned.set("changed", false);
            let is_passed = |name: Name| {
                !matches!(name.as_str(), "ansible_loop_var" | "ansible_index_var")
                    || view.semantics().has(INCLUDES_KNOW_THEIR_LOOP_VAR)
            };
            let locals = turn.locals.iter().filter(|(name, _)| is_passed(*name));
            let request =
                Request::Include(args, locals.map(|(name, value)| (*name, value.clone().marked(secrecy))).collect());
            pass.pending = Some(Pending { request, guard: pass.guard.clone(), target: None });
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
            pass: turn.index,
        };
        let answer = super::replay::answer(&call, modules::run(&call));
        if self.options.keep_calls {
            pass.call = Some(shown_call(&call, answer.as_ref().ok()).marked(secrecy));
        }
        pass.returned = answer?;
        let effect = pass.returned.effect.take();
        if let (Some(Effect::AddHost { name, .. }), Some(added)) = (&effect, turn.added_hosts)
            && added.contains(name)
        {
            pass.returned.set("changed", call.unknown_result().field("changed"));
        }
        let delegates_facts = self.flag(view, Keyword::DelegateFacts).is_some_and(|flag| flag.is_true());
        let target = pass.delegate.clone().filter(|_| delegates_facts);
        pass.pending =
            effect.map(|effect| Pending { request: Request::Effect(effect), guard: pass.guard.clone(), target });
        self.judge_result(view, pass, turn)?;
        if let (Truth::Unknown(failed), Some(pending)) = (pass.returned.truth("failed"), &mut pass.pending)
            && !matches!(pending.request, Request::Effect(Effect::Unseen(_)))
            && self.flag(view, Keyword::IgnoreErrors).is_some()
        {
            pending.guard = pending.guard.and(&identified(&Arc::new(failed.negation()), (view.time, turn.index)));
        }
        Ok(())
    }
}

/// The arguments as a trace shows them.
fn shown_call(call: &Call, returned: Option<&Returned>) -> Value {
    let mut entries = call.args.as_map().map(|args| (**args).clone()).unwrap_or_default();
    entries.shift_remove("that");
    entries.extend(returned.and_then(|returned| returned.content.clone()).map(|content| ("content".into(), content)));
    Map::with_rest(entries, call.args.as_map().and_then(|args| args.rest().cloned())).into()
}
