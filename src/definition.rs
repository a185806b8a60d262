//! Variables as files define them, and Ansible's order of precedence.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::semantics::{Semantics, loading, templating};
use crate::source::Span;
use crate::value::{Name, Unknown, Value};

/// Lowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Connection variables that mirror keywords, such as `ansible_connection`.
    Implicit,
    RoleDefaults,
    InventoryGroup,
    InventoryGroupVarsAll,
    PlaybookGroupVarsAll,
    InventoryGroupVars,
    PlaybookGroupVars,
    InventoryHost,
    InventoryHostVars,
    PlaybookHostVars,
    Facts,
    PlayVars,
    VarsPrompt,
    VarsFiles,
    RoleVars,
    BlockVars,
    TaskVars,
    IncludeVars,
    SetFact,
    RoleParams,
    IncludeParams,
    ExtraVars,
    /// What Ansible sets itself, such as `groups`.
    Magic,
    /// A loop's variable, or a task's own result while its conditions are checked.
    Local,
}

impl Level {
    /// As Ansible's documentation names it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Implicit => "connection defaults",
            Self::RoleDefaults => "role defaults",
            Self::InventoryGroup => "inventory file group vars",
            Self::InventoryGroupVarsAll => "inventory group_vars/all",
            Self::PlaybookGroupVarsAll => "playbook group_vars/all",
            Self::InventoryGroupVars => "inventory group_vars",
            Self::PlaybookGroupVars => "playbook group_vars",
            Self::InventoryHost => "inventory file host vars",
            Self::InventoryHostVars => "inventory host_vars",
            Self::PlaybookHostVars => "playbook host_vars",
            Self::Facts => "host facts",
            Self::PlayVars => "play vars",
            Self::VarsPrompt => "play vars_prompt",
            Self::VarsFiles => "play vars_files",
            Self::RoleVars => "role vars",
            Self::BlockVars => "block vars",
            Self::TaskVars => "task vars",
            Self::IncludeVars => "include_vars",
            Self::SetFact => "set_fact or register",
            Self::RoleParams => "role params",
            Self::IncludeParams => "include params",
            Self::ExtraVars => "extra vars",
            Self::Magic => "magic variables",
            Self::Local => "loop variables",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// Not yet rendered.
    pub value: Value,
    /// The variable's key.
    pub origin: Span,
}

/// The variables of one file or one `vars:` keyword, in written order.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    pub names: IndexMap<Name, Definition, FxBuildHasher>,
    /// Set if the file cannot be read, as for a locked vault: it may then define any name.
    pub opaque: Option<Arc<Unknown>>,
}

impl Definitions {
    pub fn insert(&mut self, name: &str, value: Value, origin: Span) {
        self.names.insert(Name::new(name), Definition { value, origin });
    }

    /// Each entry of a map, all from one place.
    pub fn from_map(map: &Value, origin: Span) -> Self {
        let mut definitions = Self::default();
        for (key, value) in map.as_map().into_iter().flat_map(|map| map.iter()) {
            definitions.insert(&key.text(), value.clone().marked(map.marks.spreading()), origin);
        }
        definitions
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.opaque.is_none()
    }
}

/// Definitions at a level. In a list of layers of one level, the later one wins.
#[derive(Clone, Debug)]
pub struct Layer {
    pub level: Level,
    pub definitions: Arc<Definitions>,
}

/// Why a variable cannot have this name, if it cannot.
pub fn fault_in_name(name: &str, semantics: &Semantics) -> Option<&'static str> {
    const PYTHON_WORDS: &str = "False None True and as assert break class continue def del elif else except \
        finally for from global if import in is lambda not or pass raise return try while with yield";
    let is_reserved = match semantics.has(loading::PYTHON_WORDS_RESERVED) {
        true if matches!(name, "async" | "await" | "nonlocal") => !semantics.has(templating::PYTHON_2),
        true => PYTHON_WORDS.split(' ').any(|word| word == name),
        false => matches!(name, "true" | "false" | "none" | "True" | "False" | "None" | "not"),
    };
    let is_well_formed = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
        && (name.is_ascii() || !semantics.has(loading::ASCII_VARIABLE_NAMES));
    match is_well_formed {
        true => is_reserved.then_some("the word is reserved"),
        false => Some("use letters, digits and `_`, and no digit first"),
    }
}
