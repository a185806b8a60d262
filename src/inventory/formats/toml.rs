//! TOML as nodes, so that it is read like YAML.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::value::{Marks, Unknown, Value};
use crate::yaml::{Node, NodeKind};

pub(super) fn parse(file: &SourceFile) -> Result<Node, Diagnostic> {
    let line_starts = std::iter::once(0).chain(file.text.match_indices('\n').map(|(end, _)| end + 1)).collect();
    let document = Document { file, line_starts };
    let table = DeTable::parse(&file.text).map_err(|error| {
        let span = document.span(error.span().unwrap_or_default().start);
        Diagnostic::load_error(span, format!("invalid TOML: {}", error.message()))
    })?;
    Ok(Node { span: document.span(0), kind: document.table(table.get_ref()) })
}

struct Document<'a> {
    file: &'a SourceFile,
    line_starts: Vec<usize>,
}

impl Document<'_> {
    fn table(&self, table: &DeTable) -> NodeKind {
        let entries = table.iter().map(|(key, value)| {
            let kind = NodeKind::Scalar(Value::from(&**key.get_ref()));
            (Node { span: self.span(key.span().start), kind }, self.node(value))
        });
        NodeKind::Mapping(entries.collect())
    }

    fn node(&self, value: &Spanned<DeValue>) -> Node {
        let marks = Marks::of(self.file);
        let scalar = |value: Option<Value>| {
            NodeKind::Scalar(
                value.unwrap_or_else(|| Unknown::unmodelled("a date or huge number in TOML").into()).marked(marks),
            )
        };
        let kind = match value.get_ref() {
            DeValue::Table(table) => self.table(table),
            DeValue::Array(items) => NodeKind::Sequence(items.iter().map(|item| self.node(item)).collect()),
            DeValue::String(text) => scalar(Some(Value::written(&**text))),
            DeValue::Boolean(flag) => scalar(Some((*flag).into())),
            DeValue::Integer(number) => {
                scalar(i64::from_str_radix(number.as_str(), number.radix()).ok().map(Into::into))
            }
            DeValue::Float(number) => scalar(number.as_str().parse::<f64>().ok().map(Into::into)),
            DeValue::Datetime(_) => scalar(None),
        };
        Node { span: self.span(value.span().start), kind }
    }

    fn span(&self, offset: usize) -> Span {
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let before = self.file.text.get(self.line_starts[line - 1]..offset).unwrap_or_default();
        Span::new(self.file.id, line as u32, before.chars().count() as u32 + 1)
    }
}
