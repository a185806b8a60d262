//! Which keywords exist where, and the reading of those that plays, roles, blocks and tasks share.

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::reader::{Reader, field, fields, one_or_many, quoted, suggestion};
use super::split::piece;
use crate::definition::{Definitions, fault_in_name};
use crate::diagnostic::{Diagnostic, Severity};
use crate::playbook::{Field, Keyword, Keywords};
use crate::semantics::loading;
use crate::value::Value;
use crate::yaml::Node;

/// The rule of a task's key that Ansible drops with a warning.
pub const IGNORED_KEYWORD: &str = "ignored-keyword";

bitflags::bitflags! {
    /// What holds a keyword.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(super) struct Place: u8 {
        const PLAY = 1;
        const IMPORT_PLAYBOOK = 1 << 1;
        const ROLE = 1 << 2;
        const ROLE_META = 1 << 3;
        const BLOCK = 1 << 4;
        const TASK = 1 << 5;
        const HANDLER = 1 << 6;
    }
}

impl Place {
    fn noun(self) -> &'static str {
        match self {
            Self::PLAY => "a play",
            Self::IMPORT_PLAYBOOK => "`import_playbook`",
            Self::ROLE => "a role",
            Self::ROLE_META => "a role's `meta/main.yml`",
            Self::BLOCK => "a block",
            Self::HANDLER => "a handler",
            _ => "a task",
        }
    }
}

#[derive(Clone, Copy)]
enum Slot {
    Single(Keyword),
    /// As `Single`, but a list or map is refused.
    Text(Keyword),
    /// Read by its name, here or by what holds it.
    Named,
}

const ANY: Place = Place::all();
const TASKS: Place = Place::TASK.union(Place::HANDLER);
const BLOCKS: Place = TASKS.union(Place::BLOCK);

const KEYWORDS: &[(&[&str], Place, Slot)] = {
    use Keyword::*;
    use Slot::*;
    &[
        (&["name", "vars", "environment", "module_defaults", "always_run"], ANY, Named),
        (&["sudo_pass", "su_pass"], ANY, Named),
        (&["any_errors_fatal"], ANY, Single(AnyErrorsFatal)),
        (&["become", "sudo", "su"], ANY, Single(Become)),
        (&["become_exe"], ANY, Text(BecomeExe)),
        (&["become_flags"], ANY, Text(BecomeFlags)),
        (&["become_method"], ANY, Text(BecomeMethod)),
        (&["become_user", "sudo_user", "su_user"], ANY, Text(BecomeUser)),
        (&["check_mode"], ANY, Single(CheckMode)),
        (&["connection"], ANY, Text(Connection)),
        (&["debugger"], ANY, Text(Debugger)),
        (&["diff"], ANY, Single(Diff)),
        (&["ignore_errors"], ANY, Single(IgnoreErrors)),
        (&["ignore_unreachable"], ANY, Single(IgnoreUnreachable)),
        (&["no_log"], ANY, Single(NoLog)),
        (&["port"], ANY, Single(Port)),
        (&["remote_user"], ANY, Text(RemoteUser)),
        (&["run_once"], ANY, Single(RunOnce)),
        (&["throttle"], ANY, Single(Throttle)),
        (&["timeout"], ANY, Single(Timeout)),
        (&["tags"], ANY.difference(Place::ROLE_META), Named),
        (&["collections"], ANY.difference(Place::IMPORT_PLAYBOOK), Named),
        (&["when"], BLOCKS.union(Place::ROLE).union(Place::IMPORT_PLAYBOOK), Named),
        (&["delegate_to"], BLOCKS.union(Place::ROLE), Text(DelegateTo)),
        (&["delegate_facts"], BLOCKS.union(Place::ROLE), Single(DelegateFacts)),
        (&["notify"], BLOCKS, Single(Notify)),
        (&["block", "rescue", "always"], Place::BLOCK, Named),
        (&["action", "local_action", "args", "loop", "loop_control", "register"], TASKS, Named),
        (&["changed_when", "failed_when", "until", "static", "first_available_file"], TASKS, Named),
        (&["async"], TASKS, Single(Async)),
        (&["delay"], TASKS, Single(Delay)),
        (&["poll"], TASKS, Single(Poll)),
        (&["retries"], TASKS, Single(Retries)),
        (&["listen"], Place::HANDLER, Named),
        (&["role"], Place::ROLE, Named),
        (&["allow_duplicates", "argument_specs", "dependencies", "galaxy_info"], Place::ROLE_META, Named),
        (&["hosts", "vars_files", "vars_prompt", "validate_argspec"], Place::PLAY, Named),
        (&["pre_tasks", "roles", "tasks", "post_tasks", "handlers"], Place::PLAY, Named),
        (&["accelerate", "accelerate_ipv6", "accelerate_port", "vault_password"], Place::PLAY, Named),
        (&["fact_path"], Place::PLAY, Text(FactPath)),
        (&["force_handlers"], Place::PLAY, Single(ForceHandlers)),
        (&["gather_facts"], Place::PLAY, Single(GatherFacts)),
        (&["gather_subset"], Place::PLAY, Single(GatherSubset)),
        (&["gather_timeout"], Place::PLAY, Single(GatherTimeout)),
        (&["max_fail_percentage"], Place::PLAY, Single(MaxFailPercentage)),
        (&["order"], Place::PLAY, Text(Order)),
        (&["serial"], Place::PLAY, Single(Serial)),
        (&["strategy"], Place::PLAY, Text(Strategy)),
        (&["user"], Place::PLAY, Text(RemoteUser)),
    ]
};

fn slot(name: &str, place: Place) -> Option<Slot> {
    static BY_NAME: LazyLock<FxHashMap<&str, (Place, Slot)>> = LazyLock::new(|| {
        KEYWORDS.iter().flat_map(|(names, places, slot)| names.iter().map(|name| (*name, (*places, *slot)))).collect()
    });
    BY_NAME.get(name).filter(|(places, _)| places.intersects(place)).map(|(_, slot)| *slot)
}

pub(super) fn is_keyword(name: &str, place: Place) -> bool {
    slot(name, place).is_some()
}

/// What to try for a word that is no keyword here.
pub(super) fn keyword_hint(name: &str, place: Place) -> Option<String> {
    let known = KEYWORDS.iter().filter(|(_, places, _)| places.intersects(place)).flat_map(|(names, ..)| *names);
    let owner = [Place::TASK, Place::HANDLER, Place::BLOCK].into_iter().find(|other| is_keyword(name, *other));
    match owner {
        Some(owner) => Some(format!("it is a keyword of {}", owner.noun())),
        None => suggestion(name, known.copied().chain(place.intersects(TASKS).then_some("with_items"))),
    }
}

pub(super) fn unknown_keyword(key: &Node, place: Place) -> Diagnostic {
    let problem = Diagnostic::load_error(key.span, format!("{} is not a keyword of {}", quoted(key), place.noun()));
    Diagnostic { help: key.as_str().and_then(|name| keyword_hint(name, place)), ..problem }
}

/// One allocation serves the many tasks that have no keywords.
pub(super) fn shared(keywords: Keywords) -> Arc<Keywords> {
    static NONE: LazyLock<Arc<Keywords>> = LazyLock::new(Arc::default);
    let Keywords { when, tags, environment, module_defaults, collections, vars, single, .. } = &keywords;
    let bare = [when, tags, environment, module_defaults].iter().all(|list| list.is_empty());
    if bare && collections.is_empty() && vars.is_none() && single.is_empty() { NONE.clone() } else { keywords.into() }
}

pub(super) fn set(keywords: &mut Keywords, keyword: Keyword, field: Field) {
    keywords.single.retain(|(other, _)| *other != keyword);
    keywords.single.push((keyword, field));
}

/// Tags as one text gives them: `a, b`.
pub(super) fn split_tags(tags: &Field) -> impl Iterator<Item = Field> {
    let names = tags.value.as_str().into_iter().flat_map(|text| text.split(','));
    names.map(|name| Field { value: piece(name.trim(), tags.value.marks), span: tags.span })
}

impl Reader<'_> {
    /// The keywords among a map's entries. `other` gets the entries that are no keyword of this place.
    pub fn keywords<'n>(
        &mut self,
        map: &'n Node,
        place: Place,
        mut other: impl FnMut(&mut Self, &'n Node, &'n Node),
    ) -> Keywords {
        let mut keywords = Keywords::default();
        for (key, value) in map.as_mapping().unwrap_or_default() {
            let name = key.as_str().unwrap_or_default();
            let Some(slot) = slot(name, place).filter(|_| place != Place::ROLE || !self.is_role_param(name)) else {
                other(self, key, value);
                continue;
            };
            self.check_version(name, key, place);
            match slot {
                Slot::Named => self.named_keyword(name, value, &mut keywords),
                Slot::Text(_) if value.as_scalar().is_none() => self.wrong_type(value, &quoted(key), "text"),
                Slot::Single(_) | Slot::Text(_) if value.is_null() => {}
                Slot::Single(keyword) | Slot::Text(keyword) => set(&mut keywords, keyword, field(value)),
            }
            if let "sudo" | "su" = name {
                set(&mut keywords, Keyword::BecomeMethod, field(key));
            }
        }
        keywords
    }

    /// The keywords of a map that holds nothing else.
    pub fn only_keywords(&mut self, map: &Node, place: Place) -> Keywords {
        self.keywords(map, place, |reader, key, _| reader.report(unknown_keyword(key, place)))
    }

    /// Reports a key that a task cannot have. Some versions and configurations only warn of it.
    pub fn invalid_task_key(&mut self, mut problem: Diagnostic, may_be_configured: bool) {
        let configured = may_be_configured && self.loader.semantics.config.invalid_task_attribute_failed == Some(false);
        if configured || self.has(loading::UNKNOWN_KEYWORDS_IGNORED) {
            problem.message.push_str(", so Ansible ignores it");
            (problem.rule, problem.severity) = (IGNORED_KEYWORD, Severity::Warning);
        }
        self.report(problem);
    }

    /// A role's entry takes any key, so what its Ansible does not know as a keyword is a parameter.
    fn is_role_param(&self, name: &str) -> bool {
        !self.has(loading::versions_with(name))
            || (matches!(name, "connection" | "port" | "remote_user") && self.has(loading::CONNECTION_ROLE_PARAMS))
    }

    fn check_version(&mut self, name: &str, key: &Node, place: Place) {
        let versions = loading::versions_with(name);
        let instead = match name {
            "sudo" | "su" => Some("`become`"),
            "sudo_user" | "su_user" => Some("`become_user`"),
            "always_run" => Some("`check_mode: false`"),
            "static" => Some("`import_tasks` or `include_tasks`"),
            "first_available_file" => Some("`with_first_found`"),
            "notify" if place == Place::BLOCK => {
                return self.require(loading::NOTIFY_ON_BLOCKS, key.span, || "`notify` on a block".into(), None);
            }
            _ => None,
        };
        self.require(versions, key.span, || format!("`{name}`"), instead);
    }

    fn named_keyword(&mut self, name: &str, value: &Node, keywords: &mut Keywords) {
        match name {
            "name" if value.as_scalar().is_none() => self.wrong_type(value, "`name`", "text"),
            "when" => keywords.when = fields(value),
            "environment" => keywords.environment = fields(value),
            "vars" => keywords.vars = self.vars(value),
            "tags" if value.as_str().is_some() => keywords.tags = split_tags(&field(value)).collect(),
            "tags" if value.as_sequence().is_some() => keywords.tags = fields(value),
            "tags" => self.wrong_type(value, "`tags`", "a list or text"),
            "collections" => {
                keywords.collections = one_or_many(value).iter().filter_map(Node::as_str).map(Into::into).collect();
            }
            "module_defaults" => match one_or_many(value).iter().find(|item| item.as_mapping().is_none()) {
                Some(item) => self.wrong_type(item, "`module_defaults`", "a map from modules to their arguments"),
                None => keywords.module_defaults = fields(value),
            },
            "always_run" if value.as_scalar().and_then(Value::as_flag) == Some(true) => {
                set(keywords, Keyword::CheckMode, Field { value: false.into(), span: value.span });
            }
            _ => {}
        }
    }

    fn vars(&mut self, node: &Node) -> Option<Arc<Definitions>> {
        if node.as_sequence().is_some() {
            self.require(loading::VARS_AS_LIST, node.span, || "`vars` as a list".into(), Some("one map"));
        }
        let mut definitions = Definitions::default();
        for map in one_or_many(node) {
            match map.to_definitions() {
                Some(more) => definitions.names.extend(more.names),
                None => self.wrong_type(map, "`vars`", "a map"),
            }
            for (key, _) in map.as_mapping().unwrap_or_default() {
                self.check_variable_name(key);
            }
        }
        (!definitions.is_empty()).then(|| definitions.into())
    }

    pub fn check_variable_name(&mut self, key: &Node) {
        if let Some(help) = fault_in_name(key.as_str().unwrap_or_default(), &self.loader.semantics) {
            self.error_with_help(key.span, format!("{} cannot be the name of a variable", quoted(key)), help);
        }
    }
}
