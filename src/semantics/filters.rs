//! Differences in Ansible's own filters and lookups.

use super::Behaviour;

/// `(?i)` may stand anywhere in a pattern. Python 3.11, which 2.18 is the first to require, wants it at the start.
pub const REGEX_FLAGS_ANYWHERE: Behaviour = Behaviour::before(2, 18);
