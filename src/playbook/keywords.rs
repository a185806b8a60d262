use std::sync::Arc;

use arcstr::ArcStr;

use crate::definition::Definitions;
use crate::source::Span;
use crate::value::Value;

/// A keyword's value, not yet rendered.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub value: Value,
    pub span: Span,
}

/// The keywords with one value, of which the innermost wins. Old spellings (`sudo`, `always_run`) map to these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keyword {
    AnyErrorsFatal,
    Async,
    Become,
    BecomeExe,
    BecomeFlags,
    BecomeMethod,
    BecomeUser,
    CheckMode,
    Connection,
    Debugger,
    Delay,
    DelegateFacts,
    DelegateTo,
    Diff,
    FactPath,
    ForceHandlers,
    GatherFacts,
    GatherSubset,
    GatherTimeout,
    IgnoreErrors,
    IgnoreUnreachable,
    MaxFailPercentage,
    NoLog,
    Notify,
    Order,
    Poll,
    Port,
    RemoteUser,
    Retries,
    RunOnce,
    Serial,
    Strategy,
    Throttle,
    Timeout,
}

/// What a play, role, block or task says for itself and for everything inside it.
#[derive(Clone, Debug, Default)]
pub struct Keywords {
    /// One field per condition.
    pub when: Vec<Field>,
    /// One field per tag; a template may render to a list.
    pub tags: Vec<Field>,
    /// One field per map or template.
    pub environment: Vec<Field>,
    /// One field per map from module or group to its arguments.
    pub module_defaults: Vec<Field>,
    pub collections: Vec<ArcStr>,
    pub vars: Option<Arc<Definitions>>,
    /// Those `vars` of an old `include` that are parameters: all but the words after the file's name.
    pub params: Option<Arc<Definitions>>,
    pub single: Vec<(Keyword, Field)>,
}

impl Keywords {
    /// `vars`, unless all of them are parameters.
    pub fn plain_vars(&self) -> Option<&Arc<Definitions>> {
        self.vars.as_ref().filter(|vars| self.params.as_ref().is_none_or(|params| !Arc::ptr_eq(vars, params)))
    }

    pub fn get(&self, keyword: Keyword) -> Option<&Field> {
        self.single.iter().find(|(other, _)| *other == keyword).map(|(_, field)| field)
    }
}
