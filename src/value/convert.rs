//! Between Rust's types and values.

use std::any::Any;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Data, Entries, List, ListKind, Map, Object, Undefined, Unknown, Value};

macro_rules! into_value {
    ($($from:ty => $make:expr,)*) => {$(
        impl From<$from> for Value {
            fn from(from: $from) -> Self {
                Self::new($make(from))
            }
        }
    )*};
}

into_value! {
    bool => Data::Bool,
    i64 => Data::Int,
    i32 => |number: i32| Data::Int(number.into()),
    usize => |number: usize| Data::Int(number as i64),
    f64 => Data::Float,
    ArcStr => Data::Str,
    &ArcStr => |text: &ArcStr| Data::Str(text.clone()),
    &str => |text: &str| Data::Str(text.into()),
    String => |text: String| Data::Str(text.into()),
    &std::path::Path => |path: &std::path::Path| Data::Str(path.to_string_lossy().into()),
    List => |list| Data::List(Arc::new(list)),
    Vec<Value> => |items| Data::List(Arc::new(List::new(ListKind::List, items))),
    Map => |map| Data::Map(Arc::new(map)),
    Entries => |entries| Data::Map(Arc::new(Map::new(entries))),
    Unknown => |unknown| Data::Unknown(Arc::new(unknown)),
    Arc<Unknown> => Data::Unknown,
    Undefined => |undefined| Data::Undefined(Arc::new(undefined)),
    Arc<Undefined> => Data::Undefined,
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::NULL, Into::into)
    }
}

impl Value {
    pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        items.into_iter().map(Into::into).collect::<Vec<_>>().into()
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Self {
        List::new(ListKind::Tuple, items.into_iter().collect()).into()
    }

    pub fn map<K: Into<Value>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        entries.into_iter().map(|(key, value)| (key.into(), value)).collect::<Entries>().into()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_omit(&self) -> bool {
        matches!(self.data, Data::Omit)
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(flag) = self.data { Some(flag) } else { None }
    }

    /// As in Python, a boolean is an integer.
    pub fn as_int(&self) -> Option<i64> {
        match self.data {
            Data::Int(number) => Some(number),
            Data::Bool(flag) => Some(flag.into()),
            _ => None,
        }
    }

    /// Any number.
    pub fn as_float(&self) -> Option<f64> {
        if let Data::Float(number) = self.data { Some(number) } else { self.as_int().map(|number| number as f64) }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Data::Str(text) = &self.data { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Data::List(list) = &self.data { Some(list) } else { None }
    }

    /// The items of a list; any other value is its own only item.
    pub fn one_or_many(&self) -> &[Value] {
        self.as_list().map_or(std::slice::from_ref(self), |list| list)
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Data::Map(map) = &self.data { Some(map) } else { None }
    }

    pub fn as_unknown(&self) -> Option<&Arc<Unknown>> {
        if let Data::Unknown(unknown) = &self.data { Some(unknown) } else { None }
    }

    pub fn as_undefined(&self) -> Option<&Arc<Undefined>> {
        if let Data::Undefined(undefined) = &self.data { Some(undefined) } else { None }
    }

    pub fn as_object<T: Object>(&self) -> Option<&T> {
        if let Data::Object(object) = &self.data { (&***object as &dyn Any).downcast_ref() } else { None }
    }

    /// The boolean that Ansible reads in a keyword or a module's option: `yes`, `off`, 1.
    pub fn as_flag(&self) -> Option<bool> {
        match self.as_str() {
            Some(text) => match text.trim().to_lowercase().as_str() {
                "y" | "yes" | "on" | "1" | "true" | "t" => Some(true),
                "n" | "no" | "off" | "0" | "false" | "f" => Some(false),
                _ => None,
            },
            None => self.as_float().filter(|number| [0.0, 1.0].contains(number)).map(|number| number == 1.0),
        }
    }
}
