//! Every kind of expectation, held against one small project.

#[allow(dead_code, reason = "each test program uses a part of it")]
mod support;

use itertools::Itertools;
use support::Scratch;

const SITE: &str = "\
- hosts: web
  roles: [app, {role: extra, when: false}]
  tasks:
    - {name: Install nginx, package: {name: nginx, state: present}, notify: Restart}
    - {name: Install php, package: name=php state=present, when: inventory_hostname == 'web1'}
    - {name: Open, command: 'open {{ item }}', loop: [80, 443]}
    - {name: Wait, wait_for: {port: 80}, run_once: true}
    - {name: Unsure, command: tune, when: ansible_memtotal_mb > 1, notify: Reload}
    - {name: Partly, command: 'tune {{ item }}', loop: [1, 2], when: item == 1 or ansible_memtotal_mb > 1}
    - {name: Render, copy: {dest: /a, content: 'memory {{ ansible_memtotal_mb }}'}}
    - {include_tasks: tasks/optional.yml, when: false}
    - {name: Probe, fail: {msg: not there}, ignore_errors: true}
    - {name: Remember, set_fact: {role_of_host: front}}
  handlers:
    - {name: Restart, command: restart}
    - {name: Reload, command: reload}
    - {name: Idle, command: idle}
- hosts: nobody
  tasks:
    - {name: Nowhere, command: nothing}
- hosts: db
  tasks:
    - {name: Install postgres, package: {name: postgres, state: present}}
    - {name: Refuse, fail: {msg: the disk is too small}}
    - {name: Migrate, command: migrate}
";

const SCENARIO: &str = "\
playbook: site.yml
inventory: {web: {hosts: {web1: , web2: }}, db: {hosts: {db1: }}}
results: [{task: Install nginx, result: {changed: true}}]
snapshot: false
";

/// Each expectation, with `holds` or the kind of its first miss.
const CASES: &str = "\
holds     {task: Install nginx, hosts: web, status: ran}
holds     {task: 'Install *', hosts: web1}
holds     {task: 'Install *', hosts: [db, web1]}
broken    {task: 'Install *', hosts: web}
broken    {task: Install nginx, hosts: db}
holds     {task: Install nginx, hosts: db, status: skipped}
holds     {task: Install php, hosts: 'web:!web1', status: skipped}
broken    {task: Install php, status: skipped}
holds     {task: 'site.yml:4'}
holds     {task: Wait}
broken    {task: Wait, hosts: web2}
holds     {task: Optional, status: skipped}
broken    {task: Optional}
holds     {task: Nowhere, status: skipped}
broken    {task: Nowhere}
undecided {task: Unsure}
undecided {task: Unsure, status: skipped}
undecided {task: Unsure, status: not_run}
unmatched {task: Instal nginx, status: skipped}
unmatched {task: Install nginx, hosts: [web, wbe]}
holds     {task: Refuse, status: failed}
holds     {task: Refuse, message: disk * small}
broken    {task: Refuse, message: memory}
broken    {task: Refuse}
broken    {task: Open, status: failed}
holds     {task: Probe, status: failed}
broken    {task: Migrate, status: skipped}
holds     {task: Migrate, status: not_run}
holds     {role: app}
holds     {role: extra, status: skipped}
broken    {role: extra}
broken    {role: app, status: skipped}
holds     {role: app, task: Configure}
holds     {task: 'app : Configure'}
unmatched {role: app, task: Open}
unmatched {role: ap}
holds     {handler: Restart}
holds     {handler: Idle, status: skipped}
broken    {handler: Idle}
undecided {handler: Reload}
unmatched {handler: Open}
holds     {task: Install php, hosts: web1, args: {name: php, state: present}}
broken    {task: Install nginx, args: {name: apache}}
broken    {task: Install nginx, args: {version: 1}}
holds     {task: Wait, args: {port: '80'}}
holds     {task: Open, args: {cmd: open 443}}
undecided {task: Render, args: {content: memory 1}}
holds     {task: Configure, hosts: web2, contains: [listen 80;, name web2;], lacks: web1}
broken    {task: Configure, contains: name web1;}
broken    {task: Open, lacks: '443'}
holds     {task: Render, contains: memory}
undecided {task: Render, contains: memory 1}
undecided {task: Render, lacks: swap}
holds     {task: Partly, contains: tune 1}
undecided {task: Partly, contains: tune 2}
holds     {task: Open, after: Install nginx, before: [Restart, Install postgres]}
broken    {handler: Restart, before: Open}
broken    {task: Open, before: Migrate}
undecided {task: Open, before: Unsure}
unmatched {task: Open, before: Close}
holds     {that: [role_of_host == 'front', port == 80], hosts: web}
broken    {that: role_of_host is defined}
broken    {that: missing == 1}
undecided {that: ansible_memtotal_mb > 1}
holds     {finding: task-fails, hosts: db, message: too small}
broken    {finding: task-fails, hosts: web}
broken    {finding: '*', raised: false}
holds     {finding: task-fails, hosts: web, raised: false}
holds     {finding: undefined-variable, raised: false}
broken    {finding: undefined-variable}
unmatched {finding: task-fail, raised: false}
";

#[test]
fn an_expectation_holds_only_if_it_certainly_does() {
    let cases = CASES.lines().map(|line| line.split_once(' ').unwrap()).collect_vec();
    let expectations = cases.iter().map(|(_, expectation)| format!("  - {}\n", expectation.trim())).join("");
    let project = Scratch::new(&[
        ("site.yml", SITE),
        ("scenario.yml", &format!("{SCENARIO}expect:\n{expectations}")),
        ("tasks/optional.yml", "- {name: Optional, command: optional}"),
        ("roles/app/tasks/main.yml", "- {name: Configure, template: {src: app.j2, dest: /app.conf}}"),
        ("roles/app/templates/app.j2", "listen {{ port }};\nname {{ inventory_hostname }};\n"),
        ("roles/app/defaults/main.yml", "port: 80"),
        ("roles/extra/tasks/main.yml", "- {name: Extra, command: extra}"),
    ]);
    let results = project.json("test");
    let problems = results["tests"][0]["problems"].as_array().unwrap();
    let wrong = cases.iter().zip(SCENARIO.lines().count() + 2..).filter_map(|((expected, expectation), line)| {
        let miss = problems.iter().find(|problem| problem["line"] == line);
        let kind = miss.map_or("holds", |miss| miss["rule"].as_str().unwrap().trim_start_matches("expectation-"));
        (kind != *expected).then(|| format!("{expectation}: {kind} {:?}", miss.map(|miss| &miss["message"])))
    });
    assert_eq!(wrong.collect_vec(), [""; 0]);
}
