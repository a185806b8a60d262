use std::path::PathBuf;
use std::sync::Arc;

use super::{Field, Keywords, Node, NodeId};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::value::Name;

#[derive(Clone, Debug, Default)]
pub struct Playbook {
    /// In order, with imported playbooks in place.
    pub plays: Vec<Arc<Play>>,
    /// An error here means that Ansible refuses the playbook before its first task.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Default)]
pub struct Play {
    pub id: NodeId,
    pub span: Span,
    pub name: Option<Field>,
    /// Text or a list.
    pub hosts: Field,
    /// The folder of the file that holds the play: its `playbook_dir`.
    pub directory: PathBuf,
    /// The `import_playbook` entries that lead here, outermost first, with their `when`, `tags` and `vars`.
    pub imports: Vec<(Span, Arc<Keywords>)>,
    pub keywords: Arc<Keywords>,
    /// Each is a name, or a list of alternatives.
    pub vars_files: Vec<Field>,
    pub vars_prompt: Vec<Prompt>,
    pub pre_tasks: Vec<Node>,
    /// A block of kind `Role` for each entry.
    pub roles: Vec<Node>,
    pub tasks: Vec<Node>,
    pub post_tasks: Vec<Node>,
    pub handlers: Vec<Node>,
}

#[derive(Debug)]
pub struct Prompt {
    pub name: Name,
    pub span: Span,
    pub default: Option<Field>,
    pub private: bool,
    pub encrypt: bool,
}
