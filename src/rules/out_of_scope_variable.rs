//! A skip on a variable that exists, but only on another host or in another play.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::evidence::{Evidence, Gap};
use super::findings::Findings;
use crate::definition::Level;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::inventory::HostId;
use crate::source::Span;
use crate::trace::Step;
use crate::value::{Name, Value};
use crate::vars::{Guard, Time};

pub const ID: &str = "out-of-scope-variable";

/// A definition that would have ended a skip.
struct Elsewhere {
    name: Name,
    value: Value,
    /// The task that sets it, or its place in a play.
    span: Span,
    /// Completes "it is 1, but only …".
    confinement: String,
    help: String,
}

pub fn check<'a>(evidence: &Evidence<'a>, findings: &mut Findings) {
    let found = evidence.gaps().iter().filter_map(|gap| {
        let name = gap.variable()?;
        let elsewhere = on_another_host(evidence, gap, name).or_else(|| in_an_earlier_play(evidence, gap, name))?;
        gap.opens_with(evidence, name, elsewhere.value.clone()).then_some((gap, elsewhere))
    });
    let found = found.collect_vec();
    for span in found.iter().map(|(_, elsewhere)| elsewhere.span).unique() {
        let (gaps, sources): (Vec<_>, Vec<_>) =
            found.iter().filter(|(_, elsewhere)| elsewhere.span == span).map(|(gap, it)| (*gap, it)).unzip();
        let hosts = gaps.iter().flat_map(|gap| gap.hosts(evidence)).unique().collect_vec();
        let names = sources.iter().map(|source| format!("`{}`", source.name)).unique().collect_vec();
        let finding = findings.of(span, || describe(evidence, &gaps, &names, sources[0], &hosts));
        let also = |gap: &&Gap<'a>| Related {
            span: gap.span(evidence),
            message: format!("`{}` is {}", gap.word(), gap.label),
        };
        finding.on(hosts).noting(gaps[1..].iter().map(also)).noting(gaps.iter().map(|gap| gap.victim()));
    }
}

fn on_another_host<'a>(evidence: &Evidence<'a>, gap: &Gap<'a>, name: Name) -> Option<Elsewhere> {
    let (host, step) = evidence.written_elsewhere(name, gap.time(), |_| true)?;
    let view = gap.view(evidence);
    let own: FxHashSet<HostId> = gap.play.hosts.iter().copied().filter(|_| gap.case.is_some()).collect();
    let is_written = |host| evidence.trace.store.writes(host, name, Time::MAX).next().is_some();
    // If some of these hosts have the variable, get it later or skipped that task, it is meant to be each host's own.
    let is_shared = step.hosts.iter().any(|(host, _)| own.contains(host))
        || own.iter().any(|host| view.foreign(*host).bindings(name).next().is_some() || is_written(*host));
    let value = view.foreign(host).get(name).ok().filter(|value| !is_shared && value.as_undefined().is_none())?;
    let host = evidence.host_name(host);
    let path = if host == "localhost" { ".localhost".into() } else { format!("['{host}']") };
    let (setter, remedy) = match step.task.module.as_str() {
        "include_vars" => ("include_vars", "load the file"),
        "set_fact" => ("set_fact", "set it"),
        _ => ("register", "run the task"),
    };
    let group = group_behind(evidence, step, name).map(|group| format!("`groups.{group}` or ")).unwrap_or_default();
    let remedy = gap.case.map(|_| format!(", or {remedy} on this host too")).unwrap_or_default();
    Some(Elsewhere {
        name,
        value,
        span: step.task.span,
        confinement: format!("on {host}, since `{setter}` sets variables for the hosts of its own play"),
        help: format!("read {group}`hostvars{path}.{name}`{remedy}"),
    })
}

/// The group of which the variable is only another name.
fn group_behind(evidence: &Evidence, step: &Step, name: Name) -> Option<String> {
    let write = evidence.trace.store.writes(step.hosts.first()?.0, name, step.time + 1).next()?;
    let text = write.value.as_str().filter(|_| write.value.needs_rendering())?;
    let (group, rest) = text.trim_start_matches(['{', ' ']).strip_prefix("groups.")?.split_once([' ', '|', '}'])?;
    let is_all = !rest.contains("groups") && evidence.trace.inventory.find_group(group).is_some();
    is_all.then(|| group.into())
}

fn in_an_earlier_play<'a>(evidence: &Evidence<'a>, gap: &Gap<'a>, name: Name) -> Option<Elsewhere> {
    let trace = evidence.trace;
    // A variable that its own play reads is that play's way to steer shared tasks.
    let is_spare = |origin| !trace.read.contains_key(&(name, origin)) || is_beside(gap, origin);
    trace.plays.iter().filter(|play| play.time < gap.play.time).rev().find_map(|play| {
        let mut layers = play.scope.layers().iter().filter(|it| matches!(it.level, Level::PlayVars | Level::VarsFiles));
        let span = layers.find_map(|layer| layer.definitions.names.get(&name))?.origin;
        let is_meant = is_spare(span) && (is_beside(gap, play.play.span) || is_beside(gap, span));
        let view =
            evidence.reader.view(&trace.store, &play.scope, play.hosts.first().copied(), play.time, Guard::CERTAIN);
        Some(Elsewhere {
            name,
            value: view.get(name).ok().filter(|_| is_meant)?,
            span,
            confinement: "in an earlier play, whose variables end with it".into(),
            help: "set it in this play too, or in the inventory".into(),
        })
    })
}

fn is_beside(gap: &Gap, span: Span) -> bool {
    gap.field.span.file == span.file
}

fn describe<'a>(
    evidence: &Evidence<'a>,
    gaps: &[&Gap<'a>],
    names: &[String],
    first: &Elsewhere,
    hosts: &[HostId],
) -> Diagnostic {
    let place = match hosts {
        [] => "where the play's hosts are chosen".into(),
        [host] => format!("on {}", evidence.host_name(*host)),
        _ => format!("on {} hosts", hosts.len()),
    };
    let (verb, subject) = if names.len() == 1 { ("is", "it") } else { ("are", names[0].as_str()) };
    let message =
        format!("{} because {} {verb} undefined {place}", Gap::consequence(evidence, gaps), names.join(" and "));
    let is_host = |item: &Value| item.as_str().is_some_and(|name| evidence.trace.inventory.find_host(name).is_some());
    let content = match first.value.as_list() {
        Some(items) if items.len() > 1 && items.iter().all(is_host) => format!("holds {} hosts", items.len()),
        _ => format!("is {}", first.value.shown()),
    };
    Diagnostic::new(ID, Severity::Warning, gaps[0].span(evidence), message)
        .with_label(&gaps[0].label)
        .with_related(first.span, format!("{subject} {content}, but only {}", first.confinement))
        .with_help(&first.help)
}
