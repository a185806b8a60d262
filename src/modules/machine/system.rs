//! Packages, services, users and groups.

use super::{Aspect, Change, Machine, Place, State};
use crate::value::Value;

impl Machine<'_> {
    /// The names in an argument, if each is certain and stands for one thing.
    fn names(&self, options: &[&str]) -> Option<Vec<String>> {
        let given = self.call.argument(options).filter(|given| given.first_unknown().is_none())?;
        let items = given.one_or_many();
        let names: Vec<String> = items
            .iter()
            .flat_map(|item| item.text().split(',').map(|name| name.trim().into()).collect::<Vec<_>>())
            .collect();
        let is_plain = |name: &String| name.chars().all(|letter| letter.is_alphanumeric() || "-_.+".contains(letter));
        names.iter().all(is_plain).then_some(names)
    }

    /// Sets an aspect, and says whether that changes it.
    fn switch(&mut self, name: &str, aspect: Aspect, wanted: bool) -> Option<bool> {
        let before = self.flag(name, aspect);
        self.set(name, aspect, wanted);
        before.map(|before| before != wanted)
    }

    fn state_option(&self) -> Value {
        self.call.argument(&["state"]).unwrap_or_else(|| "present".into())
    }

    pub(super) fn packages(&mut self) {
        let state = self.state_option();
        let wanted = match state.as_str() {
            Some("present" | "installed" | "latest") => Some(true),
            Some("absent" | "removed") => Some(false),
            _ => None,
        };
        let modelled = self.beyond(&["name", "pkg", "package", "state", "update_cache", "cache_valid_time"]);
        let is_partial = self.call.argument(&["only_upgrade", "update_only", "download_only", "list"]).is_some();
        let Some((wanted, names)) = wanted.zip(self.names(&["name", "pkg", "package"])).filter(|_| !is_partial) else {
            self.record(Change::Unseen { system_only: true });
            return self.record(Change::Forgotten(Aspect::Package));
        };
        let mut parts: Vec<_> =
            names.iter().map(|name| self.flag(name, Aspect::Package).map(|was| was != wanted)).collect();
        if parts.iter().any(|part| *part != Some(false)) {
            // Other packages come and go with it, and so do their files and services.
            let aspects = if wanted { &[][..] } else { &[Aspect::Package, Aspect::Running, Aspect::Enabled] };
            aspects.iter().for_each(|aspect| self.record(Change::Forgotten(*aspect)));
            self.record(Change::Unseen { system_only: true });
        }
        names.iter().for_each(|name| self.set(name, Aspect::Package, wanted));
        parts.extend([modelled, (state.as_str() != Some("latest")).then_some(false)]);
        self.changed(parts);
    }

    pub(super) fn service(&mut self) {
        let (state, enabled) = (self.call.argument(&["state"]), self.call.argument(&["enabled"]));
        let options = ["name", "service", "unit", "state", "enabled", "daemon_reload"];
        let running = state.map(|state| state.as_str().map(|state| state != "stopped"));
        let restarts =
            self.call.argument(&["state"]).is_some_and(|it| matches!(it.as_str(), Some("restarted" | "reloaded")));
        let name = self.names(&options[..3]).and_then(|names| names.into_iter().next());
        let mut parts = vec![self.beyond(&options), Some(restarts)];
        if running.is_some_and(|running| running != Some(false)) {
            self.record(Change::Unseen { system_only: true });
        }
        for (aspect, wanted) in [(Aspect::Running, running), (Aspect::Enabled, enabled.map(|it| it.as_flag()))] {
            match (wanted, &name) {
                (None, _) => {}
                (Some(Some(wanted)), Some(name)) => {
                    parts.push(self.switch(name.trim_end_matches(".service"), aspect, wanted))
                }
                _ => {
                    parts.push(None);
                    self.record(Change::Forgotten(aspect));
                }
            }
        }
        self.changed(parts);
    }

    pub(super) fn account(&mut self, aspect: Aspect) {
        let wanted = self.state_option().as_str().map(|state| state == "present");
        let name = self.names(&["name", "user"]).and_then(|names| names.into_iter().next());
        let Some((wanted, name)) = wanted.zip(name) else { return self.other_module() };
        if aspect == Aspect::User {
            self.user_belongings(&name);
        }
        let switches = self.switch(&name, aspect, wanted);
        self.changed([switches, self.beyond(&["name", "user", "state", "system"])]);
    }

    /// A user may get a group and a home of its own, and may lose the home that it had.
    fn user_belongings(&mut self, name: &str) {
        self.record(Change::Set(name.into(), Aspect::Group, State::Unknown));
        let may_be_on = |option| self.call.argument(&[option]).is_some_and(|flag| flag.as_flag() != Some(false));
        if may_be_on("remove") || may_be_on("move_home") {
            self.record(Change::Disturbed(match self.state(name, Aspect::Home) {
                State::Is(home) => home.text().into(),
                State::Foreign => format!("*/{name}"),
                State::Unknown => "*".into(),
            }));
        }
        if let Some(home) = self.call.argument(&["home"]) {
            let (Place::Path(home) | Place::Among(home)) = self.place(&home, true);
            self.set(name, Aspect::Home, home.as_str());
            self.record(Change::Disturbed(home));
        }
    }
}
