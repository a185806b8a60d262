use std::fmt;
use std::sync::LazyLock;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

/// By index. Names are listed by the thousand, so reading one takes no lock and no hashing.
static TEXTS: boxcar::Vec<Box<str>> = boxcar::Vec::new();
static NAMES: LazyLock<RwLock<FxHashMap<&str, Name>>> = LazyLock::new(RwLock::default);

/// A variable's name, interned so that a lookup compares and indexes by number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);

impl Name {
    pub fn new(text: &str) -> Self {
        if let Some(name) = NAMES.read().get(text) {
            return *name;
        }
        let mut names = NAMES.write();
        names.get(text).copied().unwrap_or_else(|| {
            let name = Self(TEXTS.push(text.into()) as u32);
            names.insert(name.as_str(), name);
            name
        })
    }

    /// A name for playsim's own use, which no template can spell or list.
    pub fn hidden(purpose: &str) -> Self {
        Self::new(&format!("<{purpose}>"))
    }

    pub fn is_hidden(self) -> bool {
        self.as_str().starts_with('<')
    }

    pub fn as_str(self) -> &'static str {
        &TEXTS[self.index()]
    }

    /// Small and dense. It depends on the order of loading, so never sort by it.
    pub fn index(self) -> usize {
        self.0 as usize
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
