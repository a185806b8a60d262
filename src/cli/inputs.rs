//! Everything that a run depends on. Each input comes from the first that gives it: a flag, the scenario,
//! `playsim.toml`, Ansible's configuration. Only extra vars add up.

use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::extra_vars::ExtraVars;
use super::failure::{Failure, Result};
use super::invocation::{Invocation, work_tree};
use super::paths::{NamedBy, Paths};
use super::project_files::{self, SETTINGS_FILE, Settings};
use super::{config, vault};
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::exec;
use crate::inventory::Inline;
use crate::load::Loader;
use crate::report::Imitated;
use crate::rules::Policy;
use crate::scenario::facts::{self, Facts};
use crate::scenario::log::Log;
use crate::scenario::{self, Checks, Scenario, Stubs};
use crate::semantics::{Config, Limit, Limits, Semantics, Version};
use crate::source::{Files, Sources};
use crate::value::Value;
use crate::yaml;

/// The inventory of a role's scenario that names none.
const LONE_HOST: &str = "instance,";

/// Cheap to clone and change, for a run that differs from another in one input.
#[derive(Clone)]
pub struct Inputs {
    pub sources: Arc<Sources>,
    pub config: Config,
    pub limits: Limits,
    /// None if it is to be inferred from the project.
    pub ansible: Option<Imitated>,
    pub playbooks: Vec<PathBuf>,
    /// The scenario's `role`, if there are no playbooks.
    pub role: Option<yaml::Node>,
    /// It counts only while the inventory's sources name its file.
    pub inline_inventory: Option<Inline>,
    pub checks: Checks,
    pub extra_vars: Vec<ExtraVars>,
    pub stubs: Stubs,
    pub policy: Policy,
    /// The interpreter, if the project's plugins may run.
    pub python: Option<PathBuf>,
    /// Holds the inventory's sources too. Its `extra_vars` are filled in when the project is loaded.
    pub options: exec::Options,
    /// A configuration that Ansible refuses, and passwords that playsim does not take.
    pub diagnostics: Vec<Diagnostic>,
}

impl Inputs {
    pub fn resolve(invocation: &Invocation, files: Box<dyn Files>) -> Result<Self> {
        Self::resolve_sharing(invocation, files, |sources, _| Arc::new(sources))
    }

    /// `share` may give sources that are in use already in place of the new ones, if they open the same vaults.
    pub fn resolve_sharing(
        invocation: &Invocation,
        files: Box<dyn Files>,
        share: impl FnOnce(Sources, &Scenario) -> Arc<Sources>,
    ) -> Result<Self> {
        let mut limits = Limits::default();
        invocation.flags.simulation.max.iter().for_each(|(limit, amount)| limits.set(*limit, *amount));
        let sources = open(invocation, files).with_size_limit(limits.get(Limit::FileSize));
        let (config, refusal) = config::read(invocation, &sources)?;
        let read_scenario = |sources: &Sources| match &invocation.scenario {
            Some(path) => project_files::read_scenario(path, invocation.flags.simulation.cell.as_deref(), sources),
            None => Ok(Scenario::default()),
        };
        // A scenario names a password file, and is read again for the `!vault` values in it.
        let scenario = read_scenario(&sources)?;
        let (passwords, notes) = vault::all(&Paths { invocation, sources: &sources }, &scenario, &config);
        let has_all_passwords = scenario.stubs.complete && notes.is_empty();
        let sources = share(sources.with_vault_passwords(passwords).having_all_passwords(has_all_passwords), &scenario);
        invocation.scenario.iter().for_each(|path| sources.allow(path));
        let (scenario, settings) = (read_scenario(&sources)?, project_files::read_settings(&sources)?);

        let given = Given { paths: Paths { invocation, sources: &sources }, scenario, settings, config };
        Ok(Self {
            ansible: given.ansible(),
            playbooks: given.playbooks()?,
            role: given.role().cloned(),
            inline_inventory: given.inline_inventory(),
            checks: given.scenario.checks.clone(),
            extra_vars: given.extra_vars()?,
            options: given.options()?,
            python: given.python(),
            stubs: Stubs {
                log: given.log()?,
                named_facts: given.named_facts()?,
                supplied_facts: given.supplied_facts()?,
                fresh_machine: given.is_machine_fresh(),
                ..given.scenario.stubs
            },
            policy: given.settings.rules,
            config: given.config,
            sources: sources.clone(),
            limits,
            diagnostics: refusal.into_iter().chain(notes).collect(),
        })
    }

    pub fn semantics(&self, version: Version) -> Arc<Semantics> {
        Arc::new(Semantics { version, config: self.config.clone(), limits: self.limits.clone() })
    }

    pub fn loader(&self, version: Version) -> Loader {
        let semantics = self.semantics(version);
        let (extra_vars, _) = self.load_extra_vars(&semantics);
        Loader::new(self.sources.clone(), semantics, extra_vars)
    }

    pub fn load_extra_vars(&self, semantics: &Semantics) -> (Vec<Arc<Definitions>>, Vec<Diagnostic>) {
        self.extra_vars.iter().map(|extra| extra.load(&self.sources, semantics)).partition_result()
    }
}

fn open(invocation: &Invocation, files: Box<dyn Files>) -> Sources {
    let sources = Sources::new(invocation.root.clone(), files);
    sources.allow(work_tree(&invocation.root));
    invocation.scenario.iter().for_each(|path| sources.allow(path));
    invocation.flags.simulation.allow_read.iter().for_each(|path| sources.allow(&invocation.locate(path)));
    sources
}

struct Given<'a> {
    paths: Paths<'a>,
    scenario: Scenario,
    settings: Settings,
    config: Config,
}

/// The first list that is not empty.
fn first<'a, const N: usize>(
    choices: [(&'a [String], NamedBy<'a>); N],
) -> impl Iterator<Item = (&'a str, NamedBy<'a>)> {
    let chosen = choices.into_iter().find(|(names, _)| !names.is_empty());
    chosen.into_iter().flat_map(|(names, by)| names.iter().map(move |name| (name.as_str(), by)))
}

impl Given<'_> {
    fn at_root(&self) -> NamedBy<'_> {
        NamedBy::Project(&self.paths.invocation.root)
    }

    fn ansible(&self) -> Option<Imitated> {
        let choices = [
            (self.paths.invocation.flags.simulation.ansible, "--ansible"),
            (self.scenario.ansible, "the scenario"),
            (self.settings.ansible, SETTINGS_FILE),
        ];
        choices
            .into_iter()
            .find_map(|(version, by)| Some(Imitated { version: version?, reason: format!("{by} says so") }))
    }

    fn role(&self) -> Option<&yaml::Node> {
        self.scenario.role.as_ref().filter(|_| self.paths.invocation.flags.playbooks.is_empty())
    }

    fn inline_inventory(&self) -> Option<Inline> {
        let invocation = self.paths.invocation;
        let content =
            self.scenario.inline_inventory.clone().filter(|_| invocation.flags.ansible.inventory.is_empty())?;
        // As for any inventory, the folder's `group_vars` and `host_vars` count.
        self.paths.open(".", NamedBy::Project(invocation.scenario_folder()));
        Some(Inline { file: invocation.scenario.clone()?, content })
    }

    fn playbooks(&self) -> Result<Vec<PathBuf>> {
        if self.role().is_some() {
            return Ok(Vec::new());
        }
        let names = first([
            (&self.paths.invocation.flags.playbooks, NamedBy::User),
            (&self.scenario.playbooks, self.at_root()),
            (&self.settings.playbook, self.at_root()),
        ]);
        let playbooks: Vec<_> = names.map(|(name, by)| self.paths.playbook(name, by)).try_collect()?;
        if playbooks.is_empty() {
            let help =
                format!("name one, as in `playsim run site.yml`, or set `playbook` in a scenario or {SETTINGS_FILE}");
            return Err(Failure::new("no playbook is given", help));
        }
        Ok(playbooks)
    }

    fn inventory(&self) -> Result<Vec<String>> {
        let invocation = self.paths.invocation;
        if let Some(inline) = self.inline_inventory() {
            return Ok(vec![inline.file.to_string_lossy().into_owned()]);
        }
        if self.role().is_some() && invocation.flags.ansible.inventory.is_empty() && self.scenario.inventory.is_empty()
        {
            return Ok(vec![LONE_HOST.into()]);
        }
        let from_variable =
            ["ANSIBLE_INVENTORY", "ANSIBLE_HOSTS"].iter().any(|name| invocation.environment.get(name).is_some());
        let names = first([
            (&invocation.flags.ansible.inventory, NamedBy::User),
            (&self.scenario.inventory, NamedBy::Project(invocation.scenario_folder())),
            (if from_variable { &self.config.inventory } else { &[] }, NamedBy::User),
            (&self.settings.inventory, self.at_root()),
        ]);
        let names = names.filter(|(name, _)| !name.is_empty());
        let named: Vec<_> = names.map(|(name, by)| self.paths.inventory(name, by)).try_collect()?;
        // As in Ansible, a configured inventory that cannot be read is only a warning.
        Ok(if named.is_empty() { self.config.inventory.clone() } else { named })
    }

    fn extra_vars(&self) -> Result<Vec<ExtraVars>> {
        let parse = |text: &Value, by| {
            ExtraVars::parse(text, self.paths.sources, |name| self.paths.find("file of extra vars", name, by))
        };
        let settings = self.settings.extra_vars.iter().map(|text| parse(&text.as_str().into(), self.at_root()));
        let scenario = self.scenario.extra_vars.iter().map(|extra| match extra {
            scenario::ExtraVars::Text(text) => parse(text, self.at_root()),
            scenario::ExtraVars::Given(definitions) => Ok(ExtraVars::Given(Arc::new(definitions.clone()))),
        });
        let flags = self
            .paths
            .invocation
            .flags
            .ansible
            .extra_vars
            .iter()
            .map(|text| parse(&text.as_str().into(), NamedBy::User));
        settings.chain(scenario).chain(flags).collect()
    }

    fn supplied_facts(&self) -> Result<Vec<(String, Facts)>> {
        let flags = self.paths.invocation.flags.simulation.facts.iter();
        let named = flags.map(|flag| flag.split_once('=').unwrap_or(("all", flag)));
        named.map(|(pattern, name)| Ok((pattern.into(), self.facts(name, NamedBy::User)?))).collect()
    }

    fn named_facts(&self) -> Result<Vec<(String, Facts)>> {
        let by = NamedBy::Project(self.paths.invocation.scenario_folder());
        self.scenario.named_facts.iter().map(|(pattern, name)| Ok((pattern.clone(), self.facts(name, by)?))).collect()
    }

    fn facts(&self, name: &str, by: NamedBy) -> Result<Facts> {
        facts::load(name, self.paths.sources, || self.paths.open(name, by))
            .map_err(|cause| Failure::new(cause, "see `--facts` in `playsim run --help`"))
    }

    fn is_machine_fresh(&self) -> bool {
        let flag = self.paths.invocation.flags.simulation.machine;
        flag.map_or(self.scenario.stubs.fresh_machine, |machine| machine == scenario::Machine::Fresh)
    }

    fn log(&self) -> Result<Option<Arc<Log>>> {
        let invocation = self.paths.invocation;
        let mut names = first([
            (invocation.flags.simulation.log.as_slice(), NamedBy::User),
            (self.scenario.log.as_slice(), NamedBy::Project(invocation.scenario_folder())),
        ]);
        let Some((name, by)) = names.next() else { return Ok(None) };
        let file = project_files::read(&self.paths.find("log", name, by)?, self.paths.sources)?;
        let help = "give the output of `ansible-playbook -v`, with the default or the json callback";
        Log::read(&file).map(|log| Some(log.into())).map_err(|problem| Failure::new(problem, help))
    }

    fn python(&self) -> Option<PathBuf> {
        let Invocation { flags, environment, .. } = self.paths.invocation;
        let program = flags.simulation.python.clone().unwrap_or_else(|| "python3".into());
        // As in a shell, a bare name is looked for on PATH.
        let is_path = program.components().count() > 1;
        let program = if is_path { environment.locate(&environment.directory, program) } else { program };
        flags.simulation.python_plugins.then_some(program)
    }

    fn options(&self) -> Result<exec::Options> {
        let flags = &self.paths.invocation.flags;
        let (ansible, scenario) = (&flags.ansible, &self.scenario);
        let limit = first([(ansible.limit.as_slice(), NamedBy::User), (&scenario.limit, self.at_root())]);
        let limit: Vec<_> = limit.map(|(pattern, by)| self.paths.limit(pattern, by)).try_collect()?;
        Ok(exec::Options {
            inventory_sources: self.inventory()?,
            tags: tags(&self.config.tags, &ansible.tags, &scenario.tags),
            skip_tags: tags(&self.config.skip_tags, &ansible.skip_tags, &scenario.skip_tags),
            limit: Some(limit.join(",")).filter(|limit| !limit.is_empty()),
            check: ansible.check || scenario.check,
            diff: ansible.diff,
            force_handlers: ansible.force_handlers || self.config.force_handlers,
            start_at_task: ansible.start_at_task.clone(),
            verbosity: ansible.verbose,
            keep_going: flags.simulation.keep_going,
            ..exec::Options::default()
        })
    }
}

/// Ansible adds the tags on its command line to those that are configured.
fn tags(configured: &[String], flags: &[String], scenario: &[String]) -> Vec<String> {
    let lists = configured.iter().chain(if flags.is_empty() { scenario } else { flags });
    lists.flat_map(|list| list.split(',')).map(|tag| tag.trim().to_owned()).unique().collect()
}
