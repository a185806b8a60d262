//! Conditions, compared by their expressions and not by their spelling.

use itertools::Itertools;

use super::side::Taken;
use super::{Both, Cause, Detail};
use crate::playbook::Field;
use crate::template::{Explanation, Form};
use crate::value::Truth;

/// One operand of the `and` that a task's conditions make together.
struct Clause<'a> {
    text: String,
    field: &'a Field,
    is_settled: bool,
}

pub(super) fn fields<'a>(taken: Taken<'_, 'a>) -> impl Iterator<Item = &'a Field> {
    taken.step.frame.conditions(&taken.step.task)
}

fn are_written_alike(taken: Both<Taken>) -> bool {
    let [old, new] = taken.map(|taken| fields(taken).map(|field| field.value.text()));
    old.eq(new)
}

fn clauses<'a>(taken: Taken<'_, 'a>) -> Vec<Clause<'a>> {
    fn operands(node: Explanation) -> Vec<Explanation> {
        if node.form == Form::And { node.children.into_iter().flat_map(operands).collect() } else { vec![node] }
    }
    let view = taken.view();
    let of_field = |field: &'a Field| {
        operands(view.engine().explain(&field.value, &view)).into_iter().map(move |node| {
            let is_settled =
                node.value.is_some_and(|value| value.is_ok_and(|value| !matches!(value.truth(), Truth::Unknown(_))));
            Clause { text: node.text, field, is_settled }
        })
    };
    fields(taken).flat_map(of_field).collect()
}

/// For each side, the clauses that the other lacks.
fn unshared<'a>(taken: Both<Taken<'_, 'a>>) -> Both<Vec<Clause<'a>>> {
    if are_written_alike(taken) {
        return Default::default();
    }
    let mut clauses = taken.map(clauses);
    let texts = clauses.each_ref().map(|clauses| clauses.iter().map(|clause| clause.text.clone()).collect_vec());
    clauses[0].retain(|clause| !texts[1].contains(&clause.text));
    clauses[1].retain(|clause| !texts[0].contains(&clause.text));
    clauses
}

fn joined<'c>(clauses: impl Iterator<Item = &'c Clause<'c>>) -> Option<String> {
    Some(clauses.map(|clause| &clause.text).join(" and ")).filter(|text| !text.is_empty())
}

/// For a step that is `maybe` on both sides: how the open part of its conditions has changed.
pub(super) fn undecided_change(taken: Both<Taken>) -> Option<Detail> {
    let [before, after] = unshared(taken).map(|clauses| joined(clauses.iter().filter(|clause| !clause.is_settled)));
    (before != after).then(|| Detail::Value { path: "when".into(), before, after })
}

/// The edit to a step's conditions. If `deciding` is given, only an edit that touches it counts.
pub(super) fn edit(taken: Both<Taken>, deciding: Option<&Field>) -> Option<Cause> {
    let clauses = unshared(taken);
    let is_deciding = |clause: &Clause| {
        deciding.is_none_or(|field| std::ptr::eq(field, clause.field) || field.span == clause.field.span)
    };
    clauses.iter().flatten().find(|clause| is_deciding(clause))?;
    // Only the first edited condition of each side, so that the tasks of one block or import share the cause.
    let firsts = clauses
        .each_ref()
        .map(|clauses| clauses.iter().find(|it| is_deciding(it)).or(clauses.first()).map(|it| it.field.span));
    let texts = [0, 1].map(|side| joined(clauses[side].iter().filter(|it| Some(it.field.span) == firsts[side])));
    let message = match texts {
        [Some(old), Some(new)] => format!("the condition `{old}` is now `{new}`"),
        [None, Some(new)] => format!("the condition `{new}` is added"),
        [old, None] => format!("the condition `{}` is removed", old?),
    };
    let side = usize::from(firsts[1].is_some());
    Some(Cause::new(message, taken[side].side.locate(firsts[side]?)))
}
