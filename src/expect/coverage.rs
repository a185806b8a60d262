//! The tasks that no run executes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::explain::{Explainer, task_name};
use crate::source::Sources;
use crate::trace::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    Never,
    /// Only where an unknown decides.
    Maybe,
    Run,
}

#[derive(Debug, Serialize)]
pub struct Uncovered {
    pub file: String,
    pub line: u32,
    pub name: String,
    pub reach: Reach,
}

/// Every task that some playbook can come to, by its file with links resolved, its line and its column.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<(PathBuf, u32, u32), (Reach, String)>);

impl Coverage {
    pub fn of(explainer: &Explainer, sources: &Sources) -> Self {
        let mut coverage = Self::default();
        for site in explainer.every_site().into_iter().filter(|site| site.task.span != site.frame.play.span) {
            let (span, file) = (site.task.span, sources.get(site.task.span.file));
            let outcomes = site.steps.iter().flat_map(|step| &step.outcomes);
            let reach = match outcomes.map(|outcome| outcome.status).max() {
                Some(Status::Ran | Status::Failed) => Reach::Run,
                Some(Status::Maybe) => Reach::Maybe,
                Some(Status::Skipped) | None => Reach::Never,
            };
            let name = task_name(&site.task, &site.frame, site.task.name.as_ref().map(|name| &name.value));
            if let Some(path) = sources.real_path(&file.path) {
                coverage.note((path, span.line, span.column), (reach, name));
            }
        }
        coverage
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(place, task)| self.note(place, task));
    }

    fn note(&mut self, place: (PathBuf, u32, u32), task: (Reach, String)) {
        let known = self.0.entry(place).or_insert((Reach::Never, String::new()));
        *known = task.max(known.clone());
    }

    pub fn task_count(&self) -> usize {
        self.0.len()
    }

    /// By file and line, with paths from `folder`.
    pub fn uncovered(&self, folder: &Path) -> Vec<Uncovered> {
        let left = self.0.iter().filter(|(_, (reach, _))| *reach != Reach::Run);
        left.map(|((path, line, _), (reach, name))| {
            let file = pathdiff::diff_paths(path, folder).unwrap_or_default().to_string_lossy().into_owned();
            Uncovered { file, line: *line, name: name.clone(), reach: *reach }
        })
        .collect()
    }
}
