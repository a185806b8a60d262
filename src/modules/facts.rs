//! Gathering facts, and the facts that other modules may set.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::stubs::marked_unknowns;
use super::{Answer, Call, Effect, Failure, FailureKind, Returned};
use crate::value::{CauseKind, Entries, Map, Name, Unknown, Value};
use crate::vars::View;

pub fn gather(call: &Call) -> Answer {
    let delegate = call.delegate.and_then(|name| call.view.scope.world.inventory.find_host(name.as_str()?));
    let asked = delegate.map(|host| call.view.foreign(host));
    let entries = given(asked.as_ref().unwrap_or(call.view));
    let entries = entries.map_err(|error| Failure::new(FailureKind::Module, error, call.task.span))?;
    let rest = (!call.view.stubs().complete).then(|| {
        // With a subset or a filter, even the usual facts may be left out.
        let is_partial =
            |name| call.argument(&[name]).is_some_and(|value| !matches!(&*value.text(), "all" | "['all']" | "*"));
        let exists = !is_partial("gather_subset") && !is_partial("filter");
        Arc::new(Unknown { id: call.identity(), exists, ..Unknown::new(CauseKind::Fact, "ansible_facts") })
    });
    let facts = Value::from(Map::with_rest(entries, rest));
    Ok(Returned::default()
        .with("changed", false)
        .with("ansible_facts", facts.clone())
        .with_effect(Effect::Facts(facts)))
}

/// The scenario's facts for a host, by the names that `setup` returns.
fn given(view: &View) -> crate::value::Result<Entries> {
    let mut entries = Entries::default();
    for (_, facts) in view.stubs().facts_for(|| view.own_name()).filter(|(pattern, _)| view.is_selected_by(pattern)) {
        for (name, value) in facts.as_map().into_iter().flat_map(|facts| facts.iter()) {
            let name = if name.as_str() == Some("ansible_local") {
                name.clone()
            } else {
                format!("ansible_{}", name.text()).into()
            };
            entries.insert(name, value.clone());
        }
    }
    let finished = |(name, value): (Value, Value)| {
        let value = view.finish(&marked_unknowns(&value, &Unknown::new(CauseKind::Fact, name.text())))?;
        Ok((name, value))
    };
    entries.into_iter().map(finished).collect()
}

/// The modules of Ansible and of its package of collections that set these facts, in some version.
const FACT_SETTERS: &[(&str, &[&str])] = &[
    ("azure_rm_virtualmachine", &["azure_vm"]),
    ("cyberark_authentication", &["cyberark_session"]),
    ("deploy_helper", &["deploy_helper"]),
    ("docker_container", &["docker_container"]),
    ("docker_network", &["docker_network"]),
    ("docker_volume", &["docker_volume"]),
    ("ec2_elb", &["ec2_elbs"]),
    ("elb_instance", &["ec2_elbs"]),
    ("gluster_volume", &["glusterfs"]),
    ("hostname", &["ansible_hostname", "ansible_nodename", "ansible_fqdn", "ansible_domain"]),
    ("lldp", &["lldp"]),
    ("mount_facts", &["mount_points", "aggregate_mounts"]),
    ("os_auth", &["auth_token", "service_catalog"]),
    ("os_client_config", &["openstack"]),
    ("ovirt_auth", &["ovirt_auth"]),
    ("package_facts", &["packages"]),
    ("service_facts", &["services"]),
    ("virt_net", &["ansible_libvirt_networks"]),
    ("virt_pool", &["ansible_libvirt_pools"]),
];

/// Those whose input names the facts, and that do not have `fact` in their own name.
const OPEN_FACT_SETTERS: &[&str] = &["cli_parse", "docker_compose", "docker_service", "load_vars", "ohai"];

/// The facts that a module without a model or a stub may set.
#[derive(Clone, Debug)]
pub enum HiddenFacts {
    None,
    /// Any of these.
    Among(Arc<[Name]>),
    /// It sets some, but which is not known.
    Unnamed,
}

impl HiddenFacts {
    /// `source` is the module's code, if the project has it.
    pub fn of(module: &str, args: &Value, source: Option<&str>) -> Self {
        static KEYS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?-u)["'](\w+)["']\s*(?::|\]\s*=)|[(,]\s*(\w+)="#).expect("the pattern is valid")
        });
        let among = |names: &[&str]| Self::Among(names.iter().map(|name| Name::new(name)).collect());
        match (source, module) {
            (Some(source), _) if source.contains("ansible_facts") => {
                let keys = KEYS.captures_iter(source).filter_map(|found| found.get(1).or(found.get(2)));
                among(&keys.map(|key| key.as_str()).unique().collect::<Vec<_>>())
            }
            (Some(_), _) => Self::None,
            _ if let Some((_, names)) = FACT_SETTERS.iter().find(|(setter, _)| *setter == module) => among(names),
            (_, "getent") => match args.get("database").filter(|database| !database.needs_rendering()) {
                Some(database) => among(&[&format!("getent_{}", database.text())]),
                None => Self::Unnamed,
            },
            _ if module.contains("fact") || OPEN_FACT_SETTERS.contains(&module) => Self::Unnamed,
            _ => Self::None,
        }
    }
}
