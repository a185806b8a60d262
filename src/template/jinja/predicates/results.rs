//! Tests of a registered result.

use crate::semantics::jinja;
use crate::template::jinja::operands::{available, or_default, undecided, wrong_type};
use crate::template::{Arguments, Context, Function, Input};
use crate::value::{Kind, Result, Truth, Value};

macro_rules! of_result {
    (|$context:ident, $result:ident| $body:expr) => {
        Function::new(Input::Shallow, Kind::Bool, |$context, $result, arguments| {
            check($result, arguments)?;
            Ok($body)
        })
    };
}

pub fn test(name: &str) -> Option<Function> {
    Some(match name {
        "failed" | "failure" => of_result!(|context, result| verdict(context, status(context, result, "failed")?)),
        "succeeded" | "success" | "successful" => {
            of_result!(|context, result| (!status(context, result, "failed")?.truth()).into())
        }
        "unreachable" => of_result!(|context, result| verdict(context, status(context, result, "unreachable")?)),
        "reachable" => of_result!(|context, result| (!status(context, result, "unreachable")?.truth()).into()),
        "skipped" | "skip" => of_result!(|context, result| verdict(context, status(context, result, "skipped")?)),
        "changed" | "change" => of_result!(|context, result| verdict(context, changed(context, result)?)),
        "started" => of_result!(|context, result| progress(context, result, "started")?),
        "finished" => of_result!(|context, result| progress(context, result, "finished")?),
        "timedout" => of_result!(|context, result| timed_out(context, result)?),
        _ => return None,
    })
}

fn check(result: &Value, arguments: &Arguments) -> Result<()> {
    arguments.bind([])?;
    result.as_map().map(drop).ok_or_else(|| wrong_type("a registered result", result))
}

fn verdict(context: &dyn Context, value: Value) -> Value {
    if context.has(jinja::BOOLEAN_TESTS) { value.truth().into() } else { value }
}

fn entry(context: &dyn Context, result: &Value, key: &str, default: bool) -> Result<Value> {
    or_default(context, &context.item(result, &key.into())?, &default.into())
}

/// A key that Ansible sets, so that it is not among what a module may have returned.
fn status(context: &dyn Context, result: &Value, key: &str) -> Result<Value> {
    let rest = result.as_map().and_then(|map| map.rest());
    let is_modules = rest.is_some_and(|rest| rest.lacks.contains(&"skipped"));
    if is_modules && result.get(key).is_none() { Ok(false.into()) } else { entry(context, result, key, false) }
}

fn changed(context: &dyn Context, result: &Value) -> Result<Value> {
    let Some(results) = result.get("results").filter(|_| result.get("changed").is_none()) else {
        return entry(context, result, "changed", false);
    };
    if results.as_unknown().is_some() {
        return Ok(undecided("changed", Kind::Bool, &results, &Arguments::default()));
    }
    let mut any = Truth::False;
    match results.as_list().map(|items| &items[..]) {
        Some([]) => return Err(wrong_type("at least one item in `results`", &results)),
        Some(items @ [first, ..]) if matches!(first.kind(), Kind::Map | Kind::Any) => {
            for item in items {
                any = any.or(entry(context, item, "changed", false)?.truth());
            }
        }
        _ => {}
    }
    Ok(any.into())
}

/// A task that is not asynchronous counts as started and finished.
fn progress(context: &dyn Context, result: &Value, key: &str) -> Result<Value> {
    let state = entry(context, result, key, true)?;
    Ok(if context.has(jinja::BOOLEAN_TESTS) { state.truth() } else { state.equals(&1.into()) }.into())
}

fn timed_out(context: &dyn Context, result: &Value) -> Result<Value> {
    available(context, jinja::TIMEDOUT_TEST, "the `timedout` test")?;
    let details = status(context, result, "timedout")?;
    let period = if details.truth().is_false() { details } else { entry(context, &details, "period", false)? };
    Ok(verdict(context, period))
}
