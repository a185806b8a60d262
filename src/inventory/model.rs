use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use arcstr::ArcStr;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::definition::Definitions;
use crate::source::Span;
use crate::value::{Marks, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub u32);

impl HostId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl GroupId {
    pub const ALL: Self = Self(0);
    pub const UNGROUPED: Self = Self(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub name: ArcStr,
    /// Where it is first named.
    pub origin: Span,
    /// The localhost that Ansible supplies when the inventory names none.
    pub implicit: bool,
    /// Those set in inventory files and by `add_host`.
    pub vars: Arc<Definitions>,
    /// The groups that list it themselves.
    pub(super) groups: Vec<GroupId>,
}

#[derive(Clone, Debug, Default)]
pub struct Group {
    pub name: ArcStr,
    /// Where it is first named.
    pub origin: Span,
    /// Those set in inventory files.
    pub vars: Arc<Definitions>,
    /// A secret gave it its name.
    pub(super) is_secret: bool,
    pub children: Vec<GroupId>,
    pub parents: Vec<GroupId>,
    /// The longest way down from `all`.
    pub(super) depth: u32,
    pub(super) priority: i64,
    /// Every host that ever joined. A host that has left no longer has the group in its own list.
    pub(super) joined: Vec<HostId>,
    pub(super) members: OnceLock<Arc<[HostId]>>,
    pub(super) member_names: OnceLock<Value>,
}

impl Group {
    fn name_value(&self) -> Value {
        Value::from(&self.name).marked(if self.is_secret { Marks::SECRET } else { Marks::empty() })
    }
}

/// Cheap to clone: a clone shares all that has not changed since.
#[derive(Clone, Debug)]
pub struct Inventory {
    pub(super) hosts: Arc<Vec<Arc<Host>>>,
    pub(super) groups: Arc<Vec<Arc<Group>>>,
    /// Without the implicit localhost.
    pub(super) host_ids: Arc<IndexMap<ArcStr, HostId, FxBuildHasher>>,
    pub(super) group_ids: Arc<IndexMap<ArcStr, GroupId, FxBuildHasher>>,
    /// Always set once loading is over.
    pub(super) localhost: Option<HostId>,
    /// The folder of each source, where `group_vars` and `host_vars` are sought.
    pub(super) folders: Arc<[PathBuf]>,
    pub(super) partial: bool,
    pub(super) groups_value: Arc<OnceLock<Value>>,
}

pub fn is_localhost(name: &str) -> bool {
    matches!(name, "localhost" | "127.0.0.1" | "::1")
}

impl Inventory {
    pub fn host(&self, id: HostId) -> &Host {
        &self.hosts[id.index()]
    }

    /// The number of host ids, which counts the implicit localhost.
    pub fn host_count(&self) -> usize {
        self.hosts.len()
    }

    /// Any name of the local machine finds the first host that has one, or else the implicit localhost.
    pub fn find_host(&self, name: &str) -> Option<HostId> {
        self.host_ids.get(name).copied().or(self.localhost.filter(|_| is_localhost(name)))
    }

    /// In the order that they were added, without the implicit localhost.
    pub fn hosts(&self) -> impl ExactSizeIterator<Item = HostId> + Clone + '_ {
        self.host_ids.values().copied()
    }

    pub fn group(&self, id: GroupId) -> &Group {
        &self.groups[id.index()]
    }

    pub fn find_group(&self, name: &str) -> Option<GroupId> {
        self.group_ids.get(name).copied()
    }

    pub fn groups(&self) -> impl ExactSizeIterator<Item = GroupId> + Clone + use<> {
        (0..self.groups.len() as u32).map(GroupId)
    }

    /// A source was not read, as a script never is: there may be more hosts, groups and variables.
    pub fn is_partial(&self) -> bool {
        self.partial
    }

    /// A group's own hosts, then those of its children, then those of theirs.
    pub fn members(&self, id: GroupId) -> Arc<[HostId]> {
        let collect = || {
            let mut seen = FxHashSet::default();
            let listed = self.reach([id], |group| &group.children).into_iter().flat_map(|group| {
                let has_left =
                    move |host: HostId| group == GroupId::UNGROUPED && !self.host(host).groups.contains(&group);
                self.group(group).joined.iter().copied().filter(move |host| !has_left(*host))
            });
            listed.filter(|host| seen.insert(*host) && !(id == GroupId::ALL && self.host(*host).implicit)).collect()
        };
        self.group(id).members.get_or_init(collect).clone()
    }

    /// The groups whose names a report may show.
    pub fn public_groups(&self) -> impl Iterator<Item = GroupId> + Clone {
        self.groups().filter(|id| !self.group(*id).is_secret)
    }

    /// The `groups` variable.
    pub fn groups_value(&self) -> Value {
        let entry = |id| {
            let names = || Value::list(self.members(id).iter().map(|host| &self.host(*host).name));
            (self.group(id).name_value(), self.group(id).member_names.get_or_init(names).clone())
        };
        self.groups_value.get_or_init(|| Value::map(self.groups().map(entry))).clone()
    }

    /// With their ancestors and `all`, in ascending precedence: by depth, priority, then name.
    pub fn groups_of(&self, host: HostId) -> Arc<[GroupId]> {
        let own = self.host(host).groups.iter().copied().chain([GroupId::ALL]);
        let precedence = |id: &GroupId| {
            let group = self.group(*id);
            (*id != GroupId::ALL, group.depth, group.priority, &group.name)
        };
        self.reach(own, |group| &group.parents).into_iter().sorted_by_key(precedence).collect()
    }

    /// The `group_names` variable.
    pub fn group_names(&self, host: HostId) -> Value {
        let groups = self.groups_of(host);
        Value::list(
            groups.iter().skip(1).map(|id| self.group(*id)).sorted_by_key(|group| &group.name).map(Group::name_value),
        )
    }

    /// The groups in `start` and all that `next` leads to, nearest first.
    pub(super) fn reach(
        &self,
        start: impl IntoIterator<Item = GroupId>,
        next: impl Fn(&Group) -> &Vec<GroupId>,
    ) -> IndexSet<GroupId, FxBuildHasher> {
        let mut reached: IndexSet<_, _> = start.into_iter().collect();
        let mut position = 0;
        while let Some(group) = reached.get_index(position) {
            reached.extend(next(self.group(*group)));
            position += 1;
        }
        reached
    }
}
