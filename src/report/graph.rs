//! The task DAG as a picture: boxes within groups, and arrows. `graph_text` writes it down.

use itertools::Itertools;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::printable;
use super::style::shortened;
use crate::load::{Edge, Element, Graph, Section};
use crate::playbook::{BlockKind, Field, Node, NodeId};
use crate::source::Sources;
use crate::trace::{Frame, FrameKind, Status, Trace};

const LONGEST_LABEL: usize = 60;

/// What becomes one box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Fold {
    /// A box for each task
    #[default]
    Tasks,
    /// A box for each role, and for each task outside one
    Roles,
    /// A box for each play
    Plays,
}

/// How often a box's tasks ended in each way, over all hosts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    ran: usize,
    skipped: usize,
    maybe: usize,
    failed: usize,
    /// Failures that are ignored or rescued.
    forgiven: usize,
}

pub type Tallies = FxHashMap<NodeIndex, Tally>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// Nothing was simulated.
    Plain,
    Ran,
    /// It runs on some hosts and is skipped on others.
    Mixed,
    Maybe,
    Skipped,
    Failed,
    NotReached,
}

pub enum Shape {
    Box { id: usize, lines: Vec<String>, colour: Colour },
    Group { id: usize, label: String, shapes: Vec<Shape> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Line {
    /// The order of running.
    Solid,
    Dashed,
    /// The flow of a variable.
    Dotted,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub line: Line,
    pub label: String,
}

pub struct Picture {
    pub shapes: Vec<Shape>,
    pub arrows: Vec<Arrow>,
}

/// Extends the graph by the includes that a run met, and counts each task's outcomes.
pub fn tally(graph: &mut Graph, trace: &Trace) -> Tallies {
    let mut tallies = Tallies::default();
    let steps = trace.steps.iter().map(|step| (step.time, &step.frame, Node::Task(step.task.clone()), Some(step)));
    let omitted = trace.omissions.iter().map(|omission| (omission.time, &omission.frame, omission.node.clone(), None));
    for (_, frame, node, step) in omitted.merge_by(steps, |left, right| left.0 <= right.0) {
        if matches!(&node, Node::Task(task) if task.span.is_nowhere() || task.span == frame.play.span) {
            continue;
        }
        let Some(index) = vertex_of(graph, frame).and_then(|parent| graph.child(parent, &node)) else { continue };
        for (_, outcome) in step.iter().flat_map(|step| step.by_host()) {
            let tally = tallies.entry(index).or_default();
            match outcome.status {
                Status::Failed if outcome.ignored || outcome.rescued => tally.forgiven += 1,
                Status::Failed => tally.failed += 1,
                Status::Ran => tally.ran += 1,
                Status::Skipped => tally.skipped += 1,
                Status::Maybe => tally.maybe += 1,
            }
        }
    }
    tallies
}

fn vertex_of(graph: &mut Graph, frame: &Frame) -> Option<NodeIndex> {
    let play = graph.play(frame.play.id)?;
    let nodes = frame.ancestors().filter_map(|frame| match &frame.kind {
        FrameKind::Block(block) if block.id != NodeId::default() => Some(Node::Block(block.clone())),
        FrameKind::Include { task, .. } => Some(Node::Task(task.clone())),
        _ => None,
    });
    nodes.collect_vec().iter().rev().try_fold(play, |parent, node| graph.child(parent, node))
}

impl Tally {
    fn plus(self, other: &Self) -> Self {
        Self {
            ran: self.ran + other.ran,
            skipped: self.skipped + other.skipped,
            maybe: self.maybe + other.maybe,
            failed: self.failed + other.failed,
            forgiven: self.forgiven + other.forgiven,
        }
    }

    fn colour(self) -> Colour {
        match (self.ran + self.forgiven, self.skipped) {
            _ if self.failed > 0 => Colour::Failed,
            _ if self.maybe > 0 => Colour::Maybe,
            (0, 0) => Colour::NotReached,
            (0, _) => Colour::Skipped,
            (_, 0) => Colour::Ran,
            _ => Colour::Mixed,
        }
    }

    fn text(self) -> String {
        let counts = [self.ran, self.skipped, self.maybe, self.failed, self.forgiven];
        let names = ["ran", "skipped", "maybe", "failed", "ignored or rescued"];
        let text =
            counts.iter().zip(names).filter(|(count, _)| **count > 0).map(|(count, name)| format!("{count} {name}"));
        Some(text.format(", ").to_string()).filter(|text| !text.is_empty()).unwrap_or_else(|| "not reached".into())
    }
}

impl Picture {
    pub fn new(graph: &Graph, tallies: Option<&Tallies>, fold: Fold, sources: &Sources) -> Self {
        let mut painter = Painter { graph, tallies, fold, sources, arrows: Vec::new(), ends: Vec::new() };
        let shapes = graph.plays.iter().flat_map(|play| painter.shapes(*play)).collect();
        painter.links();
        Self { shapes, arrows: painter.arrows.into_iter().filter(|arrow| arrow.from != arrow.to).unique().collect() }
    }
}

struct Painter<'a> {
    graph: &'a Graph,
    tallies: Option<&'a Tallies>,
    fold: Fold,
    sources: &'a Sources,
    arrows: Vec<Arrow>,
    /// The arrows that wait for the next box.
    ends: Vec<(NodeIndex, Line, &'static str)>,
}

impl Painter<'_> {
    fn is_folded(&self, index: NodeIndex) -> bool {
        match self.fold {
            Fold::Tasks => false,
            Fold::Roles => self.graph.dag[index].role().is_some(),
            Fold::Plays => self.graph.parent(index).is_none(),
        }
    }

    /// The box that stands for a vertex: the innermost that is folded, or its own. A group gives its first.
    fn box_of(&self, index: NodeIndex) -> Option<NodeIndex> {
        let folded = self.graph.ancestors(index).find(|outer| self.is_folded(*outer));
        let is_box = |inner: &NodeIndex| self.is_folded(*inner) || self.graph.dag[*inner].task().is_some();
        folded.or_else(|| self.graph.descendants(index).find(is_box))
    }

    fn shapes(&mut self, index: NodeIndex) -> Vec<Shape> {
        if self.is_folded(index) {
            let inner = self.graph.descendants(index).skip(1).filter(|inner| self.is_folded(*inner)).collect_vec();
            let mut shapes = vec![self.next_box(index)];
            shapes.extend(inner.into_iter().map(|role| self.inner_role(role)));
            return shapes;
        }
        let is_task = self.graph.dag[index].task().is_some();
        let own = is_task.then(|| self.next_box(index));
        let shapes = self.children(index);
        let label = if is_task { "included".into() } else { self.label(index) };
        own.into_iter()
            .chain((!shapes.is_empty()).then_some(Shape::Group { id: index.index(), label, shapes }))
            .collect()
    }

    fn children(&mut self, index: NodeIndex) -> Vec<Shape> {
        let graph = self.graph;
        let mut shapes = Vec::new();
        for (section, children) in &graph.children(index).into_iter().chunk_by(|child| graph.dag[*child].section) {
            // A rescue branches off from the order of running, and a handler stands outside it.
            let branches = matches!(section, Section::Rescue | Section::Handlers);
            let before = if branches { std::mem::take(&mut self.ends) } else { Vec::new() };
            if section == Section::Rescue {
                self.ends = before.iter().map(|(from, ..)| (*from, Line::Dashed, "rescue")).collect();
            }
            for child in children {
                shapes.extend(self.shapes(child));
                self.ends.retain(|_| section != Section::Handlers);
            }
            self.ends.extend(before);
        }
        shapes
    }

    fn next_box(&mut self, index: NodeIndex) -> Shape {
        for (from, line, label) in std::mem::replace(&mut self.ends, vec![(index, Line::Solid, "")]) {
            self.arrow(from, index, line, label);
        }
        self.boxed(index)
    }

    /// A role that a folded role brings in.
    fn inner_role(&mut self, index: NodeIndex) -> Shape {
        let label = if self.graph.dag[index].section == Section::Dependencies { "depends on" } else { "includes" };
        if let Some(outer) = self.graph.parent(index).and_then(|parent| self.box_of(parent)) {
            self.arrow(outer, index, Line::Dashed, label);
        }
        self.boxed(index)
    }

    fn boxed(&self, index: NodeIndex) -> Shape {
        let has_tasks = self.graph.descendants(index).any(|inner| self.graph.dag[inner].task().is_some());
        let tally = self.tallies.filter(|_| has_tasks).map(|tallies| {
            let inside = if self.is_folded(index) { self.graph.descendants(index).collect() } else { vec![index] };
            inside.iter().filter_map(|inner| tallies.get(inner)).fold(Tally::default(), Tally::plus)
        });
        let lines = [self.label(index)].into_iter().chain(tally.map(Tally::text)).collect();
        Shape::Box { id: index.index(), lines, colour: tally.map_or(Colour::Plain, Tally::colour) }
    }

    fn label(&self, index: NodeIndex) -> String {
        let name = |name: &Option<Field>| name.as_ref().map(|name| name.value.shown_text());
        let vertex = &self.graph.dag[index];
        let text = match &vertex.element {
            Element::Play(play) => {
                format!("play: {}", name(&play.name).unwrap_or_else(|| play.hosts.value.shown_text()))
            }
            Element::Task(task) => {
                let kind = if vertex.section == Section::Handlers { "handler: " } else { "" };
                format!("{kind}{}", name(&task.name).unwrap_or_else(|| task.module.to_string()))
            }
            Element::Block(block) => match &block.kind {
                BlockKind::Role(used) => format!("role: {}", used.role.name),
                BlockKind::Import(file) => name(&block.name).unwrap_or_else(|| self.sources.relative(file)),
                BlockKind::Written => name(&block.name).unwrap_or_else(|| "block".into()),
            },
        };
        shortened(&printable(&text), LONGEST_LABEL)
    }

    /// Notifications and variables, with one arrow for all the variables between two boxes.
    fn links(&mut self) {
        let mut variables = indexmap::IndexMap::<_, Vec<_>>::new();
        for edge in
            self.graph.dag.edge_references().filter(|edge| matches!(edge.weight(), Edge::Notifies | Edge::Defines(_)))
        {
            let Some((from, to)) = self.box_of(edge.source()).zip(self.box_of(edge.target())) else { continue };
            match edge.weight() {
                Edge::Defines(name) => variables.entry((from, to)).or_default().push(name.as_str()),
                _ => self.arrow(from, to, Line::Dashed, "notifies"),
            }
        }
        for ((from, to), names) in variables {
            self.arrow(
                from,
                to,
                Line::Dotted,
                &shortened(&printable(&names.iter().unique().join(", ")), LONGEST_LABEL),
            );
        }
    }

    fn arrow(&mut self, from: NodeIndex, to: NodeIndex, line: Line, label: &str) {
        self.arrows.push(Arrow { from: from.index(), to: to.index(), line, label: label.into() });
    }
}
