//! The project's own modules and plugins. They are found here, and never run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexSet;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::collections::{Collections, split_full_name};
use crate::playbook::Task;
use crate::python;
use crate::semantics::Semantics;
use crate::source::{Presence, SourceFile, Sources};
use crate::template::PluginKind;

const KINDS: [&str; 5] = ["library", "action_plugins", "filter_plugins", "test_plugins", "lookup_plugins"];
const TEMPLATING_KINDS: [(PluginKind, &str); 3] = [
    (PluginKind::Filter, "filter_plugins"),
    (PluginKind::Test, "test_plugins"),
    (PluginKind::Lookup, "lookup_plugins"),
];

type ModuleKey = (ArcStr, Arc<[ArcStr]>);

pub(super) struct Plugins {
    sources: Arc<Sources>,
    semantics: Arc<Semantics>,
    pub python: Arc<python::Plugins>,
    /// The real paths of the folders beside playbooks and in roles, each with its kind.
    folders: RwLock<IndexSet<(&'static str, PathBuf)>>,
    modules: RwLock<FxHashMap<ModuleKey, Option<Arc<SourceFile>>>>,
}

impl Plugins {
    pub fn new(sources: Arc<Sources>, semantics: Arc<Semantics>, collections: Arc<Collections>) -> Self {
        let python = Arc::new(python::Plugins::new(sources.clone(), collections));
        let plugins = Self { sources, semantics, python, folders: RwLock::default(), modules: RwLock::default() };
        plugins.index_templating_plugins();
        plugins
    }

    fn index_templating_plugins(&self) {
        for (kind, name) in TEMPLATING_KINDS {
            self.folders(name).iter().for_each(|folder| self.python.add_folder(kind, folder));
        }
    }

    /// Takes in the plugin folders among the entries of a playbook's or role's folder.
    pub fn add(&self, owner: &Path, entries: &[String]) {
        for kind in KINDS.into_iter().filter(|kind| entries.iter().any(|entry| entry == kind)) {
            let Some(folder) = self.sources.real_path(&owner.join(kind)) else { continue };
            if self.folders.write().insert((kind, folder)) {
                self.modules.write().clear();
                self.index_templating_plugins();
            }
        }
    }

    pub fn folders(&self, kind: &str) -> Vec<PathBuf> {
        let config = &self.semantics.config;
        let configured = [
            &config.library,
            &config.action_plugins,
            &config.filter_plugins,
            &config.test_plugins,
            &config.lookup_plugins,
        ];
        let configured = KINDS.iter().zip(configured).filter(|(other, _)| **other == kind).flat_map(|(_, paths)| paths);
        let added = self.folders.read();
        added.iter().filter(|(other, _)| *other == kind).map(|(_, path)| path).chain(configured).cloned().collect()
    }

    /// The file of a plugin. A module may be written in any language, and lie in a folder of its own.
    pub fn find(&self, kind: &str, name: &str) -> Option<PathBuf> {
        self.folders(kind).iter().find_map(|folder| self.file_in(folder, name, 2))
    }

    fn file_in(&self, folder: &Path, name: &str, depth: usize) -> Option<PathBuf> {
        let entries = self.sources.list(folder);
        let paths = entries.iter().map(|entry| folder.join(entry));
        let is_code = |path: &PathBuf| {
            path.extension().is_none_or(|end| !["yml", "yaml", "md", "pyc"].iter().any(|text| end == *text))
        };
        let mut named = paths.clone().filter(|path| path.file_stem().is_some_and(|stem| stem == name)).filter(is_code);
        named.find(|path| self.sources.probe(path) == Presence::File).or_else(|| {
            let mut below = paths.filter(|path| depth > 0 && path.extension().is_none());
            below.find_map(|path| self.file_in(&path, name, depth - 1))
        })
    }

    pub fn module_source(&self, task: &Task, collections: &Collections) -> Option<Arc<SourceFile>> {
        if task.full_module.starts_with("ansible.builtin.") {
            return None;
        }
        let key = (task.full_module.clone(), task.collections.clone());
        if let Some(known) = self.modules.read().get(&key) {
            return known.clone();
        }
        let source = self.module_file(task, collections).and_then(|path| self.sources.read(&path).ok());
        self.modules.write().insert(key, source.clone());
        source
    }

    fn module_file(&self, task: &Task, collections: &Collections) -> Option<PathBuf> {
        let in_collection = |collection: &str, name: &Path| {
            let plugins = collections.find(collection)?.join("plugins");
            let files = [("action", "py"), ("modules", "ps1"), ("modules", "py")];
            let mut files = files.into_iter().map(|(kind, end)| plugins.join(kind).join(name).with_extension(end));
            files.find(|path| self.sources.probe(path) == Presence::File)
        };
        if !task.is_builtin() {
            return split_full_name(&task.full_module).and_then(|(collection, name)| in_collection(collection, &name));
        }
        let searched = task.collections.iter().filter(|_| task.module == task.full_module);
        (searched.into_iter().find_map(|collection| in_collection(collection, Path::new(task.module.as_str()))))
            .or_else(|| self.find("action_plugins", &task.module))
            .or_else(|| self.find("library", &task.module))
    }
}
