//! One pass of loading: its problems, its files and its caches. The other files of this layer add the grammar.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use itertools::Itertools;
use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Scope;
use super::{Loader, Refusal, syntax};
use crate::definition::{Definitions, Layer, Level};
use crate::diagnostic::{Diagnostic, near_miss};
use crate::playbook::Field;
use crate::semantics::{Behaviour, Limit};
use crate::source::{Presence, ReadError, Span};
use crate::template::{Engine, Plain, Resolver};
use crate::value::{CauseKind, Error, ErrorKind, Unknown, Value};
use crate::yaml;

/// Results by key. No lock is held while one is computed, and the first to finish is kept.
pub(super) struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get_or(&self, key: &K, compute: impl FnOnce() -> V) -> V {
        self.get(key).unwrap_or_else(|| self.keep(key.clone(), compute()))
    }

    pub fn take_from(&self, other: &Self, is_wanted: impl Fn(&K) -> bool) {
        self.0.write().extend(other.entries().into_iter().filter(|(key, _)| is_wanted(key)));
    }

    pub fn entries(&self) -> Vec<(K, V)> {
        self.0.read().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    fn get(&self, key: &K) -> Option<V> {
        self.0.read().get(key).cloned()
    }

    fn keep(&self, key: K, value: V) -> V {
        self.0.write().entry(key).or_insert(value).clone()
    }
}

/// What was loaded, with its problems. The key has a fingerprint of the variables if any were read.
pub(super) type Cache<K, T> = Memo<(K, Option<u64>), (T, Vec<Diagnostic>)>;

pub(super) struct Reader<'a> {
    pub loader: &'a Loader,
    pub problems: Vec<Diagnostic>,
    reported: FxHashSet<(Span, String)>,
    read_variables: bool,
    /// The playbooks, roles and task files that are being read, outermost first.
    open: Vec<PathBuf>,
}

impl<'a> Reader<'a> {
    pub fn new(loader: &'a Loader) -> Self {
        Self { loader, problems: Vec::new(), reported: FxHashSet::default(), read_variables: false, open: Vec::new() }
    }

    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.loader.semantics.has(behaviour)
    }

    pub fn report(&mut self, problem: Diagnostic) {
        if self.reported.insert((problem.span, problem.message.clone())) {
            self.problems.push(problem);
        }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::load_error(span, message));
    }

    pub fn error_with_help(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.report(Diagnostic::load_error(span, message).with_help(help));
    }

    pub fn wrong_type(&mut self, node: &yaml::Node, what: &str, expected: &str) {
        self.error(node.span, format!("{what} must be {expected}, but it is {}", kind_of(node)));
    }

    pub fn refuse(&mut self, refusal: Refusal, span: Span) {
        match refusal {
            Refusal::Missing(problem) => self.report(Diagnostic { is_missing: true, ..problem }),
            Refusal::Invalid(problems) => problems.into_iter().for_each(|problem| self.report(problem)),
            Refusal::Unreadable(unknown) => {
                let message = format!("`{}` is left out: it is locked, or outside the project", unknown.cause.name);
                self.report(Diagnostic::not_simulated(span, message));
            }
        }
    }

    /// Notes syntax that only some versions accept. Callers read on as if it were accepted, to find the rest.
    pub fn require(&mut self, versions: Behaviour, span: Span, name: impl Fn() -> String, instead: Option<&str>) {
        self.loader.syntax.note(versions, span, &name);
        if !self.has(versions) {
            let problem =
                Diagnostic::load_error(span, syntax::refusal(&name(), versions, self.loader.semantics.version));
            self.report(Diagnostic { help: instead.map(|instead| format!("use {instead}")), ..problem });
        }
    }

    /// The YAML of a file that is named at `span`.
    pub fn document(&self, path: &Path, span: Span) -> Result<Arc<yaml::Node>, Refusal> {
        let Loader { sources, semantics, documents, .. } = self.loader;
        let name = || sources.relative(path);
        let file = sources.read(path).map_err(|error| match error {
            ReadError::Missing => Refusal::Missing(Diagnostic::unreadable(span, &name(), &error)),
            ReadError::Outside => unreadable(CauseKind::File, name()),
            ReadError::Locked => unreadable(CauseKind::Vault, name()),
            _ => Refusal::Invalid(vec![Diagnostic::unreadable(span, &name(), &error)]),
        })?;
        documents.get_or(&file.path, || {
            yaml::parse(&file, sources, semantics).map(Arc::new).map_err(|problem| Refusal::Invalid(vec![problem]))
        })
    }

    pub fn variables(&self, path: &PathBuf) -> Result<Arc<Definitions>, Diagnostic> {
        let Loader { sources, semantics, variables, .. } = self.loader;
        variables.get_or(path, || yaml::load_vars(path, sources, semantics))
    }

    /// Reads something that is named at `span`, unless that closes a cycle or nests too deep.
    pub fn nested<T>(&mut self, path: &Path, span: Span, read: impl FnOnce(&mut Self) -> T) -> Result<T, Refusal> {
        if let Some(start) = self.open.iter().position(|open| open == path) {
            let cycle = self.open[start..].iter().chain([&self.open[start]]);
            let cycle = cycle.map(|path| self.loader.sources.relative(path)).join(" -> ");
            let problem = Diagnostic::load_error(span, format!("this leads back to itself: {cycle}")).with_help(
                "imports and dependencies are followed whatever their `when` says; only an include can recurse",
            );
            return Err(Refusal::Invalid(vec![problem]));
        }
        let depth = self.loader.semantics.limits.check(Limit::IncludeDepth, self.open.len());
        depth.map_err(|message| Refusal::Invalid(vec![Diagnostic::limit(span, message)]))?;
        self.open.push(path.into());
        let result = read(self);
        self.open.pop();
        Ok(result)
    }

    /// Reads once for each key, and again only where the variables that names may read differ.
    pub fn cached<K: Clone + Eq + Hash, T: Clone>(
        &mut self,
        cache: &Cache<K, T>,
        key: K,
        scope: &Scope,
        read: impl FnOnce(&mut Self) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mut key = (key, None);
        let known = cache.get(&key).or_else(|| {
            key.1 = Some(scope.variables_fingerprint());
            cache.get(&key)
        });
        let (loaded, problems) = match known {
            Some(known) => known,
            None => {
                let mut inner = Self { open: std::mem::take(&mut self.open), ..Self::new(self.loader) };
                let loaded = read(&mut inner);
                self.open = inner.open;
                key.1 = key.1.filter(|_| inner.read_variables);
                cache.keep(key.clone(), (loaded?, inner.problems))
            }
        };
        self.read_variables |= key.1.is_some();
        problems.into_iter().for_each(|problem| self.report(problem));
        Ok(loaded)
    }

    /// Renders the name of an import with what Ansible has before any host is known.
    pub fn render(&mut self, value: &Value, scope: &Scope) -> Result<Value, Error> {
        if !value.needs_rendering() {
            return Ok(value.clone());
        }
        self.read_variables = true;
        self.loader.has_read_variables.store(true, Ordering::Relaxed);
        let Loader { sources, semantics, extra_vars, .. } = self.loader;
        let engine = Engine::new(semantics.clone(), sources.clone());
        let mut scope = scope.clone();
        scope.define(Level::ExtraVars, extra_vars);
        scope.define(Level::Magic, [&Arc::new(magic_variables(&scope))]);
        let search_path: Arc<[PathBuf]> = [scope.setting.playbook_dir.clone()].into();
        let render = |layers: &[Layer], value: &Value| {
            let layers = layers.iter().sorted_by_key(|layer| layer.level).map(|layer| layer.definitions.clone());
            let variables = Plain::new(&engine, layers.collect()).with_search_path(search_path.clone());
            engine.finish(variables.render(value)?, &variables)
        };
        for entry in scope.vars_files {
            let Ok(names) = render(&scope.layers, &entry.value) else { continue };
            let names = names.one_or_many();
            let folders = [scope.setting.playbook_dir.join("vars"), scope.setting.playbook_dir.clone()];
            let file = (names.iter().filter_map(Value::as_str).cartesian_product(&folders))
                .map(|(name, folder)| path_clean::clean(folder.join(name)))
                .find(|path| sources.probe(path) != Presence::Missing);
            scope.define(Level::VarsFiles, &file.and_then(|file| self.variables(&file).ok()));
        }
        let kinds = ["filter_plugins", "test_plugins", "lookup_plugins"];
        let has_plugins = kinds.iter().any(|kind| !self.loader.plugin_folders(kind).is_empty());
        render(&scope.layers, value).or_else(|error| match error.kind() {
            // The project's plugins are not at hand here, so what fails may well work.
            ErrorKind::Syntax | ErrorKind::Failure if has_plugins => {
                Ok(Unknown::unmodelled("a plugin in an import").into())
            }
            _ => Err(error),
        })
    }

    pub fn unrenderable(&mut self, error: &Error, span: Span) {
        let message = format!("this name is needed on loading, when {error}");
        let help = "an import sees extra vars and the variables of its play and role, but no facts and no inventory";
        self.report(match error.is_limit() {
            true => Diagnostic::limit(span, error.to_string()),
            false => Diagnostic::load_error(span, message).with_help(help),
        });
    }
}

fn magic_variables(scope: &Scope) -> Definitions {
    let mut magic = Definitions::default();
    magic.insert("playbook_dir", scope.setting.playbook_dir.as_path().into(), Span::default());
    magic.insert("omit", Value::OMIT, Span::default());
    if let Some((name, path)) = &scope.setting.role {
        magic.insert("role_name", name.into(), Span::default());
        magic.insert("role_path", path.as_path().into(), Span::default());
    }
    for name in ["groups", "hostvars", "inventory_dir", "ansible_version", "ansible_check_mode", "ansible_run_tags"] {
        magic.insert(name, Unknown::unmodelled(format!("`{name}` in an import")).into(), Span::default());
    }
    magic
}

pub(super) fn unreadable(kind: CauseKind, name: String) -> Refusal {
    Refusal::Unreadable(Arc::new(Unknown::new(kind, name)))
}

pub(super) fn field(node: &yaml::Node) -> Field {
    Field { value: node.to_value(), span: node.span }
}

/// The items of a list, or else the node itself unless it is null.
pub(super) fn one_or_many(node: &yaml::Node) -> &[yaml::Node] {
    node.as_sequence().unwrap_or(if node.is_null() { &[] } else { std::slice::from_ref(node) })
}

pub(super) fn fields(node: &yaml::Node) -> Vec<Field> {
    one_or_many(node).iter().map(field).collect()
}

/// A scalar as a message may quote it.
pub(super) fn quoted(node: &yaml::Node) -> String {
    format!("`{}`", node.to_value().shown_text())
}

pub(super) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    near_miss(name, known).map(|meant| format!("did you mean `{meant}`?"))
}

fn kind_of(node: &yaml::Node) -> &'static str {
    match &node.kind {
        yaml::NodeKind::Sequence(_) => "a list",
        yaml::NodeKind::Mapping(_) => "a map",
        yaml::NodeKind::Scalar(value) if value.is_null() => "empty",
        yaml::NodeKind::Scalar(value) if value.as_bool().is_some() => "a boolean",
        yaml::NodeKind::Scalar(value) if value.as_float().is_some() => "a number",
        yaml::NodeKind::Scalar(_) => "text",
    }
}
