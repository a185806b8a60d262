//! Workflow commands, which GitHub Actions shows as annotations on a pull request.

use std::io::{self, Write};

use itertools::Itertools;

use super::escape::printable;
use super::{Finding, Report};
use crate::diagnostic::Severity;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        let command = if finding.severity == Severity::Note { "notice" } else { finding.severity_name() };
        write!(out, "::{command} title=playsim {}", finding.rule)?;
        if let Some(file) = report.in_repository(&finding.place) {
            write!(out, ",file={}", data(&file).replace(':', "%3A").replace(',', "%2C"))?;
        }
        if finding.place.line > 0 {
            write!(out, ",line={},col={}", finding.place.line, finding.place.column)?;
        }
        writeln!(out, "::{}", lines(finding, report).map(|line| data(&line)).join("%0A"))?;
    }
    Ok(())
}

fn lines(finding: &Finding, report: &Report) -> impl Iterator<Item = String> {
    let related = finding.related.iter().map(|related| match related.place.short() {
        Some(place) => format!("note: {} ({place})", related.message),
        None => format!("note: {}", related.message),
    });
    report.summary(finding).chain(related).chain(finding.help.iter().map(|help| format!("help: {help}")))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}
