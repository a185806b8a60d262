//! Explanations of tasks. The terminal and the HTML page show the same [`Line`]s.

pub mod json;
mod lines;
mod obstacles;
mod outline;
mod remedies;
mod repeats;

use std::io::{self, Write};

use indexmap::IndexMap;
use itertools::Itertools;
pub use lines::{Writer, label, shown};
pub use outline::{Line, Tone, plain, write as write_lines};

use self::repeats::Said;
use crate::explain::{Account, Answer, Link, LinkKind};
use crate::trace::{Outcome, Status};

/// Past this many answers for one task, the others get a line each.
const MOST_IN_FULL: usize = 8;
const WIDTH: usize = 100;

/// A task that stands in several plays, roles or includes has one title, and then each of its uses.
pub fn write(accounts: &[Account], writer: &Writer, out: &mut dyn Write) -> io::Result<()> {
    let mut tasks = IndexMap::<_, Vec<&Account>>::new();
    accounts.iter().for_each(|account| tasks.entry((&account.name, account.span)).or_default().push(account));
    let (mut said, mut previous) = (Said::default(), &[][..]);
    for (position, ((name, span), uses)) in tasks.into_iter().enumerate() {
        for (index, account) in uses.iter().enumerate() {
            let title = writer.at(Line::new(Tone::Title, name), span);
            let (title, heading) = match uses.len() {
                1 => (None, title),
                count => {
                    ((index == 0).then_some(title), Line::new(Tone::Title, format!("use {} of {count}", index + 1)))
                }
            };
            let links = chain(&account.chain, std::mem::replace(&mut previous, &account.chain), writer);
            let lines =
                title.into_iter().chain([heading.with(links)]).chain(answers(account, writer, &mut said)).collect_vec();
            out.write_all(if position + index > 0 { b"\n" } else { b"" })?;
            outline::write(&lines, WIDTH, out)?;
        }
    }
    Ok(())
}

fn answers(account: &Account, writer: &Writer, said: &mut Said) -> Vec<Line> {
    let answers = account.answers.iter().enumerate().map(|(index, answer)| {
        let details = (index < MOST_IN_FULL).then(|| said.condensed(details(answer, writer)));
        headline(answer, writer).with(details.unwrap_or_default())
    });
    let hint = Line::new(Tone::Dim, "`--host` or `--format json` gives the details of the last ones");
    answers.chain((account.answers.len() > MOST_IN_FULL).then_some(hint)).collect()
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

/// The verdicts with only what decides them, without colours: for a message that quotes an explanation.
pub fn short(account: &Account, writer: &Writer) -> String {
    let decisive = |answer: &Answer| {
        let lines = writer.verdict(&answer.verdict).into_iter().filter(|line| !line.is_aside);
        headline(answer, writer).with(lines.chain(answer.remedy.iter().map(|remedy| writer.remedy(remedy))))
    };
    plain(&account.answers.iter().map(decisive).collect_vec())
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
