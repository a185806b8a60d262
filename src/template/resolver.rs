use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;

use super::{Arguments, Context, PluginKind};
use crate::value::{Name, Result, Unknown, Value};

/// Everything that a template can learn about the place where it is evaluated.
///
/// Results are memoised on what was asked here, so an evaluation may depend on nothing else.
pub trait Resolver {
    /// A variable, rendered; an undefined value if there is none. With a `host`, as `hostvars[host]` has it.
    ///
    /// `keys` are the subscripts that follow the name. Where containers are lazy, the resolver takes as many
    /// of them as it can before it renders, and says how many it took.
    fn variable(&self, host: Option<&str>, name: Name, keys: &[Value]) -> Result<(Value, usize)>;

    /// A variable before it is rendered, if it has one certain definition.
    fn written(&self, _name: Name) -> Option<Value> {
        None
    }

    /// Whether reading the variable would render something.
    fn holds_template(&self, name: Name) -> bool {
        self.written(name).is_some_and(|value| value.needs_rendering())
    }

    /// The names in `vars`, or in `hostvars[host]`, that start with `prefix`, and the unknown that hides further ones.
    fn variable_names(&self, host: Option<&str>, prefix: &str) -> (Vec<Name>, Option<Arc<Unknown>>);

    /// The keys of `hostvars`, as a list.
    fn hosts(&self) -> Value;

    fn has_host(&self, host: &str) -> bool;

    /// Renders every template in a value.
    fn render(&self, value: &Value) -> Result<Value>;

    /// Evaluates with further variables, which lazy variables see too.
    fn with_variables(&self, variables: &[(Name, Value)], evaluate: &mut dyn FnMut() -> Result<Value>)
    -> Result<Value>;

    /// The folders under which files and templates are sought, nearest first; the playbook's is last.
    fn search_path(&self) -> Arc<[PathBuf]>;

    /// Whether an earlier task may have created files on the controller.
    fn controller_may_have_changed(&self) -> bool {
        false
    }

    /// The module of the current task, whose name decides the folder that `first_found` searches.
    fn module(&self) -> Option<ArcStr> {
        None
    }

    /// The names of the hosts that a pattern selects, as a list. `--limit` plays no part.
    fn matching_hosts(&self, _pattern: &str) -> Option<Value> {
        None
    }

    /// The truth of this unknown, if the guard of the current step settles it.
    fn assumed(&self, _unknown: &Unknown) -> Option<bool> {
        None
    }

    /// What the scenario says a lookup gives for one term. For `env` the term is the variable's name, and null is unset.
    fn stubbed_lookup(&self, _lookup: &str, _term: &Value) -> Option<Value> {
        None
    }

    /// Whether the project has a plugin of its own under this name of one of Ansible's.
    fn replaces_builtin(&self, _kind: PluginKind, _name: &str) -> bool {
        false
    }

    /// Whether the project may have a Python plugin of this name, so that Ansible would not refuse it.
    fn has_plugin(&self, _kind: PluginKind, name: &ArcStr) -> bool {
        name.contains('.')
    }

    /// Calls the project's own plugin, if that is allowed. The input of a filter or test comes first.
    fn call_plugin(
        &self,
        _kind: PluginKind,
        _name: &ArcStr,
        _context: &dyn Context,
        _arguments: &Arguments,
    ) -> Option<Result<Value>> {
        None
    }
}
