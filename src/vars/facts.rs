//! A host's facts, under both of their spellings.

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::Guard;
use crate::source::Span;
use crate::value::{Entries, Kind, Map, Marks, Truth, Undefined, Unknown, Value};

/// What `setup` returns on every Linux host, by kind.
const ALWAYS: [(Kind, &str); 5] = [
    (
        Kind::Str,
        "architecture distribution distribution_major_version distribution_release distribution_version domain fqdn \
         hostname kernel kernel_version machine nodename os_family pkg_mgr python_version service_mgr system user_dir \
         user_gecos user_id user_shell virtualization_role virtualization_type",
    ),
    (
        Kind::Number,
        "effective_group_id effective_user_id memfree_mb memtotal_mb real_group_id real_user_id swapfree_mb \
         swaptotal_mb user_gid user_uid",
    ),
    (Kind::Bool, "fips is_chroot selinux_python_present"),
    (Kind::List, "all_ipv4_addresses all_ipv6_addresses gather_subset interfaces mounts processor"),
    (
        Kind::Map,
        "ansible_local apparmor cmdline date_time default_ipv4 default_ipv6 devices dns env lsb memory_mb python",
    ),
];

/// The variables, after `ansible_`, that configure a connection or that Ansible sets itself. No fact is named so.
const NOT_FACTS: &str = "async_dir become callback check_mode collection_name config_file connection delegated_vars \
    dependent_role_names diff_mode docker_ failed_ forks host index_var inventory_sources limit loop managed network_os \
    paramiko_ parent_role pass pipelining play port private_key psrp_ python_interpreter remote_tmp role_name run_tags \
    scp_ search_path sftp_ shell_ skip_tags ssh_ su_ sudo timeout user vault verbosity version winrm_";

fn kind_of(fact: &str) -> Option<Kind> {
    static KINDS: LazyLock<FxHashMap<&str, Kind>> =
        LazyLock::new(|| ALWAYS.iter().flat_map(|(kind, names)| names.split(' ').map(|name| (name, *kind))).collect());
    KINDS.get(fact).copied()
}

/// The key in `ansible_facts` of the fact that a variable of this name stands for.
fn key_of(variable: &str) -> &str {
    if variable == "ansible_local" { variable } else { variable.strip_prefix("ansible_").unwrap_or(variable) }
}

/// Whether gathering facts always defines this variable.
pub fn is_gathered_fact(variable: &str) -> bool {
    variable.starts_with("ansible_") && kind_of(key_of(variable)).is_some()
}

/// Whether gathering facts could define this variable on some host.
pub fn may_be_fact(variable: &str) -> bool {
    variable.strip_prefix("ansible_").is_some_and(|key| {
        let is_setting = NOT_FACTS.split(' ').any(|prefix| key.starts_with(prefix));
        !is_setting || key.starts_with("userspace") || key.starts_with("ssh_host_key") || key.starts_with("hostnqn")
    })
}

#[derive(Debug, Default)]
pub struct Facts {
    /// By the names that modules return, which are also the variables' names.
    entries: Entries,
    /// Set once facts were gathered that no scenario gives in full. It `exists` if they certainly were.
    rest: Option<Arc<Unknown>>,
    /// The last task that returned facts.
    pub origin: Span,
    namespaced: OnceLock<Value>,
}

impl Facts {
    /// These facts after a module returned `returned`, a map that may be open.
    #[must_use]
    pub fn updated(&self, returned: &Value, guard: &Guard, origin: Span) -> Self {
        let (mut entries, mut rest) = (self.entries.clone(), self.rest.clone());
        let happens = Guard::CERTAIN.implies(guard);
        for (name, value) in returned.as_map().into_iter().flat_map(|map| map.iter()) {
            let value = value.clone().marked(returned.marks.spreading());
            let value = match &happens {
                Truth::Unknown(condition) => {
                    let old = self.variable(&name.text()).unwrap_or_else(|| Undefined::variable(&name.text()).into());
                    Value::join(condition, &value, &old)
                }
                _ => value,
            };
            entries.insert(name.clone(), value);
        }
        if let Some(more) = returned.as_map().and_then(Map::rest) {
            let exists = happens.is_true() && more.exists || rest.as_ref().is_some_and(|rest| rest.exists);
            rest = Some(Arc::new(Unknown { exists, ..(**more).clone() }));
        }
        Self { entries, rest, origin, namespaced: OnceLock::new() }
    }

    /// These facts after `meta: clear_facts`.
    #[must_use]
    pub fn cleared(&self, guard: &Guard) -> Self {
        if guard.is_certain() {
            return Self::default();
        }
        let gone = self.entries.keys().map(|name| (name.clone(), Undefined::variable(&name.text()).into()));
        let mut facts = self.updated(&Value::map(gone), guard, self.origin);
        facts.rest = facts.rest.map(|rest| Arc::new(Unknown { exists: false, ..(*rest).clone() }));
        facts
    }

    /// There may be facts that are not known by name.
    pub fn is_open(&self) -> bool {
        self.rest.is_some()
    }

    pub fn were_gathered(&self) -> bool {
        self.rest.as_ref().is_some_and(|rest| rest.exists) || self.entries.contains_key("ansible_os_family")
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().filter_map(Value::as_str)
    }

    pub(super) fn rest(&self) -> Option<&Arc<Unknown>> {
        self.rest.as_ref()
    }

    /// The fact injected under this name.
    pub(super) fn variable(&self, name: &str) -> Option<Value> {
        let unknown =
            || self.rest.as_ref().filter(|_| name.starts_with("ansible_")).and_then(|_| self.usual(key_of(name)));
        self.entries.get(name).cloned().or_else(unknown)
    }

    /// A fact that every host has, and that the scenario does not give.
    pub(super) fn usual(&self, key: &str) -> Option<Value> {
        let rest = self.rest.as_ref()?;
        Some(Value::from(Unknown { exists: rest.exists, kind: kind_of(key)?, ..rest.field(key) }).marked(Marks::UNSAFE))
    }

    /// A variable that nothing else defines, and that may be a rarer fact or a network interface.
    pub(super) fn possible(&self, name: &str) -> Option<Value> {
        let (rest, key) = (self.rest.as_ref()?, name.strip_prefix("ansible_")?);
        may_be_fact(name).then(|| Value::from(rest.field(key)).marked(Marks::UNSAFE))
    }

    /// The variable `ansible_facts`.
    pub(super) fn namespaced(&self) -> Value {
        let make = || {
            let entries = self.entries.iter().map(|(name, value)| (key_of(&name.text()).into(), value.clone()));
            Value::from(Map::with_rest(entries.collect(), self.rest.clone())).marked(Marks::UNSAFE)
        };
        self.namespaced.get_or_init(make).clone()
    }
}
