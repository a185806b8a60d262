use std::path::{Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::fence::Fence;
use super::vault::Envelope;
use super::{FileId, Files, Kind, Span, VaultPassword, is_vault};

#[derive(Debug, Default)]
pub struct SourceFile {
    pub id: FileId,
    pub path: PathBuf,
    /// The path relative to the root, as reports show it.
    pub name: String,
    pub text: ArcStr,
    /// The text came out of a vault: no excerpt of it may be shown.
    pub secret: bool,
    /// Where the first byte that is not UTF-8 stood. The text has a replacement character for it.
    pub bad_byte: Option<usize>,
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
    /// As `Locked`, where Ansible is known to have no other password either.
    #[error("it is encrypted, and no vault password opens it")]
    Undecryptable,
    #[error("it is larger than {0} bytes; raise the limit with `--max file-size=N`")]
    TooLarge(u64),
    #[error("{0}")]
    Unreadable(String),
}

/// The files of one project, each read once, and the fence around what a playbook may read.
pub struct Sources {
    root: PathBuf,
    fence: Fence,
    largest_file: u64,
    passwords: Vec<VaultPassword>,
    has_all_passwords: bool,
    by_path: Mutex<FxHashMap<PathBuf, Arc<SourceFile>>>,
    by_id: Mutex<Vec<Arc<SourceFile>>>,
    with_duplicate_keys: Mutex<Vec<FileId>>,
}

impl Sources {
    /// `root` is absolute, and readable from the start.
    pub fn new(root: PathBuf, files: Box<dyn Files>) -> Self {
        let fence = Fence::new(files);
        fence.allow(&root);
        Self {
            root,
            fence,
            largest_file: u64::MAX,
            passwords: Vec::new(),
            has_all_passwords: false,
            by_path: Mutex::default(),
            by_id: Mutex::new(vec![Arc::default()]),
            with_duplicate_keys: Mutex::default(),
        }
    }

    #[must_use]
    pub fn with_size_limit(self, bytes: usize) -> Self {
        Self { largest_file: bytes as u64, ..self }
    }

    #[must_use]
    pub fn with_vault_passwords(self, passwords: Vec<VaultPassword>) -> Self {
        Self { passwords, ..self }
    }

    /// If a real run has no further password, a vault that stays locked is an error instead of an unknown.
    #[must_use]
    pub fn having_all_passwords(self, has_all_passwords: bool) -> Self {
        Self { has_all_passwords, ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Lets playbooks read this file or folder.
    pub fn allow(&self, path: &Path) {
        self.fence.allow(path);
    }

    pub fn probe(&self, path: &Path) -> Presence {
        let target = self.fence.target(path);
        match target.kind {
            _ if !self.fence.admits(&target) => Presence::Outside,
            Some(Kind::File { .. }) => Presence::File,
            Some(Kind::Directory) => Presence::Directory,
            Some(Kind::Link) | None => Presence::Missing,
        }
    }

    pub fn is_executable(&self, path: &Path) -> bool {
        let target = self.fence.target(path);
        self.fence.admits(&target) && matches!(target.kind, Some(Kind::File { executable: true, .. }))
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let target = self.fence.target(path);
        target.kind.map(|_| target.real.to_path_buf())
    }

    /// Whether the last part of the path is a symbolic link, broken or not.
    pub fn is_link(&self, path: &Path) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
        match self.real_path(path) {
            Some(real) => self.real_path(folder).is_some_and(|folder| folder.join(name) != real),
            None => self.list(folder).iter().any(|entry| name == entry.as_str()),
        }
    }

    /// The sorted names in a directory; none if it cannot be read.
    pub fn list(&self, directory: &Path) -> Vec<String> {
        let mut names = match self.probe(directory) {
            Presence::Directory => self.fence.files.list(&self.fence.target(directory).real).unwrap_or_default(),
            _ => Vec::new(),
        };
        names.sort();
        names
    }

    /// The text of a file, decrypted if it is a vault.
    pub fn read(&self, path: &Path) -> Result<Arc<SourceFile>, ReadError> {
        if let Some(file) = self.by_path.lock().get(path) {
            return Ok(file.clone());
        }
        let bytes = self.read_bytes(path)?;
        let secret = is_vault(&bytes);
        let bytes = if secret { self.open(&String::from_utf8_lossy(&bytes))? } else { bytes };
        let text = String::from_utf8_lossy(&bytes).into();
        let bad_byte = str::from_utf8(&bytes).err().map(|error| error.valid_up_to());
        let name = self.relative(path);
        let file =
            self.register(SourceFile { path: path.into(), name, text, secret, bad_byte, ..SourceFile::default() });
        Ok(self.by_path.lock().entry(path.into()).or_insert(file).clone())
    }

    /// The text in a vault's envelope.
    pub fn decrypt(&self, envelope: &str) -> Result<String, ReadError> {
        Ok(String::from_utf8_lossy(&self.open(envelope)?).into_owned())
    }

    fn open(&self, envelope: &str) -> Result<Vec<u8>, ReadError> {
        let bytes = Envelope::parse(envelope).and_then(|envelope| envelope.open(&self.passwords));
        bytes.ok_or(if self.has_all_passwords { ReadError::Undecryptable } else { ReadError::Locked })
    }

    fn read_bytes(&self, path: &Path) -> Result<Vec<u8>, ReadError> {
        let target = self.fence.target(path);
        match target.kind {
            _ if !self.fence.admits(&target) => Err(ReadError::Outside),
            None => Err(ReadError::Missing),
            Some(Kind::File { size, .. }) if size > self.largest_file => Err(ReadError::TooLarge(self.largest_file)),
            Some(_) => self.fence.files.read(&target.real).map_err(|error| ReadError::Unreadable(error.to_string())),
        }
    }

    /// Remembers a file, so that a rule about duplicate keys need not parse the others again.
    pub fn note_duplicate_keys(&self, file: FileId) {
        self.with_duplicate_keys.lock().push(file);
    }

    pub fn files_with_duplicate_keys(&self) -> Vec<Arc<SourceFile>> {
        let mut files: Vec<_> = self.with_duplicate_keys.lock().iter().map(|id| self.get(*id)).collect();
        files.sort_by(|left, right| left.name.cmp(&right.name));
        files.dedup_by(|left, right| left.name == right.name);
        files
    }

    /// Gives a place to text that is in no file, such as the value of `-e`.
    pub fn add(&self, name: &str, text: &str) -> Arc<SourceFile> {
        self.register(SourceFile {
            path: self.root.join(name),
            name: name.into(),
            text: text.into(),
            ..SourceFile::default()
        })
    }

    /// Every file read so far, in order of name.
    pub fn all_read(&self) -> Vec<Arc<SourceFile>> {
        let mut files: Vec<_> = self.by_path.lock().values().cloned().collect();
        files.sort_by(|left, right| left.name.cmp(&right.name));
        files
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

    fn register(&self, file: SourceFile) -> Arc<SourceFile> {
        let mut by_id = self.by_id.lock();
        let file = Arc::new(SourceFile { id: FileId(by_id.len() as u32), ..file });
        by_id.push(file.clone());
        file
    }
}
