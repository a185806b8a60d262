//! `include_tasks` and `include_role`.

use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::conditions::identified;
use super::execution::Request;
use super::hosts::Member;
use super::runner::{Runner, Walk};
use super::scopes::PlayRole;
use super::step::Taken;
use crate::definition::Definitions;
use crate::diagnostic::{Diagnostic, Severity};
use crate::load::{Refusal, Site};
use crate::modules::{Failure, FailureKind};
use crate::playbook::{Action, Keywords, Node, Task, Use};
use crate::semantics::Limit;
use crate::semantics::running::{BROKEN_INCLUDE_ABORTS, INCLUDE_KEYWORDS_ARE_INHERITED, PRIVATE_ROLES_ARE_LISTED};
use crate::trace::{Frame, FrameKind, Outcome, Status, Step};
use crate::value::{Error, Kind, Marks, Name, Unknown, Value, fingerprint_of, mix};
use crate::vars::Time;

/// What some hosts include together.
pub struct Inclusion {
    nodes: Arc<[Node]>,
    file: Option<PathBuf>,
    item: Arc<Definitions>,
    members: Vec<Member>,
    time: Time,
}

struct Group<'a> {
    args: &'a Value,
    locals: &'a [(Name, Value)],
    /// Each with its position in the step.
    members: Vec<(usize, Member)>,
}

/// Included tasks, their file, and the condition that this is the file meant.
type Loaded = (Arc<[Node]>, Option<PathBuf>, Option<Arc<Unknown>>);

impl Runner<'_> {
    /// Loads what the step includes, and fails the hosts whose file or role is missing.
    pub fn resolve_includes(&mut self, step: &mut Step, taken: &[Taken]) -> Walk<Vec<Inclusion>> {
        let mut inclusions = Vec::new();
        for group in groups(taken) {
            match self.load(step, group.args) {
                Ok(loaded) => {
                    let mut item = Definitions::default();
                    let span = step.task.repeat.as_ref().map_or(step.task.span, |repeat| repeat.source.span);
                    group.locals.iter().for_each(|(name, value)| item.insert(name.as_str(), value.clone(), span));
                    let item = Arc::new(item);
                    for (nodes, file, condition) in loaded {
                        let condition =
                            condition.map(|condition| identified(&condition, (step.time, inclusions.len())));
                        let guard = |member: &Member| {
                            condition
                                .as_ref()
                                .map_or_else(|| member.guard.clone(), |condition| member.guard.and(condition))
                        };
                        let members =
                            group.members.iter().map(|(_, member)| Member { host: member.host, guard: guard(member) });
                        inclusions.push(Inclusion {
                            nodes,
                            file,
                            item: item.clone(),
                            members: members.collect(),
                            time: step.time,
                        });
                    }
                }
                Err(refusal) => self.refuse(step, &group, refusal)?,
            }
        }
        Ok(inclusions)
    }

    fn refuse(&mut self, step: &mut Step, group: &Group, refusal: Refusal) -> Walk {
        match refusal {
            Refusal::Missing(problem) if group.args.get("rescuable").and_then(|it| it.as_flag()) == Some(false) => {
                return self.refuse(step, group, Refusal::Invalid(vec![problem]));
            }
            Refusal::Missing(problem) => {
                let error = Error::failure(problem.message);
                let error = if group.args.holds(Marks::SECRET) { error.secret() } else { error };
                let failure = Failure::new(FailureKind::Missing, error, step.task.args.span);
                for (position, member) in &group.members {
                    let before = &step.outcomes[step.hosts[*position].1 as usize];
                    let mut outcome = Outcome { failure: Some(failure.clone()), ..before.clone() };
                    if member.guard.is_certain() {
                        (outcome.status, outcome.rescued) = (Status::Failed, self.play.rescues > 0);
                        outcome.items.iter_mut().for_each(|item| item.is_reported = false);
                    }
                    step.hosts[*position].1 = step.outcomes.len() as u32;
                    step.outcomes.push(outcome);
                }
            }
            Refusal::Invalid(mut problems) => {
                let is_certain = group.members.iter().any(|(_, member)| member.guard.is_certain());
                let fatal = problems.iter().position(|problem| {
                    problem.severity == Severity::Error && (is_certain || problem.rule == Diagnostic::LIMIT)
                });
                let fatal = fatal.map(|index| problems.remove(index));
                for problem in problems {
                    self.note(if is_certain { problem } else { Diagnostic { severity: Severity::Note, ..problem } });
                }
                return match fatal {
                    Some(problem) if problem.rule == Diagnostic::LIMIT || self.has(BROKEN_INCLUDE_ABORTS) => {
                        Err(problem.into())
                    }
                    Some(problem) => self.refuse(step, group, Refusal::Missing(problem)),
                    None => Ok(()),
                };
            }
            Refusal::Unreadable(unknown) => {
                let message = format!("what this includes is not simulated: it depends on {}", unknown.cause);
                self.note(Diagnostic::not_simulated(step.task.span, message));
                for (_, member) in &group.members {
                    self.trace.store.set_opaque(member.host, self.time, unknown.clone());
                }
            }
        }
        Ok(())
    }

    fn load(&self, step: &Step, args: &Value) -> Result<Vec<Loaded>, Refusal> {
        let (task, frame) = (&*step.task, &*step.frame);
        let including = frame.files();
        let collections: Vec<ArcStr> =
            frame.keywords(task).rev().flat_map(|keywords| keywords.collections.clone()).collect();
        let role = frame.role().map(|role| &role.role);
        let site = Site {
            play: &frame.play,
            role,
            task,
            including: &including,
            handlers: frame.in_handlers,
            collections: &collections,
        };
        if let Action::IncludeRole { .. } = task.action {
            if let Some(unknown) = args.first_unknown() {
                return Err(Refusal::Unreadable(unknown.clone()));
            }
            return Ok(vec![(Arc::from([Node::Block(self.loader.include_role(args, &site)?)]), None, None)]);
        }
        let read = |name: &str| {
            let path = self.loader.find_tasks(name, &site)?;
            Ok((self.loader.include_tasks(&path, &site)?, Some(path)))
        };
        let name = args.get("_raw_params").or_else(|| args.get("file")).unwrap_or_default();
        let Some(unknown) = name.as_unknown() else {
            return read(&name.text()).map(|(nodes, file)| vec![(nodes, file, None)]);
        };
        let names = match &unknown.text {
            Some(text) if unknown.choices.is_empty() => self.loader.candidates(text, &site),
            _ => unknown.choices.iter().map(|choice| choice.text().into_owned()).collect(),
        };
        let own = self.reader.engine.sources().get(task.span.file).path.clone();
        let candidate = |text: String| {
            let (nodes, file) = read(&text).ok()?;
            // A file is no candidate for its own include.
            let is_open = file.as_ref().is_some_and(|file| *file == own || including.contains(file));
            (!is_open).then(|| (nodes, file, Some(Arc::new(Unknown::derive("==", Kind::Bool, [&name, &text.into()])))))
        };
        let loaded: Vec<Loaded> = names.into_iter().filter_map(candidate).collect();
        if loaded.is_empty() { Err(Refusal::Unreadable(unknown.clone())) } else { Ok(loaded) }
    }

    pub fn run_includes(&mut self, task: &Arc<Task>, frame: &Arc<Frame>, inclusions: Vec<Inclusion>) -> Walk {
        let (Action::IncludeTasks { apply } | Action::IncludeRole { apply }) = &task.action else { return Ok(()) };
        let keywords = apply.as_ref().or(self.has(INCLUDE_KEYWORDS_ARE_INHERITED).then_some(&task.keywords));
        let keywords = keywords.map(|keywords| match apply {
            Some(_) => keywords.clone(),
            None => Arc::new(Keywords { when: Vec::new(), ..(**keywords).clone() }),
        });
        let mut entered = Vec::new();
        for Inclusion { nodes, file, item, members, time } in inclusions {
            if self.recurs_on_an_unknown(task, frame, &members) {
                continue;
            }
            let hosts = members.iter().map(|member| member.host).collect();
            let kind = FrameKind::Include { task: task.clone(), time, file, item, nodes: nodes.clone(), hosts };
            let frame = frame.enter(kind, keywords.as_ref());
            self.load_included_roles(&nodes, &frame);
            entered.push((nodes, frame, members));
        }
        self.play.include_depth += 1;
        let depth = self
            .semantics()
            .limits
            .check(Limit::IncludeDepth, if entered.is_empty() { 0 } else { self.play.include_depth });
        depth.map_err(|limit| Diagnostic::limit(task.span, limit))?;
        for (nodes, frame, members) in entered {
            self.rehearse(&nodes, &frame, &members)?;
            self.nodes(&nodes, &frame, &members)?;
        }
        self.play.include_depth -= 1;
        Ok(())
    }

    /// An include that goes round for as long as an unknown holds is walked twice, and no more.
    fn recurs_on_an_unknown(&self, task: &Task, frame: &Frame, members: &[Member]) -> bool {
        let is_same =
            |outer: &&Frame| matches!(&outer.kind, FrameKind::Include { task: outer, .. } if outer.span == task.span);
        members.iter().all(|member| !member.guard.is_certain()) && frame.ancestors().filter(is_same).count() >= 2
    }

    /// One pass stands for a loop over an unknown list, but a later pass may read what an earlier one wrote.
    /// So the body is first walked for its writes alone.
    fn rehearse(&mut self, nodes: &[Node], frame: &Arc<Frame>, members: &[Member]) -> Walk {
        let repeating: Vec<Member> = members.iter().filter(|member| member.guard.repeats()).cloned().collect();
        if repeating.is_empty()
            || self.play.is_rehearsing
            || !matches!(&frame.kind, FrameKind::Include { item, .. } if !item.is_empty())
        {
            return Ok(());
        }
        let earlier = |member: Member| {
            let doubt = member.guard.conditions().next().map(|doubt| Arc::new(doubt.vague()));
            let guard = doubt
                .map_or(member.guard.clone(), |doubt| member.guard.and(&identified(&doubt, ("earlier", self.time))));
            Member { guard, ..member }
        };
        let repeating: Vec<Member> = repeating.into_iter().map(earlier).collect();
        let (steps, omissions) = (self.trace.steps.len(), self.trace.omissions.len());
        self.play.is_rehearsing = true;
        let walked = self.nodes(nodes, frame, &repeating);
        self.play.is_rehearsing = false;
        self.trace.steps.truncate(steps);
        self.trace.omissions.truncate(omissions);
        walked
    }

    fn load_included_roles(&mut self, nodes: &[Node], frame: &Arc<Frame>) {
        if let [Node::Block(block)] = nodes
            && let Some(role) = block.role_use()
            && role.how == Use::Included
        {
            self.load_imported_roles(nodes, frame);
            let is_public = role.public.unwrap_or(false);
            if is_public || self.has(PRIVATE_ROLES_ARE_LISTED) {
                let given = match &frame.kind {
                    FrameKind::Include { task, item, .. } => task.keywords.vars.iter().chain([item]).cloned().collect(),
                    _ => Vec::new(),
                };
                self.play.scopes.add_role(PlayRole { block: block.clone(), is_public, given });
            }
            self.play.handlers.add_role(block, frame);
        } else {
            self.load_imported_roles(nodes, frame);
        }
    }
}

/// The hosts that ask for the same thing with the same item, in the order of first asking.
fn groups(taken: &[Taken]) -> impl Iterator<Item = Group<'_>> {
    let mut groups = IndexMap::<_, Group, FxBuildHasher>::default();
    for (position, taken) in taken.iter().enumerate() {
        let mut repeats = FxHashMap::<u64, usize>::default();
        for pending in &taken.execution.pending {
            let Request::Include(args, locals) = &pending.request else { continue };
            let key = locals.iter().map(|(_, value)| value.fingerprint()).fold(args.fingerprint(), mix);
            let repeat = *repeats.entry(key).and_modify(|count| *count += 1).or_default();
            let group = groups.entry(fingerprint_of((key, repeat))).or_insert_with(|| Group {
                args,
                locals,
                members: Vec::new(),
            });
            group.members.push((position, Member { host: taken.host, guard: pending.guard.clone() }));
        }
    }
    groups.into_values()
}
