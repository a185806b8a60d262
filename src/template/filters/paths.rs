//! Python's `os.path` and `ntpath`. The project's root stands for the current directory.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::operands::{Outcome, Stop, failure, given, is_sequence, known, sequence, string, string_or, taken};
use crate::source::Presence;
use crate::template::regex::{Flags, Regex};
use crate::template::{Arguments, Context, lookups, uncertain};
use crate::value::{CauseKind, Unknown, Value};

const WINDOWS_SEPARATORS: [char; 2] = ['\\', '/'];

pub(super) fn part(path: &Value, arguments: &Arguments, pick: fn(&str) -> Value) -> Outcome<Value> {
    arguments.bind([])?;
    Ok(pick(string(path)?))
}

fn split_at_last<'a>(path: &'a str, separators: &[char]) -> (&'a str, &'a str) {
    let (head, tail) = path.split_at(path.rfind(separators).map_or(0, |last| last + 1));
    (Some(head.trim_end_matches(separators)).filter(|trimmed| !trimmed.is_empty()).unwrap_or(head), tail)
}

pub(super) fn split(path: &str) -> (&str, &str) {
    split_at_last(path, &['/'])
}

fn pair((first, second): (&str, &str)) -> Value {
    Value::tuple([first.into(), second.into()])
}

pub(super) fn splitext(path: &str) -> Value {
    let name = split(path).1.trim_start_matches('.');
    pair(path.split_at(path.len() - name.rfind('.').map_or(0, |dot| name.len() - dot)))
}

pub(super) fn normal(path: &str) -> String {
    let keeps_two_slashes = path.starts_with("//") && !path.starts_with("///");
    format!("{}{}", if keeps_two_slashes { "/" } else { "" }, path_clean::clean(path).display())
}

fn split_drive(path: &str) -> (&str, &str) {
    let mut separators = path.match_indices(WINDOWS_SEPARATORS).map(|(index, _)| index);
    path.split_at(match (separators.next(), separators.next()) {
        (Some(0), Some(1)) => separators.nth(1).unwrap_or(path.len()),
        _ if path.get(1..2) == Some(":") => 2,
        _ => 0,
    })
}

pub(super) fn win_splitdrive(path: &str) -> Value {
    pair(split_drive(path))
}

pub(super) fn win_basename(path: &str) -> Value {
    split_at_last(split_drive(path).1, &WINDOWS_SEPARATORS).1.into()
}

pub(super) fn win_dirname(path: &str) -> Value {
    let (drive, rest) = split_drive(path);
    format!("{drive}{}", split_at_last(rest, &WINDOWS_SEPARATORS).0).into()
}

fn some_paths(input: &Value) -> Outcome<Vec<String>> {
    let paths: Vec<String> = sequence(input)?.iter().map(|path| string(path).map(String::from)).try_collect()?;
    if paths.is_empty() { Err(failure("it needs at least one path")) } else { Ok(paths) }
}

pub(super) fn join(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    if !is_sequence(input) {
        return string(input).map(Value::from);
    }
    Ok(some_paths(input)?.iter().collect::<PathBuf>().as_path().into())
}

pub(super) fn commonpath(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    fn names(path: &str) -> impl Iterator<Item = &str> {
        path.split('/').filter(|name| !matches!(*name, "" | "."))
    }
    arguments.bind([])?;
    let paths = some_paths(input)?;
    let absolute = paths.iter().map(|path| path.starts_with('/')).all_equal_value();
    let absolute = absolute.map_err(|_| failure("it cannot mix absolute and relative paths"))?;
    let shared = |path: &String| names(path).zip(names(&paths[0])).take_while(|(left, right)| left == right).count();
    let common = names(&paths[0]).take(paths.iter().map(shared).min().unwrap_or(0)).join("/");
    Ok(format!("{}{common}", if absolute { "/" } else { "" }).into())
}

pub(super) fn relpath(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [start] = arguments.bind(["start"])?;
    let path = Some(string(input)?).filter(|path| !path.is_empty()).ok_or_else(|| failure("the path is empty"))?;
    let [path, start] =
        [path, string_or(given(start), ".")?].map(|path| path_clean::clean(context.sources().root().join(path)));
    Ok(path_clean::clean(pathdiff::diff_paths(path, start).unwrap_or_default()).as_path().into())
}

fn presence(context: &dyn Context, path: &Path) -> Outcome<Presence> {
    match context.sources().probe(path) {
        Presence::Outside => Err(Unknown::new(CauseKind::File, Value::from(path).shown_text()).into()),
        presence => Ok(presence),
    }
}

pub(super) fn realpath(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let path = context.sources().root().join(string(input)?);
    presence(context, &path)?;
    let resolve =
        |existing: &Path| Some(context.sources().real_path(existing)?.join(path.strip_prefix(existing).ok()?));
    Ok(path_clean::clean(path.ancestors().find_map(resolve).unwrap_or_default()).as_path().into())
}

pub(super) fn fileglob(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let (root, mut found) = (context.sources().root(), vec![String::new()]);
    for part in string(input)?.split_inclusive('/') {
        let (name, slash) = part.split_at(part.trim_end_matches('/').len());
        if !name.contains(['*', '?', '[']) {
            found.iter_mut().for_each(|path| path.push_str(part));
            continue;
        }
        for folder in std::mem::take(&mut found) {
            presence(context, &root.join(&folder))?;
            let paths = lookups::matching(context.sources(), &root.join(&folder), name);
            found.extend(
                paths
                    .iter()
                    .filter_map(|path| path.file_name())
                    .map(|entry| format!("{folder}{}{slash}", entry.display())),
            );
        }
    }
    let file = |path: String| Ok((presence(context, &root.join(&path))? == Presence::File).then(|| path.into()));
    Ok(found.into_iter().map(file).flatten_ok().collect::<Outcome<Vec<Value>>>()?.into())
}

/// A variable of the controller's environment; nothing if the scenario says that it is not set.
fn environment(context: &dyn Context, name: &str) -> Outcome<Option<Value>> {
    let value = context.resolver().stubbed_lookup("env", &name.into());
    let value = value.ok_or_else(|| Unknown::new(CauseKind::Environment, name))?;
    Ok(given(Some(known(&value)?)).cloned())
}

pub(super) fn expanduser(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let Some(rest) = string(input)?.strip_prefix('~') else { return Ok(input.clone()) };
    if !rest.is_empty() && !rest.starts_with('/') {
        return Err(Stop::Unmodelled("another user's home".into()));
    }
    // Without the variable, Python asks the system for the user's home.
    let home = environment(context, "HOME")?.ok_or_else(|| Unknown::new(CauseKind::Environment, "HOME"))?;
    let path = format!("{}{rest}", home.text().trim_end_matches('/'));
    Ok(taken(&home, &if path.is_empty() { "/".into() } else { path.into() }))
}

pub(super) fn expandvars(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let (text, mut parts, mut copied) = (string(input)?, Vec::new(), 0);
    let reference = Regex::new(r"\$(?:(\w+)|\{([^}]*)\})", Flags::ASCII, context.semantics())?;
    for found in reference.find_all(text, usize::MAX)? {
        if let Some(value) = environment(context, found.group(1).or(found.group(2)).unwrap_or_default())? {
            parts.extend([text[copied..found.range().start].into(), value]);
            copied = found.range().end;
        }
    }
    parts.push(text[copied..].into());
    Ok(uncertain::concatenate(context, &parts)?)
}
