//! Values in playsim's own files and reports.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::{Data, Value};

impl Value {
    /// Text becomes `string(text)`: [`Value::written`] for what may hold templates, else `Value::from`.
    pub fn from_json(json: &Json, string: &impl Fn(&str) -> Value) -> Value {
        match json {
            Json::Null => Value::NULL,
            Json::Bool(flag) => (*flag).into(),
            Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::from),
            Json::String(text) => string(text),
            Json::Array(items) => Value::list(items.iter().map(|item| Self::from_json(item, string))),
            Json::Object(map) => {
                Value::map(map.iter().map(|(key, item)| (key.as_str(), Self::from_json(item, string))))
            }
        }
    }

    /// Redacted. An unknown is `{"$unknown": cause}`, with its known `text` if it has any.
    pub fn to_json(&self) -> Json {
        let value = self.redacted();
        match &value.data {
            Data::Null => Json::Null,
            Data::Bool(flag) => json!(flag),
            Data::Int(number) => json!(number),
            Data::Float(number) => json!(number),
            Data::List(list) => list.iter().map(Value::to_json).collect(),
            Data::Map(map) => {
                let rest = map.rest().map(|rest| ("$unknown".into(), json!(rest.cause.to_string())));
                Json::Object(map.iter().map(|(key, item)| (key.text().into(), item.to_json())).chain(rest).collect())
            }
            Data::Unknown(unknown) if unknown.text.is_some() => {
                json!({"$unknown": unknown.cause.to_string(), "text": value.shown_text()})
            }
            Data::Unknown(unknown) => json!({"$unknown": unknown.cause.to_string()}),
            Data::Undefined(undefined) => json!({"$undefined": undefined.to_string()}),
            Data::Str(_) | Data::Omit | Data::Object(_) => json!(value.text()),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::from_json(&Json::deserialize(deserializer)?, &|text| Self::written(text)))
    }
}
