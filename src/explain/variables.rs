//! A variable's value at one moment, and every definition that it beat.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::conditions::{concealed, template_tree};
use super::{Condition, Explainer, Missing, Origin, Part, Site};
use crate::definition::Level;
use crate::inventory::HostId;
use crate::playbook::Field;
use crate::scenario::matches;
use crate::source::Span;
use crate::trace::Step;
use crate::value::{Cause, Name, Result, Truth, Value};
use crate::vars::{Guard, View};

#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// Just before a step, with the first item of its loop.
    Before(&'a Step),
    /// After the last play that the host is in.
    End,
}

pub struct Variable {
    /// As it was asked for, which may be with keys: `a.b[0]`.
    pub name: String,
    pub value: Result<Value>,
    /// Highest first.
    pub definitions: Vec<Definition>,
    /// How the template of the highest definition comes to its value.
    pub rendering: Option<Part>,
    pub missing: Option<Missing>,
}

pub struct Definition {
    pub origin: Origin,
    /// Not rendered.
    pub written: Value,
    /// The task that made it.
    pub task: Option<Span>,
    pub standing: Standing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Wins,
    /// It wins if the task that makes it runs, which this unknown decides.
    MayWin(Arc<Cause>),
    /// A higher mapping is merged into it, as `hash_behaviour` says.
    Merged,
    Overridden,
}

impl<'a> Explainer<'a> {
    /// The first step that a host takes at a site.
    pub fn moment(&self, site: &Site<'a>, host: HostId) -> Option<Moment<'a>> {
        site.steps.iter().find(|step| self.outcome(step, host).is_some()).map(|step| Moment::Before(step))
    }

    /// The variables that these names or patterns with `*` ask for; without any, all of the host's in detail enough
    /// for a list. Nothing, if the run does not come to a play that knows the host.
    pub fn variables(&self, moment: Moment<'a>, host: HostId, wanted: &[String]) -> Option<Vec<Variable>> {
        let view = self.view_at(moment, host)?;
        let no_log = matches!(moment, Moment::Before(step) if step.is_no_log());
        let all = || view.names().into_iter().map(Name::as_str).sorted();
        let names = wanted.iter().flat_map(|name| match name.contains('*') {
            true => all().filter(|known| matches(name, known)).collect(),
            false => vec![name.as_str()],
        });
        let names = if wanted.is_empty() { all().collect_vec() } else { names.unique().collect() };
        Some(names.into_iter().map(|name| self.variable(&view, name, no_log, !wanted.is_empty())).collect())
    }

    /// A condition on the variables that the run leaves a host with.
    pub fn at_end(&self, condition: &Field, host: HostId) -> Option<Rc<Condition>> {
        self.conditions(&self.view_at(Moment::End, host)?, "that", [condition], false).pop()
    }

    fn view_at(&self, moment: Moment<'a>, host: HostId) -> Option<View<'_>> {
        if let Moment::Before(step) = moment {
            let outcome = self.outcome(step, host)?;
            let view = self.view(step, host, outcome);
            let locals = outcome.items.first().into_iter().flat_map(|item| &item.locals);
            locals.for_each(|(name, value)| view.set_local(*name, value.clone()));
            return Some(view);
        }
        let own = self.trace.plays.iter().rfind(|play| play.hosts.contains(&host));
        let (scope, time) = &own.or(self.trace.plays.last())?.end;
        let view = |host| self.reader.view(&self.trace.store, scope, host, *time, Guard::CERTAIN);
        let is_known = host.index() < scope.world.inventory.host_count();
        is_known.then(|| if own.is_some() { view(Some(host)) } else { view(None).foreign(host) })
    }

    fn variable(&self, view: &View, asked: &str, no_log: bool, in_full: bool) -> Variable {
        let root = asked.split(['.', '[']).next().filter(|_| view.bindings(Name::new(asked)).next().is_none());
        let name = Name::new(root.unwrap_or(asked));
        let mut value = if name.as_str() == asked { view.get(name) } else { view.engine().expression(asked, view) };
        let mut definitions = self.definitions(view, name);
        // What a `no_log` task defines for itself is among its arguments, and any template may read that.
        let is_private = |definition: &Definition| {
            let is_own = matches!(definition.origin.level, Level::BlockVars | Level::TaskVars | Level::Local);
            no_log && (is_own || definition.written.needs_rendering())
        };
        if definitions.iter().any(is_private) {
            value = value.map(concealed).map_err(|error| error.secret());
            definitions.iter_mut().for_each(|definition| definition.written = concealed(definition.written.clone()));
        }
        let highest = definitions.iter().find(|definition| definition.standing != Standing::Overridden);
        let rendering = highest.filter(|_| in_full).and_then(|highest| template_tree(view, &highest.written, no_log));
        let undefined = value.as_ref().map_or_else(|error| error.undefined(), Value::first_undefined);
        let missing = undefined.filter(|_| in_full).map(|undefined| self.missing(undefined, None, view));
        Variable { name: asked.into(), value, definitions, rendering, missing }
    }

    fn definitions(&self, view: &View, name: Name) -> Vec<Definition> {
        let (mut is_settled, mut is_merging) = (false, false);
        let definitions = view.bindings(name).map(|binding| {
            let is_map = binding.value.as_map().is_some() && binding.level < Level::Magic;
            let standing = match view.guard().implies(binding.guard) {
                Truth::True if is_merging && is_map => Standing::Merged,
                Truth::True if !is_settled => Standing::Wins,
                Truth::Unknown(unknown) if !is_settled => Standing::MayWin(unknown.cause.clone()),
                _ => Standing::Overridden,
            };
            is_settled |= standing == Standing::Wins;
            is_merging =
                view.semantics().config.merge_hashes && is_map && matches!(standing, Standing::Wins | Standing::Merged);
            let task = binding.written.and_then(|time| self.trace.step_at(time)).map(|step| step.task.span);
            let origin = Origin { level: binding.level, span: binding.origin };
            Definition { origin, written: binding.value.into_owned(), task, standing }
        });
        // A role's variables are layered both for the play and for the role itself.
        definitions.unique_by(|it| (it.origin.span, it.written.fingerprint())).collect()
    }
}
