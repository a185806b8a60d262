//! Follows a difference back through variables, to the definition that has changed.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::side::{Taken, body};
use super::values::{compare, digest};
use super::{Both, Cause, Detail, conditions};
use crate::definition::Level;
use crate::explain::winner;
use crate::template::Engine;
use crate::value::{Data, Marks, Name, Undefined, Value, secrets_are_shown};
use crate::vars::View;

/// How many variables one search reads.
const MOST_READS: usize = 400;
const LONGEST_VALUES: usize = 100;

pub(super) struct Search {
    seen: FxHashSet<(Name, u32)>,
    /// A `no_log` task reads these variables, so their values are not told.
    is_discreet: bool,
}

/// The variables that a value names, at any depth.
pub(super) fn names_in(value: &Value, engine: &Engine) -> Vec<Name> {
    match &value.data {
        Data::List(list) => list.iter().flat_map(|item| names_in(item, engine)).collect(),
        Data::Map(map) => map.values().flat_map(|item| names_in(item, engine)).collect(),
        _ => engine.names(value, false),
    }
}

pub(super) fn names_in_conditions(taken: Taken) -> Vec<Name> {
    conditions::fields(taken).flat_map(|field| taken.side.engine.names(&field.value, true)).collect()
}

/// Those of the loop, the arguments and the keywords.
pub(super) fn names_in_body(taken: Taken) -> Vec<Name> {
    let (task, frame) = (&taken.step.task, &taken.step.frame);
    let keywords = frame.keywords(task).flat_map(|it| it.single.iter().map(|(_, field)| field).chain(&it.environment));
    let fields = task.repeat.iter().map(|repeat| &repeat.source).chain([&task.args]).chain(&task.templated_args);
    let assertions = task
        .args
        .value
        .get("that")
        .into_iter()
        .flat_map(|that| that.as_list().map_or(vec![that.clone()], |list| list.to_vec()));
    let asserted = assertions.flat_map(|that| taken.side.engine.names(&that, true));
    fields.chain(keywords).flat_map(|field| names_in(&field.value, taken.side.engine)).chain(asserted).collect()
}

impl Search {
    /// The origin of the first of these variables that differs.
    pub fn run(taken: Both<Taken>, names: Vec<Name>) -> Option<Cause> {
        let is_discreet = !secrets_are_shown() && taken.iter().any(|it| it.step.is_no_log());
        Self { seen: FxHashSet::default(), is_discreet }.among(taken, names)
    }

    fn among(&mut self, taken: Both<Taken>, names: Vec<Name>) -> Option<Cause> {
        let views = taken.map(|taken| taken.view());
        names.into_iter().find_map(|name| self.follow(taken, &views, name))
    }

    fn follow(&mut self, taken: Both<Taken>, views: &Both<View>, name: Name) -> Option<Cause> {
        if self.seen.len() >= MOST_READS || !self.seen.insert((name, taken[1].step.time)) {
            return None;
        }
        let values =
            views.each_ref().map(|view| view.get(name).unwrap_or_else(|_| Undefined::variable(name.as_str()).into()));
        if digest(&values[0]) == digest(&values[1]) {
            return None;
        }
        let bindings = views.each_ref().map(|view| winner(view, name));
        // A loop's item follows from the loop's source.
        if bindings.iter().flatten().any(|binding| binding.level == Level::Local) {
            return None;
        }
        let deeper = match &bindings {
            [Some(old), Some(new)] if digest(&old.value) == digest(&new.value) => {
                self.among(taken, names_in(&new.value, taken[1].side.engine))
            }
            [Some(old), Some(new)] => {
                old.written.zip(new.written).and_then(|times| self.in_setters(taken, times.into()))
            }
            _ => None,
        };
        deeper.or_else(|| {
            let side = usize::from(bindings[1].is_some());
            let location = bindings[side].as_ref().and_then(|binding| taken[side].side.locate(binding.origin));
            Some(Cause { variable: Some(name.as_str()), ..Cause::new(self.sentence(name, &values), location) })
        })
    }

    /// Where the same task sets the variable on both sides, the cause lies in what that task reads.
    fn in_setters(&mut self, readers: Both<Taken>, times: Both<u32>) -> Option<Cause> {
        let [old, new] = [0, 1].map(|side| {
            let Taken { side: run, host, .. } = readers[side];
            run.taken(run.explainer.trace.step_at(times[side])?, host)
        });
        let setters = [old?, new?];
        let names = [names_in_conditions(setters[1]), names_in_body(setters[1])].concat();
        (body(&setters[0].step.task) == body(&setters[1].step.task)).then(|| self.among(setters, names))?
    }

    fn sentence(&self, name: Name, values: &Both<Value>) -> String {
        let name = name.as_str();
        let is_told =
            !self.is_discreet && (secrets_are_shown() || !values.iter().any(|value| value.holds(Marks::SECRET)));
        let mut details = Vec::new();
        compare(name, values.each_ref().map(Some), &mut details);
        match (values.each_ref().map(|value| value.as_undefined().is_some()), details.into_iter().exactly_one()) {
            ([_, true], _) => format!("`{name}` is no longer defined"),
            ([true, _], _) if is_told && !values[1].holds(Marks::UNKNOWN) => {
                format!("`{name}` is now defined, as {}", values[1].shown())
            }
            ([true, _], _) => format!("`{name}` is now defined"),
            (_, Ok(Detail::Value { path, before, after })) if is_told => match (before, after) {
                (Some(old), Some(new)) if old.len() + new.len() <= LONGEST_VALUES => {
                    format!("`{path}` changes from {old} to {new}")
                }
                (None, Some(new)) if new.len() <= LONGEST_VALUES => format!("`{path}` is added, as {new}"),
                (Some(old), None) if old.len() <= LONGEST_VALUES => format!("`{path}`, which was {old}, is removed"),
                _ => format!("`{path}` changes"),
            },
            _ => format!("`{name}` changes"),
        }
    }
}
