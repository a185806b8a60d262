//! The output of the default callback, with results as JSON or YAML.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Ending, Entry, Record};
use crate::source::{SourceFile, Span};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// What `log_path` puts before a line, or the timestamp of a CI system.
static PREFIX: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[0-9-]{10} [0-9:,]+ p=[0-9]+ [^|]*\|  ?|[0-9-]{10}T[0-9:.]+Z )"));
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)^(?:TASK|RUNNING HANDLER) \[(.*?)\](?: \[CHECK MODE\])? \*+"));
static RESULT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(ok|changed|skipping|failed|fatal): \[([^\] ]+)(?: -> [^\]]*)?\]((?: =>)? \(item=)?"));
static INCLUDED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^included: .*? for (.+?)(?: => \(item=|\n|$)"));
const OPENINGS: [&str; 10] = [
    "TASK [",
    "RUNNING HANDLER [",
    "PLAY [",
    "PLAY RECAP",
    "ok: [",
    "changed: [",
    "skipping: [",
    "failed: [",
    "fatal: [",
    "included: ",
];

/// Without colours and timestamps.
pub(super) fn plain_lines(text: &str) -> Vec<String> {
    let plain = |line| PREFIX.replace(&anstream::adapter::strip_str(line).to_string(), "").into_owned();
    text.trim_start_matches('\u{feff}').lines().map(plain).collect()
}

pub(super) fn read(lines: &[String], file: &SourceFile) -> FxHashMap<String, Vec<Entry>> {
    let starts = lines.iter().positions(|line| OPENINGS.iter().any(|opening| line.starts_with(opening)));
    let mut hosts = FxHashMap::<String, Vec<Entry>>::default();
    let (mut heading, mut is_over) = (None, false);
    for (start, end) in starts.chain([lines.len()]).tuple_windows() {
        let passage = lines[start..end].join("\n");
        is_over |= passage.starts_with("PLAY RECAP");
        if let Some(found) = HEADING.captures(&passage) {
            if std::mem::take(&mut is_over) {
                hosts.clear();
            }
            heading = Some((found[1].to_owned(), Span::new(file.id, start as u32 + 1, 1)));
        }
        let Some((task, span)) = &heading else { continue };
        for (host, is_item, record) in records(&passage, file) {
            let entries = hosts.entry(host.into()).or_default();
            if entries.last().is_none_or(|last| last.span != *span) {
                entries.push(Entry { task: task.clone(), span: *span, own: None, items: Vec::new() });
            }
            match entries.last_mut() {
                Some(entry) if is_item => entry.items.push(record),
                entry => entry.into_iter().zip([record]).for_each(|(entry, record)| entry.own = Some(record)),
            }
        }
    }
    hosts
}

/// Each host that a passage speaks of, and whether it speaks of a loop's item.
fn records<'a>(passage: &'a str, file: &SourceFile) -> Vec<(&'a str, bool, Record)> {
    if let Some(hosts) = INCLUDED.captures(passage).and_then(|found| found.get(1)) {
        return hosts
            .as_str()
            .split(", ")
            .map(|host| (host.trim(), false, Record::new(Ending::Ok, None, file)))
            .collect();
    }
    let Some(found) = RESULT.captures(passage) else { return Vec::new() };
    let ending = match &found[1] {
        "ok" => Ending::Ok,
        "changed" => Ending::Changed,
        "skipping" => Ending::Skipped,
        _ => Ending::Failed,
    };
    let record = Record::new(ending, result_in(passage), file);
    Vec::from_iter(found.get(2).map(|host| (host.as_str(), found.get(3).is_some(), record)))
}

/// An item's label may hold `=>` too, so each one is tried.
fn result_in(passage: &str) -> Option<Json> {
    passage.match_indices("=>").find_map(|(at, arrow)| {
        let after = passage[at + arrow.len()..].trim_start_matches(' ');
        let result = if let Some(yaml) = after.strip_prefix('\n') {
            let mut indented = yaml.lines().take_while(|line| line.is_empty() || line.starts_with(' '));
            serde_yaml::from_str(&(indented.join("\n") + "\n")).ok()
        } else {
            let mut stream = serde_json::Deserializer::from_str(after).into_iter::<Json>();
            let json = stream.next()?.ok();
            json.filter(|_| after[stream.byte_offset()..].lines().next().is_none_or(|rest| rest.trim().is_empty()))
        };
        result.filter(Json::is_object)
    })
}
