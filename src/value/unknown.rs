//! What playsim cannot know, and what it can still say about it. Ignoring a refinement is always safe.

use std::sync::Arc;

use arcstr::ArcStr;

use super::cause::END_OF_ORIGIN;
use super::{Cause, CauseKind, Data, List, Map, Marks, Value, fingerprint_of, mix};
use crate::source::Span;

/// Stands in [`Unknown::text`] for each part that is not known.
pub const HOLE: char = '\u{FFFC}';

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

    /// The same, and it may not even be defined.
    pub fn vague_or_undefined(&self) -> Self {
        Self { exists: false, ..self.vague() }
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
}
