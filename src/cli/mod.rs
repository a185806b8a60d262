//! The command line. Only this layer touches the environment, the terminal and the exit status.
//!
//! Every command that simulates is one file on the same pipeline:
//! [`Flags`] → [`Invocation`] → [`Inputs`] → [`Project`] → [`Simulation`] → a report.

mod baseline;
mod config;
mod diff;
mod extra_vars;
mod failure;
mod flags;
mod graph;
mod init;
mod inputs;
mod invocation;
mod manual;
mod older_version;
mod paths;
mod progress;
mod project;
mod project_files;
mod rules;
mod run;
mod test;
mod vars;
mod vault;
mod why;

use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;
use std::{fs, thread};

use clap::{CommandFactory, Parser, Subcommand};

pub use failure::{Failure, Result};
pub use flags::Flags;
pub use inputs::Inputs;
pub use invocation::{Environment, Invocation};
pub use project::{Project, Simulation};

use crate::diagnostic::{Diagnostic, Severity};
use crate::report::{HostNames, snippet};

/// What a thread that loads or simulates needs to reach the limits on nesting. Pages that are not used cost nothing.
pub const STACK_SIZE: usize = 512 << 20;

const EXIT_STATUS: &str = "Exit status: 0 nothing to report, 1 an error or warning, 2 playsim could not work.";

/// Simulates Ansible playbooks with no host contacted, and reports the tasks that would fail or be skipped by mistake
#[derive(Parser)]
#[command(name = "playsim", version, after_help = EXIT_STATUS, disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show what would run, be skipped or fail on each host, and what looks wrong
    #[command(args_override_self = true, after_help = EXIT_STATUS)]
    Run(Box<run::Run>),
    /// Explain why a task runs, is skipped, fails or is never reached
    #[command(args_override_self = true, after_help = why::EXIT_STATUS)]
    Why(Box<why::Why>),
    /// Show a host's variables: each value, where it is set, and what it overrides
    #[command(args_override_self = true, after_help = why::EXIT_STATUS)]
    Vars(Box<vars::Vars>),
    /// Check the expectations and snapshots of scenarios
    #[command(args_override_self = true, after_help = test::EXIT_STATUS)]
    Test(Box<test::Test>),
    /// Show what a change does: the tasks, arguments and findings that differ from a base
    #[command(args_override_self = true, after_help = diff::EXIT_STATUS)]
    Diff(Box<diff::Diff>),
    /// Draw the plays, roles and tasks, coloured by outcome if there is an inventory
    #[command(
        args_override_self = true,
        after_help = "Exit status: 0 drawn, 1 Ansible would refuse or stop the playbook, 2 playsim could not work."
    )]
    Graph(Box<graph::Graph>),
    /// List the rules, or explain one with a wrong and a corrected example
    Rules(rules::Rules),
    /// Write a first scenario, with stubs for the unknowns that decide the most steps
    #[command(args_override_self = true, after_help = "Exit status: 0 written, 2 playsim could not work.")]
    Init(Box<init::Init>),
    /// Print the completion script for a shell
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Print the manual page, for `man -l -`
    Man,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    Findings = 1,
    CouldNotWork = 2,
}

impl Status {
    pub fn of(findings: &[Diagnostic]) -> Self {
        let status = |finding: &Diagnostic| match finding.severity {
            _ if finding.rule == Diagnostic::LIMIT => Self::CouldNotWork,
            Severity::Error | Severity::Warning => Self::Findings,
            Severity::Note => Self::Clean,
        };
        findings.iter().map(status).max().unwrap_or(Self::Clean)
    }
}

pub fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn(|| command.execute());
    let status =
        match worker.map_err(Failure::from).and_then(|worker| worker.join().unwrap_or(Ok(Status::CouldNotWork))) {
            Ok(status) => status,
            Err(failure) => {
                let text = match &failure {
                    Failure::Input(finding) => snippet::styled(finding, &HostNames::default()),
                    Failure::System(_) => format!("error: {failure}"),
                };
                _ = writeln!(anstream::stderr(), "{text}");
                Status::CouldNotWork
            }
        };
    ExitCode::from(status as u8)
}

impl Command {
    fn execute(self) -> Result<Status> {
        let environment = Environment::of_process;
        let printed = |result: io::Result<()>| Ok(result.map(|()| Status::Clean)?);
        match self {
            Self::Run(run) => run.execute(environment()?),
            Self::Why(why) => why.execute(environment()?),
            Self::Vars(vars) => vars.execute(environment()?),
            Self::Test(test) => test.execute(environment()?),
            Self::Diff(diff) => diff.execute(environment()?),
            Self::Graph(graph) => graph.execute(environment()?),
            Self::Init(init) => init.execute(environment()?),
            Self::Rules(rules) => rules.execute().map(|()| Status::Clean),
            Self::Completions { shell } => {
                // The generator panics at a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "playsim", &mut script);
                printed(print(|out| out.write_all(&script)))
            }
            Self::Man => printed(print(|out| manual::write_manual_page(Cli::command(), out))),
        }
    }
}

/// Writes to standard output, with colours only where they are wanted. A reader that has left is no failure.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// A reader sees the old file or the new one, and never a part.
fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let permissions = fs::metadata(path).map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
    let mut draft = tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
