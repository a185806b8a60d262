//! The places that name a role, and the search for its folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;

use super::Refusal;
use super::collections::split_full_name;
use super::keywords::{Place, shared};
use super::missing_roles::installed_name;
use super::reader::{Reader, field, unreadable};
use super::role::{Choice, Location};
use super::scope::Scope;
use super::search::{searched, similar_file};
use crate::definition::{Definitions, Level};
use crate::diagnostic::Diagnostic;
use crate::playbook::{Block, BlockKind, Field, Keywords, RoleUse, Task, Use};
use crate::semantics::loading;
use crate::source::{Presence, Span};
use crate::value::{CauseKind, Marks, Value, fingerprint_of};
use crate::yaml;

impl Reader<'_> {
    /// An entry of a play's `roles` or of a role's `dependencies`.
    pub fn role_entry(&mut self, node: &yaml::Node, how: Use, scope: &Scope) -> Option<Arc<Block>> {
        let mut params = Definitions::default();
        let keywords = self.keywords(node, Place::ROLE, |_, key, value| {
            params.insert(&key.to_value().text(), value.to_value(), key.span);
        });
        let params = Arc::new(params);
        let name = self.entry_name(node, how, scope)?;
        let mut inner = scope.clone();
        inner.define(Level::RoleParams, keywords.vars.iter().chain([&params]));
        let choice = Choice::default();
        let loaded = match self.locate_role(&name.value, name.span, how, scope) {
            Ok(location) => {
                let identity = identity(&location, &choice, &params, &keywords, false);
                self.role(location, choice, name.span, &inner).map(|role| {
                    let role = self.with_provided_arguments(role, &params);
                    RoleUse { role, how, params, identity, allow_duplicates: None, public: None }
                })
            }
            Err(refusal) => Ok(self.stand_in(&name, how, refusal)),
        };
        let kind = BlockKind::Role(loaded.map_err(|refusal| self.refuse(refusal, name.span)).ok()?);
        let (id, keywords) = (self.loader.next_id(), shared(keywords));
        Some(Arc::new(Block { id, span: node.span, kind, keywords, ..Block::default() }))
    }

    fn entry_name(&mut self, node: &yaml::Node, how: Use, scope: &Scope) -> Option<Field> {
        let source = node
            .get("src")
            .filter(|_| how == Use::Dependency)
            .and_then(|source| Some(Field { value: installed_name(source.as_str()?).into(), span: source.span }));
        let written = node.get("role").or(node.get("name")).map(field).or(source).unwrap_or_else(|| field(node));
        if written.value.as_str().is_none_or(str::is_empty) && written.value.as_int().is_none() {
            self.error_with_help(node.span, "this entry names no role", "write the name alone, or after `role:`");
            return None;
        }
        let value = self.render(&written.value, scope).map_err(|error| self.unrenderable(&error, written.span)).ok()?;
        if value.holds(Marks::UNKNOWN) {
            self.report(Diagnostic::not_simulated(written.span, "this role is left out, since its name is unknown"));
            return None;
        }
        Some(Field { value, ..written })
    }

    /// The role that the rendered arguments of `import_role` or `include_role` ask for.
    pub fn requested_role(&mut self, args: &Value, task: &Task, how: Use, scope: &Scope) -> Result<BlockKind, Refusal> {
        let span = task.arg_spans.iter().find(|(name, _)| name == "name").map_or(task.args.span, |(_, span)| *span);
        let option = |name: &str| args.get(name).filter(|value| !value.is_null() && !value.is_omit());
        let flag = |name| option(name).and_then(|value| value.as_flag());
        let file = |name| {
            let written = option(name)?.text().into_owned();
            let keeps_folders = how == Use::Included || self.has(loading::FOLDERS_IN_FROM_OPTIONS);
            Some(if keeps_folders { &written } else { written.rsplit('/').next()? }.into())
        };
        let choice = Choice {
            tasks: file("tasks_from"),
            vars: file("vars_from"),
            defaults: file("defaults_from"),
            handlers: file("handlers_from"),
            skips_validation: flag("rolespec_validate") == Some(false),
        };
        let name = option("name").or_else(|| option("role")).unwrap_or_default();
        let location = match self.locate_role(&name, span, how, scope) {
            Err(refusal @ Refusal::Missing(_)) if how == Use::Imported && !scope.setting.dynamic => {
                return Ok(BlockKind::Role(self.stand_in(&Field { value: name, span }, how, refusal)));
            }
            located => located?,
        };
        let own = Keywords { vars: task.keywords.vars.clone(), ..Keywords::default() };
        let identity = identity(&location, &choice, &Definitions::default(), &own, true);
        let role = self.role(location, choice, span, scope)?;
        let (allow_duplicates, public) = (flag("allow_duplicates"), flag("public"));
        Ok(BlockKind::Role(RoleUse { role, how, params: Arc::default(), identity, allow_duplicates, public }))
    }

    fn locate_role(&self, given: &Value, span: Span, how: Use, scope: &Scope) -> Result<Location, Refusal> {
        let (sources, name) = (&self.loader.sources, &*given.text());
        if let Some(location) = self.role_in_collections(name, scope) {
            return Ok(location);
        }
        let folders = self.role_folders(how, scope);
        let named = folders.iter().map(|folder| (name, folder.join(name)));
        let by_path = (name.rsplit('/').next().unwrap_or(name), sources.root().join(name));
        let mut closed = name.starts_with(['~', '$']);
        for (name, path) in named.chain([by_path]) {
            let Some(path) = sources.real_path(&path) else { continue };
            if sources.probe(&path) == Presence::Outside && self.is_role(&path) {
                sources.allow(&path);
            }
            match sources.probe(&path) {
                Presence::Directory => return Ok(Location { name: name.into(), collection: None, path }),
                presence => closed |= presence == Presence::Outside,
            }
        }
        if closed {
            return Err(unreadable(CauseKind::File, given.shown_text()));
        }
        Err(Refusal::Missing(self.missing_role(&given.shown_text(), span, &folders)))
    }

    fn missing_role(&self, name: &str, span: Span, folders: &[PathBuf]) -> Diagnostic {
        let sources = &self.loader.sources;
        let similar = folders.iter().find_map(|folder| similar_file(sources, &folder.join(name)));
        let help = similar.unwrap_or_else(|| match split_full_name(name) {
            Some((collection, _)) if self.loader.collections.find(collection).is_none() => {
                format!("install its collection with `ansible-galaxy collection install {collection}`")
            }
            None if name.contains('.') && !name.contains('/') => {
                format!("install it with `ansible-galaxy role install {name}`")
            }
            _ => searched(sources, folders.iter().filter(|folder| sources.probe(folder) != Presence::Outside)),
        });
        Diagnostic::load_error(span, format!("the role `{name}` does not exist")).with_help(help)
    }

    fn role_in_collections(&self, name: &str, scope: &Scope) -> Option<Location> {
        let find = |collection: &str, within: &Path| {
            let path = self.loader.collections.find(collection)?.join("roles").join(within);
            let name = ArcStr::from(within.file_name()?.to_str()?);
            (self.loader.sources.probe(&path) == Presence::Directory).then(|| Location {
                name,
                collection: Some(collection.into()),
                path,
            })
        };
        match split_full_name(name) {
            _ if !self.has(loading::COLLECTIONS) => None,
            Some((collection, within)) => find(collection, &within),
            None if name.contains(['/', '.']) => None,
            None => scope.setting.collections.iter().find_map(|collection| find(collection, Path::new(name))),
        }
    }

    fn role_folders(&self, how: Use, scope: &Scope) -> Vec<PathBuf> {
        let playbook_dir = &scope.setting.playbook_dir;
        let mut folders = vec![playbook_dir.join("roles")];
        folders.extend(self.has(loading::ROLES_BESIDE_PLAYBOOK_FIRST).then(|| playbook_dir.clone()));
        folders.extend(self.loader.semantics.config.roles_path.iter().cloned());
        let parent = scope.setting.role.as_ref().filter(|_| how == Use::Dependency);
        folders.extend(parent.and_then(|(_, path)| path.parent()).map(Path::to_owned));
        folders.push(playbook_dir.clone());
        folders
    }

    /// A project names its roles' folders itself, so only what has a role's layout is opened up to it.
    fn is_role(&self, folder: &Path) -> bool {
        let exists = |part: &str| self.loader.sources.real_path(&folder.join(part)).is_some();
        let among_roles = folder.parent().is_some_and(|parent| parent.ends_with("roles"));
        ["tasks", "meta", "defaults", "vars", "handlers"].iter().any(|section| {
            (among_roles && exists(section))
                || ["yml", "yaml"].iter().any(|end| exists(&format!("{section}/main.{end}")))
        })
    }
}

fn identity(location: &Location, choice: &Choice, params: &Definitions, keywords: &Keywords, included: bool) -> u64 {
    let unordered = |definitions: &Definitions| {
        let entries = definitions.names.iter();
        entries.map(|(name, definition)| fingerprint_of((name.as_str(), &definition.value))).fold(0, u64::wrapping_add)
    };
    let values = |fields: &[Field]| fields.iter().map(|field| field.value.clone()).collect::<Vec<_>>();
    let variables = (unordered(params), keywords.vars.as_deref().map_or(0, unordered));
    let files = [&choice.tasks, &choice.vars, &choice.defaults, &choice.handlers];
    fingerprint_of((location, files, variables, values(&keywords.when), values(&keywords.tags), included))
}
