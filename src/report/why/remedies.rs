//! Puts into words what would have to change.

use itertools::Itertools;

use super::{Line, Tone, Writer};
use crate::explain::{Change, Proof, Remedy};
use crate::trace::Status;

impl Writer<'_> {
    pub fn remedy(&self, remedy: &Remedy) -> Line {
        let changes = remedy.changes.iter().map(|change| self.change(change)).join(" and ");
        let (text, note) = match remedy.proof {
            Proof::Step(status) => (consequence(Some(status), &changes), "checked by simulating the task again"),
            Proof::Run(status) => (consequence(status, &changes), "checked by simulating the run again"),
            Proof::Conditions => (format!("the false condition holds if {changes}"), "checked by evaluating it again"),
            Proof::Unchecked => (format!("it may be reached if {changes}"), "not checked: narrow `--task` or `--host`"),
        };
        Line { note: Some(note.into()), ..Line::new(Tone::Help, text) }
    }

    pub(super) fn change(&self, change: &Change) -> String {
        let task = |span| self.place(span).unwrap_or_default();
        match change {
            Change::Set { variable, value, as_on: None } => format!("`{variable}` is {}", value.shown()),
            Change::Set { variable, value, as_on: Some(host) } => match value.as_list().map(|list| list.len()) {
                Some(count @ 2..) if value.redacted() == *value => {
                    format!("`{variable}` has its {count} items from {host}")
                }
                _ => format!("`{variable}` is {}, as on {host}", value.shown()),
            },
            Change::Define(variable) => format!("`{variable}` is defined"),
            Change::Undefine(variable) => format!("`{variable}` is undefined"),
            Change::Hold { variable, item, wanted: true } => format!("`{variable}` contains {}", item.shown()),
            Change::Hold { variable, item, wanted: false } => format!("`{variable}` does not contain {}", item.shown()),
            Change::Join(group) => format!("the host is in the group {group}"),
            Change::Tags(tags) => format!("`--tags` is {}", tags.join(",")),
            Change::SkipTags(tags) => format!("`--skip-tags` does not have {}", tags.join(",")),
            Change::NoStartAtTask => "`--start-at-task` is dropped".into(),
            Change::NoLimit => "`--limit` is dropped".into(),
            Change::NoFailure(span) => format!("the task at {} does not fail, nor any after it", task(*span)),
            Change::Changed(span) => format!("the task at {} reports a change", task(*span)),
        }
    }
}

fn consequence(status: Option<Status>, changes: &str) -> String {
    match status {
        Some(Status::Ran) => format!("it runs if {changes}"),
        Some(Status::Maybe) => format!("it may run if {changes}"),
        Some(Status::Failed) => format!("it is attempted, and fails, if {changes}"),
        Some(Status::Skipped) => format!("it is reached, but skipped, if {changes}"),
        None => format!("it is not enough that {changes}: it is still not reached"),
    }
}
