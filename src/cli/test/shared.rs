//! What the scenarios of one project load only once.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::cli::project::Loaded;
use crate::cli::{Inputs, Invocation, Project, Result};
use crate::semantics::Version;
use crate::source::{Disk, Sources, Span};
use crate::template::Engine;
use crate::trace::Trace;

/// The root, and what decides which vaults open: the scenario's password file, and whether it is complete.
type SourcesKey = (PathBuf, Option<PathBuf>, bool);
/// The address of the sources, the playbooks, the place of the role, and the version if one is given.
type LoadedKey = (usize, Vec<PathBuf>, Option<Span>, Option<Version>);

#[derive(Default)]
pub struct Shared {
    sources: Mutex<FxHashMap<SourcesKey, Arc<Sources>>>,
    loaded: Mutex<FxHashMap<LoadedKey, Arc<OnceLock<Loaded>>>>,
}

/// One thread's compiled templates.
#[derive(Default)]
pub struct Engines(FxHashMap<LoadedKey, Rc<Engine>>);

impl Shared {
    pub fn inputs(&self, invocation: &Invocation) -> Result<Inputs> {
        Inputs::resolve_sharing(invocation, Box::new(Disk), |own, scenario| {
            let password = scenario.vault_password_file.as_ref().map(|file| invocation.scenario_folder().join(file));
            let key = (invocation.root.clone(), password, scenario.stubs.complete);
            self.sources.lock().entry(key).or_insert_with(|| Arc::new(own)).clone()
        })
    }

    /// Runs the project of these inputs, which is loaded anew only if their extra vars may change it.
    ///
    /// That can come to light during the run, at an import inside an include. Then it is run again.
    pub fn trace(&self, inputs: Inputs, engines: &mut Engines) -> (Project, Trace) {
        let (role, version) =
            (inputs.role.as_ref().map(|role| role.span), inputs.ansible.as_ref().map(|it| it.version));
        let key = (Arc::as_ptr(&inputs.sources).addr(), inputs.playbooks.clone(), role, version);
        let slot = self.loaded.lock().entry(key.clone()).or_default().clone();
        let loaded = slot.get_or_init(|| Loaded::new(&Inputs { extra_vars: Vec::new(), ..inputs.clone() }));
        let serves = || inputs.extra_vars.is_empty() || !loaded.loader.depends_on_extra_vars();
        if serves() {
            let engine = engines.0.entry(key).or_insert_with(|| loaded.engine(&inputs));
            let project = Project::over(loaded, engine.clone(), inputs.clone());
            let trace = project.trace();
            if serves() {
                return (project, trace);
            }
        }
        let project = Project::load(inputs);
        let trace = project.trace();
        (project, trace)
    }
}
