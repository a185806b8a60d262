//! `playsim test`.

mod case;
mod discovery;
mod shared;
mod store;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use clap::{Args, ValueEnum};
use itertools::Itertools;
use parking_lot::Mutex;

use self::case::{Case, Runner};
use self::shared::Shared;
use super::{Environment, Failure, Flags, Invocation, Result, STACK_SIZE, Status, print, progress};
use crate::expect::Coverage;
use crate::report::test_results::{CoverageResult, Results, TestResult, TestStatus};

pub const EXIT_STATUS: &str =
    "Exit status: 0 every test passes, 1 one fails or there are none, 2 playsim could not work.";

#[derive(Args)]
#[command(mut_arg("playbooks", |paths| paths.value_name("PATH").value_hint(clap::ValueHint::AnyPath)
    .help("Scenario files, and folders to search for them [default: the working directory]")))]
pub struct Test {
    #[command(flatten)]
    options: Options,

    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    /// How many scenarios run at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,

    /// Delete the snapshots that belong to no test
    #[arg(long)]
    prune: bool,

    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
struct Options {
    /// Write the snapshots that are missing or changed
    #[arg(long, conflicts_with = "show_secrets")]
    update: bool,

    /// List the tasks that no scenario runs
    #[arg(long)]
    coverage: bool,

    /// Keep all snapshots in this folder, by their scenarios' paths from here [default: `snapshots` in each root]
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A line for each test, then what went wrong
    #[default]
    Text,
    /// One object, with diffs in full
    Json,
    /// JUnit XML, with a test case for each test
    Junit,
}

impl Test {
    pub fn execute(mut self, environment: Environment) -> Result<Status> {
        let paths = self.flags.playbooks.drain(..).map(PathBuf::from).chain(self.flags.simulation.scenario.take());
        let paths = paths.collect_vec();
        let invocation = Invocation::new(self.flags, environment)?;
        let found = discovery::search(&paths, &invocation)?;
        let (cases, mut unread): (Vec<_>, Vec<_>) =
            found.scenarios.iter().map(|path| Case::all_of(path, &invocation, &self.options)).partition_result();
        let cases = cases.into_iter().flatten().collect_vec();
        refuse_shared_snapshots(&cases)?;

        let jobs = self.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
        let (mut tests, coverage) = progress::during("Testing", || run_all(&cases, &self.options, jobs))?;
        let here = &invocation.environment.directory;
        let stale = store::stale(&cases, &tests, &found, &invocation, self.options.snapshots.as_deref());
        if self.prune {
            stale.iter().try_for_each(std::fs::remove_file)?;
        }
        tests.extend(unread.drain(..).map(|result| *result));
        tests.sort_by(|left, right| left.file.cmp(&right.file));
        let coverage = self
            .options
            .coverage
            .then(|| CoverageResult { tasks: coverage.task_count(), uncovered: coverage.uncovered(here) });
        let stale = stale.iter().map(|path| shown(path, here)).collect();
        let results = Results { tests, stale, pruned: self.prune, coverage };
        print(|out| match self.format {
            Format::Text => results.write_text(out),
            Format::Json => results.write_json(out),
            Format::Junit => results.write_junit(out),
        })?;
        Ok(match results.tests.iter().map(|test| test.status).max() {
            Some(TestStatus::Passed) => Status::Clean,
            Some(TestStatus::Failed) | None => Status::Findings,
            Some(TestStatus::Error) => Status::CouldNotWork,
        })
    }
}

/// The results are in the order of the cases, however the threads take them.
fn run_all(cases: &[Case], options: &Options, jobs: usize) -> Result<(Vec<TestResult>, Coverage)> {
    let (shared, next) = (Shared::default(), AtomicUsize::new(0));
    let (results, coverage) = (Mutex::new(Vec::new()), Mutex::new(Coverage::default()));
    let work = || {
        let mut runner = Runner::new(&shared, options);
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(case) = cases.get(index) else { break };
            let result = runner.run(case);
            results.lock().push((index, result));
        }
        coverage.lock().add(runner.coverage);
    };
    thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).map(drop);
        (0..jobs.min(cases.len())).try_for_each(spawn)
    })?;
    let results = results.into_inner().into_iter().sorted_by_key(|(index, _)| *index);
    Ok((results.map(|(_, result)| result).collect(), coverage.into_inner()))
}

fn refuse_shared_snapshots(cases: &[Case]) -> Result<()> {
    let mut with_snapshot = cases.iter().filter_map(|case| Some((case, case.snapshot_path()?)));
    match with_snapshot.by_ref().duplicates_by(|(_, path)| path.clone()).next() {
        Some((case, path)) => Err(Failure::new(
            format!("{} has the same snapshot as another scenario: {}", case.file, path.display()),
            "rename one of the two",
        )),
        None => Ok(()),
    }
}

/// A path as the user would type it in `here`.
fn shown(path: &Path, here: &Path) -> String {
    pathdiff::diff_paths(path, here).unwrap_or_else(|| path.into()).to_string_lossy().into_owned()
}
