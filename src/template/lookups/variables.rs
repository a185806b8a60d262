//! Lookups of variables, hosts and settings.

use super::each_term;
use super::lists::unknown_list;
use crate::semantics::jinja;
use crate::template::jinja::operands::{given, or_default, string, unmodelled};
use crate::template::operators::{defined, iterate};
use crate::template::regex::{Flags, Regex};
use crate::template::{Arguments, Context, uncertain};
use crate::value::{CauseKind, Kind, Name, Result, Unknown, Value};

pub fn vars(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    if terms.as_unknown().is_some() {
        return Ok(unknown_list("vars", std::slice::from_ref(terms)));
    }
    each_term(context, terms, |term| Ok(Value::list([variable(context, term, given(arguments.get("default")))?])))
}

fn variable(context: &dyn Context, name: &Value, default: Option<&Value>) -> Result<Value> {
    if name.as_unknown().is_some() {
        let each = uncertain::distribute("vars", &[name], &|choice| variable(context, &choice[0], default))?;
        let anything = || Unknown { exists: default.is_some(), ..Unknown::derive("vars", Kind::Any, [name]) }.into();
        return Ok(each.unwrap_or_else(anything));
    }
    let is_lazy = context.has(jinja::VARS_GIVES_UNDEFINED);
    let value = match context.resolver().variable(None, Name::new(string(name)?), &[]) {
        Ok((value, _)) => value,
        Err(error) => error.undefined().cloned().ok_or(error)?.into(),
    };
    let value = value.found_under(name);
    let has_broken_template = value.as_undefined().is_some_and(|undefined| !undefined.through.is_empty());
    match default {
        Some(default) if !(is_lazy && has_broken_template) => or_default(context, &value, default),
        _ if is_lazy => Ok(value),
        _ => defined(&value).cloned(),
    }
}

pub fn varnames(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    each_term(context, terms, |term| {
        let pattern = string(term)?;
        let regex = Regex::new(pattern, Flags::empty(), context.semantics())?;
        let prefix = fixed_start(pattern);
        let (names, hidden) = context.resolver().variable_names(None, prefix);
        // Facts that are not given all start with `ansible_`.
        let may_be_fact = prefix.starts_with("ansible_") || "ansible_".starts_with(prefix);
        if let Some(hidden) = hidden.filter(|hidden| may_be_fact || hidden.cause.kind != CauseKind::Fact) {
            return Ok(unknown_list("varnames", &[hidden.into(), term.clone()]));
        }
        let mut matching = Vec::new();
        for name in &names {
            matching.extend(regex.search(name.as_str())?.map(|_| name.as_str()));
        }
        Ok(Value::list(matching))
    })
}

/// Text with which every name that matches the pattern starts.
fn fixed_start(pattern: &str) -> &str {
    let rest = pattern.strip_prefix('^').filter(|_| !pattern.contains('|') && !pattern.contains("(?")).unwrap_or("");
    let word =
        rest.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').next().unwrap_or("");
    // The last letter may be optional.
    &word[..word.len().saturating_sub(1)]
}

pub fn inventory_hostnames(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let patterns: Vec<String> = iterate(context, terms)?.iter().map(|term| term.text().into()).collect();
    let hosts = context.resolver().matching_hosts(&patterns.join(","));
    Ok(hosts.unwrap_or_else(|| unmodelled("the `inventory_hostnames` lookup", Kind::List)))
}

pub fn config(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let config = &context.semantics().config;
    let is_plain = arguments.named.iter().all(|(name, _)| matches!(name.as_str(), "on_missing" | "wantlist"));
    each_term(context, terms, |term| {
        let setting: Option<Value> = match string(term)? {
            _ if !is_plain => None,
            "ANY_ERRORS_FATAL" => Some(config.any_errors_fatal.into()),
            "DEFAULT_FORCE_HANDLERS" => Some(config.force_handlers.into()),
            "DEFAULT_GATHERING" => Some(config.gathering.as_deref().unwrap_or("implicit").into()),
            "DEFAULT_HASH_BEHAVIOUR" => Some(if config.merge_hashes { "merge" } else { "replace" }.into()),
            "DEFAULT_PRIVATE_ROLE_VARS" => Some(config.private_role_vars.into()),
            "INJECT_FACTS_AS_VARS" => Some(config.inject_facts_as_vars.unwrap_or(true).into()),
            _ => None,
        };

        let unknown = |kind| Value::from(Unknown::new(CauseKind::Lookup, "config").of_kind(kind));
        Ok(match setting {
            Some(setting) => Value::list([setting]),
            None if arguments.get("on_missing").is_some() => unknown(Kind::List),
            None => Value::list([unknown(Kind::Any)]),
        })
    })
}
