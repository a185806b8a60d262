//! Which hosts a play takes, and which tasks the tags and `--start-at-task` leave in.

use std::sync::Arc;

use arcstr::ArcStr;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::hosts::Member;
use super::runner::{Runner, Stop, Walk};
use crate::diagnostic::Diagnostic;
use crate::inventory::{GroupId, HostId, Inventory, split_pattern};
use crate::playbook::{Action, Task};
use crate::semantics::running::META_HAS_TAGS;
use crate::source::Span;
use crate::trace::{Frame, Omitted};
use crate::value::{HOLE, Kind, Unknown, Value, fingerprint_of};
use crate::vars::{Guard, Membership};

impl Runner<'_> {
    /// The hosts of a pattern within the limit, and the terms of the pattern that name nothing.
    pub fn select_hosts(&mut self, pattern: &Value, span: Span) -> Walk<(Vec<Member>, Vec<String>)> {
        let terms = pattern.one_or_many();
        let terms = terms.iter().flat_map(|term| split_pattern(&term.text())).collect_vec();
        if self.trace.inventory.name_localhost(&terms, span) {
            self.world = None;
        }
        let text = terms.join(",");
        let select = |inventory: &Inventory, pattern: &str| {
            inventory
                .select(pattern, self.semantics())
                .map_err(|problem| Stop::from(Diagnostic::load_error(span, problem)))
        };
        let inventory = &self.trace.inventory;
        let (mut members, mut unmatched) = (Vec::new(), Vec::new());
        if let Some(unknown) = pattern.first_unknown() {
            let may_match = |host: HostId| Member { host, guard: Guard::CERTAIN.and(&self.matches(unknown)) };
            members.extend(select(inventory, "all")?.hosts.into_iter().map(may_match));
        } else {
            let certain = select(inventory, &text)?;
            let (widest, conditions) = self.widest_inventory(&text);
            let possible = widest.as_ref().map(|widest| select(widest, &text)).transpose()?;
            let possible = possible.as_ref().unwrap_or(&certain);
            let sets: [FxHashSet<_>; 2] =
                [&certain, possible].map(|selection| selection.hosts.iter().copied().collect());
            for host in certain.hosts.iter().chain(&possible.hosts).copied().unique() {
                let doubt = conditions.get(&host).filter(|_| !sets.iter().all(|set| set.contains(&host)));
                members.push(Member {
                    host,
                    guard: doubt.map_or(Guard::CERTAIN, |doubt| Guard::CERTAIN.and(&self.matches(doubt))),
                });
            }
            unmatched.clone_from(&possible.unmatched);
        }
        if let Some(limit) = &self.options.limit {
            let allowed: FxHashSet<HostId> = select(inventory, limit)?.hosts.into_iter().collect();
            if allowed.is_empty() && self.trace.plays.is_empty() && inventory.host_count() > 1 {
                return Err(
                    Diagnostic::load_error(Span::default(), format!("the limit `{limit}` leaves no hosts")).into()
                );
            }
            members.retain(|member| allowed.contains(&member.host));
        }
        Ok((members, unmatched))
    }

    /// A broken file in `group_vars` or `host_vars` stops Ansible at the first play with a host that it serves.
    pub fn read_vars_folders(&mut self) -> Walk {
        let scope = self.scope(&self.play.frame.clone(), None);
        // A view of a host reads its files.
        for host in self.play.hosts.iter() {
            self.view(&scope, Some(*host), Guard::CERTAIN);
        }
        let mut problems = self.trace.store.folders.take_diagnostics();
        let last = problems.pop();
        problems.into_iter().for_each(|problem| self.note(problem));
        last.map_or(Ok(()), |problem| Err(problem.into()))
    }

    /// A host that may have joined a group of the pattern may also have joined it first.
    pub fn doubt_about_order(&self, pattern: &Value) -> Option<Arc<Unknown>> {
        let terms = pattern.one_or_many();
        let terms: Vec<String> = terms.iter().flat_map(|term| split_pattern(&term.text())).collect();
        let inventory = &self.trace.inventory;
        // A host that leaves `ungrouped` moves within `all`.
        let moves = |host| inventory.groups_of(host).contains(&GroupId::UNGROUPED);
        let is_named = |membership: &&Membership| {
            membership
                .host
                .is_some_and(|host| moves(host) || terms.iter().any(|term| membership.may_be(term, inventory)))
        };
        self.memberships.iter().find(is_named).map(|membership| membership.condition.clone())
    }

    /// The condition that a host is in the play, which `doubt` leaves open.
    fn matches(&self, doubt: &Unknown) -> Arc<Unknown> {
        let id = fingerprint_of(("in play", self.time));
        Arc::new(Unknown { id, ..doubt.vague().of_kind(Kind::Bool) })
    }

    /// The inventory if every uncertain membership held, with a condition for each host that this moves.
    fn widest_inventory(&self, pattern: &str) -> (Option<Inventory>, FxHashMap<HostId, Arc<Unknown>>) {
        let (inventory, mut widest, mut conditions) = (&self.trace.inventory, None, FxHashMap::default());
        let terms = split_pattern(pattern);
        for membership in &self.memberships {
            let Some(host) = membership.host else { continue };
            let named = terms
                .iter()
                .map(|term| term.trim_start_matches(['!', '&']))
                .filter(|term| inventory.find_host(term).is_none());
            for group in named.chain([membership.group.as_str()]).filter(|group| !group.contains(HOLE)) {
                if membership.may_be(group, inventory) {
                    widest.get_or_insert_with(|| inventory.clone()).add_to_group(
                        host,
                        group,
                        &[],
                        Span::default(),
                        self.semantics(),
                    );
                    conditions.insert(host, membership.condition.clone());
                }
            }
        }
        (widest, conditions)
    }

    /// Why a task is left out of the run, if it is.
    pub fn omission(&mut self, task: &Arc<Task>, frame: &Arc<Frame>) -> Option<Omitted> {
        if frame.in_handlers {
            return None;
        }
        let mut tags = Vec::new();
        for field in frame.keywords(task).flat_map(|keywords| &keywords.tags) {
            let rendered = match field.value.needs_rendering() {
                true => self
                    .view(&self.scope_afresh(frame, Some(task)), None, Guard::CERTAIN)
                    .render_leniently(&field.value),
                false => field.value.clone(),
            };
            let each = rendered.one_or_many();
            tags.extend(each.iter().map(|tag| match tag.as_int() {
                // No flag selects it, since the command line gives only text.
                Some(number) => arcstr::format!("{number} (a number)"),
                None => ArcStr::from(tag.text()),
            }));
        }
        // The old `include` is walked for the tagged tasks that it may hold.
        let only = if task.module == "include" { &[][..] } else { &self.options.tags };
        let has_tags = !matches!(task.action, Action::Meta) || self.has(META_HAS_TAGS);
        if has_tags && !is_selected(&tags, only, &self.options.skip_tags) {
            return Some(Omitted::Tags(tags));
        }
        if !self.started && task.span != frame.play.span {
            let name = task.name.as_ref().map_or_else(|| task.full_module.to_string(), |name| name.value.text().into());
            let with_role = frame.role().map(|role| format!("{} : {name}", role.role.name));
            let wanted = self.options.start_at_task.as_deref().unwrap_or_default();
            let is_wanted =
                |name: &String| name == wanted || glob::Pattern::new(wanted).is_ok_and(|glob| glob.matches(name));
            self.started = is_wanted(&name) || with_role.iter().any(is_wanted);
            return (!self.started).then_some(Omitted::BeforeStartAtTask);
        }
        None
    }
}

fn is_selected(tags: &[ArcStr], only: &[String], skip: &[String]) -> bool {
    let has = |tag: &str| if tags.is_empty() { tag == "untagged" } else { tags.iter().any(|own| own == tag) };
    let is_tagged = tags.iter().any(|tag| tag != "untagged");
    let wanted = |tag: &String| has(tag) || !has("never") && (tag == "all" || tag == "tagged" && is_tagged);
    let is_wanted = has("always") || if only.is_empty() { !has("never") } else { only.iter().any(wanted) };
    let skips = |tag: &str| skip.iter().any(|skipped| skipped == tag);
    let is_skipped = match skips("all") {
        true => !has("always") || skips("always"),
        false => skip.iter().any(|tag| has(tag)) || skips("tagged") && is_tagged,
    };
    is_wanted && !is_skipped
}
