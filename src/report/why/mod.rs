//! Explanations of tasks. The terminal and the HTML page show the same [`Line`]s.

pub mod json;
mod lines;
mod obstacles;
mod outline;
mod remedies;

use std::io::{self, Write};

use itertools::Itertools;
pub use lines::{Writer, label, shown};
pub use outline::{Line, Tone, write as write_lines};
use rustc_hash::FxHashSet;

use crate::explain::{Account, Answer, Link, LinkKind};
use crate::trace::{Outcome, Status};

/// Past this many answers for one task, the others get a line each.
const MOST_IN_FULL: usize = 8;

pub fn write(accounts: &[Account], writer: &Writer, out: &mut dyn Write) -> io::Result<()> {
    let mut said = FxHashSet::default();
    for (index, account) in accounts.iter().enumerate() {
        let previous = index.checked_sub(1).map_or(&[][..], |previous| &accounts[previous].chain);
        let title = writer.at(Line::new(Tone::Title, &account.name), account.span);
        let mut lines = vec![title.with(chain(&account.chain, previous, writer))];
        for (index, answer) in account.answers.iter().enumerate() {
            let details = (index < MOST_IN_FULL).then(|| condensed(&details(answer, writer), &mut said));
            lines.push(headline(answer, writer).with(details.unwrap_or_default()));
        }
        if account.answers.len() > MOST_IN_FULL {
            lines.push(Line::new(Tone::Dim, "`--host` or `--format json` gives the details of the last ones"));
        }
        out.write_all(if index > 0 { b"\n" } else { b"" })?;
        outline::write(&lines, true, out)?;
    }
    Ok(())
}

/// Leaves out the start that it shares with the previous task's chain.
fn chain(links: &[Link], previous: &[Link], writer: &Writer) -> Vec<Line> {
    let shared = links.iter().zip(previous).take_while(|(link, other)| link == other).count();
    let (shared, own) = links.split_at(if shared > 2 { shared } else { 0 });
    let same = shared.last().map(|last| format!("as above, down to {} {}", lines::link_name(last.kind), last.name));
    let same = same.map(|text| Line::new(Tone::Dim, text.trim_end()));
    let (imports, own) = own.split_at(own.partition_point(|link| link.kind == LinkKind::ImportPlaybook));
    let places = imports.iter().filter_map(|link| writer.place(link.span)).join(" > ");
    let imports = imports.first().map(|link| Line { note: Some(places), ..writer.link(link) });
    same.into_iter().chain(imports).chain(own.iter().map(|link| writer.link(link))).collect()
}

/// A true condition that does not decide has its tree only the first time, and what is not evaluated is only counted.
fn condensed(lines: &[Line], said: &mut FxHashSet<Line>) -> Vec<Line> {
    let is_unevaluated = |line: &Line| line.is_aside && line.tone == Tone::Dim;
    let runs = lines.chunk_by(|line, next| is_unevaluated(line) && is_unevaluated(next));
    let condense = |run: &[Line]| match run {
        [line] if line.is_aside && line.tone == Tone::True && !said.insert(line.clone()) => {
            Line { children: Vec::new(), ..line.clone() }
        }
        [line] => Line { children: condensed(&line.children, said), ..line.clone() },
        _ => Line::new(Tone::Dim, format!("{} more conditions are not evaluated", run.len())),
    };
    runs.map(condense).collect()
}

/// The verdicts with only what decides them, without colours: for a message that quotes an explanation.
pub fn short(account: &Account, writer: &Writer) -> String {
    let decisive = |answer: &Answer| {
        let lines = writer.verdict(&answer.verdict).into_iter().filter(|line| !line.is_aside);
        headline(answer, writer).with(lines.chain(answer.remedy.iter().map(|remedy| writer.remedy(remedy))))
    };
    let mut text = Vec::new();
    _ = outline::write(&account.answers.iter().map(decisive).collect_vec(), false, &mut text);
    String::from_utf8_lossy(&text).trim_end().into()
}

fn headline(answer: &Answer, writer: &Writer) -> Line {
    let (status, tone) = status(answer.verdict.outcome());
    let hosts = (!answer.hosts.is_empty()).then(|| format!(" on {}", writer.names.fold(&answer.hosts)));
    let passes = (!answer.passes.is_empty()).then(|| format!(", included for {}", lines::listed(&answer.passes)));
    Line::new(tone, format!("{status}{}{}", hosts.unwrap_or_default(), passes.unwrap_or_default()))
}

fn details(answer: &Answer, writer: &Writer) -> Vec<Line> {
    let first = answer.hosts.first().map(ToString::to_string).into_iter().chain(answer.passes.first().map(label));
    let whose =
        answer.values_differ.then(|| Line::new(Tone::Dim, format!("with the values of {}", { first }.join(", "))));
    let remedy = answer.remedy.iter().map(|remedy| writer.remedy(remedy));
    whose.into_iter().chain(writer.verdict(&answer.verdict)).chain(remedy).collect()
}

/// As the recap names it.
pub fn status(outcome: Option<&Outcome>) -> (&'static str, Tone) {
    match outcome {
        None => ("not reached", Tone::NotReached),
        Some(Outcome { status: Status::Failed, ignored: true, .. }) => ("ignored", Tone::Caught),
        Some(Outcome { status: Status::Failed, rescued: true, .. }) => ("rescued", Tone::Caught),
        Some(outcome) => lines::status(outcome.status),
    }
}
