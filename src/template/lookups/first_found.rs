//! The `first_found` lookup. A name that is partly unknown stands for each file on disk that fits it.

use std::path::{Path, PathBuf};

use glob::Pattern;
use itertools::Itertools;

use super::Found;
use super::files::{made_earlier, matching, outside, search};
use super::search::places;
use crate::semantics::jinja;
use crate::source::Presence;
use crate::template::jinja::operands::{is_open, wrong_type};
use crate::template::operators::iterate;
use crate::template::{Arguments, Context};
use crate::value::{CauseKind, Data, Error, HOLE, Kind, Result, Unknown, Value};

/// The keyword argument that tells a lookup that it is the source of a `with_` loop.
const IN_LOOP: &str = "invoked_as_with";

/// What a `with_` loop passes to this lookup besides its terms.
pub fn loop_arguments(lookup: &str) -> Arguments {
    let named = (lookup == "first_found").then(|| (IN_LOOP.into(), true.into()));
    Arguments { positional: Vec::new(), named: named.into_iter().collect() }
}

/// The folder that is searched for a task of this module.
pub fn folder_of(module: &str) -> &'static str {
    let folders = [("template", "templates"), ("var", "vars")];
    folders.into_iter().find(|(word, _)| module.contains(word)).map_or("files", |(_, folder)| folder)
}

/// The names to try, gathered from the terms.
struct Search<'a> {
    context: &'a dyn Context,
    in_loop: bool,
    files: Value,
    paths: Value,
    skip: bool,
    /// In order, with a [`HOLE`] for each unknown part.
    names: Vec<String>,
    /// An unknown may stand for any names at all from here on.
    open_from: Option<usize>,
}

pub fn first_found(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let in_loop = arguments.get(IN_LOOP).is_some();
    let (files, paths) = (Value::NULL, Value::NULL);
    let mut search = Search { context, in_loop, files, paths, skip: false, names: Vec::new(), open_from: None };
    let keywords = Value::map(arguments.named.iter().filter(|_| context.has(jinja::LOOKUP_KEYWORDS)).cloned());
    search.configure(&keywords);
    search.add_term(&if terms.truth().is_false() { search.files.clone() } else { terms.clone() })?;
    let doubt = Unknown { id: 0, ..Unknown::derive("first_found", Kind::Str, [terms, &keywords]) };
    search.run(doubt)
}

impl Search<'_> {
    fn configure(&mut self, options: &Value) {
        if !self.context.has(jinja::LOOKUP_KEYWORDS) {
            (self.files, self.paths, self.skip) = Default::default();
        }
        self.files = options.get("files").unwrap_or_else(|| self.files.clone());
        self.paths = options.get("paths").unwrap_or_else(|| self.paths.clone());
        self.skip = options.get("skip").map_or(self.skip, |skip| is_open(&skip) || skip.as_flag() == Some(true));
    }

    fn add_term(&mut self, term: &Value) -> Result<()> {
        let accumulates = self.context.has(jinja::FIRST_FOUND_ACCUMULATES);
        match &term.data {
            Data::List(_) => iterate(self.context, term)?.iter().try_for_each(|term| self.add_term(term)),
            Data::Map(_) => {
                self.configure(term);
                if !accumulates && self.paths.truth().is_false() {
                    self.names.clear();
                }
                self.add_files(&self.files.clone())
            }
            Data::Str(name) if !accumulates => {
                self.names.push(name.to_string());
                Ok(())
            }
            _ => self.add_files(term),
        }
    }

    fn add_files(&mut self, files: &Value) -> Result<()> {
        let (files, folders) = (self.split(files, ",;")?, self.split(&self.paths.clone(), ",:;")?);
        if folders.is_empty() {
            self.names.extend(files);
        } else {
            let joined = folders.iter().cartesian_product(&files).map(|(folder, file)| Path::new(folder).join(file));
            self.names.extend(joined.map(|path| path.to_string_lossy().into_owned()));
        }
        Ok(())
    }

    /// The names in a list, or in text that has `separators` between them. A loop passes over undefined ones.
    fn split(&mut self, names: &Value, separators: &str) -> Result<Vec<String>> {
        match &names.data {
            Data::Null => Ok(Vec::new()),
            Data::Undefined(_) if self.in_loop => Ok(Vec::new()),
            Data::Undefined(undefined) => Err(undefined.clone().into()),
            Data::List(list) => list.iter().map(|name| self.split(name, separators)).flatten_ok().collect(),
            Data::Unknown(unknown) if unknown.text.is_none() && unknown.cause.kind != CauseKind::Fact => {
                self.open_from = self.open_from.or(Some(self.names.len()));
                Ok(Vec::new())
            }
            Data::Str(_) | Data::Omit | Data::Unknown(_) => {
                Ok(names.text().split(|character| separators.contains(character)).map(String::from).collect())
            }
            _ => Err(wrong_type("a file's name", names)),
        }
    }

    fn folder(&self) -> &'static str {
        let knows_task = self.in_loop || self.context.has(jinja::FIRST_FOUND_KNOWS_ITS_TASK);
        folder_of(&knows_task.then(|| self.context.resolver().module()).flatten().unwrap_or_default())
    }

    fn result(&self, path: &Path) -> Value {
        if self.context.has(jinja::FIRST_FOUND_NORMALISES) {
            path_clean::clean(path).as_path().into()
        } else {
            path.into()
        }
    }

    /// The existing files that a name with holes may turn out to be; nothing, if they could lie anywhere.
    fn candidates(&self, folder: &str, name: &str) -> Option<Vec<PathBuf>> {
        let (parent, file) = name.rsplit_once('/').unwrap_or(("", name));
        if parent.contains(HOLE) || matches!(search(self.context, folder, parent), Found::Outside(_)) {
            return None;
        }
        let pattern = Pattern::escape(file).replace(HOLE, "*");
        let folders = places(&self.context.resolver().search_path(), folder, parent);
        let found = folders.iter().flat_map(|folder| matching(self.context.sources(), folder, &pattern));
        let files = found.filter(|path| self.context.sources().probe(path) == Presence::File);
        Some(files.unique_by(|path| path.file_name().map(ToOwned::to_owned)).collect())
    }

    /// `doubt` is the unknown that stands for a file which the unknown terms choose.
    fn run(&self, doubt: Unknown) -> Result<Value> {
        let folder = self.folder();
        let mut choices = Vec::new();
        for name in self.names.iter().take(self.open_from.unwrap_or(usize::MAX)) {
            if name.contains(HOLE) {
                let Some(paths) = self.candidates(folder, name) else { return Ok(self.one_of(doubt, Vec::new())) };
                choices.extend(paths.iter().map(|path| self.result(path)));
                continue;
            }
            match search(self.context, folder, name) {
                Found::At(path) => return Ok(Value::list([chosen(doubt, choices, self.result(&path))])),
                Found::Outside(_) => return Ok(self.one_of(outside(Path::new(name), Kind::Str), Vec::new())),
                Found::Missing => {}
            }
        }
        match self.open_from {
            Some(_) => Ok(self.one_of(doubt, Vec::new())),
            None if !choices.is_empty() => Ok(self.one_of(doubt, choices)),
            None if self.skip => Ok(Vec::new().into()),
            None if let Some(made) = made_earlier(self.context.resolver(), Kind::Str) => Ok(self.one_of(made, choices)),
            None => Err(Error::failure(format!("none of {} exists", Value::list(self.names.clone()).shown()))),
        }
    }

    /// The result when no file is sure to be found. Without `choices`, it can be any file.
    fn one_of(&self, doubt: Unknown, choices: Vec<Value>) -> Value {
        let choices = choices.into_iter().unique().collect_vec();
        if !self.skip {
            return Value::list([Unknown { choices, truth: Some(true), ..doubt }]);
        }
        let nothing = (!choices.is_empty()).then(|| Vec::new().into());
        let choices = choices.into_iter().map(|file| Value::list([file])).chain(nothing).collect();
        Unknown { choices, kind: Kind::List, ..doubt }.into()
    }
}

/// `fallback`, unless one of the earlier `choices` is taken.
fn chosen(doubt: Unknown, choices: Vec<Value>, fallback: Value) -> Value {
    match choices.into_iter().chain([fallback]).unique().exactly_one() {
        Ok(only) => only,
        Err(choices) => Unknown { choices: choices.collect(), truth: Some(true), ..doubt }.into(),
    }
}
