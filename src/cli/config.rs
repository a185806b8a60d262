//! Finds `ansible.cfg` where Ansible looks for it.

use std::fs;
use std::path::{Path, PathBuf};

use super::failure::Result;
use super::invocation::Invocation;
use super::project_files;
use crate::diagnostic::Diagnostic;
use crate::semantics::Config;
use crate::source::{Presence, Sources, Span};

const NAME: &str = "ansible.cfg";

/// The settings in force, with the flags that stand for some of them, and why Ansible refuses the file, if it does.
pub fn read(invocation: &Invocation, sources: &Sources) -> Result<(Config, Option<Diagnostic>)> {
    let (file, text) = find(invocation, sources)?.unzip();
    let variable = |name: &str| invocation.environment.variables.get(name).cloned();
    let read = Config::read(&text.unwrap_or_default(), file.as_deref(), &invocation.root, &variable);
    let refusal = read.as_ref().err().map(|message| Diagnostic::load_error(Span::default(), message));
    let mut config = read.unwrap_or_default();

    let flags = &invocation.flags;
    let modules = flags.ansible.module_path.iter().flat_map(|folders| folders.split(':'));
    let modules: Vec<PathBuf> = modules.map(|folder| invocation.locate(folder)).collect();
    modules.iter().chain(&named_by_variables(invocation)).for_each(|path| sources.allow(path));
    config.library.splice(..0, modules);
    config.forks = flags.ansible.forks.or(config.forks);
    config.transport = flags.connection.connection.clone().or(config.transport);
    config.remote_user = flags.connection.user.clone().or(config.remote_user);
    Ok((config, refusal))
}

/// Only the project's own file is read through the fence, so that a playbook cannot read the user's.
fn find(invocation: &Invocation, sources: &Sources) -> Result<Option<(PathBuf, String)>> {
    let own = |path: PathBuf| fs::read(&path).ok().map(|bytes| (path, String::from_utf8_lossy(&bytes).into_owned()));
    let in_project = |path: PathBuf| Ok(Some((path.clone(), project_files::read(&path, sources)?.text.to_string())));
    let named = invocation.environment.get("ANSIBLE_CONFIG").map(|path| invocation.locate(path));
    if let Some(path) =
        named.map(|path| if path.is_dir() { path.join(NAME) } else { path }).filter(|path| path.is_file())
    {
        return if sources.probe(&path) == Presence::Outside { Ok(own(path)) } else { in_project(path) };
    }
    if matches!(sources.probe(&invocation.root.join(NAME)), Presence::File | Presence::Outside) {
        return in_project(invocation.root.join(NAME));
    }
    // Without a home, as in tests, the machine's settings do not apply.
    let home = invocation.environment.get("HOME").map(Path::new);
    Ok(home.and_then(|home| own(home.join(".ansible.cfg")).or_else(|| own(Path::new("/etc/ansible").join(NAME)))))
}

/// The search paths that `ANSIBLE_*` variables give, which a playbook may read.
fn named_by_variables(invocation: &Invocation) -> Vec<PathBuf> {
    let paths = |wanted: fn(&str) -> bool| -> Vec<PathBuf> {
        let variable = |name: &str| invocation.environment.variables.get(name).filter(|_| wanted(name)).cloned();
        let config = Config::read("", None, &invocation.root, &variable).unwrap_or_default();
        let plugins = [config.filter_plugins, config.test_plugins, config.lookup_plugins, config.action_plugins];
        [config.roles_path, config.collections_path, config.library].into_iter().chain(plugins).flatten().collect()
    };
    let defaults = paths(|name| name == "HOME");
    paths(|_| true).into_iter().filter(|path| !defaults.contains(path)).collect()
}
