//! How a filter takes its operands apart, and how it stops short of a value.
//!
//! These are the demands of `jinja::operands` for filters that look inside containers, where an unknown may lie.

use crate::semantics::Behaviour;
use crate::semantics::templating::LAZY_CONTAINERS;
use crate::template::jinja::operands as shared;
pub(super) use crate::template::jinja::operands::{given, required, yielded};
use crate::template::{Arguments, Context, View, jinja, objects, operators};
use crate::value::{Data, Error, Kind, ListKind, Map, Marks, Result, Truth, Unknown, Value};

pub(super) enum Stop {
    Failed(Error),
    /// The result depends on an unknown among the operands.
    Undecided,
    /// The result depends on this unknown.
    Because(Value),
    /// Says what playsim does not compute.
    Unmodelled(String),
}

pub(super) type Outcome<T> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Unknown> for Stop {
    fn from(unknown: Unknown) -> Self {
        Self::Because(unknown.into())
    }
}

impl Stop {
    pub(super) fn settle(self, filter: &str, kind: Kind, input: &Value, arguments: &Arguments) -> Result<Value> {
        let cause = match self {
            Self::Failed(error) => return Err(error),
            Self::Unmodelled(what) => {
                return Ok(Unknown::unmodelled(format!("`{filter}` with {what}")).of_kind(kind).into());
            }
            Self::Undecided => None,
            Self::Because(unknown) => Some(unknown),
        };
        let names = Value::list(arguments.named.iter().map(|(name, _)| name));
        Ok(Unknown::derive(filter, kind, cause.iter().chain([input, &names]).chain(arguments.values())).into())
    }
}

pub(super) fn failure(message: impl Into<String>) -> Stop {
    Error::failure(message).into()
}

pub(super) fn wrong_type(wanted: &str, value: &Value) -> Stop {
    shared::wrong_type(wanted, value).into()
}

/// An argument that only some versions take.
pub(super) fn offered<'a>(
    context: &dyn Context,
    versions: Behaviour,
    argument: Option<&'a Value>,
    name: &str,
) -> Outcome<Option<&'a Value>> {
    if argument.is_some() && !context.has(versions) {
        return Err(failure(format!("it has no argument `{name}` before Ansible {}", versions.first)));
    }
    Ok(argument)
}

/// The input and the positional arguments of a filter that takes any number, and its named ones.
pub(super) fn variadic<'a, const N: usize>(
    input: &'a Value,
    arguments: &'a Arguments,
    names: [&str; N],
) -> Outcome<(Vec<Value>, [Option<&'a Value>; N])> {
    if let Some((name, _)) = arguments.named.iter().find(|(name, _)| !names.contains(&name.as_str())) {
        return Err(failure(format!("it has no argument `{name}`")));
    }
    let operands = std::iter::once(input).chain(&arguments.positional).cloned().collect();
    Ok((operands, names.map(|name| arguments.get(name))))
}

/// A value that is itself neither unknown nor undefined.
pub(super) fn known(value: &Value) -> Outcome<&Value> {
    match &value.data {
        Data::Unknown(_) => Err(Stop::Because(value.clone())),
        _ => Ok(operators::defined(value)?),
    }
}

/// A value with nothing undefined in it.
pub(super) fn defined(value: &Value) -> Outcome<&Value> {
    Ok(operators::wholly_defined(value)?)
}

/// A value with nothing unknown or undefined in it.
pub(super) fn whole(value: &Value) -> Outcome<&Value> {
    if defined(value)?.holds(Marks::UNKNOWN) { Err(Stop::Because(value.clone())) } else { Ok(value) }
}

pub(super) fn truth(value: &Value) -> Outcome<bool> {
    match value.truth() {
        Truth::Unknown(unknown) => Err(Stop::Because(unknown.into())),
        _ if value.as_undefined().is_some() => known(value).map(|_| false),
        truth => Ok(truth.is_true()),
    }
}

pub(super) fn flag(argument: Option<&Value>, default: bool) -> Outcome<bool> {
    argument.map_or(Ok(default), truth)
}

pub(super) fn string(value: &Value) -> Outcome<&str> {
    Ok(shared::string(known(value)?)?)
}

pub(super) fn string_or<'a>(argument: Option<&'a Value>, default: &'a str) -> Outcome<&'a str> {
    argument.map_or(Ok(default), string)
}

pub(super) fn integer(value: &Value) -> Outcome<i64> {
    Ok(shared::integer(known(value)?)?)
}

pub(super) fn number(value: &Value) -> Outcome<f64> {
    Ok(shared::number(known(value)?)?)
}

/// A number, or text that spells one.
pub(super) fn float(value: &Value) -> Outcome<f64> {
    shared::to_float(value).map_or_else(|| number(value), Ok)
}

/// Python's `Sequence`, without text.
pub(super) fn is_sequence(value: &Value) -> bool {
    value.as_list().is_some_and(|list| !matches!(list.kind, ListKind::View(_) | ListKind::Generator))
}

/// Python's `list`, and nothing like it.
pub(super) fn is_list(value: &Value) -> bool {
    value.as_list().is_some_and(|list| list.kind == ListKind::List)
}

pub(super) fn is_hashable(value: &Value) -> bool {
    operators::hashable(value).is_ok()
}

/// A value that can be a map's key.
pub(super) fn key(value: &Value) -> Outcome<Value> {
    whole(operators::hashable(value)?).cloned()
}

/// A part of `container`, with the marks that it takes from there.
pub(super) fn taken(container: &Value, part: &Value) -> Value {
    part.clone().marked(container.marks.spreading())
}

/// What Python's `for` meets.
pub(super) fn elements(value: &Value) -> Outcome<Vec<Value>> {
    match &known(value)?.data {
        Data::List(list) => {
            list.iter().map(|item| Ok(shared::reached(taken(value, item), shared::is_generator(value))?)).collect()
        }
        Data::Map(_) => Ok(closed(value)?.keys().map(|key| taken(value, key)).collect()),
        Data::Str(text) => Ok(text.chars().map(|character| taken(value, &character.to_string().into())).collect()),
        _ if objects::is_blank(value) => Ok(Vec::new()),
        _ => Err(wrong_type("a list", value)),
    }
}

/// A lazy container fails as soon as a filter takes an undefined value out of it.
pub(super) fn touch<'a>(context: &dyn Context, values: impl IntoIterator<Item = &'a Value>) -> Outcome<()> {
    let mut reached = values.into_iter().take_while(|_| context.has(LAZY_CONTAINERS));
    Ok(reached.try_for_each(|value| operators::defined(value).map(drop))?)
}

/// The elements of a list, a tuple or a range.
pub(super) fn sequence(value: &Value) -> Outcome<Vec<Value>> {
    if is_sequence(known(value)?) { elements(value) } else { Err(wrong_type("a list", value)) }
}

/// A map, which may be open.
pub(super) fn mapping(value: &Value) -> Outcome<&Map> {
    known(value)?.as_map().ok_or_else(|| wrong_type("a dictionary", value))
}

/// A map whose keys are all known.
pub(super) fn closed(value: &Value) -> Outcome<&Map> {
    let map = mapping(value)?;
    map.rest().map_or(Ok(map), |rest| Err(Stop::Because(rest.clone().into())))
}

/// The entry of a map or of a host's variables, if there is one.
pub(super) fn entry(context: &dyn Context, map: &Value, key: &Value) -> Outcome<Option<Value>> {
    if View::of(map).is_some() {
        return Ok(Some(context.item(map, key)?).filter(|found| found.as_undefined().is_none()));
    }
    match mapping(map)?.get(whole(key)?) {
        Some(found) => Ok(Some(taken(map, found))),
        None => closed(map).map(|_| None),
    }
}

pub(super) fn required_entry(context: &dyn Context, map: &Value, key: &Value) -> Outcome<Value> {
    entry(context, map, key)?.ok_or_else(|| failure(format!("{} has no key {}", map.shown(), key.shown())))
}

/// `hostvars` and the like as plain maps; any other value as it is.
pub(super) fn unwrapped(context: &dyn Context, value: &Value) -> Outcome<Value> {
    Ok(if View::of(value).is_some() { context.plain(value)? } else { value.clone() })
}

pub(super) fn sorted(context: &dyn Context, pairs: Vec<(Value, Value)>) -> Outcome<Vec<(Value, Value)>> {
    jinja::sorted_by_keys(context, pairs, false)?.ok_or(Stop::Undecided)
}
