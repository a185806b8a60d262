//! The `regex_*` filters.

use super::operands::{Outcome, failure, flag, integer, offered, required, string, string_or};
use crate::semantics::filters::{REPLACE_COUNT, REPLACE_MULTILINE};
use crate::template::regex::{self, Flags, Match, Regex};
use crate::template::{Arguments, Context};
use crate::value::Value;

fn flags(ignorecase: Option<&Value>, multiline: Option<&Value>) -> Outcome<Flags> {
    Ok(Flags::of(flag(ignorecase, false)?, flag(multiline, false)?))
}

pub(super) fn replace(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [pattern, replacement, ignorecase, multiline, count, mandatory] =
        arguments.bind(["pattern", "replacement", "ignorecase", "multiline", "count", "mandatory_count"])?;
    let multiline = offered(context, REPLACE_MULTILINE, multiline, "multiline")?;
    let mandatory = offered(context, REPLACE_COUNT, mandatory, "mandatory_count")?;
    let most = match offered(context, REPLACE_COUNT, count, "count")?.map_or(Ok(0), integer)? {
        0 => usize::MAX,
        count => count.max(0) as usize,
    };
    let regex = Regex::new(string_or(pattern, "")?, flags(ignorecase, multiline)?, context.semantics())?;
    let (text, replaced) = regex.replace(&input.text(), string_or(replacement, "")?, most)?;
    match mandatory {
        Some(wanted) if wanted.truth().is_true() && *wanted != replaced.into() => {
            Err(failure(format!("the pattern must match {} times, but matches {replaced} times", wanted.shown())))
        }
        _ => Ok(text.into()),
    }
}

pub(super) fn search(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let pattern = required(arguments.positional.first().or(arguments.get("regex")), "regex")?;
    let references: Vec<&str> = arguments.positional.iter().skip(1).map(group_reference).collect::<Outcome<_>>()?;
    let flags = flags(arguments.get("ignorecase"), arguments.get("multiline"))?;
    let regex = Regex::new(string(pattern)?, flags, context.semantics())?;
    let text = input.text();
    let Some(found) = regex.search(&text)? else { return Ok(Value::NULL) };
    if references.is_empty() {
        return Ok(found.group(0).into());
    }
    let group = |reference: &str| {
        let index = match reference.strip_prefix('<') {
            Some(name) => regex.group_named(name),
            None => reference.parse().ok().filter(|index| *index <= regex.group_count()),
        };
        index.map(|index| found.group(index).into()).ok_or_else(|| failure("the pattern has no such group"))
    };
    Ok(references.into_iter().map(group).collect::<Outcome<Vec<Value>>>()?.into())
}

/// The digits of `\1`, or the `<name` of `\g<name>`.
fn group_reference(argument: &Value) -> Outcome<&str> {
    let reference = string(argument)?.strip_prefix('\\').and_then(|rest| match rest.strip_prefix('g') {
        Some(named) => named.rsplit_once('>').map(|(name, _)| name).filter(|name| name.starts_with('<')),
        None => rest.split(|character: char| !character.is_ascii_digit()).next().filter(|digits| !digits.is_empty()),
    });
    reference.ok_or_else(|| failure(format!(r"{} names no group: write `\1` or `\g<name>`", argument.shown())))
}

pub(super) fn find_all(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [pattern, multiline, ignorecase] = arguments.bind(["regex", "multiline", "ignorecase"])?;
    let regex = Regex::new(string(required(pattern, "regex")?)?, flags(ignorecase, multiline)?, context.semantics())?;
    let group = |found: &Match, index| Value::from(found.group(index).unwrap_or_default());
    Ok(Value::list(regex.find_all(&input.text(), usize::MAX)?.iter().map(|found| match regex.group_count() {
        only @ (0 | 1) => group(found, only),
        count => Value::tuple((1..=count).map(|index| group(found, index))),
    })))
}

pub(super) fn escape(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [dialect] = arguments.bind(["re_type"])?;
    let text = input.text();
    match string_or(dialect, "python")? {
        "python" => Ok(regex::escape(&text, context.semantics()).into()),
        "posix_basic" => Ok(regex::escape_where(&text, |character| r"].[^$*\".contains(character)).into()),
        dialect => Err(failure(format!("it cannot escape for `{dialect}`: use python or posix_basic"))),
    }
}
