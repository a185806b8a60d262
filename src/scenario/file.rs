//! The scenario file.

use std::path::PathBuf;

use super::checks::no_such_cell;
use super::fields::{Fields, Result, fault, guarded_text, text};
use super::matrix::Matrix;
use super::{Checks, Stubs};
use crate::definition::Definitions;
use crate::semantics::Version;
use crate::source::SourceFile;
use crate::value::Value;
use crate::yaml::Node;

const FORMAT_VERSION: u32 = 1;

pub const KEYS: &[&str] = &[
    "version",
    "root",
    "ansible",
    "playbook",
    "role",
    "inventory",
    "extra_vars",
    "tags",
    "skip_tags",
    "limit",
    "check",
    "vault_password_file",
    "complete",
    "machine",
    "facts",
    "results",
    "environment",
    "lookups",
    "log",
    "matrix",
    "expect",
    "snapshot",
    "must_fail",
];

/// What one `-e` gives.
#[derive(Clone, Debug)]
pub enum ExtraVars {
    /// `a=1 b=2`, `@file`, JSON or YAML.
    Text(Value),
    Given(Definitions),
}

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    /// Relative to the scenario's folder, as `inventory` and `vault_password_file` are.
    pub root: Option<PathBuf>,
    pub ansible: Option<Version>,
    /// Relative to the root, as `@file` in `extra_vars` is.
    pub playbooks: Vec<String>,
    /// In place of a playbook: an entry, or a list of entries, as under a play's `roles`.
    pub role: Option<Node>,
    pub inventory: Vec<String>,
    /// In place of `inventory`: the groups of a YAML inventory, or the lines of an INI one.
    pub inline_inventory: Option<Node>,
    pub extra_vars: Vec<ExtraVars>,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub limit: Vec<String>,
    pub check: bool,
    pub vault_password_file: Option<PathBuf>,
    /// Relative to the scenario's folder.
    pub log: Option<String>,
    /// The entries of `facts` that name a profile, or a path from the scenario's folder, each after its pattern.
    pub named_facts: Vec<(String, String)>,
    pub stubs: Stubs,
    pub checks: Checks,
    /// The name of each cell of the matrix. Without a matrix, one empty name.
    pub cells: Vec<String>,
}

impl Scenario {
    /// `document` is what `file` parses to. Of a matrix, the first cell that fits `cell` is read.
    pub fn read(file: &SourceFile, document: &Node, cell: Option<&str>) -> Result<Self> {
        // Before the keys, which a newer format may add to.
        if let Some(version) = document.get("version")
            && version.to_value().as_int() != Some(FORMAT_VERSION.into())
        {
            return Err(fault(version.span, format!("this playsim reads scenarios of version {FORMAT_VERSION} only")));
        }
        let matrix = Matrix::read(file, document, Fields::new(document, "a scenario", KEYS)?)?;
        let (pattern, cells) = (cell.unwrap_or("*"), matrix.names());
        let cell = matrix.cell(pattern).ok_or_else(|| no_such_cell(pattern, &cells, document.span))?;
        let fields = Fields::new(&cell.document, "a scenario", KEYS)?;
        if let Some(role) = fields.node("role").filter(|_| fields.node("playbook").is_some()) {
            return Err(fault(role.span, "a scenario takes `playbook` or `role`, not both"));
        }
        let is_inline = |node: &&Node| node.as_mapping().is_some() || node.as_str().is_some_and(|it| it.contains('\n'));
        let inline_inventory = fields.node("inventory").filter(is_inline).cloned();
        let named =
            |(pattern, facts): &(Node, Node)| facts.as_str().map(|name| Ok((text(pattern, "facts")?, name.into())));
        Ok(Self {
            root: fields.get("root")?,
            ansible: fields.node("ansible").map(|node| ansible_version(file, node)).transpose()?,
            playbooks: fields.texts("playbook")?,
            role: fields.node("role").cloned(),
            inventory: if inline_inventory.is_some() { Vec::new() } else { fields.texts("inventory")? },
            inline_inventory,
            extra_vars: fields.nodes("extra_vars").iter().map(ExtraVars::read).collect::<Result<_>>()?,
            tags: fields.texts("tags")?,
            skip_tags: fields.texts("skip_tags")?,
            limit: fields.texts("limit")?,
            check: fields.get("check")?.unwrap_or_default(),
            log: fields.text("log")?,
            vault_password_file: fields.get("vault_password_file")?,
            named_facts: fields.entries("facts")?.iter().filter_map(named).collect::<Result<_>>()?,
            stubs: Stubs::read(fields)?,
            checks: Checks::read(fields, &cell.name, &cells)?,
            cells,
        })
    }
}

impl ExtraVars {
    fn read(node: &Node) -> Result<Self> {
        if let Some(given) = node.to_definitions() {
            return Ok(Self::Given(given));
        }
        let text = guarded_text(node, "extra_vars")?;
        let Some(locked) = text.as_unknown() else { return Ok(Self::Text(text)) };
        let anything = locked.vague_or_undefined();
        Ok(Self::Given(Definitions { opaque: Some(anything.into()), ..Definitions::default() }))
    }
}

/// An unquoted 2.20 is the number 2.2, so it is taken as it is written.
pub(super) fn ansible_version(file: &SourceFile, node: &Node) -> Result<Version> {
    let written = node.as_str().map(String::from).unwrap_or_else(|| {
        let line = file.text.lines().nth(node.span.line.saturating_sub(1) as usize).unwrap_or_default();
        let from_node = line.chars().skip(node.span.column.saturating_sub(1) as usize);
        from_node.take_while(|&letter| letter.is_ascii_digit() || letter == '.').collect()
    });
    written.parse().map_err(|message: String| fault(node.span, message))
}
