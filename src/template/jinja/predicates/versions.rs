//! The `version` test and its four schemes.

use std::cmp::Ordering;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::semantics::{jinja, templating};
use crate::template::jinja::operands::{available, flag, given, required, wrong_type};
use crate::template::{Arguments, Context, Function, Input};
use crate::value::{Error, Kind, Result, Value};

pub fn test(name: &str) -> Option<Function> {
    matches!(name, "version" | "version_compare").then(|| Function::new(Input::Known, Kind::Bool, version))
}

fn version(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [other, operator, strict, scheme] = arguments.bind(["version", "operator", "strict", "version_type"])?;
    let other = required(other, "version")?;
    if scheme.is_some() {
        available(context, jinja::VERSION_TYPES, "`version_type`")?;
    }
    if given(strict).and(given(scheme)).is_some() {
        return Err(Error::failure("it takes `strict` or `version_type`, but not both"));
    }
    let is_empty =
        |side: &Value| side.text().is_empty() || side.truth().is_false() && context.has(jinja::VERSION_TYPES);
    if let Some(empty) = [input, other].into_iter().find(|side| is_empty(side)) {
        return Err(wrong_type("a version", empty));
    }
    let accepts = operator.map_or(Ok(Ordering::is_eq as fn(Ordering) -> bool), comparison)?;
    let order = match scheme.filter(|_| flag(scheme)).map(|scheme| (scheme, scheme.as_str())) {
        None if flag(strict) => ordered(input, other, "strict", parse_strict),
        None | Some((_, Some("loose"))) => loose_order(context, input, other),
        Some((_, Some("strict"))) => ordered(input, other, "strict", parse_strict),
        Some((_, Some("semver" | "semantic"))) => ordered(input, other, "semantic", parse_semantic),
        Some((_, Some("pep440"))) if context.has(jinja::PEP440_VERSIONS) => {
            ordered(input, other, "PEP 440", |text| text.parse::<pep440_rs::Version>().ok())
        }
        Some((scheme, _)) => Err(wrong_type("a `version_type` such as `loose` or `semver`", scheme)),
    };
    Ok(accepts(order?).into())
}

fn comparison(operator: &Value) -> Result<fn(Ordering) -> bool> {
    Ok(match operator.as_str() {
        Some("==" | "=" | "eq") => Ordering::is_eq,
        Some("!=" | "<>" | "ne") => Ordering::is_ne,
        Some("<" | "lt") => Ordering::is_lt,
        Some("<=" | "le") => Ordering::is_le,
        Some(">" | "gt") => Ordering::is_gt,
        Some(">=" | "ge") => Ordering::is_ge,
        _ => return Err(wrong_type("an operator such as `>=`", operator)),
    })
}

fn ordered<T: Ord>(left: &Value, right: &Value, scheme: &str, parse: fn(&str) -> Option<T>) -> Result<Ordering> {
    let parsed = |side: &Value| parse(&side.text()).ok_or_else(|| wrong_type(&format!("a {scheme} version"), side));
    Ok(parsed(left)?.cmp(&parsed(right)?))
}

fn parse_semantic(text: &str) -> Option<semver::Version> {
    Some(semver::Version { build: semver::BuildMetadata::EMPTY, ..text.parse().ok()? })
}

/// The three numbers, then the stage and its number. A release follows `a` and `b`.
fn parse_strict(text: &str) -> Option<([u64; 3], String, u64)> {
    static STRICT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]+)\.([0-9]+)(?:\.([0-9]+))?(?:([ab])([0-9]+))?\n?$").expect("a valid pattern")
    });
    let parts = STRICT.captures(text)?;
    let number = |group| parts.get(group).map_or(Some(0), |digits| digits.as_str().parse().ok());
    Some((
        [number(1)?, number(2)?, number(3)?],
        parts.get(4).map_or("release", |stage| stage.as_str()).into(),
        number(5)?,
    ))
}

/// Python 2 puts numbers before text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// How many digits it has, and those digits.
    Number(usize, String),
    Text(String),
}

/// Runs of digits, of small letters and of anything else, without the dots.
fn loose_parts(text: &str) -> Vec<Part> {
    let class = |character: &char| (character.is_ascii_digit(), character.is_ascii_lowercase(), *character == '.');
    let runs = text.chars().chunk_by(class);
    let parts = runs.into_iter().filter_map(|((is_number, _, is_dot), run)| {
        let run: String = run.skip_while(|digit| *digit == '0').collect();
        (!is_dot).then_some(if is_number { Part::Number(run.len(), run) } else { Part::Text(run) })
    });
    parts.collect()
}

/// A value that sorts as the version does.
pub fn loose_key(text: &str) -> Value {
    Value::list(loose_parts(text).into_iter().map(|part| match part {
        Part::Number(length, digits) => Value::tuple([length.into(), digits.into()]),
        Part::Text(text) => text.into(),
    }))
}

fn loose_order(context: &dyn Context, left: &Value, right: &Value) -> Result<Ordering> {
    let (ours, theirs) = (loose_parts(&left.text()), loose_parts(&right.text()));
    match ours.iter().zip(&theirs).find(|(one, other)| one != other) {
        Some((Part::Number(..), Part::Text(_)) | (Part::Text(_), Part::Number(..)))
            if !context.has(templating::PYTHON_2) =>
        {
            let (left, right) = (left.shown(), right.shown());
            Err(Error::failure(format!("{left} and {right} have a number and text in the same place")))
        }
        _ => Ok(ours.cmp(&theirs)),
    }
}
