//! Lists of tasks, blocks, and a task's own keywords.

use std::path::Path;
use std::sync::Arc;

use super::Refusal;
use super::action::{Call, Entry};
use super::keywords::{Place, set, shared, unknown_keyword};
use super::reader::{Reader, field, fields, one_or_many, quoted, suggestion};
use super::scope::Scope;
use super::split::RAW;
use crate::diagnostic::Diagnostic;
use crate::playbook::{Action, Block, Field, Keyword, Loop, Node, Task};
use crate::semantics::loading;
use crate::source::Span;
use crate::value::{Name, Value};
use crate::yaml;

const LOOP_OPTIONS: [&str; 7] =
    ["loop_var", "index_var", "label", "pause", "extended", "extended_allitems", "break_when"];

/// The lookups whose misspelling after `with_` is told from a plugin that playsim does not know.
const USUAL_LOOKUPS: [&str; 10] = [
    "with_items",
    "with_dict",
    "with_fileglob",
    "with_first_found",
    "with_indexed_items",
    "with_inventory_hostnames",
    "with_nested",
    "with_sequence",
    "with_subelements",
    "with_together",
];

pub(super) fn name_of(node: &yaml::Node) -> Option<Field> {
    node.get("name").filter(|name| !name.is_null()).map(field)
}

impl Reader<'_> {
    /// The tasks of an included or imported file, which is named at `span`.
    pub fn task_file(&mut self, path: &Path, span: Span, scope: &Scope) -> Result<Arc<[Node]>, Refusal> {
        let mut scope = scope.clone();
        scope.enter_file(path);
        self.cached(&self.loader.task_files, (path.into(), scope.setting.clone()), &scope, |reader| {
            let document = reader.document(path, span)?;
            reader.nested(path, span, |reader| reader.file_of_tasks(&document, &scope).into())
        })
    }

    pub fn file_of_tasks(&mut self, document: &yaml::Node, scope: &Scope) -> Vec<Node> {
        let empty = document.as_sequence().is_none() && document.to_value().truth().is_false();
        if empty { Vec::new() } else { self.tasks(document, "a file of tasks", scope) }
    }

    /// A play's or file's list, in which Ansible passes over what is empty.
    pub fn tasks(&mut self, list: &yaml::Node, what: &str, scope: &Scope) -> Vec<Node> {
        if !list.is_null() && list.as_sequence().is_none() {
            self.wrong_type(list, what, "a list");
        }
        let items = list.as_sequence().unwrap_or_default().iter().filter(|item| !item.is_null());
        items.filter_map(|item| self.node(item, scope)).collect()
    }

    fn node(&mut self, node: &yaml::Node, scope: &Scope) -> Option<Node> {
        if node.as_mapping().is_none() {
            self.wrong_type(node, "a task", "a map");
            None
        } else if ["block", "rescue", "always"].iter().any(|section| node.get(section).is_some()) {
            Some(Node::Block(self.block(node, scope)))
        } else {
            self.task(node, scope)
        }
    }

    fn block(&mut self, node: &yaml::Node, scope: &Scope) -> Arc<Block> {
        let id = self.loader.next_id();
        let keywords = shared(self.only_keywords(node, Place::BLOCK));
        let scope = scope.within(&keywords);
        let [block, rescue, always] = ["block", "rescue", "always"].map(|name| self.section(node, name, &scope));
        let has_tasks = node.get("block").is_some_and(|list| list.as_sequence().is_none_or(|list| !list.is_empty()));
        if !has_tasks && rescue.len() + always.len() > 0 {
            self.error(node.span, "`rescue` and `always` need a `block` with tasks beside them");
        }
        Arc::new(Block {
            id,
            span: node.span,
            name: name_of(node),
            keywords,
            block,
            rescue,
            always,
            ..Block::default()
        })
    }

    fn section(&mut self, block: &yaml::Node, name: &str, scope: &Scope) -> Vec<Node> {
        let Some(list) = block.get(name) else { return Vec::new() };
        if list.as_sequence().is_none() {
            self.wrong_type(list, &format!("`{name}`"), "a list of tasks");
        }
        let mut nodes = Vec::new();
        for item in list.as_sequence().unwrap_or_default() {
            if scope.setting.handlers && item.get("block").is_some() && self.has(loading::PLAIN_HANDLERS) {
                self.error(item.span, "a block of handlers cannot hold another block");
            }
            nodes.extend(self.node(item, scope));
        }
        nodes
    }

    fn task(&mut self, node: &yaml::Node, scope: &Scope) -> Option<Node> {
        let place = if scope.setting.handlers { Place::HANDLER } else { Place::TASK };
        let (mut loops, mut others) = (Vec::new(), Vec::new());
        let mut keywords = self.keywords(node, place, |_, key, value| {
            let is_loop = key.as_str().is_some_and(|name| name.starts_with("with_"));
            if is_loop { &mut loops } else { &mut others }.push((key, value));
        });
        if let Some(action) = node.get("local_action") {
            set(&mut keywords, Keyword::DelegateTo, Field { value: "localhost".into(), span: action.span });
        }
        let mut call = self.call(node, &mut others, place)?;
        if node.get("first_available_file").is_some() {
            // The file that is found is the source, where none is written.
            call.args.entry("src".into()).or_insert(Value::written("{{ item }}"));
        }
        let conditions = |name| node.get(name).map_or_else(Vec::new, fields);
        call.task = Task {
            id: self.loader.next_id(),
            span: node.span,
            name: name_of(node),
            collections: scope.collections_with(&keywords),
            keywords: shared(keywords),
            repeat: self.repeat(node, &loops, place),
            changed_when: conditions("changed_when"),
            failed_when: conditions("failed_when"),
            until: conditions("until"),
            listen: conditions("listen"),
            ..call.task
        };
        if let Some(register) = node.get("register").filter(|name| !name.is_null()) {
            self.register(register, &mut call.task);
        }
        let mut topics = node.get("listen").into_iter().flat_map(one_or_many);
        if let Some(topic) =
            topics.find(|topic| topic.as_str().is_none()).filter(|_| self.has(loading::TOPICS_ARE_TEXT))
        {
            self.wrong_type(topic, "a topic", "text");
        }
        self.by_module(call, node, &others, scope)
    }

    fn by_module(&mut self, mut call: Call, node: &yaml::Node, others: &[Entry], scope: &Scope) -> Option<Node> {
        let builtin = if call.task.is_builtin() { call.task.module.clone() } else { "".into() };
        match builtin.as_str() {
            "include" => return self.old_include(call, node, others, scope),
            "include_tasks" | "import_tasks" => return self.tasks_inclusion(call, node, scope),
            "include_role" | "import_role" => return self.role_inclusion(call, node, scope),
            "import_playbook" => {
                let help = "move it to the top level of the playbook, or use `import_tasks`";
                let problem = Diagnostic::load_error(node.span, "`import_playbook` cannot stand among tasks");
                match self.has(loading::STRAY_WORDS_REFUSED_EARLY) {
                    true => self.report(problem.with_help(help)),
                    false => call.task.defect = Some(Box::new(problem.with_help(help))),
                }
            }
            "meta" => self.meta(&mut call, scope),
            _ => self.check_module(&call.task),
        }
        if let Some(value) = node.get("static") {
            self.error(value.span, "`static` is only a keyword of `include` and `include_role`");
        }
        Some(Node::Task(Arc::new(call.finish())))
    }

    fn meta(&mut self, call: &mut Call, scope: &Scope) {
        call.task.action = Action::Meta;
        let ends_role = call.args.get(RAW).and_then(Value::as_str) == Some("end_role");
        if ends_role && self.has(loading::END_ROLE) && (scope.setting.handlers || scope.setting.role.is_none()) {
            self.error(call.task.args.span, "`end_role` can only stand among a role's tasks");
        }
    }

    fn register(&mut self, node: &yaml::Node, task: &mut Task) {
        if let Some(entries) = node.as_mapping() {
            self.require(loading::REGISTER_PROJECTIONS, node.span, || "`register` as a map".into(), None);
            for (key, expression) in entries {
                self.check_variable_name(key);
                let name = Name::new(&key.to_value().text());
                let text = expression.to_value().text().into_owned();
                let is_whole = text == "_task.polymorphic_result" || text == "_task.result" && task.repeat.is_none();
                if is_whole && task.register.is_none() {
                    task.register = Some((name, key.span));
                } else {
                    task.projections.push((
                        name,
                        Field { value: Value::written(format!("{{{{ {text} }}}}")), span: expression.span },
                    ));
                }
            }
        } else if node.as_scalar().is_none() {
            self.wrong_type(node, "`register`", "a variable's name");
        } else {
            if self.has(loading::CHECKED_REGISTER) {
                self.check_variable_name(node);
            }
            task.register = Some((Name::new(&node.to_value().text()), node.span));
        }
    }

    fn repeat(&mut self, node: &yaml::Node, loops: &[Entry], place: Place) -> Option<Loop> {
        let control = node.get("loop_control").inspect(|control| self.check_loop_control(control));
        let plain = node.get("loop").filter(|source| !source.is_null());
        if let Some((key, _)) = loops.get(if plain.is_some() { 0 } else { 1 }) {
            self.error(key.span, format!("{} is a second loop on this task", quoted(key)));
        }
        let (lookup, source) = match (loops.first(), node.get("first_available_file")) {
            (Some(&(key, source)), _) => (Some(self.lookup_name(key, source, place)), source),
            (None, Some(source)) => (Some("first_found"), source),
            (None, None) => (None, plain?),
        };
        let option = |name| control.and_then(|control| control.get(name)).filter(|value| !value.is_null());
        Some(Loop {
            lookup: lookup.map(Into::into),
            source: field(source),
            loop_var: option("loop_var").map(field),
            index_var: option("index_var").map(field),
            label: option("label").map(field),
            pause: option("pause").map(field),
            extended: option("extended").map(field),
            extended_allitems: option("extended_allitems").map(field),
            break_when: option("break_when").map_or_else(Vec::new, fields),
        })
    }

    fn lookup_name<'n>(&mut self, key: &'n yaml::Node, source: &yaml::Node, place: Place) -> &'n str {
        let keyword = key.as_str().unwrap_or_default();
        let lookup = keyword.strip_prefix("with_").unwrap_or(keyword);
        if source.is_null() {
            self.error(key.span, format!("{} has nothing to loop over", quoted(key)));
        }
        if !USUAL_LOOKUPS.contains(&keyword)
            && !matches!(lookup, "list" | "lines" | "dig" | "etcd" | "pipe" | "file" | "ini" | "redis")
            && let Some(help) = suggestion(keyword, USUAL_LOOKUPS)
            && self.loader.plugins.find("lookup_plugins", lookup).is_none()
        {
            self.invalid_task_key(unknown_keyword(key, place).with_help(help), true);
        }
        lookup
    }

    fn check_loop_control(&mut self, control: &yaml::Node) {
        let Some(entries) = control.as_mapping() else { return self.wrong_type(control, "`loop_control`", "a map") };
        for (key, value) in entries {
            let name = key.as_str().unwrap_or_default();
            self.check_option(name, key.span, "loop_control", &LOOP_OPTIONS);
            let is_text = name.ends_with("_var") || (name == "label" && self.has(loading::LABEL_IS_TEXT));
            if is_text && value.as_scalar().is_none() {
                self.wrong_type(value, &quoted(key), "text");
            }
        }
    }

    pub fn check_option(&mut self, name: &str, span: Span, owner: &str, known: &[&str]) {
        if known.contains(&name) {
            return self.require(loading::versions_with(name), span, || format!("`{name}` in `{owner}`"), None);
        }
        let help = suggestion(name, known.iter().copied());
        let problem = Diagnostic::load_error(span, format!("`{name}` is not an option of `{owner}`"));
        self.report(Diagnostic { help, ..problem });
    }
}
