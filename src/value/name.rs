use std::fmt;
use std::sync::LazyLock;

use lasso::{Key, Spur, ThreadedRodeo};
use rustc_hash::FxBuildHasher;

static NAMES: LazyLock<ThreadedRodeo<Spur, FxBuildHasher>> =
    LazyLock::new(|| ThreadedRodeo::with_hasher(FxBuildHasher));

/// A variable's name, interned so that a lookup compares and indexes by number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(Spur);

impl Name {
    pub fn new(text: &str) -> Self {
        Self(NAMES.get_or_intern(text))
    }

    /// A name for playsim's own use, which no template can spell or list.
    pub fn hidden(purpose: &str) -> Self {
        Self::new(&format!("<{purpose}>"))
    }

    pub fn is_hidden(self) -> bool {
        self.as_str().starts_with('<')
    }

    pub fn as_str(self) -> &'static str {
        NAMES.resolve(&self.0)
    }

    /// Small and dense. It depends on the order of loading, so never sort by it.
    pub fn index(self) -> usize {
        self.0.into_usize()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}
