//! Modules that do not exist, for which Ansible refuses the whole file.
//!
//! A name that playsim cannot place may belong to a collection or a library that is not at hand, and passes.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::collections::split_full_name;
use super::reader::{Reader, suggestion};
use crate::diagnostic::Diagnostic;
use crate::playbook::{Action, Task};

const CORE: &str = include_str!("../../data/modules/core-names.txt");
const MOVED: &str = include_str!("../../data/modules/moved-names.txt");

fn names(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.starts_with('#'))
}

/// Whether Ansible has shipped the module itself since the others moved to collections.
pub fn is_core_module(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| names(CORE).collect());
    NAMES.contains(name)
}

fn has_moved(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| names(MOVED).collect());
    NAMES.contains(name)
}

impl Reader<'_> {
    pub fn check_module(&mut self, task: &Task) {
        let is_known = task.is_builtin() && (is_core_module(&task.module) || has_moved(&task.module));
        if is_known || !matches!(task.action, Action::Module) || self.loader.module_source(task).is_some() {
            return;
        }
        let problem = if task.is_builtin() { missing_builtin(task) } else { self.missing_in_collection(task) };
        problem.into_iter().for_each(|problem| self.report(problem));
    }

    fn missing_in_collection(&self, task: &Task) -> Option<Diagnostic> {
        let (collection, name) = split_full_name(&task.full_module)?;
        let (sources, home) = (&self.loader.sources, self.loader.collection(collection)?);
        let runtime = sources.read(&home.join("meta/runtime.yml"));
        if name.iter().count() > 1 || runtime.is_ok_and(|file| file.text.contains(&format!(" {}:", task.module))) {
            return None;
        }
        let files = sources.list(&home.join("plugins/modules"));
        let modules = || files.iter().filter_map(|file| file.split('.').next());
        let problem = Diagnostic::load_error(task.span, format!("`{collection}` has no module `{}`", task.module));
        (!files.is_empty() && modules().all(|module| module != task.module))
            .then(|| Diagnostic { help: suggestion(&task.module, modules()), ..problem })
    }
}

/// A short name is taken for a slip only if it is nearly that of one of Ansible's own modules.
fn missing_builtin(task: &Task) -> Option<Diagnostic> {
    let help = suggestion(&task.module, names(CORE));
    let is_slip = help.is_some() && task.collections.is_empty();
    let problem = Diagnostic::load_error(task.span, format!("there is no module `{}`", task.full_module));
    (is_slip || task.full_module.starts_with("ansible.builtin.")).then_some(Diagnostic { help, ..problem })
}
