//! The methods of `str`.

use super::UNMODELLED;
use super::text::{self, Side};
use crate::semantics::{Limit, templating};
use crate::template::Input::{Known, Raw, Shallow};
use crate::template::jinja::formatting;
use crate::template::jinja::operands::{
    at_most, available, elements, flag, given, integer, integer_or, is_open, required, string, text_with_holes,
    undecided, unmodelled, wrong_type,
};
use crate::template::operators::defined;
use crate::template::{Arguments, Context, Function};
use crate::value::{Error, Kind, ListKind, Result, Value};

/// A method without arguments.
macro_rules! plain {
    ($kind:ident, $body:expr) => {
        Function::new(Known, Kind::$kind, |_, receiver, arguments| {
            let body: fn(&str) -> _ = $body;
            arguments.bind([]).map(|[]| body(&receiver.text()).into())
        })
    };
}

/// One of a family of methods that differ in the side that they work on.
macro_rules! sided {
    ($kind:ident, $run:ident, $side:ident) => {
        Function::new(Known, Kind::$kind, |context, receiver, arguments| {
            $run(context, &receiver.text(), arguments, Side::$side)
        })
    };
}

pub fn method(name: &str) -> Option<Function> {
    Some(match name {
        "capitalize" => plain!(Str, text::capitalized),
        "casefold" => plain!(Str, |text| text.to_uppercase().to_lowercase()),
        "lower" => plain!(Str, str::to_lowercase),
        "swapcase" => plain!(Str, swapped),
        "title" => plain!(Str, text::titled),
        "upper" => plain!(Str, str::to_uppercase),
        "__str__" => plain!(Str, str::to_owned),
        "__len__" => plain!(Number, |text| text.chars().count()),
        "isalnum" => plain!(Bool, |text| consists_of(text, char::is_alphanumeric)),
        "isalpha" => plain!(Bool, |text| consists_of(text, char::is_alphabetic)),
        "isascii" => plain!(Bool, str::is_ascii),
        "isdecimal" | "isdigit" | "isnumeric" => plain!(Bool, is_digits),
        "isidentifier" => plain!(Bool, |text| consists_of(text, text::is_word) && !text.starts_with(char::is_numeric)),
        "islower" => plain!(Bool, text::is_lower),
        "isprintable" => plain!(Bool, |text| text.chars().all(is_printable)),
        "isspace" => plain!(Bool, |text| consists_of(text, text::is_space)),
        "istitle" => plain!(Bool, |text| text.contains(text::is_cased) && text::titled(text) == text),
        "isupper" => plain!(Bool, text::is_upper),
        "strip" => sided!(Str, strip, Both),
        "lstrip" => sided!(Str, strip, Start),
        "rstrip" => sided!(Str, strip, End),
        "center" => sided!(Str, justify, Both),
        "rjust" => sided!(Str, justify, Start),
        "ljust" => sided!(Str, justify, End),
        "removeprefix" => sided!(Str, remove_affix, Start),
        "removesuffix" => sided!(Str, remove_affix, End),
        "startswith" => sided!(Bool, has_affix, Start),
        "endswith" => sided!(Bool, has_affix, End),
        "find" => sided!(Number, find, Start),
        "rfind" => sided!(Number, find, End),
        "index" => sided!(Number, index, Start),
        "rindex" => sided!(Number, index, End),
        "split" => sided!(List, split, Start),
        "rsplit" => sided!(List, split, End),
        "partition" => sided!(List, partition, Start),
        "rpartition" => sided!(List, partition, End),
        "count" => Function::new(Known, Kind::Number, count),
        "decode" => Function::new(Known, Kind::Str, decode),
        "encode" => Function::new(Known, Kind::Any, encode),
        "expandtabs" => Function::new(Known, Kind::Str, expandtabs),
        "format" => Function::new(Raw, Kind::Str, formatting::braces),
        "format_map" => Function::new(Shallow, Kind::Str, format_map),
        "join" => Function::new(Shallow, Kind::Str, join),
        "replace" => Function::new(Known, Kind::Str, replace),
        "splitlines" => Function::new(Known, Kind::List, splitlines),
        "zfill" => Function::new(Known, Kind::Str, zfill),
        "maketrans" | "translate" | "__contains__" | "__getitem__" => UNMODELLED,
        _ => return None,
    })
}

fn consists_of(text: &str, class: fn(char) -> bool) -> bool {
    !text.is_empty() && text.chars().all(class)
}

/// Python's three classes of digit agree only within ASCII.
fn is_digits(text: &str) -> Value {
    let may_be = consists_of(text, |character| character.is_ascii_digit() || !character.is_ascii());
    if may_be && !text.is_ascii() { unmodelled("digits beyond ASCII", Kind::Bool) } else { may_be.into() }
}

fn is_printable(character: char) -> bool {
    character == ' ' || !(character.is_control() || character.is_whitespace())
}

fn swapped(text: &str) -> String {
    let swap = |letter: char| {
        if letter.is_uppercase() { letter.to_lowercase().to_string() } else { letter.to_uppercase().to_string() }
    };
    text.chars().map(swap).collect()
}

fn text_argument<'a>(argument: Option<&'a Value>, name: &str) -> Result<&'a str> {
    string(required(argument, name)?)
}

fn strip(_: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    let [characters] = arguments.bind(["chars"])?;
    Ok(text::stripped(text, characters, side)?.into())
}

fn justify(context: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    let [width, fill] = arguments.bind(["width", "fillchar"])?;
    let fill = fill.map_or(Ok(' '), |fill| string(fill)?.parse().map_err(|_| wrong_type("one character", fill)))?;
    Ok(text::padded(context, text, integer(required(width, "width")?)?, fill, side)?.into())
}

fn zfill(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [width] = arguments.bind(["width"])?;
    let text = receiver.text();
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    let width = integer(required(width, "width")?)?.saturating_sub(sign.len() as i64);
    Ok(format!("{sign}{}", text::padded(context, digits, width, '0', Side::Start)?).into())
}

fn without_affix<'a>(text: &'a str, affix: &str, side: Side) -> Option<&'a str> {
    if side == Side::Start { text.strip_prefix(affix) } else { text.strip_suffix(affix) }
}

fn remove_affix(_: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    let [affix] = arguments.bind(["affix"])?;
    Ok(without_affix(text, text_argument(affix, "affix")?, side).unwrap_or(text).into())
}

/// What is sought, and the part of the text between the optional `start` and `end` with its position.
fn search_window<'a>(text: &'a str, arguments: &'a Arguments) -> Result<(&'a Value, Option<(usize, &'a str)>)> {
    let [sought, start, end] = arguments.bind(["sub", "start", "end"])?;
    let length = text.chars().count();
    let bound = |bound: Option<&Value>, default: usize| {
        integer_or(given(bound), default as i64).map(|index| super::containers::from_start(index, length))
    };
    let (start, end) = (bound(start, 0)?, bound(end, length)?.min(length));
    let offset = |index| text.char_indices().nth(index).map_or(text.len(), |(offset, _)| offset);
    Ok((required(sought, "sub")?, (start <= end).then(|| (start, &text[offset(start)..offset(end)]))))
}

fn has_affix(_: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    let (sought, window) = search_window(text, arguments)?;
    let affixes = match sought.as_list() {
        Some(list) if list.kind == ListKind::Tuple => list,
        _ => std::slice::from_ref(sought),
    };
    for affix in affixes {
        let affix = string(affix)?;
        if window.is_some_and(|(_, part)| without_affix(part, affix, side).is_some()) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn position(text: &str, arguments: &Arguments, side: Side) -> Result<Option<usize>> {
    let (sought, window) = search_window(text, arguments)?;
    let sought = string(sought)?;
    Ok(window.and_then(|(start, part)| {
        let offset = if side == Side::Start { part.find(&*sought) } else { part.rfind(&*sought) }?;
        Some(start + part[..offset].chars().count())
    }))
}

fn find(_: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    Ok(position(text, arguments, side)?.map_or_else(|| (-1).into(), Value::from))
}

fn index(_: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    position(text, arguments, side)?.map(Value::from).ok_or_else(|| Error::failure("the text does not hold that part"))
}

fn count(_: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let text = receiver.text();
    let (sought, window) = search_window(&text, arguments)?;
    let sought = string(sought)?;
    Ok(window.map_or(0, |(_, part)| part.matches(&*sought).count()).into())
}

fn separator(argument: &Value) -> Result<&str> {
    Some(string(argument)?).filter(|text| !text.is_empty()).ok_or_else(|| Error::failure("the separator is empty"))
}

/// The words of the text, taken from one side; after `most` of them the rest stays whole.
fn words(mut text: &str, most: usize, side: Side) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        let cut = if side == Side::Start {
            text = text.trim_start_matches(text::is_space);
            text.split_once(text::is_space)
        } else {
            text = text.trim_end_matches(text::is_space);
            text.rsplit_once(text::is_space).map(|(rest, word)| (word, rest))
        };
        let Some((word, rest)) = cut.filter(|_| words.len() < most) else { break };
        words.push(word);
        text = rest;
    }
    words.extend(Some(text).filter(|rest| !rest.is_empty()));
    words
}

fn split(context: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    let [by, most] = arguments.bind(["sep", "maxsplit"])?;
    let most = at_most(most)?;
    let mut parts = match given(by).map(separator).transpose()? {
        None => words(text, most, side),
        Some(by) if side == Side::Start => text.splitn(most.saturating_add(1), by).collect(),
        Some(by) => text.rsplitn(most.saturating_add(1), by).collect(),
    };
    if side == Side::End {
        parts.reverse();
    }
    context.within(Limit::Items, parts.len())?;
    Ok(Value::list(parts))
}

fn partition(_: &dyn Context, text: &str, arguments: &Arguments, side: Side) -> Result<Value> {
    let [by] = arguments.bind(["sep"])?;
    let by = separator(required(by, "sep")?)?;
    let (cut, uncut) = match side {
        Side::Start => (text.split_once(by), [text, "", ""]),
        _ => (text.rsplit_once(by), ["", "", text]),
    };
    Ok(Value::tuple(cut.map_or(uncut, |(before, after)| [before, by, after]).map(Value::from)))
}

fn splitlines(_: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [keep_ends] = arguments.bind(["keepends"])?;
    Ok(Value::list(text::lines(&receiver.text(), flag(keep_ends))))
}

fn replace(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [old, new, most] = arguments.bind(["old", "new", "count"])?;
    text::replaced(context, &receiver.text(), text_argument(old, "old")?, text_argument(new, "new")?, at_most(most)?)
}

fn expandtabs(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [size] = arguments.bind(["tabsize"])?;
    let size = usize::try_from(integer_or(size, 8)?).unwrap_or(0);
    let text = receiver.text();
    context.within(Limit::RenderedSize, text.matches('\t').count().saturating_mul(size))?;
    let (mut expanded, mut column) = (String::new(), 0usize);
    for character in text.chars() {
        let (shown, times) = match character {
            '\t' => (' ', column.checked_rem(size).map_or(0, |used| size - used)),
            _ => (character, 1),
        };
        expanded.extend(std::iter::repeat_n(shown, times));
        column = if matches!(character, '\n' | '\r') { 0 } else { column + times };
    }
    Ok(expanded.into())
}

fn join(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [parts] = arguments.bind(["iterable"])?;
    let parts = required(parts, "iterable")?;
    if is_open(parts) {
        return Ok(undecided("join", Kind::Str, receiver, arguments));
    }
    let (separator, items) = (receiver.text(), elements(context, parts)?);
    let texts =
        items.iter().map(|item| if is_open(item) { Ok(item.text()) } else { string(defined(item)?).map(Into::into) });
    let texts = texts.collect::<Result<Vec<_>>>()?;
    context.within(Limit::RenderedSize, texts.iter().map(|text| text.len() + separator.len()).sum())?;
    Ok(text_with_holes(texts.join(&separator), &[parts]))
}

fn format_map(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [fields] = arguments.bind(["mapping"])?;
    let fields = required(fields, "mapping")?;
    if is_open(fields) {
        return Ok(undecided("format_map", Kind::Str, receiver, arguments));
    }
    let fields = fields.as_map().ok_or_else(|| wrong_type("a map", fields))?;
    let named = fields.iter().map(|(name, value)| ((*name.text()).into(), value.clone())).collect();
    formatting::braces(context, receiver, &Arguments { positional: Vec::new(), named })
}

/// In Python 2, ASCII text and its bytes are interchangeable.
fn encode(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    let [encoding, _] = arguments.bind(["encoding", "errors"])?;
    let encoding = encoding.map_or_else(|| "ascii".into(), |name| name.text().to_lowercase());
    let is_unchanged = matches!(&*encoding, "ascii" | "utf-8" | "utf8") && receiver.text().is_ascii();
    Ok(if is_unchanged && context.has(templating::PYTHON_2) {
        receiver.clone()
    } else {
        unmodelled("bytes", Kind::Any)
    })
}

fn decode(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    available(context, templating::PYTHON_2, "Python 2's `decode` of text")?;
    encode(context, receiver, arguments)
}
