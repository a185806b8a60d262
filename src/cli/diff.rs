//! `playsim diff`.

use std::path::{Path, PathBuf};
use std::thread;

use clap::{Args, ValueEnum};
use itertools::{Itertools, chain};

use super::extra_vars::ExtraVars;
use super::project::simulate_with_calls;
use super::{
    Environment, Failure, Flags, Inputs, Invocation, Project, Result, STACK_SIZE, Simulation, Status, print, progress,
};

use crate::diff::{Difference, Side};
use crate::explain::Detail;
use crate::report::diff::Comparison;
use crate::report::{Imitated, Report, github, junit, sarif};
use crate::semantics::Version;
use crate::source::{Disk, Files, GitRevision};
use crate::template::Engine;

pub const EXIT_STATUS: &str = "Exit status: 0 no difference, 1 a difference, 2 playsim could not work.";

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    base: Base,

    /// Show every task and line, instead of the first few under each cause
    #[arg(long)]
    all: bool,

    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
struct Base {
    /// Compare with the project at this git revision [default: HEAD, unless another base is given]
    #[arg(long = "base", value_name = "REV")]
    revision: Option<String>,

    /// Compare with a run on this inventory
    #[arg(long, value_name = "INVENTORY", value_hint = clap::ValueHint::AnyPath)]
    base_inventory: Vec<String>,

    /// Compare with a run under this version of Ansible
    #[arg(long, value_name = "VERSION")]
    base_ansible: Option<Version>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Changes under their causes, for a person
    #[default]
    Text,
    /// Every change, as one object
    Json,
    /// A comment for a pull request
    Markdown,
    /// SARIF 2.1.0, with a result for each cause and new finding
    Sarif,
    /// JUnit XML, with a test case for each cause and new finding
    Junit,
    /// Annotations for GitHub Actions
    Github,
}

impl Diff {
    pub fn execute(self, environment: Environment) -> Result<Status> {
        let invocation = Invocation::new(self.flags, environment)?;
        let inputs = Inputs::resolve(&invocation, Box::new(Disk))?;
        let base = || self.base.inputs(&invocation, &inputs);
        let runs = progress::during("Simulating", || simulate_both(base, inputs.clone()))?;
        let mut comparison = progress::during("Comparing", || compare(&runs, &self.base, self.all));
        comparison.now.root_in_repository = invocation.root_in_repository();
        let status = if comparison.differs { Status::Findings } else { Status::Clean };
        print(|out| match self.format {
            Format::Text => comparison.write_text(out),
            Format::Json => comparison.write_json(out),
            Format::Markdown => comparison.write_markdown(out),
            Format::Sarif => sarif::write(&comparison.into_report(), out),
            Format::Junit => junit::write(&comparison.into_report(), out),
            Format::Github => github::write(&comparison.into_report(), out),
        })?;
        // The process ends here, and freeing two runs piece by piece would only delay that.
        std::mem::forget(runs);
        Ok(status)
    }
}

impl Base {
    fn revision(&self) -> Option<&str> {
        let is_alone = self.base_inventory.is_empty() && self.base_ansible.is_none();
        self.revision.as_deref().or(is_alone.then_some("HEAD"))
    }

    fn name(&self) -> String {
        let inventories = self.base_inventory.iter().map(|name| format!("the inventory {name}"));
        let version = self.base_ansible.map(|version| format!("Ansible {version}"));
        chain!(self.revision().map(String::from), inventories, version).join(" and ")
    }

    fn inputs(&self, invocation: &Invocation, present: &Inputs) -> Result<Inputs> {
        let mut invocation = invocation.clone();
        if !self.base_inventory.is_empty() {
            invocation.flags.ansible.inventory.clone_from(&self.base_inventory);
        }
        let mut inputs =
            Inputs::resolve(&invocation, self.files(&invocation, present)?).map_err(|failure| match failure {
                Failure::Input(mut finding) => {
                    finding.message.insert_str(0, "in the base, ");
                    Failure::Input(finding)
                }
                failure => failure,
            })?;
        let imitated = self.base_ansible.map(|version| Imitated { version, reason: "--base-ansible says so".into() });
        inputs.ansible = imitated.or(inputs.ansible);
        Ok(inputs)
    }

    /// What describes the run, and is not in the revision, is the same on both sides.
    fn files(&self, invocation: &Invocation, present: &Inputs) -> Result<Box<dyn Files>> {
        let Some(revision) = self.revision() else { return Ok(Box::new(Disk)) };
        let mut files = GitRevision::open(&invocation.root, revision).map_err(|problem| {
            Failure::new(
                problem,
                "give a commit, branch or tag with `--base`, or use `--base-inventory` or `--base-ansible`",
            )
        })?;
        let flags = &invocation.flags;
        let facts = flags.simulation.facts.iter().map(|flag| flag.split_once('=').map_or(&**flag, |(_, name)| name));
        let limits =
            flags.ansible.limit.iter().flat_map(|limit| limit.split(',')).filter_map(|term| term.strip_prefix('@'));
        let named = chain!(flags.ansible.inventory.iter().map(String::as_str), facts, limits);
        let extra_vars = present
            .extra_vars
            .iter()
            .filter_map(|extra| if let ExtraVars::File(path) = extra { Some(path) } else { None });
        let inventories = present.options.inventory_sources.iter().map(PathBuf::from);
        let settings = invocation.root.join(super::project_files::SETTINGS_FILE);
        let inputs = chain!(
            named.map(|name| invocation.locate(name)),
            inventories,
            extra_vars.cloned(),
            invocation.scenario.clone(),
            present.stubs.log.iter().map(|log| log.path.clone()),
            [settings]
        );
        inputs.for_each(|path| files.borrow_from_disk(Path::new(&path)));
        Ok(Box::new(files))
    }
}

/// Fails if a limit cuts either run short, since all after that would seem to differ.
fn simulate_both(base: impl FnOnce() -> Result<Inputs> + Send, present: Inputs) -> Result<[(Project, Simulation); 2]> {
    // An engine belongs to its thread, so the base leaves its own behind and gets a new one here.
    let simulate_base = || -> Result<_> {
        let (Project { inputs, ansible, loader, playbooks, inventory, .. }, simulation) = simulate_with_calls(base()?);
        Ok((inputs, ansible, loader, playbooks, inventory, simulation))
    };
    let ((inputs, ansible, loader, playbooks, inventory, simulation), present) = thread::scope(|scope| -> Result<_> {
        let worker = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, simulate_base)?;
        let present = simulate_with_calls(present);
        Ok((worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, present))
    })?;
    let engine = Engine::new(inputs.semantics(ansible.version), inputs.sources.clone()).into();
    let runs = [(Project { inputs, ansible, engine, loader, playbooks, inventory }, simulation), present];
    runs.iter().try_for_each(|(project, simulation)| project.ensure_whole(&simulation.trace))?;
    Ok(runs)
}

fn compare(runs: &[(Project, Simulation); 2], base: &Base, shows_all: bool) -> Comparison {
    let sides = [0, 1].map(|index| {
        let (project, Simulation { trace, findings }) = &runs[index];
        Side::new(project.explainer(trace, Detail::Brief), &project.engine, findings, index == 0)
    });
    let difference = Difference::between(sides.each_ref());
    let report = |(project, simulation): &(Project, Simulation), findings| {
        Report::new(findings, &simulation.trace, project.sources(), project.engine.semantics(), &project.ansible.reason)
    };
    let caveats = [
        (runs.iter().all(|(_, it)| it.trace.steps.is_empty()), "No task runs on either side; `playsim run` says why."),
        (
            base.revision().is_some() && runs[1].0.inputs.python.is_some(),
            "Both sides run the Python plugins of the work tree, so a change to those is not seen.",
        ),
    ];
    Comparison {
        base_name: base.name(),
        base: report(&runs[0], &difference.resolved_findings),
        now: report(&runs[1], &difference.new_findings),
        differs: !difference.is_empty(),
        undecided: difference.undecided,
        groups: difference.groups,
        caveats: caveats.into_iter().filter(|(holds, _)| *holds).map(|(_, caveat)| caveat.into()).collect(),
        shows_all,
    }
}
