//! Differences in what playbooks and roles may say, and in where they are found.

use super::Behaviour;

const ALWAYS: Behaviour = Behaviour::since(0, 0);

/// `include:` among the plays.
pub const INCLUDE_OF_PLAYS: Behaviour = Behaviour::before(2, 12);
/// `include:` among the tasks.
pub const INCLUDE_OF_TASKS: Behaviour = Behaviour::before(2, 16);
/// An `include` is static even if its name is a template.
pub const TEMPLATED_INCLUDE_IS_STATIC: Behaviour = Behaviour::before(2, 0);
/// An `include` of a missing file is tried again when the play reaches it.
pub const MISSING_INCLUDE_IS_DEFERRED: Behaviour = Behaviour::since(2, 0).until(2, 12);
/// `task_includes_static` and `handler_includes_static`.
pub const STATIC_INCLUDES_BY_CONFIG: Behaviour = Behaviour::since(2, 1).until(2, 12);
/// Only the first word after `import_playbook` is the file's name. Later all the text is, spaces included.
pub const WORDS_AFTER_PLAYBOOK: Behaviour = Behaviour::before(2, 19);
/// Further keys beside `include:` are variables.
pub const KEYS_BESIDE_INCLUDE: Behaviour = Behaviour::before(2, 9);
/// `tags=a,b` after an included file's name gives tags.
pub const INLINE_TAGS: Behaviour = Behaviour::before(2, 12);
/// `k=v` words after an imported playbook's name are variables. Later they are dropped.
pub const INLINE_PLAYBOOK_VARS: Behaviour = Behaviour::before(2, 14);
/// `import_playbook`, `import_tasks`, `import_role` and `include_tasks`.
pub const IMPORTS: Behaviour = Behaviour::since(2, 4);
pub const INCLUDE_ROLE: Behaviour = Behaviour::since(2, 2);
/// `include_role` is static wherever it can be.
pub const STATIC_INCLUDE_ROLE: Behaviour = Behaviour::before(2, 4);
/// A dynamic include refuses the keywords that could only be meant for its tasks.
pub const STRICT_INCLUDE_KEYWORDS: Behaviour = Behaviour::since(2, 8);
pub const STRICT_INCLUDE_OPTIONS: Behaviour = Behaviour::since(2, 7);
/// `include_tasks` without a file is refused on loading, instead of failing when it runs.
pub const FILELESS_INCLUDE_IS_REFUSED: Behaviour = Behaviour::since(2, 10);
pub const STRICT_ROLE_OPTIONS: Behaviour = Behaviour::since(2, 3);
pub const PUBLIC_ON_IMPORT_ROLE: Behaviour = Behaviour::since(2, 17);
/// The `tasks_from` of an import, and its siblings, keep their folders. Before, only the last part counted.
pub const FOLDERS_IN_FROM_OPTIONS: Behaviour = Behaviour::since(2, 17);
/// `tasks_from` and its siblings fail even if the role has no such folder. Before, they then gave nothing.
pub const CHOSEN_FILE_NEEDS_FOLDER: Behaviour = Behaviour::since(2, 21);
pub const ROLE_FILES_STAY_INSIDE: Behaviour = Behaviour::since(2, 14);
/// `defaults/main/` and `vars/main/`.
pub const ROLE_VARS_FOLDERS: Behaviour = Behaviour::since(2, 6);
/// The playbook's own folder is searched for roles before `roles_path`.
pub const ROLES_BESIDE_PLAYBOOK_FIRST: Behaviour = Behaviour::before(2, 1);
/// `connection`, `port` and `remote_user` on a role's entry are parameters.
pub const CONNECTION_ROLE_PARAMS: Behaviour = Behaviour::before(2, 7);
pub const ARGUMENT_SPECS: Behaviour = Behaviour::since(2, 11);
/// Names such as `ansible.builtin.copy`, which were a preview in the version before.
pub const FULL_MODULE_NAMES: Behaviour = Behaviour::since(2, 9);

pub const COLLECTIONS: Behaviour = Behaviour::since(2, 8);
pub const COLLECTION_PLAYBOOKS: Behaviour = Behaviour::since(2, 11);
/// A handler cannot be a nested block or include a role.
pub const PLAIN_HANDLERS: Behaviour = Behaviour::since(2, 14);
pub const END_ROLE: Behaviour = Behaviour::since(2, 18);
pub const VARS_AS_LIST: Behaviour = Behaviour::before(2, 18);
pub const ASCII_VARIABLE_NAMES: Behaviour = Behaviour::since(2, 10);
/// A word that Python reserves cannot name a variable. Later, only Jinja's constants cannot.
pub const PYTHON_WORDS_RESERVED: Behaviour = Behaviour::before(2, 19);
pub const CHECKED_REGISTER: Behaviour = Behaviour::since(2, 16);
/// `register` as a map from names to expressions.
pub const REGISTER_PROJECTIONS: Behaviour = Behaviour::since(2, 21);
/// A task's unknown keyword only gives a warning.
pub const UNKNOWN_KEYWORDS_IGNORED: Behaviour = Behaviour::since(2, 3).until(2, 7);
/// Any key of a task that is no keyword counts as a module, so that no configuration lets a second one pass.
pub const EVERY_OTHER_KEY_IS_A_MODULE: Behaviour = Behaviour::since(2, 9);
/// Stray words among `k=v` arguments are refused on loading. Later, the task fails when it runs.
pub const STRAY_WORDS_REFUSED_EARLY: Behaviour = Behaviour::before(2, 19);
/// The `cmd` of `command`, `shell` and `script` becomes their free-form text.
pub const CMD_IS_FREE_FORM: Behaviour = Behaviour::before(2, 19);
/// `stdin=` and its siblings in a command's text are options.
pub const INLINE_STDIN: Behaviour = Behaviour::since(2, 10);
/// `vars_prompt` as a map from names to prompts.
pub const SHORT_PROMPTS: Behaviour = Behaviour::before(2, 7);
pub const STRICT_PROMPTS: Behaviour = Behaviour::since(2, 10);
pub const EMPTY_PLAY_LIST_REFUSED: Behaviour = Behaviour::since(2, 12);
pub const EMPTY_HOSTS_REFUSED: Behaviour = Behaviour::since(2, 9);
pub const HOSTS_ARE_TEXT: Behaviour = Behaviour::since(2, 12);
pub const LABEL_IS_TEXT: Behaviour = Behaviour::since(2, 15);
pub const TOPICS_ARE_TEXT: Behaviour = Behaviour::since(2, 17);
pub const NOTIFY_ON_BLOCKS: Behaviour = Behaviour::since(2, 11);

/// The versions that know a keyword, or an option of `loop_control` or of an include.
pub fn versions_with(word: &str) -> Behaviour {
    match word {
        "first_available_file" => Behaviour::before(2, 2),
        "accelerate" | "accelerate_ipv6" | "accelerate_port" => Behaviour::before(2, 5),
        "always_run" => Behaviour::before(2, 6),
        "vault_password" => Behaviour::before(2, 7),
        "private" => Behaviour::before(2, 8),
        "sudo" | "sudo_user" | "sudo_pass" | "su" | "su_user" | "su_pass" => Behaviour::before(2, 9),
        "static" => Behaviour::since(2, 1).until(2, 12),
        "block" | "rescue" | "always" | "strategy" | "delegate_facts" => Behaviour::since(2, 0),
        "loop_control" | "gather_subset" => Behaviour::since(2, 1),
        "check_mode" | "become_flags" | "gather_timeout" | "listen" | "label" | "pause" => Behaviour::since(2, 2),
        "fact_path" => Behaviour::since(2, 3),
        "diff" | "order" => Behaviour::since(2, 4),
        "loop" | "debugger" | "index_var" => Behaviour::since(2, 5),
        "module_defaults" => Behaviour::since(2, 6),
        "ignore_unreachable" | "apply" | "public" | "file" => Behaviour::since(2, 7),
        "collections" | "extended" | "handlers_from" => Behaviour::since(2, 8),
        "throttle" | "become_exe" => Behaviour::since(2, 9),
        "timeout" => Behaviour::since(2, 10),
        "argument_specs" | "rolespec_validate" => Behaviour::since(2, 11),
        "extended_allitems" => Behaviour::since(2, 14),
        "break_when" => Behaviour::since(2, 18),
        "validate_argspec" => Behaviour::since(2, 20),
        "rescuable" => Behaviour::since(2, 21),
        _ => ALWAYS,
    }
}
