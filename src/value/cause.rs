//! Why a value is unknown.

use std::fmt;

use arcstr::ArcStr;

use crate::source::Span;

/// In a path, the keys after this are those of a computed value. They tell causes apart, and are not shown.
pub(super) const END_OF_ORIGIN: &str = "\0";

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
