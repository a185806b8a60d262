//! Tests that compare, count or ask for truth.

use crate::semantics::jinja;
use crate::template::Input::{Known, Raw, Shallow};
use crate::template::jinja::operands::{available, elements, flag, is_open, required, undecided};
use crate::template::operators;
use crate::template::operators::{defined, hashable};
use crate::template::{Arguments, Context, Function};
use crate::value::{Kind, List, ListKind, Marks, Result, Truth, Unknown, Value};

macro_rules! operator {
    ($operator:literal) => {
        Function::new(Raw, Kind::Bool, |context, input, arguments| {
            operators::binary(context, $operator, input, operand(arguments)?)
        })
    };
}

pub fn test(name: &str) -> Option<Function> {
    let known = |run| Function::new(Known, Kind::Bool, run);
    let shallow = |run| Function::new(Shallow, Kind::Bool, run);
    let raw = |run| Function::new(Raw, Kind::Bool, run);
    Some(match name {
        "==" | "eq" | "equalto" => operator!("=="),
        "!=" | "ne" => operator!("!="),
        "<" | "lt" | "lessthan" => operator!("<"),
        "<=" | "le" => operator!("<="),
        ">" | "gt" | "greaterthan" => operator!(">"),
        ">=" | "ge" => operator!(">="),
        "in" => raw(is_in),
        "contains" => raw(contains),
        "odd" => {
            known(|context, input, arguments| arguments.bind([]).and_then(|[]| leaves(context, input, &2.into(), 1)))
        }
        "even" => {
            known(|context, input, arguments| arguments.bind([]).and_then(|[]| leaves(context, input, &2.into(), 0)))
        }
        "divisibleby" => {
            known(|context, input, arguments| leaves(context, input, required(arguments.bind(["num"])?[0], "num")?, 0))
        }
        "nan" | "isnan" => {
            known(|_, input, arguments| arguments.bind([]).map(|[]| input.as_float().is_some_and(f64::is_nan).into()))
        }
        "subset" | "issubset" => shallow(|context, input, arguments| is_subset(context, input, operand(arguments)?)),
        "superset" | "issuperset" => {
            shallow(|context, input, arguments| is_subset(context, operand(arguments)?, input))
        }
        "any" => shallow(|context, input, arguments| quantified(context, input, arguments, false)),
        "all" => shallow(|context, input, arguments| quantified(context, input, arguments, true)),
        "truthy" => raw(|context, input, arguments| truthy(context, input, arguments).map(Value::from)),
        "falsy" => raw(|context, input, arguments| truthy(context, input, arguments).map(|truth| (!truth).into())),
        _ => return None,
    })
}

fn operand(arguments: &Arguments) -> Result<&Value> {
    required(arguments.bind(["b"])?[0], "b")
}

fn is_in(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    operators::contains(context, required(arguments.bind(["seq"])?[0], "seq")?, input).map(Value::from)
}

fn contains(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    available(context, jinja::CONTAINS_TEST, "the `contains` test")?;
    operators::contains(context, input, required(arguments.bind(["value"])?[0], "value")?).map(Value::from)
}

/// `dividend % divisor == remainder`, which for text is a format.
fn leaves(context: &dyn Context, dividend: &Value, divisor: &Value, remainder: i64) -> Result<Value> {
    Ok(operators::binary(context, "%", dividend, divisor)?.equals(&remainder.into()).into())
}

fn is_subset(context: &dyn Context, part: &Value, whole: &Value) -> Result<Value> {
    let unknown = || Unknown::derive("subset", Kind::Bool, [part, whole]).into();
    if is_open(part) || is_open(whole) {
        return Ok(unknown());
    }
    let (members, all) = (elements(context, part)?, List::new(ListKind::List, elements(context, whole)?));
    members.iter().chain(all.iter()).try_for_each(|member| hashable(member).map(drop))?;
    let absent: Vec<&Value> = members.iter().filter(|member| all.position(member).is_none()).collect();
    let may_be_there = |member: &&Value| (all.marks() | member.deep_marks()).contains(Marks::UNKNOWN);
    Ok(if !absent.is_empty() && absent.iter().all(may_be_there) { unknown() } else { absent.is_empty().into() })
}

/// `all`, or `any` as the negation of "all are false".
fn quantified(context: &dyn Context, input: &Value, arguments: &Arguments, all: bool) -> Result<Value> {
    arguments.bind([])?;
    if is_open(input) {
        return Ok(undecided(if all { "all" } else { "any" }, Kind::Bool, input, arguments));
    }
    let oriented = |truth: Truth| if all { truth } else { !truth };
    let mut verdict = Truth::True;
    for element in elements(context, input)? {
        verdict = verdict.and(oriented(defined(&element)?.truth()));
        if verdict.is_false() {
            break;
        }
    }
    Ok(oriented(verdict).into())
}

fn truthy(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Truth> {
    available(context, jinja::TRUTHY_TESTS, "the `truthy` and `falsy` tests")?;
    let [convert] = arguments.bind(["convert_bool"])?;
    let may_convert = convert.is_some_and(|convert| !convert.truth().is_false());
    if may_convert && input.as_unknown().is_some() && input.kind() != Kind::Bool || convert.is_some_and(is_open) {
        return Ok(undecided("truthy", Kind::Bool, input, arguments).truth());
    }
    Ok(defined(input)?.as_flag().filter(|_| flag(convert)).map_or_else(|| input.truth(), Truth::from))
}
