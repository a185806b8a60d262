//! One finding as a compiler would print it.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;

use super::escape::printable;
use super::{Finding, HostNames, Place};
use crate::diagnostic::Severity;

/// With colours, which the output stream removes where they are not wanted.
pub fn styled(finding: &Finding, names: &HostNames) -> String {
    render(&Renderer::styled(), finding, names)
}

pub fn plain(finding: &Finding, names: &HostNames) -> String {
    render(&Renderer::plain(), finding, names)
}

fn render(renderer: &Renderer, finding: &Finding, names: &HostNames) -> String {
    let groups = groups(finding, names);
    // Groups that are rendered together get a gutter between them, which looks stray under a bare title.
    let together = if finding.place.file.is_some() { groups.len() } else { 1 };
    groups.chunks(together).map(|groups| renderer.render(groups)).join("\n")
}

fn groups(finding: &Finding, names: &HostNames) -> Vec<Group<'static>> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = Group::with_title(level.primary_title(printable(&finding.message)).id(finding.rule));
    let mut first = at(title, &finding.place, finding.label.as_deref());
    if !finding.hosts.is_empty() {
        first = first.element(Level::NOTE.with_name("hosts").message(printable(&names.fold(&finding.hosts))));
    }
    let titled = |level: Level<'static>, text: &str| Group::with_title(level.secondary_title(printable(text)));
    let related = finding.related.iter().map(|related| at(titled(Level::NOTE, &related.message), &related.place, None));
    let help = finding.help.iter().map(|help| titled(Level::HELP, help));
    std::iter::once(first).chain(related).chain(help).collect()
}

fn at(mut group: Group<'static>, place: &Place, label: Option<&str>) -> Group<'static> {
    let label = label.map(printable);
    if let Some(file) = place.file.as_deref().map(printable) {
        if let Some(line) = place.excerpt.as_deref().map(printable) {
            let annotation = AnnotationKind::Primary.span(covered(&line, place)).label(label);
            return group
                .element(Snippet::source(line).path(file).line_start(place.line as usize).annotation(annotation));
        }
        group = group.element(match place.line {
            0 => Origin::path(file),
            line => Origin::path(file).line(line as usize).char_column(place.column as usize),
        });
    }
    group.elements(label.map(|label| Level::NOTE.message(label)))
}

/// The bytes of `line` that a place covers.
fn covered(line: &str, place: &Place) -> std::ops::Range<usize> {
    let offset = |letters: u32| line.char_indices().nth(letters as usize).map_or(line.len(), |(at, _)| at);
    let first = place.column.saturating_sub(1);
    let end = if place.length == 0 { line.trim_end().len() } else { offset(first.saturating_add(place.length)) };
    offset(first)..end.max(offset(first))
}
