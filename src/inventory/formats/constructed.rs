//! The `constructed` plugin: variables and groups derived from the sources before it.

use std::sync::Arc;

use super::Builder;
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::inventory::change::valid_group_name;
use crate::inventory::{GroupId, HostId, VarsFolders, short_name};
use crate::semantics::templating::NATIVE_RESULTS;
use crate::source::Span;
use crate::template::{Plain, Resolver};
use crate::value::{self, Data, Marks, Truth, Unknown, Value};
use crate::yaml::Node;

struct Plugin<'a, 'engine> {
    options: &'a Node,
    builder: &'a mut Builder<'engine>,
    /// With `use_vars_plugins`.
    folders: Option<VarsFolders>,
}

pub(super) fn read(options: &Node, builder: &mut Builder) -> Result<(), Diagnostic> {
    if flag(options, "use_extra_vars") == Some(true) {
        builder.note_unread(Diagnostic::not_simulated(options.span, "`use_extra_vars` is not simulated"));
    }
    let folders = VarsFolders::new(builder.engine.sources().clone(), builder.engine.semantics().clone());
    let hosts: Vec<_> = builder.inventory.hosts().collect();
    let folders = flag(options, "use_vars_plugins").unwrap_or(false).then_some(folders);
    let mut plugin = Plugin { options, builder, folders };
    for host in hosts {
        plugin.compose(host)?;
        let variables = plugin.variables(host);
        plugin.conditional_groups(host, &variables)?;
        for entry in options.get("keyed_groups").and_then(Node::as_sequence).unwrap_or_default() {
            plugin.keyed_groups(entry, host, &variables)?;
        }
    }
    Ok(())
}

impl<'engine> Plugin<'_, 'engine> {
    fn variables(&self, host: HostId) -> Plain<'engine> {
        let inventory = &self.builder.inventory;
        let mut groups = inventory.groups_of(host).to_vec();
        // Groups come under `all` only once every source is read.
        let own = &inventory.host(host).groups;
        let is_in_all = inventory.reach(own.iter().copied(), |group| &group.parents).contains(&groups[0]);
        groups.drain(..usize::from(!is_in_all));
        let mut layers: Vec<_> = match &self.folders {
            Some(folders) => folders.source_layers(inventory, &groups, host),
            None => groups
                .iter()
                .map(|id| inventory.group(*id).vars.clone())
                .chain([inventory.host(host).vars.clone()])
                .collect(),
        };
        let name = &inventory.host(host).name;
        let magic = Value::map([
            ("inventory_hostname", name.into()),
            ("inventory_hostname_short", short_name(name, self.builder.semantics).into()),
            ("group_names", inventory.group_names(host)),
        ]);
        layers.push(Arc::new(Definitions::from_map(&magic, Span::default())));
        Plain::new(self.builder.engine, layers)
    }

    fn compose(&mut self, host: HostId) -> Result<(), Diagnostic> {
        let (variables, mut composed) = (self.variables(host), Definitions::default());
        for (name, expression) in self.options.get("compose").and_then(Node::as_mapping).unwrap_or_default() {
            if let Some(value) = self.tolerate(self.evaluate(expression, &variables), expression, host)? {
                composed.insert(&name.to_value().text(), value, name.span);
            }
        }
        self.builder.set_host_variables(host, &composed);
        Ok(())
    }

    fn conditional_groups(&mut self, host: HostId, variables: &Plain) -> Result<(), Diagnostic> {
        let engine = self.builder.engine;
        for (name, condition) in self.options.get("groups").and_then(Node::as_mapping).unwrap_or_default() {
            let truth = if self.builder.semantics.has(NATIVE_RESULTS) {
                engine.condition(&condition.to_value(), variables)
            } else {
                let value = engine.expression(&condition.to_value().text(), variables);
                value.and_then(|value| engine.finish(value, variables)).map(|value| value.truth())
            };
            match self.tolerate(truth, condition, host)? {
                Some(Truth::True) => self.join(host, &name.to_value(), None, name.span)?,
                Some(Truth::Unknown(unknown)) => self.note_undecided(&unknown, condition.span),
                Some(Truth::False) | None => {}
            }
        }
        Ok(())
    }

    fn keyed_groups(&mut self, entry: &Node, host: HostId, variables: &Plain) -> Result<(), Diagnostic> {
        let invalid = |message| Diagnostic::load_error(entry.span, message);
        let expression = entry.get("key").ok_or_else(|| invalid("an entry of `keyed_groups` needs a `key`"))?;
        let parent = variables.render(&entry.get("parent_group").map(Node::to_value).into());
        let parent = parent.and_then(|parent| self.builder.engine.finish(parent, variables));
        let Some(key) = self.tolerate(self.evaluate(expression, variables), expression, host)? else { return Ok(()) };
        let Some(parent) = self.tolerate(parent, entry, host)? else { return Ok(()) };
        if let Some(unknown) = key.first_unknown().or(parent.first_unknown()) {
            self.note_undecided(unknown, entry.span);
            return Ok(());
        }
        let prefix = text(entry, "prefix").unwrap_or_default();
        let separator = text(entry, "separator").unwrap_or_else(|| "_".into());
        let names =
            key_names(&key, entry, &separator).ok_or_else(|| invalid("a `key` must give text, a list or a mapping"))?;
        if names.is_empty() && self.is_strict() && key.as_list().is_none() && key.as_map().is_none() {
            return Err(invalid("this `key` is empty for a host, and `strict` is on"));
        }
        let leading =
            if prefix.is_empty() && flag(self.options, "leading_separator") == Some(false) { "" } else { &separator };
        let parent = Some(&parent).filter(|parent| parent.truth().is_true() && !parent.is_omit());
        names.iter().try_for_each(|name| {
            let group = Value::from(format!("{prefix}{leading}{name}")).marked(key.deep_marks().spreading());
            self.join(host, &group, parent, entry.span)
        })
    }

    fn join(&mut self, host: HostId, group: &Value, parent: Option<&Value>, span: Span) -> Result<(), Diagnostic> {
        let group = self.group(group, span);
        self.builder.inventory.join(host, group);
        let Some(parent) = parent.map(|name| self.group(name, span)) else { return Ok(()) };
        self.builder.add_child(parent, group, span)
    }

    fn group(&mut self, name: &Value, span: Span) -> GroupId {
        let valid = valid_group_name(&name.text());
        if name.holds(Marks::SECRET) {
            self.builder.inventory.add_secret_group(&valid, span, self.builder.semantics);
        }
        self.builder.add_group(&valid, span)
    }

    /// Before results were native, the expression was rendered as a template, so a number became text.
    fn evaluate(&self, expression: &Node, variables: &Plain) -> value::Result<Value> {
        let (engine, expression) = (self.builder.engine, expression.to_value());
        let value = if self.builder.semantics.has(NATIVE_RESULTS) {
            engine.expression(&expression.text(), variables)?
        } else {
            engine.render(&Value::written(format!("{{{{{}}}}}", expression.text())), variables)?
        };
        Ok(engine.finish(value, variables)?.marked(expression.marks.spreading()))
    }

    /// Unless `strict` is on, an expression that fails is passed over.
    fn tolerate<T>(&self, result: value::Result<T>, node: &Node, host: HostId) -> Result<Option<T>, Diagnostic> {
        match result {
            Err(error) if error.is_limit() => Err(Diagnostic::limit(node.span, error.to_string())),
            Err(error) if self.is_strict() => {
                let name = &self.builder.inventory.host(host).name;
                Err(Diagnostic::load_error(node.span, format!("for {name}, {error}"))
                    .with_help("give it a `default`, or turn `strict` off"))
            }
            result => Ok(result.ok()),
        }
    }

    fn is_strict(&self) -> bool {
        flag(self.options, "strict") == Some(true)
    }

    fn note_undecided(&mut self, unknown: &Unknown, span: Span) {
        let message = format!("this group may lack hosts, because it depends on {}", unknown.cause);
        self.builder.note_unread(Diagnostic::not_simulated(span, message));
    }
}

/// The part of each group's name that follows the prefix.
fn key_names(key: &Value, entry: &Node, separator: &str) -> Option<Vec<String>> {
    let is_empty = |value: &Value| value.is_null() || value.as_str() == Some("");
    let default = |value: &Value| text(entry, "default_value").filter(|_| is_empty(value));
    let name = |value: &Value| default(value).unwrap_or_else(|| value.text().into());
    let pair = |(key, value): (&Value, &Value)| match flag(entry, "trailing_separator") {
        Some(false) if is_empty(value) => key.text().into(),
        _ => format!("{}{separator}{}", key.text(), name(value)),
    };
    match &key.data {
        _ if key.truth().is_false() => Some(Vec::from_iter(default(key))),
        Data::Str(_) => Some(vec![name(key)]),
        Data::List(items) => Some(items.iter().map(name).collect()),
        Data::Map(map) => Some(map.iter().map(pair).collect()),
        _ => None,
    }
}

fn flag(options: &Node, name: &str) -> Option<bool> {
    options.get(name)?.as_scalar()?.as_flag()
}

fn text(options: &Node, name: &str) -> Option<String> {
    options.get(name).filter(|node| !node.is_null()).map(|node| node.to_value().text().into())
}
