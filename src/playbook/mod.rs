//! Plays, roles, blocks and tasks as they are written. Nodes are immutable and hold no run state.
//!
//! Nothing is inherited or rendered here: `exec` passes keywords and variables down as it walks.

mod keywords;
mod play;
mod role;
mod task;

pub use keywords::{Field, Keyword, Keywords};
pub use play::{Play, Playbook, Prompt};
pub use role::{Role, RoleUse, Use};
pub use task::{Action, Block, BlockKind, Loop, Node, NodeId, Task};
