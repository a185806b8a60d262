//! One call of a plugin: the request, the plugin's questions about variables, and its outcome.

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::index::word;
use super::wire::Wire;
use super::worker::{Process, State, Worker};
use crate::semantics::Limit;
use crate::semantics::filters::HOSTVARS_ARE_DICTS;
use crate::semantics::templating::LAZY_CONTAINERS;
use crate::template::{Arguments, Context, PluginKind, View, operators};
use crate::value::{Error, Kind, Marks, Result, Unknown, Value};

pub(super) struct Request<'a> {
    pub kind: PluginKind,
    pub name: &'a str,
    pub files: &'a [PathBuf],
    pub collections: Vec<PathBuf>,
    pub arguments: &'a Arguments,
}

/// Why a plugin has no outcome, through no fault of the playbook.
pub(super) struct Trouble(pub String);

pub(super) struct Conversation<'a> {
    state: &'a RefCell<State>,
    /// Of the process that this conversation began with.
    generation: usize,
    context: &'a dyn Context,
    request: &'a Request<'a>,
    wire: Wire,
    /// The errors that the plugin's questions met. It may catch them, or let one through.
    errors: Vec<Error>,
    time_left: Duration,
}

impl Conversation<'_> {
    pub fn hold(worker: &Worker, context: &dyn Context, request: &Request) -> Result<Result<Value>, Trouble> {
        let lock = worker.lock();
        let mut state = lock.borrow_mut();
        if let Some(reason) = state.given_up.get(request.name) {
            return Err(Trouble(reason.clone()));
        }
        if state.process.is_none() {
            let started = Process::start(&worker.interpreter, context.sources().root()).map_err(|error| {
                Trouble(format!(
                    "{} does not start ({error}); name Ansible's Python with `--python`",
                    worker.interpreter.display()
                ))
            });
            (state.process, state.generation) = (Some(started?), state.generation + 1);
        }
        let generation = state.generation;
        drop(state);
        let time_left = Duration::from_secs(context.semantics().limits.get(Limit::PluginSeconds) as u64);
        let (wire, errors) = (Wire::default(), Vec::new());
        Conversation { state: &lock, generation, context, request, wire, errors, time_left }.run()
    }

    fn run(&mut self) -> Result<Result<Value>, Trouble> {
        let mut message = self.opening();
        loop {
            let reply = self.exchange(&message)?;
            let Some(question) = reply["ask"].as_str() else {
                let marks = self.wire.marks & Marks::SECRET;
                return self.outcome(&reply).map(|outcome| operators::with_marks(marks, outcome));
            };
            message = match self.answer(question, &reply) {
                Ok(value) => json!({"answer": self.send(&value)}),
                Err(error) => {
                    let is_undefined = error.undefined().is_some();
                    self.errors.push(error);
                    json!({"error": self.errors.len() - 1, "undefined": is_undefined})
                }
            };
        }
    }

    fn send(&mut self, value: &Value) -> Json {
        let as_dicts = self.context.has(HOSTVARS_ARE_DICTS);
        let stays_lazy = !as_dicts || matches!(View::of(value), Some(View::Hosts));
        let plain = if stays_lazy { None } else { self.context.plain(value).ok() };
        let mut state = self.state.borrow_mut();
        let Some(process) = &mut state.process else { return Json::Null };
        let mut json = self.wire.send(plain.as_ref().unwrap_or(value), &mut process.kept);
        if as_dicts && json["hosts"] == true {
            json["dict"] = true.into();
        }
        json
    }

    fn opening(&mut self) -> Json {
        let Request { kind, name, files, collections, arguments } = self.request;
        let positional: Json = arguments.positional.iter().map(|value| self.send(value)).collect();
        let named: Json = arguments.named.iter().map(|(name, value)| (name.as_str(), self.send(value))).collect();
        let variables = self.wire.encode(&Value::object(View::Variables(None)));
        let text = |paths: &[PathBuf]| -> Json { paths.iter().map(|path| path.to_string_lossy()).collect() };
        json!({
            "call": name, "kind": word(*kind), "files": text(files), "collections": text(collections),
            "positional": positional, "named": named, "variables": variables,
            "lazy": self.context.has(LAZY_CONTAINERS),
        })
    }

    fn exchange(&mut self, message: &Json) -> Result<Json, Trouble> {
        let (mut state, limits) = (self.state.borrow_mut(), &self.context.semantics().limits);
        let is_ours = state.generation == self.generation;
        let process = state.process.as_mut().filter(|_| is_ours);
        let process =
            process.ok_or_else(|| Trouble("Python was stopped while this plugin waited for another".into()))?;
        process.exchange(message, &mut self.time_left, limits.get(Limit::RenderedSize)).map_err(|error| {
            let reason = match error.kind() {
                io::ErrorKind::WouldBlock => limits.check(Limit::PluginSeconds, usize::MAX).err().unwrap_or_default(),
                _ => "Python ended without an answer that playsim can read".into(),
            };
            state.process = None;
            state.given_up.insert(self.request.name.into(), reason.clone());
            Trouble(reason)
        })
    }

    fn answer(&self, question: &str, details: &Json) -> Result<Value> {
        let (context, operands) = (self.context, self.wire.decode(&details["about"]));
        let operands: &[Value] = operands.as_list().map_or(&[], |list| list);
        match (question, operands) {
            ("item", [container, key]) => context.item(container, key),
            ("has", [container, key]) => operators::contains(context, container, key).map(Value::from),
            ("keys", [container]) => Ok(View::of(container).map(|view| view.keys(context.resolver())).into()),
            ("render", [value]) => context.resolver().render(&as_written(value)),
            ("filter" | "test", [name, named, input, positional @ ..]) => {
                let named = named.as_map().into_iter().flat_map(|map| map.iter());
                let named = named.map(|(name, value)| (name.text().into(), value.clone())).collect();
                let kind = if question == "test" { PluginKind::Test } else { PluginKind::Filter };
                context.apply(kind, &name.text(), input, &Arguments { positional: positional.into(), named })
            }
            _ => Ok(Unknown::unmodelled("a plugin's question").into()),
        }
    }

    fn outcome(&self, reply: &Json) -> Result<Result<Value>, Trouble> {
        if let Some(limit) = self.errors.iter().find(|error| error.is_limit()) {
            return Ok(Err(limit.clone()));
        }
        if let Some(reason) = reply["trouble"].as_str() {
            let is_secret = self.wire.marks.contains(Marks::SECRET);
            return Err(Trouble(if is_secret { reason.split(':').next().unwrap_or_default() } else { reason }.into()));
        }
        if let Some(looked_at) = self.wire.held(&reply["looked"]) {
            // It has no identity, since the plugin may have read anything on the way.
            let unknown = || Unknown { id: 0, ..Unknown::derive(self.request.name, Kind::Any, [looked_at]) }.into();
            return Ok(operators::defined(looked_at).map(|_| unknown()));
        }
        let passed_on = reply["error"].as_u64().and_then(|index| self.errors.get(index as usize)).cloned();
        let failure = passed_on.or_else(|| reply["failure"].as_str().map(Error::failure));
        Ok(failure.map_or_else(|| Ok(self.wire.decode(&reply["result"])), Err))
    }
}

/// A value from Python, with its texts taken for templates.
fn as_written(value: &Value) -> Value {
    match (value.as_str(), value.as_list(), value.as_map()) {
        (Some(text), ..) => Value::written(text),
        (_, Some(list), _) => Value::list(list.iter().map(as_written)),
        (.., Some(map)) if map.rest().is_none() => {
            Value::map(map.iter().map(|(key, item)| (key.clone(), as_written(item))))
        }
        _ => value.clone(),
    }
}
