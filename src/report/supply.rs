//! What to supply next: flags, and the part of a scenario that can be pasted as it is.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::escape::json_line;
use super::printable;
use crate::explain::{Input, Need, USUAL_PROFILE};
use crate::source::Sources;

/// An input that would decide steps. It has a flag, an entry for a scenario, or both.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    pub unknown: String,
    /// The place of the task whose result is unknown.
    pub task: Option<String>,
    pub steps: usize,
    pub flag: Option<String>,
    /// A scenario that holds nothing else.
    pub scenario: Option<Json>,
    /// The place of a stub to which the result must be added.
    pub extends: Option<String>,
    /// The first stub that matches wins, so those for a whole module go last.
    #[serde(skip)]
    is_general: bool,
}

impl Request {
    pub fn new(Need { input, cause, steps, example, extends }: Need, sources: &Sources) -> Self {
        let with = |flag: &str, value: &str| Some(format!("{flag} {}", shlex::try_quote(value).unwrap_or_default()));
        let is_general = matches!(&input, Input::Result(selectors) if selectors.is_for_whole_module());
        let (flag, scenario) = match &input {
            Input::Profile => (with("--facts", USUAL_PROFILE), Some(json!({"facts": {"*": USUAL_PROFILE}}))),
            Input::FreshMachine => (with("--machine", "fresh"), Some(json!({"machine": "fresh"}))),
            Input::Fact(_) => (None, Some(json!({"facts": {"all": example}}))),
            Input::Result(selectors) => {
                let mut stub = json!(selectors);
                stub["result"] = example;
                (None, Some(json!({"results": [stub]})))
            }
            Input::Environment(name) => (None, Some(json!({"environment": {name.as_str(): ""}}))),
            Input::Lookup(name) => (None, Some(json!({"lookups": [{"lookup": name, "result": ""}]}))),
            Input::Prompt(name) => (with("-e", &format!("{name}=ANSWER")), None),
            Input::PythonPlugins => (Some("--python-plugins".into()), None),
            Input::VaultPassword => (with("--vault-password-file", "FILE"), None),
            Input::File(path) => (with("--allow-read", path), None),
        };
        let unknown = match input {
            Input::Profile => "the hosts' operating system".into(),
            Input::FreshMachine => "files and changes on the hosts, if those are new installations".into(),
            Input::PythonPlugins => format!("Python plugins such as `{}`", cause.name),
            _ => cause.to_string(),
        };
        let task = (!cause.span.is_nowhere() && !is_general && flag.is_none()).then(|| sources.place(cause.span));
        Self { extends: extends.map(|span| sources.place(span)), unknown, task, steps, flag, scenario, is_general }
    }

    fn comment(&self) -> String {
        let place = self.task.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
        let extends = self.extends.as_ref().map(|stub| format!("; add it to the stub at {stub}")).unwrap_or_default();
        printable(&format!("# {}: {}{place}{extends}", super::counted(self.steps, "step"), self.unknown))
    }
}

pub fn write(requests: &[Request], out: &mut dyn Write) -> io::Result<()> {
    let (flags, stubs): (Vec<_>, Vec<_>) = requests.iter().partition(|request| request.flag.is_some());
    if !flags.is_empty() {
        writeln!(out, "To decide more of the `maybe` steps, add:")?;
        write_flags(&flags, "  ", out)?;
    }
    if !stubs.is_empty() {
        let opening = if flags.is_empty() { "To decide more of the `maybe` steps," } else { "and" };
        writeln!(out, "{opening} put these in a scenario, with your hosts' values (`playsim init` writes one):")?;
        write_lines(lines_of(&stubs), out)?;
    }
    if requests.is_empty() { Ok(()) } else { writeln!(out) }
}

/// A whole scenario: `inputs` are its first keys.
pub fn write_scenario(inputs: &Json, requests: &[Request], out: &mut dyn Write) -> io::Result<()> {
    let (stubs, flags): (Vec<_>, Vec<_>) = requests.iter().partition(|request| request.scenario.is_some());
    if !stubs.is_empty() {
        writeln!(out, "# A value with a comment is a guess. Correct it, or delete it to leave it unknown.")?;
    }
    let (facts, others): (Vec<_>, Vec<_>) =
        inputs.as_object().into_iter().flatten().partition(|(key, _)| *key == "facts");
    others.into_iter().try_for_each(|other| writeln!(out, "{}", entry(other)))?;
    let facts = facts.into_iter().filter_map(|(_, facts)| facts.as_object()).flatten();
    write_lines(facts.map(|given| (vec!["facts"], entry(given))).chain(lines_of(&stubs)), out)?;
    if !flags.is_empty() {
        writeln!(out, "\n# These flags would decide more:")?;
    }
    write_flags(&flags, "#   ", out)
}

fn write_flags(requests: &[&Request], indent: &str, out: &mut dyn Write) -> io::Result<()> {
    for request in requests {
        writeln!(out, "{indent}{}  {}", printable(request.flag.as_deref().unwrap_or_default()), request.comment())?;
    }
    Ok(())
}

/// An entry of a scenario, after the keys that it stands under.
type Line<'a> = (Vec<&'a str>, String);

fn write_lines<'a>(lines: impl Iterator<Item = Line<'a>>, out: &mut dyn Write) -> io::Result<()> {
    let mut above = Vec::new();
    for (headings, line) in lines.sorted_by_key(|(headings, _)| headings.clone()) {
        let shared = headings.iter().zip(&above).take_while(|(own, other)| own == other).count();
        for (depth, heading) in headings.iter().enumerate().skip(shared) {
            writeln!(out, "{}{heading}:", "  ".repeat(depth))?;
        }
        writeln!(out, "{}{line}", "  ".repeat(headings.len()))?;
        above = headings;
    }
    Ok(())
}

fn lines_of<'a>(requests: &[&'a Request]) -> impl Iterator<Item = Line<'a>> {
    requests.iter().copied().sorted_by_key(|request| request.is_general).filter_map(|request| {
        let (headings, text) = line(request.scenario.as_ref()?);
        Some((headings, format!("{text}  {}", request.comment())))
    })
}

fn line(scenario: &Json) -> Line<'_> {
    let (mut headings, mut inner) = (Vec::new(), scenario);
    while let Some((key, value)) = inner.as_object().and_then(|entries| entries.iter().next()) {
        let is_heading = if headings.is_empty() { !value.is_string() } else { headings == ["facts"] && key == "all" };
        if !is_heading {
            return (headings, entry((key, value)));
        }
        headings.push(key.as_str());
        inner = value;
    }
    (headings, format!("- {}", flow(&inner[0])))
}

fn entry((key, value): (&String, &Json)) -> String {
    format!("{}: {}", flow(&json!(key)), flow(value))
}

/// YAML on one line. Text is quoted unless it is plainly a word.
fn flow(value: &Json) -> String {
    let is_word = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-./".contains(letter))
            && !["yes", "no", "on", "off", "true", "false", "null"].contains(&&*text.to_lowercase())
    };
    match value {
        Json::Array(items) => format!("[{}]", items.iter().map(flow).join(", ")),
        Json::Object(entries) => format!("{{{}}}", entries.iter().map(entry).join(", ")),
        Json::String(text) if is_word(text) => text.clone(),
        _ => json_line(value),
    }
}
