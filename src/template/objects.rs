//! The values that only Jinja has.

use crate::value::{Object, Value};

/// What `a if b` gives when `b` is false: undefined to `default`, and empty to everything else.
#[derive(Debug)]
pub struct Blank;

impl Object for Blank {
    fn type_name(&self) -> &'static str {
        "Undefined"
    }

    fn text(&self) -> String {
        String::new()
    }
}

pub fn is_blank(value: &Value) -> bool {
    value.as_object::<Blank>().is_some()
}
