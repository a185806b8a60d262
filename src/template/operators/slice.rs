use super::{defined, with_marks};
use crate::template::uncertain::derive;
use crate::value::{Data, Error, List, ListKind, Result, Value};

/// `value[start:stop:step]`, where null stands for a bound that is left out.
pub fn slice(value: &Value, bounds: &[Value; 3]) -> Result<Value> {
    if value.as_undefined().is_some() {
        return Ok(value.clone());
    }
    let operands = || std::iter::once(value).chain(bounds);
    let result = if operands().any(|operand| operand.as_unknown().is_some()) {
        Ok(derive("slice", value.kind(), operands()).into())
    } else {
        slice_known(value, bounds)
    };
    with_marks(operands().map(|operand| operand.marks.spreading()).collect(), result)
}

fn slice_known(value: &Value, bounds: &[Value; 3]) -> Result<Value> {
    match &value.data {
        Data::Str(text) => Ok(pick(&text.chars().collect::<Vec<_>>(), bounds)?.into_iter().collect::<String>().into()),
        Data::List(list) if !matches!(list.kind, ListKind::View(_) | ListKind::Generator) => {
            let kind = if list.kind == ListKind::Tuple { ListKind::Tuple } else { ListKind::List };
            Ok(List::new(kind, pick(list, bounds)?).into())
        }
        _ => Err(Error::failure(format!("a value of type {} cannot be sliced", value.type_name()))),
    }
}

fn pick<T: Clone>(items: &[T], [start, stop, step]: &[Value; 3]) -> Result<Vec<T>> {
    let step = bound(step)?.unwrap_or(1);
    if step == 0 {
        return Err(Error::failure("the step of a slice cannot be zero"));
    }
    let length = items.len() as i64;
    // Going backwards, a position names the gap after its item.
    let gap = |position: i64| {
        let position = if position < 0 { position + length } else { position };
        position.saturating_add((step < 0).into()).clamp(0, length) as usize
    };
    let (start, stop) = (bound(start)?.map(gap), bound(stop)?.map(gap));
    let (low, high) = if step > 0 { (start, stop) } else { (stop, start) };
    let part = items.get(low.unwrap_or(0)..high.unwrap_or(items.len())).unwrap_or_default().iter();
    let stride = step.unsigned_abs() as usize;
    Ok(if step > 0 { part.step_by(stride).cloned().collect() } else { part.rev().step_by(stride).cloned().collect() })
}

fn bound(value: &Value) -> Result<Option<i64>> {
    match defined(value)?.as_int() {
        None if !value.is_null() => {
            Err(Error::failure(format!("a slice takes integers, not {} ({})", value.shown(), value.type_name())))
        }
        number => Ok(number),
    }
}
