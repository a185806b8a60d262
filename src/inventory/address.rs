//! Host names with ports and ranges: `web[01:20].example.com:2222`.

use std::net::{IpAddr, Ipv6Addr};

use itertools::Itertools;

use crate::semantics::Semantics;
use crate::semantics::inventory::ADDRESSES_STAY_WHOLE;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// The host and port in `host`, `host:port` or `[address]:port`; `None` if it is no valid host name.
pub fn parse_address(text: &str) -> Option<(&str, Option<i64>)> {
    parse_ranged_address(text).filter(|(host, _)| !host.contains('['))
}

/// The `inventory_hostname_short` variable.
pub fn short_name<'a>(host: &'a str, semantics: &Semantics) -> &'a str {
    let stays_whole = semantics.has(ADDRESSES_STAY_WHOLE) && host.parse::<IpAddr>().is_ok();
    host.split_once('.').filter(|_| !stays_whole).map_or(host, |(first, _)| first)
}

/// Like [`parse_address`], but the host may hold ranges.
pub(super) fn parse_ranged_address(text: &str) -> Option<(&str, Option<i64>)> {
    let with_port = text.rsplit_once(':').filter(|(_, port)| is_number(port)).and_then(|(host, port)| {
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        let host = bracketed.or(mask_ranges(host).filter(|masked| !masked.contains(':')).map(|_| host))?;
        Some((host, port.parse().ok()))
    });
    let (host, port) = with_port.unwrap_or((text, None));
    let masked = mask_ranges(host)?;
    (masked.split('.').all(is_label) || masked.parse::<Ipv6Addr>().is_ok()).then_some((host, port))
}

/// The names that a text with ranges stands for. Past `most` of them it stops, with one too many.
pub(super) fn expand_ranges(text: &str, most: usize) -> Result<Vec<String>, &'static str> {
    let mut names = vec![String::new()];
    let mut rest = text;
    while let Some((head, after)) = rest.split_once('[') {
        let (range, tail) = after.split_once(']').ok_or("a range of hosts lacks its `]`")?;
        let parts = range_items(range, most + 1)?;
        let longer = names.iter().cartesian_product(&parts).map(|(name, part)| format!("{name}{head}{part}"));
        names = longer.take(most + 1).collect();
        rest = tail;
    }
    names.iter_mut().for_each(|name| name.push_str(rest));
    Ok(names)
}

fn range_items(range: &str, most: usize) -> Result<Vec<String>, &'static str> {
    const MALFORMED: &str = "a range of hosts must be `[first:last]` or `[first:last:step]`, of numbers or letters";
    let (first, last, step) = match range.split(':').collect_vec()[..] {
        [first, last] => (first, last, 1),
        [first, last, step] => (first, last, step.parse().ok().filter(|step| *step > 0).ok_or(MALFORMED)?),
        _ => return Err(MALFORMED),
    };
    let letter = |bound: &str| LETTERS.find(bound).filter(|_| !bound.is_empty());
    if let Some((first, last)) = letter(first).zip(letter(last)) {
        let letters = LETTERS.get(first..=last).filter(|_| first <= last).ok_or("a range of letters must ascend")?;
        return Ok(letters.chars().step_by(step).map(String::from).collect());
    }
    let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
    if width > 0 && last.len() != width {
        return Err("with leading zeros, both ends of a range must have the same length");
    }
    let number = |bound: &str| bound.parse::<u64>().map_err(|_| MALFORMED);
    let numbers = if first.is_empty() { 0 } else { number(first)? }..=number(last)?;
    Ok(numbers
        .step_by(step)
        .take(most)
        .map(|number| number.to_string())
        .map(|digits| "0".repeat(width.saturating_sub(digits.len())) + &digits)
        .collect())
}

/// The text with a digit for each range; `None` if brackets hold anything else.
fn mask_ranges(text: &str) -> Option<String> {
    let mut pieces = text.split('[');
    let mut masked = pieces.next()?.to_owned();
    for piece in pieces {
        let (range, tail) = piece.split_once(']')?;
        let is_bound =
            |bound: &str| bound.len() == 1 || (!bound.is_empty() && bound.bytes().all(|byte| byte.is_ascii_hexdigit()));
        if !range.split(':').all(is_bound) || !(1..=2).contains(&range.matches(':').count()) {
            return None;
        }
        masked.extend(["0", tail]);
    }
    Some(masked)
}

fn is_label(label: &str) -> bool {
    label.ends_with(char::is_alphanumeric)
        && !label.starts_with('-')
        && label.chars().all(|character| character.is_alphanumeric() || matches!(character, '_' | '-'))
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
