//! `playsim run`.

use clap::{Args, ValueEnum};

use super::baseline::BaselineFlags;
use super::{Environment, Flags, Inputs, Invocation, Project, Result, Status, older_version, print, progress};
use crate::explain::Detail;
use crate::report::{github, html, json, junit, markdown, sarif, text, trace};
use crate::source::Disk;

const MOST_REQUESTS: usize = 5;

#[derive(Args)]
pub struct Run {
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    baseline: BaselineFlags,

    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Findings and a recap, for a person
    #[default]
    Text,
    /// Findings and a recap, as one object
    Json,
    /// A line of JSON for each host and task, with rendered arguments
    Trace,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, with a test case for each finding
    Junit,
    /// Annotations for GitHub Actions
    Github,
    /// A comment for a pull request
    Markdown,
    /// One page with findings, a grid of tasks and hosts, and each cell's explanation
    Html,
}

impl Run {
    pub fn execute(self, environment: Environment) -> Result<Status> {
        let invocation = Invocation::new(self.flags, environment)?;
        let mut inputs = Inputs::resolve(&invocation, Box::new(Disk))?;
        inputs.options.keep_calls = self.format == Format::Trace;
        let project = progress::during("Loading", || Project::load(inputs));
        let mut simulation = progress::during("Simulating", || project.simulate_once());
        older_version::offer(&project, &mut simulation);
        self.baseline.apply(&invocation, &mut simulation.findings, project.sources())?;

        let mut report = project.report(&simulation);
        if matches!(self.format, Format::Text | Format::Json) {
            report.supply = project.requests(&simulation.trace, MOST_REQUESTS);
        }
        report.root_in_repository = invocation.root_in_repository();
        print(|out| match self.format {
            Format::Text if invocation.flags.ansible.verbose > 0 => {
                text::write_tasks(&simulation.trace, project.sources(), &report.host_names, out)?;
                text::write(&report, out)
            }
            Format::Text => text::write(&report, out),
            Format::Json => json::write(&report, out),
            Format::Trace => trace::write(&simulation.trace, project.sources(), out),
            Format::Sarif => sarif::write(&report, out),
            Format::Junit => junit::write(&report, out),
            Format::Github => github::write(&report, out),
            Format::Markdown => markdown::write(&report, out),
            Format::Html => {
                html::write(&report, &project.explainer(&simulation.trace, Detail::Brief), project.sources(), out)
            }
        })?;
        let status = Status::of(&simulation.findings);
        // The process ends here, and freeing a large run piece by piece would only delay that.
        std::mem::forget((simulation, project));
        Ok(status)
    }
}
