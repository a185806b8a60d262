//! What a failed step does to its hosts and to the play.

use rustc_hash::FxHashSet;

use super::hosts::{Flow, Member};
use super::runner::{Runner, Stop, Walk};
use super::step::Taken;
use crate::definition::Level;
use crate::inventory::HostId;
use crate::modules::FailureKind;
use crate::semantics::running::{FATAL_ERRORS_ARE_RESCUED, RESCUE_RESTORES_ONE_HOST};
use crate::trace::{FrameKind, Status, Step};
use crate::value::{Entries, Map, Marks, Name, Unknown, Value};
use crate::vars::{Guard, Write};

impl Runner<'_> {
    pub fn fail_hosts(&mut self, step: &Step, taken: &[Taken], is_fatal: bool) -> Walk {
        let (is_rescued, mut any) = (self.play.rescues > 0, false);
        for ((host, outcome), taken) in step.by_host().zip(taken) {
            if is_rescued && let Some(doubt) = &taken.execution.may_fail {
                self.hosts[host].may_have_failed = Some(doubt.clone());
            }
            if outcome.status != Status::Failed || outcome.ignored {
                continue;
            }
            let kind = outcome.failure.as_ref().map(|failure| failure.kind);
            if is_rescued && kind == Some(FailureKind::Missing) && step.task.is_include() {
                // The `rescue` runs, but Ansible has already given the host up.
                self.lose(host);
                self.hosts[host].removed = self.has(RESCUE_RESTORES_ONE_HOST);
            } else if is_rescued {
                let result = taken.execution.results.last().map(|(_, result)| result.clone());
                self.remember_failure(host, step, result.unwrap_or_default());
            } else if self.options.keep_going {
                self.blur_what_failed(host, step, kind);
                continue;
            }
            self.fail_host(host);
            any = true;
        }
        if !any {
            return Ok(());
        }
        let is_once = !step.bystanders.is_empty();
        let is_caught = is_rescued || self.play.finals > 0;
        if (is_once || is_fatal) && self.has(FATAL_ERRORS_ARE_RESCUED) {
            self.fail_the_others(step, is_once);
        } else if (is_once || is_fatal) && !is_caught {
            return Err(Stop::Run);
        } else if is_once {
            for Member { host, .. } in self.hosts.running(&self.play.batch) {
                self.fail_host(host);
                self.hosts[host].removed |= self.has(RESCUE_RESTORES_ONE_HOST);
            }
            self.play.scopes.hosts_changed();
        }
        let share = 100.0 * self.play.losses as f64 / self.play.batch.len() as f64;
        if self.play.max_fail_percentage.is_some_and(|most| share > most) && !is_caught {
            Err(Stop::Run)
        } else {
            Ok(())
        }
    }

    /// The other hosts go through `rescue` and the rest of the play, and yet no later play takes them.
    fn fail_the_others(&mut self, step: &Step, is_once: bool) {
        let takers: FxHashSet<HostId> = step.hosts.iter().map(|(host, _)| *host).collect();
        let has_sections =
            matches!(&step.frame.kind, FrameKind::Block(block) if !block.rescue.is_empty() || !block.always.is_empty());
        for Member { host, .. } in self.play.batch.clone() {
            match self.hosts[host].flow {
                Flow::Failing if takers.contains(&host) => continue,
                Flow::Running => {
                    let state = &mut self.hosts[host];
                    state.fail();
                    state.failed_twice = is_once && has_sections;
                }
                _ => {}
            }
            self.lose(host);
        }
    }

    fn fail_host(&mut self, host: HostId) {
        self.hosts[host].fail();
        match (self.play.rescues, self.play.finals) {
            (0, 0) => self.lose(host),
            (0, _) => {
                self.write_off(host);
                self.hosts[host].passes_for_well = true;
            }
            _ => {}
        }
    }

    fn lose(&mut self, host: HostId) {
        self.play.losses += usize::from(!self.hosts[host].failed);
        self.write_off(host);
    }

    /// Leaves a host out of `ansible_play_hosts` and of later plays.
    pub fn write_off(&mut self, host: HostId) {
        let state = &mut self.hosts[host];
        self.play.failures += usize::from(!state.failed);
        (state.failed, state.removed) = (true, true);
        self.play.scopes.hosts_changed();
    }

    fn remember_failure(&mut self, host: HostId, step: &Step, result: Value) {
        let task = &step.task;
        let known =
            [("name", step.name.clone()), ("action", (&task.full_module).into()), ("args", task.args.value.clone())];
        let entries: Entries = known.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let rest = Unknown::unmodelled("the other keys of `ansible_failed_task`");
        let described =
            Value::from(Map::with_rest(entries, Some(rest.into()))).marked(Marks::UNSAFE | result.marks.spreading());
        for (name, value) in [("ansible_failed_task", described), ("ansible_failed_result", result)] {
            self.set(host, Name::new(name), value, step);
        }
    }

    /// Under `--keep-going`, makes unknown what the task would have set, so that its failure causes no others.
    fn blur_what_failed(&mut self, host: HostId, step: &Step, kind: Option<FailureKind>) {
        let task = &step.task;
        let lost = Unknown::unmodelled("the result of a task that fails");
        for name in task.names_set() {
            self.set(host, name, lost.clone().into(), step);
        }
        if task.module.starts_with("include") && kind.is_some() {
            self.hosts[host].unnamed_facts = Some(lost.into());
        }
    }

    fn set(&mut self, host: HostId, name: Name, value: Value, step: &Step) {
        let write =
            Write { value, level: Level::SetFact, origin: step.task.span, time: step.time, guard: Guard::CERTAIN };
        self.trace.store.write(host, name, write);
    }
}
