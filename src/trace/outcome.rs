use std::sync::Arc;

use arcstr::ArcStr;

use crate::modules::Failure;
use crate::playbook::Field;
use crate::value::{Name, Truth, Unknown, Value, fingerprint_of, mix};
use crate::vars::Guard;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Skipped,
    /// Whether it runs depends on an unknown.
    Maybe,
    /// It runs, provided that no earlier step that may fail did.
    Ran,
    Failed,
}

#[derive(Clone, Debug)]
pub enum Skip {
    /// The first condition, inherited or its own, that is false.
    Condition(Field),
    NoItems,
    /// Each item has its own reason.
    EveryItem,
    /// The module declined: check mode, or a `debug` above the verbosity.
    Module,
}

/// One pass of a loop.
#[derive(Clone, Debug)]
pub struct Item {
    pub status: Status,
    /// The loop's variables, the item itself first.
    pub locals: Vec<(Name, Value)>,
    pub skip: Option<Skip>,
    /// Ansible lists it. Not so a pass that stands for an unknown list, or one that fails the task as a whole.
    pub is_reported: bool,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub status: Status,
    /// What must hold for the host to come to this step at all.
    pub guard: Guard,
    /// For `Maybe`, the innermost unknown that decides.
    pub undecided: Option<Arc<Unknown>>,
    /// For `Maybe`, all that must hold for the first undecided pass to run.
    pub runs_if: Guard,
    pub changed: Truth,
    pub skip: Option<Skip>,
    /// With `Maybe`: how the step fails if it runs.
    pub failure: Option<Failure>,
    pub ignored: bool,
    pub rescued: bool,
    /// Empty without a loop.
    pub items: Vec<Item>,
    /// The rendered arguments of each pass that ran or may have, if the run was asked to keep them.
    pub calls: Vec<Value>,
    /// The handlers and topics that a change notifies.
    pub notifies: Vec<ArcStr>,
    /// Those names hold a secret, and may not be shown.
    pub notifies_by_secret: bool,
    /// The `delegate_to` of each pass that ran or may have.
    pub delegates: Vec<Value>,
}

impl Outcome {
    pub fn new(status: Status, guard: Guard) -> Self {
        Self {
            status,
            guard,
            undecided: None,
            runs_if: Guard::CERTAIN,
            changed: Truth::False,
            skip: None,
            failure: None,
            ignored: false,
            rescued: false,
            items: Vec::new(),
            calls: Vec::new(),
            notifies: Vec::new(),
            notifies_by_secret: false,
            delegates: Vec::new(),
        }
    }

    /// It is a failure that is neither ignored nor rescued.
    pub fn stops_host(&self) -> bool {
        self.status == Status::Failed && !self.ignored && !self.rescued
    }

    /// Equal for outcomes that hosts can share.
    pub fn fingerprint(&self) -> u64 {
        let skip = |skip: &Option<Skip>| match skip {
            Some(Skip::Condition(field)) => fingerprint_of((field.span, field.value.fingerprint())),
            other => fingerprint_of(other.as_ref().map(std::mem::discriminant)),
        };
        let failure = self.failure.as_ref().map(|failure| (failure.kind, &failure.error, failure.span));
        let undecided = self.undecided.as_ref().map(|unknown| (unknown.id, &unknown.cause));
        let flags = (self.status, self.ignored, self.rescued, std::mem::discriminant(&self.changed));
        let own =
            fingerprint_of((flags, self.guard.fingerprint(), undecided, skip(&self.skip), failure, &self.notifies));
        let locals = self.items.iter().flat_map(|item| item.locals.iter().map(|(_, value)| value));
        let values = locals.chain(&self.calls).chain(&self.delegates).map(Value::fingerprint);
        self.items.iter().map(|item| fingerprint_of((item.status, skip(&item.skip)))).chain(values).fold(own, mix)
    }
}
