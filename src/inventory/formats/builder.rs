//! What every format does to an inventory, with the checks that go with it.

use std::path::Path;

use crate::definition::{Definition, Definitions};
use crate::diagnostic::Diagnostic;
use crate::inventory::address::{expand_ranges, parse_ranged_address};
use crate::inventory::{GroupId, HostId, Inventory};
use crate::semantics::inventory::ANSIBLE_PORT;
use crate::semantics::{Limit, Semantics};
use crate::source::{Sources, Span};
use crate::template::Engine;
use crate::value::{Name, Value};

pub struct Builder<'a> {
    pub engine: &'a Engine,
    pub sources: &'a Sources,
    pub semantics: &'a Semantics,
    /// The sources as `-i` names them.
    pub given: &'a [String],
    pub inventory: Inventory,
    pub diagnostics: Vec<Diagnostic>,
    /// `inventory_file` and `inventory_dir` of the hosts that the current source adds.
    source: (Value, Value),
}

impl<'a> Builder<'a> {
    pub fn new(given: &'a [String], engine: &'a Engine) -> Self {
        Self {
            given,
            engine,
            sources: engine.sources(),
            semantics: engine.semantics(),
            inventory: Inventory::blank(),
            diagnostics: Vec::new(),
            source: Default::default(),
        }
    }

    pub fn start_source(&mut self, source: Value, folder: Option<&Path>) {
        self.source = (source, folder.into());
    }

    /// Says that Ansible would find more than playsim did.
    pub fn note_unread(&mut self, note: Diagnostic) {
        self.inventory.partial = true;
        if !self.diagnostics.contains(&note) {
            self.diagnostics.push(note);
        }
    }

    pub fn add_group(&mut self, name: &str, origin: Span) -> GroupId {
        self.inventory.ensure_group(name, origin, self.semantics)
    }

    pub fn add_child(&mut self, parent: GroupId, child: GroupId, span: Span) -> Result<(), Diagnostic> {
        self.inventory.link(parent, child).map_err(|_| {
            let [child, parent] = [child, parent].map(|id| self.inventory.group(id).name.clone());
            Diagnostic::load_error(span, format!("as a child of `{parent}`, the group `{child}` would contain itself"))
                .with_help("remove one of the `children` entries that form the loop")
        })?;
        self.check(Limit::Nesting, self.inventory.group(child).depth as usize, span)
    }

    /// A port counts only where the host is first named.
    pub fn add_host(
        &mut self,
        name: &str,
        port: Option<i64>,
        group: GroupId,
        origin: Span,
    ) -> Result<HostId, Diagnostic> {
        if name.is_empty() {
            return Err(Diagnostic::load_error(origin, "a host's name is empty"));
        }
        let count = self.inventory.host_count();
        let host = self.inventory.ensure_host(name, origin);
        if host.index() == count {
            if let Some(port) = port.filter(|port| *port != 0) {
                let name =
                    Name::new(if self.semantics.has(ANSIBLE_PORT) { "ansible_port" } else { "ansible_ssh_port" });
                self.inventory.set_host_variable(host, name, Definition { value: port.into(), origin }, self.semantics);
            }
            self.inventory.record_source(host, self.source.0.clone(), self.source.1.clone());
        }
        self.inventory.join(host, group);
        self.check(Limit::Hosts, self.inventory.host_count(), origin).map(|()| host)
    }

    /// Adds each host that a name with ranges and a port stands for.
    pub fn add_hosts(
        &mut self,
        written: &str,
        vars: &Definitions,
        group: GroupId,
        origin: Span,
    ) -> Result<(), Diagnostic> {
        let (ranged, port) = parse_ranged_address(written).unwrap_or((written, None));
        let names = expand_ranges(ranged, self.semantics.limits.get(Limit::Hosts))
            .map_err(|problem| Diagnostic::load_error(origin, problem).with_help("write a range as in `web[01:20]`"))?;
        self.check(Limit::Hosts, names.len(), origin)?;
        for name in names {
            let host = self.add_host(&name, port, group, origin)?;
            self.set_host_variables(host, vars);
        }
        Ok(())
    }

    /// Ansible looks the owner up by name, so a group that is named like the host gets them instead.
    pub fn set_host_variables(&mut self, host: HostId, vars: &Definitions) {
        if let Some(namesake) = self.inventory.find_group(&self.inventory.host(host).name) {
            return self.set_group_variables(namesake, vars);
        }
        for (name, definition) in &vars.names {
            self.inventory.set_host_variable(host, *name, definition.clone(), self.semantics);
        }
    }

    pub fn set_group_variables(&mut self, group: GroupId, vars: &Definitions) {
        for (name, definition) in &vars.names {
            self.inventory.set_group_variable(group, *name, definition.clone(), self.semantics);
        }
    }

    fn check(&self, limit: Limit, amount: usize, span: Span) -> Result<(), Diagnostic> {
        self.semantics.limits.check(limit, amount).map_err(|message| Diagnostic::limit(span, message))
    }
}
