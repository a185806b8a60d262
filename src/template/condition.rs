//! `when` and its like.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::compile::tree::{Expression, Operation};
use super::compile::{Mode, is_name};
use super::operators::{defined, wholly_defined, with_marks};
use super::plugins::{Plugin, method_of};
use super::uncertain::derive;
use super::walk::{Typing, Walker};
use super::{Engine, Explanation, Form, Resolver};
use crate::semantics::templating::{
    ANY_DEFINED_TEST_RESCUES, BARE_VARIABLES, BARE_VARIABLES_BY_DEFAULT, DEFINED_TEST_RESCUES, STRICT_CONDITIONS,
    UNSAFE_CONDITIONS_FAIL,
};
use crate::value::{Error, Kind, Marks, Name, Result, Truth, UndefinedKind, Unknown, Value};

/// A condition, once any template around it has been rendered.
enum Prepared {
    Value(Value),
    Expression(Value),
}

impl Engine {
    /// One entry of `when`, `that` or `until`.
    pub fn condition(&self, condition: &Value, resolver: &dyn Resolver) -> Result<Truth> {
        let value = self.prepare(condition, resolver).and_then(|prepared| match prepared {
            Prepared::Value(value) => Ok(value),
            Prepared::Expression(text) => {
                let value = self.compiled(&text.text(), Mode::Condition).and_then(|template| {
                    Walker::new(self, resolver, &template, Typing::of(self.semantics())).evaluate()
                });
                with_marks(text.marks & Marks::SECRET, value)
            }
        });
        let verdict = value.and_then(|value| self.verdict(&value, resolver));
        verdict.or_else(|error| self.rescued(condition, &error).map(Truth::from).ok_or(error))
    }

    /// A condition with the value of each of its parts.
    pub fn explain(&self, condition: &Value, resolver: &dyn Resolver) -> Explanation {
        let whole = |value| Explanation {
            text: condition.shown_text(),
            value: Some(value),
            form: Form::Other,
            children: Vec::new(),
        };
        let explained = |text: &str, mode| {
            let template = self.compiled(text, mode)?;
            Ok(Walker::new(self, resolver, &template, Typing::of(self.semantics())).explain())
        };
        let parts: Result<_> = match self.prepare(condition, resolver) {
            _ if condition.holds(Marks::SECRET) => Ok(None),
            Ok(Prepared::Expression(text)) if !text.holds(Marks::SECRET) => explained(&text.text(), Mode::Condition),
            Ok(Prepared::Expression(_)) => Ok(None),
            _ if condition.needs_rendering() => explained(&condition.text(), Mode::Inline),
            _ if condition.as_str().is_some_and(is_name) => explained(&condition.text(), Mode::Condition),
            _ => Ok(None),
        };
        parts.ok().flatten().unwrap_or_else(|| whole(self.condition(condition, resolver).map(Value::from)))
    }

    /// Whether the condition is rendered before it is evaluated.
    pub(super) fn is_rendered_first(&self, text: &str) -> bool {
        let text = text.trim();
        match self.semantics().has(STRICT_CONDITIONS) {
            true => {
                ["{{", "{%", "{#"].iter().any(|it| text.starts_with(it))
                    && ["}}", "%}", "#}"].iter().any(|it| text.ends_with(it))
            }
            false => ["{{", "{%", "{#"].iter().any(|start| text.contains(start)),
        }
    }

    fn prepare(&self, condition: &Value, resolver: &dyn Resolver) -> Result<Prepared> {
        if self.semantics().has(STRICT_CONDITIONS) {
            return self.prepare_strictly(condition, resolver);
        }
        let semantics = self.semantics();
        let reads_bare = semantics.has(BARE_VARIABLES)
            && semantics.config.conditional_bare_variables.unwrap_or(semantics.has(BARE_VARIABLES_BY_DEFAULT));
        let rendered = match condition.as_str() {
            None if condition.is_null() => return Ok(Prepared::Value(true.into())),
            Some("") => return Ok(Prepared::Value(true.into())),
            Some(name) if reads_bare && is_name(name) => match resolver.variable(None, Name::new(name), &[])?.0 {
                value if value.as_undefined().is_some() => condition.clone(),
                value => value,
            },
            _ => resolver.render(condition)?,
        };
        match (rendered.as_str(), rendered.as_unknown()) {
            (Some(""), _) => Ok(Prepared::Value(false.into())),
            (Some(_), _) if rendered.holds(Marks::UNSAFE) && semantics.has(UNSAFE_CONDITIONS_FAIL) => Err(untrusted()),
            (Some(_), _) => Ok(Prepared::Expression(rendered)),
            (_, Some(unknown)) if matches!(unknown.kind, Kind::Str | Kind::Any) => Ok(unknown_expression(&rendered)),
            _ => Ok(Prepared::Value(rendered)),
        }
    }

    fn prepare_strictly(&self, condition: &Value, resolver: &dyn Resolver) -> Result<Prepared> {
        let is_empty = |value: &Value| value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
        let mut value = condition.clone();
        if let Some(text) =
            condition.as_str().filter(|text| self.is_rendered_first(text) && condition.needs_rendering())
        {
            value = self.render(&Value::from(text.trim()).marked(condition.marks), resolver)?;
            match self.trusts(text.trim(), &value) {
                _ if is_empty(&value) => {}
                Truth::True => {}
                Truth::False => return Err(untrusted()),
                Truth::Unknown(doubt) => value = doubt.into(),
            }
        }
        match (value.as_str(), value.kind()) {
            _ if is_empty(&value) && self.allows_broken() => Ok(Prepared::Value(true.into())),
            _ if is_empty(&value) => Err(Error::failure("the condition is empty")),
            (Some(_), _) if value.holds(Marks::UNSAFE) => Err(untrusted()),
            (Some(_), _) => Ok(Prepared::Expression(value)),
            (None, Kind::Str | Kind::Any) if value.as_unknown().is_some() => Ok(unknown_expression(&value)),
            _ => Ok(Prepared::Value(value)),
        }
    }

    /// Whether what a template gave may be evaluated in turn. Only text that an author wrote is trusted.
    pub fn trusts(&self, template: &str, rendered: &Value) -> Truth {
        let Some(template) = self.compiled(template, Mode::Inline).ok().filter(|_| rendered.as_str().is_some()) else {
            return Truth::True;
        };
        match template.only_expression() {
            expression if expression.is_none_or(makes_text) || rendered.holds(Marks::UNSAFE) => Truth::False,
            expression if expression.is_some_and(Expression::only_reads) || rendered.holds(Marks::PARSED) => {
                Truth::True
            }
            _ => Truth::Unknown(Unknown::unmodelled("whether Ansible trusts this text as an expression").into()),
        }
    }

    fn allows_broken(&self) -> bool {
        let semantics = self.semantics();
        !semantics.has(STRICT_CONDITIONS) || semantics.config.allow_broken_conditionals.unwrap_or(false)
    }

    fn verdict(&self, value: &Value, resolver: &dyn Resolver) -> Result<Truth> {
        let value = if self.semantics().has(STRICT_CONDITIONS) { wholly_defined(value)? } else { defined(value)? };
        let may_be_boolean = value.kind() == Kind::Bool || value.as_unknown().is_some_and(|it| it.kind == Kind::Any);
        if !may_be_boolean && !self.allows_broken() {
            let shown =
                if value.as_unknown().is_some() { format!("{:?}", value.kind()).to_lowercase() } else { value.shown() };
            return Err(Error::failure(format!("a condition must give a boolean, not {shown}")));
        }
        Ok(match value.truth() {
            Truth::Unknown(unknown) => resolver.assumed(&unknown).map_or(Truth::Unknown(unknown), Truth::from),
            truth => truth,
        })
    }

    /// Old versions search the text of a condition that met an undefined name for a test of that name.
    fn rescued(&self, condition: &Value, error: &Error) -> Option<bool> {
        static TEST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(\w+|\])\s+(not\s+is|is|is\s+not)\s+(defined|undefined)").expect("the pattern is valid")
        });
        let undefined: &Arc<_> = error.undefined().filter(|_| self.semantics().has(DEFINED_TEST_RESCUES))?;
        let is_named = |name: &str| {
            self.semantics().has(ANY_DEFINED_TEST_RESCUES)
                || undefined.kind == UndefinedKind::Variable && undefined.host.is_none() && undefined.subject == name
        };
        let test = TEST.captures_iter(condition.as_str()?).find(|test| is_named(&test[1]))?;
        Some(test[2].contains("not") == (&test[3] == "defined"))
    }
}

/// Whether the text that it gives is certainly not one of its operands.
fn makes_text(expression: &Expression) -> bool {
    match &expression.operation {
        Operation::Binary(_) | Operation::Constant(_) | Operation::Slice => true,
        Operation::Apply(filter) if filter.name == "string" => makes_text(&expression.operands[0]),
        Operation::Apply(filter) => matches!(filter.plugin, Some(Plugin::Function(it)) if it.returns == Kind::Str),
        Operation::Method(name, _) => method_of(Kind::Str, name).is_some_and(|it| it.returns == Kind::Str),
        _ => false,
    }
}

/// Unknown text is evaluated in its turn, so its own truth says nothing.
fn unknown_expression(text: &Value) -> Prepared {
    Prepared::Value(derive("condition", Kind::Bool, [text]).into())
}

fn untrusted() -> Error {
    Error::failure("the condition is text that a host, a lookup or a template made, which Ansible will not evaluate")
}
