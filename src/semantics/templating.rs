//! Differences in how templates and conditions are evaluated.

use super::Behaviour;

/// The controller is taken to run Python 2, which orders any two values and has `iteritems`.
pub const PYTHON_2: Behaviour = Behaviour::before(2, 9);
/// A list or map is rendered element by element, so a broken sibling does no harm.
pub const LAZY_CONTAINERS: Behaviour = Behaviour::since(2, 19);
/// `"{{ n + 1 }}"` is a number, and text is never parsed again.
pub const NATIVE_RESULTS: Behaviour = Behaviour::since(2, 19);
/// A variable whose template reads an undefined name is itself undefined, instead of an error.
pub const NESTED_UNDEFINED: Behaviour = Behaviour::since(2, 14);
/// `omit` is a piece of text like any other, until it reaches a module's arguments.
pub const OMIT_IS_TEXT: Behaviour = Behaviour::before(2, 19);
/// A failure in a filter, a call or a variable is a value, which does no harm until it is used.
pub const DEFERRED_FAILURES: Behaviour = Behaviour::since(2, 19);
/// Every variable that a scope names is rendered as it opens, so a broken one fails even a branch that is not taken.
pub const NAMES_ARE_READ_AHEAD: Behaviour = Behaviour::before(2, 19);
/// A template on which Jinja's compiler fails, though its syntax is right, is handed back as it is.
pub const COMPILER_ERRORS_ARE_SWALLOWED: Behaviour = Behaviour::before(2, 19);
/// Not so if it is Python that finds bad syntax in what Jinja made.
pub const PYTHON_SYNTAX_ERRORS_FAIL: Behaviour = Behaviour::since(2, 16);
/// A lookup may not give an undefined value.
pub const LOOKUPS_REFUSE_UNDEFINED: Behaviour = Behaviour::since(2, 10).until(2, 19);
/// `missing.a.b` is undefined, instead of an error.
pub const CHAINED_UNDEFINED: Behaviour = Behaviour::since(2, 8);
/// An undefined element of a list or map fails when it is printed.
pub const UNDEFINED_ELEMENTS_FAIL: Behaviour = Behaviour::since(2, 13);
/// `default` replaces `a if b` when `b` is false.
pub const BLANK_TAKES_DEFAULT: Behaviour = Behaviour::before(2, 19);
/// A generator, view or range that a filter gives or a template prints becomes a list.
pub const UNROLLED_ITERATORS: Behaviour = Behaviour::since(2, 10);
/// The controller is taken to run Jinja 3.
pub const JINJA_3: Behaviour = Behaviour::since(2, 10);
/// Whether `to_json` keeps a result from being read as a literal is decided on the template's text.
pub const TEXT_FILTERS_BY_PATTERN: Behaviour = Behaviour::before(2, 13);
/// Text is read as a literal wherever Jinja joins pieces, a macro's too, and before its last newlines are restored.
pub const LITERALS_ON_JOINING: Behaviour = Behaviour::since(2, 13);
/// The text `[1 + 2]` is read as the list `[3]`.
pub const LITERALS_CALCULATE: Behaviour = Behaviour::before(2, 13);
/// Under `jinja2_native`, a template that gives one string has it read as a literal too.
pub const NATIVE_READS_ONE_STRING: Behaviour = Behaviour::since(2, 10);
/// Backslashes are doubled after a string's end has been found, so `'it\'s'` is a string.
pub const LEXER_DOUBLES_BACKSLASHES: Behaviour = Behaviour::since(2, 19);
/// A `#jinja2:` setting must have a known name and the right type.
pub const CHECKED_OVERRIDES: Behaviour = Behaviour::since(2, 19);
/// A string constant that holds Jinja is rendered in a condition and in a lookup's terms, and no other text is.
pub const EMBEDDED_CONSTANTS: Behaviour = Behaviour::since(2, 19);
/// A missing filter or test in an `if` fails only when it is reached.
pub const MISSING_FILTERS_WAIT: Behaviour = Behaviour::since(2, 19);
/// Jinja's own filters answer to `ansible.builtin.` too.
pub const JINJA_IS_BUILTIN: Behaviour = Behaviour::since(2, 19);
/// `result | changed`.
pub const TESTS_AS_FILTERS: Behaviour = Behaviour::before(2, 9);
/// `query()` and `q()`.
pub const LOOKUP_QUERY: Behaviour = Behaviour::since(2, 5);
pub const NOW: Behaviour = Behaviour::since(2, 8);
pub const UNDEF: Behaviour = Behaviour::since(2, 12);
/// A variable named `ansible_managed` wins over the setting.
pub const MANAGED_IS_VARIABLE: Behaviour = Behaviour::since(2, 19);
/// `ansible_managed` names the template, its time, its owner and the controller by default.
pub const MANAGED_NAMES_FILE: Behaviour = Behaviour::before(2, 2);
/// Attributes that start with an underscore are undefined.
pub const SANDBOXED: Behaviour = Behaviour::since(2, 19);
/// Within `loop(items)`, a missing key fails at once, even under `is defined`.
pub const RECURSION_TRIPS: Behaviour = Behaviour::since(2, 19);
/// A template that is imported without context fails on any name that it does not bind.
pub const ISOLATED_NAMES_FAIL: Behaviour = Behaviour::since(2, 9).until(2, 10);
/// The `template` module passes even a file without Jinja through it, which changes its line ends.
pub const MODULE_RENDERS_PLAIN_TEXT: Behaviour = Behaviour::before(2, 19);
/// A backslash between `{{` and `}}` in a YAML string is no escape.
pub const LITERAL_BACKSLASHES: Behaviour = Behaviour::since(2, 0);
/// `vars[name]` gives a variable as it was written, with its templates.
pub const VARS_ARE_UNRENDERED: Behaviour = Behaviour::since(2, 0).until(2, 19);
/// `hostvars[missing_host]` is empty, false and undefined, and fails only when it is looked into.
pub const MISSING_HOST_IS_BLANK: Behaviour = Behaviour::before(2, 10);

/// A condition is pasted into `{% if %}`, which takes no bare `a if b else c`.
pub const CONDITION_IS_IF_TAG: Behaviour = Behaviour::before(2, 16);
/// A condition must give a boolean, and is rendered first only if it is a template as a whole.
pub const STRICT_CONDITIONS: Behaviour = Behaviour::since(2, 19);
/// Text from a host or a lookup is not evaluated as a condition.
pub const UNSAFE_CONDITIONS_FAIL: Behaviour = Behaviour::since(2, 14);
/// `conditional_bare_variables` exists: `when: name` can evaluate the variable's text.
pub const BARE_VARIABLES: Behaviour = Behaviour::before(2, 12);
pub const BARE_VARIABLES_BY_DEFAULT: Behaviour = Behaviour::before(2, 10);
/// A condition that fails on an undefined name is settled by a `name is defined` anywhere in its text.
pub const DEFINED_TEST_RESCUES: Behaviour = Behaviour::before(2, 15);
/// The rescuing test may be about any name.
pub const ANY_DEFINED_TEST_RESCUES: Behaviour = Behaviour::before(2, 1);
