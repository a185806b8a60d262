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

/// Every path that is tried, in order.
pub(super) fn places(search_path: &[PathBuf], folder: &str, name: &str) -> Vec<PathBuf> {
    if Path::new(name).is_absolute() {
        return vec![path_clean::clean(name)];
    }
    let names_folder = name.split('/').next() == Some(folder);
    let under = |base: &Path| [(!names_folder).then(|| base.join(folder).join(name)), Some(base.join(name))];
    let role_of = |base: &Path| base.parent().filter(|_| base.ends_with("tasks")).map(Path::to_path_buf);
    let bases = search_path.iter().flat_map(|base| role_of(base).into_iter().chain([base.clone()]));
    bases.flat_map(|base| under(&base)).flatten().map(path_clean::clean).collect()
}
