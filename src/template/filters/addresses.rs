//! The `ipaddr` family, which was Ansible's own up to 2.9 and is in `ansible.utils` since.

mod network;
mod queries;

use std::borrow::Cow;

use ipnet::IpNet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::network::Network;
use self::queries::Subject;
use super::operands::{Outcome, Stop, elements, failure, given, integer, required, string, string_or, wrong_type};
use crate::semantics::filters::COLLECTION_ADDRESSES;
use crate::template::{Arguments, Context};
use crate::value::{Data, ListKind, Value};

fn text_argument<'a>(context: &dyn Context, argument: Option<&'a Value>) -> Cow<'a, str> {
    let counts = |value: &&Value| context.has(COLLECTION_ADDRESSES) || value.truth().is_true();
    given(argument).filter(counts).map_or("".into(), Value::text)
}

fn integer_argument(context: &dyn Context, argument: &Value) -> Outcome<i64> {
    let converted =
        argument.as_str().filter(|_| context.has(COLLECTION_ADDRESSES)).and_then(|text| text.trim().parse().ok());
    converted.map_or_else(|| integer(argument), Ok)
}

/// The input of a filter that takes an address or a list of them.
fn checked<'a>(context: &dyn Context, input: &'a Value) -> Outcome<&'a Value> {
    match &input.data {
        Data::Str(_) | Data::Int(_) | Data::Bool(_) | Data::Omit => Ok(input),
        Data::List(list) if list.kind == ListKind::List => Ok(input),
        _ if context.has(COLLECTION_ADDRESSES) => Err(wrong_type("an address or a list", input)),
        _ => Ok(input),
    }
}

fn network(value: &Value) -> Option<Network> {
    Network::read(value, None).map(|(network, _)| network)
}

fn valid(value: &Value) -> Outcome<Network> {
    Network::parse(&value.text()).ok_or_else(|| failure(format!("{} is not an IP address", value.shown())))
}

fn ask(context: &dyn Context, value: &Value, query: &str, version: Option<u8>) -> Outcome<Value> {
    let Some(list) = value.as_list() else {
        return Subject::read(context, value, version).map_or(Ok(false.into()), |subject| subject.answer(query));
    };
    let answers =
        list.iter().map(|item| ask(context, item, query, version)).filter_ok(|answer| !answer.truth().is_false());
    Ok(answers.collect::<Outcome<Vec<_>>>()?.into())
}

pub(super) fn ipaddr(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [query, version, _] = arguments.bind(["query", "version", "alias"])?;
    let version = version.filter(|version| version.truth().is_true()).map(|version| integer_argument(context, version));
    ask(
        context,
        checked(context, input)?,
        &text_argument(context, query),
        version.transpose()?.map(|version| version as u8),
    )
}

pub(super) fn of_version<const VERSION: u8>(
    context: &dyn Context,
    input: &Value,
    arguments: &Arguments,
) -> Outcome<Value> {
    let [query] = arguments.bind(["query"])?;
    ask(context, checked(context, input)?, &text_argument(context, query), Some(VERSION))
}

pub(super) fn ipwrap(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    if arguments.values().next().is_some() {
        return Err(Stop::Unmodelled("a query".into()));
    }
    if matches!(input.data, Data::Int(_)) && context.has(COLLECTION_ADDRESSES) {
        return Err(wrong_type("text or a list", input));
    }
    let wrap =
        |value: &Value| Subject::read(context, value, None).map_or(Ok(value.clone()), |subject| subject.answer("wrap"));
    match checked(context, input)?.as_list() {
        Some(list) => Ok(list.iter().map(wrap).collect::<Outcome<Vec<_>>>()?.into()),
        None if network(input).is_some() => wrap(&ask(context, input, "", None)?),
        None => Ok(input.clone()),
    }
}

pub(super) fn ipmath(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [amount] = arguments.bind(["amount"])?;
    let (start, amount) = (valid(input)?, integer_argument(context, required(amount, "amount")?)?);
    let sum = start.address.checked_add_signed(amount.into()).filter(|sum| *sum <= start.with_prefix(0).last());
    sum.map(|sum| start.spell(sum).into()).ok_or_else(|| failure("the result is beyond the range of addresses"))
}

pub(super) fn ipsubnet(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [query, index] = arguments.bind(["query", "index"])?;
    let Some(subnet) = network(input).map(Network::subnet) else { return Ok(false.into()) };
    let query = text_argument(context, query);
    let index = given(index)
        .map(|index| index.text().parse::<i128>().map_err(|_| wrong_type("an index", index)))
        .transpose()?;
    let prefix = match query.parse::<u32>() {
        Ok(prefix) if prefix > subnet.width => return Ok(false.into()),
        Ok(prefix) => prefix,
        Err(_) if query.is_empty() && !context.has(COLLECTION_ADDRESSES) => return Ok(network(input).into()),
        Err(_) if query.is_empty() => return Ok(subnet.into()),
        Err(_) => return place_in(subnet, valid(&query.as_ref().into())?),
    };
    match (prefix.checked_sub(subnet.prefix), index) {
        (None, None) if subnet.host_bits() == 0 => Ok(subnet.with_prefix(prefix).subnet().into()),
        (Some(bits @ ..128), None) if subnet.host_bits() > 0 => Ok((1_u128 << bits).to_string().into()),
        (Some(_), Some(index)) if subnet.host_bits() > 0 => {
            let address =
                1_i128.unbounded_shl(subnet.width - prefix).checked_mul(index).and_then(|offset| subnet.nth(offset));
            Ok(address.map_or(false.into(), |address| subnet.at(address).with_prefix(prefix).into()))
        }
        _ => Err(Stop::Unmodelled("a prefix that does not divide the network".into())),
    }
}

/// The number, from 1, of a subnet among those of its size in `outer`.
fn place_in(subnet: Network, outer: Network) -> Outcome<Value> {
    if !outer.contains(subnet) {
        return Err(failure(format!("{subnet} is not in the subnet {outer}")));
    }
    Ok((subnet.address - outer.first()).unbounded_shr(subnet.host_bits()).saturating_add(1).to_string().into())
}

pub(super) fn nthhost(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [query] = arguments.bind(["query"])?;
    let Some((network, index)) = network(input).zip(text_argument(context, query).parse().ok()) else {
        return Ok(false.into());
    };
    match network.nth(index) {
        None if index < 0 => Err(failure(format!("{network} has too few addresses"))),
        address => Ok(address.map_or(false.into(), |address| network.spell(address).into())),
    }
}

pub(super) fn nth_usable<const SIGN: i64>(
    context: &dyn Context,
    input: &Value,
    arguments: &Arguments,
) -> Outcome<Value> {
    let [offset] = arguments.bind(["offset"])?;
    let Some(network) = network(input) else { return Ok(false.into()) };
    let offset = integer_argument(context, required(offset, "offset")?)?.saturating_mul(SIGN);
    Ok(network.usable_after(offset).map(|address| network.spell(address)).into())
}

/// The range that the containment filters see: they miss the second address of a pair.
fn extent(value: &Value) -> Outcome<(u128, u128)> {
    let network = network(value).ok_or_else(|| Stop::Unmodelled("what is not an address".into()))?;
    Ok((network.first(), network.broadcast().unwrap_or(network.first())))
}

fn encloses(outer: (u128, u128), inner: (u128, u128)) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

pub(super) fn network_in<const USABLE: bool>(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [test] = arguments.bind(["test"])?;
    let outer = network(input).and_then(Network::usable).filter(|_| USABLE).map_or_else(|| extent(input), Ok)?;
    Ok(encloses(outer, extent(required(test, "test")?)?).into())
}

pub(super) fn reduce_on_network(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [outer] = arguments.bind(["network"])?;
    let outer = extent(required(outer, "network")?)?;
    let inside = elements(input)?.into_iter().map(|item| Ok(encloses(outer, extent(&item)?).then_some(item)));
    Ok(inside.flatten_ok().collect::<Outcome<Vec<_>>>()?.into())
}

pub(super) fn cidr_merge(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [action] = arguments.bind(["action"])?;
    let items = input.as_list().ok_or_else(|| Stop::Unmodelled("what is not a list".into()))?;
    let networks: Vec<Network> = items.iter().map(valid).try_collect()?;
    match string_or(action, "merge")? {
        "merge" => {
            let parsed: Vec<IpNet> = networks.iter().filter_map(|network| network.to_string().parse().ok()).collect();
            // A network that merges with no other stays as it was written, with its address.
            let by_subnet: FxHashMap<IpNet, IpNet> = parsed.iter().map(|network| (network.trunc(), *network)).collect();
            let written = |merged: &IpNet| by_subnet.get(merged).unwrap_or(merged).to_string();
            Ok(Value::list(IpNet::aggregate(&parsed).iter().map(written)))
        }
        "span" if networks.iter().map(|network| network.width).all_equal() => {
            let widen = |span: Network, next: Network| {
                let mut wider = (0..=span.prefix).rev().map(|prefix| span.with_prefix(prefix).subnet());
                wider.find(|wider| wider.contains(next)).unwrap_or(span)
            };
            Ok(networks.into_iter().reduce(widen).into())
        }
        _ => Err(failure("it can `merge`, or `span` addresses of one version")),
    }
}

pub(super) fn ip4_hex(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [delimiter] = arguments.bind(["delimiter"])?;
    let address: std::net::Ipv4Addr = string(input)?.parse().map_err(|_| wrong_type("an IPv4 address", input))?;
    Ok(format!("{:02x}", address.octets().iter().format(string_or(delimiter, "")?)).into())
}

/// The twelve digits of a MAC address, written in groups of two, four, six or twelve.
fn hardware_digits(text: &str) -> Outcome<Option<String>> {
    let groups = text.split(text.chars().find(|character| ":-.".contains(*character)).unwrap_or(':')).collect_vec();
    let (least, most) = match groups.len() {
        _ if !groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_hexdigit())) => return Ok(None),
        6 if !text.contains('.') => (1, 2),
        3 => (1, 4),
        2 if !text.contains('.') => (5, 6),
        1 if text.len() == 12 => (12, 12),
        1 | 4 | 8 if !text.is_empty() && !text.contains('.') => {
            return Err(Stop::Unmodelled("an unusual address".into()));
        }
        _ => return Ok(None),
    };
    let padded =
        |group: &&str| (least..=most).contains(&group.len()).then(|| format!("{group:0>most$}").to_lowercase());
    Ok(groups.iter().map(padded).collect())
}

pub(super) fn hwaddr(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [query, _] = arguments.bind(["query", "alias"])?;
    let query = string_or(query, "")?;
    let Some(digits) = hardware_digits(&input.text())? else {
        return if matches!(query, "" | "bool") { Ok(Value::NULL) } else { Err(wrong_type("a MAC address", input)) };
    };
    let groups =
        |size: usize| (0..digits.len()).step_by(size).map(move |start| start..start + size).map(|range| &digits[range]);
    Ok(match query {
        "" => input.clone(),
        "bool" => true.into(),
        "int" => i64::from_str_radix(&digits, 16).ok().into(),
        "bare" => digits.to_uppercase().into(),
        "cisco" => groups(4).join(".").into(),
        "eui48" | "win" => groups(2).join("-").to_uppercase().into(),
        "linux" => groups(2).join(":").into(),
        "unix" => groups(2).map(|byte| byte.strip_prefix('0').unwrap_or(byte)).join(":").into(),
        "pgsql" | "postgresql" | "psql" => groups(6).join(":").into(),
        _ => return Err(failure(format!("there is no query `{query}`"))),
    })
}

pub(super) fn slaac(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [query] = arguments.bind(["query"])?;
    let hardware = hardware_digits(&text_argument(context, query))?;
    let address =
        network(input).filter(|network| network.version() == 6).zip(hardware).and_then(|(network, digits)| {
            let interface =
                u128::from_str_radix(&format!("{}fffe{}", &digits[..6], &digits[6..]), 16).ok()? ^ (1 << 57);
            Some(network.spell(network.first().checked_add(interface)?))
        });
    Ok(address.map_or(false.into(), Value::from))
}
