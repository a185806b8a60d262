use super::*;
use crate::diagnostic::Diagnostic;
use crate::semantics::Semantics;
use crate::source::TestProject;
use crate::value::Marks;

fn read(text: &str) -> Result<Node, Diagnostic> {
    let sources = TestProject::new(&[]).sources;
    parse(&sources.add("file.yml", text), &sources, &Semantics::default())
}

#[test]
fn values_are_those_of_pyyaml() {
    for (text, expected) in [
        ("", "None"),
        ("[yes, Off, y, ~, tRUE, 'no']", "[True, False, 'y', None, 'tRUE', 'no']"),
        (
            "[0644, 089, 0x1F, 0o7, -0b11, 1_000, +1, 1:30, 1:60, 0:30]",
            "[420, '089', 31, '0o7', -3, 1000, 1, 90, '1:60', '0:30']",
        ),
        (
            "[1.10, 1., .5, -.5, 1e3, 1.0e3, 1.0e+3, -.inf, 1:30.5, 1.2.3, .]",
            "[1.1, 1.0, 0.5, '-.5', '1e3', '1.0e3', 1000.0, -inf, 90.5, '1.2.3', '.']",
        ),
        (
            "[2024-01-02, 2024-1-2, 2024-01-02T3:04:05.5Z]",
            "[datetime.date(2024, 1, 2), '2024-1-2', datetime.datetime(2024, 1, 2, 3, 4, 5, 500000, tzinfo=datetime.timezone.utc)]",
        ),
        ("[!!str 1, !!int '2', !!float 3, !!bool 'YES', ! 4]", "['1', 2, 3.0, True, 4]"),
        ("{a: 1, b: 2, a: 3, 1: x, true: y}", "{'a': 3, 'b': 2, 1: 'y'}"),
        ("[&a {x: 1}, &b {x: 2, y: 2}, {y: 3, <<: [*a, *b]}]", "[{'x': 1}, {'x': 2, 'y': 2}, {'x': 1, 'y': 3}]"),
        ("\u{feff}a: |\r\n  é\r\nb: 1", "{'a': 'é\\n', 'b': 1}"),
        ("{\n\t\"a\": [1e3, -0, \"\\ud83d\\ude00\", {}],\"b\":null}", "{'a': [1000.0, 0, '😀', {}], 'b': None}"),
    ] {
        assert_eq!(read(text).unwrap().to_value().repr(), expected, "{text}");
    }
}

#[test]
fn only_authored_text_is_a_template() {
    for (text, is_template) in [
        ("['{{ a }}']", true),
        ("!unsafe [{b: '{{ a }}'}]", false),
        (r#"["{{ a }}"]"#, true),
        (r#"[{"__ansible_unsafe": "{{ a }}"}]"#, false),
    ] {
        assert_eq!(read(text).unwrap().to_value().holds(Marks::TEMPLATE), is_template, "{text}");
    }
    assert!(!parse_value("'{{ a }}'", &Semantics::default()).unwrap().needs_rendering());
    assert_eq!(parse_all("1\n---\n2", &Semantics::default()), Ok(vec![1.into(), 2.into()]));
}

#[test]
fn scalars_know_their_place() {
    for text in ["a: 1\né: 'four'", "{\"a\": 1, \"é\":\n   \"four\"}"] {
        let span = read(text).unwrap().get("é").unwrap().span;
        assert_eq!((span.line, span.column, span.length), (2, 4, 6), "{text}");
    }
}

#[test]
fn errors_name_the_line_and_the_slip() {
    for (text, line, words) in [
        ("a: 1\nb: {{ c }}", 2, "must be quoted"),
        ("b: {{ c }}/d", 1, "must be quoted"),
        ("a:\n\tb: 1", 2, "not tabs"),
        ("a: b: c", 1, "quote a value that holds"),
        ("a: 'b' in c", 1, "must end there"),
        ("a: \"\\d\"", 1, "backslash"),
        ("a: *.yml", 1, "starts with `*`"),
        ("a: 1\n---\nb: 2", 2, "remove this `---`"),
        ("a: !ref b", 1, "tag is unknown"),
        ("a: 2024-02-30", 1, "no such date"),
        ("a: 1\nb: \u{1b}", 2, "control characters"),
    ] {
        let error = read(text).unwrap_err();
        assert_eq!(error.span.line, line, "{text}");
        assert!(format!("{} {:?}", error.message, error.help).contains(words), "{text}: {error:?}");
    }
}

#[test]
fn nesting_and_aliases_are_bounded() {
    let chain = |step: &dyn Fn(usize) -> String| {
        (1..200).fold("- &0 x\n".to_owned(), |text, n| format!("{text}- &{n} {}\n", step(n - 1)))
    };
    let wide = chain(&|previous| format!("[*{previous}, *{previous}]"));
    let deep = chain(&|previous| format!("[*{previous}]"));
    for text in ["[".repeat(100_000), "[".repeat(100_000) + &"]".repeat(100_000), wide, deep] {
        assert_eq!(read(&text).unwrap_err().rule, Diagnostic::LIMIT, "{text:.40}");
    }
}

#[test]
fn duplicate_keys_are_listed_but_merged_ones_are_not() {
    let (sources, semantics) = (TestProject::new(&[]).sources, Semantics::default());
    parse(&sources.add("file.yml", "a: 1\n<<: {b: 1}\nb: 2\na: 3"), &sources, &semantics).unwrap();
    let lines: Vec<_> =
        duplicate_keys(&sources, &semantics).iter().map(|key| (key.lost.0.span.line, key.kept.0.span.line)).collect();
    assert_eq!(lines, [(1, 4)]);
}

#[test]
fn the_first_name_that_exists_gives_the_files() {
    let names = ["a/2.json", "a/1/x", "a/.hidden", "a/b.yml~", "a/c.txt", "a/d.d/x.yml", "a.yml", "b.yaml", "b.json"];
    let project = TestProject::new(&names.map(|name| (name, "")));
    project.link("a/up", ".");
    let found = |name| vars_files(project.sources.root(), name, &project.sources);
    assert_eq!(found("a"), [project.path("a/1/x"), project.path("a/2.json")]);
    assert_eq!(found("b"), [project.path("b.yaml")]);
}
