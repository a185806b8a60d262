//! The files that modules take from the controller, and the tasks that may put some there.

use std::path::PathBuf;

use super::{Call, Failure, FailureKind};
use crate::template::Resolver;
use crate::template::lookups::{Found, find_file};
use crate::value::{Error, Name, Value};

/// The file of this name, or none if that cannot be told. `argument` is where a missing one is reported.
pub fn locate(call: &Call, folder: &str, name: &Value, argument: &str) -> Result<Option<PathBuf>, Failure> {
    if name.as_unknown().is_some() {
        return Ok(None);
    }
    match find_file(call.view.engine().sources(), &call.view.search_path(), folder, &name.text()) {
        Found::At(path) => Ok(Some(path)),
        Found::Outside(_) => Ok(None),
        Found::Missing if call.view.controller_may_have_changed() => Ok(None),
        Found::Missing => {
            let error = Error::failure(format!("the {} {} is not found", folder.trim_end_matches('s'), name.shown()));
            Err(Failure::new(FailureKind::Missing, error, call.span_of(argument)))
        }
    }
}

/// What `copy`, `unarchive` or `script` sends to the host.
pub fn source(call: &Call) -> Result<Option<PathBuf>, Failure> {
    let is_off = |name| call.argument(&[name]).map(|flag| flag.as_flag() == Some(false));
    let is_open = call.args.as_map().is_none_or(|args| args.rest().is_some());
    let is_local =
        !is_open && is_off("remote_src") != Some(false) && call.args.get("copy").is_none_or(|_| call.flag("copy"));
    let (name, argument) = match call.module {
        "copy" if !is_open => (copied(call)?.filter(|_| is_local), "src"),
        "unarchive" => (call.argument(&["src"]).filter(|_| is_local), "src"),
        "script" => (call.argument(&["_raw_params", "cmd"]).and_then(|line| first_word(&line)), "_raw_params"),
        _ => (None, ""),
    };
    name.map_or(Ok(None), |name| locate(call, "files", &name, argument))
}

fn first_word(line: &Value) -> Option<Value> {
    Some(Value::from(shlex::Shlex::new(line.as_str()?).next()?).marked(line.marks.spreading()))
}

fn copied(call: &Call) -> Result<Option<Value>, Failure> {
    let source = call.argument(&["src"]).filter(|source| !source.truth().is_false());
    let is_known = |value: &Value| value.as_unknown().is_none();
    let message = match (&source, call.argument(&["content"]), call.argument(&["dest"])) {
        (None, None, _) => "`copy` needs `src` or `content`",
        (.., None) => "`copy` needs `dest`",
        (Some(source), Some(content), _) if is_known(source) && is_known(&content) => {
            "`copy` takes `src` or `content`, not both"
        }
        _ => return Ok(source),
    };
    Err(call.failure(FailureKind::Module, message))
}

/// Whether the module may run on the controller itself.
pub fn is_target(call: &Call) -> bool {
    let may_be = |value: &Value, names: &[&str]| value.as_str().is_none_or(|text| names.contains(&text));
    match call.delegate {
        Some(delegate) => may_be(delegate, &["localhost", "127.0.0.1", "::1"]),
        None => {
            let variable = call.view.get(Name::new("ansible_connection")).ok().filter(|it| it.as_undefined().is_none());
            variable.iter().chain(call.connection).any(|name| may_be(name, &["local", "ansible.builtin.local"]))
        }
    }
}

pub fn may_be_written(call: &Call) -> bool {
    matches!(call.module, "fetch" | "synchronize") || is_target(call)
}
