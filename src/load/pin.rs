//! The versions of Ansible that a project says it is for.

use std::sync::LazyLock;

use regex::Regex;

use crate::semantics::{Semantics, Version};
use crate::source::Sources;
use crate::yaml;

/// The versions that the project allows, newest first, and the statement that rules out the next newer one.
pub(super) struct Pin {
    pub versions: Vec<Version>,
    pub reason: Option<String>,
}

struct Requirement {
    file: String,
    package: String,
    specifiers: String,
}

/// A requirement that contradicts an earlier one, or allows no version that playsim imitates, is passed over.
pub(super) fn pin(sources: &Sources) -> Pin {
    let mut pin = Pin { versions: Version::all().rev().collect(), reason: None };
    for Requirement { file, package, specifiers } in requirements(sources) {
        let mut left = pin.versions.clone();
        left.retain(|version| specifiers.split(',').all(|clause| allows(&package, clause.trim(), *version)));
        if !left.is_empty() {
            if left[0] < pin.versions[0] {
                pin.reason = Some(format!("{file} asks for {package}{specifiers}"));
            }
            pin.versions = left;
        }
    }
    pin
}

fn requirements(sources: &Sources) -> Vec<Requirement> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        // The package, its extras, and its versions as pip or a TOML table gives them.
        let package = r#"(?:^|["'])(ansible(?:[-_]core|[-_]base)?)(?:\[[a-z, ]*\])?"#;
        let versions = r#"(?:"? *= *["']| *\(?)((?: *[<>=!~]=?=? *[0-9][0-9a-z.*]* *,?)+)"#;
        Regex::new(&format!("{package}{versions}")).expect("a valid pattern")
    });
    let mut names = sources.list(sources.root());
    names.retain(|name| {
        matches!(name.as_str(), "pyproject.toml" | "Pipfile")
            || (name.contains("requirements") && name.ends_with(".txt"))
    });
    names.sort_by_key(|name| name != "requirements.txt");
    let mut found = Vec::new();
    for file in names.iter().filter_map(|name| sources.read(&sources.root().join(name)).ok()) {
        let lines = file.text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split('#').next());
        found.extend(lines.filter_map(|line| LINE.captures(line.trim())).map(|parts| Requirement {
            file: file.name.clone(),
            package: parts[1].into(),
            specifiers: parts[2].replace(' ', ""),
        }));
    }
    found.extend(required_by_collection(sources));
    found
}

fn required_by_collection(sources: &Sources) -> Option<Requirement> {
    let file = sources.read(&sources.root().join("meta/runtime.yml")).ok()?;
    let runtime = yaml::parse(&file, sources, &Semantics::default()).ok()?;
    let specifiers = runtime.get("requires_ansible")?.as_str()?.replace(' ', "");
    Some(Requirement { file: file.name.clone(), package: "ansible-core".into(), specifiers })
}

/// Whether some release of `version` meets a clause such as `<2.17`. What cannot be read allows everything.
fn allows(package: &str, clause: &str, version: Version) -> bool {
    let (operator, release) = clause.split_at(clause.find(|c: char| c.is_ascii_digit()).unwrap_or(clause.len()));
    let numbers: Vec<u8> = release.split('.').map_while(|number| number.parse().ok()).collect();
    let (named, rest) = match numbers[..] {
        // From 3 on, each major release of the `ansible` package brings the next minor release of the core.
        [major @ (3..), ref rest @ ..] if package == "ansible" => (Version::new(2, major.saturating_add(7)), rest),
        [major, minor, ref rest @ ..] => (Version::new(major, minor), rest),
        [major] if release.ends_with('*') => return operator != "==" || version.major == major,
        [major] => (Version::new(major, 0), &[][..]),
        [] => return true,
    };
    match operator {
        "==" | "===" => version == named,
        "~=" if !rest.is_empty() => version == named,
        "~=" if package == "ansible" => (named..=Version::new(2, 10)).contains(&version),
        "~=" | ">=" | ">" => version >= named,
        "<" if rest.iter().all(|number| *number == 0) => version < named,
        "<" | "<=" => version <= named,
        "!=" if rest.is_empty() && release.ends_with('*') => version != named,
        _ => true,
    }
}
