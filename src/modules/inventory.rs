//! `add_host` and `group_by`.

use super::{Answer, Call, Effect, FailureKind, Returned};
use crate::inventory::parse_address;
use crate::semantics::running::{ADD_HOST_TAKES_A_MAP, GROUP_BY_REPLACES_SPACES};
use crate::value::Value;

pub fn add_host(call: &Call) -> Answer {
    let whole = call.args.get("_raw_params").filter(|_| call.view.semantics().has(ADD_HOST_TAKES_A_MAP));
    match whole.filter(|whole| whole.as_map().is_some()) {
        Some(whole) => {
            let entries = [&whole, call.args].into_iter().filter_map(Value::as_map).flat_map(|map| map.iter());
            let entries = entries.filter(|(key, _)| key.as_str() != Some("_raw_params"));
            let args = Value::map(entries.map(|(key, value)| (key.clone(), value.clone())));
            add_named_host(&Call { args: &args.marked(whole.marks.spreading()), ..*call })
        }
        None => add_named_host(call),
    }
}

fn add_named_host(call: &Call) -> Answer {
    let name = call.argument(&["name", "hostname", "host"]);
    let name = name.ok_or_else(|| call.failure(FailureKind::Module, "`add_host` needs a `name`"))?;
    let groups = call.argument(&["groupname", "groups", "group"]).unwrap_or_else(|| Vec::new().into());
    let groups: Vec<Value> = match (groups.as_list(), groups.as_str()) {
        (Some(groups), _) => groups.to_vec(),
        (_, Some(text)) => text
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(|name| Value::from(name).marked(groups.marks))
            .collect(),
        _ if groups.as_unknown().is_some() => vec![groups],
        _ => return Err(call.failure(FailureKind::Module, "the groups of `add_host` must be a list")),
    };
    let address = name.as_str().and_then(parse_address);
    let port = address.and_then(|(_, port)| port).map(|port| ("ansible_ssh_port".into(), port.into()));
    let name = address.map_or_else(|| name.clone(), |(host, _)| Value::from(host).marked(name.marks));
    let given = call.args.as_map().into_iter().flat_map(|args| args.iter());
    let variables =
        given.filter(|(key, _)| !matches!(key.as_str(), Some("name" | "hostname" | "groupname" | "groups")));
    let variables = Value::map(variables.map(|(key, value)| (key.clone(), value.clone())).chain(port))
        .marked(call.args.marks.spreading());

    let inventory = &call.view.scope.world.inventory;
    let is_new = name.as_str().is_some_and(|name| inventory.find_host(name).is_none());
    let changed = if is_new { true.into() } else { Value::from(call.unknown_result().field("changed")) };
    let added =
        Value::map([("host_name", name.clone()), ("groups", groups.clone().into()), ("host_vars", variables.clone())]);
    Ok(Returned::default().with("changed", changed).with("add_host", added).with_effect(Effect::AddHost {
        name,
        groups,
        variables,
    }))
}

pub fn group_by(call: &Call) -> Answer {
    call.accept_only(&["key", "parents"])?;
    let dashes = call.view.semantics().has(GROUP_BY_REPLACES_SPACES);
    let tidy = |name: Value| {
        name.as_str()
            .filter(|_| dashes)
            .map(|text| Value::from(text.replace(' ', "-")).marked(name.marks))
            .unwrap_or(name)
    };
    let key = call.argument(&["key"]).ok_or_else(|| call.failure(FailureKind::Module, "`group_by` needs a `key`"))?;
    let group: Value = tidy(key);
    let parents = call.argument(&["parents"]).unwrap_or_else(|| "all".into());
    let parents = Value::list(parents.one_or_many().iter().cloned().map(tidy));

    let changed =
        match (call.view.get(crate::value::Name::new("group_names")).unwrap_or_default().as_list(), group.as_str()) {
            (Some(names), Some(_)) => (!names.contains(&group)).into(),
            _ => Value::from(call.unknown_result().field("changed")),
        };
    let returned = Returned::default()
        .with("changed", changed)
        .with("add_group", group.clone())
        .with("parent_groups", parents.clone());
    let parents =
        parents.as_list().into_iter().flat_map(|list| list.iter()).filter_map(|name| Some(name.as_str()?.into()));
    Ok(returned.with_effect(Effect::GroupBy { group, parents: parents.collect() }))
}
