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
            let kind = match (list.kind, Picking::new(list.len(), bounds)?) {
                (ListKind::Range { start, step, .. }, picking) => {
                    let at =
                        |gap: usize| start.wrapping_add((gap as i64 - i64::from(picking.step < 0)).wrapping_mul(step));
                    let (first, last) =
                        if picking.step > 0 { (picking.low, picking.high) } else { (picking.high, picking.low) };
                    ListKind::Range { start: at(first), stop: at(last), step: step.wrapping_mul(picking.step) }
                }
                (kind, _) => kind,
            };
            Ok(List::new(kind, pick(list, bounds)?).into())
        }
        _ => Err(Error::failure(format!("a value of type {} cannot be sliced", value.type_name()))),
    }
}

/// The gaps between which a slice lies. Going backwards, a position names the gap after its item.
struct Picking {
    low: usize,
    high: usize,
    step: i64,
}

impl Picking {
    fn new(length: usize, [start, stop, step]: &[Value; 3]) -> Result<Self> {
        let step = bound(step)?.unwrap_or(1);
        if step == 0 {
            return Err(Error::failure("the step of a slice cannot be zero"));
        }
        let gap = |position: i64| {
            let position = if position < 0 { position + length as i64 } else { position };
            position.saturating_add((step < 0).into()).clamp(0, length as i64) as usize
        };
        let (start, stop) = (bound(start)?.map(gap), bound(stop)?.map(gap));
        let (low, high) = if step > 0 { (start, stop) } else { (stop, start) };
        Ok(Self { low: low.unwrap_or(0), high: high.unwrap_or(length), step })
    }
}

fn pick<T: Clone>(items: &[T], bounds: &[Value; 3]) -> Result<Vec<T>> {
    let Picking { low, high, step } = Picking::new(items.len(), bounds)?;
    let (part, stride) = (items.get(low..high).unwrap_or_default().iter(), step.unsigned_abs() as usize);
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
