//! The files of a role.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use itertools::Itertools;

use super::Refusal;
use super::keywords::Place;
use super::reader::Reader;
use super::scope::{Scope, Setting};
use super::search::similar_file;
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::playbook::{Field, Keywords, Node, Role, Task, Use};
use crate::semantics::loading;
use crate::source::{Presence, Span};
use crate::value::{Entries, Value};
use crate::yaml;

const VALIDATION: &str = "validate_argument_spec";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub name: ArcStr,
    pub collection: Option<ArcStr>,
    pub path: PathBuf,
}

/// The files that stand in for `main`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Choice {
    pub tasks: Option<ArcStr>,
    pub vars: Option<ArcStr>,
    pub defaults: Option<ArcStr>,
    pub handlers: Option<ArcStr>,
    pub skips_validation: bool,
}

/// With the playbook's folder, from which the role finds other roles.
pub(super) type RoleKey = (Location, Choice, PathBuf);

/// A role's folder while it is read.
struct Folder<'a> {
    path: &'a Path,
    entries: Vec<String>,
    /// Where the role is named.
    span: Span,
}

impl Reader<'_> {
    pub fn role(
        &mut self,
        location: Location,
        choice: Choice,
        span: Span,
        scope: &Scope,
    ) -> Result<Arc<Role>, Refusal> {
        let key = (location.clone(), choice.clone(), scope.setting.playbook_dir.clone());
        self.cached(&self.loader.roles, key, scope, |reader| {
            let entry_point = location.path.join(choice.tasks.as_deref().unwrap_or_default());
            reader.nested(&entry_point, span, |reader| Arc::new(reader.read_role(&location, &choice, span, scope)))
        })
    }

    fn read_role(&mut self, location: &Location, choice: &Choice, span: Span, outer: &Scope) -> Role {
        let Location { name, collection, path } = location.clone();
        let folder = Folder { path: &location.path, entries: self.loader.sources.list(&path), span };
        if collection.is_none() {
            self.loader.plugins.add(&path, &folder.entries);
        }
        let defaults = self.role_variables(&folder, "defaults", &choice.defaults);
        let vars = self.role_variables(&folder, "vars", &choice.vars);
        let mut role = Role { name, collection, path, defaults, vars, ..Role::default() };
        let meta = self.meta_file(&folder, "main");
        let keywords = meta.as_ref().map(|meta| self.only_keywords(meta, Place::ROLE_META)).unwrap_or_default();
        let mut scope = self.role_scope(&role, &keywords, outer);
        if let Some(meta) = &meta {
            role.allow_duplicates = meta.get("allow_duplicates").is_some_and(|flag| flag.to_value().truth().is_true());
            self.dependencies(meta, &mut role, &scope);
        }
        scope.define_role(&role);
        if !choice.skips_validation && self.has(loading::ARGUMENT_SPECS) {
            let specs = self.meta_file(&folder, "argument_specs").or(meta);
            role.tasks.extend(specs.and_then(|specs| self.validation(&specs, &role, choice)));
        }
        role.tasks.extend(self.role_tasks(&folder, "tasks", &choice.tasks, &scope));
        scope.setting.handlers = true;
        role.handlers = self.role_tasks(&folder, "handlers", &choice.handlers, &scope);
        role
    }

    fn role_scope<'s>(&self, role: &Role, meta: &Keywords, outer: &Scope<'s>) -> Scope<'s> {
        let playbook_dir = outer.setting.playbook_dir.clone();
        let own = role.collection.clone().or_else(|| self.loader.collections.default_for(&playbook_dir));
        let collections = own.into_iter().chain(meta.collections.iter().cloned()).unique().collect();
        let role = Some((role.name.clone(), role.path.clone()));
        Scope { setting: Setting { playbook_dir, role, collections, ..Setting::default() }, ..outer.clone() }
    }

    fn dependencies(&mut self, meta: &yaml::Node, role: &mut Role, scope: &Scope) {
        let Some(list) = meta.get("dependencies") else { return };
        match list.as_sequence() {
            Some(entries) => {
                role.dependencies
                    .extend(entries.iter().filter_map(|entry| self.role_entry(entry, Use::Dependency, scope)));
            }
            None if list.to_value().truth().is_false() => {}
            None => self.wrong_type(list, "`dependencies`", "a list"),
        }
    }

    /// What stands for `main`, or for the chosen name, in one section. Only variables may come as a folder.
    fn role_file(&mut self, folder: &Folder, section: &str, chosen: Option<&str>) -> Option<(PathBuf, Presence)> {
        let must_exist = chosen.is_some() && section != "meta";
        let has_section = folder.entries.iter().any(|entry| entry == section);
        if !(has_section || (must_exist && self.has(loading::CHOSEN_FILE_NEEDS_FOLDER))) {
            return None;
        }
        let sources = &self.loader.sources;
        let directory = folder.path.join(section);
        let takes_folders = matches!(section, "defaults" | "vars") && self.has(loading::ROLE_VARS_FOLDERS);
        let endings = if chosen.is_some() { ["", ".yml", ".yaml", ".json"] } else { [".yml", ".yaml", ".json", ""] };
        let name = chosen.unwrap_or("main");
        let found = endings.into_iter().find_map(|ending| {
            let path = path_clean::clean(directory.join(format!("{name}{ending}")));
            let presence = sources.probe(&path);
            (presence != Presence::Missing && (takes_folders || presence != Presence::Directory))
                .then_some((path, presence))
        });
        match &found {
            Some((path, _)) if !path.starts_with(&directory) && self.has(loading::ROLE_FILES_STAY_INSIDE) => {
                self.error(folder.span, format!("`{name}` lies outside the role's `{section}` folder"));
            }
            None if must_exist => {
                let stem = name.trim_end_matches(".yml");
                let help = similar_file(sources, &directory.join(format!("{stem}.yml")));
                let message = format!("`{}` has no file `{name}`", sources.relative(&directory));
                self.report(Diagnostic { help, ..Diagnostic::load_error(folder.span, message) });
            }
            _ => {}
        }
        found
    }

    fn role_variables(&mut self, folder: &Folder, section: &str, chosen: &Option<ArcStr>) -> Vec<Arc<Definitions>> {
        let files = match self.role_file(folder, section, chosen.as_deref()) {
            Some((_, Presence::Directory)) => {
                yaml::vars_files(&folder.path.join(section), chosen.as_deref().unwrap_or("main"), &self.loader.sources)
            }
            found => found.into_iter().map(|(path, _)| path).collect(),
        };
        files.iter().filter_map(|file| self.variables(file).map_err(|problem| self.report(problem)).ok()).collect()
    }

    fn role_tasks(&mut self, folder: &Folder, section: &str, chosen: &Option<ArcStr>, scope: &Scope) -> Vec<Node> {
        let Some((path, _)) = self.role_file(folder, section, chosen.as_deref()) else { return Vec::new() };
        match self.document(&path, folder.span) {
            Ok(document) => return self.file_of_tasks(&document, scope),
            Err(Refusal::Unreadable(_)) if section == "tasks" => {
                return vec![self.unreadable_tasks(&path, folder.span)];
            }
            Err(refusal) => self.refuse(refusal, folder.span),
        }
        Vec::new()
    }

    fn meta_file(&mut self, folder: &Folder, name: &str) -> Option<Arc<yaml::Node>> {
        let (path, _) = self.role_file(folder, "meta", Some(name).filter(|name| *name != "main"))?;
        let document = self.document(&path, folder.span).map_err(|refusal| self.refuse(refusal, folder.span)).ok()?;
        if name == "main" && document.as_mapping().is_none() && !document.to_value().truth().is_false() {
            self.wrong_type(&document, "a role's `meta/main.yml`", "a map");
        }
        Some(document)
    }

    /// The task that checks the role's variables against the specification of its entry point.
    fn validation(&self, file: &yaml::Node, role: &Role, choice: &Choice) -> Option<Node> {
        let entry_point = choice.tasks.as_deref().unwrap_or("main");
        let spec = file.get("argument_specs")?.get(entry_point)?;
        spec.as_mapping().filter(|entries| !entries.is_empty())?;
        let context = Value::map([
            ("type", "role".into()),
            ("name", Value::from(&role.name)),
            ("argument_spec_name", entry_point.into()),
            ("path", role.path.as_path().into()),
        ]);
        let args = Value::map([
            ("argument_spec", spec.get("options").map_or_else(|| Entries::default().into(), yaml::Node::to_value)),
            ("provided_arguments", Entries::default().into()),
            ("validate_args_context", context),
        ]);
        let summary = spec.get("short_description").and_then(yaml::Node::as_str);
        let summary = summary.map(|summary| format!(" - {summary}")).unwrap_or_default();
        let text = |text: String| Field { value: text.into(), span: spec.span };
        let name = Some(text(format!("Validating arguments against arg spec '{entry_point}'{summary}")));
        let keywords = Arc::new(Keywords { tags: vec![text("always".into())], ..Keywords::default() });
        Some(Node::Task(Arc::new(Task { name, keywords, ..self.builtin_task(VALIDATION, args, spec.span) })))
    }

    /// The role, with the parameters of one use handed to its validation.
    pub fn with_provided_arguments(&self, role: Arc<Role>, params: &Definitions) -> Arc<Role> {
        let Some(Node::Task(first)) = role.tasks.first() else { return role };
        if params.is_empty() || first.module != VALIDATION || first.args.value.get("validate_args_context").is_none() {
            return role;
        }
        let provided = Value::map(params.names.iter().map(|(name, param)| (name.as_str(), param.value.clone())));
        let args = first.args.value.merged(&Value::map([("provided_arguments", provided)]));
        let (name, keywords) = (first.name.clone(), first.keywords.clone());
        let mut own = Role::clone(&role);
        own.tasks[0] = Node::Task(Arc::new(Task { name, keywords, ..self.builtin_task(VALIDATION, args, first.span) }));
        Arc::new(own)
    }
}
