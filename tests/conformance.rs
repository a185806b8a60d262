//! Replays every trace in `fixtures/` that was recorded from real Ansible, as `tools/compare.py` does.
//!
//! `CASES=roles/ cargo test --test conformance` takes only the cases with that text in their path.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use itertools::Itertools;
use playsim::cli::{self, Environment, Flags, Inputs, Invocation, Project};
use playsim::report;
use playsim::scenario::Stubs;
use playsim::source::Disk;
use rayon::prelude::*;
use serde::Deserialize;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures");
/// Steps that Ansible adds by itself, and places arbitrarily. They count only when they fail.
const IMPLICIT: [&str; 4] = ["meta", "gather_facts", "setup", "validate_argument_spec"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Row {
    host: Option<String>,
    file: Option<String>,
    line: u32,
    module: String,
    status: String,
    ignored: bool,
    items: Vec<String>,
    calls: Option<serde_json::Value>,
    note: String,
}

impl Row {
    fn is_implicit(&self) -> bool {
        IMPLICIT.contains(&self.module.as_str())
    }

    fn place(&self) -> String {
        format!("{}:{}", self.file.as_deref().unwrap_or_default(), self.line)
    }

    fn step(&self) -> String {
        let place = if self.is_implicit() { String::new() } else { self.place() };
        format!("{place} {}{} {:?}", self.status, if self.ignored { " (ignored)" } else { "" }, self.items)
    }
}

fn parse(trace: &str) -> Vec<Row> {
    let rows = trace.lines().map(|line| serde_json::from_str::<Row>(line).unwrap());
    rows.filter(|row| row.status == "failed" || !row.is_implicit()).collect()
}

struct Recording {
    folder: PathBuf,
    version: String,
    rows: Vec<Row>,
}

impl Recording {
    fn read(trace: PathBuf) -> Self {
        let folder = trace.ancestors().nth(2).unwrap().into();
        let version = trace.file_stem().unwrap().to_string_lossy().into();
        Self { folder, version, rows: parse(&fs::read_to_string(trace).unwrap()) }
    }

    fn name(&self) -> String {
        format!("{} {}", self.folder.strip_prefix(FIXTURES).unwrap().display(), self.version)
    }

    fn inputs(&self) -> Inputs {
        let mut flags = Flags::default();
        flags.simulation.scenario = Some(self.folder.join("scenario.yml"));
        flags.simulation.ansible = Some(self.version.parse().unwrap());
        flags.vault.show_secrets = true;
        let environment = Environment { directory: self.folder.clone(), ..Environment::default() };
        let mut inputs = Inputs::resolve(&Invocation::new(flags, environment).unwrap(), Box::new(Disk)).unwrap();
        inputs.options.keep_calls = true;
        inputs
    }
}

fn simulate(inputs: Inputs) -> Vec<Row> {
    let project = Project::load(inputs);
    let mut text = Vec::new();
    report::trace::write(&project.simulate().trace, project.sources(), &mut text).unwrap();
    parse(&String::from_utf8(text).unwrap())
}

/// Ansible reports an include whose target is missing twice: as ran, then as failed.
fn by_host(rows: &[Row]) -> BTreeMap<&Option<String>, Vec<&Row>> {
    let mut hosts = BTreeMap::<_, Vec<&Row>>::new();
    for row in rows {
        let steps = hosts.entry(&row.host).or_default();
        if row.module.starts_with("include") && row.status == "failed" {
            steps.pop_if(|started| started.status == "ran" && started.place() == row.place());
        }
        steps.push(row);
    }
    hosts
}

fn first_difference(recording: &Recording) -> Option<String> {
    let simulated = simulate(recording.inputs());
    let (wanted, given) = (by_host(&recording.rows), by_host(&simulated));
    let pairs = wanted.keys().chain(given.keys()).unique().flat_map(|host| {
        let [want, got] = [&wanted, &given].map(|hosts| hosts.get(host).into_iter().flatten());
        want.zip_longest(got).map(move |pair| (host.as_deref().unwrap_or("the run"), pair.left_and_right()))
    });
    pairs.into_iter().find_map(|(host, pair)| match pair {
        (Some(want), Some(got)) if want.step() == got.step() => {
            let calls = want.calls.as_ref().filter(|_| want.status != "failed" || want.module == "fail")?;
            let given = got.calls.clone().unwrap_or_default();
            (*calls != given).then(|| format!("{host} {}: Ansible {calls}, playsim {given}", want.place()))
        }
        (want, got) => {
            let [want, got] =
                [want, got].map(|row| row.map_or("nothing".into(), |row| format!("{} {:.120}", row.step(), row.note)));
            Some(format!("{host}: Ansible {want}, playsim {got}"))
        }
    })
}

fn first_wrong_verdict(recording: &Recording) -> Option<String> {
    let inputs = Inputs { stubs: Stubs::default(), ..recording.inputs() };
    // A blind run assumes that what it cannot see succeeds, and stubs ignore check mode.
    let fails = |row: &Row| ["failed", "aborted"].contains(&row.status.as_str()) && !row.ignored;
    if inputs.options.check || recording.rows.iter().any(fails) {
        return None;
    }
    let mut tasks = BTreeMap::<_, [Vec<&str>; 2]>::new();
    let simulated = simulate(inputs);
    for (side, rows) in [&recording.rows, &simulated].into_iter().enumerate() {
        for row in rows {
            tasks.entry((&row.host, row.place())).or_default()[side].push(if row.ignored {
                "ran"
            } else {
                &row.status
            });
        }
    }
    tasks.into_iter().find_map(|((host, place), [want, got])| {
        let [wanted_runs, runs] =
            [&want, &got].map(|statuses| statuses.iter().filter(|status| **status == "ran").count());
        let denied = got.contains(&"skipped") && !got.contains(&"maybe") && wanted_runs > runs;
        let wrong = got.contains(&"failed") || got.contains(&"aborted") || runs > wanted_runs || denied;
        wrong.then(|| format!("{} {place}: Ansible {want:?}, playsim {got:?}", host.as_deref().unwrap_or("the run")))
    })
}

fn replay(mode: &str, find_fault: fn(&Recording) -> Option<String>) {
    let wanted = env::var("CASES").unwrap_or_default();
    let traces = glob::glob(&format!("{}/**/expected/*.jsonl", glob::Pattern::escape(FIXTURES))).unwrap();
    let mut recordings = traces.map(|path| Recording::read(path.unwrap())).collect_vec();
    recordings.retain(|recording| recording.name().contains(&wanted));
    assert!(!recordings.is_empty(), "no case matches `{wanted}`");

    let check = |recording: &Recording| {
        let fault = panic::catch_unwind(|| find_fault(recording)).unwrap_or_else(|_| Some("panicked".into()));
        Some((recording.name(), fault?))
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(cli::STACK_SIZE).build().unwrap();
    let faults: BTreeMap<String, String> = pool.install(|| recordings.par_iter().filter_map(check).collect());

    let list = fs::read_to_string(Path::new(FIXTURES).join("departures.txt")).unwrap();
    let names = list.lines().filter_map(|line| Some(line.strip_prefix(mode)?.split_once(':')?.0.trim()));
    let departures: BTreeSet<&str> = names.filter(|name| name.contains(&wanted)).collect();
    let new = faults.iter().filter(|(name, _)| !departures.contains(name.as_str()));
    let stale = departures.iter().filter(|name| !faults.contains_key(**name));
    let complaints = new
        .map(|(name, fault)| format!("{name}: {:.600}", fault.replace('\n', " ")))
        .chain(stale.map(|name| format!("{name}: agrees now, so remove it from fixtures/departures.txt")))
        .collect_vec();
    assert!(complaints.is_empty(), "\n{}\n{} of {} runs", complaints.join("\n"), complaints.len(), recordings.len());
}

#[test]
fn every_step_is_what_ansible_did() {
    replay("exact", first_difference);
}

#[test]
fn without_stubs_no_verdict_is_wrong() {
    replay("blind", first_wrong_verdict);
}
