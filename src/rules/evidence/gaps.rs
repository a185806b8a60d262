//! Undefined names that something absorbs on the way to a skip or to a play without hosts.

use std::sync::Arc;

use itertools::Itertools;

use super::readings::{explain, only_expression};
use super::{Case, Evidence, Part, Purpose, Reading, decides, missing_word, walk};
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::inventory::HostId;
use crate::playbook::{Block, Field};
use crate::source::Span;
use crate::template::{Explanation, Form};
use crate::trace::{FrameKind, Outcome, PlayRun, Skip, Step};
use crate::value::{Name, Truth, Undefined, UndefinedKind, Unknown, Value};
use crate::vars::{Guard, Time, View};

pub struct Gap<'a> {
    pub undefined: Arc<Undefined>,
    /// The condition, the source of the loop, or the host pattern.
    pub field: Field,
    /// The expression that names what is undefined, which may be a variable's.
    pub written: Span,
    pub play: &'a PlayRun,
    /// None for a host pattern.
    pub case: Option<Case<'a>>,
    /// What comes of it, as in "undefined, so `default` gives [] and 0 > 0 is false".
    pub label: String,
}

impl<'a> Gap<'a> {
    /// The variable, if a whole one is missing on the host itself.
    pub fn variable(&self) -> Option<Name> {
        let Undefined { kind, subject, host, .. } = &*self.undefined;
        (*kind == UndefinedKind::Variable && host.is_none()).then(|| Name::new(subject))
    }

    pub fn time(&self) -> Time {
        self.case.map_or(self.play.time, |case| case.step.time)
    }

    /// A warning at the undefined name, which goes on to say `cause`.
    pub fn warning(&self, evidence: &Evidence<'a>, rule: &'static str, cause: &str) -> Diagnostic {
        let message = format!("{} because {cause}", Self::consequence(evidence, &[self]));
        Diagnostic::new(rule, Severity::Warning, self.span(evidence), message).with_label(&self.label)
    }

    pub fn word(&self) -> &str {
        missing_word(&self.undefined)
    }

    pub fn span(&self, evidence: &Evidence<'a>) -> Span {
        evidence.word_at(self.written, self.word())
    }

    /// A note on the include, task or play that is the first to do nothing.
    pub fn victim(&self) -> Related {
        let Some(case) = self.case else {
            return Related { span: self.play.play.span, message: "this play misses its hosts".into() };
        };
        let holds_it = |block: &Block| block.keywords.when.iter().any(|field| field.span == self.field.span);
        let around = case.step.frame.ancestors().find_map(|frame| match &frame.kind {
            FrameKind::Block(block) if holds_it(block) => Some(block.span),
            _ => None,
        });
        around
            .map_or_else(|| case.note("is skipped"), |span| Related { span, message: "all of this is skipped".into() })
    }

    pub fn view(&self, evidence: &Evidence<'a>) -> View<'a> {
        self.case.map_or_else(|| play_view(evidence, self.play), |case| evidence.view(case))
    }

    /// Whether the skip would end if the variable held this value.
    pub fn opens_with(&self, evidence: &Evidence<'a>, name: Name, value: Value) -> bool {
        let view = self.view(evidence);
        view.set_local(name, value);
        self.opens(&view, &self.field.value)
    }

    /// Whether some value of the variable might end the skip.
    pub fn may_open(&self, evidence: &Evidence<'a>, name: Name) -> bool {
        self.opens_with(evidence, name, Unknown::unmodelled("any value").into())
    }

    /// Whether the skip would end if the field were `written`.
    pub fn opens(&self, view: &View, written: &Value) -> bool {
        let Some(case) = self.case else {
            let Ok(pattern) = view.finish(written) else { return false };
            let select = view.scope.world.inventory.select(&pattern.text(), view.semantics());
            return pattern.as_unknown().is_some() || select.is_ok_and(|selection| !selection.hosts.is_empty());
        };
        let mut others = case.conditions().filter(|field| field.span != self.field.span);
        let own = match case.false_condition() {
            Some(_) => view.condition(written),
            None => view.finish(written).map(|items| items.truth()),
        };
        own.map_or_else(|error| error.undefined().is_none(), |truth| !truth.is_false())
            && !others.any(|field| matches!(view.condition(&field.value), Ok(Truth::False)))
    }

    /// Each step that the same field skips in this play, with the hosts.
    pub fn skipped(&self, evidence: &Evidence<'a>) -> Vec<(&'a Step, Vec<HostId>)> {
        let Some(case) = self.case else { return Vec::new() };
        let is_skipped = |step: &Step, outcome| causes(step, outcome).contains(&self.field.span);
        let hosts =
            |step: &'a Step| step.by_host().filter(|(_, it)| is_skipped(step, it)).map(|(host, _)| host).collect();
        let steps = evidence.skipped_by(self.field.span).iter().filter(|step| step.play == case.step.play);
        steps.map(|step| (*step, hosts(step))).collect()
    }

    pub fn hosts(&self, evidence: &Evidence<'a>) -> Vec<HostId> {
        self.skipped(evidence).into_iter().flat_map(|(_, hosts)| hosts).unique().collect()
    }

    /// "2 tasks are skipped", for these gaps together.
    pub fn consequence(evidence: &Evidence<'a>, gaps: &[&Self]) -> String {
        let steps = gaps.iter().flat_map(|gap| gap.skipped(evidence)).map(|(step, _)| step);
        let steps = steps.unique_by(|step| {
            (step.task.span, Arc::as_ptr(&step.frame.play), step.frame.inherited.last().map(Arc::as_ptr))
        });
        match steps.collect_vec()[..] {
            [] => "a play misses its hosts".into(),
            [only] if only.task.module.starts_with("include") => "an include is skipped".into(),
            [_] => "a task is skipped".into(),
            ref several => format!("{} tasks are skipped", several.len()),
        }
    }
}

/// The conditions and the loop for which an outcome, or an item of it, is a skip.
fn causes<'o>(step: &Step, outcome: &'o Outcome) -> impl Iterator<Item = Span> + use<'o> {
    let source = step.task.repeat.as_ref().map(|repeat| repeat.source.span);
    outcome.items.iter().map(|item| &item.skip).chain([&outcome.skip]).filter_map(move |skip| match skip {
        Some(Skip::Condition(field)) => Some(field.span),
        Some(Skip::NoItems) => source,
        _ => None,
    })
}

fn play_view<'a>(evidence: &Evidence<'a>, play: &'a PlayRun) -> View<'a> {
    evidence.reader.view(&evidence.trace.store, &play.scope, None, play.time, Guard::CERTAIN)
}

/// Each undefined value in a part, with what absorbs it.
fn absorbed(part: &Part) -> Vec<(Arc<Undefined>, String)> {
    let mut found = Vec::new();
    walk(&part.tree, &mut |path| {
        if let [.., absorber, leaf] = path
            && let Some(undefined) = leaf.result().and_then(Value::as_undefined)
            && absorber.result().is_some_and(|value| value.as_undefined().is_none())
            && std::ptr::eq(&absorber.children[0], *leaf)
            && decides(path)
        {
            found.push((undefined.clone(), label(absorber, path)));
        }
    });
    found
}

fn label(absorber: &Explanation, path: &[&Explanation]) -> String {
    let shown = |node: &Explanation| node.result().map_or_else(|| node.text.clone(), Value::shown);
    let first = match &absorber.form {
        Form::Filter(name) => format!("undefined, so `{name}` gives {}", shown(absorber)),
        _ => format!("undefined, so `{}` is {}", absorber.text, shown(absorber)),
    };
    let compared = path.iter().rev().find_map(|node| match (&node.form, &node.children[..]) {
        (Form::Compare(sign), [left, right]) => {
            Some(format!(" and {} {sign} {} is {}", shown(left), shown(right), shown(node)))
        }
        _ => None,
    });
    first + &compared.unwrap_or_default()
}

impl<'a> Evidence<'a> {
    pub fn gaps(&self) -> &[Gap<'a>] {
        self.gaps.get_or_init(|| {
            let of_tasks = self.readings().iter().flat_map(|reading| self.gaps_of_reading(reading));
            let of_plays = self.trace.plays.iter().flat_map(|play| self.gaps_of_play(play));
            let identity = |gap: &Gap| (gap.field.span, gap.play.time, gap.undefined.to_string());
            of_tasks.chain(of_plays).unique_by(identity).collect()
        })
    }

    fn skipped_by(&self, cause: Span) -> &[&'a Step] {
        let of_step = |step: &'a Step| {
            step.outcomes.iter().flat_map(|it| causes(step, it)).dedup().map(move |cause| (cause, step))
        };
        let all = self.skips.get_or_init(|| self.trace.steps.iter().flat_map(of_step).into_group_map());
        all.get(&cause).map_or(&[], Vec::as_slice)
    }

    fn gaps_of_reading(&self, reading: &Reading<'a>) -> Vec<Gap<'a>> {
        let is_skipped = |case: &&Case| match reading.purpose {
            Purpose::When => case.false_condition().is_some_and(|field| field.span == reading.field.span),
            purpose => purpose == Purpose::EmptyLoop,
        };
        let Some(case) = reading.cases.iter().find(is_skipped) else { return Vec::new() };
        gaps_in(&reading.parts, &reading.field, &self.trace.plays[case.step.play], Some(*case))
    }

    fn gaps_of_play(&self, play: &'a PlayRun) -> Vec<Gap<'a>> {
        let Field { value: pattern, span } = &play.play.hosts;
        if play.unmatched.is_empty() && !play.hosts.is_empty() {
            return Vec::new();
        }
        let view = play_view(self, play);
        let of_term = |term: &Value| {
            let mut parts = explain(&view, &only_expression(term)?);
            parts[0].span = self.narrow(*span, &term.text(), pattern.as_list().map_or(1, |terms| terms.len() + 1));
            let gaps = gaps_in(&parts, &Field { value: term.clone(), span: parts[0].span }, play, None);
            Some(gaps).filter(|gaps| !gaps.iter().any(|gap| gap.opens(&view, term)))
        };
        pattern.one_or_many().iter().filter_map(of_term).concat()
    }
}

fn gaps_in<'a>(parts: &[Part], field: &Field, play: &'a PlayRun, case: Option<Case<'a>>) -> Vec<Gap<'a>> {
    let found = parts.iter().flat_map(|part| absorbed(part).into_iter().map(|found| (part.span, found)));
    found
        .map(|(written, (undefined, label))| Gap { undefined, field: field.clone(), written, play, case, label })
        .collect()
}
