//! What identifies a step across runs. It holds no line number and no file name, and nothing that is rendered.

use std::fmt;

use super::{Frame, FrameKind};
use crate::playbook::{BlockKind, Field, Play, Task};

/// One level of nesting that counts. Blocks and imports do not: tasks move between them freely.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Link {
    Role(String),
    /// A dynamic include of tasks, by its label.
    Include(String),
}

/// A task by its labels. Tasks that are written alike in one place share a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskPath {
    /// The play's name as written, or else its `hosts`.
    pub play: String,
    /// Outermost first.
    pub chain: Vec<Link>,
    pub is_handler: bool,
    /// The task's name as written, or else its module.
    pub task: String,
}

impl TaskPath {
    pub fn new(task: &Task, frame: &Frame) -> Self {
        let mut chain: Vec<_> = frame.ancestors().filter_map(link).collect();
        chain.reverse();
        Self { play: play_label(&frame.play), chain, is_handler: frame.in_handlers, task: task_label(task) }
    }
}

fn link(frame: &Frame) -> Option<Link> {
    match &frame.kind {
        FrameKind::Block(block) => match &block.kind {
            BlockKind::Role(used) => Some(Link::Role(used.role.name.to_string())),
            BlockKind::Written | BlockKind::Import(_) => None,
        },
        FrameKind::Include { task, file: Some(_), .. } => Some(Link::Include(task_label(task))),
        FrameKind::Include { .. } | FrameKind::Play => None,
    }
}

fn written(name: Option<&Field>) -> Option<String> {
    name.filter(|name| !name.value.is_null()).map(|name| name.value.shown_text()).filter(|name| !name.is_empty())
}

fn task_label(task: &Task) -> String {
    written(task.name.as_ref()).unwrap_or_else(|| task.module.to_string())
}

fn play_label(play: &Play) -> String {
    written(play.name.as_ref()).unwrap_or_else(|| match play.hosts.value.as_list() {
        Some(patterns) => patterns.iter().map(|pattern| pattern.shown_text()).collect::<Vec<_>>().join(","),
        None => play.hosts.value.shown_text(),
    })
}

impl fmt::Display for Link {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Role(name) => write!(formatter, "role {name}"),
            Self::Include(label) => write!(formatter, "include {label}"),
        }
    }
}
