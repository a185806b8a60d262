//! Ansible tries a file as JSON first, which differs from YAML in numbers (`1e3`), escapes and tabs.

use serde::de::IgnoredAny;

use super::compose::{Authored, DuplicateKey, last_wins};
use super::error::Error;
use super::{Node, NodeKind, scalar};
use crate::semantics::{Limit, Limits};
use crate::source::Span;
use crate::value::{Marks, Value};

/// Walks text that is known to be JSON, to give each value its place.
pub(super) struct Walker<'a> {
    rest: &'a str,
    span: Span,
    authored: Authored<'a>,
    limits: &'a Limits,
    pub duplicates: Vec<DuplicateKey>,
}

impl<'a> Walker<'a> {
    /// `None` unless the file is JSON.
    pub fn new(authored: Authored<'a>, limits: &'a Limits) -> Option<Self> {
        let rest = authored.file.text.as_str();
        serde_json::from_str::<IgnoredAny>(rest).ok()?;
        Some(Self { rest, span: Span::new(authored.file.id, 1, 1), authored, limits, duplicates: Vec::new() })
    }

    pub fn document(&mut self) -> Result<Node, Error> {
        self.node(0)
    }

    fn node(&mut self, depth: usize) -> Result<Node, Error> {
        self.skip_separators();
        let span = self.span;
        self.limits.check(Limit::Nesting, depth).map_err(|message| Error::Limit { span, message })?;
        let kind = if self.take('[') {
            let mut items = Vec::new();
            while !self.take(']') {
                items.push(self.node(depth + 1)?);
            }
            NodeKind::Sequence(items)
        } else if self.take('{') {
            let mut entries = Vec::new();
            while !self.take('}') {
                entries.push((self.scalar()?, self.node(depth + 1)?));
            }
            self.object(entries)
        } else {
            return self.scalar();
        };
        Ok(Node { span, kind })
    }

    /// Ansible writes unsafe and encrypted text as an object with one key.
    fn object(&mut self, entries: Vec<(Node, Node)>) -> NodeKind {
        let wrapped = if let [(key, value)] = &entries[..] { key.as_str().zip(value.as_str()) } else { None };
        match wrapped {
            Some(("__ansible_unsafe", text)) => {
                NodeKind::Scalar(Value::from(text).marked(Marks::UNSAFE | self.authored.marks()))
            }
            Some(("__ansible_vault", envelope)) => NodeKind::Scalar(self.authored.decrypt(envelope, entries[0].1.span)),
            _ => NodeKind::Mapping(last_wins(entries, |lost, kept| {
                self.duplicates.push(DuplicateKey { lost, kept: kept.clone() });
            })),
        }
    }

    fn scalar(&mut self) -> Result<Node, Error> {
        let start = self.span;
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter::<serde_json::Value>();
        let json =
            stream.next().and_then(Result::ok).ok_or_else(|| Error::at(start, "found a bad escape or number"))?;
        let written = self.advance(stream.byte_offset());
        let integer = if json.is_number() { scalar::integer(written) } else { None };
        let value = integer.unwrap_or_else(|| Value::from_json(&json, &|text| Value::written(text)));
        let span = Span { length: self.span.column - start.column, ..start };
        Ok(Node { span, kind: NodeKind::Scalar(value.marked(self.authored.marks())) })
    }

    fn take(&mut self, bracket: char) -> bool {
        self.skip_separators();
        self.rest.starts_with(bracket) && !self.advance(1).is_empty()
    }

    fn skip_separators(&mut self) {
        self.advance(self.rest.len() - self.rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']).len());
    }

    fn advance(&mut self, bytes: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        for character in passed.chars() {
            self.span.line += u32::from(character == '\n');
            self.span.column = if character == '\n' { 1 } else { self.span.column + 1 };
        }
        passed
    }
}
