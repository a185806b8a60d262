//! `assert`, `fail` and `debug`.

use super::{Answer, Call, Failure, FailureKind, Returned};
use crate::semantics::running::{DEBUG_SAYS_NOT_DEFINED, DEBUG_SPARES_UNSAFE};
use crate::value::{Error, Marks, Truth, Unknown, Value};

impl Call<'_> {
    /// Fails as an action plugin does on an option that it lacks.
    pub(super) fn accept_only(&self, options: &[&str]) -> Result<(), Failure> {
        let given = self.args.as_map().into_iter().flat_map(|args| args.keys());
        let Some(extra) = given.map(Value::text).find(|name| !options.contains(&&**name)) else { return Ok(()) };
        let message = match &*extra {
            "_raw_params" => format!("`{}` takes no free-form text", self.module),
            _ => format!("`{}` has no option `{extra}`", self.module),
        };
        Err(Failure::new(FailureKind::Module, Error::failure(message), self.span_of(&extra)))
    }
}

pub fn fail(call: &Call) -> Answer {
    call.accept_only(&["msg"])?;
    let message = call.args.get("msg").unwrap_or_else(|| "Failed as requested from task".into());
    let failure = Some(call.failure(FailureKind::Fail, message.shown_text()));
    Ok(Returned { failure, ..Returned::default() }.with("failed", true).with("msg", message))
}

pub fn assert(call: &Call) -> Answer {
    call.accept_only(&["that", "msg", "fail_msg", "success_msg", "quiet"])?;
    let span = call.span_of("that");
    let broken = |error| Failure::new(FailureKind::Condition, error, span);
    let that = call.args.get("that").ok_or_else(|| call.failure(FailureKind::Module, "`assert` needs `that`"))?;
    // One template may give a whole list of conditions.
    let listed = that.as_str().and_then(|_| call.view.render(&that).ok()).filter(|that| that.as_list().is_some());
    let that = listed.unwrap_or(that);
    let mut all = Truth::True;
    for condition in that.one_or_many() {
        let truth = match call.view.condition(condition) {
            Err(error) if all.is_true() || error.is_limit() => return Err(broken(error)),
            Err(_) => break,
            Ok(truth) => truth,
        };
        if truth.is_false() {
            let given = call.argument(&["fail_msg", "msg"]);
            let said = given.as_ref().map(|message| format!(": {}", message.shown_text())).unwrap_or_default();
            let error = Error::failure(format!("`{}` is false{said}", condition.shown_text().trim()));
            let returned =
                Returned { failure: Some(Failure::new(FailureKind::Assert, error, span)), ..Returned::default() };
            let returned = returned
                .with("failed", true)
                .with("evaluated_to", false)
                .with("assertion", Value::new(condition.data.clone()));
            return Ok(returned.with("msg", given.unwrap_or_else(|| "Assertion failed".into())));
        }
        all = all.and(truth);
    }
    Ok(match all {
        Truth::Unknown(holds) if call.expects_failure => {
            let rest = Some(Unknown { lacks: super::remote::NOT_RETURNED, ..holds.vague() }.into());
            Returned { rest, ..Returned::default() }.with("failed", holds.negation())
        }
        _ => Returned::default()
            .with("msg", call.argument(&["success_msg"]).unwrap_or_else(|| "All assertions passed".into())),
    })
}

pub fn debug(call: &Call) -> Answer {
    call.accept_only(&["msg", "var", "verbosity"])?;
    if call.args.get("msg").is_some() && call.args.get("var").is_some() {
        return Err(call.failure(FailureKind::Module, "`debug` takes `msg` or `var`, not both"));
    }
    let verbosity = call.argument(&["verbosity"]).and_then(|level| level.text().parse::<i64>().ok()).unwrap_or(0);
    if verbosity > call.verbosity.into() {
        let skipped = Returned::default().with("skipped_reason", "Verbosity threshold not met.").with("skipped", true);
        return Ok(skipped);
    }
    let Some(variable) = call.argument(&["var"]) else {
        return Ok(Returned::default().with("msg", call.args.get("msg").unwrap_or_else(|| "Hello world!".into())));
    };
    let Some(expression) = variable.as_str() else {
        if variable.as_unknown().is_none() && !call.view.semantics().has(DEBUG_SAYS_NOT_DEFINED) {
            return Err(call.failure(FailureKind::Argument, format!("`var` needs text, and gets {}", variable.shown())));
        }
        return Ok(Returned { rest: Some(call.unknown_result().into()), ..Returned::default() });
    };
    let (engine, is_unsafe) = (call.view.engine(), variable.marks.contains(Marks::UNSAFE));
    let written = call.task.args.value.get("var").filter(Value::needs_rendering);
    let is_made = || written.is_some_and(|written| engine.trusts(&written.text(), &variable).is_false());
    if !call.view.semantics().has(DEBUG_SAYS_NOT_DEFINED) && (is_unsafe || is_made()) {
        let message = "`var` is text that a host, a lookup or a template made, which Ansible will not evaluate";
        return Err(call.failure(FailureKind::Argument, message));
    }
    if is_unsafe && call.view.semantics().has(DEBUG_SPARES_UNSAFE) {
        return Ok(Returned::default().with(expression, Unknown::unmodelled("how `debug` shows unsafe text")));
    }
    let value = match engine.expression(expression, call.view).and_then(|value| engine.finish(value, call.view)) {
        Ok(value) if value.is_omit() && !call.view.semantics().has(DEBUG_SAYS_NOT_DEFINED) => {
            return Ok(Returned::default().with(expression, "<<Omit>>").with("warnings", Returned::warnings()));
        }
        Ok(value) => value,
        Err(error) if error.undefined().is_none() => {
            return Err(Failure { is_raised: true, ..Failure::new(FailureKind::Argument, error, call.span_of("var")) });
        }
        Err(_) if call.view.semantics().has(DEBUG_SAYS_NOT_DEFINED) => "VARIABLE IS NOT DEFINED!".into(),
        Err(_) => {
            let shown = Unknown::unmodelled("how `debug` shows an error");
            return Ok(Returned::default().with(expression, shown).with("warnings", Returned::warnings()));
        }
    };
    Ok(Returned::default().with(expression, value))
}
