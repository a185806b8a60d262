//! Tests of what text says.

use crate::semantics::jinja;
use crate::template::jinja::methods::text::{is_lower, is_upper};
use crate::template::jinja::operands::{available, flag, string, wrong_type};
use crate::template::regex::{Flags, Regex};
use crate::template::{Arguments, Context, Function, Input, PluginKind, operators};
use crate::value::{Error, Kind, Result, Value};

pub fn test(name: &str) -> Option<Function> {
    let known = |run| Function::new(Input::Known, Kind::Bool, run);
    Some(match name {
        "lower" => known(|_, input, arguments| arguments.bind([]).map(|[]| is_lower(&input.text()).into())),
        "upper" => known(|_, input, arguments| arguments.bind([]).map(|[]| is_upper(&input.text()).into())),
        "match" => known(|context, input, arguments| matches(context, input, arguments.bind(OPTIONS)?, "match")),
        "search" => known(|context, input, arguments| matches(context, input, arguments.bind(OPTIONS)?, "search")),
        "regex" => known(regex),
        "uri" => known(|context, input, arguments| Ok(uri(context, input, arguments)?.is_some().into())),
        "url" => known(url),
        "urn" => known(urn),
        "filter" => known(|context, input, arguments| names_plugin(context, input, arguments, PluginKind::Filter)),
        "test" => known(|context, input, arguments| names_plugin(context, input, arguments, PluginKind::Test)),
        _ => return None,
    })
}

const OPTIONS: [&str; 3] = ["pattern", "ignorecase", "multiline"];

fn matches(context: &dyn Context, input: &Value, options: [Option<&Value>; 3], method: &str) -> Result<Value> {
    let [pattern, ignorecase, multiline] = options;
    let pattern = pattern.map(string).transpose()?.unwrap_or_default();
    let regex = Regex::new(&pattern, Flags::of(flag(ignorecase), flag(multiline)), context.semantics())?;
    let text = input.text();
    let found = match method {
        "search" => regex.search(&text)?,
        "match" => regex.match_start(&text)?,
        "fullmatch" => regex.fullmatch(&text)?,
        _ => return Err(wrong_type("`search`, `match` or `fullmatch`", &method.into())),
    };
    Ok(found.is_some().into())
}

fn regex(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [pattern, ignorecase, multiline, method] =
        arguments.bind(["pattern", "ignorecase", "multiline", "match_type"])?;
    matches(context, input, [pattern, ignorecase, multiline], &method.map_or("search".into(), Value::text))
}

/// As much as the tests need of Python's `urlparse`, which takes any text for a reference.
struct Uri {
    scheme: String,
    has_host: bool,
}

fn uri(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Option<Uri>> {
    available(context, jinja::URI_TESTS, "the `uri`, `url` and `urn` tests")?;
    let [schemes] = arguments.bind(["schemes"])?;
    let Some(text) = input.as_str().or(input.truth().is_false().then_some("")) else { return Ok(None) };
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|character| character.is_ascii_alphanumeric() || "+-.".contains(character))
    };
    let text = text.trim_start();
    let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let host = rest.strip_prefix("//").and_then(|rest| rest.split(['/', '?', '#']).next()).unwrap_or_default();
    let uri = Uri { scheme: scheme.to_lowercase(), has_host: !host.is_empty() };
    let is_wanted = schemes.filter(|_| flag(schemes)).is_none_or(|schemes| {
        operators::contains(context, schemes, &uri.scheme.as_str().into()).is_ok_and(|found| found.is_true())
    });
    Ok((is_wanted && host.contains('[') == host.contains(']')).then_some(uri))
}

fn url(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    Ok(uri(context, input, arguments)?.is_some_and(|uri| uri.has_host || uri.scheme == "file").into())
}

fn urn(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    Ok(uri(context, input, arguments)?.is_some_and(|uri| uri.scheme == "urn").into())
}

fn names_plugin(context: &dyn Context, input: &Value, arguments: &Arguments, kind: PluginKind) -> Result<Value> {
    available(context, jinja::JINJA_3, "the `filter` and `test` tests")?;
    arguments.bind([])?;
    let exists = context.exists(kind, &string(input)?);
    if !exists && context.has(jinja::ASKING_FOR_A_MISSING_PLUGIN_FAILS) {
        return Err(Error::failure(format!("there is no plugin {}", input.shown())));
    }
    Ok(exists.into())
}
