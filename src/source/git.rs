//! A project as it was at a git revision, read from git's objects without touching the work tree.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sha1::{Digest, Sha1};

use super::{Disk, Files, Kind};

/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

enum Entry {
    Directory(Vec<String>),
    /// A file or a link.
    Blob {
        object: String,
        kind: Kind,
    },
    /// Git has no content for it or for anything under it.
    OnDisk,
}

/// What git does not keep comes from the disk: all outside the work tree, submodules, and ignored files
/// such as installed roles. A file that is merely untracked is part of the change, so it is missing here.
pub struct GitRevision {
    top: PathBuf,
    entries: FxHashMap<PathBuf, Entry>,
    /// `git cat-file --batch`.
    reader: Mutex<Child>,
}

impl GitRevision {
    /// `directory` is any folder in the work tree.
    pub fn open(directory: &Path, revision: &str) -> Result<Self, String> {
        let top = output(directory, &["rev-parse", "--show-toplevel"])
            .map_err(|problem| format!("cannot use git in {}: {problem}", directory.display()))?;
        let top = PathBuf::from(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)));
        let (listing, ignored) = thread::scope(|scope| {
            let others = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
            let top = &top;
            let ignored = scope.spawn(move || output(top, &others));
            (output(top, &["ls-tree", "-r", "-z", "--long", "--end-of-options", revision]), ignored.join())
        });
        let listing = listing.map_err(|problem| {
            format!("cannot read the revision `{revision}`: {problem}; a shallow clone may lack it")
        })?;
        let ignored = ignored.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        let reader = git(&top)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let reader = Mutex::new(reader.map_err(|error| error.to_string())?);
        let entries = FxHashMap::from_iter([(top.clone(), Entry::Directory(Vec::new()))]);
        let mut tree = Self { top, entries, reader };
        for (path, entry) in listing.split(|byte| *byte == 0).filter_map(listed_entry) {
            tree.insert(&tree.top.join(path), entry);
        }
        for path in ignored.split(|byte| *byte == 0) {
            tree.insert(&tree.top.join(OsStr::from_bytes(path)), Entry::OnDisk);
        }
        Ok(tree)
    }

    /// Takes an input such as an inventory from the disk if the revision lacks it, with any folder made for it.
    pub fn borrow_from_disk(&mut self, path: &Path) {
        let Ok(real) = Disk.real_path(path) else { return };
        let missing = real.ancestors().take_while(|part| part.starts_with(&self.top) && self.kind(part).is_none());
        if let Some(first) = missing.last().filter(|_| self.real_path(path).is_err()) {
            self.insert(first, Entry::OnDisk);
        }
    }

    /// Makes the directories above it too. What is there already stays.
    fn insert(&mut self, path: &Path, entry: Entry) {
        let mut entry = entry;
        let mut child: Option<String> = None;
        for part in path.ancestors() {
            let is_new = !self.entries.contains_key(part);
            let held =
                self.entries.entry(part.into()).or_insert(std::mem::replace(&mut entry, Entry::Directory(Vec::new())));
            if let Entry::Directory(names) = held {
                names.extend(child);
            }
            if !is_new {
                return;
            }
            child = part.file_name().map(|name| name.to_string_lossy().into());
        }
    }

    fn entry(&self, path: &Path) -> Option<&Entry> {
        let nearest = || path.ancestors().find_map(|part| self.entries.get(part));
        self.entries.get(path).or_else(|| matches!(nearest(), None | Some(Entry::OnDisk)).then_some(&Entry::OnDisk))
    }

    fn blob(&self, object: &str) -> io::Result<Vec<u8>> {
        let mut reader = self.reader.lock();
        let Child { stdin: Some(requests), stdout: Some(replies), .. } = &mut *reader else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        requests.write_all(format!("{object}\n").as_bytes())?;
        // Git sends nothing but this reply, so the buffer is empty again when it is dropped.
        let (mut replies, mut header) = (BufReader::new(replies), String::new());
        replies.read_line(&mut header)?;
        let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<usize>().ok());
        let mut bytes = vec![0; size.ok_or_else(|| io::Error::other("this clone lacks its content"))? + "\n".len()];
        replies.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }

    fn follow(&self, mut real: PathBuf, path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        for component in path.components() {
            if component == Component::ParentDir {
                real.pop();
                continue;
            }
            let next = real.join(component);
            real = match self.kind(&next) {
                Some(Kind::Link) if *links < MOST_LINKS => {
                    *links += 1;
                    self.follow(real, &self.link_target(&next)?, links)?
                }
                Some(Kind::Link) | None => return Err(io::ErrorKind::NotFound.into()),
                Some(_) => next.components().collect(),
            };
        }
        Ok(real)
    }

    fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        match self.entry(link) {
            Some(Entry::Blob { object, .. }) => Ok(OsStr::from_bytes(&self.blob(object)?).into()),
            _ => std::fs::read_link(link),
        }
    }
}

impl Files for GitRevision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.entry(path).ok_or(io::ErrorKind::NotFound)? {
            Entry::Blob { object, kind } => unchanged(path, object, *kind).map_or_else(|| self.blob(object), Ok),
            Entry::Directory(_) => Err(io::ErrorKind::IsADirectory.into()),
            Entry::OnDisk => Disk.read(path),
        }
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        match self.entry(path)? {
            Entry::Blob { kind, .. } => Some(*kind),
            Entry::Directory(_) => Some(Kind::Directory),
            Entry::OnDisk => Disk.kind(path),
        }
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<String>> {
        match self.entry(directory).ok_or(io::ErrorKind::NotFound)? {
            Entry::Blob { .. } => Err(io::ErrorKind::NotADirectory.into()),
            Entry::Directory(names) => Ok(names.clone()),
            Entry::OnDisk => Disk.list(directory),
        }
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.follow(PathBuf::new(), path, &mut 0)
    }
}

impl Drop for GitRevision {
    fn drop(&mut self) {
        // Waiting closes git's input, which ends it.
        _ = self.reader.get_mut().wait();
    }
}

/// The file in the work tree, if it is that very object. Most are, and asking git takes a round trip for each.
fn unchanged(path: &Path, object: &str, kind: Kind) -> Option<Vec<u8>> {
    let bytes = (Disk.kind(path)? == kind).then(|| Disk.read(path))?.ok()?;
    let hash = Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(&bytes).finalize();
    (hex::encode(hash) == object).then_some(bytes)
}

/// A record of `ls-tree --long`: mode, type, object and size, a tab, and the path.
fn listed_entry(record: &[u8]) -> Option<(&OsStr, Entry)> {
    let (fields, path) = record.splitn(2, |byte| *byte == b'\t').collect_tuple()?;
    let (mode, _, object, size) = std::str::from_utf8(fields).ok()?.split_whitespace().collect_tuple()?;
    let path = OsStr::from_bytes(path);
    let kind = match mode {
        _ if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) => return None,
        "160000" => return Some((path, Entry::OnDisk)),
        "120000" => Kind::Link,
        _ => Kind::File { size: size.parse().unwrap_or(0), executable: mode == "100755" },
    };
    Some((path, Entry::Blob { object: object.into(), kind }))
}

/// These commands run no hook or filter. That leaves a file monitor and a partial clone's fetch, both turned off.
fn git(directory: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(directory).args(["-c", "core.fsmonitor=", "--no-pager"]);
    command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")]);
    command
}

fn output(directory: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let output = git(directory).args(arguments).output().map_err(|error| format!("git does not start: {error}"))?;
    let complaint = || String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned();
    if output.status.success() { Ok(output.stdout) } else { Err(complaint()) }
}
