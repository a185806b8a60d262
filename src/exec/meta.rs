//! `meta` tasks, which act on the run itself.

use std::sync::Arc;

use super::conditions::{self, Verdict, guarded, identified};
use super::hosts::{Flow, Member};
use super::runner::{Runner, Stop, Walk};
use crate::diagnostic::Diagnostic;
use crate::playbook::Task;
use crate::semantics::running::{END_BATCH, END_ROLE, HANDLERS_IN_LOCKSTEP};
use crate::trace::{Frame, Outcome, Skip, Status};
use crate::value::Truth;
use crate::vars::Guard;

impl Runner<'_> {
    pub fn meta(&mut self, task: &Arc<Task>, frame: &Arc<Frame>, members: &[Member]) -> Walk {
        let action = task.args.value.get("_raw_params").unwrap_or_default();
        let action = &*action.text();
        let mut members = self.hosts.running(members);
        let mut step = self.open_step(task, frame, &members)?;
        if !matches!(action, "noop" | "reset_connection" | "end_host" | "flush_handlers" | "end_role") {
            self.narrow(&mut members, Truth::True);
        }
        let ignores_conditions = matches!(action, "noop" | "refresh_inventory" | "reset_connection")
            || action == "flush_handlers" && !self.has(HANDLERS_IN_LOCKSTEP);
        let mut acting = Vec::new();
        for Member { host, guard } in members {
            let view = self.view(&step.scope, Some(host), guard.clone());
            let verdict = conditions::evaluate(&view, frame.conditions(task).filter(|_| !ignores_conditions), 0);
            let mut outcome = Outcome::new(Status::Skipped, guard.clone());
            let acts_if = match verdict {
                Verdict::Holds => Some(guard),
                Verdict::Depends(unknowns) => Some(guarded(&guard, &unknowns)),
                Verdict::False(field) => outcome.skip.replace(Skip::Condition(field.clone())).and(None),
                Verdict::Broken(failure) if guard.is_certain() => {
                    return Err(Stop::broken("this condition", &failure.error, failure.span));
                }
                Verdict::Broken(_) => Some(guard),
            };
            if let Some(guard) = acts_if {
                outcome.undecided = guard.conditions().next().cloned();
                outcome.status = if guard.is_certain() { Status::Ran } else { Status::Maybe };
                acting.push(Member { host, guard });
            }
            if step.outcomes.last().is_none_or(|last| last.fingerprint() != outcome.fingerprint()) {
                step.outcomes.push(outcome);
            }
            step.hosts.push((host, step.outcomes.len() as u32 - 1));
        }
        self.trace.steps.push(step);
        self.act(action, task, frame, &acting)
    }

    fn act(&mut self, action: &str, task: &Task, frame: &Frame, acting: &[Member]) -> Walk {
        let refuse = |message: String| Err(Diagnostic::load_error(task.span, message).into());
        let Some(first) = acting.first() else { return Ok(()) };
        match action {
            "end_batch" | "end_role" if !self.has(if action == "end_role" { END_ROLE } else { END_BATCH }) => {
                return refuse(format!("Ansible {} has no `meta: {action}`", self.semantics().version));
            }
            "noop" | "reset_connection" | "refresh_inventory" => {}
            "flush_handlers" if frame.in_handlers => return refuse("a handler cannot flush handlers".into()),
            "flush_handlers" => self.flush(acting)?,
            "end_host" => acting.iter().for_each(|member| self.end(member, Flow::Ended)),
            "end_role" => acting.iter().for_each(|member| self.end(member, Flow::LeavingRole)),
            "end_play" if first.guard.is_certain() && self.has(END_BATCH) => return Err(Stop::Play),
            "end_play" | "end_batch" if first.guard.is_certain() => return Err(Stop::Batch),
            "end_play" | "end_batch" => {
                for member in self.hosts.running(&self.play.batch) {
                    self.end(&Member { host: member.host, guard: first.guard.of_host(first.host) }, Flow::Ended);
                }
            }
            "clear_facts" => {
                for host in self.play.batch.iter().map(|member| member.host) {
                    let before = self.trace.store.facts(host, self.time).cloned().unwrap_or_default();
                    self.trace.store.set_facts(
                        host,
                        self.time,
                        Arc::new(before.cleared(&first.guard.of_host(first.host))),
                    );
                }
            }
            "clear_host_errors" => {
                for member in &self.play.batch {
                    let state = &mut self.hosts[member.host];
                    (state.failed, state.is_cleared) = (false, true);
                }
                (self.play.failures, self.play.losses) = (0, 0);
            }
            _ if first.guard.is_certain() => return refuse(format!("`{action}` is not a `meta` action")),
            _ => {}
        }
        Ok(())
    }

    /// Takes a host out of the play or the role; if that only may happen, the rest goes on under a guard.
    fn end(&mut self, member: &Member, flow: Flow) {
        let state = &mut self.hosts[member.host];
        let lasting = state
            .lasts_in_play
            .iter()
            .chain(&state.lasts_in_role)
            .fold(Guard::CERTAIN, |guard, lasts| guard.and(lasts));
        match lasting.implies(&member.guard) {
            Truth::Unknown(ends) => {
                let lasts = identified(&Arc::new(ends.negation()), ("lasts", self.time));
                if flow == Flow::Ended { &mut state.lasts_in_play } else { &mut state.lasts_in_role }.push(lasts);
            }
            _ => (state.flow, state.removed) = (flow, state.removed || flow == Flow::Ended),
        }
        self.play.scopes.hosts_changed();
    }
}
