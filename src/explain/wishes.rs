//! Guesses at the values that would turn a condition, read off its tree. A guess counts only once it is checked.

use std::sync::Arc;

use super::Change;
use super::conditions::path_of;
use crate::template::{Explanation, Form};
use crate::value::{Map, Name, Truth, Undefined, Value};

/// Stands where any value would do.
const EXAMPLE: &str = "example";
const LONGEST_LIST: i64 = 100;

/// A new value for a variable, or for something within it.
#[derive(Clone, Debug)]
pub(super) struct Wish {
    pub name: Name,
    pub keys: Vec<Value>,
    pub value: Value,
    pub change: Change,
}

#[derive(Clone)]
enum Goal {
    Truth(bool),
    Is(Value),
    Defined(bool),
    /// A list or text has this in it, or lacks it.
    Holds(Value, bool),
}

impl Wish {
    /// The whole variable, given its present value.
    pub fn applied_to(&self, present: &Value) -> Value {
        replaced(present, &self.keys, &self.value)
    }
}

fn replaced(outer: &Value, keys: &[Value], inner: &Value) -> Value {
    let Some((key, keys)) = keys.split_first() else { return inner.clone() };
    if let (Some(list), Some(index)) = (outer.as_list(), key.as_int()) {
        let at = |(position, item): (i64, &Value)| {
            if position == index { replaced(item, keys, inner) } else { item.clone() }
        };
        return Value::list((0..).zip(list.iter()).map(at)).marked(outer.marks.spreading());
    }
    let mut entries = outer.as_map().map(|map| (**map).clone()).unwrap_or_default();
    match replaced(entries.get(key).unwrap_or(&Value::NULL), keys, inner) {
        value if value.as_undefined().is_some() => _ = entries.shift_remove(key),
        value => _ = entries.insert(key.clone(), value),
    }
    let rest = outer.as_map().and_then(Map::rest).or(outer.as_unknown()).map(Arc::clone);
    Value::from(Map::with_rest(entries, rest)).marked(outer.marks.spreading())
}

/// Single changes that bring a condition nearer to true, or the source of a loop to an item.
pub(super) fn wishes(node: &Explanation, is_list: bool) -> Vec<Wish> {
    pursue(node, &if is_list { Goal::Is(Value::list([EXAMPLE])) } else { Goal::Truth(true) })
}

fn pursue(node: &Explanation, goal: &Goal) -> Vec<Wish> {
    if let Some((name, keys)) = path_of(node) {
        return wish(node, name, keys, goal).into_iter().collect();
    }
    let subgoals: Vec<(&Explanation, Goal)> = match (&node.form, goal, &node.children[..]) {
        (Form::Not, Goal::Truth(wanted), [operand]) => vec![(operand, Goal::Truth(!wanted))],
        (Form::And | Form::Or, Goal::Truth(wanted), operands) => {
            let is_wanted = |value: &Value| if *wanted { value.truth().is_true() } else { value.truth().is_false() };
            let open =
                operands.iter().filter(|operand| operand.value.is_some() && !operand.result().is_some_and(is_wanted));
            open.map(|operand| (operand, goal.clone())).collect()
        }
        (Form::If, _, [then, test, otherwise @ ..]) => {
            let flipped = Goal::Truth(!test.result().map_or(Truth::False, Value::truth).is_true());
            let taken = std::iter::once(then).chain(otherwise).filter(|branch| branch.value.is_some());
            taken.map(|branch| (branch, goal.clone())).chain([(test, flipped)]).collect()
        }
        (Form::Compare(operator), Goal::Truth(wanted), [left, right]) => compare(operator, *wanted, left, right),
        (Form::Test(test), Goal::Truth(wanted), [input, arguments @ ..]) => {
            return of_test(test, *wanted, input, arguments);
        }
        (Form::Filter(filter), _, [input, ..]) => vec![(input, before_filter(filter, goal))],
        _ => Vec::new(),
    };
    subgoals.iter().flat_map(|(operand, goal)| pursue(operand, goal)).collect()
}

fn wish(node: &Explanation, name: Name, keys: Vec<Value>, goal: &Goal) -> Option<Wish> {
    // A host cannot be made another one.
    if matches!(name.as_str(), "inventory_hostname" | "inventory_hostname_short" | "hostvars" | "vars") {
        return None;
    }
    let variable = node.text.clone();
    let (value, change) = match goal {
        Goal::Truth(wanted) => ((*wanted).into(), Change::Set { variable, value: (*wanted).into(), as_on: None }),
        Goal::Is(value) => (value.clone(), Change::Set { variable, value: value.clone(), as_on: None }),
        Goal::Defined(true) => (EXAMPLE.into(), Change::Define(variable)),
        Goal::Defined(false) => (Undefined::variable(name.as_str()).into(), Change::Undefine(variable)),
        Goal::Holds(item, wanted) => {
            let present = node.result().cloned().unwrap_or_default();
            let others = present.as_list().into_iter().flat_map(|list| list.iter()).filter(|other| *other != item);
            let value = match present.kind() {
                crate::value::Kind::Str if *wanted => item.clone(),
                _ => Value::list(others.chain(wanted.then_some(item)).cloned()),
            };
            (value, Change::Hold { variable, item: item.clone(), wanted: *wanted })
        }
    };
    Some(Wish { name, keys, value, change })
}

fn before_filter(filter: &str, goal: &Goal) -> Goal {
    let list = |length: i64| Goal::Is(Value::list((0..length.min(LONGEST_LIST)).map(|_| EXAMPLE)));
    match (filter, goal) {
        ("length" | "count", Goal::Is(length)) => list(length.as_int().unwrap_or(1)),
        ("length" | "count", Goal::Truth(wanted)) => list(i64::from(*wanted)),
        _ => goal.clone(),
    }
}

fn compare<'e>(
    operator: &str,
    wanted: bool,
    left: &'e Explanation,
    right: &'e Explanation,
) -> Vec<(&'e Explanation, Goal)> {
    let known = |node: &'e Explanation| {
        node.result().filter(|value| value.first_unknown().is_none() && value.as_undefined().is_none())
    };
    if let "in" | "not in" = operator {
        let is_member = wanted == (operator == "in");
        let member = known(right)
            .and_then(|list| if is_member { list.as_list()?.first().cloned() } else { Some(EXAMPLE.into()) });
        let of_list = known(left).map(|item| (right, Goal::Holds(item.clone(), is_member)));
        return member.map(|member| (left, Goal::Is(member))).into_iter().chain(of_list).collect();
    }
    // How far the left side must lie from the right one.
    let offset = match (operator, wanted) {
        ("==" | "<=" | ">=", true) | ("!=" | "<" | ">", false) => 0,
        ("<", true) | (">=", false) => -1,
        _ => 1,
    };
    let sides = [(left, right, offset), (right, left, -offset)].into_iter();
    sides.filter_map(|(side, other, offset)| Some((side, Goal::Is(shifted(known(other)?, offset))))).collect()
}

fn shifted(value: &Value, offset: i64) -> Value {
    let shifted = match (value.as_bool(), value.as_int(), value.as_list()) {
        _ if offset == 0 => return value.clone(),
        (Some(flag), ..) => (!flag).into(),
        (_, Some(number), _) => number.saturating_add(offset).into(),
        (.., Some(_)) => Value::list([EXAMPLE]),
        _ => Value::from(EXAMPLE),
    };
    shifted.marked(value.marks.spreading())
}

fn of_test(test: &str, wanted: bool, input: &Explanation, arguments: &[Explanation]) -> Vec<Wish> {
    let (key, flag) = match test {
        "defined" | "undefined" => return pursue(input, &Goal::Defined(wanted == (test == "defined"))),
        "none" => return pursue(input, &Goal::Is(if wanted { Value::NULL } else { EXAMPLE.into() })),
        "changed" | "failed" | "skipped" => (test, wanted),
        "succeeded" | "success" | "successful" => ("failed", !wanted),
        "version" | "version_compare" => {
            let bounds =
                arguments.first().and_then(Explanation::result).cloned().into_iter().chain(["0".into(), "999".into()]);
            return bounds.flat_map(|bound| pursue(input, &Goal::Is(bound))).collect();
        }
        _ => {
            let goals =
                arguments.iter().filter_map(Explanation::result).cloned().map(Goal::Is).chain([Goal::Truth(wanted)]);
            return goals.flat_map(|goal| pursue(input, &goal)).collect();
        }
    };
    let Some((name, mut keys)) = path_of(input) else { return Vec::new() };
    keys.push(key.into());
    let change = Change::Set { variable: format!("{}.{key}", input.text), value: flag.into(), as_on: None };
    vec![Wish { name, keys, value: flag.into(), change }]
}
