//! Every id that a finding can have, with its page.

use super::{Evidence, Findings};
use crate::diagnostic::{Diagnostic, near_miss};
use crate::load::OLD_SYNTAX;

pub struct Rule {
    pub id: &'static str,
    /// Markdown, which starts with a sentence that sums the rule up.
    pub page: &'static str,
    /// None if another layer raises the finding as it goes.
    pub(super) check: Option<fn(&Evidence, &mut Findings)>,
}

macro_rules! checked {
    ($module:ident) => {
        Rule {
            id: super::$module::ID,
            page: include_str!(concat!(stringify!($module), ".md")),
            check: Some(super::$module::check),
        }
    };
}

const fn raised(id: &'static str, page: &'static str) -> Rule {
    Rule { id, page, check: None }
}

/// In the order of checking: where two rules see one cause, the more telling one comes first.
pub static RULES: &[Rule] = &[
    checked!(undefined_variable),
    checked!(task_fails),
    checked!(fails_if_run),
    raised(Diagnostic::MISSING_HANDLER, include_str!("missing_handler.md")),
    checked!(out_of_scope_variable),
    checked!(misspelt_variable),
    checked!(misspelt_group),
    checked!(unmatched_vars_file),
    checked!(unreached_producer),
    checked!(unused_input),
    checked!(mismatched_types),
    checked!(text_as_boolean),
    checked!(always_true),
    checked!(non_boolean_condition),
    checked!(overridden_variable),
    checked!(overwritten_result),
    checked!(duplicate_key),
    checked!(shadowed_handler),
    checked!(captured_loop_variable),
    checked!(condition_flips_midway),
    checked!(run_once_skipped),
    checked!(tags_stop_at_include),
    checked!(writer_left_out),
    checked!(delegation_past_limit),
    checked!(unused_stub),
    raised(Diagnostic::LOAD_ERROR, include_str!("load_error.md")),
    raised(OLD_SYNTAX, include_str!("old_syntax.md")),
    raised(Diagnostic::LOG_MISMATCH, include_str!("log_mismatch.md")),
    raised(Diagnostic::NOT_SIMULATED, include_str!("not_simulated.md")),
    raised(Diagnostic::LIMIT, include_str!("limit_passed.md")),
];

impl Rule {
    /// The error says what is wrong with the id, and what may be meant.
    pub fn find(id: &str) -> Result<&'static Self, String> {
        RULES.iter().find(|rule| rule.id == id).ok_or_else(|| match near_miss(id, RULES.iter().map(|rule| rule.id)) {
            Some(near) => format!("there is no rule `{id}`; the nearest is `{near}`"),
            None => format!("there is no rule `{id}`"),
        })
    }

    pub fn summary(&self) -> &'static str {
        self.page.lines().next().unwrap_or_default()
    }
}
