//! Ansible's lookups. Each takes a list of terms and gives a list; none starts a process or leaves the project.

mod combining;
mod controller;
mod files;
mod first_found;
mod lists;
mod options;
mod search;
mod sequence;
mod tables;
mod variables;

pub use files::made_earlier;
pub(super) use files::matching;
pub use files::wildcard;
pub use first_found::{folder_of, loop_arguments};
pub use search::{Found, find_file};

use super::Input::{Known, Raw, Shallow};
use super::{Context, Function, operators};
use crate::value::{Kind, Result, Value};

/// The lookup of this name, which comes without `ansible.builtin.`.
pub fn find(name: &str) -> Option<Function> {
    Some(match name.strip_prefix("community.general.").unwrap_or(name) {
        "cartesian" => Function::new(Shallow, Kind::List, combining::cartesian),
        "config" => Function::new(Known, Kind::List, variables::config),
        "csvfile" => Function::new(Known, Kind::List, tables::csvfile),
        "dependent" => Function::new(Known, Kind::List, combining::dependent),
        "dict" => Function::new(Shallow, Kind::List, lists::dict),
        "env" => Function::new(Raw, Kind::List, controller::env),
        "file" => Function::new(Known, Kind::List, files::file),
        "fileglob" => Function::new(Known, Kind::List, files::fileglob),
        "filetree" => Function::new(Known, Kind::List, files::filetree),
        "first_found" => Function::new(Raw, Kind::List, first_found::first_found),
        "flattened" => Function::new(Shallow, Kind::List, lists::flattened),
        "indexed_items" => Function::new(Shallow, Kind::List, lists::indexed_items),
        "ini" => Function::new(Known, Kind::List, tables::ini),
        "inventory_hostnames" => Function::new(Known, Kind::List, variables::inventory_hostnames),
        "items" => Function::new(Shallow, Kind::List, lists::items),
        "lines" => Function::new(Shallow, Kind::List, controller::lines),
        "list" => Function::new(Shallow, Kind::List, lists::list),
        "nested" => Function::new(Shallow, Kind::List, combining::nested),
        "password" => Function::new(Shallow, Kind::List, controller::password),
        "pipe" => Function::new(Shallow, Kind::List, controller::pipe),
        "random_choice" => Function::new(Shallow, Kind::List, lists::random_choice),
        "sequence" => Function::new(Known, Kind::List, sequence::sequence),
        "subelements" => Function::new(Shallow, Kind::List, combining::subelements),
        "template" => Function::new(Shallow, Kind::List, files::template),
        "together" => Function::new(Shallow, Kind::List, combining::together),
        "unvault" => Function::new(Known, Kind::List, files::unvault),
        "url" => Function::new(Shallow, Kind::List, controller::url),
        "varnames" => Function::new(Known, Kind::List, variables::varnames),
        "vars" => Function::new(Raw, Kind::List, variables::vars),
        _ => return None,
    })
}

/// Whether the lookup asks for the scenario's stubs itself. For any other, a stub is simply the result.
pub fn reads_stubs(name: &str) -> bool {
    matches!(name, "env" | "lines" | "url" | "password")
}

/// Runs a lookup term by term, and puts the results together.
fn each_term(context: &dyn Context, terms: &Value, mut run: impl FnMut(&Value) -> Result<Value>) -> Result<Value> {
    let lists = operators::iterate(context, terms)?;
    let lists = lists.iter().map(|term| run(operators::defined(term)?)).collect::<Result<Vec<_>>>()?;
    if lists.iter().any(|list| list.as_unknown().is_some()) {
        return Ok(lists::unknown_list("terms", &lists));
    }
    Ok(lists::spliced(&lists).into())
}
