//! A tag selects a dynamic include, and none of the tasks that it brings in.

use arcstr::ArcStr;
use rustc_hash::FxHashSet;

use super::evidence::Evidence;
use super::findings::Findings;
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::playbook::Node;
use crate::trace::{Omitted, Step};
use crate::vars::Time;

pub const ID: &str = "tags-stop-at-include";

pub fn check(evidence: &Evidence, findings: &mut Findings) {
    let (trace, options) = (evidence.trace, evidence.run.options);
    let selected = trace.steps.iter().filter(|_| !options.tags.is_empty());
    let selected = selected.filter(|step| tags(step).iter().any(|tag| options.tags.contains(tag) && tag != "always"));
    let fruitful: FxHashSet<Time> = selected.flat_map(|step| step.frame.include_times()).collect();
    for omission in &trace.omissions {
        let (Node::Task(task), Omitted::Tags(own)) = (&omission.node, &omission.reason) else { continue };
        let is_unwanted = |tag: &ArcStr| tag == "never" || options.skip_tags.iter().any(|skipped| tag == skipped);
        let include = omission
            .frame
            .include_times()
            .next()
            .filter(|time| !fruitful.contains(time) && !own.iter().any(is_unwanted));
        let Some(include) = include.and_then(|time| trace.step_at(time)) else { continue };
        let given = tags(include);
        // With `always`, an include only opens the way to the tags inside.
        let wanted =
            given.iter().find(|tag| options.tags.contains(tag)).filter(|_| !given.iter().any(|tag| tag == "always"));
        let Some(tag) = wanted else { continue };
        if !findings.has(include.task.span) {
            let message = format!("the tag `{tag}` selects this include, but none of the tasks in it");
            let warning = Diagnostic::new(ID, Severity::Warning, include.task.span, message)
                .with_label("the tags of a dynamic include are not inherited")
                .with_help(format!("add `apply: {{tags: [{tag}]}}`, or import it instead"));
            let first = Related { span: task.span, message: "this is the first task that is left out".into() };
            findings.of(include.task.span, || warning).noting([first]).on(include.hosts.iter().map(|(host, _)| *host));
        }
    }
}

fn tags(step: &Step) -> Vec<String> {
    let fields = step.frame.keywords(&step.task).flat_map(|keywords| &keywords.tags);
    fields.map(|field| field.value.text().into_owned()).collect()
}
