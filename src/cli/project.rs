//! From inputs to a loaded project, and from there to a trace and findings.

use std::convert::Infallible;

use itertools::{Itertools, chain};

use super::Inputs;
use crate::diagnostic::Diagnostic;
use crate::exec;
use crate::explain::{Detail, Explainer};
use crate::inventory::{self, Inventory};
use crate::load::{Inferred, Loader, infer_version};
use crate::playbook::Playbook;
use crate::report::{Imitated, Report};
use crate::rules;
use crate::source::{Sources, Span};
use crate::template::Engine;
use crate::trace::Trace;

/// A project as one version of Ansible reads it.
pub struct Project {
    pub inputs: Inputs,
    pub ansible: Imitated,
    pub engine: Engine,
    pub loader: Loader,
    /// The first also holds the diagnostics of the other inputs, since an error in any stops the run before it.
    pub playbooks: Vec<Playbook>,
    pub inventory: Inventory,
}

pub struct Simulation {
    pub trace: Trace,
    pub findings: Vec<Diagnostic>,
}

impl Project {
    pub fn load(mut inputs: Inputs) -> Self {
        let (ansible, loader, old_syntax) = choose_version(&inputs);
        let semantics = inputs.semantics(ansible.version);
        let (extra_vars, unread) = inputs.load_extra_vars(&semantics);
        inputs.options.extra_vars = extra_vars;

        if let Some(python) = &inputs.python {
            loader.python().allow_running(python.clone());
        }
        let engine = Engine::new(semantics, inputs.sources.clone());
        let (inventory, of_inventory) = inventory::load(&inputs.options.inventory_sources, &engine);
        let mut playbooks = inputs.playbooks.iter().map(|path| loader.playbook(path)).collect_vec();
        if let Some(first) = playbooks.first_mut() {
            first.diagnostics.extend(chain!(inputs.diagnostics.clone(), unread, of_inventory, old_syntax));
        }
        Self { inputs, ansible, engine, loader, playbooks, inventory }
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

    pub fn simulate(&self) -> Simulation {
        let (Self { loader, playbooks, .. }, trace) = (self, exec::simulate(self.run()));
        let Inputs { policy, sources, .. } = &self.inputs;
        let loading = playbooks.iter().flat_map(|playbook| &playbook.diagnostics);
        let unrun = loader.python().notes().into_iter().map(|note| Diagnostic::not_simulated(Span::default(), note));
        let findings =
            loading.chain(&trace.diagnostics).cloned().chain(unrun).chain(rules::check(self.run(), &trace, policy));
        let findings = findings.filter_map(|finding| policy.apply(finding, sources)).collect();
        Simulation { trace, findings }
    }

    pub fn report(&self, Simulation { trace, findings }: &Simulation) -> Report {
        Report::new(findings, trace, self.sources(), self.engine.semantics(), &self.ansible.reason)
    }
}

/// The version, a loader for it, and a finding if old syntax alone decides.
fn choose_version(inputs: &Inputs) -> (Imitated, Loader, Option<Diagnostic>) {
    let loader_for = |version| {
        let semantics = inputs.semantics(version);
        let (extra_vars, _) = inputs.load_extra_vars(&semantics);
        Loader::new(inputs.sources.clone(), semantics, extra_vars)
    };
    if let Some(ansible) = inputs.ansible.clone() {
        let loader = loader_for(ansible.version);
        return (ansible, loader, None);
    }
    let Ok(Inferred { version, reason, finding, loader }) =
        infer_version(&inputs.playbooks, &inputs.sources, |version| Ok::<_, Infallible>(loader_for(version)));
    (Imitated { version, reason }, loader, finding)
}
