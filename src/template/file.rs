//! Template files.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::compile::Overrides;
use super::compile::tree::Template;
use super::operators::with_marks;
use super::walk::{Typing, Walker};
use super::{Arguments, Engine, Resolver};
use crate::semantics::templating::{MANAGED_IS_VARIABLE, MANAGED_NAMES_FILE, MODULE_RENDERS_PLAIN_TEXT};
use crate::source::{ReadError, SourceFile};
use crate::value::{CauseKind, Error, Kind, Marks, Name, Result, Undefined, Unknown, Value};

pub(super) enum Loaded {
    Template(Rc<Template>, Arc<SourceFile>),
    /// What stands for a file that cannot be read.
    Value(Value),
}

pub(super) fn load(engine: &Engine, path: &Path, overrides: &Overrides) -> Result<Loaded> {
    let name = || engine.sources().relative(path);
    match engine.sources().read(path) {
        Ok(file) => Ok(Loaded::Template(engine.compiled_file(&file, overrides)?, file)),
        Err(ReadError::Outside) => Ok(Loaded::Value(Unknown::new(CauseKind::File, name()).into())),
        Err(ReadError::Locked) => Ok(Loaded::Value(Unknown::new(CauseKind::Vault, name()).into())),
        Err(error @ ReadError::TooLarge(_)) => Err(Error::limit(format!("{} cannot be read: {error}", name()))),
        Err(error) => Err(Error::failure(format!("the template {} cannot be read: {error}", name()))),
    }
}

impl Engine {
    /// The text of a template file. `options` are those of the `template` module.
    pub fn render_file(&self, path: &Path, options: &Arguments, resolver: &dyn Resolver) -> Result<Value> {
        let search_path = resolver.search_path();
        let folders = with_templates(search_path.iter().map(PathBuf::as_path).chain(path.parent())).collect_vec();
        self.render_among(path, &folders, Typing::Text, options, resolver)
    }

    /// What the `template` lookup gives for one file.
    pub(super) fn look_up_file(&self, path: &Path, options: &Arguments, resolver: &dyn Resolver) -> Result<Value> {
        let search_path = resolver.search_path();
        let others = with_templates(search_path.iter().map(PathBuf::as_path));
        let folders = path.parent().map(PathBuf::from).into_iter().chain(others).collect_vec();
        let flag = |name| options.get(name).and_then(Value::as_flag);
        let typing = match Typing::of(self.semantics()) {
            Typing::Native if flag("jinja2_native") == Some(true) => Typing::Native,
            Typing::Literal | Typing::Native if flag("convert_data") == Some(false) => Typing::Text,
            Typing::Literal | Typing::Native => Typing::Literal,
            exact => exact,
        };
        let result = self.render_among(path, &folders, typing, options, resolver)?;
        Ok(if typing == Typing::Text { result.marked(Marks::VERBATIM) } else { result })
    }

    /// `folders` are where the template's includes are sought.
    fn render_among(
        &self,
        path: &Path,
        folders: &[PathBuf],
        typing: Typing,
        options: &Arguments,
        resolver: &dyn Resolver,
    ) -> Result<Value> {
        let overrides = Overrides::from_options(options);
        let (template, file) = match load(self, path, &overrides)? {
            Loaded::Template(template, file) => (template, file),
            Loaded::Value(unknown) => return Ok(unknown),
        };
        let always_renders = typing == Typing::Text && self.semantics().has(MODULE_RENDERS_PLAIN_TEXT);
        if !always_renders && template.overrides == overrides && !overrides.finds_jinja_in(&file.text) {
            return Ok(Value::from(&file.text).marked(Marks::of(&file)));
        }
        let supplied = self.supplied(path, options, resolver)?;
        let mut render =
            || Walker::new(self, resolver, &template, typing).in_file(file.id, folders, &supplied).render();
        let is_supplied =
            |undefined: &Arc<Undefined>| supplied.iter().any(|(name, _)| name.as_str() == undefined.subject);
        let result = match render() {
            // A variable's own template may read one of these. Always allowing for that would defeat the memo.
            Err(error) if error.undefined().is_some_and(is_supplied) => resolver.with_variables(&supplied, &mut render),
            result => result,
        };
        with_marks(Marks::of(&file), result)
    }

    /// The variables that only a template file has.
    fn supplied(&self, path: &Path, options: &Arguments, resolver: &dyn Resolver) -> Result<Vec<(Name, Value)>> {
        let varying = |name| (name, Value::from(Unknown::new(CauseKind::Runtime, name)));
        let mut supplied = vec![
            ("template_path", options.get("src").cloned().unwrap_or_else(|| path.into())),
            ("template_fullpath", path.into()),
            ("template_destpath", options.get("dest").cloned().into()),
        ];
        supplied.extend(["template_host", "template_uid", "template_mtime", "template_run_date"].map(varying));
        let semantics = self.semantics();
        let is_variable = semantics.has(MANAGED_IS_VARIABLE)
            && resolver
                .variable(None, Name::new("ansible_managed"), &[])
                .map_or(true, |(it, _)| it.as_undefined().is_none());
        if !is_variable {
            let default = if semantics.has(MANAGED_NAMES_FILE) { "{host}" } else { "Ansible managed" };
            let managed = semantics.config.ansible_managed.as_deref().unwrap_or(default);
            let managed = managed.replace("{file}", &supplied[0].1.text());
            let varies = Unknown::new(CauseKind::Runtime, "ansible_managed").of_kind(Kind::Str);
            supplied
                .push(("ansible_managed", if managed.contains(['{', '%']) { varies.into() } else { managed.into() }));
        }
        Ok(supplied.into_iter().map(|(name, value)| (Name::new(name), value)).collect())
    }
}

/// Each folder, after its `templates`.
fn with_templates<'a>(folders: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = PathBuf> {
    folders.flat_map(|folder| [folder.join("templates"), folder.into()])
}
