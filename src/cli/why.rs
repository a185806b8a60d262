//! `playsim why`.

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::{Environment, Failure, Flags, Inputs, Invocation, Project, Result, Status, print, progress};
use crate::diagnostic::near_miss;
use crate::explain::{Detail, Explainer, Selector, Site};
use crate::inventory::HostId;
use crate::report::HostNames;
use crate::report::why::{self, Writer};
use crate::source::Disk;
use crate::trace::Trace;

pub const EXIT_STATUS: &str = "Exit status: 0 answered, 2 no such task or host, or playsim could not work.";

#[derive(Args)]
pub struct Why {
    /// The task: its name, in which `*` stands for any text, or FILE:LINE
    #[arg(long)]
    task: Selector,

    /// A host, a group or a pattern [default: the hosts of the task's play]
    #[arg(long)]
    host: Option<String>,

    /// The form of the answer
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    /// For a person
    #[default]
    Text,
    /// One object, with values in full
    Json,
}

impl Why {
    pub fn execute(self, environment: Environment) -> Result<Status> {
        let (project, trace) = simulate(self.flags, environment)?;
        let explainer = project.explainer(&trace, Detail::Full);
        let sites = select_tasks(&self.task, &explainer, &project)?;
        let hosts = self.host.map(|pattern| select_hosts(&pattern, &trace, &project)).transpose()?;
        let accounts = progress::during("Explaining", || explainer.accounts(&sites, hosts.as_deref()));
        let writer = Writer { sources: project.sources(), names: &HostNames::new(&trace.inventory) };
        print(|out| match self.format {
            Format::Text => why::write(&accounts, &writer, out),
            Format::Json => why::json::write(&accounts, &writer, out),
        })?;
        Ok(Status::Clean)
    }
}

pub(super) fn simulate(flags: Flags, environment: Environment) -> Result<(Project, Trace)> {
    let inputs = Inputs::resolve(&Invocation::new(flags, environment)?, Box::new(Disk))?;
    let project = progress::during("Loading", || Project::load(inputs));
    let trace = progress::during("Simulating", || project.trace());
    project.ensure_whole(&trace)?;
    Ok((project, trace))
}

pub(super) fn select_tasks<'a>(
    selector: &Selector,
    explainer: &Explainer<'a>,
    project: &Project,
) -> Result<Vec<Site<'a>>> {
    let sites = explainer.select(selector);
    if !sites.is_empty() {
        return Ok(sites);
    }
    let help = match explainer.suggest(selector).iter().map(|near| format!("`{near}`")).join(" or ") {
        near if near.is_empty() => "`playsim run -v` lists the tasks; `*` stands for any text".into(),
        near => format!("did you mean {near}?"),
    };
    Err(project.refusal(explainer.trace).unwrap_or_else(|| Failure::new(format!("no task matches `{selector}`"), help)))
}

pub(super) fn select_hosts(pattern: &str, trace: &Trace, project: &Project) -> Result<Vec<HostId>> {
    let inventory = &trace.inventory;
    let selection = inventory.select(pattern, project.engine.semantics());
    let hosts = selection.map_err(|problem| Failure::new(problem, "check `--host`"))?.hosts;
    if !hosts.is_empty() {
        return Ok(hosts);
    }
    let names = || inventory.hosts().map(|host| trace.host_name(host).as_str());
    let groups = inventory.public_groups().map(|group| inventory.group(group).name.as_str());
    let near = near_miss(pattern, names().chain(groups)).or_else(|| names().find(|name| name.starts_with(pattern)));
    let help = near.map_or("check `--host` and `--inventory`".into(), |near| format!("did you mean `{near}`?"));
    Err(Failure::new(format!("no host matches `{pattern}`"), help))
}
