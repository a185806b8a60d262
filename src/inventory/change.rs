//! Growing an inventory, while it loads and through `add_host` and `group_by`.

use std::collections::VecDeque;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Group, GroupId, Host, HostId, Inventory, is_localhost};
use crate::definition::{Definition, Definitions};
use crate::semantics::Semantics;
use crate::semantics::inventory::GROUP_PRIORITY;
use crate::source::Span;
use crate::value::{CauseKind, Kind, Name, Unknown, Value, fingerprint_of};

/// A group would become its own ancestor.
pub(super) struct Cycle;

/// Only the implicit localhost.
impl Default for Inventory {
    fn default() -> Self {
        let mut inventory = Self::blank();
        inventory.supply_localhost();
        inventory
    }
}

impl Inventory {
    /// What the `add_host` module does. Says whether anything changed.
    pub fn add_host(
        &mut self,
        name: &str,
        groups: &[String],
        vars: Definitions,
        origin: Span,
        semantics: &Semantics,
    ) -> bool {
        let mut changed = !self.host_ids.contains_key(name);
        let host = self.ensure_host(name, origin);
        if changed {
            self.record_source(host, Value::NULL, Value::NULL);
            self.join(host, GroupId::ALL);
        }
        for (name, definition) in vars.names {
            changed |= self.set_host_variable(host, name, definition, semantics);
        }
        for name in groups {
            let group = self.ensure_group(name, origin, semantics);
            changed |= self.join(host, group);
            self.adopt(group);
        }
        self.settle_ungrouped(host);
        changed
    }

    /// What the `group_by` module does. Says whether anything changed.
    pub fn add_to_group(
        &mut self,
        host: HostId,
        group: &str,
        parents: &[String],
        origin: Span,
        semantics: &Semantics,
    ) -> bool {
        let group = self.ensure_group(group, origin, semantics);
        let mut changed = false;
        for name in parents {
            let parent = self.ensure_group(name, origin, semantics);
            changed |= self.link(parent, group).unwrap_or(false);
            self.adopt(parent);
        }
        self.adopt(group);
        changed |= !self.groups_of(host).contains(&group) && self.join(host, group);
        self.settle_ungrouped(host);
        changed
    }

    /// Makes sure that a group exists, if only as an empty one.
    pub fn add_group(&mut self, name: &str, origin: Span, semantics: &Semantics) {
        let group = self.ensure_group(name, origin, semantics);
        self.adopt(group);
    }

    /// The implicit localhost keeps the name by which a pattern first asks for it. Says whether this is that time.
    pub fn name_localhost(&mut self, terms: &[String], origin: Span) -> bool {
        let unnamed = self.localhost.filter(|id| self.host(*id).implicit && self.host(*id).origin.is_nowhere());
        let Some((id, name)) = unnamed.zip(terms.iter().find(|term| is_localhost(term))) else { return false };
        let host = self.host_mut(id);
        (host.name, host.origin) = (name.into(), origin);
        true
    }

    /// Makes a group whose name stays out of reports, unless it exists already.
    pub fn add_secret_group(&mut self, name: &str, origin: Span, semantics: &Semantics) {
        let count = self.groups().len();
        let group = self.ensure_group(name, origin, semantics);
        self.group_mut(group).is_secret |= group.index() == count;
    }

    pub(super) fn blank() -> Self {
        let mut inventory = Self {
            hosts: Arc::default(),
            groups: Arc::default(),
            host_ids: Arc::default(),
            group_ids: Arc::default(),
            localhost: None,
            folders: Arc::default(),
            partial: false,
            groups_value: Arc::default(),
        };
        for name in ["all", "ungrouped"] {
            let group = inventory.push_group(name.into(), Span::default());
            inventory.adopt(group);
        }
        inventory
    }

    pub(super) fn supply_localhost(&mut self) {
        if self.localhost.is_some() {
            return;
        }
        let interpreter = Unknown::new(CauseKind::Runtime, "ansible_playbook_python").of_kind(Kind::Str);
        let interpreter = Unknown { id: fingerprint_of(&interpreter.cause), truth: Some(true), ..interpreter };
        let mut vars = Definitions::default();
        vars.insert("ansible_python_interpreter", interpreter.into(), Span::default());
        vars.insert("ansible_connection", "local".into(), Span::default());
        let host = Host { name: "localhost".into(), implicit: true, vars: Arc::new(vars), ..Host::default() };
        self.localhost = Some(self.push_host(host));
    }

    pub(super) fn ensure_host(&mut self, name: &str, origin: Span) -> HostId {
        if let Some(id) = self.host_ids.get(name) {
            return *id;
        }
        let host = Host { name: name.into(), origin, ..Host::default() };
        // Ansible keeps facts by name, so a host that takes the implicit localhost's name takes its id too.
        let id = match self.localhost.filter(|id| self.host(*id).name == name) {
            Some(id) => {
                *self.host_mut(id) = Host { groups: self.host(id).groups.clone(), ..host };
                id
            }
            None => self.push_host(host),
        };
        let name = self.host(id).name.clone();
        self.localhost = self.localhost.or(is_localhost(&name).then_some(id));
        Arc::make_mut(&mut self.host_ids).insert(name, id);
        id
    }

    pub(super) fn record_source(&mut self, host: HostId, file: Value, folder: Value) {
        let Host { vars, origin, .. } = self.host_mut(host);
        let vars = Arc::make_mut(vars);
        vars.insert("inventory_file", file, *origin);
        vars.insert("inventory_dir", folder, *origin);
    }

    pub(super) fn ensure_group(&mut self, name: &str, origin: Span, semantics: &Semantics) -> GroupId {
        let name = group_name(name, semantics);
        self.find_group(&name).unwrap_or_else(|| self.push_group(name, origin))
    }

    pub(super) fn set_host_variable(
        &mut self,
        host: HostId,
        name: Name,
        new: Definition,
        semantics: &Semantics,
    ) -> bool {
        set(&mut self.host_mut(host).vars, name, new, semantics)
    }

    pub(super) fn set_group_variable(&mut self, group: GroupId, name: Name, new: Definition, semantics: &Semantics) {
        let group = self.group_mut(group);
        if name.as_str() == "ansible_group_priority" && semantics.has(GROUP_PRIORITY) {
            let number = new.value.as_float().map(|number| number as i64);
            group.priority = number.or_else(|| new.value.text().trim().parse().ok()).unwrap_or(group.priority);
        } else {
            set(&mut group.vars, name, new, semantics);
        }
    }

    pub(super) fn join(&mut self, host: HostId, group: GroupId) -> bool {
        let is_new = !self.host(host).groups.contains(&group);
        if is_new {
            self.host_mut(host).groups.push(group);
            self.group_mut(group).joined.push(host);
            self.forget_members(group);
        }
        is_new
    }

    /// Makes one group a child of another. Says whether it was not one before.
    pub(super) fn link(&mut self, parent: GroupId, child: GroupId) -> Result<bool, Cycle> {
        if self.group(child).parents.contains(&parent) {
            return Ok(false);
        }
        if child == GroupId::ALL || self.reach([parent], |group| &group.parents).contains(&child) {
            return Err(Cycle);
        }
        self.group_mut(parent).children.push(child);
        self.group_mut(child).parents.push(parent);
        let mut pending = VecDeque::from([(child, self.group(parent).depth + 1)]);
        while let Some((id, depth)) = pending.pop_front() {
            if self.group(id).depth < depth {
                self.group_mut(id).depth = depth;
                pending.extend(self.group(id).children.iter().map(|child| (*child, depth + 1)));
            }
        }
        self.forget_members(parent);
        Ok(true)
    }

    /// Puts a group that has no parent under `all`.
    pub(super) fn adopt(&mut self, group: GroupId) {
        if self.group(group).parents.is_empty() {
            _ = self.link(GroupId::ALL, group);
        }
    }

    /// A host is in `ungrouped` exactly when it is in no other group but `all`.
    pub(super) fn settle_ungrouped(&mut self, id: HostId) {
        let host = self.host(id);
        let is_grouped = host.groups.iter().any(|group| ![GroupId::ALL, GroupId::UNGROUPED].contains(group));
        if is_grouped && host.groups.contains(&GroupId::UNGROUPED) {
            self.host_mut(id).groups.retain(|group| *group != GroupId::UNGROUPED);
            self.forget_members(GroupId::UNGROUPED);
        } else if !is_grouped && !host.implicit {
            self.join(id, GroupId::UNGROUPED);
        }
    }

    fn forget_members(&mut self, group: GroupId) {
        for id in self.reach([group], |group| &group.parents) {
            let group = self.group_mut(id);
            group.members.take();
            group.member_names.take();
        }
        self.groups_value = Arc::default();
    }

    fn push_host(&mut self, host: Host) -> HostId {
        Arc::make_mut(&mut self.hosts).push(Arc::new(host));
        HostId(self.hosts.len() as u32 - 1)
    }

    fn push_group(&mut self, name: ArcStr, origin: Span) -> GroupId {
        let id = GroupId(self.groups.len() as u32);
        Arc::make_mut(&mut self.group_ids).insert(name.clone(), id);
        Arc::make_mut(&mut self.groups).push(Arc::new(Group { name, origin, priority: 1, ..Group::default() }));
        self.groups_value = Arc::default();
        id
    }

    fn host_mut(&mut self, id: HostId) -> &mut Host {
        Arc::make_mut(&mut Arc::make_mut(&mut self.hosts)[id.index()])
    }

    fn group_mut(&mut self, id: GroupId) -> &mut Group {
        Arc::make_mut(&mut Arc::make_mut(&mut self.groups)[id.index()])
    }
}

/// The name as the configuration has Ansible spell it.
pub(super) fn group_name(name: &str, semantics: &Semantics) -> ArcStr {
    if semantics.config.force_valid_group_names { valid_group_name(name).into() } else { name.into() }
}

/// With `_` for each character that a variable's name may not have there.
pub(super) fn valid_group_name(name: &str) -> String {
    let fits =
        |position, character: char| if position == 0 { character.is_alphabetic() } else { character.is_alphanumeric() };
    name.char_indices().map(|(position, character)| if fits(position, character) { character } else { '_' }).collect()
}

fn set(vars: &mut Arc<Definitions>, name: Name, mut new: Definition, semantics: &Semantics) -> bool {
    let old = vars.names.get(&name);
    if let Some(old) = old.filter(|_| semantics.config.merge_hashes) {
        new.value = old.value.merged(&new.value);
    }
    let changed = old.is_none_or(|old| old.value != new.value);
    Arc::make_mut(vars).names.insert(name, new);
    changed
}
