//! Old syntax inside expressions, which Ansible loads and only fails on, or misreads, when it runs.

use std::sync::LazyLock;

use regex::Regex;

use super::Loader;
use super::syntax::Construct;
use crate::semantics::{running, templating};
use crate::yaml::{Node, NodeKind};

const CONDITIONS: [&str; 5] = ["when", "changed_when", "failed_when", "until", "that"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static TEST_AS_FILTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\| *(changed|failed|skipped|success|succeeded|version_compare|match|search)(?-u:\b)"));

impl Loader {
    /// The first test that is used as a filter, in the files of tasks read so far.
    pub(super) fn test_as_filter(&self) -> Option<Construct> {
        self.first_in_documents(&|text| TEST_AS_FILTER.is_match(text), &|key, node| {
            static LITERAL: LazyLock<Regex> = LazyLock::new(|| pattern(r#"'[^']*'|"[^"]*""#));
            let text = node.as_str().filter(|text| TEST_AS_FILTER.is_match(text))?;
            let in_braces = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
            let mut expressions = CONDITIONS.contains(&key).then_some(text).into_iter().chain(in_braces);
            let test = expressions.find_map(|expression| {
                let test = TEST_AS_FILTER.captures(&LITERAL.replace_all(expression, ""))?[1].to_owned();
                (!self.may_define_filter(&test)).then_some(test)
            })?;
            let name = format!("the test `{test}` as a filter");
            Some(Construct { name, span: node.span, versions: templating::TESTS_AS_FILTERS })
        })
    }

    /// The first loop over an expression without braces.
    pub(super) fn bare_loop(&self) -> Option<Construct> {
        static BARE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(groups[.\[]|[A-Za-z0-9_.]+ *\||[A-Za-z0-9]+_[A-Za-z0-9_]+$|.*\.(results|stdout_lines)$)")
        });
        self.first_in_documents(&|text| text.contains("with_"), &|key, node| {
            let source = node.get(if node.get("with_dict").is_some() { "with_dict" } else { "with_items" })?;
            source.as_str().filter(|text| key != "vars" && !text.contains("{{") && BARE.is_match(text))?;
            let name = "a loop over a name without `{{ }}`".into();
            Some(Construct { name, span: source.span, versions: running::BARE_LOOPS })
        })
    }

    fn may_define_filter(&self, name: &str) -> bool {
        let quoted = [format!("'{name}':"), format!("\"{name}\":")];
        self.plugin_folders("filter_plugins").iter().any(|folder| {
            let files = self.sources.list(folder).into_iter().filter(|file| file.ends_with(".py"));
            let mut files = files.filter_map(|file| self.sources.read(&folder.join(file)).ok());
            files.any(|file| quoted.iter().any(|quoted| file.text.contains(quoted)))
        })
    }

    fn first_in_documents(&self, may_hold: &dyn Fn(&str) -> bool, find: Finder) -> Option<Construct> {
        let mut documents = self.documents.entries();
        documents.sort_by(|(left, _), (right, _)| left.cmp(right));
        let documents = documents.into_iter().filter_map(|(_, document)| document.ok());
        let mut documents = documents.filter(|document| may_hold(&self.sources.get(document.span.file).text));
        documents.find_map(|document| first_in("", &document, find))
    }
}

/// Looks at a node, given the key that it stands under.
type Finder<'a> = &'a dyn Fn(&str, &Node) -> Option<Construct>;

fn first_in(key: &str, node: &Node, find: Finder) -> Option<Construct> {
    find(key, node).or_else(|| match &node.kind {
        NodeKind::Scalar(_) => None,
        NodeKind::Sequence(items) => items.iter().find_map(|item| first_in(key, item, find)),
        NodeKind::Mapping(entries) => {
            entries.iter().find_map(|(key, value)| first_in(key.as_str().unwrap_or_default(), value, find))
        }
    })
}
