//! Host patterns: `web:&prod:!web[0]`.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::address::{is_number, parse_ranged_address};
use super::{GroupId, HostId, Inventory, is_localhost};
use crate::semantics::Semantics;
use crate::template::lookups::wildcard;
use crate::template::regex::{Flags, Regex};

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub hosts: Vec<HostId>,
    /// The terms that name no host or group, without `!`, `&` or a subscript.
    pub unmatched: Vec<String>,
}

enum Subscript {
    Index(isize),
    /// Both ends are included.
    Slice(usize, usize),
}

/// The terms of a pattern. Colons and spaces divide it only if it has no comma and is not one address.
pub fn split_pattern(pattern: &str) -> Vec<String> {
    let is_whole = pattern.contains(',') || parse_ranged_address(pattern).is_some();
    let mut in_brackets = false;
    let terms = pattern.split(|character: char| {
        in_brackets = character == '[' || (in_brackets && character != ']');
        character == ',' || (!is_whole && !in_brackets && (character == ':' || character.is_whitespace()))
    });
    terms.map(str::trim).filter(|term| !term.is_empty()).map(String::from).collect()
}

impl Inventory {
    pub fn select(&self, pattern: &str, semantics: &Semantics) -> Result<Selection, String> {
        self.select_terms(&split_pattern(pattern), semantics)
    }

    /// Wherever they are written, `&` and `!` apply after the other terms, or to `all` if there are none.
    pub fn select_terms(&self, terms: &[String], semantics: &Semantics) -> Result<Selection, String> {
        let (filters, unions): (Vec<_>, Vec<_>) = terms.iter().partition(|term| term.starts_with(['&', '!']));
        let mut hosts: IndexSet<HostId, FxBuildHasher> = IndexSet::default();
        let mut unmatched = Vec::new();
        if unions.is_empty() {
            hosts.extend(self.members(GroupId::ALL).iter());
        }
        for term in unions {
            match self.host_ids.get(term.as_str()) {
                Some(host) => hosts.extend([*host]),
                None => hosts.extend(self.match_term(term, &mut unmatched, semantics)?),
            }
        }
        let mut excluded = FxHashSet::default();
        for term in filters {
            let matched = self.match_term(&term[1..], &mut unmatched, semantics)?;
            if term.starts_with('!') {
                excluded.extend(matched);
            } else {
                let matched = FxHashSet::from_iter(matched);
                hosts.retain(|host| matched.contains(host));
            }
        }
        hosts.retain(|host| !excluded.contains(host));
        Ok(Selection { hosts: hosts.into_iter().collect(), unmatched })
    }

    fn match_term(
        &self,
        term: &str,
        unmatched: &mut Vec<String>,
        semantics: &Semantics,
    ) -> Result<Vec<HostId>, String> {
        if term.is_empty() {
            return Err("`&` or `!` in a host pattern must be followed by a name".into());
        }
        let (name, subscript) = split_subscript(term).map_or((term, None), |(name, subscript)| (name, Some(subscript)));
        let (groups, mut named) = self.match_names(name, semantics)?;
        if groups.is_empty() && named.is_empty() {
            named.extend(self.localhost.filter(|_| is_localhost(name)));
            unmatched.extend(named.is_empty().then(|| name.to_owned()));
        }
        let hosts = groups.iter().flat_map(|group| self.members(*group).to_vec()).chain(named).collect_vec();
        match subscript.filter(|_| !hosts.is_empty()) {
            None => Ok(hosts),
            Some(Subscript::Slice(first, last)) => {
                Ok(hosts.into_iter().take(last.saturating_add(1)).skip(first).collect())
            }
            Some(Subscript::Index(index)) => {
                let position =
                    if index < 0 { hosts.len().checked_add_signed(index) } else { Some(index.unsigned_abs()) };
                let host = position.and_then(|position| hosts.get(position));
                Ok(vec![*host.ok_or_else(|| format!("`{term}` is out of range: `{name}` has only {}", hosts.len()))?])
            }
        }
    }

    fn match_names(&self, name: &str, semantics: &Semantics) -> Result<(Vec<GroupId>, Vec<HostId>), String> {
        if let Some(expression) = name.strip_prefix('~') {
            let invalid = |error| format!("`{name}` is not a valid host pattern: {error}");
            let regex = Regex::new(expression, Flags::empty(), semantics).map_err(invalid)?;
            return self.filter_names(|name| regex.match_start(name).map(|found| found.is_some()).map_err(invalid));
        }
        if let Some(wildcard) = name.contains(['*', '?', '[']).then(|| wildcard(name)).flatten() {
            return self.filter_names(|name| Ok(wildcard.matches(name)));
        }
        let group = self.find_group(name);
        let host = self.host_ids.get(name).filter(|_| group.is_none() || name.contains('.'));
        Ok((Vec::from_iter(group), Vec::from_iter(host.copied())))
    }

    fn filter_names(&self, fits: impl Fn(&str) -> Result<bool, String>) -> Result<(Vec<GroupId>, Vec<HostId>), String> {
        let groups =
            self.group_ids.iter().filter_map(|(name, id)| fits(name).map(|fits| fits.then_some(*id)).transpose());
        let hosts =
            self.host_ids.iter().filter_map(|(name, id)| fits(name).map(|fits| fits.then_some(*id)).transpose());
        Ok((groups.try_collect()?, hosts.try_collect()?))
    }
}

fn split_subscript(term: &str) -> Option<(&str, Subscript)> {
    let (name, inside) = term.strip_suffix(']')?.rsplit_once('[')?;
    if name.is_empty() || name.starts_with('~') {
        return None;
    }
    if is_number(inside.strip_prefix('-').unwrap_or(inside)) {
        return Some((name, Subscript::Index(inside.parse().ok()?)));
    }
    let (first, last) = inside.split_once([':', '-'])?;
    Some(match if last.is_empty() { usize::MAX } else { last.parse().ok()? } {
        // Ansible takes an end of 0 for no end at all, which leaves an index.
        0 => (name, Subscript::Index(first.parse().ok()?)),
        last => (name, Subscript::Slice(first.parse().ok()?, last)),
    })
}
