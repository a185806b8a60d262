//! Which kinds of source `enable_plugins` lets Ansible read.

use crate::diagnostic::Diagnostic;
use crate::semantics::Semantics;
use crate::source::Span;

const BY_DEFAULT: [&str; 6] = ["host_list", "script", "auto", "yaml", "ini", "toml"];
const ALSO_KNOWN: [&str; 2] = ["advanced_host_list", "constructed"];

/// Where a plugin stands among those that Ansible tries, if it is enabled.
pub fn rank(plugin: &str, semantics: &Semantics) -> Option<usize> {
    match &semantics.config.inventory_plugins {
        Some(enabled) => enabled.iter().position(|name| name == plugin),
        None => BY_DEFAULT.iter().position(|name| *name == plugin),
    }
}

/// Refuses a source that needs a plugin which is not enabled. A plugin that playsim lacks might read it instead.
pub fn require(plugin: &str, span: Span, semantics: &Semantics) -> Result<(), Diagnostic> {
    if rank(plugin, semantics).is_some() {
        return Ok(());
    }
    let message = format!("`enable_plugins` leaves out `{plugin}`, which this inventory needs");
    let mut enabled = semantics.config.inventory_plugins.iter().flatten().map(String::as_str);
    let problem = match enabled.find(|name| !BY_DEFAULT.contains(name) && !ALSO_KNOWN.contains(name)) {
        Some(other) => {
            Diagnostic::not_simulated(span, format!("{message}; its hosts are missing unless `{other}` reads it"))
        }
        None => Diagnostic::load_error(span, message),
    };
    Err(problem.with_help(format!("add `{plugin}` to `enable_plugins` under `[inventory]` in ansible.cfg")))
}
