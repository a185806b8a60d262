//! The findings that only one side has.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::pairing::in_any_order;
use super::{Both, Side};
use crate::diagnostic::{Diagnostic, Severity};
use crate::value::fingerprint_of;

/// Numbers and file names, which change when lines move or files are renamed.
static INCIDENTAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u:[\w./-]+\.(?:ya?ml|j2)\b|\d+)").expect("the pattern is valid"));

pub(super) fn unmatched(sides: Both<&Side>) -> Both<Vec<Diagnostic>> {
    let labels: [fn(&Diagnostic) -> u64; 2] = [
        |finding| fingerprint_of(&finding.message),
        |finding| fingerprint_of(INCIDENTAL.replace_all(&finding.message, "")),
    ];
    // Of the notes, only those that limit the comparison matter here.
    let counts =
        |finding: &&Diagnostic| finding.severity != Severity::Note || finding.rule == Diagnostic::NOT_SIMULATED;
    let mut left = sides.map(|side| {
        side.findings.iter().filter(counts).unique_by(|it| (it.rule, it.span, &it.message)).cloned().collect_vec()
    });
    for label in labels {
        let [old, new] = left
            .each_ref()
            .map(|findings| findings.iter().map(|it| fingerprint_of((it.rule, it.severity, label(it)))).collect_vec());
        let (old, new): (Vec<_>, Vec<_>) = in_any_order(&old, &new).into_iter().unzip();
        for (findings, matched) in left.iter_mut().zip([old, new]) {
            matched.into_iter().sorted().rev().for_each(|position| _ = findings.remove(position));
        }
    }
    left
}
