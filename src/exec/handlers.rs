//! Handlers: loading them with their roles, notifying them, and flushing.

use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::conditions::identified;
use super::hosts::{Flow, Member};
use super::role_vars::full_name;
use super::runner::{Runner, Stop, Walk};
use super::scopes::PlayRole;
use super::step::Taken;
use crate::diagnostic::{Diagnostic, Severity, near_miss};
use crate::inventory::HostId;
use crate::playbook::{Action, Block, Keyword, Node, Task, Use};
use crate::scenario::matches;
use crate::semantics::running::{
    DEFERRED_NOTIFICATIONS, HANDLERS_IN_LOCKSTEP, HANDLERS_PER_ROLE_USE, LISTENERS_ARE_DEDUPLICATED,
    PUBLIC_IMPORTED_ROLES, TOPICS_TAKE_THEIR_ROLE,
};
use crate::trace::{Frame, Step};
use crate::value::{HOLE, Marks, Truth, Unknown, Value};
use crate::vars::Guard;

struct Handler {
    task: Arc<Task>,
    frame: Arc<Frame>,
    /// Handlers that stand together in one list share a group. Later groups are searched first.
    group: usize,
    /// Its name, plain and with its role's, once rendered.
    names: Option<Vec<ArcStr>>,
    notified: IndexMap<HostId, Guard, FxBuildHasher>,
}

impl Handler {
    /// A name or a topic: plain, and after each name of the handler's role.
    fn spellings(&self, name: &Value) -> impl Iterator<Item = ArcStr> {
        let roles = self.frame.role().into_iter().flat_map(|role| [(&role.role.name).into(), full_name(role)]);
        let with_role = roles.map(|role: Value| arcstr::format!("{} : {}", role.text(), name.text()));
        [ArcStr::from(name.text())].into_iter().chain(with_role)
    }

    /// Whether both come from uses of one role that Ansible takes for the same.
    fn is_copy_of(&self, other: &Self) -> bool {
        let place = |handler: &Self| (handler.task.span, handler.frame.role().map(|role| role.identity));
        place(self) == place(other)
    }
}

#[derive(Default)]
pub struct Handlers {
    all: Vec<Handler>,
    groups: usize,
    /// The handlers that answer each notification, until more are loaded.
    answers: FxHashMap<ArcStr, Arc<[usize]>>,
}

impl Handlers {
    /// The handlers of a role and of its dependencies. `outer` is the frame around the role.
    pub fn add_role(&mut self, block: &Arc<Block>, outer: &Arc<Frame>) {
        let Some(role) = block.role_use() else { return };
        let frame = outer.enter_block(block);
        role.role.dependencies.iter().for_each(|dependency| self.add_role(dependency, &frame));
        if !role.role.handlers.is_empty() {
            self.add(&role.role.handlers, &frame.for_handlers());
        }
    }

    fn add(&mut self, nodes: &[Node], frame: &Arc<Frame>) {
        self.answers.clear();
        self.groups += 1;
        for node in nodes {
            match node {
                Node::Task(task) => {
                    let (task, frame) = (task.clone(), frame.clone());
                    self.all.push(Handler {
                        task,
                        frame,
                        group: self.groups,
                        names: None,
                        notified: IndexMap::default(),
                    });
                }
                Node::Block(block) => {
                    self.add(&block.block, &frame.enter_block(block));
                    self.groups += 1;
                }
            }
        }
    }
}

impl Runner<'_> {
    /// Starts a batch with the roles and handlers that Ansible knows before the first task.
    pub fn load_play_roles(&mut self) {
        let (frame, is_public) = (self.play.frame.clone(), !self.semantics().config.private_role_vars);
        let play = &frame.play;
        self.play.scopes.start_batch();
        self.play.handlers = Handlers::default();
        for node in &play.roles {
            if let Node::Block(block) = node {
                self.play.scopes.add_role(PlayRole { block: block.clone(), is_public, given: Vec::new() });
                self.play.handlers.add_role(block, &frame);
            }
        }
        self.play.handlers.add(&play.handlers, &Frame::of_play(play.clone(), true));
        for nodes in [&play.roles, &play.pre_tasks, &play.post_tasks, &play.tasks] {
            self.load_imported_roles(nodes, &frame);
        }
    }

    /// An imported role joins the play as soon as the file that imports it is loaded.
    pub fn load_imported_roles(&mut self, nodes: &[Node], outer: &Arc<Frame>) {
        for node in nodes {
            let Node::Block(block) = node else { continue };
            let frame = outer.enter_block(block);
            let Some(role) = block.role_use() else {
                [&block.block, &block.rescue, &block.always]
                    .into_iter()
                    .for_each(|nodes| self.load_imported_roles(nodes, &frame));
                continue;
            };
            let dependencies: Vec<Node> = role.role.dependencies.iter().cloned().map(Node::Block).collect();
            self.load_imported_roles(&dependencies, &frame);
            self.load_imported_roles(&role.role.tasks, &frame);
            if role.how == Use::Imported {
                let by_default = self.has(PUBLIC_IMPORTED_ROLES) && !self.semantics().config.private_role_vars;
                let is_public = role.public.unwrap_or(by_default);
                self.play.scopes.add_role(PlayRole { block: block.clone(), is_public, given: Vec::new() });
                self.play.handlers.add_role(block, outer);
            }
        }
    }

    /// If a handler is missing and that stops the run, the step keeps only the hosts that were done by then.
    pub fn notify(&mut self, step: &mut Step, taken: &[Taken]) -> Walk {
        for (position, taken) in taken.iter().enumerate() {
            for name in &taken.execution.unsent {
                if self.answers(name).is_empty() && !name.contains(HOLE) {
                    self.unanswered(step, name, false)?;
                }
            }
            for name in &taken.execution.outcome.notifies {
                let guard = &taken.execution.notifies_if;
                let answers = self.answers(name);
                if answers.is_empty() && !name.contains(HOLE) {
                    self.unanswered(step, name, guard.is_certain()).inspect_err(|_| step.hosts.truncate(position))?;
                } else if step.frame.in_handlers || !self.has(DEFERRED_NOTIFICATIONS) {
                    answers.iter().for_each(|index| self.mark_notified(*index, name, taken.host, guard));
                } else {
                    let pending = &mut self.hosts[taken.host].pending;
                    if !pending.iter().any(|(known, sent)| known == name && guard.implies(sent).is_true()) {
                        pending.push((name.clone(), guard.clone()));
                    }
                }
            }
        }
        Ok(())
    }

    fn unanswered(&mut self, step: &Step, name: &str, is_sent: bool) -> Walk {
        if self.loader.lacks_roles() {
            return Ok(());
        }
        let span = step.frame.settings(&step.task, Keyword::Notify).next().map_or(step.task.span, |field| field.span);
        let stops = self.semantics().config.error_on_missing_handler.unwrap_or(true);
        let severity = if stops && is_sent { Severity::Error } else { Severity::Warning };
        let is_secret = step.outcomes.iter().any(|outcome| outcome.notifies_by_secret);
        let shown = Value::from(name).marked(if is_secret { Marks::SECRET } else { Marks::empty() }).shown_text();
        let message = format!("no handler answers to `{shown}`");
        if self
            .trace
            .diagnostics
            .iter()
            .any(|known| (known.span, known.severity, &known.message) == (span, severity, &message))
        {
            return Ok(());
        }
        let mut finding = Diagnostic::new(Diagnostic::MISSING_HANDLER, severity, span, message)
            .with_related(step.task.span, "this task notifies it whenever it reports a change");
        finding.hosts = step.hosts.iter().map(|(host, _)| self.trace.host_name(*host).clone()).collect();
        let handlers = &self.play.handlers.all;
        let named =
            || handlers.iter().flat_map(|handler| handler.names.iter().flatten().map(move |name| (name, handler)));
        if let Some(near) = near_miss(name, named().map(|(name, _)| name.as_str()))
            && let Some((_, handler)) = named().find(|(name, _)| *name == near)
        {
            finding = finding.with_related(handler.task.span, format!("this handler is named `{near}`"));
        }
        if severity == Severity::Error && !self.options.keep_going {
            return Err(finding.into());
        }
        self.note(finding);
        Ok(())
    }

    /// The handler of that name, and those that listen to it.
    fn answers(&mut self, notification: &ArcStr) -> Arc<[usize]> {
        if let Some(answers) = self.play.handlers.answers.get(notification) {
            return answers.clone();
        }
        for index in 0..self.play.handlers.all.len() {
            if self.play.handlers.all[index].names.is_none() {
                self.play.handlers.all[index].names = Some(self.names_of(&self.play.handlers.all[index]));
            }
        }
        let all = &self.play.handlers.all;
        let order = || (0..all.len()).sorted_by_key(|index| std::cmp::Reverse(all[*index].group));
        let names = |index: &usize| all[*index].names.as_deref().unwrap_or_default();
        let is_meant = |name: &str| {
            name == notification || notification.contains(HOLE) && matches(&notification.replace(HOLE, "*"), name)
        };
        let named = order().filter(|index| names(index).iter().any(|name| is_meant(name)));
        let named = named.take(if notification.contains(HOLE) { usize::MAX } else { 1 });
        let listens = |handler: &Handler| {
            let spellings = if self.has(TOPICS_TAKE_THEIR_ROLE) { usize::MAX } else { 1 };
            let topics = handler.task.listen.iter();
            topics.flat_map(|topic| handler.spellings(&topic.value).take(spellings)).any(|topic| is_meant(&topic))
        };
        let listening = order().filter(|index| listens(&all[*index]));
        let by_name = self.has(LISTENERS_ARE_DEDUPLICATED);
        let listening = listening.unique_by(|index| names(index).first().filter(|_| by_name).ok_or(*index));
        let first_copy = |index: usize| match self.has(HANDLERS_PER_ROLE_USE) {
            true => index,
            false => all.iter().position(|other| other.is_copy_of(&all[index])).unwrap_or(index),
        };
        let answers: Arc<[usize]> = named.chain(listening).map(first_copy).collect();
        self.play.handlers.answers.insert(notification.clone(), answers.clone());
        answers
    }

    fn names_of(&self, handler: &Handler) -> Vec<ArcStr> {
        let Some(name) = &handler.task.name else { return Vec::new() };
        let name = match name.value.needs_rendering() {
            true => self
                .view(&self.scope_afresh(&handler.frame, Some(&handler.task)), None, Guard::CERTAIN)
                .render_leniently(&name.value),
            false => name.value.clone(),
        };
        handler.spellings(&name).collect()
    }

    fn mark_notified(&mut self, index: usize, name: &str, host: HostId, guard: &Guard) {
        let time = self.time;
        let some_doubt = |doubt: &Unknown| Guard::CERTAIN.and(&identified(&Arc::new(doubt.vague()), (time, index)));
        let guard = if name.contains(HOLE) {
            // Whatever leaves the notification in doubt is the likeliest to hide the name too.
            let unnamed = Unknown::unmodelled("which handler an unknown name means");
            some_doubt(guard.conditions().next().map_or(&unnamed, |doubt| doubt))
        } else {
            guard.clone()
        };
        let known = self.play.handlers.all[index].notified.entry(host).or_insert_with(|| guard.clone());
        match (guard.implies(known), known.implies(&guard)) {
            (Truth::True, _) => {}
            (_, Truth::True) => *known = guard,
            _ => *known = guard.conditions().next().map_or(Guard::CERTAIN, |doubt| some_doubt(doubt)),
        }
    }

    pub fn flush(&mut self, members: &[Member]) -> Walk {
        if self.has(HANDLERS_IN_LOCKSTEP) {
            return self.run_handlers(members, false);
        }
        // The first host flushes for all, and its own failure stops the run.
        let members = self.hosts.running(members);
        let Some(first) = members.first() else { return Ok(()) };
        let is_certain = members.iter().any(|member| member.guard.is_certain());
        self.flush_for_all(first.guard.conditions().next().filter(|_| !is_certain))?;
        let is_lost = self.hosts[first.host].flow == Flow::Failing && self.play.rescues + self.play.finals == 0;
        if is_lost { Err(Stop::Run) } else { Ok(()) }
    }

    /// The flush of old versions, which reaches the hosts of the batch wherever they stand.
    pub fn flush_for_all(&mut self, doubt: Option<&Arc<Unknown>>) -> Walk {
        let mut members = self.play.batch.clone();
        if let Some(doubt) = doubt {
            let happens = identified(&Arc::new(doubt.vague()), ("flush", self.time));
            members.iter_mut().for_each(|member| member.guard = member.guard.and(&happens));
        }
        let forces = self.play.forces_handlers;
        let mut recalled = members.clone();
        recalled.retain(|member| forces || !self.hosts[member.host].failed || self.hosts[member.host].passes_for_well);
        let away = [Flow::Ended, Flow::Failing].map(|flow| (flow, self.hosts.turn(&recalled, flow, Flow::Running)));
        self.run_handlers(&members, forces || self.play.rescues + self.play.finals > 0)?;
        for (flow, members) in away {
            self.hosts.turn(&members, Flow::Running, flow);
        }
        Ok(())
    }

    /// Runs the notified handlers in the order of their definition. With `despite_failures`, a failed host stays in.
    fn run_handlers(&mut self, members: &[Member], despite_failures: bool) -> Walk {
        let members = self.hosts.running(members);
        for member in &members {
            for (name, guard) in std::mem::take(&mut self.hosts[member.host].pending) {
                self.answers(&name).iter().for_each(|index| self.mark_notified(*index, &name, member.host, &guard));
            }
        }
        let mut failed = Vec::new();
        for index in 0..self.play.handlers.all.len() {
            if self.play.handlers.all[index].notified.is_empty() {
                continue;
            }
            let due: Vec<Member> =
                self.hosts.running(&members).iter().filter_map(|member| self.take_notice(index, member)).collect();
            if due.is_empty() {
                continue;
            }
            // A handler that several uses of a role share keeps its place, and takes the variables of the last use.
            let (all, is_shared) = (&self.play.handlers.all, !self.has(HANDLERS_PER_ROLE_USE));
            let last_copy = all.iter().rfind(|other| is_shared && other.is_copy_of(&all[index]));
            let Handler { task, frame, .. } = last_copy.unwrap_or(&all[index]);
            let (task, frame) = (task.clone(), frame.clone());
            match task.action {
                Action::Meta => self.meta(&task, &frame, &due)?,
                _ => self.step(&task, &frame, &due)?,
            }
            if despite_failures {
                failed.extend(self.hosts.turn(&due, Flow::Failing, Flow::Running));
            }
        }
        self.hosts.turn(&failed, Flow::Running, Flow::Failing);
        Ok(())
    }

    /// The member as it takes a handler, if it was notified.
    fn take_notice(&mut self, index: usize, member: &Member) -> Option<Member> {
        let notified = &mut self.play.handlers.all[index].notified;
        let sent = notified.swap_remove(&member.host)?;
        // If this flush may not happen, the notification may still be waiting after it.
        match sent.implies(&member.guard) {
            Truth::True => {}
            Truth::False => return notified.insert(member.host, sent).and(None),
            Truth::Unknown(flushes) => _ = notified.insert(member.host, sent.and(&Arc::new(flushes.negation()))),
        }
        Some(Member {
            host: member.host,
            guard: sent.conditions().fold(member.guard.clone(), |guard, doubt| guard.and(doubt)),
        })
    }
}
