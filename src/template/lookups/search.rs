//! Where Ansible looks for a file that a task names.

use std::path::{Path, PathBuf};

use crate::source::{Presence, Sources};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    At(PathBuf),
    Missing,
    /// Whether it exists cannot be told.
    Outside(PathBuf),
}

/// The first file or directory of this name, under `folder` (`files`, `templates`, `vars`) or beside it.
pub fn find_file(sources: &Sources, search_path: &[PathBuf], folder: &str, name: &str) -> Found {
    if name.starts_with('~') {
        return Found::Outside(name.into());
    }
    let mut outside = None;
    for path in places(search_path, folder, name) {
        match sources.probe(&path) {
            Presence::File | Presence::Directory => return Found::At(path),
            Presence::Outside => outside = outside.or(Some(path)),
            Presence::Missing => {}
        }
    }
    outside.map_or(Found::Missing, Found::Outside)
}

/// Every path that is tried, in order. `files/../x` is found only if there is a `files`, so none is normalised.
pub(super) fn places(search_path: &[PathBuf], folder: &str, name: &str) -> Vec<PathBuf> {
    if Path::new(name).is_absolute() {
        return vec![path_clean::clean(name)];
    }
    let mut bases = Vec::new();
    for base in search_path {
        // From a folder within a role's `tasks`, the role's own folders come first.
        if let Some(tasks) = base.parent().filter(|parent| parent.ends_with("tasks")) {
            bases.extend([tasks.with_file_name(folder), tasks.into()]);
        }
        bases.extend([base.join(folder), base.clone()]);
    }
    bases.iter().map(|base| base.join(name)).collect()
}
