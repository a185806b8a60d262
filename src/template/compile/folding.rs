//! Jinja works out constants as it compiles, and some errors there make Ansible hand back the template unrendered.

use super::tree::{Expression, Operation};
use crate::template::operators::slice;
use crate::value::{Data, Value};

/// Whether folding this node raises. Its operands have been asked already.
pub(super) fn raises(node: &Expression) -> bool {
    let needed = match (&node.operation, &node.operands[..]) {
        (Operation::Binary("~"), [left, right]) if left.as_constant().is_some() => Some(right),
        (Operation::Binary("~") | Operation::And | Operation::Or, [first, _]) => Some(first),
        (Operation::If, [_, test, ..]) => Some(test),
        _ => None,
    };
    let is_folded = !matches!(node.operation, Operation::List(_) | Operation::Map);
    needed.is_some_and(is_undefined) || is_folded && node.operands.iter().any(has_container_as_key)
}

fn is_undefined(expression: &Expression) -> bool {
    let constants: Option<Vec<&Value>> = expression.operands.iter().map(Expression::as_constant).collect();
    match (&expression.operation, constants.as_deref()) {
        (Operation::Slice, Some([value, start, stop, step])) => {
            step.as_int() != Some(0) && slice(value, &[start, stop, step].map(|it| (*it).clone())).is_err()
        }
        (Operation::Chain(_), Some([container, key])) => {
            let is_outside =
                |length: usize| key.as_int().is_none_or(|at| !(-(length as i64)..length as i64).contains(&at));
            match &container.data {
                Data::Map(map) => !map.contains_key(*key),
                Data::List(list) => is_outside(list.len()),
                Data::Str(text) => is_outside(text.chars().count()),
                _ => true,
            }
        }
        _ => false,
    }
}

fn has_container_as_key(expression: &Expression) -> bool {
    let is_container = |key: &Value| matches!(key.type_name(), "list" | "dict");
    matches!(expression.operation, Operation::Map)
        && expression.operands.iter().all(|operand| operand.as_constant().is_some())
        && expression.operands.iter().step_by(2).filter_map(Expression::as_constant).any(is_container)
}
