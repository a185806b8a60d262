//! Which step of the base is which step now.

use std::collections::VecDeque;
use std::rc::Rc;

use arcstr::ArcStr;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::side::{LABELS, Side, Taken};
use super::{Both, State};
use crate::inventory::HostId;
use crate::trace::{Status, Step};

/// The steps of one host in order: each one's index in the trace, and that of its outcome.
type Course = Vec<(usize, u32)>;

/// A step on either side or both, as the first of some hosts takes it.
#[derive(Clone, Copy)]
pub(super) struct Pair<'s, 'a> {
    pub taken: Both<Option<Taken<'s, 'a>>>,
    /// Its place in the order has changed. With the step that now runs before it, if any does.
    pub moved: Option<Option<&'a Step>>,
}

/// How two courses correspond, by positions in them.
struct Alignment {
    partners: Both<Vec<Option<usize>>>,
    /// By a moved step's position now, that of the step which runs before it.
    moved: FxHashMap<usize, Option<usize>>,
}

struct Host {
    ids: Both<Option<HostId>>,
    courses: Both<Course>,
    alignment: Rc<Alignment>,
}

pub(super) struct Pairing<'s, 'a> {
    pub sides: Both<&'s Side<'a>>,
    hosts: IndexMap<ArcStr, Host>,
}

impl<'s, 'a> Pair<'s, 'a> {
    pub fn both(&self) -> Option<Both<Taken<'s, 'a>>> {
        Some([self.taken[0]?, self.taken[1]?])
    }

    /// The step now, or else in the base.
    pub fn newest(&self) -> Taken<'s, 'a> {
        self.taken[1].or(self.taken[0]).expect("a pair has a step on one side at least")
    }

    pub fn states(&self) -> Both<State> {
        self.taken.map(|taken| taken.map_or(State::NotReached, |taken| State::of(taken.outcome)))
    }
}

impl<'s, 'a> Pairing<'s, 'a> {
    pub fn new(sides: Both<&'s Side<'a>>) -> Self {
        let mut courses = IndexMap::<ArcStr, (Both<Option<HostId>>, Both<Course>)>::new();
        for side in sides.into_iter().rev() {
            let trace = side.explainer.trace;
            let mut by_host = vec![Course::new(); trace.inventory.host_count()];
            for (index, step) in trace.steps.iter().enumerate() {
                step.hosts.iter().for_each(|(host, outcome)| by_host[host.index()].push((index, *outcome)));
            }
            for (host, course) in (0..).map(HostId).zip(by_host) {
                let (ids, courses) = courses.entry(trace.host_name(host).clone()).or_default();
                (ids[side.index()], courses[side.index()]) = (Some(host), course);
            }
        }
        let mut alignments = FxHashMap::default();
        let hosts = courses.into_iter().map(|(name, (ids, courses))| {
            let outlines = sides.map(|side| outline(side, ids[side.index()], &courses[side.index()]));
            let alignment = alignments.entry(outlines).or_insert_with_key(|outlines| Rc::new(align(sides, outlines)));
            (name, Host { ids, courses, alignment: alignment.clone() })
        });
        Self { sides, hosts: hosts.collect() }
    }

    /// Every step with the hosts that have the same outcomes there: the present ones in order, then those that are gone.
    pub fn pairs(&self) -> Vec<(Pair<'s, 'a>, Vec<ArcStr>)> {
        let mut alike = IndexMap::<_, (Pair, Vec<ArcStr>), FxBuildHasher>::default();
        for (name, host) in &self.hosts {
            let [base, now] = &host.alignment.partners;
            let present = now.iter().enumerate().map(|(position, partner)| [*partner, Some(position)]);
            let gone = base.iter().positions(Option::is_none).map(|position| [Some(position), None]);
            for positions in present.chain(gone) {
                let pair = self.pair(host, positions);
                let key = match pair.both() {
                    Some(_) => [0, 1].map(|side| positions[side].map(|position| host.courses[side][position])),
                    // What only one side takes is not compared, so its arguments need not keep hosts apart.
                    None => pair.taken.map(|it| it.map(|it| (it.step.time as usize, State::of(it.outcome) as u32))),
                };
                alike.entry((key, pair.moved.is_some())).or_insert((pair, Vec::new())).1.push(name.clone());
            }
        }
        let pairs = alike.into_values();
        pairs.sorted_by_key(|(pair, _)| (pair.taken[1].is_none(), pair.newest().step.time)).collect()
    }

    /// The pair of a step that a host takes on one side.
    pub fn pair_of(&self, side: &Side, step: &Step, host: &str) -> Option<Pair<'s, 'a>> {
        let (host, own, steps) = (self.hosts.get(host)?, side.index(), &side.explainer.trace.steps);
        let position = host.courses[own].binary_search_by_key(&step.time, |(index, _)| steps[*index].time).ok()?;
        let mut positions = [host.alignment.partners[own][position]; 2];
        positions[own] = Some(position);
        Some(self.pair(host, positions))
    }

    fn pair(&self, host: &Host, positions: Both<Option<usize>>) -> Pair<'s, 'a> {
        let at = |side: usize, position: usize| {
            let (index, outcome) = host.courses[side][position];
            let step = &self.sides[side].explainer.trace.steps[index];
            Some(Taken {
                side: self.sides[side],
                step,
                host: host.ids[side]?,
                outcome: &step.outcomes[outcome as usize],
            })
        };
        let moved = positions[1].and_then(|position| host.alignment.moved.get(&position));
        Pair {
            taken: [0, 1].map(|side| at(side, positions[side]?)),
            moved: moved.map(|before| Some(at(1, (*before)?)?.step)),
        }
    }
}

/// Each step of a course, and whether it does something. Hosts with the same outlines share an alignment.
fn outline(side: &Side, host: Option<HostId>, course: &Course) -> Vec<(usize, bool)> {
    let acts = |(index, outcome): (usize, u32)| {
        let step = &side.explainer.trace.steps[index];
        let taken = Taken { side, step, host: host?, outcome: &step.outcomes[outcome as usize] };
        Some((index, taken.outcome.status != Status::Skipped && !taken.is_plumbing()))
    };
    course.iter().copied().filter_map(acts).collect()
}

/// Pairs by each label in turn: first what keeps its order, then what has moved.
fn align(sides: Both<&Side>, outlines: &Both<Vec<(usize, bool)>>) -> Alignment {
    let mut partners = outlines.each_ref().map(|outline| vec![None; outline.len()]);
    for (rank, keeps_order) in (0..LABELS).cartesian_product([true, false]) {
        let [(base_positions, base), (positions, now)] = [0, 1].map(|side| -> (Vec<usize>, Vec<u64>) {
            let free = partners[side].iter().positions(Option::is_none);
            free.filter_map(|position| Some((position, sides[side].labels[outlines[side][position].0][rank]?))).unzip()
        });
        for (old, new) in if keeps_order { in_order(&base, &now) } else { in_any_order(&base, &now) } {
            partners[0][base_positions[old]] = Some(positions[new]);
            partners[1][positions[new]] = Some(base_positions[old]);
        }
    }
    let acts = |side: usize, position: usize| outlines[side][position].1;
    let acting = partners[1].iter().enumerate().filter_map(|(now, base)| Some((now, (*base)?)));
    let (now, base): (Vec<_>, Vec<_>) = acting.filter(|(now, base)| acts(1, *now) && acts(0, *base)).unzip();
    let kept: FxHashSet<usize> =
        in_order(&base.iter().copied().sorted().collect_vec(), &base).into_iter().map(|(_, new)| new).collect();
    let moved = (0..now.len()).filter(|index| !kept.contains(index));
    Alignment { partners, moved: moved.map(|index| (now[index], index.checked_sub(1).map(|it| now[it]))).collect() }
}

/// The positions of a longest common subsequence.
fn in_order<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let operations = capture_diff_slices(Algorithm::Myers, old, new).into_iter();
    let equal = operations.filter(|operation| operation.tag() == DiffTag::Equal);
    equal.flat_map(|operation| operation.old_range().zip(operation.new_range())).collect()
}

/// Pairs the first of each label with the first, and so on.
pub(super) fn in_any_order(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let mut waiting = FxHashMap::<u64, VecDeque<usize>>::default();
    old.iter().enumerate().for_each(|(position, label)| waiting.entry(*label).or_default().push_back(position));
    new.iter()
        .enumerate()
        .filter_map(|(position, label)| Some((waiting.get_mut(label)?.pop_front()?, position)))
        .collect()
}
