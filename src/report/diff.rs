//! The reports of `playsim diff`.

use std::io::{self, Write};

use anstyle::Style;
use itertools::Itertools;
use serde::Serialize;

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, diff_line};
use super::{Finding, Imitated, Place, Report, counted, markdown_block, markdown_code, printable, snippet, write_json};
use crate::diagnostic::Severity;
use crate::diff::{Detail, Group, HostsChange, Kind, Location};

const VERSION: u32 = 1;
/// Unless all is asked for: the tasks of one kind under one cause, and the lines on one task.
const MOST_TASKS: usize = 8;
const MOST_LINES: usize = 40;

pub struct Comparison {
    /// What the base is, as in "compared with …".
    pub base_name: String,
    pub groups: Vec<Group>,
    /// The base's report with only the resolved findings, and the present one with only the new ones.
    pub base: Report,
    pub now: Report,
    pub undecided: usize,
    pub differs: bool,
    /// What limits the comparison.
    pub caveats: Vec<String>,
    pub shows_all: bool,
}

/// A mark for each task, its colour, and what one task and several tasks do.
fn wording(kind: Kind) -> (char, Style, [&'static str; 2]) {
    match kind {
        Kind::Fails => ('!', RED, ["now fails", "now fail"]),
        Kind::FailsHandled => ('!', YELLOW, ["now fails, ignored or rescued", "now fail, ignored or rescued"]),
        Kind::MayFail => ('!', YELLOW, ["now fails if it runs", "now fail if they run"]),
        Kind::NoLongerFails => ('+', GREEN, ["no longer fails", "no longer fail"]),
        Kind::Starts => ('+', GREEN, ["starts to run", "start to run"]),
        Kind::MayStart => ('+', GREEN, ["may now run", "may now run"]),
        Kind::Stops => ('-', RED, ["no longer runs", "no longer run"]),
        Kind::BecomesUncertain => ('?', YELLOW, ["now depends on an unknown", "now depend on an unknown"]),
        Kind::BecomesCertain => ('+', GREEN, ["now certainly runs", "now certainly run"]),
        Kind::Arguments => ('~', YELLOW, ["has other arguments", "have other arguments"]),
        Kind::Condition => ('?', YELLOW, ["may run in other cases", "may run in other cases"]),
        Kind::Moves => ('>', YELLOW, ["moves", "move"]),
    }
}

/// "2 tasks now fail, 1 task moves".
fn summary<'a>(changes: impl IntoIterator<Item = &'a HostsChange>) -> String {
    let tasks = changes.into_iter().map(|it| (it.change.kind, &it.change.task, &it.change.location)).unique();
    let kinds = tasks.map(|(kind, ..)| kind).sorted().dedup_with_count();
    kinds
        .map(|(count, kind)| format!("{} {}", counted(count, "task"), wording(kind).2[usize::from(count > 1)]))
        .join(", ")
}

fn place(Location { file, line, at_base }: &Location) -> String {
    printable(&format!("{file}:{line}{}", if *at_base { " in the base" } else { "" }))
}

fn detail_lines(detail: &Detail) -> Vec<String> {
    let coloured = |line| format!("  {}", diff_line(line));
    let line = match detail {
        Detail::Secret { path } => format!("{path}: changed (secret)"),
        Detail::Text { path, diff } => {
            return [printable(&format!("{path}:"))].into_iter().chain(diff.lines().map(coloured)).collect();
        }
        Detail::Value { path, before, after } => {
            format!("{path}: {} → {}", before.as_deref().unwrap_or("(none)"), after.as_deref().unwrap_or("(none)"))
        }
    };
    vec![printable(&line)]
}

impl Comparison {
    fn most(&self, usual: usize) -> usize {
        if self.shows_all { usize::MAX } else { usual }
    }

    fn group(&self, group: &Group) -> String {
        let title = if group.has_new_failure() { RED.bold() } else { BOLD };
        let mut lines =
            vec![format!("{title}{}{title:#}: {}", summary(&group.changes), printable(&group.cause.message))];
        lines.extend(group.cause.location.as_ref().map(|location| format!("  {DIM}--> {}{DIM:#}", place(location))));
        for changes in group.changes.chunk_by(|left, right| left.change.kind == right.change.kind) {
            // Hiding one would take as much room as showing it.
            let shown = if changes.len() - 1 > self.most(MOST_TASKS) { MOST_TASKS } else { changes.len() };
            lines.extend(changes[..shown].iter().flat_map(|change| self.change(change)));
            if shown < changes.len() {
                lines.push(format!("    {DIM}and {} more; `--all` lists them{DIM:#}", changes.len() - shown));
            }
        }
        lines.join("\n")
    }

    fn change(&self, HostsChange { change, hosts }: &HostsChange) -> Vec<String> {
        let (mark, colour, _) = wording(change.kind);
        let report =
            if change.location.as_ref().is_some_and(|location| location.at_base) { &self.base } else { &self.now };
        let (task, hosts) = (printable(&change.task), printable(&report.host_names.fold(hosts)));
        let place = change.location.as_ref().map(place).unwrap_or_default();
        let message = change.message.iter().map(|message| printable(message.trim_end()));
        let mut notes = message.chain(change.details.iter().flat_map(detail_lines)).collect_vec();
        if notes.len() > self.most(MOST_LINES) {
            let hidden = notes.split_off(MOST_LINES).len();
            notes.push(format!("{DIM}and {}; `--all` shows them{DIM:#}", counted(hidden, "more line")));
        }
        let head = format!("  {colour}{mark} {task}{colour:#}  on {hosts}  {DIM}{place}{DIM:#}");
        [head].into_iter().chain(notes.into_iter().map(|note| format!("      {note}"))).collect()
    }

    /// With colours: new failures, new findings, the other changes, and resolved findings.
    fn blocks(&self) -> Vec<String> {
        let (failures, others): (Vec<_>, Vec<_>) = self.groups.iter().partition(|group| group.has_new_failure());
        let new = self
            .now
            .findings
            .iter()
            .map(|it| format!("{BOLD}new{BOLD:#} {}", snippet::styled(it, &self.now.host_names)));
        let resolved = self.base.findings.iter().map(|finding| {
            let place = finding.place.short().map(|place| format!(" ({place} in the base)")).unwrap_or_default();
            let text = printable(&format!("{}[{}]: {}{place}", finding.severity_name(), finding.rule, finding.message));
            format!("{GREEN}resolved{GREEN:#} {text}")
        });
        let blocks = |groups: Vec<&Group>| groups.into_iter().map(|group| self.group(group)).collect_vec();
        blocks(failures).into_iter().chain(new).chain(blocks(others)).chain(resolved).collect()
    }

    fn totals(&self) -> String {
        let findings = [(&self.now, "new finding"), (&self.base, "resolved finding")].into_iter();
        let findings =
            findings.filter(|(it, _)| !it.findings.is_empty()).map(|(it, noun)| counted(it.findings.len(), noun));
        let changes = (!self.groups.is_empty()).then(|| summary(self.groups.iter().flat_map(|group| &group.changes)));
        (!self.differs).then(|| "no difference".into()).into_iter().chain(changes).chain(findings).join(", ")
    }

    fn remarks(&self) -> Vec<String> {
        let versions = match [&self.base, &self.now].map(|report| report.ansible.version) {
            [old, new] if old == new => format!("Both sides are simulated as Ansible {new}."),
            [old, new] => format!("The base is simulated as Ansible {old}, and the present as {new}."),
        };
        let undecided = (self.undecided > 0).then(|| {
            format!(
                "Whether they run is unknown on both sides for {}; `playsim run` says what decides them.",
                counted(self.undecided, "step")
            )
        });
        self.caveats.iter().cloned().chain(undecided).chain([versions]).collect()
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        self.blocks().iter().try_for_each(|block| writeln!(out, "{block}\n"))?;
        self.remarks().iter().try_for_each(|remark| writeln!(out, "{remark}"))?;
        writeln!(out, "{BOLD}Compared with {}: {}.{BOLD:#}", printable(&self.base_name), self.totals())
    }

    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "### playsim: {}\n", self.totals())?;
        let blocks =
            self.blocks().into_iter().map(|block| markdown_block(&anstream::adapter::strip_str(&block).to_string()));
        super::markdown::write_blocks(&blocks.collect_vec(), out)?;
        writeln!(out, "Compared with {}. {}", markdown_code(&self.base_name), self.remarks().join(" "))
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Document<'a> {
            version: u32,
            base: &'a str,
            base_ansible: &'a Imitated,
            ansible: &'a Imitated,
            differs: bool,
            groups: &'a [Group],
            new_findings: &'a [Finding],
            resolved_findings: &'a [Finding],
            undecided: usize,
            caveats: &'a [String],
        }
        let document = Document {
            version: VERSION,
            base: &self.base_name,
            base_ansible: &self.base.ansible,
            ansible: &self.now.ansible,
            differs: self.differs,
            groups: &self.groups,
            new_findings: &self.now.findings,
            resolved_findings: &self.base.findings,
            undecided: self.undecided,
            caveats: &self.caveats,
        };
        write_json(&document, out)
    }

    /// For the formats that know only findings: the new ones, and one for each cause.
    pub fn into_report(self) -> Report {
        let of_group = |group: &Group| {
            let places = [&group.cause.location].into_iter().chain(group.changes.iter().map(|it| &it.change.location));
            let location = places.flatten().find(|location| !location.at_base);
            let place =
                location.map(|it| Place { file: Some(it.file.clone()), line: it.line, column: 1, ..Place::default() });
            let mut tasks = group.changes.iter().map(|it| &it.change.task).unique().take(MOST_TASKS);
            Finding {
                severity: if group.has_new_failure() { Severity::Error } else { Severity::Warning },
                place: place.unwrap_or_default(),
                rule: "changed-behaviour",
                message: format!("{}: {}", summary(&group.changes), group.cause.message),
                label: Some(tasks.join("; ")),
                hosts: group.changes.iter().flat_map(|it| &it.hosts).unique().cloned().collect(),
                related: Vec::new(),
                help: None,
            }
        };
        let findings = self.groups.iter().map(of_group).chain(self.now.findings).sorted().collect();
        Report { findings, ..self.now }
    }
}
