//! The address tests of `ansible.utils`.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::template::jinja::operands::required;
use crate::template::operators::iterate;
use crate::template::{Arguments, Context, Function, Input};
use crate::value::{Kind, Result, Value};

macro_rules! of {
    ($parse:ident, $holds:expr) => {
        Function::new(Input::Known, Kind::Bool, |_, input, arguments| {
            arguments.bind([]).map(|[]| $parse(input).as_ref().is_some_and($holds).into())
        })
    };
}

pub fn test(name: &str) -> Option<Function> {
    let known = |run| Function::new(Input::Known, Kind::Bool, run);
    Some(match name.strip_prefix("ansible.utils.")? {
        "ip" => of!(network, |_| true),
        "ipv4" => of!(network, |network| network.addr().is_ipv4()),
        "ipv6" => of!(network, |network| network.addr().is_ipv6()),
        "ip_address" => of!(address, |_| true),
        "ipv4_address" => of!(address, IpAddr::is_ipv4),
        "ipv6_address" => of!(address, IpAddr::is_ipv6),
        "loopback" => of!(address, IpAddr::is_loopback),
        "multicast" => of!(address, IpAddr::is_multicast),
        "unspecified" => of!(address, IpAddr::is_unspecified),
        "in_network" | "subnet_of" => known(|_, input, arguments| Ok(within(input, other(arguments)?).into())),
        "supernet_of" => known(|_, input, arguments| Ok(within(other(arguments)?, input).into())),
        "in_any_network" => known(|context, input, arguments| Ok((homes(context, input, arguments)? > 0).into())),
        "in_one_network" => known(|context, input, arguments| Ok((homes(context, input, arguments)? == 1).into())),
        _ => return None,
    })
}

fn other(arguments: &Arguments) -> Result<&Value> {
    required(arguments.values().next(), "network")
}

fn address(value: &Value) -> Option<IpAddr> {
    value.text().parse().ok()
}

/// Python's strict `ip_network`, which refuses host bits.
fn network(value: &Value) -> Option<IpNet> {
    let text = value.text();
    let Some((address, mask)) = text.split_once('/') else { return address(value).map(IpNet::from) };
    let length = mask.parse().ok().or_else(|| ipnet::ipv4_mask_to_prefix(mask.parse().ok()?).ok())?;
    IpNet::new(address.parse().ok()?, length).ok().filter(|network| *network == network.trunc())
}

fn within(inner: &Value, outer: &Value) -> bool {
    network(inner).zip(network(outer)).is_some_and(|(inner, outer)| outer.contains(&inner))
}

/// How many of the given networks hold the input.
fn homes(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<usize> {
    Ok(iterate(context, other(arguments)?)?.iter().filter(|outer| within(input, outer)).count())
}
