//! The argument specs of the builtin modules, from `data/modules/arguments.tsv`. Each is parsed when it is first needed.

use std::sync::LazyLock;

use itertools::Itertools;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::semantics::{Behaviour, Semantics, Version};
use crate::value::{Entries, Value};

const TABLE: &str = include_str!("../../data/modules/arguments.tsv");

type Specs = FxHashMap<(String, Version), Option<Value>>;

/// A map as [`super::spec::check`] takes it. None if the table does not have this module in this version.
pub fn spec_of(module: &str, semantics: &Semantics) -> Option<Value> {
    static SPECS: LazyLock<Mutex<Specs>> = LazyLock::new(Mutex::default);
    SPECS.lock().entry((module.into(), semantics.version)).or_insert_with(|| parse(module, semantics)).clone()
}

/// The last version in which a module had an option that it has lost since.
pub fn last_version_with(module: &str, option: &str, semantics: &Semantics) -> Option<Version> {
    let rows = rows(module).filter(|row| row.kind == "option" && row.name == option);
    let last = rows.max_by_key(|row| row.last)?;
    semantics.has(Behaviour { first: last.versions.end, ..Behaviour::since(0, 0) }).then_some(last.last)
}

struct Row {
    versions: Behaviour,
    last: Version,
    kind: &'static str,
    name: &'static str,
    json: &'static str,
}

fn rows(module: &str) -> impl Iterator<Item = Row> {
    // The table is sorted.
    let start =
        memchr::memmem::find(TABLE.as_bytes(), format!("\n{module}\t").as_bytes()).map_or(TABLE.len(), |at| at + 1);
    TABLE[start..].lines().map_while(move |line| {
        let (first, last, kind, name, json) =
            line.strip_prefix(module)?.strip_prefix('\t')?.split('\t').collect_tuple()?;
        let last: Version = last.parse().ok()?;
        let versions = Behaviour { first: first.parse().ok()?, end: Version::new(last.major, last.minor + 1) };
        Some(Row { versions, last, kind, name, json })
    })
}

fn parse(module: &str, semantics: &Semantics) -> Option<Value> {
    let (mut options, mut spec) = (Entries::default(), Entries::default());
    for Row { kind, name, json, .. } in rows(module).filter(|row| semantics.has(row.versions)) {
        let value = Value::from_json(&serde_json::from_str(json).ok()?, &|text| text.into());
        if kind == "option" { &mut options } else { &mut spec }.insert(name.into(), value);
    }
    (!spec.is_empty()).then(|| Value::map(spec.into_iter().chain([("options".into(), options.into())])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_option(module: &str, version: &str, option: &str) -> Option<bool> {
        let semantics = Semantics { version: version.parse().unwrap(), ..Semantics::default() };
        Some(spec_of(module, &semantics)?.get("options")?.get(option).is_some())
    }

    #[test]
    fn options_follow_the_version() {
        assert_eq!(has_option("command", "2.13", "warn"), Some(true));
        assert_eq!(has_option("command", "2.14", "warn"), Some(false));
        assert_eq!(has_option("command", "2.8", "warn"), None);
    }

    #[test]
    fn a_removed_option_has_a_last_version() {
        let last = |option| last_version_with("command", option, &Semantics::default());
        assert_eq!([last("warn"), last("chdir"), last("chdri")], [Some(Version::new(2, 13)), None, None]);
    }

    #[test]
    fn the_table_reaches_the_newest_version() {
        assert_eq!(has_option("file", &Version::NEWEST.to_string(), "path"), Some(true));
    }
}
