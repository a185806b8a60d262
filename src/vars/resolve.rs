//! What templates see of a view.

use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;
use itertools::Itertools;

use super::View;
use super::magic::NAMES;
use crate::scenario::matches;
use crate::semantics::running::HOSTVARS_LIST_LOCALHOST;
use crate::template::{Arguments, Context, PluginKind, Resolver};
use crate::value::{Name, Result, Undefined, Unknown, Value};

impl View<'_> {
    /// Every variable's name, from the lowest layer up.
    pub fn names(&self) -> Vec<Name> {
        self.names_from("")
    }

    fn names_from(&self, prefix: &str) -> Vec<Name> {
        self.do_not_remember();
        let inventory = self.layers.into_iter().flat_map(|layers| layers.class.layers.iter().chain(&layers.own));
        let layers = self.shared.layers.iter().map(|layer| &layer.definitions);
        let layers = layers.chain(inventory.chain(self.vars_files).map(|layer| &layer.definitions));
        let facts = self.facts.into_iter().flat_map(|facts| facts.names()).map(Name::new);
        let locals: Vec<Name> = self.locals.borrow().iter().map(|(name, _)| *name).collect();
        let is_listed = |name: &Name| name.as_str().starts_with(prefix) && !name.is_hidden();
        let written = self.store.written_names();
        let others = facts.chain(written.iter().copied()).chain(NAMES.of_host()).chain(locals).filter(is_listed);
        let in_layers = layers.flat_map(|definitions| definitions.names.keys().copied()).filter(is_listed);
        in_layers.chain(others.filter(|name| self.bindings(*name).next().is_some())).unique().collect()
    }

    /// Whether a scenario's pattern names this host or one of its groups.
    pub fn is_selected_by(&self, pattern: &str) -> bool {
        let in_group = || {
            let groups = self.get(NAMES.group_names).unwrap_or_default();
            groups.as_list().is_some_and(|groups| groups.iter().any(|group| matches(pattern, &group.text())))
        };
        matches(pattern, "all") || in_group() || matches(pattern, &self.own_name())
    }

    /// The items of `with_<lookup>` in a task of this module.
    pub fn loop_items(&self, lookup: &str, terms: &Value, module: &ArcStr) -> Result<Value> {
        self.in_module(module, || self.engine().lookup(lookup, terms, self))
    }

    /// Evaluates for a task of this module, whose name matters only if it sends `first_found` to another folder.
    pub fn in_module<T>(&self, module: &ArcStr, evaluate: impl FnOnce() -> T) -> T {
        match crate::template::lookups::folder_of(module) {
            "files" => evaluate(),
            _ => self.with_locals(&[(NAMES.module, module.into())], evaluate),
        }
    }

    /// Runs `read` on `hostvars[host]`, whose reads are covered by this view's time.
    fn abroad<T>(&self, host: &str, read: impl FnOnce(&View) -> T) -> Option<T> {
        self.record(|reads| reads.time = Some(self.time));
        let cycles = self.reader.cycles.get();
        let result = read(&self.foreign(self.scope.world.inventory.find_host(host)?));
        if self.reader.cycles.get() > cycles {
            self.do_not_remember();
        }
        Some(result)
    }
}

impl Resolver for View<'_> {
    fn variable(&self, host: Option<&str>, name: Name, keys: &[Value]) -> Result<(Value, usize)> {
        let Some(host) = host else { return self.get_within(name, keys) };
        self.record(|reads| reads.count());
        let missing = || Ok((Undefined::variable(name.as_str()).into(), 0));
        let read = |view: &View| -> Result<_> {
            let (value, taken) = view.get_within(name, keys)?;
            Ok((value.of_host(view.host.map_or(0, |host| host.0)), taken))
        };
        let (value, taken) = self.abroad(host, read).unwrap_or_else(missing)?;
        Ok(match value.as_undefined().filter(|undefined| undefined.host.is_none()) {
            Some(undefined) => (Undefined { host: Some(host.into()), ..(**undefined).clone() }.into(), taken),
            None => (value, taken),
        })
    }

    fn written(&self, name: Name) -> Option<Value> {
        if let [(binding, None)] = &self.read_sources(name)[..] { Some(Value::clone(&binding.value)) } else { None }
    }

    fn holds_template(&self, name: Name) -> bool {
        View::holds_template(self, name)
    }

    fn variable_names(&self, host: Option<&str>, prefix: &str) -> (Vec<Name>, Option<Arc<Unknown>>) {
        let list = |view: &View| {
            (view.names_from(prefix), view.opaque().or(view.facts.and_then(|facts| facts.rest())).cloned())
        };
        match host {
            Some(host) => {
                let (names, hidden) = self.abroad(host, list).unwrap_or_default();
                (names, hidden.map(|hidden| Arc::new(hidden.vague())))
            }
            None => list(self),
        }
    }

    fn hosts(&self) -> Value {
        let groups = self.get(Name::new("groups")).unwrap_or_default();
        let (hosts, inventory) = (groups.get("all").unwrap_or_default(), &self.scope.world.inventory);
        let implicit = inventory.find_host("localhost").filter(|host| inventory.host(*host).implicit);
        match hosts.as_list().filter(|_| implicit.is_some() && self.semantics().has(HOSTVARS_LIST_LOCALHOST)) {
            Some(hosts) => Value::list(hosts.iter().cloned().chain(["localhost".into()])),
            None => hosts,
        }
    }

    fn has_host(&self, host: &str) -> bool {
        self.abroad(host, |_| ()).is_some()
    }

    fn render(&self, value: &Value) -> Result<Value> {
        View::render(self, value)
    }

    fn controller_may_have_changed(&self) -> bool {
        View::controller_may_have_changed(self)
    }

    fn with_variables(
        &self,
        variables: &[(Name, Value)],
        evaluate: &mut dyn FnMut() -> Result<Value>,
    ) -> Result<Value> {
        self.with_locals(variables, evaluate)
    }

    fn search_path(&self) -> Arc<[PathBuf]> {
        self.record(|reads| reads.search_path = Some(self.scope.search_path_fingerprint()));
        self.scope.search_path.clone()
    }

    fn module(&self) -> Option<ArcStr> {
        Some(self.get(NAMES.module).ok()?.as_str()?.into())
    }

    fn matching_hosts(&self, pattern: &str) -> Option<Value> {
        self.record(|reads| reads.time = Some(self.time));
        let world = &self.scope.world;
        let hosts =
            world.inventory.select(pattern, self.semantics()).ok().filter(|_| world.memberships.is_empty())?.hosts;
        Some(Value::list(hosts.iter().map(|host| &world.inventory.host(*host).name)))
    }

    fn assumed(&self, unknown: &Unknown) -> Option<bool> {
        self.guard().assumes(unknown)
    }

    fn replaces_builtin(&self, kind: PluginKind, name: &str) -> bool {
        self.reader.plugins.is_some_and(|plugins| plugins.replaces_builtin(kind, name))
    }

    fn has_plugin(&self, kind: PluginKind, name: &ArcStr) -> bool {
        let Some(plugins) = self.reader.plugins else { return name.contains('.') };
        plugins.has(kind, name) && !(self.reader.stubs.complete && plugins.lacks_collection(name))
    }

    fn call_plugin(
        &self,
        kind: PluginKind,
        name: &ArcStr,
        context: &dyn Context,
        arguments: &Arguments,
    ) -> Option<Result<Value>> {
        self.reader.plugins?.call(kind, name, context, arguments)
    }

    fn stubbed_lookup(&self, lookup: &str, term: &Value) -> Option<Value> {
        let stubs = self.reader.stubs;
        let stub = stubs.lookups.iter().find(|stub| {
            stub.lookup == lookup && stub.term.as_ref().is_none_or(|pattern| matches(pattern, &term.text()))
        });
        stub.inspect(|stub| self.note_stub(stub.span));
        let variable = || stubs.environment.get(term).filter(|_| lookup == "env").cloned();
        let empty = || {
            (stubs.complete && matches!(lookup, "env" | "pipe" | "lines" | "url"))
                .then(|| Value::from((lookup != "env").then_some("")))
        };
        stub.map(|stub| stub.result.clone()).or_else(variable).or_else(empty)
    }
}
