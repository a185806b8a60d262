//! Module models, the fresh machine, and stubs that keep state.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use serde_json::Value as Json;
use support::Scratch;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/modules");

fn rows(scratch: &Scratch, flags: &str) -> Vec<Json> {
    let output = scratch.run(&format!("run -i one,two --format trace {flags}"));
    assert!(output.status < 2, "{}", output.stderr);
    output.stdout.lines().map(|row| serde_json::from_str(row).unwrap()).collect()
}

#[test]
fn playbooks_that_pass_under_ansible_are_decided_and_pass() {
    for (playbook, flags) in [("arguments", ""), ("results", ""), ("files", "--machine fresh")] {
        for version in ["2.9", "2.18", "2.21"] {
            let flags = format!("{FIXTURES}/{playbook}.yml --root {FIXTURES} --ansible {version} {flags}");
            let rows = rows(&Scratch::new(&[]), &flags);
            let last = rows.last().unwrap();
            assert!(last["module"] == "fail" && last["status"] == "skipped", "{playbook} {version}: {last}");
            assert_eq!(rows.iter().find(|row| row["status"] == "maybe"), None, "{playbook} {version}");
        }
    }
}

/// The status of a step under `condition`, after `tasks`.
fn verdict(tasks: &str, condition: &str, scenario: &str) -> String {
    let site = format!("- {{hosts: all, tasks: [{tasks}, {{debug: , when: \"{condition}\"}}]}}");
    let scratch = Scratch::new(&[("site.yml", &site), ("scenario.yml", scenario)]);
    rows(&scratch, "site.yml --scenario scenario.yml").last().unwrap()["status"].as_str().unwrap().into()
}

#[test]
fn a_machine_is_certain_only_of_what_nothing_unseen_may_have_changed() {
    const COPY: &str = "copy: {content: x, dest: /etc/app}";
    for (before, status) in [
        ("{ping: }", "skipped"),
        (&format!("{{{COPY}}}"), "ran"),
        (&format!("{{{COPY}, when: ansible_fips}}"), "maybe"),
        (&format!("{{{COPY}, check_mode: true}}"), "skipped"),
        (&format!("{{{COPY}, run_once: true}}"), "skipped"),
        (&format!("{{{COPY}, delegate_to: two}}"), "ran"),
        (&format!("{{{COPY}}}, {{command: install-it}}"), "ran"),
        (&format!("{{{COPY}}}, {{shell: rm /etc/a*}}"), "maybe"),
        (&format!("{{{COPY}}}, {{file: {{path: '/etc/{{{{ ansible_fqdn }}}}', state: absent}}}}"), "maybe"),
        ("{command: install-it}", "maybe"),
        ("{command: cat /etc/app}", "skipped"),
        ("{command: app --version, changed_when: false}", "skipped"),
        ("{command: install-it creates=/etc/app}", "ran"),
        ("{package: {name: app}}", "maybe"),
        ("{acme.tools.install: }", "maybe"),
        ("{file: {path: /tmp/e, src: /etc, state: link}}, {copy: {content: x, dest: /tmp/e/app}}", "maybe"),
    ] {
        let tasks = format!("{before}, {{stat: {{path: /etc/app}}, register: r}}");
        assert_eq!(verdict(&tasks, "r.stat.exists", "machine: fresh"), status, "{before}");
    }
}

#[test]
fn a_machine_remembers_packages_services_and_users() {
    for (task, changes) in [
        ("package: {name: nginx, state: present}", ["ran", "skipped"]),
        ("apt: {name: curl}", ["maybe", "skipped"]),
        ("dnf: {name: nginx, state: latest}", ["ran", "maybe"]),
        ("service: {name: nginx, state: started, enabled: true}", ["maybe", "skipped"]),
        ("service: {name: nginx, state: restarted}", ["ran", "ran"]),
        ("user: {name: app}", ["ran", "skipped"]),
        ("group: {name: app, state: absent}", ["skipped", "skipped"]),
    ] {
        let tasks = format!("{{{task}, register: first}}, {{{task}, register: second}}");
        let verdicts = ["first is changed", "second is changed"].map(|it| verdict(&tasks, it, "machine: fresh"));
        assert_eq!(verdicts, changes, "{task}");
    }
}

#[test]
fn a_removed_user_may_take_its_home_along() {
    for (home, folder, remove, status) in [
        ("", "/home/app", false, "ran"),
        ("", "/home/app", true, "maybe"),
        ("home: /srv/shop", "/srv/shop", true, "maybe"),
        ("home: /srv/shop", "/tmp", true, "ran"),
    ] {
        let tasks = format!(
            "{{user: {{name: app, {home}}}}}, {{copy: {{content: x, dest: {folder}/f}}}}, \
             {{user: {{name: app, state: absent, remove: {remove}}}}}, {{stat: {{path: {folder}/f}}, register: r}}"
        );
        assert_eq!(verdict(&tasks, "r.stat.exists", "machine: fresh"), status, "{tasks}");
    }
}

#[test]
fn what_cannot_be_told_is_no_failure() {
    for (tasks, scenario, status) in [
        ("{stat: {path: /, folow: true}}", "{}", "failed"),
        ("{stat: {path: /, folow: true}}", "ansible: '2.8'", "ran"),
        ("{stat: {path: /, folow: true}}", "complete: true", "ran"),
        ("{file: {path: /x, state: '{{ ansible_fqdn }}'}}", "{}", "ran"),
        ("{copy: {src: made, dest: /x}}", "{}", "failed"),
        ("{command: make, delegate_to: localhost}, {copy: {src: made, dest: /x}}", "{}", "ran"),
        (r#"{debug: {msg: "{{ lookup('file', 'made') }}"}}"#, "{}", "failed"),
        (r#"{command: make, delegate_to: localhost}, {debug: {msg: "{{ lookup('file', 'made') }}"}}"#, "{}", "ran"),
        (r#"{command: make, delegate_to: localhost}, {debug: , with_first_found: [made]}"#, "{}", "ran"),
        ("{fetch: {src: /made, dest: .}}, {include_vars: made}, {debug: {msg: '{{ in_it }}'}}", "{}", "ran"),
        ("{deploy_helper: {path: /x}}, {debug: {msg: '{{ deploy_helper.new_release }}'}}", "{}", "ran"),
        ("{deploy_helper: {path: /x}}, {debug: {msg: '{{ deploy_helpers }}'}}", "{}", "failed"),
        ("{copy: {src: made, dest: /x, remote_src: true}}", "{}", "ran"),
    ] {
        assert_eq!(verdict(tasks, "true", scenario), status, "{tasks} {scenario}");
    }
    let own = [("site.yml", "- {hosts: all, tasks: [{stat: {mine: 1}}]}"), ("library/stat.py", "")];
    assert_eq!(rows(&Scratch::new(&own), "site.yml")[0]["status"], "ran");
    assert_eq!(verdict("{acme.tools.install: , register: r}", "r is skipped", "check: true"), "maybe");
}

#[test]
fn a_file_that_a_task_may_have_made_on_the_controller_is_not_taken_for_absent() {
    for condition in ["'made' is exists", "query('fileglob', 'made/*') != []"] {
        assert_eq!(verdict("{command: make}", condition, "{}"), "skipped", "{condition}");
        assert_eq!(verdict("{command: make, delegate_to: localhost}", condition, "{}"), "maybe", "{condition}");
    }
}

#[test]
fn a_result_that_may_be_skipped_keeps_what_both_cases_share() {
    let task = "{command: x, register: r, changed_when: false, when: ansible_fips}";
    for (condition, status) in [("r is changed", "skipped"), ("r is skipped", "maybe"), ("'rc' in r", "maybe")] {
        assert_eq!(verdict(task, condition, "{}"), status, "{condition}");
    }
}

#[test]
fn a_name_that_is_unknown_may_be_any_of_many_files() {
    let site = "- {hosts: all, tasks: [{include_vars: '{{ item }}', with_first_found: ['vars/{{ ansible_distribution }}.yml']},
        {debug: , when: other is defined}]}";
    let names: Vec<_> = (0..15).map(|index| format!("vars/{index}.yml")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), "port: 80")).chain([("site.yml", site)]).collect();
    assert_eq!(rows(&Scratch::new(&files), "site.yml").last().unwrap()["status"], "skipped");
}

#[test]
fn the_report_says_what_a_fresh_machine_assumes() {
    let scratch = Scratch::new(&[("site.yml", "- {hosts: all, tasks: [ping: ]}")]);
    let says =
        |flags| scratch.run(&format!("run site.yml -i one, {flags}")).stdout.contains("Assumed: each host is a new");
    assert!(says("--machine fresh") && !says(""));
}

#[test]
fn a_stub_is_laid_over_the_model() {
    let scenario = "results: [{module: stat, result: {stat: {exists: true}}}, {module: command, result: {stdout: x}},
        {module: mine, result: {known: {a: 1, $unknown: rest}, closed: {a: 1}, hidden: {$unknown: all}}}]";
    for (task, condition, status) in [
        ("stat: {path: /x}", "r.stat.exists and r is not changed", "ran"),
        ("stat: {path: /x}", "r.stat.isdir", "maybe"),
        ("command: x", "r.stdout_lines == ['x'] and r.rc == 0 and r is changed", "ran"),
        ("mine: ", "r.known.a == 1 and r.closed.b is not defined and r.hidden is defined", "ran"),
        ("mine: ", "r.known.b is defined", "maybe"),
        ("mine: ", "r.hidden == 1", "maybe"),
    ] {
        assert_eq!(verdict(&format!("{{{task}, register: r}}"), condition, scenario), status, "{condition}");
    }
}

#[test]
fn a_stub_keeps_state_between_calls_and_items() {
    let stub = r#"results: [{module: mine, state: {"{{ module_args.part }}": "{{ module_args.add }}"},
        result: {ansible_facts: {kept: "{{ state }}"}}}]"#;
    let tasks =
        "{mine: {part: a, add: '{{ item }}'}, with_items: [{x: 1}, {y: 2}]}, {mine: {part: a, add: {x: '', y: 3}}},
        {mine: {part: b, add: {z: 4}}}";
    for version in ["2.2", "2.21"] {
        let scenario = format!("ansible: '{version}'\n{stub}");
        assert_eq!(verdict(tasks, "[kept.a.x, kept.a.y, kept.b.z] == [1, 3, 4]", &scenario), "ran");
        assert_eq!(verdict(tasks, "kept.a.other is defined", &scenario), "maybe");
    }
}
