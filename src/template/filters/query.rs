//! `json_query`: JMESPath as its Python library evaluates it. Only what a query touches has to be known.

mod functions;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::LazyLock;

use itertools::Itertools;
use jmespath::ast::{Ast, Comparator};
use regex::{Captures, Regex};

use super::operands::{
    Outcome, Stop, closed, elements, failure, is_list, known, required, string, taken, truth, unwrapped, whole,
};
use crate::semantics::Limit;
use crate::template::{Arguments, Context, View, operators};
use crate::value::{Data, Error, Value};

pub(super) fn json_query(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [expression] = arguments.bind(["expr"])?;
    let expression = string(required(expression, "expr")?)?;
    // Each of these may add a level, to the parser's recursion and to ours.
    context.within(
        Limit::Nesting,
        expression.matches(['.', '[', '(', '{', '|', '&', '!', '=', '<', '>', '*']).count() / 2,
    )?;
    let tree = jmespath::parse(&quote_bare_literals(expression));
    Search { context }.visit(
        &tree.map_err(|error| failure(format!("`{expression}` is not JMESPath: {}", error.reason)))?,
        known(input)?,
    )
}

/// Python still reads `` `word` `` as text, which the standard no longer allows.
fn quote_bare_literals(expression: &str) -> Cow<'_, str> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`((?:[^`\\]|\\.)*)`"#).expect("a valid pattern")
    });
    if !expression.contains('`') {
        return expression.into();
    }
    QUOTED.replace_all(expression, |token: &Captures| match token.get(1).map(|literal| literal.as_str()) {
        Some(bare) if serde_json::from_str::<serde::de::IgnoredAny>(bare).is_err() => {
            format!("`\"{}\"`", bare.trim_start())
        }
        _ => token[0].into(),
    })
}

struct Search<'a> {
    context: &'a dyn Context,
}

fn items(value: &Value) -> Outcome<Option<Vec<Value>>> {
    is_list(known(value)?).then(|| elements(value)).transpose()
}

fn is_null(value: &Value) -> Outcome<bool> {
    match value.as_unknown() {
        Some(unknown) if unknown.kind != crate::value::Kind::Any => Ok(false),
        _ => Ok(known(value)?.is_null()),
    }
}

/// Unlike in Python, zero is true.
fn is_true(value: &Value) -> Outcome<bool> {
    if matches!(known(value)?.data, Data::Int(_) | Data::Float(_)) { Ok(true) } else { truth(value) }
}

impl Search<'_> {
    fn visit(&self, tree: &Ast, value: &Value) -> Outcome<Value> {
        let visit = |tree| self.visit(tree, value);
        Ok(match tree {
            Ast::Identity { .. } => value.clone(),
            Ast::Literal { value, .. } => {
                Value::from_json(&serde_json::to_value(&**value).unwrap_or_default(), &|text| text.into())
            }
            Ast::Field { name, .. } => self.field(known(value)?, name)?,
            Ast::Subexpr { lhs, rhs, .. } => self.visit(rhs, &visit(lhs)?)?,
            Ast::Index { idx, .. } if is_list(known(value)?) => {
                Some(self.context.item(value, &(*idx).into())?).filter(|item| item.as_undefined().is_none()).into()
            }
            Ast::Slice { start, stop, step, .. } if is_list(known(value)?) => {
                operators::slice(value, &[(*start).into(), (*stop).into(), (*step).into()])?
            }
            Ast::Index { .. } | Ast::Slice { .. } => Value::NULL,
            Ast::Flatten { node, .. } => items(&visit(node)?)?.map(flatten).transpose()?.into(),
            Ast::ObjectValues { node, .. } => self.values(&visit(node)?)?,
            Ast::Projection { lhs, rhs, .. } => {
                items(&visit(lhs)?)?.map(|items| self.project(rhs, &items)).transpose()?.into()
            }
            Ast::Condition { predicate, then, .. } => {
                is_true(&visit(predicate)?)?.then(|| visit(then)).transpose()?.into()
            }
            Ast::Not { node, .. } => (!is_true(&visit(node)?)?).into(),
            Ast::And { lhs, rhs, .. } | Ast::Or { lhs, rhs, .. } => {
                let left = visit(lhs)?;
                if is_true(&left)? == matches!(tree, Ast::And { .. }) { visit(rhs)? } else { left }
            }
            Ast::Comparison { comparator, lhs, rhs, .. } => self.compare(comparator, &visit(lhs)?, &visit(rhs)?)?,
            Ast::MultiList { .. } | Ast::MultiHash { .. } if is_null(value)? => Value::NULL,
            Ast::MultiList { elements, .. } => elements.iter().map(visit).collect::<Outcome<Vec<_>>>()?.into(),
            Ast::MultiHash { elements, .. } => {
                let values: Vec<Value> = elements.iter().map(|pair| visit(&pair.value)).try_collect()?;
                Value::map(elements.iter().map(|pair| pair.key.as_str()).zip(values))
            }
            Ast::Function { name, args, .. } => self.call(name, args, value)?,
            Ast::Expref { .. } => return Err(failure("`&` belongs before a function's argument")),
        })
    }

    fn field(&self, value: &Value, name: &str) -> Outcome<Value> {
        match value.as_map() {
            Some(map) => Ok(value.get(name).or_else(|| Some(taken(value, &map.rest()?.field(name).into()))).into()),
            None if View::of(value).is_some() => Ok(super::operands::entry(self.context, value, &name.into())?.into()),
            None => Ok(Value::NULL),
        }
    }

    fn values(&self, value: &Value) -> Outcome<Value> {
        if View::of(known(value)?).is_some() {
            let keys = operators::iterate(self.context, value)?;
            return Ok(keys.iter().map(|key| self.context.item(value, key)).collect::<Result<Vec<_>, Error>>()?.into());
        }
        Ok(match value.as_map() {
            Some(_) => Value::list(closed(value)?.values().map(|item| taken(value, item))),
            None => Value::NULL,
        })
    }

    fn project(&self, tree: &Ast, items: &[Value]) -> Outcome<Vec<Value>> {
        let mut kept = Vec::new();
        for item in items {
            let result = self.visit(tree, item)?;
            kept.extend((!is_null(&result)?).then_some(result));
        }
        Ok(kept)
    }

    fn compare(&self, comparator: &Comparator, left: &Value, right: &Value) -> Outcome<Value> {
        let (left, right) = (unwrapped(self.context, left)?, unwrapped(self.context, right)?);
        let (left, right) = (whole(&left)?, whole(&right)?);
        let is_equal = left == right && left.as_bool().is_some() == right.as_bool().is_some();
        let is_ordered = |value: &Value| matches!(value.data, Data::Int(_) | Data::Float(_) | Data::Str(_));
        let holds: fn(Ordering) -> bool = match comparator {
            Comparator::Equal => return Ok(is_equal.into()),
            Comparator::NotEqual => return Ok((!is_equal).into()),
            _ if !is_ordered(left) || !is_ordered(right) => return Ok(Value::NULL),
            Comparator::LessThan => Ordering::is_lt,
            Comparator::LessThanEqual => Ordering::is_le,
            Comparator::GreaterThan => Ordering::is_gt,
            Comparator::GreaterThanEqual => Ordering::is_ge,
        };
        Ok(holds(operators::order(self.context, left, right)?).into())
    }
}

fn flatten(outer: Vec<Value>) -> Result<Vec<Value>, Stop> {
    outer.into_iter().map(|item| Ok(items(&item)?.unwrap_or_else(|| vec![item]))).flatten_ok().collect()
}
