//! The tasks that bring in other tasks. A static one becomes a block; a dynamic one stays a task.

use std::path::Path;
use std::sync::Arc;

use super::Refusal;
use super::action::{Call, Entry};
use super::keywords::{Place, is_keyword, shared, split_tags};
use super::reader::{Reader, quoted};
use super::scope::Scope;
use super::search::{self, Timing};
use super::split::RAW;
use crate::definition::Definitions;
use crate::diagnostic::Diagnostic;
use crate::playbook::{Action, Block, BlockKind, Field, Keywords, Node, Task, Use};
use crate::semantics::loading;
use crate::source::Span;
use crate::value::{Marks, Value};
use crate::yaml;

const ROLE_OPTIONS: [&str; 12] = [
    "name",
    "role",
    "tasks_from",
    "vars_from",
    "defaults_from",
    "handlers_from",
    "apply",
    "public",
    "private",
    "allow_duplicates",
    "rolespec_validate",
    "rescuable",
];

/// What a dynamic include takes besides a loop.
const INCLUDE_KEYWORDS: [&str; 16] = [
    "action",
    "args",
    "collections",
    "debugger",
    "ignore_errors",
    "listen",
    "loop",
    "loop_control",
    "name",
    "no_log",
    "register",
    "run_once",
    "tags",
    "timeout",
    "vars",
    "when",
];

/// What becomes of a static include that cannot be resolved on loading.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Otherwise {
    Refuse,
    /// It was only static by Ansible's own choice.
    Defer,
}

impl Reader<'_> {
    /// `include_tasks` and `import_tasks`.
    pub fn tasks_inclusion(&mut self, mut call: Call, node: &yaml::Node, scope: &Scope) -> Option<Node> {
        let module = call.task.module.clone();
        self.require(loading::IMPORTS, node.span, || format!("`{module}`"), Some("`include`"));
        if self.has(loading::STRICT_INCLUDE_OPTIONS) {
            self.check_options(&call, &[RAW, "file", "apply"]);
        } else {
            inline_variables(&mut call);
        }
        self.settle_file(&mut call)?;
        let apply = self.apply(&mut call, node);
        call.task.action = Action::IncludeTasks { apply };
        match module.as_str() {
            "import_tasks" => self.import_tasks(call, Otherwise::Refuse, scope),
            _ => Some(Node::Task(call.finish().into())),
        }
    }

    /// `include`, which is static unless something stands against it.
    pub fn old_include(&mut self, mut call: Call, node: &yaml::Node, keys: &[Entry], scope: &Scope) -> Option<Node> {
        let instead = Some("`import_tasks` or `include_tasks`");
        self.require(loading::INCLUDE_OF_TASKS, node.span, || "`include`".into(), instead);
        for (key, _) in keys {
            self.require(
                loading::KEYS_BESIDE_INCLUDE,
                key.span,
                || "a variable beside `include`".into(),
                Some("`vars`"),
            );
        }
        self.settle_file(&mut call)?;
        if self.has(loading::INLINE_TAGS)
            && let Some(value) = call.args.shift_remove("tags")
        {
            let tags = Field { value, span: call.task.args.span };
            Arc::make_mut(&mut call.task.keywords).tags.extend(split_tags(&tags));
        }
        for (key, value) in keys {
            variables_of(&mut call.task).insert(&key.to_value().text(), value.to_value(), key.span);
        }
        let keywords = Arc::make_mut(&mut call.task.keywords);
        keywords.params.clone_from(&keywords.vars);
        inline_variables(&mut call);
        call.task.action = Action::IncludeTasks { apply: None };
        let nameable = !call.args[RAW].needs_rendering() || self.has(loading::TEMPLATED_INCLUDE_IS_STATIC);
        match static_keyword(node).or(self.is_static_by_config(scope).then_some(true)) {
            Some(true) => self.import_tasks(call, Otherwise::Refuse, scope),
            None if nameable && call.task.repeat.is_none() && !scope.setting.dynamic => {
                self.import_tasks(call, Otherwise::Defer, scope)
            }
            _ => Some(Node::Task(call.finish().into())),
        }
    }

    /// `include_role` and `import_role`.
    pub fn role_inclusion(&mut self, mut call: Call, node: &yaml::Node, scope: &Scope) -> Option<Node> {
        let module = call.task.module.clone();
        let is_import = module == "import_role";
        let versions = if is_import { loading::IMPORTS } else { loading::INCLUDE_ROLE };
        self.require(versions, node.span, || format!("`{module}`"), None);
        if scope.setting.handlers && self.has(loading::PLAIN_HANDLERS) {
            self.error(node.span, format!("`{module}` cannot be a handler"));
        }
        if call.args.get("name").or(call.args.get("role")).is_none_or(Value::is_null) {
            self.error(call.task.args.span, format!("`{module}` needs the role's `name`"));
            return None;
        }
        if self.has(loading::STRICT_ROLE_OPTIONS) {
            self.check_options(&call, &ROLE_OPTIONS);
        }
        for (name, value) in &call.args {
            let name = name.text();
            if name.ends_with("_from") && value.as_str().is_none() && value.as_unknown().is_none() {
                self.error(call.span_of(&name), format!("`{name}` must be the name of a file"));
            }
        }
        if is_import && call.args.contains_key("public") {
            let name = || "`public` in `import_role`".into();
            self.require(loading::PUBLIC_ON_IMPORT_ROLE, call.span_of("public"), name, None);
        }
        if is_import && call.args.contains_key("rescuable") {
            self.error(call.span_of("rescuable"), "an import takes no `rescuable`");
        }
        let apply = self.apply(&mut call, node);
        call.task.action = Action::IncludeRole { apply };
        let task = call.finish();
        if is_import || static_keyword(node) == Some(true) {
            return self.import_role(task, Otherwise::Refuse, scope);
        }
        let may_be_static = static_keyword(node).is_none() && task.repeat.is_none() && !scope.setting.dynamic;
        if may_be_static && self.has(loading::STATIC_INCLUDE_ROLE) {
            return self.import_role(task, Otherwise::Defer, scope);
        }
        Some(Node::Task(task.into()))
    }

    fn is_static_by_config(&self, scope: &Scope) -> bool {
        let config = &self.loader.semantics.config;
        let asked = config.task_includes_static || (scope.setting.handlers && config.handler_includes_static);
        asked && self.has(loading::STATIC_INCLUDES_BY_CONFIG)
    }

    fn check_options(&mut self, call: &Call, known: &[&str]) {
        for name in call.args.keys().map(Value::shown_text) {
            self.check_option(&name, call.span_of(&name), &call.task.module, known);
        }
    }

    /// Leaves the file's name under `_raw_params`.
    fn settle_file(&mut self, call: &mut Call) -> Option<()> {
        let is_given = |name: &Value| !name.truth().is_false();
        if !call.args.get(RAW).is_some_and(is_given) {
            let Some(file) = call.args.shift_remove("file").filter(is_given) else {
                let problem =
                    Diagnostic::load_error(call.task.args.span, format!("`{}` names no file", call.task.module));
                if call.task.module == "include_tasks" && !self.has(loading::FILELESS_INCLUDE_IS_REFUSED) {
                    call.task.defect = Some(Box::new(problem));
                    return Some(());
                }
                self.report(problem);
                return None;
            };
            call.task.args.span = call.span_of("file");
            call.args.insert(RAW.into(), file);
        }
        Some(())
    }

    /// The keywords that a dynamic include gives to its tasks. Refuses those that stand on the include instead.
    fn apply(&mut self, call: &mut Call, node: &yaml::Node) -> Option<Arc<Keywords>> {
        let is_import = call.task.module.starts_with("import_");
        if !is_import && self.has(loading::STRICT_INCLUDE_KEYWORDS) {
            for (key, _) in node.as_mapping().unwrap_or_default() {
                let name = key.as_str().unwrap_or_default();
                if is_keyword(name, Place::TASK) && !INCLUDE_KEYWORDS.contains(&name) {
                    let message = format!("{} is not a keyword of `{}`", quoted(key), call.task.module);
                    let help = "put it under `apply`, or on a block around the include";
                    self.invalid_task_key(Diagnostic::load_error(key.span, message).with_help(help), true);
                }
            }
        }
        call.args.shift_remove("apply");
        let apply = call.apply?;
        match apply.as_mapping() {
            None => self.wrong_type(apply, "`apply`", "a map of keywords"),
            Some([]) => {}
            Some(_) if is_import => {
                self.error_with_help(apply.span, "an import takes no `apply`", "put the keywords on the import itself");
            }
            Some(_) => {
                // Ansible reads these keywords only when the include runs.
                let mut later = Reader::new(self.loader);
                let keywords = later.only_keywords(apply, Place::BLOCK);
                call.task.defect = later.problems.into_iter().next().map(Box::new);
                return Some(shared(keywords));
            }
        }
        None
    }

    fn import_tasks(&mut self, call: Call, otherwise: Otherwise, scope: &Scope) -> Option<Node> {
        let (name, span) = (call.args[RAW].clone(), call.task.args.span);
        let task = call.finish();
        let inner = scope.within(&task.keywords);
        let name = match self.static_name(&name, &task, otherwise, &inner) {
            Ok(name) => name,
            Err(Otherwise::Defer) => return Some(self.deferred(task)),
            Err(Otherwise::Refuse) => return None,
        };
        let sources = &self.loader.sources;
        let loaded = search::find_tasks(sources, &name.text(), &scope.setting, Timing::Loading)
            .ok_or_else(|| Refusal::Missing(search::missing_tasks(sources, &name.shown_text(), &scope.setting, span)))
            .and_then(|path| Ok((self.task_file(&path, span, &inner)?, path)));
        match loaded {
            Ok((nodes, path)) => Some(imported(task, BlockKind::Import(path), nodes.to_vec())),
            Err(Refusal::Missing(_))
                if otherwise == Otherwise::Defer && self.has(loading::MISSING_INCLUDE_IS_DEFERRED) =>
            {
                Some(Node::Task(task.into()))
            }
            Err(refusal) => self.refused(refusal, task),
        }
    }

    fn import_role(&mut self, task: Task, otherwise: Otherwise, scope: &Scope) -> Option<Node> {
        let scope = scope.within(&task.keywords);
        let args = match self.static_name(&task.args.value, &task, otherwise, &scope) {
            Ok(args) => args,
            Err(Otherwise::Defer) => return Some(self.deferred(task)),
            Err(Otherwise::Refuse) => return None,
        };
        match self.requested_role(&args, &task, Use::Imported, &scope) {
            Ok(kind) => Some(imported(task, kind, Vec::new())),
            Err(refusal) => self.refused(refusal, task),
        }
    }

    /// Inside a dynamic include more variables exist than loading sees, so there a name may wait for the run.
    fn static_name(
        &mut self,
        name: &Value,
        task: &Task,
        otherwise: Otherwise,
        scope: &Scope,
    ) -> Result<Value, Otherwise> {
        if let Some(repeat) = &task.repeat {
            let help = format!("use `{}`", task.module.replace("import_", "include_"));
            let help = if task.module.starts_with("import_") { &help } else { "take away `static`" };
            self.error_with_help(repeat.source.span, format!("a static `{}` cannot loop", task.module), help);
            return Err(Otherwise::Refuse);
        }
        match self.render(name, scope) {
            Ok(name) if !name.holds(Marks::UNKNOWN) => Ok(name),
            Err(error) if otherwise == Otherwise::Refuse && !(scope.setting.dynamic && error.undefined().is_some()) => {
                self.unrenderable(&error, task.args.span);
                Err(Otherwise::Refuse)
            }
            _ => Err(Otherwise::Defer),
        }
    }

    fn refused(&mut self, refusal: Refusal, task: Task) -> Option<Node> {
        if let Refusal::Unreadable(_) = refusal {
            return Some(self.deferred(task));
        }
        self.refuse(refusal, task.args.span);
        None
    }

    /// An import that is left to the run. The block passes its keywords on, as the import would.
    fn deferred(&self, mut task: Task) -> Node {
        let keywords = std::mem::take(&mut task.keywords);
        let (id, span) = (self.loader.next_id(), task.span);
        Node::Block(Arc::new(Block { id, span, keywords, block: vec![Node::Task(task.into())], ..Block::default() }))
    }

    /// Stands for tasks that cannot be read, so that the run knows of the gap.
    pub fn unreadable_tasks(&self, path: &Path, span: Span) -> Node {
        let mut task = self.builtin_task("include_tasks", Value::map([(RAW, path.into())]), span);
        task.action = Action::IncludeTasks { apply: None };
        Node::Task(task.into())
    }

    pub fn builtin_task(&self, module: &str, args: Value, span: Span) -> Task {
        let full_module = format!("ansible.builtin.{module}").into();
        let args = Field { value: args, span };
        Task { id: self.loader.next_id(), span, full_module, module: module.into(), args, ..Task::default() }
    }
}

fn imported(task: Task, kind: BlockKind, block: Vec<Node>) -> Node {
    let Task { id, span, name, keywords, .. } = task;
    Node::Block(Arc::new(Block { id, span, name, kind, keywords, block, ..Block::default() }))
}

fn static_keyword(node: &yaml::Node) -> Option<bool> {
    let value = node.get("static").filter(|value| !value.is_null())?.to_value();
    Some(!value.truth().is_false())
}

/// Turns the `k=v` words after a file's name into variables.
fn inline_variables(call: &mut Call) {
    let words = call.args.keys().filter(|key| key.as_str() != Some(RAW)).cloned().collect::<Vec<_>>();
    for key in words {
        let (value, span) = (call.args.shift_remove(&key).unwrap_or_default(), call.task.args.span);
        variables_of(&mut call.task).insert(&key.text(), value, span);
    }
}

fn variables_of(task: &mut Task) -> &mut Definitions {
    Arc::make_mut(Arc::make_mut(&mut task.keywords).vars.get_or_insert_default())
}
