//! Tests of the controller's files. Outside the project their answer is unknown.

use std::path::{Path, PathBuf};

use crate::semantics::jinja;
use crate::source::{Presence, ReadError, Sources};
use crate::template::jinja::operands::{available, required, string, unmodelled};
use crate::template::lookups::made_earlier;
use crate::template::{Arguments, Context, Function, Input};
use crate::value::{CauseKind, Error, Kind, Result, Unknown, Value, fingerprint_of};

macro_rules! of_path {
    ($name:expr, $answer:expr) => {
        Function::new(Input::Known, Kind::Bool, |context, input, arguments| {
            arguments.bind([])?;
            ask(context, input, $name, $answer)
        })
    };
}

pub fn test(name: &str) -> Option<Function> {
    let known = |run| Function::new(Input::Known, Kind::Bool, run);
    Some(match name {
        "abs" | "is_abs" => {
            known(|_, input, arguments| arguments.bind([]).and_then(|[]| Ok(string(input)?.starts_with('/').into())))
        }
        "exists" => of_path!("exists", |_, _, presence| Ok((presence != Presence::Missing).into())),
        "file" | "is_file" => of_path!("file", |_, _, presence| Ok((presence == Presence::File).into())),
        "directory" | "is_dir" => of_path!("directory", |_, _, presence| Ok((presence == Presence::Directory).into())),
        "link" | "is_link" => of_path!("link", |sources, path, _| Ok(sources.is_link(path).into())),
        "link_exists" => of_path!("link_exists", |sources, path, presence| {
            Ok((presence != Presence::Missing || sources.is_link(path)).into())
        }),
        "mount" | "is_mount" => of_path!("mount", |_, _, presence| {
            Ok(if presence == Presence::Directory {
                unmodelled("the controller's mounts", Kind::Bool)
            } else {
                false.into()
            })
        }),
        "same_file" | "is_same_file" => known(same_file),
        "vaulted_file" => known(vaulted_file),
        _ => return None,
    })
}

/// Ansible is taken to be started in the project's root.
fn located(sources: &Sources, name: &Value) -> Result<PathBuf> {
    Ok(sources.root().join(string(name)?))
}

fn outside(question: &str, name: &Value) -> Value {
    let unknown = Unknown::new(CauseKind::File, name.shown_text()).of_kind(Kind::Bool);
    Unknown { id: fingerprint_of((question, name)), ..unknown }.into()
}

fn ask(
    context: &dyn Context,
    name: &Value,
    question: &str,
    answer: fn(&Sources, &Path, Presence) -> Result<Value>,
) -> Result<Value> {
    let sources = context.sources();
    let path = located(sources, name)?;
    match sources.probe(&path) {
        _ if name.truth().is_false() => answer(sources, &path, Presence::Missing),
        Presence::Outside => Ok(outside(question, name)),
        Presence::Missing if let Some(unknown) = made_earlier(context.resolver(), Kind::Bool) => Ok(unknown.into()),
        presence => answer(sources, &path, presence),
    }
}

fn missing(name: &Value) -> Error {
    Error::failure(format!("there is no file {}", name.shown()))
}

fn same_file(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let sources = context.sources();
    let mut real = Vec::new();
    for name in [input, required(arguments.bind(["f2"])?[0], "f2")?] {
        let path = located(sources, name)?;
        match sources.probe(&path) {
            Presence::Outside => {
                return Ok(Unknown::new(CauseKind::File, name.shown_text()).of_kind(Kind::Bool).into());
            }
            Presence::Missing => return Err(missing(name)),
            _ => real.push(sources.real_path(&path)),
        }
    }
    Ok((real[0] == real[1]).into())
}

fn vaulted_file(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    available(context, jinja::TIMEDOUT_TEST, "the `vaulted_file` test")?;
    arguments.bind([])?;
    match context.sources().read(&located(context.sources(), input)?) {
        Ok(file) => Ok((file.secret || file.text.starts_with("$ANSIBLE_VAULT")).into()),
        Err(ReadError::Locked | ReadError::Undecryptable) => Ok(true.into()),
        Err(ReadError::Outside | ReadError::TooLarge(_)) => Ok(outside("vaulted_file", input)),
        Err(ReadError::Missing | ReadError::Unreadable(_)) => Err(missing(input)),
    }
}
