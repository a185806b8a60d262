//! `group_vars` and `host_vars`, and their order among the inventory's own variables.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{GroupId, HostId, Inventory};
use crate::definition::{Definitions, Layer, Level};
use crate::diagnostic::Diagnostic;
use crate::semantics::Semantics;
use crate::source::{Presence, Sources};
use crate::yaml;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Group,
    Host,
}

/// A file or directory in `group_vars` or `host_vars`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VarsEntry {
    pub path: PathBuf,
    pub owner: Owner,
    /// The group or host that it is for.
    pub name: String,
}

/// One `group_vars` or `host_vars` directory.
struct Folder {
    path: PathBuf,
    /// It leads outside the project, so its names cannot be listed.
    is_outside: bool,
    entries: Vec<VarsEntry>,
    /// Each name that an entry could serve. Its files are read when first needed.
    by_name: FxHashMap<String, OnceLock<Vec<Arc<Definitions>>>>,
}

/// Lists each folder once and reads each file once, however many hosts ask.
pub struct VarsFolders {
    sources: Arc<Sources>,
    semantics: Arc<Semantics>,
    /// By the directory that holds them: its `group_vars`, then its `host_vars`.
    folders: Mutex<FxHashMap<PathBuf, Arc<[Folder; 2]>>>,
    diagnostics: Mutex<Vec<Diagnostic>>,
}

impl VarsFolders {
    pub fn new(sources: Arc<Sources>, semantics: Arc<Semantics>) -> Self {
        Self { sources, semantics, folders: Mutex::default(), diagnostics: Mutex::default() }
    }

    /// The variables of `groups`, which are in the order of [`Inventory::groups_of`], in ascending precedence.
    pub fn group_layers(&self, inventory: &Inventory, groups: &[GroupId], playbook_dir: &Path) -> Vec<Layer> {
        let groups = groups.iter().map(|id| inventory.group(*id));
        let (all, others): (Vec<_>, Vec<_>) = groups.clone().map(|group| &*group.name).partition(|name| *name == "all");
        let mut layers =
            groups.map(|group| Layer { level: Level::InventoryGroup, definitions: group.vars.clone() }).collect_vec();
        let places = self.places(inventory, playbook_dir);
        let levels = [Level::InventoryGroupVarsAll, Level::PlaybookGroupVarsAll];
        self.extend(&mut layers, &places, Owner::Group, &all, levels);
        self.extend(&mut layers, &places, Owner::Group, &others, [Level::InventoryGroupVars, Level::PlaybookGroupVars]);
        layers
    }

    /// The variables of a host itself, in ascending precedence.
    pub fn host_layers(&self, inventory: &Inventory, host: HostId, playbook_dir: &Path) -> Vec<Layer> {
        let host = inventory.host(host);
        let mut layers = vec![Layer { level: Level::InventoryHost, definitions: host.vars.clone() }];
        let levels = [Level::InventoryHostVars, Level::PlaybookHostVars];
        self.extend(&mut layers, &self.places(inventory, playbook_dir), Owner::Host, &[&host.name], levels);
        layers
    }

    /// What an inventory plugin sees of a host: there is no playbook yet, and `all` has no level of its own.
    pub(super) fn source_layers(
        &self,
        inventory: &Inventory,
        groups: &[GroupId],
        host: HostId,
    ) -> Vec<Arc<Definitions>> {
        let places = inventory.folders.iter().map(|folder| self.folders_in(folder)).collect_vec();
        let files = |owner: Owner, names: Vec<&str>| {
            let pairs = places.iter().cartesian_product(names);
            pairs.flat_map(|(folders, name)| self.files_for(&folders[owner as usize], name)).collect_vec()
        };
        let (groups, host) = (groups.iter().map(|id| inventory.group(*id)), inventory.host(host));
        let mut layers = groups.clone().map(|group| group.vars.clone()).collect_vec();
        layers.extend(files(Owner::Group, groups.map(|group| &*group.name).collect()));
        layers.push(host.vars.clone());
        layers.extend(files(Owner::Host, vec![&host.name]));
        layers
    }

    /// What was wrong with the files read since the last call.
    pub fn take_diagnostics(&self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.diagnostics.lock())
    }

    /// Everything in the folders searched so far, in order of path.
    pub fn entries(&self) -> Vec<VarsEntry> {
        let folders = self.folders.lock();
        folders
            .values()
            .flat_map(|pair| pair.iter())
            .flat_map(|folder| &folder.entries)
            .sorted()
            .dedup()
            .cloned()
            .collect()
    }

    /// The folders beside each inventory source, then those beside the playbook.
    fn places(&self, inventory: &Inventory, playbook_dir: &Path) -> Vec<Arc<[Folder; 2]>> {
        let playbook = self.folders_in(playbook_dir);
        // A folder that is both would only override itself.
        let beside_sources = inventory.folders.iter().map(|folder| self.folders_in(folder));
        beside_sources.filter(|folders| !Arc::ptr_eq(folders, &playbook)).chain([playbook.clone()]).collect()
    }

    fn extend(
        &self,
        layers: &mut Vec<Layer>,
        places: &[Arc<[Folder; 2]>],
        owner: Owner,
        names: &[&str],
        levels: [Level; 2],
    ) {
        for (position, folders) in places.iter().enumerate() {
            let level = levels[usize::from(position + 1 == places.len())];
            let files = names.iter().flat_map(|name| self.files_for(&folders[owner as usize], name));
            layers.extend(files.map(|definitions| Layer { level, definitions }));
        }
        layers.retain(|layer| !layer.definitions.is_empty());
    }

    fn files_for(&self, folder: &Folder, name: &str) -> Vec<Arc<Definitions>> {
        let read = || {
            let paths = yaml::vars_files(&folder.path, name, &self.sources);
            let loaded = paths.iter().map(|path| yaml::load_vars(path, &self.sources, &self.semantics));
            loaded.filter_map(|result| result.map_err(|error| self.diagnostics.lock().push(error)).ok()).collect()
        };
        match folder.by_name.get(name) {
            Some(files) => files.get_or_init(read).clone(),
            None if folder.is_outside => read(),
            None => Vec::new(),
        }
    }

    fn folders_in(&self, directory: &Path) -> Arc<[Folder; 2]> {
        let mut folders = self.folders.lock();
        if let Some(pair) = folders.get(directory) {
            return pair.clone();
        }
        let real = self.sources.real_path(directory).unwrap_or_else(|| directory.into());
        let list = || {
            [(Owner::Group, "group_vars"), (Owner::Host, "host_vars")]
                .map(|(owner, name)| self.list(directory.join(name), owner))
        };
        let pair = folders.entry(real).or_insert_with(|| Arc::new(list())).clone();
        folders.insert(directory.into(), pair.clone());
        pair
    }

    fn list(&self, path: PathBuf, owner: Owner) -> Folder {
        let (mut entries, mut by_name) = (Vec::new(), FxHashMap::default());
        for file_name in self.sources.list(&path) {
            let stems = yaml::EXTENSIONS.iter().filter_map(|extension| file_name.strip_suffix(extension));
            by_name.extend(stems.clone().map(|stem| (stem.to_owned(), OnceLock::new())));
            let name = stems.min_by_key(|stem| stem.len()).unwrap_or_default().to_owned();
            if !file_name.starts_with('.') && !file_name.ends_with('~') {
                entries.push(VarsEntry { path: path.join(&file_name), owner, name });
            }
        }
        Folder { is_outside: self.sources.probe(&path) == Presence::Outside, path, entries, by_name }
    }
}
