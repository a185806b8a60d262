use crate::definition::Definitions;
use crate::source::Span;
use crate::value::Value;

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub kind: NodeKind,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    /// Resolved, with its marks: template, unsafe, secret.
    Scalar(Value),
    Sequence(Vec<Node>),
    /// Merge keys are applied, and of duplicate keys only the last value is left.
    Mapping(Vec<(Node, Node)>),
}

impl Node {
    pub fn as_scalar(&self) -> Option<&Value> {
        if let NodeKind::Scalar(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar()?.as_str()
    }

    pub fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(Value::is_null)
    }

    pub fn as_sequence(&self) -> Option<&[Node]> {
        if let NodeKind::Sequence(items) = &self.kind { Some(items) } else { None }
    }

    pub fn as_mapping(&self) -> Option<&[(Node, Node)]> {
        if let NodeKind::Mapping(entries) = &self.kind { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.as_mapping()?.iter().find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
    }

    pub fn to_value(&self) -> Value {
        match &self.kind {
            NodeKind::Scalar(value) => value.clone(),
            NodeKind::Sequence(items) => Value::list(items.iter().map(Node::to_value)),
            NodeKind::Mapping(entries) => {
                Value::map(entries.iter().map(|(key, value)| (key.to_value(), value.to_value())))
            }
        }
    }

    /// The variables that a mapping defines.
    pub fn to_definitions(&self) -> Option<Definitions> {
        let mut definitions = Definitions::default();
        for (key, value) in self.as_mapping()? {
            definitions.insert(&key.to_value().text(), value.to_value(), key.span);
        }
        Some(definitions)
    }
}
