//! Findings: evidence that a project contradicts itself. A skip alone is none.
//!
//! A rule is one file with its page beside it, and only reads the model and the trace. It works on the few
//! hosts that stand for all, and gives one finding for each cause. What is unknown is never evidence.

mod always_true;
pub mod baseline;
mod captured_loop_variable;
mod catalogue;
mod condition_flips_midway;
mod delegation_past_limit;
mod duplicate_key;
mod evidence;
mod fails_if_run;
mod findings;
mod mismatched_types;
mod misspelt_group;
mod misspelt_variable;
mod non_boolean_condition;
mod out_of_scope_variable;
mod overridden_variable;
mod overwritten_result;
mod policy;
mod run_once_skipped;
mod shadowed_handler;
mod tags_stop_at_include;
mod task_fails;
mod text_as_boolean;
mod undefined_variable;
mod unmatched_vars_file;
mod unreached_producer;
mod unused_input;
mod unused_stub;
mod writer_left_out;

pub use catalogue::{RULES, Rule};

pub use policy::Policy;

use crate::diagnostic::Diagnostic;
use crate::exec;
use crate::trace::Trace;
use crate::vars::Reader;
use evidence::Evidence;
use findings::Findings;

/// What the rules find in `trace`, which is the outcome of `run`. A rule that is turned off is not checked.
pub fn check(run: exec::Run, trace: &Trace, reader: &Reader, policy: &Policy) -> Vec<Diagnostic> {
    let options = exec::Options { keep_calls: true, ..run.options.clone() };
    let run = &exec::Run { options: &options, ..run };

    let (evidence, mut findings) = (Evidence::new(run, trace, reader), Findings::default());
    for rule in RULES.iter().filter(|rule| !policy.is_off(rule.id) && !trace.plays.is_empty()) {
        findings.rule = rule.id;
        rule.check.inspect(|check| check(&evidence, &mut findings));
    }
    findings.into_diagnostics(&evidence)
}
