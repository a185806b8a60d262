//! `validate_argument_spec`, which checks a role's variables before its first task.

use super::{Answer, Call, Failure, FailureKind, Returned, spec};
use crate::value::{Entries, Error, Kind, Map, Name, Unknown, Value};

pub fn validate(call: &Call) -> Answer {
    let mapping = |name: &str, value: Value| match value.kind() {
        Kind::Map | Kind::Any => Ok(value),
        _ => Err(call.failure(FailureKind::Module, format!("`{name}` must be a map, and is {}", value.shown()))),
    };
    let options = mapping("argument_spec", call.args.get("argument_spec").unwrap_or_default())?;
    let provided = call.args.get("provided_arguments").unwrap_or_else(|| Entries::default().into());
    let provided = mapping("provided_arguments", provided)?;
    let provided =
        provided.as_unknown().cloned().map_or(provided, |all| Map::with_rest(Entries::default(), Some(all)).into());
    let mut given = variables(call, &options)?;
    given.extend(provided.as_map().into_iter().flat_map(|map| (**map).clone()));
    let given = Value::from(Map::with_rest(given, provided.as_map().and_then(Map::rest).cloned()));

    let context = call.args.get("validate_args_context").unwrap_or_else(|| Entries::default().into());
    let spec = Value::map([("options", options)]);
    let returned = match spec::check(&spec, &given.marked(provided.marks.spreading()), call.view.semantics()) {
        Ok(()) => Returned::default().with("msg", "The arg spec validation passed"),
        Err(violation) => {
            let role = context.get("name").map(|name| format!(" of role `{}`", name.shown_text())).unwrap_or_default();
            let error = Error::failure(format!("the arguments{role} are refused: {}", violation.message));
            let mut refused = Returned::from(Failure::new(FailureKind::Module, error, call.task.span));
            refused.set("argument_spec_data", spec.get("options"));
            refused.with("argument_errors", Unknown::unmodelled("the wording of Ansible's error").of_kind(Kind::List))
        }
    };
    Ok(returned.with("validate_args_context", context))
}

/// The variables that the spec names, rendered. One that is defined by way of an undefined one fails the task.
fn variables(call: &Call, options: &Value) -> Result<Entries, Failure> {
    let mut variables = Entries::default();
    for key in options.as_map().into_iter().flat_map(|options| options.keys()) {
        let name = Name::new(&key.text());
        let value = call.view.get(name).and_then(|value| match value.as_undefined() {
            Some(_) if call.view.bindings(name).next().is_none() => Ok(None),
            _ => call.view.engine().finish(value, call.view).map(Some),
        });
        let value = value.map_err(|error| Failure::new(FailureKind::Argument, error, call.task.span))?;
        variables.extend(value.map(|value| (key.clone(), value)));
    }
    Ok(variables)
}
