//! What lies at a path, and whether a playbook may know it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::{Files, Kind};

/// No system opens a longer path.
const LONGEST_PATH: usize = 4096;

/// Where a path leads once every link is followed.
#[derive(Clone)]
pub(super) struct Target {
    /// For a path that does not exist, that of its nearest ancestor that does.
    pub real: Arc<Path>,
    pub kind: Option<Kind>,
}

pub(super) struct Fence {
    pub files: Box<dyn Files>,
    readable: RwLock<Vec<Arc<Path>>>,
    /// Keyed by the exact bytes, because `Path` holds `file/` and `file` equal.
    targets: RwLock<FxHashMap<OsString, Target>>,
}

impl Fence {
    pub fn new(files: Box<dyn Files>) -> Self {
        Self { files, readable: RwLock::default(), targets: RwLock::default() }
    }

    pub fn allow(&self, path: &Path) {
        let target = self.target(path);
        if target.kind.is_some() && !self.admits(&target) {
            self.readable.write().push(target.real);
        }
    }

    pub fn admits(&self, target: &Target) -> bool {
        !target.real.iter().any(|part| part == ".git")
            && self.readable.read().iter().any(|open| target.real.starts_with(open))
    }

    pub fn target(&self, path: &Path) -> Target {
        if let Some(target) = self.targets.read().get(path.as_os_str()) {
            return target.clone();
        }
        let target = self.resolve(path);
        self.targets.write().insert(path.into(), target.clone());
        target
    }

    /// With the parent remembered, a plain file costs one look at the disk, and a path under a missing folder none.
    fn resolve(&self, path: &Path) -> Target {
        let parent = match path.parent() {
            Some(parent) if path.as_os_str().len() <= LONGEST_PATH => self.target(parent),
            Some(_) => return Target { real: PathBuf::new().into(), kind: None },
            None => return Target { real: path.into(), kind: self.files.kind(path) },
        };
        let missing = Target { kind: None, ..parent.clone() };
        if parent.kind != Some(Kind::Directory) {
            return missing;
        }
        // A final `/` or `/.` makes the system follow a link, which the entry's name alone would not show.
        let bytes = path.as_os_str().as_encoded_bytes();
        let name = path.file_name().filter(|_| !bytes.ends_with(b"/") && !bytes.ends_with(b"/."));
        if let Some(entry) = name.map(|name| parent.real.join(name)) {
            match self.files.kind(&entry) {
                Some(Kind::Link) => {}
                None => return missing,
                kind => return Target { real: entry.into(), kind },
            }
        }
        self.files.real_path(path).map_or(missing, |real| Target { kind: self.files.kind(&real), real: real.into() })
    }
}
