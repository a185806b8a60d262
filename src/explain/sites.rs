//! Every place in the playbooks where a task stands, with the steps that the run took there.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Explainer;
use crate::inventory::HostId;
use crate::load;
use crate::playbook::{Action, Block, BlockKind, Node, Play, Task};
use crate::semantics::Limit;
use crate::trace::{Frame, FrameKind, Omitted, Step, Trace};
use crate::value::{HOLE, Value, fingerprint_of};

/// A task within one chain of plays, roles and includes. A role that is used twice has two sites for each task.
#[derive(Clone)]
pub struct Site<'a> {
    pub task: Arc<Task>,
    pub frame: Arc<Frame>,
    /// The position of its play among all those of the playbooks.
    pub play: usize,
    /// More than one with `serial`, in a looped include, or for a handler.
    pub steps: Vec<&'a Step>,
    /// Its position in written order, in which handlers end their play.
    pub(super) order: usize,
}

/// Identifies a frame or a site by where it is written, so it holds across loops, batches and runs.
pub(super) type Key = u64;

pub(super) fn frame_key(play: usize, frame: &Frame) -> Key {
    // A play has each handler once, however often its role is used.
    let around = frame.ancestors().take_while(|outer| outer.in_handlers == frame.in_handlers);
    around.fold(fingerprint_of((play, frame.in_handlers)), |key, outer| match &outer.kind {
        FrameKind::Play => key,
        FrameKind::Block(block) => fingerprint_of((key, block.span, outer.role().map(|used| &used.role.path))),
        FrameKind::Include { task, file, .. } => fingerprint_of((key, task.span, file)),
    })
}

pub(super) fn site_key(play: usize, frame: &Frame, task: &Task) -> Key {
    fingerprint_of((frame_key(play, frame), task.span))
}

/// The trace, by key.
#[derive(Default)]
pub(super) struct Sites<'a> {
    pub all: Vec<Site<'a>>,
    pub order: FxHashMap<Key, usize>,
    pub steps: FxHashMap<Key, Vec<&'a Step>>,
    /// The sites that tags or `--start-at-task` leave out.
    pub omitted: FxHashMap<Key, &'a Omitted>,
    /// By the frame of a role or an include: the hosts that had run the role already, or that enter the include.
    pub hosts: FxHashMap<Key, FxHashSet<HostId>>,
    /// By an include's site, each different thing that it brings in.
    included: FxHashMap<Key, Vec<&'a Arc<Frame>>>,
}

impl<'a> Sites<'a> {
    fn of(trace: &'a Trace) -> Self {
        let (mut sites, mut seen) = (Self::default(), FxHashSet::default());
        for step in &trace.steps {
            sites.steps.entry(site_key(step.play, &step.frame, &step.task)).or_default().push(step);
            sites.note_includes(step.play, &step.frame, &mut seen);
        }
        for omission in &trace.omissions {
            let play = trace.plays.partition_point(|play| play.time <= omission.time).saturating_sub(1);
            sites.note_includes(play, &omission.frame, &mut seen);
            match (&omission.reason, &omission.node) {
                (Omitted::RoleHasRun(hosts), _) => {
                    sites.hosts.entry(frame_key(play, &omission.frame)).or_default().extend(hosts);
                }
                (reason, Node::Task(task)) => _ = sites.omitted.insert(site_key(play, &omission.frame, task), reason),
                (_, Node::Block(_)) => {}
            }
        }
        sites
    }

    fn note_includes(&mut self, play: usize, frame: &'a Arc<Frame>, seen: &mut FxHashSet<*const Frame>) {
        let frames = std::iter::successors(Some(frame), |frame| frame.parent.as_ref());
        for frame in frames.take_while(|frame| seen.insert(Arc::as_ptr(frame))) {
            let (FrameKind::Include { task, hosts, .. }, Some(outer)) = (&frame.kind, &frame.parent) else { continue };
            self.hosts.entry(frame_key(play, frame)).or_default().extend(hosts);
            let known = self.included.entry(site_key(play, outer, task)).or_default();
            if !known.iter().any(|other| Arc::ptr_eq(&nodes_of(other), &nodes_of(frame))) {
                known.push(frame);
            }
        }
    }
}

fn nodes_of(frame: &Frame) -> Arc<[Node]> {
    if let FrameKind::Include { nodes, .. } = &frame.kind { nodes.clone() } else { Arc::default() }
}

impl<'a> Explainer<'a> {
    pub(super) fn sites(&self) -> &Sites<'a> {
        self.sites.get_or_init(|| {
            let sites = Sites::of(self.trace);
            let mut walk = Walk::new(self, &sites);
            for (index, play) in self.run.playbooks.iter().flat_map(|playbook| &playbook.plays).enumerate() {
                walk.play(index, play);
            }
            let Walk { found: all, order, .. } = walk;
            Sites { all, order, ..sites }
        })
    }

    /// Every task that the playbooks can come to, whether or not this run does.
    pub fn every_site(&self) -> Vec<Site<'a>> {
        self.sites().all.iter().cloned().chain(self.sites_not_chosen()).collect()
    }

    /// The tasks that an include with a templated name could bring in, though the run never has it do so.
    pub(super) fn sites_not_chosen(&self) -> Vec<Site<'a>> {
        let mut found = Vec::new();
        for include in self.sites().all.iter().filter(|site| site.task.args.value.needs_rendering()) {
            let mut walk = Walk { play: include.play, ..Walk::new(self, self.sites()) };
            for args in self.possible_arguments(include) {
                walk.include(&include.task, &include.frame, &args);
            }
            found.extend(walk.found.into_iter().map(|site| Site { order: include.order, ..site }));
        }
        found
    }

    fn possible_arguments(&self, Site { task, frame, steps, .. }: &Site) -> Vec<Value> {
        static JINJA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{.*?\}\}").expect("the pattern is valid"));
        if matches!(task.action, Action::Module | Action::Templated(_) | Action::Meta) {
            return Vec::new();
        }
        let views = steps.iter().flat_map(|step| step.by_host().map(|(host, outcome)| self.view(step, host, outcome)));
        let rendered = views.filter_map(|view| view.finish(&task.args.value).ok());
        let pattern =
            file_of(&task.args.value).map(|name| JINJA.replace_all(&name.text(), HOLE.to_string()).to_string());
        let files = pattern.iter().flat_map(|name| at(task, frame, |site| self.run.loader.candidates(name, site)));
        rendered.chain(files.map(|file| Value::map([("file", file.into())]))).unique_by(Value::fingerprint).collect()
    }
}

pub(super) fn file_of(args: &Value) -> Option<Value> {
    args.get("_raw_params").or_else(|| args.get("file"))
}

/// Calls the loader for an include that stands in this frame.
fn at<T>(task: &Task, frame: &Frame, load: impl FnOnce(&load::Site) -> T) -> T {
    let including = frame.files();
    let (play, role) = (&frame.play, frame.role().map(|used| &used.role));
    load(&load::Site {
        play,
        role,
        task,
        including: &including,
        handlers: frame.in_handlers,
        collections: &task.collections,
    })
}

struct Walk<'w, 'a> {
    explainer: &'w Explainer<'a>,
    sites: &'w Sites<'a>,
    play: usize,
    handlers: Vec<(Vec<Node>, Arc<Frame>)>,
    found: Vec<Site<'a>>,
    order: FxHashMap<Key, usize>,
}

impl<'w, 'a> Walk<'w, 'a> {
    fn new(explainer: &'w Explainer<'a>, sites: &'w Sites<'a>) -> Self {
        Self { explainer, sites, play: 0, handlers: Vec::new(), found: Vec::new(), order: FxHashMap::default() }
    }

    fn play(&mut self, index: usize, play: &Arc<Play>) {
        self.play = index;
        let (frame, steps) = (Frame::of_play(play.clone(), false), &self.explainer.trace.steps);
        let first = steps.get(steps.partition_point(|step| step.play < index));
        if let Some(gathering) = first.filter(|step| step.play == index && step.task.span == play.span) {
            self.task(&gathering.task, &frame);
        }
        for nodes in [&play.pre_tasks, &play.roles, &play.tasks, &play.post_tasks] {
            self.nodes(nodes, &frame);
        }
        self.handlers.push((play.handlers.clone(), Frame::of_play(play.clone(), true)));
        for (nodes, frame) in std::mem::take(&mut self.handlers) {
            self.nodes(&nodes, &frame);
        }
    }

    fn nodes(&mut self, nodes: &[Node], frame: &Arc<Frame>) {
        for node in nodes {
            match node {
                _ if self.found.len() > self.explainer.run.engine.semantics().limits.get(Limit::Steps) => return,
                Node::Task(task) => self.task(task, frame),
                Node::Block(block) => self.block(block, frame),
            }
        }
    }

    fn block(&mut self, block: &Arc<Block>, outer: &Arc<Frame>) {
        let frame = outer.enter_block(block);
        if let BlockKind::Role(used) = &block.kind {
            used.role.dependencies.iter().for_each(|dependency| self.block(dependency, &frame));
            self.nodes(&used.role.tasks, &frame);
            self.handlers.push((used.role.handlers.clone(), frame.for_handlers()));
        }
        for nodes in [&block.block, &block.rescue, &block.always] {
            self.nodes(nodes, &frame);
        }
    }

    fn task(&mut self, task: &Arc<Task>, frame: &Arc<Frame>) {
        let (key, order) = (site_key(self.play, frame, task), self.found.len());
        if *self.order.entry(key).or_insert(order) != order {
            return;
        }
        let steps = self.sites.steps.get(&key).cloned().unwrap_or_default();
        let frame = steps.first().map_or(frame, |step| &step.frame);
        self.found.push(Site {
            task: task.clone(),
            frame: frame.clone(),
            play: self.play,
            steps: steps.clone(),
            order,
        });
        match self.sites.included.get(&key) {
            Some(frames) => frames.iter().for_each(|frame| self.nodes(&nodes_of(frame), frame)),
            None if !task.args.value.needs_rendering() => self.include(task, frame, &task.args.value),
            None => {}
        }
    }

    /// Follows an include that no host took, unless it lies within itself.
    fn include(&mut self, task: &Arc<Task>, frame: &Arc<Frame>, args: &Value) {
        let is_same =
            |outer: &Frame| matches!(&outer.kind, FrameKind::Include { task: outer, .. } if outer.span == task.span);
        let (Action::IncludeTasks { apply } | Action::IncludeRole { apply }) = &task.action else { return };
        let Some((nodes, file)) = self.load(task, frame, args).filter(|_| !frame.ancestors().any(is_same)) else {
            return;
        };
        let (task, item, hosts) = (task.clone(), Arc::default(), Vec::new());
        let kind = FrameKind::Include { task, time: 0, file, item, nodes: nodes.clone(), hosts };
        self.nodes(&nodes, &frame.enter(kind, apply.as_ref()));
    }

    fn load(&self, task: &Task, frame: &Frame, args: &Value) -> Option<(Arc<[Node]>, Option<PathBuf>)> {
        let loader = self.explainer.run.loader;
        at(task, frame, |site| match task.action {
            Action::IncludeRole { .. } => Some(([Node::Block(loader.include_role(args, site).ok()?)].into(), None)),
            _ => {
                let file = loader.find_tasks(file_of(args)?.as_str()?, site).ok()?;
                Some((loader.include_tasks(&file, site).ok()?, Some(file)))
            }
        })
    }
}
