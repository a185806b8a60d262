//! Every task of a run with its hosts, for `-v`.

use std::io::{self, Write};

use arcstr::ArcStr;
use indexmap::IndexMap;
use itertools::Itertools;
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{self, Padding};

use super::style::{BOLD, DIM, shortened};
use super::why::{Tone, status};
use super::{HostNames, printable};
use crate::explain::task_name;
use crate::source::Sources;
use crate::trace::{Outcome, PlayRun, Skip, Status, Step, Trace};

const LONGEST_CELL: usize = 72;

/// The hosts of a step that have the same status for the same reason.
struct Line<'a> {
    step: &'a Step,
    status: (&'static str, Tone),
    reason: Option<String>,
    hosts: Vec<ArcStr>,
}

pub fn write(trace: &Trace, sources: &Sources, names: &HostNames, out: &mut dyn Write) -> io::Result<()> {
    let mut by_play = trace.steps.iter().into_group_map_by(|step| step.play);
    for (index, play) in trace.plays.iter().enumerate() {
        let no_hosts = if play.hosts.is_empty() { ", no hosts" } else { "" };
        let place = printable(&sources.place(play.play.span));
        writeln!(out, "{BOLD}PLAY {}{BOLD:#} {DIM}({place}{no_hosts}){DIM:#}", printable(&play_name(play)))?;
        let steps = by_play.remove(&index).unwrap_or_default();
        let lines = steps.into_iter().flat_map(|step| lines(step, trace)).collect_vec();
        let cells = lines.iter().map(|line| {
            [task_name(&line.step.task, &line.step.frame, Some(&line.step.name)), names.fold(&line.hosts)]
                .map(|cell| shortened(&printable(&cell), LONGEST_CELL))
        });
        let mut table = Builder::from_iter(cells).build();
        table.with(settings::Style::empty()).modify(Columns::new(..), Padding::new(0, 2, 0, 0));
        for (line, cells) in lines.iter().zip(table.to_string().lines()) {
            let (status, colour) = (line.status.0, line.status.1.style());
            let place = printable(&sources.place(line.step.task.span));
            writeln!(out, "  {colour}{status:<7}{colour:#}  {cells}{DIM}{place}{DIM:#}")?;
            if let Some(reason) = &line.reason {
                writeln!(out, "{:13}{DIM}{}{DIM:#}", "", printable(reason))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn lines<'a>(step: &'a Step, trace: &Trace) -> impl Iterator<Item = Line<'a>> + use<'a> {
    let mut hosts = vec![Vec::new(); step.outcomes.len()];
    step.hosts.iter().for_each(|(host, index)| hosts[*index as usize].push(trace.host_name(*host).clone()));
    let mut alike = IndexMap::<_, Vec<ArcStr>>::new();
    for (outcome, hosts) in step.outcomes.iter().zip(hosts) {
        if outcome.status == Status::Failed || !step.is_implicit() {
            alike.entry((status(Some(outcome)), reason(outcome))).or_default().extend(hosts);
        }
    }
    alike.into_iter().map(move |((status, reason), hosts)| Line { step, status, reason, hosts })
}

/// Why a step did not simply run.
pub fn reason(outcome: &Outcome) -> Option<String> {
    Some(match outcome.status {
        Status::Ran => return None,
        Status::Failed => outcome.failure.as_ref()?.error.to_string(),
        Status::Maybe => format!("depends on {}", outcome.undecided.as_ref()?.cause),
        Status::Skipped => match outcome.skip.as_ref()? {
            Skip::Condition(condition) => format!("when: {}", condition.value.shown_text().trim_end()),
            Skip::NoItems => "its loop is empty".into(),
            Skip::EveryItem => "every item is skipped".into(),
            Skip::Module => "the module declines to run".into(),
        },
    })
}

pub(super) fn play_name(play: &PlayRun) -> String {
    play.play.name.as_ref().map_or(&play.pattern, |name| &name.value).shown_text()
}
