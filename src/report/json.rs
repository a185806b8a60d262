//! One object for scripts. Within a version, keys are only ever added.

use std::io::{self, Write};

use serde::Serialize;

use super::supply::Request;
use super::{Finding, Imitated, Recap, Report, write_json};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    ansible: &'a Imitated,
    #[serde(skip_serializing_if = "Option::is_none")]
    assumption: Option<&'a str>,
    aborted: bool,
    findings: &'a [Finding],
    recap: &'a Recap,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    supply: &'a [Request],
}

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Report { ansible, findings, recap, aborted, supply, .. } = report;
    write_json(
        &Document {
            version: VERSION,
            ansible,
            assumption: report.assumption,
            aborted: *aborted,
            findings,
            recap,
            supply,
        },
        out,
    )
}
