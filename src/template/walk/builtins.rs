//! The filters and tests that are about being undefined.

use super::Walker;
use crate::semantics::templating::{BLANK_TAKES_DEFAULT, DEFERRED_FAILURES};
use crate::template::objects::is_blank;
use crate::template::uncertain::{distribute, existing, exists};
use crate::template::{Arguments, Context};
use crate::value::{Error, Kind, Result, Truth, UndefinedKind, Value};

impl Walker<'_> {
    pub(super) fn is_defined(&self, input: &Value, arguments: &Arguments) -> Result<Truth> {
        arguments.bind([])?;
        if let Some(UndefinedKind::Broken(error)) = input.as_undefined().map(|undefined| &undefined.kind) {
            return Err(error.clone());
        }
        Ok(match exists(input) {
            Truth::Unknown(unknown) => self.truth(&unknown.into())?,
            truth => truth,
        })
    }

    /// The input and the fallback may be live.
    pub(super) fn default(&self, live: &Value, arguments: &Arguments) -> Result<Value> {
        let [fallback, also_if_false] = arguments.bind(["default_value", "boolean"])?;
        let fallback = || fallback.cloned().unwrap_or_else(|| "".into());
        let also_if_false = also_if_false.map(|flag| self.freeze(flag.clone())).transpose()?;
        if also_if_false.as_ref().is_some_and(|flag| !matches!(flag.kind(), Kind::Bool | Kind::Any))
            && self.has(DEFERRED_FAILURES)
        {
            return Err(Error::failure("the second argument of `default` must be a boolean"));
        }
        let input = self.open(live.clone())?;
        let exists = match is_blank(&input) && !self.has(BLANK_TAKES_DEFAULT) {
            true => Truth::True,
            false => self.is_defined(&input, &Arguments::default())?,
        };
        if exists.is_false() {
            return Ok(fallback());
        }
        let present = if input.as_unknown().is_some_and(|it| !it.exists) { existing(&input) } else { live.clone() };
        let wanted = also_if_false.map_or(Ok(Truth::False), |flag| self.truth(&flag))?;
        let keeps = if wanted.is_false() { Truth::True } else { (!wanted.clone()).or(self.truth(&input)?) };
        let present = match keeps {
            Truth::True => present,
            Truth::False => fallback(),
            Truth::Unknown(keeps) => {
                let (present, fallback) = (self.freeze(present)?, self.freeze(fallback())?);
                let each = |pair: &[Value]| Ok(pair[usize::from(pair[0].truth().is_false())].clone());
                let chosen =
                    if wanted.is_true() { distribute("default", &[&present, &fallback], &each)? } else { None };
                chosen.unwrap_or_else(|| Value::join(&keeps, &present, &fallback))
            }
        };
        Ok(match exists {
            Truth::Unknown(exists) => Value::join(&exists, &self.freeze(present)?, &self.freeze(fallback())?),
            _ => present,
        })
    }

    pub(super) fn mandatory(&self, input: &Value, arguments: &Arguments) -> Result<Value> {
        let [message] = arguments.bind(["msg"])?;
        if !self.is_defined(input, &Arguments::default())?.is_false() {
            return Ok(existing(input));
        }
        let cause = input.as_undefined().map_or_else(|| "the value is undefined".into(), ToString::to_string);
        Err(Error::failure(match message.filter(|message| !message.is_null()) {
            Some(message) => format!("{cause}, but is mandatory: {}", message.shown_text()),
            None => format!("{cause}, but is mandatory"),
        }))
    }
}
