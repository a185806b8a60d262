//! What the name of a filter, test, lookup or method stands for.

use super::{Function, PluginKind, filters, jinja, lookups};
use crate::semantics::Semantics;
use crate::semantics::templating::{JINJA_IS_BUILTIN, TESTS_AS_FILTERS};
use crate::value::{Kind, Value};

/// The filters whose result is not read as a Python literal.
pub const TEXT_FILTERS: [&str; 7] = ["string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml", "ppretty", "json"];

/// The methods that change their receiver.
pub const MUTATORS: [&str; 13] = [
    "append",
    "extend",
    "insert",
    "remove",
    "sort",
    "reverse",
    "clear",
    "update",
    "__setitem__",
    "__delitem__",
    "pop",
    "popitem",
    "setdefault",
];

const JINJA_TESTS: &str = "boolean callable divisibleby eq equalto escaped even false filter float ge greaterthan gt in \
    integer iterable le lessthan lower lt mapping ne none number odd sameas sequence string test true upper";

#[derive(Clone, Copy)]
pub enum Plugin {
    Function(Function),
    Default,
    Mandatory,
    Defined,
    Undefined,
}

/// A name without the prefix of Ansible's own plugins.
pub fn short_name(name: &str) -> &str {
    name.strip_prefix("ansible.builtin.").or_else(|| name.strip_prefix("ansible.legacy.")).unwrap_or(name)
}

pub fn find(kind: PluginKind, name: &str, semantics: &Semantics) -> Option<Plugin> {
    let short = short_name(name);
    let reaches_jinja = short == name || semantics.has(JINJA_IS_BUILTIN);
    match (kind, short) {
        (PluginKind::Filter, "default" | "d") => reaches_jinja.then_some(Plugin::Default),
        (PluginKind::Filter, "mandatory") => Some(Plugin::Mandatory),
        (PluginKind::Filter, _) => {
            let function = filters::find(short)
                .filter(|_| filters::is_available(short, semantics))
                .or_else(|| jinja::filter(short).filter(|_| reaches_jinja));
            function.or_else(|| jinja::test(short).filter(|_| semantics.has(TESTS_AS_FILTERS))).map(Plugin::Function)
        }
        (PluginKind::Test, "defined") => reaches_jinja.then_some(Plugin::Defined),
        (PluginKind::Test, "undefined") => reaches_jinja.then_some(Plugin::Undefined),
        (PluginKind::Test, _) if !reaches_jinja && JINJA_TESTS.split(' ').any(|own| own == short) => None,
        (PluginKind::Test, _) => jinja::test(short).map(Plugin::Function),
        (PluginKind::Lookup, _) => lookups::find(short).map(Plugin::Function),
    }
}

/// The method that a value of this kind would have.
pub fn method_of(kind: Kind, name: &str) -> Option<Function> {
    thread_local! {
        static SAMPLES: [Value; 4] = ["".into(), Value::map::<Value>([]), Vec::new().into(), 0.into()];
    }
    SAMPLES.with(|samples| {
        let mut fitting = samples.iter().filter(|sample| kind == Kind::Any || sample.kind() == kind);
        fitting.find_map(|sample| jinja::method(sample, name))
    })
}

/// Whether `value.name` can be one of Python's attributes, which wins over a key.
pub fn is_attribute(name: &str) -> bool {
    MUTATORS.contains(&name) || is_special(name) || method_of(Kind::Any, name).is_some()
}

pub fn is_special(name: &str) -> bool {
    matches!(name, "__class__" | "__doc__" | "__dict__" | "__len__" | "__contains__" | "__getitem__" | "__iter__")
}

/// Whether this known value has such a method.
pub fn has_method(value: &Value, name: &str) -> bool {
    let mutates = match name {
        "pop" | "clear" | "__setitem__" | "__delitem__" => matches!(value.type_name(), "list" | "dict"),
        "update" | "popitem" | "setdefault" => value.type_name() == "dict",
        _ => value.type_name() == "list" && MUTATORS.contains(&name),
    };
    mutates || jinja::method(value, name).is_some()
}
