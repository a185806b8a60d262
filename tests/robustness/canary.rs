//! Plants secrets, sends them everywhere, and searches all that playsim prints or writes.

use std::fs;

use playsim::source::seal_vault;

use crate::support::Scratch;

/// Every secret holds this, and so does what the playbook makes of one.
const TRACES: [&str; 5] = ["canary", "yranac", "y2fuyxj5", "73519", "73520"];

const SITE: &str = r#"
- hosts: all
  gather_facts: false
  vars_files: [vault.yml]
  vars:
    inline: !vault |
      INLINE
  tasks:
    - name: "Named {{ token }}"
      debug: {msg: "{{ token | upper }} {{ inline | reverse }} {{ token | b64encode }} {{ pin }} {{ pin + 1 }}"}
    - debug: {msg: "{{ {token: [inline]} | combine(nested) | to_nice_yaml }}"}
    - debug: {var: nested}
    - command: "echo {{ item.key }} {{ item.value }}"
      loop: "{{ nested | dict2items }}"
      register: echoed
    - debug: {msg: "{{ echoed }}"}
    - debug: {msg: "{{ item }}"}
      loop: "{{ token.split('-') }}"
      when: item != inline
    - template: {src: page.j2, dest: /etc/page}
    - set_fact:
        hidden: canary-written-here
      no_log: true
    - command: login canary-argument
      no_log: true
      register: login
    - debug: {msg: "{{ hidden }} {{ login.stdout }}"}
    - debug: {msg: never}
      when: token == 'other' or hidden is not string
    - include_tasks: inner.yml
      loop: ["{{ token }}"]
    - add_host: {name: extra, password: "{{ token }}"}
    - debug: {msg: "{{ hostvars.extra.password }}"}
    - ping:
      delegate_to: "{{ token }}"
    - ping:
      changed_when: true
      notify: "{{ token }}"
    - group_by: {key: "{{ token }}"}
    - debug: {msg: "{{ group_names }} {{ groups }}"}
    - fail: {msg: "refused {{ token }}"}
    - assert: {that: token == 'other', fail_msg: "is {{ inline }}"}
    - debug: {msg: "{{ token | from_json }}"}
    - debug: {msg: "{{ {'a': 1}[token] }}"}
    - debug: {msg: "{{ nested.absent }}"}
    - debug: {msg: "{{ hostvars[token].absent }}"}
    - debug: {msg: "{{ hostvars.web[token] }}"}
    - debug: {msg: "{{ lookup('vars', token) }}"}
    - debug: {msg: "{{ lookup('file', token) }}"}
    - debug: {msg: "{{ lookup('env', token) }} {{ ansible_facts[token] | default('') }} {{ echoed.results[0][token] }}"}
    - debug: {msg: "{{ broken }}"}
    - debug: {msg: item}
      loop: "{{ token }}"
    - debug: {msg: text}
      when: token
    - template: {src: "{{ token }}", dest: /etc/page}
    - include_vars: "{{ token }}"
    - include_tasks: "{{ token }}.yml"
    - include_role: {name: "{{ token }}"}
"#;

const VAULT: &str =
    "token: canary-token\npin: 73519\nnested: {canary-key: canary-value}\nbroken: \"canary {{ absent }}\"\n";

fn project() -> Scratch {
    let seal = |text: &str| seal_vault(text.as_bytes(), b"password", &[7; 32], "").unwrap();
    let site = SITE.replace("INLINE", &seal("canary-inline").replace('\n', "\n      "));
    let scenario = "playbook: site.yml\ninventory: hosts\nvault_password_file: password\n\
        results: [{register: login, result: {stdout: canary-output}}]\nexpect: [{task: Named*, status: skipped}]\n";
    Scratch::new(&[
        ("site.yml", &site),
        ("vault.yml", &seal(VAULT)),
        ("other/group_vars/all.yml", &seal("hidden: canary-other\n")),
        ("other/hosts", "web\ndb\n"),
        ("inner.yml", "- name: Inner {{ item }}\n  debug: {msg: '{{ item }}'}\n"),
        ("templates/page.j2", "{% for letter in token %}{{ letter }}{% endfor %}\n{% set copy = inline %}{{ copy }}\n"),
        ("hosts", "web\n"),
        ("password", "password\n"),
        ("scenario.yml", scenario),
    ])
}

fn leaks(text: &str) -> Vec<String> {
    let leaks = text.lines().filter_map(|line| {
        let lower = line.to_lowercase();
        let at = TRACES.iter().find_map(|trace| lower.find(trace))?;
        Some(lower[lower.floor_char_boundary(at.saturating_sub(150))..lower.ceil_char_boundary(at + 50)].to_owned())
    });
    leaks.take(6).collect()
}

#[test]
fn no_command_shows_a_secret_in_any_format() {
    let commands = [
        ("run -vvv", "text json trace sarif junit github markdown html"),
        ("why --task *", "text json"),
        ("vars --host web", "text json"),
        ("graph", "dot mermaid"),
        ("diff --base-inventory other/hosts", "text json markdown"),
        ("diff --base-ansible 2.18", "text json markdown"),
    ];
    let (scratch, mut found) = (project(), Vec::new());
    let mut search = |line: String| {
        let output = scratch.run(&line);
        if output.status > 1 || output.stdout.is_empty() {
            found.push(format!("{line} does not work: {}", output.stderr));
        }
        found.extend(leaks(&(output.stdout + &output.stderr)).into_iter().map(|leak| format!("{line}: {leak}")));
    };
    for (command, formats) in commands {
        formats
            .split(' ')
            .for_each(|format| search(format!("{command} --scenario scenario.yml --keep-going --format {format}")));
    }
    ["--update", "--format json", "--format junit", "--coverage"]
        .into_iter()
        .for_each(|flags| search(format!("test scenario.yml --keep-going {flags}")));

    let snapshots: Vec<_> = glob::glob(scratch.path("snapshots/**/*.*").to_str().unwrap()).unwrap().collect();
    found.extend(snapshots.is_empty().then(|| "no snapshot is written".into()));
    found.extend(snapshots.into_iter().flat_map(|path| leaks(&fs::read_to_string(path.unwrap()).unwrap())));
    assert_eq!(found.join("\n"), "");
}

#[test]
fn the_search_finds_each_trace_when_secrets_are_shown() {
    let shown =
        project().run("run --scenario scenario.yml --keep-going --format trace --show-secrets").stdout.to_lowercase();
    assert_eq!(TRACES.iter().filter(|trace| !shown.contains(**trace)).count(), 0, "{shown}");
}
