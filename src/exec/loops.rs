//! The items of a loop, and the variables of each pass.

use std::sync::Arc;

use super::arguments::boolean;
use super::conditions::{Verdict, identified};
use super::execution::Site;
use crate::definition::fault_in_name;
use crate::modules::{Failure, FailureKind};
use crate::playbook::{Field, Loop};
use crate::semantics::Limit;
use crate::semantics::running::{BARE_LOOPS, LOOP_VARS_ARE_CHECKED, SQUASHED_LOOPS, STRICT_KEYWORD_TYPES};
use crate::value::{Data, Error, ListKind, Marks, Name, Result, Unknown, Value};
use crate::vars::View;

const SQUASHING_MODULES: [&str; 10] =
    ["apk", "apt", "dnf", "homebrew", "openbsd_pkg", "pacman", "pip", "pkgng", "yum", "zypper"];

pub struct Source {
    pub items: Vec<Value>,
    /// Set if the list is unknown: the one item then stands for any that there are.
    pub doubt: Option<Arc<Unknown>>,
    /// That one item may stand for many.
    pub repeats: bool,
    loop_var: Name,
    index_var: Option<Name>,
    /// For `extended`: whether `ansible_loop` has `allitems`.
    extended: Option<bool>,
}

pub fn source(site: &Site, view: &View) -> Result<Source, Failure> {
    let default = Loop::default();
    let repeat = site.task.repeat.as_ref().unwrap_or(&default);
    let broken = |error| Failure::new(FailureKind::Loop, error, repeat.source.span);
    let control =
        |field: &Option<Field>| field.as_ref().map(|field| view.finish(&field.value)).transpose().map_err(broken);
    let name = |field| match control(field)? {
        Some(name)
            if view.semantics().has(LOOP_VARS_ARE_CHECKED)
                && name.as_str().is_some_and(|name| fault_in_name(name, view.semantics()).is_some()) =>
        {
            Err(broken(Error::failure(format!("{} cannot name a variable", name.shown()))))
        }
        name => Ok(name.map(|name| Name::new(&name.text()))),
    };
    let flag = |field| control(field)?.map_or(Ok(None), |flag| boolean(view, &flag).map_err(broken));
    let is_odd = |pause: &Value| pause.as_str().is_some_and(|text| text.trim().parse::<f64>().is_err());
    if let Some(pause) =
        control(&repeat.pause)?.filter(|pause| is_odd(pause) && view.semantics().has(STRICT_KEYWORD_TYPES))
    {
        return Err(broken(Error::failure(format!("`pause` needs a number, and gets {}", pause.shown()))));
    }

    let list = match &repeat.lookup {
        Some(lookup) => looked_up(site, view, lookup, &repeat.source.value),
        None => view.finish(&repeat.source.value),
    };
    let list = list.map_err(broken)?;
    let mut source = Source {
        items: Vec::new(),
        doubt: None,
        repeats: false,
        loop_var: name(&repeat.loop_var)?.unwrap_or_else(|| Name::new("item")),
        index_var: name(&repeat.index_var)?,
        extended: flag(&repeat.extended)?.unwrap_or(false).then_some(flag(&repeat.extended_allitems)?.unwrap_or(true)),
    };
    match &list.data {
        Data::List(items) if matches!(items.kind, ListKind::List | ListKind::Tuple) || repeat.lookup.is_some() => {
            view.semantics().limits.check(Limit::Items, items.len()).map_err(|limit| broken(Error::limit(limit)))?;
            source.items = items.iter().map(|item| item.clone().marked(list.marks.spreading())).collect();
            source.squash(site, view, repeat);
        }
        Data::Unknown(unknown) => source.stand_in(unknown, list.marks.spreading(), (view.time, repeat.source.span)),
        _ => return Err(broken(Error::failure(format!("`loop` needs a list, and gets {}", list.shown())))),
    }
    Ok(source)
}

fn looked_up(site: &Site, view: &View, lookup: &str, terms: &Value) -> Result<Value> {
    let bare = terms.as_str().map(str::trim).filter(|_| view.semantics().has(BARE_LOOPS) && !terms.needs_rendering());
    let root = |text: &str| Name::new(text.split(['|', '.', '[']).next().unwrap_or_default().trim());
    let terms = match bare {
        Some(text) if text.contains('|') || view.get(root(text))?.as_undefined().is_none() => {
            Value::written(format!("{{{{ {text} }}}}"))
        }
        _ => terms.clone(),
    };
    let terms = if lookup.ends_with("first_found") { with_gaps(view, &terms)? } else { view.finish(&terms)? };
    if matches!(lookup, "items" | "list") && terms.as_unknown().is_some_and(|unknown| is_lists(&unknown.choices)) {
        return Ok(terms);
    }
    let items = view.loop_items(lookup, &terms, &site.task.module)?;
    let as_list = |item: &Value| {
        item.as_list().map_or_else(|| item.clone(), |tuple| Value::list(tuple.to_vec()).marked(item.marks))
    };
    Ok(match items.as_list() {
        Some(list) if list.iter().filter_map(Value::as_list).any(|item| item.kind == ListKind::Tuple) => {
            Value::list(list.iter().map(as_list)).marked(items.marks)
        }
        _ => items,
    })
}

fn is_lists(choices: &[Value]) -> bool {
    let is_flat = |list: &crate::value::List| list.iter().all(|item| item.as_list().is_none());
    !choices.is_empty() && choices.iter().all(|choice| choice.as_list().is_some_and(is_flat))
}

/// Renders a value, leaving an undefined value for each template that has none.
fn with_gaps(view: &View, value: &Value) -> Result<Value> {
    match (view.render(value), &value.data) {
        (Err(error), _) if error.undefined().is_none() => Err(error),
        (Err(_), Data::List(list)) => {
            Ok(list.iter().map(|item| with_gaps(view, item)).collect::<Result<Vec<_>>>()?.into())
        }
        (Err(_), Data::Map(map)) => {
            let entries = map.iter().map(|(key, item)| Ok((key.clone(), with_gaps(view, item)?)));
            Ok(Value::map(entries.collect::<Result<Vec<_>>>()?))
        }
        (Err(error), _) => Ok(error.undefined().cloned().into()),
        (rendered, _) => rendered,
    }
}

impl Source {
    /// One item for an unknown list. If the list is one of a few, so is the item.
    fn stand_in(&mut self, list: &Arc<Unknown>, marks: Marks, place: impl std::hash::Hash) {
        let lists: Option<Vec<_>> = list.choices.iter().map(Value::as_list).collect();
        let lists = lists.filter(|lists| !lists.is_empty());
        let choices: Vec<Value> = lists.iter().flatten().flat_map(|list| list.iter().cloned()).collect();
        let id = crate::value::fingerprint_of((&place, list.id));
        self.repeats = lists.as_ref().is_none_or(|lists| lists.iter().any(|list| list.len() > 1));
        let item = Unknown { id: if self.repeats { 0 } else { id }, choices, ..list.vague() };
        self.items = vec![Value::from(item).marked(marks)];
        if lists.is_none_or(|lists| lists.iter().any(|list| list.len() != 1)) {
            self.doubt = Some(identified(&Arc::new(list.vague()), place));
        }
    }

    /// Old versions hand all the names to a package module at once.
    fn squash(&mut self, site: &Site, view: &View, repeat: &Loop) {
        let Some(name) = site.squashed_argument().filter(|_| view.semantics().has(SQUASHED_LOOPS)) else { return };
        let is_items = matches!(repeat.lookup.as_deref(), Some("items" | "list"));
        if !is_items || self.items.is_empty() || self.items.iter().any(|item| item.as_str().is_none()) {
            return;
        }
        let named = |item: &Value| {
            view.set_local(self.loop_var, item.clone());
            view.finish(&name).ok()
        };
        if named(&"\0$".into()) != named(&"\0@".into()) {
            let wanted = |item: &Value| named(item).filter(|_| !matches!(site.conditions(view, 0), Verdict::False(_)));
            let names = Value::list(self.items.iter().filter_map(wanted));
            view.set_local(Name::new(SQUASHED_NAMES), names.clone());
            self.items = vec![names];
        }
    }

    /// The item first.
    pub fn locals(&self, index: usize) -> Vec<(Name, Value)> {
        let blurred = || self.doubt.as_ref().map(|doubt| Value::from(doubt.vague()));
        let mut locals = vec![
            (self.loop_var, self.items[index].clone()),
            (Name::new("ansible_loop_var"), self.loop_var.as_str().into()),
        ];
        if let Some(name) = self.index_var {
            locals.push((name, blurred().unwrap_or_else(|| index.into())));
            locals.push((Name::new("ansible_index_var"), name.as_str().into()));
        }
        if let Some(with_all) = self.extended {
            locals.push((Name::new("ansible_loop"), blurred().unwrap_or_else(|| self.position(index, with_all))));
        }
        locals
    }

    fn position(&self, index: usize, with_all: bool) -> Value {
        let length = self.items.len();
        let always = [
            ("index", (index + 1).into()),
            ("index0", index.into()),
            ("first", (index == 0).into()),
            ("last", (index + 1 == length).into()),
            ("length", length.into()),
            ("revindex", (length - index).into()),
            ("revindex0", (length - index - 1).into()),
        ];
        let all = with_all.then(|| ("allitems", self.items.clone().into()));
        let next = self.items.get(index + 1).map(|item| ("nextitem", item.clone()));
        let previous = index.checked_sub(1).map(|index| ("previtem", self.items[index].clone()));
        Value::map(always.into_iter().chain(all).chain(next).chain(previous))
    }

    /// A label is rendered even for a skipped item.
    pub fn check_label(&self, site: &Site, view: &View) -> Result<(), Failure> {
        let label = site.task.repeat.as_ref().and_then(|repeat| repeat.label.as_ref());
        let Some(label) = label else { return Ok(()) };
        view.finish(&label.value).map(|_| ()).map_err(|error| Failure::new(FailureKind::Argument, error, label.span))
    }
}

/// No variable can be named so.
pub const SQUASHED_NAMES: &str = "<squashed>";
pub const PACKAGE_ARGUMENTS: [&str; 3] = ["name", "pkg", "package"];

impl Site<'_> {
    pub fn squashed_argument(&self) -> Option<Value> {
        let name = || PACKAGE_ARGUMENTS.iter().find_map(|name| self.task.args.value.get(name));
        SQUASHING_MODULES.contains(&self.task.module.as_str()).then(name).flatten()
    }
}
