//! A condition or a template as a tree of values, with the origin of each variable.

use std::rc::Rc;
use std::sync::Arc;

use arcstr::ArcStr;
use itertools::Itertools;

use super::Explainer;
use crate::definition::Level;
use crate::playbook::Field;
use crate::source::Span;
use crate::template::{Explanation, Form};
use crate::value::{Data, Marks, Name, Result, Truth, Undefined, Value, fingerprint_of, mix};
use crate::vars::{Binding, View};

/// How many variables deep the templates behind a value are opened, and how many of them in one tree.
const DEEPEST_TEMPLATE: usize = 3;
const MOST_TEMPLATES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub level: Level,
    pub span: Span,
}

/// An expression and its value. Constants are left out, since their text says it all.
#[derive(Clone, Debug)]
pub struct Part {
    pub text: String,
    /// Nothing, if it is not evaluated.
    pub value: Option<Result<Value>>,
    pub origin: Option<Origin>,
    /// The filter or test that takes its undefined value without an error.
    pub absorbed_by: Option<ArcStr>,
    /// The operands; for a variable, the template that defines it.
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub struct Condition {
    /// `when`, or an assertion's `that`.
    pub keyword: &'static str,
    pub span: Span,
    /// Nothing, if an earlier condition keeps it from being evaluated.
    pub holds: Option<Result<Truth>>,
    pub tree: Part,
}

impl Part {
    fn bare(text: String) -> Self {
        Self { text, value: None, origin: None, absorbed_by: None, parts: Vec::new() }
    }

    /// This part and all below it.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.parts.iter().flat_map(Self::all)).collect()
    }

    pub fn undefined(&self) -> Option<&Arc<Undefined>> {
        match self.value.as_ref()? {
            Ok(value) => value.as_undefined().filter(|_| !value.holds(Marks::SECRET)),
            Err(error) => error.undefined(),
        }
    }

    /// Equal for trees that say the same. Unless `exactly`, other values that lead the same way count as the same.
    pub(super) fn fingerprint(&self, exactly: bool) -> u64 {
        let value = self.value.as_ref().map(|value| match value {
            Ok(value) => match &value.data {
                Data::Unknown(unknown) => fingerprint_of(&unknown.cause),
                Data::Bool(_) | Data::Undefined(_) => value.fingerprint(),
                _ => {
                    if exactly {
                        value.fingerprint()
                    } else {
                        0
                    }
                }
            },
            Err(error) => fingerprint_of(error),
        });
        let is_per_host = |origin: &Origin| (Level::InventoryHost..=Level::Facts).contains(&origin.level);
        let origin = self.origin.filter(|origin| exactly || !is_per_host(origin));
        self.parts.iter().map(|part| part.fingerprint(exactly)).fold(fingerprint_of((value, origin)), mix)
    }
}

impl Condition {
    pub fn is_true(&self) -> bool {
        matches!(self.holds, Some(Ok(Truth::True)))
    }

    /// Ansible evaluates no condition after this one.
    pub fn is_last(&self) -> bool {
        matches!(self.holds, Some(Ok(Truth::False) | Err(_)))
    }

    pub(super) fn fingerprint(&self, exactly: bool) -> u64 {
        fingerprint_of((self.span, self.is_true(), self.is_last(), self.tree.fingerprint(exactly)))
    }
}

impl Explainer<'_> {
    /// Each condition as Ansible comes to it. `no_log` makes secrets of the values that they read.
    pub(super) fn conditions<'f>(
        &self,
        view: &View,
        keyword: &'static str,
        fields: impl IntoIterator<Item = &'f Field>,
        no_log: bool,
    ) -> Vec<Rc<Condition>> {
        let (mut conditions, mut assumed) = (Vec::<Rc<Condition>>::new(), None);
        for field in fields {
            let is_evaluated = conditions.last().is_none_or(|last| last.holds.is_some() && !last.is_last());
            let explain = || self.condition(view, keyword, field, is_evaluated, no_log);
            let condition = assumed.clone().map_or_else(explain, |guard| view.under(guard, explain));
            if let Some(Ok(Truth::Unknown(unknown))) = &condition.holds {
                assumed = Some(assumed.unwrap_or_else(|| view.guard()).and(unknown));
            }
            conditions.push(condition);
        }
        conditions
    }

    fn condition(
        &self,
        view: &View,
        keyword: &'static str,
        field: &Field,
        is_evaluated: bool,
        no_log: bool,
    ) -> Rc<Condition> {
        let key = fingerprint_of((field.span, field.value.fingerprint(), is_evaluated, no_log));
        let table = self.conditions.borrow_mut().entry(key).or_default().clone();
        view.remember(&table, || {
            view.mark_costly();
            let tree = match is_evaluated {
                true => Grower::new(no_log).part(view, &view.engine().explain(&field.value, view), 0),
                false => Part::bare(field.value.shown_text()),
            };
            let holds = is_evaluated.then(|| view.condition(&field.value));
            Rc::new(Condition { keyword, span: field.span, holds, tree })
        })
    }
}

/// How a template comes to its value, unless it is no text with Jinja in it.
pub(super) fn template_tree(view: &View, template: &Value, no_log: bool) -> Option<Part> {
    Grower::new(no_log).template(view, template, 0)
}

/// `value` as a `no_log` task may show it: only whether it is true, null, undefined or unknown.
pub(super) fn concealed(value: Value) -> Value {
    match &value.data {
        Data::Bool(_) | Data::Null | Data::Undefined(_) => value,
        Data::Unknown(unknown) if unknown.text.is_none() => value,
        _ => value.marked(Marks::SECRET),
    }
}

/// The highest definition that may hold at this step.
pub fn winner<'v>(view: &View<'v>, name: Name) -> Option<Binding<'v>> {
    view.bindings(name).find(|binding| binding.guard.is_certain() || !view.guard().implies(binding.guard).is_false())
}

/// The variable that an expression such as `a.b[c]` reads, and its keys.
pub(super) fn path_of(node: &Explanation) -> Option<(Name, Vec<Value>)> {
    match (&node.form, node.children.split_first()) {
        (Form::Variable(name), _) => Some((*name, Vec::new())),
        (Form::Item, Some((container, keys))) => {
            let (name, mut path) = path_of(container)?;
            path.extend(keys.iter().map(|key| key.value.clone()?.ok()).collect::<Option<Vec<_>>>()?);
            Some((name, path))
        }
        _ => None,
    }
}

struct Grower {
    no_log: bool,
    /// The fingerprints of those opened so far.
    templates: Vec<u64>,
}

impl Grower {
    fn new(no_log: bool) -> Self {
        Self { no_log, templates: Vec::new() }
    }

    fn part(&mut self, view: &View, node: &Explanation, depth: usize) -> Part {
        let mut part = Part::bare(node.text.clone());
        let Some(value) = node.value.clone() else { return part };
        let path = path_of(node);
        let operands = node.children.iter().enumerate().skip(usize::from(path.is_some()));
        let is_function =
            |child: &Explanation| node.form == Form::Other && child.value.is_none() && child.children.is_empty();
        for (position, child) in operands.filter(|(_, child)| !is_constant(child) && !is_function(child)) {
            let mut operand = self.part(view, child, depth);
            operand.absorbed_by = absorber(&node.form).filter(|_| position == 0 && operand.undefined().is_some());
            // `a or b or c` is one list, however the parser nests it.
            match child.form == node.form && matches!(node.form, Form::And | Form::Or) && operand.value.is_some() {
                true => part.parts.extend(operand.parts),
                false => part.parts.push(operand),
            }
        }
        if let Some((name, keys)) = path {
            self.trace_variable(view, name, &keys, &mut part, depth);
        }
        part.value = Some(match value {
            Ok(value) if self.no_log => Ok(concealed(value)),
            Err(error) if self.no_log && error.undefined().is_none() => Err(error.secret()),
            value => value,
        });
        part
    }

    fn trace_variable(&mut self, view: &View, name: Name, keys: &[Value], part: &mut Part, depth: usize) {
        if let ("hostvars", [host, name, keys @ ..]) = (name.as_str(), keys)
            && let Some(host) = host.as_str().and_then(|host| view.scope.world.inventory.find_host(host))
        {
            return self.trace_variable(&view.foreign(host), Name::new(&name.text()), keys, part, depth);
        }
        let Some(binding) = winner(view, name) else { return };
        part.origin = Some(Origin { level: binding.level, span: binding.origin });
        let inner = |value: Value, key: &Value| value.get(key.as_str()?);
        let written = keys.iter().try_fold(binding.value.as_ref().clone(), inner).unwrap_or(binding.value.into_owned());
        let is_new = !self.templates.contains(&fingerprint_of((view.host, written.fingerprint())));
        if is_new && depth < DEEPEST_TEMPLATE && self.templates.len() < MOST_TEMPLATES && !self.no_log {
            part.parts.extend(self.template(view, &written, depth + 1));
        }
    }

    fn template(&mut self, view: &View, template: &Value, depth: usize) -> Option<Part> {
        let explanation = view.engine().explain_template(template, view)?;
        self.templates.push(fingerprint_of((view.host, template.fingerprint())));
        let part = self.part(view, &explanation, depth);
        Some(Part { text: template.shown_text().split_whitespace().join(" "), ..part })
    }
}

fn absorber(form: &Form) -> Option<ArcStr> {
    match form {
        Form::Filter(name) if matches!(name.as_str(), "default" | "d") => Some("default".into()),
        Form::Test(name) if matches!(name.as_str(), "defined" | "undefined") => Some(arcstr::format!("is {name}")),
        _ => None,
    }
}

/// A literal, or a list or mapping of them.
fn is_constant(node: &Explanation) -> bool {
    let is_container = node.form == Form::Other && node.text.starts_with(['[', '{', '(']);
    node.form == Form::Constant || is_container && node.children.iter().all(is_constant)
}
