//! Holds a run against a scenario's expectations, and finds the tasks that no run covers.
//!
//! It only reads the trace. An expectation holds only if it certainly does: one that depends on an unknown, or that
//! is about nothing, is missed.

mod calls;
mod conditions;
mod coverage;
mod findings;
mod order;
mod status;
mod tasks;

use std::cell::OnceCell;
use std::rc::Rc;

pub use coverage::{Coverage, Reach, Uncovered};
use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Severity, near_miss};
use crate::exec::Run;
use crate::explain::{Account, Condition, Detail, Explainer};
use crate::inventory::HostId;
use crate::scenario::{Claim, Expectation};
use crate::trace::Trace;

/// Past this many misses of one expectation, the others are only counted.
const MOST_MISSES: usize = 5;

/// The run certainly does something else.
pub const BROKEN: &str = "expectation-broken";
/// It depends on an unknown.
pub const UNDECIDED: &str = "expectation-undecided";
/// It names a task, host or rule that does not exist.
pub const UNMATCHED: &str = "expectation-unmatched";

/// One way in which an expectation does not hold.
pub struct Miss<'a> {
    /// At the expectation. Its rule is one of the three above.
    pub diagnostic: Diagnostic,
    /// Why the tasks do what they do.
    pub accounts: Vec<Account<'a>>,
    pub condition: Option<Rc<Condition>>,
}

/// What is wrong on one host, as a clause that can follow its subject.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Fault {
    Broken(String),
    Undecided(String),
}

type Judgement = Result<(), Fault>;

pub struct Checker<'a> {
    run: Run<'a>,
    trace: &'a Trace,
    findings: &'a [Diagnostic],
    brief: Explainer<'a>,
    /// It looks for remedies, which only a miss is worth.
    full: OnceCell<Explainer<'a>>,
}

impl<'a> Checker<'a> {
    /// The trace must have kept its calls.
    pub fn new(run: Run<'a>, trace: &'a Trace, findings: &'a [Diagnostic]) -> Self {
        Self { brief: Explainer::new(run.clone(), trace, Detail::Brief), run, trace, findings, full: OnceCell::new() }
    }

    /// Nothing, if the expectation holds.
    pub fn check(&self, expectation: &Expectation) -> Vec<Miss<'a>> {
        let misses = self.hosts(expectation).and_then(|hosts| match &expectation.claim {
            Claim::Tasks(claim) => self.check_tasks(expectation, claim, hosts.as_deref()),
            Claim::That(conditions) => self.check_conditions(expectation, conditions, hosts),
            Claim::Finding(claim) => self.check_finding(expectation, claim, hosts.as_deref()),
        });
        misses.unwrap_or_else(|diagnostic| vec![diagnostic.into()])
    }

    /// The hosts that an expectation names, if it names any.
    fn hosts(&self, expectation: &Expectation) -> Result<Option<Vec<HostId>>, Diagnostic> {
        if expectation.hosts.is_empty() {
            return Ok(None);
        }
        let (inventory, pattern) = (&self.trace.inventory, expectation.hosts.join(","));
        let terms = expectation.hosts.iter().flat_map(|terms| crate::inventory::split_pattern(terms)).collect_vec();
        let selection = inventory.select_terms(&terms, self.run.engine.semantics());
        let selection = selection.map_err(|problem| unmatched(expectation, problem, None))?;
        let Some(stray) = selection.unmatched.first().or(selection.hosts.is_empty().then_some(&pattern)) else {
            return Ok(Some(selection.hosts));
        };
        let hosts = inventory.hosts().map(|host| self.trace.host_name(host).as_str());
        let groups = inventory.groups().map(|group| inventory.group(group).name.as_str());
        Err(unmatched(expectation, format!("no host matches `{stray}`"), near_miss(stray, hosts.chain(groups))))
    }

    fn explainer(&self) -> &Explainer<'a> {
        self.full.get_or_init(|| Explainer::new(self.run.clone(), self.trace, Detail::Full))
    }

    fn diagnostic(&self, expectation: &Expectation, subject: &str, fault: &Fault, hosts: &[HostId]) -> Diagnostic {
        let (rule, clause, help) = match fault {
            Fault::Broken(clause) => (BROKEN, clause, None),
            Fault::Undecided(clause) => {
                (UNDECIDED, clause, Some("settle it with `facts` or `results` in the scenario"))
            }
        };
        Diagnostic {
            hosts: hosts.iter().map(|host| self.trace.host_name(*host).clone()).collect(),
            help: help.map(String::from),
            ..Diagnostic::new(rule, Severity::Error, expectation.span, format!("{subject} {clause}"))
        }
    }
}

impl From<Diagnostic> for Miss<'_> {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, accounts: Vec::new(), condition: None }
    }
}

fn unmatched(expectation: &Expectation, message: String, meant: Option<&str>) -> Diagnostic {
    let help = meant.map(|meant| format!("did you mean `{meant}`?"));
    Diagnostic { help, ..Diagnostic::new(UNMATCHED, Severity::Error, expectation.span, message) }
}

/// The hosts that have each fault, in order, with the certain faults first.
fn by_fault(judged: impl Iterator<Item = (HostId, Judgement)>) -> Vec<(Fault, Vec<HostId>)> {
    let mut faults = indexmap::IndexMap::<Fault, Vec<HostId>>::new();
    for (host, fault) in judged.filter_map(|(host, judgement)| Some((host, judgement.err()?))) {
        faults.entry(fault).or_default().push(host);
    }
    faults.into_iter().sorted_by_key(|(fault, _)| matches!(fault, Fault::Undecided(_))).collect()
}

/// Explains the first few faults, and counts the rest.
fn explained<'a, T>(faults: Vec<T>, explain: impl FnMut(T) -> Miss<'a>) -> Vec<Miss<'a>> {
    let more = faults.len().saturating_sub(MOST_MISSES);
    let mut misses = faults.into_iter().take(MOST_MISSES).map(explain).collect_vec();
    if let Some(last) = misses.last_mut().filter(|_| more > 0) {
        last.diagnostic.label = Some(format!("and it is missed in {more} more ways"));
    }
    misses
}
