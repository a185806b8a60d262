//! Short names for sets of hosts.

use arcstr::ArcStr;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::inventory::{GroupId, Inventory};

const MOST_NAMES: usize = 4;
const WIDEST_NAMES: usize = 56;
const SHORTEST_RANGE: usize = 3;

#[derive(Debug, Default)]
pub struct HostNames {
    /// The inventory's groups with their hosts, in the order that it names them.
    groups: Vec<(ArcStr, Vec<ArcStr>)>,
}

impl HostNames {
    pub fn new(inventory: &Inventory) -> Self {
        let members = |group| inventory.members(group).iter().map(|host| inventory.host(*host).name.clone()).collect();
        let groups = inventory.public_groups().filter(|group| *group != GroupId::UNGROUPED);
        Self { groups: groups.map(|group| (inventory.group(group).name.clone(), members(group))).collect() }
    }

    /// A few hosts by name; more as the group that they make up, or as ranges.
    pub fn fold(&self, hosts: &[ArcStr]) -> String {
        if hosts.len() < SHORTEST_RANGE {
            return hosts.join(", ");
        }
        let set: FxHashSet<&ArcStr> = hosts.iter().collect();
        let same = |members: &[ArcStr]| members.len() == set.len() && members.iter().all(|host| set.contains(host));
        if let Some((group, _)) = self.groups.iter().find(|(_, members)| same(members)) {
            return format!("{group} ({} hosts)", set.len());
        }
        let ranges = ranges(hosts);
        let listed = |count| ranges.iter().take(count).map(|(name, _)| name).join(", ");
        let fitting = (1..=MOST_NAMES).rfind(|count| listed(*count).len() <= WIDEST_NAMES).unwrap_or(1);
        let shown = listed(fitting);
        match ranges.iter().skip(fitting).map(|(_, count)| count).sum() {
            0_usize => shown,
            more => format!("{shown} and {more} more"),
        }
    }
}

/// A name cut around its last number.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Numbered<'a> {
    before: &'a str,
    after: &'a str,
    number: Option<u32>,
    digits: &'a str,
}

impl<'a> Numbered<'a> {
    fn new(name: &'a str) -> Self {
        let (head, after) = name.split_at(name.rfind(|letter: char| letter.is_ascii_digit()).map_or(0, |at| at + 1));
        let (before, digits) = head.split_at(head.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
        Self { before, after, number: digits.parse().ok(), digits }
    }

    fn precedes(&self, next: &Self) -> bool {
        let following = self.number.map(|number| format!("{:01$}", u64::from(number) + 1, self.digits.len()));
        (self.before, self.after, following.as_deref()) == (next.before, next.after, Some(next.digits))
    }
}

/// Names in the notation of an inventory, such as `web[01:40]`, each with the number of hosts that it stands for.
pub(super) fn ranges(hosts: &[ArcStr]) -> Vec<(String, usize)> {
    let names = hosts.iter().map(|host| Numbered::new(host)).sorted().collect_vec();
    let mut ranges = Vec::new();
    for run in names.chunk_by(Numbered::precedes) {
        match run {
            [first, .., last] if run.len() >= SHORTEST_RANGE => {
                ranges.push((format!("{}[{}:{}]{}", first.before, first.digits, last.digits, first.after), run.len()));
            }
            _ => ranges.extend(run.iter().map(|name| ([name.before, name.digits, name.after].concat(), 1))),
        }
    }
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_fold_into_groups_and_ranges() {
        let list = |names: &str| names.split(' ').map(ArcStr::from).collect_vec();
        let names = HostNames { groups: vec![("db".into(), list("x y z"))] };
        for (hosts, folded) in [
            ("b a", "b, a"),
            ("z y x", "db (3 hosts)"),
            ("x y w", "w, x, y"),
            ("web10 web9 web8 web12", "web[8:10], web12"),
            ("n08.é n09.é n10.é db1 db2", "db1, db2, n[08:10].é"),
            (
                "a.zone-one.example.com b.zone-one.example.com c.zone-one.example.com",
                "a.zone-one.example.com, b.zone-one.example.com and 1 more",
            ),
            ("n1 n02 n3", "n1, n02, n3"),
            ("a b c d e f1 f2 f3", "a, b, c, d and 4 more"),
        ] {
            assert_eq!(names.fold(&list(hosts)), folded);
        }
    }
}
