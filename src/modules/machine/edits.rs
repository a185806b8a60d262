//! The modules that edit a file in place.

use super::files::PATH;
use super::{Aspect, Change, Machine, State};
use crate::template::regex::{Flags, Regex};
use crate::value::{Marks, Value};

impl Machine<'_> {
    pub(super) fn edit(&mut self) {
        let call = self.call;
        let Some(path) = self.target(&PATH, true) else { return };
        let state = call.argument(&["state"]).map_or("present".into(), |state| state.text().into_owned());
        let is_certain =
            ["state", "create"].iter().all(|name| call.args.get(name).is_none_or(|it| it.as_unknown().is_none()));
        let before = match self.flag(&path, Aspect::Exists) {
            _ if !is_certain => return self.record(Change::Disturbed(path)),
            Some(false) if state == "absent" && (call.module == "lineinfile" || call.flag("create")) => {
                return self.changed([Some(false)]);
            }
            Some(false) if !call.flag("create") => return self.fail_for_lack("", &PATH),
            Some(false) => Some("".into()),
            None if state == "absent" => return self.record(Change::Disturbed(path)),
            _ => self.state(&path, Aspect::Content).value(),
        };
        let after = before.as_ref().filter(|_| !call.args.holds(Marks::UNKNOWN)).and_then(|before| {
            let after = match call.module {
                "lineinfile" => self.with_line(before.as_str()?, state == "absent"),
                "replace" => self.replaced(before.as_str()?),
                _ => None,
            };
            Some(Value::from(after?).marked((before.marks | call.args.deep_marks()).spreading()))
        });
        self.put(&path, Some("file"), before.zip(after.as_ref()).map(|(before, after)| before != *after));
        self.record(Change::Set(path, Aspect::Content, after.map_or(State::Unknown, State::Is)));
    }

    fn has_any(&self, options: &[&str]) -> bool {
        self.call.argument(options).is_some()
    }

    fn with_line(&self, text: &str, removes: bool) -> Option<String> {
        let call = self.call;
        if self.has_any(&["backrefs", "firstmatch", "search_string", "insertbefore", "insertafter", "encoding"]) {
            return None;
        }
        let pattern = call.argument(&["regexp", "regex"]);
        let pattern = pattern.map(|pattern| Regex::new(&pattern.text(), Flags::empty(), call.view.semantics()));
        let (pattern, line) = (pattern.transpose().ok()?, call.argument(&["line", "value"]));
        let line = line.as_ref().map(Value::text);
        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        let is_line = |old: &str| line.as_deref() == Some(old.trim_end_matches(['\r', '\n']));
        let found = lines.iter().map(|old| match &pattern {
            Some(pattern) => pattern.search(old).ok().map(|found| found.is_some()),
            None => Some(is_line(old)),
        });
        let found: Vec<bool> = found.collect::<Option<_>>()?;
        if removes {
            return Some(lines.iter().zip(found).filter(|(_, is_found)| !is_found).map(|(old, _)| *old).collect());
        }
        let new = format!("{}\n", line.as_deref().filter(|line| !line.contains('\n'))?);
        match found.iter().rposition(|is_found| *is_found).or_else(|| lines.iter().rposition(|old| is_line(old))) {
            Some(index) => lines[index] = &new,
            None if text.is_empty() || text.ends_with(['\n', '\r']) => lines.push(&new),
            None => lines.extend(["\n", &new]),
        }
        Some(lines.concat())
    }

    fn replaced(&self, text: &str) -> Option<String> {
        let call = self.call;
        let pattern = call.argument(&["regexp"]).filter(|_| !self.has_any(&["after", "before", "encoding"]))?;
        let pattern = Regex::new(&pattern.text(), Flags::MULTILINE, call.view.semantics()).ok()?;
        let replacement = call.argument(&["replace"]).unwrap_or_else(|| "".into());
        Some(pattern.replace(text, &replacement.text(), usize::MAX).ok()?.0)
    }
}
