//! Jinja2's own filters, all tests, and Python's methods.

use super::{Arguments, Context, Function};
use crate::value::{Result, Unknown, Value};

/// A filter that comes with Jinja2.
pub fn filter(_name: &str) -> Option<Function> {
    None
}

/// A test of Jinja2 or Ansible.
pub fn test(_name: &str) -> Option<Function> {
    None
}

/// A method that leaves its receiver as it is.
pub fn method(_receiver: &Value, _name: &str) -> Option<Function> {
    None
}

/// Calls a method that changes its receiver, and gives the new receiver and the result.
pub fn mutate(
    _context: &dyn Context,
    _receiver: &Value,
    _name: &str,
    _arguments: &Arguments,
) -> Option<Result<(Value, Value)>> {
    None
}

/// Python's `format % operand`.
pub fn percent(_context: &dyn Context, _format: &Value, _operand: &Value) -> Result<Value> {
    Ok(Unknown::unmodelled("`%` formatting").into())
}
