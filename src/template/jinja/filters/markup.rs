//! Filters for HTML, XML and URLs.

use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use crate::template::jinja::operands::{elements, flag, given, string, wrong_type};
use crate::template::{Arguments, Context, PluginKind};
use crate::value::{Data, Marks, Result, Value};

const QUOTED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');
const QUOTED_IN_PATH: &AsciiSet = &QUOTED_IN_QUERY.remove(b'/');

fn markup(text: String) -> Value {
    Value::from(text).marked(Marks::MARKUP)
}

fn substituted(text: &str, table: &[(char, &str)]) -> String {
    table.iter().fold(text.into(), |text, (character, escape)| text.replace(*character, escape))
}

fn escaped(text: &str) -> String {
    substituted(text, &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;")])
}

pub(super) fn escaped_once(value: &Value) -> String {
    if value.marks.contains(Marks::MARKUP) { value.text().into() } else { escaped(&value.text()) }
}

pub fn escape(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([]).map(|[]| markup(escaped_once(input)))
}

pub fn forceescape(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([]).map(|[]| markup(escaped(&input.text())))
}

pub fn safe(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([]).map(|[]| markup(input.text().into()))
}

pub fn striptags(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("(?s)<!--.*?-->|<[^>]*>").expect("a valid pattern"));
    arguments.bind([])?;
    let words = TAG.replace_all(&input.text(), "").split_whitespace().join(" ");
    Ok((*html_escape::decode_html_entities(&words)).into())
}

pub fn xmlattr(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [autospace] = arguments.bind(["autospace"])?;
    let map = input.as_map().ok_or_else(|| wrong_type("a map", input))?;
    let mut text = String::new();
    for (name, value) in map.iter().filter(|(_, value)| !value.is_null()) {
        if string(name)?.contains(|character: char| character.is_ascii_whitespace() || "/>=".contains(character)) {
            return Err(wrong_type("the name of an attribute", name));
        }
        text += &format!(" {}=\"{}\"", escaped_once(name), escaped_once(value));
    }
    Ok(if autospace.is_none() || flag(autospace) { &text } else { text.trim_start() }.into())
}

pub fn tojson(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [indent] = arguments.bind(["indent"])?;
    let indent = given(indent).map(|indent| ("indent".into(), indent.clone()));
    let named = [("sort_keys".into(), true.into())].into_iter().chain(indent).collect();
    let json = context.apply(PluginKind::Filter, "to_json", input, &Arguments { positional: Vec::new(), named })?;
    let table = [('<', "\\u003c"), ('>', "\\u003e"), ('&', "\\u0026"), ('\'', "\\u0027")];
    Ok(json.as_str().map_or_else(|| json.clone(), |text| markup(substituted(text, &table))))
}

pub fn urlencode(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    let quoted = |part: &Value| utf8_percent_encode(&part.text(), QUOTED_IN_QUERY).to_string().replace("%20", "+");
    let field = |name: &Value, value: &Value| format!("{}={}", quoted(name), quoted(value));
    let fields = match &input.data {
        Data::Map(map) => map.iter().map(|(name, value)| field(name, value)).collect(),
        Data::List(pairs) => {
            let fields = pairs.iter().map(|pair| match &elements(context, pair)?[..] {
                [name, value] => Ok(field(name, value)),
                _ => Err(wrong_type("a pair", pair)),
            });
            fields.collect::<Result<Vec<_>>>()?
        }
        _ => return Ok(utf8_percent_encode(&input.text(), QUOTED_IN_PATH).to_string().into()),
    };
    Ok(fields.join("&").into())
}
