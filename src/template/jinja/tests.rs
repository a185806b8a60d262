//! Replays the tables of `fixtures/expressions`, whose results real Ansible gave, and checks what unknowns leave.

use std::path::Path;

use crate::template::testing::{engine, resolver};
use crate::value::{CauseKind, Kind, Map, Marks, Result, Unknown, Value};

fn folder() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/expressions")
}

fn evaluate(version: &str, expression: &str, variables: &[(&str, Value)]) -> Result<Value> {
    let project = folder().join("project");
    let engine = engine(version, &project);
    let value = engine.expression(expression, &resolver(&engine, variables).with_search_path([project].into()))?;
    crate::template::operators::wholly_defined(&value).cloned()
}

/// In the notation of the tables.
fn noted(result: Result<Value>) -> String {
    let root = folder().join("project");
    result.map_or("fails".into(), |value| value.to_json().to_string().replace(&*root.to_string_lossy(), "$ROOT"))
}

fn replay(table: &str) {
    let text = std::fs::read_to_string(folder().join(table)).unwrap();
    let (mut expression, mut mismatches) = ("", Vec::new());
    for line in text.lines() {
        let Some((versions, expected)) = line.strip_prefix("    ").and_then(|line| line.split_once(": ")) else {
            expression = line;
            continue;
        };
        let expected =
            serde_json::from_str(expected).map_or(expected.into(), |json: serde_json::Value| json.to_string());
        for version in versions.split(' ') {
            let actual = noted(evaluate(version, expression, &[]));
            if actual != expected {
                mismatches.push(format!("{version}: {expression}\n  Ansible: {expected}\n  playsim: {actual}"));
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn filters_agree_with_ansible() {
    replay("filters.txt");
}

#[test]
fn methods_agree_with_ansible() {
    replay("methods.txt");
}

#[test]
fn tests_agree_with_ansible() {
    replay("tests.txt");
}

#[test]
fn lookups_agree_with_ansible() {
    replay("lookups.txt");
}

#[test]
fn collections_agree_with_ansible() {
    replay("collections.txt");
}

fn vague(expression: &str) -> Result<Value> {
    let fact = |kind| Value::from(Unknown::new(CauseKind::Fact, "f").of_kind(kind));
    let entries = [("changed".into(), true.into())].into_iter().collect();
    let result =
        Map::with_rest(entries, Some(Unknown { lacks: &["skipped"], ..Unknown::new(CauseKind::Result, "uri") }.into()));
    evaluate("2.21", expression, &[("any", fact(Kind::Any)), ("text", fact(Kind::Str)), ("result", result.into())])
}

#[test]
fn unknowns_leave_what_they_cannot_change() {
    for (expression, expected) in [
        ("[any, 1] | length", "2"),
        ("[any, 1] | last", "1"),
        ("[any] | sort | length", "1"),
        ("[any, 'a'] | map('upper') | last", "'A'"),
        ("[{'k': 2, 'v': any}, {'k': 1, 'v': 'a'}] | sort(attribute='k') | map(attribute='v') | first", "'a'"),
        ("[text, 1] | reject('string') | list", "[1]"),
        ("1 if [any, 1] | select else 2", "1"),
        ("[any, 'a'] | join(',')", "'<unknown>,a'"),
        ("'%s:%d' % (any, 1)", "'<unknown>:1'"),
        ("'{}:{:02}'.format(any, 1)", "'<unknown>:01'"),
        ("[text is string, text is mapping, [any, 1] is any, [any, 0] is all]", "[True, False, True, False]"),
        ("[result is changed, result is skipped, result is succeeded]", "[True, False, True]"),
        ("{'a': 1}.get('a', any)", "1"),
        ("query('items', [any, 1], text) | length", "3"),
        ("query('together', [text], [1]) | length", "1"),
        ("lookup('first_found', [text ~ '.yml', 'note.txt']) | basename", "'note.txt'"),
    ] {
        assert_eq!(vague(expression).unwrap().shown(), expected, "{expression}");
    }
}

#[test]
fn unknowns_are_not_guessed() {
    for expression in [
        "[any, 1] | sort",
        "[any, 1] | unique",
        "[any, 1] | max",
        "[any, 0] | select | length",
        "[any, 1].index(1)",
        "[1] is subset([any])",
        "any is string",
        "'{:=+6d}'.format(5)",
        "result | length",
        "result.keys()",
        "result.get('json', 1)",
        "'/etc/hosts' is exists",
        "query('items', any)",
        "'²'.isdigit()",
        "lookup('file', '/etc/hosts')",
        "lookup('file', 'latin.txt')",
        "lookup('first_found', ['/etc/hosts', 'note.txt'])",
        "lookup('env', 'HOME')",
        "lookup('pipe', 'date')",
        "lookup('random_choice', 1, 2)",
    ] {
        assert!(vague(expression).unwrap().as_unknown().is_some(), "{expression}");
    }
    assert!(vague("lookup('password', 'secret.txt')").unwrap().holds(Marks::SECRET));
}

#[test]
fn a_partly_unknown_name_stands_for_the_files_that_fit() {
    let found = vague("lookup('first_found', [text ~ '.ini', 'note.txt'])").unwrap();
    let choices = Value::from(found.as_unknown().unwrap().choices.clone());
    assert_eq!(noted(Ok(choices)), r#"["$ROOT/files/app.ini","$ROOT/files/bare.ini","$ROOT/files/note.txt"]"#);
}

#[test]
fn old_versions_have_python_2() {
    for (expression, expected) in [
        ("{'a': 1}.iteritems() | list", r#"[["a",1]]"#),
        ("{'a': 1}.keys()[0]", r#""a""#),
        ("{'a': 1}.has_key('a')", "true"),
        ("'v1' is version_compare('2', '>')", "true"),
    ] {
        assert_eq!(noted(evaluate("2.4", expression, &[])), expected, "{expression}");
    }
}

#[test]
fn huge_results_meet_a_limit() {
    for expression in [
        "'a' | center(10 ** 12)",
        "'%999999999999d' % 1",
        "'{:999999999999}'.format(1)",
        "[1] | batch(10 ** 12, 0)",
        "query('sequence', 'end=999999999999')",
        "query('nested', range(2000) | list, range(2000) | list)",
    ] {
        assert!(vague(expression).unwrap_err().is_limit(), "{expression}");
    }
}

#[test]
fn urlize_links_addresses_as_jinja_3_does() {
    let text = "'(see www.example.org), <http://192.0.2.1:80/a?b&c> a@example.org. example.com a.b' | urlize";
    let expected = concat!(
        r#"(see <a href="https://www.example.org" rel="noopener">www.example.org</a>"#,
        r#"), &lt;<a href="http://192.0.2.1:80/a?b&amp;c" rel="noopener">http://192.0.2.1:80/a?b&amp;c</a>"#,
        r#"&gt; <a href="mailto:a@example.org">a@example.org</a>"#,
        r#". <a href="https://example.com" rel="noopener">example.com</a>"#,
        r#" a.b"#
    );
    assert_eq!(vague(text).unwrap().text(), expected);
}
