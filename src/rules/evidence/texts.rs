//! The project as text, for what a run cannot show: a name in a file that it never reads.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::playbook::Task;
use crate::rules::baseline;
use crate::source::{Presence, SourceFile, Sources, Span};
use crate::value::{Data, Value};

/// The root may be a home folder. The entries nearest to it are listed first.
const MOST_ENTRIES: usize = 20_000;
const NEARBY_ENTRIES: usize = 150;
const EXTENSIONS: [&str; 5] = ["yml", "yaml", "j2", "ini", "md"];
/// What tools keep in a project, playsim's own reports included.
const FOREIGN_FOLDERS: [&str; 5] = ["node_modules", "site-packages", "snapshots", "target", "venv"];

pub struct Texts<'a> {
    sources: &'a Sources,
    starts: Vec<PathBuf>,
    /// What the run read.
    pub loaded: Vec<Arc<SourceFile>>,
    nearby: OnceCell<Vec<Arc<SourceFile>>>,
    others: OnceCell<Vec<Arc<SourceFile>>>,
}

/// A word in a file.
pub struct Mention<'t> {
    pub file: &'t Arc<SourceFile>,
    word: std::ops::Range<usize>,
}

impl Mention<'_> {
    /// The rest of its line.
    fn after(&self) -> &str {
        self.file.text[self.word.end..].lines().next().unwrap_or_default()
    }

    pub fn before(&self) -> &str {
        self.file.text[..self.word.start].rsplit('\n').next().unwrap_or_default()
    }

    pub fn span(&self) -> Span {
        let line = self.file.text[..self.word.start].matches('\n').count() as u32 + 1;
        Span::new(self.file.id, line, self.before().chars().count() as u32 + 1)
    }

    /// It stands in a comment or a manual.
    pub fn is_prose(&self) -> bool {
        self.before().trim_start().starts_with(['#', ';']) || self.file.name.ends_with(".md")
    }

    /// It is given a value, as a key, by `name=value` or by `register`.
    pub fn defines(&self) -> bool {
        let (before, after) = (self.before().trim_end(), self.after());
        let is_key = after.starts_with(':') && (before.is_empty() || before.ends_with(['-', '{', ',']));
        let is_pair = after.starts_with('=') && !after.starts_with("==");
        let is_template = self.file.name.ends_with(".j2");
        (is_key || is_pair || before.ends_with("register:")) && !self.is_prose() && !is_template
    }
}

impl<'a> Texts<'a> {
    pub fn new(sources: &'a Sources, playbook_folders: impl Iterator<Item = PathBuf>) -> Self {
        let starts = playbook_folders.chain([sources.root().to_owned()]).collect();
        Self { sources, starts, loaded: sources.all_read(), nearby: OnceCell::new(), others: OnceCell::new() }
    }

    /// The files of the project that the run did not read.
    fn others(&self) -> &[Arc<SourceFile>] {
        self.others.get_or_init(|| self.scan(MOST_ENTRIES))
    }

    /// The first of those. In a small project it is all of them.
    pub fn nearby(&self) -> &[Arc<SourceFile>] {
        self.nearby.get_or_init(|| self.scan(NEARBY_ENTRIES))
    }

    /// Lists the folders level by level, from the playbooks' own and the root.
    fn scan(&self, most_entries: usize) -> Vec<Arc<SourceFile>> {
        let sources = self.sources;
        let loaded: FxHashSet<&Path> = self.loaded.iter().map(|file| file.path.as_path()).collect();
        let (mut pending, mut seen, mut files) =
            (VecDeque::from(self.starts.clone()), FxHashSet::default(), Vec::new());
        while let Some(path) = pending.pop_front().filter(|_| seen.len() < most_entries) {
            let presence = sources.probe(&path);
            let real = sources.real_path(&path).filter(|_| presence == Presence::Directory || is_ansible_text(&path));
            let Some(real) = real.filter(|real| seen.insert(real.clone())) else { continue };
            if presence == Presence::Directory {
                let is_own = |name: &String| !name.starts_with('.') && !FOREIGN_FOLDERS.contains(&name.as_str());
                pending.extend(sources.list(&path).into_iter().filter(is_own).map(|name| path.join(name)));
            } else if !loaded.contains(&*path) && !loaded.contains(&*real) {
                files.extend(sources.read(&path).ok().filter(|file| !baseline::is_baseline(&file.text)));
            }
        }
        files
    }

    pub fn loaded_mentions<'t>(&'t self, word: &'t str) -> impl Iterator<Item = Mention<'t>> {
        mentions_in(&self.loaded, word)
    }

    /// Those in the run's own files come first, and the other files are read only if these do not suffice.
    pub fn mentions<'t>(&'t self, word: &'t str) -> impl Iterator<Item = Mention<'t>> {
        let others = std::iter::once_with(|| mentions_in(self.others(), word));
        self.loaded_mentions(word).chain(others.flatten())
    }

    pub fn definitions<'t>(&'t self, name: &'t str) -> impl Iterator<Item = Mention<'t>> {
        self.mentions(name).filter(Mention::defines)
    }

    /// The project sets the name somewhere or describes it, so that it is no slip.
    pub fn is_known(&self, name: &str) -> bool {
        self.mentions(name).any(|mention| mention.defines() || mention.is_prose())
    }

    /// Another inventory has this group or host, or some task makes it.
    pub fn declares_group(&self, name: &str) -> bool {
        self.mentions(name).any(|mention| {
            let (before, after) = (mention.before().trim_start_matches(['#', ' ']), mention.after());
            let is_made = ["groups", "groupname", "group", "key"].iter().any(|option| {
                before
                    .trim_end_matches(['"', '\'', ' '])
                    .strip_suffix([':', '='])
                    .is_some_and(|it| it.ends_with(option))
            });
            let is_whole = after.is_empty() || after.starts_with([' ', '\t', ':']);
            let is_listed = before.is_empty() && is_whole && is_inventory(&mention.file.path) && !mention.is_prose();
            before == "[" && after.starts_with([']', ':']) || is_listed || is_made
        })
    }

    /// Something in the project reads the name or describes it.
    pub fn is_used(&self, name: &str) -> bool {
        self.mentions(name).any(|mention| !mention.defines())
    }
}

fn is_ansible_text(path: &Path) -> bool {
    let is_variables = path.parent().is_some_and(|folder| folder.to_string_lossy().contains("_vars"));
    match path.extension() {
        Some(extension) => EXTENSIONS.iter().any(|known| extension == *known) || is_variables,
        None => is_variables || is_inventory(path),
    }
}

/// Its name or its folder's is one that inventories usually have.
fn is_inventory(path: &Path) -> bool {
    let names = path.iter().rev().take(2).map(|name| name.to_string_lossy()).collect::<Vec<_>>();
    ["hosts", "inventor", "production", "staging"].iter().any(|sign| names.iter().any(|name| name.contains(sign)))
}

fn mentions_in<'t>(files: &'t [Arc<SourceFile>], word: &'t str) -> impl Iterator<Item = Mention<'t>> {
    let mention = move |file, start: usize| Mention { file, word: start..start + word.len() };
    files.iter().flat_map(move |file| find_word(&file.text, word).map(move |start| mention(file, start)))
}

/// The offsets at which `word` stands whole.
pub fn find_word<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = usize> + 't {
    let continues = |letter: char| letter.is_alphanumeric() || letter == '_';
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |start| {
        !word.is_empty() && !text[..*start].ends_with(continues) && !text[start + word.len()..].starts_with(continues)
    })
}

pub fn mentions(text: &str, word: &str) -> bool {
    text.contains(word) && find_word(text, word).next().is_some()
}

/// The texts of a task in which it may read a variable.
pub fn task_texts(task: &Task) -> Vec<&str> {
    fn collect<'v>(value: &'v Value, texts: &mut Vec<&'v str>) {
        match &value.data {
            Data::Str(text) => texts.push(text),
            Data::List(items) => items.iter().for_each(|item| collect(item, texts)),
            Data::Map(entries) => entries.values().for_each(|item| collect(item, texts)),
            _ => {}
        }
    }
    let keywords = &task.keywords;
    let lists = [
        &keywords.when,
        &keywords.environment,
        &task.templated_args,
        &task.until,
        &task.failed_when,
        &task.changed_when,
    ];
    let fields = lists.into_iter().flatten().chain([&task.args]).chain(task.repeat.iter().map(|repeat| &repeat.source));
    let fields = fields.chain(keywords.single.iter().map(|(_, field)| field)).map(|field| &field.value);
    let variables = keywords.vars.iter().flat_map(|vars| vars.names.values()).map(|definition| &definition.value);
    let mut texts = Vec::new();
    fields.chain(variables).for_each(|value| collect(value, &mut texts));
    texts
}
