//! `playsim diff`.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::Value as Json;
use support::Scratch;

const DIFF: &str = "diff site.yml -i web1,web2";

fn commit(scratch: &Scratch) {
    for line in ["init -q", "add -A", "-c user.name=a -c user.email=a@example.com commit -qm base"] {
        let status = Command::new("git").args(line.split(' ')).env_clear().current_dir(scratch.path("")).status();
        assert!(status.unwrap().success());
    }
}

fn write(scratch: &Scratch, name: &str, text: &str) {
    let path = scratch.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// The blocks of code in Markdown that name a file on their first line.
fn files(section: &str) -> Vec<(&str, &str)> {
    let blocks = section.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.split_once('\n')?.1.strip_prefix("# ")?.split_once('\n')).collect()
}

/// A line for each cause, and for each change under it.
fn outline(report: &Json) -> Vec<String> {
    let text = |json: &Json| json.as_str().unwrap().to_owned();
    let list = |json: &Json| json.as_array().unwrap().clone();
    let change = |change: Json| {
        let details =
            list(&change["details"]).into_iter().map(|detail| format!(" {}", text(&detail["path"]))).join(",");
        let hosts = list(&change["hosts"]).iter().map(text).join(",");
        format!("  {} {} [{hosts}]{details}", text(&change["kind"]), text(&change["task"]))
    };
    let group = |group: Json| {
        [text(&group["cause"]["message"])].into_iter().chain(list(&group["changes"]).into_iter().map(change))
    };
    list(&report["groups"]).into_iter().flat_map(group).collect()
}

/// Each section has the base's files, `Then:` and the edited ones, and the outline in lines that start with `> `.
#[test]
fn the_specification_holds() {
    let check = |section: &str| {
        let (base, edit) = section.split_once("\nThen:").unwrap();
        let scratch = Scratch::new(&files(base));
        commit(&scratch);
        files(edit).into_iter().for_each(|(name, text)| write(&scratch, name, text));
        let flags = edit.lines().next().unwrap().replace('`', "");
        let command = if flags.contains("-i ") { format!("diff site.yml {flags}") } else { format!("{DIFF} {flags}") };
        let report = scratch.json(&command);
        let expected = section.lines().filter_map(|line| line.strip_prefix("> ")).collect_vec();
        let holds = outline(&report) == expected && report["differs"] == !expected.is_empty();
        (!holds).then(|| format!("{}\n> {}", section.lines().next().unwrap(), outline(&report).join("\n> ")))
    };
    let failures = include_str!("../fixtures/diff.md").split("\n## ").skip(1).filter_map(check).collect_vec();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn the_walk_through_shows_what_its_commands_print() {
    let page = include_str!("../docs/diff.md");
    let block = |language: &str| page.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
    let scratch = Scratch::new(&files(page));
    commit(&scratch);
    let (edit, command) = block("sh").lines().collect_tuple().unwrap();
    assert!(Command::new("sh").args(["-c", edit]).current_dir(scratch.path("")).status().unwrap().success());
    let output = scratch.run(command.strip_prefix("playsim ").unwrap());
    assert_eq!((output.status, &*output.stdout), (1, block("text")));
}

#[test]
fn no_format_tells_a_secret_or_lets_text_act() {
    let site = "- hosts: all\n  tasks:\n    - {name: \"Log in \\e[2J\", command: 'login {{ word }}', no_log: true}\n";
    let scratch = Scratch::new(&[("site.yml", site), ("group_vars/all.yml", "word: canary-old")]);
    commit(&scratch);
    write(&scratch, "group_vars/all.yml", "word: canary-new");
    for format in ["text", "json", "markdown", "sarif", "junit", "github"] {
        let output = scratch.run(&format!("{DIFF} --format {format}"));
        assert_eq!(output.status, 1, "{}", output.stderr);
        assert!(output.stdout.contains("`word` changes"), "{}", output.stdout);
        assert!(!output.stdout.contains("canary") && !output.stdout.contains('\x1b'), "{}", output.stdout);
    }
    assert!(scratch.run(&format!("{DIFF} --show-secrets")).stdout.contains("'login canary-old' → 'login canary-new'"));
}

#[test]
fn findings_are_new_or_resolved_but_not_when_they_move() {
    let site = |task: &str| format!("- hosts: all\n  gather_facts: no\n  tasks:\n{task}");
    let broken = "    - debug: {msg: '{{ missing }}'}\n";
    let scratch = Scratch::new(&[("site.yml", &site(broken))]);
    commit(&scratch);
    let counts = |task: &str| {
        write(&scratch, "site.yml", &site(task));
        let report = scratch.json(DIFF);
        ["new_findings", "resolved_findings"].map(|key| report[key].as_array().unwrap().len())
    };
    assert_eq!(counts(&format!("\n\n{broken}")), [0, 0]);
    assert_eq!(counts("    - debug: {msg: fine}\n"), [0, 1]);
    assert_eq!(counts("    - fail:\n"), [1, 1]);
}

#[test]
fn a_base_that_cannot_be_read_is_status_2() {
    let scratch = Scratch::new(&[("site.yml", "- hosts: all")]);
    let complaint = |line: &str| Some(scratch.run(line)).filter(|output| output.status == 2).unwrap().stderr;
    assert!(complaint(DIFF).contains("cannot use git"));
    commit(&scratch);
    assert_eq!(scratch.run(DIFF).status, 0);
    assert!(complaint(&format!("{DIFF} --base nowhere")).contains("cannot read the revision `nowhere`"));
    assert!(complaint(&format!("{DIFF} --base-inventory old")).contains("in the base, there is no inventory old"));
    write(&scratch, "new.yml", "- hosts: all");
    assert!(complaint("diff new.yml -i web1,").contains("in the base, there is no playbook new.yml"));
}

#[test]
fn a_binary_file_that_is_copied_counts_by_its_content() {
    let scratch =
        Scratch::new(&[("site.yml", "- hosts: all\n  tasks:\n    - copy: src=logo.png dest=/srv/logo.png\n")]);
    fs::write(scratch.path("logo.png"), b"\x89PNG\0\x01").unwrap();
    commit(&scratch);
    assert_eq!(scratch.run(DIFF).status, 0);
    fs::write(scratch.path("logo.png"), b"\x89PNG\0\x02").unwrap();
    assert_eq!(outline(&scratch.json(DIFF)), ["logo.png is edited", "  arguments copy [web1,web2] content"]);
}
