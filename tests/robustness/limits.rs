//! Each limit ends the run with its name, its place and its flag, under a cap on memory and time.

use std::process::Command;

use itertools::Itertools;

use crate::support::Scratch;

/// The address space includes each thread's unused stack.
const CAPPED: &str = r#"ulimit -v 6000000 && ulimit -t 60 && exec "$@""#;

fn play(rest: &str) -> String {
    format!("- hosts: all\n  gather_facts: false\n{rest}\n")
}

fn saying(message: &str) -> String {
    play(&format!("  tasks: [debug: {{msg: \"{message}\"}}]"))
}

#[track_caller]
fn check(limit: &str, place: &str, flags: &str, files: &[(&str, &str)]) {
    let scratch = Scratch::new(&[&[("hosts", "web\n")], files].concat());
    let mut command = Command::new("sh");
    command.args(["-c", CAPPED, "sh", env!("CARGO_BIN_EXE_playsim"), "run", "site.yml", "-i", "hosts"]);
    let output = command.args(flags.split_whitespace()).current_dir(scratch.path("")).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(2), "{said}");
    assert!(said.contains(&format!("--max {limit}=N")) && said.contains(place), "{said}");
}

#[test]
fn file_size() {
    let (site, large) = (play("  vars_files: [large.yml]"), "#".repeat(65 << 20));
    check("file-size", "large.yml", "", &[("site.yml", &site), ("large.yml", &large)]);
}

#[test]
fn nesting_of_yaml() {
    let site = play(&format!("  vars: {{deep: {}{}}}", "[".repeat(100_000), "]".repeat(100_000)));
    check("nesting", "site.yml:3", "", &[("site.yml", &site)]);
}

#[test]
fn nesting_of_an_expression() {
    let site = saying(&format!("{{{{ {}1{} }}}}", "(".repeat(100_000), ")".repeat(100_000)));
    check("nesting", "site.yml:3", "", &[("site.yml", &site)]);
}

#[test]
fn alias_expansion() {
    let levels =
        (1..12).map(|level| format!("    a{level}: &a{level} [{}]", vec![format!("*a{}", level - 1); 9].join(", ")));
    let site = play(&format!("  vars:\n    a0: &a0 [x]\n{}", levels.format("\n")));
    check("alias-nodes", "site.yml:", "", &[("site.yml", &site)]);
}

#[test]
fn include_recursion() {
    let site = play("  tasks: [include_tasks: again.yml]");
    check("include-depth", "again.yml:1", "", &[("site.yml", &site), ("again.yml", "- include_tasks: again.yml\n")]);
}

#[test]
fn variable_recursion() {
    let chain = (0..2000).map(|link| format!("v{link}: \"{{{{ v{} }}}}\"\n", link + 1)).join("");
    check("variable-depth", "all.yml:", "", &[("site.yml", &saying("{{ v0 }}")), ("group_vars/all.yml", &chain)]);
}

#[test]
fn range_and_loop_length() {
    check("items", "site.yml:3", "", &[("site.yml", &saying("{{ range(10 ** 12) | list }}"))]);
    check("items", "site.yml:3", "", &[("site.yml", &play("  tasks: [{ping: , with_sequence: count=999999999999}]"))]);
}

#[test]
fn rendered_size() {
    check("rendered-size", "site.yml:3", "", &[("site.yml", &saying("{{ 'x' * 10 ** 12 }}"))]);
    let doubling = (1..60).map(|link| format!("v{link}: \"{{{{ v{0} }}}}{{{{ v{0} }}}}\"\n", link - 1)).join("");
    let files = [("site.yml", &*saying("{{ v59 }}")), ("group_vars/all.yml", &format!("v0: text\n{doubling}"))];
    check("rendered-size", "all.yml:", "--max rendered-size=1000000", &files);
}

#[test]
fn template_steps() {
    let site = saying("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}");
    check("template-steps", "site.yml:3", "--max template-steps=500000", &[("site.yml", &site)]);
}

#[test]
fn regular_expression_work() {
    let site = saying("{{ ('a' * 60) is match('(a|aa)+(?=b)c') }}");
    check("regex-steps", "site.yml:3", "--max regex-steps=500000", &[("site.yml", &site)]);
}

#[test]
fn host_count() {
    check("hosts", "hosts:1", "", &[("site.yml", &saying("hello")), ("hosts", "web[0:999999999]\n")]);
}

#[test]
fn total_steps() {
    let site = play("  tasks: [include_tasks: level0.yml]");
    let level = |level| {
        (format!("level{level}.yml"), format!("- {{include_tasks: level{}.yml, loop: [1, 2, 3, 4]}}\n", level + 1))
    };
    let levels = (0..30).map(level).chain([("level30.yml".into(), "- ping:\n".into())]).collect_vec();
    let files = levels.iter().map(|(name, text)| (&**name, &**text)).chain([("site.yml", &*site)]).collect_vec();
    check("steps", ".yml:1", "--max steps=5000", &files);
}
