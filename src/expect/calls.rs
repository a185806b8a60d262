//! The rendered arguments and text of a task on one host.

use itertools::Itertools;

use super::tasks::Visit;
use super::{Fault, Judgement};
use crate::scenario::TaskClaim;
use crate::trace::{Outcome, Status};
use crate::value::{Data, Marks, Truth, Unknown, Value};

/// The arguments that hold a call's text: a template's or copy's content, a command line, a message.
const TEXT_ARGUMENTS: [&str; 6] = ["content", "_raw_params", "cmd", "msg", "line", "block"];

struct Call<'a> {
    args: &'a Value,
    /// False if the call only may be made.
    is_certain: bool,
}

/// Of the passes of a loop, one must have all the `args` and `contains`, and none any of `lacks`.
pub(super) fn judge(claim: &TaskClaim, visits: &[Visit]) -> Judgement {
    if !claim.is_about_calls() {
        return Ok(());
    }
    let calls = visits.iter().flat_map(|(_, outcome)| calls_of(outcome)).collect_vec();
    if calls.is_empty() {
        return Err(Fault::Broken("calls no module, so it has no arguments or text".into()));
    }
    let wanted = calls.iter().map(|call| {
        has_wanted(claim, call.args)?;
        let doubt = || Fault::Undecided("has what is expected only in a pass that may not run".into());
        call.is_certain.then_some(()).ok_or_else(doubt)
    });
    let rank = |judgement: &Judgement| judgement.as_ref().err().map(|fault| matches!(fault, Fault::Broken(_)));
    wanted.min_by_key(rank).unwrap_or(Ok(()))?;
    let unwanted = calls.iter().cartesian_product(&claim.lacks).map(|(call, part)| lacks(call, part));
    unwanted.max_by_key(rank).unwrap_or(Ok(()))
}

fn calls_of(outcome: &Outcome) -> impl Iterator<Item = Call<'_>> {
    let passes = outcome.items.iter().map(|item| item.status).filter(|status| *status != Status::Skipped).collect_vec();
    let is_certain = move |index: usize| match passes.len() == outcome.calls.len() {
        true => passes[index] != Status::Maybe,
        false => outcome.status != Status::Maybe && !passes.contains(&Status::Maybe),
    };
    outcome.calls.iter().enumerate().map(move |(index, args)| Call { args, is_certain: is_certain(index) })
}

fn has_wanted(claim: &TaskClaim, args: &Value) -> Judgement {
    let wanted = claim.args.iter().filter_map(Value::as_map).flat_map(|wanted| wanted.iter());
    let arguments = wanted.map(|(name, value)| has_argument(args, &name.text(), value));
    let faults = arguments.chain(claim.contains.iter().map(|part| contains(args, part))).filter_map(Result::err);
    faults.min_by_key(|fault| matches!(fault, Fault::Undecided(_))).map_or(Ok(()), Err)
}

fn has_argument(args: &Value, name: &str, wanted: &Value) -> Judgement {
    let free_form = || args.get("_raw_params").filter(|_| name == "cmd");
    let Some(actual) = args.get(name).or_else(free_form) else {
        return Err(match args.as_map().and_then(|args| args.rest()) {
            Some(rest) => depends(&format!("the argument `{name}`"), rest),
            None => Fault::Broken(format!("has no argument `{name}`")),
        });
    };
    match is_same(&actual, wanted) {
        Truth::True => Ok(()),
        Truth::Unknown(unknown) => Err(depends(&format!("the argument `{name}`"), &unknown)),
        Truth::False => {
            let wanted = wanted.clone().marked(actual.deep_marks() & Marks::SECRET);
            Err(Fault::Broken(format!("should have `{name}` {}, but it is {}", wanted.shown(), actual.shown())))
        }
    }
}

/// Modules convert their arguments, and whether `{{ port }}` is text depends on the version: so `80` is `"80"`.
fn is_same(actual: &Value, wanted: &Value) -> Truth {
    match (&actual.data, &wanted.data) {
        (Data::Str(_), Data::Bool(_)) | (Data::Bool(_), Data::Str(_)) => (actual.as_flag() == wanted.as_flag()).into(),
        (Data::Str(_), Data::Int(_) | Data::Float(_)) | (Data::Int(_) | Data::Float(_), Data::Str(_)) => {
            (actual.text() == wanted.text()).into()
        }
        (Data::Unknown(unknown), _) if unknown.text.is_none() && !actual.equals(wanted).is_true() => {
            Truth::Unknown(unknown.clone())
        }
        _ => actual.equals(wanted),
    }
}

fn text_of(args: &Value) -> Result<Value, Fault> {
    let help = || Fault::Broken(format!("has no text: none of {} is among its arguments", TEXT_ARGUMENTS.join(", ")));
    let open = || args.as_map()?.rest().map(|rest| Value::from(rest.clone()));
    TEXT_ARGUMENTS.iter().find_map(|name| args.get(name)).or_else(open).ok_or_else(help)
}

/// What is in the known parts of a text is certainly in it, and anything else may be in a hole.
fn has_part(text: &Value, part: &Value) -> Truth {
    match part.as_unknown().or(text.first_unknown()) {
        _ if part.as_str().is_some_and(|part| text.text().contains(part)) => Truth::True,
        Some(unknown) => Truth::Unknown(unknown.clone()),
        None => Truth::False,
    }
}

fn contains(args: &Value, part: &Value) -> Judgement {
    let text = text_of(args)?;
    match has_part(&text, part) {
        Truth::True => Ok(()),
        Truth::Unknown(unknown) => Err(depends("the text", &unknown)),
        Truth::False if text.holds(Marks::SECRET) => Err(Fault::Broken("lacks a part of its secret text".into())),
        Truth::False => {
            let (shown, part) = (text.shown_text(), part.shown_text());
            let part = part.trim_end();
            let likeness = |line: &&str| strsim::sorensen_dice(part, line);
            let nearest = shown.lines().max_by(|left, right| likeness(left).total_cmp(&likeness(right)));
            let nearest = Value::from(nearest.unwrap_or_default().trim()).shown();
            Err(Fault::Broken(format!("should contain `{part}`, but the nearest line is {nearest}")))
        }
    }
}

fn lacks(call: &Call, part: &Value) -> Judgement {
    let text = text_of(call.args)?;
    let shown = part.clone().marked(text.deep_marks() & Marks::SECRET).shown_text();
    match has_part(&text, part) {
        Truth::False => Ok(()),
        Truth::Unknown(unknown) => Err(depends("the text", &unknown)),
        Truth::True if call.is_certain => Err(Fault::Broken(format!("should not contain `{shown}`, but it does"))),
        Truth::True => Err(Fault::Undecided(format!("contains `{shown}` in a pass that may run"))),
    }
}

fn depends(what: &str, unknown: &Unknown) -> Fault {
    Fault::Undecided(format!("cannot be checked, since {what} depends on {}", unknown.cause))
}
