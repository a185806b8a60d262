//! JSON Lines with a row for each host and step, as the recorder in `tools/` writes them for real Ansible.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::escape::write_json_line;
use crate::source::Sources;
use crate::trace::{Outcome, Status, Step, Trace};
use crate::value::Value;

#[derive(Serialize)]
struct Row<'a> {
    host: &'a str,
    file: Option<&'a str>,
    line: u32,
    name: &'a str,
    module: &'a str,
    #[serde(flatten)]
    outcome: &'a OutcomeFields,
}

#[derive(Serialize)]
struct OutcomeFields {
    status: Status,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    ignored: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    items: Vec<Status>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

pub fn write(trace: &Trace, sources: &Sources, out: &mut dyn Write) -> io::Result<()> {
    let root = sources.root().to_str().filter(|root| *root != "/").unwrap_or("$ROOT");
    for step in &trace.steps {
        let (task, source) = (&step.task, sources.get(step.task.span.file));
        let file = (!task.span.is_nowhere()).then_some(source.name.as_str());
        let name = task.name.as_ref().map(|name| name.value.shown_text()).unwrap_or_default();
        let outcomes = step.outcomes.iter().map(|outcome| fields(step, outcome, root)).collect_vec();
        for (host, index) in &step.hosts {
            let (host, outcome) = (trace.host_name(*host), &outcomes[*index as usize]);
            if outcome.status == Status::Failed || !step.is_implicit() {
                write_json_line(
                    &Row { host, file, line: task.span.line, name: &name, module: &task.module, outcome },
                    out,
                )?;
            }
        }
    }
    if trace.aborted { write_json_line(&json!({"status": "aborted"}), out) } else { Ok(()) }
}

fn fields(step: &Step, outcome: &Outcome, root: &str) -> OutcomeFields {
    let call = |arguments: &Value| {
        let mut call = arguments.to_json();
        if let Some(arguments) = call.as_object_mut().filter(|_| step.task.module == "assert") {
            arguments.shift_remove("that");
        }
        name_root(&mut call, root);
        call
    };
    OutcomeFields {
        status: outcome.status,
        ignored: outcome.ignored && outcome.status == Status::Failed,
        items: outcome.items.iter().filter(|item| item.is_reported).map(|item| item.status).collect(),
        calls: outcome.calls.iter().map(call).collect(),
        note: super::tasks::reason(outcome)
            .filter(|_| outcome.status != Status::Skipped)
            .map(|note| note.replace(root, "$ROOT")),
    }
}

/// So that a trace is the same wherever the project lies.
fn name_root(json: &mut Json, root: &str) {
    match json {
        Json::String(text) if text.contains(root) => *text = text.replace(root, "$ROOT"),
        Json::Array(items) => items.iter_mut().for_each(|item| name_root(item, root)),
        Json::Object(entries) => entries.values_mut().for_each(|item| name_root(item, root)),
        _ => {}
    }
}
