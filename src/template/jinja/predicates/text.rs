//! Tests of what text says.

use crate::semantics::jinja;
use crate::template::filters::urls::Url;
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
    let regex = Regex::new(pattern, Flags::of(flag(ignorecase), flag(multiline)), context.semantics())?;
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

/// The input's parts, if it is a reference with one of the wanted schemes.
fn uri(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Option<Url>> {
    available(context, jinja::URI_TESTS, "the `uri`, `url` and `urn` tests")?;
    let [schemes] = arguments.bind(["schemes"])?;
    let is_wanted = |url: &Url| {
        schemes.filter(|_| flag(schemes)).is_none_or(|schemes| {
            operators::contains(context, schemes, &url.scheme.as_str().into()).is_ok_and(|found| found.is_true())
        })
    };
    Ok(input.as_str().or(input.truth().is_false().then_some("")).and_then(Url::split).filter(is_wanted))
}

fn url(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    Ok(uri(context, input, arguments)?.is_some_and(|uri| !uri.netloc.is_empty() || uri.scheme == "file").into())
}

fn urn(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    Ok(uri(context, input, arguments)?.is_some_and(|uri| uri.scheme == "urn").into())
}

fn names_plugin(context: &dyn Context, input: &Value, arguments: &Arguments, kind: PluginKind) -> Result<Value> {
    available(context, jinja::JINJA_3, "the `filter` and `test` tests")?;
    arguments.bind([])?;
    let exists = context.exists(kind, string(input)?);
    if !exists && context.has(jinja::ASKING_FOR_A_MISSING_PLUGIN_FAILS) {
        return Err(Error::failure(format!("there is no plugin {}", input.shown())));
    }
    Ok(exists.into())
}
