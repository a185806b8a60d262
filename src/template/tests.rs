//! What recorded runs cannot show: unknowns, secrets, limits and explanations.

use std::path::Path;

use super::testing::{engine, resolver};
use super::{Arguments, Engine, Form, Plain};
use crate::value::{CauseKind, Kind, Marks, Truth, Unknown, Value};

fn variables() -> Vec<(&'static str, Value)> {
    let unknown = |id, kind| Unknown { id, ..Unknown::new(CauseKind::Result, "probe").of_kind(kind) };
    vec![
        ("flag", unknown(1, Kind::Bool).into()),
        ("text", unknown(2, Kind::Str).into()),
        ("items", unknown(3, Kind::List).into()),
        ("maybe", Unknown { exists: false, ..unknown(4, Kind::Any) }.into()),
        ("password", Value::from("hunter2").marked(Marks::SECRET)),
        ("config", Value::map([("port", 80.into())])),
    ]
}

fn with<T>(version: &str, run: impl FnOnce(&Engine, &Plain) -> T) -> T {
    let engine = engine(version, Path::new(env!("CARGO_MANIFEST_DIR")));
    run(&engine, &resolver(&engine, &variables()))
}

fn rendered(version: &str, template: &str) -> String {
    with(version, |engine, variables| {
        match engine.render(&Value::written(template), variables).and_then(|value| engine.finish(value, variables)) {
            Ok(value) => value.shown_text(),
            Err(error) if error.is_limit() => "limit".into(),
            Err(error) => format!("fails: {error}"),
        }
    })
}

fn check(version: &str, table: &[(&str, &str)]) {
    for (template, expected) in table {
        assert_eq!(rendered(version, template), *expected, "{template:.200}");
    }
}

#[test]
fn conditions_follow_kleene() {
    for (condition, expected) in [
        ("flag and false", "false"),
        ("flag or true", "true"),
        ("text and false", "false"),
        ("flag and missing", "unknown"),
        ("flag and 1 / 0", "unknown"),
        ("missing and flag", "fails"),
        ("1 / 0 if flag else missing.a()", "fails"),
        ("text is defined", "true"),
        ("maybe is defined", "unknown"),
        ("maybe.a | default(1) is defined", "true"),
        ("text == 1", "false"),
        ("text > 1", "fails"),
        ("('a' if flag else 'b') in ['a', 'b']", "true"),
        ("('a' if flag else 'b') | upper == 'C'", "false"),
        ("{'a': 1, 'b': 2}['a' if flag else 'b'] > 0", "true"),
        ("'/etc/' ~ text == '/var/x'", "false"),
        ("'etc' in '/etc/' + text", "true"),
        ("1 in [text, 1]", "true"),
        ("[text, flag] | length == 2", "true"),
        ("text | some.collection.filter", "unknown"),
        ("text | nothing_has_this", "fails"),
    ] {
        let verdict = with("2.18", |engine, variables| match engine.condition(&condition.into(), variables) {
            Ok(Truth::Unknown(_)) => "unknown".into(),
            Ok(truth) => truth.is_true().to_string(),
            Err(_) => "fails".into(),
        });
        assert_eq!(verdict, expected, "{condition}");
    }
}

#[test]
fn a_negated_comparison_is_the_same_unknown() {
    for pair in
        [["text == 'a'", "text != 'a'"], ["1 in items", "1 not in items"], ["maybe is defined", "maybe is undefined"]]
    {
        let [plain, negated] =
            pair.map(|it| with("2.21", |engine, variables| engine.expression(it, variables).unwrap()));
        let (plain, negated) = (plain.as_unknown().unwrap(), negated.as_unknown().unwrap());
        assert!(plain.id != 0 && plain.id == negated.id && plain.negated != negated.negated, "{pair:?}");
    }
}

#[test]
fn templates_go_on_past_an_unknown() {
    for version in ["2.18", "2.21"] {
        check(
            version,
            &[
                ("a{{ text }}b", "a<unknown>b"),
                ("a{% if flag %}{{ missing }}{% endif %}b", "a<unknown>b"),
                ("{% for x in items %}{{ x }}{% endfor %}{{ missing }}", "fails: `missing` is undefined"),
                ("{% if flag %}same{% else %}same{% endif %}", "same"),
                ("{% set x = 1 %}{% if flag %}{% set x = 2 %}{% endif %}={{ x < 3 }}={{ x }}", "=True=<unknown>"),
                ("{% if flag %}{% set x = 1 %}{% endif %}={{ x is defined }}", "=<unknown>"),
                (
                    "{% set l = [] %}{% if flag %}{% set _ = l.append(1) %}{% endif %}={{ l | length < 2 }}={{ l }}",
                    "=True=<unknown>",
                ),
                (
                    "{% if flag %}{% else %}{% set _ = config.update(port=1) %}{% endif %}={{ config.port }}",
                    "=<unknown>",
                ),
                (
                    "{% set l, m = [], [] %}{% for x in items %}{% set _ = l.append(1) %}{% endfor %}={{ l }}{{ m }}",
                    "=<unknown>[]",
                ),
                ("{% set l = [] %}{% set _ = flag and l.append(1) %}={{ l }}", "=<unknown>"),
                ("{% for x in [1, 2] if x == 1 or flag %}={{ x }}{{ loop.last }}{% endfor %}", "=1<unknown><unknown>"),
                (
                    "{% set n = namespace(a=0, b=0, c=0) %}{% for x in items %}{% if n.a %}{% set n.b = 1 %}{% endif %}\
                 {% set n.a = 1 %}{% endfor %}={{ n.b }}{{ n.c }}",
                    "=<unknown>0",
                ),
                (
                    "{% macro down(x) %}{% if x %}{{ down(x.next) }}{% endif %}{% endmacro %}={{ down(maybe) }}",
                    "=<unknown>",
                ),
            ],
        );
    }
}

#[test]
fn secrets_stay_hidden() {
    for template in [
        "a{{ password }}",
        "{{ [password] | join }}",
        "{% if password == 'x' %}a{% else %}b{% endif %}",
        "{% for letter in password %}{{ letter }}{% endfor %}",
        "{{ password + 1 }}",
        "{{ password | from_json }}",
        "{{ config[password] }}",
        "{{ dict([[password, text]]) | list }}",
        "{% set l = [] %}{% set _ = l.extend(password) %}{{ l }}",
        "{{ password if flag else 'a' }}",
        "{% include password %}",
    ] {
        for version in ["2.18", "2.21"] {
            let shown = rendered(version, template);
            assert!(shown.contains("<redacted>") && !shown.contains("hunter"), "{template} gives {shown}");
        }
    }
}

#[test]
fn endless_work_meets_a_limit() {
    let templates = [
        format!("{{{{ {}1 }}}}", "(".repeat(100_000)),
        format!("{{{{ {}1 }}}}", "not ".repeat(100_000)),
        format!("{{{{ 1{} }}}}", " + 1".repeat(100_000)),
        format!("{{{{ a{} }}}}", "[0]".repeat(100_000)),
        format!("{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(100_000)),
        "{% if 1 %}".repeat(100_000),
        "{{ range(10 ** 12) }}".into(),
        "{{ 'a' * 10 ** 12 }}".into(),
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() | default(1) }}".into(),
        "{% set n = namespace(l=[]) %}{% for i in range(99) %}{% set n.l = [n.l, n.l] %}{% endfor %}{{ n.l }}".into(),
    ];
    let run = move || templates.iter().for_each(|template| check("2.21", &[(template, "limit")]));
    std::thread::Builder::new().stack_size(256 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn what_only_jinja2_parses_is_patched_or_unknown() {
    check(
        "2.21",
        &[
            ("{{ +1, 2 }}", "[1, 2]"),
            ("{% for x in 'a', 'b' if x != 'a' %}{{ x }}{% endfor %}", "b"),
            (r"{{ 'C:\users\x' }}", r"C:\users\x"),
            (r"{% set x = '\/\x41' %}{{ x }}", r"\/A"),
            ("{% macro m() %}{% block b %}{% endblock %}{% endmacro %}", "<unknown>"),
            ("{{ 010 }}", "fails: this is not valid Jinja: the number 010 starts with a zero"),
        ],
    );
}

#[test]
fn an_error_is_placed_at_its_line_of_an_included_file() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::fs::write(root.join("outer.j2"), "one\n{% include 'inner.j2' %}\n").unwrap();
    std::fs::write(root.join("inner.j2"), "#\r\n{% if false %}\r\n{% elif missing %}\r\n{% endif %}").unwrap();
    let engine = engine("2.21", &root);
    let error = engine.render_file(&root.join("outer.j2"), &Arguments::default(), &resolver(&engine, &[])).unwrap_err();
    assert_eq!(engine.sources().place(error.span()), "inner.j2:3");
}

#[test]
fn an_explanation_has_each_part() {
    let condition = "(config.size|d(1)+1)*2>4 and text is not defined".into();
    let explanation = with("2.21", |engine, variables| engine.explain(&condition, variables));
    assert_eq!(explanation.text, "(config.size | d(1) + 1) * 2 > 4 and text is not defined");
    let value = |form: Form| {
        let node = explanation.nodes().into_iter().find(|node| node.form == form).unwrap();
        node.value.clone().map(|value| value.unwrap().shown())
    };
    assert_eq!(value(Form::Compare(">")).as_deref(), Some("false"));
    assert_eq!(value(Form::Filter("d".into())).as_deref(), Some("1"));
    assert_eq!(value(Form::Item).as_deref(), Some("undefined"));
    assert_eq!(value(Form::Not), None);
}

#[test]
fn names_are_the_free_variables() {
    let template =
        Value::written("{% set a = b %}{% for c in range(d) %}{{ a, c, e.f, loop.index, b }}{% endfor %}{{ c }}");
    let names = with("2.21", |engine, _| engine.names(&template, false));
    assert_eq!(names.iter().map(|name| name.as_str()).collect::<Vec<_>>(), ["b", "d", "e", "c"]);
}
