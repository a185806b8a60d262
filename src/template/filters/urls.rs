//! URLs, as Python's `urllib.parse` takes them apart.

use std::net::Ipv6Addr;

use percent_encoding::percent_decode_str;

use super::operands::{Outcome, failure, string, string_or};
use crate::template::{Arguments, Context};
use crate::value::Value;

pub struct Url {
    pub scheme: String,
    pub netloc: String,
    path: String,
    query: String,
    fragment: String,
}

impl Url {
    /// Any text is a reference, unless its host has brackets around something other than an address.
    pub fn split(text: &str) -> Option<Self> {
        let text = text.trim_start_matches(|character| character <= ' ').replace(['\t', '\r', '\n'], "");
        let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", &text));
        let (rest, fragment) = rest.split_once('#').unwrap_or((rest, ""));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (netloc, path) =
            rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
        if netloc.contains(['[', ']']) {
            let (address, _) = netloc.split_once('[')?.1.split_once(']')?;
            address.split('%').next()?.parse::<Ipv6Addr>().ok()?;
        }
        let [netloc, path, query, fragment] = [netloc, path, query, fragment].map(String::from);
        Some(Self { scheme: scheme.to_lowercase(), netloc, path, query, fragment })
    }

    /// Nothing, if the port is not one.
    fn parts(self) -> Option<Value> {
        let (user, place) =
            self.netloc.rsplit_once('@').map_or((None, &*self.netloc), |(user, place)| (Some(user), place));
        let (host, port) = match place.split_once('[').and_then(|(_, bracketed)| bracketed.split_once(']')) {
            Some((host, after)) => (host, after.split_once(':').map_or("", |(_, port)| port)),
            None => place.split_once(':').unwrap_or((place, "")),
        };
        let port = if port.is_empty() { None } else { Some(port.parse::<u16>().ok()?) };
        let (name, zone) = host.split_at(host.find('%').unwrap_or(host.len()));
        Some(Value::map([
            ("fragment", self.fragment.into()),
            ("hostname", (!host.is_empty()).then(|| name.to_lowercase() + zone).into()),
            ("netloc", self.netloc.as_str().into()),
            ("password", user.and_then(|user| Some(user.split_once(':')?.1)).into()),
            ("path", self.path.into()),
            ("port", port.map(i64::from).into()),
            ("query", self.query.into()),
            ("scheme", self.scheme.into()),
            ("username", user.and_then(|user| user.split(':').next()).into()),
        ]))
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

pub(super) fn urlsplit(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [wanted, _] = arguments.bind(["query", "alias"])?;
    let parts = Url::split(string(input)?).and_then(Url::parts);
    let parts = parts.ok_or_else(|| failure(format!("{} has a bad host or port", input.shown())))?;
    match string_or(wanted, "")? {
        "" => Ok(parts),
        wanted => parts.get(wanted).ok_or_else(|| failure(format!("a URL has no part `{wanted}`"))),
    }
}

pub(super) fn urldecode(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    Ok(percent_decode_str(&string(input)?.replace('+', " ")).decode_utf8_lossy().as_ref().into())
}
