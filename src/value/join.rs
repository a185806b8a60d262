//! One value that stands for either of two.

use std::sync::Arc;

use super::{Entries, Kind, Map, Marks, Truth, Undefined, Unknown, Value};

/// Enough for a file for each distribution.
const MOST_CHOICES: usize = 32;

impl Value {
    /// `then` if `condition` is true and `otherwise` if not, keeping all that the two have in common.
    pub fn join(condition: &Arc<Unknown>, then: &Value, otherwise: &Value) -> Value {
        let undefined = [then, otherwise].map(|side| side.as_undefined().is_some());
        if undefined == [true, true] || then.is_same_as(otherwise) {
            return then.clone();
        }
        let marks = (then.marks | otherwise.marks).spreading();
        let selector = Value::from(condition.clone());
        let derived = |operation| Unknown::derive(operation, Kind::Any, [&selector, then, otherwise]);
        if let (Some(left), Some(right)) = (then.as_map(), otherwise.as_map())
            && left.rest().is_none()
            && right.rest().is_none()
            && left.keys().eq(right.keys())
        {
            let joined =
                left.iter().zip(right.values()).map(|((key, a), b)| (key.clone(), Self::join(condition, a, b)));
            return Value::from(Map::new(joined.collect())).marked(marks);
        }
        let sides: Vec<&Value> = [then, otherwise].into_iter().filter(|side| side.as_undefined().is_none()).collect();
        let mut joined = derived("if");
        joined.exists = sides.len() == 2 && sides.iter().all(|side| side.as_unknown().is_none_or(|side| side.exists));
        joined.kind = common(sides.iter().map(|side| side.kind())).unwrap_or(Kind::Any);
        joined.truth = common(sides.iter().map(|side| match side.truth() {
            Truth::Unknown(_) => None,
            truth => Some(truth.is_true()),
        }))
        .flatten();
        joined.choices = choices_of(&sides).unwrap_or_default();
        if let (Some(left), Some(right), []) = (then.as_map(), otherwise.as_map(), &joined.choices[..])
            && let Some(entries) = joined_entries(condition, left, right)
        {
            let rest = Unknown { truth: None, ..joined };
            return Value::from(Map::with_rest(entries, Some(Arc::new(rest)))).marked(marks);
        }
        Value::from(joined).marked((then.deep_marks() | otherwise.deep_marks()).spreading())
    }
}

/// The entries of two maps whose keys differ, some of which may be missing. None unless one is certainly there.
fn joined_entries(condition: &Arc<Unknown>, left: &Map, right: &Map) -> Option<Entries> {
    let entry = |map: &Map, key: &Value| {
        let hidden = || Some(map.rest_with(key)?.field(&key.shown_text()).into());
        map.get(key).cloned().or_else(hidden).unwrap_or_else(|| Undefined::other("").into())
    };
    let keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
    let entries: Entries =
        keys.map(|key| (key.clone(), Value::join(condition, &entry(left, key), &entry(right, key)))).collect();
    let is_there =
        |(key, value): (&Value, &Value)| !key.holds(Marks::UNKNOWN) && value.as_unknown().is_none_or(|it| it.exists);
    entries.iter().any(is_there).then_some(entries)
}

fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}

fn choices_of(sides: &[&Value]) -> Option<Vec<Value>> {
    let mut all: Vec<Value> = Vec::new();
    for side in sides {
        let choices = match side.as_unknown() {
            Some(unknown) if !unknown.choices.is_empty() => &unknown.choices[..],
            _ if side.holds(Marks::UNKNOWN | Marks::UNDEFINED | Marks::OBJECT) => return None,
            _ => std::slice::from_ref(*side),
        };
        for choice in choices {
            if !all.iter().any(|seen| seen.is_same_as(choice)) {
                all.push(choice.clone());
            }
        }
    }
    (all.len() <= MOST_CHOICES).then_some(all)
}
