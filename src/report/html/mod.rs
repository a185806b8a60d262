//! One page that needs no other file. What comes from the project is data in it, which the script shows as text.

mod pool;

use std::io::{self, Write};

use arcstr::ArcStr;
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use serde::Serialize;
use sha2::{Digest, Sha256};

use self::pool::{Id, Pool};
use super::why::{Writer, label};
use super::{Report, snippet};
use crate::explain::{Explainer, Row};
use crate::inventory::HostId;
use crate::source::Sources;
use crate::trace::Trace;

const BODY: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

#[derive(Serialize)]
struct Page<'a> {
    summary: String,
    findings: Vec<ShownFinding>,
    hosts: Vec<&'a ArcStr>,
    /// Each with the positions of its hosts.
    groups: Vec<(&'a ArcStr, Vec<usize>)>,
    rows: Vec<GridRow>,
    #[serde(flatten)]
    pool: Pool<'a>,
}

#[derive(Serialize)]
struct ShownFinding {
    severity: &'static str,
    rule: &'static str,
    message: String,
    place: Option<String>,
    text: String,
}

#[derive(Serialize)]
struct GridRow {
    name: String,
    place: Option<String>,
    play: usize,
    /// The lines that lead to the task.
    chain: Vec<Id>,
    /// Runs of hosts: how many, and then their answer.
    cells: Vec<(usize, Id)>,
}

pub fn write(report: &Report, explainer: &Explainer, sources: &Sources, out: &mut dyn Write) -> io::Result<()> {
    let writer = Writer { sources, names: &report.host_names };
    let data = serde_json::to_string(&page(report, explainer, &writer))?;
    // In JSON, `<` stands only within strings; escaped, it can neither close the element nor open a comment.
    let data = data.replace('<', "\\u003c");
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    writeln!(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
    let policy = format!("default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'");
    writeln!(
        out,
        "<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n<style>{STYLE}</style>\n{BODY}"
    )?;
    writeln!(out, "<script type=\"application/json\" id=\"data\">{data}</script>\n<script>{SCRIPT}</script>\n</html>")
}

fn page<'a>(report: &Report, explainer: &Explainer<'a>, writer: &Writer) -> Page<'a> {
    let (trace, mut pool) = (explainer.trace, Pool::default());
    let hosts = trace.plays.iter().flat_map(|play| &play.hosts).copied().sorted().dedup().collect_vec();
    let row = |row: &Row<'_, 'a>| {
        let cells = explainer
            .cells(row, &hosts)
            .iter()
            .map(|verdict| pool.answer(verdict, writer))
            .dedup_with_count()
            .collect();
        let name = row.pass().map_or_else(|| row.name(), |item| format!("{} [{}]", row.name(), label(&item)));
        let chain = pool.chain(row.site, writer);
        GridRow { name, place: writer.place(row.site.task.span), play: row.site.play, chain, cells }
    };
    let rows = explainer.rows().iter().map(row).collect();
    let findings = report.findings.iter().map(|finding| ShownFinding {
        severity: finding.severity_name(),
        rule: finding.rule,
        message: finding.message.clone(),
        place: finding.place.short(),
        text: snippet::plain(finding, &report.host_names),
    });
    let (version, reason) = (report.ansible.version, &report.ansible.reason);
    Page {
        summary: format!("Found {}. Simulated as Ansible {version}, since {reason}.", report.totals()),
        findings: findings.collect(),
        hosts: hosts.iter().map(|host| trace.host_name(*host)).collect(),
        groups: groups(trace, &hosts),
        rows,
        pool,
    }
}

fn groups<'a>(trace: &'a Trace, hosts: &[HostId]) -> Vec<(&'a ArcStr, Vec<usize>)> {
    let inventory = &trace.inventory;
    let positions = |group| inventory.members(group).iter().filter_map(|host| hosts.binary_search(host).ok()).collect();
    inventory.public_groups().map(|group| (&inventory.group(group).name, positions(group))).collect()
}
