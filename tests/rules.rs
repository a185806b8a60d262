//! The rules, through the binary: their pages, the planted bugs, and the ways to silence a finding.

#[expect(dead_code, reason = "each test file uses a part of it")]
mod support;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use itertools::Itertools;
use playsim::rules::RULES;
use rayon::prelude::*;
use serde_json::Value as Json;
use support::Scratch;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The files and the command in a section of Markdown. A file's name is the comment on its first line.
#[derive(Clone, Default)]
struct Example<'a> {
    files: BTreeMap<&'a str, &'a str>,
    command: &'a str,
}

impl<'a> Example<'a> {
    fn updated(mut self, section: &'a str) -> Self {
        for block in section.split("```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("sh", command) => self.command = command.trim().strip_prefix("playsim ").unwrap(),
                (_, file) => self.files.extend(file.strip_prefix("# ").unwrap().split_once('\n')),
            }
        }
        self
    }

    fn findings(&self) -> Vec<Json> {
        findings(&Scratch::new(&self.files.clone().into_iter().collect_vec()), self.command)
    }
}

fn findings(scratch: &Scratch, command: &str) -> Vec<Json> {
    scratch.json(command)["findings"].as_array().unwrap().clone()
}

fn field<'a>(findings: &'a [Json], name: &str) -> Vec<&'a str> {
    findings.iter().map(|finding| finding[name].as_str().unwrap()).collect()
}

fn places(finding: &Json) -> impl Iterator<Item = String> {
    let all = std::iter::once(finding).chain(finding["related"].as_array().unwrap());
    all.map(|place| format!("{}:{}", place["file"].as_str().unwrap_or_default(), place["line"]))
}

#[test]
fn each_page_has_a_wrong_example_and_a_correction() {
    RULES.par_iter().for_each(|rule| {
        let (wrong, corrected) = rule.page.split_once("## Corrected").unwrap();
        let wrong = Example::default().updated(wrong);
        assert_eq!(field(&wrong.findings(), "rule"), [rule.id]);
        assert_eq!(wrong.updated(corrected).findings(), [] as [Json; 0], "{}", rule.id);
    });
}

/// Each section is a project. Its lines that start with `> ` are the findings, and those with `>> ` words in them.
#[test]
fn the_specifications_hold() {
    let files = fs::read_dir(Path::new(ROOT).join("fixtures/rules")).unwrap().map(|entry| entry.unwrap().path());
    let texts = files
        .filter(|path| path.extension().unwrap() == "md")
        .map(|path| fs::read_to_string(path).unwrap())
        .collect_vec();
    let sections = texts.iter().flat_map(|text| text.split("\n## ").skip(1)).collect_vec();
    let check = |section: &&str| {
        let found = Example { command: "run site.yml -i web1,web2 --ansible 2.18", ..Example::default() }
            .updated(section)
            .findings();
        let brief = |finding: &Json| format!("{} {}", finding["rule"].as_str().unwrap(), places(finding).join(" "));
        let (actual, whole) = (found.iter().map(brief).collect_vec(), Json::from(found.clone()).to_string());
        let marked = |mark| section.lines().filter_map(move |line| line.strip_prefix(mark));
        let holds = marked("> ").eq(&actual) && marked(">> ").all(|words| whole.contains(words));
        (!holds).then(|| format!("{}\n{actual:?}\n{whole}", section.lines().next().unwrap()))
    };
    let failures: Vec<String> = sections.par_iter().filter_map(check).collect();
    assert!(failures.is_empty() && !sections.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn each_planted_bug_is_caught_at_its_place_and_no_fix_is_blamed() {
    let folders = fs::read_dir(Path::new(ROOT).join("fixtures/bugs")).unwrap().map(|entry| entry.unwrap().path());
    let caught = |folder: &std::path::PathBuf| {
        let bug: Json = serde_json::from_str(&fs::read_to_string(folder.join("bug.json")).unwrap()).unwrap();
        let run = |half: &str| {
            let scenario =
                shlex::try_quote(folder.join(half).join("scenario.yml").to_str().unwrap()).unwrap().into_owned();
            let all = findings(&Scratch::new(&[]), &format!("run --scenario {scenario} --ansible {}", bug["version"]));
            all.into_iter().filter(|finding| finding["severity"] != "note").collect_vec()
        };
        assert_eq!(run("fixed"), [] as [Json; 0], "{}", folder.display());
        let listed =
            bug["at"].as_array().unwrap().iter().map(|at| format!("{}:{}", at["file"].as_str().unwrap(), at["line"]));
        let (listed, found) = (listed.collect_vec(), run("broken"));
        let is_caught = found.len() == 1 && places(&found[0]).any(|place| listed.contains(&place));
        assert_eq!(is_caught, bug["caught_by"] == "rule", "{}: {found:#?}", folder.display());
        is_caught
    };
    let folders = folders.filter(|folder| folder.is_dir()).collect_vec();
    assert_eq!(folders.into_par_iter().filter(caught).count(), 18);
}

/// `UPDATE=1 cargo test --test rules` writes it.
#[test]
fn the_reference_is_up_to_date() {
    let rows = RULES.iter().map(|rule| format!("| [`{0}`](#{0}) | {1} |\n", rule.id, rule.summary())).join("");
    let pages =
        RULES.iter().map(|rule| format!("\n## {}\n\n{}", rule.id, rule.page.replace("\n## ", "\n### "))).join("");
    let text = format!(
        "# Rules\n\n<!-- Generated from src/rules/*.md by `UPDATE=1 cargo test --test rules`. -->\n\n\
         `playsim rules ID` prints each of these pages. A correction shows only the files that change.\n\
         [Findings](findings.md) says how to silence a rule.\n\n| Rule | Finds |\n|---|---|\n{rows}{pages}"
    );
    let path = Path::new(ROOT).join("docs/rules.md");
    if env::var_os("UPDATE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "docs/rules.md is stale: run `UPDATE=1 cargo test --test rules`"
    );
}

#[test]
fn rules_lists_them_and_prints_one() {
    let scratch = Scratch::new(&[]);
    assert_eq!(scratch.run("rules").stdout.lines().count(), RULES.len());
    assert!(scratch.run("rules duplicate-key").stdout.contains("## Corrected"));
    let unknown = scratch.run("rules duplicate-keys");
    assert_eq!((unknown.status, unknown.stderr.contains("the nearest is `duplicate-key`")), (2, true));
}

const TWO_FAULTS: &str = "\
- hosts: all
  vars: {count: '3'}
  tasks:
    - ping:
      when: count == 3
    - command: echo {{ missing }}
";
const RUN: &str = "run site.yml -i web1,";

#[test]
fn levels_and_comments_overrule_findings() {
    let run = |site: &str, settings| findings(&Scratch::new(&[("site.yml", site), ("playsim.toml", settings)]), RUN);
    assert_eq!(field(&run(TWO_FAULTS, ""), "severity"), ["error", "warning"]);
    assert_eq!(
        field(&run(TWO_FAULTS, "[rules]\nmismatched-types = 'note'\nundefined-variable = 'off'"), "severity"),
        ["note"]
    );
    assert_eq!(
        field(&run(&TWO_FAULTS.replace("ping:", "ping: # noqa: mismatched-types"), ""), "rule"),
        ["undefined-variable"]
    );
    assert_eq!(field(&run("- hosts: all # noqa: load-error\n  task: []\n", ""), "rule"), ["load-error"]);

    for (line, complaint) in [
        ("task-fail = 'off'", "the nearest is `task-fails`"),
        ("task-fails = 'quiet'", "expected one of `off`"),
        ("load-error = 'off'", "has no level"),
    ] {
        let output = Scratch::new(&[("site.yml", TWO_FAULTS), ("playsim.toml", &format!("[rules]\n{line}"))]).run(RUN);
        assert!(
            output.status == 2 && output.stderr.contains(complaint) && output.stderr.contains("playsim.toml:2"),
            "{}",
            output.stderr
        );
    }
}

#[test]
fn a_baseline_survives_moved_lines_and_lets_new_findings_through() {
    let (scratch, run) = (Scratch::new(&[("site.yml", TWO_FAULTS)]), format!("{RUN} --baseline known.yml"));
    assert_eq!(scratch.run(&run).status, 2);
    assert_eq!(scratch.run(&format!("{run} --update-baseline")).status, 0);
    let written = fs::read_to_string(scratch.path("known.yml")).unwrap();

    fs::write(scratch.path("site.yml"), format!("---\n\n{TWO_FAULTS}").replace('\n', "\r\n")).unwrap();
    assert_eq!(scratch.run(&run).status, 0);
    fs::write(scratch.path("site.yml"), TWO_FAULTS.replace("missing", "absent")).unwrap();
    assert_eq!(field(&findings(&scratch, &run), "rule"), ["undefined-variable"]);

    fs::write(scratch.path("site.yml"), "- hosts: [\n").unwrap();
    assert_eq!(scratch.run(&format!("{run} --update-baseline")).status, 1);
    assert_eq!(fs::read_to_string(scratch.path("known.yml")).unwrap(), written);
}

#[test]
fn a_baseline_of_version_1_opens_and_other_files_are_left_alone() {
    let first = include_str!("../fixtures/rules/baseline-1.yml");
    let scratch = Scratch::new(&[
        ("site.yml", TWO_FAULTS),
        ("1.yml", first),
        ("2.yml", &first.replace("version: 1", "version: 2")),
    ]);
    let output = scratch.run(&format!("{RUN} --baseline 1.yml"));
    assert_eq!((output.status, output.stderr.as_str()), (0, "1.yml silences 2 findings\n"));
    assert!(scratch.run(&format!("{RUN} --baseline 2.yml")).stderr.contains("it has version 2"));
    assert_eq!(scratch.run(&format!("{RUN} --baseline site.yml --update-baseline")).status, 2);
    assert_eq!(fs::read_to_string(scratch.path("site.yml")).unwrap(), TWO_FAULTS);
}
