//! The one way in which a filter, test, method or lookup is called.

use std::borrow::Cow;

use arcstr::ArcStr;
use itertools::Itertools;

use super::Walker;
use super::results::{first_blank, unrolled};
use crate::semantics::templating::{DEFERRED_FAILURES, NATIVE_RESULTS, UNROLLED_ITERATORS};
use crate::template::compile::tree::Template;
use crate::template::objects::Blank;
use crate::template::operators::{
    defined, hides_undefined, printed_undefined, wholly_defined, with_marks, without_omit,
};
use crate::template::plugins::{Plugin, TEXT_FILTERS, short_name};
use crate::template::uncertain::{derive, distribute, exists};
use crate::template::{Arguments, Context, Function, Input, PluginKind};
use crate::value::{CauseKind, Error, ErrorKind, Kind, Marks, Result, Unknown, Value};

/// Where failures are deferred, only these functions are given them.
const TAKE_UNDEFINED: [&str; 5] = ["ternary", "type_debug", "unvault", "vault_encrypted", "first_found"];

fn operands<'a>(input: &'a Value, arguments: &'a Arguments) -> impl Iterator<Item = &'a Value> {
    std::iter::once(input).chain(arguments.values())
}

/// The same call with other operands.
fn with_operands(arguments: &Arguments, operands: &[Value]) -> Arguments {
    let (positional, named) = operands[1..].split_at(arguments.positional.len());
    let names = arguments.named.iter().map(|(name, _)| name.clone());
    Arguments { positional: positional.into(), named: names.zip(named.iter().cloned()).collect() }
}

/// What tells this call from others with the same operands.
pub(super) fn operation<'a>(name: &'a str, arguments: &Arguments) -> Cow<'a, str> {
    arguments.named.iter().fold(name.into(), |text, (name, _)| format!("{text} {name}").into())
}

impl Walker<'_> {
    /// Jinja's compiler refuses a template for a filter or test that it cannot find.
    pub(super) fn check_plugins(&self, template: &Template) -> Result<()> {
        let mut required = template.required.iter();
        required.try_for_each(|(kind, name, line)| self.may_exist(*kind, name).map_err(|it| it.at(self.span(*line))))
    }

    pub(super) fn may_exist(&self, kind: PluginKind, name: &str) -> Result<()> {
        let short = short_name(name);
        if !name.starts_with("ansible.builtin.") && self.resolver.has_plugin(kind, &short.into()) {
            return Ok(());
        }
        let kind = format!("{kind:?}").to_lowercase();
        Err(Error::failure(format!("Ansible {} has no {kind} `{name}`", self.semantics().version)))
    }

    pub(super) fn apply_plugin(
        &self,
        kind: PluginKind,
        name: &str,
        plugin: Option<Plugin>,
        input: &Value,
        arguments: &Arguments,
    ) -> Result<Value> {
        match plugin {
            Some(Plugin::Function(_)) if self.resolver.replaces_builtin(kind, name) => {
                self.call_foreign(kind, name, input, arguments)
            }
            Some(Plugin::Function(function)) => {
                let result = self.call_function(short_name(name), function, input, arguments)?;
                Ok(match result.kind() {
                    Kind::Str if TEXT_FILTERS.contains(&name) && !self.has(NATIVE_RESULTS) => {
                        result.marked(Marks::VERBATIM)
                    }
                    _ => self.handed_back(result),
                })
            }
            Some(Plugin::Default) => self.default(input, arguments),
            Some(Plugin::Mandatory) => self.mandatory(input, arguments).map(|result| self.handed_back(result)),
            Some(Plugin::Defined) => self.is_defined(input, arguments).map(Value::from),
            Some(Plugin::Undefined) => self.is_defined(input, arguments).map(|truth| (!truth).into()),
            None => self.call_foreign(kind, name, input, arguments),
        }
    }

    /// What a filter gives, as the template gets it.
    pub(super) fn handed_back(&self, result: Value) -> Value {
        if self.has(UNROLLED_ITERATORS) { unrolled(result) } else { result }
    }

    /// A plugin of the project or of a collection.
    fn call_foreign(&self, kind: PluginKind, name: &str, input: &Value, arguments: &Arguments) -> Result<Value> {
        self.may_exist(kind, name)?;
        let name = ArcStr::from(short_name(name));
        let mut all = arguments.clone();
        match input.as_list().filter(|_| kind == PluginKind::Lookup) {
            Some(terms) => all.positional = terms.to_vec(),
            None => all.positional.insert(0, input.clone()),
        }
        let result = self.resolver.call_plugin(kind, &name, self, &all).unwrap_or_else(|| {
            let identity = || Unknown::derive(&operation(&name, &all), Kind::Any, all.values()).id;
            let (returns, id) = match kind {
                PluginKind::Filter => (Kind::Any, identity()),
                PluginKind::Test => (Kind::Bool, identity()),
                PluginKind::Lookup => (Kind::List, 0),
            };
            // The plugin may hand on an undefined operand, or stand in for it.
            let exists = all.values().all(|operand| exists(operand).is_true());
            Ok(Unknown { id, exists, ..Unknown::new(CauseKind::Plugin, name.clone()).of_kind(returns) }.into())
        });
        with_marks(all.values().map(|operand| operand.deep_marks().spreading()).collect(), result)
    }

    pub(super) fn call_function(
        &self,
        name: &str,
        function: Function,
        input: &Value,
        arguments: &Arguments,
    ) -> Result<Value> {
        let held: Marks = operands(input, arguments).map(Value::deep_marks).collect();
        let result = if held.intersects(Marks::UNKNOWN | Marks::UNDEFINED | Marks::OBJECT | Marks::OMIT) {
            self.call_with_care(name, function, input, arguments)
        } else {
            self.run(name, function, input, arguments)
        };
        let marks = match &result {
            // Elements that were only moved still have their own marks.
            Ok(container) if function.input != Input::Known && container.extent().depth > 0 => {
                let outer: Marks = operands(input, arguments).map(|operand| operand.marks).collect();
                outer | held.difference(container.deep_marks())
            }
            _ => held,
        };
        with_marks(marks.spreading(), result)
    }

    fn call_with_care(&self, name: &str, function: Function, input: &Value, arguments: &Arguments) -> Result<Value> {
        let given: Vec<_> = operands(input, arguments).collect();
        if function.input != Input::Raw || self.has(DEFERRED_FAILURES) && !TAKE_UNDEFINED.contains(&name) {
            given.iter().try_for_each(|operand| defined(operand).map(drop))?;
        }
        Blank::refuse(match name {
            "int" | "float" | "abs" | "round" => input.as_object(),
            "combine" => given.iter().copied().find_map(first_blank),
            "dict" => arguments.positional.first().and_then(Value::as_object),
            "to_json" | "to_nice_json" | "to_yaml" | "to_nice_yaml" => first_blank(input),
            _ => None,
        })?;
        let prints = function.returns == Kind::Str && matches!(name, "string" | "format" | "pprint");
        if prints && !self.has(NATIVE_RESULTS) && hides_undefined(&given) {
            return Ok(printed_undefined());
        }
        let operation = operation(name, arguments);
        let again =
            |operands: &[Value]| self.call_function(name, function, &operands[0], &with_operands(arguments, operands));
        if let Some(each) = distribute(&operation, &given, &again)? {
            return Ok(each);
        }
        let mut ready: Vec<_> = match function.input {
            Input::Raw => return self.run(name, function, input, arguments),
            Input::Shallow => given.iter().map(|operand| self.shallow(operand)).try_collect()?,
            Input::Known => given
                .iter()
                .map(|operand| wholly_defined(&self.plain(&self.shallow(operand)?)?).cloned())
                .try_collect()?,
        };
        let marks = ready.iter().map(|operand| operand.deep_marks().spreading()).collect();
        let is_vague = |operand: &Value| match function.input {
            Input::Known => operand.holds(Marks::UNKNOWN),
            _ => operand.as_unknown().is_some(),
        };
        if ready.iter().any(is_vague) {
            return Ok(Value::from(derive(&operation, function.returns, &ready)).marked(marks));
        }
        if input.is_omit() && !arguments.values().any(|argument| argument.holds(Marks::OMIT)) {
            ready[0] = without_omit(self, input);
        }
        match self.run(name, function, &ready[0], &with_operands(arguments, &ready)) {
            Ok(text) if input.is_omit() && text == ready[0] => Ok(Value::OMIT),
            result if function.input == Input::Known => with_marks(marks, result),
            result => result,
        }
    }

    fn run(&self, name: &str, function: Function, input: &Value, arguments: &Arguments) -> Result<Value> {
        match (function.run)(self, input, arguments) {
            Ok(result) => self.bounded(result),
            Err(error) if *error.kind() == ErrorKind::Failure => {
                Err(Error::failure(format!("`{name}` fails: {error}")).at(error.span()))
            }
            Err(error) => Err(error),
        }
    }
}
