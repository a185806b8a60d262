//! `playsim test`: finding scenarios, matrices, snapshots and reports.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use itertools::Itertools;
use support::Scratch;

const SITE: &str = "\
- hosts: all
  gather_facts: no
  tasks:
    - name: Greet
      debug: {msg: \"{{ greeting | default('hello') }}\"}
    - name: Never
      debug: {msg: never}
      when: false
";
const SCENARIO: &str = "playbook: site.yml\ninventory: web1,web2\n";
const SNAPSHOT: &str = "snapshots/a.snap.yml";

fn project(scenario: &str) -> Scratch {
    Scratch::new(&[("site.yml", SITE), ("a.yml", scenario)])
}

fn read(project: &Scratch, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

#[track_caller]
fn check(project: &Scratch, line: &str, status: i32, part: &str) -> String {
    let output = project.run(line);
    let text = output.stdout + &output.stderr;
    assert!(output.status == status && text.contains(part), "{line} exits {}:\n{text}", output.status);
    text
}

#[test]
fn a_snapshot_is_written_only_on_request_and_then_guards_the_run() {
    let project = project(SCENARIO);
    check(&project, "test", 1, "the snapshot snapshots/a.snap.yml is missing");
    assert!(!project.path("snapshots").exists());
    check(&project, "test --update", 0, "snapshot written");
    check(&project, "test", 0, "1 passed");
    check(&project, "test -e greeting=hi", 1, "-    debug: {msg: hello}\n+    debug: {msg: hi}");
    fs::write(project.path("site.yml"), format!("# moved\n\n{}", SITE.replace("Greet", "'Greet'"))).unwrap();
    fs::write(project.path(SNAPSHOT), read(&project, SNAPSHOT).trim_end().replace('\n', "\r\n")).unwrap();
    check(&project, "test", 0, "1 passed");
}

#[test]
fn a_snapshot_of_version_1_still_opens_and_a_newer_one_is_left_alone() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/snapshot-version-1");
    let project = project(SCENARIO);
    check(&project, &format!("test {folder}"), 0, "1 passed");
    let stored = fs::read_to_string(format!("{folder}/snapshots/scenario.snap.yml")).unwrap();
    assert_eq!(serde_yaml::from_str::<serde_json::Value>(&stored).unwrap()["version"], 1);

    fs::create_dir(project.path("snapshots")).unwrap();
    fs::write(project.path(SNAPSHOT), "version: 2\n").unwrap();
    check(&project, "test --update", 2, "has version 2");
    assert_eq!(read(&project, SNAPSHOT), "version: 2\n");
}

#[test]
fn a_write_that_is_cut_short_leaves_the_snapshot_whole() {
    let project = project(SCENARIO);
    check(&project, "test --update", 0, "");
    let before = read(&project, SNAPSHOT);
    // A limit on the size of files kills the process in mid-write or, with the signal ignored, acts as a full disk.
    for (prelude, status) in [("trap '' XFSZ;", Some(2)), ("", None)] {
        let script =
            format!("{prelude} ulimit -c 0; ulimit -f 1; exec \"$0\" test --update -e greeting={}", "x".repeat(4000));
        let mut shell = Command::new("/bin/sh");
        let output = shell.args(["-c", &script, env!("CARGO_BIN_EXE_playsim")]).current_dir(project.path("")).output();
        assert_eq!((output.unwrap().status.code(), read(&project, SNAPSHOT)), (status, before.clone()));
    }
    assert!(!check(&project, "test", 0, "1 passed").contains("stale"));
}

#[test]
fn snapshots_are_not_read_or_written_through_a_link() {
    let project = Scratch::new(&[("site.yml", SITE), ("a.yml", SCENARIO), ("../outside/a.snap.yml", "private")]);
    symlink("../outside", project.path("snapshots")).unwrap();
    assert!(!check(&project, "test --update --prune", 2, "is a link").contains("private"));
    assert_eq!(read(&project, "../outside/a.snap.yml"), "private");
}

#[test]
fn secrets_and_control_characters_reach_no_snapshot_or_report() {
    let site = "- hosts: all\n  gather_facts: no\n  tasks:\n    - name: \"Log in \\e[2J <b>\"\n      \
                command: login {{ password }}\n      no_log: true\n";
    let scenario = format!("{SCENARIO}expect: {{task: Log in*, contains: other}}");
    let project = Scratch::new(&[("site.yml", site), ("a.yml", &scenario), ("group_vars/all.yml", "password: canary")]);
    let reports = ["--update", "--format json", "--format junit"]
        .map(|flags| check(&project, &format!("test {flags}"), 1, "Log in"));
    for text in reports.into_iter().chain([read(&project, SNAPSHOT)]) {
        assert!(!text.contains("canary") && !text.contains('\x1b'), "{text}");
    }
    check(&project, "test --update --show-secrets", 2, "cannot be used with");
}

#[test]
fn stale_snapshots_are_listed_and_those_of_other_scenarios_are_not() {
    let matrix = format!("{SCENARIO}matrix: {{ansible: [2.9, 2.20]}}");
    let project = Scratch::new(&[("site.yml", SITE), ("a.yml", &matrix), ("b.yml", SCENARIO), ("c.yml", SCENARIO)]);
    check(&project, "test --update", 0, "4 passed");
    fs::remove_file(project.path("c.yml")).unwrap();
    fs::write(project.path("a.yml"), matrix.replace("2.9, ", "")).unwrap();
    let stale =
        |line: &str| project.json(line)["stale"].as_array().unwrap().iter().filter_map(|it| it.as_str()).join(" ");
    assert_eq!(stale("test b.yml"), "snapshots/c.snap.yml");
    assert_eq!(stale("test --prune"), "snapshots/a@2.9.snap.yml snapshots/c.snap.yml");
    assert_eq!(stale("test"), "");
    check(&project, "test", 0, "2 passed");
}

#[test]
fn a_matrix_runs_every_combination() {
    let scenario = "\
playbook: site.yml
snapshot: false
extra_vars: {kept: 1}
matrix:
  facts: [rhel-9, debian-12]
  inventory: {one: 'a,', two: {web: {hosts: {a: , b: }}}}
  extra_vars: [{port: 80}, port=81]
  ansible: [2.9, 2.20]
expect:
  - that: kept == 1
  - {only: debian-*, that: ansible_os_family == 'Debian'}
  - {only: rhel-9, that: ansible_os_family == 'RedHat'}
  - {only: two, that: groups.web | length == 2}
  - {only: port=81, that: port == '81'}
  - {only: '2.20', that: ansible_version.minor == 20}
";
    let project = Scratch::new(&[("site.yml", "- hosts: all"), ("a.yml", scenario)]);
    let all = check(&project, "test", 0, "a.yml [debian-12,two,port=80,2.20] ... ok");
    assert_eq!(all, check(&project, "test --jobs 1", 0, "16 passed"));
    check(&project, "test --cell one", 0, "8 passed");
    check(&project, "run --scenario a.yml --cell 2.20", 0, "Ansible 2.20");
}

#[test]
fn scenarios_that_share_a_project_do_not_affect_each_other() {
    let scenario = |name: &str, finds: bool| {
        format!(
            "{SCENARIO}snapshot: false\nextra_vars: {{part: {name}}}\n\
             expect: [{{task: In {name}}}, {{finding: duplicate-key, raised: {finds}}}]"
        )
    };
    let project = Scratch::new(&[
        ("site.yml", "- hosts: all\n  tasks:\n    - include_tasks: tasks/outer.yml"),
        ("tasks/outer.yml", "- import_tasks: '{{ part }}.yml'"),
        ("tasks/x.yml", "- {name: In x, debug: {msg: a, msg: b}}"),
        ("tasks/y.yml", "- {name: In y, debug: }"),
        ("a.yml", &scenario("x", true)),
        ("b.yml", &scenario("y", false)),
    ]);
    check(&project, "test --jobs 1", 0, "2 passed");
}

#[test]
fn a_role_needs_no_playbook_and_an_inventory_can_be_inline() {
    let expecting = |keys: &str, hosts: &str, text: &str| {
        format!("snapshot: false\n{keys}\nexpect: {{task: Listen, hosts: {hosts}, args: {{msg: {text}}}}}")
    };
    let project = Scratch::new(&[
        ("roles/web/tasks/main.yml", "- {name: Listen, debug: {msg: '{{ port }}'}}"),
        ("roles/web/defaults/main.yml", "port: 80"),
        ("roles/web/tests/own.yml", &expecting("root: ..\nrole: .", "instance", "80")),
        ("entry.yml", &expecting("role: {role: web, vars: {port: 81}}", "instance", "81")),
        ("yaml.yml", &expecting("role: web\ninventory: {front: {hosts: {a: {port: 82}}}}", "front", "82")),
        ("tests/ini.yml", &expecting("root: ..\nrole: web\ninventory: |\n  [front]\n  a[1:2]", "a2", "83")),
        ("tests/group_vars/front.yml", "port: 83"),
    ]);
    check(&project, "test", 0, "4 passed");
    check(&project, "test yaml.yml -i b,", 1, "no host matches `front`");
}

#[test]
fn a_test_that_shows_nothing_fails_and_a_wrong_scenario_is_refused() {
    check(&Scratch::new(&[("site.yml", SITE)]), "test", 1, "No tests are found");
    check(&project(SCENARIO), "test nowhere", 2, "there is no file or folder nowhere");
    for (keys, status, part) in [
        ("snapshot: false", 1, "this scenario checks nothing"),
        ("limit: 'all:!all'", 1, ""),
        ("must_fail: true\nexpect: {task: Greet}", 1, "no expectation is certainly broken"),
        ("must_fail: true\nexpect: {task: Gret}", 1, "did you mean `Greet`?"),
        ("expcet: []", 2, "did you mean `expect`?"),
        ("expect: {task: Greet, stauts: ran}", 2, "did you mean `status`?"),
        ("expect: {task: Greet, status: maybe}", 2, "expected one of `ran`, `skipped`, `failed`, `not_run`"),
        ("expect: {task: Greet, status: skipped, args: {}}", 2, "has no arguments"),
        ("expect: {hosts: web1}", 2, "needs `task`, `handler`, `role`, `that` or `finding`"),
        ("expect: {that: a, status: ran}", 2, "`status` is not a key of an expectation with `that`"),
        ("expect: {task: Greet, only: old}", 2, "no cell of the matrix fits `old`"),
        ("expect: [", 2, "a.yml:"),
        ("matrix: {fact: [a]}", 2, "did you mean `facts`?"),
        ("matrix: {tags: []}", 2, "must be a list of values"),
        ("matrix: {tags: [a/b, a_b]}", 2, "have the label `a_b`"),
        ("role: web", 2, "`playbook` or `role`, not both"),
    ] {
        check(&project(&format!("{SCENARIO}{keys}")), "test --update", status, part);
    }
    let refused = Scratch::new(&[("site.yml", "- hosts: all\n  taks: []"), ("a.yml", SCENARIO)]);
    check(&refused, "test --update", 1, "site.yml:2");
}

#[test]
fn coverage_adds_up_over_scenarios() {
    let site = format!(
        "{SITE}    - {{name: Chosen, debug: , when: chosen is defined}}\n    - {{name: Unsure, debug: , when: 9 | random == 1}}"
    );
    let chosen = format!("{SCENARIO}extra_vars: chosen=1");
    let project = Scratch::new(&[("site.yml", &site), ("a.yml", SCENARIO), ("b.yml", &chosen)]);
    let listed = "2 of 4 tasks. No scenario runs these:\n  site.yml:6  Never\n  site.yml:10  Unsure (only maybe)\n";
    check(&project, "test --update --coverage", 0, listed);
}

#[test]
fn a_missed_expectation_is_explained_in_every_format() {
    let project =
        project(&format!("{SCENARIO}expect:\n  - {{task: Never, hosts: web1}}\n  - that: groups.all | length > 2"));
    insta::assert_snapshot!(check(&project, "test", 1, ""));
    let json = project.json("test");
    assert_eq!((&json["failed"], &json["tests"][0]["problems"][0]["line"]), (&1.into(), &4.into()));
    assert!(json["tests"][0]["problems"][0]["why"].as_str().unwrap().contains("skipped on web1"));
    check(&project, "test --format junit", 1, "<failure message=\"`Never` should run, but it is skipped\">");
}

/// Each `yaml` block after a bold file name is that file, and each `console` block is run. `UPDATE_DOCS=1` writes the
/// present output into the page.
#[test]
fn the_walk_through_is_true() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/testing.md");
    let page = fs::read_to_string(path).unwrap();
    let project = Scratch::new(&[]);
    let blocks =
        regex::Regex::new(r"(?s)\*\*`([^`]+)`\*\*\n\n```\w+\n(.*?)```|```console\n\$ ([^\n]*)\n.*?```").unwrap();
    let mut commands = 0;
    let current = blocks.replace_all(&page, |block: &regex::Captures| {
        let Some(line) = block.get(3).map(|line| line.as_str()) else {
            fs::create_dir_all(project.path(&block[1]).parent().unwrap()).unwrap();
            fs::write(project.path(&block[1]), &block[2]).unwrap();
            return block[0].to_owned();
        };
        commands += 1;
        let output = line
            .strip_prefix("cat ")
            .map_or_else(|| project.run(&line["playsim ".len()..]).stdout, |name| read(&project, name));
        format!("```console\n$ {line}\n{output}```")
    });
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &*current).unwrap();
    }
    assert!(
        commands >= 3 && current == fs::read_to_string(path).unwrap(),
        "docs/testing.md is stale: run `UPDATE_DOCS=1 cargo test --test testing`"
    );
}

#[test]
fn the_findings_of_a_scenario_do_not_depend_on_what_another_reads() {
    let expecting =
        |playbook, claim| format!("playbook: {playbook}\ninventory: web1,\nsnapshot: false\nexpect: [{claim}]\n");
    let project = Scratch::new(&[
        ("groups.yml", "- hosts: all\n  tasks:\n    - {name: Sort, group_by: key=upgradable}\n"),
        ("site.yml", "- hosts: upgradable\n  tasks:\n    - ping:\n"),
        ("a.yml", &expecting("groups.yml", "{task: Sort, status: ran}")),
        ("b.yml", &expecting("site.yml", "{finding: unreached-producer}")),
    ]);
    check(&project, "test --jobs 1", 0, "2 passed");
}
