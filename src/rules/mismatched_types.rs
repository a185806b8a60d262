//! A comparison that the types of its operands decide.

use super::evidence::{Evidence, Fault};
use super::findings::Findings;
use crate::diagnostic::Severity;
use crate::template::{Explanation, Form};
use crate::value::{Kind, Marks, Value};

pub const ID: &str = "mismatched-types";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    evidence.report_faults(findings, Severity::Warning, |path, _| inspect(path));
}

/// An operand with its value.
#[derive(Clone, Copy)]
struct Side<'t> {
    node: &'t Explanation,
    value: &'t Value,
}

fn inspect<'t>(path: &[&'t Explanation]) -> Option<Fault<'t>> {
    let node = path.last()?;
    let (Form::Compare(sign), [left, right]) = (&node.form, &node.children[..]) else { return None };
    let side = |node: &'t Explanation| Some(Side { node, value: node.result()? });
    let (left, right, result) = (side(left)?, side(right)?, node.result()?);
    let remedy = match *sign {
        "==" | "!=" => mismatch(left.value, right.value).filter(|_| !is_also_compared_in_kind(path[0], left, right)),
        "in" | "not in" => among(left.value, right.value),
        _ => misordered(sign, left.value, right.value, result.as_bool()?),
    }?;
    let is_culprit = |side: Side, other: Side| {
        side.node.form != Form::Constant && (other.node.form == Form::Constant || side.value.kind() == Kind::Str)
    };
    let (culprit, other) =
        if is_culprit(right, left) && !is_culprit(left, right) { (right, left) } else { (left, right) };
    let verdict = result.as_bool().map(|truth| format!(", which makes it {truth}")).unwrap_or_default();
    let message =
        format!("`{}` compares {} with {}{verdict}", node.text, described(culprit.value), described(other.value));
    Some(Fault { operand: culprit.node, message, help: remedy.into() })
}

fn described(value: &Value) -> String {
    let noun = match value.kind() {
        Kind::Str => "text",
        Kind::Number => "number",
        Kind::Bool => "boolean",
        Kind::List => "list",
        _ => "map",
    };
    if value.as_unknown().is_some() { noun.into() } else { format!("the {noun} {}", value.shown()) }
}

const AS_NUMBERS: &str = "convert the text with `| int` in the condition itself, or compare text with text";

/// The remedy, if two values can never be equal although they are evidently of one meaning.
fn mismatch(left: &Value, right: &Value) -> Option<&'static str> {
    let one_way = |text: &Value, other: &Value| match (text.kind(), other.kind()) {
        (Kind::Str, Kind::Number) if text.as_unknown().is_some() || number(text).is_some() => Some(AS_NUMBERS),
        (Kind::Str, Kind::Bool) if text.as_flag().is_some() => Some("test it with `| bool`"),
        (Kind::Number, Kind::List | Kind::Map) => Some("compare its `| length`, or one of its entries"),
        (Kind::Str, Kind::Map) if other.holds(Marks::UNSAFE) && text.truth().is_true() => {
            Some("compare one of its entries, such as `.stdout`")
        }
        (Kind::Str, Kind::List) if other.as_list().is_some_and(|items| items.contains(text)) => Some("test with `in`"),
        _ => None,
    };
    one_way(left, right).or_else(|| one_way(right, left))
}

fn among(item: &Value, container: &Value) -> Option<&'static str> {
    let members: Vec<&Value> = match container.as_map() {
        Some(map) => map.keys().collect(),
        None => container.as_list()?.iter().collect(),
    };
    let is_meant =
        |member: &Value| member.text() == item.text() || item.as_flag().is_some() && member.as_flag() == item.as_flag();
    let has_own_kind = members.iter().any(|member| [item.kind(), Kind::Any].contains(&member.kind()));
    let is_mixed_on_purpose = has_own_kind && (item.as_unknown().is_some() || members.contains(&item));
    let suspects = members.into_iter().filter(|member| !is_mixed_on_purpose && (!has_own_kind || is_meant(member)));
    suspects
        .into_iter()
        .find_map(|member| mismatch(item, member).filter(|_| item.kind() != Kind::Bool || is_meant(member)))
}

/// `x == 1 or x == '1'` provides for both types.
fn is_also_compared_in_kind(root: &Explanation, left: Side, right: Side) -> bool {
    root.nodes().into_iter().any(|node| match (&node.form, &node.children[..]) {
        (Form::Compare(_), [a, b]) if a.text == left.node.text && b.text != right.node.text => {
            b.form == Form::Constant && b.text.starts_with(['\'', '"']) == (left.value.kind() == Kind::Str)
        }
        (Form::Filter(_) | Form::Test(_), [input, ..]) => {
            input.text == left.node.text
                && ["| bool", " is string", " is number", " is mapping"].iter().any(|it| node.text.ends_with(it))
        }
        _ => false,
    })
}

fn misordered(sign: &str, left: &Value, right: &Value, result: bool) -> Option<&'static str> {
    let kinds = [left.kind(), right.kind()];
    if kinds.contains(&Kind::Number) && kinds.iter().any(|kind| matches!(kind, Kind::List | Kind::Map)) {
        return mismatch(left, right);
    }
    let (left, right) = (number(left).filter(|_| kinds.contains(&Kind::Str))?, number(right)?);
    let order = left.partial_cmp(&right)?;
    let meant = if order.is_eq() { sign.ends_with('=') } else { order.is_lt() == sign.starts_with('<') };
    let is_version = left.len() > 1 || right.len() > 1;
    (meant != result).then_some(if is_version {
        "compare with `is version(…)`"
    } else {
        "convert both sides with `| int`"
    })
}

/// A number, or the parts of a version. Text that starts with `0.` is a fraction.
fn number(value: &Value) -> Option<Vec<f64>> {
    let text = value.as_str().map(str::trim).filter(|text| text.ends_with(|last: char| last.is_ascii_digit()));
    match text {
        Some(text) if text.starts_with("0.") && text.matches('.').count() == 1 => Some(vec![text.parse().ok()?]),
        Some(text) => text.split('.').map(|part| part.parse::<i64>().ok().map(|part| part as f64)).collect(),
        None if value.kind() == Kind::Number => number(&value.text().into_owned().into()),
        None => None,
    }
}
