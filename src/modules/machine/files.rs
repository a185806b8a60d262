//! The modules that create and remove files.

use std::path::Path;

use super::{Aspect, Change, Machine, State};
use crate::source::Presence;
use crate::value::{HOLE, Kind, Marks, Unknown, Value};

pub const PATH: [&str; 4] = ["path", "dest", "name", "destfile"];
/// The options that change no more than the models see.
const MODELLED: &str = "path dest name destfile state src content mode owner group force backup validate remote_src \
    create line regexp regex replace insertafter insertbefore trim_blocks lstrip_blocks";

/// A mode as four octal digits; none if it is symbolic.
fn octal(mode: &Value) -> Option<Value> {
    let bits = mode.as_int().or_else(|| i64::from_str_radix(mode.as_str()?, 8).ok())?;
    Some(format!("{bits:04o}").into())
}

/// Whether two values differ, if that can be told.
pub fn differ(old: &Value, new: &Value) -> Option<bool> {
    match old.holds(Marks::UNKNOWN) || new.holds(Marks::UNKNOWN) {
        true => (!old.holds(Marks::ANONYMOUS) && old.fingerprint() == new.fingerprint()).then_some(false),
        false => Some(old != new),
    }
}

impl Machine<'_> {
    pub(super) fn file(&mut self) {
        let state = self.call.argument(&["state"]).map(|state| state.text().into_owned());
        let follows = !matches!(state.as_deref(), Some("absent" | "link"));
        let Some(path) = self.target(&PATH, follows) else { return };
        let exists = self.flag(&path, Aspect::Exists);
        match state.as_deref() {
            Some("absent") => {
                self.changed([exists]);
                self.record(Change::Removed(path));
            }
            Some("directory") => {
                if exists != Some(false) && self.call.args.get("recurse").is_some() {
                    self.record(Change::Disturbed(format!("{path}/*")));
                }
                self.put(&path, Some("directory"), Some(false));
            }
            Some("touch") if self.has_folder(&path) => {
                if exists == Some(false) {
                    self.set(&path, Aspect::Content, "");
                }
                let keeps_times =
                    ["modification_time", "access_time"].iter().any(|it| self.call.args.get(it).is_some());
                self.put(&path, (exists == Some(false)).then_some("file"), (!keeps_times).then_some(true));
            }
            Some("touch") => {}
            Some("link") => self.link(&path),
            None | Some("file")
                if self.beyond(&["path", "dest", "name", "state", "mode", "owner", "group"]).is_some() =>
            {
                match exists {
                    Some(false) => self.fail_for_lack("", &PATH),
                    _ => self.put(&path, None, Some(false)),
                }
            }
            _ => self.record(Change::Disturbed(path)),
        }
    }

    fn link(&mut self, path: &str) {
        let source = self.call.argument(&["src"]).unwrap_or_default();
        let before = self.state(path, Aspect::Attribute("src")).value();
        let is_new = self.flag(path, Aspect::Exists).map(|exists| !exists);
        self.changed([
            is_new,
            before.and_then(|old| differ(&old, &source)),
            self.beyond(&["path", "dest", "state", "src", "force"]),
        ]);
        self.record(Change::Removed(path.into()));
        self.set(path, Aspect::Exists, true);
        self.set(path, Aspect::Kind, "link");
        self.set(path, Aspect::Attribute("src"), source);
    }

    /// `rendered` is a template's text, and `source` the file on the controller.
    pub(super) fn copy(&mut self, rendered: Option<&Value>, source: Option<&Path>) {
        let call = self.call;
        let Some(mut path) = self.target(&["dest"], call.args.get("follow").is_some()) else { return };
        let (sources, name) = (call.view.engine().sources(), call.argument(&["src"]));
        let is_file = source.is_some_and(|source| sources.probe(source) == Presence::File);
        if name.is_some() && rendered.is_none() && !is_file {
            // A folder, or something that cannot be seen from here.
            self.changed([source.and(self.flag(&path, Aspect::Exists)).and_then(|exists| (!exists).then_some(true))]);
            return self.record(Change::Disturbed(path));
        }
        let makes_folder = call.argument(&["dest"]).is_some_and(|dest| dest.text().ends_with('/'));
        if let Some(name) = name {
            let name = name.text().rsplit('/').next().unwrap_or_default().replace(HOLE, "*");
            let kind = self.kind(&path);
            let is_folder = makes_folder || kind.as_deref() == Some("directory");
            let last = path.rsplit('/').next().unwrap_or_default();
            let is_file_name = name.starts_with(last) || last.contains('.') && !last.ends_with(".d");
            if is_folder && name.contains('*') || !is_folder && kind.is_none() && !is_file_name {
                self.record(Change::Disturbed(path.clone()));
                return self.set(&path, Aspect::Exists, true);
            }
            if is_folder {
                path = format!("{}/{name}", path.trim_end_matches('/'));
            }
        }
        let read = source.and_then(|source| sources.read(source).ok()).filter(|file| file.bad_byte.is_none());
        let read = read.map(|file| Value::from(&file.text).marked(Marks::of(&file)));
        let content = rendered.cloned().or(read).or_else(|| call.argument(&["content"]));
        let is_plain = call.args.get("output_encoding").is_none() && call.args.get("decrypt").is_none();
        if makes_folder || self.has_folder(&path) {
            self.write(&path, content.filter(|content| is_plain && content.kind() == Kind::Str));
        }
    }

    fn write(&mut self, path: &str, content: Option<Value>) {
        let may_keep = self.call.argument(&["force"]).is_some() && !self.call.flag("force");
        match self.flag(path, Aspect::Exists) {
            Some(true) if self.call.args.get("force").and_then(|force| force.as_flag()) == Some(false) => {
                return self.changed([Some(false)]);
            }
            Some(true) | None if may_keep => {
                self.record(Change::Disturbed(path.into()));
                return self.set(path, Aspect::Exists, true);
            }
            _ => {}
        }
        // What no task has written is taken to differ.
        let differs = match self.state(path, Aspect::Content) {
            State::Is(old) => content.as_ref().and_then(|new| differ(&old, new)),
            State::Foreign => Some(true),
            State::Unknown => None,
        };
        if self.kind(path).is_some_and(|kind| kind == "link") {
            self.record(Change::Removed(path.into()));
        }
        self.put(path, Some("file"), differs);
        self.record(Change::Set(path.into(), Aspect::Content, content.map_or(State::Unknown, State::Is)));
    }

    /// The path exists from now on, with the task's attributes. `differs` says whether anything else changes.
    pub(super) fn put(&mut self, path: &str, kind: Option<&str>, differs: Option<bool>) {
        let is_new = self.flag(path, Aspect::Exists).map(|exists| !exists);
        let mut parts = vec![is_new, differs, self.beyond(&MODELLED.split(' ').collect::<Vec<_>>())];
        for option in ["mode", "owner", "group"] {
            let Some(given) = self.call.argument(&[option]) else { continue };
            // An id may be another spelling of a name.
            let named =
                || Some(given.clone()).filter(|name| name.as_str().is_some_and(|it| it.parse::<u32>().is_err()));
            let new = if option == "mode" { octal(&given) } else { named() };
            let old = self.state(path, Aspect::Attribute(option)).value();
            parts.push(old.zip(new.as_ref()).map(|(old, new)| old != *new));
            self.record(Change::Set(path.into(), Aspect::Attribute(option), new.map_or(State::Unknown, State::Is)));
        }
        self.changed(parts);
        self.set(path, Aspect::Exists, true);
        if let Some(kind) = kind {
            self.set(path, Aspect::Kind, kind);
        }
    }

    /// False, and the task fails, if the folder for a new file is certainly missing.
    fn has_folder(&mut self, path: &str) -> bool {
        let folder = Path::new(path).parent().map(Path::to_string_lossy);
        let is_missing = folder.is_some_and(|folder| self.flag(&folder, Aspect::Exists) == Some(false));
        if is_missing {
            self.fail_for_lack("the folder of ", &PATH);
        }
        !is_missing
    }

    pub(super) fn tempfile(&mut self) {
        let part =
            |option, default: &str| self.call.argument(&[option]).map_or(default.into(), |it| it.text().into_owned());
        let text = format!("{}/{}{HOLE}{}", part("path", "/tmp"), part("prefix", "ansible."), part("suffix", ""));
        let marks = self.call.args.deep_marks().spreading();
        // Its known parts keep what is written there from disturbing other paths.
        let path =
            Unknown { exists: true, truth: Some(true), kind: Kind::Str, ..self.call.unknown_result().field("path") };
        self.returned.set("path", Value::from(Unknown { text: Some(text.as_str().into()), ..path }).marked(marks));
        self.record(Change::Disturbed(text.replace(HOLE, "*")));
    }

    /// A module that fills `dest` with something that playsim does not have.
    pub(super) fn download(&mut self) {
        if let Some(path) = self.target(&["dest"], true) {
            self.changed([self.flag(&path, Aspect::Exists).and_then(|exists| (!exists).then_some(true))]);
            self.record(Change::Disturbed(path.clone()));
            self.set(&path, Aspect::Exists, true);
        }
        self.keep_promises();
    }
}
