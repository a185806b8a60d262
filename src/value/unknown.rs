//! What playsim cannot know, and what it can still say about it. Ignoring a refinement is always safe.

use std::fmt;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Data, Entries, List, Map, Marks, Undefined, Value, fingerprint_of, mix};
use crate::source::Span;

/// Stands in [`Unknown::text`] for each part that is not known.
pub const HOLE: char = '\u{FFFC}';
/// In a path, the keys after this are those of a computed value. They tell causes apart, and are not shown.
const END_OF_ORIGIN: &str = "\0";
/// Enough for a file for each distribution.
const MOST_CHOICES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CauseKind {
    Fact,
    /// What a module returns.
    Result,
    Lookup,
    Environment,
    /// A filter, test or lookup that is Python code outside Ansible.
    Plugin,
    Vault,
    /// A file that a playbook may not read.
    File,
    /// Chance, the clock, or a person at a prompt.
    Runtime,
    /// Ansible's answer is fixed, but playsim does not compute it.
    Unmodelled,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub kind: CauseKind,
    /// The fact, module, lookup, variable, plugin or file.
    pub name: ArcStr,
    /// The keys that lead from it to this value, as in `.stat.exists`.
    pub path: ArcStr,
    /// For a result, its task.
    pub span: Span,
}

impl Cause {
    /// The path within the fact or result itself.
    pub fn own_path(&self) -> &str {
        self.path.split(END_OF_ORIGIN).next().unwrap_or_default()
    }

    /// The keys of that path.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let parts = self.own_path().split("['").map(|part| part.split_once("']").unwrap_or(("", part)));
        parts.flat_map(|(quoted, plain)| [quoted].into_iter().chain(plain.split('.'))).filter(|key| !key.is_empty())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (name, path) = (&self.name, self.own_path());
        match self.kind {
            CauseKind::Fact => write!(formatter, "the fact `{name}{path}`"),
            CauseKind::Result if path.is_empty() => write!(formatter, "the result of `{name}`"),
            CauseKind::Result => write!(formatter, "`{}` in the result of `{name}`", path.trim_start_matches('.')),
            CauseKind::Lookup => write!(formatter, "the `{name}` lookup"),
            CauseKind::Environment => write!(formatter, "the environment variable `{name}`"),
            CauseKind::Plugin => write!(formatter, "the Python plugin `{name}`"),
            CauseKind::Vault => write!(formatter, "the locked vault in {name}"),
            CauseKind::File => write!(formatter, "the file {name}, outside the project"),
            CauseKind::Runtime => write!(formatter, "`{name}`, which differs from run to run"),
            CauseKind::Unmodelled => write!(formatter, "{name}, which playsim does not model"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Any,
    Null,
    Bool,
    Number,
    Str,
    List,
    Map,
}

impl Kind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Bool | Self::Number)
    }
}

#[derive(Clone, Debug)]
pub struct Unknown {
    pub cause: Arc<Cause>,
    /// Unknowns with the same id, other than 0, are the same value for one host in any real run.
    /// Hosts share ids, so that they share evaluations: see [`Value::of_host`] for a value that leaves its host.
    pub id: u64,
    /// The id means the same value for every host.
    pub is_global: bool,
    /// This is `not` of the unknown with that id.
    pub negated: bool,
    /// Its cause names this very value, and not one from which it is computed.
    pub is_origin: bool,
    pub kind: Kind,
    /// Truth can be known where the value is not, as for `unknown and false`.
    pub truth: Option<bool>,
    /// It is certainly defined.
    pub exists: bool,
    /// For text, its known parts with a [`HOLE`] for each of the others. For a number, its digits.
    pub text: Option<ArcStr>,
    /// If there are any, and it is defined, the value is one of these. They hold no unknown.
    pub choices: Vec<Value>,
    /// As the rest of a map: the keys that are certainly not among it.
    pub lacks: &'static [&'static str],
}

impl Unknown {
    /// A defined value of any kind, with no identity.
    pub fn new(kind: CauseKind, name: impl Into<ArcStr>) -> Self {
        Self::origin(Arc::new(Cause { kind, name: name.into(), path: ArcStr::new(), span: Span::default() }))
    }

    /// The value that `cause` names.
    pub fn origin(cause: Arc<Cause>) -> Self {
        Self { is_origin: true, ..Self::caused_by(cause) }
    }

    pub fn caused_by(cause: Arc<Cause>) -> Self {
        Self {
            cause,
            id: 0,
            is_global: false,
            negated: false,
            is_origin: false,
            kind: Kind::Any,
            truth: None,
            exists: true,
            text: None,
            choices: Vec::new(),
            lacks: &[],
        }
    }

    /// An unknown with the same cause, of which nothing else is known.
    #[must_use]
    pub fn vague(&self) -> Self {
        Self::caused_by(self.cause.clone())
    }

    pub fn unmodelled(what: impl Into<ArcStr>) -> Self {
        Self::new(CauseKind::Unmodelled, what)
    }

    #[must_use]
    pub fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// The result of a pure operation on operands of which at least one holds an unknown.
    pub fn derive<'a>(operation: &str, kind: Kind, operands: impl IntoIterator<Item = &'a Value>) -> Self {
        let (mut cause, mut id, mut held) = (None, fingerprint_of(operation), Marks::empty());
        for operand in operands {
            cause = cause.or_else(|| operand.first_unknown().map(|unknown| unknown.cause.clone()));
            held |= operand.deep_marks();
            id = mix(id, operand.fingerprint());
        }
        let plain = cause.map_or_else(|| Self::unmodelled(operation), Self::caused_by);
        let id = if held.intersects(Marks::ANONYMOUS | Marks::OBJECT) { 0 } else { id };
        Self { id, is_global: !held.contains(Marks::PER_HOST), kind, ..plain }
    }

    /// What lies under `key` in this unknown, which may be nothing.
    #[must_use]
    pub fn field(&self, key: &str) -> Self {
        let (before, after) = if key.contains('.') { ("['", "']") } else { (".", "") };
        let end = if self.is_origin { "" } else { END_OF_ORIGIN };
        let path = arcstr::format!("{}{end}{before}{key}{after}", self.cause.path);
        let cause = Arc::new(Cause { path, ..(*self.cause).clone() });
        let id = if self.id == 0 { 0 } else { fingerprint_of((self.id, key)) };
        Self { id, exists: false, is_origin: self.is_origin, ..Self::caused_by(cause) }
    }

    /// Python's `not`.
    #[must_use]
    pub fn negation(&self) -> Self {
        let truth = self.truth.map(|truth| !truth);
        Self { id: self.id, is_global: self.is_global, negated: !self.negated, kind: Kind::Bool, truth, ..self.vague() }
    }

    /// This unknown as other hosts than `host` may see it.
    pub fn of_host(self: &Arc<Self>, host: u32) -> Arc<Self> {
        match self.id {
            id if id == 0 || self.is_global => self.clone(),
            id => Arc::new(Self { id: fingerprint_of((id, host)), is_global: true, ..(**self).clone() }),
        }
    }

    pub(super) fn marks(&self) -> Marks {
        let identity = match self.id {
            0 => Marks::ANONYMOUS,
            _ if self.is_global => Marks::empty(),
            _ => Marks::PER_HOST,
        };
        self.choices.iter().fold(Marks::UNKNOWN | identity, |marks, choice| marks | choice.deep_marks().spreading())
    }
}

/// Kleene's three truth values.
#[derive(Clone, Debug)]
pub enum Truth {
    True,
    False,
    Unknown(Arc<Unknown>),
}

impl From<bool> for Truth {
    fn from(flag: bool) -> Self {
        if flag { Self::True } else { Self::False }
    }
}

impl From<Truth> for Value {
    fn from(truth: Truth) -> Self {
        match truth {
            Truth::True => true.into(),
            Truth::False => false.into(),
            Truth::Unknown(unknown) if unknown.kind == Kind::Bool && unknown.exists => unknown.into(),
            Truth::Unknown(unknown) => unknown.negation().negation().into(),
        }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::True => Self::False,
            Self::False => Self::True,
            Self::Unknown(unknown) => Self::Unknown(Arc::new(unknown.negation())),
        }
    }
}

impl Truth {
    pub fn is_true(&self) -> bool {
        matches!(self, Self::True)
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Self::False)
    }

    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::False, _) | (_, Self::False) => Self::False,
            (Self::True, truth) | (truth, Self::True) => truth,
            (left, right) => Self::Unknown(Arc::new(Unknown::derive("and", Kind::Bool, [&left.into(), &right.into()]))),
        }
    }

    #[must_use]
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::False, truth) | (truth, Self::False) => truth,
            (left, right) => !(!left).and(!right),
        }
    }
}

impl Value {
    pub fn kind(&self) -> Kind {
        match &self.data {
            Data::Null => Kind::Null,
            Data::Bool(_) => Kind::Bool,
            Data::Int(_) | Data::Float(_) => Kind::Number,
            Data::Str(_) => Kind::Str,
            Data::List(_) => Kind::List,
            Data::Map(_) => Kind::Map,
            Data::Unknown(unknown) => unknown.kind,
            Data::Undefined(_) | Data::Omit | Data::Object(_) => Kind::Any,
        }
    }

    /// This value as other hosts than `host` may see it: its unknowns are not their own of the same name.
    #[must_use]
    pub fn of_host(&self, host: u32) -> Value {
        let moved: Value = match &self.data {
            _ if !self.holds(Marks::PER_HOST) => return self.clone(),
            Data::Unknown(unknown) => unknown.of_host(host).into(),
            Data::List(list) => List::new(list.kind, list.iter().map(|item| item.of_host(host)).collect()).into(),
            Data::Map(map) => {
                let entries = map.iter().map(|(key, value)| (key.of_host(host), value.of_host(host)));
                Map::with_rest(entries.collect(), map.rest().map(|rest| rest.of_host(host))).into()
            }
            _ => return self.clone(),
        };
        moved.marked(self.marks)
    }

    /// `then` if `condition` is true and `otherwise` if not, keeping all that the two have in common.
    pub fn join(condition: &Arc<Unknown>, then: &Value, otherwise: &Value) -> Value {
        let undefined = [then, otherwise].map(|side| side.as_undefined().is_some());
        if undefined == [true, true] || then.fingerprint() == otherwise.fingerprint() {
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
            if !all.iter().any(|seen| seen.fingerprint() == choice.fingerprint()) {
                all.push(choice.clone());
            }
        }
    }
    (all.len() <= MOST_CHOICES).then_some(all)
}
