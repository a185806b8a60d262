//! Collections on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::semantics::Semantics;
use crate::source::Sources;
use crate::yaml;

const CONTAINER: &str = "ansible_collections";

pub(super) struct Collections {
    sources: Arc<Sources>,
    semantics: Arc<Semantics>,
    /// The folders with collections that playbooks brought along.
    beside_playbooks: RwLock<Vec<PathBuf>>,
    /// The collections that the project itself is, by their `galaxy.yml`.
    own: RwLock<FxHashMap<ArcStr, PathBuf>>,
    found: RwLock<FxHashMap<String, Option<PathBuf>>>,
}

/// `namespace.collection`, and the path within it, of a name such as `acme.site.web`.
pub(super) fn split_full_name(name: &str) -> Option<(&str, PathBuf)> {
    let (second_dot, _) = name.match_indices('.').nth(1)?;
    let is_word = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    name.split('.').all(is_word).then(|| (&name[..second_dot], name[second_dot + 1..].split('.').collect()))
}

/// The collection that a path lies in, by the layout of installed collections.
fn installed_at(path: &Path) -> Option<(ArcStr, &Path)> {
    path.ancestors().find_map(|folder| {
        let namespace = folder.parent()?;
        let container = namespace.parent().filter(|container| container.ends_with(CONTAINER))?;
        let name = format!("{}.{}", namespace.file_name()?.to_str()?, folder.file_name()?.to_str()?);
        Some((name.into(), container.parent()?))
    })
}

impl crate::python::Collections for Collections {
    fn find(&self, name: &str) -> Option<PathBuf> {
        self.find(name)
    }

    fn search_path(&self) -> Vec<PathBuf> {
        self.search_path()
    }
}

impl Collections {
    pub fn new(sources: Arc<Sources>, semantics: Arc<Semantics>) -> Self {
        Self {
            sources,
            semantics,
            beside_playbooks: RwLock::default(),
            own: RwLock::default(),
            found: RwLock::default(),
        }
    }

    /// Takes in what a playbook's folder offers.
    pub fn add_playbook_dir(&self, directory: &Path) {
        let installed = installed_at(directory).map(|(_, folder)| folder.to_owned());
        for folder in [directory.join("collections")].into_iter().chain(installed) {
            if !self.beside_playbooks.read().contains(&folder) && self.exists(&folder.join(CONTAINER)) {
                self.beside_playbooks.write().push(folder);
                self.found.write().clear();
            }
        }
    }

    /// Takes the root, or a folder above the first playbook, as the collection that it declares itself to be.
    pub fn add_own(&self, directory: &Path) {
        let declared = |folder: &Path| {
            let file = self.sources.read(&folder.join("galaxy.yml")).ok()?;
            let galaxy = yaml::parse(&file, &self.sources, &self.semantics).ok()?;
            let name = format!("{}.{}", galaxy.get("namespace")?.as_str()?, galaxy.get("name")?.as_str()?);
            Some((name.into(), folder.to_owned()))
        };
        self.own.write().extend(directory.ancestors().chain([self.sources.root()]).find_map(declared));
        self.found.write().clear();
    }

    /// The collection whose short names a playbook in this folder may use.
    pub fn default_for(&self, directory: &Path) -> Option<ArcStr> {
        let own = || {
            self.own
                .read()
                .iter()
                .find(|(_, own)| directory.starts_with(own.join("playbooks")))
                .map(|(name, _)| name.clone())
        };
        installed_at(directory).map(|(name, _)| name).or_else(own)
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        let configured = self.semantics.config.collections_path.iter();
        let configured =
            configured.map(|path| path.parent().filter(|_| path.ends_with(CONTAINER)).unwrap_or(path).into());
        self.beside_playbooks.read().iter().cloned().chain(configured).collect()
    }

    /// The folder of a collection, which playbooks may read from then on.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        if let Some(found) = self.found.read().get(name) {
            return found.clone();
        }
        let found = self.own.read().get(name).cloned().or_else(|| self.installed(name));
        self.found.write().insert(name.into(), found.clone());
        found
    }

    fn installed(&self, name: &str) -> Option<PathBuf> {
        let (namespace, collection) = name.split_once('.').filter(|_| !name.contains('/'))?;
        let folders = self.search_path().into_iter();
        let folder =
            folders.map(|base| base.join(CONTAINER).join(namespace).join(collection)).find(|path| self.exists(path))?;
        // A link could lead anywhere, so only what is a collection at the link's end is opened up.
        let real = self.sources.real_path(&folder)?;
        let is_installed = real.ancestors().nth(2).is_some_and(|container| container.ends_with(CONTAINER));
        if is_installed || ["MANIFEST.json", "galaxy.yml"].iter().any(|file| self.exists(&real.join(file))) {
            self.sources.allow(&real);
        }
        Some(folder)
    }

    fn exists(&self, path: &Path) -> bool {
        self.sources.real_path(path).is_some()
    }
}
