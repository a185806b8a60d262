//! SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value as Json, json};

use super::escape::write_json;
use super::{Finding, Place, Report};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let rules = report.findings.iter().map(|finding| finding.rule).unique().map(|id| json!({"id": id})).collect_vec();
    let run = json!({
        "tool": {"driver": {"name": "playsim", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": report.findings.iter().map(|finding| result(finding, report)).collect_vec(),
        "properties": {"ansible": report.ansible},
    });
    write_json(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}), out)
}

fn result(finding: &Finding, report: &Report) -> Json {
    let text = report.summary(finding).chain(finding.help.iter().map(|help| format!("help: {help}"))).join("\n");
    let related = finding.related.iter().enumerate().map(|(id, related)| {
        let mut location = location(&related.place, report).unwrap_or_default();
        location["id"] = id.into();
        location["message"] = message(&related.message);
        location
    });
    json!({
        "ruleId": finding.rule,
        "level": finding.severity_name(),
        "message": message(&text),
        "locations": location(&finding.place, report).as_slice(),
        "relatedLocations": related.collect_vec(),
    })
}

/// In SARIF's plain text, brackets make a link.
fn message(text: &str) -> Json {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}

fn location(place: &Place, report: &Report) -> Option<Json> {
    let uri = utf8_percent_encode(&report.in_repository(place)?, ESCAPED_IN_PATH).to_string();
    let mut physical = json!({"artifactLocation": {"uri": uri}});
    if place.line > 0 {
        let column = place.column.max(1);
        physical["region"] = json!({"startLine": place.line, "startColumn": column});
        if place.length > 0 {
            physical["region"]["endColumn"] = (column + place.length).into();
        }
    }
    Some(json!({"physicalLocation": physical}))
}
