//! A dry-run simulator for Ansible playbooks. `docs/architecture.md` maps the layers.

pub mod cli;
pub mod definition;
pub mod diagnostic;
pub mod diff;
pub mod exec;
pub mod expect;
pub mod explain;
pub mod inventory;
pub mod load;
pub mod modules;
pub mod playbook;
pub mod python;
pub mod report;
pub mod rules;
pub mod scenario;
pub mod semantics;
pub mod source;
pub mod template;
pub mod trace;
pub mod value;
pub mod vars;
pub mod yaml;
