//! Values as Python has them, plus what playsim cannot know. Knows nothing of YAML, Jinja or hosts.
//!
//! Unknown (playsim cannot tell), undefined (Ansible has no value), null, `omit` and an error are five things.

mod cause;
mod compare;
mod containers;
mod convert;
mod data;
mod error;
mod fingerprint;
mod join;
mod json;
mod literal;
mod name;
mod text;
mod truth;
mod unknown;

pub use cause::{Cause, CauseKind};
pub use containers::{Entries, Extent, List, ListKind, Map};
pub use data::{Data, Marks, Object, Value};
pub use error::{Error, ErrorKind, Result, Undefined, UndefinedKind};
pub use fingerprint::{fingerprint_of, mix};
pub use name::Name;
pub use text::{REDACTED, float_text, secrets_are_shown, show_secrets};
pub use truth::Truth;
pub use unknown::{HOLE, Kind, Unknown};
