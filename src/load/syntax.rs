//! Which versions accept everything that has been read.

use parking_lot::RwLock;

use crate::semantics::{Behaviour, Version};
use crate::source::Span;

/// Something written that only some versions accept.
#[derive(Clone, Debug)]
pub(super) struct Construct {
    pub name: String,
    pub span: Span,
    pub versions: Behaviour,
}

#[derive(Default)]
pub(super) struct Syntax {
    first_version: RwLock<Option<Version>>,
    oldest: RwLock<Option<Construct>>,
}

impl Syntax {
    pub fn note(&self, versions: Behaviour, span: Span, name: impl Fn() -> String) {
        if versions.first > self.first_version() {
            *self.first_version.write() = Some(versions.first);
        }
        let ends_sooner = |oldest: &Construct| versions.end < oldest.versions.end;
        if versions.end <= Version::NEWEST && self.oldest.read().as_ref().is_none_or(ends_sooner) {
            *self.oldest.write() = Some(Construct { name: name(), span, versions });
        }
    }

    /// The first version that knows every construct.
    pub fn first_version(&self) -> Version {
        self.first_version.read().unwrap_or(Version::OLDEST)
    }

    /// The construct that Ansible dropped first, if it dropped any.
    pub fn oldest(&self) -> Option<Construct> {
        self.oldest.read().clone()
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
