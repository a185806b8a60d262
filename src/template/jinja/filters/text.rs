//! Filters that take any value as its text.

use itertools::Itertools;

use crate::semantics::{Limit, jinja};
use crate::template::jinja::methods::text::{self as python, Side};
use crate::template::jinja::operands::{at_most, flag, given, integer_or, required, string, undecided};
use crate::template::jinja::percent;
use crate::template::operators::defined;
use crate::template::{Arguments, Context};
use crate::value::{Error, Kind, Result, Value};

fn converted(input: &Value, arguments: &Arguments, convert: fn(&str) -> String) -> Result<Value> {
    arguments.bind([])?;
    Ok(convert(&input.text()).into())
}

pub fn to_string(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    if input.is_omit() { Ok(Value::OMIT) } else { converted(input, arguments, str::to_owned) }
}

pub fn lower(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    converted(input, arguments, str::to_lowercase)
}

pub fn upper(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    converted(input, arguments, str::to_uppercase)
}

pub fn capitalize(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    converted(input, arguments, python::capitalized)
}

/// Unlike the method, this starts a word only after a space, a hyphen or an opening bracket.
pub fn title(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    converted(input, arguments, |text| {
        let ends_word = |character| python::is_space(character) || "-({[<".contains(character);
        text.split_inclusive(ends_word).map(python::capitalized).collect()
    })
}

pub fn trim(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [characters] = arguments.bind(["chars"])?;
    Ok(python::stripped(&input.text(), characters, Side::Both)?.into())
}

pub fn center(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [width] = arguments.bind(["width"])?;
    Ok(python::padded(context, &input.text(), integer_or(width, 80)?, ' ', Side::Both)?.into())
}

pub fn replace(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [old, new, count] = arguments.bind(["old", "new", "count"])?;
    let (old, new) = (required(old, "old")?.text(), required(new, "new")?.text());
    python::replaced(context, &input.text(), &old, &new, at_most(given(count))?)
}

pub fn wordcount(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    let text = input.text();
    Ok(text.split(|character| !python::is_word(character)).filter(|word| !word.is_empty()).count().into())
}

pub fn format(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    if defined(input)?.as_unknown().is_some() {
        return Ok(undecided("format", Kind::Str, input, arguments));
    }
    let operand = match (&arguments.positional[..], &arguments.named[..]) {
        (positional, []) => Value::tuple(positional.iter().cloned()),
        ([], named) => Value::map(named.iter().cloned()),
        _ => return Err(Error::failure("it takes positional or keyword arguments, but not both")),
    };
    percent(context, &Value::from(&*input.text()).marked(input.deep_marks().spreading()), &operand)
}

pub fn indent(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [width, first, blank, old_first] = arguments.bind(["width", "first", "blank", "indentfirst"])?;
    if old_first.is_some() && context.has(jinja::JINJA_3) {
        return Err(Error::failure("it has no argument `indentfirst` in Jinja 3: write `first`"));
    }
    let margin = match width.and_then(Value::as_str) {
        Some(margin) if context.has(jinja::JINJA_3) => margin.into(),
        _ => python::padded(context, "", integer_or(width, 4)?, ' ', Side::Start)?,
    };
    let text = format!("{}\n", string(input)?);
    let lines = python::lines(&text, false);
    context.within(Limit::RenderedSize, lines.len().saturating_mul(margin.len()))?;
    let mut indented = lines.iter().enumerate().map(|(index, line)| {
        let wanted = if index == 0 { flag(old_first.or(first)) } else { flag(blank) || !line.is_empty() };
        format!("{}{line}", if wanted { &margin } else { "" })
    });
    Ok(indented.join("\n").into())
}

pub fn truncate(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [length, killwords, end, leeway] = arguments.bind(["length", "killwords", "end", "leeway"])?;
    let (length, leeway) = (integer_or(length, 255)?, integer_or(given(leeway), 5)?);
    let end = end.map_or(Ok("..."), string)?;
    let room = usize::try_from(length.saturating_sub(end.chars().count() as i64)).ok().filter(|_| leeway >= 0);
    let room = room.ok_or_else(|| Error::failure("the length must hold the ending, and the leeway be 0 or more"))?;
    let size = input.as_list().map(|list| list.len()).or(input.as_map().map(|map| map.len()));
    let size = size.map_or_else(|| string(input).map(|text| text.chars().count()), Ok)?;
    if size as i64 <= length.saturating_add(leeway) {
        return Ok(input.clone());
    }
    let kept: String = string(input)?.chars().take(room).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !flag(killwords)).map(|(words, _)| words);
    Ok(format!("{}{end}", whole_words.unwrap_or(&kept)).into())
}
