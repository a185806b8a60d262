//! The only way to read a project. Paths are absolute here, and relative to the root in reports.

mod fence;
mod files;
mod git;
mod sources;
mod span;
#[cfg(test)]
mod test_project;
#[cfg(test)]
mod tests;
mod vault;

pub use files::{Disk, Files, Kind};
pub use git::GitRevision;
pub use sources::{Presence, ReadError, SourceFile, Sources};
pub use span::{FileId, Span};
#[cfg(test)]
pub use test_project::TestProject;
pub use vault::{VaultPassword, is_vault, open_vault, seal_vault};
