//! Runs scenarios within the test's own process.

use std::path::{Path, PathBuf};

use playsim::cli::{Environment, Flags, Inputs, Invocation, Project, STACK_SIZE};
use playsim::report;
use playsim::source::Disk;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");

/// The folder of every recorded case.
pub fn all() -> Vec<PathBuf> {
    let scenarios = glob::glob(&format!("{FIXTURES}/[bc]*/**/scenario.yml")).unwrap();
    scenarios.map(|scenario| scenario.unwrap().parent().unwrap().into()).collect()
}

/// `None` if playsim refuses the scenario.
pub fn inputs(folder: &Path, version: &str) -> Option<Inputs> {
    let mut flags = Flags::default();
    flags.simulation.scenario = Some(folder.join("scenario.yml"));
    flags.simulation.ansible = Some(version.parse().unwrap());
    let environment = Environment { directory: folder.into(), ..Environment::default() };
    let mut inputs = Inputs::resolve(&Invocation::new(flags, environment).ok()?, Box::new(Disk)).ok()?;
    inputs.options.keep_calls = true;
    Some(inputs)
}

/// The trace, and the findings as JSON.
pub fn outputs(inputs: Inputs) -> [String; 2] {
    let project = Project::load(inputs);
    let (simulation, mut trace, mut findings) = (project.simulate(), Vec::new(), Vec::new());
    report::trace::write(&simulation.trace, project.sources(), &mut trace).unwrap();
    report::json::write(&project.report(&simulation), &mut findings).unwrap();
    [trace, findings].map(|bytes| String::from_utf8(bytes).unwrap())
}

pub fn with_large_stacks<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE).build().unwrap().install(work)
}
