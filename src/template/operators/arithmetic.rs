//! Arithmetic on known numbers, text and lists.

use super::{defined, with_marks};
use crate::semantics::Limit;
use crate::template::filters::dates;
use crate::template::uncertain::{concatenate, derive};
use crate::template::{Context, jinja};
use crate::value::{Data, Error, Kind, List, ListKind, Result, Unknown, Value};

pub(super) fn apply(context: &dyn Context, operator: &str, left: &Value, right: &Value) -> Result<Value> {
    if let Some((left, right)) = left.as_int().zip(right.as_int()) {
        return integers(operator, left, right);
    }
    if let Some((left, right)) = left.as_float().zip(right.as_float()) {
        return floats(operator, left, right);
    }
    if let Some(result) = dates::arithmetic(operator, left, right) {
        return result;
    }
    let is_sequence = |list: &List| matches!(list.kind, ListKind::List | ListKind::Tuple);
    let is_view = |list: &List| matches!(list.kind, ListKind::View(_));
    match (operator, &left.data, &right.data) {
        ("+", Data::Str(_), Data::Str(_)) => concatenate(context, [left, right]),
        ("+", Data::List(first), Data::List(second)) if first.kind == second.kind && is_sequence(first) => {
            context.within(Limit::Items, first.len() + second.len())?;
            Ok(List::new(first.kind, [&first[..], &second[..]].concat()).into())
        }
        ("*", Data::Str(text), Data::Int(_) | Data::Bool(_)) => {
            Ok(text.repeat(times(context, Limit::RenderedSize, text.len(), right)?).into())
        }
        ("*", Data::List(list), Data::Int(_) | Data::Bool(_)) if is_sequence(list) => {
            let length = times(context, Limit::Items, list.len(), right)? * list.len();
            Ok(List::new(list.kind, list.iter().cycle().take(length).cloned().collect()).into())
        }
        ("*", Data::Int(_) | Data::Bool(_), Data::Str(_) | Data::List(_)) => apply(context, operator, right, left),
        ("%", Data::Str(_), _) => jinja::percent(context, left, right),
        ("-", Data::List(first), Data::List(second)) if is_view(first) || is_view(second) => {
            Ok(Unknown::unmodelled("a Python set").into())
        }
        _ => Err(Error::failure(format!(
            "`{operator}` does not work between {} ({}) and {} ({})",
            left.shown(),
            left.type_name(),
            right.shown(),
            right.type_name()
        ))),
    }
}

/// How often something of this length is repeated.
fn times(context: &dyn Context, limit: Limit, length: usize, count: &Value) -> Result<usize> {
    let count = count.as_int().and_then(|count| usize::try_from(count).ok()).unwrap_or(0);
    context.within(limit, length.saturating_mul(count))?;
    Ok(count)
}

/// `-value`.
pub fn negate(value: &Value) -> Result<Value> {
    let result = match (&defined(value)?.data, value.as_int()) {
        (_, Some(number)) => integers("-", 0, number),
        (Data::Float(number), _) => Ok((-number).into()),
        (Data::Unknown(_), _) => Ok(derive("-", Kind::Number, [value]).into()),
        _ => Err(Error::failure(format!("`-` does not work on {} ({})", value.shown(), value.type_name()))),
    };
    with_marks(value.marks.spreading(), result)
}

fn integers(operator: &str, left: i64, right: i64) -> Result<Value> {
    let (wide_left, wide_right) = (i128::from(left), i128::from(right));
    let remainder = || (wide_left % wide_right + wide_right) % wide_right;
    Ok(integer(match operator {
        "+" => Some(wide_left + wide_right),
        "-" => Some(wide_left - wide_right),
        "*" => Some(wide_left * wide_right),
        "%" if right != 0 => Some(remainder()),
        "//" if right != 0 => Some((wide_left - remainder()) / wide_right),
        "**" if right >= 0 => u32::try_from(right).ok().and_then(|exponent| wide_left.checked_pow(exponent)),
        _ => return floats(operator, left as f64, right as f64),
    }))
}

/// Beyond 64 bits an integer can be printed, if its digits are known, but not calculated with.
pub fn integer(number: Option<i128>) -> Value {
    let wide = || {
        let text = number.map(|number| number.to_string().into());
        Unknown { text, ..Unknown::unmodelled("an integer beyond 64 bits").of_kind(Kind::Number) }.into()
    };
    number.and_then(|number| i64::try_from(number).ok()).map_or_else(wide, Value::from)
}

fn floats(operator: &str, left: f64, right: f64) -> Result<Value> {
    let remainder = || match left % right {
        0.0 => 0.0_f64.copysign(right),
        remainder if (remainder < 0.0) != (right < 0.0) => remainder + right,
        remainder => remainder,
    };
    Ok(Value::from(match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "**" if left != 0.0 || right >= 0.0 => match left.powf(right) {
            power if power.is_finite() || !left.is_finite() || !right.is_finite() => power,
            power if power.is_nan() => return Ok(Unknown::unmodelled("a complex number").into()),
            _ => return Err(Error::failure("the result of `**` is too large")),
        },
        "/" if right != 0.0 => left / right,
        "%" if right != 0.0 => remainder(),
        "//" if right != 0.0 => ((left - remainder()) / right).round().copysign(left / right),
        _ => return Err(Error::failure("division by zero")),
    }))
}
