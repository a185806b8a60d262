//! A play: its batches, and its sections with their flushes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::handlers::Handlers;
use super::hosts::{Flow, Member};
use super::runner::{Runner, Stop, Walk};
use super::scopes::PlayScopes;
use crate::diagnostic::Diagnostic;
use crate::inventory::HostId;
use crate::playbook::{Field, Keyword, Keywords, Node, Play, Task};
use crate::semantics::running::HANDLERS_IN_LOCKSTEP;
use crate::trace::{Frame, PlayRun};
use crate::value::{CauseKind, Truth, Unknown, Value};
use crate::vars::Guard;

pub struct PlayState {
    pub frame: Arc<Frame>,
    /// Every host of the play within the limit, failed ones too.
    pub hosts: Vec<HostId>,
    pub batch: Vec<Member>,
    /// Set if it is unknown which of the hosts comes first.
    pub order_doubt: Option<Arc<Unknown>>,
    /// How many hosts have failed in this batch.
    pub failures: usize,
    /// Those of them that `max_fail_percentage` counts: it misses a host that had an `always` still to come.
    pub losses: usize,
    pub max_fail_percentage: Option<f64>,
    pub scopes: PlayScopes,
    pub handlers: Handlers,
    pub forces_handlers: bool,
    /// By a role's identity and host: whether the role has run to its end.
    pub completed_roles: FxHashMap<(u64, HostId), Truth>,
    /// For each role being walked, by host: whether any of its tasks ran.
    pub role_activity: Vec<FxHashMap<HostId, Truth>>,
    /// How many enclosing blocks have a `rescue`, and how many an `always`, still to come.
    pub rescues: usize,
    pub finals: usize,
    pub include_depth: usize,
    /// The steps being walked are only for their writes.
    pub is_rehearsing: bool,
}

impl PlayState {
    pub fn new(play: Arc<Play>) -> Self {
        Self {
            frame: Frame::of_play(play, false),
            hosts: Vec::new(),
            batch: Vec::new(),
            order_doubt: None,
            failures: 0,
            losses: 0,
            max_fail_percentage: None,
            scopes: PlayScopes::default(),
            handlers: Handlers::default(),
            forces_handlers: false,
            completed_roles: FxHashMap::default(),
            role_activity: Vec::new(),
            rescues: 0,
            finals: 0,
            include_depth: 0,
            is_rehearsing: false,
        }
    }
}

impl Runner<'_> {
    pub fn run_play(&mut self, play: &Arc<Play>) -> Walk {
        if play.hosts.span.is_nowhere() {
            let problem = Diagnostic::load_error(play.span, "this play has no `hosts`");
            return Err(problem.with_help("a file of tasks needs a play that imports it").into());
        }
        self.play = PlayState::new(play.clone());
        self.hosts.grow(self.trace.inventory.host_count());
        self.start_play_scopes()?;
        let scope = self.scope(&self.play.frame.clone(), None);
        let pattern = self.play_value(&play.hosts, "`hosts`")?;
        let (members, unmatched) = self.select_hosts(&pattern, play.hosts.span)?;
        self.play.order_doubt = self.doubt_about_order(&pattern);
        self.play.hosts = members.iter().map(|member| member.host).collect();
        let hosts = self.play.hosts.clone();
        let (index, end) = (self.trace.plays.len(), (scope.clone(), self.time));
        self.trace.plays.push(PlayRun { play: play.clone(), pattern, unmatched, hosts, time: self.time, scope, end });
        if members.is_empty() {
            return Ok(());
        }
        let walked = self.run_batches(play, members);
        self.trace.plays[index].end = (self.scope(&self.play.frame.clone(), None), self.tick());
        walked
    }

    fn run_batches(&mut self, play: &Arc<Play>, members: Vec<Member>) -> Walk {
        self.read_vars_folders()?;
        self.note_strategy()?;
        let percentage = self.play_keyword(Keyword::MaxFailPercentage)?;
        self.play.max_fail_percentage = percentage.and_then(|value| value.text().trim_end_matches('%').parse().ok());
        self.restore_hosts(&members);
        self.play.scopes.hosts_changed();
        for batch in self.batches(members)? {
            self.restore_hosts(&self.play.batch.clone());
            match self.run_batch(play, batch) {
                Ok(()) | Err(Stop::Batch) if self.play.failures == self.play.batch.len() => return Err(Stop::Run),
                Ok(()) | Err(Stop::Batch) => {}
                Err(Stop::Play) => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(())
    }

    /// Brings back into `ansible_play_hosts` those that left it without failing.
    fn restore_hosts(&mut self, members: &[Member]) {
        for member in members {
            let state = &mut self.hosts[member.host];
            if std::mem::replace(&mut state.removed, state.failed) != state.failed {
                self.play.scopes.hosts_changed();
            }
        }
    }

    fn run_batch(&mut self, play: &Arc<Play>, batch: Vec<Member>) -> Walk {
        for member in &batch {
            let state = &mut self.hosts[member.host];
            state.flow = if state.failed { Flow::Ended } else { Flow::Running };
            state.pending.clear();
            state.lasts_in_play.clear();
        }
        (self.play.batch, self.play.failures, self.play.losses) = (batch.clone(), 0, 0);
        (self.play.rescues, self.play.finals, self.play.include_depth) = (0, 0, 0);
        self.play.completed_roles.clear();
        self.play.role_activity.clear();
        self.load_play_roles();
        self.gather_facts(play, &batch)?;

        self.play.forces_handlers = match self.play_keyword(Keyword::ForceHandlers)? {
            Some(value) => value.as_flag() == Some(true),
            None => self.options.force_handlers || self.semantics().config.force_handlers,
        };
        let walked = self.run_sections(play, &batch);
        batch.iter().for_each(|member| self.hosts[member.host].passes_for_well = false);
        if !self.has(HANDLERS_IN_LOCKSTEP) && matches!(walked, Ok(()) | Err(Stop::Batch | Stop::Play)) {
            self.flush_for_all(None)?;
        }
        walked
    }

    fn run_sections(&mut self, play: &Play, batch: &[Member]) -> Walk {
        // Forced handlers stand in an `always` around each section.
        let has_always = self.play.forces_handlers && self.has(HANDLERS_IN_LOCKSTEP);
        self.play.finals = usize::from(has_always);
        let frame = self.play.frame.clone();
        for section in [&[&play.pre_tasks][..], &[&play.roles, &play.tasks], &[&play.post_tasks]] {
            let entered = self.hosts.running(batch);
            section.iter().try_for_each(|nodes| self.nodes(nodes, &frame, &entered))?;
            let failing = if has_always { self.hosts.turn(&entered, Flow::Failing, Flow::Running) } else { Vec::new() };
            self.flush(&entered)?;
            self.hosts.turn(&failing, Flow::Running, Flow::Failing);
        }
        Ok(())
    }

    fn gather_facts(&mut self, play: &Play, batch: &[Member]) -> Walk {
        let gathering = self.semantics().config.gathering.as_deref().unwrap_or("implicit");
        let mut members = batch.to_vec();
        match self.play_keyword(Keyword::GatherFacts)?.map(|value| (value.as_flag(), value.as_unknown().cloned())) {
            Some((_, Some(unknown))) => members.iter_mut().for_each(|member| member.guard = member.guard.and(&unknown)),
            Some((Some(true), _)) => {}
            None if gathering != "explicit" => {}
            _ => return Ok(()),
        }
        if gathering == "smart" {
            let store = &self.trace.store;
            members
                .retain(|member| !store.facts(member.host, self.time + 1).is_some_and(|facts| facts.were_gathered()));
        }
        let subset = play.keywords.get(Keyword::GatherSubset).map(|subset| ("gather_subset", subset.value.clone()));
        let always = play.keywords.tags.is_empty().then(|| Field { value: "always".into(), span: play.span });
        let task = Task {
            id: play.id,
            span: play.span,
            name: Some(Field { value: "Gathering Facts".into(), span: play.span }),
            full_module: "gather_facts".into(),
            module: "gather_facts".into(),
            args: Field { value: Value::map(subset), span: play.span },
            keywords: Arc::new(Keywords { tags: always.into_iter().collect(), ..Keywords::default() }),
            ..Task::default()
        };
        self.nodes(&[Node::Task(Arc::new(task))], &self.play.frame.clone(), &members)
    }

    fn batches(&mut self, mut members: Vec<Member>) -> Walk<Vec<Vec<Member>>> {
        let inventory = &self.trace.inventory;
        let names: FxHashMap<_, _> =
            members.iter().map(|member| (member.host, inventory.host(member.host).name.clone())).collect();
        match self.play_keyword(Keyword::Order)?.unwrap_or_default().as_str() {
            Some("sorted") => members.sort_by_key(|member| &names[&member.host]),
            Some("reverse_sorted") => members.sort_by_key(|member| std::cmp::Reverse(&names[&member.host])),
            Some("reverse_inventory") => members.reverse(),
            Some("shuffle") => self.play.order_doubt = Some(Unknown::new(CauseKind::Runtime, "order: shuffle").into()),
            _ => {}
        }
        let serial = self.play_keyword(Keyword::Serial)?.unwrap_or_default();
        let sizes = serial.one_or_many();
        let (total, mut rest, mut batches) = (members.len(), &members[..], Vec::new());
        while !rest.is_empty() {
            let size = sizes.get(batches.len()).or(sizes.last()).and_then(|size| batch_size(&size.text(), total));
            let (batch, later) = rest.split_at(size.unwrap_or(total).min(rest.len()));
            batches.push(batch.to_vec());
            rest = later;
        }
        Ok(batches)
    }

    fn note_strategy(&mut self) -> Walk {
        if let Some(strategy) = self.play_keyword(Keyword::Strategy)?
            && !strategy.text().ends_with("linear")
        {
            let span = self.play.frame.play.keywords.get(Keyword::Strategy).map(|field| field.span).unwrap_or_default();
            self.note(Diagnostic::not_simulated(
                span,
                format!("the strategy {} is simulated as linear", strategy.shown()),
            ));
        }
        Ok(())
    }

    fn play_keyword(&mut self, keyword: Keyword) -> Walk<Option<Value>> {
        let play = self.play.frame.play.clone();
        let value = play.keywords.get(keyword).map(|field| self.play_value(field, "this keyword")).transpose()?;
        Ok(value.filter(|value| !value.is_omit() && !value.is_null()))
    }

    /// Renders a field with the play's variables, which have no host.
    pub fn play_value(&mut self, field: &Field, what: &str) -> Walk<Value> {
        let scope = self.scope(&self.play.frame.clone(), None);
        self.tick();
        self.view(&scope, None, Guard::CERTAIN)
            .finish(&field.value)
            .map_err(|error| Stop::broken(what, &error, field.span))
    }
}

/// `None` stands for all the hosts that are left.
fn batch_size(serial: &str, total: usize) -> Option<usize> {
    match serial.strip_suffix('%') {
        Some(percent) => Some(((percent.parse::<f64>().ok()? / 100.0 * total as f64) as usize).max(1)),
        None => serial.trim().parse().ok().filter(|size| *size > 0),
    }
}
