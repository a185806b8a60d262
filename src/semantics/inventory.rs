//! Differences in YAML, inventories and host patterns.

use super::Behaviour;

/// `!unsafe` may stand before a list or a mapping.
pub const UNSAFE_COLLECTIONS: Behaviour = Behaviour::since(2, 11);
/// `!unsafe 5` is a number. Before, the tag made text of any scalar.
pub const UNSAFE_KEEPS_TYPE: Behaviour = Behaviour::since(2, 19);
/// A directory's `*.ini` files are read as inventories, instead of being passed over.
pub const INI_FILES_IN_DIRECTORIES: Behaviour = Behaviour::since(2, 19);
/// `ansible_group_priority` orders groups of one depth, and is no variable.
pub const GROUP_PRIORITY: Behaviour = Behaviour::since(2, 4);
/// The port in `host:port` becomes `ansible_port`. Before, it was `ansible_ssh_port`.
pub const ANSIBLE_PORT: Behaviour = Behaviour::since(2, 0);
/// `inventory_hostname_short` of an IP address is the whole address, and not its first number.
pub const ADDRESSES_STAY_WHOLE: Behaviour = Behaviour::since(2, 13);
/// In an INI inventory, `...` and a complex number such as `5j` are text.
pub const ODD_LITERALS_ARE_TEXT: Behaviour = Behaviour::since(2, 19);
/// An INI inventory cannot be read if it is named by a path with a comma in it.
pub const COMMA_BREAKS_INI: Behaviour = Behaviour::since(2, 19);
