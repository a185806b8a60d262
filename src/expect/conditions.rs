//! Conditions on a host's variables at the end of the run.

use itertools::Itertools;

use super::{Checker, Fault, Miss, by_fault, explained, unmatched};
use crate::diagnostic::Diagnostic;
use crate::inventory::HostId;
use crate::playbook::Field;
use crate::scenario::Expectation;
use crate::value::Truth;

impl<'a> Checker<'a> {
    pub(super) fn check_conditions(
        &self,
        expectation: &Expectation,
        conditions: &[Field],
        named_hosts: Option<Vec<HostId>>,
    ) -> Result<Vec<Miss<'a>>, Diagnostic> {
        let hosts = named_hosts.unwrap_or_else(|| self.hosts_in_plays());
        if hosts.is_empty() {
            return Err(unmatched(expectation, "no host is in any play".into(), None));
        }
        let mut faults = Vec::new();
        for condition in conditions {
            let judge = |host| match self.brief.at_end(condition, host).and_then(|tested| tested.holds.clone()) {
                Some(Ok(Truth::True)) => Ok(()),
                Some(Ok(Truth::False)) => Err(Fault::Broken("is false".into())),
                Some(Ok(Truth::Unknown(unknown))) => Err(Fault::Undecided(format!("depends on {}", unknown.cause))),
                Some(Err(error)) => Err(Fault::Broken(format!("cannot be evaluated: {error}"))),
                None => Err(Fault::Broken("cannot be evaluated, since no play starts".into())),
            };
            let found = by_fault(hosts.iter().map(|host| (*host, judge(*host))));
            faults.extend(found.into_iter().map(|(fault, hosts)| (condition, fault, hosts)));
        }
        Ok(explained(faults, |(condition, fault, hosts)| {
            let subject = format!("`{}`", condition.value.shown_text().trim());
            let diagnostic =
                Diagnostic { span: condition.span, ..self.diagnostic(expectation, &subject, &fault, &hosts) };
            Miss { condition: self.brief.at_end(condition, hosts[0]), ..diagnostic.into() }
        }))
    }

    /// The implicit localhost counts only where it is alone.
    fn hosts_in_plays(&self) -> Vec<HostId> {
        let hosts = self.trace.plays.iter().flat_map(|play| play.hosts.iter().copied()).sorted().dedup();
        hosts.min_set_by_key(|host| self.trace.inventory.host(*host).implicit)
    }
}
