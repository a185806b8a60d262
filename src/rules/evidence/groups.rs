//! The groups and hosts that a play or a condition asks for in vain.

use super::{Case, Evidence, Reading, decides, walk};
use crate::diagnostic::Related;
use crate::inventory::split_pattern;
use crate::source::Span;
use crate::template::{Explanation, Form};
use crate::trace::PlayRun;
use crate::value::{Marks, Value};
use crate::vars::{Scope, Time};

/// A name that matches no host. It may be that of an empty group.
pub struct Vacancy<'a> {
    pub name: String,
    /// The pattern or expression that names it.
    pub written: Span,
    pub play: &'a PlayRun,
    /// None for a host pattern.
    pub case: Option<Case<'a>>,
}

impl Vacancy<'_> {
    pub fn time(&self) -> Time {
        self.case.map_or(self.play.time, |case| case.step.time)
    }

    pub fn victim(&self) -> Related {
        let of_play = || Related { span: self.play.play.span, message: "this play misses those hosts".into() };
        self.case.map_or_else(of_play, |case| case.note("depends on it"))
    }
}

impl<'a> Evidence<'a> {
    pub fn vacancies(&self) -> &[Vacancy<'a>] {
        self.vacancies.get_or_init(|| {
            let plays = self.trace.plays.iter().filter(|play| !play.pattern.holds(Marks::SECRET | Marks::UNKNOWN));
            let of_plays = plays.flat_map(|play| {
                let terms = play.pattern.one_or_many();
                terms.iter().flat_map(|term| split_pattern(&term.text())).map(move |term| {
                    let name = term.trim_start_matches(['!', '&']).split('[').next().unwrap_or_default().to_owned();
                    Vacancy { name, written: play.play.hosts.span, play, case: None }
                })
            });
            let all = of_plays.chain(self.readings().iter().flat_map(|reading| self.asked_in(reading)));
            all.filter(|it| is_vacant(it.case.map_or(&it.play.scope, |case| &case.step.scope), &it.name)).collect()
        })
    }

    fn asked_in(&self, reading: &Reading<'a>) -> Vec<Vacancy<'a>> {
        let (case, mut found) = (reading.cases[0], Vec::new());
        for part in &reading.parts {
            walk(&part.tree, &mut |path| {
                let name = path.last().and_then(|node| asked_by(node)?.result());
                let name = name.filter(|name| !name.holds(Marks::SECRET) && decides(path)).and_then(Value::as_str);
                let play = &self.trace.plays[case.step.play];
                found.extend(name.map(|name| Vacancy {
                    name: name.into(),
                    written: part.span,
                    play,
                    case: Some(case),
                }));
            });
        }
        found
    }
}

/// The operand that is sought among the groups or hosts.
fn asked_by(node: &Explanation) -> Option<&Explanation> {
    match (&node.form, &node.children[..]) {
        (Form::Item, [groups, key, ..]) if groups.text == "groups" => Some(key),
        (Form::Other, [groups, key, ..]) if groups.text == "groups" && node.text.starts_with("groups.get(") => {
            Some(key)
        }
        (Form::Compare("in" | "not in"), [name, all]) if all.text == "group_names" || all.text == "groups" => {
            Some(name)
        }
        (Form::Compare("==" | "!="), [host, name]) if host.text == "inventory_hostname" => Some(name),
        _ => None,
    }
}

fn is_vacant(scope: &Scope, name: &str) -> bool {
    let inventory = &scope.world.inventory;
    !name.is_empty()
        && !name.contains(['*', '?', '~'])
        && inventory.find_host(name).is_none()
        && inventory.find_group(name).is_none_or(|group| inventory.members(group).is_empty())
        && !scope.world.memberships.iter().any(|membership| membership.may_be(name, inventory))
}
