//! A condition that the simulated Ansible accepts, and 2.19 does not.

use super::evidence::Evidence;
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Severity};
use crate::semantics::templating::STRICT_CONDITIONS;
use crate::value::Kind;

pub const ID: &str = "non-boolean-condition";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    if evidence.semantics().has(STRICT_CONDITIONS) {
        return;
    }
    for reading in evidence.readings().iter().filter(|reading| reading.is_condition()) {
        let (tree, case) = (&reading.parts[0].tree, reading.cases[0]);
        let Some(value) = tree.result().filter(|value| !matches!(value.kind(), Kind::Bool | Kind::Any)) else {
            continue;
        };
        // Up to 2.18 a template turns a boolean into text, which it no longer does from 2.19.
        let may_be_native = reading.parts.len() > 1 && value.as_str().is_some_and(|_| value.as_flag().is_some());
        if !may_be_native && !findings.points_to(reading.field.span) {
            let shown = if value.as_unknown().is_some() { "no boolean".into() } else { value.shown() };
            let message =
                format!("`{}` gives {shown}, and from Ansible 2.19 a condition must give a boolean", tree.text);
            let note = || {
                Diagnostic::new(ID, Severity::Note, reading.field.span, message)
                    .with_help("say what is meant, as in `x | length > 0`, `x is not none` or `x | bool`")
            };
            findings.of(&tree.text, note).on(evidence.peers(case));
        }
    }
}
