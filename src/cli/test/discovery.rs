//! Finds scenario files among the other YAML of a project.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::store;
use crate::cli::{Failure, Invocation, Result};
use crate::diagnostic::near_miss;
use crate::scenario::KEYS;

/// Ansible or another tool gives the YAML in these its meaning.
const OTHERS_FOLDERS: [&str; 9] = [
    "group_vars",
    "host_vars",
    "vars",
    "defaults",
    "meta",
    "files",
    "templates",
    "ansible_collections",
    "node_modules",
];
/// Each marks a folder of installed or built files.
const MARKERS: [&str; 2] = ["pyvenv.cfg", "CACHEDIR.TAG"];

#[derive(Default)]
pub struct Found {
    pub scenarios: Vec<PathBuf>,
    /// The folders that are named as a root's folder of snapshots is.
    pub snapshot_folders: Vec<PathBuf>,
}

/// A file that is named is a scenario whatever it holds. Links to folders are not followed.
pub fn search(paths: &[PathBuf], invocation: &Invocation) -> Result<Found> {
    let (mut found, default) = (Found::default(), [invocation.root.clone()]);
    for given in if paths.is_empty() { &default } else { paths } {
        let missing = || Failure::new(format!("there is no file or folder {}", given.display()), "check the path");
        let path = invocation.locate(given);
        if path.is_file() {
            let folder = path.parent().map(fs::canonicalize).ok_or_else(missing)??;
            found.scenarios.extend(path.file_name().map(|name| folder.join(name)));
            continue;
        }
        let folder = fs::canonicalize(path).ok().filter(|path| path.is_dir()).ok_or_else(missing)?;
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_searched) {
            let entry = entry.map_err(std::io::Error::from)?;
            if entry.file_type().is_dir() && entry.file_name() == store::FOLDER {
                found.snapshot_folders.push(entry.into_path());
            } else if entry.file_type().is_file() && is_scenario(entry.path()) {
                found.scenarios.push(entry.into_path());
            }
        }
    }
    found.scenarios = found.scenarios.into_iter().unique().collect();
    Ok(found)
}

fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_others =
        || OTHERS_FOLDERS.contains(&&*name) || MARKERS.iter().any(|marker| entry.path().join(marker).exists());
    entry.depth() == 0 || !(name.starts_with('.') || entry.file_type().is_dir() && is_others())
}

/// Judged by its text, so that a scenario with broken YAML or a misspelt key is reported and not passed over.
fn is_scenario(path: &Path) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).filter(|name| !name.ends_with(store::ENDING));
    let Some(stem) = name.and_then(|name| name.strip_suffix(".yml").or(name.strip_suffix(".yaml"))) else {
        return false;
    };
    stem.rsplit('.').next() == Some("scenario")
        || fs::read(path).is_ok_and(|bytes| has_scenario_keys(&String::from_utf8_lossy(&bytes)))
}

fn has_scenario_keys(text: &str) -> bool {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^\x{feff}?["']?(\w+)["']? *:"#).expect("the pattern is valid"));
    let in_braces = || serde_yaml::from_str::<serde_yaml::Mapping>(text).unwrap_or_default().into_keys();
    let mut keys = KEY.captures_iter(text).map(|found| found[1].to_owned()).collect_vec();
    if text.lines().any(|line| line.starts_with('{')) {
        keys.extend(in_braces().filter_map(|key| key.as_str().map(String::from)));
    }
    let has = |wanted: &str| keys.iter().any(|key| key == wanted);
    let is_ours = |key: &&String| KEYS.contains(&key.as_str()) || near_miss(key, KEYS.iter().copied()).is_some();
    let share = 2 * keys.iter().filter(is_ours).count();
    has("expect")
        || has("playbook") && share >= keys.len()
        || (has("role") || has("snapshot") || has("matrix")) && share > keys.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn scenarios_are_told_from_other_yaml() {
        for (text, is_scenario) in [
            ("playbook: site.yml\n", true),
            ("\u{feff}playbook: site.yml\r\nexpcet: [\r\n", true),
            ("role: web\nfacts: {all: rhel-9}", true),
            ("---\n{\"playbook\": \"site.yml\",\n \"inventory\": \"hosts\"}", true),
            ("expect: []\na: 1\nb: 2\n", true),
            ("role: web\nport: 80\n", false),
            ("playbook: a\nuser: b\nport: 80\n", false),
            ("- hosts: all\n  vars:\n    expect: 1\n", false),
            ("version: 3\nservices: {}\n", false),
            ("", false),
        ] {
            assert_eq!(super::has_scenario_keys(text), is_scenario, "{text}");
        }
    }
}
