use std::sync::Arc;

use arcstr::ArcStr;

use super::{Failure, FailureKind};
use crate::inventory::HostId;
use crate::value::{Entries, Kind, Map, Name, Truth, Unknown, Value};
use crate::vars::GuardedLayer;

/// What a module asks the run to change.
#[derive(Clone, Debug)]
pub enum Effect {
    SetFact {
        facts: Vec<(Name, Value)>,
        /// A further name that is not known, or known only in part.
        unnamed: Option<Arc<Unknown>>,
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

/// What later calls may need to know of this one, even if it fails. No playbook sees it.
#[derive(Clone, Debug)]
pub enum Memory {
    /// A hidden variable of the task's host.
    Variable(Name, Value),
    /// Something done to a fresh machine.
    Event(HostId, Value),
    /// Files may have been created on the controller.
    ControllerWritten,
}

/// A module's result, before `changed_when` and its like.
#[derive(Clone, Debug, Default)]
pub struct Returned {
    pub entries: Entries,
    /// Set if the result may have further keys.
    pub rest: Option<Arc<Unknown>>,
    pub effect: Option<Effect>,
    pub memories: Vec<Memory>,
    /// The text that `template` writes.
    pub content: Option<Value>,
    /// Why `failed` is true, or may be.
    pub failure: Option<Failure>,
}

impl Returned {
    /// Ansible's own wording of an error differs from playsim's, and between its versions too.
    pub fn wording() -> Value {
        let wording = Unknown::unmodelled("the wording of Ansible's error").of_kind(Kind::Str);
        Unknown { truth: Some(true), ..wording }.into()
    }

    pub fn warnings() -> Value {
        Unknown { truth: Some(true), ..Unknown::unmodelled("Ansible's warnings").of_kind(Kind::List) }.into()
    }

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

    /// Lets a stub overrule a model: whether the call fails, and each entry that the stub gives.
    pub fn yield_to(&mut self, stubbed: Self) {
        if self.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::Missing) {
            return;
        }
        if self.failure.take().is_some() || stubbed.truth("failed").is_true() {
            self.entries.clear();
            self.memories.clear();
        }
        self.entries.extend(stubbed.entries);
        self.memories.extend(stubbed.memories);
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
        let returned = Self { failure: Some(failure), ..Self::default() };
        returned.with("failed", true).with("msg", Self::wording())
    }
}
