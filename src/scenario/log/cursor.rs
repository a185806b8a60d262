//! Which entry of a log belongs to which step of a simulation.

use std::collections::BTreeSet;

use arcstr::ArcStr;
use rustc_hash::FxHashMap;

use super::{Entry, Log};
use crate::scenario::matches;

/// The name that Ansible prints for a task.
pub struct Heading {
    pub role: Option<ArcStr>,
    pub rendered: String,
    /// For a name that Ansible may have rendered otherwise.
    pub pattern: Option<String>,
}

/// Where a step stands in the log of one host.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub entry: Option<usize>,
    /// The entry after the last one that a step took, unless the log ends there.
    pub next: Option<usize>,
}

#[derive(Default)]
struct Progress {
    /// The entries that no step has taken.
    left: BTreeSet<usize>,
    next: usize,
    /// By a step's time.
    positions: FxHashMap<u32, Position>,
}

/// Belongs to one run.
#[derive(Default)]
pub struct Cursor(FxHashMap<ArcStr, Progress>);

impl Heading {
    fn fits(&self, entry: &Entry, is_name: impl Fn(&str) -> bool) -> bool {
        // A role may be printed with its collection or its path.
        let in_role = entry
            .task
            .split_once(" : ")
            .filter(|(role, _)| self.role.as_ref().is_some_and(|own| role.ends_with(own.as_str())));
        is_name(in_role.map_or(&*entry.task, |(_, name)| name).trim())
    }
}

impl Cursor {
    /// Finds the entry for a step that a host is about to take.
    pub fn find(&mut self, log: &Log, host: &ArcStr, time: u32, heading: &Heading) {
        let entries = log.entries(host);
        let new = || Progress { left: (0..entries.len()).collect(), ..Progress::default() };
        let progress = self.0.entry(host.clone()).or_insert_with(new);
        let fits = |index: &usize| {
            let is_like = |name: &str| heading.pattern.as_ref().is_some_and(|pattern| matches(pattern.trim(), name));
            heading.fits(&entries[*index], |name| {
                name == heading.rendered.trim() || *index == progress.next && is_like(name)
            })
        };
        let (later, earlier) = (progress.left.range(progress.next..), progress.left.range(..progress.next));
        let entry = later.chain(earlier).copied().find(fits);
        let next = Some(progress.next).filter(|next| *next < entries.len());
        progress.positions.insert(time, Position { entry, next });
    }

    /// Moves past the step's entry, or leaves that for a later step.
    pub fn settle(&mut self, host: &str, time: u32, takes_entry: bool) {
        let Some(progress) = self.0.get_mut(host) else { return };
        let Some(position) = progress.positions.get_mut(&time) else { return };
        position.entry = position.entry.filter(|_| takes_entry);
        if let Some(entry) = position.entry {
            progress.left.remove(&entry);
            progress.next = progress.next.max(entry + 1);
        }
    }

    pub fn position(&self, host: &str, time: u32) -> Option<Position> {
        self.0.get(host)?.positions.get(&time).copied()
    }

    /// The entries of a host that no step took, in order.
    pub fn left<'a>(&'a self, log: &'a Log, host: &str) -> impl Iterator<Item = (usize, &'a Entry)> {
        let left = self.0.get(host).map(|progress| &progress.left);
        log.entries(host).iter().enumerate().filter(move |(index, _)| left.is_none_or(|left| left.contains(index)))
    }
}
