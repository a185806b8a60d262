//! Blocks and roles.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conditions::identified;
use super::hosts::{Flow, Member};
use super::runner::{Runner, Walk};
use crate::definition::Level;
use crate::playbook::{Action, Block, BlockKind, Node, RoleUse, Use};
use crate::semantics::running::{INCLUDED_ROLES_COMPLETE, UNFINISHED_RESCUE_FAILS};
use crate::trace::{Frame, FrameKind, Omission, Omitted};
use crate::value::{Name, Truth, mix};
use crate::vars::Write;

impl Runner<'_> {
    pub fn nodes(&mut self, nodes: &[Node], frame: &Arc<Frame>, members: &[Member]) -> Walk {
        for node in nodes {
            if !self.hosts.any_running(members) {
                break;
            }
            match node {
                Node::Block(block) => self.block(block, frame, members)?,
                Node::Task(task) => match (self.omission(task, frame), &task.action) {
                    (Some(reason), _) => self.omit(node.clone(), frame, reason),
                    (None, Action::Meta) => self.meta(task, frame, members)?,
                    (None, _) => self.step(task, frame, members)?,
                },
            }
        }
        Ok(())
    }

    fn omit(&mut self, node: Node, frame: &Arc<Frame>, reason: Omitted) {
        self.trace.omissions.push(Omission { node, frame: frame.clone(), time: self.time, reason });
    }

    pub fn block(&mut self, block: &Arc<Block>, outer: &Arc<Frame>, members: &[Member]) -> Walk {
        let frame = outer.enter_block(block);
        if let BlockKind::Role(role) = &block.kind {
            return self.role(block, role, &frame, members);
        }
        if block.rescue.is_empty() && block.always.is_empty() {
            return self.nodes(&block.block, &frame, members);
        }
        let entered = self.hosts.turn(members, Flow::Running, Flow::Running);
        let has_always = usize::from(!block.always.is_empty());
        self.play.finals += has_always;
        match block.rescue.is_empty() {
            true => self.nodes(&block.block, &frame, &entered)?,
            false => self.with_rescue(block, &frame, &entered)?,
        }
        self.play.finals -= has_always;
        let mut staying = entered;
        staying.retain(|member| !std::mem::take(&mut self.hosts[member.host].failed_twice));
        let mut failing = self.hosts.turn(&staying, Flow::Failing, Flow::Running);
        self.nodes(&block.always, &frame, &staying)?;
        failing.retain(|member| !self.hosts[member.host].is_cleared);
        self.hosts.turn(&failing, Flow::Running, Flow::Failing);
        staying.iter().for_each(|member| self.hosts[member.host].failed_twice = false);
        Ok(())
    }

    fn with_rescue(&mut self, block: &Block, frame: &Arc<Frame>, entered: &[Member]) -> Walk {
        let outer: Vec<_> = entered.iter().map(|member| self.hosts[member.host].may_have_failed.take()).collect();
        self.play.rescues += 1;
        self.nodes(&block.block, frame, entered)?;
        self.play.rescues -= 1;

        let mut rescued = Vec::new();
        for (member, outer) in entered.iter().zip(outer) {
            let state = &mut self.hosts[member.host];
            match (state.flow, std::mem::replace(&mut state.may_have_failed, outer)) {
                (Flow::Failing, _) if std::mem::take(&mut state.failed_twice) => {}
                (Flow::Failing, _) => {
                    state.flow = Flow::Running;
                    rescued.push(member.clone());
                }
                (Flow::Running, Some(doubt)) => {
                    let doubt = Arc::new(doubt.vague());
                    let guard = member.guard.and(&identified(&doubt, ("rescue", self.time, block.span)));
                    for name in ["ansible_failed_task", "ansible_failed_result"] {
                        let (value, guard) = (doubt.clone().into(), guard.clone());
                        let write = Write { value, level: Level::SetFact, origin: block.span, time: self.time, guard };
                        self.trace.store.write(member.host, Name::new(name), write);
                    }
                    rescued.push(Member { host: member.host, guard });
                }
                _ => {}
            }
        }
        let walked = self.nodes(&block.rescue, frame, &rescued);
        if self.has(UNFINISHED_RESCUE_FAILS) && is_outermost(frame) {
            for member in rescued.iter().filter(|member| member.guard.is_certain()) {
                if walked.is_err() || self.hosts[member.host].flow == Flow::Ended {
                    self.write_off(member.host);
                }
            }
        }
        walked
    }

    fn role(&mut self, block: &Arc<Block>, role: &RoleUse, frame: &Arc<Frame>, members: &[Member]) -> Walk {
        for dependency in &role.role.dependencies {
            self.block(dependency, frame, members)?;
        }
        let repeats = match role.how {
            Use::Listed | Use::Dependency => role.role.allow_duplicates,
            Use::Imported | Use::Included => {
                role.allow_duplicates.unwrap_or(true) || !self.has(INCLUDED_ROLES_COMPLETE)
            }
        };
        // Each item of a looped include makes another role.
        let identity = match frame.parent.as_deref().map(|outer| &outer.kind) {
            Some(FrameKind::Include { item, .. }) if role.how == Use::Included => {
                item.names.values().map(|definition| definition.value.fingerprint()).fold(role.identity, mix)
            }
            _ => role.identity,
        };
        let (mut entering, mut done) = (Vec::new(), Vec::new());
        for member in self.hosts.turn(members, Flow::Running, Flow::Running) {
            match self.play.completed_roles.get(&(identity, member.host)).filter(|_| !repeats) {
                Some(Truth::True) => done.push(member.host),
                Some(Truth::Unknown(ran)) => {
                    let guard =
                        member.guard.and(&identified(&Arc::new(ran.negation()), ("role", self.time, block.span)));
                    entering.push(Member { guard, ..member });
                }
                _ => entering.push(member),
            }
        }
        if !done.is_empty() {
            self.omit(Node::Block(block.clone()), frame, Omitted::RoleHasRun(done));
        }

        let outer: Vec<usize> = entering.iter().map(|member| self.hosts[member.host].lasts_in_role.len()).collect();
        self.play.role_activity.push(FxHashMap::default());
        self.nodes(&role.role.tasks, frame, &entering)?;
        self.hosts.turn(&entering, Flow::LeavingRole, Flow::Running);
        entering.iter().zip(outer).for_each(|(member, outer)| self.hosts[member.host].lasts_in_role.truncate(outer));
        let is_listed = matches!(role.how, Use::Listed | Use::Dependency) && is_outermost(frame);
        for (host, ran) in self.play.role_activity.pop().unwrap_or_default() {
            if self.hosts[host].flow == Flow::Running && (is_listed || self.has(INCLUDED_ROLES_COMPLETE)) {
                self.play
                    .completed_roles
                    .entry((identity, host))
                    .and_modify(|before| *before = either(before, &ran))
                    .or_insert(ran);
            }
        }
        Ok(())
    }
}

/// Whether a block stands directly in a play, or in one of its listed roles.
fn is_outermost(frame: &Frame) -> bool {
    frame.ancestors().skip(1).all(|outer| match &outer.kind {
        FrameKind::Play => true,
        FrameKind::Block(block) => {
            block.role_use().is_some_and(|role| matches!(role.how, Use::Listed | Use::Dependency))
        }
        FrameKind::Include { .. } => false,
    })
}

/// `or`, keeping only the cause of an unknown.
pub fn either(left: &Truth, right: &Truth) -> Truth {
    match (left, right) {
        (Truth::Unknown(unknown), Truth::Unknown(_)) if unknown.id != 0 => Truth::Unknown(Arc::new(unknown.vague())),
        (Truth::Unknown(_), Truth::Unknown(_)) => left.clone(),
        _ => left.clone().or(right.clone()),
    }
}
