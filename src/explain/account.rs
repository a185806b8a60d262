//! The whole answer for one task, with hosts that agree folded together.

use std::rc::Rc;

use arcstr::ArcStr;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Detail, Explainer, Link, Obstacle, Reasons, Remedy, Site};
use crate::inventory::HostId;
use crate::source::Span;
use crate::trace::{Frame, FrameKind, Outcome};
use crate::value::{Value, fingerprint_of};

pub struct Account<'a> {
    /// Redacted, with its role.
    pub name: String,
    pub span: Span,
    pub chain: Vec<Link>,
    pub answers: Vec<Answer<'a>>,
}

pub struct Answer<'a> {
    /// Empty if the play has none.
    pub hosts: Vec<ArcStr>,
    /// The items of the looped include around the task, if there is one, for which this is the answer.
    pub passes: Vec<Value>,
    /// The verdict has the values of the first host and pass, and those of the others are not all the same.
    pub values_differ: bool,
    pub verdict: Verdict<'a>,
    pub remedy: Option<Remedy>,
}

#[derive(Clone)]
pub enum Verdict<'a> {
    Reached(Rc<Reasons<'a>>),
    NotReached(Obstacle<'a>),
}

impl<'a> Verdict<'a> {
    /// Nothing, if the task is not reached.
    pub fn outcome(&self) -> Option<&'a Outcome> {
        if let Self::Reached(reasons) = self { Some(reasons.outcome) } else { None }
    }

    fn fingerprint(&self, exactly: bool) -> u64 {
        match self {
            Self::Reached(reasons) => reasons.fingerprint(exactly),
            Self::NotReached(obstacle) => {
                fingerprint_of((obstacle.fingerprint(), obstacle.reasons().map(|reasons| reasons.fingerprint(exactly))))
            }
        }
    }
}

/// Hosts with one answer.
struct Group<'a> {
    verdict: Verdict<'a>,
    exactly: u64,
    values_differ: bool,
    hosts: IndexSet<HostId>,
    passes: Vec<Value>,
}

impl<'a> Explainer<'a> {
    /// Of several sites, those in plays without any of the hosts are left out, unless all are.
    pub fn accounts(&self, sites: &[Site<'a>], hosts: Option<&[HostId]>) -> Vec<Account<'a>> {
        let has_a_host = |site: &&Site| {
            let (Some(of_play), Some(hosts)) = (self.hosts_of(site.play), hosts) else { return true };
            of_play.iter().any(|members| hosts.iter().any(|host| members.contains(host)))
        };
        let relevant = Some(sites.iter().filter(has_a_host).collect_vec()).filter(|relevant| !relevant.is_empty());
        relevant.unwrap_or_else(|| sites.iter().collect()).into_iter().map(|site| self.account(site, hosts)).collect()
    }

    /// What happens at a site on these hosts, or on all of its play's.
    pub fn account(&self, site: &Site<'a>, hosts: Option<&[HostId]>) -> Account<'a> {
        let of_play = || self.hosts_of(site.play).into_iter().flatten().flatten().copied().sorted().dedup().collect();
        let hosts: Vec<HostId> = hosts.map_or_else(of_play, Into::into);
        let answers =
            fold(self.verdicts(site, &hosts)).map(|Group { verdict, values_differ, hosts, passes, .. }| {
                let host = hosts.first().filter(|_| self.detail == Detail::Full);
                let remedy = host.and_then(|host| self.remedy(site, &verdict, *host));
                let hosts = hosts.iter().map(|host| self.trace.host_name(*host).clone()).collect();
                Answer { hosts, passes, values_differ, verdict, remedy }
            });
        Account { name: site.name(), span: site.task.span, chain: site.chain(), answers: answers.collect() }
    }

    fn verdicts(&self, site: &Site<'a>, hosts: &[HostId]) -> Vec<(Option<HostId>, Verdict<'a>)> {
        let (mut verdicts, mut unreached) =
            (Vec::new(), IndexMap::<_, _>::from_iter(hosts.iter().map(|host| (*host, true))));
        for step in &site.steps {
            for (host, _) in &step.hosts {
                if let Some(is_unreached) = unreached.get_mut(host) {
                    *is_unreached = false;
                    verdicts.extend(self.reasons(step, *host).map(|reasons| (Some(*host), Verdict::Reached(reasons))));
                }
            }
        }
        let route = self.route(site);
        let unreached = unreached.into_iter().filter(|(_, is_unreached)| *is_unreached).map(|(host, _)| Some(host));
        let unreached = unreached.chain(hosts.is_empty().then_some(None));
        verdicts.extend(unreached.map(|host| (host, Verdict::NotReached(route.obstacle(host)))));
        verdicts
    }
}

/// Folds the hosts of each pass, and then the passes in which the same hosts have the same answer.
fn fold<'a>(verdicts: Vec<(Option<HostId>, Verdict<'a>)>) -> impl Iterator<Item = Group<'a>> {
    let mut by_pass = IndexMap::<(u64, u64), Group>::new();
    for (host, verdict) in verdicts {
        let pass = if let Verdict::Reached(reasons) = &verdict { pass_of(&reasons.step.frame) } else { None };
        let (key, exactly) =
            ((verdict.fingerprint(false), pass.as_ref().map_or(0, Value::fingerprint)), verdict.fingerprint(true));
        let new =
            || Group { verdict, exactly, values_differ: false, hosts: IndexSet::new(), passes: Vec::from_iter(pass) };
        let group = by_pass.entry(key).or_insert_with(new);
        group.hosts.extend(host);
        group.values_differ |= group.exactly != exactly;
    }
    let mut folded = IndexMap::<(u64, Vec<HostId>), Group>::new();
    for ((shape, _), group) in by_pass {
        match folded.entry((shape, group.hosts.iter().copied().collect())) {
            indexmap::map::Entry::Vacant(entry) => _ = entry.insert(group),
            indexmap::map::Entry::Occupied(entry) => {
                let known = entry.into_mut();
                known.values_differ |= group.values_differ || known.exactly != group.exactly;
                known.passes.extend(group.passes);
            }
        }
    }
    folded.into_values()
}

/// The item of the innermost looped include.
pub(super) fn pass_of(frame: &Frame) -> Option<Value> {
    frame.ancestors().find_map(|frame| match &frame.kind {
        FrameKind::Include { item, .. } => item.names.first().map(|(_, item)| item.value.clone()),
        _ => None,
    })
}
