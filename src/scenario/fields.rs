//! Reads the mappings of playsim's own YAML files.
//!
//! They are parsed as Ansible's files are, so that `yes`, `0644` and merge keys mean the same in a stub
//! as in a playbook. serde_yaml then gives each field its type, and a fault is reported at that field.

use serde::de::DeserializeOwned;
use serde_yaml::Value as Yaml;

use crate::diagnostic::{Diagnostic, near_miss};
use crate::source::Span;
use crate::value::{Data, Value};
use crate::yaml::{Node, NodeKind};

pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub fn fault(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::load_error(span, message))
}

/// A mapping that holds only known keys. A key without a value counts as absent.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    node: &'a Node,
    what: &'static str,
}

impl<'a> Fields<'a> {
    /// `what` names the mapping in messages: "a scenario".
    pub fn new(node: &'a Node, what: &'static str, keys: &[&str]) -> Result<Self> {
        for (key, _) in mapping(node, what)? {
            let name = key.to_value().shown_text();
            if !keys.contains(&&*name) {
                let help = match near_miss(&name, keys.iter().copied()) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("the keys are {}", keys.join(", ")),
                };
                return Err(Box::new(fault(key.span, format!("`{name}` is not a key of {what}")).with_help(help)));
            }
        }
        Ok(Self { node, what })
    }

    pub fn node(self, key: &str) -> Option<&'a Node> {
        self.node.get(key).filter(|node| !node.is_null())
    }

    pub fn required(self, key: &str) -> Result<&'a Node> {
        self.node(key).ok_or_else(|| fault(self.node.span, format!("{} needs `{key}`", self.what)))
    }

    /// The items of a field that takes one or a list.
    pub fn nodes(self, key: &str) -> &'a [Node] {
        self.node(key).map_or(&[], |node| node.as_sequence().unwrap_or(std::slice::from_ref(node)))
    }

    pub fn entries(self, key: &str) -> Result<&'a [(Node, Node)]> {
        self.node(key).map_or(Ok(&[]), |node| mapping(node, &format!("`{key}`")))
    }

    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        let typed = |node: &Node| {
            serde_yaml::from_value(to_yaml(node)).map_err(|error| fault(node.span, format!("`{key}`: {error}")))
        };
        self.node(key).map(typed).transpose()
    }

    /// Any scalar as text, so that a tag or a task's name can be a number.
    pub fn text(self, key: &str) -> Result<Option<String>> {
        self.node(key).map(|node| text(node, key)).transpose()
    }

    pub fn texts(self, key: &str) -> Result<Vec<String>> {
        self.nodes(key).iter().map(|node| text(node, key)).collect()
    }
}

pub fn mapping<'a>(node: &'a Node, what: &str) -> Result<&'a [(Node, Node)]> {
    node.as_mapping().ok_or_else(|| fault(node.span, format!("{what} must be a mapping")))
}

pub fn text(node: &Node, key: &str) -> Result<String> {
    let scalar = node.as_scalar().ok_or_else(|| fault(node.span, format!("`{key}` must be text")))?;
    Ok(scalar.text().into())
}

/// As [`text`], for what may come from a vault: it stays a secret, or an unknown if the vault is locked.
pub fn guarded_text(node: &Node, key: &str) -> Result<Value> {
    let (text, value) = (text(node, key)?, node.to_value());
    Ok(if value.as_unknown().is_some() { value } else { Value::from(text).marked(value.marks.spreading()) })
}

fn to_yaml(node: &Node) -> Yaml {
    match &node.kind {
        NodeKind::Scalar(value) => match value.redacted().data {
            Data::Null => Yaml::Null,
            Data::Bool(flag) => flag.into(),
            Data::Int(number) => number.into(),
            Data::Float(number) => number.into(),
            _ => value.shown_text().into(),
        },
        NodeKind::Sequence(items) => items.iter().map(to_yaml).collect(),
        NodeKind::Mapping(entries) => {
            Yaml::Mapping(entries.iter().map(|(key, value)| (to_yaml(key), to_yaml(value))).collect())
        }
    }
}
