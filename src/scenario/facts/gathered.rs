//! Real facts: the output of `ansible -m setup`, its `--tree` folders, and `jsonfile` caches.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::Facts;
use crate::source::Sources;
use crate::value::{Marks, Value};

/// What `ansible` prints between a host's name and its result.
const SUCCESS: &str = " | SUCCESS => ";
/// Since 2.19 a cache wraps the facts as text under this key, and puts a prefix before each host's name.
const PAYLOAD: &str = "__payload__";
const PAYLOAD_PREFIX: &str = "s1_";

pub(super) fn file(path: &Path, sources: &Sources) -> Result<Facts, String> {
    let (name, text, marks) = read(path, sources)?;
    let mut hosts = FxHashMap::default();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once(SUCCESS) {
        let host = before.rsplit('\n').next().unwrap_or_default();
        let (json, tail) = leading_json(after).map_err(|problem| format!("{name}, for {host}: {problem}"))?;
        hosts.extend(facts_in(&json, marks).map(|facts| (host.to_owned(), facts)));
        rest = tail;
    }
    if rest.len() == text.len() {
        let (json, _) = leading_json(&text).map_err(|problem| format!("{name}: {problem}"))?;
        hosts.extend(facts_in(&json, marks).map(|facts| (String::new(), facts)));
    }
    match hosts.values().next() {
        None => Err(no_facts(&name)),
        Some(facts) if hosts.len() == 1 => Ok(Facts::Shared(facts.clone())),
        Some(_) => Ok(Facts::ByHost(hosts)),
    }
}

/// A file for each host. That of a host that could not be reached holds no facts, and is passed over.
pub(super) fn folder(path: &Path, sources: &Sources) -> Result<Facts, String> {
    let mut hosts = FxHashMap::default();
    for entry in sources.list(path).iter().filter(|entry| !entry.starts_with('.')) {
        let (name, text, marks) = read(&path.join(entry), sources)?;
        let (json, _) = leading_json(&text).map_err(|problem| format!("{name}: {problem}"))?;
        let host = entry.strip_prefix(PAYLOAD_PREFIX).filter(|_| json.get(PAYLOAD).is_some()).unwrap_or(entry);
        hosts
            .extend(facts_in(&json, marks).map(|facts| (host.strip_suffix(".json").unwrap_or(host).to_owned(), facts)));
    }
    if hosts.is_empty() { Err(no_facts(&sources.relative(path))) } else { Ok(Facts::ByHost(hosts)) }
}

fn read(path: &Path, sources: &Sources) -> Result<(String, arcstr::ArcStr, Marks), String> {
    let file =
        sources.read(path).map_err(|error| format!("cannot read the facts in {}: {error}", sources.relative(path)))?;
    Ok((file.name.clone(), file.text.clone(), Marks::of(&file)))
}

fn leading_json(text: &str) -> Result<(Json, &str), String> {
    let text = text.trim_start_matches('\u{feff}');
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let json = stream.next().transpose().map_err(|error| format!("facts must be JSON: {error}"))?;
    Ok((json.unwrap_or_default(), &text[stream.byte_offset()..]))
}

fn facts_in(json: &Json, marks: Marks) -> Option<Value> {
    let payload: Option<Json> = json.get(PAYLOAD).and_then(|text| serde_json::from_str(text.as_str()?).ok());
    let has_failed = json.get("unreachable").or(json.get("failed")).is_some_and(|flag| flag == true);
    let facts = payload.as_ref().or(json.get("ansible_facts")).unwrap_or(json).as_object().filter(|_| !has_failed)?;
    let entries =
        facts.iter().map(|(key, fact)| (key.strip_prefix("ansible_").unwrap_or(key), value_of(fact).marked(marks)));
    Some(Value::map(entries))
}

/// Without the wrappers in which Ansible keeps what it knows about a value.
fn value_of(json: &Json) -> Value {
    let wrapped = json.get("__ansible_unsafe").or(json.get("__ansible_type").and(json.get("value")));
    match (json, wrapped) {
        (_, Some(inner)) => value_of(inner),
        (Json::Array(items), _) => Value::list(items.iter().map(value_of)),
        (Json::Object(map), _) => Value::map(map.iter().map(|(key, item)| (key.as_str(), value_of(item)))),
        _ => Value::from_json(json, &|text| text.into()),
    }
}

fn no_facts(name: &str) -> String {
    format!("{name} holds no facts; gather some with `ansible all -m setup --tree FOLDER`")
}

#[cfg(test)]
mod tests {
    use crate::source::TestProject;

    #[test]
    fn reads_each_layout() {
        let project = TestProject::new(&[
            ("one.txt", "[WARNING]: x\nweb | SUCCESS => {\n \"ansible_facts\": {\"ansible_cpus\": 1}\n}\n"),
            (
                "two.txt",
                "web | SUCCESS => {\"ansible_facts\": {\"ansible_cpus\": 2}}\r\nold | UNREACHABLE! => {}\r\n\
                 db | SUCCESS => {\"ansible_facts\": {\"ansible_cpus\": 3}}",
            ),
            ("tree/web", r#"{"ansible_facts": {"ansible_cpus": 4}, "changed": false}"#),
            ("tree/db", r#"{"unreachable": true, "cpus": 0}"#),
            ("old/web", r#"{"ansible_cpus": 5}"#),
            (
                "new/s1_web",
                r#"{"__payload__": "{\"ansible_cpus\": {\"value\": 6, \"tags\": [], \"__ansible_type\": \"_AnsibleTaggedInt\"}}"}"#,
            ),
            ("empty", ""),
        ]);
        let load = |spec| super::super::load(spec, &project.sources, || project.path(spec));
        for (spec, host, expected) in [
            ("one.txt", "other", Some(1)),
            ("two.txt", "db", Some(3)),
            ("two.txt", "old", None),
            ("tree", "web", Some(4)),
            ("tree", "db", None),
            ("tree/web", "db", Some(4)),
            ("old", "web", Some(5)),
            ("new", "web", Some(6)),
        ] {
            let cpus = load(spec).unwrap().for_host(host).and_then(|facts| facts.get("cpus")?.as_int());
            assert_eq!(cpus, expected, "{spec} for {host}");
        }
        assert!(load("empty").unwrap_err().contains("holds no facts"));
        assert!(load("ubuntu-2404").unwrap_err().contains("did you mean `ubuntu-24.04`"));
    }
}
