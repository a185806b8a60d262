//! What a new installation holds, from `data/modules/installation.yml`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::history::{Aspect, State, covers};
use crate::modules::model::built_in_data;
use crate::scenario::matches;
use crate::value::Value;

fn list(name: &str) -> impl Iterator<Item = &'static str> {
    static LISTS: LazyLock<FxHashMap<String, Vec<String>>> = LazyLock::new(|| {
        let data = built_in_data(include_str!("../../../data/modules/installation.yml"));
        let words = |list: &Value| list.text().split_whitespace().map(String::from).collect();
        data.as_map()
            .into_iter()
            .flat_map(|map| map.iter())
            .map(|(name, list)| (name.text().into(), words(list)))
            .collect()
    });
    LISTS[name].iter().map(String::as_str)
}

pub fn state(subject: &str, aspect: Aspect) -> State {
    let is_listed = |name| list(name).any(|pattern| matches(pattern, subject));
    let kind = || [("directories", "directory"), ("files", "file")].into_iter().find(|(name, _)| is_listed(name));
    let absent_unless = |is_shipped| if is_shipped { State::Foreign } else { State::absent(aspect) };
    match aspect {
        Aspect::Exists if kind().is_some() => State::Is(true.into()),
        Aspect::Kind if let Some((_, kind)) = kind() => State::Is(kind.into()),
        Aspect::Exists | Aspect::Kind => {
            absent_unless(is_listed("empty") || list("shipped").any(|pattern| covers(pattern, subject)))
        }
        Aspect::Package => absent_unless(is_listed("packages")),
        Aspect::User | Aspect::Group => absent_unless(is_listed("accounts")),
        _ => State::Foreign,
    }
}

/// Whether it is, or lies, where a package may put files.
pub fn is_system_path(path: &str) -> bool {
    list("system").any(|tree| covers(tree, path)) && !covers("/usr/local", path)
}

/// Whether the installation may have put anything under this folder.
pub fn holds_files(folder: &str) -> bool {
    !matches!(state(folder, Aspect::Exists), State::Is(exists) if exists.truth().is_false())
}
