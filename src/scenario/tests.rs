//! The JSON Schema and the parser know the same keys, and give each the same kinds of value.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::Scenario;
use super::fields::Result;
use crate::semantics::Semantics;
use crate::source::{Disk, Sources};
use crate::yaml;

const STRAY: &str = "quite_unlike_any_key";

fn schema() -> Json {
    serde_json::from_str(include_str!("../../docs/scenario.schema.json")).unwrap()
}

fn read(document: &Json) -> Result<Scenario> {
    let sources = Sources::new("/project".into(), Box::new(Disk));
    let file = sources.add("scenario.yml", &document.to_string());
    Scenario::read(&file, &yaml::parse(&file, &sources, &Semantics::default()).unwrap(), None)
}

/// Each mapping of the schema: where it is defined, the key that holds it in a scenario, and a least valid one.
fn mappings() -> [(&'static str, Option<&'static str>, Json); 7] {
    [
        ("", None, json!({})),
        ("/definitions/stub", Some("results"), json!({"result": {}})),
        ("/definitions/lookup", Some("lookups"), json!({"lookup": "pipe", "result": 1})),
        ("/definitions/matrix", Some("matrix"), json!({})),
        ("/definitions/task_expectation", Some("expect"), json!({"role": "web"})),
        ("/definitions/that_expectation", Some("expect"), json!({"that": "a"})),
        ("/definitions/finding_expectation", Some("expect"), json!({"finding": "*"})),
    ]
}

fn scenario_with(holder: Option<&str>, least: &Json, key: &str, value: &Json) -> Json {
    let mut mapping = least.clone();
    mapping[key] = value.clone();
    holder.map_or(mapping.clone(), |holder| json!({holder: mapping}))
}

#[test]
fn the_schema_has_the_parsers_keys() {
    let schema = schema();
    for holder in [None, Some("results"), Some("lookups"), Some("matrix"), Some("expect")] {
        let held = mappings().into_iter().filter(|(_, other, _)| *other == holder);
        let properties = held.map(|(pointer, ..)| schema.pointer(pointer).unwrap()["properties"].as_object().unwrap());
        let in_schema: BTreeSet<_> = properties.flat_map(|properties| properties.keys().map(String::as_str)).collect();
        let help = read(&scenario_with(holder, &json!({}), STRAY, &json!(1))).unwrap_err().help.unwrap();
        assert_eq!(help.trim_start_matches("the keys are ").split(", ").collect::<BTreeSet<_>>(), in_schema);
    }
}

/// The outermost kinds of value that a part of the schema takes, each with a sample.
fn samples(schema: &Json, part: &Json) -> Vec<Json> {
    let inner = ["anyOf", "allOf"].iter().filter_map(|key| part[key].as_array()).flatten();
    let target = part["$ref"].as_str().map(|pointer| schema.pointer(&pointer[1..]).unwrap());
    let least = || mappings().into_iter().find(|(pointer, ..)| schema.pointer(pointer) == Some(part));
    let types = part["type"].as_array().cloned().unwrap_or_else(|| vec![part["type"].clone()]);
    let of_type = |name: &Json| match name.as_str() {
        Some("string") => vec![json!("2.18")],
        Some("number") => vec![json!(2.18)],
        Some("boolean") => vec![json!(true)],
        Some("array") => samples(schema, &part["items"]).into_iter().map(|item| json!([item])).collect(),
        Some("object") if part["additionalProperties"].is_object() => {
            samples(schema, &part["additionalProperties"]).into_iter().map(|item| json!({"a": item})).collect()
        }
        Some("object") => vec![least().map_or(json!({}), |(.., least)| least)],
        _ => Vec::new(),
    };
    let listed = part["enum"].as_array().into_iter().flatten().chain(part.get("const")).cloned();
    inner
        .chain(target)
        .flat_map(|part| samples(schema, part))
        .chain(types.iter().flat_map(of_type))
        .chain(listed)
        .collect()
}

#[test]
fn the_parser_takes_what_the_schema_allows() {
    let (schema, mut tried) = (schema(), 0);
    for (pointer, holder, least) in mappings() {
        for (key, part) in schema.pointer(pointer).unwrap()["properties"].as_object().unwrap() {
            for value in samples(&schema, part) {
                let document = scenario_with(holder, &least, key, &value);
                // Which cells there are is beyond a schema.
                let fault = read(&document).err().filter(|fault| !fault.message.starts_with("no cell"));
                assert_eq!(fault.map(|fault| fault.message), None, "{document}");
                tried += 1;
            }
        }
    }
    assert!(tried > 200, "{tried}");
}
