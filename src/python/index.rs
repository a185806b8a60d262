//! Which file may hold which plugin, told from the files' text alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;
use itertools::Itertools;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::Collections;
use crate::source::Sources;
use crate::template::{PluginKind, filters, jinja, lookups};

/// The files to try, likeliest first. Nothing, for a collection that is not on disk and so may hold anything.
type Candidates = Option<Arc<[PathBuf]>>;

#[derive(Default)]
struct Places {
    folders: IndexSet<(PluginKind, PathBuf)>,
    replacements: Vec<(PluginKind, String)>,
    answers: FxHashMap<(PluginKind, String), Candidates>,
}

pub(super) struct Index {
    sources: Arc<Sources>,
    pub collections: Arc<dyn Collections>,
    places: RwLock<Places>,
    /// Every call of a filter asks about replacements, and hardly any project has one.
    has_replacements: AtomicBool,
}

/// Ansible's word for a kind of plugin.
pub(super) fn word(kind: PluginKind) -> &'static str {
    match kind {
        PluginKind::Filter => "filter",
        PluginKind::Test => "test",
        PluginKind::Lookup => "lookup",
    }
}

impl Index {
    pub fn new(sources: Arc<Sources>, collections: Arc<dyn Collections>) -> Self {
        Self { sources, collections, places: RwLock::default(), has_replacements: AtomicBool::new(false) }
    }

    pub fn add_folder(&self, kind: PluginKind, folder: &Path) {
        let mut places = self.places.write();
        if places.folders.insert((kind, folder.into())) {
            places.answers.clear();
            let names = self.python_files(folder, 2).into_iter().flat_map(|file| self.names_in(&file, kind));
            places.replacements.extend(names.filter(|name| is_builtin(kind, name)).map(|name| (kind, name)));
            self.has_replacements.store(!places.replacements.is_empty(), Ordering::Relaxed);
        }
    }

    pub fn replaces_builtin(&self, kind: PluginKind, name: &str) -> bool {
        self.has_replacements.load(Ordering::Relaxed)
            && self.places.read().replacements.iter().any(|other| other.0 == kind && other.1 == name)
    }

    /// The plugins that a file certainly holds.
    fn names_in(&self, file: &Path, kind: PluginKind) -> Vec<String> {
        if kind == PluginKind::Lookup {
            return file.file_stem().map(|stem| stem.to_string_lossy().into()).into_iter().collect();
        }
        let Ok(file) = self.sources.read(file) else { return Vec::new() };
        let lines =
            literal_table(&file.text, kind).unwrap_or_default().lines().filter_map(|line| line.split('#').next());
        let keys = lines.flat_map(|line| line.split(',')).filter_map(|entry| Some(entry.split_once(':')?.0.trim()));
        keys.map(|key| key.trim_matches(['\'', '"']).into()).collect()
    }

    pub fn files(&self, kind: PluginKind, name: &str) -> Candidates {
        let key = (kind, name.to_owned());
        if let Some(known) = self.places.read().answers.get(&key) {
            return known.clone();
        }
        let mut places = self.places.write();
        let found = self.search(&places, kind, name);
        places.answers.insert(key, found.clone());
        found
    }

    fn search(&self, places: &Places, kind: PluginKind, name: &str) -> Candidates {
        let [namespace, collection, below @ .., name] = &name.split('.').collect_vec()[..] else {
            let folders = places.folders.iter().filter(|(other, _)| *other == kind);
            return Some(self.files_in(folders.map(|(_, folder)| folder.clone()), kind, name));
        };
        if *namespace == "ansible" && matches!(*collection, "builtin" | "legacy") {
            return if *collection == "legacy" { self.search(places, kind, name) } else { Some([].into()) };
        }
        let home = self.collections.find(&format!("{namespace}.{collection}"))?;
        let files =
            self.files_in([home.join("plugins").join(word(kind)).join(below.join("/"))].into_iter(), kind, name);
        let redirects = || {
            self.sources.read(&home.join("meta/runtime.yml")).is_ok_and(|file| file.text.contains(&format!(" {name}:")))
        };
        (!files.is_empty() || !redirects()).then_some(files)
    }

    fn files_in(&self, folders: impl Iterator<Item = PathBuf>, kind: PluginKind, name: &str) -> Arc<[PathBuf]> {
        let files = folders.flat_map(|folder| self.python_files(&folder, 2));
        if kind == PluginKind::Lookup {
            return files.filter(|file| file.file_stem().is_some_and(|stem| stem == name)).collect();
        }
        let ranked = files.filter_map(|file| Some((rank(&self.sources.read(&file).ok()?.text, kind, name)?, file)));
        ranked.sorted_by_key(|(rank, _)| *rank).map(|(_, file)| file).collect()
    }

    fn python_files(&self, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let entries = self.sources.list(folder).into_iter().filter(|entry| !entry.starts_with("__"));
        let files = entries.map(|entry| folder.join(entry)).flat_map(|path| match path.extension() {
            Some(extension) if extension == "py" => vec![path],
            None if depth > 0 => self.python_files(&path, depth - 1),
            _ => Vec::new(),
        });
        files.collect()
    }
}

fn is_builtin(kind: PluginKind, name: &str) -> bool {
    let found = match kind {
        PluginKind::Filter => filters::find(name).or_else(|| jinja::filter(name)),
        PluginKind::Test => jinja::test(name),
        PluginKind::Lookup => lookups::find(name),
    };
    found.is_some()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Named,
    /// The file's table is computed, so it may hold any name.
    Unreadable,
}

fn rank(source: &str, kind: PluginKind, name: &str) -> Option<Rank> {
    source.find(if kind == PluginKind::Filter { "FilterModule" } else { "TestModule" })?;
    if ['\'', '"'].iter().any(|quote| source.contains(&format!("{quote}{name}{quote}"))) {
        return Some(Rank::Named);
    }
    literal_table(source, kind).is_none().then_some(Rank::Unreadable)
}

/// The inside of the dictionary that `filters()` or `tests()` returns, if all its keys are written out.
fn literal_table(source: &str, kind: PluginKind) -> Option<&str> {
    let (_, method) = source.split_once(&format!("def {}s(", word(kind)))?;
    let mut returns =
        method.split("\nclass ").next()?.split("\ndef ").next()?.split(" def ").next()?.split("return ").skip(1);
    let (table, _) =
        returns.next().filter(|_| returns.next().is_none())?.trim_start().strip_prefix('{')?.split_once('}')?;
    let is_entry = |line: &str| line.is_empty() || line.starts_with(['\'', '"', '#']);
    (table.lines().map(str::trim).all(is_entry) && !table.contains("**") && !table.contains(" for ")).then_some(table)
}
