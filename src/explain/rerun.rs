//! Remedies for a task that is never reached, which only another simulation can check.

use std::cell::RefCell;
use std::sync::Arc;

use arcstr::ArcStr;
use itertools::Itertools;

use super::remedy::{changes, locals};
use super::sites::site_key;
use super::wishes::Wish;
use super::{Change, Explainer, Obstacle, Proof, Remedy, Site};
use crate::definition::Definitions;
use crate::exec::{self, Options, Run};
use crate::inventory::{HostId, Inventory, split_pattern};
use crate::playbook::Playbook;
use crate::scenario::{Stub, Stubs};
use crate::source::Span;
use crate::trace::{Status, Step, Trace};
use crate::value::Value;

/// The simulations that one explainer may spend. Each stops after the play in question.
const MOST_RERUNS: usize = 2;

/// Each with what was changed, and the last play that it has.
pub(super) type Reruns = RefCell<Vec<(String, usize, Trace)>>;

/// The inputs of a run, to be changed.
struct Trial {
    options: Options,
    stubs: Stubs,
    inventory: Inventory,
}

impl<'a> Explainer<'a> {
    pub(super) fn way_around(&self, site: &Site<'a>, obstacle: &Obstacle<'a>, host: HostId) -> Option<Remedy> {
        let Run { options, stubs, inventory, .. } = self.run.clone();
        let mut trial = Trial { options: options.clone(), stubs: stubs.clone(), inventory };
        let changes = match obstacle {
            Obstacle::IncludeSkipped(reasons) => {
                let (step, view) = (reasons.step, self.view(reasons.step, host, reasons.outcome));
                let wishes = self.search(step, reasons.outcome, &view)?;
                let mut extra_vars = Definitions::default();
                locals(&wishes, &view)
                    .into_iter()
                    .for_each(|(name, value)| extra_vars.insert(name.as_str(), value, Span::default()));
                trial.options.extra_vars.push(Arc::new(extra_vars));
                wishes.iter().filter_map(group_joined).for_each(|group| self.join(&mut trial, host, &group));
                changes(step, &wishes)
            }
            Obstacle::NotInPlay(play) => {
                let mut terms = split_pattern(play.pattern.redacted().as_str()?).into_iter();
                let is_group = |term: &String| term.chars().all(|it| it.is_alphanumeric() || "_-".contains(it));
                let group = terms
                    .find(|term| is_group(term) && term != "all" && self.trace.inventory.find_host(term).is_none())?;
                self.join(&mut trial, host, &group);
                vec![Change::Join(group.into())]
            }
            Obstacle::Tags(tags, _) => select_tags(site, tags, &mut trial.options),
            Obstacle::Limit => trial.options.limit.take().map(|_| vec![Change::NoLimit])?,
            Obstacle::BeforeStartAtTask => trial.options.start_at_task.take().map(|_| vec![Change::NoStartAtTask])?,
            Obstacle::HostFailed(step, outcome) | Obstacle::OtherFailed(step, _, outcome) if !outcome.rescued => {
                trial.options.keep_going = true;
                vec![Change::NoFailure(step.task.span)]
            }
            Obstacle::NotNotified(steps) => {
                let (step, _) = steps.iter().find(|(_, status)| *status == Some(Status::Ran))?;
                trial.stubs.results.insert(0, changing(step));
                vec![Change::Changed(step.task.span)]
            }
            _ => return None,
        };
        let proof = self.rerun(trial, &changes, site, host);
        Some(Remedy { changes, proof })
    }

    /// A host that the run itself adds is not there to be moved.
    fn join(&self, trial: &mut Trial, host: HostId, group: &str) {
        if host.index() < trial.inventory.host_count() {
            trial.inventory.add_to_group(host, group, &[], Span::default(), self.run.engine.semantics());
        }
    }

    fn rerun(&self, trial: Trial, changes: &[Change], site: &Site, host: HostId) -> Proof {
        let is_personal = changes.iter().any(|change| matches!(change, Change::Join(_) | Change::Hold { .. }));
        let key = format!("{changes:?} {:?}", is_personal.then_some(host));
        let mut reruns = self.reruns.borrow_mut();
        let known = reruns.iter().position(|(other, last_play, _)| *other == key && *last_play >= site.play);
        let index = known.unwrap_or(reruns.len());
        if known.is_none() && index < MOST_RERUNS {
            let Trial { options, stubs, inventory } = trial;
            let (playbooks, Run { loader, engine, .. }) = (up_to(self.run.playbooks, site.play), &self.run);
            let run = Run { loader, engine, playbooks: &playbooks, inventory, stubs: &stubs, options: &options };
            reruns.push((key, site.play, exec::simulate(run)));
        }
        let Some((.., trace)) = reruns.get(index) else { return Proof::Unchecked };
        let (wanted, host) =
            (site_key(site.play, &site.frame, &site.task), trace.inventory.find_host(self.trace.host_name(host)));
        let steps = trace
            .steps
            .iter()
            .filter(|step| step.task.span == site.task.span && site_key(step.play, &step.frame, &step.task) == wanted);
        let outcomes = steps.flat_map(Step::by_host).filter(|(other, _)| Some(*other) == host);
        Proof::Run(outcomes.map(|(_, outcome)| outcome.status).max())
    }
}

/// Extra vars cannot change `groups` or `group_names`: the inventory must.
fn group_joined(wish: &Wish) -> Option<String> {
    let group = match (wish.name.as_str(), &wish.change) {
        ("groups", Change::Hold { wanted: true, .. }) => wish.keys.first()?,
        ("group_names", Change::Hold { item, wanted: true, .. }) => item,
        _ => return None,
    };
    Some(group.text().into())
}

/// Selects what is left out, and the task itself if that is an include around it.
fn select_tags(site: &Site, omitted: &[ArcStr], options: &mut Options) -> Vec<Change> {
    let written = site.frame.keywords(&site.task).flat_map(|keywords| &keywords.tags).map(|tag| tag.value.shown_text());
    let mut lists =
        [omitted.iter().map(ToString::to_string).collect_vec(), written.filter(|tag| !tag.contains("{{")).collect()];
    lists.iter_mut().filter(|tags| tags.is_empty()).for_each(|tags| tags.push("untagged".into()));
    let skips = |tag: &mut String| matches!(tag.as_str(), "all" | "tagged") || lists.iter().flatten().contains(&*tag);
    let skipped = options.skip_tags.extract_if(.., skips).collect_vec();
    let mut added = Vec::new();
    for tags in &lists {
        let has = |wanted: &str| tags.iter().any(|tag| tag == wanted);
        let by_default = (options.tags.is_empty() || options.tags.iter().any(|tag| tag == "all")) && !has("never");
        if !(by_default || has("always") || options.tags.iter().chain(&added).any(|tag| has(tag))) {
            added.extend(tags.iter().rfind(|tag| *tag != "never").or(tags.last()).cloned());
        }
    }
    if options.tags.is_empty() && !added.is_empty() {
        options.tags.push("all".into());
    }
    options.tags.extend(added.iter().cloned());
    let tags = (!added.is_empty()).then(|| Change::Tags(options.tags.clone()));
    tags.into_iter().chain((!skipped.is_empty()).then_some(Change::SkipTags(skipped))).collect()
}

fn changing(step: &Step) -> Stub {
    let (task, module) = (Some(step.name.text().into()), Some(step.task.module.to_string()));
    let task = task.filter(|_| step.task.name.is_some());
    Stub { task, module, result: Value::map([("changed", true.into())]), ..Stub::default() }
}

/// The playbooks without the plays after this one.
fn up_to(playbooks: &[Playbook], last: usize) -> Vec<Playbook> {
    let mut left = last + 1;
    let shortened = |playbook: &Playbook| {
        let plays = playbook.plays.iter().take(left).cloned().collect_vec();
        left -= plays.len();
        Playbook { plays, diagnostics: playbook.diagnostics.clone() }
    };
    playbooks.iter().map(shortened).collect()
}
