use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Cause, List, Map, Undefined, Unknown};
use crate::source::SourceFile;

bitflags::bitflags! {
    /// The first three are put on values. The rest only describe content, in [`Value::deep_marks`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u16 {
        /// From a vault or a `no_log` task. Spreads through operations and to elements.
        const SECRET = 1;
        /// From a host, a lookup or `!unsafe`: never rendered. Spreads as `SECRET` does.
        const UNSAFE = 1 << 1;
        /// Text that holds Jinja and is rendered when read.
        const TEMPLATE = 1 << 2;
        const UNKNOWN = 1 << 3;
        /// An unknown without an identity.
        const ANONYMOUS = 1 << 4;
        /// An unknown whose identity holds for one host only.
        const PER_HOST = 1 << 15;
        const UNDEFINED = 1 << 5;
        const OMIT = 1 << 6;
        const OBJECT = 1 << 7;
        /// Text that is already escaped for HTML. Put on values, and does not spread.
        const MARKUP = 1 << 8;
        /// Written with `!vault`, and not merely made from a secret. Put on values, and does not spread.
        const VAULTED = 1 << 9;
        /// Text from a filter such as `to_json`, which is not read as a literal. Put on values, and does not spread.
        const VERBATIM = 1 << 12;
        /// A number or null that a template of one bare variable gave. Put on values, and does not spread.
        const PASSED_ON = 1 << 13;
        /// A tuple, range, view or generator.
        const SEQUENCE = 1 << 14;
        /// A scalar as YAML gave it, which in Python has a class of Ansible's. Does not spread.
        const PARSED = 1 << 10;
        /// A list or map written in the expression that is being evaluated. Does not spread.
        const LITERAL = 1 << 11;
    }
}

const _: () = assert!(
    Marks::all().bits().count_ones() as usize == <Marks as bitflags::Flags>::FLAGS.len(),
    "two marks share a bit"
);

impl Marks {
    /// What a value takes from the file that it is read from.
    pub fn of(file: &SourceFile) -> Self {
        if file.secret { Self::SECRET } else { Self::empty() }
    }

    /// The part that a result takes from its operands.
    pub fn spreading(self) -> Self {
        self & (Self::SECRET | Self::UNSAFE)
    }
}

/// What is neither data nor unknown: `hostvars`, a macro, a date. Its owner finds it by downcasting.
pub trait Object: Any + Debug + Send + Sync {
    /// Python's name for its type.
    fn type_name(&self) -> &'static str;
    /// Python's `str()`. Objects of one type with the same text are equal.
    fn text(&self) -> String;

    fn repr(&self) -> String {
        self.text()
    }

    fn is_true(&self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(ArcStr),
    List(Arc<List>),
    Map(Arc<Map>),
    Unknown(Arc<Unknown>),
    Undefined(Arc<Undefined>),
    Omit,
    Object(Arc<Box<dyn Object>>),
}

/// Cheap to clone. `==` and `Hash` are Python's and ignore marks; see [`Value::equals`] for unknowns.
#[derive(Clone, Debug, Default)]
pub struct Value {
    pub data: Data,
    pub marks: Marks,
}

impl Value {
    pub const NULL: Self = Self::new(Data::Null);
    pub const OMIT: Self = Self::new(Data::Omit);

    pub const fn new(data: Data) -> Self {
        Self { data, marks: Marks::empty() }
    }

    /// Text as an author wrote it: a template if it holds Jinja.
    pub fn written(text: impl Into<ArcStr>) -> Self {
        let text = text.into();
        let is_template = text.as_bytes().windows(2).any(|pair| matches!(pair, b"{{" | b"{%" | b"{#"));
        Self::from(text).marked(if is_template { Marks::TEMPLATE } else { Marks::empty() })
    }

    pub fn object(object: impl Object) -> Self {
        Self::new(Data::Object(Arc::new(Box::new(object))))
    }

    #[must_use]
    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }

    /// The marks of this value and of everything in it, in constant time.
    pub fn deep_marks(&self) -> Marks {
        self.marks
            | match &self.data {
                Data::List(list) => list.marks(),
                Data::Map(map) => map.marks(),
                Data::Unknown(unknown) => unknown.marks(),
                Data::Undefined(_) => Marks::UNDEFINED,
                Data::Omit => Marks::OMIT,
                Data::Object(_) => Marks::OBJECT,
                _ => Marks::empty(),
            }
    }

    pub fn holds(&self, marks: Marks) -> bool {
        self.deep_marks().intersects(marks)
    }

    pub fn needs_rendering(&self) -> bool {
        self.holds(Marks::TEMPLATE) && !self.marks.contains(Marks::UNSAFE)
    }

    /// What `key` led to. If that is nothing or unknown, it would name the key, which must not happen to a secret.
    #[must_use]
    pub fn found_under(self, key: &Value) -> Self {
        match &self.data {
            _ if !key.holds(Marks::SECRET) => self,
            Data::Undefined(_) => Undefined::other(format!("nothing is defined under {}", key.shown())).into(),
            Data::Unknown(unknown) => {
                let cause = Arc::new(Cause { path: ArcStr::new(), ..(*unknown.cause).clone() });
                Value::from(Unknown { cause, ..(**unknown).clone() }).marked(self.marks)
            }
            _ => self,
        }
    }

    /// The entry of a map, with the map's marks.
    pub fn get(&self, key: &str) -> Option<Value> {
        Some(self.as_map()?.get(key)?.clone().marked(self.marks.spreading()))
    }

    /// The first value, at any depth, that `pick` accepts. `marks` says where to look.
    fn find<'a, T>(&'a self, marks: Marks, pick: &impl Fn(&'a Data) -> Option<T>) -> Option<T> {
        if !self.holds(marks) {
            return None;
        }
        pick(&self.data).or_else(|| match &self.data {
            Data::List(list) => list.iter().find_map(|item| item.find(marks, pick)),
            Data::Map(map) => {
                map.iter().find_map(|(key, item)| key.find(marks, pick).or_else(|| item.find(marks, pick)))
            }
            _ => None,
        })
    }

    pub fn first_unknown(&self) -> Option<&Arc<Unknown>> {
        self.find(Marks::UNKNOWN, &|data| match data {
            Data::Unknown(unknown) => Some(unknown),
            Data::Map(map) => map.rest(),
            _ => None,
        })
    }

    pub fn first_undefined(&self) -> Option<&Arc<Undefined>> {
        self.find(Marks::UNDEFINED, &|data| match data {
            Data::Undefined(undefined) => Some(undefined),
            _ => None,
        })
    }
}
