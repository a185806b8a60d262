//! Finds the inputs that are named, and lets a playbook read those that may be read.

use std::path::{Path, PathBuf};

use super::failure::{Failure, Result};
use super::invocation::Invocation;
use crate::source::{Presence, Sources};

/// Who names an input decides where its path starts, and whether it may lie outside the project.
#[derive(Clone, Copy)]
pub enum NamedBy<'a> {
    User,
    /// A file of the project, whose paths start at this folder.
    Project(&'a Path),
}

pub struct Paths<'a> {
    pub invocation: &'a Invocation,
    pub sources: &'a Sources,
}

impl Paths<'_> {
    /// The file or folder that `name` means. `what` is its part in the run, for messages.
    pub fn find(&self, what: &str, name: &str, by: NamedBy) -> Result<PathBuf> {
        let path = self.open(name, by);
        match (self.sources.probe(&path), by) {
            (Presence::File | Presence::Directory, _) => Ok(path),
            (Presence::Outside, NamedBy::Project(_)) if !self.may_open(&path, by) => {
                let help = "name it on the command line, or allow it with `--allow-read`";
                Err(Failure::new(format!("the {what} {name} lies outside the project"), help))
            }
            _ => Err(Failure::new(format!("there is no {what} {name}"), format!("looked for {}", path.display()))),
        }
    }

    /// As [`Self::find`], and the folder that holds it can be read too.
    fn find_with_folder(&self, what: &str, name: &str, by: NamedBy) -> Result<PathBuf> {
        let path = self.find(what, name, by)?;
        let folder = path.parent().filter(|_| self.sources.probe(&path) == Presence::File);
        if let Some(folder) = folder.filter(|folder| self.may_open(folder, by)) {
            self.sources.allow(folder);
        }
        Ok(path)
    }

    pub fn playbook(&self, name: &str, by: NamedBy) -> Result<PathBuf> {
        let path = self.find_with_folder("playbook", name, by)?;
        if self.sources.probe(&path) == Presence::Directory {
            return Err(Failure::new(
                format!("the playbook {name} is a folder"),
                "name a file in it, such as site.yml",
            ));
        }
        Ok(path)
    }

    /// A path, or a list of hosts.
    pub fn inventory(&self, name: &str, by: NamedBy) -> Result<String> {
        let found = self.find_with_folder("inventory", name, by).map(|path| path.to_string_lossy().into_owned());
        found.or_else(|failure| if name.contains(',') { Ok(name.into()) } else { Err(failure) })
    }

    /// The terms of a limit, with the lines of each `@file` in its place.
    pub fn limit(&self, pattern: &str, by: NamedBy) -> Result<String> {
        let expand = |term: &str| match term.trim().strip_prefix('@') {
            Some(name) => {
                let file = super::project_files::read(&self.find("limit file", name, by)?, self.sources)?;
                Ok(file.text.lines().map(|line| format!("{line},")).collect())
            }
            None => Ok(term.to_owned()),
        };
        Ok(pattern.split(',').map(expand).collect::<Result<Vec<String>>>()?.join(","))
    }

    /// The path that `name` means, made readable if its namer may do that.
    pub fn open(&self, name: impl AsRef<Path>, by: NamedBy) -> PathBuf {
        let path = match by {
            NamedBy::User => self.invocation.locate(name),
            NamedBy::Project(folder) => self.invocation.environment.locate(folder, name),
        };
        if self.may_open(&path, by) {
            self.sources.allow(&path);
        }
        path
    }

    fn may_open(&self, path: &Path, by: NamedBy) -> bool {
        let real = path.ancestors().find_map(|part| self.sources.real_path(part)).unwrap_or_default();
        matches!(by, NamedBy::User) || self.invocation.surroundings().any(|folder| real.starts_with(folder))
    }
}
