//! The log of a real run: for each host, the tasks that it took and what they returned.

mod cursor;
mod json;
mod text;

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

pub use cursor::{Cursor, Heading, Position};

use crate::source::{SourceFile, Span};
use crate::value::{Marks, Value};

/// What the YAML format prints in place of `stdout_lines`.
const OMITTED: &str = "<omitted>";

#[derive(Debug, Default)]
pub struct Log {
    pub path: PathBuf,
    hosts: FxHashMap<String, Vec<Entry>>,
    /// Without any skip in it, the log may come from a run that hides them.
    pub shows_skips: bool,
}

/// One task on one host.
#[derive(Debug)]
pub struct Entry {
    /// As Ansible prints it, with its role.
    pub task: String,
    /// In the log.
    pub span: Span,
    /// A loop need not have one.
    pub own: Option<Record>,
    pub items: Vec<Record>,
}

#[derive(Debug)]
pub struct Record {
    pub ending: Ending,
    /// Nothing, without `-v` or under `no_log`.
    pub result: Option<Value>,
}

/// Of a loop's items, the greatest is that of the task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    Skipped,
    Ok,
    Changed,
    Failed,
}

impl Log {
    /// Of several runs in one file, the last.
    pub fn read(file: &SourceFile) -> Result<Self, String> {
        let lines = text::plain_lines(&file.text);
        let hosts = json::read(&lines, file).unwrap_or_else(|| text::read(&lines, file));
        if hosts.is_empty() {
            return Err(format!("the log {} holds no task's result", file.name));
        }
        let mut records = hosts.values().flatten().flat_map(|entry| entry.own.iter().chain(&entry.items));
        let shows_skips = records.any(|record| record.ending == Ending::Skipped);
        Ok(Self { path: file.path.clone(), hosts, shows_skips })
    }

    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        self.hosts.keys().map(String::as_str)
    }

    pub fn entries(&self, host: &str) -> &[Entry] {
        self.hosts.get(host).map_or(&[], Vec::as_slice)
    }
}

impl Entry {
    pub fn ending(&self) -> Ending {
        self.own.iter().chain(&self.items).map(|record| record.ending).max().unwrap_or(Ending::Ok)
    }
}

impl Record {
    fn new(ending: Ending, result: Option<Json>, file: &SourceFile) -> Self {
        let result = result.filter(|result| result.get("censored").is_none()).and_then(|mut result| {
            result.as_object_mut()?.retain(|key, value| !key.starts_with("_ansible_") && value != OMITTED);
            Some(Value::from_json(&result, &|text| text.into()).marked(Marks::of(file)))
        });
        Self { ending, result }
    }
}
