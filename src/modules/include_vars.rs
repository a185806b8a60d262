//! `include_vars`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::{Answer, Call, Effect, Failure, FailureKind, Returned};
use crate::definition::{Definitions, Level};
use crate::scenario::matches;
use crate::source::{Presence, Sources};
use crate::template::Resolver;
use crate::template::lookups::{Found, find_file, made_earlier};
use crate::template::regex::{Flags, Regex};
use crate::value::{CauseKind, Entries, Error, HOLE, Kind, Map, Name, Undefined, Unknown, Value};
use crate::vars::{Guard, GuardedLayer};

const FILE_OPTIONS: [&str; 2] = ["file", "_raw_params"];
const OTHER_OPTIONS: [&str; 8] = [
    "dir",
    "depth",
    "files_matching",
    "ignore_files",
    "extensions",
    "ignore_unknown_extensions",
    "name",
    "hash_behaviour",
];

pub fn run(call: &Call) -> Answer {
    call.accept_only(&[&FILE_OPTIONS[..], &OTHER_OPTIONS].concat())?;
    let failed = |failure| {
        let nothing = Returned::from(failure).with("ansible_facts", Entries::default());
        nothing.with("ansible_included_var_files", Vec::new()).with("message", Returned::wording())
    };
    Ok(load(call).unwrap_or_else(failed))
}

fn load(call: &Call) -> Answer {
    let files = match (call.argument(&FILE_OPTIONS), call.argument(&["dir"])) {
        (Some(file), None) => named_files(call, &file)?,
        (None, Some(directory)) => files_in_directory(call, &directory)?,
        _ => return Err(call.failure(FailureKind::Module, "`include_vars` needs either a file or a `dir`")),
    };
    let mut layers = Vec::new();
    for (file, guard) in &files {
        let definitions = match file {
            Ok(path) => call.loader.variables_file(path).map_err(|problem| {
                Failure::new(FailureKind::Module, Error::failure(problem.message).at(problem.span), call.task.span)
            }),
            Err(unknown) => Ok(Arc::new(Definitions { opaque: Some(unknown.clone()), ..Definitions::default() })),
        };
        match definitions {
            Ok(definitions) => {
                layers.push(GuardedLayer { level: Level::IncludeVars, definitions, guard: guard.clone() })
            }
            Err(failure) if guard.is_certain() => return Err(failure),
            Err(_) => {}
        }
    }
    let mut loaded = as_map(&layers);
    if let Some(name) = call.argument(&["name"]) {
        loaded = Value::map([(name, loaded)]);
    }
    if call.argument(&["hash_behaviour"]).is_some_and(|behaviour| behaviour.as_str() == Some("merge")) {
        loaded = merged_with_old(call, &loaded);
    }
    if call.argument(&["name", "hash_behaviour"]).is_some() {
        let definitions = Arc::new(Definitions::from_map(&loaded, call.task.span));
        layers = vec![GuardedLayer { level: Level::IncludeVars, definitions, guard: Guard::CERTAIN }];
    }
    let paths = files.iter().map(|(file, guard)| match (file, guard.conditions().next()) {
        (Ok(path), None) => Ok(Value::from(path.as_path())),
        (Err(unknown), _) | (_, Some(unknown)) => Err(unknown.vague().of_kind(Kind::List)),
    });
    let paths = paths.collect::<Result<Vec<_>, _>>().map_or_else(Value::from, Value::from);
    let returned = Returned::default().with("ansible_included_var_files", paths).with("ansible_facts", loaded);
    Ok(returned.with_effect(Effect::IncludeVars(layers)))
}

/// A file, or why it cannot be read; and the condition under which it is loaded.
type Candidate = (Result<PathBuf, Arc<Unknown>>, Guard);

fn named_files(call: &Call, name: &Value) -> Result<Vec<Candidate>, Failure> {
    let (sources, search_path) = (call.view.engine().sources(), call.view.search_path());
    if let Some(unknown) = name.as_unknown() {
        let found = candidates_on_disk(name, sources, &search_path, "vars");
        if found.is_empty() {
            return Ok(vec![(Err(unknown.clone()), Guard::CERTAIN)]);
        }
        return Ok(found.into_iter().map(|(path, condition)| (Ok(path), Guard::CERTAIN.and(&condition))).collect());
    }
    let file = match find_file(sources, &search_path, "vars", name.text().trim_end_matches('\n')) {
        Found::At(path) => Ok(path),
        Found::Outside(_) => Err(Arc::new(Unknown::new(CauseKind::File, name.shown_text()))),
        Found::Missing if let Some(unknown) = made_earlier(call.view, Kind::Any) => {
            Err(Arc::new(Unknown { exists: false, ..unknown }))
        }
        Found::Missing => {
            return Err(call.failure(FailureKind::Missing, format!("the file {} is not found", name.shown())));
        }
    };
    Ok(vec![(file, Guard::CERTAIN)])
}

/// The files that an unknown name could mean, each with the condition that it does.
pub fn candidates_on_disk(
    name: &Value,
    sources: &Sources,
    search_path: &[PathBuf],
    folder: &str,
) -> Vec<(PathBuf, Arc<Unknown>)> {
    let Some(unknown) = name.as_unknown() else { return Vec::new() };
    let names: Vec<String> = match &unknown.text {
        _ if !unknown.choices.is_empty() => unknown.choices.iter().map(|choice| choice.text().into_owned()).collect(),
        Some(text) => {
            let pattern = text.replace(HOLE, "*");
            let bases = search_path.iter().flat_map(|base| [base.join(folder), base.clone()]);
            bases.flat_map(|base| expand(sources, &base, Path::new(&pattern))).unique().collect()
        }
        None => Vec::new(),
    };
    let candidate = |text: String| {
        let Found::At(path) = find_file(sources, search_path, folder, &text) else { return None };
        Some((path, Arc::new(Unknown::derive("==", Kind::Bool, [name, &text.into()]))))
    };
    names.into_iter().filter_map(candidate).collect()
}

/// The files under `base` that match a pattern, as the pattern would spell them.
fn expand(sources: &Sources, base: &Path, pattern: &Path) -> Vec<String> {
    let mut found = vec![PathBuf::new()];
    for part in pattern.iter().map(|part| part.to_string_lossy()) {
        let within = |prefix: &PathBuf| match part.contains('*') {
            true => sources
                .list(&base.join(prefix))
                .iter()
                .filter(|name| matches(&part, name))
                .map(|name| prefix.join(name))
                .collect(),
            false => vec![prefix.join(&*part)],
        };
        found = found.iter().flat_map(within).collect();
    }
    found.retain(|path| sources.probe(&base.join(path)) == Presence::File);
    found.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}

fn files_in_directory(call: &Call, name: &Value) -> Result<Vec<Candidate>, Failure> {
    let sources = call.view.engine().sources();
    let opaque = |unknown| Ok(vec![(Err(unknown), Guard::CERTAIN)]);
    if let Some(unknown) = call.args.first_unknown() {
        return opaque(unknown.clone());
    }
    let directory = match (call.role_path, Path::new(&*name.text())) {
        (Some(role), name) if name.starts_with("vars") => role.join(name),
        (Some(role), name) => role.join("vars").join(name),
        (None, name) => sources.get(call.task.span.file).path.with_file_name("").join(name),
    };
    match sources.probe(&directory) {
        Presence::Directory => {}
        Presence::Outside => return opaque(Arc::new(Unknown::new(CauseKind::File, name.shown_text()))),
        _ => return Err(call.failure(FailureKind::Missing, format!("the directory {} is not found", name.shown()))),
    }
    let depth = call.argument(&["depth"]).and_then(|depth| depth.text().parse().ok()).filter(|depth| *depth > 0);
    let mut folders = Vec::new();
    walk(sources, directory, depth.unwrap_or(DEEPEST), &mut folders);
    folders.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    let paths = folders.iter().flat_map(|folder| sources.list(folder).into_iter().map(move |name| folder.join(name)));
    let paths = paths.filter(|path| sources.probe(path) == Presence::File);
    paths
        .filter_map(|path| {
            is_wanted(call, &path).map(|wanted| wanted.then_some((Ok(path), Guard::CERTAIN))).transpose()
        })
        .collect()
}

/// Ends a walk through links that form a cycle.
const DEEPEST: usize = 12;

fn walk(sources: &Sources, folder: PathBuf, depth: usize, folders: &mut Vec<PathBuf>) {
    for inner in sources.list(&folder).iter().map(|name| folder.join(name)).filter(|_| depth > 1) {
        if sources.probe(&inner) == Presence::Directory {
            walk(sources, inner, depth - 1, folders);
        }
    }
    folders.push(folder);
}

fn is_wanted(call: &Call, path: &Path) -> Result<bool, Failure> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let words = |option| -> Option<Vec<String>> {
        let value = call.argument(&[option])?;
        let listed = value.as_list().map(|list| list.iter().map(|word| word.text().into_owned()).collect());
        Some(listed.unwrap_or_else(|| value.text().split_whitespace().map(str::to_owned).collect()))
    };
    let finds = |pattern: &str| {
        let found = Regex::new(pattern, Flags::default(), call.view.semantics())
            .and_then(|regex| Ok(regex.search(&name)?.is_some()));
        found.map_err(|error| Failure::new(FailureKind::Module, error, call.task.span))
    };
    if let Some(pattern) = call.argument(&["files_matching"])
        && !finds(&pattern.text())?
    {
        return Ok(false);
    }
    for pattern in words("ignore_files").unwrap_or_default() {
        if finds(&format!("{pattern}$"))? {
            return Ok(false);
        }
    }
    let extensions = words("extensions").unwrap_or_else(|| ["yaml", "yml", "json"].map(String::from).into());
    let is_known = extensions.iter().any(|known| path.extension().unwrap_or_default() == known.as_str());
    if is_known || call.flag("ignore_unknown_extensions") {
        return Ok(is_known);
    }
    Err(call.failure(FailureKind::Module, format!("`{name}` does not have an extension that `include_vars` reads")))
}

/// All the layers' variables in one map.
fn as_map(layers: &[GuardedLayer]) -> Value {
    let mut entries = Entries::default();
    for layer in layers {
        for (name, definition) in &layer.definitions.names {
            let value = match layer.guard.conditions().next() {
                Some(condition) => condition.vague_or_undefined().into(),
                None => definition.value.clone(),
            };
            entries.insert(name.as_str().into(), value);
        }
    }
    Map::with_rest(entries, layers.iter().find_map(|layer| layer.definitions.opaque.clone())).into()
}

fn merged_with_old(call: &Call, loaded: &Value) -> Value {
    call.view.do_not_remember();
    Value::map(loaded.as_map().into_iter().flat_map(|map| map.iter()).map(|(name, value)| {
        let old = call.view.bindings(Name::new(&name.text())).next().map(|binding| binding.value.into_owned());
        (name.clone(), old.unwrap_or_else(|| Undefined::variable("").into()).merged(value))
    }))
}
