//! Finding and reading files of variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::parse;
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::semantics::Semantics;
use crate::source::{Presence, ReadError, Sources, Span};
use crate::value::{CauseKind, Unknown};

/// What may follow the name of a file of variables, in the order that Ansible tries.
pub const EXTENSIONS: [&str; 4] = ["", ".yml", ".yaml", ".json"];

/// The variables in a file. One that is locked, or outside the project, may define anything.
pub fn load_vars(path: &Path, sources: &Sources, semantics: &Semantics) -> Result<Arc<Definitions>, Diagnostic> {
    let opaque = |kind| {
        let unknown = Unknown { exists: false, ..Unknown::new(kind, sources.relative(path)) };
        Ok(Arc::new(Definitions { opaque: Some(Arc::new(unknown)), ..Definitions::default() }))
    };
    let file = match sources.read(path) {
        Ok(file) => file,
        Err(ReadError::Locked) => return opaque(CauseKind::Vault),
        Err(ReadError::Outside) => return opaque(CauseKind::File),
        Err(error) => return Err(Diagnostic::unreadable(Span::default(), &sources.relative(path), &error)),
    };
    let node = parse(&file, sources, semantics)?;
    match node.to_definitions() {
        Some(definitions) => Ok(Arc::new(definitions)),
        None if node.to_value().truth().is_false() => Ok(Arc::default()),
        None => Err(Diagnostic::load_error(node.span, "a file of variables must hold a mapping")
            .with_help("write each variable as `name: value`")),
    }
}

/// The files that hold the variables called `name`: the first of `name`, `name.yml`, `name.yaml` and `name.json`
/// that exists, and if that is a directory, the files in it.
pub fn vars_files(folder: &Path, name: &str, sources: &Sources) -> Vec<PathBuf> {
    for path in EXTENSIONS.map(|extension| folder.join(format!("{name}{extension}"))) {
        match sources.probe(&path) {
            Presence::Missing => {}
            Presence::File | Presence::Outside => return vec![path],
            Presence::Directory => return files_under(&path, sources, &mut FxHashSet::default()),
        }
    }
    Vec::new()
}

fn files_under(directory: &Path, sources: &Sources, seen: &mut FxHashSet<Option<PathBuf>>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if !seen.insert(sources.real_path(directory)) {
        return files;
    }
    for name in sources.list(directory).iter().filter(|name| !name.starts_with('.') && !name.ends_with('~')) {
        let extension = name.rfind('.').map_or("", |dot| &name[dot..]);
        let path = directory.join(name);
        match sources.probe(&path) {
            Presence::Directory if extension.is_empty() => files.extend(files_under(&path, sources, seen)),
            Presence::File | Presence::Outside if EXTENSIONS.contains(&extension) => files.push(path),
            _ => {}
        }
    }
    files
}
