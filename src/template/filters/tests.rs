use itertools::Itertools;

use crate::template::testing::{evaluate, evaluate_with};
use crate::value::{CauseKind, Kind, Map, Marks, Result, Unknown, Value};

fn outcome(result: Result<Value>) -> String {
    result.map_or_else(|_| "fails".into(), |value| value.repr().replace(crate::value::HOLE, "?"))
}

#[test]
fn filters_give_what_ansible_gave() {
    let (mut expression, mut wrong) = ("", Vec::new());
    for line in include_str!("recorded.txt").lines() {
        let Some((versions, expected)) = line.strip_prefix("    ").and_then(|result| result.split_once("=> ")) else {
            expression = line;
            continue;
        };
        for version in if versions.is_empty() { "2.9 2.18 2.21" } else { versions }.split_whitespace() {
            let actual = outcome(evaluate(version, expression));
            if actual != expected {
                wrong.push(format!("{version}: {expression}\n  Ansible: {expected}\n  playsim: {actual}"));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.iter().format("\n"));
}

fn with_unknowns(expression: &str) -> Result<Value> {
    let unknown = || Unknown { id: 1, ..Unknown::new(CauseKind::Result, "command") };
    let open = Map::with_rest([("a".into(), 1.into())].into_iter().collect(), Some(unknown().into()));
    let variables = [
        ("any", unknown().into()),
        ("number", unknown().of_kind(Kind::Number).into()),
        ("open", open.into()),
        ("secret", Value::map([("a", 1.into())]).marked(Marks::SECRET)),
    ];
    evaluate_with("2.21", expression, &variables)
}

#[test]
fn an_unknown_blurs_only_what_depends_on_it() {
    let table = [
        ("{'a': any} | combine({'b': 2})", "{'a': ?, 'b': 2}"),
        ("any | combine({'b': 2})", "{'b': 2?}"),
        ("{'a': 2, 'b': 2} | combine(open)", "{'a': 1, 'b': ??}"),
        ("open | combine({'b': {'c': 1}}, recursive=true)", "{'a': 1, 'b': {'c': 1?}?}"),
        ("open | combine({'b': [1]}, list_merge='append')", "{'a': 1, 'b': ??}"),
        ("{'a': any} | dict2items", "[{'key': 'a', 'value': ?}]"),
        ("open | dict2items", "?"),
        ("[{'key': 'a', 'value': any}] | items2dict", "{'a': ?}"),
        ("[{'key': any, 'value': 1}] | items2dict", "?"),
        ("[[number], ['-v' ~ any]] | flatten | length", "2"),
        ("[any] | flatten", "?"),
        ("[any] | zip([1])", "[(?, 1)]"),
        ("[any, 1] | difference([1])", "?"),
        ("any | ternary(1, 1)", "1"),
        ("any | ternary(1, 1, 2)", "?"),
        ("['a', 'b'] | map('extract', open)", "[1, ?]"),
        ("[{'a': [any], 'b': any}] | subelements('a') | length", "1"),
        ("[open] | subelements('b', skip_missing=true)", "?"),
        ("[{'a': 1, 'b': any}] | json_query('[].a')", "[1]"),
        ("[{'a': 1, 'b': any}] | json_query('[?b].a')", "?"),
        ("[1, 2] | shuffle | length", "2"),
    ];
    for (expression, expected) in table {
        assert_eq!(outcome(with_unknowns(expression)), expected, "{expression}");
    }
}

#[test]
fn what_is_not_fixed_says_why() {
    let table = [
        ("10 | random", CauseKind::Runtime),
        ("'%Y' | strftime", CauseKind::Runtime),
        ("'a' | password_hash", CauseKind::Runtime),
        ("'%H' | strftime(0)", CauseKind::Environment),
        ("'~/a' | expanduser", CauseKind::Environment),
        ("'/etc/*' | fileglob", CauseKind::File),
        ("[1] | to_yaml(canonical=true)", CauseKind::Unmodelled),
        ("'2024-02-29' | to_datetime('%F')", CauseKind::Unmodelled),
        ("'01:00 PM' | to_datetime('%H:%M %p')", CauseKind::Unmodelled),
    ];
    for (expression, expected) in table {
        let value = evaluate("2.21", expression).unwrap();
        assert_eq!(value.as_unknown().map(|unknown| unknown.cause.kind), Some(expected), "{expression}");
    }
}

#[test]
fn a_secret_stays_one_when_it_is_taken_apart() {
    let expressions = [
        "[secret] | combine({'b': 2})",
        "[[secret]] | flatten",
        "[[1], [secret]] | sum(start=[])",
        "[secret] | json_query('[0].a')",
        "[secret] | to_yaml",
    ];
    for expression in expressions {
        assert!(with_unknowns(expression).unwrap().holds(Marks::SECRET), "{expression}");
    }
}

#[test]
fn runaway_work_meets_a_limit() {
    let expressions = [
        "range(99) | permutations",
        "'a' | comment(prefix_count=2 ** 40)",
        "'a' | regex_search('(' * 9999)",
        "('a' * 99) | regex_search('(a*)*\\\\1b(?=c)|(a|aa)+\\\\2$b')",
        "{} | json_query('(' * 9999)",
    ];
    for expression in expressions {
        assert!(evaluate("2.21", expression).is_err_and(|error| error.is_limit()), "{expression}");
    }
}
