//! Parts of conditions whose type, and not their meaning, may decide.

use super::{Evidence, Part, Purpose, Reading, decides, walk};
use crate::diagnostic::{Diagnostic, Severity};
use crate::rules::findings::Findings;
use crate::template::{Explanation, Form};

/// What is wrong with one node of a condition.
pub struct Fault<'t> {
    /// The operand that has the wrong type. Faults with one such operand are one finding.
    pub operand: &'t Explanation,
    pub message: String,
    pub help: String,
}

/// Whether only the truth of the last node counts. `is_condition` says so of the root.
pub fn is_tested(path: &[&Explanation], is_condition: bool) -> bool {
    let [above @ .., parent, node] = path else { return is_condition };
    let is_at = |position: usize| parent.children.get(position).is_some_and(|child| std::ptr::eq(child, *node));
    match &parent.form {
        Form::Not => true,
        Form::And | Form::Or => is_tested(&path[..=above.len()], is_condition),
        Form::If => is_at(1),
        Form::Filter(name) => name == "ternary" && is_at(0),
        _ => false,
    }
}

impl<'a> Evidence<'a> {
    /// Reports what `inspect` finds at the nodes that decide. It gets the path, and whether the root is a condition.
    pub fn report_faults(
        &self,
        findings: &mut Findings,
        severity: Severity,
        inspect: impl for<'t> Fn(&[&'t Explanation], bool) -> Option<Fault<'t>>,
    ) {
        for reading in self.readings() {
            for (index, part) in reading.parts.iter().enumerate() {
                walk(&part.tree, &mut |path| {
                    if let Some(fault) =
                        inspect(path, index == 0 && (reading.is_condition() || reading.purpose == Purpose::Branch))
                        && decides(path)
                        && !reading.is_overruled()
                    {
                        self.report(findings, severity, reading, part, fault);
                    }
                });
            }
        }
    }

    fn report(&self, findings: &mut Findings, severity: Severity, reading: &Reading<'a>, part: &Part, fault: Fault) {
        let (rule, case) = (findings.rule, reading.cases[0]);
        let is_constant = fault.operand.form == Form::Constant || fault.operand.result().is_none();
        let is_general = !is_constant && !fault.operand.text.starts_with("item");
        let finding = findings.of((&fault.operand.text, (!is_general).then_some(part.span)), || {
            let mut finding =
                Diagnostic::new(rule, severity, self.word_at(part.span, &fault.operand.text), fault.message);
            finding.related = self.definitions(&self.view(case), fault.operand);
            finding.with_help(fault.help)
        });
        finding.on(reading.cases.iter().flat_map(|case| self.peers(*case))).noting([case.note("depends on it")]);
    }
}
