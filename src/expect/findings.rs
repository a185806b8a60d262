//! Whether a rule reports something.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::status::mentions;
use super::{Checker, Fault, MOST_MISSES, Miss, unmatched};
use crate::diagnostic::{Diagnostic, Severity, near_miss};
use crate::inventory::HostId;
use crate::rules::RULES;
use crate::scenario::{Expectation, FindingClaim, matches};

impl<'a> Checker<'a> {
    pub(super) fn check_finding(
        &self,
        expectation: &Expectation,
        claim: &FindingClaim,
        hosts: Option<&[HostId]>,
    ) -> Result<Vec<Miss<'a>>, Diagnostic> {
        let ids = || RULES.iter().map(|rule| rule.id);
        if !ids().any(|id| matches(&claim.rule, id)) {
            let message = format!("no rule matches `{}`", claim.rule);
            return Err(unmatched(expectation, message, near_miss(&claim.rule, ids())));
        }
        // A note counts only for an expectation that names its rule in full.
        let of_rule = |finding: &&Diagnostic| {
            finding.rule == claim.rule || finding.severity != Severity::Note && matches(&claim.rule, finding.rule)
        };
        let says = |finding: &&Diagnostic| claim.message.as_ref().is_none_or(|part| mentions(&finding.message, part));
        let name = |host: &HostId| self.trace.host_name(*host);
        let found = self.findings.iter().filter(of_rule).filter(says).collect_vec();
        let (clause, wrong_on, shown) = if claim.raised {
            let affected: FxHashSet<_> = found.iter().flat_map(|finding| &finding.hosts).collect();
            let lacking = hosts.into_iter().flatten().filter(|host| !affected.contains(name(host)));
            let lacking = lacking.copied().collect_vec();
            if !found.is_empty() && lacking.is_empty() {
                return Ok(Vec::new());
            }
            let others = self.findings.iter().filter(|finding| finding.severity != Severity::Note || of_rule(finding));
            ("should be raised, but it is not", lacking, others.collect_vec())
        } else {
            let named: Option<FxHashSet<_>> = hosts.map(|hosts| hosts.iter().map(name).collect());
            let counts = |finding: &&Diagnostic| {
                named.as_ref().is_none_or(|named| finding.hosts.iter().any(|host| named.contains(host)))
            };
            let found = found.into_iter().filter(counts).collect_vec();
            if found.is_empty() {
                return Ok(Vec::new());
            }
            ("should not be raised, but it is", Vec::new(), found)
        };
        let saying = claim.message.as_ref().map(|part| format!(" saying `{part}`")).unwrap_or_default();
        let subject = format!("a finding `{}`{saying}", claim.rule);
        let diagnostic = self.diagnostic(expectation, &subject, &Fault::Broken(clause.into()), &wrong_on);
        let relate = |diagnostic: Diagnostic, finding: &&Diagnostic| {
            diagnostic.with_related(finding.span, format!("`{}` is raised: {}", finding.rule, finding.message))
        };
        Ok(vec![shown.iter().take(MOST_MISSES).fold(diagnostic, relate).into()])
    }
}
