//! From events to nodes: tags, anchors, merge keys and duplicate keys.

use arcstr::ArcStr;
use rustc_hash::FxHashMap;

use super::error::Error;
use super::events::{Event, EventKind, Events};
use super::{Node, NodeKind, scalar};
use crate::semantics::inventory::{UNSAFE_COLLECTIONS, UNSAFE_KEEPS_TYPE};
use crate::semantics::{Limit, Semantics};
use crate::source::{FileId, ReadError, SourceFile, Sources, Span};
use crate::value::{self, CauseKind, Kind, Marks, Undefined, UndefinedKind, Unknown, Value, fingerprint_of};

const STANDARD_TAG: &str = "tag:yaml.org,2002:";
/// Up to this many keys, comparing each with the others is faster than hashing them.
const FEW_KEYS: usize = 12;

/// A key written twice in one mapping, each time as its key and value.
#[derive(Clone, Debug)]
pub struct DuplicateKey {
    pub lost: (Node, Node),
    pub kept: (Node, Node),
}

/// A project's file, whose text may hold templates and vaults.
#[derive(Clone, Copy)]
pub(super) struct Authored<'a> {
    pub file: &'a SourceFile,
    pub sources: &'a Sources,
}

impl Authored<'_> {
    pub fn marks(self) -> Marks {
        Marks::PARSED | Marks::of(self.file)
    }

    pub fn decrypt(self, envelope: &str, span: Span) -> Value {
        let value = match self.sources.decrypt(envelope) {
            Ok(text) => Value::from(text).marked(Marks::SECRET),
            Err(ReadError::Locked) => {
                let locked = Unknown::new(CauseKind::Vault, self.sources.place(span));
                Unknown { id: fingerprint_of(envelope), kind: Kind::Str, ..locked }.into()
            }
            // Ansible decrypts a value only when it is used.
            Err(_) => {
                let failure = value::Error::failure("no vault password opens this value").at(span);
                Undefined::new(UndefinedKind::Broken(failure), "").into()
            }
        };
        value.marked(Marks::VAULTED)
    }
}

struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

pub(super) struct Composer<'a> {
    events: Events<'a>,
    authored: Option<Authored<'a>>,
    semantics: &'a Semantics,
    /// `None` while the anchor's node is still being read.
    anchors: FxHashMap<String, Option<Anchored>>,
    nodes: usize,
    aliased_nodes: usize,
    depth: usize,
    deepest: usize,
    in_unsafe: bool,
    pub duplicates: Vec<DuplicateKey>,
}

impl<'a> Composer<'a> {
    pub fn new(text: &'a str, authored: Option<Authored<'a>>, semantics: &'a Semantics) -> Self {
        Self {
            events: Events::new(text, authored.map_or(FileId::default(), |authored| authored.file.id)),
            authored,
            semantics,
            anchors: FxHashMap::default(),
            nodes: 0,
            aliased_nodes: 0,
            depth: 0,
            deepest: 0,
            in_unsafe: false,
            duplicates: Vec::new(),
        }
    }

    pub fn next_document(&mut self) -> Result<Option<Node>, Error> {
        self.anchors.clear();
        if !matches!(self.events.next()?.kind, EventKind::DocumentStart) {
            return Ok(None);
        }
        let event = self.events.next()?;
        self.node(event).map(Some)
    }

    pub fn only_document(&mut self) -> Result<Option<Node>, Error> {
        let document = self.next_document()?;
        match self.events.next()? {
            Event { kind: EventKind::DocumentStart, span, .. } => Err(Error::at(span, "found a second document")),
            _ => Ok(document),
        }
    }

    fn node(&mut self, mut event: Event) -> Result<Node, Error> {
        let Some(anchor) = event.anchor.take() else { return self.content(event) };
        if matches!(event.kind, EventKind::Alias) {
            return self.alias(&anchor, event.span);
        }
        if self.anchors.insert(anchor.clone(), None).is_some() {
            return Err(Error::at(event.span, "this anchor is already defined"));
        }
        let (nodes, deepest) = (self.nodes, std::mem::replace(&mut self.deepest, self.depth));
        let node = self.content(event)?;
        let anchored = Anchored { node: node.clone(), size: self.nodes - nodes, height: self.deepest - self.depth };
        self.anchors.insert(anchor, Some(anchored));
        self.deepest = self.deepest.max(deepest);
        Ok(node)
    }

    fn alias(&mut self, anchor: &str, span: Span) -> Result<Node, Error> {
        let anchored = match self.anchors.get(anchor) {
            Some(Some(anchored)) => anchored,
            Some(None) => {
                return Ok(Node { span, kind: NodeKind::Scalar(Unknown::unmodelled("YAML that holds itself").into()) });
            }
            None => return Err(Error::at(span, "found an alias with no anchor before it")),
        };
        self.nodes += anchored.size;
        self.aliased_nodes += anchored.size;
        self.deepest = self.deepest.max(self.depth + anchored.height);
        self.check(Limit::AliasNodes, self.aliased_nodes, span)?;
        self.check(Limit::Nesting, self.deepest, span)?;
        Ok(anchored.node.clone())
    }

    fn content(&mut self, Event { kind, span, tag, .. }: Event) -> Result<Node, Error> {
        let tag = tag.as_deref();
        let was_unsafe = self.in_unsafe;
        self.in_unsafe |= tag == Some("!unsafe");
        self.nodes += 1;
        let kind = match kind {
            EventKind::Scalar { text, plain } => NodeKind::Scalar(self.scalar(text, plain, tag, span)?),
            kind => self.collection(&kind, tag, span)?,
        };
        self.in_unsafe = was_unsafe;
        Ok(Node { span, kind })
    }

    fn scalar(&self, text: ArcStr, plain: bool, tag: Option<&str>, span: Span) -> Result<Value, Error> {
        let resolved = || scalar::resolve(&text).map_err(|problem| Error::at(span, problem));
        let typed = match (tag, self.authored) {
            (None, _) if plain && matches!(&*text, "=" | "<<") => {
                return Err(Error::at(span, "this value must be quoted"));
            }
            (None, _) if plain => resolved()?,
            (Some("!unsafe"), Some(_)) if self.semantics.has(UNSAFE_KEEPS_TYPE) => resolved()?,
            (None, _) | (Some("!unsafe"), Some(_)) => None,
            (Some("!vault" | "!vault-encrypted"), Some(authored)) => Some(authored.decrypt(&text, span)),
            (Some(tag), _) => match tag.strip_prefix(STANDARD_TAG) {
                Some("str" | "python/unicode") => None,
                name => Some(name.and_then(|name| scalar::convert(name, &text)).ok_or_else(|| bad_tag(span))?),
            },
        };
        let value = typed.unwrap_or_else(|| match self.authored {
            Some(_) if self.in_unsafe => Value::from(text).marked(Marks::UNSAFE),
            Some(_) => Value::written(text),
            None => text.into(),
        });
        Ok(value.marked(self.authored.map_or(Marks::empty(), Authored::marks)))
    }

    fn collection(&mut self, start: &EventKind, tag: Option<&str>, span: Span) -> Result<NodeKind, Error> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        self.check(Limit::Nesting, self.depth, span)?;
        let kind = if matches!(start, EventKind::SequenceStart) { self.sequence()? } else { self.mapping()? };
        self.depth -= 1;
        let allows_unsafe = self.authored.is_some() && self.semantics.has(UNSAFE_COLLECTIONS);
        let Some(tag) = tag.filter(|tag| *tag != "!unsafe" || !allows_unsafe) else { return Ok(kind) };
        match (tag.strip_prefix(STANDARD_TAG), &kind) {
            (Some("seq"), NodeKind::Sequence(_)) | (Some("map" | "python/dict"), NodeKind::Mapping(_)) => Ok(kind),
            (Some("set"), NodeKind::Mapping(_)) => Ok(NodeKind::Scalar(Unknown::unmodelled("a `!!set`").into())),
            (Some("omap" | "pairs"), NodeKind::Sequence(items)) => {
                let pairs = items.iter().map(|item| match item.as_mapping() {
                    Some([(key, value)]) => Ok(Value::tuple([key.to_value(), value.to_value()])),
                    _ => Err(bad_tag(span)),
                });
                Ok(NodeKind::Scalar(pairs.collect::<Result<Vec<_>, _>>()?.into()))
            }
            _ => Err(bad_tag(span)),
        }
    }

    fn sequence(&mut self) -> Result<NodeKind, Error> {
        let mut items = Vec::new();
        while let Some(event) = self.next_member()? {
            items.push(self.node(event)?);
        }
        Ok(NodeKind::Sequence(items))
    }

    fn mapping(&mut self) -> Result<NodeKind, Error> {
        let (mut merged, mut entries) = (Vec::new(), Vec::new());
        while let Some(event) = self.next_member()? {
            let key = self.key(event)?;
            let event = self.events.next()?;
            let value = self.node(event)?;
            match key {
                Some(key) => entries.push((key, value)),
                None => merge(value, &mut merged)?,
            }
        }
        let entries = last_wins(entries, |lost, kept| self.duplicates.push(DuplicateKey { lost, kept: kept.clone() }));
        if merged.is_empty() {
            return Ok(NodeKind::Mapping(entries));
        }
        merged.extend(entries);
        Ok(NodeKind::Mapping(last_wins(merged, |_, _| ())))
    }

    /// `None` for the merge key.
    fn key(&mut self, mut event: Event) -> Result<Option<Node>, Error> {
        match &mut event.kind {
            EventKind::Scalar { text, plain: true } if text == "<<" => return Ok(None),
            EventKind::Scalar { text, plain } if text == "=" => *plain = false,
            _ => {}
        }
        let key = self.node(event)?;
        match key.kind {
            NodeKind::Scalar(_) => Ok(Some(key)),
            _ => Err(Error::at(key.span, "a list or mapping cannot serve as a key")),
        }
    }

    fn next_member(&mut self) -> Result<Option<Event>, Error> {
        Ok(Some(self.events.next()?).filter(|event| !matches!(event.kind, EventKind::CollectionEnd)))
    }

    fn check(&self, limit: Limit, amount: usize, span: Span) -> Result<(), Error> {
        self.semantics.limits.check(limit, amount).map_err(|message| Error::Limit { span, message })
    }
}

fn bad_tag(span: Span) -> Error {
    Error::at(span, "this tag is unknown or does not fit its value; quote a value that starts with `!`")
}

/// Of several mappings under one `<<`, the first wins.
fn merge(value: Node, merged: &mut Vec<(Node, Node)>) -> Result<(), Error> {
    let mappings = if let NodeKind::Sequence(items) = value.kind { items } else { vec![value] };
    for mapping in mappings.into_iter().rev() {
        let NodeKind::Mapping(entries) = mapping.kind else {
            return Err(Error::at(mapping.span, "`<<` merges only a mapping or a list of mappings"));
        };
        merged.extend(entries);
    }
    Ok(())
}

/// As in a Python dictionary, a repeated key keeps its first position and takes its last value.
pub(super) fn last_wins(
    entries: Vec<(Node, Node)>,
    mut replaced: impl FnMut((Node, Node), &(Node, Node)),
) -> Vec<(Node, Node)> {
    let is_new = |index: usize| entries[..index].iter().all(|(key, _)| key.as_scalar() != entries[index].0.as_scalar());
    if entries.len() <= FEW_KEYS && (1..entries.len()).all(is_new) {
        return entries;
    }
    let mut positions = FxHashMap::default();
    let mut unique: Vec<(Node, Node)> = Vec::with_capacity(entries.len());
    for entry in entries {
        let position = *positions.entry(entry.0.to_value()).or_insert(unique.len());
        match unique.get_mut(position) {
            Some(earlier) => {
                let kept = (Node { span: entry.0.span, ..earlier.0.clone() }, entry.1);
                replaced(std::mem::replace(earlier, kept), earlier);
            }
            None => unique.push(entry),
        }
    }
    unique
}
