//! Explanations for scripts. Within a version, keys are only ever added.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Writer, lines, obstacles};
use crate::explain::{
    Account, Answer, Condition, Missing, Obstacle, Origin, Part, Proof, Reach, Reasons, Remedy, Verdict,
};
use crate::report::write_json;
use crate::source::Span;
use crate::trace::{Skip, Status};
use crate::value::{Cause, Result, Value};

const VERSION: u32 = 1;

pub fn write(accounts: &[Account], writer: &Writer, out: &mut dyn Write) -> io::Result<()> {
    let tasks = accounts.iter().map(|account| writer.account_json(account)).collect_vec();
    write_json(&json!({"version": VERSION, "tasks": tasks}), out)
}

/// The keys of both objects.
pub fn merged(mut first: Json, second: Json) -> Json {
    if let (Some(first), Json::Object(second)) = (first.as_object_mut(), second) {
        first.extend(second);
    }
    first
}

/// `value` or `error`.
pub fn evaluated(value: &Result<Value>) -> Json {
    value.as_ref().map_or_else(|error| json!({"error": error.to_string()}), |value| json!({"value": value}))
}

impl Writer<'_> {
    /// `object` with `file` and `line`, which are null for what is in no file.
    pub fn placed(&self, object: Json, span: Span) -> Json {
        let (file, line) = (!span.is_nowhere()).then(|| (self.sources.get(span.file).name.clone(), span.line)).unzip();
        merged(object, json!({"file": file, "line": line}))
    }

    pub fn origin_json(&self, origin: Origin) -> Json {
        self.placed(json!({"level": origin.level.name()}), origin.span)
    }

    fn account_json(&self, account: &Account) -> Json {
        let chain = account
            .chain
            .iter()
            .map(|link| self.placed(json!({"kind": lines::link_name(link.kind), "name": link.name}), link.span));
        let answers = account.answers.iter().map(|answer| self.answer_json(answer));
        let task = self.placed(json!({"name": account.name}), account.span);
        merged(task, json!({"chain": chain.collect_vec(), "answers": answers.collect_vec()}))
    }

    fn answer_json(&self, answer: &Answer) -> Json {
        let head = json!({
            "status": super::status(answer.verdict.outcome()).0.replace(' ', "-"),
            "hosts": answer.hosts,
            "included_for": answer.passes,
            "values_differ": answer.values_differ,
        });
        let body = match &answer.verdict {
            Verdict::Reached(reasons) => self.reasons_json(reasons),
            Verdict::NotReached(obstacle) => json!({"obstacle": self.obstacle_json(obstacle)}),
        };
        merged(merged(head, body), json!({"remedy": answer.remedy.as_ref().map(|remedy| self.remedy_json(remedy))}))
    }

    fn reasons_json(&self, reasons: &Reasons) -> Json {
        let outcome = reasons.outcome;
        let conditions = |all: &[std::rc::Rc<Condition>]| all.iter().map(|one| self.condition_json(one)).collect_vec();
        let items = reasons.items.iter().map(
            |items| json!({"status": items.status, "items": items.items, "conditions": conditions(&items.conditions)}),
        );
        let cause = |cause: &Cause, span| self.placed(json!({"unknown": cause.to_string()}), span);
        let skip = outcome.skip.as_ref().map(|skip| match skip {
            Skip::Condition(_) => "condition",
            Skip::NoItems => "no-items",
            Skip::EveryItem => "every-item",
            Skip::Module => "module",
        });
        let failure = outcome.failure.as_ref().map(|failure| &failure.error);
        json!({
            "skipped_by": skip,
            "conditions": conditions(&reasons.conditions),
            "loop": reasons.source.as_ref().map(|(span, tree)| self.placed(self.part_json(tree), *span)),
            "items": items.collect_vec(),
            "includes": reasons.target.as_ref().map(|target| self.part_json(target)),
            "depends_on": reasons.doubts().into_iter().map(|doubt| cause(doubt, doubt.span)).collect_vec(),
            "failure": failure.map(|error| self.placed(json!({"message": error.to_string()}), error.span())),
            "template_branches": reasons.branches.iter().map(|(span, doubt)| cause(doubt, *span)).collect_vec(),
            "undefined": reasons.missing.iter().map(|missing| self.missing_json(missing)).collect_vec(),
        })
    }

    fn condition_json(&self, condition: &Condition) -> Json {
        let head = json!({"keyword": condition.keyword, "verdict": lines::truth(condition).1.replace(' ', "-")});
        merged(self.placed(head, condition.span), json!({"tree": self.part_json(&condition.tree)}))
    }

    pub fn part_json(&self, part: &Part) -> Json {
        let head = merged(json!({"text": part.text}), part.value.as_ref().map(evaluated).unwrap_or_default());
        let parts = part.parts.iter().map(|part| self.part_json(part)).collect_vec();
        let origin = part.origin.map(|origin| self.origin_json(origin));
        merged(head, json!({"origin": origin, "absorbed_by": part.absorbed_by, "parts": parts}))
    }

    pub fn missing_json(&self, missing: &Missing) -> Json {
        let elsewhere = missing.elsewhere.iter().map(|one| {
            let reach = match one.reach {
                Reach::OtherHosts => "other-hosts",
                Reach::Skipped => "skipped",
                Reach::OtherScope => "other-scope",
                Reach::Later => "later",
            };
            self.placed(json!({"reach": reach, "level": one.level.name(), "hosts": one.hosts}), one.span)
        });
        json!({
            "name": missing.undefined.subject,
            "message": missing.undefined.to_string(),
            "absorbed_by": missing.absorbed_by,
            "set_elsewhere": elsewhere.collect_vec(),
            "near_miss": missing.near_miss,
        })
    }

    fn obstacle_json(&self, obstacle: &Obstacle) -> Json {
        let (kind, message, span) = obstacles::describe(obstacle);
        let details = match obstacle.reasons() {
            Some(reasons) => self.reasons_json(reasons),
            None => json!({"notes": self.obstacle(obstacle).children.iter().map(|line| &line.text).collect_vec()}),
        };
        merged(self.placed(json!({"kind": kind, "message": message}), span), details)
    }

    fn remedy_json(&self, remedy: &Remedy) -> Json {
        let named = |status: Option<Status>| status.map_or("not-reached", |status| lines::status(status).0);
        let (checked, status) = match remedy.proof {
            Proof::Step(status) => (Some("task"), Some(named(Some(status)))),
            Proof::Run(status) => (Some("run"), Some(named(status))),
            Proof::Conditions => (Some("conditions"), None),
            Proof::Unchecked => (None, None),
        };
        let changes = remedy.changes.iter().map(|change| self.change(change)).collect_vec();
        json!({"changes": changes, "checked": checked, "status": status})
    }
}
