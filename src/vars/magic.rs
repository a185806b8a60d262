//! The variables that Ansible derives from the host itself.

use std::sync::LazyLock;

use super::View;
use crate::inventory::short_name;
use crate::value::{Name, Value};

pub(super) struct Names {
    pub inventory_hostname: Name,
    pub inventory_hostname_short: Name,
    pub group_names: Name,
    pub ansible_facts: Name,
    /// No variable: reading it records that a result depends on the step's guard.
    pub guard: Name,
    /// No variable either: the module that a loop's lookup serves.
    pub module: Name,
    /// Settings with two spellings. While a task runs, each stands in for the other.
    pub synonyms: [[Name; 2]; 5],
}

pub(super) static NAMES: LazyLock<Names> = LazyLock::new(|| Names {
    inventory_hostname: Name::new("inventory_hostname"),
    inventory_hostname_short: Name::new("inventory_hostname_short"),
    group_names: Name::new("group_names"),
    ansible_facts: Name::new("ansible_facts"),
    guard: Name::hidden("guard"),
    module: Name::hidden("module"),
    synonyms: [
        ["ansible_host", "ansible_ssh_host"],
        ["ansible_user", "ansible_ssh_user"],
        ["ansible_port", "ansible_ssh_port"],
        ["ansible_password", "ansible_ssh_pass"],
        ["ansible_private_key_file", "ansible_ssh_private_key_file"],
    ]
    .map(|pair| pair.map(Name::new)),
});

impl Names {
    pub fn of_host(&self) -> [Name; 4] {
        [self.inventory_hostname, self.inventory_hostname_short, self.group_names, self.ansible_facts]
    }

    pub fn synonym(&self, name: Name) -> Option<Name> {
        self.synonyms.iter().find_map(|pair| Some(pair[1 - pair.iter().position(|other| *other == name)?]))
    }

    pub fn is_address(&self, name: Name) -> bool {
        self.synonyms[0].contains(&name)
    }
}

impl View<'_> {
    pub(super) fn magic(&self, name: Name) -> Option<Value> {
        let names = &*NAMES;
        if name == names.inventory_hostname {
            Some(self.host_name()?.into())
        } else if name == names.group_names {
            Some(self.layers?.class.group_names.clone())
        } else if name == names.inventory_hostname_short {
            Some(short_name(self.host_name()?, self.semantics()).into())
        } else {
            None
        }
    }
}
