//! The edges of the DAG that run across its nesting: who notifies whom, and who reads what another task set.

use itertools::Itertools;
use petgraph::graph::NodeIndex;

use rustc_hash::FxHashMap;

use super::graph::{Edge, Element, Graph};
use crate::playbook::{Keyword, Keywords, Task};
use crate::template::Engine;
use crate::value::{Data, Name, Value};

type Link = (NodeIndex, NodeIndex, Edge);

impl Graph {
    /// Adds the `Notifies` and `Defines` edges, once the includes are in.
    pub fn link(&mut self, engine: &Engine) {
        let mut links: Vec<Link> = self.plays.iter().flat_map(|play| self.notifications(*play)).collect();
        links.extend(self.data_flow(engine));
        for (from, to, edge) in links.into_iter().filter(|(from, to, _)| from != to).unique() {
            self.dag.add_edge(from, to, edge);
        }
    }

    fn keywords(&self, index: NodeIndex) -> &Keywords {
        match &self.dag[index].element {
            Element::Play(play) => &play.keywords,
            Element::Block(block) => &block.keywords,
            Element::Task(task) => &task.keywords,
        }
    }

    fn tasks(&self, play: NodeIndex) -> impl Iterator<Item = (NodeIndex, &Task)> {
        self.descendants(play).filter_map(|index| Some((index, &**self.dag[index].task()?)))
    }

    fn notifications(&self, play: NodeIndex) -> Vec<Link> {
        let (mut named, mut listeners) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (index, handler) in self.tasks(play).filter(|(index, _)| self.is_handler(*index)) {
            named.extend(handler.name.as_ref().map(|name| (name.value.text().into_owned(), index)));
            for topic in &handler.listen {
                listeners.entry(topic.value.text().into_owned()).or_default().push(index);
            }
        }
        let mut links = Vec::new();
        for (index, _) in self.tasks(play) {
            let Some(notify) = self.ancestors(index).find_map(|outer| self.keywords(outer).get(Keyword::Notify)) else {
                continue;
            };
            for name in notify.value.one_or_many() {
                let name = name.text();
                let name = if named.contains_key(&*name) { &name } else { name.rsplit(" : ").next().unwrap_or(&name) };
                let handlers = named.get(name).into_iter().chain(listeners.get(name).into_iter().flatten());
                links.extend(handlers.map(|handler| (index, *handler, Edge::Notifies)));
            }
        }
        links
    }

    /// Joins each read to the last task before it that sets the name.
    fn data_flow(&self, engine: &Engine) -> Vec<Link> {
        let mut setters = FxHashMap::default();
        let mut links = Vec::new();
        for index in self.plays.iter().flat_map(|play| self.descendants(*play)) {
            let task = self.dag[index].task();
            for name in names_read(self.keywords(index), task.map(|task| &**task), engine) {
                links.extend(setters.get(&name).map(|setter| (*setter, index, Edge::Defines(name))));
            }
            setters.extend(task.into_iter().flat_map(|task| task.names_set()).map(|name| (name, index)));
        }
        links
    }
}

fn names_read(keywords: &Keywords, task: Option<&Task>, engine: &Engine) -> Vec<Name> {
    let in_template = |value: &Value| texts(value).iter().flat_map(|text| engine.names(text, false)).collect_vec();
    let in_condition = |value: &Value| texts(value).iter().flat_map(|text| engine.names(text, true)).collect_vec();
    let variables = keywords.vars.iter().flat_map(|vars| vars.names.values()).map(|variable| &variable.value);
    let templates = keywords.single.iter().map(|(_, field)| &field.value).chain(variables);
    let mut names = templates.flat_map(in_template).collect_vec();
    names.extend(keywords.when.iter().flat_map(|condition| in_condition(&condition.value)));
    let Some(task) = task else { return names };
    let fields = task.repeat.iter().map(|repeat| &repeat.source).chain([&task.args]).chain(&task.templated_args);
    names.extend(fields.flat_map(|field| in_template(&field.value)));
    let expressions = match task.module.as_str() {
        "assert" => task.args.value.get("that"),
        "debug" => task.args.value.get("var"),
        _ => None,
    };
    names.extend(expressions.iter().flat_map(in_condition));
    // These see the task's own result, and not an earlier one of that name.
    let afterwards = [&task.changed_when, &task.failed_when, &task.until].into_iter().flatten();
    let own = task.register.map(|(name, _)| name);
    names.extend(afterwards.flat_map(|condition| in_condition(&condition.value)).filter(|name| Some(*name) != own));
    names
}

fn texts(value: &Value) -> Vec<&Value> {
    match &value.data {
        Data::Str(_) => vec![value],
        Data::List(items) => items.iter().flat_map(texts).collect(),
        Data::Map(entries) => entries.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
