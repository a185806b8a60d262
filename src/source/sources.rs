use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{FileId, Files, Kind, Span};

#[derive(Debug, Default)]
pub struct SourceFile {
    pub id: FileId,
    pub path: PathBuf,
    /// The path relative to the root, as reports show it.
    pub name: String,
    pub text: ArcStr,
    /// The text came out of a vault: no excerpt of it may be shown.
    pub secret: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    File,
    Directory,
    Missing,
    /// Beyond what a playbook may read, so that even its existence is unknown.
    Outside,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ReadError {
    #[error("no such file")]
    Missing,
    #[error("it lies outside the project")]
    Outside,
    #[error("it is encrypted, and no vault password opens it")]
    Locked,
    #[error("it is larger than {0} bytes")]
    TooLarge(u64),
    #[error("{0}")]
    Unreadable(String),
}

/// The files of one project, each read once, and the fence around what a playbook may read.
pub struct Sources {
    root: PathBuf,
    files: Box<dyn Files>,
    readable: Mutex<Vec<PathBuf>>,
    by_path: Mutex<FxHashMap<PathBuf, Arc<SourceFile>>>,
    by_id: Mutex<Vec<Arc<SourceFile>>>,
}

impl Sources {
    /// `root` is absolute, and readable from the start.
    pub fn new(root: PathBuf, files: Box<dyn Files>) -> Self {
        let by_id = Mutex::new(vec![Arc::default()]);
        let sources = Self { root, files, readable: Mutex::default(), by_path: Mutex::default(), by_id };
        sources.allow(&sources.root);
        sources
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Lets playbooks read this file or folder.
    pub fn allow(&self, path: &Path) {
        self.readable.lock().extend(self.files.real_path(path));
    }

    pub fn probe(&self, path: &Path) -> Presence {
        let real = path.ancestors().find_map(|part| self.files.real_path(part).ok()).unwrap_or_default();
        if real.iter().any(|part| part == ".git") || !self.readable.lock().iter().any(|open| real.starts_with(open)) {
            return Presence::Outside;
        }
        match self.files.kind(path) {
            Some(Kind::File { .. }) => Presence::File,
            Some(Kind::Directory) => Presence::Directory,
            None => Presence::Missing,
        }
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.files.real_path(path).ok()
    }

    /// The sorted names in a directory; none if it cannot be read.
    pub fn list(&self, directory: &Path) -> Vec<String> {
        let mut names = match self.probe(directory) {
            Presence::Directory => self.files.list(directory).unwrap_or_default(),
            _ => Vec::new(),
        };
        names.sort();
        names
    }

    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, ReadError> {
        if let Some(file) = self.by_path.lock().get(path) {
            return Ok(file.clone());
        }
        let bytes = match self.probe(path) {
            Presence::Outside => return Err(ReadError::Outside),
            Presence::Missing => return Err(ReadError::Missing),
            _ => self.files.read(path).map_err(|error| ReadError::Unreadable(error.to_string()))?,
        };
        let file = self.register(path.into(), self.relative(path), String::from_utf8_lossy(&bytes).into(), false);
        Ok(self.by_path.lock().entry(path.into()).or_insert(file).clone())
    }

    /// Gives a place to text that is in no file, such as the value of `-e`.
    pub fn add(&self, name: &str, text: &str) -> Arc<SourceFile> {
        self.register(self.root.join(name), name.into(), text.into(), false)
    }

    pub fn get(&self, id: FileId) -> Arc<SourceFile> {
        self.by_id.lock()[id.0 as usize].clone()
    }

    pub fn relative(&self, path: &Path) -> String {
        let path = path_clean::clean(path);
        pathdiff::diff_paths(&path, &self.root).unwrap_or(path).to_string_lossy().into_owned()
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.get(span.file).name, span.line)
    }

    fn register(&self, path: PathBuf, name: String, text: ArcStr, secret: bool) -> Arc<SourceFile> {
        let mut by_id = self.by_id.lock();
        let file = Arc::new(SourceFile { id: FileId(by_id.len() as u32), path, name, text, secret });
        by_id.push(file.clone());
        file
    }
}
