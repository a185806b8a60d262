//! Differences in what modules accept and return. Their options are in `data/modules/arguments.tsv`.

use super::Behaviour;

/// Null is checked against the type of an option that is required or has a default.
pub const NULL_ARGUMENTS_ARE_CHECKED: Behaviour = Behaviour::since(2, 15);
/// An option of type `str` refuses null.
pub const NULL_IS_NOT_TEXT: Behaviour = Behaviour::since(2, 15).until(2, 19);
/// An option of type `int` takes `2.0`.
pub const WHOLE_DECIMALS_ARE_INTEGERS: Behaviour = Behaviour::since(2, 18);

/// A command that check mode skips still has `rc` and `stdout`.
pub const SKIPPED_COMMAND_HAS_OUTPUT: Behaviour = Behaviour::since(2, 10);
/// Check mode skips a command or script only if it has neither `creates` nor `removes`, and then without a change.
pub const CREATES_WORKS_IN_CHECK_MODE: Behaviour = Behaviour::since(2, 12);
/// A job's `started` and `finished` are booleans instead of 1 and 0.
pub const JOB_STATE_IS_BOOLEAN: Behaviour = Behaviour::since(2, 19);
