//! `stat`, `slurp` and `find`.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use itertools::Itertools;
use sha1::{Digest, Sha1};

use super::history::{covers, is_under};
use super::{Aspect, Change, Machine, Place};
use crate::template::lookups::wildcard;
use crate::value::{Entries, Kind, Map, Unknown, Value};

const FIND_OPTIONS: [&str; 8] = ["paths", "path", "name", "patterns", "pattern", "file_type", "recurse", "hidden"];

impl Machine<'_> {
    fn read_path(&self, options: &[&str], follows: bool) -> Option<(String, bool)> {
        let Place::Path(path) = self.place(&self.call.argument(options)?, follows) else { return None };
        self.flag(&path, Aspect::Exists).map(|exists| (path, exists))
    }

    pub(super) fn stat(&mut self) {
        let (options, call) = (["path", "dest", "name"], self.call);
        let follows = call.argument(&["follow"]).is_some_and(|follow| follow.as_flag() != Some(false));
        let Some((path, exists)) = self.read_path(&options, follows) else { return };
        let mut stat = vec![("exists", Value::from(exists))];
        if exists {
            stat.push(("path", call.argument(&options).unwrap_or_default()));
            stat.extend(self.described(&path));
        }
        self.returned.set("stat", Value::map(stat));
        self.returned.set("failed", false);
    }

    fn described(&self, path: &str) -> Vec<(&'static str, Value)> {
        let mut entries = Vec::new();
        if let Some(kind) = self.kind(path) {
            let flags = [("isdir", "directory"), ("isreg", "file"), ("islnk", "link")];
            entries.extend(flags.map(|(key, wanted)| (key, (kind == wanted).into())));
        }
        for (key, option) in [("mode", "mode"), ("pw_name", "owner"), ("gr_name", "group"), ("lnk_target", "src")] {
            entries.extend(self.state(path, Aspect::Attribute(option)).value().map(|value| (key, value)));
        }
        if let Some(content) = self.state(path, Aspect::Content).value()
            && let Some(text) = content.as_str()
        {
            entries.push(("size", Value::from(text.len()).marked(content.marks.spreading())));
            if self.call.argument(&["get_checksum", "checksum_algorithm", "checksum", "checksum_algo"]).is_none() {
                entries
                    .push(("checksum", Value::from(hex::encode(Sha1::digest(text))).marked(content.marks.spreading())));
            }
        }
        entries
    }

    pub(super) fn slurp(&mut self) {
        let options = ["src", "path"];
        let Some((path, exists)) = self.read_path(&options, true) else { return };
        if !exists {
            return self.fail_for_lack("", &options);
        }
        if let Some(content) = self.state(&path, Aspect::Content).value()
            && let Some(text) = content.as_str().filter(|_| self.call.args.get("armor").is_none())
        {
            let encoded = base64::engine::general_purpose::STANDARD.encode(text);
            self.returned.set("content", Value::from(encoded).marked(content.marks.spreading()));
            self.returned.set("source", self.call.argument(&options));
            self.returned.set("failed", false);
        }
    }

    pub(super) fn find(&mut self) {
        let Some(found) = self.beyond(&FIND_OPTIONS).and_then(|_| self.found()) else { return };
        let result = self.call.unknown_result().field("files");
        // A file system lists its entries in an order of its own.
        let any = Unknown { kind: Kind::Str, truth: Some(true), ..result.vague() };
        let marks = self.call.args.deep_marks().spreading();
        let entry = |path: &String| {
            let path = if found.len() == 1 { Value::from(path.as_str()).marked(marks) } else { any.clone().into() };
            let rest = Arc::new(result.vague());
            Map::with_rest(Entries::from_iter([("path".into(), path)]), Some(rest))
        };
        self.returned.set("files", Value::list(found.iter().map(entry)));
        self.returned.set("matched", found.len());
        self.returned.set("failed", false);
    }

    fn found(&self) -> Option<Vec<String>> {
        let call = self.call;
        let listed = |value: Value| match value.as_list() {
            _ if value.first_unknown().is_some() => None,
            Some(items) => Some(items.iter().map(|item| item.text().into_owned()).collect_vec()),
            None => Some(value.text().split(',').map(String::from).collect()),
        };
        let patterns = call.argument(&["patterns", "pattern"]).map_or(Some(vec!["*".into()]), listed)?;
        let patterns: Vec<_> = patterns.iter().map(|pattern| wildcard(pattern)).collect::<Option<_>>()?;
        let wanted = call.argument(&["file_type"]).unwrap_or_else(|| "file".into());
        let (wanted, mut found) = (wanted.as_str().filter(|_| call.args.first_unknown().is_none())?, Vec::new());
        for folder in listed(call.argument(&["paths", "path", "name"])?)? {
            let Place::Path(folder) = self.place(&folder.into(), true) else { return None };
            for path in self.under(&folder)? {
                let (parent, name) = path.rsplit_once('/')?;
                let is_seen =
                    (parent == folder || call.flag("recurse")) && (!name.starts_with('.') || call.flag("hidden"));
                if is_seen && patterns.iter().any(|pattern| pattern.matches(name)) {
                    let kind = self.kind(&path)?;
                    found.extend((kind == wanted || wanted == "any" && kind != "absent").then_some(path));
                }
            }
        }
        Some(found)
    }

    /// Every path that may lie under a folder, if tasks alone have filled it.
    fn under(&self, folder: &str) -> Option<Vec<String>> {
        let is_shared = self.flag(folder, Aspect::Exists)? && super::installation::holds_files(folder);
        self.flag(&format!("{folder}/\0"), Aspect::Exists).filter(|_| !is_shared)?;
        let mut paths = Vec::new();
        for (change, _) in self.history.as_ref()?.changes() {
            match change {
                Change::Disturbed(pattern) if pattern.starts_with('*') || is_under(pattern, folder) => return None,
                Change::Disturbed(pattern)
                    if pattern.split_once('*').is_some_and(|(start, _)| covers(&format!("{start}*"), folder)) =>
                {
                    return None;
                }
                Change::Set(path, Aspect::Exists, _) => {
                    let above = Path::new(path).ancestors().map(|above| above.to_string_lossy().into_owned());
                    paths.extend(above.filter(|above| is_under(above, folder)));
                }
                _ => {}
            }
        }
        Some(paths.into_iter().unique().collect())
    }
}
