//! The variables that the user gives: the inventory's, and extra vars.

use std::sync::Arc;

use itertools::Itertools;

use super::Evidence;
use crate::definition::{Layer, Level};
use crate::inventory::GroupId;
use crate::source::Span;
use crate::value::Name;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Supplied {
    pub name: Name,
    pub origin: Span,
    pub level: Level,
}

impl Supplied {
    pub fn all_in<'l>(layers: impl IntoIterator<Item = &'l Layer>) -> Vec<Self> {
        let layers = layers.into_iter().unique_by(|layer| Arc::as_ptr(&layer.definitions));
        let each = |Layer { level, definitions }: &'l Layer| {
            definitions.names.iter().map(|(name, it)| Self { name: *name, origin: it.origin, level: *level })
        };
        layers.flat_map(each).collect()
    }
}

impl Evidence<'_> {
    /// Those that apply to some host, and that nothing reads.
    pub fn unread_inputs(&self) -> &[Supplied] {
        self.inputs.get_or_init(|| {
            let (inventory, folders) = (&self.trace.inventory, &self.trace.store.folders);
            let extra = self.run.options.extra_vars.iter().cloned();
            let mut layers = extra.map(|definitions| Layer { level: Level::ExtraVars, definitions }).collect_vec();
            let groups =
                inventory.groups().filter(|id| *id == GroupId::ALL || !inventory.members(*id).is_empty()).collect_vec();
            for folder in self.trace.plays.iter().map(|run| &run.play.directory).unique() {
                layers.extend(folders.group_layers(inventory, &groups, folder));
                layers.extend(
                    self.sample(inventory.hosts()).flat_map(|host| folders.host_layers(inventory, host, folder)),
                );
            }
            let is_unread = |input: &Supplied| {
                !self.trace.read.contains_key(&(input.name, input.origin))
                    && !input.name.as_str().starts_with("ansible_")
            };
            Supplied::all_in(&layers).into_iter().filter(is_unread).unique().collect()
        })
    }
}
