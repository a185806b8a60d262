//! The only way to read a project. Paths are absolute here, and relative to the root in reports.

mod files;
mod sources;
mod span;

pub use files::{Disk, Files, Kind};
pub use sources::{Presence, ReadError, SourceFile, Sources};
pub use span::{FileId, Span};
