//! Variables: which definition wins for a host at a step, and what it renders to.
//!
//! Nothing is merged per task. A name is looked up through the layers of a shared [`Scope`] and through what
//! the [`Store`] holds for the host. The store keeps every write with its time, so a [`View`] can be opened on
//! any past step. Evaluations are memoised on what they read, and so paid once per distinct input.

mod bindings;
mod facts;
mod guard;
mod magic;
mod memo;
mod read;
mod reader;
mod render;
mod resolve;
mod scope;
mod store;
mod view;
mod world;

pub use bindings::Binding;
pub use facts::{Facts, is_gathered_fact, may_be_fact};
pub use guard::Guard;
pub use memo::Table;
pub use reader::Reader;
pub use scope::{GuardedLayer, Scope};
pub use store::{Store, Time, Write};
pub use view::View;
pub use world::{Membership, World};
