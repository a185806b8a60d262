//! An operand that no value of its type can make false.

use super::evidence::{Evidence, Fault, is_tested, mentions};
use super::findings::Findings;
use crate::diagnostic::Severity;
use crate::template::{Explanation, Form};
use crate::value::Marks;

pub const ID: &str = "always-true";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    evidence.report_faults(findings, Severity::Warning, |path, is_condition| {
        let node = path.last()?;

        quoted(node)
            .or_else(|| whole_result(node).filter(|_| !is_guard(path, node)))
            .filter(|_| is_tested(path, is_condition))
    });
}

/// As in `result and result.rc == 0`, where the author only makes sure that there is something to look into.
fn is_guard(path: &[&Explanation], node: &Explanation) -> bool {
    path.windows(2).any(|pair| match (&pair[0].form, &pair[0].children[..]) {
        (Form::And, [first, second]) => std::ptr::eq(first, pair[1]) && mentions(&second.text, &node.text),
        _ => false,
    })
}

fn quoted(node: &Explanation) -> Option<Fault<'_>> {
    let text = node.result().filter(|value| node.form == Form::Constant && value.as_flag().is_none())?.as_str()?;
    (!text.is_empty()).then(|| Fault {
        operand: node,
        message: format!("{} is quoted text, which is always true", node.text),
        help: "remove the quotes, or test for one of several values with `in […]`".into(),
    })
}

fn whole_result(node: &Explanation) -> Option<Fault<'_>> {
    let value =
        node.result().filter(|value| matches!(node.form, Form::Variable(_)) && value.marks.contains(Marks::UNSAFE))?;
    value.get("changed").map(|_| Fault {
        operand: node,
        message: format!("`{}` is a task's whole result, which is always true", node.text),
        help: format!("test one of its parts, as in `{} is changed`", node.text),
    })
}
