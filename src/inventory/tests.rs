use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use itertools::Itertools;

use super::*;
use crate::definition::Definitions;
use crate::diagnostic::{Diagnostic, Severity};
use crate::semantics::{Config, Semantics};
use crate::source::{Span, TestProject};
use crate::template::Engine;
use crate::value::Name;

fn load_from(project: &TestProject, source: &str) -> (Inventory, Vec<Diagnostic>) {
    load_under("", project, &[source])
}

/// `settings` are those under `[inventory]`.
fn load_under(settings: &str, project: &TestProject, sources: &[&str]) -> (Inventory, Vec<Diagnostic>) {
    let located = |source: &&str| {
        if source.contains(',') { source.to_string() } else { project.path(source).display().to_string() }
    };
    let config = Config::read(&format!("[inventory]\n{settings}"), None, project.sources.root(), &|_| None).unwrap();
    let engine = Engine::new(Arc::new(Semantics { config, ..Semantics::default() }), project.sources.clone());
    load(&sources.iter().map(located).collect_vec(), &engine)
}

fn read(name: &str, text: &str) -> (Inventory, Vec<Diagnostic>) {
    load_from(&TestProject::new(&[(name, text)]), name)
}

fn selected(inventory: &Inventory, pattern: &str) -> Result<String, String> {
    Ok(inventory.select(pattern, &Semantics::default())?.hosts.iter().map(|id| &inventory.host(*id).name).join(" "))
}

fn variable(inventory: &Inventory, host: &str, name: &str) -> Option<String> {
    Some(inventory.host(inventory.find_host(host)?).vars.names.get(&Name::new(name))?.value.repr())
}

#[test]
fn every_format_gives_the_same_inventory() {
    for (name, text) in [
        ("hosts", "lone\r\n[prod:children]\r\nweb # c\r\n[web]\r\nw[1:2]:22 n=1#c"),
        ("hosts", "ungrouped: {hosts: lone}\nprod:\n  children:\n    web:\n      hosts:\n        w[1:2]:22: {n: 1}"),
        ("h.toml", "[ungrouped.hosts]\nlone = {}\n[prod]\nchildren = ['web']\n[web.hosts]\n'w[1:2]:22' = {n = 1}"),
        (
            "h.json",
            r#"{"_meta": {"hostvars": {"w2": {"n": 1, "ansible_port": 22}}}, "all": {"children": ["ungrouped", "prod"]},
                "prod": {"children": ["web"]}, "ungrouped": {"hosts": ["lone"]}, "web": {"hosts": ["w1", "w2"]}}"#,
        ),
    ] {
        let (inventory, diagnostics) = read(name, text);
        assert_eq!(diagnostics, [], "{text}");
        let groups = "{'all': ['lone', 'w1', 'w2'], 'ungrouped': ['lone'], 'prod': ['w1', 'w2'], 'web': ['w1', 'w2']}";
        assert_eq!(inventory.groups_value().repr(), groups, "{text}");
        assert_eq!(["n", "ansible_port"].map(|name| variable(&inventory, "w2", name).unwrap()), ["1", "22"], "{text}");
    }
}

#[test]
fn names_hold_ranges_and_ports() {
    for (written, expected) in [
        ("w[08:10].x", "w08.x w09.x w10.x"),
        ("[a:c:2]-[:1]x", "a-0x a-1x c-0x c-1x"),
        ("[2001:db8::1]:22", "2001:db8::1"),
        ("2001:db8::1", "2001:db8::1"),
        ("bad_:22", "bad_:22"),
    ] {
        assert_eq!(selected(&read("hosts.ini", written).0, "all").as_deref(), Ok(expected));
    }
    let (inventory, _) = load_from(&TestProject::new(&[]), "a:22, b,");
    assert_eq!(selected(&inventory, "ungrouped").as_deref(), Ok("a b"));
    assert_eq!(variable(&inventory, "a", "ansible_port").as_deref(), Some("22"));
}

#[test]
fn patterns_select_in_ansibles_order() {
    let (inventory, _) = read("hosts", "[web]\nw1\nw2\nw3\n[db]\nd1\nw2\n[empty]");
    for (pattern, expected) in [
        ("db:web", Some("d1 w2 w1 w3")),
        ("!w1:&web", Some("w2 w3")),
        ("web[1:], d*", Some("w2 w3 d1")),
        ("web[-1] db[0:0]", Some("w3 d1")),
        ("~[dw]1", Some("w1 d1")),
        ("w[!1]", Some("w2 w3")),
        ("empty[3]:127.0.0.1", Some("localhost")),
        ("local*", Some("")),
        ("web[3]", None),
        ("~(", None),
        ("web:!", None),
    ] {
        assert_eq!(selected(&inventory, pattern).ok().as_deref(), expected, "{pattern}");
    }
    assert_eq!(inventory.select("empty:wbe[0]:!gone", &Semantics::default()).unwrap().unmatched, ["wbe", "gone"]);
}

#[test]
fn mistakes_name_their_line() {
    for (name, text, line, words) in [
        ("hosts", "[web]\n[prod:children]\nwbe2", 3, "never declared"),
        ("hosts", "a\n[gone:vars]\nx=1", 2, "never declared"),
        ("hosts", "[a:children]\nb\n[b:children]\na", 4, "contain itself"),
        ("hosts", "[web]\na x=two words", 2, "name=value"),
        ("hosts", "[web servers]", 1, "section header"),
        ("hosts", "a[1:x]", 1, "range of hosts"),
        ("hosts", "a[0:999999999999]", 1, "--max hosts"),
        ("hosts", "all:\n  hosts:\n    - a", 3, "must be a mapping"),
        ("h.yml", "all:\n  host:\n    a:", 2, "skips this key"),
        ("h.toml", "[a]\nb = ", 2, "invalid TOML"),
    ] {
        let (_, diagnostics) = read(name, text);
        assert!(
            matches!(&diagnostics[..], [only] if only.span.line == line && only.message.contains(words)),
            "{text}: {diagnostics:?}"
        );
    }
}

#[test]
fn scripts_and_plugins_leave_it_partial() {
    let project =
        TestProject::new(&[("script", "#!/bin/sh\ntouch ran"), ("cloud.yml", "plugin: aws_ec2"), ("plain", "a")]);
    for (name, is_partial) in [("script", true), ("cloud.yml", true), ("plain", false)] {
        std::fs::set_permissions(project.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        assert_eq!(load_from(&project, name).0.is_partial(), is_partial, "{name}");
    }
}

#[test]
fn growing_leaves_earlier_snapshots_alone() {
    let (before, semantics) = (read("hosts", "a\nb").0, Semantics::default());
    let (groups_before, mut after) = (before.groups_value(), before.clone());
    let host = after.find_host("a").unwrap();
    let changes = [(); 2].map(|()| after.add_to_group(host, "x", &["p".into()], Span::default(), &semantics));
    assert_eq!(changes, [true, false]);
    assert!(after.add_host("c", &["x".into()], Definitions::default(), Span::default(), &semantics));
    assert_eq!(
        after.groups_value().repr(),
        "{'all': ['c', 'b', 'a'], 'ungrouped': ['b'], 'x': ['a', 'c'], 'p': ['a', 'c']}"
    );
    assert_eq!(after.group_names(host).repr(), "['p', 'x']");
    assert_eq!((before.groups_value(), selected(&before, "ungrouped")), (groups_before, Ok("a b".into())));
}

#[test]
fn layers_ascend_in_precedence() {
    let order =
        ["inv/group_vars/all", "group_vars/all.yml", "inv/group_vars/z/1.yml", "inv/group_vars/a.json", "group_vars/z"];
    let project = TestProject::new(&order.map(|name| (name, "x: 1")));
    project.write("inv/hosts", "[a]\nh\n[z:children]\na\n[a:vars]\nx=1");
    let (inventory, _) = load_from(&project, "inv");
    let groups = inventory.groups_of(inventory.find_host("h").unwrap());
    let layers = VarsFolders::new(project.sources.clone(), Arc::default()).group_layers(
        &inventory,
        &groups,
        project.sources.root(),
    );
    let files = layers.iter().map(|layer| project.sources.get(layer.definitions.names[0].origin.file).name.clone());
    assert_eq!(files.collect_vec(), [&["inv/hosts"][..], &order].concat());
    assert!(layers.is_sorted_by_key(|layer| layer.level));
}

#[test]
fn only_enabled_plugins_read_a_source() {
    let project = TestProject::new(&[("hosts", "a"), ("h.yml", "all: {hosts: b}"), ("h.toml", "all.hosts.c = {}")]);
    for (enabled, expected, is_partial) in [
        ("ini", "a", false),
        ("ansible.builtin.yaml, toml", "b c", false),
        ("advanced_host_list, host_list", "d1 d2", false),
        ("amazon.aws.aws_ec2, yaml", "b", true),
    ] {
        let settings = format!("enable_plugins = {enabled}");
        let (inventory, _) = load_under(&settings, &project, &["hosts", "h.yml", "h.toml", "d[1:2],"]);
        assert_eq!(
            (&*selected(&inventory, "all").unwrap(), inventory.is_partial()),
            (expected, is_partial),
            "{enabled}"
        );
    }
}

#[test]
fn settings_make_an_unparsed_source_fatal() {
    let project = TestProject::new(&[("good", "a"), ("bad", "[a b]")]);
    for (settings, sources, expected) in [
        ("", &["bad"][..], Severity::Warning),
        ("unparsed_is_failed = true", &["bad"], Severity::Error),
        ("unparsed_is_failed = true", &["good", "bad"], Severity::Warning),
        ("any_unparsed_is_failed = true", &["good", "bad"], Severity::Error),
    ] {
        assert_eq!(load_under(settings, &project, sources).1[0].severity, expected, "{settings}: {sources:?}");
    }
}

#[test]
fn a_group_that_a_secret_names_is_not_shown() {
    let project = TestProject::new(&[
        ("inventory/1", "a token=hunter2"),
        (
            "inventory/2.yml",
            "plugin: constructed\nkeyed_groups: [{key: \"token | vault('p', salt='s') | unvault('p')\"}]",
        ),
    ]);
    let (inventory, _) = load_from(&project, "inventory");
    assert!(inventory.find_group("_hunter2").is_some());
    assert_eq!(inventory.group_names(inventory.find_host("a").unwrap()).shown(), "['<redacted>']");
}
