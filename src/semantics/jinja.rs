//! Differences in Jinja2's filters, in tests and in lookups.

use super::Behaviour;

/// Ansible 2.9 cannot run with Jinja 3.1, so it and its elders are taken to have Jinja 2.11.
pub const JINJA_3: Behaviour = Behaviour::since(2, 10);
/// `map`, `select` and their kin give a generator, which has no length and is always true.
pub const GENERATORS: Behaviour = Behaviour::before(2, 10);
/// Every argument of a filter or test that is undefined makes its result undefined.
pub const UNDEFINED_ARGUMENTS_SPREAD: Behaviour = Behaviour::since(2, 19);
/// `unique` is Jinja's, which ignores case and takes options.
pub const JINJA_UNIQUE: Behaviour = Behaviour::since(2, 8);
/// `unique` of lists or maps refuses `case_sensitive=false`. Before, it refused `true`.
pub const UNIQUE_FALLBACK_HEEDS_CASE: Behaviour = Behaviour::since(2, 12);
/// `min` and `max` are Jinja's, which ignore case, take options and accept an empty list.
pub const JINJA_EXTREMES: Behaviour = Behaviour::since(2, 11);
/// The pairs that `groupby` gives lack `.grouper` and `.list`.
pub const GROUPS_ARE_PLAIN: Behaviour = Behaviour::since(2, 3).until(2, 13);
/// A method such as `__setitem__` is undefined, so that calling it changes nothing.
pub const UNDERSCORE_METHODS_ARE_HIDDEN: Behaviour = Behaviour::since(2, 19);
/// `sum` makes up for rounding, as Python does from 3.12, which 2.16 is the first to support.
pub const COMPENSATED_SUMS: Behaviour = Behaviour::since(2, 16);
/// `pprint` sorts keys and breaks lines.
pub const PPRINT_LAYS_OUT: Behaviour = Behaviour::before(2, 19);

/// `is changed` and its kin give a boolean, whatever the result holds.
pub const BOOLEAN_TESTS: Behaviour = Behaviour::since(2, 19);
/// `is filter` and `is test` fail instead of being false.
pub const ASKING_FOR_A_MISSING_PLUGIN_FAILS: Behaviour = Behaviour::since(2, 14).until(2, 19);
pub const CONTAINS_TEST: Behaviour = Behaviour::since(2, 8);
/// `truthy`, `falsy` and `vault_encrypted`.
pub const TRUTHY_TESTS: Behaviour = Behaviour::since(2, 10);
pub const URI_TESTS: Behaviour = Behaviour::since(2, 14);
/// `timedout` and `vaulted_file`.
pub const TIMEDOUT_TEST: Behaviour = Behaviour::since(2, 18);
/// `version` takes `version_type`, and refuses an operand that is false.
pub const VERSION_TYPES: Behaviour = Behaviour::since(2, 11);
pub const PEP440_VERSIONS: Behaviour = Behaviour::since(2, 14);

/// `nested` and `together` take a term that is no list as a list of one.
pub const LOOKUPS_WRAP_SCALARS: Behaviour = Behaviour::before(2, 19);
/// `first_found`, `ini` and `csvfile` read keyword arguments, and not only options within a term.
pub const LOOKUP_KEYWORDS: Behaviour = Behaviour::since(2, 12);
/// `sequence` reads keyword arguments, and no longer hexadecimal numbers.
pub const SEQUENCE_KEYWORDS: Behaviour = Behaviour::since(2, 17);
pub const SEQUENCE_WITHOUT_TERMS: Behaviour = Behaviour::since(2, 19);
/// `first_found` keeps the candidates of earlier terms, and splits plain names and applies `paths` to them too.
pub const FIRST_FOUND_ACCUMULATES: Behaviour = Behaviour::since(2, 16);
pub const FIRST_FOUND_NORMALISES: Behaviour = Behaviour::since(2, 17);
/// `first_found` searches the folder of the task's module when called by `lookup()`, as it does in a loop.
pub const FIRST_FOUND_KNOWS_ITS_TASK: Behaviour = Behaviour::since(2, 19);
/// Once one pattern of `fileglob` has matched, later ones are sought in the first folder only.
pub const FILEGLOB_STOPS_EARLY: Behaviour = Behaviour::before(2, 10);
/// The key of `csvfile` may hold spaces.
pub const CSV_KEYS_WITH_SPACES: Behaviour = Behaviour::since(2, 11);
pub const CSV_NEEDS_TERMS: Behaviour = Behaviour::since(2, 16);
/// `csvfile` refuses a `col` that is no integer even if no row matches.
pub const CSV_COLUMN_IS_CHECKED: Behaviour = Behaviour::since(2, 19);
pub const UNVAULT_LOOKUP: Behaviour = Behaviour::since(2, 10);
pub const ENV_DEFAULT: Behaviour = Behaviour::since(2, 13);
/// `vars` gives an undefined value instead of failing, and its `default` is only for a missing name.
pub const VARS_GIVES_UNDEFINED: Behaviour = Behaviour::since(2, 19);
/// The `template` lookup parses output that reads as a list or map, unless `convert_data` is off.
pub const TEMPLATE_CONVERTS_DATA: Behaviour = Behaviour::before(2, 19);
