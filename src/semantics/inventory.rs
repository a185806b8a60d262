//! Differences in YAML, inventories and host patterns.

use super::Behaviour;

/// `!unsafe 5` is a number. Before, the tag made text of any scalar.
pub const UNSAFE_KEEPS_TYPE: Behaviour = Behaviour::since(2, 19);
