//! The kinds of inventory file, and how one is told from another.

mod builder;
mod constructed;
pub(super) mod enabled;
mod ini;
mod toml;
mod tree;

use std::path::Path;

pub(super) use builder::Builder;
use tree::Dialect;

use crate::diagnostic::Diagnostic;
use crate::semantics::inventory::COMMA_BREAKS_INI;
use crate::source::{SourceFile, Span};
use crate::yaml::{self, Node};

const EXPORT: &str = "save the output of `ansible-inventory --list` as a `.json` file, and give that with `-i`";

/// Tries the formats that the file's name allows, in Ansible's order.
pub(super) fn read(file: &SourceFile, builder: &mut Builder) -> Result<(), Diagnostic> {
    let is_program = ["#!", "\x7fELF"].iter().any(|start| file.text.starts_with(start));
    if is_program && builder.sources.is_executable(&file.path) && enabled::rank("script", builder.semantics).is_some() {
        let message = format!("the inventory script {} is not run, so its hosts are missing", file.name);
        return Err(Diagnostic::not_simulated(start(file), message).with_help(EXPORT));
    }
    let extension = file.path.extension().unwrap_or_default().to_string_lossy();
    match &*extension {
        "toml" => {
            enabled::require("toml", start(file), builder.semantics)?;
            tree::read(&toml::parse(file)?, Dialect::Toml, builder)
        }
        "" | "yml" | "yaml" | "json" => match read_yaml(file, builder) {
            Err(as_yaml) if as_yaml.rule == Diagnostic::LOAD_ERROR => read_ini(file, builder).map_err(|as_ini| {
                let is_about_ini =
                    as_ini.rule != Diagnostic::LOAD_ERROR || (extension.is_empty() && !looks_like_yaml(file));
                if is_about_ini { as_ini } else { as_yaml }
            }),
            result => result,
        },
        _ => read_ini(file, builder),
    }
}

pub(super) fn read_inline(content: &Node, builder: &mut Builder) -> Result<(), Diagnostic> {
    match content.as_scalar() {
        Some(text) => ini::read(&builder.sources.add("<inline inventory>", &text.shown_text()), builder),
        None => tree::read(content, Dialect::Yaml, builder),
    }
}

fn start(file: &SourceFile) -> Span {
    Span::new(file.id, 1, 1)
}

fn read_ini(file: &SourceFile, builder: &mut Builder) -> Result<(), Diagnostic> {
    enabled::require("ini", start(file), builder.semantics)?;
    let is_named_itself = builder.given.iter().any(|source| file.path == Path::new(source));
    if is_named_itself && file.name.contains(',') && builder.semantics.has(COMMA_BREAKS_INI) {
        let message =
            format!("Ansible {} cannot read an INI inventory whose path has a comma", builder.semantics.version);
        return Err(Diagnostic::load_error(start(file), message).with_help("rename it, or give its folder with `-i`"));
    }
    ini::read(file, builder)
}

fn read_yaml(file: &SourceFile, builder: &mut Builder) -> Result<(), Diagnostic> {
    let root = yaml::parse(file, builder.sources, builder.semantics)?;
    if let Some(plugin) = root.get("plugin").filter(|plugin| plugin.as_str().is_some()) {
        return read_plugin(&root, plugin, builder);
    }
    let lists_children = root.get("all").and_then(|all| all.get("children")).and_then(Node::as_sequence).is_some();
    let is_listing = file.text.trim_start().starts_with('{') && (root.get("_meta").is_some() || lists_children);
    if is_listing {
        return tree::read(&root, Dialect::Listing, builder);
    }
    if root.as_mapping().is_some() {
        enabled::require("yaml", start(file), builder.semantics)?;
    }
    tree::read(&root, Dialect::Yaml, builder)
}

/// A file of options for the plugin that it names.
fn read_plugin(options: &Node, plugin: &Node, builder: &mut Builder) -> Result<(), Diagnostic> {
    let name = plugin.as_str().unwrap_or_default();
    if enabled::rank(name.rsplit('.').next().unwrap_or(name), builder.semantics).is_none() {
        enabled::require("auto", plugin.span, builder.semantics)?;
    }
    if matches!(name, "constructed" | "ansible.builtin.constructed") {
        return constructed::read(options, builder);
    }
    let message = format!("the inventory plugin {} is not run, so its hosts are missing", plugin.to_value().shown());
    Err(Diagnostic::not_simulated(plugin.span, message).with_help(EXPORT))
}

/// Decides which format's complaint to show when neither fits.
fn looks_like_yaml(file: &SourceFile) -> bool {
    let first = file.text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| line.starts_with("---") || line.starts_with('{') || line.ends_with(':'))
}
