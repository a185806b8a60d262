//! A task's module and arguments, in all the ways that they can be written.

use arcstr::ArcStr;
use itertools::Itertools;

use super::keywords::{Place, keyword_hint, unknown_keyword};
use super::reader::{Reader, field, quoted};
use super::split::{Pairs, RAW, first_word, key_values, piece};
use crate::diagnostic::Diagnostic;
use crate::playbook::{Action, Field, Task};
use crate::semantics::loading;
use crate::source::Span;
use crate::value::{Entries, Value};
use crate::yaml::Node;

/// A key of a task with its value.
pub(super) type Entry<'n> = (&'n Node, &'n Node);

/// A task whose arguments are still being gathered.
#[derive(Default)]
pub(super) struct Call<'n> {
    pub task: Task,
    pub args: Entries,
    /// The `apply` argument of an include.
    pub apply: Option<&'n Node>,
}

impl Call<'_> {
    pub fn span_of(&self, name: &str) -> Span {
        let found = self.task.arg_spans.iter().rfind(|(other, _)| other == name);
        found.map_or(self.task.args.span, |(_, span)| *span)
    }

    pub fn finish(mut self) -> Task {
        self.task.args.value = self.args.into();
        self.task
    }

    fn insert(&mut self, key: Value, value: Value, span: Span) {
        let name = ArcStr::from(key.text());
        self.task.arg_spans.retain(|(other, _)| *other != name);
        self.task.arg_spans.push((name, span));
        self.args.insert(key, value);
    }

    fn set_module(&mut self, name: Value, span: Span) {
        self.task.full_module = name.text().into();
        if name.needs_rendering() {
            self.task.module = self.task.full_module.clone();
            self.task.action = Action::Templated(Field { value: name, span });
        } else {
            self.task.module = self.task.full_module.rsplit('.').next().unwrap_or_default().into();
        }
    }

    /// The module takes a command line, from which only a few options are picked.
    fn is_free_form(&self) -> bool {
        let windows = self.task.full_module.starts_with("ansible.windows.");
        matches!(&*self.task.module, "command" | "shell" | "raw" | "script" | "win_command" | "win_shell")
            && (self.task.is_builtin() || windows)
    }

    fn takes_raw_params(&self) -> bool {
        let module = &*self.task.module;
        let is_include = module.starts_with("include") || module.starts_with("import_");
        let takes_words = is_include || matches!(module, "add_host" | "group_by" | "set_fact" | "meta");
        self.is_free_form() || (takes_words && self.task.is_builtin())
    }
}

impl Reader<'_> {
    /// Picks the module among `others`, the keys that are no keywords, and leaves there what is an old-style variable.
    pub fn call<'n>(&mut self, node: &'n Node, others: &mut Vec<Entry<'n>>, place: Place) -> Option<Call<'n>> {
        let mut call = Call::default();
        if let Some(args) = node.get("args") {
            self.args_keyword(args, &mut call);
        }
        match (node.get("action"), node.get("local_action")) {
            (Some(_), Some(second)) => {
                self.error(second.span, "a task cannot have both `action` and `local_action`");
                return None;
            }
            (Some(action), None) | (None, Some(action)) => self.action_keyword(action, &mut call)?,
            (None, None) => {
                let Some(index) = module_position(others, place) else {
                    let help = "every key here is a keyword; check for a stray `-` before the next line";
                    self.error_with_help(node.span, "this task has no module", help);
                    return None;
                };
                let (key, value) = others.remove(index);
                call.set_module(key.to_value(), key.span);
                call.task.args.span = value.span;
                self.arguments(value, &mut call)?;
            }
        }
        if call.task.module != "include" {
            others.drain(..).for_each(|(key, _)| self.surplus_key(key, &call.task, place));
        }
        if call.task.full_module.contains('.') && matches!(call.task.action, Action::Module) {
            self.loader.syntax.note(loading::FULL_MODULE_NAMES, node.span, || "a module's full name".into());
        }
        self.settle_raw_params(&mut call);
        Some(call)
    }

    fn surplus_key(&mut self, key: &Node, task: &Task, place: Place) {
        let mut problem = unknown_keyword(key, place);
        if problem.help.is_none() {
            problem.message.push_str(&format!(", and this one already has the module `{}`", task.full_module));
            problem.help =
                Some("indent it further if it is an argument, or start a new task with `-` if it is a module".into());
        }
        self.invalid_task_key(problem, !self.has(loading::EVERY_OTHER_KEY_IS_A_MODULE));
    }

    fn args_keyword<'n>(&mut self, args: &'n Node, call: &mut Call<'n>) {
        match args.as_scalar() {
            Some(value) if value.needs_rendering() => call.task.templated_args.push(field(args)),
            _ if args.as_mapping().is_some() => self.mapped_arguments(args, call, &[]),
            _ if args.to_value().truth().is_false() => {}
            _ => self.wrong_type(args, "`args`", "a map, or a template that gives one"),
        }
    }

    /// `action: copy src=a`, or `action: {module: copy, src: a}`.
    fn action_keyword<'n>(&mut self, action: &'n Node, call: &mut Call<'n>) -> Option<()> {
        let line = action.get("module").unwrap_or(action);
        let Some(text) = line.as_str() else {
            self.wrong_type(line, "an action", "text, or a map with `module`");
            return None;
        };
        let marks = line.to_value().marks;
        let (module, rest) = first_word(text).map_err(|cause| self.unsplittable(line, &cause)).ok()?;
        if module.is_empty() {
            self.error(line.span, "this action names no module");
            return None;
        }
        call.set_module(piece(&module, marks), line.span);
        call.task.args.span = action.span;
        self.mapped_arguments(action, call, &["module", "args"]);
        self.inline_arguments(&rest, line, call)?;
        action.get("args").map_or(Some(()), |args| self.arguments(args, call))
    }

    fn arguments<'n>(&mut self, value: &'n Node, call: &mut Call<'n>) -> Option<()> {
        match value.as_scalar() {
            Some(scalar) if scalar.is_null() => {}
            Some(scalar) if scalar.as_unknown().is_some() => call.insert(RAW.into(), scalar.clone(), value.span),
            _ if value.as_mapping().is_some() => self.mapped_arguments(value, call, &[]),
            _ => {
                let Some(text) = value.as_str() else {
                    self.wrong_type(value, &format!("what follows `{}`", call.task.full_module), "a map or text");
                    return None;
                };
                self.inline_arguments(text, value, call)?;
            }
        }
        Some(())
    }

    fn mapped_arguments<'n>(&mut self, map: &'n Node, call: &mut Call<'n>, except: &[&str]) {
        for (key, value) in map.as_mapping().unwrap_or_default() {
            match key.as_str().unwrap_or_default() {
                name if except.contains(&name) => continue,
                name if name.starts_with("_ansible_") && !call.is_free_form() && !call.task.module.is_empty() => {
                    self.error(key.span, format!("{} starts with `_ansible_`, which is reserved", quoted(key)));
                }
                "apply" => call.apply = Some(value),
                _ => {}
            }
            call.insert(key.to_value(), value.to_value(), value.span);
        }
    }

    fn inline_arguments(&mut self, text: &str, node: &Node, call: &mut Call) -> Option<()> {
        let pairs = match call.is_free_form() {
            true if self.has(loading::INLINE_STDIN) => Pairs::CommandOptions,
            true => Pairs::CommandOptionsWithoutStdin,
            false => Pairs::All,
        };
        let args = key_values(text, pairs, node.to_value().marks).map_err(|cause| self.unsplittable(node, &cause));
        args.ok()?.into_iter().for_each(|(key, value)| call.insert(key, value, node.span));
        Some(())
    }

    pub fn unsplittable(&mut self, node: &Node, cause: &str) {
        let help =
            "quotes count even in a shell comment; written as a map (`cmd:` for a command), the text is not split";
        self.error_with_help(node.span, format!("these arguments cannot be split into words: {cause}"), help);
    }

    fn settle_raw_params(&mut self, call: &mut Call) {
        let has_words = call.args.get(RAW).is_some_and(|words| words.as_str() != Some(""));
        let span = call.span_of(RAW);
        if has_words && !call.takes_raw_params() {
            self.stray_words(call, span);
        }
        let has_cmd = call.task.is_builtin() && matches!(&*call.task.module, "command" | "shell" | "script");
        if has_cmd
            && self.has(loading::CMD_IS_FREE_FORM)
            && let Some(command) = call.args.shift_remove("cmd")
        {
            if has_words {
                self.error(span, "the command is given twice: as text, and as `cmd`");
            }
            call.insert(RAW.into(), command, call.span_of("cmd"));
        }
    }

    /// Words without `=` must be a template that gives a map of arguments.
    fn stray_words(&mut self, call: &mut Call, span: Span) {
        let Some(words) = call.args.shift_remove(RAW) else { return };
        if words.needs_rendering() || words.as_unknown().is_some() {
            return call.task.templated_args.push(Field { value: words, span });
        }
        let message = format!("`{}` takes only `name=value` words, not {}", call.task.full_module, words.shown());
        let problem = Diagnostic::load_error(span, message).with_help("put quotes around a value that holds spaces");
        if self.has(loading::STRAY_WORDS_REFUSED_EARLY) {
            self.report(problem);
        } else if call.task.is_builtin() && matches!(call.task.action, Action::Module) {
            call.task.defect = Some(Box::new(problem));
        } else {
            call.args.insert(RAW.into(), words);
        }
    }
}

/// The key that most likely is the module, since playsim has no list of all modules.
fn module_position(entries: &[Entry], place: Place) -> Option<usize> {
    if entries.len() == 1 {
        return Some(0);
    }
    entries.iter().position_min_by_key(|(key, value)| match key.as_str().unwrap_or_default() {
        name if name == "include" || name.contains('.') => 0,
        _ if value.as_sequence().is_some() => 3,
        name if keyword_hint(name, place).is_some() => 2,
        _ => 1,
    })
}
