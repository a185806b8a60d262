//! Every format, on one report whose text is as awkward as a project can make it.

use std::io::{self, Write};

use arcstr::ArcStr;

use super::*;
use crate::source::{Disk, Span};

const AWKWARD: &str = "<b>&\"100%\" [x](y) @all ```\n::error::\x1b[2J\u{9b}";

fn hosts(prefix: &str, count: u32) -> Vec<ArcStr> {
    let width = count.to_string().len();
    (1..=count).map(|number| format!("{prefix}{number:0width$}").into()).collect()
}

fn report() -> Report {
    let (sources, semantics) = (Sources::new("/project".into(), Box::new(Disk)), Semantics::default());
    let tasks = sources.add("roles/é a,b/tasks.yml", "- name: Déploy\x07\r\n  when: é or ports | length > 0\r\n").id;
    let secret = sources.add("site.yml", "- command: login hunter2\n  no_log: true\n").id;
    let skipped = Span { length: 5, ..Span::new(tasks, 2, 14) };
    let diagnostics = [
        Diagnostic::new("failure", Severity::Error, Span::new(secret, 1, 3), AWKWARD).with_label("it fails here"),
        Diagnostic {
            hosts: hosts("web", 12),
            ..Diagnostic::new("skip", Severity::Warning, skipped, "2 tasks are skipped")
        }
        .with_label("`ports` is []")
        .with_related(Span::new(tasks, 1, 3), "it is set here")
        .with_related(Span::default(), "and by Ansible")
        .with_help("give `ports` a value"),
        Diagnostic::not_simulated(Span::default(), "a script is not run"),
    ];
    let excerpts = Excerpts::new(&sources, &semantics);
    let web = hosts("web", 3).into_iter().map(|host| (host, Counts { ran: 12, skipped: 2, ..Counts::default() }));
    Report {
        assumption: None,
        supply: Vec::new(),
        ansible: Imitated { version: Version::new(2, 20), reason: "--ansible says so".into() },
        findings: diagnostics.iter().map(|diagnostic| Finding::new(diagnostic, &excerpts)).collect(),
        recap: web.chain([("z|`db`\x1b".into(), Counts { failed: 1, ..Counts::default() })]).collect(),
        aborted: false,
        host_names: HostNames::default(),
        root_in_repository: "ansible".into(),
    }
}

type Writer = fn(&Report, &mut dyn Write) -> io::Result<()>;

fn written(write: Writer, report: &Report) -> String {
    let mut out = Vec::new();
    write(report, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn every_format_keeps_text_as_text() {
    let formats: [(&str, Writer); 6] = [
        ("text", text::write),
        ("json", json::write),
        ("sarif", sarif::write),
        ("junit", junit::write),
        ("github", github::write),
        ("markdown", markdown::write),
    ];
    for (name, write) in formats {
        let output = written(write, &report());
        assert!(!output.contains("\x1b[2J") && !output.contains(['\u{9b}', '\x07', '\r']), "{name}");
        assert!(!output.contains("hunter2"), "{name}");
        let plain = anstream::adapter::strip_str(&output).to_string();
        insta::assert_snapshot!(name, plain.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
    }
}

#[test]
fn the_recap_of_a_large_fleet_stays_short() {
    let counts = (0..).map(|number| Counts {
        ran: 7,
        skipped: number % 500,
        failed: (number == 9_000).into(),
        ..Counts::default()
    });
    let report = Report { recap: hosts("node", 10_000).into_iter().zip(counts).collect(), ..report() };
    let rows = recap::rows(&report);
    assert_eq!(rows.len(), 20);
    assert_eq!(rows[0].1, ["7", "0", "0", "1", "0", "0"]);
    assert_eq!(rows[19].1, ["7", "18-499", "0", "0", "0", "0"]);
    assert!(rows.iter().all(|(hosts, _)| hosts.len() < 100));
}
