//! The tasks that notify a handler, or would.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Explainer, Obstacle};
use crate::inventory::HostId;
use crate::playbook::{Keyword, Task};
use crate::source::Span;
use crate::trace::{Outcome, Status, Step};

#[derive(Default)]
pub(super) struct Notifiers<'a> {
    /// By the place of each task that names the handler.
    tasks: IndexMap<Span, Notifier<'a>>,
    /// By host, the first step that does notify it.
    notifying: FxHashMap<HostId, &'a Step>,
}

struct Notifier<'a> {
    first_step: &'a Step,
    /// By host, the furthest that the task goes.
    statuses: FxHashMap<HostId, Status>,
}

impl<'a> Notifiers<'a> {
    pub fn of(explainer: &Explainer<'a>, play: usize, handler: &Task) -> Self {
        let (names, mut found) = (names(explainer, play, handler), Self::default());
        let notifies = |outcome: &Outcome| outcome.notifies.iter().any(|sent| is_among(sent, &names));
        let names_it = |step: &&Step| {
            let mut written = step.frame.settings(&step.task, Keyword::Notify).flat_map(|it| it.value.one_or_many());
            written.any(|name| is_among(&name.text(), &names)) || step.outcomes.iter().any(notifies)
        };
        for step in explainer.trace.steps.iter().filter(|step| step.play == play).filter(names_it) {
            let new = || Notifier { first_step: step, statuses: FxHashMap::default() };
            let task = found.tasks.entry(step.task.span).or_insert_with(new);
            for (host, outcome) in step.by_host() {
                let status = task.statuses.entry(host).or_insert(outcome.status);
                *status = outcome.status.max(*status);
                if notifies(outcome) {
                    found.notifying.entry(host).or_insert(step);
                }
            }
        }
        found
    }

    pub fn notifying(&self, host: HostId) -> Option<&'a Step> {
        self.notifying.get(&host).copied()
    }

    /// Nothing, if the host does notify the handler.
    pub fn not_notified(&self, host: HostId) -> Option<Obstacle<'a>> {
        let statuses = self.tasks.values().map(|task| (task.first_step, task.statuses.get(&host).copied()));
        let furthest_first = statuses.sorted_by_key(|(_, status)| Reverse(*status));
        self.notifying(host).is_none().then(|| Obstacle::NotNotified(furthest_first.collect()))
    }
}

/// The handler's name and topics, as written and as rendered.
fn names(explainer: &Explainer, play: usize, handler: &Task) -> Vec<String> {
    let Explainer { trace, reader, .. } = explainer;
    let view =
        trace.plays.get(play).map(|play| reader.view(&trace.store, &play.scope, None, play.time, Default::default()));
    let written = handler.name.iter().chain(&handler.listen).map(|field| &field.value);
    let rendered = written.clone().filter_map(|name| Some(view.as_ref()?.render_leniently(name)));
    written.cloned().chain(rendered).map(|name| name.text().into_owned()).collect()
}

/// A notification may have a role's name before the handler's.
fn is_among(notification: &str, names: &[String]) -> bool {
    names
        .iter()
        .any(|name| notification.strip_suffix(name).is_some_and(|role| role.is_empty() || role.ends_with(" : ")))
}
