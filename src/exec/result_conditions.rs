//! `changed_when`, `failed_when` and `until`.

use std::sync::Arc;

use super::conditions;
use super::execution::{Pending, Request, Site};
use super::pass::{NO_TRACEBACK, Pass, Turn};
use crate::modules::{Effect, Failure, FailureKind, Returned};
use crate::playbook::{Field, Keyword};
use crate::semantics::running::{
    RESULT_CONDITIONS_RAISE, RESULT_HAS_FAILED, RETRIES_WITHOUT_UNTIL, SUPPRESSED_EXCEPTION, UNIFIED_RESULTS,
};
use crate::value::{Error, Kind, Truth, Unknown, Value};
use crate::vars::View;

/// No more are tried.
const MOST_ATTEMPTS: i64 = 100;

impl Site<'_> {
    pub fn judge_result(&self, view: &View, pass: &mut Pass, turn: &Turn) -> Result<(), Failure> {
        let (task, semantics) = (self.task, view.semantics());
        let returned = &mut pass.returned;
        if !returned.entries.contains_key("failed") {
            let succeeds = |code: &Value| code.equals(&0.into()).or(code.equals(&"0".into()));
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
            let mut own = self.own_results(view, pass, turn);
            own.extend(task.register.map(|(name, _)| (name, pass.result())));
            if let Some(Pending { request: Request::Effect(Effect::SetFact { facts, .. }), .. }) = &pass.pending {
                own.extend(facts.iter().cloned());
            }
            view.with_locals(&own, || conditions::evaluate(view, fields, turn.index).truth())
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
                        pass.returned.failure =
                            Some(Failure { is_raised: semantics.has(RESULT_CONDITIONS_RAISE), ..failure });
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
            let mut done =
                if task.until.is_empty() { !pass.returned.truth("failed") } else { holds(pass, &task.until)? };
            // Every attempt gets the same answer, but `until` may count them.
            for attempt in 2..attempts.min(MOST_ATTEMPTS) {
                if !done.is_false() || task.until.is_empty() {
                    break;
                }
                pass.returned.set("attempts", attempt);
                done = holds(pass, &task.until)?;
            }
            self.retry(view, &mut pass.returned, done, attempts);
        }
        Ok(())
    }

    fn most_attempts(&self, view: &View) -> Result<i64, Failure> {
        let (has_until, is_new) = (!self.task.until.is_empty(), view.semantics().has(RETRIES_WITHOUT_UNTIL));
        if !has_until && !is_new {
            return Ok(1);
        }
        Ok(match self.setting(view, Keyword::Retries)?.map(|retries| retries.text().parse::<i64>().unwrap_or(3)) {
            Some(retries) if retries > 0 => retries.saturating_add(1),
            Some(_) => 1,
            None if has_until => 4,
            None => 1,
        })
    }

    fn retry(&self, view: &View, returned: &mut Returned, done: Truth, attempts: i64) {
        match done {
            Truth::True => {}
            Truth::Unknown(doubt) => {
                returned.set("attempts", doubt.vague().of_kind(Kind::Number));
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
