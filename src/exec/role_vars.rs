//! The layers that roles contribute to a scope.

use std::sync::Arc;

use crate::definition::{Definitions, Layer, Level};
use crate::playbook::{Block, RoleUse, Use};
use crate::semantics::Semantics;
use crate::semantics::running::{PRIVATE_ROLE_ENTRY_VARS, ROLE_ENTRY_VARS_ARE_INHERITED};
use crate::source::Span;
use crate::trace::Frame;
use crate::value::{CauseKind, Unknown, Value};

pub fn full_name(role: &RoleUse) -> Value {
    let name = &role.role.name;
    role.role.collection.as_ref().map_or_else(|| name.into(), |collection| format!("{collection}.{name}").into())
}

fn add<'a>(layers: &mut Vec<Layer>, level: Level, all: impl IntoIterator<Item = &'a Arc<Definitions>>) {
    layers.extend(all.into_iter().map(|definitions| Layer { level, definitions: definitions.clone() }));
}

/// What a role and its dependencies show to the whole play.
pub fn exported(block: &Block, given: &[Arc<Definitions>], semantics: &Semantics, layers: &mut Vec<Layer>) {
    let Some(RoleUse { role, .. }) = block.role_use() else { return };
    role.dependencies.iter().for_each(|dependency| exported(dependency, &[], semantics, layers));
    add(layers, Level::RoleDefaults, &role.defaults);
    add(
        layers,
        Level::RoleVars,
        block.keywords.vars.iter().chain(given).filter(|_| !semantics.has(PRIVATE_ROLE_ENTRY_VARS)),
    );
    add(layers, Level::RoleVars, &role.vars);
}

/// What a task inside a role gets from it, from its dependencies, and from the roles that lead to it.
pub fn own(frame: &Frame, semantics: &Semantics, layers: &mut Vec<Layer>) {
    let Some((innermost, outer)) = frame.roles.split_last() else { return };
    let Some(current) = innermost.role_use() else { return };
    let is_private = semantics.has(PRIVATE_ROLE_ENTRY_VARS);
    for (block, role) in outer.iter().filter_map(|block| Some((block, block.role_use()?))) {
        add(
            layers,
            Level::RoleVars,
            block.keywords.vars.iter().filter(|_| semantics.has(ROLE_ENTRY_VARS_ARE_INHERITED)),
        );
        add(layers, Level::RoleVars, &role.role.vars);
    }
    current.role.dependencies.iter().for_each(|dependency| exported(dependency, &[], semantics, layers));
    add(layers, Level::RoleDefaults, frame.role_uses().flat_map(|role| &role.role.defaults));
    add(layers, Level::RoleVars, innermost.keywords.vars.iter().filter(|_| !is_private));
    add(layers, Level::RoleVars, &current.role.vars);
    add(layers, Level::RoleVars, innermost.keywords.vars.iter().filter(|_| is_private));
    add(layers, Level::RoleParams, frame.role_uses().map(|role| &role.params));
    add(layers, Level::Magic, [&Arc::new(magic(frame, current))]);
}

fn magic(frame: &Frame, current: &RoleUse) -> Definitions {
    let mut magic = Definitions::default();
    let mut set = |name, value: Value| magic.insert(name, value, Span::default());
    set("role_name", (&current.role.name).into());
    set("role_path", current.role.path.as_path().into());
    set("role_uuid", Unknown::new(CauseKind::Runtime, "role_uuid").into());
    set("ansible_role_name", full_name(current));
    set("ansible_collection_name", current.role.collection.clone().into());
    // Only a role that includes or imports another counts as its parent.
    let uses: Vec<&RoleUse> = frame.role_uses().collect();
    let is_included = |role: &RoleUse| matches!(role.how, Use::Included | Use::Imported);
    let parents: Vec<&RoleUse> =
        uses.windows(2).rev().filter(|pair| is_included(pair[1])).map(|pair| pair[0]).collect();
    if !parents.is_empty() {
        set("ansible_parent_role_names", Value::list(parents.iter().map(|role| full_name(role))));
        set("ansible_parent_role_paths", Value::list(parents.iter().map(|role| role.role.path.as_path())));
    }
    magic
}
