//! `--machine fresh`: a host starts as a new installation, and remembers what tasks do to it.
//!
//! A host's state is the list of its events, kept in a hidden variable. A model states only what follows from them
//! for certain; the entries that it leaves out stay unknown.

mod edits;
mod files;
mod history;
mod installation;
mod programs;
mod reads;
mod system;

use std::path::Path;
use std::sync::Arc;

use history::{Aspect, Change, Event, History, State, is_under};
use itertools::Itertools;

use super::model::Model;
use super::{Call, FailureKind, Memory, Returned, controller};
use crate::inventory::HostId;
use crate::source::Presence;
use crate::value::{HOLE, Name, Truth, Value};

pub const FRESH_MACHINE: &str = "Assumed: each host is a new installation, and commands and packages leave the files \
    that tasks wrote as they are, unless they name them.";

/// Under which a host's events are stored.
pub fn events_name() -> Name {
    Name::hidden("machine")
}

/// The host that one call acts on, and the result so far.
pub struct Machine<'a> {
    call: &'a Call<'a>,
    /// More than one if the delegate is unknown.
    hosts: Vec<HostId>,
    /// None for a delegate, which other hosts of the step may change first.
    history: Option<History>,
    /// The events of the loop's earlier passes, which are not stored yet.
    earlier: Vec<Value>,
    returned: Returned,
}

/// Where an argument points.
enum Place {
    Path(String),
    /// Somewhere that fits this pattern.
    Among(String),
}

pub fn run(mut machine: Machine, model: Option<&Model>, content: Option<&Value>, source: Option<&Path>) -> Returned {
    match model.map(|_| machine.call.module) {
        Some("stat") => machine.stat(),
        Some("slurp") => machine.slurp(),
        Some("find") => machine.find(),
        Some("file") => machine.file(),
        Some("copy" | "template") => machine.copy(content, source),
        Some("tempfile") => machine.tempfile(),
        Some("get_url" | "unarchive" | "git" | "subversion" | "assemble" | "uri") => machine.download(),
        Some("lineinfile" | "blockinfile" | "replace") => machine.edit(),
        Some("command" | "shell" | "raw" | "script" | "expect") => machine.command(),
        Some("package" | "apt" | "yum" | "dnf" | "dnf5") => machine.packages(),
        Some("service" | "systemd" | "systemd_service" | "sysvinit") => machine.service(),
        Some("user") => machine.account(Aspect::User),
        Some("group") => machine.account(Aspect::Group),
        Some("fetch") => {}
        _ if model.is_some_and(Model::only_reads) => {}
        _ => machine.other_module(),
    }
    if machine.call.task.repeat.is_some() {
        machine.call.view.set_local(Name::hidden("earlier passes"), machine.earlier.into());
    }
    machine.returned
}

impl<'a> Machine<'a> {
    pub fn of(call: &'a Call) -> Option<Self> {
        let view = call.view;
        let own = view.host.filter(|_| view.stubs().fresh_machine)?;
        view.do_not_remember();
        let inventory = &view.scope.world.inventory;
        let hosts = match call.delegate.map(Value::as_str) {
            None => vec![own],
            Some(Some(name)) => inventory.find_host(name).into_iter().collect(),
            Some(None) => inventory.hosts().collect(),
        };
        let earlier = view.get(Name::hidden("earlier passes")).ok();
        let earlier = earlier.and_then(|events| Some(events.as_list()?.to_vec())).unwrap_or_default();
        let history = (hosts == [own]).then(|| {
            let (guard, stored) = (view.guard(), view.store.writes(own, events_name(), view.time).collect_vec());
            let judged = stored.into_iter().rev().map(|write| &write.value).chain(&earlier).filter_map(|value| {
                let event = value.as_object::<Event>().filter(|event| event.host == own)?;
                let happened = guard.settles(&event.guard);
                (happened != Some(false)).then(|| (event.change.clone(), happened == Some(true) && !event.is_doubtful))
            });
            History(judged.collect())
        });
        Some(Self { call, hosts, history, earlier, returned: Returned::default() })
    }

    pub fn exists(&self, path: &Value) -> Option<bool> {
        let Place::Path(path) = self.place(path, true) else { return None };
        self.flag(&path, Aspect::Exists).filter(|_| !path.contains(['*', '?', '[']))
    }

    fn state(&self, subject: &str, aspect: Aspect) -> State {
        // A task that waits expects something else to change the host meanwhile.
        let Some(history) = self.history.as_ref().filter(|_| self.call.task.until.is_empty() || !self.only_looks())
        else {
            return State::Unknown;
        };
        let is_in_project = || {
            let presence = self.call.view.engine().sources().probe(Path::new(subject));
            matches!(presence, Presence::File | Presence::Directory)
        };
        let at_first = match subject.starts_with('/') && controller::is_target(self.call) && is_in_project() {
            true => State::Unknown,
            false => installation::state(subject, aspect),
        };
        history.state(subject, aspect, at_first)
    }

    fn only_looks(&self) -> bool {
        matches!(self.call.module, "stat" | "slurp" | "find")
    }

    fn flag(&self, subject: &str, aspect: Aspect) -> Option<bool> {
        self.state(subject, aspect).value()?.as_bool()
    }

    fn kind(&self, path: &str) -> Option<String> {
        self.state(path, Aspect::Kind).value().map(|kind| kind.text().into())
    }

    /// Links are not resolved: a path that leads through one may be anywhere.
    fn place(&self, written: &Value, follows: bool) -> Place {
        let text = written.text();
        if text.contains([HOLE, '$']) || !text.starts_with('/') {
            let parts = text.trim_start_matches("./").split('/').filter(|part| !part.is_empty());
            let mut parts =
                parts.map(|part| if part.contains(['$', '~']) { "*".into() } else { part.replace(HOLE, "*") });
            let start = if text.starts_with('/') { "/" } else { "*" };
            return Place::Among(format!("{start}{}", parts.join("/")));
        }
        let path = path_clean::clean(&*text).to_string_lossy().into_owned();
        let leads_through = |change: &Change| match change {
            Change::Set(link, Aspect::Attribute("src"), _) => is_under(&path, link) || follows && path == *link,
            _ => false,
        };
        match self.history.iter().flat_map(History::changes).any(|(change, _)| leads_through(change)) {
            true if follows && self.kind(&path).is_some_and(|kind| kind == "link") => Place::Among("*".into()),
            true => Place::Among(format!("*/{}", path.rsplit('/').next().unwrap_or_default())),
            false => Place::Path(path),
        }
    }

    /// The path that the module writes to. If it is not certain, all that it may be is disturbed.
    fn target(&mut self, options: &[&str], follows: bool) -> Option<String> {
        let is_open = self.call.args.as_map().is_none_or(|args| args.rest().is_some());
        match self.call.argument(options).map(|path| self.place(&path, follows)) {
            Some(Place::Path(path)) if !is_open => return Some(path),
            Some(Place::Path(pattern) | Place::Among(pattern)) => self.record(Change::Disturbed(pattern)),
            None if is_open => self.record(Change::Disturbed("*".into())),
            None => {}
        }
        None
    }

    fn record(&mut self, change: Change) {
        let call = self.call;
        let (guard, change) = (call.view.guard(), Arc::new(change));
        let is_doubtful = call.expects_failure || call.is_detached || guard.repeats() || self.hosts.len() > 1;
        for host in self.hosts.iter().copied().filter(|_| !call.check_mode) {
            let event = Value::object(Event { host, change: change.clone(), guard: guard.clone(), is_doubtful });
            self.earlier.push(event.clone());
            self.returned.memories.push(Memory::Event(host, event));
        }
    }

    fn set(&mut self, subject: &str, aspect: Aspect, value: impl Into<Value>) {
        self.record(Change::Set(subject.into(), aspect, State::Is(value.into())));
    }

    /// Sets `changed` if any part certainly changes, or none does.
    fn changed(&mut self, parts: impl IntoIterator<Item = Option<bool>>) {
        let parts = parts.into_iter().collect_vec();
        if parts.contains(&Some(true)) || !parts.contains(&None) {
            self.returned.set("changed", Truth::from(parts.contains(&Some(true))));
        }
    }

    /// Unknown if the task has an option other than these, which may change more than the model sees.
    fn beyond(&self, modelled: &[&str]) -> Option<bool> {
        let args = self.call.args.as_map().filter(|args| args.rest().is_none())?;
        args.keys().all(|name| modelled.contains(&&*name.text())).then_some(false)
    }

    /// `options` are those that may name the path.
    fn fail_for_lack(&mut self, what: &str, options: &[&str]) {
        // What a task would have made is not there in check mode, which modules allow for each in their own way.
        if !self.call.check_mode || self.only_looks() {
            let path = self.call.argument(options).unwrap_or_default().shown();
            let failure =
                self.call.failure(FailureKind::Module, format!("{what}{path} does not exist on a fresh machine"));
            self.returned = Returned::from(failure).with("changed", false);
        }
    }
}
