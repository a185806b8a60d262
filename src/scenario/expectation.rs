//! What a scenario says must hold of its run.

use serde::Deserialize;

use super::fields::{Fields, Result, fault, guarded_text, mapping};
use crate::playbook::Field;
use crate::source::Span;
use crate::value::Value;
use crate::yaml::Node;

pub(super) const TASK_KEYS: &[&str] =
    &["task", "handler", "role", "hosts", "only", "status", "message", "args", "contains", "lacks", "before", "after"];
pub(super) const THAT_KEYS: &[&str] = &["that", "hosts", "only"];
pub(super) const FINDING_KEYS: &[&str] = &["finding", "hosts", "only", "raised", "message"];

#[derive(Clone, Debug)]
pub struct Expectation {
    pub claim: Claim,
    /// The terms of a host pattern. Without any, the hosts that the claim can be about.
    pub hosts: Vec<String>,
    /// Patterns for the cells of a matrix in which it applies. Without any, all.
    pub only: Vec<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Claim {
    Tasks(Box<TaskClaim>),
    /// Conditions on a host's variables at the end of the run.
    That(Vec<Field>),
    Finding(FindingClaim),
}

#[derive(Clone, Debug)]
pub struct TaskClaim {
    /// As `why --task` takes it. Without one, the claim is about `role` as a whole.
    pub task: Option<String>,
    pub is_handler: bool,
    pub role: Option<String>,
    pub status: Expected,
    /// A pattern for part of the failure's text.
    pub message: Option<String>,
    /// Rendered arguments that one call must have.
    pub args: Option<Value>,
    /// Parts of that call's text.
    pub contains: Vec<Value>,
    /// Text that no call has.
    pub lacks: Vec<Value>,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expected {
    Ran,
    /// The playbook passes over it.
    Skipped,
    Failed,
    /// It is skipped, or a failure ends the run before it.
    NotRun,
}

#[derive(Clone, Debug)]
pub struct FindingClaim {
    /// A pattern for a rule's id.
    pub rule: String,
    pub raised: bool,
    pub message: Option<String>,
}

impl Expectation {
    pub(super) fn read(node: &Node) -> Result<Self> {
        let any = Fields::new(node, "an expectation", &[TASK_KEYS, &THAT_KEYS[..1], &["finding", "raised"]].concat())?;
        let claim = if any.node("that").is_some() {
            let conditions = Fields::new(node, "an expectation with `that`", THAT_KEYS)?.nodes("that");
            if conditions.is_empty() {
                return Err(fault(node.span, "`that` needs a condition"));
            }
            Claim::That(conditions.iter().map(|node| Field { value: node.to_value(), span: node.span }).collect())
        } else if let Some(rule) = any.text("finding")? {
            let fields = Fields::new(node, "an expectation on a finding", FINDING_KEYS)?;
            let (raised, message) = (fields.get("raised")?.unwrap_or(true), fields.text("message")?);
            Claim::Finding(FindingClaim { rule, raised, message })
        } else {
            Claim::Tasks(Box::new(TaskClaim::read(node)?))
        };
        Ok(Self { claim, hosts: any.texts("hosts")?, only: any.texts("only")?, span: node.span })
    }
}

impl TaskClaim {
    fn read(node: &Node) -> Result<Self> {
        let fields = Fields::new(node, "an expectation on tasks", TASK_KEYS)?;
        let (task, handler, message) = (fields.text("task")?, fields.text("handler")?, fields.text("message")?);
        if task.is_some() && handler.is_some() {
            return Err(fault(node.span, "an expectation takes `task` or `handler`, not both"));
        }
        let args = fields.node("args").map(|args| mapping(args, "`args`").map(|_| args.to_value())).transpose()?;
        let parts = |key| fields.nodes(key).iter().map(|part| guarded_text(part, key)).collect::<Result<Vec<_>>>();
        let claim = Self {
            is_handler: handler.is_some(),
            task: task.or(handler),
            role: fields.text("role")?,
            status: fields.get("status")?.unwrap_or(if message.is_some() { Expected::Failed } else { Expected::Ran }),
            message,
            args,
            contains: parts("contains")?,
            lacks: parts("lacks")?,
            before: fields.texts("before")?,
            after: fields.texts("after")?,
        };
        claim.contradiction().map_or(Ok(()), |message| Err(fault(node.span, message)))?;
        Ok(claim)
    }

    pub fn is_about_calls(&self) -> bool {
        self.args.is_some() || !self.contains.is_empty() || !self.lacks.is_empty()
    }

    fn contradiction(&self) -> Option<&'static str> {
        let needs_a_run = self.is_about_calls() || !self.before.is_empty() || !self.after.is_empty();
        if self.task.is_none() && self.role.is_none() {
            Some("an expectation needs `task`, `handler`, `role`, `that` or `finding`")
        } else if self.message.is_some() && self.status != Expected::Failed {
            Some("`message` goes with `status: failed`")
        } else if needs_a_run && matches!(self.status, Expected::Skipped | Expected::NotRun) {
            Some("a task that does not run has no arguments, text or order")
        } else {
            None
        }
    }
}
