//! Which lines of a project a report may quote.

use std::cell::RefCell;
use std::ops::Range;

use arcstr::Substr;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::semantics::Semantics;
use crate::source::{FileId, SourceFile, Sources, Span};
use crate::trace::Trace;
use crate::value::secrets_are_shown;
use crate::yaml::{self, Node, NodeKind};

/// The keys under `no_log` that hold no arguments themselves.
const OPEN_KEYS: [&str; 10] =
    ["name", "when", "hosts", "block", "rescue", "always", "pre_tasks", "tasks", "post_tasks", "handlers"];

pub struct Excerpts<'a> {
    sources: &'a Sources,
    semantics: &'a Semantics,
    /// The first lines of the tasks that ran under `no_log`, which they may inherit from another file.
    no_log_tasks: FxHashSet<(FileId, u32)>,
    hidden_lines: RefCell<FxHashMap<FileId, Vec<Range<u32>>>>,
    lines: RefCell<FxHashMap<FileId, Vec<Substr>>>,
}

impl<'a> Excerpts<'a> {
    pub fn new(sources: &'a Sources, semantics: &'a Semantics) -> Self {
        Self {
            sources,
            semantics,
            no_log_tasks: FxHashSet::default(),
            hidden_lines: RefCell::default(),
            lines: RefCell::default(),
        }
    }

    pub fn of_run(sources: &'a Sources, semantics: &'a Semantics, trace: &Trace) -> Self {
        let under_no_log = trace.steps.iter().filter(|step| step.is_no_log());
        let no_log_tasks = under_no_log.map(|step| (step.task.span.file, step.task.span.line)).collect();
        Self { no_log_tasks, ..Self::new(sources, semantics) }
    }

    pub fn sources(&self) -> &'a Sources {
        self.sources
    }

    /// The line at `span`, unless it comes out of a vault or holds arguments of a `no_log` task.
    pub fn line(&self, span: Span) -> Option<String> {
        let file = self.sources.get(span.file);
        let mut hidden_lines = self.hidden_lines.borrow_mut();
        let hidden = hidden_lines.entry(span.file).or_insert_with(|| self.find_hidden_lines(&file));
        if hidden.iter().any(|lines| lines.contains(&span.line)) {
            return None;
        }
        let split =
            || file.text.trim_start_matches('\u{feff}').lines().map(|line| file.text.substr_from(line)).collect();
        let mut lines = self.lines.borrow_mut();
        lines.entry(span.file).or_insert_with(split).get(span.line.checked_sub(1)? as usize).map(ToString::to_string)
    }

    fn find_hidden_lines(&self, file: &SourceFile) -> Vec<Range<u32>> {
        let mut hidden = Vec::new();
        let may_have_no_log = file.text.contains("no_log") || self.no_log_tasks.iter().any(|(id, _)| *id == file.id);
        if secrets_are_shown() || !(file.secret || may_have_no_log) {
            return hidden;
        }
        match yaml::parse(file, self.sources, self.semantics) {
            Ok(document) if !file.secret => self.hide(&document, u32::MAX, false, &mut hidden),
            _ => hidden.push(0..u32::MAX),
        }
        hidden
    }

    /// `end` is the line at which the node's next sibling starts.
    fn hide(&self, node: &Node, end: u32, inherited: bool, hidden: &mut Vec<Range<u32>>) {
        let children: Vec<(&Node, &Node)> = match &node.kind {
            NodeKind::Scalar(_) => return,
            NodeKind::Sequence(items) => items.iter().map(|item| (item, item)).collect(),
            NodeKind::Mapping(entries) => entries.iter().map(|(key, value)| (key, value)).collect(),
        };
        let is_mapping = node.as_mapping().is_some();
        let no_log = inherited
            || (is_mapping && self.no_log_tasks.contains(&(node.span.file, node.span.line)))
            || node.get("no_log").is_some_and(|flag| flag.to_value().as_flag() != Some(false));
        let children = children.into_iter().sorted_by_key(|(start, _)| start.span.line).collect_vec();
        let ends = children.iter().skip(1).map(|(start, _)| start.span.line).chain([end]);
        for ((start, value), end) in children.iter().zip(ends) {
            if no_log && is_mapping && !start.as_str().is_some_and(|key| OPEN_KEYS.contains(&key)) {
                hidden.push(start.span.line..end.max(start.span.line + 1));
            } else {
                self.hide(value, end, no_log, hidden);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Disk;

    /// Lines that end in `#` must be hidden, and no others.
    fn check(text: &str, no_log_lines: &[u32]) {
        let (sources, semantics) = (Sources::new("/project".into(), Box::new(Disk)), Semantics::default());
        let id = sources.add("tasks.yml", text).id;
        let span = |line| Span::new(id, line, 1);
        let no_log_tasks = no_log_lines.iter().map(|line| (id, *line)).collect();
        let excerpts = Excerpts { no_log_tasks, ..Excerpts::new(&sources, &semantics) };
        for (number, line) in (1..).zip(text.lines()) {
            assert_eq!(excerpts.line(span(number)).as_deref(), (!line.ends_with('#')).then_some(line));
        }
    }

    #[test]
    fn the_arguments_of_a_no_log_task_are_not_quoted() {
        check("- name: a\n  user: #\n    password: x #\n  when: y\n  no_log: yes #\n- user: password=z\n", &[]);
        check("- {name: a, command: x, no_log: true} #\n- command: y\n  no_log: false\n", &[]);
        check("- block:\n    - name: a\n      command: x #\n  no_log: '{{ quiet }}' #\n", &[]);
        check("- command: x\n- name: a\n  command: y #\n", &[2]);
        check("- command: 'x #\n  no_log: true #\n", &[]);
    }
}
