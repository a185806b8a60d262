//! Hosts, groups, their variables, and the patterns that select them.
//!
//! Ids stay valid while an inventory grows. No script or plugin of the project ever runs.

mod address;
mod change;
mod formats;
mod load;
mod model;
mod pattern;
#[cfg(test)]
mod tests;
mod vars_folders;

pub use address::{parse_address, short_name};
pub use load::{Inline, load, load_with};
pub use model::{Group, GroupId, Host, HostId, Inventory, is_localhost};
pub use pattern::{Selection, split_pattern};
pub use vars_folders::{Owner, VarsEntry, VarsFolders};
