//! Small projects, and the outline or the problems that each must give.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::playbook::{Action, BlockKind, Node, Playbook};
use crate::semantics::{Semantics, Version};
use crate::source::{Disk, Presence, Sources};
use crate::template::Engine;
use crate::value::{HOLE, Value};

type Files<'a> = &'a [(&'a str, &'a str)];

struct Project {
    folder: TempDir,
    sources: Arc<Sources>,
}

impl Project {
    /// The root is a folder within the temporary one, so that `../` lies outside it.
    fn new(files: Files) -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap().join("project");
        for (name, text) in files {
            let path = path_clean::clean(root.join(name));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self { folder, sources: Arc::new(Sources::new(root, Box::new(Disk))) }
    }

    fn with_tasks(tasks: &str, files: Files) -> Self {
        let site = format!("- hosts: all\n  tasks: [{tasks}]\n");
        Self::new(&[&[("site.yml", site.as_str())], files].concat())
    }

    fn loader(&self, version: Version) -> Loader {
        Loader::new(self.sources.clone(), Arc::new(Semantics { version, ..Semantics::default() }), Vec::new())
    }

    fn load(&self, version: &str) -> Playbook {
        self.loader(version.parse().unwrap()).playbook(Path::new("site.yml"))
    }

    fn problems(&self, version: &str) -> String {
        let problems = self.load(version).diagnostics.into_iter();
        problems.map(|problem| format!("{} ({})", problem.message, problem.help.unwrap_or_default())).join("\n")
    }

    fn outline(&self, version: &str) -> String {
        assert_eq!(self.problems(version), "");
        self.load(version).plays.iter().map(|play| self.nodes(play.roles.iter().chain(&play.tasks))).join(" | ")
    }

    fn nodes<'a>(&self, nodes: impl IntoIterator<Item = &'a Node>) -> String {
        let node = |node: &Node| match node {
            Node::Task(task) => task.module.to_string(),
            Node::Block(block) => match &block.kind {
                BlockKind::Written => format!("block[{}]", self.nodes(&block.block)),
                BlockKind::Import(file) => format!("{}[{}]", self.sources.relative(file), self.nodes(&block.block)),
                BlockKind::Role(used) => {
                    let dependencies = used.role.dependencies.iter().cloned().map(Node::Block).collect_vec();
                    let tasks = self.nodes(dependencies.iter().chain(&used.role.tasks));
                    format!("{}[{tasks}]", self.sources.relative(&used.role.path))
                }
            },
        };
        nodes.into_iter().map(node).join(" ")
    }

    fn inferred(&self) -> Inferred {
        infer_version(&["site.yml".into()], &self.sources, |version| Ok::<_, ()>(self.loader(version))).unwrap()
    }
}

const PING: &str = "- ping:\n";

#[test]
fn words_split_as_in_ansible() {
    let cases = [
        (r#"a=1 b="x y" c={{ d | f('g h') }}"#, false, json!({"a": "1", "b": "x y", "c": "{{ d | f('g h') }}"})),
        ("a=1 stray a=2 =b", false, json!({"a": "2", "_raw_params": "stray =b"})),
        (r"a=x\ny b=\x41 c\=d", false, json!({"a": "x\ny", "b": "A", "_raw_params": "c=d"})),
        (r#"a="x\"" b='' c=""#, false, json!(null)),
        ("a={{ b", false, json!(null)),
        ("FOO=1 make  all chdir=/src", true, json!({"chdir": "/src", "_raw_params": "FOO=1 make  all"})),
        ("if x\n  then 'a\n b'\nfi\n", true, json!({"_raw_params": "if x\n  then 'a\n b'\nfi\n"})),
        ("one \\\n  two", true, json!({"_raw_params": "one  two"})),
        (r"printf 'a\n'", true, json!({"_raw_params": r"printf 'a\n'"})),
        ("", true, json!({})),
    ];
    for (text, free_form, expected) in cases {
        assert_eq!(parse_key_values(text, free_form).unwrap_or_default().to_json(), expected, "{text}");
    }
}

#[test]
fn arguments_come_from_every_form() {
    let cases = [
        ("2.21", "{copy: a=1, args: {a: 0, b: 2}}", "copy", json!({"a": "1", "b": 2})),
        ("2.21", "{action: copy a=1}", "copy", json!({"a": "1"})),
        ("2.21", "{local_action: {module: x.y.z a=1, b: 2, args: c=3}}", "z", json!({"a": "1", "b": 2, "c": "3"})),
        ("2.21", "{action: '{{ a.b }} c=1'}", "{{ a.b }}", json!({"c": "1"})),
        ("2.21", "{copy: '{{ more }} a=1'}", "copy", json!({"a": "1"})),
        ("2.21", "{command: {cmd: ls}}", "command", json!({"cmd": "ls"})),
        ("2.18", "{command: {cmd: ls}}", "command", json!({"_raw_params": "ls"})),
        ("2.18", "{shell: cat stdin=a}", "shell", json!({"_raw_params": "cat", "stdin": "a"})),
        ("2.9", "{shell: cat stdin=a}", "shell", json!({"_raw_params": "cat stdin=a"})),
        ("2.21", "{include_tasks: {file: a, apply: {tags: b}}}", "include_tasks", json!({"_raw_params": "a"})),
    ];
    for (version, written, module, args) in cases {
        let playbook = Project::with_tasks(written, &[]).load(version);
        let [Node::Task(task)] = &playbook.plays[0].tasks[..] else { panic!("{written}: {:?}", playbook.diagnostics) };
        assert_eq!((task.module.as_str(), task.args.value.to_json()), (module, args), "{written}");
    }
}

#[test]
fn a_module_is_missing_only_where_that_is_certain() {
    let cloud = "collections/ansible_collections/acme/cloud";
    let (module, runtime) = (format!("{cloud}/plugins/modules/server.py"), format!("{cloud}/meta/runtime.yml"));
    let redirect = "plugin_routing:\n  modules:\n    old_server:\n      redirect: acme.cloud.server";
    let files = [(&*module, ""), (&*runtime, redirect), ("library/users.py", "")];
    let problems = |tasks| Project::with_tasks(tasks, &files).problems("2.21");
    let others = "{users: }, {apk: }, {unheard_of: }, {absent.cloud.sever: }, {acme.cloud.old_server: }";
    assert_eq!(problems(others), "");
    assert_eq!(problems("{acme.cloud.sever: }"), "`acme.cloud` has no module `sever` (did you mean `server`?)");
}

#[test]
fn another_version_reads_unsafe_values_for_itself() {
    let project = Project::new(&[("plain.yml", "a: 1"), ("marked.yml", "a: !unsafe 1")]);
    let read = |loader: &Loader, name| loader.variables_file(&project.sources.root().join(name)).unwrap();
    let newest = project.loader(Version::NEWEST);
    let [plain, marked] = ["plain.yml", "marked.yml"].map(|name| read(&newest, name));
    let older = project.loader("2.9".parse().unwrap()).with_files_of(&newest);
    assert!(Arc::ptr_eq(&plain, &read(&older, "plain.yml")));
    let types = [marked, read(&older, "marked.yml")].map(|file| file.names[0].value.type_name());
    assert_eq!(types, ["int", "str"]);
}

#[test]
fn mistakes_in_tasks_are_refused_with_a_hint() {
    let cases = [
        ("2.21", "{whne: a, ping: }", "`whne` is not a keyword of a task (did you mean `when`?)"),
        ("2.21", "{ping: , debug: }", "already has the module `ping`"),
        ("2.5", "{ping: , mode: 1}", "so Ansible ignores it"),
        ("2.21", "{name: a}", "has no module"),
        ("2.21", "{comand: ls}", "there is no module `comand` (did you mean `command`?)"),
        ("2.21", "{ansible.builtin.deploy: }", "there is no module `ansible.builtin.deploy`"),
        ("2.21", "{ping: , with_item: [a]}", "did you mean `with_items`?"),
        ("2.21", "{ping: , loop: [a], with_items: [a]}", "second loop"),
        ("2.21", "{ping: , loop: [a], loop_control: {loopvar: b}}", "did you mean `loop_var`?"),
        ("2.21", "{ping: , listen: a}", "it is a keyword of a handler"),
        ("2.21", "{ping: , tags: 1}", "`tags` must be a list or text, but it is a number"),
        ("2.21", "{ping: , register: a-b}", "cannot be the name of a variable"),
        ("2.18", "{ping: , vars: {class: 1}}", "the word is reserved"),
        ("2.18", "{ping: , vars: [{a: 1}]}", "`vars` as a list was removed in Ansible 2.18"),
        ("2.9", "{ping: , sudo: yes}", "`sudo` was removed in Ansible 2.9, and this is 2.9 (use `become`)"),
        ("2.4", "{ping: , loop: [a]}", "`loop` needs Ansible 2.5"),
        ("2.18", "{debug: msg=two words}", "takes only `name=value` words"),
        ("2.21", "{shell: \"echo it's\"}", "a single quote is never closed"),
        ("2.21", "{block: [{ping: }], loop: [a]}", "`loop` is not a keyword of a block (it is a keyword of a task)"),
        ("2.21", "{rescue: [{ping: }]}", "need a `block`"),
        ("2.21", "{include_tasks: a.yml, become: yes}", "put it under `apply`"),
        ("2.21", "{include_role: {name: a, task_from: b}}", "did you mean `tasks_from`?"),
        ("2.21", "{import_tasks: setup.yml, loop: [a]}", "use `include_tasks`"),
        ("2.21", "{import_tasks: setpu.yml}", "did you mean `setup.yml`?"),
        ("2.21", "{import_tasks: '{{ ansible_os_family }}.yml'}", "`ansible_os_family` is undefined"),
        ("2.21", "{import_tasks: cycle.yml}", "cycle.yml -> cycle.yml"),
        ("2.21", "{import_role: {name: nginz}}", "did you mean `nginx`?"),
        ("2.21", "{import_role: {name: nginx, tasks_from: mian}}", "did you mean `main.yml`?"),
        ("2.21", "{import_role: {name: selfish}}", "roles/selfish -> roles/selfish"),
        ("2.21", "{import_role: {name: nginx, vars_from: a}}", "`roles/nginx/vars` has no file `a`"),
        ("2.18", "{ping: , loop: [a], loop_control: {label: {a: b}}}", "`label` must be text"),
        ("2.18", "{import_playbook: setup.yml}", "cannot stand among tasks"),
        ("2.21", "{meta: end_role}", "among a role's tasks"),
    ];
    let files = [
        ("setup.yml", PING),
        ("cycle.yml", "- import_tasks: cycle.yml"),
        ("roles/nginx/tasks/main.yml", PING),
        ("roles/selfish/meta/main.yml", "dependencies: [selfish]"),
    ];
    for (version, task, expected) in cases {
        let problems = Project::with_tasks(task, &files).problems(version);
        assert!(problems.contains(expected) && problems.lines().count() == 1, "{task}: {problems}");
    }
}

#[test]
fn one_run_reports_every_mistake() {
    let site = "- {hosts: all, role: [a], tasks: [{name: a}, {ping: , whne: b}]}\n- import_playbook: b.yml\n- hosts:\n";
    assert_eq!(Project::new(&[("site.yml", site)]).load("2.21").diagnostics.len(), 5);
}

#[test]
fn a_file_of_tasks_is_one_mistake() {
    let problems = Project::new(&[("site.yml", "- ping:\n- {debug: , when: a}")]).problems("2.21");
    assert!(problems.starts_with("this is a file of tasks") && problems.lines().count() == 1, "{problems}");
}

#[test]
fn includes_are_static_or_dynamic_by_version() {
    let cases = [
        ("2.9", "{include: a.yml x=1}", "a.yml[ping]"),
        ("2.9", "{include: a.yml, static: no}", "include"),
        ("2.9", "{include: a.yml, with_items: [1]}", "include"),
        ("2.9", "{include: absent.yml}", "include"),
        ("2.9", "{include: '{{ b }}.yml', vars: {b: a}}", "include"),
        ("1.9", "{include: '{{ b }}.yml', vars: {b: a}}", "a.yml[ping]"),
        ("2.2", "{include: a.yml, user: ann, sudo: yes, always_run: yes}", "a.yml[ping]"),
        ("2.2", "{include_role: {name: r}}", "roles/r[ping]"),
        ("2.4", "{include_role: {name: r}}", "include_role"),
        ("2.21", "{import_tasks: sub/b.yml}", "sub/b.yml[sub/a.yml[debug]]"),
        ("2.21", "{import_tasks: '{{ playbook_dir }}/a.yml'}", "a.yml[ping]"),
        ("2.21", "{import_tasks: \"{{ 'a' | own }}\"}", "block[import_tasks]"),
        ("2.21", "{import_tasks: ../outside.yml}", "block[import_tasks]"),
        ("2.21", "{import_role: {name: r, tasks_from: sub/main}}", "roles/r[debug]"),
        ("2.16", "{import_role: {name: r, tasks_from: sub/main}}", "roles/r[ping]"),
    ];
    let files = [
        ("a.yml", PING),
        ("filter_plugins/own.py", ""),
        ("sub/a.yml", "- debug:"),
        ("sub/b.yml", "- import_tasks: a.yml"),
        ("roles/r/tasks/main.yml", PING),
        ("roles/r/tasks/sub/main.yml", "- debug:"),
    ];
    for (version, task, expected) in cases {
        assert_eq!(Project::with_tasks(task, &files).outline(version), expected, "{task}");
    }
}

#[test]
fn a_role_is_read_again_where_its_imports_see_other_variables() {
    let project = Project::new(&[
        ("site.yml", "- {hosts: all, vars_files: [v.yml], roles: [r, {role: r, part: b}]}\n- {hosts: all, roles: [r]}"),
        ("v.yml", "part: c"),
        ("roles/r/defaults/main.yml", "part: a"),
        ("roles/r/tasks/main.yml", "- import_tasks: '{{ part }}.yml'"),
        ("roles/r/a.yml", ""),
        ("roles/r/b.yml", ""),
        ("roles/r/c.yml", ""),
    ]);
    assert_eq!(project.outline("2.21"), "roles/r[roles/r/c.yml[]] roles/r[roles/r/b.yml[]] | roles/r[roles/r/a.yml[]]");
}

#[test]
fn a_root_that_is_a_collection_finds_its_own_roles_and_playbooks() {
    let project = Project::new(&[
        ("galaxy.yml", "{namespace: acme, name: site}"),
        ("site.yml", "- import_playbook: acme.site.web"),
        ("playbooks/web.yml", "- {hosts: all, roles: [acme.site.web, base]}"),
        ("roles/web/meta/main.yml", "{dependencies: [base], argument_specs: {main: {options: {}}}}"),
        ("roles/base/tasks/main.yml", PING),
    ]);
    assert_eq!(project.outline("2.21"), "roles/web[roles/base[ping] validate_argument_spec] roles/base[ping]");
}

#[test]
fn only_a_real_role_is_opened_up() {
    let project = Project::new(&[
        ("site.yml", "- {hosts: all, roles: [../shared, ../home, ..]}"),
        ("../shared/tasks/main.yml", PING),
        ("../home/secret", ""),
    ]);
    assert_eq!(project.nodes(&project.load("2.21").plays[0].roles), "../shared[ping] home[] []");
    assert_eq!(project.sources.probe(&project.folder.path().join("home/secret")), Presence::Outside);
}

#[test]
fn deep_imports_end_at_the_limit() {
    let files =
        (0..300).map(|n| (format!("{n}.yml"), format!("- import_tasks: {}.yml\n", n + 1).repeat(2))).collect_vec();
    let files = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect_vec();
    let project = Project::with_tasks("{import_tasks: 0.yml}", &files);
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(move || project.problems("2.21"));
    assert!(thread.unwrap().join().unwrap().contains("--max include-depth"));
}

#[test]
fn dynamic_includes_are_found_on_demand() {
    let project = Project::new(&[
        ("site.yml", "- {hosts: all, tasks: [{include_tasks: x}, {mine: }]}"),
        ("os/Debian.yml", PING),
        ("os/RedHat.yml", "- {name: broken}"),
        ("library/cloud/mine.py", "# a module"),
    ]);
    let loader = project.loader(Version::NEWEST);
    let play = &loader.playbook(Path::new("site.yml")).plays[0];
    let [Node::Task(task), Node::Task(mine)] = &play.tasks[..] else { panic!() };
    assert!(matches!(task.action, Action::IncludeTasks { .. }));
    let site = Site { play, role: None, task, including: &[], handlers: false, collections: &[] };
    let include = |name| loader.include_tasks(&loader.find_tasks(name, &site)?, &site);
    assert_eq!(loader.candidates(&format!("os/{HOLE}.yml"), &site), ["os/Debian.yml", "os/RedHat.yml"]);
    assert_eq!(project.nodes(include("os/Debian.yml").unwrap().iter()), "ping");
    assert!(matches!(include("os/RedHat.yml"), Err(Refusal::Invalid(_))));
    assert!(matches!(include("os/Suse.yml"), Err(Refusal::Missing(_))));
    assert!(matches!(include("/etc/passwd"), Err(Refusal::Unreadable(_))));
    assert!(matches!(loader.include_role(&Value::map([("name", "a".into())]), &site), Err(Refusal::Missing(_))));
    assert_eq!(loader.module_source(mine).unwrap().name, "library/cloud/mine.py");
}

#[test]
fn the_version_follows_the_pin_and_then_the_syntax() {
    let cases = [
        ("", "{ping: }", "2.21", false),
        ("ansible==2.2.2.0", "{ping: , sudo: yes}", "2.2", false),
        ("ansible == 9.13.0  # pinned", "{ping: }", "2.16", false),
        ("ansible-lint==6\nansible-core>=2.12,<2.17.0", "{ping: }", "2.16", false),
        ("ansible>=8,<10.1\n# ansible==3", "{ping: }", "2.17", false),
        ("ansible-core~=2.14.1", "{ping: }", "2.14", false),
        ("ansible[azure]==2.8.4", "{ping: }", "2.8", false),
        ("ansible-core = \">=2.15,<2.17\"", "{ping: }", "2.16", false),
        ("ansible>=99", "{ping: }", "2.21", false),
        ("", "{include: a.yml}", "2.15", true),
        ("", "{include_tasks: old.yml}", "2.8", true),
        ("", "{ping: , when: r | changed}", "2.8", true),
        ("", "{ping: , when: \"r is search('a|failed')\"}, {shell: a | match}", "2.21", false),
        ("", "{ansible.builtin.ping: , when: r | changed}", "2.21", false),
        ("", "{ping: , with_items: some_list}", "2.21", false),
        ("", "{ping: , with_items: some_list, sudo: yes}", "2.1", true),
        ("ansible>=2.9", "{ping: , sudo: yes}", "2.21", false),
    ];
    for (pin, task, version, warns) in cases {
        let files = [("requirements.txt", pin), ("a.yml", PING), ("old.yml", "- {ping: , sudo: yes}")];
        let inferred = Project::with_tasks(task, &files).inferred();
        assert_eq!((inferred.version.to_string(), inferred.finding.is_some()), (version.into(), warns), "{pin} {task}");
    }
    let words = Project::new(&[("site.yml", "- import_playbook: a.yml group=web"), ("a.yml", "- hosts: all")]);
    assert_eq!(words.inferred().version.to_string(), "2.18");
    let collection = Project::with_tasks("", &[("meta/runtime.yml", "requires_ansible: '>=2.18.0,<2.19.0'")]);
    assert_eq!(collection.inferred().reason, "meta/runtime.yml asks for ansible-core>=2.18.0,<2.19.0");
}

#[test]
fn the_graph_has_every_kind_of_edge() {
    let project = Project::new(&[
        ("site.yml", "- {hosts: all, roles: [r], tasks: [{include_tasks: a.yml}]}"),
        ("a.yml", "- {debug: 'msg={{ out.rc }} {{ x.other }}'}\n- include_tasks: a.yml"),
        ("roles/r/meta/main.yml", "dependencies: [base]"),
        ("roles/r/tasks/main.yml", "- {command: ls, register: out, notify: topic}"),
        ("roles/r/handlers/main.yml", "- {service: , listen: topic}"),
        ("roles/base/tasks/main.yml", "- set_fact: other=1"),
    ]);
    let loader = project.loader(Version::NEWEST);
    let mut graph = Graph::new(&loader.playbook(Path::new("site.yml")).plays, &loader.semantics.limits);
    graph.follow_includes(&loader);
    graph.link(&Engine::new(loader.semantics.clone(), project.sources.clone()));
    let name = |vertex: &Vertex| {
        let role = vertex.role().map(|used| used.role.name.clone());
        vertex.task().map(|task| task.module.clone()).or(role).unwrap_or("play".into())
    };
    let edges = graph.dag.raw_edges().iter();
    let edges = edges.map(|edge| {
        format!("{} {:?} {}", name(&graph.dag[edge.source()]), edge.weight, name(&graph.dag[edge.target()]))
    });
    let edges = edges.collect_vec();
    let expected = [
        "play Contains r",
        "r DependsOn base",
        "r Next include_tasks",
        "include_tasks Includes debug",
        "command Notifies service",
        "command Defines(\"out\") debug",
    ];
    assert!(expected.iter().all(|edge| edges.contains(&(*edge).into())), "{edges:#?}");
    assert!(!edges.iter().any(|edge| edge.contains("other")));
    assert!(!petgraph::algo::is_cyclic_directed(&graph.dag));
}
