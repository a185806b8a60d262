//! One task over all the hosts that come to it.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conditions::{Verdict, identified};
use super::execution::{Execution, Site};
use super::hosts::Member;
use super::runner::{Runner, Walk};
use super::walk::either;
use crate::diagnostic::Diagnostic;
use crate::inventory::HostId;
use crate::playbook::{Keyword, Task};
use crate::semantics::Limit;
use crate::trace::{Frame, Outcome, Status, Step};
use crate::value::{Truth, UndefinedKind, Value, fingerprint_of};
use crate::vars::{Scope, Table};

/// A host's execution, and the index of its outcome in the step.
pub struct Taken {
    pub host: HostId,
    pub execution: Rc<Execution>,
    pub outcome: u32,
}

/// How many hosts take a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Each,
    /// `run_once`: the first one, and the others get its result.
    Once,
    /// `run_once`, where it is unknown which host is the first.
    OnceUncertain,
}

impl Runner<'_> {
    pub fn step(&mut self, task: &Arc<Task>, frame: &Arc<Frame>, members: &[Member]) -> Walk {
        let mut members = self.hosts.running(members);
        let mut step = self.open_step(task, frame, &members)?;
        let site = Site { task, frame, loader: self.loader, options: self.options, is_rescued: self.play.rescues > 0 };
        let first = self.view(&step.scope, Some(members[0].host), members[0].guard.clone());
        let bypasses = task.is_builtin() && matches!(task.module.as_str(), "add_host" | "pause");
        let runs_once = site.flag(&first, Keyword::RunOnce).unwrap_or(Truth::False);
        // The strategy takes even the text `false` for true; only the sharing of the result reads it as a boolean.
        let stops_at_first =
            site.setting(&first, Keyword::RunOnce).ok().flatten().map_or(Truth::False, |once| once.truth());
        let is_fatal = site
            .flag(&first, Keyword::AnyErrorsFatal)
            .map_or(self.semantics().config.any_errors_fatal, |flag| flag.is_true());
        let reach = self.narrow(&mut members, if bypasses { Truth::True } else { stops_at_first });
        if runs_once.is_true() {
            let others = self.play.batch.iter().map(|member| member.host).filter(|host| *host != members[0].host);
            step.bystanders = others.filter(|host| !self.hosts[*host].failed).collect();
        }

        self.find_in_log(&step, &members);
        let taken = self.take(&site, &step.scope, &members, &mut step.outcomes);
        step.hosts = taken.iter().map(|taken| (taken.host, taken.outcome)).collect();
        if let Some(failure) =
            step.outcomes.iter().filter_map(|outcome| outcome.failure.as_ref()).find(|failure| failure.error.is_limit())
        {
            return Err(Diagnostic::limit(failure.error.span(), failure.error.to_string()).into());
        }
        self.advance_in_log(&step);
        self.excuse_unnamed_facts(&mut step);
        if let Err(stop) = self.notify(&mut step, &taken) {
            self.trace.steps.extend((!step.hosts.is_empty()).then_some(step));
            return Err(stop);
        }
        self.apply(&step, &taken, reach);
        let includes = self.resolve_includes(&mut step, &taken);
        self.note_role_activity(&step);
        let stop = self.fail_hosts(&step, &taken, is_fatal || reach != Reach::Each);
        self.trace.steps.push(step);
        stop?;
        self.run_includes(task, frame, includes?)
    }

    /// A step at a new time, with no outcome yet.
    pub fn open_step(&mut self, task: &Arc<Task>, frame: &Arc<Frame>, members: &[Member]) -> Walk<Step> {
        let limits = &self.semantics().limits;
        limits.check(Limit::Steps, self.trace.steps.len() + 1).map_err(|limit| Diagnostic::limit(task.span, limit))?;
        let scope = self.scope(frame, Some(task));
        self.refresh_vars_files(&scope, members)?;
        let time = self.tick();
        let name = task.name.as_ref().map_or_else(
            || Value::from(""),
            |name| self.view(&scope, Some(members[0].host), members[0].guard.clone()).render_leniently(&name.value),
        );
        let (task, frame, play) = (task.clone(), frame.clone(), self.trace.plays.len() - 1);
        Ok(Step {
            task,
            frame,
            name,
            play,
            time,
            scope,
            hosts: Vec::new(),
            outcomes: Vec::new(),
            bystanders: Vec::new(),
        })
    }

    /// Leaves the members that may be the first, if only the first takes the step.
    pub fn narrow(&self, members: &mut Vec<Member>, once: Truth) -> Reach {
        let doubt = match once {
            Truth::False => return Reach::Each,
            Truth::Unknown(doubt) => Some(doubt),
            Truth::True if self.play.order_doubt.is_some() => self.play.order_doubt.clone(),
            Truth::True => {
                let first_certain = members.iter().position(|member| member.guard.is_certain());
                members.truncate(first_certain.map_or(members.len(), |index| index + 1));
                members[0].guard.conditions().next().cloned()
            }
        };
        let Some(doubt) = doubt.filter(|_| members.len() > 1) else { return Reach::Once };
        let is_first = identified(&Arc::new(doubt.vague()), ("first", self.time));
        let others = usize::from(self.play.order_doubt.is_none());
        members[others..].iter_mut().for_each(|member| member.guard = member.guard.and(&is_first));
        Reach::OnceUncertain
    }

    fn take(&self, site: &Site, scope: &Scope, members: &[Member], outcomes: &mut Vec<Outcome>) -> Vec<Taken> {
        let mut tables = FxHashMap::<u64, Table<(Rc<Execution>, u32)>>::default();
        let (mut known, mut results) = (FxHashMap::default(), FxHashMap::default());
        let take = |member: &Member| {
            let view = self.view(scope, Some(member.host), member.guard.clone());
            let verdict = site.verdict(&view);
            let table = tables.entry(verdict.as_ref().map_or(0, fingerprint_of_verdict)).or_default();
            let (execution, outcome) = view.remember(table, || {
                let mut execution = site.execute(&view, verdict);
                for (_, result) in &mut execution.results {
                    *result = results.entry(result.fingerprint()).or_insert_with(|| result.clone()).clone();
                }
                let outcome = *known.entry(execution.outcome.fingerprint()).or_insert_with(|| {
                    outcomes.push(execution.outcome.clone());
                    outcomes.len() as u32 - 1
                });
                (Rc::new(execution), outcome)
            });
            Taken { host: member.host, execution, outcome }
        };
        members.iter().map(take).collect()
    }

    /// A variable that a module may have set without playsim knowing its name is no certain failure.
    fn excuse_unnamed_facts(&self, step: &mut Step) {
        let may_be_fact = |outcome: &Outcome| {
            let undefined = outcome.failure.as_ref().and_then(|failure| failure.error.undefined());
            outcome.status == Status::Failed
                && undefined.is_some_and(|undefined| {
                    undefined.kind == UndefinedKind::Variable || undefined.subject == "ansible_facts"
                })
        };
        if !step.outcomes.iter().any(may_be_fact) {
            return;
        }
        for (host, index) in &mut step.hosts {
            let outcome = &step.outcomes[*index as usize];
            if let Some(doubt) = self.hosts[*host].unnamed_facts.clone().filter(|_| may_be_fact(outcome)) {
                step.outcomes
                    .push(Outcome { undecided: Some(doubt), ..Outcome::new(Status::Maybe, outcome.guard.clone()) });
                *index = step.outcomes.len() as u32 - 1;
            }
        }
    }

    fn note_role_activity(&mut self, step: &Step) {
        let Some(activity) = self.play.role_activity.last_mut().filter(|_| !step.frame.in_handlers) else { return };
        for (host, outcome) in step.by_host().filter(|(_, outcome)| outcome.status != Status::Skipped) {
            let doubt = outcome.undecided.clone().filter(|_| outcome.status == Status::Maybe);
            let ran = doubt.map_or(Truth::True, |doubt| Truth::Unknown(Arc::new(doubt.vague())));
            activity.entry(host).and_modify(|before| *before = either(before, &ran)).or_insert(ran);
        }
    }
}

fn fingerprint_of_verdict(verdict: &Verdict) -> u64 {
    match verdict {
        Verdict::Holds => 1,
        Verdict::False(field) => std::ptr::from_ref(*field) as u64,
        Verdict::Depends(unknowns) => {
            unknowns.iter().map(|unknown| Value::from(unknown.clone()).fingerprint()).fold(2, crate::value::mix)
        }
        Verdict::Broken(failure) => fingerprint_of((&failure.error, failure.span)),
    }
}
