//! `playsim graph`.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use support::Scratch;

const SITE: &str = "\
- name: Deploy
  hosts: all
  gather_facts: no
  roles: [web]
  tasks:
    - include_tasks: '{{ group_names[0] }}.yml'
    - block:
        - {name: Migrate, fail: , when: \"'db' in group_names\"}
      rescue:
        - {name: Roll back, debug: }
    - {name: Never, debug: , when: false}
    - {name: Stop, fail: }
    - {name: After, debug: }
";

fn project() -> Scratch {
    Scratch::new(&[
        ("site.yml", SITE),
        ("hosts", "[web]\nweb1\n[db]\ndb1\n"),
        ("web.yml", "- {name: Check, debug: , when: probe.stdout == 'old'}"),
        ("db.yml", "- {name: Dump, debug: }"),
        ("roles/web/meta/main.yml", "dependencies: [base]"),
        ("roles/web/tasks/main.yml", "- {name: Probe, command: id, register: probe, notify: Reload}"),
        ("roles/web/handlers/main.yml", "- {name: Reload, debug: }"),
        ("roles/base/tasks/main.yml", "- ping:"),
    ])
}

fn drawn(scratch: &Scratch, line: &str) -> String {
    let output = scratch.run(line);
    assert_eq!((output.status, &*output.stderr), (0, ""));
    output.stdout
}

#[test]
fn a_run_colours_the_tasks_and_adds_its_includes() {
    insta::assert_snapshot!(drawn(&project(), "graph site.yml -i hosts"));
}

#[test]
fn roles_fold_into_boxes() {
    insta::assert_snapshot!(drawn(&project(), "graph site.yml --fold roles --format mermaid"));
}

#[test]
fn plays_fold_into_boxes() {
    let picture = drawn(&project(), "graph site.yml site.yml -i hosts --fold plays");
    let boxes: Vec<_> = picture.lines().filter(|line| line.contains("play: Deploy")).collect();
    assert!(matches!(boxes[..], [first, second] if first.contains("2 failed") && second.contains("not reached")));
    assert_eq!(picture.matches("->").count(), 1, "{picture}");
}

#[test]
fn names_stay_text() {
    let scratch = Scratch::new(&[("site.yml", r#"- {hosts: all, tasks: [{name: "\"] <b>%%{a}\\N&lt;\e", ping: }]}"#)]);
    assert!(drawn(&scratch, "graph site.yml").contains(r#"[label="\"] <b>%%{a}\\N&amp;lt;�","#));
    let mermaid = drawn(&scratch, "graph site.yml --format mermaid");
    assert!(mermaid.contains(r##"("#34;#93; #60;b#62;#37;#37;#123;a#125;#92;N#38;lt#59;�")"##), "{mermaid}");
}

#[test]
fn a_refused_playbook_is_drawn_as_far_as_it_loads() {
    let output =
        Scratch::new(&[("site.yml", "- {hosts: all, roles: [absent], tasks: [ping: ]}")]).run("graph site.yml");
    assert_eq!(output.status, 1);
    assert!(output.stdout.contains("label=\"ping\"") && output.stderr.contains("`absent` does not exist"));
}
