//! Values as JSON, for the worker. What JSON lacks is an object with one telling key.
//!
//! What Python cannot have (an unknown, an undefined value, `hostvars`) stays here, and travels as a handle.

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use crate::template::View;
use crate::value::{Data, Kind, ListKind, Map, Marks, Unknown, Value};

/// From this many entries at any depth, a value is worth sending only once.
const LARGE: usize = 64;
const NEEDS_HANDLES: Marks = Marks::UNKNOWN.union(Marks::UNDEFINED).union(Marks::OBJECT).union(Marks::OMIT);

#[derive(Default)]
pub(super) struct Wire {
    handles: Vec<Value>,
    /// The marks of all that was sent.
    pub marks: Marks,
}

fn has_entries(value: &Value, wanted: &mut usize) -> bool {
    let inner = value.as_list().into_iter().flat_map(|list| list.iter());
    inner.chain(value.as_map().into_iter().flat_map(|map| map.values())).any(|item| {
        *wanted -= 1;
        *wanted == 0 || has_entries(item, wanted)
    })
}

impl Wire {
    /// `kept` names the values that the worker has already.
    pub fn send(&mut self, value: &Value, kept: &mut FxHashSet<u64>) -> Json {
        self.marks |= value.deep_marks();
        if value.holds(NEEDS_HANDLES) || !has_entries(value, &mut { LARGE }) {
            return self.encode(value);
        }
        let name = value.fingerprint();
        if kept.insert(name) { json!({"kept": name, "as": self.encode(value)}) } else { json!({"kept": name}) }
    }

    fn handle(&mut self, value: Value) -> usize {
        self.handles.push(value);
        self.handles.len() - 1
    }

    pub fn held(&self, handle: &Json) -> Option<&Value> {
        self.handles.get(usize::try_from(handle.as_u64()?).ok()?)
    }

    pub fn encode(&mut self, value: &Value) -> Json {
        match &value.data {
            Data::Null => Json::Null,
            Data::Bool(flag) => json!(flag),
            Data::Int(number) => json!(number),
            Data::Float(number) => json!({"float": number.to_string()}),
            Data::Str(text) => json!(text.as_str()),
            Data::List(list) => {
                let items: Json = list.iter().map(|item| self.encode(item)).collect();
                if list.kind == ListKind::Tuple { json!({"tuple": items}) } else { items }
            }
            Data::Map(map) => {
                let entries: Json = map.iter().flat_map(|(key, item)| [self.encode(key), self.encode(item)]).collect();
                json!({"map": entries, "rest": map.rest().map(|rest| self.handle(rest.clone().into()))})
            }
            Data::Omit => json!({"omit": self.handle(value.clone()), "text": value.text()}),
            Data::Undefined(_) => json!({"undefined": self.handle(value.clone())}),
            Data::Unknown(unknown) => {
                // Python cannot notice `is None` or `is True`, so what might be either must never be handed over.
                let is_opaque = !unknown.exists || matches!(unknown.kind, Kind::Any | Kind::Null | Kind::Bool);
                json!({"unknown": self.handle(value.clone()), "opaque": is_opaque})
            }
            Data::Object(object) => match View::of(value) {
                Some(view) => json!({"view": self.handle(value.clone()), "hosts": matches!(view, View::Hosts)}),
                None => self.encode(&Unknown::unmodelled(format!("a {} in a plugin", object.type_name())).into()),
            },
        }
    }

    pub fn decode(&self, json: &Json) -> Value {
        let items =
            |json: &Json| json.as_array().into_iter().flatten().map(|item| self.decode(item)).collect::<Vec<_>>();
        let Some((tag, content)) = json.as_object().and_then(|object| object.iter().find(|(tag, _)| *tag != "rest"))
        else {
            return if json.is_array() { items(json).into() } else { Value::from_json(json, &|text| text.into()) };
        };
        match tag.as_str() {
            "float" => content.as_str().and_then(|text| text.parse::<f64>().ok()).into(),
            "tuple" => Value::tuple(items(content)),
            "map" => {
                let entries = itertools::Itertools::tuples(items(content).into_iter()).collect();
                Map::with_rest(entries, self.held(&json["rest"]).and_then(Value::as_unknown).cloned()).into()
            }
            "handle" => self.held(content).cloned().unwrap_or_default(),
            _ => Unknown::unmodelled(format!("a Python {} from a plugin", content.as_str().unwrap_or_default())).into(),
        }
    }
}
