//! Every task against every host.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::account::pass_of;
use super::{Explainer, Obstacle, Site, Verdict, task_name};
use crate::inventory::HostId;
use crate::trace::Step;
use crate::value::Value;
use crate::vars::Time;

/// One pass over a task. The batches of a `serial` play share a row.
pub struct Row<'r, 'a> {
    pub site: &'r Site<'a>,
    /// No host is in two of them. Empty for a task that no host reaches.
    steps: Vec<&'a Step>,
}

impl Row<'_, '_> {
    pub fn name(&self) -> String {
        let rendered = |step: &&Step| task_name(&step.task, &step.frame, Some(&step.name));
        self.steps.first().map_or_else(|| self.site.name(), rendered)
    }

    /// The item of the looped include around it.
    pub fn pass(&self) -> Option<Value> {
        pass_of(&self.steps.first()?.frame)
    }
}

impl<'a> Explainer<'a> {
    /// In the order of the run. A task that no host reaches follows the one written before it.
    pub fn rows(&self) -> Vec<Row<'_, 'a>> {
        let (mut rows, mut latest) = (Vec::<(Time, Row)>::new(), 0);
        for site in &self.sites().all {
            let passes = passes(site);
            if passes.is_empty() {
                rows.push((latest, Row { site, steps: Vec::new() }));
            }
            for steps in passes {
                latest = latest.max(steps[0].time);
                rows.push((steps[0].time, Row { site, steps }));
            }
        }
        rows.sort_by_key(|(time, row)| (row.site.play, *time));
        rows.into_iter().map(|(_, row)| row).collect()
    }

    /// The verdict for each of these hosts.
    pub fn cells(&self, row: &Row<'_, 'a>, hosts: &[HostId]) -> Vec<Verdict<'a>> {
        let mut cells = vec![None; self.trace.inventory.host_count()];
        for step in &row.steps {
            for (host, index) in &step.hosts {
                cells[host.index()] = Some(Verdict::Reached(self.reasons_for(step, *host, *index)));
            }
        }
        let route = std::cell::LazyCell::new(|| self.route(row.site));
        let elsewhen = std::cell::LazyCell::new(|| {
            let others = row.site.steps.iter().filter(|_| row.site.steps.len() > row.steps.len());
            others.flat_map(|step| &step.hosts).map(|(host, _)| *host).collect::<FxHashSet<_>>()
        });
        let obstacle = |host| if elsewhen.contains(&host) { Obstacle::OtherPass } else { route.obstacle(Some(host)) };
        hosts
            .iter()
            .map(|host| cells[host.index()].take().unwrap_or_else(|| Verdict::NotReached(obstacle(*host))))
            .collect()
    }
}

fn passes<'a>(site: &Site<'a>) -> Vec<Vec<&'a Step>> {
    if let [step] = site.steps[..] {
        return vec![vec![step]];
    }
    let by_item =
        site.steps.iter().copied().into_group_map_by(|step| pass_of(&step.frame).map(|item| item.fingerprint()));
    let mut all = Vec::new();
    for steps in by_item.into_values() {
        let mut passes = Vec::<(FxHashSet<HostId>, Vec<&Step>)>::new();
        for step in steps {
            let hosts = || step.hosts.iter().map(|(host, _)| *host);
            match passes.iter_mut().find(|(taken, _)| !hosts().any(|host| taken.contains(&host))) {
                Some((taken, steps)) => {
                    taken.extend(hosts());
                    steps.push(step);
                }
                None => passes.push((hosts().collect(), vec![step])),
            }
        }
        all.extend(passes.into_iter().map(|(_, steps)| steps));
    }
    all
}
