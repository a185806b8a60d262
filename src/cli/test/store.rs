//! Snapshots on disk. This is the only place where playsim writes into a project.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::case::Case;
use super::discovery::Found;
use crate::cli::{Failure, Invocation, Result, replace_file};
use crate::report::snapshot;
use crate::report::test_results::{TestResult, TestStatus};

pub const FOLDER: &str = "snapshots";
pub const ENDING: &str = ".snap.yml";
const BEFORE_CELL: char = '@';

/// A folder whose snapshots mirror the scenarios under another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Store {
    folder: PathBuf,
    mirrored: PathBuf,
    /// The user named the folder, so it may be a link to anywhere.
    is_named: bool,
}

impl Store {
    pub fn new(root: &Path, invocation: &Invocation, named: Option<&Path>) -> Self {
        let here = &invocation.environment.directory;
        match named {
            Some(folder) => {
                Self { folder: invocation.environment.locate(here, folder), mirrored: here.clone(), is_named: true }
            }
            None => Self { folder: root.join(FOLDER), mirrored: root.into(), is_named: false },
        }
    }

    /// A scenario that lies elsewhere goes by its name alone.
    pub fn path(&self, scenario: &Path, cell: &str) -> PathBuf {
        let name = Path::new(scenario.file_name().unwrap_or_default());
        let mut path = self.folder.join(scenario.strip_prefix(&self.mirrored).unwrap_or(name)).with_extension("");
        let cell = if cell.is_empty() { String::new() } else { format!("{BEFORE_CELL}{cell}") };
        path.as_mut_os_string().push(format!("{cell}{ENDING}"));
        path
    }

    /// Nothing, if there is no such file.
    pub fn read(&self, path: &Path) -> Result<Option<String>> {
        self.refuse_links(path)?;
        match path.is_file().then(|| fs::read(path)).transpose() {
            Ok(bytes) => Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())),
            Err(error) => {
                Err(Failure::new(format!("cannot read {}: {error}", path.display()), "check its permissions"))
            }
        }
    }

    /// Whatever happens on the way, the file is either as it was or wholly new.
    pub fn write(&self, path: &Path, text: &str) -> Result<()> {
        self.refuse_links(path)?;
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .and_then(|()| replace_file(path, text))
            .map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display()), "the file is as it was"))
    }

    /// A link in a project could show any file in a diff, or have it overwritten.
    fn refuse_links(&self, path: &Path) -> Result<()> {
        let trusted = if self.is_named { &self.folder } else { &self.mirrored };
        match path.ancestors().take_while(|part| part != trusted).find(|part| part.is_symlink()) {
            Some(link) => Err(Failure::new(
                format!("{} is a link, and snapshots are not kept behind one", link.display()),
                "name their folder with `--snapshots`",
            )),
            None => Ok(()),
        }
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = WalkDir::new(&self.folder).follow_root_links(self.is_named).sort_by_file_name().into_iter();
        let files = entries.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
        files.filter(|path| path.to_string_lossy().ends_with(ENDING))
    }

    /// The files that could be the scenario of a snapshot. Its name may have an `@` of its own.
    fn scenarios_of(&self, snapshot: &Path) -> Vec<PathBuf> {
        let name = snapshot.strip_prefix(&self.folder).unwrap_or(snapshot).to_string_lossy();
        let whole = name.strip_suffix(ENDING).unwrap_or(&name);
        let stems = [whole].into_iter().chain(whole.rsplit_once(BEFORE_CELL).map(|(stem, _)| stem));
        let names =
            stems.cartesian_product([".yml", ".yaml", ".json", ""]).map(|(stem, ending)| format!("{stem}{ending}"));
        names.map(|name| self.mirrored.join(name)).filter(|path| path.is_file()).collect()
    }
}

/// The snapshots whose scenario is gone, or ran in full and no longer has them. `results` are those of `cases`.
pub fn stale(
    cases: &[Case],
    results: &[TestResult],
    found: &Found,
    invocation: &Invocation,
    named: Option<&Path>,
) -> Vec<PathBuf> {
    let beside_roots = found.snapshot_folders.iter().filter_map(|folder| folder.parent());
    let stores =
        cases.iter().map(|case| case.store.clone()).chain(beside_roots.map(|root| Store::new(root, invocation, named)));
    let in_use: rustc_hash::FxHashSet<_> = cases.iter().filter_map(Case::snapshot_path).collect();
    let is_whole = invocation.flags.simulation.cell.is_none();
    let ran = cases.iter().zip(results).filter(|(_, result)| is_whole && result.status != TestStatus::Error);
    let ran: rustc_hash::FxHashSet<_> = ran.map(|(case, _)| case.scenario()).collect();
    let mut stale = Vec::new();
    for store in stores.unique() {
        // Of scenarios that lie elsewhere, nothing tells which still exist.
        let is_mirror = cases.iter().all(|case| case.store != store || case.scenario().starts_with(&store.mirrored));
        let is_orphan = |path: &PathBuf| store.scenarios_of(path).iter().all(|scenario| ran.contains(&**scenario));
        let is_snapshot =
            |path: &PathBuf| fs::read_to_string(path).is_ok_and(|text| snapshot::version_of(&text).is_some());
        stale.extend(
            store.files().filter(|path| is_mirror && !in_use.contains(path) && is_orphan(path) && is_snapshot(path)),
        );
    }
    stale.into_iter().unique().collect()
}
