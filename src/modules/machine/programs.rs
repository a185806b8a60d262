//! Commands, and the modules that playsim cannot see into.

use super::{Aspect, Change, Machine, Place};
use crate::value::{Data, HOLE, Value};

/// Programs that change nothing, unless a shell sends their output somewhere.
const READERS: [&str; 19] = [
    "cat", "cut", "df", "echo", "egrep", "getent", "grep", "head", "id", "ls", "pwd", "readlink", "stat", "tail",
    "test", "true", "uname", "wc", "which",
];

fn only_reads(line: &str) -> bool {
    let is_reader = |part: &str| {
        part.split_whitespace().next().is_none_or(|word| READERS.contains(&word.rsplit('/').next().unwrap_or(word)))
    };
    !line.contains(['>', '`', '(', HOLE]) && line.split(['|', ';', '&', '\n']).all(is_reader)
}

fn texts(value: &Value, found: &mut Vec<String>) {
    match &value.data {
        Data::List(list) => list.iter().for_each(|item| texts(item, found)),
        Data::Map(map) => map.values().for_each(|item| texts(item, found)),
        _ => found.push(value.text().into()),
    }
}

impl Machine<'_> {
    pub(super) fn command(&mut self) {
        let line = self.call.argument(&["_raw_params", "cmd"]);
        if self.call.module == "script" || !line.is_some_and(|line| only_reads(&line.text())) {
            self.other_module();
        }
        self.keep_promises();
    }

    /// It may change what it names. Unless its task says that it never changes anything, it may also create the rest.
    pub(super) fn other_module(&mut self) {
        let mut given = Vec::new();
        texts(self.call.args, &mut given);
        let is_separator = |letter: char| letter.is_whitespace() || "\"'=<>|;&(),:`".contains(letter);
        let words: Vec<&str> = given.iter().flat_map(|text| text.split(is_separator)).collect();
        for word in words.iter().filter(|word| word.starts_with('/') && word.len() > 1 && !word.starts_with("//")) {
            let written = word.replace(['?', '[', '{'], "*");
            let written = written.split_inclusive('*').next().unwrap_or_default();
            let (Place::Path(pattern) | Place::Among(pattern)) = self.place(&written.into(), false);
            self.record(Change::Disturbed(pattern));
        }
        let is_false = |field: &crate::playbook::Field| field.value.as_flag() == Some(false);
        if !self.call.task.changed_when.iter().any(is_false) {
            self.record(Change::Unseen { system_only: false });
            for aspect in [Aspect::Package, Aspect::Running, Aspect::Enabled, Aspect::User, Aspect::Group] {
                self.record(Change::Forgotten(aspect));
            }
        }
    }

    /// A task is taken at its word about what it `creates` and `removes`.
    pub(super) fn keep_promises(&mut self) {
        for option in ["creates", "removes"] {
            match self.call.argument(&[option]).map(|path| self.place(&path, false)) {
                Some(Place::Path(path)) if option == "creates" && !path.contains(['*', '?', '[']) => {
                    self.record(Change::Disturbed(path.clone()));
                    self.set(&path, Aspect::Exists, true);
                }
                Some(Place::Path(path)) if !path.contains(['*', '?', '[']) => self.record(Change::Removed(path)),
                Some(Place::Path(pattern) | Place::Among(pattern)) => self.record(Change::Disturbed(pattern)),
                None => {}
            }
        }
    }
}
