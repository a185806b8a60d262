use super::compose::{Authored, Composer, DuplicateKey};
use super::error::Error;
use super::json::Walker;
use super::{Node, NodeKind};
use crate::diagnostic::Diagnostic;
use crate::semantics::Semantics;
use crate::source::{SourceFile, Sources, Span};
use crate::value::Value;

/// The one document in a file of JSON or YAML. An empty file is null.
pub fn parse(file: &SourceFile, sources: &Sources, semantics: &Semantics) -> Result<Node, Diagnostic> {
    let (node, duplicates) =
        compose(Authored { file, sources }, semantics).map_err(|error| error.into_diagnostic(file))?;
    if !duplicates.is_empty() {
        sources.note_duplicate_keys(file.id);
    }
    Ok(node)
}

/// Whether versions of Ansible may read the file differently.
pub fn depends_on_version(file: &SourceFile) -> bool {
    file.text.contains("unsafe")
}

/// Every key that is written twice in a file that has been parsed, in order of file name.
pub fn duplicate_keys(sources: &Sources, semantics: &Semantics) -> Vec<DuplicateKey> {
    let files = sources.files_with_duplicate_keys();
    let parsed = files.iter().filter_map(|file| compose(Authored { file, sources }, semantics).ok());
    parsed.flat_map(|(_, duplicates)| duplicates).collect()
}

/// Plain YAML, as `from_yaml` reads it: no templates, and none of Ansible's tags.
pub fn parse_value(text: &str, semantics: &Semantics) -> Result<Value, String> {
    let document = Composer::new(text, None, semantics).only_document().map_err(|error| error.to_string())?;
    Ok(document.map_or(Value::NULL, |node| node.to_value()))
}

/// Like [`parse_value`], for each document in the text.
pub fn parse_all(text: &str, semantics: &Semantics) -> Result<Vec<Value>, String> {
    let mut composer = Composer::new(text, None, semantics);
    let documents = std::iter::from_fn(|| composer.next_document().transpose());
    documents.map(|document| document.map(|node| node.to_value()).map_err(|error| error.to_string())).collect()
}

fn compose(authored: Authored, semantics: &Semantics) -> Result<(Node, Vec<DuplicateKey>), Error> {
    if let Some(mut walker) = Walker::new(authored, &semantics.limits) {
        return Ok((walker.document()?, walker.duplicates));
    }
    if let Some(offset) = authored.file.bad_byte {
        return Err(Error::BadCharacter { offset });
    }
    let mut composer = Composer::new(&authored.file.text, Some(authored), semantics);
    let empty = Node { span: Span::new(authored.file.id, 1, 1), kind: NodeKind::Scalar(Value::NULL) };
    Ok((composer.only_document()?.unwrap_or(empty), composer.duplicates))
}
