//! The results of `playsim test`: for a person, as JSON, and as JUnit XML.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::junit::{self, TestCase};
use super::style::{BOLD, CYAN, GREEN, RED, diff_line};
use super::why::{self, Writer};
use super::{Excerpts, Finding, HostNames, printable, snippet, write_json};
use crate::expect::{Miss, Reach, Uncovered};

const VERSION: u32 = 1;
/// Of a snapshot's diff, a person is shown this many lines.
const LONGEST_DIFF: usize = 200;

#[derive(Default, Serialize)]
pub struct Results {
    pub tests: Vec<TestResult>,
    /// Snapshots that belong to no test.
    pub stale: Vec<String>,
    /// Whether those were deleted.
    pub pruned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<CoverageResult>,
}

#[derive(Serialize)]
pub struct CoverageResult {
    pub tasks: usize,
    pub uncovered: Vec<Uncovered>,
}

/// One cell of one scenario.
#[derive(Default, Serialize)]
pub struct TestResult {
    /// From the working directory, as is the snapshot's.
    pub file: String,
    /// Empty without a matrix.
    pub cell: String,
    pub status: TestStatus,
    /// How many were checked.
    pub expectations: usize,
    pub problems: Vec<Problem>,
    /// What `must_fail` asks for.
    pub expected_problems: Vec<Problem>,
    pub snapshot: Option<SnapshotResult>,
    #[serde(skip)]
    pub host_names: HostNames,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TestStatus {
    #[default]
    Passed,
    Failed,
    /// playsim could not run it.
    Error,
}

#[derive(Serialize)]
pub struct Problem {
    #[serde(flatten)]
    pub finding: Finding,
    /// What `playsim why` says of the task, or the parts of a condition.
    pub why: Option<String>,
}

#[derive(Serialize)]
pub struct SnapshotResult {
    pub file: String,
    pub status: SnapshotStatus,
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SnapshotStatus {
    Matches,
    Written,
    Missing,
    Changed,
    /// Under `--show-secrets`, which would put them in it.
    Unchecked,
}

impl Problem {
    pub fn of_miss(miss: &Miss, excerpts: &Excerpts, writer: &Writer) -> Self {
        let account = |account: &crate::explain::Account| {
            let place = writer.place(account.span).map(|place| format!(" ({place})")).unwrap_or_default();
            format!("{}\n{}", printable(&format!("{}{place}", account.name)), indented(&why::short(account, writer)))
        };
        let condition = miss.condition.iter().map(|condition| why::plain(&[writer.part(&condition.tree)]));
        let why = miss.accounts.iter().map(account).chain(condition).join("\n");
        Self { finding: Finding::new(&miss.diagnostic, excerpts), why: Some(why).filter(|why| !why.is_empty()) }
    }
}

impl From<Finding> for Problem {
    fn from(finding: Finding) -> Self {
        Self { finding, why: None }
    }
}

impl SnapshotResult {
    /// One line, if it fails its test.
    pub fn complaint(&self) -> Option<String> {
        match self.status {
            SnapshotStatus::Missing => Some(format!("the snapshot {} is missing", self.file)),
            SnapshotStatus::Changed => Some(format!("the run differs from the snapshot {}", self.file)),
            SnapshotStatus::Matches | SnapshotStatus::Written | SnapshotStatus::Unchecked => None,
        }
    }
}

impl TestResult {
    fn name(&self) -> String {
        printable(&if self.cell.is_empty() { self.file.clone() } else { format!("{} [{}]", self.file, self.cell) })
    }

    fn remark(&self) -> String {
        let snapshot = self.snapshot.as_ref().and_then(|snapshot| match snapshot.status {
            SnapshotStatus::Written => Some("snapshot written"),
            SnapshotStatus::Unchecked => Some("snapshot not checked"),
            _ => None,
        });
        let must_fail = (!self.expected_problems.is_empty()).then_some("breaks an expectation, as it must");
        let remarks = must_fail.into_iter().chain(snapshot).join("; ");
        if remarks.is_empty() { remarks } else { format!(" ({remarks})") }
    }

    /// Everything that is wrong, with colours.
    fn details(&self) -> String {
        let problems = self.problems.iter().map(|problem| {
            let why = problem.why.as_ref().map(|why| format!("\n{BOLD}why{BOLD:#}: {}", indented(why).trim_start()));
            format!("{}{}", snippet::styled(&problem.finding, &self.host_names), why.unwrap_or_default())
        });
        let snapshot = self.snapshot.iter().filter_map(|snapshot| {
            let (complaint, diff) = (printable(&snapshot.complaint()?), styled_diff(snapshot.diff.as_deref()?));
            let help = "if this is meant, run `playsim test --update` and commit the file";
            Some(format!("{RED}{BOLD}error{BOLD:#}{BOLD}: {complaint}{BOLD:#}\n{diff}\n{CYAN}help{CYAN:#}: {help}"))
        });
        problems.chain(snapshot).join("\n\n")
    }
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("  {line}")).join("\n")
}

fn styled_diff(diff: &str) -> String {
    let more = diff.lines().count().checked_sub(LONGEST_DIFF).filter(|more| *more > 0);
    let more = more.map(|more| format!("… and {more} more lines, which `--format json` has"));
    diff.lines().take(LONGEST_DIFF).map(diff_line).chain(more).join("\n")
}

impl Results {
    fn count(&self, status: TestStatus) -> usize {
        self.tests.iter().filter(|test| test.status == status).count()
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        for test in &self.tests {
            let (style, word) = match test.status {
                TestStatus::Passed => (GREEN, "ok"),
                TestStatus::Failed => (RED, "FAILED"),
                TestStatus::Error => (RED, "ERROR"),
            };
            writeln!(out, "test {} ... {style}{word}{style:#}{}", test.name(), test.remark())?;
        }
        for test in self.tests.iter().filter(|test| test.status != TestStatus::Passed) {
            writeln!(out, "\n{BOLD}---- {} ----{BOLD:#}\n{}", test.name(), test.details())?;
        }
        if !self.stale.is_empty() {
            let fate = if self.pruned { "are deleted" } else { "can be deleted with `--prune`" };
            writeln!(out, "\nThese stale snapshots belong to no test, and {fate}:")?;
            self.stale.iter().try_for_each(|file| writeln!(out, "  {}", printable(file)))?;
        }
        self.coverage.iter().try_for_each(|coverage| coverage.write(out))?;
        if self.tests.is_empty() {
            let help = "a scenario is a YAML file with `playbook` or `role`, and `playsim init` writes one";
            return writeln!(out, "{RED}No tests are found{RED:#}: {help}.");
        }
        let (passed, failed, errors) =
            (self.count(TestStatus::Passed), self.count(TestStatus::Failed), self.count(TestStatus::Error));
        let (style, word) = if passed == self.tests.len() { (GREEN, "ok") } else { (RED, "FAILED") };
        let errors = if errors > 0 { format!(", {errors} could not run") } else { String::new() };
        writeln!(out, "\ntest result: {style}{word}{style:#}. {passed} passed, {failed} failed{errors}")
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Document<'a> {
            version: u32,
            passed: usize,
            failed: usize,
            errors: usize,
            #[serde(flatten)]
            results: &'a Results,
        }
        let [passed, failed, errors] =
            [TestStatus::Passed, TestStatus::Failed, TestStatus::Error].map(|status| self.count(status));
        write_json(&Document { version: VERSION, passed, failed, errors, results: self }, out)
    }

    pub fn write_junit(&self, out: &mut dyn Write) -> io::Result<()> {
        let cases = self.tests.iter().map(|test| {
            let first = test.problems.first().map(|problem| problem.finding.message.clone());
            TestCase {
                class: test.file.clone(),
                name: test.name(),
                failure: first.or_else(|| test.snapshot.as_ref()?.complaint()),
                details: anstream::adapter::strip_str(&test.details()).to_string(),
            }
        });
        let none = self.tests.is_empty().then(|| TestCase {
            class: "playsim".into(),
            name: "finding scenarios".into(),
            failure: Some("no tests are found".into()),
            ..TestCase::default()
        });
        junit::write_suite("playsim test", &cases.chain(none).collect_vec(), out)
    }
}

impl CoverageResult {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (covered, rest) = (
            self.tasks - self.uncovered.len(),
            if self.uncovered.is_empty() { "." } else { ". No scenario runs these:" },
        );
        writeln!(out, "\n{BOLD}Coverage: {covered} of {} tasks{rest}{BOLD:#}", self.tasks)?;
        self.uncovered.iter().try_for_each(|Uncovered { file, line, name, reach }| {
            let doubt = if *reach == Reach::Maybe { " (only maybe)" } else { "" };
            writeln!(out, "  {}", printable(&format!("{file}:{line}  {name}{doubt}")))
        })
    }
}
