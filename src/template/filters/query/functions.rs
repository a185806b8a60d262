//! JMESPath's functions. The Python library tells types by their class's name, so Ansible's subclasses trip it.

use itertools::Itertools;
use jmespath::ast::Ast;

use super::Search;
use crate::semantics::filters::{NUMBER_SUBCLASSES, QUERY_KNOWS_SUBCLASSES};
use crate::template::filters::json::Writer;
use crate::template::filters::operands::{
    Outcome, Stop, closed, elements, failure, is_list, known, sorted, unwrapped, whole,
};
use crate::template::operators;
use crate::value::{Data, Marks, Value};

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
    Other,
}

fn plain_type(value: &Value) -> Type {
    match value.data {
        Data::Null => Type::Null,
        Data::Bool(_) => Type::Boolean,
        Data::Int(_) | Data::Float(_) => Type::Number,
        Data::Str(_) => Type::String,
        Data::Map(_) => Type::Object,
        _ if is_list(value) => Type::Array,
        _ => Type::Other,
    }
}

fn mismatch(name: &str) -> Stop {
    failure(format!("JMESPath has no function `{name}` for arguments of these types"))
}

impl Search<'_> {
    /// The type that a signature sees. A sort key is checked without what `json_query` teaches the library.
    fn type_of(&self, value: &Value, is_sort_key: bool) -> Type {
        let is_subclass = value.marks.contains(Marks::PARSED);
        match plain_type(value) {
            Type::String if is_subclass && (is_sort_key || !self.context.has(QUERY_KNOWS_SUBCLASSES)) => Type::Other,
            Type::Number if is_subclass && self.context.has(NUMBER_SUBCLASSES) => Type::Other,
            plain => plain,
        }
    }

    pub(super) fn call(&self, name: &str, arguments: &[Ast], current: &Value) -> Outcome<Value> {
        match (name, arguments) {
            ("map", [Ast::Expref { ast, .. }, array])
            | ("sort_by" | "min_by" | "max_by", [array, Ast::Expref { ast, .. }]) => {
                let items = super::items(&self.visit(array, current)?)?.ok_or_else(|| mismatch(name))?;
                let keys: Vec<Value> = items.iter().map(|item| self.visit(ast, item)).try_collect()?;
                if name == "map" { Ok(keys.into()) } else { self.by_keys(name, keys, items) }
            }
            _ => {
                let visit = |tree| unwrapped(self.context, known(&self.visit(tree, current)?)?);
                self.apply(name, &arguments.iter().map(visit).collect::<Outcome<Vec<_>>>()?)
            }
        }
    }

    /// The elements' one type, which for none at all is `usual`.
    fn common_type(&self, items: &[Value], is_sort_key: bool, usual: Type) -> Outcome<Type> {
        let types: Vec<Type> =
            items.iter().map(|item| known(item).map(|item| self.type_of(item, is_sort_key))).try_collect()?;
        Ok(if types.iter().all_equal() { types.first().copied().unwrap_or(usual) } else { Type::Other })
    }

    fn by_keys(&self, name: &str, keys: Vec<Value>, items: Vec<Value>) -> Outcome<Value> {
        if !matches!(self.common_type(&keys, name.ends_with("_by"), Type::Number)?, Type::Number | Type::String) {
            return Err(mismatch(name));
        }
        let ordered = sorted(self.context, keys.into_iter().zip(items).collect())?;
        let extreme = if name.starts_with("max") { ordered.last() } else { ordered.first() };
        Ok(match name {
            "sort" | "sort_by" => Value::list(ordered.into_iter().map(|(_, item)| item)),
            _ => ordered
                .iter()
                .find(|(key, _)| Some(key) == extreme.map(|(key, _)| key))
                .map(|(_, item)| item.clone())
                .into(),
        })
    }

    fn apply(&self, name: &str, values: &[Value]) -> Outcome<Value> {
        let types = values.iter().map(|value| self.type_of(value, false)).collect_vec();
        let first = values.first().ok_or_else(|| mismatch(name))?;
        Ok(match (name, &types[..]) {
            ("not_null", _) => values.iter().find(|value| !value.is_null()).cloned().into(),
            ("merge", [Type::Object, ..]) => {
                let maps: Vec<_> = values.iter().map(closed).try_collect()?;
                Value::map(maps.into_iter().flat_map(|map| (**map).clone()))
            }
            ("contains", [Type::Array | Type::String, _]) => {
                operators::contains(self.context, first, &values[1])?.into()
            }
            ("starts_with", [Type::String, Type::String]) => first.text().starts_with(&*values[1].text()).into(),
            ("ends_with", [Type::String, Type::String]) => first.text().ends_with(&*values[1].text()).into(),
            ("join", [Type::String, Type::Array]) => {
                let items = elements(&values[1])?;
                if self.common_type(&items, false, Type::String)? != Type::String {
                    return Err(mismatch(name));
                }
                items.iter().map(Value::text).join(&first.text()).into()
            }
            (_, [only]) => self.unary(name, *only, first)?,
            _ => return Err(mismatch(name)),
        })
    }

    fn unary(&self, name: &str, seen: Type, value: &Value) -> Outcome<Value> {
        let number = value.as_float().unwrap_or_default();
        Ok(match (name, seen) {
            ("length", Type::Array | Type::String | Type::Object) => elements(value)?.len().into(),
            ("keys", Type::Object) => elements(value)?.into(),
            ("values", Type::Object) => self.values(value)?,
            ("reverse", Type::Array | Type::String) => {
                operators::slice(value, &[Value::NULL, Value::NULL, (-1).into()])?
            }
            ("sort" | "min" | "max", Type::Array) => self.by_keys(name, elements(value)?, elements(value)?)?,
            ("sum" | "avg", Type::Array) => self.total(name, &elements(value)?)?,
            ("abs", Type::Number) if number < 0.0 => operators::negate(value)?,
            ("abs", Type::Number) => value.clone(),
            ("ceil", Type::Number) => (number.ceil() as i64).into(),
            ("floor", Type::Number) => (number.floor() as i64).into(),
            _ => self.conversion(name, value)?,
        })
    }

    fn total(&self, name: &str, items: &[Value]) -> Outcome<Value> {
        if self.common_type(items, false, Type::Number)? != Type::Number {
            return Err(mismatch(name));
        }
        let sum = items.iter().try_fold(0.into(), |sum, item| operators::binary(self.context, "+", &sum, item))?;
        Ok(match items.len() {
            _ if name == "sum" => sum,
            0 => Value::NULL,
            count => operators::binary(self.context, "/", &sum, &count.into())?,
        })
    }

    fn conversion(&self, name: &str, value: &Value) -> Outcome<Value> {
        Ok(match (name, plain_type(value)) {
            ("to_array", Type::Array) | ("to_string", Type::String) | ("to_number", Type::Number) => value.clone(),
            ("to_array", _) => vec![value.clone()].into(),
            ("to_string", _) => Writer::compact(self.context).finish(whole(value)?)?,
            ("to_number", Type::String) => {
                let text = value.text();
                text.trim().parse::<i64>().map_or_else(|_| text.trim().parse::<f64>().ok().into(), Value::from)
            }
            ("to_number", _) => Value::NULL,
            ("type", kind) => {
                ["null", "boolean", "number", "string", "array", "object"].get(kind as usize).copied().into()
            }
            _ => return Err(mismatch(name)),
        })
    }
}
