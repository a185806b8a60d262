//! The methods of Python's `str`, `list`, `dict`, `int` and `float`.

mod containers;
mod mutation;
mod strings;
pub(super) mod text;

pub use mutation::mutate;

use super::operands::unmodelled;
use crate::template::filters::dates;
use crate::template::{Function, Input};
use crate::value::{Data, Kind, Value};

const UNMODELLED: Function =
    Function::new(Input::Known, Kind::Any, |_, _, _| Ok(unmodelled("this Python method", Kind::Any)));

/// A method that leaves its receiver as it is. For those that change it, see [`mutate`].
pub fn method(receiver: &Value, name: &str) -> Option<Function> {
    match (&receiver.data, receiver.kind()) {
        (Data::Omit, _) | (_, Kind::Str) => strings::method(name),
        (Data::Object(_), _) if let Some(method) = dates::method(receiver, name) => Some(method),
        (Data::Object(_), _) | (_, Kind::Map) => containers::map_method(name),
        (_, Kind::List) => containers::list_method(receiver, name),
        (_, Kind::Bool | Kind::Number) => number_method(receiver, name),
        (Data::Unknown(_), Kind::Any) if name == "copy" => Some(Function::new(Input::Raw, Kind::Any, containers::copy)),
        (Data::Unknown(_), Kind::Any) => strings::method(name).or_else(|| containers::map_method(name)),
        _ => None,
    }
}

fn number_method(receiver: &Value, name: &str) -> Option<Function> {
    let is_float = matches!(receiver.data, Data::Float(_));
    Some(match name {
        "is_integer" => Function::new(Input::Known, Kind::Bool, |_, number, arguments| {
            arguments.bind([]).map(|[]| number.as_float().is_some_and(|number| number.fract() == 0.0).into())
        }),
        "bit_length" if !is_float => Function::new(Input::Known, Kind::Number, |_, number, arguments| {
            let bits = number.as_int().and_then(|number| number.unsigned_abs().checked_ilog2());
            arguments.bind([]).map(|[]| bits.map_or(0, |bits| i64::from(bits) + 1).into())
        }),
        "as_integer_ratio" | "conjugate" | "__str__" | "__abs__" => UNMODELLED,
        "hex" if is_float => UNMODELLED,
        "bit_count" | "to_bytes" if !is_float => UNMODELLED,
        _ => return None,
    })
}
