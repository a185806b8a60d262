use std::path::PathBuf;
use std::sync::Arc;

use crate::definition::Definitions;
use crate::inventory::HostId;
use crate::playbook::{Block, BlockKind, Field, Keyword, Keywords, Node, Play, RoleUse, Task};
use crate::vars::Time;

#[derive(Debug)]
pub enum FrameKind {
    Play,
    /// A block, an import or a role.
    Block(Arc<Block>),
    /// What a dynamic include brought in. An included role is a `Block` frame inside this one.
    Include {
        task: Arc<Task>,
        /// The time of the include's own step.
        time: Time,
        file: Option<PathBuf>,
        /// The include's loop variables.
        item: Arc<Definitions>,
        nodes: Arc<[Node]>,
        /// The hosts that enter it.
        hosts: Vec<HostId>,
    },
}

/// A place in the nesting of a run, with all that tasks there inherit.
#[derive(Debug)]
pub struct Frame {
    pub parent: Option<Arc<Frame>>,
    pub kind: FrameKind,
    pub play: Arc<Play>,
    /// The keywords that reach the tasks here, outermost first. A dynamic include's own are not among them.
    pub inherited: Vec<Arc<Keywords>>,
    /// The blocks of the roles that lead here, outermost first.
    pub roles: Vec<Arc<Block>>,
    pub in_handlers: bool,
}

impl Frame {
    pub fn of_play(play: Arc<Play>, in_handlers: bool) -> Arc<Self> {
        let inherited = play.imports.iter().map(|(_, keywords)| keywords).chain([&play.keywords]).cloned().collect();
        Arc::new(Self { parent: None, kind: FrameKind::Play, play, inherited, roles: Vec::new(), in_handlers })
    }

    pub fn enter(self: &Arc<Self>, kind: FrameKind, keywords: Option<&Arc<Keywords>>) -> Arc<Self> {
        let mut roles = self.roles.clone();
        if let FrameKind::Block(block) = &kind
            && block.role_use().is_some()
        {
            roles.push(block.clone());
        }
        let inherited = self.inherited.iter().chain(keywords).cloned().collect();
        let (play, in_handlers) = (self.play.clone(), self.in_handlers);
        Arc::new(Self { parent: Some(self.clone()), kind, play, inherited, roles, in_handlers })
    }

    pub fn enter_block(self: &Arc<Self>, block: &Arc<Block>) -> Arc<Self> {
        self.enter(FrameKind::Block(block.clone()), Some(&block.keywords))
    }

    /// This frame as a role's handlers have it.
    pub fn for_handlers(self: &Arc<Self>) -> Arc<Self> {
        let (inherited, roles) = (self.inherited.clone(), self.roles.clone());
        let kind = FrameKind::Block(Arc::default());
        Arc::new(Self {
            parent: Some(self.clone()),
            kind,
            play: self.play.clone(),
            inherited,
            roles,
            in_handlers: true,
        })
    }

    /// From this frame out to the play.
    pub fn ancestors(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(self), |frame| frame.parent.as_deref())
    }

    /// The times of the steps of the dynamic includes that lead here, innermost first.
    pub fn include_times(&self) -> impl Iterator<Item = Time> {
        self.ancestors()
            .filter_map(|frame| if let FrameKind::Include { time, .. } = frame.kind { Some(time) } else { None })
    }

    /// The files of the imports and includes that lead here, outermost first.
    pub fn files(&self) -> Vec<PathBuf> {
        let file = |frame: &Frame| match &frame.kind {
            FrameKind::Include { file, .. } => file.clone(),
            FrameKind::Block(block) if let BlockKind::Import(file) = &block.kind => Some(file.clone()),
            _ => None,
        };
        let mut files: Vec<PathBuf> = self.ancestors().filter_map(file).collect();
        files.reverse();
        files
    }

    /// The uses of the roles that lead here, outermost first.
    pub fn role_uses(&self) -> impl DoubleEndedIterator<Item = &RoleUse> {
        self.roles.iter().filter_map(|block| block.role_use())
    }

    pub fn role(&self) -> Option<&RoleUse> {
        self.role_uses().next_back()
    }

    /// The inherited keywords and then the task's own.
    pub fn keywords<'a>(&'a self, task: &'a Task) -> impl DoubleEndedIterator<Item = &'a Keywords> + Clone {
        self.inherited.iter().chain([&task.keywords]).map(|keywords| &**keywords)
    }

    /// The conditions on a task, in the order of evaluation.
    pub fn conditions<'a>(&'a self, task: &'a Task) -> impl Iterator<Item = &'a Field> + Clone {
        self.keywords(task).flat_map(|keywords| &keywords.when)
    }

    /// Each setting of a keyword that reaches a task, innermost first.
    pub fn settings<'a>(&'a self, task: &'a Task, keyword: Keyword) -> impl Iterator<Item = &'a Field> {
        self.keywords(task).rev().filter_map(move |keywords| keywords.get(keyword))
    }
}
