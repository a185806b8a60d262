//! The plays, roles, includes and blocks that lead to a task.

use std::path::Path;

use itertools::Itertools;

use super::Site;
use super::sites::file_of;
use crate::playbook::{Block, BlockKind, Node, Play, Task, Use};
use crate::source::Span;
use crate::trace::{Frame, FrameKind};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkKind {
    ImportPlaybook,
    Play,
    Role,
    Dependency,
    Import,
    Include,
    Block,
    Rescue,
    Always,
    Handlers,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub kind: LinkKind,
    /// Redacted, and empty for what has no name.
    pub name: String,
    pub span: Span,
}

impl Site<'_> {
    /// Outermost first.
    pub fn chain(&self) -> Vec<Link> {
        let mut chain = nesting(&self.frame, &self.task).filter_map(|(frame, inner)| link(frame, inner)).collect_vec();
        let play = &self.frame.play;
        let imports = play.imports.iter().rev().map(|(span, _)| *span);
        chain.extend(imports.map(|span| Link { kind: LinkKind::ImportPlaybook, name: String::new(), span }));
        chain.reverse();
        if self.frame.in_handlers && !chain.iter().any(|link| link.kind == LinkKind::Handlers) {
            let link = Link { kind: LinkKind::Handlers, name: String::new(), span: Span::default() };
            chain.insert(play.imports.len() + 1, link);
        }
        chain
    }
}

/// The frames around a task from the inside out, each with the place of what stands directly in it.
pub(super) fn nesting<'f>(frame: &'f Frame, task: &Task) -> impl Iterator<Item = (&'f Frame, Span)> + use<'f> {
    frame.ancestors().scan(task.span, |inner, frame| {
        let own = match &frame.kind {
            FrameKind::Play => frame.play.span,
            FrameKind::Block(block) => block.span,
            FrameKind::Include { task, .. } => task.span,
        };
        Some((frame, std::mem::replace(inner, own)))
    })
}

/// Which of a block's three lists holds the node at `inner`.
pub(super) fn section(block: &Block, inner: Span) -> LinkKind {
    let is_inner = |node: &Node| match node {
        Node::Task(task) => task.span == inner,
        Node::Block(block) => block.span == inner,
    };
    let sections = [(&block.rescue, LinkKind::Rescue), (&block.always, LinkKind::Always)];
    sections.into_iter().find(|(nodes, _)| nodes.iter().any(is_inner)).map_or(LinkKind::Block, |(_, kind)| kind)
}

fn link(frame: &Frame, inner: Span) -> Option<Link> {
    let file_name = |file: &Path| file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (kind, name, span) = match &frame.kind {
        FrameKind::Play => (LinkKind::Play, play_name(&frame.play), frame.play.span),
        // An included role has a frame of its own.
        FrameKind::Include { file: None, .. } => return None,
        FrameKind::Include { task, file: Some(file), .. } => {
            let written = file_of(&task.args.value).filter(|name| name.redacted() != *name);
            (LinkKind::Include, written.map_or_else(|| file_name(file), |name| name.shown_text()), task.span)
        }
        FrameKind::Block(block) if block.span.is_nowhere() => (LinkKind::Handlers, String::new(), block.span),
        FrameKind::Block(block) => match &block.kind {
            BlockKind::Import(file) => (LinkKind::Import, file_name(file), block.span),
            BlockKind::Role(used) if used.how == Use::Dependency => {
                (LinkKind::Dependency, used.role.name.to_string(), block.span)
            }
            BlockKind::Role(used) => (LinkKind::Role, used.role.name.to_string(), block.span),
            BlockKind::Written => {
                let name = block.name.as_ref().map(|name| name.value.shown_text());
                (section(block, inner), name.unwrap_or_default(), block.span)
            }
        },
    };
    Some(Link { kind, name, span })
}

fn play_name(play: &Play) -> String {
    let pattern = &play.hosts.value;
    let hosts = pattern.redacted().as_list().map(|terms| terms.iter().map(Value::shown_text).join(","));
    let hosts = format!("hosts: {}", hosts.unwrap_or_else(|| pattern.shown_text()));
    play.name.as_ref().map_or_else(|| hosts.clone(), |name| format!("{} ({hosts})", name.value.shown_text()))
}
