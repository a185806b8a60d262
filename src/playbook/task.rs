use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Field, Keywords, RoleUse};
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::value::{Name, Value};

/// Unique among the plays, blocks and tasks of one loader. It depends on the order of loading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

#[derive(Clone, Debug)]
pub enum Node {
    Task(Arc<Task>),
    Block(Arc<Block>),
}

#[derive(Debug, Default)]
pub enum BlockKind {
    /// The `block` keyword.
    #[default]
    Written,
    /// `import_tasks`, or a static `include`, of this file.
    Import(PathBuf),
    /// The block's three lists are empty: the tasks are the role's.
    Role(RoleUse),
}

#[derive(Debug, Default)]
pub struct Block {
    pub id: NodeId,
    pub span: Span,
    pub name: Option<Field>,
    pub kind: BlockKind,
    pub keywords: Arc<Keywords>,
    pub block: Vec<Node>,
    pub rescue: Vec<Node>,
    pub always: Vec<Node>,
}

impl Block {
    pub fn role_use(&self) -> Option<&RoleUse> {
        if let BlockKind::Role(role) = &self.kind { Some(role) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub enum Action {
    /// Any module or action plugin, known or not.
    #[default]
    Module,
    /// `action: "{{ ansible_pkg_mgr }} name=x"`: the template that names the module.
    Templated(Field),
    /// `include_tasks`, or a dynamic `include`. The file is the argument `_raw_params` or `file`.
    IncludeTasks {
        apply: Option<Arc<Keywords>>,
    },
    IncludeRole {
        apply: Option<Arc<Keywords>>,
    },
    /// What to do is the argument `_raw_params`.
    Meta,
}

#[derive(Debug, Default)]
pub struct Loop {
    /// The lookup of `with_<lookup>`; none for `loop`.
    pub lookup: Option<ArcStr>,
    pub source: Field,
    pub loop_var: Option<Field>,
    pub index_var: Option<Field>,
    pub label: Option<Field>,
    pub pause: Option<Field>,
    pub extended: Option<Field>,
    pub extended_allitems: Option<Field>,
    pub break_when: Vec<Field>,
}

#[derive(Debug, Default)]
pub struct Task {
    pub id: NodeId,
    /// The task's first line.
    pub span: Span,
    pub name: Option<Field>,
    pub action: Action,
    /// The module's name as written.
    pub full_module: ArcStr,
    /// The last part of that name.
    pub module: ArcStr,
    /// A map, with k=v and `args:` folded in, and free-form text under `_raw_params`.
    pub args: Field,
    /// Where each argument is written.
    pub arg_spans: Vec<(ArcStr, Span)>,
    /// Templates that give further arguments as a map, which `args` overrides.
    pub templated_args: Vec<Field>,
    pub keywords: Arc<Keywords>,
    pub repeat: Option<Loop>,
    pub register: Option<(Name, Span)>,
    pub changed_when: Vec<Field>,
    pub failed_when: Vec<Field>,
    pub until: Vec<Field>,
    /// The topics of a handler.
    pub listen: Vec<Field>,
    /// The other entries of `register` as a map: each name with its expression, as a template.
    pub projections: Vec<(Name, Field)>,
    /// Where short names are looked for: what its own and the enclosing keywords list, and its role's collection.
    pub collections: Arc<[ArcStr]>,
    /// A mistake that Ansible only meets when the task runs, and that fails it then.
    pub defect: Option<Box<Diagnostic>>,
}

impl Task {
    /// The variables that it sets, as far as their names are written in it.
    pub fn names_set(&self) -> Vec<Name> {
        let registered =
            self.register.iter().map(|(name, _)| name).chain(self.projections.iter().map(|(name, _)| name));
        let given: Vec<Value> = match self.module.as_str() {
            "set_fact" => self.args.value.as_map().into_iter().flat_map(|args| args.keys().cloned()).collect(),
            "include_vars" => self.args.value.get("name").into_iter().collect(),
            _ => Vec::new(),
        };
        registered.copied().chain(given.iter().map(|name| Name::new(&name.shown_text()))).collect()
    }

    /// A dynamic include, of tasks or of a role.
    pub fn is_include(&self) -> bool {
        matches!(self.action, Action::IncludeTasks { .. } | Action::IncludeRole { .. })
    }

    /// The module is Ansible's own, and not a namesake from a collection.
    pub fn is_builtin(&self) -> bool {
        matches!(self.full_module.strip_suffix(self.module.as_str()), Some("" | "ansible.builtin." | "ansible.legacy."))
    }
}
