//! Where a file of tasks is looked for.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::reader::suggestion;
use super::scope::Setting;
use super::split::unquote;
use crate::diagnostic::Diagnostic;
use crate::source::{Presence, Sources, Span};
use crate::value::HOLE;

/// In a role, an import looks beside the including file first, and an include looks in `tasks/` first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    Loading,
    Running,
}

fn folders(sources: &Sources, setting: &Setting, timing: Timing) -> Vec<PathBuf> {
    let playbook_dir = &setting.playbook_dir;
    let Some((_, role)) = &setting.role else {
        let (nearest, further) = setting.folders.split_at(setting.folders.len().min(1));
        return nearest.iter().chain([playbook_dir]).chain(further).unique().cloned().collect();
    };
    let section = if setting.handlers { "handlers" } else { "tasks" };
    let own = vec![role.join(section), role.join("tasks"), sources.root().join(section), role.clone()];
    let of_playbook = vec![playbook_dir.join(section), playbook_dir.clone()];
    let beside = setting.folders.iter().flat_map(|folder| [folder.join(section), folder.clone()]).collect();
    let order = match timing {
        Timing::Loading => [beside, own, of_playbook],
        Timing::Running => [own, of_playbook, beside],
    };
    order.into_iter().flatten().unique().collect()
}

/// The first match; or a place outside the project, where there may be one.
pub(super) fn find_tasks(sources: &Sources, name: &str, setting: &Setting, timing: Timing) -> Option<PathBuf> {
    let name = unquote(name.trim_end_matches('\n'));
    if name.starts_with('~') {
        // The home folder is not known here, and lies outside the project, as this path does.
        return Some(Path::new("/").join(name));
    }
    let mut outside = None;
    for path in folders(sources, setting, timing).iter().map(|folder| path_clean::clean(folder.join(name))) {
        match sources.probe(&path) {
            Presence::File | Presence::Directory => return Some(path),
            Presence::Outside => outside = outside.or(Some(path)),
            Presence::Missing => {}
        }
    }
    outside
}

pub(super) fn missing_tasks(sources: &Sources, name: &str, setting: &Setting, span: Span) -> Diagnostic {
    let folders = folders(sources, setting, Timing::Loading);
    let folders = folders.iter().filter(|folder| sources.probe(folder) == Presence::Directory).collect_vec();
    let help = folders.iter().find_map(|folder| similar_file(sources, &folder.join(name)));
    Diagnostic::load_error(span, format!("the file of tasks `{name}` does not exist"))
        .with_help(help.unwrap_or_else(|| searched(sources, folders)))
}

pub(super) fn searched<'a>(sources: &Sources, folders: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let shown = |folder: &PathBuf| Some(sources.relative(folder)).filter(|name| !name.is_empty()).unwrap_or(".".into());
    format!(
        "it was looked for in {}",
        folders.into_iter().map(|folder| format!("`{}`", shown(folder))).unique().join(", ")
    )
}

/// A hint at the neighbour that a missing path may have meant.
pub(super) fn similar_file(sources: &Sources, path: &Path) -> Option<String> {
    suggestion(path.file_name()?.to_str()?, sources.list(path.parent()?).iter().map(String::as_str))
}

pub(super) fn candidates(sources: &Sources, text_with_holes: &str, setting: &Setting) -> Vec<String> {
    let start = if text_with_holes.starts_with('/') { "/" } else { "" };
    let parts = text_with_holes.split('/').filter(|part| !part.is_empty()).collect_vec();
    let mut found = Vec::new();
    for folder in folders(sources, setting, Timing::Running) {
        let mut names = vec![PathBuf::from(start)];
        for part in &parts {
            names = names.iter().flat_map(|name| matching(sources, &folder, name, part)).collect();
        }
        names.retain(|name| sources.probe(&path_clean::clean(folder.join(name))) == Presence::File);
        found.extend(names.iter().map(|name| name.to_string_lossy().into_owned()));
        // A pattern such as `*.yml` would otherwise take in the playbooks themselves.
        if !found.is_empty() {
            break;
        }
    }
    found
}

/// `name`, extended by each entry that fits `part`.
fn matching(sources: &Sources, folder: &Path, name: &Path, part: &str) -> Vec<PathBuf> {
    if !part.contains(HOLE) {
        return vec![name.join(part)];
    }
    let pattern = part
        .split(HOLE)
        .map(glob::Pattern::escape)
        .join("*")
        .chars()
        .dedup_by(|a, b| (*a, *b) == ('*', '*'))
        .collect::<String>();
    let Ok(pattern) = glob::Pattern::new(&pattern) else { return Vec::new() };
    let entries = sources.list(&path_clean::clean(folder.join(name)));
    entries.iter().filter(|entry| pattern.matches(entry)).map(|entry| name.join(entry)).collect()
}
