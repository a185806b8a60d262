//! What a step hands to its module, in a form that does not depend on how it is written.

use std::sync::Arc;

use super::Both;
use super::side::Taken;
use super::values::{Detail, changed_items, compare, digest};
use crate::playbook::Keyword;
use crate::source::SourceFile;
use crate::template::lookups::{Found, find_file};
use crate::value::{Data, Entries, Marks, Value};

/// The keywords that change what a module does, without changing its arguments.
const KEYWORDS: [(Keyword, &str); 5] = [
    (Keyword::Become, "become"),
    (Keyword::BecomeUser, "become_user"),
    (Keyword::CheckMode, "check_mode"),
    (Keyword::Connection, "connection"),
    (Keyword::RemoteUser, "remote_user"),
];

/// Arguments as a module reads them, so that `mode=0644 force=yes` equals the same in YAML.
pub(super) fn canonical(arguments: &Value) -> Value {
    let Some(entries) = arguments.as_map() else { return arguments.clone() };
    let entries = entries.iter().map(|(key, value)| {
        let key = if key.as_str() == Some("_raw_params") { "cmd".into() } else { key.clone() };
        let plain = match (&value.data, key.as_str()) {
            (Data::Int(mode), Some("mode")) => format!("{mode:04o}").into(),
            (Data::Str(command), Some("cmd")) => command.trim().into(),
            (Data::Int(_) | Data::Float(_), _) => Value::from(&*value.text()),
            (Data::Str(text), _)
                if ["yes", "no", "true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word)) =>
            {
                value.as_flag().into()
            }
            _ => value.clone(),
        };
        (key, plain.marked(value.marks.spreading()))
    });
    Value::map(entries).marked(arguments.marks.spreading())
}

/// How the calls of a step and its keywords differ.
pub(super) fn details(taken: Both<Taken>) -> Vec<Detail> {
    let mut details = Vec::new();
    let is_loop = taken.iter().any(|taken| taken.outcome.calls.len() > 1);
    let calls = taken.map(|taken| (0..taken.outcome.calls.len()).map(|pass| call(taken, pass)).collect::<Vec<_>>());
    for (pass, calls) in changed_items([&calls[0], &calls[1]]) {
        let is_whole = calls.iter().any(|call| call.is_none_or(|call| call.marks.contains(Marks::SECRET)));
        let path = if is_loop { format!("item {}", pass + 1) } else { if is_whole { "arguments" } else { "" }.into() };
        compare(&path, calls, &mut details);
    }
    let [old, new] = taken.map(keywords);
    compare("", [Some(&old), Some(&new)], &mut details);
    details
}

/// The file that a `template` or `copy` takes from the project.
pub(super) fn source_file(taken: Taken, call: &Value) -> Option<Arc<SourceFile>> {
    let folder = match taken.step.task.module.as_str() {
        "template" => "templates",
        "copy" if call.get("remote_src").is_none_or(|flag| flag.as_flag() == Some(false)) => "files",
        _ => return None,
    };
    let sources = taken.side.engine.sources();
    let Found::At(path) = find_file(sources, &taken.step.scope.search_path, folder, call.get("src")?.as_str()?) else {
        return None;
    };
    sources.read(&path).ok()
}

/// A file counts by its content, so that renaming it is no difference, unless it gives its name to the copy.
fn call(taken: Taken, pass: usize) -> Value {
    let given = &taken.outcome.calls[pass];
    let mut entries: Entries = canonical(given).as_map().map(|map| (**map).clone()).unwrap_or_default();
    if let Some(file) = source_file(taken, given) {
        let marks = if file.secret { Marks::SECRET } else { Marks::empty() };
        entries.entry("content".into()).or_insert_with(|| content(&file).marked(marks));
        if !given.get("dest").is_some_and(|dest| dest.text().ends_with('/')) {
            entries.shift_remove("src");
        }
    }
    entries.extend(taken.outcome.delegates.get(pass).map(|host| ("delegate_to".into(), host.clone())));
    Value::from(entries).marked(given.marks.spreading())
}

fn content(file: &SourceFile) -> Value {
    match file.bad_byte {
        None => Value::from(&file.text),
        Some(_) => format!("<binary data {:08x}>", crc32fast::hash(file.text.as_bytes())).into(),
    }
}

fn keywords(taken: Taken) -> Value {
    let (task, frame, view) = (&taken.step.task, &taken.step.frame, taken.view());
    let is_secret = taken.outcome.calls.iter().any(|call| call.marks.contains(Marks::SECRET));
    let settings = KEYWORDS.into_iter().filter_map(|(keyword, name)| {
        let value = view.render_leniently(&frame.settings(task, keyword).next()?.value);
        Some((name, value.as_flag().map_or(value, Value::from)))
    });
    let environments = frame.keywords(task).flat_map(|keywords| &keywords.environment);
    let environment =
        environments.map(|field| view.render_leniently(&field.value)).reduce(|low, high| low.merged(&high));
    let environment =
        environment.map(|it| canonical(&it).marked(if is_secret { Marks::SECRET } else { Marks::empty() }));
    let module = ("module", Value::from(&task.module));
    Value::map(settings.chain(environment.map(|it| ("environment", it))).chain([module]))
}

/// Equal for tasks whose own and inherited keywords are written alike.
pub(super) fn written_keywords(taken: Taken) -> u64 {
    let (task, frame) = (&taken.step.task, &taken.step.frame);
    let inherited = frame
        .keywords(task)
        .flat_map(|it| it.single.iter().map(|(_, field)| field).chain(&it.environment).chain(&it.module_defaults));
    inherited.chain(&task.failed_when).chain(&task.until).map(|field| digest(&field.value)).fold(0, u64::wrapping_add)
}
