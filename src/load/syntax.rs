//! Which versions accept everything that has been read.

use parking_lot::RwLock;

use crate::semantics::{Behaviour, Version};
use crate::source::Span;

/// Something written that only some versions accept.
#[derive(Clone, Debug)]
pub struct Construct {
    pub name: String,
    pub span: Span,
    pub versions: Behaviour,
}

/// The two constructs that bound the versions.
#[derive(Clone, Debug, Default)]
pub(super) struct Bounds {
    /// The one that came last to Ansible.
    pub newest: Option<Construct>,
    /// The one that left it first.
    pub oldest: Option<Construct>,
}

impl Bounds {
    fn raises_start(&self, versions: Behaviour) -> bool {
        versions.first > self.newest.as_ref().map_or(Version::OLDEST, |newest| newest.versions.first)
    }

    fn lowers_end(&self, versions: Behaviour) -> bool {
        versions.end <= Version::NEWEST && self.oldest.as_ref().is_none_or(|oldest| versions.end < oldest.versions.end)
    }
}

#[derive(Default)]
pub(super) struct Syntax(RwLock<Bounds>);

impl Syntax {
    pub fn note(&self, versions: Behaviour, span: Span, name: impl Fn() -> String) {
        let construct = || Some(Construct { name: name(), span, versions });
        if self.0.read().raises_start(versions) {
            self.0.write().newest = construct();
        }
        if self.0.read().lowers_end(versions) {
            self.0.write().oldest = construct();
        }
    }
}

/// Why `version` refuses what only `versions` accept.
pub(super) fn refusal(name: &str, versions: Behaviour, version: Version) -> String {
    if version < versions.first {
        format!("{name} needs Ansible {}, and this is {version}", versions.first)
    } else {
        format!("{name} was removed in Ansible {}, and this is {version}", versions.end)
    }
}
