//! A scenario's answer for a module.

use std::sync::Arc;

use super::{Call, Failure, FailureKind, Memory, Returned};
use crate::scenario::{Stub, matches};
use crate::template::Resolver;
use crate::template::uncertain::hiding_items;
use crate::value::{Entries, Kind, Map, Name, Result, Unknown, Value};

/// As in a trace: alone it is an unknown value, and beside other keys it stands for further ones.
const UNKNOWN: &str = "$unknown";

/// What the first stub that matches gives.
pub fn answer(call: &Call) -> Result<Option<Returned>, Failure> {
    let Some(stub) = call.view.stubs().results.iter().find(|stub| answers(stub, call)) else { return Ok(None) };
    call.view.note_stub(stub.span);
    stubbed(call, stub)
        .map(Some)
        .map_err(|error| Failure::new(FailureKind::Module, error.at(stub.span), call.task.span))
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

fn stubbed(call: &Call, stub: &Stub) -> Result<Returned> {
    let mut returned = Returned::default();
    let mut variables = vec![(Name::new("module_args"), call.args.clone())];
    if let Some(additions) = &stub.state {
        let name = Name::hidden(&format!("state of {}", call.module));
        let additions = call.view.with_variables(&variables, &mut || with_rendered_keys(call, additions))?;
        let state = updated(&call.view.get(name)?, &additions);
        variables.push((
            Name::new("state"),
            if call.view.stubs().complete { state.clone() } else { opened(&state, known_to_module(call)) },
        ));
        returned.memories.push(Memory::Variable(name, state));
    }
    let result = marked_unknowns(&stub.result, &call.unknown_result());
    let result = call.view.with_variables(&variables, &mut || call.view.finish(&result))?;
    if call.view.stubs().complete {
        returned.set("changed", false);
    }
    returned.entries.extend(result.as_map().into_iter().flat_map(|map| (**map).clone()));
    returned.rest = hiding_items(&result).cloned();
    for (stream, key) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
        if let Some(text) = result.get(stream) {
            let lines = match text.as_unknown() {
                Some(_) => Unknown::derive("lines", Kind::List, [&text]).into(),
                None => Value::list(text.text().lines()),
            };
            returned.entries.entry(key.into()).or_insert(lines.marked(text.marks.spreading()));
        }
    }
    Ok(returned)
}

/// `written` with what its [`UNKNOWN`] keys stand for. `place` is where it lies in the result.
pub(super) fn marked_unknowns(written: &Value, place: &Unknown) -> Value {
    let Some(map) = written.as_map() else {
        let within = |item: &Value| Ok(marked_unknowns(item, &place.vague()));
        return written.with_elements(within).unwrap_or_else(|_| written.clone());
    };
    let rest = map.contains_key(UNKNOWN).then(|| Arc::new(Unknown { exists: true, ..place.clone() }));
    if rest.is_none() && map.rest().is_some() {
        return written.clone();
    }
    let given = map.iter().filter(|(key, _)| key.as_str() != Some(UNKNOWN));
    let given: Entries =
        given.map(|(key, item)| (key.clone(), marked_unknowns(item, &place.field(&key.text())))).collect();
    match rest {
        Some(unknown) if given.is_empty() => unknown.into(),
        rest => Value::from(Map::with_rest(given, rest)).marked(written.marks.spreading()),
    }
}

fn with_rendered_keys(call: &Call, written: &Value) -> Result<Value> {
    let Some(map) = written.as_map() else { return call.view.finish(written) };
    let entry = |(key, item): (&Value, &Value)| {
        Ok((call.view.finish(&Value::written(key.text()))?, with_rendered_keys(call, item)?))
    };
    Ok(Value::map(map.iter().map(entry).collect::<Result<Vec<_>>>()?))
}

/// Maps merge at every depth. Null and empty text leave what was there.
fn updated(state: &Value, additions: &Value) -> Value {
    let Some(added) = additions.as_map() else { return additions.clone() };
    if let Some(key) = added.keys().find(|key| key.as_unknown().is_some()) {
        return Unknown::derive("state", Kind::Map, [key]).into();
    }
    let mut entries = state.as_map().map(|map| (**map).clone()).unwrap_or_default();
    for (key, item) in added.iter().filter(|(_, item)| !item.is_null() && item.as_str() != Some("")) {
        entries.insert(key.clone(), updated(&entries.get(key).cloned().unwrap_or_default(), item));
    }
    let rest = added.rest().or(hiding_items(state)).cloned();
    Value::from(Map::with_rest(entries, rest)).marked((state.marks | additions.marks).spreading())
}

/// Stands for all that a module knows beyond what it was told.
fn known_to_module(call: &Call) -> Unknown {
    Unknown { id: call.identity(), ..call.unknown_result() }.field("state")
}

/// `value` with further, unknown keys in each of its maps.
fn opened(value: &Value, place: Unknown) -> Value {
    let Some(map) = value.as_map() else { return value.clone() };
    let entries = map.iter().map(|(key, item)| (key.clone(), opened(item, place.field(&key.shown_text()))));
    Value::from(Map::with_rest(entries.collect(), Some(Arc::new(place)))).marked(value.marks.spreading())
}
