//! `hostvars` and `vars`: maps that read a variable only when it is asked for.

use arcstr::ArcStr;

use super::Resolver;
use super::operators::hashable;
use super::uncertain::exists;
use crate::value::{Map, Name, Object, Result, Truth, Value};

#[derive(Clone, Debug)]
pub enum View {
    /// `hostvars`.
    Hosts,
    /// `hostvars[host]`, or without a host `vars`.
    Variables(Option<ArcStr>),
    /// `vars`, where it does not render.
    Written,
}

impl Object for View {
    fn type_name(&self) -> &'static str {
        match self {
            Self::Hosts => "HostVars",
            Self::Variables(Some(_)) => "HostVarsVars",
            Self::Variables(None) | Self::Written => "dict",
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Hosts => "hostvars".into(),
            Self::Variables(Some(host)) => format!("hostvars['{host}']"),
            Self::Variables(None) | Self::Written => "vars".into(),
        }
    }
}

impl View {
    pub fn of(value: &Value) -> Option<&Self> {
        value.as_object()
    }

    pub fn contains(&self, resolver: &dyn Resolver, key: &Value) -> Result<Truth> {
        let Some(key) = hashable(key)?.as_str() else { return Ok(Truth::False) };
        match self {
            Self::Hosts => Ok(resolver.has_host(key).into()),
            Self::Written => Self::Variables(None).contains(resolver, &key.into()),
            Self::Variables(None) if key == "hostvars" => Ok(Truth::True),
            Self::Variables(host) => match resolver.variable(host.as_deref(), Name::new(key), &[]) {
                Err(error) if error.is_limit() => Err(error),
                // The name is there even if its own template cannot be rendered.
                Ok((value, _)) if value.as_undefined().is_none_or(|cause| cause.through.is_empty()) => {
                    Ok(exists(&value))
                }
                _ => Ok(Truth::True),
            },
        }
    }

    /// Something whose items are the keys: a list, or a map that may be open.
    pub fn keys(&self, resolver: &dyn Resolver) -> Value {
        match self {
            Self::Hosts => resolver.hosts(),
            Self::Written => Self::Variables(None).keys(resolver),
            Self::Variables(host) => {
                let (names, rest) = resolver.variable_names(host.as_deref(), "");
                Map::with_rest(names.iter().map(|name| (name.as_str().into(), Value::NULL)).collect(), rest).into()
            }
        }
    }
}
