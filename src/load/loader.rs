use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use arcstr::ArcStr;
use itertools::Itertools;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::collections::Collections;
use super::plugins::Plugins;
use super::reader::{Cache, Memo, Reader};
use super::role::RoleKey;
use super::scope::{Scope, Setting};
use super::search::{self, Timing};
use super::syntax::Syntax;
use crate::definition::{Definitions, Level};
use crate::diagnostic::{Diagnostic, Severity};
use crate::playbook::{Block, Node, NodeId, Play, Playbook, Role, Task, Use};
use crate::semantics::Semantics;
use crate::source::{SourceFile, Sources, Span};
use crate::value::{Unknown, Value};
use crate::yaml;

/// Where a dynamic include stands.
pub struct Site<'a> {
    pub play: &'a Play,
    pub role: Option<&'a Arc<Role>>,
    pub task: &'a Task,
    /// The files of the enclosing includes and imports, outermost first.
    pub including: &'a [PathBuf],
    pub handlers: bool,
    /// What the enclosing `collections` keywords list.
    pub collections: &'a [ArcStr],
}

/// Why a file or role gives no tasks.
#[derive(Clone, Debug)]
pub enum Refusal {
    Missing(Diagnostic),
    Invalid(Vec<Diagnostic>),
    /// It lies outside the project, or is locked.
    Unreadable(Arc<Unknown>),
}

/// Loads for one version of Ansible, and remembers what it loaded.
pub struct Loader {
    pub(super) sources: Arc<Sources>,
    pub(super) semantics: Arc<Semantics>,
    pub(super) extra_vars: Vec<Arc<Definitions>>,
    pub(super) collections: Arc<Collections>,
    pub(super) plugins: Plugins,
    pub(super) syntax: Syntax,
    /// The roles that a playbook needs on loading and that do not exist, by the place that names each.
    pub(super) missing_roles: RwLock<FxHashMap<Span, String>>,
    pub(super) documents: Memo<PathBuf, Result<Arc<yaml::Node>, Refusal>>,
    pub(super) variables: Memo<PathBuf, Result<Arc<Definitions>, Diagnostic>>,
    pub(super) task_files: Cache<(PathBuf, Setting), Arc<[Node]>>,
    pub(super) roles: Cache<RoleKey, Arc<Role>>,
    found: Memo<(String, Setting), Option<PathBuf>>,
    included_roles: Memo<(NodeId, NodeId, u64), Result<Arc<Block>, Refusal>>,
    last_id: AtomicU32,
    pub(super) has_read_variables: AtomicBool,
}

impl Loader {
    pub fn new(sources: Arc<Sources>, semantics: Arc<Semantics>, extra_vars: Vec<Arc<Definitions>>) -> Self {
        let collections = Arc::new(Collections::new(sources.clone(), semantics.clone()));
        Self {
            plugins: Plugins::new(sources.clone(), semantics.clone(), collections.clone()),
            collections,
            sources,
            semantics,
            extra_vars,
            syntax: Syntax::default(),
            missing_roles: RwLock::default(),
            documents: Memo::default(),
            variables: Memo::default(),
            task_files: Cache::default(),
            roles: Cache::default(),
            found: Memo::default(),
            included_roles: Memo::default(),
            last_id: AtomicU32::new(0),
            has_read_variables: AtomicBool::new(false),
        }
    }

    /// Takes over the YAML that a loader for another version has parsed from the same sources.
    #[must_use]
    pub fn with_files_of(self, other: &Self) -> Self {
        let is_alike = |path: &Path| self.sources.read(path).is_ok_and(|file| !yaml::depends_on_version(&file));
        self.documents.take_from(&other.documents, |path| is_alike(path));
        self.variables.take_from(&other.variables, |path| is_alike(path));
        self
    }

    pub fn playbook(&self, path: &Path) -> Playbook {
        let mut reader = Reader::new(self);
        let plays = reader.entry_playbook(&path_clean::clean(self.sources.root().join(path)));
        Playbook { plays, diagnostics: self.join_missing_roles(reader.problems) }
    }

    /// One play at the root that gives all hosts these roles: an entry or a list, as under `roles`.
    pub fn playbook_of_roles(&self, roles: &yaml::Node) -> Playbook {
        let mut reader = Reader::new(self);
        Playbook { plays: reader.play_of_roles(roles), diagnostics: self.join_missing_roles(reader.problems) }
    }

    /// Until the name of an import has read a variable, what is loaded holds for any extra vars.
    pub fn depends_on_extra_vars(&self) -> bool {
        self.has_read_variables.load(Ordering::Relaxed)
    }

    /// The file that a dynamic include means by `name`.
    pub fn find_tasks(&self, name: &str, site: &Site) -> Result<PathBuf, Refusal> {
        let key = (name.to_owned(), self.scope_at(site).setting);
        let found = self.found.get_or(&key, || search::find_tasks(&self.sources, name, &key.1, Timing::Running));
        found.ok_or_else(|| Refusal::Missing(search::missing_tasks(&self.sources, name, &key.1, site.task.args.span)))
    }

    pub fn include_tasks(&self, path: &Path, site: &Site) -> Result<Arc<[Node]>, Refusal> {
        let mut reader = Reader::new(self);
        let nodes = reader.task_file(path, site.task.args.span, &self.scope_at(site))?;
        accepted(nodes, reader)
    }

    /// A block of kind `Role` without keywords, for the rendered arguments of `include_role`.
    pub fn include_role(&self, args: &Value, site: &Site) -> Result<Arc<Block>, Refusal> {
        self.included_roles.get_or(&(site.play.id, site.task.id, args.fingerprint()), || {
            let mut reader = Reader::new(self);
            let kind = reader.requested_role(args, site.task, Use::Included, &self.scope_at(site))?;
            accepted(Arc::new(Block { id: self.next_id(), span: site.task.span, kind, ..Block::default() }), reader)
        })
    }

    /// The names of the task files on disk that a partly unknown name could mean.
    pub fn candidates(&self, text_with_holes: &str, site: &Site) -> Vec<String> {
        search::candidates(&self.sources, text_with_holes, &self.scope_at(site).setting)
    }

    /// The folders of one kind, such as `library` or `filter_plugins`, of everything loaded so far.
    pub fn plugin_folders(&self, kind: &str) -> Vec<PathBuf> {
        self.plugins.folders(kind)
    }

    /// The filters, tests and lookups of everything loaded so far.
    pub fn python(&self) -> &Arc<crate::python::Plugins> {
        &self.plugins.python
    }

    /// The folders that hold an `ansible_collections` folder, in the order of search.
    pub fn collection_folders(&self) -> Vec<PathBuf> {
        self.collections.search_path()
    }

    /// The folder of a collection, such as `community.general`, if it is on disk.
    pub fn collection(&self, name: &str) -> Option<PathBuf> {
        self.collections.find(name)
    }

    /// Whether a group such as `amazon.aws.aws` holds the task's module, if its collection is there to say.
    pub fn action_group_has(&self, group: &str, task: &Task) -> Option<bool> {
        let (collection, group) = group.rsplit_once('.')?;
        let runtime =
            Reader::new(self).document(&self.collection(collection)?.join("meta/runtime.yml"), task.span).ok()?;
        let members = runtime.get("action_groups")?.get(group)?.as_sequence()?;
        let is_member = |name: &str| match task.full_module.strip_prefix(collection).and_then(|it| it.strip_prefix('.'))
        {
            Some(own) if own == name => true,
            _ => task.full_module == name && (name.contains('.') || task.collections.iter().any(|it| it == collection)),
        };
        // A group may take in other groups, and a module may go by another name.
        let is_whole = members.iter().all(|member| member.as_str().is_some()) && !task.is_builtin();
        if members.iter().filter_map(yaml::Node::as_str).any(is_member) {
            Some(true)
        } else {
            is_whole.then_some(false)
        }
    }

    /// The variables of a file, read once.
    pub fn variables_file(&self, path: &PathBuf) -> Result<Arc<Definitions>, Diagnostic> {
        Reader::new(self).variables(path)
    }

    /// The same for an entry of `vars_files`, which may also be a list of maps.
    pub fn vars_files_entry(&self, path: &PathBuf) -> Result<Arc<Definitions>, Diagnostic> {
        let listed = || {
            let document = Reader::new(self).document(path, Span::default()).ok()?;
            let maps: Option<Vec<_>> = document.as_sequence()?.iter().map(yaml::Node::to_definitions).collect();
            Some(Arc::new(Definitions { names: maps?.into_iter().flat_map(|map| map.names).collect(), opaque: None }))
        };
        self.variables_file(path).or_else(|problem| listed().ok_or(problem))
    }

    /// The project's own module or action plugin behind a task, if it has one.
    pub fn module_source(&self, task: &Task) -> Option<Arc<SourceFile>> {
        self.plugins.module_source(task, &self.collections)
    }

    pub(super) fn next_id(&self) -> NodeId {
        NodeId(self.last_id.fetch_add(1, Ordering::Relaxed) + 1)
    }

    fn scope_at<'a>(&self, site: &Site<'a>) -> Scope<'a> {
        // A play's collections do not reach into roles, and the task has them already where they count.
        let applied = site.collections.iter().filter(|name| !site.play.keywords.collections.contains(name));
        let collections = site.task.collections.iter().chain(applied).unique().cloned().collect();
        let mut scope = Scope::of_play(site.play, collections);
        scope.setting.handlers = site.handlers;
        scope.setting.dynamic = true;
        if let Some(role) = site.role {
            scope.setting.role = Some((role.name.clone(), role.path.clone()));
            scope.define_role(role);
        }
        scope.define(Level::IncludeParams, &site.task.keywords.vars);
        for file in site.including {
            scope.enter_file(file);
        }
        scope
    }
}

fn accepted<T>(loaded: T, mut reader: Reader) -> Result<T, Refusal> {
    reader.problems.retain(|problem| problem.severity == Severity::Error);
    match reader.problems.first() {
        None => Ok(loaded),
        Some(first) if first.is_missing => Err(Refusal::Missing(first.clone())),
        Some(_) => Err(Refusal::Invalid(reader.problems)),
    }
}
