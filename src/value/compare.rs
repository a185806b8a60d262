//! Python's truth and equality.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use indexmap::Equivalent;

use super::{Data, Kind, ListKind, Marks, Truth, Unknown, Value};

impl Value {
    /// Python's `bool()`. The caller deals with an undefined value first.
    pub fn truth(&self) -> Truth {
        Truth::from(match &self.data {
            Data::Null | Data::Undefined(_) => false,
            Data::Bool(flag) => *flag,
            Data::Int(number) => *number != 0,
            Data::Float(number) => *number != 0.0,
            Data::Str(text) => !text.is_empty(),
            Data::List(list) => !list.is_empty() || list.kind == ListKind::Generator,
            Data::Map(map) => match map.rest() {
                Some(rest) if map.is_empty() => return Truth::Unknown(rest.clone()),
                _ => !map.is_empty(),
            },
            Data::Unknown(unknown) => match unknown.truth {
                Some(truth) => truth,
                None => return Truth::Unknown(unknown.clone()),
            },
            Data::Omit => true,
            Data::Object(object) => object.is_true(),
        })
    }

    /// Python's `==`, for values that may hold unknowns.
    pub fn equals(&self, other: &Value) -> Truth {
        if !self.holds(Marks::UNKNOWN) && !other.holds(Marks::UNKNOWN) {
            return (self == other).into();
        }
        let (left, right) = (self.kind(), other.kind());
        let differ =
            left != Kind::Any && right != Kind::Any && left != right && !(left.is_numeric() && right.is_numeric());
        let lengths_differ = self.as_list().zip(other.as_list()).is_some_and(|(left, right)| left.len() != right.len());
        if differ || lengths_differ {
            return Truth::False;
        }
        Truth::Unknown(Arc::new(Unknown::derive("==", Kind::Bool, [self, other])))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            (Data::Str(left), Data::Str(right)) => left == right,
            (Data::Int(left), Data::Int(right)) => left == right,
            (Data::Null, Data::Null) | (Data::Omit, Data::Omit) => true,
            (Data::List(left), Data::List(right)) => {
                (left.kind == ListKind::Tuple) == (right.kind == ListKind::Tuple) && left[..] == right[..]
            }
            (Data::Map(left), Data::Map(right)) => ***left == ***right,
            (Data::Unknown(left), Data::Unknown(right)) => Arc::ptr_eq(left, right),
            (Data::Undefined(left), Data::Undefined(right)) => Arc::ptr_eq(left, right),
            (Data::Object(left), Data::Object(right)) => {
                left.type_name() == right.type_name() && left.text() == right.text()
            }
            _ => self.as_float().is_some_and(|number| Some(number) == other.as_float()),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.data {
            Data::Str(text) => text.as_str().hash(state),
            Data::List(list) => list[..].hash(state),
            // Equal maps may differ in order.
            Data::Map(map) => map.iter().map(super::fingerprint_of).fold(0, u64::wrapping_add).hash(state),
            Data::Object(object) => object.text().hash(state),
            _ => self.as_float().map(|number| (number + 0.0).to_bits()).hash(state),
        }
    }
}

impl Equivalent<Value> for str {
    fn equivalent(&self, key: &Value) -> bool {
        key.as_str() == Some(self)
    }
}
