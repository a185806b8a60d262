//! The `{% if %}` tests in a task's arguments and template that are worth a closer look.

use std::cell::LazyCell;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

use super::{Case, Evidence};
use crate::playbook::Field;
use crate::source::Span;
use crate::template::lookups::{Found, find_file};
use crate::value::{Marks, Name, Value};
use crate::vars::View;

/// What stands in each `{% %}`, with its offset.
fn tags(template: &str) -> impl Iterator<Item = (usize, &str)> {
    static OPENING: LazyLock<Finder> = LazyLock::new(|| Finder::new("{%"));
    OPENING.find_iter(template.as_bytes()).filter_map(|start| {
        let (inner, _) = template[start + 2..].split_once("%}")?;
        Some((start, inner.trim_matches(['-', '+']).trim()))
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The tests that read none of the template's own names, and in which text may be taken for something else.
fn tests<'t>(template: &'t str, view: &View) -> Vec<(usize, &'t str)> {
    static QUOTED_OPERAND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)['"] or ['"]"#).expect("the pattern is valid"));
    let is_ambiguous = |word: &str| {
        let winner = view.bindings(Name::new(word)).next().filter(|winner| winner.value.as_str().is_some());
        winner.is_some_and(|it| it.value.as_flag().is_some() || it.value.text().parse::<f64>().is_ok())
    };
    let all = tags(template).filter_map(|(at, tag)| Some((at, tag.strip_prefix("if ").or(tag.strip_prefix("elif "))?)));
    let bound = LazyCell::new(|| bound_names(template));
    all.filter(|(_, test)| words(test).any(is_ambiguous) || test.contains(" or ") && QUOTED_OPERAND.is_match(test))
        .filter(|(_, test)| !words(test).any(|word| bound.contains(&word)))
        .collect()
}

/// The names that a template gives values itself, and some other words.
fn bound_names(template: &str) -> Vec<&str> {
    let binders = tags(template).filter_map(|(_, tag)| match tag.split_once(' ')? {
        ("for", rest) => rest.split(" in ").next(),
        ("set" | "with", rest) => rest.split('=').next(),
        ("macro" | "import" | "from", rest) => Some(rest),
        _ => None,
    });
    binders.flat_map(words).collect()
}

impl<'a> Evidence<'a> {
    pub(super) fn branches(&self, case: Case<'a>) -> Vec<Field> {
        let (task, view, mut found) = (&case.step.task, self.view(case), Vec::new());
        for (name, span) in &task.arg_spans {
            let Some(value) = task.args.value.get(name).filter(|it| !it.holds(Marks::SECRET)) else { continue };
            let tests = value.as_str().map(|text| tests(text, &view)).unwrap_or_default();
            found.extend(
                tests.into_iter().map(|(_, test)| Field { value: test.into(), span: self.word_at(*span, test) }),
            );
        }
        let source = task.args.value.get("src").filter(|_| task.module == "template");
        if let Some(source) = source.and_then(|source| view.finish(&source).ok())
            && let Found::At(path) =
                find_file(self.sources(), &case.step.scope.search_path, "templates", &source.text())
            && let Some(file) = self.sources().read(&path).ok().filter(|file| !file.secret)
        {
            let span = |at: usize| Span::new(file.id, file.text[..at].matches('\n').count() as u32 + 1, 1);
            found.extend(
                tests(&file.text, &view)
                    .into_iter()
                    .map(|(at, test)| Field { value: Value::from(test), span: span(at) }),
            );
        }
        found
    }
}
