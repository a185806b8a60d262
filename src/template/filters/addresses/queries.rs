//! What `ipaddr` can be asked. A question that does not apply gives null, or in a few cases false.

use itertools::Itertools;

use super::Network;
use crate::semantics::filters::COLLECTION_ADDRESSES;
use crate::template::filters::operands::{Outcome, Stop, failure};
use crate::template::{Context, operators};
use crate::value::Value;

const LOOPBACK: &str = "127.0.0.0/8 ::1/128";
const MULTICAST: &str = "224.0.0.0/4 ff00::/8";
/// IANA's special-purpose blocks that are not globally reachable.
const PRIVATE: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 \
    64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10";
const GLOBAL_WITHIN_PRIVATE: &str =
    "192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28";
const MAPPED: u128 = 0xffff << 32;

pub(super) struct Subject {
    network: Network,
    has_prefix: bool,
    of_collection: bool,
    /// What a question that only selects gives back.
    original: Value,
}

fn count(number: Option<u128>) -> Value {
    operators::integer(number.and_then(|number| number.try_into().ok()))
}

impl Subject {
    pub(super) fn read(context: &dyn Context, value: &Value, version: Option<u8>) -> Option<Self> {
        let (network, has_prefix) = Network::read(value, version)?;
        let original = if value.text().contains(['.', ':']) { value.clone() } else { network.into() };
        let of_collection = context.has(COLLECTION_ADDRESSES);
        version.is_none_or(|version| version == network.version()).then_some(Self {
            network,
            has_prefix,
            of_collection,
            original,
        })
    }

    pub(super) fn answer(&self, query: &str) -> Outcome<Value> {
        if let Some(answer) = self.part(query).or_else(|| self.form(query)) {
            return Ok(answer);
        }
        if let Some(selected) = self.selects(query) {
            return Ok(selected.then(|| self.original.clone()).into());
        }
        match query {
            "first_usable" | "last_usable" | "range_usable" | "next_usable" | "previous_usable" | "peer" => {
                self.neighbour(query)
            }
            "6to4" => Err(Stop::Unmodelled("`6to4`".into())),
            _ if query.parse::<f64>().is_err() => Err(failure(format!("there is no query `{query}`"))),
            _ if self.network.host_bits() == 0 => self.answer(""),
            _ => {
                let address = query.parse().ok().and_then(|index| self.network.nth(index));
                Ok(address.map_or(false.into(), |address| self.network.at(address).into()))
            }
        }
    }

    fn part(&self, query: &str) -> Option<Value> {
        let network = self.network;
        let (first, size) = (network.spell(network.first()), network.hostmask().checked_add(1));
        Some(match query {
            "bool" => true.into(),
            "version" => i32::from(network.version()).into(),
            "type" => if network.is_bare() { "network" } else { "address" }.into(),
            "prefix" => i64::from(network.prefix).into(),
            "size" => count(size),
            "size_usable" => count(Some(network.usable().map_or(0, |(first, last)| last - first + 1))),
            "network" | "network_id" => first.into(),
            "broadcast" => network.broadcast().map(|last| network.spell(last)).into(),
            "netmask" => network.spell(network.netmask()).into(),
            "hostmask" | "wildcard" => network.spell(network.hostmask()).into(),
            "network_netmask" => format!("{first} {}", network.spell(network.netmask())).into(),
            "network_wildcard" => format!("{first} {}", network.spell(network.hostmask())).into(),
            "subnet" | "network/prefix" => network.subnet().into(),
            "net" => network.is_bare().then_some(network).into(),
            _ => return None,
        })
    }

    fn form(&self, query: &str) -> Option<Value> {
        let network = self.network;
        let is_host = !network.is_bare() || network.broadcast().is_none();
        let is_interface = is_host && network.host_bits() > 0;
        let suffix = if self.has_prefix { format!("/{}", network.prefix) } else { String::new() };
        Some(match (query, network.version()) {
            ("", _) => format!("{}{suffix}", network.ip()).into(),
            ("cidr", _) => network.into(),
            ("address" | "ip", version) => (is_host || version == 6 && self.of_collection).then(|| network.ip()).into(),
            ("host", _) => (if self.of_collection { is_host } else { !network.is_bare() }).then_some(network).into(),
            ("ip/prefix", _) => is_interface.then_some(network).into(),
            ("ip_netmask", _) => {
                is_interface.then(|| format!("{} {}", network.ip(), network.spell(network.netmask()))).into()
            }
            ("address/prefix" | "host/prefix" | "gateway" | "gw" | "hostnet" | "router", _) => match self.of_collection
            {
                true if is_host && network.broadcast() != Some(network.address) => network.into(),
                true => false.into(),
                false => (network.address != network.first()).then_some(network).into(),
            },
            ("int", _) if self.has_prefix => format!("{}{suffix}", network.address).into(),
            ("int", _) => count(Some(network.address)),
            ("wrap", 6) => format!("[{}]{suffix}", network.ip()).into(),
            ("wrap" | "ipv4" | "v4", 4) | ("ipv6" | "v6", 6) => self.original.clone(),
            ("ipv6" | "v6", _) => {
                Network { address: MAPPED | network.address, prefix: network.prefix + 96, width: 128 }.into()
            }
            ("ipv4" | "v4", _) => match (network.address >> 32, network.prefix.checked_sub(96)) {
                (0 | 0xffff, Some(prefix)) => Network { address: network.address & !MAPPED, prefix, width: 32 }.into(),
                _ => false.into(),
            },
            ("revdns", 4) => format!("{}.in-addr.arpa.", network.ip().rsplit('.').format(".")).into(),
            ("revdns", _) => {
                format!("{}.ip6.arpa.", format!("{:032x}", network.address).chars().rev().format(".")).into()
            }
            _ => return None,
        })
    }

    fn selects(&self, query: &str) -> Option<bool> {
        let network = self.network;
        let is_private = || network.lies_in(PRIVATE) && !network.lies_in(GLOBAL_WITHIN_PRIVATE);
        Some(match query {
            "lo" | "loopback" => network.lies_in(LOOPBACK),
            "link-local" => network.lies_in("169.254.0.0/16 fe80::/10"),
            "multicast" => network.lies_in(MULTICAST),
            "unicast" => !network.lies_in(MULTICAST),
            "private" => is_private(),
            "public" => !is_private() && !network.lies_in(MULTICAST) && network.as_mask().is_none(),
            _ => Network::parse(query)?.contains(network),
        })
    }

    fn neighbour(&self, query: &str) -> Outcome<Value> {
        let network = self.network;
        if !self.has_prefix {
            return Err(failure(format!("`{query}` needs an address with a prefix")));
        }
        let address = match (query, network.usable()) {
            ("peer", _) => match (network.host_bits(), network.address % 4) {
                (1, _) | (2, 1 | 2) => Some(network.address ^ network.hostmask()),
                _ => return Err(failure(format!("{network} is not one end of a point-to-point link"))),
            },
            ("range_usable", Some((first, last))) => {
                return Ok(format!("{}-{}", network.spell(first), network.spell(last)).into());
            }
            ("first_usable", Some((first, _))) => Some(first),
            ("last_usable", Some((_, last))) => Some(last),
            _ => network.usable_after(if query == "next_usable" { 1 } else { -1 }),
        };
        Ok(address.map(|address| network.spell(address)).into())
    }
}
