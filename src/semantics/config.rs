mod ini;
mod read;

pub use ini::{DEFAULT_SECTION, Dialect, Ini};

use std::path::PathBuf;

/// The settings of `ansible.cfg` and `ANSIBLE_*` that affect a result. `None` is the version's default.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub file: Option<PathBuf>,
    pub inventory: Vec<String>,
    pub inventory_ignore_extensions: Option<Vec<String>>,
    pub inventory_ignore_patterns: Vec<String>,
    /// `enable_plugins`, each without its collection.
    pub inventory_plugins: Option<Vec<String>>,
    /// The run stops if some source of the inventory cannot be parsed.
    pub any_unparsed_is_failed: bool,
    /// The run stops if none can.
    pub unparsed_is_failed: bool,
    /// Characters that a variable's name may not have become `_` in the names of groups.
    pub force_valid_group_names: bool,
    /// `warning`, `error` or `ignore`.
    pub host_pattern_mismatch: Option<String>,
    pub roles_path: Vec<PathBuf>,
    pub collections_path: Vec<PathBuf>,
    pub library: Vec<PathBuf>,
    pub filter_plugins: Vec<PathBuf>,
    pub test_plugins: Vec<PathBuf>,
    pub lookup_plugins: Vec<PathBuf>,
    pub action_plugins: Vec<PathBuf>,
    pub vault_password_file: Option<PathBuf>,
    /// Each is `label@file`, as for `--vault-id`.
    pub vault_identity_list: Vec<String>,
    /// `hash_behaviour = merge`.
    pub merge_hashes: bool,
    pub jinja2_native: bool,
    pub jinja2_extensions: Vec<String>,
    pub private_role_vars: bool,
    pub force_handlers: bool,
    pub any_errors_fatal: bool,
    /// `implicit`, `explicit` or `smart`.
    pub gathering: Option<String>,
    pub inject_facts_as_vars: Option<bool>,
    pub error_on_missing_handler: Option<bool>,
    pub error_on_undefined_vars: Option<bool>,
    pub allow_broken_conditionals: Option<bool>,
    pub conditional_bare_variables: Option<bool>,
    pub invalid_task_attribute_failed: Option<bool>,
    pub task_includes_static: bool,
    pub handler_includes_static: bool,
    pub ansible_managed: Option<String>,
    pub transport: Option<String>,
    pub remote_user: Option<String>,
    pub forks: Option<u32>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
}
