//! The inventory as variables, at one moment and from one playbook's folder.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arcstr::ArcStr;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::scope::{GuardedLayer, Shared};
use super::{Guard, Store};
use crate::definition::{Definitions, Layer, Level};
use crate::inventory::{GroupId, HostId, Inventory};
use crate::scenario::matches;
use crate::source::Span;
use crate::value::{HOLE, Kind, Map, Truth, Unknown, Value};

/// A host that `add_host` or `group_by` may have put into a group.
#[derive(Clone, Debug)]
pub struct Membership {
    /// `None` if even the host is unknown.
    pub host: Option<HostId>,
    /// With a [`HOLE`] for each unknown part.
    pub group: ArcStr,
    pub condition: Arc<Unknown>,
}

impl Membership {
    /// Whether this may be the group of that name. An unknown name is taken not to be one that has members already.
    pub fn may_be(&self, group: &str, inventory: &Inventory) -> bool {
        let is_filled = || inventory.find_group(group).is_some_and(|id| !inventory.members(id).is_empty());
        self.group == group
            || self.group.contains(HOLE) && matches(&self.group.replace(HOLE, "*"), group) && !is_filled()
    }

    /// What must hold for the host to be in `group`.
    pub fn condition_for(&self, group: &str) -> Arc<Unknown> {
        if self.group == group {
            return self.condition.clone();
        }
        Arc::new(Unknown::derive("in group", Kind::Bool, [&self.condition.clone().into(), &group.into()]))
    }
}

/// What hosts with the same groups share.
#[derive(Debug)]
pub(super) struct Class {
    pub layers: Vec<GuardedLayer>,
    pub group_names: Value,
}

#[derive(Debug)]
pub(super) struct HostLayers {
    pub class: Arc<Class>,
    pub own: Vec<GuardedLayer>,
}

#[derive(Debug)]
pub struct World {
    pub inventory: Inventory,
    pub playbook_dir: PathBuf,
    pub memberships: Vec<Membership>,
    /// What `hostvars` sees of the shared layers.
    pub(super) shared: Shared,
    hosts: Vec<OnceLock<HostLayers>>,
    classes: Mutex<FxHashMap<Arc<[GroupId]>, Arc<Class>>>,
    memberships_by_host: FxHashMap<HostId, Vec<usize>>,
}

impl World {
    /// `layers` hold for the whole run: extra vars, and the magic variables of the command line.
    pub fn new(
        store: &Store,
        inventory: Inventory,
        memberships: Vec<Membership>,
        playbook_dir: PathBuf,
        layers: &[Layer],
    ) -> Self {
        let mut magic = Definitions::default();
        magic.insert("groups", groups(&inventory, &memberships), Span::default());
        magic.insert("playbook_dir", playbook_dir.as_path().into(), Span::default());
        let mut shared = store.folders.group_layers(&inventory, inventory.find_group("all").as_slice(), &playbook_dir);
        shared.extend(layers.iter().cloned().chain([Layer { level: Level::Magic, definitions: Arc::new(magic) }]));
        let mut memberships_by_host = FxHashMap::<_, Vec<_>>::default();
        for (index, host) in memberships.iter().enumerate().filter_map(|(index, one)| Some((index, one.host?))) {
            memberships_by_host.entry(host).or_default().push(index);
        }
        let hosts = (0..inventory.host_count()).map(|_| OnceLock::new()).collect();
        let (shared, classes) = (Shared::new(shared), Mutex::default());
        Self { inventory, playbook_dir, memberships, shared, hosts, classes, memberships_by_host }
    }

    pub(super) fn host_layers(&self, host: HostId, store: &Store) -> &HostLayers {
        self.hosts[host.0 as usize].get_or_init(|| {
            let own = store.folders.host_layers(&self.inventory, host, &self.playbook_dir);
            let own: Vec<GuardedLayer> = own.into_iter().map(Into::into).collect();
            store.note_layers(&own);
            let groups = self.inventory.groups_of(host);
            let make = || Arc::new(self.class(host, &groups, store));
            let class = self.classes.lock().entry(groups.clone()).or_insert_with(make).clone();
            match self.memberships_by_host.get(&host) {
                Some(indices) => HostLayers { class: Arc::new(self.blurred(&class, indices, store)), own },
                None => HostLayers { class, own },
            }
        })
    }

    fn class(&self, host: HostId, groups: &[GroupId], store: &Store) -> Class {
        let all = self.inventory.find_group("all");
        let groups: Vec<GroupId> = groups.iter().copied().filter(|group| Some(*group) != all).collect();
        let layers = store.folders.group_layers(&self.inventory, &groups, &self.playbook_dir);
        let layers: Vec<GuardedLayer> = layers.into_iter().map(Into::into).collect();
        store.note_layers(&layers);
        Class { layers, group_names: self.inventory.group_names(host) }
    }

    /// `class` with the groups that the host may be in.
    fn blurred(&self, class: &Class, memberships: &[usize], store: &Store) -> Class {
        let (mut layers, mut group_names) = (class.layers.clone(), class.group_names.clone());
        for membership in memberships.iter().map(|index| &self.memberships[*index]) {
            for group in self.inventory.groups() {
                let name = &self.inventory.group(group).name;
                if membership.may_be(name, &self.inventory) {
                    let guard = Guard::CERTAIN.and(&membership.condition_for(name));
                    let added = store.folders.group_layers(&self.inventory, &[group], &self.playbook_dir);
                    layers.extend(added.into_iter().map(|layer| GuardedLayer { guard: guard.clone(), ..layer.into() }));
                }
            }
            group_names = match group_names.as_list() {
                Some(names) if !membership.group.contains(HOLE) => {
                    let mut with: Vec<Value> = names.iter().cloned().chain([Value::from(&membership.group)]).collect();
                    with.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
                    Value::join(&membership.condition, &with.into(), &group_names)
                }
                _ => unknown_list(membership, &group_names),
            };
        }
        layers.sort_by_key(|layer| layer.level);
        store.note_layers(&layers);
        Class { layers, group_names }
    }
}

fn unknown_list(membership: &Membership, before: &Value) -> Value {
    Unknown::derive("members", Kind::List, [&membership.condition.clone().into(), before]).into()
}

/// The `groups` variable, with an unknown for each group whose members are not certain.
fn groups(inventory: &Inventory, memberships: &[Membership]) -> Value {
    let certain = inventory.groups_value();
    let Some(map) = certain.as_map().filter(|_| !memberships.is_empty()) else { return certain };
    let (mut entries, mut rest) = ((**map).clone(), None);
    for membership in memberships {
        if membership.group.contains(HOLE) {
            rest = Some(Arc::new(membership.condition.vague()));
        }
        let is_new_host = membership.host.is_none_or(|host| inventory.host(host).implicit);
        for (name, members) in &mut entries {
            let name = name.text();
            if membership.may_be(&name, inventory) || is_new_host && name == "all" {
                // Without certain members, the group itself may be missing.
                let exists =
                    matches!(members.truth(), Truth::True) || members.as_unknown().is_some_and(|list| list.exists);
                let blurred = Unknown::derive("members", Kind::List, [&membership.condition.clone().into(), &*members]);
                *members = Unknown { exists, ..blurred }.into();
            }
        }
    }
    Map::with_rest(entries, rest).into()
}
