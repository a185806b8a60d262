//! What `add_host` and `group_by` do to the inventory, certainly or perhaps.

use std::sync::Arc;

use arcstr::ArcStr;

use super::conditions::identified;
use super::effects::Landing;
use super::runner::Runner;
use crate::definition::Definitions;
use crate::inventory::HostId;
use crate::semantics::running::CHANGED_HOSTS_JOIN_THE_PLAY;
use crate::source::Span;
use crate::value::{HOLE, Marks, Truth, Unknown, Value};
use crate::vars::{Guard, Membership};

impl Runner<'_> {
    pub fn add_host(&mut self, name: &Value, groups: &[Value], variables: &Value, landing: &Landing) {
        let (span, semantics) = (landing.step.task.span, self.semantics());
        let doubt = Guard::CERTAIN.implies(landing.guard);
        let Some(name) = name.as_str() else {
            let doubt =
                name.first_unknown().cloned().unwrap_or_else(|| Arc::new(Unknown::unmodelled("a host without a name")));
            // It may be any host of the inventory, or a new one.
            let hosts: Vec<_> = self.trace.inventory.hosts().map(Some).chain([None]).collect();
            return hosts
                .into_iter()
                .for_each(|host| groups.iter().for_each(|group| self.may_join(host, group, &doubt, span)));
        };
        groups.iter().for_each(|group| self.keep_secret(group, span));
        let mut definitions = Definitions::from_map(&variables.of_host(landing.source.0), span);
        let mut certain = Vec::new();
        if let Truth::Unknown(doubt) = &doubt {
            let maybe = doubt.vague_or_undefined();
            definitions.names.values_mut().for_each(|definition| definition.value = maybe.clone().into());
        } else {
            certain.extend(groups.iter().filter_map(Value::as_str).map(String::from));
        }
        let is_new = self.trace.inventory.find_host(name).is_none();
        let changed = self.trace.inventory.add_host(name, &certain, definitions, span, semantics);
        // Ansible counts the host among those of the play, though it takes no task there.
        if let Some(host) =
            self.trace.inventory.find_host(name).filter(|_| is_new || changed && self.has(CHANGED_HOSTS_JOIN_THE_PLAY))
            && !self.play.hosts.contains(&host)
        {
            self.play.hosts.push(host);
            self.play.scopes.hosts_changed();
        }
        self.inventory_changed();
        for group in groups {
            if let Some(doubt) = landing.guard.conditions().next().or(group.as_unknown()) {
                self.may_join(self.trace.inventory.find_host(name), group, doubt, span);
            }
        }
    }

    pub fn group_by(&mut self, group: &Value, parents: &[ArcStr], landing: &Landing) {
        let (span, semantics) = (landing.step.task.span, self.semantics());
        self.keep_secret(group, span);
        match group.as_unknown().or(landing.guard.conditions().next()) {
            Some(doubt) => {
                self.may_join(Some(landing.host), group, doubt, span);
                for parent in parents.iter().filter(|parent| *parent != "all") {
                    self.may_join(Some(landing.host), &parent.into(), doubt, span);
                }
            }
            None => {
                let parents: Vec<String> = parents.iter().map(ToString::to_string).collect();
                if self.trace.inventory.add_to_group(landing.host, &group.text(), &parents, span, semantics) {
                    self.inventory_changed();
                }
            }
        }
    }

    fn keep_secret(&mut self, group: &Value, span: Span) {
        if let Some(name) = group.as_str().filter(|_| group.holds(Marks::SECRET)) {
            let semantics = self.semantics();
            self.trace.inventory.add_secret_group(name, span, semantics);
        }
    }

    fn may_join(&mut self, host: Option<HostId>, group: &Value, doubt: &Arc<Unknown>, span: Span) {
        let choices = group.as_unknown().map(|unknown| &unknown.choices[..]).filter(|choices| !choices.is_empty());
        for group in choices.unwrap_or(std::slice::from_ref(group)).iter().map(|group| ArcStr::from(group.text())) {
            let inventory = &self.trace.inventory;
            let is_member = host
                .zip(inventory.find_group(&group))
                .is_some_and(|(host, group)| inventory.groups_of(host).contains(&group));
            if is_member {
                continue;
            }
            if !group.contains(HOLE) {
                let semantics = self.semantics();
                self.trace.inventory.add_group(&group, span, semantics);
            }
            let condition = identified(&Arc::new(doubt.vague()), ("member", self.time, host, &group));
            self.memberships.push(Membership { host, group, condition });
            self.inventory_changed();
        }
    }

    fn inventory_changed(&mut self) {
        self.world = None;
        self.hosts.grow(self.trace.inventory.host_count());
    }
}
