//! Puts together the layers that a step's hosts share.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::Options;
use super::hosts::Member;
use super::role_vars::{self, full_name};
use super::runner::{Runner, Walk};
use crate::definition::{Definitions, Layer, Level};
use crate::inventory::HostId;
use crate::playbook::{Action, Block, BlockKind, Keyword, Task, Use};
use crate::semantics::Semantics;
use crate::semantics::running::OUTER_BLOCK_VARS_WIN;
use crate::source::Span;
use crate::trace::{Frame, FrameKind};
use crate::value::{CauseKind, Kind, Marks, Unknown, Value};
use crate::vars::{Guard, Scope, World};

/// The parts of a scope that last for a play. Each is made again only when it has changed.
#[derive(Default)]
pub struct PlayScopes {
    /// The play's own variables, prompts and files.
    pub own: Vec<Layer>,
    /// The names of the play's `vars_files` depend on the host.
    pub has_host_files: bool,
    roles: Vec<PlayRole>,
    role_layers: Option<Vec<Layer>>,
    host_lists: Option<Layer>,
    batch_lists: Option<Layer>,
    /// Consecutive tasks mostly have one scope.
    last: Option<(Arc<Frame>, Arc<Scope>)>,
}

pub struct PlayRole {
    pub block: Arc<Block>,
    /// Its variables are shown to the whole play.
    pub is_public: bool,
    /// What the `include_role` that brought it gave it.
    pub given: Vec<Arc<Definitions>>,
}

impl PlayScopes {
    pub fn hosts_changed(&mut self) {
        (self.host_lists, self.batch_lists, self.last) = (None, None, None);
    }

    pub fn start_batch(&mut self) {
        self.roles.clear();
        (self.role_layers, self.batch_lists, self.last) = (None, None, None);
    }

    pub fn add_role(&mut self, role: PlayRole) {
        self.roles.push(role);
        (self.role_layers, self.last) = (None, None);
    }

    pub fn forget_last(&mut self) {
        self.last = None;
    }
}

fn layer<const N: usize>(level: Level, variables: [(&str, Value); N]) -> Layer {
    let mut definitions = Definitions::default();
    variables.into_iter().for_each(|(name, value)| definitions.insert(name, value, Span::default()));
    Layer { level, definitions: Arc::new(definitions) }
}

/// Extra vars, and the magic variables that come from the command line.
pub fn run_layers(options: &Options, semantics: &Semantics) -> Vec<Layer> {
    let texts = |texts: &[String]| Value::list(texts.iter().map(String::as_str));
    let version = semantics.version;
    let patch = |kind, text: Option<String>| {
        let unknown = Unknown::unmodelled("Ansible's patch level").of_kind(kind);
        Value::from(Unknown { text: text.map(Into::into), truth: (kind == Kind::Str).then_some(true), ..unknown })
    };
    let full = patch(Kind::Str, Some(format!("{version}.{}", crate::value::HOLE)));
    let version = Value::map([
        ("string", full.clone()),
        ("full", full),
        ("major", i64::from(version.major).into()),
        ("minor", i64::from(version.minor).into()),
        ("revision", patch(Kind::Number, None)),
    ]);
    let magic = layer(
        Level::Magic,
        [
            ("ansible_version", version),
            (
                "ansible_playbook_python",
                Unknown::new(CauseKind::Environment, "ansible_playbook_python").of_kind(Kind::Str).into(),
            ),
            ("ansible_config_file", semantics.config.file.as_deref().into()),
            ("ansible_check_mode", options.check.into()),
            ("ansible_diff_mode", options.diff.into()),
            ("ansible_forks", i64::from(semantics.config.forks.unwrap_or(5)).into()),
            ("ansible_inventory_sources", texts(&options.inventory_sources)),
            ("ansible_run_tags", if options.tags.is_empty() { Value::list(["all"]) } else { texts(&options.tags) }),
            ("ansible_skip_tags", texts(&options.skip_tags)),
            ("ansible_verbosity", i64::from(options.verbosity).into()),
        ],
    );
    let limit = options.limit.as_deref().map(|limit| layer(Level::Magic, [("ansible_limit", limit.into())]));
    let extra = options.extra_vars.iter().map(|vars| Layer { level: Level::ExtraVars, definitions: vars.clone() });
    extra.chain([magic]).chain(limit).collect()
}

impl Runner<'_> {
    pub fn start_play_scopes(&mut self) -> Walk {
        let play = self.play.frame.play.clone();
        self.world.take_if(|world| world.playbook_dir != play.directory);
        // What `import_playbook` gives beats the play's own, and the outer import the inner.
        let given = [&play.keywords].into_iter().chain(play.imports.iter().rev().map(|(_, keywords)| keywords));
        let given = given.filter_map(|keywords| keywords.vars.clone());
        self.play.scopes.own = given.map(|definitions| Layer { level: Level::PlayVars, definitions }).collect();
        let name = play.name.as_ref().map_or_else(|| play.hosts.value.clone(), |name| name.value.clone());
        let name = name.as_list().map(|hosts| hosts.iter().map(Value::text).join(",").into()).unwrap_or(name);
        self.play.scopes.own.push(layer(Level::Magic, [("ansible_play_name", name)]));

        let mut answers = Definitions::default();
        for prompt in &play.vars_prompt {
            // Without a terminal Ansible takes the default, and that is how a complete scenario was recorded.
            let answer = match &prompt.default {
                _ if prompt.encrypt || !self.reader.stubs.complete => {
                    Unknown::new(CauseKind::Runtime, prompt.name.as_str()).into()
                }
                Some(default) if default.value.as_str().is_some() => default.value.clone(),
                Some(default) => default.value.text().into_owned().into(),
                None => "None".into(),
            };
            let marks = if prompt.private { Marks::SECRET } else { Marks::empty() };
            answers.insert(prompt.name.as_str(), answer.marked(marks), prompt.span);
        }
        self.play.scopes.own.push(Layer { level: Level::VarsPrompt, definitions: Arc::new(answers) });
        self.load_play_roles();
        self.load_vars_files()
    }

    /// The scope of a task, or of the frame itself.
    pub fn scope(&mut self, frame: &Arc<Frame>, task: Option<&Task>) -> Arc<Scope> {
        self.refresh_scopes();
        let is_plain = task.is_none_or(|task| {
            task.keywords.vars.is_none()
                && [Keyword::Connection, Keyword::RemoteUser, Keyword::Port]
                    .iter()
                    .all(|own| task.keywords.get(*own).is_none())
        });
        let directory = task.map(|task| self.directory_of(task.span));
        if is_plain
            && let Some((last, scope)) = &self.play.scopes.last
            && Arc::ptr_eq(last, frame)
            && directory.is_none_or(|directory| scope.search_path.contains(&directory))
        {
            return scope.clone();
        }
        let scope = Arc::new(self.scope_afresh(frame, task));
        if is_plain {
            self.play.scopes.last = Some((frame.clone(), scope.clone()));
        }
        scope
    }

    pub fn scope_afresh(&self, frame: &Frame, task: Option<&Task>) -> Scope {
        let scopes = &self.play.scopes;
        let mut layers = vec![self.connection_layer(frame, task)];
        let lasting = scopes.own.iter().chain(scopes.role_layers.iter().flatten());
        layers.extend(lasting.chain(&scopes.host_lists).chain(&scopes.batch_lists).cloned());
        role_vars::own(frame, self.semantics(), &mut layers);
        self.nested_layers(frame, task, &mut layers);

        let roles = frame.role_uses().rev().map(|role| role.role.path.clone());
        let own = task.map(|task| self.directory_of(task.span));
        let search_path: Arc<[PathBuf]> = roles.chain(own).chain([frame.play.directory.clone()]).unique().collect();
        let environment =
            task.into_iter().flat_map(|task| frame.keywords(task)).flat_map(|keywords| &keywords.environment);
        let environment = Value::list(environment.map(|field| field.value.clone()));
        let folders = Value::list(search_path.iter().map(PathBuf::as_path));
        layers.push(layer(Level::Magic, [("ansible_search_path", folders), ("environment", environment)]));
        Scope::new(self.world.clone().unwrap_or_else(|| self.new_world()), distinct(layers), search_path)
    }

    fn directory_of(&self, span: Span) -> PathBuf {
        self.reader.engine.sources().get(span.file).path.parent().map(Into::into).unwrap_or_default()
    }

    fn new_world(&self) -> Arc<World> {
        let (inventory, directory) = (self.trace.inventory.clone(), self.play.frame.play.directory.clone());
        Arc::new(World::new(&self.trace.store, inventory, self.memberships.clone(), directory, &self.run_layers))
    }

    fn refresh_scopes(&mut self) {
        if self.world.is_none() {
            self.world = Some(self.new_world());
            self.play.scopes.last = None;
        }
        if self.play.scopes.role_layers.is_none() {
            self.play.scopes.role_layers = Some(self.play_role_layers());
        }
        if self.play.scopes.host_lists.is_none() {
            let all = self.host_names(self.play.hosts.iter().copied(), true);
            let left = self.host_names(self.play.hosts.iter().copied(), false);
            self.play.scopes.host_lists =
                Some(layer(Level::Magic, [("ansible_play_hosts_all", all), ("ansible_play_hosts", left)]));
        }
        if self.play.scopes.batch_lists.is_none() {
            let batch = match &self.play.order_doubt {
                Some(doubt) => doubt.vague().of_kind(Kind::List).into(),
                None => self.host_names(self.play.batch.iter().map(|member| member.host), false),
            };
            self.play.scopes.batch_lists =
                Some(layer(Level::Magic, [("ansible_play_batch", batch.clone()), ("play_hosts", batch)]));
        }
    }

    fn host_names(&self, hosts: impl Iterator<Item = HostId>, with_failed: bool) -> Value {
        let may_have_ended = |member: &Member| self.hosts[member.host].lasts_in_play.first().filter(|_| !with_failed);
        let mut batch = self.play.batch.iter();
        if let Some(doubt) = batch.find_map(|member| Guard::conditions(&member.guard).next().or(may_have_ended(member)))
        {
            return doubt.vague().of_kind(Kind::List).into();
        }
        Value::list(
            hosts.filter(|host| with_failed || !self.hosts[*host].removed).map(|host| self.trace.host_name(host)),
        )
    }

    fn play_role_layers(&self) -> Vec<Layer> {
        let (roles, mut layers) = (&self.play.scopes.roles, Vec::new());
        for role in roles.iter().filter(|role| role.is_public) {
            role_vars::exported(&role.block, &role.given, self.semantics(), &mut layers);
        }
        let listed = || roles.iter().filter_map(|role| role.block.role_use());
        let mut dependent: Vec<_> =
            listed().flat_map(|role| &role.role.dependencies).filter_map(|block| block.role_use()).collect();
        let mut next = 0;
        while let Some(role) = dependent.get(next).copied() {
            let new = role.role.dependencies.iter().filter_map(|block| block.role_use());
            let new: Vec<_> =
                new.filter(|new| dependent.iter().all(|known| known.role.path != new.role.path)).collect();
            dependent.extend(new);
            next += 1;
        }
        let own = Value::list(listed().map(full_name));
        let names = [
            ("ansible_role_names", Value::list(dependent.iter().copied().chain(listed()).map(full_name).unique())),
            ("ansible_dependent_role_names", Value::list(dependent.iter().copied().map(full_name).unique())),
            ("ansible_play_role_names", own.clone()),
            ("role_names", own),
        ];
        layers.push(layer(Level::Magic, names));
        distinct(layers)
    }

    /// The variables of the blocks, imports and includes around a task, and its own.
    fn nested_layers(&self, frame: &Frame, task: Option<&Task>, layers: &mut Vec<Layer>) {
        let mut frames: Vec<&Frame> = frame.ancestors().collect();
        frames.reverse();
        let mut add = |level, vars: Option<&Arc<Definitions>>| {
            layers.extend(vars.map(|vars| Layer { level, definitions: vars.clone() }))
        };
        let mut lowest_first = VecDeque::new();
        for frame in &frames {
            let (keywords, is_import) = match &frame.kind {
                FrameKind::Block(block) if block.role_use().is_none_or(|role| role.how == Use::Imported) => {
                    (Some(&*block.keywords), !matches!(block.kind, BlockKind::Written))
                }
                FrameKind::Include { task, .. } => match &task.action {
                    Action::IncludeTasks { apply } | Action::IncludeRole { apply } => (apply.as_deref(), false),
                    _ => continue,
                },
                _ => continue,
            };
            match !is_import && self.has(OUTER_BLOCK_VARS_WIN) {
                true => lowest_first.push_front(keywords),
                false => lowest_first.push_back(keywords),
            }
        }
        lowest_first.into_iter().flatten().for_each(|keywords| add(Level::BlockVars, keywords.plain_vars()));
        for frame in frames {
            if let FrameKind::Block(block) = &frame.kind {
                add(Level::IncludeParams, block.keywords.params.as_ref());
            } else if let FrameKind::Include { task, item, .. } = &frame.kind {
                let level = if task.module == "include" { Level::BlockVars } else { Level::IncludeParams };
                add(level, task.keywords.plain_vars());
                add(Level::IncludeParams, task.keywords.params.as_ref());
                add(Level::IncludeParams, Some(item));
                // The parameters of a role beat the variables that it gives to a role that it includes.
                let parent = frame.role().filter(|_| matches!(task.action, Action::IncludeRole { .. }));
                add(Level::IncludeParams, parent.map(|role| &role.params).filter(|params| !params.is_empty()));
            }
        }
        if let Some(task) = task {
            add(if task.is_include() { Level::IncludeParams } else { Level::TaskVars }, task.keywords.vars.as_ref());
        }
    }

    /// While a task runs, its connection's settings can be read as variables.
    fn connection_layer(&self, frame: &Frame, task: Option<&Task>) -> Layer {
        let mut definitions = Definitions::default();
        let user = self.semantics().config.remote_user.as_deref();
        let settings = [
            ("ansible_connection", Keyword::Connection, self.semantics().config.transport.as_deref().or(Some("ssh"))),
            ("ansible_user", Keyword::RemoteUser, user),
            ("ansible_port", Keyword::Port, None),
        ];
        for (name, keyword, default) in settings {
            let own = task.and_then(|task| task.keywords.get(keyword));
            let set = own.or_else(|| frame.inherited.iter().rev().find_map(|keywords| keywords.get(keyword)));
            // A keyword such as `remote_user: "{{ ansible_user }}"` reads the variable that it would define.
            let set = set.filter(|field| !field.value.text().contains("ansible_"));
            if let Some((value, span)) = set
                .map(|field| (field.value.clone(), field.span))
                .or(default.map(|text| (text.into(), Span::default())))
            {
                definitions.insert(name, value, span);
            }
        }
        Layer { level: Level::Implicit, definitions: Arc::new(definitions) }
    }
}

/// Of a layer that comes several times, only the last one counts.
fn distinct(layers: Vec<Layer>) -> Vec<Layer> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut kept: Vec<Layer> =
        layers.into_iter().rev().filter(|layer| seen.insert((layer.level, Arc::as_ptr(&layer.definitions)))).collect();
    kept.reverse();
    kept
}
