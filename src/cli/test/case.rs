//! One test: a cell of a scenario, from its inputs to its result.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::shared::{Engines, Shared};
use super::store::Store;
use super::{Options, shown};
use crate::cli::invocation::work_tree;
use crate::cli::project::simulate_with_calls;
use crate::cli::{Failure, Inputs, Invocation, Project, Result, Simulation, project_files};
use crate::expect::{self, Checker, Coverage};
use crate::explain::Detail;
use crate::report::snapshot::{self, Folders};
use crate::report::test_results::{Problem, SnapshotResult, SnapshotStatus, TestResult, TestStatus};
use crate::report::why::Writer;
use crate::report::{Excerpts, HostNames};

use crate::scenario::{Checks, Claim, fits_cell};
use crate::source::{Disk, Sources};
use crate::value::secrets_are_shown;

pub struct Case {
    invocation: Invocation,
    /// From the working directory.
    pub file: String,
    cell: String,
    pub store: Store,
    has_snapshot: bool,
}

impl Case {
    /// The cells of a scenario file that `--cell` selects, or the result of a file that cannot be read.
    pub fn all_of(
        path: &Path,
        base: &Invocation,
        options: &Options,
    ) -> std::result::Result<Vec<Self>, Box<TestResult>> {
        let file = shown(path, &base.environment.directory);
        let read = || -> Result<Vec<Self>> {
            let invocation = base.with_scenario(path)?;
            let sources = Sources::new(base.environment.directory.clone(), Box::new(Disk));
            sources.allow(path);
            let scenario = project_files::read_scenario(path, None, &sources)?;
            let store = Store::new(&invocation.root, base, options.snapshots.as_deref());
            let is_selected =
                |cell: &String| base.flags.simulation.cell.as_ref().is_none_or(|wanted| fits_cell(wanted, cell));
            let case = |cell: String| {
                let mut invocation = invocation.clone();
                invocation.flags.simulation.cell = Some(cell.clone());
                Self {
                    invocation,
                    file: file.clone(),
                    cell,
                    store: store.clone(),
                    has_snapshot: scenario.checks.snapshot,
                }
            };
            Ok(scenario.cells.iter().filter(|cell| is_selected(cell)).cloned().map(case).collect())
        };
        read().map_err(|failure| {
            let mut result = TestResult { file: file.clone(), ..TestResult::default() };
            add(&mut result, TestStatus::Error, failure);
            Box::new(result)
        })
    }

    pub fn scenario(&self) -> &Path {
        self.invocation.scenario.as_deref().unwrap_or(&self.invocation.root)
    }

    pub fn snapshot_path(&self) -> Option<PathBuf> {
        self.has_snapshot.then(|| self.store.path(self.scenario(), &self.cell))
    }
}

/// Runs cases on one thread.
pub struct Runner<'a> {
    shared: &'a Shared,
    options: &'a Options,
    engines: Engines,
    pub coverage: Coverage,
}

impl<'a> Runner<'a> {
    pub fn new(shared: &'a Shared, options: &'a Options) -> Self {
        Self { shared, options, engines: Engines::default(), coverage: Coverage::default() }
    }

    pub fn run(&mut self, case: &Case) -> TestResult {
        let mut result = TestResult { file: case.file.clone(), cell: case.cell.clone(), ..TestResult::default() };
        if let Err(failure) = self.fill(case, &mut result) {
            add(&mut result, TestStatus::Error, failure);
        }
        result
    }

    /// The rules run only for a scenario that asks about them. They go by which files were read, so it shares none.
    fn simulate(&mut self, invocation: &Invocation) -> Result<(Project, Simulation)> {
        let mut inputs = self.shared.inputs(invocation)?;
        if inputs.checks.expectations.iter().any(|it| matches!(it.claim, Claim::Finding(_))) {
            return Ok(simulate_with_calls(Inputs::resolve(invocation, Box::new(Disk))?));
        }
        inputs.options.keep_calls = true;
        let (project, trace) = self.shared.trace(inputs, &mut self.engines);
        Ok((project, Simulation { trace, findings: Vec::new() }))
    }

    fn fill(&mut self, case: &Case, result: &mut TestResult) -> Result<()> {
        let (project, simulation) = self.simulate(&case.invocation)?;
        let (trace, checks) = (&simulation.trace, &project.inputs.checks);
        project.ensure_whole(trace)?;
        if let Some(failure) = pointless(&project, &simulation) {
            add(result, TestStatus::Failed, failure);
            return Ok(());
        }
        check_expectations(&project, &simulation, checks, result);
        if self.options.coverage {
            self.coverage.add(Coverage::of(&project.explainer(trace, Detail::Brief), project.sources()));
        }
        result.snapshot =
            case.snapshot_path().map(|path| self.snapshot(case, &path, &project, &simulation)).transpose()?;
        if result.snapshot.iter().any(|snapshot| snapshot.complaint().is_some()) {
            result.status = TestStatus::Failed;
        }
        Ok(())
    }

    fn snapshot(&self, case: &Case, path: &Path, project: &Project, simulation: &Simulation) -> Result<SnapshotResult> {
        let file = shown(path, &case.invocation.environment.directory);
        if secrets_are_shown() {
            return Ok(SnapshotResult { file, status: SnapshotStatus::Unchecked, diff: None });
        }
        let stored = case.store.read(path)?;
        if let Some(version) = stored.as_deref().and_then(snapshot::version_of).filter(|it| *it > snapshot::VERSION) {
            let message =
                format!("the snapshot {file} has version {version}, and this playsim reads {}", snapshot::VERSION);
            return Err(Failure::new(message, "upgrade playsim, or delete the file and run `playsim test --update`"));
        }
        let folders = folders(&case.invocation, project);
        let current = snapshot::render(&simulation.trace, &folders);
        let diff = snapshot::difference(stored.as_deref().unwrap_or_default(), &current, &folders);
        let status = match (&diff, stored) {
            (None, _) => SnapshotStatus::Matches,
            _ if self.options.update => case.store.write(path, &current).map(|()| SnapshotStatus::Written)?,
            (_, None) => SnapshotStatus::Missing,
            (_, Some(_)) => SnapshotStatus::Changed,
        };
        Ok(SnapshotResult { file, status, diff: diff.filter(|_| !self.options.update) })
    }
}

/// Why a test could pass while it shows nothing. A scenario may expect a refusal, as a finding.
fn pointless(project: &Project, Simulation { trace, .. }: &Simulation) -> Option<Failure> {
    let checks = &project.inputs.checks;
    let expects_finding =
        checks.expectations.iter().any(|it| matches!(&it.claim, Claim::Finding(claim) if claim.raised));
    let has_hosts = trace.plays.iter().any(|play| !play.hosts.is_empty());
    if expects_finding {
        None
    } else if checks.expectations.is_empty() && !checks.snapshot {
        Some(Failure::new("this scenario checks nothing", "add `expect`, or take out `snapshot: false`"))
    } else {
        let no_hosts = || Failure::new("no play has any host", "check `inventory` and `limit`");
        project.refusal(trace).or_else(|| (!has_hosts && !trace.aborted).then(no_hosts))
    }
}

fn check_expectations(project: &Project, simulation: &Simulation, checks: &Checks, result: &mut TestResult) {
    let Simulation { trace, findings } = simulation;
    let checker = Checker::new(project.run(), trace, findings);
    let misses = checks.expectations.iter().flat_map(|expectation| checker.check(expectation)).collect_vec();
    result.expectations = checks.expectations.len();
    if !misses.is_empty() {
        result.host_names = HostNames::new(&trace.inventory);
        let excerpts = Excerpts::of_run(project.sources(), project.engine.semantics(), trace);
        let writer = Writer { sources: project.sources(), names: &result.host_names };
        let problems = misses.iter().map(|miss| Problem::of_miss(miss, &excerpts, &writer));
        (result.expected_problems, result.problems) =
            problems.partition(|problem| checks.must_fail && problem.finding.rule == expect::BROKEN);
    }
    if checks.must_fail && result.expected_problems.is_empty() {
        let message = "`must_fail` is set, but no expectation is certainly broken";
        add(result, TestStatus::Failed, Failure::new(message, "if the playbook is fixed, take out `must_fail`"));
    }
    if !result.problems.is_empty() {
        result.status = TestStatus::Failed;
    }
}

fn folders(invocation: &Invocation, project: &Project) -> Folders {
    let collections = project.loader.collection_folders();
    let installed = collections.iter().map(|folder| (&**folder, "$COLLECTIONS"));
    let roles = project.inputs.config.roles_path.iter().map(|folder| (&**folder, "$ROLES"));
    let around = [(invocation.scenario_folder(), "$SCENARIO"), (work_tree(&invocation.root), "$WORK_TREE")];
    Folders::new(&invocation.root, installed.chain(roles).chain(around))
}

fn add(result: &mut TestResult, status: TestStatus, failure: Failure) {
    let finding = match failure {
        Failure::Input(finding) => *finding,
        Failure::System(error) => return add(result, status, Failure::new(error.to_string(), "check the file")),
    };
    result.problems.push(finding.into());
    result.status = result.status.max(status);
}
