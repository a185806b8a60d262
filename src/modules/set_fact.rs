//! `set_fact` and `set_stats`.

use super::{Answer, Call, Effect, Failure, FailureKind, Returned};
use crate::definition::fault_in_name;
use crate::semantics::running::SET_FACT_READS_BOOLEANS;
use crate::value::{Error, Kind, Name, Unknown, Value};

pub fn set_fact(call: &Call) -> Answer {
    let semantics = call.view.semantics();
    let reads_booleans = semantics.has(SET_FACT_READS_BOOLEANS) && !semantics.config.jinja2_native;
    let (mut facts, mut unnamed) = (Vec::new(), call.args.as_map().and_then(|args| args.rest()).cloned());
    for (key, value) in call.args.as_map().into_iter().flat_map(|args| args.iter()) {
        let span = call.span_of(&key.text());
        let broken = |error| Failure::new(FailureKind::Argument, error, span);
        let key = call.view.finish(&Value::written(key.text())).map_err(broken)?;
        match (key.as_unknown(), &*key.text()) {
            (Some(unknown), _) => unnamed = Some(unknown.clone()),
            (_, "cacheable") => {}
            (_, name) if fault_in_name(name, semantics).is_none() => {
                let value = value.clone().marked(call.args.marks.spreading());
                facts.push((Name::new(name), if reads_booleans { as_boolean(value) } else { value }));
            }
            _ => return Err(broken(Error::failure(format!("{} is not a valid name for a variable", key.shown())))),
        }
    }
    let mut returned = Returned::default()
        .with("ansible_facts", Value::map(facts.iter().map(|(name, value)| (name.as_str(), value.clone()))));
    if facts.is_empty() && unnamed.is_none() {
        return Err(call.failure(FailureKind::Module, "`set_fact` has nothing to set"));
    }
    returned.rest.clone_from(&unnamed);
    Ok(returned.with_effect(Effect::SetFact { facts, unnamed, cacheable: call.flag("cacheable") }))
}

pub fn set_stats(call: &Call) -> Returned {
    let aggregate = call.args.get("aggregate").is_none() || call.flag("aggregate");
    let data = call.args.get("data").unwrap_or_default();
    let stats =
        Value::map([("data", data), ("per_host", call.flag("per_host").into()), ("aggregate", aggregate.into())]);
    Returned::default().with("ansible_stats", stats)
}

fn as_boolean(value: Value) -> Value {
    if let Some(unknown) = value.as_unknown().filter(|unknown| unknown.kind == Kind::Str) {
        let may_be_word = unknown.text.as_ref().is_none_or(|text| text.len() < 12);
        let blurred = || Value::from(Unknown::derive("set_fact", Kind::Any, [&value])).marked(value.marks.spreading());
        return if may_be_word { blurred() } else { value };
    }
    let is_word = |text: &str| ["true", "false", "yes", "no"].iter().any(|word| text.eq_ignore_ascii_case(word));
    match value.as_str().filter(|text| is_word(text)) {
        Some(_) => Value::from(value.as_flag()).marked(value.marks.spreading()),
        None => value,
    }
}
