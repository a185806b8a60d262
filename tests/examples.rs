//! The examples in `playbooks/`, with their snapshots and reports in `snapshots/`.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use std::path::Path;
use std::{env, fs};

use serde_json::Value as Json;
use support::Scratch;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A copy of both folders, which also shows that snapshots do not depend on where the project lies.
fn copy() -> Scratch {
    let entries =
        ["playbooks", "snapshots"].into_iter().flat_map(|name| walkdir::WalkDir::new(Path::new(ROOT).join(name)));
    let files: Vec<_> =
        entries.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect();
    let texts: Vec<_> = files.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let names = files.iter().map(|path| path.strip_prefix(ROOT).unwrap().to_str().unwrap());
    Scratch::new(&names.zip(texts.iter().map(String::as_str)).collect::<Vec<_>>())
}

fn cells(results: &Json) -> impl Iterator<Item = (&str, &str, &str)> {
    let tests = results["tests"].as_array().unwrap().iter();
    tests.map(|test| ["file", "cell", "status"].map(|key| test[key].as_str().unwrap()).into())
}

#[test]
fn every_example_passes_against_its_snapshots() {
    let output = copy().run("test playbooks");
    assert_eq!(output.status, 0, "{}{}", output.stdout, output.stderr);
    assert!(!output.stdout.contains("stale"), "{}", output.stdout);
}

#[test]
fn without_must_fail_each_example_fails_when_broken_and_only_then() {
    let project = copy();
    let examples = fs::read_dir(project.path("playbooks")).unwrap().flatten().filter(|entry| entry.path().is_dir());
    let scenarios: Vec<_> = examples.map(|example| example.path().join("scenario.yml")).collect();
    for scenario in &scenarios {
        fs::write(scenario, fs::read_to_string(scenario).unwrap().replace("must_fail:", "#")).unwrap();
    }
    let results = project.json("test playbooks");
    let failed: Vec<_> = cells(&results).filter(|(.., status)| *status != "passed").collect();
    assert!(failed.iter().all(|(_, cell, status)| cell.starts_with("broken") && *status == "failed"), "{failed:?}");
    assert_eq!(failed.iter().map(|(file, ..)| file).collect::<std::collections::BTreeSet<_>>().len(), scenarios.len());
}

/// `UPDATE=1 cargo test --test examples` writes them.
#[test]
fn every_report_is_current() {
    let project = copy();
    for (file, cell, _) in cells(&project.json("test playbooks")) {
        let report = project.run(&format!("run --scenario {file} --cell {cell}"));
        let path = Path::new(ROOT).join("snapshots").join(file).with_file_name(format!("report@{cell}.txt"));
        if env::var_os("UPDATE").is_some() {
            fs::write(&path, &report.stdout).unwrap();
        }
        assert_eq!(fs::read_to_string(&path).unwrap_or_default(), report.stdout, "{} is stale", path.display());
    }
}
