//! Roles that are not on disk, most often because nobody has run `ansible-galaxy` yet.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::reader::Reader;
use super::{Loader, Refusal};
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::playbook::{Action, Field, Node, Role, RoleUse, Use};
use crate::source::Span;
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

    /// Makes one error of all the missing roles that a file of requirements lists.
    pub(super) fn join_uninstalled_roles(&self, mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let missing = self.missing_roles.read();
        if missing.is_empty() {
            return problems;
        }
        for file in self.requirement_files() {
            let listed = self.required_roles(&file);
            let is_listed = |name: &&String| listed.iter().any(|listed| name.rsplit('/').next() == Some(listed));
            let name_of = |problem: &Diagnostic| missing.get(&problem.span).filter(is_listed);
            let Some(first) = problems.iter().position(|problem| name_of(problem).is_some()) else { continue };
            let names = problems.iter().filter_map(name_of).unique().collect_vec();
            let joined = uninstalled(&names, &self.sources.relative(&file), problems[first].span);
            problems.retain(|problem| name_of(problem).is_none());
            problems.insert(first, joined);
        }
        problems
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

fn uninstalled(names: &[&String], file: &str, span: Span) -> Diagnostic {
    let shown = names.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).join(", ");
    let message = match names.len() {
        1 => format!("the role {shown}, which {file} lists, is not installed"),
        count if count <= MOST_NAMES => format!("{count} roles that {file} lists are not installed: {shown}"),
        count => format!("{count} roles that {file} lists are not installed: {shown} and {} more", count - MOST_NAMES),
    };
    let folder = names[0].rsplit_once('/').map(|(folder, _)| format!(" -p roles/{folder}")).unwrap_or_default();
    let help = format!("run `ansible-galaxy role install -r {file}{folder}`, or simulate the rest with `--keep-going`");
    Diagnostic::load_error(span, message).with_help(help)
}
