use std::sync::Arc;

use arcstr::ArcStr;

use super::Failure;
use crate::value::{Entries, Kind, Map, Name, Truth, Unknown, Value};
use crate::vars::GuardedLayer;

/// What a module asks the run to change.
#[derive(Clone, Debug)]
pub enum Effect {
    SetFact {
        facts: Vec<(Name, Value)>,
        cacheable: bool,
    },
    IncludeVars(Vec<GuardedLayer>),
    /// A map of facts by the names that the module returns. It is open if more were gathered than are known.
    Facts(Value),
    /// A module that playsim cannot see into ran, and may have set facts.
    Unseen(Arc<Unknown>),
    AddHost {
        name: Value,
        groups: Vec<Value>,
        variables: Value,
    },
    GroupBy {
        group: Value,
        parents: Vec<ArcStr>,
    },
}

/// A module's result, before `changed_when` and its like.
#[derive(Clone, Debug, Default)]
pub struct Returned {
    pub entries: Entries,
    /// Set if the result may have further keys.
    pub rest: Option<Arc<Unknown>>,
    pub effect: Option<Effect>,
    /// The text that `template` writes.
    pub content: Option<Value>,
    /// Why `failed` is true, or may be.
    pub failure: Option<Failure>,
}

impl Returned {
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.entries.insert(key.into(), value.into());
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set(key, value);
        self
    }

    #[must_use]
    pub fn with_effect(self, effect: Effect) -> Self {
        Self { effect: Some(effect), ..self }
    }

    /// The truth of an entry; false if there is none.
    pub fn truth(&self, key: &str) -> Truth {
        self.entries.get(key).map_or(Truth::False, Value::truth)
    }

    /// Whether the task fails. `failed_when` has the last word, even when retries have run out.
    pub fn fails(&self) -> Truth {
        self.entries
            .get("failed_when_result")
            .filter(|word| word.kind() == Kind::Bool)
            .map_or_else(|| self.truth("failed"), Value::truth)
    }

    pub fn value(&self) -> Value {
        Map::with_rest(self.entries.clone(), self.rest.clone()).into()
    }
}

impl From<Failure> for Returned {
    fn from(failure: Failure) -> Self {
        // Ansible's own wording differs, and between its versions too.
        let wording = Unknown::unmodelled("the wording of Ansible's error").of_kind(Kind::Str);
        let returned = Self { failure: Some(failure), ..Self::default() };
        returned.with("failed", true).with("msg", Unknown { truth: Some(true), ..wording })
    }
}
