//! The only way to read a project. Paths are absolute here, and relative to the root in reports.

mod fence;
mod files;
mod sources;
mod span;
mod vault;

pub use files::{Disk, Files, Kind};
pub use sources::{Presence, ReadError, SourceFile, Sources};
pub use span::{FileId, Span};
pub use vault::{VaultPassword, is_vault};
