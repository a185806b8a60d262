//! The report for a person: findings, then the recap.

use std::io::{self, Write};

use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{self, Alignment};

use super::style::BOLD;
pub use super::tasks::write as write_tasks;
use super::{Report, printable, recap, snippet};

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for finding in &report.findings {
        writeln!(out, "{}\n", snippet::styled(finding, &report.host_names))?;
    }
    super::supply::write(&report.supply, out)?;
    if !report.recap.is_empty() {
        writeln!(out, "{}", recap_table(report))?;
    }
    match (report.aborted, report.recap.is_empty()) {
        (true, true) => writeln!(out, "The run stops before its first task.")?,
        (true, false) => writeln!(out, "The run stops before its end.")?,
        (false, true) => writeln!(out, "No task reaches a host: check the inventory (`-i`), the limit and the tags.")?,
        (false, false) => {}
    }
    let (version, reason) = (report.ansible.version, printable(&report.ansible.reason));
    writeln!(out, "Simulated as Ansible {version}, since {reason}.")?;
    report.assumption.iter().try_for_each(|assumption| writeln!(out, "{assumption}"))?;
    writeln!(out, "{BOLD}Found {}.{BOLD:#}", report.totals())
}

fn recap_table(report: &Report) -> String {
    let mut table = Builder::default();
    table.push_record(recap::HEADER);
    for (hosts, counts) in recap::rows(report) {
        table.push_record(std::iter::once(printable(&hosts)).chain(counts));
    }
    table.build().with(settings::Style::rounded()).modify(Columns::new(1..), Alignment::right()).to_string()
}
