//! A task's module and arguments, rendered.

use arcstr::ArcStr;
use indexmap::IndexMap;

use super::execution::Site;
use super::loops::{PACKAGE_ARGUMENTS, SQUASHED_NAMES};
use crate::load::is_core_module;
use crate::modules::{Failure, FailureKind};
use crate::playbook::{Action, Field, Keyword};
use crate::semantics::running::{EARLY_DELEGATION, MODULE_DEFAULTS_ARE_RESOLVED, STRICT_KEYWORD_TYPES};
use crate::value::{Data, Entries, Error, List, Map, Marks, Name, Unknown, Value};
use crate::vars::View;

/// Ansible renders these for every task that runs, though they change nothing that playsim shows.
const CHECKED: [Keyword; 6] =
    [Keyword::Async, Keyword::BecomeMethod, Keyword::Connection, Keyword::Delay, Keyword::Poll, Keyword::Timeout];
const BOOLEAN: [Keyword; 6] =
    [Keyword::Become, Keyword::CheckMode, Keyword::DelegateFacts, Keyword::Diff, Keyword::IgnoreErrors, Keyword::NoLog];

fn render(view: &View, field: &Field) -> Result<Value, Failure> {
    view.finish(&field.value).map_err(|error| Failure::new(FailureKind::Argument, error, field.span))
}

/// The value of a keyword that takes a boolean.
pub fn boolean(view: &View, value: &Value) -> Result<Option<bool>, Error> {
    let is_unset = value.is_null() || value.is_omit() || value.as_unknown().is_some() || value.as_str() == Some("");
    match value.as_flag() {
        None if !is_unset && view.semantics().has(STRICT_KEYWORD_TYPES) => {
            Err(Error::failure(format!("this keyword needs a boolean, and gets {}", value.shown())))
        }
        flag => Ok(flag),
    }
}

impl Site<'_> {
    pub fn early_delegate(&self, view: &View) -> Result<(), Failure> {
        if view.semantics().has(EARLY_DELEGATION) {
            self.setting(view, Keyword::DelegateTo)?;
        }
        Ok(())
    }

    pub fn check_keywords(&self, view: &View) -> Result<(), Failure> {
        for keywords in self.frame.keywords(self.task) {
            for (keyword, field) in &keywords.single {
                if field.value.needs_rendering() && CHECKED.contains(keyword) {
                    self.setting(view, *keyword)?;
                } else if field.value.as_bool().is_none() && BOOLEAN.contains(keyword) {
                    let value = self.setting(view, *keyword)?.unwrap_or_default();
                    boolean(view, &value).map_err(|error| Failure::new(FailureKind::Argument, error, field.span))?;
                }
            }
            // While facts are gathered, the environment may still lack them.
            if !matches!(self.task.module.as_str(), "setup" | "gather_facts") {
                keywords.environment.iter().try_for_each(|field| render(view, field).map(|_| ()))?;
            }
        }
        Ok(())
    }

    /// The last part of the module's name.
    pub fn module(&self, view: &View) -> Result<ArcStr, Failure> {
        let Action::Templated(field) = &self.task.action else { return Ok(self.task.module.clone()) };
        Ok(render(view, field)?.shown_text().rsplit('.').next().unwrap_or_default().into())
    }

    pub fn arguments(&self, view: &View) -> Result<Value, Failure> {
        let (task, mut entries, mut rest) = (self.task, Entries::default(), None);
        for field in self.module_defaults(view)?.iter().chain(&task.templated_args) {
            let given = render(view, field)?;
            match &given.data {
                Data::Map(map) => {
                    entries.extend(
                        map.iter().map(|(key, value)| (key.clone(), value.clone().marked(given.marks.spreading()))),
                    );
                    rest = map.rest().cloned().or(rest);
                }
                _ if given.is_omit() => {}
                Data::Unknown(unknown) => rest = Some(unknown.clone()),
                _ => {
                    let error = Error::failure(format!("the arguments must be a map, and are {}", given.shown()));
                    return Err(Failure::new(FailureKind::Argument, error, field.span));
                }
            }
        }
        let squashed = self.squashed_argument().and_then(|_| view.get(Name::new(SQUASHED_NAMES)).ok());
        let squashed = squashed.filter(|names| names.as_list().is_some());
        for (key, value) in task.args.value.as_map().into_iter().flat_map(|args| args.iter()) {
            let (key, value) = match (key.as_str(), &squashed) {
                // `assert` evaluates its conditions itself.
                (Some("that"), _) if task.module == "assert" => (key.clone(), value.clone()),
                (Some(name), Some(names)) if PACKAGE_ARGUMENTS.contains(&name) => ("name".into(), names.clone()),
                _ => (key.clone(), view.finish(value).map_err(|error| self.broken_argument(key, error))?),
            };
            if value.is_omit() && view.semantics().has(EARLY_DELEGATION) {
                continue;
            }
            entries.insert(Value::new(key.data), value);
        }
        Ok(without_omitted(Map::with_rest(entries, rest).into()))
    }

    fn broken_argument(&self, key: &Value, error: Error) -> Failure {
        let written = self.task.arg_spans.iter().find(|(name, _)| key.as_str() == Some(name));
        Failure::new(FailureKind::Argument, error, written.map_or(self.task.args.span, |(_, span)| *span))
    }

    /// The defaults for this module, those of groups first. An inner entry replaces an outer one whole.
    fn module_defaults(&self, view: &View) -> Result<Vec<Field>, Failure> {
        let (task, mut groups, mut own) = (self.task, IndexMap::new(), None);
        for field in self.frame.keywords(task).flat_map(|keywords| &keywords.module_defaults) {
            let defaults = if field.value.as_map().is_some() { field.value.clone() } else { render(view, field)? };
            for (name, arguments) in defaults.as_map().into_iter().flat_map(|map| map.iter()) {
                let (name, entry) = (name.text(), |value| Field { value, span: field.span });
                let resolves =
                    view.semantics().has(MODULE_DEFAULTS_ARE_RESOLVED) && name.rsplit('.').next() == Some(&task.module);
                if let Some(group) = name.strip_prefix("group/") {
                    let arguments = match self.loader.action_group_has(group, task) {
                        Some(has) => has.then(|| arguments.clone()),
                        None if task.is_builtin() && is_core_module(&task.module) => None,
                        None => Some(Unknown::unmodelled(format!("which modules are in `{name}`")).into()),
                    };
                    groups.extend(arguments.map(|arguments| (group.to_owned(), entry(arguments))));
                } else if name == task.full_module.as_str() || resolves {
                    own = Some(entry(arguments.clone()));
                }
            }
        }
        Ok(groups.into_values().chain(own).collect())
    }
}

/// Drops the entries whose value is `omit`, at any depth.
fn without_omitted(value: Value) -> Value {
    let kept = match &value.data {
        _ if !value.holds(Marks::OMIT) => return value,
        Data::Map(map) => {
            let entries = map.iter().filter(|(_, item)| !item.is_omit());
            let entries = entries.map(|(key, item)| (key.clone(), without_omitted(item.clone())));
            Value::from(Map::with_rest(entries.collect(), map.rest().cloned()))
        }
        Data::List(list) => List::new(list.kind, list.iter().cloned().map(without_omitted).collect()).into(),
        _ => return value,
    };
    kept.marked(value.marks.spreading())
}
