//! The makings of a stub for an unknown: selectors for its task, and a likely value.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::playbook::Task;
use crate::scenario::{facts, pattern_for};
use crate::source::Span;
use crate::trace::Trace;
use crate::value::{Cause, CauseKind, Kind, Unknown};

/// The profile that is offered where none is given.
pub const USUAL_PROFILE: &str = "ubuntu-24.04";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Selectors {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub register: Option<String>,
}

impl Selectors {
    pub(super) fn of_module(module: &str) -> Self {
        Self { module: Some(module.into()), ..Self::default() }
    }

    /// For each task of a run, its `register` if no other task has that, or else its name.
    pub(super) fn of_tasks(trace: &Trace) -> FxHashMap<Span, Self> {
        let tasks = trace.steps.iter().map(|step| &step.task).unique_by(|task| task.span).collect_vec();
        let uses = tasks.iter().filter_map(|task| Some(task.register?.0)).counts();
        let selectors = |task: &Task| {
            let register = task.register.map(|(name, _)| name.as_str().to_owned());
            if task.register.is_some_and(|(name, _)| uses[&name] == 1) {
                return Self { register, ..Self::default() };
            }
            let name = task.name.as_ref().map(|name| pattern_for(&name.value.shown_text()));
            match name.filter(|name| name.contains(char::is_alphabetic) && register.is_some()) {
                Some(name) => Self { task: Some(name), register, module: None },
                None => Self { register, ..Self::of_module(&task.module) },
            }
        };
        tasks.into_iter().map(|task| (task.span, selectors(task))).collect()
    }

    pub fn is_for_whole_module(&self) -> bool {
        self.task.is_none() && self.register.is_none()
    }
}

pub(super) fn usual_profile_has(fact: &str) -> bool {
    facts::profile(USUAL_PROFILE).is_some_and(|profile| profile.get(fact).is_some())
}

/// Whether a fresh machine usually knows this part of a result.
pub(super) fn is_remembered(cause: &Cause) -> bool {
    let changes =
        ["file", "copy", "template", "lineinfile", "blockinfile", "package", "apt", "yum", "dnf", "user", "group"];
    matches!(cause.name.as_str(), "stat" | "find")
        || cause.own_path() == ".changed" && changes.contains(&cause.name.as_str())
}

/// The keys that lead to an unknown in a stub's `result`, or in a host's `facts`.
pub(super) fn keys_of(cause: &Cause) -> impl Iterator<Item = &str> {
    let fact = cause.name.strip_prefix("ansible_").filter(|fact| cause.kind == CauseKind::Fact && *fact != "facts");
    fact.into_iter().chain(cause.keys())
}

/// One mapping with a value for each of these unknowns.
pub(super) fn example_of(unknowns: &[Arc<Unknown>]) -> Json {
    let mut example = json!({});
    for unknown in unknowns {
        let keys = keys_of(&unknown.cause).collect_vec();
        match keys[..] {
            // A test such as `is succeeded` reads the result as a whole.
            [] if unknown.cause.kind == CauseKind::Result => put(&mut example, &["failed"], Kind::Bool),
            ["stdout" | "stdout_lines", ..] => put(&mut example, &["stdout"], Kind::Str),
            ["files" | "matched", ..] if unknown.cause.name == "find" => {
                put(&mut example, &["files"], Kind::List);
                put(&mut example, &["matched"], Kind::Number);
            }
            ["stderr" | "stderr_lines", ..] => put(&mut example, &["stderr"], Kind::Str),
            _ => match keys.iter().position(|key| key.parse::<i64>().is_ok()) {
                Some(index) => put(&mut example, &keys[..index], Kind::List),
                None => put(&mut example, &keys, unknown.kind),
            },
        }
    }
    example
}

fn put(place: &mut Json, keys: &[&str], kind: Kind) {
    put_within(place, keys, kind, true);
}

/// `is_whole` says that playsim fills in the other keys of this mapping.
fn put_within(place: &mut Json, keys: &[&str], kind: Kind, is_whole: bool) {
    let Some((key, deeper)) = keys.split_first() else { return };
    // Templates may read other keys than conditions do, and those must not become undefined.
    if !place.is_object() || *place == json!({}) && !is_whole {
        *place = if is_whole { json!({}) } else { json!({"$unknown": true}) };
    }
    if place.get(key).is_none() {
        place[key] = likely(key, kind);
    }
    put_within(&mut place[key], deeper, kind, *key == "stat");
}

/// What a module or a host says when all goes well on a new machine.
fn likely(key: &str, kind: Kind) -> Json {
    match (key, kind) {
        ("changed", _) => json!(true),
        ("status" | "status_code", Kind::Number) => json!(200),
        ("address", _) => json!("192.0.2.1"),
        ("hostname" | "nodename", _) => json!("{{ inventory_hostname_short }}"),
        ("fqdn", _) => json!("{{ inventory_hostname }}"),
        _ if key.ends_with("_mb") => json!(4096),
        _ if key.starts_with("processor_") => json!(2),
        ("rc", _) => json!(0),
        ("failed" | "skipped" | "exists", _) | (_, Kind::Bool) => json!(false),
        ("matched", _) | (_, Kind::Number) => json!(0),
        ("files" | "results", _) | (_, Kind::List) => json!([]),
        (_, Kind::Map) => json!({}),
        (_, Kind::Any | Kind::Null | Kind::Str) => json!(""),
    }
}
