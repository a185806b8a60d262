//! A comment for a pull request. The project's text appears only as code, so it can neither link nor mention.

use std::io::{self, Write};

use super::escape::{markdown_block, markdown_code};
use super::{Report, recap, snippet};

/// GitHub refuses a comment of more than 65,536 characters.
const ROOM_FOR_FINDINGS: usize = 55_000;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "### playsim: {}\n", report.totals())?;
    let blocks = report.findings.iter().map(|finding| markdown_block(&snippet::plain(finding, &report.host_names)));
    write_blocks(&blocks.collect::<Vec<_>>(), out)?;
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

/// As many as a comment has room for.
pub(super) fn write_blocks(blocks: &[String], out: &mut dyn Write) -> io::Result<()> {
    let mut used = 0;
    for (index, block) in blocks.iter().enumerate() {
        used += block.len();
        if used > ROOM_FOR_FINDINGS {
            return writeln!(out, "There is no room for {} more.\n", blocks.len() - index);
        }
        writeln!(out, "{block}\n")?;
    }
    Ok(())
}
