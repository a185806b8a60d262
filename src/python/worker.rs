//! The Python process, and the lines that pass to and from it.

use std::cell::RefCell;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use tempfile::TempDir;

/// The program's files. They are written to a scratch folder, so that no file of the project is on Python's path.
const PROGRAM: [(&str, &str); 4] = [
    ("worker.py", include_str!("worker.py")),
    ("playsim_stand_ins.py", include_str!("playsim_stand_ins.py")),
    ("playsim_wire.py", include_str!("playsim_wire.py")),
    ("playsim_unknowns.py", include_str!("playsim_unknowns.py")),
];

pub(super) struct Worker {
    pub interpreter: PathBuf,
    /// A plugin reads variables, whose templates may call plugins in turn.
    state: ReentrantMutex<RefCell<State>>,
}

#[derive(Default)]
pub(super) struct State {
    pub process: Option<Process>,
    /// The plugins that took the process down, each with how, so that it happens only once.
    pub given_up: FxHashMap<String, String>,
    /// How many processes have been started.
    pub generation: usize,
}

impl Worker {
    pub fn new(interpreter: PathBuf) -> Self {
        Self { interpreter, state: ReentrantMutex::default() }
    }

    pub fn lock(&self) -> ReentrantMutexGuard<'_, RefCell<State>> {
        self.state.lock()
    }
}

pub(super) struct Process {
    child: Child,
    channel: BufReader<UnixStream>,
    /// The fingerprints of the large values that it has.
    pub kept: FxHashSet<u64>,
    _scratch: TempDir,
}

impl Process {
    pub fn start(interpreter: &Path, root: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let scratch = TempDir::new()?;
        PROGRAM.iter().try_for_each(|(name, text)| fs::write(scratch.path().join(name), text))?;
        let is_bare_name = interpreter.components().count() == 1;
        let child = Command::new(if is_bare_name { interpreter.into() } else { std::path::absolute(interpreter)? })
            .arg("-B")
            .arg(scratch.path().join(PROGRAM[0].0))
            .current_dir(root)
            .env("ANSIBLE_LOCAL_TEMP", scratch.path())
            .env("ANSIBLE_LOG_PATH", scratch.path().join("log"))
            .env_remove("PYTHONSAFEPATH")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { child, channel: BufReader::new(ours), kept: FxHashSet::default(), _scratch: scratch })
    }

    /// Sends a line and reads the next, of at most `longest` bytes. The wait is taken from `time_left`.
    pub fn exchange(&mut self, message: &Json, time_left: &mut Duration, longest: usize) -> io::Result<Json> {
        let (started, patience) = (Instant::now(), Some(*time_left).filter(|left| !left.is_zero()));
        let stream = self.channel.get_mut();
        stream.set_write_timeout(Some(patience.ok_or(io::ErrorKind::WouldBlock)?))?;
        stream.set_read_timeout(patience)?;
        stream.write_all(format!("{message}\n").as_bytes())?;
        let mut line = String::new();
        self.channel.by_ref().take(longest as u64).read_line(&mut line)?;
        *time_left = time_left.saturating_sub(started.elapsed());
        serde_json::from_str(&line).map_err(|_| io::ErrorKind::UnexpectedEof.into())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
