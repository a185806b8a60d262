//! Roles that are not on disk, most often because nobody has run `ansible-galaxy` yet.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::reader::Reader;
use super::{Loader, Refusal};
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::playbook::{Action, Field, Node, Role, RoleUse, Use};
use crate::source::{Presence, Span};
use crate::value::{Unknown, Value};
use crate::yaml;

const MOST_NAMES: usize = 6;

impl Reader<'_> {
    /// Reports a role that cannot be read, and gives one in its place that may set any variable.
    pub fn stand_in(&mut self, name: &Field, how: Use, refusal: Refusal) -> RoleUse {
        let Field { value, span } = name;
        let unknown = match &refusal {
            Refusal::Unreadable(unknown) => Unknown::clone(unknown),
            _ => Unknown::unmodelled("a missing role"),
        };
        let mut tasks = Vec::new();
        if let Refusal::Missing(_) = refusal {
            self.loader.missing_roles.write().insert(*span, value.shown_text());
            let mut task = self.builtin_task("include_role", Value::map([("name", unknown.clone().into())]), *span);
            task.action = Action::IncludeRole { apply: None };
            tasks.push(Node::Task(task.into()));
        }
        self.refuse(refusal, *span);
        let anything =
            Definitions { opaque: Some(Arc::new(Unknown { exists: false, ..unknown })), ..Definitions::default() };
        let name = value.shown_text();
        let path = self.loader.sources.root().join("roles").join(&name);
        let role =
            Arc::new(Role { name: name.into(), path, defaults: vec![anything.into()], tasks, ..Role::default() });
        RoleUse {
            role,
            how,
            params: Arc::default(),
            identity: value.fingerprint(),
            allow_duplicates: None,
            public: None,
        }
    }
}

impl Loader {
    pub fn lacks_roles(&self) -> bool {
        !self.missing_roles.read().is_empty()
    }

    pub fn lacks_role_at(&self, span: Span) -> bool {
        self.missing_roles.read().contains_key(&span)
    }

    /// Makes one error of the missing roles that have one remedy.
    pub(super) fn join_missing_roles(&self, mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let missing = self.missing_roles.read();
        if missing.is_empty() {
            return problems;
        }
        let mut joined = FxHashSet::default();
        let listed = self.requirement_files().into_iter();
        let listed = listed.map(|file| Lack::Listed(self.sources.relative(&file), self.required_roles(&file)));
        for lack in listed.chain([Lack::NotSearched, Lack::FromGalaxy]) {
            let name_of = |problem: &Diagnostic| {
                missing.get(&problem.span).filter(|name| !joined.contains(&problem.span) && self.explains(&lack, name))
            };
            let Some(first) = problems.iter().position(|problem| name_of(problem).is_some()) else { continue };
            let (span, names) = (problems[first].span, problems.iter().filter_map(name_of).unique().collect_vec());
            let Some((message, remedy)) = lack.described(&names) else { continue };
            let help = format!("{remedy}, or simulate the rest with `--keep-going`");
            problems.retain(|problem| name_of(problem).is_none());
            problems.insert(first, Diagnostic::load_error(span, message).with_help(help));
            joined.insert(span);
        }
        problems
    }

    fn explains(&self, lack: &Lack, name: &str) -> bool {
        match lack {
            Lack::Listed(_, roles) => roles.iter().any(|role| name.rsplit('/').next() == Some(role)),
            Lack::NotSearched => {
                self.sources.probe(&self.sources.root().join("roles").join(name)) == Presence::Directory
            }
            Lack::FromGalaxy => name.matches('.').count() == 1 && !name.contains('/'),
        }
    }

    fn requirement_files(&self) -> Vec<PathBuf> {
        let is_one = |name: &String| {
            let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml"));
            stem.is_some_and(|stem| stem.contains("requirements") || stem == "galaxy")
        };
        let root = self.sources.root();
        let within =
            |folder: PathBuf| self.sources.list(&folder).into_iter().filter(is_one).map(move |name| folder.join(name));
        [root.into(), root.join("roles"), root.join("meta")].into_iter().flat_map(within).collect()
    }

    /// The names under which `ansible-galaxy` installs the roles of a file.
    fn required_roles(&self, file: &Path) -> Vec<String> {
        let Ok(document) = Reader::new(self).document(file, Span::default()) else { return Vec::new() };
        let entries = document.get("roles").unwrap_or(&document).as_sequence().unwrap_or_default();
        let name = |entry: &yaml::Node| {
            let written = ["name", "role", "src"].into_iter().find_map(|key| entry.get(key)).unwrap_or(entry);
            Some(installed_name(written.as_str()?).to_owned())
        };
        entries.iter().filter_map(name).collect()
    }
}

/// The name of the role that comes from `source`, which may be a URL and have a version and a name after commas.
pub(super) fn installed_name(source: &str) -> &str {
    let parts = source.split(',').collect_vec();
    let last = parts.get(2).unwrap_or(&parts[0]).rsplit('/').next().unwrap_or_default();
    last.trim_end_matches(".git").trim_end_matches(".tar.gz")
}

/// Why some roles are missing.
enum Lack {
    /// A file of requirements, and its roles.
    Listed(String, Vec<String>),
    /// They lie in the root's `roles`, which is not on the search path.
    NotSearched,
    /// Their names have the form of Galaxy's.
    FromGalaxy,
}

impl Lack {
    /// The message and the remedy. None if the role's own error says as much.
    fn described(&self, names: &[&String]) -> Option<(String, String)> {
        let more = names.len().checked_sub(MOST_NAMES).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        let shown =
            names.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).join(", ") + &more.unwrap_or_default();
        let message = match (self, names.len()) {
            (Self::Listed(file, _), 1) => format!("the role {shown}, which {file} lists, is not installed"),
            (Self::Listed(file, _), count) => format!("{count} roles that {file} lists are not installed: {shown}"),
            (Self::NotSearched, _) => format!("the folder `roles` is not searched from here, and holds {shown}"),
            (Self::FromGalaxy, 1) => return None,
            (Self::FromGalaxy, count) => format!("{count} roles are not installed: {shown}"),
        };
        let remedy = match self {
            Self::Listed(file, _) => {
                let folder = names[0].rsplit_once('/').map(|(folder, _)| format!(" -p roles/{folder}"));
                format!("run `ansible-galaxy role install -r {file}{}`", folder.unwrap_or_default())
            }
            Self::NotSearched => "add it to `roles_path` or `ANSIBLE_ROLES_PATH`".into(),
            Self::FromGalaxy => format!("run `ansible-galaxy role install {}`", names.iter().join(" ")),
        };
        Some((message, remedy))
    }
}
