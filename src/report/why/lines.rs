//! Puts the reasons for a step into words.

use itertools::{Itertools, chain};

use super::{Line, Tone};
use crate::definition::Level;
use crate::explain::{Condition, Elsewhere, Items, Link, LinkKind, Missing, Origin, Part, Reach, Reasons, Verdict};
use crate::modules::Failure;
use crate::report::{HostNames, style};
use crate::source::{Sources, Span};
use crate::trace::{Skip, Status};
use crate::value::{Cause, CauseKind, Result, Truth, Value};

const MOST_LISTED: usize = 4;
const LONGEST_LABEL: usize = 40;
const LONGEST_TEXT: usize = 200;

pub struct Writer<'a> {
    pub sources: &'a Sources,
    pub names: &'a HostNames,
}

impl Writer<'_> {
    /// `file:line`, unless the span is nowhere.
    pub fn place(&self, span: Span) -> Option<String> {
        let whole_file = || self.sources.get(span.file).name.clone();
        (!span.is_nowhere()).then(|| if span.line == 0 { whole_file() } else { self.sources.place(span) })
    }

    pub fn at(&self, line: Line, span: Span) -> Line {
        Line { note: self.place(span), ..line }
    }

    pub fn origin(&self, origin: Origin) -> String {
        chain!([origin.level.name().to_owned()], self.place(origin.span)).join(", ")
    }

    pub fn link(&self, link: &Link) -> Line {
        let text = format!("via {} {}", link_name(link.kind), link.name);
        self.at(Line::new(Tone::Plain, text.trim_end()), link.span)
    }

    pub fn verdict(&self, verdict: &Verdict) -> Vec<Line> {
        match verdict {
            Verdict::Reached(reasons) => self.reasons(reasons),
            Verdict::NotReached(obstacle) => vec![self.obstacle(obstacle)],
        }
    }

    pub fn reasons(&self, reasons: &Reasons) -> Vec<Line> {
        chain!(self.conditions(&reasons.conditions, reasons.outcome.status), self.consequences(reasons)).collect()
    }

    /// All that follows the step's conditions.
    pub fn consequences(&self, reasons: &Reasons) -> Vec<Line> {
        let outcome = reasons.outcome;
        let source = reasons.source.iter().map(|(span, tree)| {
            let root = self.part(tree);
            self.at(Line { tone: Tone::Plain, text: format!("loop: {}", root.text), ..root }, *span)
        });
        let target = reasons.target.iter().map(|tree| {
            let root = self.part(tree);
            Line { tone: Tone::Plain, text: format!("includes: {}", root.text), ..root }
        });
        let plain = match (&outcome.skip, outcome.status) {
            (Some(Skip::NoItems), _) => Some("its loop has no items"),
            (Some(Skip::Module), _) => Some("the module declines to run: in check mode, or above the verbosity"),
            (_, Status::Ran)
                if reasons.conditions.is_empty() && reasons.items.is_empty() && reasons.target.is_none() =>
            {
                Some("it has no condition")
            }
            _ => None,
        };
        let branches = reasons
            .branches
            .iter()
            .map(|(span, cause)| self.at(Line::new(Tone::Unknown, format!("the template branches on {cause}")), *span));
        chain!(
            source,
            target,
            plain.map(|text| Line::new(Tone::Plain, text)),
            reasons.items.iter().map(|items| self.items(items, outcome.status)),
            reasons.doubts().into_iter().map(|cause| self.doubt(cause)),
            outcome.failure.iter().map(|failure| self.failure(failure, outcome.status)),
            branches,
            reasons.missing.iter().map(|missing| self.missing(missing)),
        )
        .collect()
    }

    fn conditions(&self, conditions: &[std::rc::Rc<Condition>], status: Status) -> Vec<Line> {
        let is_aside =
            |condition: &Condition| condition.holds.is_none() || condition.is_true() && status != Status::Ran;
        conditions.iter().map(|condition| Line { is_aside: is_aside(condition), ..self.condition(condition) }).collect()
    }

    pub fn condition(&self, condition: &Condition) -> Line {
        let (tone, verdict) = truth(condition);
        let tree = &condition.tree;
        let (root, text) = (self.part(tree), format!("{}: {}", condition.keyword, shortened(&tree.text)));
        // The root says no more than the verdict, unless it is a variable or gives something other than a boolean.
        let is_plain =
            !matches!(&tree.value, Some(Ok(value)) if value.as_bool().is_none() && value.as_unknown().is_none());
        let children = if is_plain && tree.origin.is_none() { root.children } else { vec![root] };
        self.at(Line { value: Some(verdict.into()), ..Line::new(tone, text) }, condition.span).with(children)
    }

    pub fn part(&self, part: &Part) -> Line {
        let value = part.value.as_ref().map_or_else(|| "not evaluated".into(), shown);
        let absorbed = part.absorbed_by.iter().map(|absorber| format!("absorbed by `{absorber}`"));
        let origin = part.origin.filter(|origin| origin.level < Level::Magic).map(|origin| self.origin(origin));
        let note = Some(absorbed.chain(origin).join("; ")).filter(|note| !note.is_empty());
        let line = Line { value: Some(value), note, ..Line::new(Tone::Part, shortened(&part.text)) };
        line.with(part.parts.iter().map(|part| self.part(part)))
    }

    fn items(&self, items: &Items, overall: Status) -> Line {
        let (status, tone) = status(items.status);
        let whose =
            (items.items.len() > 1 && !items.conditions.is_empty()).then(|| "with the values of the first".into());
        let line = Line::new(tone, format!("{status} for {}", listed(&items.items)));
        Line { note: whose, is_aside: items.status != overall, ..line }
            .with(self.conditions(&items.conditions, items.status))
    }

    fn doubt(&self, cause: &Cause) -> Line {
        let hint = settled_by(cause).map(|hint| Line::new(Tone::Dim, format!("to settle it, {hint}")));
        self.at(Line::new(Tone::Unknown, format!("it depends on {cause}")), cause.span).with(hint)
    }

    pub(super) fn failure(&self, failure: &Failure, status: Status) -> Line {
        let lead = if status == Status::Maybe { "if it runs, it fails" } else { "it fails" };
        let line = Line::new(Tone::False, format!("{lead}: {}", failure.error.to_string().trim_end()));
        let through = failure.error.undefined().into_iter().flat_map(|undefined| &undefined.through);
        let through =
            through.map(|(name, span)| self.at(Line::new(Tone::Plain, format!("read by `{}`", name.as_str())), *span));
        self.at(line, failure.error.span()).with(through)
    }

    pub fn missing(&self, missing: &Missing) -> Line {
        let absorbed = missing.absorbed_by.iter().map(|absorber| format!(", which `{absorber}` absorbs")).join("");
        let others = missing.elsewhere.len().checked_sub(MOST_LISTED + 1).filter(|others| *others > 0);
        let shown = missing.elsewhere.iter().take(if others.is_some() { MOST_LISTED } else { usize::MAX });
        let is_variable = missing.undefined.kind == crate::value::UndefinedKind::Variable;
        let notes = chain!(
            others.map(|others| format!("and in {} more places", others + 1)),
            (is_variable && missing.elsewhere.is_empty()).then(|| "nothing in this run sets it".into()),
            missing.near_miss.as_ref().map(|near| format!("did you mean `{near}`?")),
        );
        let line = Line::new(Tone::Plain, format!("{}{absorbed}", missing.undefined));
        line.with(shown.map(|one| self.elsewhere(one))).with(notes.map(|note| Line::new(Tone::Plain, note)))
    }

    fn elsewhere(&self, one: &Elsewhere) -> Line {
        let (level, hosts) = (one.level.name(), self.names.fold(&one.hosts));
        let text = match one.reach {
            Reach::OtherHosts => format!("set by {level}, but only on {hosts}"),
            Reach::Later => format!("set by {level} on {hosts}, but only later"),
            Reach::Skipped if one.hosts.is_empty() => "set by a task that the command line leaves out".into(),
            Reach::Skipped => format!("set by a task that is skipped on {hosts}"),
            Reach::OtherScope => format!("set in {level}, which do not reach here"),
        };
        self.at(Line::new(Tone::Plain, text), one.span)
    }
}

pub(super) fn link_name(kind: LinkKind) -> &'static str {
    match kind {
        LinkKind::ImportPlaybook => "import_playbook",
        LinkKind::Play => "play",
        LinkKind::Role => "role",
        LinkKind::Dependency => "dependency",
        LinkKind::Import => "import",
        LinkKind::Include => "include",
        LinkKind::Block => "block",
        LinkKind::Rescue => "rescue",
        LinkKind::Always => "always",
        LinkKind::Handlers => "handlers",
    }
}

pub(super) fn status(status: Status) -> (&'static str, Tone) {
    match status {
        Status::Ran => ("ran", Tone::Ran),
        Status::Skipped => ("skipped", Tone::Skipped),
        Status::Maybe => ("maybe", Tone::Maybe),
        Status::Failed => ("failed", Tone::Failed),
    }
}

pub(super) fn truth(condition: &Condition) -> (Tone, &'static str) {
    match &condition.holds {
        None => (Tone::Dim, "not evaluated"),
        Some(Ok(Truth::True)) => (Tone::True, "true"),
        Some(Ok(Truth::False)) => (Tone::False, "false"),
        Some(Ok(Truth::Unknown(_))) => (Tone::Unknown, "unknown"),
        Some(Err(_)) => (Tone::False, "error"),
    }
}

fn settled_by(cause: &Cause) -> Option<&'static str> {
    Some(match cause.kind {
        CauseKind::Fact => "use `--facts`, or `facts` in a scenario",
        CauseKind::Result => "give the task a stub under `results` in a scenario",
        CauseKind::Lookup => "give it under `lookups` in a scenario",
        CauseKind::Environment => "give it under `environment` in a scenario",
        CauseKind::Plugin => "use `--python-plugins`",
        CauseKind::Vault => "use `--vault-password-file`",
        CauseKind::File => "use `--allow-read`",
        CauseKind::Runtime | CauseKind::Unmodelled => return None,
    })
}

/// Short and redacted. An unknown says which values it may have, or what it depends on.
pub fn shown(value: &Result<Value>) -> String {
    let value = match value {
        Ok(value) => value.redacted(),
        Err(error) => return format!("error: {error}"),
    };
    match value.as_unknown().filter(|unknown| unknown.text.is_none()) {
        Some(unknown) if unknown.choices.is_empty() => "unknown".into(),
        Some(unknown) => {
            let choices = unknown.choices.iter().map(Value::shown).chain((!unknown.exists).then(|| "undefined".into()));
            shortened(&format!("unknown: {}", { choices }.join(" or ")))
        }
        None => match value.as_map().filter(|map| map.rest().is_some()) {
            Some(map) if map.is_empty() => "an unknown mapping".into(),
            Some(map) => format!("{} and unknown keys", Value::from((**map).clone()).shown()),
            None => value.shown(),
        },
    }
}

/// A loop's item. A long mapping goes by its `key` or `name`.
pub fn label(item: &Value) -> String {
    let (whole, name) = (item.shown(), item.get("key").or_else(|| item.get("name")));
    name.filter(|_| whole.len() > LONGEST_LABEL).map_or(whole, |name| name.shown())
}

pub(super) fn listed(values: &[Value]) -> String {
    let first = values
        .iter()
        .take(MOST_LISTED)
        .map(label)
        .take_while_inclusive(|text| text.len() <= LONGEST_LABEL)
        .collect_vec();
    match values.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

fn shortened(text: &str) -> String {
    style::shortened(text.trim(), LONGEST_TEXT)
}
