//! A run as a file to commit: what each host does, in order, with rendered arguments.
//!
//! It holds no line number, secret or folder of this machine, and none of playsim's findings or causes of unknowns,
//! so it changes only when behaviour does.

mod folders;
mod yaml;

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;
use std::time::Duration;

pub use folders::Folders;
use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;
use serde_json::Value as Json;
use similar::TextDiff;

use super::hosts::ranges;
use super::tasks::play_name;
use super::why::status;
use crate::diagnostic::Severity;
use crate::explain::task_name;
use crate::inventory::HostId;
use crate::modules::{Failure, FailureKind};
use crate::trace::{Outcome, PlayRun, Status, Step, Trace};
use crate::value::{Data, Value};

pub const VERSION: u64 = 1;
const HEADER: &str = "# Written by `playsim test --update`.";
const UNKNOWN: &str = "<unknown>";
/// After this long, a diff stops looking for the shortest one.
const DIFF_TIME: Duration = Duration::from_secs(2);

/// The trace must have kept its calls.
pub fn render(trace: &Trace, folders: &Folders) -> String {
    let mut writer = Writer { trace, folders, out: format!("{HEADER}\nversion: {VERSION}\nplays:\n") };
    let mut by_play = trace.steps.iter().into_group_map_by(|step| step.play);
    for (index, play) in trace.plays.iter().enumerate() {
        writer.play(play, &by_play.remove(&index).unwrap_or_default());
    }
    if trace.aborted {
        let errors = trace.diagnostics.iter().filter(|problem| problem.severity == Severity::Error);
        let errors = errors.map(|error| Json::from(without_lines(&folders.name(&error.message))));
        yaml::entry("aborted", &errors.collect(), 0, &mut writer.out);
    }
    writer.out
}

/// The version of the format, if the text is a snapshot.
pub fn version_of(text: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix("version: ")?.trim().parse().ok())
}

/// A unified diff, unless the two say the same. Each hunk is headed by the step that it starts in.
pub fn difference(stored: &str, current: &str, folders: &Folders) -> Option<String> {
    if stored == current {
        return None;
    }
    // Git and editors add these. And a path on a host may happen to be the root's on this machine alone.
    let stored: String = stored.trim_start_matches('\u{feff}').lines().flat_map(|line| [line, "\n"]).collect();
    if folders.expand(&stored).trim_end_matches('\n') == folders.expand(current).trim_end_matches('\n') {
        return None;
    }
    let (diff, lines) =
        (TextDiff::configure().timeout(DIFF_TIME).diff_lines(&*stored, current), current.lines().collect_vec());
    let mut text = String::new();
    for hunk in diff.unified_diff().context_radius(2).iter_hunks() {
        let start = hunk.ops().first().map_or(0, |first| first.new_range().start);
        let step = lines.iter().take(start + 1).rfind(|line| line.starts_with("  - ") || line.starts_with("- "));
        _ = writeln!(text, "{} {}", hunk.header(), step.map_or("", |line| line.trim_start_matches([' ', '-'])));
        for change in hunk.iter_changes() {
            _ = writeln!(text, "{}{}", change.tag(), change.value().trim_end_matches('\n'));
        }
    }
    Some(text)
}

struct Writer<'a> {
    trace: &'a Trace,
    folders: &'a Folders,
    out: String,
}

impl Writer<'_> {
    fn play(&mut self, play: &PlayRun, steps: &[&Step]) {
        let (name, hosts) = (self.folders.name(&play_name(play)).into_owned(), self.hosts(&play.hosts));
        _ = writeln!(self.out, "- play: {}\n  hosts: {}", yaml::scalar(&name, false), yaml::scalar(&hosts, false));
        let is_shown =
            |step: &&&Step| !step.is_implicit() || step.outcomes.iter().any(|it| it.status == Status::Failed);
        for (index, step) in steps.iter().filter(is_shown).enumerate() {
            self.out.push_str(if index == 0 { "  tasks:\n" } else { "" });
            self.step(step, play);
        }
    }

    /// One entry for each set of hosts that agree. It names them unless they are all of the play's.
    fn step(&mut self, step: &Step, play: &PlayRun) {
        let mut by_outcome = IndexMap::<u32, Vec<HostId>>::new();
        step.hosts.iter().for_each(|(host, index)| by_outcome.entry(*index).or_default().push(*host));
        let mut alike = IndexMap::<_, Vec<HostId>>::new();
        for (index, hosts) in by_outcome {
            let outcome = &step.outcomes[index as usize];
            alike.entry((status(Some(outcome)).0, self.details(step, outcome))).or_default().extend(hosts);
        }
        let name = task_name(&step.task, &step.frame, Some(&step.name));
        // `role : name` would need quotes.
        let name = if step.frame.role().is_some() { name.replacen(" : ", " > ", 1) } else { name };
        let name = self.folders.name(&name);
        for ((status, details), hosts) in alike {
            _ = writeln!(self.out, "  - {status}: {}", yaml::scalar(&name, false));
            if hosts.len() != play.hosts.len() {
                let hosts = self.hosts(&hosts);
                _ = writeln!(self.out, "    hosts: {}", yaml::scalar(&hosts, false));
            }
            self.out.push_str(&details);
        }
    }

    fn details(&self, step: &Step, outcome: &Outcome) -> String {
        let mut details = String::new();
        let mut add = |key: &str, value: Json| {
            details.push_str("    ");
            yaml::entry(key, &value, 4, &mut details);
        };
        if outcome.items.iter().any(|item| item.status != outcome.status) {
            add("items", outcome.items.iter().map(|item| serde_json::json!(item.status)).collect());
        }
        match &outcome.calls[..] {
            [] => {}
            [call] if step.task.repeat.is_none() => add(&step.task.module, self.call(call)),
            calls => add(&step.task.module, calls.iter().map(|call| self.call(call)).collect()),
        }
        if !outcome.delegates.is_empty() {
            add("delegate_to", outcome.delegates.iter().map(|host| self.plain(host)).dedup().collect());
        }
        if let Some(failure) = &outcome.failure {
            add("error", self.error(failure).into());
        }
        details
    }

    fn error(&self, failure: &Failure) -> String {
        let text = self.folders.name(failure.error.to_string().trim_end()).into_owned();
        if matches!(failure.kind, FailureKind::Fail | FailureKind::Assert) { text } else { without_lines(&text).into() }
    }

    /// Free-form text stands alone, as it does in a playbook.
    fn call(&self, args: &Value) -> Json {
        let is_alone = args.as_map().is_some_and(|args| args.len() == 1 && args.rest().is_none());
        self.plain(args.get("_raw_params").filter(|_| is_alone).as_ref().unwrap_or(args))
    }

    /// Redacted, with sorted keys.
    fn plain(&self, value: &Value) -> Json {
        let value = value.redacted();
        match &value.data {
            Data::Null | Data::Bool(_) | Data::Int(_) => value.to_json(),
            Data::Float(number) if number.is_finite() => value.to_json(),
            Data::List(items) => items.iter().map(|item| self.plain(item)).collect(),
            Data::Map(map) => {
                let entry = |(key, item): (&Value, &Value)| (self.text(key), self.plain(item));
                let entries = map.iter().map(entry).sorted_by(|left, right| left.0.cmp(&right.0));
                Json::Object(entries.chain(map.rest().map(|_| (UNKNOWN.into(), UNKNOWN.into()))).collect())
            }
            _ => self.text(&value).into(),
        }
    }

    fn text(&self, value: &Value) -> String {
        let text = value.shown_text();
        if let Cow::Owned(named) = self.folders.name(&text) { named } else { text }
    }

    /// Every name, or a range that stands for several.
    fn hosts(&self, hosts: &[HostId]) -> String {
        let names = hosts.iter().map(|host| self.trace.host_name(*host).clone()).collect_vec();
        ranges(&names).into_iter().map(|(name, _)| name).join(", ")
    }
}

fn without_lines(message: &str) -> Cow<'_, str> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(\.(?:ya?ml|j2|json))(?::\d+)+|,? (?:at |on |in )?(?:line|column) \d+")
            .expect("the pattern is valid")
    });
    PLACE.replace_all(message, "$1")
}
