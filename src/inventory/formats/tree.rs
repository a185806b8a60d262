//! The formats that map each group's name to its `hosts`, `vars` and `children`.

use super::Builder;
use crate::definition::Definitions;
use crate::diagnostic::{Diagnostic, Severity, near_miss};
use crate::inventory::GroupId;
use crate::yaml::{Node, NodeKind};

const SECTIONS: [&str; 3] = ["hosts", "vars", "children"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Yaml,
    /// Children are a list of names.
    Toml,
    /// What `ansible-inventory --list` prints: hosts are a list too, with their variables under `_meta`.
    Listing,
}

pub(super) fn read(root: &Node, dialect: Dialect, builder: &mut Builder) -> Result<(), Diagnostic> {
    let groups = root.as_mapping().filter(|groups| !groups.is_empty()).ok_or_else(|| {
        Diagnostic::load_error(root.span, "an inventory must map the names of groups to their contents")
            .with_help("start with a group such as `all:`, and put `hosts:` under it")
    })?;
    let mut reader = Reader { dialect, builder };
    for (name, body) in groups {
        if dialect != Dialect::Listing || name.as_str() != Some("_meta") {
            reader.group(name, Some(body))?;
        }
    }
    let hostvars = root.get("_meta").and_then(|meta| meta.get("hostvars")).filter(|_| dialect == Dialect::Listing);
    for (name, vars) in hostvars.and_then(Node::as_mapping).unwrap_or_default() {
        if let Some(&host) = builder.inventory.host_ids.get(name_of(name)?) {
            builder.set_host_variables(host, &host_variables(Some(vars))?);
        }
    }
    Ok(())
}

struct Reader<'a, 'engine> {
    dialect: Dialect,
    builder: &'a mut Builder<'engine>,
}

impl Reader<'_, '_> {
    /// `None` for a group that Ansible passes over.
    fn group(&mut self, name: &Node, body: Option<&Node>) -> Result<Option<GroupId>, Diagnostic> {
        let body = body.filter(|body| !body.is_null());
        let listed_hosts = body.filter(|body| self.dialect == Dialect::Listing && body.as_sequence().is_some());
        if listed_hosts.is_none() && body.is_some_and(|body| body.as_mapping().is_none()) {
            self.warn(
                name,
                "Ansible skips this group, because it is not a mapping",
                "put its hosts under `hosts:`".into(),
            );
            return Ok(None);
        }
        let group = self.builder.add_group(name_of(name)?, name.span);
        if let Some(hosts) = listed_hosts {
            self.hosts(group, self.members("hosts", hosts)?)?;
        }
        let sections = body.and_then(Node::as_mapping).unwrap_or_default();
        // Ansible checks the shape of every section before it reads the first.
        let members = sections.iter().map(|(key, content)| match key.as_str() {
            Some(section) if SECTIONS.contains(&section) => self.members(section, content),
            _ => Ok(Vec::new()),
        });
        for ((key, _), members) in sections.iter().zip(members.collect::<Result<Vec<_>, _>>()?) {
            match key.as_str() {
                Some("hosts") => self.hosts(group, members)?,
                Some("children") => self.children(group, members)?,
                Some("vars") => self.builder.set_group_variables(group, &definitions(members)),
                other => {
                    let help = match other.and_then(|other| near_miss(other, SECTIONS)) {
                        Some(meant) => format!("did you mean `{meant}`?"),
                        None => "move it under `hosts:`, `vars:` or `children:`".into(),
                    };
                    self.warn(key, "Ansible skips this key: a group has only `hosts`, `vars` and `children`", help);
                }
            }
        }
        Ok(Some(group))
    }

    /// The names in a section, each with what is written under it.
    fn members<'node>(&self, section: &str, content: &'node Node) -> Result<Vec<Member<'node>>, Diagnostic> {
        let is_list =
            matches!((self.dialect, section), (Dialect::Toml, "children") | (Dialect::Listing, "children" | "hosts"));
        match &content.kind {
            NodeKind::Sequence(names) if is_list => Ok(names.iter().map(|name| (name, None)).collect()),
            NodeKind::Mapping(entries) if !is_list => {
                Ok(entries.iter().map(|(name, body)| (name, Some(body))).collect())
            }
            _ if content.is_null() => Ok(Vec::new()),
            _ if content.as_str().is_some() && self.dialect == Dialect::Yaml => Ok(vec![(content, None)]),
            _ if is_list => Err(Diagnostic::load_error(content.span, format!("`{section}` must be a list of names"))),
            _ => Err(Diagnostic::load_error(content.span, format!("`{section}` must be a mapping"))
                .with_help("write each entry as `name:`, with no dash before it")),
        }
    }

    fn hosts(&mut self, group: GroupId, members: Vec<Member>) -> Result<(), Diagnostic> {
        members.into_iter().try_for_each(|(name, vars)| match self.dialect {
            Dialect::Listing => self.builder.add_host(name_of(name)?, None, group, name.span).map(drop),
            _ => self.builder.add_hosts(name_of(name)?, &host_variables(vars)?, group, name.span),
        })
    }

    fn children(&mut self, parent: GroupId, members: Vec<Member>) -> Result<(), Diagnostic> {
        for (name, body) in members {
            let child = self.group(name, body)?.or_else(|| self.builder.inventory.find_group(name.as_str()?));
            let child = child.ok_or_else(|| Diagnostic::load_error(name.span, "this child is not a group"))?;
            self.builder.add_child(parent, child, name.span)?;
        }
        Ok(())
    }

    fn warn(&mut self, node: &Node, message: &str, help: String) {
        let warning = Diagnostic::new(Diagnostic::LOAD_ERROR, Severity::Warning, node.span, message);
        self.builder.diagnostics.push(warning.with_help(help));
    }
}

type Member<'node> = (&'node Node, Option<&'node Node>);

fn name_of(node: &Node) -> Result<&str, Diagnostic> {
    node.as_str().filter(|name| !name.is_empty()).ok_or_else(|| {
        Diagnostic::load_error(node.span, "the name of a host or group must be text").with_help("put it in quotes")
    })
}

fn definitions(members: Vec<Member>) -> Definitions {
    let mut definitions = Definitions::default();
    for (name, value) in members {
        definitions.insert(&name.to_value().text(), value.map(Node::to_value).into(), name.span);
    }
    definitions
}

fn host_variables(node: Option<&Node>) -> Result<Definitions, Diagnostic> {
    let Some(node) = node else { return Ok(Definitions::default()) };
    node.to_definitions().or_else(|| node.to_value().truth().is_false().then(Definitions::default)).ok_or_else(|| {
        Diagnostic::load_error(node.span, "a host's variables must be a mapping")
            .with_help("write each as `name: value`")
    })
}
