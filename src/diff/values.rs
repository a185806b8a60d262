//! Where two values differ.

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;
use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices};

use super::Both;
use crate::value::{CauseKind, Data, Marks, Unknown, Value, fingerprint_of, mix, secrets_are_shown};

const CONTEXT_LINES: usize = 2;

/// One difference, redacted. Its path is like `name[1].port`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Detail {
    /// A side that has nothing at this path is absent.
    Value {
        path: String,
        before: Option<String>,
        after: Option<String>,
    },
    /// Text of several lines, as a unified diff.
    Text {
        path: String,
        diff: String,
    },
    Secret {
        path: String,
    },
}

/// Equal for values that are the same in any run, whichever project, place or order of keys they come from.
pub(super) fn digest(value: &Value) -> u64 {
    match &value.data {
        Data::List(list) => list.iter().map(digest).fold(1, mix),
        Data::Map(map) => map.iter().map(|(key, item)| mix(digest(key), digest(item))).fold(2, u64::wrapping_add),
        Data::Unknown(unknown) => digest_of_unknown(unknown),
        Data::Undefined(_) => 3,
        Data::Object(_) => 4,
        data => Value::new(data.clone()).fingerprint(),
    }
}

fn digest_of_unknown(Unknown { cause, text, choices, .. }: &Unknown) -> u64 {
    let is_named_by_place = matches!(cause.kind, CauseKind::Vault | CauseKind::File);
    let origin = (text.is_none() && !is_named_by_place).then_some((&cause.name, cause.own_path()));
    choices.iter().map(digest).fold(fingerprint_of((origin, text)), u64::wrapping_add)
}

/// Adds each innermost difference to `details`.
pub(super) fn compare(path: &str, values: Both<Option<&Value>>, details: &mut Vec<Detail>) {
    if values[0].map(digest) == values[1].map(digest) {
        return;
    }
    let any = |test: fn(&Value) -> bool| values.into_iter().flatten().any(test);
    if any(|value| value.marks.contains(Marks::SECRET)) && !secrets_are_shown() {
        return details.push(Detail::Secret { path: path.into() });
    }
    match values.map(|value| value.map(|value| &value.data)) {
        [Some(Data::Map(old)), Some(Data::Map(new))] => {
            for key in new.keys().chain(old.keys()).unique() {
                let inner = format!("{path}{}{}", if path.is_empty() { "" } else { "." }, key.shown_text());
                compare(&inner, [old.get(key), new.get(key)], details);
            }
        }
        [Some(Data::List(old)), Some(Data::List(new))] => {
            for (index, items) in changed_items([old, new]) {
                compare(&format!("{path}[{index}]"), items, details);
            }
        }
        // What is secret on one side may be the same secret in the open on the other.
        _ if any(|value| value.holds(Marks::SECRET)) && values.iter().all(Option::is_some) && !secrets_are_shown() => {
            details.push(Detail::Secret { path: path.into() });
        }
        _ if any(|value| text_of(value).is_some_and(|text| text.contains('\n'))) => {
            let [old, new] = values.map(|value| value.map(Value::shown_text).unwrap_or_default());
            let diff = TextDiff::from_lines(&old, &new).unified_diff().context_radius(CONTEXT_LINES).to_string();
            details.push(Detail::Text { path: path.into(), diff });
        }
        _ => {
            let [before, after] = values.map(|value| value.map(written));
            details.push(Detail::Value { path: path.into(), before, after });
        }
    }
}

/// The items that are added, removed or replaced, each with its index.
pub(super) fn changed_items(lists: Both<&[Value]>) -> Vec<(usize, Both<Option<&Value>>)> {
    let [old, new] = lists.map(|list| list.iter().map(digest).collect_vec());
    let operations = capture_diff_slices(Algorithm::Myers, &old, &new).into_iter();
    let changed = operations.filter(|operation| operation.tag() != DiffTag::Equal);
    let positions = changed.flat_map(|operation| operation.old_range().zip_longest(operation.new_range()));
    let items = positions.map(|positions| match positions {
        EitherOrBoth::Both(old, new) => (new, [lists[0].get(old), lists[1].get(new)]),
        EitherOrBoth::Left(old) => (old, [lists[0].get(old), None]),
        EitherOrBoth::Right(new) => (new, [None, lists[1].get(new)]),
    });
    items.collect()
}

fn text_of(value: &Value) -> Option<&str> {
    value.as_str().or_else(|| value.as_unknown()?.text.as_deref())
}

/// In full, since the difference may lie at the end.
fn written(value: &Value) -> String {
    match value.as_unknown().filter(|unknown| unknown.text.is_none()) {
        Some(unknown) if unknown.choices.is_empty() => format!("<unknown: {}>", unknown.cause),
        Some(unknown) => unknown.choices.iter().map(written).join(" or "),
        None if value.as_bool().is_some() || value.as_undefined().is_some() => value.shown(),
        None => Value::from(value.redacted().repr()).shown_text(),
    }
}
