//! The project's own Python plugins, through the binary. `PLAYSIM_TEST_PYTHON` names another Python than `python3`.

mod support;

use itertools::Itertools;
use support::Scratch;

const FILTERS: &str = r#"
import os, time

def with_context(function):
    function.contextfilter = True
    return function

def swallow(value):
    try:
        return len(value["hidden"])
    except BaseException:
        return 0

class FilterModule(object):
    def filters(self):
        return {
            "same": lambda value: value,
            "noisy": lambda value: os.write(1, b"noise\n") and value,
            "pick": lambda value, key="a": value.get(key),
            "is_text": lambda values: isinstance(values[0], str),
            "grow": lambda values: values.append(0) or len(values),
            "swallow": swallow,
            "basename": lambda path: "replaced",
            "read": with_context(lambda context, name: context.get(name, "nothing")),
            "of_host": with_context(lambda context, host, name: context["hostvars"][host].get(name, "nothing")),
            "truthy": with_context(lambda context, value: context.environment.call_filter("bool", value)),
            "raises": lambda value: 1 // 0,
            "needs": lambda value: __import__("not_installed"),
            "dies": lambda value: os._exit(1),
            "sleeps": lambda value: time.sleep(60),
        }
"#;

const PLUGINS: [(&str, &str); 5] = [
    ("filter_plugins/all.py", FILTERS),
    (
        "filter_plugins/broken.py",
        "import not_installed\nclass FilterModule:\n def filters(self):\n  return {'broken': len}",
    ),
    ("test_plugins/computed.py", "class TestModule:\n def tests(self):\n  return dict(big=lambda number: number > 9)"),
    (
        "lookup_plugins/twice.py",
        "class LookupModule:\n def __init__(self, **_): pass\n def run(self, terms, **_): return terms * 2",
    ),
    (
        "collections/ansible_collections/my/own/plugins/filter/a.py",
        "class FilterModule:\n def filters(self):\n  return {'size': len}",
    ),
];

const PLAY: &str = "- hosts: one
  gather_facts: false
  vars: {nested: '{{ 5 | same }}', long: '{{ range(100) | list }}'}
  tasks:
    - {command: date, register: result}
";

/// A project that prints each expression, or `fails`.
fn project(expressions: &[&str]) -> Scratch {
    let task = |expression| {
        format!(
            "    - block:\n        - debug:\n            msg: |-\n              {{{{ {expression} }}}}.\n      rescue: [debug: {{msg: fails.}}]"
        )
    };
    let playbook = format!("{PLAY}{}\n", expressions.iter().map(task).format("\n"));
    Scratch::new(&[&PLUGINS[..], &[("site.yml", &playbook), ("hosts", "one\ntwo colour=red\n")]].concat())
}

fn running() -> String {
    let python = std::env::var("PLAYSIM_TEST_PYTHON").unwrap_or("python3".into());
    let path = format!("PATH={}", std::env::var("PATH").unwrap());
    shlex::try_join([&path, "run", "site.yml", "-i", "hosts", "--python-plugins", "--python", &python]).unwrap()
}

fn check(line: &str, table: &[(&str, &str)]) -> Scratch {
    let project = project(&table.iter().map(|(expression, _)| *expression).collect_vec());
    let printed = project.messages(line);
    let printed = printed.iter().map(|message| message.trim_start_matches("one=").trim_end_matches('.'));
    assert_eq!(table.iter().map(|(expression, _)| *expression).zip(printed).collect_vec(), table);
    project
}

#[test]
fn without_the_flag_a_plugin_is_unknown_and_a_misspelt_one_fails() {
    let table = [
        ("1 | same", "unknown"),
        ("1 | sane", "fails"),
        ("'a/b' | basename", "unknown"),
        ("1 is anything", "unknown"),
        ("lookup('twice', 1)", "unknown"),
        ("lookup('thrice', 1)", "fails"),
        ("'a' | my.own.size", "unknown"),
        ("'a' | my.own.sise", "fails"),
    ];
    check("run site.yml -i hosts", &table);
}

#[test]
fn plugins_run_and_leave_nothing_behind() {
    let table = [
        ("{'é': [1.5, none, true], 'kept': 1, 'as': 2} | same | dictsort | last | last", "[1.5, None, True]"),
        ("1 | noisy", "1"),
        ("['a/b' | basename, 'a/b' | ansible.builtin.basename]", "['replaced', 'b']"),
        ("{'b': 2} | pick(key='b')", "2"),
        ("[long | grow, long | grow]", "[101, 101]"),
        ("['nested' | read, 'missing' | read]", "[5, 'nothing']"),
        ("['two' | of_host('colour'), 'one' | of_host('colour')]", "['red', 'nothing']"),
        ("'yes' | truthy", "True"),
        ("[1, 10] | select('big') | list", "[10]"),
        ("1 is anything", "fails"),
        ("query('twice', 1, 2)", "[1, 2, 1, 2]"),
        ("'abc' | my.own.size", "3"),
        ("1 | raises", "fails"),
        ("missing | same", "fails"),
    ];
    let project = check(&running(), &table);
    assert_eq!(glob::glob(&project.path("**/*.pyc").to_string_lossy()).unwrap().count(), 0);
}

#[test]
fn an_unknown_spoils_the_result_only_if_it_is_looked_at() {
    let table = [
        ("{'a': 1, 'b': result.stdout} | pick", "1"),
        ("{'a': result.stdout} | pick", "unknown"),
        ("({'a': 1, 'b': result.other} | same).a", "1"),
        ("result.other | combine({'a': 1}) | pick", "1"),
        ("result.other | combine({'b': 1}) | pick", "unknown"),
        ("[result.stdout] | is_text", "unknown"),
        ("{'hidden': result.stdout} | swallow", "unknown"),
    ];
    check(&running(), &table);
}

#[test]
fn a_plugin_that_cannot_run_is_unknown_with_a_note() {
    let line = format!("{} --max plugin-seconds=3", running());
    let table = [
        ("1 | broken", "unknown"),
        ("1 | needs", "unknown"),
        ("1 | dies", "unknown"),
        ("1 | sleeps", "unknown"),
        ("1 | same", "1"),
    ];
    let report = check(&line, &table).json(&line).to_string();
    for note in ["broken.py cannot be loaded", "`needs` was not run", "Python ended", "--max plugin-seconds"] {
        assert!(report.contains(note), "{note}: {report}");
    }
}
