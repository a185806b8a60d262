//! Each condition of the run with the values of its parts, once for each distinct input.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Case, Evidence};
use crate::playbook::Field;
use crate::source::Span;
use crate::template::{Explanation, Form};
use crate::trace::{Skip, Status};
use crate::value::{Marks, Truth, Value, fingerprint_of, mix};
use crate::vars::{Table, View};

/// How many variables deep an expression is followed.
const DEEPEST: usize = 3;
/// How often one host's verdict on a condition is looked into.
const MOST_VISITS: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    When,
    /// `until`, `failed_when`, `changed_when` or `that`.
    Check,
    /// The source of a loop that has no items.
    EmptyLoop,
    /// An argument that chooses or compares.
    Argument,
    /// An `{% if %}` in an argument or a template.
    Branch,
}

/// An expression and where it is written.
#[derive(Clone)]
pub struct Part {
    pub span: Span,
    pub tree: Rc<Explanation>,
}

pub struct Reading<'a> {
    pub purpose: Purpose,
    pub field: Field,
    /// The field's own expression, then those of the variables that it reads.
    pub parts: Vec<Part>,
    pub cases: Vec<Case<'a>>,
}

impl Reading<'_> {
    pub fn is_condition(&self) -> bool {
        matches!(self.purpose, Purpose::When | Purpose::Check)
    }

    /// A later condition skips the task whatever this one gives.
    pub fn is_overruled(&self) -> bool {
        let is_other = |field: &Field| field.span != self.field.span;
        self.purpose == Purpose::When && self.cases.iter().all(|case| case.false_condition().is_some_and(is_other))
    }
}

/// Visits each node as the path to it, which starts at the root.
pub fn walk<'t>(root: &'t Explanation, visit: &mut impl FnMut(&[&'t Explanation])) {
    fn descend<'t>(path: &mut Vec<&'t Explanation>, node: &'t Explanation, visit: &mut impl FnMut(&[&'t Explanation])) {
        path.push(node);
        visit(path);
        node.children.iter().for_each(|child| descend(path, child, visit));
        path.pop();
    }
    descend(&mut Vec::with_capacity(8), root, visit);
}

/// No other operand of an `and` or `or` on the path settles it.
pub fn decides(path: &[&Explanation]) -> bool {
    path.windows(2).all(|pair| {
        let others = pair[0].children.iter().filter(|other| !std::ptr::eq(*other, pair[1]));
        let mut truths =
            others.filter_map(Explanation::result).filter(|value| value.as_undefined().is_none()).map(Value::truth);
        match pair[0].form {
            Form::And => !truths.any(|truth| matches!(truth, Truth::False)),
            Form::Or => !truths.any(|truth| matches!(truth, Truth::True)),
            _ => true,
        }
    })
}

/// The expression of a template that is just one.
pub fn only_expression(template: &Value) -> Option<Value> {
    let text = template.as_str().filter(|_| template.needs_rendering() && !template.holds(Marks::SECRET))?;
    let inner = text.trim().strip_prefix("{{")?.strip_suffix("}}")?.trim_matches(['-', ' ', '\n']);
    (!["{{", "}}", "{%"].iter().any(|tag| inner.contains(tag))).then(|| inner.into())
}

/// An expression, followed by those of the variables in it. Its own part has no place yet.
pub fn explain(view: &View, expression: &Value) -> Vec<Part> {
    let part = |span, expression: &Value| Part { span, tree: Rc::new(view.engine().explain(expression, view)) };
    let (mut parts, mut followed) = (vec![part(Span::default(), expression)], 0);
    for _ in 0..DEEPEST {
        let mut names = Vec::new();
        for known in &parts[followed..] {
            walk(&known.tree, &mut |path| {
                if let Some(Explanation { form: Form::Variable(name), value: Some(_), .. }) = path.last() {
                    names.push(*name);
                }
            });
        }
        followed = parts.len();
        for winner in names.into_iter().filter_map(|name| view.bindings(name).next()) {
            if let Some(inner) = only_expression(&winner.value)
                && !parts.iter().any(|known| known.span == winner.origin)
            {
                parts.push(part(winner.origin, &inner));
            }
        }
    }
    parts
}

/// With a fingerprint of their values.
type Parts = (u64, Rc<[Part]>);

#[derive(Default)]
struct Collector<'a> {
    /// By expression.
    tables: FxHashMap<u64, Table<Parts>>,

    visits: FxHashMap<(Span, u32, bool), u8>,
    readings: IndexMap<(Span, usize, u64), Reading<'a>, FxBuildHasher>,
}

impl<'a> Collector<'a> {
    /// Counts a look at a place, and says whether it is still worth one.
    fn visit(&mut self, span: Span, case: Case, is_false: bool) -> bool {
        let visits = self.visits.entry((span, case.host.0, is_false)).or_default();
        *visits = visits.saturating_add(1);
        *visits <= MOST_VISITS
    }

    fn read(&mut self, evidence: &Evidence<'a>, case: Case<'a>, purpose: Purpose, field: &Field, after: bool) {
        let is_per_item = case.item.is_some() && case.step.task.keywords.when.iter().any(|own| own.span == field.span);
        let is_false = case.false_condition().is_some_and(|skipping| skipping.span == field.span);
        if !is_per_item && !self.visit(field.span, case, is_false) {
            return;
        }
        let expression = match purpose {
            Purpose::When | Purpose::Check | Purpose::Branch => Some(field.value.clone()),
            Purpose::EmptyLoop | Purpose::Argument => only_expression(&field.value),
        };
        let Some(expression) = expression.filter(|expression| expression.as_str().is_some()) else { return };
        let view = evidence.view_at(case, case.step.time + u32::from(after));
        let table = self.tables.entry(expression.fingerprint()).or_default();
        let (content, parts) = view.remember(table, || {
            let parts = explain(&view, &expression);
            let nodes = parts.iter().flat_map(|part| part.tree.nodes().into_iter().map(|node| (part.span, node)));
            let values = nodes.map(|(span, node)| fingerprint_of((span, node.result().map(Value::fingerprint))));
            (values.fold(expression.fingerprint(), mix), parts.into())
        });
        let reading = self.readings.entry((field.span, case.step.play, content)).or_insert_with(|| {
            let mut parts = parts.to_vec();
            parts[0].span = field.span;
            Reading { purpose, field: field.clone(), parts, cases: Vec::new() }
        });
        reading.cases.push(case);
    }

    fn read_pass(&mut self, evidence: &Evidence<'a>, case: Case<'a>) {
        let (task, skipping) = (&*case.step.task, case.false_condition());
        for field in case.conditions() {
            self.read(evidence, case, Purpose::When, field, false);
            if skipping.is_some_and(|skipping| skipping.span == field.span) {
                return;
            }
        }
        if let (Some(Skip::NoItems), Some(repeat)) = (&case.outcome.skip, &task.repeat) {
            self.read(evidence, case, Purpose::EmptyLoop, &repeat.source, false);
        }
        if case.item.map_or(case.outcome.status, |item| item.status) == Status::Skipped {
            return;
        }
        // A loop's own result is gone once the loop is over.
        for field in
            [&task.until, &task.failed_when, &task.changed_when].into_iter().flatten().filter(|_| task.repeat.is_none())
        {
            self.read(evidence, case, Purpose::Check, field, true);
        }
        if self.visit(task.span, case, false) {
            self.read_arguments(evidence, case);
        }
    }

    fn read_arguments(&mut self, evidence: &Evidence<'a>, case: Case<'a>) {
        let task = &case.step.task;
        evidence.branches(case).iter().for_each(|test| self.read(evidence, case, Purpose::Branch, test, false));
        for (name, span) in &task.arg_spans {
            let Some(value) = task.args.value.get(name) else { continue };
            if task.module == "assert" && name == "that" {
                for value in value.one_or_many() {
                    let span = evidence.narrow(*span, value.text().lines().next().unwrap_or_default(), usize::MAX);
                    self.read(evidence, case, Purpose::Check, &Field { value: value.clone(), span }, false);
                }
            } else if value.as_str().is_some_and(chooses) {
                self.read(evidence, case, Purpose::Argument, &Field { value, span: *span }, false);
            }
        }
    }
}

fn chooses(template: &str) -> bool {
    template.starts_with("{{") && [" if ", "ternary", "==", "!=", " >", " <"].iter().any(|sign| template.contains(sign))
}

impl<'a> Evidence<'a> {
    pub fn readings(&self) -> &[Reading<'a>] {
        self.readings.get_or_init(|| {
            let mut collector = Collector::default();
            let cases = self.trace.steps.iter().flat_map(|step| self.cases(step));
            cases.flat_map(Case::passes).for_each(|case| collector.read_pass(self, case));
            collector.readings.into_values().collect()
        })
    }
}
