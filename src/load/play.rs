//! Playbooks and their plays.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::Refusal;
use super::collections::split_full_name;
use super::keywords::{Place, is_keyword, shared, split_tags, unknown_keyword};
use super::reader::{Reader, field, fields, one_or_many, quoted};
use super::scope::{Scope, Setting};
use super::search::similar_file;
use super::split::{Pairs, first_word, key_values, piece, unquote};
use super::task::name_of;
use crate::definition::Level;
use crate::diagnostic::Diagnostic;
use crate::playbook::{Field, Keywords, Node, Play, Prompt, Use};
use crate::semantics::{Limit, loading};
use crate::source::{Presence, Span};
use crate::value::{Marks, Name};
use crate::yaml;

const IMPORT_KEYS: [&str; 4] =
    ["import_playbook", "ansible.builtin.import_playbook", "ansible.legacy.import_playbook", "include"];
const PROMPT_OPTIONS: [&str; 9] =
    ["name", "prompt", "default", "private", "confirm", "encrypt", "salt_size", "salt", "unsafe"];

/// The plays so far, and the imports that lead to the file being read.
#[derive(Default)]
struct Progress {
    plays: Vec<Arc<Play>>,
    imports: Vec<(Span, Arc<Keywords>)>,
    entries: usize,
}

impl Reader<'_> {
    pub fn entry_playbook(&mut self, path: &Path) -> Vec<Arc<Play>> {
        let mut progress = Progress::default();
        self.loader.collections.add_own(path.parent().unwrap_or(path));
        self.playbook(path, Span::default(), &mut progress);
        progress.plays
    }

    /// The role `.` is the root itself.
    pub fn play_of_roles(&mut self, roles: &yaml::Node) -> Vec<Arc<Play>> {
        let root = self.loader.sources.root();
        self.loader.collections.add_own(root);
        self.add_playbook_dir(root);
        let node = |kind| yaml::Node { span: roles.span, kind };
        let scalar = |value| node(yaml::NodeKind::Scalar(value));
        let entry = |entry: &yaml::Node| if entry.as_str() == Some(".") { scalar(root.into()) } else { entry.clone() };
        let entries = roles.as_sequence().unwrap_or(std::slice::from_ref(roles)).iter().map(entry).collect();
        let play = node(yaml::NodeKind::Mapping(vec![
            (scalar("hosts".into()), scalar("all".into())),
            (scalar("roles".into()), node(yaml::NodeKind::Sequence(entries))),
        ]));
        vec![Arc::new(self.play(&play, root, Vec::new()))]
    }

    fn add_playbook_dir(&self, directory: &Path) {
        self.loader.collections.add_playbook_dir(directory);
        self.loader.plugins.add(directory, &self.loader.sources.list(directory));
    }

    fn playbook(&mut self, path: &Path, span: Span, progress: &mut Progress) {
        let directory = path.parent().unwrap_or(path);
        self.add_playbook_dir(directory);
        let read = self
            .document(path, span)
            .and_then(|document| self.nested(path, span, |reader| reader.entries(&document, directory, progress)));
        match read {
            Ok(()) => {}
            Err(Refusal::Missing(problem)) => {
                self.report(Diagnostic { help: similar_file(&self.loader.sources, path), ..problem });
            }
            Err(refusal) => self.refuse(refusal, span),
        }
    }

    fn entries(&mut self, document: &yaml::Node, directory: &Path, progress: &mut Progress) {
        let Some(entries) = document.as_sequence() else {
            return self.wrong_type(document, "a playbook", "a list of plays");
        };
        if entries.is_empty() && self.has(loading::EMPTY_PLAY_LIST_REFUSED) {
            self.error(document.span, "this playbook has no play");
        }
        if entries.iter().all(is_task) && !entries.is_empty() {
            let help = "give the playbook that uses it, or write a play with `import_tasks`";
            return self.error_with_help(document.span, "this is a file of tasks, and not a playbook", help);
        }
        for entry in entries {
            progress.entries += 1;
            if let Err(message) = self.loader.semantics.limits.check(Limit::Steps, progress.entries) {
                return self.report(Diagnostic::limit(Span::default(), message));
            }
            if entry.as_mapping().is_none() {
                self.wrong_type(entry, "a play", "a map");
            } else if let Some(name) = IMPORT_KEYS.iter().find_map(|key| entry.get(key)) {
                self.import_playbook(entry, name, directory, progress);
            } else {
                let play = self.play(entry, directory, progress.imports.clone());
                progress.plays.push(Arc::new(play));
            }
        }
    }

    fn import_playbook(&mut self, entry: &yaml::Node, name: &yaml::Node, directory: &Path, progress: &mut Progress) {
        let is_old = entry.get("include").is_some();
        if is_old {
            let construct = || "`include` of a playbook".into();
            self.require(loading::INCLUDE_OF_PLAYS, entry.span, construct, Some("`import_playbook`"));
        } else {
            self.require(loading::IMPORTS, entry.span, || "`import_playbook`".into(), Some("`include`"));
        }
        let Keywords { when, tags, vars, .. } = self.keywords(entry, Place::IMPORT_PLAYBOOK, |reader, key, _| {
            if !key.as_str().is_some_and(|key| IMPORT_KEYS.contains(&key)) {
                reader.report(unknown_keyword(key, Place::IMPORT_PLAYBOOK));
            }
        });
        let mut keywords = Keywords { when, tags, vars, ..Keywords::default() };
        let Some(file) = self.imported_name(name, is_old, &mut keywords) else { return };
        progress.imports.push((entry.span, shared(keywords)));
        let setting = Setting { playbook_dir: directory.into(), ..Setting::default() };
        let mut scope = Scope { setting, ..Scope::default() };
        scope.define(Level::PlayVars, progress.imports.last().and_then(|(_, keywords)| keywords.vars.as_ref()));
        match self.render(&file.value, &scope) {
            Err(error) => self.unrenderable(&error, file.span),
            Ok(name) if name.holds(Marks::UNKNOWN) => {
                self.report(Diagnostic::not_simulated(
                    file.span,
                    "this playbook is left out, since its name is unknown",
                ));
            }
            Ok(name) => self.playbook(&self.playbook_path(&name.text(), directory), file.span, progress),
        }
        progress.imports.pop();
    }

    /// The first word of an import. Old versions take the other words as variables.
    fn imported_name(&mut self, node: &yaml::Node, is_old: bool, keywords: &mut Keywords) -> Option<Field> {
        let Some(text) = node.as_str().filter(|text| !text.trim().is_empty()) else {
            self.wrong_type(node, "an imported playbook", "a file's name");
            return None;
        };
        let (marks, span) = (node.to_value().marks, node.span);
        let has_variables = first_word(text).is_ok_and(|(_, rest)| rest.contains('='));
        if has_variables && !is_old {
            let name = || "`name=value` after an imported playbook".into();
            self.require(loading::WORDS_AFTER_PLAYBOOK, span, name, Some("`vars`"));
        } else if !self.has(loading::WORDS_AFTER_PLAYBOOK) && !is_old {
            return Some(field(node));
        }
        let split = first_word(text).and_then(|(name, rest)| Ok((name, key_values(&rest, Pairs::All, marks)?)));
        let (name, words) = split.map_err(|cause| self.unsplittable(node, &cause)).ok()?;
        if self.has(loading::INLINE_PLAYBOOK_VARS) {
            for (key, value) in words {
                match &*key.text() {
                    "tags" => keywords.tags.extend(split_tags(&Field { value, span })),
                    name => Arc::make_mut(keywords.vars.get_or_insert_default()).insert(name, value, span),
                }
            }
        }
        Some(Field { value: piece(unquote(&name), marks), span })
    }

    fn playbook_path(&self, name: &str, directory: &Path) -> PathBuf {
        let stem = name.trim_end_matches(".yml").trim_end_matches(".yaml");
        let full_name = split_full_name(stem).filter(|_| self.has(loading::COLLECTION_PLAYBOOKS));
        let in_collection = full_name.and_then(|(collection, within)| {
            let path = self.loader.collections.find(collection)?.join("playbooks").join(within);
            let mut files = ["", "yml", "yaml"].into_iter().map(|ending| path.with_extension(ending));
            files.find(|file| self.loader.sources.probe(file) == Presence::File)
        });
        in_collection.unwrap_or_else(|| path_clean::clean(directory.join(name)))
    }

    fn play(&mut self, node: &yaml::Node, directory: &Path, imports: Vec<(Span, Arc<Keywords>)>) -> Play {
        let mut play = Play {
            id: self.loader.next_id(),
            span: node.span,
            name: name_of(node),
            keywords: shared(self.only_keywords(node, Place::PLAY)),
            hosts: self.hosts(node),
            directory: directory.into(),
            imports,
            vars_files: node.get("vars_files").map_or_else(Vec::new, fields),
            vars_prompt: node.get("vars_prompt").map_or_else(Vec::new, |prompts| self.prompts(prompts)),
            ..Play::default()
        };
        if let (Some(user), Some(_)) = (node.get("user"), node.get("remote_user")) {
            self.error(user.span, "a play cannot have both `user` and `remote_user`");
        }
        let default = self.loader.collections.default_for(directory);
        let collections: Arc<[_]> = default.into_iter().chain(play.keywords.collections.clone()).unique().collect();
        if let Some(roles) = node.get("roles") {
            play.roles = self.listed_roles(roles, &Scope::of_play(&play, collections.clone()));
        }
        let mut scope = Scope::of_play(&play, collections);
        let sections = ["pre_tasks", "tasks", "post_tasks", "handlers"].map(|name| {
            scope.setting.handlers = name == "handlers";
            node.get(name).map_or_else(Vec::new, |list| self.tasks(list, &format!("`{name}`"), &scope))
        });
        [play.pre_tasks, play.tasks, play.post_tasks, play.handlers] = sections;
        play
    }

    fn listed_roles(&mut self, list: &yaml::Node, scope: &Scope) -> Vec<Node> {
        if !list.is_null() && list.as_sequence().is_none() {
            self.wrong_type(list, "`roles`", "a list");
        }
        let entries = list.as_sequence().unwrap_or_default();
        entries.iter().filter_map(|entry| self.role_entry(entry, Use::Listed, scope)).map(Node::Block).collect()
    }

    fn hosts(&mut self, play: &yaml::Node) -> Field {
        // Ansible misses `hosts` only when it comes to the play.
        let Some(hosts) = play.get("hosts") else { return Field::default() };
        let written = field(hosts);
        let is_pattern = |item: &yaml::Node| match item.as_scalar() {
            Some(value) if value.as_float().is_some() => !self.has(loading::HOSTS_ARE_TEXT),
            scalar => scalar.is_some_and(|value| !value.is_null()),
        };
        if written.value.truth().is_false() && self.has(loading::EMPTY_HOSTS_REFUSED) {
            self.error(hosts.span, "`hosts` is empty");
        } else if let Some(pattern) = one_or_many(hosts).iter().find(|item| !is_pattern(item)) {
            self.wrong_type(pattern, "a host pattern", "text");
        }
        written
    }

    fn prompts(&mut self, list: &yaml::Node) -> Vec<Prompt> {
        let mut prompts = Vec::new();
        for entry in one_or_many(list) {
            let Some(options) = entry.as_mapping() else {
                self.wrong_type(entry, "a prompt", "a map");
                continue;
            };
            if let Some(name) = entry.get("name") {
                self.check_prompt(options);
                prompts.push(prompt(name, entry));
                continue;
            }
            for (key, value) in options {
                let construct = || format!("the prompt {} without `name`", quoted(key));
                self.require(loading::SHORT_PROMPTS, key.span, construct, None);
                prompts.push(prompt(key, value));
            }
        }
        prompts
    }

    fn check_prompt(&mut self, options: &[(yaml::Node, yaml::Node)]) {
        for (key, _) in options {
            let name = key.as_str().unwrap_or_default();
            if !PROMPT_OPTIONS.contains(&name) && self.has(loading::STRICT_PROMPTS) {
                self.check_option(name, key.span, "vars_prompt", &PROMPT_OPTIONS);
            }
        }
    }
}

/// It has a key that no play takes, and none of those that make a play or an import.
fn is_task(entry: &yaml::Node) -> bool {
    let keys = entry.as_mapping().unwrap_or_default().iter().filter_map(|(key, _)| key.as_str()).collect_vec();
    keys.iter().any(|key| !is_keyword(key, Place::PLAY))
        && !keys.iter().any(|key| ["hosts", "tasks", "roles"].contains(key) || IMPORT_KEYS.contains(key))
}

fn prompt(name: &yaml::Node, options: &yaml::Node) -> Prompt {
    let option = |name| options.get(name).filter(|value| !value.is_null());
    Prompt {
        name: Name::new(&name.to_value().text()),
        span: name.span,
        default: option("default").map(field),
        private: option("private").and_then(|flag| flag.to_value().as_flag()).unwrap_or(true),
        encrypt: option("encrypt").is_some(),
    }
}
