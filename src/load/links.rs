//! The edges of the DAG that run across its nesting: who notifies whom, and who reads what another task set.

use std::sync::LazyLock;

use itertools::Itertools;
use petgraph::graph::NodeIndex;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::graph::{Edge, Element, Graph};
use crate::playbook::{Field, Keyword, Keywords, Task};
use crate::value::{Data, Marks, Name, Value};

type Link = (NodeIndex, NodeIndex, Edge);

impl Graph {
    /// Adds the `Notifies` and `Defines` edges, once the includes are in.
    pub fn link(&mut self) {
        let mut links: Vec<Link> = self.plays.iter().flat_map(|play| self.notifications(*play)).collect();
        links.extend(self.data_flow());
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
            for name in notify.value.as_list().map_or(std::slice::from_ref(&notify.value), |names| names) {
                let name = name.text();
                let name = if named.contains_key(&*name) { &name } else { name.rsplit(" : ").next().unwrap_or(&name) };
                let handlers = named.get(name).into_iter().chain(listeners.get(name).into_iter().flatten());
                links.extend(handlers.map(|handler| (index, *handler, Edge::Notifies)));
            }
        }
        links
    }

    /// Joins each read to the last task before it that sets the name.
    fn data_flow(&self) -> Vec<Link> {
        let mut setters: FxHashMap<String, NodeIndex> = FxHashMap::default();
        let mut links = Vec::new();
        for index in self.plays.iter().flat_map(|play| self.descendants(*play)) {
            for name in self.names_read(index) {
                links.extend(setters.get(&name).map(|setter| (*setter, index, Edge::Defines(Name::new(&name)))));
            }
            setters
                .extend(self.dag[index].task().into_iter().flat_map(|task| names_set(task)).map(|name| (name, index)));
        }
        links
    }

    fn names_read(&self, index: NodeIndex) -> Vec<String> {
        let keywords = self.keywords(index);
        let mut names = Vec::new();
        let mut conditions: Vec<&Field> = keywords.when.iter().collect();
        let mut templates: Vec<&Value> = keywords.single.iter().map(|(_, field)| &field.value).collect();
        templates.extend(keywords.vars.iter().flat_map(|vars| vars.names.values()).map(|variable| &variable.value));
        if let Some(task) = self.dag[index].task() {
            let fields =
                task.repeat.iter().map(|repeat| &repeat.source).chain([&task.args]).chain(&task.templated_args);
            templates.extend(fields.map(|field| &field.value));
            conditions.extend([&task.changed_when, &task.failed_when, &task.until].into_iter().flatten());
            if task.module == "assert" || task.module == "debug" {
                let expressions = task.args.value.get("that").or_else(|| task.args.value.get("var"));
                expressions.inspect(|expressions| each_text(expressions, &mut |text| names.extend(names_in(text))));
            }
            // What a task reads of its own result is no edge from an earlier namesake.
            conditions.retain(|condition| {
                task.register.is_none() || keywords.when.iter().any(|when| when.span == condition.span)
            });
        }
        conditions.iter().for_each(|condition| each_text(&condition.value, &mut |text| names.extend(names_in(text))));
        for template in templates.into_iter().filter(|value| value.holds(Marks::TEMPLATE)) {
            each_text(template, &mut |text| names.extend(expressions_in(text).flat_map(names_in)));
        }
        names
    }
}

fn names_set(task: &Task) -> Vec<String> {
    let registered = task.register.iter().map(|(name, _)| name).chain(task.projections.iter().map(|(name, _)| name));
    let given: Vec<Value> = match task.module.as_str() {
        "set_fact" => task.args.value.as_map().into_iter().flat_map(|args| args.keys().cloned()).collect(),
        "include_vars" => task.args.value.get("name").into_iter().collect(),
        _ => Vec::new(),
    };
    registered.map(Name::to_string).chain(given.iter().map(Value::shown_text)).collect()
}

fn each_text(value: &Value, visit: &mut dyn FnMut(&str)) {
    match &value.data {
        Data::Str(text) => visit(text),
        Data::List(items) => items.iter().for_each(|item| each_text(item, visit)),
        Data::Map(entries) => entries.values().for_each(|item| each_text(item, visit)),
        _ => {}
    }
}

fn expressions_in(template: &str) -> impl Iterator<Item = &str> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}|\{%.*?%\}").expect("a valid pattern"));
    TAG.find_iter(template).map(|tag| tag.as_str())
}

/// The words of an expression that are no attribute, filter or part of a string.
fn names_in(expression: &str) -> impl Iterator<Item = String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'[^']*'|"[^"]*"|([.|] *)?[A-Za-z0-9_]+"#).expect("a valid pattern"));
    WORD.find_iter(expression)
        .map(|word| word.as_str())
        .filter(|word| !word.starts_with(['\'', '"', '.', '|']))
        .map(Into::into)
}
