//! A host's variables.

use std::io::{self, Write};

use itertools::{Itertools, chain};
use serde_json::{Value as Json, json};

use super::why::json::{evaluated, merged};
use super::why::{Line, Tone, Writer, shown, write_lines};
use super::write_json;
use crate::explain::{Definition, Standing, Variable};
use crate::source::Span;

const VERSION: u32 = 1;

pub struct Listing<'a> {
    pub host: &'a str,
    /// The name and place of the task. None for the end of the run.
    pub task: Option<(String, Span)>,
    pub variables: Vec<Variable>,
}

/// `in_full` gives each variable's definitions and rendering; otherwise it has one line.
pub fn write(listings: &[Listing], in_full: bool, writer: &Writer, out: &mut dyn Write) -> io::Result<()> {
    for (index, Listing { host, task, variables }) in listings.iter().enumerate() {
        let (when, span) = task
            .as_ref()
            .map_or(("after its last play".into(), Span::default()), |(name, span)| (format!("at `{name}`"), *span));
        let title = writer.at(Line::new(Tone::Title, format!("{host}, {when}")), span);
        let lines = variables
            .iter()
            .map(|variable| if in_full { described(variable, writer) } else { listed(variable, writer) });
        let none = variables.is_empty().then(|| Line::new(Tone::Plain, "no variable has such a name"));
        out.write_all(if index > 0 { b"\n" } else { b"" })?;
        write_lines(&[title.with(lines).with(none)], usize::MAX, out)?;
    }
    Ok(())
}

fn listed(variable: &Variable, writer: &Writer) -> Line {
    let note = variable.definitions.first().map(|highest| match variable.definitions.len() - 1 {
        0 => writer.origin(highest.origin),
        others => format!("{}; over {others} more", writer.origin(highest.origin)),
    });
    Line { value: Some(shown(&variable.value)), note, ..Line::new(Tone::Plain, &variable.name) }
}

fn described(variable: &Variable, writer: &Writer) -> Line {
    let short = shown(&variable.value);
    let whole = variable.value.as_ref().ok().filter(|_| short.contains('…')).map(|value| match value.as_str() {
        Some(_) => value.shown_text(),
        None => serde_yaml::to_string(value).unwrap_or_default(),
    });
    let whole = whole.iter().flat_map(|text| text.lines()).map(|line| Line::new(Tone::Plain, format!("│ {line}")));
    let unknown = variable.value.iter().filter_map(|value| value.first_unknown());
    let unknown = unknown.map(|unknown| {
        writer.at(Line::new(Tone::Unknown, format!("it depends on {}", unknown.cause)), unknown.cause.span)
    });
    let mut rendering = variable.rendering.as_ref().map(|tree| writer.part(tree));
    let definitions = variable
        .definitions
        .iter()
        .map(|one| definition(one, writer).with(rendering.take_if(|_| one.standing != Standing::Overridden)));
    let missing = variable.missing.iter().map(|missing| writer.missing(missing));
    let children = chain!(whole, unknown, definitions, missing).collect_vec();
    Line { value: Some(short), ..Line::new(Tone::Title, &variable.name) }.with(children)
}

fn definition(definition: &Definition, writer: &Writer) -> Line {
    let (tone, standing) = standing(definition);
    let by = definition.task.filter(|task| task.file != definition.origin.span.file);
    let by = by.and_then(|task| writer.place(task)).map(|task| format!("loaded at {task}"));
    let note = Some(chain!(writer.place(definition.origin.span), by).join(", ")).filter(|note| !note.is_empty());
    let text =
        format!("{standing:<10}  {}: {}", definition.origin.level.name(), shown(&Ok(definition.written.clone())));
    Line { note, ..Line::new(tone, text) }
}

fn standing(definition: &Definition) -> (Tone, &'static str) {
    match definition.standing {
        Standing::Wins => (Tone::True, "wins"),
        Standing::MayWin(_) => (Tone::Unknown, "may win"),
        Standing::Merged => (Tone::True, "merged"),
        Standing::Overridden => (Tone::Plain, "overridden"),
    }
}

pub fn write_as_json(listings: &[Listing], writer: &Writer, out: &mut dyn Write) -> io::Result<()> {
    let listing = |Listing { host, task, variables }: &Listing| {
        let task = task.as_ref().map(|(name, span)| writer.placed(json!({"name": name}), *span));
        let variables = variables.iter().map(|variable| variable_json(variable, writer)).collect_vec();
        json!({"host": host, "task": task, "variables": variables})
    };
    write_json(&json!({"version": VERSION, "moments": listings.iter().map(listing).collect_vec()}), out)
}

fn variable_json(variable: &Variable, writer: &Writer) -> Json {
    let definitions = variable.definitions.iter().map(|one| {
        let doubt = if let Standing::MayWin(cause) = &one.standing { Some(cause.to_string()) } else { None };
        let task = one.task.map(|task| writer.placed(json!({}), task));
        let standing = standing(one).1.replace(' ', "-");
        merged(
            writer.origin_json(one.origin),
            json!({"standing": standing, "written": one.written, "task": task, "depends_on": doubt}),
        )
    });
    let details = json!({
        "definitions": definitions.collect_vec(),
        "rendering": variable.rendering.as_ref().map(|tree| writer.part_json(tree)),
        "undefined": variable.missing.as_ref().map(|missing| writer.missing_json(missing)),
    });
    merged(merged(json!({"name": variable.name}), evaluated(&variable.value)), details)
}
