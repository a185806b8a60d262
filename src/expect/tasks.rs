//! Expectations on tasks, handlers and roles: which sites and hosts they are about.

use std::iter::repeat;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::{Landmark, Side};
use super::{Checker, Miss, by_fault, calls, explained, unmatched};
use crate::diagnostic::{Diagnostic, near_miss};
use crate::explain::{Selector, Site};
use crate::inventory::HostId;
use crate::scenario::{Expectation, TaskClaim, matches};
use crate::trace::{Outcome, Status, Step};

/// How many of a subject's sites a miss explains.
const MOST_ACCOUNTS: usize = 3;

/// A host at a step.
pub(super) type Visit<'a> = (&'a Step, &'a Outcome);

/// What a claim must hold for: one task wherever it is used, or a whole role.
pub(super) struct Subject<'a> {
    name: String,
    pub is_role: bool,
    pub sites: Vec<Site<'a>>,
    visits: FxHashMap<HostId, Vec<Visit<'a>>>,
}

impl<'a> Subject<'a> {
    fn new(name: &str, is_role: bool, sites: Vec<Site<'a>>) -> Self {
        let mut visits = FxHashMap::<_, Vec<_>>::default();
        let steps = sites.iter().flat_map(|site| site.steps.iter().copied());
        for step in steps.filter(|step| !is_role || !step.is_implicit()).sorted_by_key(|step| step.time) {
            step.by_host().for_each(|(host, outcome)| visits.entry(host).or_default().push((step, outcome)));
        }
        Self { name: format!("{}`{name}`", if is_role { "the role " } else { "" }), is_role, sites, visits }
    }

    /// In order of time.
    pub fn visits(&self, host: HostId) -> &[Visit<'a>] {
        self.visits.get(&host).map_or(&[], Vec::as_slice)
    }

    pub fn all_visits(&self) -> impl Iterator<Item = &Visit<'a>> + Clone {
        self.visits.values().flatten()
    }

    /// The sites that say most about a host: those that fail, else those that run.
    fn telling_sites(&self, host: HostId) -> Vec<Site<'a>> {
        let status = |site: &Site| -> Option<Status> {
            let own = self.visits(host).iter().filter(|(step, _)| site.steps.iter().any(|own| own.time == step.time));
            own.map(|(_, outcome)| outcome.status).max()
        };
        let most = if self.is_role { 1 } else { MOST_ACCOUNTS };
        self.sites.iter().max_set_by_key(|site| status(site)).into_iter().take(most).cloned().collect()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn check_tasks(
        &self,
        expectation: &Expectation,
        claim: &TaskClaim,
        named_hosts: Option<&[HostId]>,
    ) -> Result<Vec<Miss<'a>>, Diagnostic> {
        let subjects = self.subjects(expectation, claim)?;
        let landmark = |(name, side): (&String, Side)| {
            Ok(Landmark::new(name, side, Subject::new(name, false, self.select(expectation, name)?)))
        };
        let sides = claim.before.iter().zip(repeat(Side::Before)).chain(claim.after.iter().zip(repeat(Side::After)));
        let landmarks = sides.map(landmark).collect::<Result<Vec<_>, Diagnostic>>()?;
        let judge = |subject: &Subject<'a>, host| {
            self.judge_status(claim, subject, host)?;
            calls::judge(claim, subject.visits(host))?;
            landmarks.iter().try_for_each(|landmark| landmark.judge(subject, host))
        };
        let mut faults = Vec::new();
        for (subject, hosts) in subjects.iter().zip(self.hosts_of_each(&subjects, named_hosts)) {
            let found = match hosts {
                Some(hosts) => by_fault(hosts.into_iter().map(|host| (host, judge(subject, host)))),
                None => Vec::from_iter(self.judge_without_hosts(claim).err().map(|fault| (fault, Vec::new()))),
            };
            faults.extend(found.into_iter().map(|(fault, hosts)| (subject, fault, hosts)));
        }
        Ok(explained(faults, |(subject, fault, hosts)| {
            let sites = hosts.first().map_or_else(|| subject.sites[..1].to_vec(), |host| subject.telling_sites(*host));
            let accounts = self.explainer().accounts(&sites, Some(&hosts[..]).filter(|hosts| !hosts.is_empty()));
            Miss { accounts, ..self.diagnostic(expectation, &subject.name, &fault, &hosts).into() }
        }))
    }

    fn select(&self, expectation: &Expectation, pattern: &str) -> Result<Vec<Site<'a>>, Diagnostic> {
        let selector = Selector::from(pattern);
        Some(self.brief.select(&selector)).filter(|sites| !sites.is_empty()).ok_or_else(|| {
            let near = self.brief.suggest(&selector);
            unmatched(expectation, format!("no task matches `{pattern}`"), near.first().map(String::as_str))
        })
    }

    fn subjects(&self, expectation: &Expectation, claim: &TaskClaim) -> Result<Vec<Subject<'a>>, Diagnostic> {
        let mut sites = match &claim.task {
            Some(pattern) => self.select(expectation, pattern)?,
            None => self.brief.select(&"*".into()),
        };
        if let Some(role) = &claim.role {
            sites = self.within_role(expectation, role, sites)?;
        }
        sites.retain(|site| site.frame.in_handlers || !claim.is_handler);
        let role = claim.role.as_deref().unwrap_or_default();
        let Some(pattern) = &claim.task else { return Ok(vec![Subject::new(role, true, sites)]) };
        if sites.is_empty() {
            let (kind, of) = (if claim.is_handler { "handler" } else { "task" }, format!(" of the role `{role}`"));
            let of = if role.is_empty() { "" } else { &of };
            return Err(unmatched(expectation, format!("no {kind}{of} matches `{pattern}`"), None));
        }
        let mut by_task = IndexMap::<_, Vec<_>>::new();
        sites.into_iter().for_each(|site| by_task.entry(site.task.span).or_default().push(site));
        Ok(by_task.into_values().map(|sites| Subject::new(&sites[0].name(), false, sites)).collect())
    }

    /// The sites that are the role's own, and not those of a role that it depends on or includes.
    fn within_role(&self, at: &Expectation, pattern: &str, sites: Vec<Site<'a>>) -> Result<Vec<Site<'a>>, Diagnostic> {
        let names = |site: &Site| {
            let roles = site.frame.role_uses().map(|used| &used.role);
            let full = |role: &crate::playbook::Role| Some(format!("{}.{}", role.collection.as_ref()?, role.name));
            roles
                .map(|role| [Some(role.name.to_string()), full(role)].into_iter().flatten().collect_vec())
                .collect_vec()
        };
        let fits = |names: &Vec<String>| names.iter().any(|name| matches(pattern, name));
        let (own, others): (Vec<_>, Vec<_>) = sites.into_iter().partition(|site| names(site).last().is_some_and(fits));
        // A role without tasks of its own is what it brings in.
        let sites =
            if own.is_empty() { others.into_iter().filter(|site| names(site).iter().any(fits)).collect() } else { own };
        if !sites.is_empty() {
            return Ok(sites);
        }
        let known = self.brief.select(&"*".into()).iter().flat_map(names).flatten().unique().collect_vec();
        if fits(&known) {
            return Ok(sites);
        }
        let meant = near_miss(pattern, known.iter().map(String::as_str));
        Err(unmatched(at, format!("no role with tasks matches `{pattern}`"), meant))
    }

    /// For each subject, the hosts to judge it on; none at all if no host is named and its plays have none.
    ///
    /// A named host is held only to the subjects in its own plays, unless it is in the play of none.
    fn hosts_of_each(&self, subjects: &[Subject], named: Option<&[HostId]>) -> Vec<Option<Vec<HostId>>> {
        let in_plays = |subject: &Subject| -> FxHashSet<HostId> {
            let plays = subject.sites.iter().map(|site| site.play).unique();
            plays.filter_map(|play| self.trace.plays.get(play)).flat_map(|play| play.hosts.iter().copied()).collect()
        };
        let members = subjects.iter().map(in_plays).collect_vec();
        let is_stranger = |host: &HostId| !members.iter().any(|hosts| hosts.contains(host));
        let of_subject = |(subject, own): (&Subject, &FxHashSet<HostId>)| match named {
            Some(named) => Some(named.iter().copied().filter(|host| own.contains(host) || is_stranger(host)).collect()),
            None if own.is_empty() => None,
            None => {
                let steps = subject.sites.iter().flat_map(|site| &site.steps);
                let bystanders: FxHashSet<_> = steps.flat_map(|step| &step.bystanders).collect();
                let takes_part = |host: &HostId| !subject.visits(*host).is_empty() || !bystanders.contains(host);
                Some(own.iter().copied().filter(takes_part).sorted().collect())
            }
        };
        subjects.iter().zip(&members).map(of_subject).collect()
    }
}
