//! A hash that tells apart any two values that could lead to different results.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use arcstr::ArcStr;
use foldhash::quality::FixedState;

use super::{Data, Marks, Value};

pub fn fingerprint_of(content: impl Hash) -> u64 {
    FixedState::default().hash_one(content)
}

/// Adds one fingerprint to a running one; order counts.
pub fn mix(running: u64, next: u64) -> u64 {
    fingerprint_of((running, next))
}

impl Value {
    /// Whether the fingerprints are equal, which for a clone needs neither.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_shared = match (&self.data, &other.data) {
            (Data::Str(own), Data::Str(other)) => ArcStr::ptr_eq(own, other),
            (Data::List(own), Data::List(other)) => Arc::ptr_eq(own, other),
            (Data::Map(own), Data::Map(other)) => Arc::ptr_eq(own, other),
            (Data::Unknown(own), Data::Unknown(other)) => Arc::ptr_eq(own, other),
            (Data::Object(own), Data::Object(other)) => Arc::ptr_eq(own, other),
            _ => false,
        };
        is_shared && self.marks == other.marks || self.fingerprint() == other.fingerprint()
    }

    /// Unlike `Hash`, this separates `1` from `true`, and counts marks and the order of keys.
    pub fn fingerprint(&self) -> u64 {
        let fold = |seed, values: &mut dyn Iterator<Item = &Value>| values.map(Value::fingerprint).fold(seed, mix);
        let content = match &self.data {
            Data::Null | Data::Omit => 0,
            Data::Bool(flag) => u64::from(*flag),
            Data::Int(number) => *number as u64,
            Data::Float(number) => number.to_bits(),
            Data::Str(text) => fingerprint_of(text.as_str()),
            Data::List(list) => *list.fingerprint.get_or_init(|| fold(fingerprint_of(list.kind), &mut list.iter())),
            Data::Map(map) => *map.fingerprint.get_or_init(|| {
                let rest = map.rest().map(|rest| Value::from(rest.clone()).fingerprint());
                fold(fingerprint_of(rest), &mut map.iter().flat_map(|(key, value)| [key, value]))
            }),
            Data::Unknown(unknown) => {
                let super::Unknown {
                    cause,
                    id,
                    is_global,
                    negated,
                    kind,
                    truth,
                    exists,
                    text,
                    choices,
                    lacks,
                    is_origin: _,
                } = &**unknown;
                fold(
                    fingerprint_of((cause, id, is_global, negated, kind, truth, exists, text, lacks.len())),
                    &mut choices.iter(),
                )
            }
            Data::Undefined(undefined) => fingerprint_of(undefined),
            Data::Object(object) => fingerprint_of((object.type_name(), object.text())),
        };
        fingerprint_of((std::mem::discriminant(&self.data), self.marks - Marks::PARSED - Marks::LITERAL, content))
    }
}
