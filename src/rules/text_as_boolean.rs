//! Text whose truth is the opposite of what it says.

use super::evidence::{Evidence, Fault, is_tested};
use super::findings::Findings;
use crate::diagnostic::Severity;
use crate::template::{Explanation, Form};

pub const ID: &str = "text-as-boolean";

/// No boolean words, but `| bool` reads them as they are meant.
const DENIALS: [&str; 7] = ["", "absent", "disable", "disabled", "never", "none", "null"];

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    evidence.report_faults(findings, Severity::Warning, |path, is_condition| {
        let node = path.last()?;
        match &node.form {
            Form::Filter(name) if name == "bool" => no_boolean_word(node),
            Form::Test(name) if name == "true" || name == "false" => tested_by_identity(node, name == "true"),
            Form::And | Form::Or => None,
            _ => false_taken_as_true(node).filter(|_| is_tested(path, is_condition)),
        }
    });
}

fn false_taken_as_true(node: &Explanation) -> Option<Fault<'_>> {
    let value = node.result().filter(|value| value.as_str().is_some() && value.as_flag() == Some(false))?;
    let message = format!("`{}` is the text {}, which counts as true", node.text, value.shown());
    Some(Fault { operand: node, message, help: "read it with `| bool`".into() })
}

fn tested_by_identity(node: &Explanation, wanted: bool) -> Option<Fault<'_>> {
    let operand = node.children.first()?;
    let value = operand.result().filter(|value| value.as_str().is_some() && value.as_flag() == Some(wanted))?;
    let message = format!("`{}` is the text {}, so `{}` is false", operand.text, value.shown(), node.text);
    Some(Fault { operand, message, help: "read it with `| bool`".into() })
}

fn no_boolean_word(node: &Explanation) -> Option<Fault<'_>> {
    let operand = node.children.first().filter(|_| node.result().and_then(|it| it.as_bool()) == Some(false))?;
    let value = operand.result()?;
    let text = value.as_str()?.trim().to_lowercase();
    let is_misread = value.as_flag() != Some(false) && !DENIALS.contains(&text.as_str());
    is_misread.then(|| Fault {
        operand,
        message: format!("`{}` is the text {}, which `| bool` reads as false", operand.text, value.shown()),
        help: "`| bool` is true only for `true`, `yes`, `on` and `1`; for any text, test `| length > 0`".into(),
    })
}
