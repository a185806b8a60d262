//! The half of `template` that runs on the controller.

use std::sync::Arc;

use super::{Answer, Call, Failure, FailureKind, Returned, controller, remote};
use crate::source::Span;
use crate::template::lookups::{Found, find_file};
use crate::template::{Arguments, Resolver};
use crate::value::{Cause, CauseKind, Kind, Unknown, Value};
use crate::vars::View;

const OPTIONS: [&str; 10] = [
    "block_end_string",
    "block_start_string",
    "comment_end_string",
    "comment_start_string",
    "lstrip_blocks",
    "newline_sequence",
    "trim_blocks",
    "variable_end_string",
    "variable_start_string",
    "dest",
];

pub fn run(call: &Call) -> Answer {
    let is_open = call.args.as_map().and_then(|args| args.rest());
    let content = match (call.argument(&["src"]), call.argument(&["dest"]), is_open) {
        _ if call.argument(&["state"]).is_some() => {
            return Err(call.failure(FailureKind::Module, "`template` takes no `state`"));
        }
        (Some(source), Some(_), _) => render(call, &source)?,
        (_, _, Some(rest)) => rest.vague().of_kind(Kind::Str).into(),
        _ => return Err(call.failure(FailureKind::Module, "`template` needs `src` and `dest`")),
    };
    let returned = remote::run(call, Some(&content))?;
    Ok(Returned { content: Some(content), ..returned })
}

fn render(call: &Call, source: &Value) -> Result<Value, Failure> {
    if source.as_unknown().is_some() {
        return Ok(Unknown::derive("template", Kind::Str, [source]).into());
    }
    let Some(path) = controller::locate(call, "templates", source, "src")? else {
        return Ok(Unknown::new(CauseKind::File, source.shown_text()).of_kind(Kind::Str).into());
    };
    let rendered = call.view.render_file(&path, &options(call.args));
    rendered.map_err(|error| Failure::new(FailureKind::Template, error, call.span_of("src")))
}

fn options(args: &Value) -> Arguments {
    let given = OPTIONS.iter().filter_map(|name| Some(((*name).into(), args.get(name)?)));
    Arguments { positional: Vec::new(), named: given.collect() }
}

/// The places where an unknown decides what the template of these rendered arguments says.
pub fn open_branches(view: &View, args: &Value) -> Vec<(Span, Arc<Cause>)> {
    let (engine, source) = (view.engine(), args.get("src").unwrap_or_default());
    match find_file(engine.sources(), &view.search_path(), "templates", &source.text()) {
        Found::At(path) => engine.open_branches(|| drop(engine.render_file(&path, &options(args), view))),
        _ => Vec::new(),
    }
}
