use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Block, Node};
use crate::definition::Definitions;

/// A role's files, as one choice of `tasks_from` and its siblings selects them.
#[derive(Clone, Debug, Default)]
pub struct Role {
    /// As Ansible's `role_name` has it, without the collection.
    pub name: ArcStr,
    pub collection: Option<ArcStr>,
    pub path: PathBuf,
    /// One entry per file; later ones win.
    pub defaults: Vec<Arc<Definitions>>,
    pub vars: Vec<Arc<Definitions>>,
    /// Blocks of kind `Role`, which run before `tasks`.
    pub dependencies: Vec<Arc<Block>>,
    /// Led by a `validate_argument_spec` task if the role has a specification.
    pub tasks: Vec<Node>,
    pub handlers: Vec<Node>,
    /// From `meta/main.yml`.
    pub allow_duplicates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// Under a play's `roles:`.
    Listed,
    Dependency,
    Imported,
    Included,
}

/// One place that runs a role. Its `when`, `tags` and `vars` are the keywords of the block that holds it.
#[derive(Debug)]
pub struct RoleUse {
    pub role: Arc<Role>,
    pub how: Use,
    /// The keys of a `roles:` or dependency entry that are no keywords.
    pub params: Arc<Definitions>,
    /// Uses with one identity are the same role to Ansible, which runs it once per host and play.
    pub identity: u64,
    /// The options of `import_role` and `include_role`, where they are given.
    pub allow_duplicates: Option<bool>,
    pub public: Option<bool>,
}
