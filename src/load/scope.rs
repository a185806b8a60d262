//! What surrounds a list of tasks, as far as loading it depends on that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use itertools::Itertools;

use crate::definition::{Definitions, Layer, Level};
use crate::playbook::{BlockKind, Field, Keywords, Node, Play, Role};
use crate::value::{fingerprint_of, mix};

/// With equal settings a file loads to the same tasks, unless a name in it reads variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Setting {
    pub playbook_dir: PathBuf,
    /// The name and folder of the role.
    pub role: Option<(ArcStr, PathBuf)>,
    /// The folders of the enclosing included files, innermost first.
    pub folders: Vec<PathBuf>,
    pub collections: Arc<[ArcStr]>,
    pub handlers: bool,
    /// Inside a dynamic include.
    pub dynamic: bool,
}

#[derive(Clone, Default)]
pub(super) struct Scope<'a> {
    pub setting: Setting,
    /// The variables that exist before any host is known.
    pub layers: Vec<Layer>,
    pub vars_files: &'a [Field],
}

impl<'a> Scope<'a> {
    /// The scope of a play's tasks, with the roles that it lists so far.
    pub fn of_play(play: &'a Play, collections: Arc<[ArcStr]>) -> Self {
        let setting = Setting { playbook_dir: play.directory.clone(), collections, ..Setting::default() };
        let mut scope = Self { setting, layers: Vec::new(), vars_files: &play.vars_files };
        scope.define(Level::PlayVars, &play.keywords.vars);
        scope.define(Level::PlayVars, play.imports.iter().rev().flat_map(|(_, keywords)| &keywords.vars));
        for node in &play.roles {
            if let Node::Block(block) = node
                && let BlockKind::Role(used) = &block.kind
            {
                scope.define_role(&used.role);
            }
        }
        scope
    }

    pub fn define<'d>(&mut self, level: Level, files: impl IntoIterator<Item = &'d Arc<Definitions>>) {
        self.layers.extend(files.into_iter().map(|file| Layer { level, definitions: file.clone() }));
    }

    /// Adds the variables of a role and of its direct dependencies.
    pub fn define_role(&mut self, role: &Role) {
        let dependencies = role.dependencies.iter().filter_map(|block| Some(&*block.role_use()?.role));
        for role in dependencies.chain([role]) {
            self.define(Level::RoleDefaults, &role.defaults);
            self.define(Level::RoleVars, &role.vars);
        }
    }

    /// The scope inside a block or an import.
    pub fn within(&self, keywords: &Keywords) -> Self {
        let mut scope = self.clone();
        scope.define(Level::BlockVars, &keywords.vars);
        scope.setting.collections = self.collections_with(keywords);
        scope
    }

    pub fn collections_with(&self, keywords: &Keywords) -> Arc<[ArcStr]> {
        if keywords.collections.is_empty() {
            return self.setting.collections.clone();
        }
        keywords.collections.iter().chain(self.setting.collections.iter()).unique().cloned().collect()
    }

    pub fn enter_file(&mut self, file: &Path) {
        let folder = file.parent().unwrap_or(file);
        self.setting.folders.retain(|other| other != folder);
        self.setting.folders.insert(0, folder.into());
    }

    /// Equal for scopes whose variables come from the same places.
    pub fn variables_fingerprint(&self) -> u64 {
        let definitions = self.layers.iter().flat_map(|layer| layer.definitions.names.values());
        let places =
            definitions.map(|definition| definition.origin).chain(self.vars_files.iter().map(|file| file.span));
        places.map(fingerprint_of).fold(0, mix)
    }
}
