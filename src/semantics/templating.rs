//! Differences in how templates and conditions are evaluated.

use super::Behaviour;

/// The controller is taken to run Python 2, which orders any two values and has `iteritems`.
pub const PYTHON_2: Behaviour = Behaviour::before(2, 9);
/// A list or map is rendered element by element, so a broken sibling does no harm.
pub const LAZY_CONTAINERS: Behaviour = Behaviour::since(2, 19);
/// `"{{ n + 1 }}"` is a number, and text is never parsed again.
pub const NATIVE_RESULTS: Behaviour = Behaviour::since(2, 19);
/// A variable whose template reads an undefined name is itself undefined, instead of an error.
pub const NESTED_UNDEFINED: Behaviour = Behaviour::since(2, 13);
/// `omit` is a piece of text like any other, until it reaches a module's arguments.
pub const OMIT_IS_TEXT: Behaviour = Behaviour::before(2, 19);
