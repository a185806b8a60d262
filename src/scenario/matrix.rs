//! A matrix: one scenario file that stands for a run with each combination of some inputs.

use itertools::Itertools;

use super::fields::{Fields, Result, fault};
use super::file::ansible_version;
use super::matches;
use crate::source::SourceFile;
use crate::yaml::{Node, NodeKind};

pub(super) const AXES: &[&str] =
    &["playbook", "role", "inventory", "facts", "extra_vars", "ansible", "tags", "skip_tags", "limit", "check"];

const MOST_CELLS: usize = 4096;
const LONGEST_LABEL: usize = 40;

/// One value of one axis.
struct Choice<'a> {
    key: &'a Node,
    label: String,
    value: &'a Node,
}

/// One combination. A scenario without a matrix has a single cell, whose name is empty.
pub(super) struct Cell {
    /// The labels of its choices, with commas between them.
    pub name: String,
    /// The scenario's keys, with the cell's choices in place.
    pub document: Node,
}

pub(super) struct Matrix<'a> {
    document: &'a Node,
    axes: Vec<Vec<Choice<'a>>>,
}

/// Whether a pattern fits the whole name of a cell, or the label of one of its choices.
pub fn fits_cell(pattern: &str, name: &str) -> bool {
    matches(pattern, name) || name.split(',').any(|label| matches(pattern, label))
}

impl<'a> Matrix<'a> {
    pub fn read(file: &SourceFile, document: &'a Node, scenario: Fields<'a>) -> Result<Self> {
        let Some(node) = scenario.node("matrix") else { return Ok(Self { document, axes: Vec::new() }) };
        Fields::new(node, "a matrix", AXES)?;
        let axes: Vec<_> =
            scenario.entries("matrix")?.iter().map(|(key, values)| axis(file, key, values)).try_collect()?;
        if axes.iter().fold(1, |cells, axis| axis.len().saturating_mul(cells)) > MOST_CELLS {
            return Err(fault(node.span, format!("a matrix can have at most {MOST_CELLS} cells")));
        }
        Ok(Self { document, axes })
    }

    fn combinations(&self) -> impl Iterator<Item = (String, Vec<&Choice<'a>>)> {
        let named = |choices: Vec<&'_ Choice<'a>>| choices.iter().map(|choice| &choice.label).join(",");
        self.axes.iter().multi_cartesian_product().map(move |choices| (named(choices.clone()), choices))
    }

    pub fn names(&self) -> Vec<String> {
        self.combinations().map(|(name, _)| name).collect()
    }

    /// The cell of this name, or else the first that it fits.
    pub fn cell(&self, pattern: &str) -> Option<Cell> {
        let exact = self.combinations().find(|(name, _)| name == pattern);
        let (name, choices) = exact.or_else(|| self.combinations().find(|(name, _)| fits_cell(pattern, name)))?;
        let mut entries = self.document.as_mapping()?.to_vec();
        for choice in choices {
            let own = entries.iter().position(|(key, _)| key.as_str() == choice.key.as_str());
            let own = own.map(|index| entries.remove(index).1).filter(|own| !own.is_null());
            entries.push((choice.key.clone(), choice.over(own)));
        }
        Some(Cell { name, document: Node { span: self.document.span, kind: NodeKind::Mapping(entries) } })
    }
}

impl Choice<'_> {
    /// Variables and facts add to the scenario's own, and any other choice replaces it.
    fn over(&self, own: Option<Node>) -> Node {
        let at_value = |kind| Node { span: self.value.span, kind };
        match self.key.as_str() {
            Some("extra_vars") => {
                let items = |node: &Node| node.as_sequence().map_or_else(|| vec![node.clone()], Vec::from);
                at_value(NodeKind::Sequence(own.iter().chain([self.value]).flat_map(items).collect()))
            }
            Some("facts") => {
                let for_all = |node: &Node| vec![(at_value(NodeKind::Scalar("all".into())), node.clone())];
                let entries = |node: &Node| node.as_mapping().map_or_else(|| for_all(node), Vec::from);
                at_value(NodeKind::Mapping(own.iter().chain([self.value]).flat_map(entries).collect()))
            }
            _ => self.value.clone(),
        }
    }
}

/// A list of values, or a mapping from labels to values.
fn axis<'a>(file: &SourceFile, key: &'a Node, values: &'a Node) -> Result<Vec<Choice<'a>>> {
    let name = key.as_str().unwrap_or_default();
    let choice = |label: String, value| Choice { key, label: as_file_name(&label), value };
    let choices: Vec<_> = match &values.kind {
        NodeKind::Mapping(entries) => {
            entries.iter().map(|(label, value)| choice(label.to_value().shown_text(), value)).collect()
        }
        NodeKind::Sequence(items) if name == "ansible" => {
            items.iter().map(|item| ansible_version(file, item).map(|it| choice(it.to_string(), item))).try_collect()?
        }
        NodeKind::Sequence(items) => {
            let label = |index: usize, item| label(name, item).unwrap_or_else(|| format!("{name}-{}", index + 1));
            items.iter().enumerate().map(|(index, item)| choice(label(index, item), item)).collect()
        }
        NodeKind::Scalar(_) => Vec::new(),
    };
    if choices.is_empty() {
        return Err(fault(
            values.span,
            format!("`{name}` in a matrix must be a list of values, or map labels to them"),
        ));
    }
    // Labels name snapshots, and some file systems ignore case.
    match choices.iter().duplicates_by(|choice| choice.label.to_lowercase()).next() {
        Some(twin) => Err(Box::new(
            fault(twin.value.span, format!("two values of `{name}` have the label `{}`", twin.label))
                .with_help("label them yourself: write the axis as a mapping from labels to values"),
        )),
        None => Ok(choices),
    }
}

/// A label from the value itself, if it is short and flat.
fn label(axis: &str, value: &Node) -> Option<String> {
    let text = |node: &Node| {
        node.as_scalar().map(|value| value.as_str().map_or_else(|| value.shown(), |_| value.shown_text()))
    };
    let label = match &value.kind {
        NodeKind::Scalar(scalar) if scalar.as_str().is_none() => format!("{axis}={}", scalar.shown()),
        NodeKind::Scalar(scalar) => scalar.shown_text(),
        NodeKind::Sequence(items) => items.iter().map(text).collect::<Option<Vec<_>>>()?.join("+"),
        NodeKind::Mapping(entries) => {
            let pairs = entries.iter().map(|(name, value)| Some(format!("{}={}", text(name)?, text(value)?)));
            pairs.collect::<Option<Vec<_>>>()?.join("+")
        }
    };
    (1..=LONGEST_LABEL).contains(&label.len()).then_some(label)
}

fn as_file_name(label: &str) -> String {
    label.replace(|letter: char| !letter.is_alphanumeric() && !"._=+-".contains(letter), "_")
}
