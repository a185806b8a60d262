//! A module that runs on the host: a stub's answer, or an unknown one.

use super::{Answer, Call, Effect, Failure, FailureKind, Returned};
use crate::scenario::{Stub, matches};
use crate::template::Resolver;
use crate::value::{Kind, Name, Unknown, Value};

pub fn run(call: &Call) -> Answer {
    let stubs = call.view.stubs();
    let mut returned = match stubs.results.iter().find(|stub| answers(stub, call)) {
        Some(stub) => stubbed(call, stub)?,
        None => Returned::default(),
    };
    if stubs.complete {
        return Ok(returned);
    }
    let result = call.unknown_result();
    let mut unknown = |key: &str| {
        let field = Unknown { exists: true, kind: Kind::Bool, ..result.field(key) };
        returned.entries.entry(key.into()).or_insert_with(|| field.into());
    };
    unknown("changed");
    if call.expects_failure && !returned.entries.contains_key("rc") {
        let field = Unknown { exists: true, kind: Kind::Bool, ..result.field("failed") };
        returned.entries.entry("failed".into()).or_insert_with(|| field.into());
    }
    let result = std::sync::Arc::new(result);
    returned.effect.get_or_insert_with(|| Effect::Unseen(result.clone()));
    Ok(Returned { rest: Some(result), ..returned })
}

fn answers(stub: &Stub, call: &Call) -> bool {
    let holds = |pattern: &Option<String>, text: &dyn Fn(&str) -> bool| pattern.as_deref().is_none_or(text);
    let register = || call.task.register.map_or("", |(name, _)| name.as_str());
    let name = || call.task.name.as_ref().map_or_else(|| "".into(), |name| call.view.render_leniently(&name.value));
    holds(&stub.module, &|pattern| matches(pattern, call.module))
        && holds(&stub.register, &|pattern| matches(pattern, register()))
        && holds(&stub.task, &|pattern| matches(pattern, &name().text()))
        && holds(&stub.hosts, &|pattern| call.view.is_selected_by(pattern))
}

fn stubbed(call: &Call, stub: &Stub) -> Answer {
    let arguments = [(Name::new("module_args"), call.args.clone())];
    let result = call.view.with_variables(&arguments, &mut || call.view.finish(&stub.result));
    let result = result.map_err(|error| Failure::new(FailureKind::Module, error.at(stub.span), call.task.span))?;
    let mut returned = Returned::default();
    if call.view.stubs().complete {
        returned.set("changed", false);
    }
    returned.entries.extend(result.as_map().into_iter().flat_map(|map| (**map).clone()));
    for (stream, key) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
        if let Some(text) = result.get(stream) {
            let lines = match text.as_unknown() {
                Some(_) => Unknown::derive("lines", Kind::List, [&text]).into(),
                None => Value::list(text.text().lines()),
            };
            returned.entries.entry(key.into()).or_insert(lines.marked(text.marks.spreading()));
        }
    }
    returned.effect = result.get("ansible_facts").map(Effect::Facts);
    Ok(returned)
}
