//! Follows the log of a real run. It answers for modules, and settles the conditions that would stay unknown.
//!
//! What the simulation decides for itself is never overruled: see `parting` for where the two disagree.

use super::conditions::Verdict;
use super::execution::Site;
use super::hosts::Member;
use super::runner::Runner;
use crate::modules::{Answer, Call, Effect, Returned};
use crate::playbook::{Action, Task};
use crate::scenario::log::{Ending, Heading, Record};
use crate::scenario::pattern_for;
use crate::trace::{Status, Step};
use crate::value::{Entries, Map, Marks, Name, Value};
use crate::vars::View;

/// Their results are computed, and the log's add nothing.
const ON_CONTROLLER: [&str; 8] =
    ["add_host", "assert", "debug", "fail", "group_by", "include_vars", "set_stats", "validate_argument_spec"];

impl Runner<'_> {
    pub fn find_in_log(&mut self, step: &Step, members: &[Member]) {
        let Some(log) = &self.reader.stubs.log else { return };
        let (heading, trace) = (heading(step), &mut self.trace);
        for member in members {
            trace.store.log_cursor.find(log, &trace.inventory.host(member.host).name, step.time, &heading);
        }
    }

    pub fn advance_in_log(&mut self, step: &Step) {
        let Some(log) = &self.reader.stubs.log else { return };
        for (host, outcome) in step.by_host() {
            let name = &self.trace.inventory.host(host).name;
            let is_hidden = outcome.status == Status::Skipped && !log.shows_skips;
            self.trace.store.log_cursor.settle(name, step.time, !is_hidden);
        }
    }
}

fn heading(step: &Step) -> Heading {
    let (task, name) = (&step.task, step.name.text());
    let pattern = match &task.name {
        _ if task.module == "validate_argument_spec" => Some("*".into()),
        Some(written) => written.value.needs_rendering().then(|| pattern_for(&written.value.text())),
        None => Some(format!("*{}*", task.module)),
    };
    let rendered = match task.args.value.get("name").filter(|_| matches!(task.action, Action::IncludeRole { .. })) {
        _ if !name.is_empty() => name.into(),
        Some(role) => format!("{} : {}", task.full_module, role.text()),
        None => task.full_module.to_string(),
    };
    Heading { role: step.frame.role().map(|used| used.role.name.clone()), rendered, pattern }
}

/// What the log says about one pass of a task.
enum Logged<'a> {
    Record(&'a Record),
    /// By printing nothing: whether it ran.
    Implied(bool),
}

fn logged<'a>(view: &View<'a>, task: &Task, pass: usize) -> Option<Logged<'a>> {
    let log = view.stubs().log.as_ref()?;
    let host = view.own_name();
    let position = view.store.log_cursor.position(&host, view.time)?;
    if !log.shows_skips && position.next.is_some() && position.entry != position.next && !task.is_include() {
        return Some(Logged::Implied(false));
    }
    let Some(entry) = position.entry.map(|index| &log.entries(&host)[index]) else {
        // Under an old Ansible, `include_role` prints a host only if it is skipped.
        return (task.is_include() && log.shows_skips && position.next.is_some()).then_some(Logged::Implied(true));
    };
    let is_current = |record: &&Record| {
        let variable =
            record.result.as_ref().and_then(|result| result.get("ansible_loop_var")).unwrap_or_else(|| "item".into());
        let item = record.result.as_ref().and_then(|result| result.get(&variable.text()));
        item.is_some() && item == view.get(Name::new(&variable.text())).ok()
    };
    match &task.repeat {
        None => entry.own.as_ref().map(Logged::Record),
        Some(_) if entry.ending() == Ending::Skipped => Some(Logged::Implied(false)),
        // The one pass that stands for an unknown list is none of the real ones.
        Some(_) if view.guard().repeats() => None,
        Some(_) if task.is_include() => entry.items.is_empty().then_some(Logged::Implied(true)),
        Some(_) if log.shows_skips => entry.items.get(pass).map(Logged::Record),
        Some(_) => entry.items.get(pass).filter(is_current).or(entry.items.iter().find(is_current)).map(Logged::Record),
    }
}

impl<'s> Site<'s> {
    /// The verdict, with its unknowns settled as the real run had them.
    pub fn as_logged<'v>(&'v self, view: &View, verdict: Verdict<'v>, pass: usize) -> Verdict<'v> {
        let ran = match matches!(verdict, Verdict::Depends(_)).then(|| logged(view, self.task, pass)).flatten() {
            Some(Logged::Record(record)) => record.ending != Ending::Skipped,
            Some(Logged::Implied(ran)) => ran,
            None => return verdict,
        };
        let mut open =
            self.frame.conditions(self.task).filter(|it| !view.condition(&it.value).is_ok_and(|it| it.is_true()));
        if ran { Verdict::Holds } else { open.next().map_or(verdict, Verdict::False) }
    }
}

/// A module's answer, with what the log knows in place of what was assumed.
pub(super) fn answer(call: &Call, modelled: Answer) -> Answer {
    let mut returned = modelled?;
    let is_computed = call.task.is_builtin() && ON_CONTROLLER.contains(&call.module);
    let Some(Logged::Record(record)) = logged(call.view, call.task, call.pass).filter(|_| !is_computed) else {
        return Ok(returned);
    };
    // A command's result repeats its arguments.
    let result = record.result.clone().map(|result| result.marked(call.args.deep_marks() & Marks::SECRET));
    let facts = result.as_ref().and_then(|result| result.get("ansible_facts"));
    match (&mut returned.effect, facts) {
        (Some(Effect::SetFact { facts: set, .. }), facts) => {
            for (name, value) in set.iter_mut().filter(|(_, value)| value.holds(Marks::UNKNOWN)) {
                let marks = value.deep_marks().spreading();
                *value =
                    facts.as_ref().and_then(|facts| facts.get(name.as_str())).unwrap_or(value.clone()).marked(marks);
            }
            return Ok(returned);
        }
        (effect, Some(facts)) => *effect = Some(Effect::Facts(with_facts(effect.take(), &facts))),
        (_, None) => {}
    }
    if let Some(result) = &result {
        (returned.entries, returned.failure) = (entries_of(result), None);
        returned.rest.get_or_insert_with(|| call.unknown_result().into());
    }
    Ok(ended(returned, record.ending))
}

/// The logged facts over those that a profile or a stub gives.
fn with_facts(modelled: Option<Effect>, logged: &Value) -> Value {
    let Some(Effect::Facts(given)) = modelled else { return logged.clone() };
    let entries = [&given, logged].into_iter().flat_map(entries_of).collect();
    Map::with_rest(entries, given.as_map().and_then(|map| map.rest().cloned())).into()
}

fn entries_of(result: &Value) -> Entries {
    let entries = result.as_map().into_iter().flat_map(|map| map.iter());
    let mut entries: Entries =
        entries.map(|(key, value)| (key.clone(), value.clone().marked(result.marks.spreading()))).collect();
    for (stream, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
        if let Some(text) = result.get(stream).filter(|text| text.as_str().is_some()) {
            entries
                .entry(lines.into())
                .or_insert_with(|| Value::list(text.text().lines()).marked(text.marks.spreading()));
        }
    }
    entries
}

/// Ansible leaves out of a printed result what the word before it says.
fn ended(mut returned: Returned, ending: Ending) -> Returned {
    returned.set("failed", ending == Ending::Failed);
    match ending {
        Ending::Skipped => returned.with("skipped", true).with("changed", false),
        Ending::Ok | Ending::Changed => {
            returned.entries.shift_remove("skipped");
            returned.with("changed", ending == Ending::Changed)
        }
        Ending::Failed => returned,
    }
}
