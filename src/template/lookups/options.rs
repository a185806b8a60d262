//! A lookup's options, given as keyword arguments or as `name=value` within a term.

use std::borrow::Cow;

use crate::template::Arguments;
use crate::template::jinja::operands::wrong_type;
use crate::template::split::parse_key_values;
use crate::value::{Entries, Error, Result, Value};

#[derive(Clone)]
pub struct Options {
    known: &'static [&'static str],
    given: Entries,
}

impl Options {
    /// Keyword arguments that the lookup does not know are ignored, and so are all unless `heeded`.
    pub fn new(known: &'static [&'static str], arguments: &Arguments, heeded: bool) -> Self {
        let named = arguments.named.iter().filter(|_| heeded);
        Self { known, given: named.map(|(name, value)| (name.into(), value.clone())).collect() }
    }

    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if !self.known.contains(&name) {
            return Err(Error::failure(format!("it has no option `{name}`, only {}", self.known.join(", "))));
        }
        self.given.insert(name.into(), value.into());
        Ok(())
    }

    /// Takes the `name=value` words of a term, and gives the other words.
    pub fn take_from(&mut self, term: &str) -> Result<Vec<String>> {
        let parsed = parse_key_values(term, false).map_err(Error::failure)?;
        let mut others = Vec::new();
        for (name, value) in parsed.as_map().into_iter().flat_map(|map| map.iter()) {
            match &*name.text() {
                "_raw_params" => others.push(value.text().into()),
                name => self.set(name, &value.text())?,
            }
        }
        Ok(others)
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.given.get(name).filter(|value| !value.is_null())
    }

    pub fn text<'a>(&'a self, name: &str, default: &'a str) -> Cow<'a, str> {
        self.get(name).map_or(default.into(), Value::text)
    }

    pub fn flag(&self, name: &str, default: bool) -> bool {
        self.get(name).map_or(default, |value| value.as_flag().unwrap_or(false))
    }

    pub fn integer(&self, name: &str) -> Result<Option<i64>> {
        let whole = |value: &Value| {
            let number = value.as_int().or_else(|| value.text().trim().trim_end_matches(".0").parse().ok());
            number.ok_or_else(|| wrong_type(&format!("an integer for `{name}`"), value))
        };
        self.get(name).map(whole).transpose()
    }
}
