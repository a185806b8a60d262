//! The project's own filters, tests and lookups, which are Python.
//!
//! They are found by reading their files. None is run unless [`Plugins::allow_running`] was called,
//! and whatever keeps one from running gives an unknown and a note, never a failure.

mod conversation;
mod index;
mod wire;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use parking_lot::Mutex;

use self::conversation::{Conversation, Request, Trouble};
use self::index::Index;
use self::worker::Worker;
use crate::source::Sources;
use crate::template::{Arguments, Context, PluginKind};
use crate::value::{CauseKind, Result, Unknown, Value};

/// Where collections are installed, which the loader knows.
pub trait Collections: Send + Sync {
    /// The folder of a collection such as `community.general`.
    fn find(&self, name: &str) -> Option<PathBuf>;
    /// The folders that hold an `ansible_collections` folder.
    fn search_path(&self) -> Vec<PathBuf>;
}

pub struct Plugins {
    index: Index,
    worker: OnceLock<Worker>,
    notes: Mutex<IndexSet<String>>,
}

impl Plugins {
    pub fn new(sources: Arc<Sources>, collections: Arc<dyn Collections>) -> Self {
        Self { index: Index::new(sources, collections), worker: OnceLock::new(), notes: Mutex::default() }
    }

    /// A folder such as `filter_plugins`.
    pub fn add_folder(&self, kind: PluginKind, folder: &Path) {
        self.index.add_folder(kind, folder);
    }

    /// Lets plugins run in this Python, which starts when the first one is called.
    pub fn allow_running(&self, interpreter: PathBuf) {
        self.worker.get_or_init(|| Worker::new(interpreter));
    }

    /// Whether Ansible may find a plugin of this name.
    pub fn has(&self, kind: PluginKind, name: &str) -> bool {
        self.index.files(kind, name).is_none_or(|files| !files.is_empty())
    }

    /// Whether a plugin of the project certainly has this name, which Ansible has too. The project's wins.
    pub fn replaces_builtin(&self, kind: PluginKind, name: &str) -> bool {
        self.index.replaces_builtin(kind, name)
    }

    /// Whether this full name's collection is missing from the search path.
    /// Those of `ansible` and `community` may still come with Ansible itself.
    pub fn lacks_collection(&self, name: &str) -> bool {
        let [namespace, collection, _, ..] = name.split('.').collect::<Vec<_>>()[..] else { return false };
        !matches!(namespace, "ansible" | "community")
            && self.index.collections.find(&format!("{namespace}.{collection}")).is_none()
    }

    /// Nothing, unless the plugin is on disk and may be run. The input of a filter or test is the first argument.
    pub fn call(
        &self,
        kind: PluginKind,
        name: &str,
        context: &dyn Context,
        arguments: &Arguments,
    ) -> Option<Result<Value>> {
        let worker = self.worker.get()?;
        let files = self.index.files(kind, name).filter(|files| !files.is_empty())?;
        // The lookups of installed collections mostly ask some service, and are not the project's own.
        if kind == PluginKind::Lookup && name.contains('.') && !files[0].starts_with(context.sources().root()) {
            return None;
        }
        let request =
            Request { kind, name, files: &files, collections: self.index.collections.search_path(), arguments };
        Some(Conversation::hold(worker, context, &request).unwrap_or_else(|Trouble(reason)| {
            self.notes.lock().insert(format!("the Python plugin `{name}` was not run: {reason}"));
            Ok(Unknown::new(CauseKind::Plugin, name).into())
        }))
    }

    /// One sentence for each plugin that should have run and could not.
    pub fn notes(&self) -> Vec<String> {
        self.notes.lock().iter().cloned().collect()
    }
}
