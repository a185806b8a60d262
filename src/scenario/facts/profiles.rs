//! The profiles in `data/facts`. They hold only what a system fixes.
//!
//! In those files a name that starts with a dot is no profile, and a final `*` stands for the point release.

use std::sync::{Arc, LazyLock};

use crate::semantics::Semantics;
use crate::value::{CauseKind, Data, Entries, HOLE, Kind, Map, Unknown, Value};
use crate::yaml;

static ARCHITECTURES: LazyLock<Entries> =
    LazyLock::new(|| table(&[include_str!("../../../data/facts/architectures.yml")]));
static PROFILES: LazyLock<Entries> = LazyLock::new(|| {
    table(&[
        include_str!("../../../data/facts/redhat.yml"),
        include_str!("../../../data/facts/debian.yml"),
        include_str!("../../../data/facts/others.yml"),
    ])
});

pub fn profile_names<'a>() -> impl Iterator<Item = &'a str> {
    PROFILES.keys().filter_map(Value::as_str)
}

/// A profile's name may go on with a point release and an architecture: `rhel-9.4-aarch64`.
pub fn find(name: &str) -> Option<Value> {
    let named = name.rsplit_once('-').and_then(|(system, ending)| Some((system, ARCHITECTURES.get(ending)?)));
    let (system, architecture) = named.unwrap_or((name, &ARCHITECTURES[0]));
    let (profile, point) = match PROFILES.get(system) {
        Some(profile) => (profile, None),
        None => {
            let (major, point) = system.split_once('.')?;
            let profile = PROFILES.get(major)?;
            let is_number = point.split('.').all(|part| part.parse::<u16>().is_ok());
            (profile, Some(point).filter(|_| is_number && profile.text().contains('*')).map(Some)?)
        }
    };
    let facts = architecture.as_map()?.iter().chain(profile.as_map()?.iter());
    Some(Value::map(facts.map(|(key, value)| {
        let unknown = Unknown::new(CauseKind::Fact, format!("ansible_{}", key.text()));
        (key.clone(), complete(value, &unknown, point))
    })))
}

/// Adds what a profile leaves open: the other keys of a map, and a point release that was not given.
fn complete(value: &Value, unknown: &Unknown, point: Option<&str>) -> Value {
    match (&value.data, value.as_str().and_then(|text| text.strip_suffix('*')), point) {
        (Data::Map(map), ..) => {
            let entries =
                map.iter().map(|(key, item)| (key.clone(), complete(item, &unknown.field(&key.text()), point)));
            Map::with_rest(entries.collect(), Some(Arc::new(unknown.clone()))).into()
        }
        (_, Some(start), Some(point)) => format!("{start}{point}").into(),
        (_, Some(start), None) => {
            let text = Some(arcstr::format!("{start}{HOLE}"));
            Unknown { kind: Kind::Str, truth: Some(true), text, ..unknown.clone() }.into()
        }
        _ => value.clone(),
    }
}

fn table(files: &[&str]) -> Entries {
    let parsed = files.iter().map(|text| yaml::parse_value(text, &Semantics::default()).expect("valid built-in data"));
    let entries = parsed.flat_map(|file| file.as_map().map(|map| (**map).clone()).unwrap_or_default());
    entries.filter(|(name, _)| !name.text().starts_with('.')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fact(profile: &str, name: &str) -> Option<String> {
        Some(find(profile)?.get(name)?.repr())
    }

    #[test]
    fn every_profile_names_its_system_in_text() {
        for name in profile_names() {
            let profile = find(name).unwrap();
            for key in ["system", "os_family", "distribution", "pkg_mgr", "architecture"] {
                assert_eq!(profile.get(key).map(|value| value.kind()), Some(Kind::Str), "{name}: {key}");
            }
        }
    }

    #[test]
    fn names_choose_a_point_release_and_an_architecture() {
        for (profile, name, expected) in [
            ("ubuntu-24.04", "distribution_version", Some("'24.04'")),
            ("ubuntu-24.04-aarch64", "architecture", Some("'aarch64'")),
            ("rhel-9", "distribution_major_version", Some("'9'")),
            ("rhel-9", "distribution_version", Some("'9.\u{FFFC}'")),
            ("rhel-9.4-x86_64", "distribution_version", Some("'9.4'")),
            ("rhel-9", "memtotal_mb", None),
            ("rhel-9.json", "system", None),
            ("fedora-42.1", "system", None),
            (".rhel", "system", None),
        ] {
            assert_eq!(fact(profile, name).as_deref(), expected, "{profile}: {name}");
        }
    }
}
