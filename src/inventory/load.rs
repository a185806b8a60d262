//! From the sources given with `-i` to one inventory.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::formats::{self, Builder, enabled};
use super::{GroupId, Inventory, parse_address};
use crate::definition::Definitions;
use crate::diagnostic::{Diagnostic, Severity};
use crate::semantics::Semantics;
use crate::semantics::inventory::INI_FILES_IN_DIRECTORIES;
use crate::source::{Presence, Sources, Span};
use crate::template::Engine;
use crate::template::regex::{Flags, Regex};
use crate::yaml::Node;

/// An inventory that is written inside another file, and stands for that file among the sources.
#[derive(Clone, Debug)]
pub struct Inline {
    pub file: PathBuf,
    /// The groups of a YAML inventory, or the text of an INI one.
    pub content: Node,
}

const IGNORED_NAMES: [&str; 3] = ["host_vars", "group_vars", "vars_plugins"];
const IGNORED_ENDINGS: [&str; 12] =
    [".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"];

/// Reads each source, an absolute path or a list of hosts with a comma in it. The caller allows their folders.
///
/// As in Ansible, a source that is wrong is only a warning unless `ansible.cfg` says otherwise, and what
/// was read before the mistake stays.
pub fn load(given: &[String], engine: &Engine) -> (Inventory, Vec<Diagnostic>) {
    load_with(given, None, engine)
}

pub fn load_with(given: &[String], inline: Option<&Inline>, engine: &Engine) -> (Inventory, Vec<Diagnostic>) {
    let mut loader = Loader {
        inline,
        sources: engine.sources(),
        builder: Builder::new(given, engine),
        directories_read: FxHashSet::default(),
        any_parsed: false,
    };
    for source in given.iter().filter(|source| !source.is_empty()) {
        loader.source(source);
    }
    let Builder { mut inventory, diagnostics, .. } = loader.builder;
    if loader.any_parsed {
        inventory.groups().for_each(|group| inventory.adopt(group));
        inventory.hosts().collect::<Vec<_>>().into_iter().for_each(|host| inventory.settle_ungrouped(host));
    }
    inventory.supply_localhost();
    let config = &engine.semantics().config;
    let is_fatal = config.any_unparsed_is_failed || config.unparsed_is_failed && !loader.any_parsed;
    (inventory, if is_fatal { diagnostics } else { diagnostics.into_iter().map(tolerated).collect() })
}

/// A source's mistake as the warning that it is to Ansible.
fn tolerated(mut problem: Diagnostic) -> Diagnostic {
    if problem.rule == Diagnostic::LOAD_ERROR && problem.severity == Severity::Error {
        problem.severity = Severity::Warning;
        if !problem.span.is_nowhere() {
            problem.message.push_str("; Ansible skips the rest of this inventory");
        }
    }
    problem
}

struct Loader<'a> {
    sources: &'a Sources,
    inline: Option<&'a Inline>,
    builder: Builder<'a>,
    /// Within the current source, against links that lead back up.
    directories_read: FxHashSet<Option<PathBuf>>,
    any_parsed: bool,
}

impl Loader<'_> {
    fn source(&mut self, source: &str) {
        let path = Path::new(source);
        let presence = if path.is_absolute() { self.sources.probe(path) } else { Presence::Missing };
        if source.contains(',') && presence == Presence::Missing {
            let result = self.host_list(source);
            return self.finish_source(result);
        }
        let folder = if presence == Presence::Directory { Some(path) } else { path.parent() };
        let folders = &mut self.builder.inventory.folders;
        *folders =
            folders.iter().cloned().chain(folder.filter(|_| presence != Presence::Outside).map(Into::into)).collect();
        self.directories_read.clear();
        self.path(path);
    }

    fn host_list(&mut self, list: &str) -> Result<(), Diagnostic> {
        let (origin, semantics) = (Span::new(self.sources.add("<host list>", list).id, 1, 1), self.builder.semantics);
        let [plain, ranged] = ["host_list", "advanced_host_list"].map(|plugin| enabled::rank(plugin, semantics));
        let expands_ranges = ranged.is_some() && (plain.is_none() || ranged < plain);
        if !expands_ranges {
            enabled::require("host_list", origin, semantics)?;
        }
        self.builder.start_source(list.into(), None);
        list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).try_for_each(|entry| {
            if expands_ranges {
                return self.builder.add_hosts(entry, &Definitions::default(), GroupId::UNGROUPED, origin);
            }
            let (name, port) = parse_address(entry).unwrap_or((entry, None));
            self.builder.add_host(name, port, GroupId::UNGROUPED, origin).map(drop)
        })
    }

    fn path(&mut self, path: &Path) {
        if self.sources.probe(path) == Presence::Directory {
            return self.directory(path);
        }
        self.builder.start_source(path.into(), path.parent());
        if let Some(inline) = self.inline.filter(|inline| inline.file == path) {
            let result = formats::read_inline(&inline.content, &mut self.builder);
            return self.finish_source(result);
        }
        let result = match self.sources.read(path) {
            Ok(file) => formats::read(&file, &mut self.builder),
            Err(error) => Err(Diagnostic::unreadable(
                Span::default(),
                &format!("the inventory {}", self.sources.relative(path)),
                &error,
            )),
        };
        self.finish_source(result);
    }

    fn directory(&mut self, path: &Path) {
        if self.directories_read.insert(self.sources.real_path(path)) {
            let semantics = self.builder.semantics;
            for name in self.sources.list(path).iter().filter(|name| !is_ignored(name, semantics)) {
                self.path(&path.join(name));
            }
        }
    }

    fn finish_source(&mut self, result: Result<(), Diagnostic>) {
        match result {
            Ok(()) => self.any_parsed = true,
            Err(problem) if problem.rule == Diagnostic::LOAD_ERROR => self.builder.diagnostics.push(problem),
            Err(unread) => {
                self.any_parsed = true;
                self.builder.note_unread(unread);
            }
        }
    }
}

fn is_ignored(name: &str, semantics: &Semantics) -> bool {
    let has_ignored_ending = match &semantics.config.inventory_ignore_extensions {
        Some(endings) => endings.iter().any(|ending| name.ends_with(ending)),
        None => {
            IGNORED_ENDINGS.iter().any(|ending| name.ends_with(ending))
                || (name.ends_with(".ini") && !semantics.has(INI_FILES_IN_DIRECTORIES))
        }
    };
    let matches = |pattern: &String| {
        Regex::new(pattern, Flags::empty(), semantics).is_ok_and(|regex| matches!(regex.search(name), Ok(Some(_))))
    };
    name.starts_with('.')
        || IGNORED_NAMES.contains(&name)
        || has_ignored_ending
        || semantics.config.inventory_ignore_patterns.iter().any(matches)
}
