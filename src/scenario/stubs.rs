//! The answers that a scenario gives in place of hosts and of the controller.

use arcstr::ArcStr;

use super::facts::Facts;
use super::fields::{Fields, Result, guarded_text, mapping, text};
use crate::source::Span;
use crate::value::{Entries, Value};
use crate::yaml::Node;

#[derive(Clone, Debug, Default)]
pub struct Stubs {
    /// What is not given is absent instead of unknown.
    pub complete: bool,
    /// Hosts start as new installations, and remember what tasks do to them.
    pub fresh_machine: bool,
    /// A pattern, and the profile or file that a scenario names for it. `facts` wins over these.
    pub named_facts: Vec<(String, Facts)>,
    /// A pattern of host or group names, and a map whose text may hold templates. Later entries win, key by key.
    pub facts: Vec<(String, Value)>,
    /// The same for `--facts`, which wins over `facts`.
    pub supplied_facts: Vec<(String, Facts)>,
    /// The first whose selectors all match wins.
    pub results: Vec<Stub>,
    /// The controller's environment, as text.
    pub environment: Entries,
    /// The first that matches wins.
    pub lookups: Vec<LookupStub>,
    /// A real run to follow. It wins over the other answers.
    pub log: Option<std::sync::Arc<super::log::Log>>,
}

/// What is known of a host beyond its facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Machine {
    /// Nothing
    Unknown,
    /// It is a new installation, and remembers what tasks do to it
    Fresh,
}

/// What a module returns. Each selector is a pattern for [`super::matches`].
#[derive(Clone, Debug, Default)]
pub struct Stub {
    /// The rendered name, without its role.
    pub task: Option<String>,
    /// The last part of the module's name.
    pub module: Option<String>,
    pub register: Option<String>,
    /// A host or group name.
    pub hosts: Option<String>,
    /// A map whose text may hold templates.
    pub result: Value,
    /// A map that each call merges into what the module keeps on the host, which `result` reads as `state`.
    pub state: Option<Value>,
    pub span: Span,
}

/// What a lookup gives for one term.
#[derive(Clone, Debug, Default)]
pub struct LookupStub {
    pub lookup: String,
    /// A pattern for [`super::matches`].
    pub term: Option<String>,
    pub result: Value,
    pub span: Span,
}

impl Stubs {
    /// Each pattern with the facts that it has for a host. Later ones win.
    ///
    /// The host's name is asked for only where it matters, so that hosts can otherwise share the result.
    pub fn facts_for(&self, host: impl Fn() -> ArcStr) -> impl Iterator<Item = (&String, &Value)> {
        let by_name =
            self.named_facts.iter().chain(&self.supplied_facts).any(|(_, facts)| matches!(facts, Facts::ByHost(_)));
        let name = if by_name { host() } else { ArcStr::new() };
        let [named, supplied] = [&self.named_facts, &self.supplied_facts].map(|given| {
            let name = name.clone();
            given.iter().filter_map(move |(pattern, facts)| Some((pattern, facts.for_host(&name)?)))
        });
        named.chain(self.facts.iter().map(|(pattern, facts)| (pattern, facts))).chain(supplied)
    }

    pub(super) fn read(scenario: Fields) -> Result<Self> {
        let facts = |(pattern, facts): &(Node, Node)| Ok((text(pattern, "facts")?, map(facts, "a set of facts")?));
        let variable =
            |(name, value): &(Node, Node)| Ok((text(name, "environment")?.into(), guarded_text(value, "environment")?));
        Ok(Self {
            complete: scenario.get("complete")?.unwrap_or_default(),
            fresh_machine: scenario.get("machine")? == Some(Machine::Fresh),
            facts: scenario
                .entries("facts")?
                .iter()
                .filter(|(_, facts)| facts.as_str().is_none())
                .map(facts)
                .collect::<Result<_>>()?,
            log: None,
            named_facts: Vec::new(),
            supplied_facts: Vec::new(),
            results: scenario.nodes("results").iter().map(Stub::read).collect::<Result<_>>()?,
            environment: scenario.entries("environment")?.iter().map(variable).collect::<Result<_>>()?,
            lookups: scenario.nodes("lookups").iter().map(LookupStub::read).collect::<Result<_>>()?,
        })
    }
}

impl Stub {
    fn read(node: &Node) -> Result<Self> {
        let fields = Fields::new(node, "a stub", &["task", "module", "register", "hosts", "state", "result"])?;
        Ok(Self {
            task: fields.text("task")?,
            module: fields.text("module")?,
            register: fields.text("register")?,
            hosts: fields.text("hosts")?,
            result: map(fields.required("result")?, "`result`")?,
            state: fields.node("state").map(|state| map(state, "`state`")).transpose()?,
            span: node.span,
        })
    }
}

impl LookupStub {
    fn read(node: &Node) -> Result<Self> {
        let fields = Fields::new(node, "a lookup's stub", &["lookup", "term", "result"])?;
        Ok(Self {
            lookup: text(fields.required("lookup")?, "lookup")?,
            term: fields.text("term")?,
            result: fields.required("result")?.to_value(),
            span: node.span,
        })
    }
}

fn map(node: &Node, what: &str) -> Result<Value> {
    mapping(node, what).map(|_| node.to_value())
}
