use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File { size: u64, executable: bool },
    Directory,
    Link,
}

/// A tree of files: the disk, or a git revision. Only `real_path` is given paths that lead through links.
pub trait Files: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
    /// Does not follow a final link. `None` for what is missing, and for devices and pipes, which could block a read.
    fn kind(&self, path: &Path) -> Option<Kind>;
    /// The names in a directory, in any order.
    fn list(&self, directory: &Path) -> io::Result<Vec<String>>;
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;
}

pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        let metadata = fs::symlink_metadata(path).ok()?;
        if metadata.is_symlink() {
            return Some(Kind::Link);
        }
        if metadata.is_dir() {
            return Some(Kind::Directory);
        }
        let executable = metadata.permissions().mode() & 0o111 != 0;
        metadata.is_file().then_some(Kind::File { size: metadata.len(), executable })
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }
}
