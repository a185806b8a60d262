//! Differences in variables and in running plays.

use super::Behaviour;

/// A missing `vars_files` entry stops the run.
pub const MISSING_VARS_FILE_ABORTS: Behaviour = Behaviour::before(2, 15);
/// `vars_files` are sought in `vars/` too.
pub const VARS_FILES_IN_VARS_FOLDER: Behaviour = Behaviour::since(2, 12);
/// Of nested blocks that set one variable, the outer wins.
pub const OUTER_BLOCK_VARS_WIN: Behaviour = Behaviour::before(2, 11);
/// The `vars` of a role's entry stay with the role, and beat its `vars/`.
pub const PRIVATE_ROLE_ENTRY_VARS: Behaviour = Behaviour::since(2, 15);
/// The `vars` of a role's entry reach the roles that it leads to.
pub const ROLE_ENTRY_VARS_ARE_INHERITED: Behaviour = Behaviour::since(2, 12);
/// A role within a list of tasks counts as having run, and `allow_duplicates: false` works on it.
pub const INCLUDED_ROLES_COMPLETE: Behaviour = Behaviour::since(2, 11);
/// A role that is included without `public` counts among the roles of the play.
pub const PRIVATE_ROLES_ARE_LISTED: Behaviour = Behaviour::since(2, 16);
/// An included file that cannot be parsed stops the run, instead of failing its hosts.
pub const BROKEN_INCLUDE_ABORTS: Behaviour = Behaviour::since(2, 13);
/// `include_role` keeps its variables to itself, and `import_role` shows them to the whole play.
pub const PUBLIC_IMPORTED_ROLES: Behaviour = Behaviour::since(2, 7);
/// The keywords of a dynamic include reach the tasks that it brings in.
pub const INCLUDE_KEYWORDS_ARE_INHERITED: Behaviour = Behaviour::before(2, 5);

/// A skipped result has `false_condition`.
pub const FALSE_CONDITION_IN_RESULT: Behaviour = Behaviour::since(2, 15);
/// Every result has `failed`, and a loop's has `skipped` only if it is true.
pub const UNIFIED_RESULTS: Behaviour = Behaviour::since(2, 21);
/// A loop's result has `skipped` even when it is false.
pub const LOOP_RESULT_HAS_SKIPPED: Behaviour = Behaviour::since(2, 11).until(2, 21);
/// A failed result has `exception` and `msg`.
pub const FAILURE_HAS_EXCEPTION: Behaviour = Behaviour::since(2, 19);
/// `failed_when` keeps the module's own `exception` under another key.
pub const SUPPRESSED_EXCEPTION: Behaviour = Behaviour::since(2, 20);
/// What `set_fact` and `include_vars` return is not made unsafe.
pub const CLEAN_FACTS_IN_RESULTS: Behaviour = Behaviour::since(2, 12);
/// A result has `failed` even when it is false.
pub const RESULT_HAS_FAILED: Behaviour = Behaviour::since(2, 4);

/// `with_items: packages` reads a variable.
pub const BARE_LOOPS: Behaviour = Behaviour::before(2, 2);
/// An undefined loop source fails even where `when` is false.
pub const LOOP_BEFORE_CONDITION: Behaviour = Behaviour::before(2, 0);
/// A skipped pass of a loop replaces what the next pass reads as the registered variable.
pub const SKIPPED_PASSES_REGISTER: Behaviour = Behaviour::since(2, 16);
/// A `label` that cannot be rendered fails its item.
pub const BROKEN_LABEL_FAILS: Behaviour = Behaviour::before(2, 21);
/// An error that Ansible raises in one pass ends the loop, and the result has nothing of any pass.
pub const RAISED_ERRORS_END_LOOPS: Behaviour = Behaviour::before(2, 19);
/// An error in `changed_when` or `failed_when` is such an error.
pub const RESULT_CONDITIONS_RAISE: Behaviour = Behaviour::before(2, 12);
/// What a looped include brings in can read `ansible_loop_var` and `ansible_index_var`.
pub const INCLUDES_KNOW_THEIR_LOOP_VAR: Behaviour = Behaviour::since(2, 17);
/// `loop_var` and `index_var` must be names.
pub const LOOP_VARS_ARE_CHECKED: Behaviour = Behaviour::since(2, 19);
/// `with_items` on a package module makes one call with a list.
pub const SQUASHED_LOOPS: Behaviour = Behaviour::before(2, 11);
/// `retries` works without `until`, and `retries: 0` counts no attempt.
pub const RETRIES_WITHOUT_UNTIL: Behaviour = Behaviour::since(2, 16);

/// `any_errors_fatal` fails every host at once, so that all of them go to `rescue` and `always`.
pub const FATAL_ERRORS_ARE_RESCUED: Behaviour = Behaviour::since(2, 17);
/// A `rescue` brings back into `ansible_play_hosts` only the host whose own task failed.
pub const RESCUE_RESTORES_ONE_HOST: Behaviour = Behaviour::since(2, 14);
/// Each use of a role has handlers of its own.
pub const HANDLERS_PER_ROLE_USE: Behaviour = Behaviour::since(2, 15);
/// Handlers run in step like tasks: `when` counts on `flush_handlers`, and a failed host leaves the flush.
pub const HANDLERS_IN_LOCKSTEP: Behaviour = Behaviour::since(2, 14);
/// A role's handler also listens to `role : topic`.
pub const TOPICS_TAKE_THEIR_ROLE: Behaviour = Behaviour::since(2, 17);
/// Of listeners with one name, only the last one loaded runs.
pub const LISTENERS_ARE_DEDUPLICATED: Behaviour = Behaviour::since(2, 15);
/// A notification finds its handlers at the flush, so that those loaded in between count.
pub const DEFERRED_NOTIFICATIONS: Behaviour = Behaviour::since(2, 15);
/// Tags select `meta` tasks like any other.
pub const META_HAS_TAGS: Behaviour = Behaviour::since(2, 11);
/// `end_play` ends the later batches too, and `end_batch` exists.
pub const END_BATCH: Behaviour = Behaviour::since(2, 12);
pub const END_ROLE: Behaviour = Behaviour::since(2, 18);
/// A host that a `meta` task ends within the `rescue` of an outermost block has failed.
pub const UNFINISHED_RESCUE_FAILS: Behaviour = Behaviour::before(2, 18);

/// `set_fact` stores the text `yes` or `false` as a boolean.
pub const SET_FACT_READS_BOOLEANS: Behaviour = Behaviour::before(2, 19);
/// `delegate_to` is rendered before `when`, and may not be undefined.
pub const EARLY_DELEGATION: Behaviour = Behaviour::since(2, 19);
/// `add_host` takes its arguments from one template.
pub const ADD_HOST_TAKES_A_MAP: Behaviour = Behaviour::since(2, 10);
/// A host that `add_host` only changes is listed in `ansible_play_hosts`, as a new one is.
pub const CHANGED_HOSTS_JOIN_THE_PLAY: Behaviour = Behaviour::since(2, 14);
/// `group_by` turns spaces into dashes.
pub const GROUP_BY_REPLACES_SPACES: Behaviour = Behaviour::before(2, 21);
/// A keyword set to `omit` takes the value of the enclosing block.
pub const OMITTED_KEYWORDS_ARE_INHERITED: Behaviour = Behaviour::since(2, 14);
/// A keyword such as `become` or `pause` fails the task unless it spells a value of its type.
pub const STRICT_KEYWORD_TYPES: Behaviour = Behaviour::since(2, 10);
/// `module_defaults` match a module under any of its names.
pub const MODULE_DEFAULTS_ARE_RESOLVED: Behaviour = Behaviour::since(2, 12);
/// `debug: var=` shows unsafe text as it is.
pub const DEBUG_SPARES_UNSAFE: Behaviour = Behaviour::since(2, 14).until(2, 19);
/// `debug: var=` of something undefined still succeeds, with this text as its value.
pub const DEBUG_SAYS_NOT_DEFINED: Behaviour = Behaviour::before(2, 19);
/// `hostvars` lists the implicit localhost.
pub const HOSTVARS_LIST_LOCALHOST: Behaviour = Behaviour::since(2, 16).until(2, 19);
