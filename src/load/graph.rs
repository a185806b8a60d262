//! The task DAG. A role or file that is used twice has its tasks in it twice, so each vertex has one parent.

use std::path::PathBuf;
use std::sync::Arc;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::split::RAW;
use super::{Loader, Site};
use crate::playbook::{Action, Block, BlockKind, Node, NodeId, Play, RoleUse, Task};
use crate::semantics::{Limit, Limits};
use crate::value::Name;

#[derive(Clone, Debug)]
pub enum Element {
    Play(Arc<Play>),
    /// A block, an import or a role.
    Block(Arc<Block>),
    Task(Arc<Task>),
}

/// The list that a vertex stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Main,
    Rescue,
    Always,
    Handlers,
    Dependencies,
}

#[derive(Clone, Debug)]
pub struct Vertex {
    pub element: Element,
    pub section: Section,
    /// The file of an import, or of an include that was followed.
    file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    Contains,
    /// To what follows in the same list.
    Next,
    /// From an import or include to what it brings in.
    Includes,
    DependsOn,
    Notifies,
    /// From the task that sets a variable to a later one that reads it.
    Defines(Name),
}

impl Edge {
    /// It leads from a parent to its child.
    pub fn nests(self) -> bool {
        matches!(self, Self::Contains | Self::Includes | Self::DependsOn)
    }
}

impl Vertex {
    pub fn task(&self) -> Option<&Arc<Task>> {
        if let Element::Task(task) = &self.element { Some(task) } else { None }
    }

    pub fn role(&self) -> Option<&RoleUse> {
        let Element::Block(block) = &self.element else { return None };
        block.role_use()
    }
}

pub struct Graph {
    pub dag: DiGraph<Vertex, Edge>,
    pub plays: Vec<NodeIndex>,
    /// Set if a limit kept some vertices out.
    pub cut_short: Option<String>,
    by_parent: FxHashMap<(NodeIndex, NodeId), NodeIndex>,
    parents: Vec<Option<NodeIndex>>,
    last_child: FxHashMap<NodeIndex, NodeIndex>,
    limits: Limits,
}

impl Graph {
    /// The plays with what they import. [`Self::link`] adds the edges that run across the nesting.
    pub fn new(plays: &[Arc<Play>], limits: &Limits) -> Self {
        let mut graph = Self {
            dag: DiGraph::new(),
            plays: Vec::new(),
            cut_short: None,
            by_parent: FxHashMap::default(),
            parents: Vec::new(),
            last_child: FxHashMap::default(),
            limits: limits.clone(),
        };
        for play in plays {
            let index =
                graph.add(None, Vertex { element: Element::Play(play.clone()), section: Section::Main, file: None });
            if let Some(previous) = graph.plays.last() {
                graph.dag.add_edge(*previous, index, Edge::Next);
            }
            graph.plays.push(index);
            for list in [&play.pre_tasks, &play.roles, &play.tasks, &play.post_tasks] {
                graph.attach_all(index, list, Section::Main);
            }
            graph.attach_all(index, &play.handlers, Section::Handlers);
        }
        graph
    }

    pub fn play(&self, id: NodeId) -> Option<NodeIndex> {
        self.plays
            .iter()
            .copied()
            .find(|index| matches!(&self.dag[*index].element, Element::Play(play) if play.id == id))
    }

    pub fn parent(&self, index: NodeIndex) -> Option<NodeIndex> {
        self.parents[index.index()]
    }

    /// From a vertex itself out to its play.
    pub fn ancestors(&self, index: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        std::iter::successors(Some(index), |index| self.parent(*index))
    }

    /// In written order.
    pub fn children(&self, index: NodeIndex) -> Vec<NodeIndex> {
        let edges = self.dag.edges_directed(index, Direction::Outgoing).filter(|edge| edge.weight().nests());
        let mut children: Vec<_> = edges.map(|edge| edge.target()).collect();
        children.reverse();
        children
    }

    /// A vertex and everything in it, in written order.
    pub fn descendants(&self, index: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        let mut pending = vec![index];
        std::iter::from_fn(move || pending.pop().inspect(|next| pending.extend(self.children(*next).iter().rev())))
    }

    /// The vertex of a node under `parent`. One that is not there yet, since an include brought it in, is added.
    pub fn child(&mut self, parent: NodeIndex, node: &Node) -> Option<NodeIndex> {
        self.attach(parent, node, Section::Main)
    }

    /// Adds what the dynamic includes bring in, where their names hold no variable and they do not recurse.
    pub fn follow_includes(&mut self, loader: &Loader) {
        let mut next = 0;
        while next < self.dag.node_count() {
            let index = NodeIndex::new(next);
            if let Some((nodes, file)) = self.included(index, loader) {
                self.dag[index].file = file;
                self.attach_all(index, &nodes, Section::Main);
            }
            next += 1;
        }
    }

    fn included(&self, index: NodeIndex, loader: &Loader) -> Option<(Arc<[Node]>, Option<PathBuf>)> {
        let task = self.dag[index].task().filter(|task| task.is_include() && !task.args.value.needs_rendering())?;
        let around: Vec<_> = self.ancestors(index).skip(1).map(|index| &self.dag[index]).collect();
        let recurses = around.iter().filter_map(|outer| outer.task()).any(|outer| outer.span == task.span);
        let Element::Play(play) = &around.last().filter(|_| !recurses)?.element else { return None };
        let site = Site {
            play,
            role: around.iter().find_map(|outer| outer.role()).map(|used| &used.role),
            task,
            including: &around.iter().rev().filter_map(|outer| outer.file.clone()).collect::<Vec<_>>(),
            handlers: self.is_handler(index),
            collections: &[],
        };
        if let Action::IncludeRole { .. } = task.action {
            return Some(([Node::Block(loader.include_role(&task.args.value, &site).ok()?)].into(), None));
        }
        let file = loader.find_tasks(task.args.value.get(RAW)?.as_str()?, &site).ok()?;
        Some((loader.include_tasks(&file, &site).ok()?, Some(file)))
    }

    pub fn is_handler(&self, index: NodeIndex) -> bool {
        self.ancestors(index).any(|index| self.dag[index].section == Section::Handlers)
    }

    fn attach_all(&mut self, parent: NodeIndex, nodes: &[Node], section: Section) {
        for node in nodes {
            self.attach(parent, node, section);
        }
    }

    fn attach(&mut self, parent: NodeIndex, node: &Node, section: Section) -> Option<NodeIndex> {
        let (id, element, file) = match node {
            Node::Task(task) => (task.id, Element::Task(task.clone()), None),
            Node::Block(block) => {
                let file = if let BlockKind::Import(file) = &block.kind { Some(file.clone()) } else { None };
                (block.id, Element::Block(block.clone()), file)
            }
        };
        // A play has each handler once, however often its role is used.
        let owner = if section == Section::Handlers { self.ancestors(parent).last()? } else { parent };
        if let Some(known) = self.by_parent.get(&(owner, id)).copied() {
            return Some(*self.by_parent.entry((parent, id)).or_insert(known));
        }
        if let Err(message) = self.limits.check(Limit::Steps, self.dag.node_count()) {
            self.cut_short = Some(message);
            return None;
        }
        let index = self.add(Some(parent), Vertex { element, section, file });
        self.by_parent.extend([((owner, id), index), ((parent, id), index)]);
        self.join(parent, index);
        if let Node::Block(block) = node {
            self.fill(index, block);
        }
        Some(index)
    }

    fn add(&mut self, parent: Option<NodeIndex>, vertex: Vertex) -> NodeIndex {
        self.parents.push(parent);
        self.dag.add_node(vertex)
    }

    fn join(&mut self, parent: NodeIndex, child: NodeIndex) {
        let section = self.dag[child].section;
        let edge = match &self.dag[parent] {
            _ if section == Section::Dependencies => Edge::DependsOn,
            outer if outer.file.is_some() || outer.task().is_some() => Edge::Includes,
            _ => Edge::Contains,
        };
        self.dag.add_edge(parent, child, edge);
        if let Some(previous) =
            self.last_child.insert(parent, child).filter(|other| self.dag[*other].section == section)
        {
            self.dag.add_edge(previous, child, Edge::Next);
        }
    }

    fn fill(&mut self, index: NodeIndex, block: &Block) {
        if let BlockKind::Role(RoleUse { role, .. }) = &block.kind {
            let dependencies: Vec<_> = role.dependencies.iter().cloned().map(Node::Block).collect();
            self.attach_all(index, &dependencies, Section::Dependencies);
            self.attach_all(index, &role.tasks, Section::Main);
            self.attach_all(index, &role.handlers, Section::Handlers);
        }
        self.attach_all(index, &block.block, Section::Main);
        self.attach_all(index, &block.rescue, Section::Rescue);
        self.attach_all(index, &block.always, Section::Always);
    }
}
