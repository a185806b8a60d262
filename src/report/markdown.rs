//! A comment for a pull request. The project's text appears only as code, so it can neither link nor mention.

use std::io::{self, Write};

use super::escape::{markdown_block, markdown_code};
use super::{Report, recap, snippet};

/// GitHub refuses a comment of more than 65,536 characters.
const ROOM_FOR_FINDINGS: usize = 55_000;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "### playsim: {}\n", report.totals())?;
    let mut used = 0;
    for (index, finding) in report.findings.iter().enumerate() {
        let block = markdown_block(&snippet::plain(finding, &report.host_names));
        used += block.len();
        if used > ROOM_FOR_FINDINGS {
            writeln!(out, "There is no room for {} more.\n", report.findings.len() - index)?;
            break;
        }
        writeln!(out, "{block}\n")?;
    }
    if !report.recap.is_empty() {
        writeln!(out, "| {} |\n|---|{}", recap::HEADER.join(" | "), "--:|".repeat(recap::HEADER.len() - 1))?;
        for (hosts, counts) in recap::rows(report) {
            writeln!(out, "| {} | {} |", markdown_code(&hosts), counts.join(" | "))?;
        }
        writeln!(out)?;
    }
    report.assumption.iter().try_for_each(|assumption| writeln!(out, "{assumption}"))?;
    writeln!(out, "Simulated as Ansible {}, since {}.", report.ansible.version, markdown_code(&report.ansible.reason))
}
