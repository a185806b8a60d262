//! A module that runs on the host. Its result is a stub's, over the machine's, over its model's, over an unknown.

use std::sync::Arc;

use super::machine::{self, Machine};
use super::model::Model;
use super::{Answer, Call, Effect, Memory, Returned, controller, stubs};
use crate::semantics::modules::{CREATES_WORKS_IN_CHECK_MODE, JOB_STATE_IS_BOOLEAN, SKIPPED_COMMAND_HAS_OUTPUT};
use crate::value::{Kind, Map, Truth, Unknown, Value};

/// The keys that a module which ran does not return.
pub const NOT_RETURNED: &[&str] = &["skipped", "skip_reason"];
/// The same, for one that is known to be neither a package manager nor a job.
const NOT_RETURNED_BY_PLAIN: &[&str] = &["skipped", "skip_reason", "results", "ansible_job_id", "started", "finished"];

/// `content` is the text that `template` has rendered.
pub fn run(call: &Call, content: Option<&Value>) -> Answer {
    if call.view.stubs().complete {
        let returned = stubs::answer(call)?.unwrap_or_default();
        return Ok(Returned { effect: returned.entries.get("ansible_facts").cloned().map(Effect::Facts), ..returned });
    }
    let remote = Remote { call, model: Model::of(call), result: call.unknown_result() };
    if let Some(model) = &remote.model {
        model.check_arguments(call)?;
    }
    let declines = remote.declines();
    if declines == Some(true) {
        return Ok(remote.declined());
    }
    let stubbed = stubs::answer(call)?;
    let machine = Machine::of(call);
    let is_needed = remote.is_needed(machine.as_ref());
    let source = remote.model.as_ref().filter(|_| !is_needed.is_false()).map_or(Ok(None), |_| controller::source(call));
    let mut returned = match (source, machine) {
        (Err(failure), _) => Returned::from(failure).with("changed", false),
        (Ok(source), Some(machine)) if !is_needed.is_false() => {
            machine::run(machine, remote.model.as_ref(), content, source.as_deref())
        }
        _ => Returned::default(),
    };
    match stubbed {
        Some(stubbed) => returned.yield_to(stubbed),
        None => remote.note_skipping(&mut returned, declines, &is_needed),
    }
    if !remote.model.as_ref().is_some_and(Model::only_reads) && controller::may_be_written(call) {
        returned.memories.push(Memory::ControllerWritten);
    }
    Ok(remote.completed(returned, &is_needed))
}

struct Remote<'a> {
    call: &'a Call<'a>,
    model: Option<Model>,
    result: Unknown,
}

impl Remote<'_> {
    fn is(&self, modules: &[&str]) -> bool {
        self.model.is_some() && modules.contains(&self.call.module)
    }

    fn part(&self, key: &str, kind: Kind) -> Unknown {
        Unknown { exists: true, kind, ..self.result.field(key) }
    }

    /// Whether check mode keeps the module from running.
    fn declines(&self) -> Option<bool> {
        let call = self.call;
        match &self.model {
            _ if !call.check_mode => Some(false),
            _ if self.is(&["command", "shell", "script"]) => match call.argument(&["creates", "removes"]) {
                Some(_) => call.view.semantics().has(CREATES_WORKS_IN_CHECK_MODE).then_some(false),
                None => Some(true),
            },
            model => model.as_ref()?.supports_check_mode(call).map(|supports| !supports),
        }
    }

    fn declined(&self) -> Returned {
        let semantics = self.call.view.semantics();
        let mut returned = Returned::default().with("skipped", true).with("changed", false);
        returned.set("msg", self.part("msg", Kind::Str));
        if self.is(&["command", "shell"]) && semantics.has(SKIPPED_COMMAND_HAS_OUTPUT) {
            returned = returned.with("changed", !semantics.has(CREATES_WORKS_IN_CHECK_MODE)).with("rc", 0);
            for stream in ["stdout", "stderr"] {
                returned = returned.with(stream, "").with(&format!("{stream}_lines"), Vec::new());
            }
            returned.rest = Some(Arc::new(self.result.clone()));
        }
        returned
    }

    /// Whether `creates` and `removes` leave the module anything to do.
    fn is_needed(&self, machine: Option<&Machine>) -> Truth {
        let is_conditional = self.is(&["command", "shell", "script", "unarchive", "uri", "expect"]);
        let each = [("creates", false), ("removes", true)].into_iter().filter(|_| is_conditional);
        each.fold(Truth::True, |all, (option, must_exist)| {
            let Some(path) = self.call.argument(&[option]).filter(|path| !path.truth().is_false()) else { return all };
            match machine.and_then(|machine| machine.exists(&path)) {
                Some(exists) => all.and((exists == must_exist).into()),
                None => all.and(Truth::Unknown(Arc::new(self.part("changed", Kind::Bool)))),
            }
        })
    }

    fn note_skipping(&self, returned: &mut Returned, declines: Option<bool>, is_needed: &Truth) {
        let skips_if_unneeded = self.is(&["script", "unarchive"]);
        if declines.is_none() || skips_if_unneeded && matches!(is_needed, Truth::Unknown(_)) {
            returned.set("skipped", Unknown { exists: false, ..self.part("skipped", Kind::Bool) });
        } else if skips_if_unneeded && is_needed.is_false() {
            returned.set("skipped", true);
        }
    }

    /// Adds what the model knows of the entries that `returned` lacks, and leaves the rest unknown.
    fn completed(&self, mut returned: Returned, is_needed: &Truth) -> Returned {
        let call = self.call;
        let code = returned.entries.get("rc").map(|code| code.as_int() == Some(0));
        let succeeds = returned.entries.get("failed").map(|failed| failed.truth().is_false()).or(code);
        let runs = returned.truth("skipped").is_false() && !call.is_detached;
        let is_whole = runs && succeeds.unwrap_or(!call.expects_failure);
        let shape = self.model.as_ref().map(|model| model.shape(&self.result)).unwrap_or_default();
        for (key, part) in shape.as_map().into_iter().flat_map(|shape| shape.iter()) {
            let is_changed = key.as_str() == Some("changed");
            let is_certain = is_changed && part.truth().is_false() || is_whole && (!is_changed || is_needed.is_true());
            match returned.entries.get_mut(key) {
                Some(given) => *given = laid_over(part, given),
                None if is_certain && (is_needed.is_true() || !self.is(&["uri"])) => {
                    returned.set(&key.text(), part.clone())
                }
                None => {}
            }
        }
        for (key, value) in self.particulars(is_whole, is_needed) {
            returned.entries.entry(key.into()).or_insert(value);
        }
        if succeeds.is_none() && call.expects_failure {
            let has_code = runs && shape.get("rc").is_some() && call.argument(&["chdir"]).is_none();
            let (key, kind) = if has_code { ("rc", Kind::Number) } else { ("failed", Kind::Bool) };
            returned.set(key, self.part(key, kind));
        }
        returned.entries.entry("changed".into()).or_insert_with(|| self.part("changed", Kind::Bool).into());
        let is_plain = !call.is_job && self.model.as_ref().is_some_and(|model| !model.varies());
        let rest = Arc::new(Unknown {
            lacks: if is_plain { NOT_RETURNED_BY_PLAIN } else { NOT_RETURNED },
            ..self.result.clone()
        });
        let facts = returned.entries.get("ansible_facts").map(|facts| self.closed(facts));
        let effect = facts.map_or_else(|| Effect::Unseen(Arc::new(self.result.clone())), Effect::Facts);
        Returned { effect: Some(effect), rest: Some(rest), ..returned }
    }

    /// The entries that follow from the arguments and keywords.
    fn particulars(&self, is_whole: bool, is_needed: &Truth) -> Vec<(&'static str, Value)> {
        let call = self.call;
        let mut entries = Vec::new();
        if call.is_detached || call.is_job && is_whole {
            let state = |flag: bool| match call.view.semantics().has(JOB_STATE_IS_BOOLEAN) {
                true => Value::from(flag),
                false => i64::from(flag).into(),
            };
            let job = Unknown { truth: Some(true), ..self.part("ansible_job_id", Kind::Str) };
            entries.extend([("started", state(true)), ("finished", state(!call.is_detached))]);
            entries.push(("ansible_job_id", job.into()));
        }
        let restarts = self.is(&["service", "systemd", "systemd_service"])
            && call.argument(&["state"]).is_some_and(|state| matches!(state.as_str(), Some("restarted" | "reloaded")));
        if is_needed.is_false() || call.is_detached || restarts && is_whole {
            entries.push(("changed", (!is_needed.is_false()).into()));
        }
        if is_whole && self.is(&["slurp"]) && call.args.get("armor").is_none() {
            entries.push(("encoding", "base64".into()));
        }
        let database = call.argument(&["database"]).filter(|database| database.as_str().is_some());
        if let Some(database) = database.filter(|_| is_whole && self.is(&["getent"])) {
            let name = format!("getent_{}", database.text());
            let table = Unknown { exists: true, kind: Kind::Map, ..self.result.field("ansible_facts").field(&name) };
            entries.push(("ansible_facts", Value::map([(name, table.into())])));
        }
        entries
    }

    /// A module that playsim knows sets no facts but those that are named.
    fn closed(&self, facts: &Value) -> Value {
        let named = facts.as_map().filter(|_| self.model.is_some());
        named.map_or_else(|| facts.clone(), |facts| Map::new((**facts).clone()).into()).marked(facts.marks)
    }
}

/// A map that a stub gives has the model's other keys too, but for the `stat` of something that does not exist.
fn laid_over(shape: &Value, given: &Value) -> Value {
    if given.get("exists").is_some_and(|exists| exists.truth().is_false()) {
        given.clone()
    } else {
        shape.merged(given)
    }
}
