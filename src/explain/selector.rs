//! How a user names a task.

use std::fmt;

use itertools::Itertools;

use super::{Explainer, Site};
use crate::playbook::Task;
use crate::scenario::matches;
use crate::source::Sources;
use crate::trace::Frame;
use crate::value::Value;

const MOST_SUGGESTIONS: usize = 3;
const LEAST_SIMILARITY: f64 = 0.4;

/// A name in which `*` stands for any text, with or without `role : ` before it; or `file:line`.
#[derive(Clone, Debug)]
pub struct Selector {
    text: String,
}

impl From<&str> for Selector {
    fn from(text: &str) -> Self {
        Self { text: text.trim().into() }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Selector {
    /// The file and line, if it has that form. A column after them is allowed, as findings print one.
    fn place(&self) -> Option<(&str, u32)> {
        fn split(text: &str) -> Option<(&str, u32)> {
            text.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)))
        }
        let (file, line) = split(&self.text)?;
        Some(split(file).unwrap_or((file, line)))
    }

    fn fits_name(&self, site: &Site) -> bool {
        let with_role = |name: &str| site.frame.role().map(|used| format!("{} : {name}", used.role.name));
        site.names()
            .any(|name| matches(&self.text, &name) || with_role(&name).is_some_and(|name| matches(&self.text, &name)))
    }

    /// In each file that the path ends with, the task that starts at the line or last before it.
    fn at_place<'a>(&self, sites: &[Site<'a>], sources: &Sources) -> Vec<Site<'a>> {
        let Some((path, line)) = self.place() else { return Vec::new() };
        let path = path_clean::clean(path);
        let in_file = sites.iter().filter(|site| sources.get(site.task.span.file).path.ends_with(&path));
        let before = in_file.filter(|site| site.task.span.line <= line).collect_vec();
        let starts = before.iter().map(|site| (site.task.span.file, site.task.span.line)).into_grouping_map().max();
        before.into_iter().filter(|site| starts[&site.task.span.file] == site.task.span.line).cloned().collect()
    }

    fn pick<'a>(&self, sites: &[Site<'a>], sources: &Sources) -> Vec<Site<'a>> {
        let named = sites.iter().filter(|site| self.fits_name(site)).cloned().collect_vec();
        if named.is_empty() { self.at_place(sites, sources) } else { named }
    }
}

impl<'a> Explainer<'a> {
    /// Each place in the playbooks where a task fits the selector, in written order, whether or not it is reached.
    pub fn select(&self, selector: &Selector) -> Vec<Site<'a>> {
        let sources = self.run.engine.sources();
        let found = selector.pick(&self.sites().all, sources);
        if found.is_empty() { selector.pick(&self.sites_not_chosen(), sources) } else { found }
    }

    /// For a selector that fits nothing, the names or places that come nearest.
    pub fn suggest(&self, selector: &Selector) -> Vec<String> {
        let (sites, sources) = (self.sites().all.iter(), self.run.engine.sources());
        let candidates = match selector.place() {
            Some(_) => sites.map(|site| sources.place(site.task.span)).unique().collect_vec(),
            None => sites.flat_map(Site::names).unique().collect(),
        };
        let wanted = selector.text.to_lowercase().replace('*', "");
        let scored = candidates.into_iter().map(|candidate| {
            let folded = candidate.to_lowercase();
            let bonus = if folded.contains(&wanted) { 1.0 } else { 0.0 };
            (strsim::sorensen_dice(&wanted, &folded) + bonus, candidate)
        });
        let near = scored.filter(|(score, _)| *score >= LEAST_SIMILARITY).sorted_by(|a, b| b.0.total_cmp(&a.0));
        near.take(MOST_SUGGESTIONS).map(|(_, candidate)| candidate).collect()
    }
}

impl Site<'_> {
    /// The name as written, and each way that it is rendered. A task without one goes by its module.
    fn names(&self) -> impl Iterator<Item = String> {
        let written = self.task.name.iter().map(|name| &name.value);
        let is_templated = written.clone().any(Value::needs_rendering);
        let rendered = self.steps.iter().filter(move |_| is_templated).map(|step| &step.name);
        let modules = [&self.task.module, &self.task.full_module].into_iter().filter(|_| self.task.name.is_none());
        written.chain(rendered).map(|name| name.shown_text().trim().into()).chain(modules.map(ToString::to_string))
    }

    /// As Ansible prints it. A name that is rendered in several ways stays as it is written.
    pub fn name(&self) -> String {
        let written = self.task.name.as_ref().map(|name| &name.value);
        let rendered = self.steps.iter().map(|step| &step.name).all_equal_value().ok();
        task_name(&self.task, &self.frame, rendered.or(written))
    }
}

/// `role : name`, with the module in place of an empty name.
pub fn task_name(task: &Task, frame: &Frame, name: Option<&Value>) -> String {
    let name = name.map(Value::shown_text).filter(|name| !name.is_empty()).unwrap_or_else(|| task.module.to_string());
    frame.role().map_or_else(|| name.trim_end().into(), |used| format!("{} : {}", used.role.name, name.trim_end()))
}
