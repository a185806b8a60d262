//! From inputs to a loaded project, and from there to a trace and findings.

use std::convert::Infallible;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;

use itertools::{Itertools, chain};

use super::{Failure, Inputs, Result};
use crate::diagnostic::{Diagnostic, Severity, without_repeats};
use crate::exec;
use crate::explain::{Detail, Explainer, Input};
use crate::inventory::{self, Inventory};
use crate::load::{Inferred, Loader, infer_version};
use crate::playbook::Playbook;
use crate::report::supply::Request;
use crate::report::{Imitated, Report};
use crate::rules;
use crate::source::{Sources, Span};
use crate::template::Engine;
use crate::trace::Trace;
use crate::vars::Reader;

/// A project as one version of Ansible reads it.
pub struct Project {
    pub inputs: Inputs,
    pub ansible: Imitated,
    pub engine: Rc<Engine>,
    pub loader: Arc<Loader>,
    /// The first also holds the diagnostics of the other inputs, since an error in any stops the run before it.
    pub playbooks: Vec<Playbook>,
    pub inventory: Inventory,
}

pub struct Simulation {
    pub trace: Trace,
    pub findings: Vec<Diagnostic>,
}

/// The part of a project that runs with other inventories and stubs can share, across threads.
pub struct Loaded {
    ansible: Imitated,
    pub loader: Arc<Loader>,
    playbooks: Vec<Playbook>,
    old_syntax: Option<Diagnostic>,
}

impl Loaded {
    pub fn new(inputs: &Inputs) -> Self {
        let (ansible, loader, old_syntax) = choose_version(inputs);
        Self::with(inputs, ansible, loader, old_syntax)
    }

    fn with(inputs: &Inputs, ansible: Imitated, loader: Loader, old_syntax: Option<Diagnostic>) -> Self {
        if let Some(python) = &inputs.python {
            loader.python().allow_running(python.clone());
        }
        let of_role = inputs.role.iter().map(|role| loader.playbook_of_roles(role));
        let playbooks = inputs.playbooks.iter().map(|path| loader.playbook(path)).chain(of_role).collect_vec();
        Self { ansible, loader: Arc::new(loader), playbooks, old_syntax }
    }

    pub fn engine(&self, inputs: &Inputs) -> Rc<Engine> {
        Rc::new(Engine::new(inputs.semantics(self.ansible.version), inputs.sources.clone()))
    }
}

impl Project {
    pub fn load(inputs: Inputs) -> Self {
        let loaded = Loaded::new(&inputs);
        Self::over(&loaded, loaded.engine(&inputs), inputs)
    }

    /// The same project as another version reads it.
    pub fn under(&self, ansible: Imitated) -> Self {
        let loader = self.inputs.loader(ansible.version).with_files_of(&self.loader);
        let loaded = Loaded::with(&self.inputs, ansible, loader, None);
        Self::over(&loaded, loaded.engine(&self.inputs), self.inputs.clone())
    }

    /// `loaded` and `engine` come from inputs with the same sources, playbooks and version.
    pub fn over(loaded: &Loaded, engine: Rc<Engine>, mut inputs: Inputs) -> Self {
        let (extra_vars, unread) = inputs.load_extra_vars(engine.semantics());
        inputs.options.extra_vars = extra_vars;
        let (inventory, of_inventory) =
            inventory::load_with(&inputs.options.inventory_sources, inputs.inline_inventory.as_ref(), &engine);
        let mut playbooks = loaded.playbooks.clone();
        if let Some(first) = playbooks.first_mut() {
            first.diagnostics.extend(chain!(
                inputs.diagnostics.clone(),
                unread,
                of_inventory,
                loaded.old_syntax.clone()
            ));
        }
        Self { inputs, ansible: loaded.ansible.clone(), engine, loader: loaded.loader.clone(), playbooks, inventory }
    }

    pub fn sources(&self) -> &Sources {
        &self.inputs.sources
    }

    pub fn run(&self) -> exec::Run<'_> {
        let Self { inputs: Inputs { stubs, options, .. }, engine, loader, playbooks, inventory, .. } = self;
        exec::Run { loader, engine, playbooks, inventory: inventory.clone(), stubs, options }
    }

    pub fn explainer<'a>(&'a self, trace: &'a Trace, detail: Detail) -> Explainer<'a> {
        Explainer::new(self.run(), trace, detail)
    }

    /// The run alone, for a command that shows no findings.
    pub fn trace(&self) -> Trace {
        exec::simulate(self.run())
    }

    /// The run, and what the rules find in it.
    pub fn simulate(&self) -> Simulation {
        self.simulate_with(&exec::reader(&self.run()))
    }

    /// The same for a process that ends soon after, and so need not free the memo piece by piece.
    pub fn simulate_once(&self) -> Simulation {
        self.simulate_with(&ManuallyDrop::new(exec::reader(&self.run())))
    }

    fn simulate_with<'a>(&'a self, reader: &'a Reader<'a>) -> Simulation {
        let trace = exec::simulate_with(self.run(), reader);
        let Inputs { policy, sources, .. } = &self.inputs;
        let unrun =
            self.loader.python().notes().into_iter().map(|note| Diagnostic::not_simulated(Span::default(), note));
        let findings =
            chain!(self.diagnostics(&trace).cloned(), unrun, rules::check(self.run(), &trace, reader, policy));
        let findings = without_repeats(policy.apply(findings, sources));
        Simulation { trace, findings }
    }

    /// What loading and running have to say, without the rules.
    pub fn diagnostics<'a>(&'a self, trace: &'a Trace) -> impl Iterator<Item = &'a Diagnostic> {
        self.playbooks.iter().flat_map(|playbook| &playbook.diagnostics).chain(&trace.diagnostics)
    }

    /// Fails if one of playsim's limits cuts the run short, since nothing after that would be Ansible's answer.
    pub fn ensure_whole(&self, trace: &Trace) -> Result<()> {
        let limit = self.diagnostics(trace).find(|diagnostic| diagnostic.rule == Diagnostic::LIMIT);
        limit.map_or(Ok(()), |limit| Err(Failure::at(limit, self.sources())))
    }

    /// Why Ansible refuses the playbook before any play starts.
    pub fn refusal(&self, trace: &Trace) -> Option<Failure> {
        let error = self.diagnostics(trace).find(|diagnostic| diagnostic.severity == Severity::Error);
        error.filter(|_| trace.plays.is_empty()).map(|error| Failure::at(error, self.sources()))
    }

    /// The inputs that would decide the most `maybe` steps.
    pub fn requests(&self, trace: &Trace, most: usize) -> Vec<Request> {
        let is_open = |input: &Input| *input != Input::PythonPlugins || self.inputs.python.is_none();
        let needs = self.explainer(trace, Detail::Brief).needs(most, is_open);
        needs.into_iter().map(|need| Request::new(need, self.sources())).collect()
    }

    pub fn report(&self, Simulation { trace, findings }: &Simulation) -> Report {
        let report = Report::new(findings, trace, self.sources(), self.engine.semantics(), &self.ansible.reason);
        let stubs = &self.inputs.stubs;
        Report {
            assumption: (stubs.fresh_machine && !stubs.complete).then_some(crate::modules::FRESH_MACHINE),
            ..report
        }
    }
}

/// Loads, runs and checks a project, and keeps each task's rendered arguments.
pub fn simulate_with_calls(mut inputs: Inputs) -> (Project, Simulation) {
    inputs.options.keep_calls = true;
    let project = Project::load(inputs);
    let simulation = project.simulate();
    (project, simulation)
}

/// The version, a loader for it, and a finding if old syntax alone decides.
fn choose_version(inputs: &Inputs) -> (Imitated, Loader, Option<Diagnostic>) {
    if let Some(ansible) = inputs.ansible.clone() {
        let loader = inputs.loader(ansible.version);
        return (ansible, loader, None);
    }
    let Ok(Inferred { version, reason, finding, loader }) =
        infer_version(&inputs.playbooks, &inputs.sources, |version| Ok::<_, Infallible>(inputs.loader(version)));
    (Imitated { version, reason }, loader, finding)
}
