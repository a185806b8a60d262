//! How a project overrules findings: levels in `playsim.toml`, and `# noqa` comments.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Rule;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::{Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Off,
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct RuleId(String);

impl TryFrom<String> for RuleId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        match is_binding(Rule::find(&id)?.id) {
            true => Err(format!("`{id}` has no level, since it means that the run is incomplete")),
            false => Ok(Self(id)),
        }
    }
}

/// The table `[rules]`.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Policy(BTreeMap<RuleId, Level>);

/// Hiding such a finding would pass a run that did not happen.
pub fn is_binding(rule: &str) -> bool {
    [Diagnostic::LOAD_ERROR, Diagnostic::LIMIT].contains(&rule)
}

impl Policy {
    fn level(&self, rule: &str) -> Option<Level> {
        self.0.iter().find(|(id, _)| id.0 == rule).map(|(_, level)| *level)
    }

    pub(super) fn is_off(&self, rule: &str) -> bool {
        self.level(rule) == Some(Level::Off)
    }

    /// The findings that the project does not silence, each at the level that it gives them.
    pub fn apply(&self, findings: impl IntoIterator<Item = Diagnostic>, sources: &Sources) -> Vec<Diagnostic> {
        let mut has_waivers = FxHashMap::default();
        let mut is_waived_at = |span: Span, rule: &str| {
            let file = sources.get(span.file);
            *has_waivers.entry(span.file).or_insert_with(|| file.text.contains("noqa"))
                && is_waived(&file.text, span.line, rule)
        };
        findings.into_iter().filter_map(|finding| self.judged(finding, &mut is_waived_at)).collect()
    }

    fn judged(&self, finding: Diagnostic, is_waived_at: &mut impl FnMut(Span, &str) -> bool) -> Option<Diagnostic> {
        let severity = match self.level(finding.rule) {
            None => finding.severity,
            Some(Level::Off) => return None,
            Some(Level::Note) => Severity::Note,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Error) => Severity::Error,
        };
        let mut places = finding.related.iter().map(|note| note.span).chain([finding.span]);
        let is_silenced = !(is_binding(finding.rule) && severity == Severity::Error)
            && places.any(|place| is_waived_at(place, finding.rule));
        (!is_silenced).then_some(Diagnostic { severity, ..finding })
    }
}

/// A comment holds for its own line, or for the next if it stands alone, and for all that is nested under that.
fn is_waived(text: &str, line: u32, rule: &str) -> bool {
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').lines().take(line as usize).collect();
    let (mut depth, mut is_attached) = (usize::MAX, false);
    lines.iter().rev().any(|line| {
        let content = line.trim_start();
        if !content.starts_with('#') {
            // A dash counts as indentation, since a list may stand level with its key.
            let own = line.len() - content.len() + usize::from(content.starts_with("- "));
            is_attached = own < depth && !content.is_empty();
            depth = if is_attached { own } else { depth };
        }
        is_attached && names_rule(line, rule)
    })
}

fn names_rule(line: &str, rule: &str) -> bool {
    let listed = line.split('#').skip(1).filter_map(|comment| comment.trim_start().strip_prefix("noqa"));
    listed.flat_map(|ids| ids.split([':', ',', ' ', '\t'])).any(|id| id == rule)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_covers_its_line_and_what_is_nested_under_it() {
        for (text, line, is_covered) in [
            ("when: x  # noqa: a-rule", 1, true),
            ("when: x  # noqa yaml[truthy], a-rule\r\n", 1, true),
            ("when: x  # noqa: a-rule-too", 1, false),
            ("when: x  # noqa", 1, false),
            ("{{ x }} {# noqa: a-rule #}", 1, true),
            ("- name: a  # noqa: a-rule\n  when:\n  - x", 3, true),
            ("# noqa: a-rule\n- name: a\n\n  when: x", 4, true),
            ("- name: a  # noqa: a-rule\n- name: b\n  when: x", 3, false),
            ("- name: a\n  vars: {}  # noqa: a-rule\n  when: x", 3, false),
            ("# noqa: a-rule\n\nwhen: x", 3, false),
            ("\u{feff}# noqa: a-rule\n- name: a\n- name: b", 3, false),
        ] {
            assert_eq!(is_waived(text, line, "a-rule"), is_covered, "{text}");
        }
    }
}
