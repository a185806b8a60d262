//! A file in `group_vars` or `host_vars` that no host gets, although one was evidently meant to.

use arcstr::ArcStr;

use super::evidence::Evidence;
use super::evidence::names::{nearly_identical, related};
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::inventory::{HostId, Inventory, Owner, VarsEntry};
use crate::source::Span;
use crate::value::Name;
use crate::yaml;

pub const ID: &str = "unmatched-vars-file";

/// A group or a host.
struct Target {
    name: ArcStr,
    owner: Owner,
    origin: Span,
    hosts: Vec<HostId>,
}

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let (inventory, entries) = (&evidence.trace.inventory, evidence.trace.store.folders.entries());
    for entry in entries.iter().filter(|_| !inventory.is_partial()) {
        let fault = match find(inventory, entry.owner, &entry.name) {
            Some(target) => hidden(evidence, entry).map(|reason| (target, reason)),
            None => misnamed(evidence, entry, &entries),
        };
        let Some((target, (reason, help))) = fault.filter(|(target, _)| !target.hosts.is_empty()) else { continue };
        let variables = variables(evidence, entry);
        let Some(first) = variables.first().filter(|first| !findings.points_to(first.1)) else { continue };
        let message = format!("no host gets the variables in {}: {reason}", evidence.sources().relative(&entry.path));
        let warning = Diagnostic::new(ID, Severity::Warning, first.1, message)
            .with_related(target.origin, format!("`{}` is declared here", target.name))
            .with_help(help);
        let is_read = |name: &Name| evidence.trace.read.keys().any(|(read, _)| read == name);
        let missed = variables[1..].iter().filter(|(name, _)| is_read(name)).take(2);
        let missed = missed
            .map(|(name, span)| Related { span: *span, message: format!("the run reads `{name}`, but not from here") });
        findings.of(&entry.path, || warning).on(target.hosts).noting(missed);
    }
}

fn find(inventory: &Inventory, owner: Owner, name: &str) -> Option<Target> {
    Some(match owner {
        Owner::Group => {
            let id = inventory.find_group(name)?;
            Target {
                name: name.into(),
                owner,
                origin: inventory.group(id).origin,
                hosts: inventory.members(id).to_vec(),
            }
        }
        Owner::Host => {
            let id = inventory.find_host(name)?;
            Target { name: name.into(), owner, origin: inventory.host(id).origin, hosts: vec![id] }
        }
    })
}

/// Of `web/`, `web.yml` and `web.yaml`, Ansible reads only the first.
fn hidden(evidence: &Evidence, entry: &VarsEntry) -> Option<(String, String)> {
    let read = yaml::vars_files(entry.path.parent()?, &entry.name, evidence.sources());
    let first = read.first().filter(|first| !first.starts_with(&entry.path))?;
    let reason = format!("Ansible reads {} instead", evidence.sources().relative(first));
    Some((reason, format!("move them into one folder named `{}`", entry.name)))
}

fn misnamed(evidence: &Evidence, entry: &VarsEntry, entries: &[VarsEntry]) -> Option<(Target, (String, String))> {
    let inventory = &evidence.trace.inventory;
    let (noun, other, names): (_, _, Vec<_>) = match entry.owner {
        Owner::Group => ("group", Owner::Host, inventory.public_groups().map(|id| &inventory.group(id).name).collect()),
        Owner::Host => ("host", Owner::Group, inventory.hosts().map(|id| &inventory.host(id).name).collect()),
    };
    let has_own =
        |name: &str| entries.iter().any(|known| known.name == name && known.path.parent() == entry.path.parent());
    let is_copy =
        [".bak", ".orig", ".old", ".sample", ".example", ".dist", ".md"].iter().any(|it| entry.name.ends_with(it));
    let is_akin = |name: &str| match entry.owner {
        Owner::Group => related(&entry.name, name) && !evidence.texts.mentions(&entry.name).any(|it| !it.is_prose()),
        Owner::Host => entry.name.split('.').next() == name.split('.').next() && name.starts_with(char::is_alphabetic),
    };
    let near = names.iter().find(|name| nearly_identical(&entry.name, name));
    let near = near.or_else(|| names.iter().find(|name| is_akin(name) && !has_own(name)));
    let target = find(inventory, other, &entry.name).or_else(|| find(inventory, entry.owner, near?))?;
    let folder = if target.owner == Owner::Group { "group_vars" } else { "host_vars" };
    let help = format!("name it `{folder}/{}.yml`", target.name);
    let is_fault = !is_copy && (target.owner == other || !evidence.texts.declares_group(&entry.name));
    is_fault.then(|| (target, (format!("there is no {noun} `{}`", entry.name), help)))
}

fn variables(evidence: &Evidence, entry: &VarsEntry) -> Vec<(Name, Span)> {
    let (folder, name) = (entry.path.parent().unwrap_or(&entry.path), entry.path.file_name().unwrap_or_default());
    let files = yaml::vars_files(folder, &name.to_string_lossy(), evidence.sources());
    let files = files.iter().filter_map(|path| yaml::load_vars(path, evidence.sources(), evidence.semantics()).ok());
    files.flat_map(|file| file.names.iter().map(|(name, it)| (*name, it.origin)).collect::<Vec<_>>()).collect()
}
