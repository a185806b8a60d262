//! Checks arguments against an argument spec, a role's or a module's. What is unknown passes.

use itertools::Itertools;

use crate::diagnostic::near_miss;
use crate::semantics::Semantics;
use crate::semantics::modules::{NULL_ARGUMENTS_ARE_CHECKED, NULL_IS_NOT_TEXT, WHOLE_DECIMALS_ARE_INTEGERS};
use crate::value::{Data, Entries, Kind, Marks, Unknown, Value};

/// The first thing that Ansible would refuse.
#[derive(Debug)]
pub struct Violation {
    /// The outermost argument concerned.
    pub argument: String,
    pub message: String,
}

type Checked<T = ()> = Result<T, Violation>;

fn violation<T>(argument: &str, message: String) -> Checked<T> {
    Err(Violation { argument: argument.into(), message })
}

/// `spec` has `options`, and may have rules such as `mutually_exclusive`. `given` is a map.
pub fn check(spec: &Value, given: &Value, semantics: &Semantics) -> Checked {
    let Some(options) = spec.get("options") else { return Ok(()) };
    let (Some(options), Some(map)) = (options.as_map().filter(|map| map.rest().is_none()), given.as_map()) else {
        return Ok(());
    };
    let values = map.iter().map(|(name, value)| (name.clone(), value.clone().marked(given.marks.spreading())));
    let mut arguments = Arguments { values: values.collect(), is_open: map.rest().is_some(), semantics };
    arguments.resolve_names(options, given.marks)?;
    arguments.exclusive(spec)?;
    for (name, option) in options.iter() {
        arguments.option(&name.text(), option)?;
    }
    arguments.companions(spec)
}

pub fn items(value: Option<Value>) -> Vec<Value> {
    value.and_then(|list| Some(list.as_list()?.to_vec())).unwrap_or_default()
}

fn quoted(names: &[Value], separator: &str) -> String {
    names.iter().map(|name| format!("`{}`", name.shown_text())).join(separator)
}

struct Arguments<'a> {
    values: Entries,
    is_open: bool,
    semantics: &'a Semantics,
}

impl Arguments<'_> {
    /// An unknown value may be `omit`.
    fn has(&self, name: &Value) -> bool {
        self.values.get(name).is_some_and(|value| value.as_unknown().is_none_or(|it| it.exists && it.kind != Kind::Any))
    }

    fn lacks(&self, name: &Value) -> bool {
        !self.is_open && !self.values.contains_key(name)
    }

    /// Puts each alias under its option, and refuses any other name.
    fn resolve_names(&mut self, options: &Entries, marks: Marks) -> Checked {
        let aliases = options.iter().flat_map(|(name, option)| {
            items(option.get("aliases")).into_iter().map(move |alias| (alias, name.clone()))
        });
        let aliases = aliases.collect_vec();
        let is_known = |name: &Value| options.contains_key(name) || aliases.iter().any(|(alias, _)| alias == name);
        if let Some(name) = self.values.keys().find(|name| !is_known(name) && self.has(name)) {
            let name = name.clone().marked(marks.spreading()).shown_text();
            let meant = near_miss(&name, options.keys().filter_map(Value::as_str));
            let hint = meant.map(|meant| format!(" (did you mean `{meant}`?)")).unwrap_or_default();
            return violation(&name, format!("there is no option `{name}`{hint}"));
        }
        for (alias, name) in aliases {
            if let Some(value) = self.values.get(&alias).cloned() {
                self.values.insert(name, value);
            }
        }
        Ok(())
    }

    fn exclusive(&self, spec: &Value) -> Checked {
        for group in items(spec.get("mutually_exclusive")) {
            let given = items(Some(group)).into_iter().filter(|name| self.has(name)).collect_vec();
            if let [_, .., last] = &given[..] {
                return violation(&last.text(), format!("{} exclude each other", quoted(&given, " and ")));
            }
        }
        Ok(())
    }

    /// The rules by which one option calls for others. They see defaults and converted values.
    fn companions(&self, spec: &Value) -> Checked {
        for group in items(spec.get("required_one_of")).into_iter().map(|group| items(Some(group))) {
            if !group.is_empty() && group.iter().all(|name| self.lacks(name)) {
                return violation("", format!("{} is required", quoted(&group, " or ")));
            }
        }
        for group in items(spec.get("required_together")).into_iter().map(|group| items(Some(group))) {
            if group.iter().any(|name| self.has(name)) && group.iter().any(|name| self.lacks(name)) {
                return violation("", format!("{} are required together", quoted(&group, " and ")));
            }
        }
        for rule in items(spec.get("required_if")).into_iter().map(|rule| items(Some(rule))) {
            let [name, value, wanted, any @ ..] = &rule[..] else { continue };
            let (wanted, one_will_do) = (items(Some(wanted.clone())), any.iter().any(|any| any.truth().is_true()));
            let missing = wanted.iter().filter(|name| self.lacks(name)).cloned().collect_vec();
            let is_short = !missing.is_empty() && (!one_will_do || missing.len() == wanted.len());
            if is_short && self.values.get(name).is_some_and(|given| given == value) {
                let (name, missing) = (name.shown_text(), quoted(&missing, if one_will_do { " or " } else { " and " }));
                return violation(&name, format!("`{name}: {}` needs {missing}", value.shown_text()));
            }
        }
        Ok(())
    }

    fn option(&mut self, name: &str, option: &Value) -> Checked {
        let flag = |key| option.get(key).is_some_and(|flag| flag.truth().is_true());
        let default = option.get("default").filter(|default| !default.is_null());
        if flag("required") && default.is_some() {
            return violation(name, format!("`{name}` is both required and given a default"));
        }
        let is_strict = flag("required") || default.is_some();
        let empty = || flag("apply_defaults").then(|| Entries::default().into());
        let value = match self.values.get(name).cloned() {
            Some(value) => value,
            None if self.is_open => return Ok(()),
            None if flag("required") => return violation(name, format!("`{name}` is required")),
            None if let Some(default) = default.or_else(empty) => default,
            None => return Ok(()),
        };
        let value = match value.is_null() && !(is_strict && self.semantics.has(NULL_ARGUMENTS_ARE_CHECKED)) {
            true => value,
            false => self.typed(name, option, &value)?,
        };
        choose(name, &items(option.get("choices")), &value)?;
        if ["type", "elements"].iter().any(|key| option.get(key).is_some_and(|wanted| wanted.text() == "dict")) {
            for inner in value.one_or_many() {
                check(option, &inner.clone().marked(value.marks.spreading()), self.semantics)
                    .or_else(|inner| violation(name, format!("in `{name}`, {}", inner.message)))?;
            }
        }
        self.values.insert(name.into(), value);
        Ok(())
    }

    fn typed(&self, name: &str, option: &Value, value: &Value) -> Checked<Value> {
        let convert = |value: &Value, wanted: &Value, what: &str| match self.converted(value, &wanted.text()) {
            Some(converted) => Ok(converted.marked(value.marks.spreading())),
            None => {
                violation(name, format!("{what} must be of type {}, and is {}", wanted.shown_text(), value.shown()))
            }
        };
        let wanted = option.get("type").filter(|wanted| !wanted.is_null()).unwrap_or_else(|| "str".into());
        let value = convert(value, &wanted, &format!("`{name}`"))?;
        let (Some(list), Some(elements)) = (value.as_list(), option.get("elements")) else { return Ok(value) };
        let each = |item: &Value| {
            convert(&item.clone().marked(value.marks.spreading()), &elements, &format!("each item of `{name}`"))
        };
        Ok(list.iter().map(each).collect::<Checked<Vec<_>>>()?.into())
    }

    /// The value as that type, if Ansible can convert it.
    fn converted(&self, value: &Value, wanted: &str) -> Option<Value> {
        let passes = || Some(Unknown::unmodelled("a converted argument").into());
        let number = || value.as_float().or_else(|| value.as_str()?.trim().replace('_', "").parse().ok());
        match (wanted, &value.data) {
            (_, Data::Unknown(_) | Data::Object(_) | Data::Omit) | ("list", Data::List(_)) | ("dict", Data::Map(_)) => {
                Some(value.clone())
            }
            ("str" | "path", Data::Null) => passes().filter(|_| !self.semantics.has(NULL_IS_NOT_TEXT)),
            ("str" | "path", _) if value.holds(Marks::UNKNOWN) => passes(),
            ("str" | "path", _) => Some(value.text().into_owned().into()),
            ("bool", _) => value.as_flag().map(Value::from),
            ("int", Data::Int(_) | Data::Bool(_)) => Some(value.clone()),
            ("int", _) => {
                let is_digits = value.as_str().is_some_and(|text| !text.contains(['.', 'e', 'E']));
                let is_taken = is_digits || self.semantics.has(WHOLE_DECIMALS_ARE_INTEGERS);
                number().filter(|number| is_taken && number.fract() == 0.0).map(|number| (number as i64).into())
            }
            ("float", _) => number().map(Value::from),
            ("list", Data::Str(text)) => Some(Value::list(text.split(','))),
            ("list", _) => value.as_float().map(|_| Value::list([value.text().into_owned()])),
            ("dict", Data::Str(text)) if text.starts_with('{') || text.contains('=') => passes(),
            ("dict", _) => None,
            ("raw", _) => Some(value.clone()),
            _ => passes(),
        }
    }
}

fn choose(name: &str, choices: &[Value], value: &Value) -> Checked {
    // YAML reads `yes` as a boolean, which Ansible turns back into the one choice that means the same.
    let respelt = |item: &Value| {
        let is_boolean = matches!(item.as_str(), Some("True" | "False")) && value.as_list().is_none();
        is_boolean && choices.iter().filter(|choice| choice.as_flag() == item.as_flag()).count() == 1
    };
    let fits = |item: &&Value| respelt(item) || choices.iter().any(|choice| !choice.equals(item).is_false());
    match value.one_or_many().iter().find(|item| !fits(item)) {
        Some(item) if !choices.is_empty() && item.as_unknown().is_none() => {
            let item = item.clone().marked(value.marks.spreading()).shown();
            violation(name, format!("`{name}` must be one of {}, and is {item}", quoted(choices, ", ")))
        }
        _ => Ok(()),
    }
}
