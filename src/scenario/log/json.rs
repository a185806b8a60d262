//! The output of the `json` callback.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Ending, Entry, Record};
use crate::source::{SourceFile, Span};

/// Nothing, if the log is in another format. Warnings may stand around the document.
pub(super) fn read(lines: &[String], file: &SourceFile) -> Option<FxHashMap<String, Vec<Entry>>> {
    let start = lines.iter().rposition(|line| line.starts_with('{'))?;
    let document: Json = serde_json::Deserializer::from_str(&lines[start..].join("\n")).into_iter().next()?.ok()?;
    let tasks = document.get("plays")?.as_array()?.iter().filter_map(|play| play["tasks"].as_array()).flatten();
    let mut hosts = FxHashMap::<String, Vec<Entry>>::default();
    for task in tasks {
        for (host, result) in task["hosts"].as_object().into_iter().flatten() {
            let is_item =
                |item: &&Json| item.get("ansible_loop_var").or(item.get("item")).or(item.get("censored")).is_some();
            let items = result["results"].as_array().into_iter().flatten().filter(is_item);
            hosts.entry(host.clone()).or_default().push(Entry {
                task: task["task"]["name"].as_str().unwrap_or_default().into(),
                span: Span::new(file.id, 0, 0),
                own: Some(record(result, file)),
                items: items.map(|item| record(item, file)).collect(),
            });
        }
    }
    Some(hosts)
}

fn record(result: &Json, file: &SourceFile) -> Record {
    let endings = [
        ("failed", Ending::Failed),
        ("unreachable", Ending::Failed),
        ("skipped", Ending::Skipped),
        ("changed", Ending::Changed),
    ];
    let ending = endings.into_iter().find(|(key, _)| result[key] == true).map_or(Ending::Ok, |(_, ending)| ending);
    Record::new(ending, Some(result.clone()), file)
}
