//! The kinds of inventory file, and how one is told from another.

mod builder;
mod constructed;
mod ini;
mod toml;
mod tree;

pub(super) use builder::Builder;
use tree::Dialect;

use crate::diagnostic::Diagnostic;
use crate::source::{SourceFile, Span};
use crate::yaml::{self, Node};

const EXPORT: &str = "save the output of `ansible-inventory --list` as a `.json` file, and give that with `-i`";

/// Tries the formats that the file's name allows, in Ansible's order.
pub(super) fn read(file: &SourceFile, builder: &mut Builder) -> Result<(), Diagnostic> {
    let is_program = ["#!", "\x7fELF"].iter().any(|start| file.text.starts_with(start));
    if is_program && builder.sources.is_executable(&file.path) {
        let message = format!("the inventory script {} is not run, so its hosts are missing", file.name);
        return Err(Diagnostic::not_simulated(Span::new(file.id, 1, 1), message).with_help(EXPORT));
    }
    let extension = file.path.extension().unwrap_or_default().to_string_lossy();
    match &*extension {
        "toml" => tree::read(&toml::parse(file)?, Dialect::Toml, builder),
        "" | "yml" | "yaml" | "json" => match read_yaml(file, builder) {
            Err(as_yaml) if as_yaml.rule == Diagnostic::LOAD_ERROR => ini::read(file, builder).map_err(|as_ini| {
                let is_about_ini =
                    as_ini.rule != Diagnostic::LOAD_ERROR || (extension.is_empty() && !looks_like_yaml(file));
                if is_about_ini { as_ini } else { as_yaml }
            }),
            result => result,
        },
        _ => ini::read(file, builder),
    }
}

pub(super) fn read_inline(content: &Node, builder: &mut Builder) -> Result<(), Diagnostic> {
    match content.as_scalar() {
        Some(text) => ini::read(&builder.sources.add("<inline inventory>", &text.shown_text()), builder),
        None => tree::read(content, Dialect::Yaml, builder),
    }
}

fn read_yaml(file: &SourceFile, builder: &mut Builder) -> Result<(), Diagnostic> {
    let root = yaml::parse(file, builder.sources, builder.semantics)?;
    if let Some(plugin) = root.get("plugin").filter(|plugin| plugin.as_str().is_some()) {
        if matches!(plugin.as_str(), Some("constructed" | "ansible.builtin.constructed")) {
            return constructed::read(&root, builder);
        }
        let message =
            format!("the inventory plugin {} is not run, so its hosts are missing", plugin.to_value().shown());
        return Err(Diagnostic::not_simulated(plugin.span, message).with_help(EXPORT));
    }
    let lists_children = root.get("all").and_then(|all| all.get("children")).and_then(Node::as_sequence).is_some();
    let is_listing = file.text.trim_start().starts_with('{') && (root.get("_meta").is_some() || lists_children);
    tree::read(&root, if is_listing { Dialect::Listing } else { Dialect::Yaml }, builder)
}

/// Decides which format's complaint to show when neither fits.
fn looks_like_yaml(file: &SourceFile) -> bool {
    let first = file.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| line.starts_with("---") || line.starts_with('{') || line.ends_with(':'))
}
