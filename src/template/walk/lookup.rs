//! `lookup()`, `query()` and `with_`.

use itertools::Itertools;

use super::Walker;
use super::results::{as_lists, rewritten, unrolled};
use crate::semantics::templating::{DEFERRED_FAILURES, EMBEDDED_CONSTANTS, LOOKUPS_REFUSE_UNDEFINED, NATIVE_RESULTS};
use crate::template::operators::{defined, elements_defined, iterate, wholly_defined};
use crate::template::plugins::{self, short_name};
use crate::template::uncertain::{concatenate, derive, hiding_items};
use crate::template::{Arguments, Context, PluginKind, lookups};
use crate::value::{Error, Kind, Marks, Result, Value};

impl Walker<'_> {
    pub(super) fn lookup_call(&self, mut arguments: Arguments, is_query: bool) -> Result<Value> {
        let mut option =
            |wanted: &str| arguments.named.extract_if(.., |(name, _)| name == wanted).last().map(|it| it.1);
        let wants_list = option("wantlist").is_some_and(|flag| flag.truth().is_true()) || is_query;
        let is_lenient = option("errors").is_some_and(|errors| matches!(errors.as_str(), Some("warn" | "ignore")));
        let trusts = option("allow_unsafe").is_some_and(|flag| flag.truth().is_true());
        let given = std::mem::take(&mut arguments.positional);
        let (name, terms) = given.split_first().ok_or_else(|| Error::failure("`lookup` needs the name of a lookup"))?;
        if defined(name)?.as_unknown().is_some() {
            return Ok(derive("lookup", Kind::Any, [name]).into());
        }
        let mut terms = self.escaped(&terms.to_vec().into())?;
        if self.has(DEFERRED_FAILURES) && short_name(&name.text()) != "first_found" {
            elements_defined(&terms)?;
        }
        if !self.has(EMBEDDED_CONSTANTS) {
            terms = self.resolver.render(&rewritten(&as_lists(&terms)?)?)?;
        }
        for (_, value) in &mut arguments.named {
            *value = self.escaped(value)?;
        }
        let results = match self.look_up(&name.text(), &terms, &arguments) {
            Err(error) if error.is_limit() || error.undefined().is_some() => return Err(error),
            Err(_) if is_lenient && self.exists(PluginKind::Lookup, &name.text()) => {
                return Ok(if wants_list { Vec::new().into() } else { Value::NULL });
            }
            results => results?,
        };
        if self.has(LOOKUPS_REFUSE_UNDEFINED) {
            wholly_defined(&results)?;
        }
        let results = match results.holds(Marks::SEQUENCE) && self.has(NATIVE_RESULTS) {
            true => results.with_elements(|item| Ok(unrolled(item.clone())))?,
            false => results,
        };
        let marks = if trusts || results.truth().is_false() { Marks::empty() } else { Marks::UNSAFE };
        if !self.has(NATIVE_RESULTS) {
            self.note(marks);
        }
        Ok(if wants_list { results } else { self.one_value(results)? }.marked(marks))
    }

    /// The items of a `with_` loop.
    pub fn loop_items(&self, name: &str, terms: &Value) -> Result<Value> {
        let terms = self.shallow(defined(terms)?)?;
        let terms = match terms.kind() {
            Kind::List => terms,
            Kind::Any if terms.as_unknown().is_some() => terms,
            Kind::Map
                if !self.has(DEFERRED_FAILURES)
                    && matches!(short_name(name), "flattened" | "indexed_items" | "list") =>
            {
                return Err(Error::failure(format!("`with_{name}` needs a list, and gets a map")));
            }
            // A map is handed over as it is, and so most lookups meet its keys.
            Kind::Map if !self.has(DEFERRED_FAILURES) && !matches!(short_name(name), "dict" | "first_found") => {
                match hiding_items(&terms) {
                    Some(_) => derive("keys", Kind::List, [&terms]).into(),
                    None => iterate(self, &terms)?.into(),
                }
            }
            _ => vec![terms].into(),
        };
        let items = self.look_up(name, &terms, &lookups::loop_arguments(short_name(name)))?;
        Ok(if self.has(NATIVE_RESULTS) { items } else { items.marked(Marks::UNSAFE) })
    }

    /// A list, or an unknown.
    fn look_up(&self, name: &str, terms: &Value, arguments: &Arguments) -> Result<Value> {
        let plugin = plugins::find(PluginKind::Lookup, name, self.semantics());
        let run = |terms: &Value| self.apply_plugin(PluginKind::Lookup, name, plugin, terms, arguments);
        let each = terms.as_list().filter(|_| !lookups::reads_stubs(short_name(name))).map_or(&[][..], |terms| terms);
        let stubs = each.iter().map(|term| self.resolver.stubbed_lookup(short_name(name), term)).collect_vec();
        if stubs.iter().all(Option::is_none) {
            return run(terms);
        }
        let mut results = Vec::new();
        for (term, stub) in each.iter().zip(stubs) {
            match stub.map_or_else(|| run(&vec![term.clone()].into()), Ok)? {
                found if found.as_list().is_some() => results.extend(iterate(self, &found)?),
                found if found.kind() == Kind::List => return Ok(found),
                found => results.push(found),
            }
        }
        Ok(results.into())
    }

    /// What `lookup()` makes of a list: its only item, or all of its text with commas between.
    fn one_value(&self, results: Value) -> Result<Value> {
        let all_are =
            |kinds: &[Kind]| results.as_list().is_some_and(|it| it.iter().all(|it| kinds.contains(&it.kind())));
        let value = match results.as_list().map(|items| &items[..]) {
            Some([only]) => only.clone(),
            Some(items @ [_, ..]) if all_are(&[Kind::Str]) => {
                let comma = Value::from(",");
                concatenate(self, Itertools::intersperse(items.iter(), &comma))?
            }
            Some(_) if !results.holds(Marks::UNKNOWN) || !all_are(&[Kind::Str, Kind::Any]) => return Ok(results),
            _ => derive("lookup", Kind::Any, [&results]).into(),
        };
        Ok(value.marked(results.marks.spreading()))
    }
}
