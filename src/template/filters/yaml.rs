//! YAML as PyYAML writes and reads it.

mod emitter;

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::emitter::{Emitter, Event, Layout};
use super::operands::{Outcome, Stop, failure, flag, given, integer, number, offered, sorted, wrong_type, yielded};
use crate::semantics::Limit;
use crate::semantics::filters::{NICE_YAML_FLOW_STYLE, NULL_HAS_NO_DOCUMENTS, PYTHON_YAML_EMITTER};
use crate::semantics::templating::NATIVE_RESULTS;
use crate::template::{Arguments, Context};
use crate::value::{Data, ListKind, Marks, Value, float_text};
use crate::yaml::{self, Timestamp};

/// libyaml escapes a character beyond 16 bits, and its Rust port does not. This is escaped, and to the same width.
const ASTRAL: &str = "\u{FFFE}____";
const ESCAPED_ASTRAL: &str = r"\uFFFE____";

pub(super) fn from_yaml(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    input.as_str().map_or(Ok(input.clone()), |text| yaml::parse_value(text, context.semantics()).map_err(failure))
}

pub(super) fn from_yaml_all(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    match input.as_str() {
        Some(text) => {
            yaml::parse_all(text, context.semantics()).map(|documents| yielded(context, documents)).map_err(failure)
        }
        None if input.is_null() && context.has(NULL_HAS_NO_DOCUMENTS) => Ok(Vec::new().into()),
        None => Ok(input.clone()),
    }
}

pub(super) fn to_yaml(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    dump(context, input, arguments, Options::default())
}

pub(super) fn to_nice_yaml(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    offered(context, NICE_YAML_FLOW_STYLE, arguments.get("default_flow_style"), "default_flow_style")?;
    let mut options = Options { flow: Some(false), ..Options::default() };
    options.set("indent", arguments.positional.first().unwrap_or(&4.into()))?;
    dump(context, input, arguments, options)
}

#[derive(Default)]
struct Options {
    layout: Layout,
    /// Without one, only a collection of scalars is written on one line.
    flow: Option<bool>,
    keep_order: bool,
    explicit_start: bool,
    explicit_end: bool,
}

impl Options {
    fn set(&mut self, option: &str, value: &Value) -> Outcome<()> {
        let value = given(Some(value));
        match option {
            "indent" => self.layout.indent = value.map_or(Ok(0), integer)?.clamp(0, 10) as i32,
            "width" => self.layout.width = value.map_or(Ok(0.0), number)? as i32,
            "default_flow_style" => self.flow = value.map(|value| value.truth().is_true()),
            "sort_keys" => self.keep_order = !flag(value, false)?,
            "explicit_start" => self.explicit_start = flag(value, false)?,
            "explicit_end" => self.explicit_end = flag(value, false)?,
            "default_style" | "canonical" | "line_break" | "encoding" | "version" | "tags" | "vault_behavior" => {
                return value.map_or(Ok(()), |_| Err(Stop::Unmodelled(format!("`{option}`"))));
            }
            _ => return Err(failure(format!("it has no argument `{option}`"))),
        }
        Ok(())
    }
}

fn dump(context: &dyn Context, input: &Value, arguments: &Arguments, mut options: Options) -> Outcome<Value> {
    arguments.named.iter().try_for_each(|(name, value)| options.set(name, value))?;
    let mut dumper = Dumper {
        context,
        emitter: Emitter::new(options.layout),
        options,
        anchors: FxHashMap::default(),
        astral: Vec::new(),
    };
    dumper.find_repeats(input, &mut 0);
    dumper.emitter.emit(Event::DocumentStart { explicit: dumper.options.explicit_start });
    dumper.node(input, true)?;
    dumper.emitter.emit(Event::DocumentEnd { explicit: dumper.options.explicit_end });
    let text = dumper.emitter.finish().ok_or_else(|| failure("the value cannot be written as YAML"))?;
    let escapes = dumper.astral.iter().map(|character| format!(r"\U{:08X}", u32::from(*character)));
    let mut text: String = text.split(ESCAPED_ASTRAL).map(String::from).interleave(escapes).collect();
    let is_quoted = text.trim_start_matches("--- ").starts_with(['\'', '"']);
    if context.has(PYTHON_YAML_EMITTER) && is_scalar(input) && !is_quoted && !dumper.options.explicit_end {
        text.push_str("...\n");
    }
    Ok(text.into())
}

#[derive(Default)]
struct Anchor {
    /// Given when a collection is met for the second time.
    name: Option<String>,
    written: bool,
}

struct Dumper<'a> {
    context: &'a dyn Context,
    emitter: Emitter,
    options: Options,
    anchors: FxHashMap<*const (), Anchor>,
    /// The characters for which an [`ASTRAL`] was written, in order.
    astral: Vec<char>,
}

fn is_scalar(value: &Value) -> bool {
    identity(value).is_none()
}

fn identity(value: &Value) -> Option<*const ()> {
    match &value.data {
        Data::List(list) => Some(Arc::as_ptr(list).cast()),
        Data::Map(map) => Some(Arc::as_ptr(map).cast()),
        _ => None,
    }
}

impl Dumper<'_> {
    /// Ansible copies a variable's parts when it reads it, so only a literal can hold one object twice.
    fn find_repeats(&mut self, value: &Value, count: &mut usize) {
        if !value.marks.contains(Marks::LITERAL) {
            return;
        }
        let children = value.as_list().into_iter().flat_map(|list| list.iter());
        for child in children.chain(value.as_map().into_iter().flat_map(|map| map.values())) {
            let Some(identity) = identity(child).filter(|_| self.keeps_identity(child)) else { continue };
            if let Some(anchor) = self.anchors.get_mut(&identity) {
                *count += usize::from(anchor.name.is_none());
                anchor.name.get_or_insert_with(|| format!("id{count:03}"));
            } else {
                self.anchors.insert(identity, Anchor::default());
                self.find_repeats(child, count);
            }
        }
    }

    /// A lazy container wraps a literal afresh each time that it hands it out.
    fn keeps_identity(&self, value: &Value) -> bool {
        !(value.marks.contains(Marks::LITERAL) && self.context.has(NATIVE_RESULTS))
    }

    fn node(&mut self, value: &Value, in_literal: bool) -> Outcome<()> {
        self.context.within(Limit::RenderedSize, self.emitter.size())?;
        let mut name = None;
        if let Some(anchor) =
            identity(value).filter(|_| in_literal).and_then(|identity| self.anchors.get_mut(&identity))
        {
            name = anchor.name.clone();
            if let Some(name) = name.as_deref().filter(|_| std::mem::replace(&mut anchor.written, true)) {
                self.emitter.emit(Event::Alias(name));
                return Ok(());
            }
        }
        let children: Vec<Value> = match &value.data {
            Data::List(list) if matches!(list.kind, ListKind::List | ListKind::Tuple) => list.to_vec(),
            Data::List(list) if self.context.has(NATIVE_RESULTS) => list.to_vec(),
            Data::Map(map) => {
                let entries = || map.iter().map(|(key, item)| (key.clone(), item.clone())).collect::<Vec<_>>();
                let ordered = if self.options.keep_order { None } else { sorted(self.context, entries()).ok() };
                ordered.unwrap_or_else(entries).into_iter().flat_map(<[Value; 2]>::from).collect()
            }
            _ => return self.scalar(value),
        };
        let flow = self.options.flow.unwrap_or_else(|| children.iter().all(is_scalar));
        let mapping = value.as_map().is_some();
        self.emitter.emit(Event::Start { mapping, flow, anchor: name.as_deref() });
        children.iter().try_for_each(|child| self.node(child, in_literal && value.marks.contains(Marks::LITERAL)))?;
        self.emitter.emit(Event::End { mapping });
        Ok(())
    }

    fn scalar(&mut self, value: &Value) -> Outcome<()> {
        let text = match value.data {
            _ if value.marks.contains(Marks::VAULTED) && !self.context.has(NATIVE_RESULTS) => {
                return Err(Stop::Unmodelled("an encrypted value".into()));
            }
            Data::Null => "null".into(),
            Data::Bool(flag) => flag.to_string().into(),
            Data::Float(number) => float(number).into(),
            Data::Int(_) | Data::Str(_) => value.text(),
            Data::Omit if !self.context.has(NATIVE_RESULTS) => value.text(),
            _ if value.as_object::<Timestamp>().is_some() => value.text(),
            _ => return Err(wrong_type("a value that YAML has", value)),
        };
        let plain = value.as_str().is_none_or(yaml::reads_as_text);
        let is_astral = |character: char| character.len_utf16() > 1 && !self.context.has(PYTHON_YAML_EMITTER);
        self.astral.extend(text.chars().filter(|character| is_astral(*character)));
        self.emitter.emit(Event::Scalar { text: &text.replace(is_astral, ASTRAL), plain });
        Ok(())
    }
}

/// YAML 1.1 needs a point in every float.
fn float(number: f64) -> String {
    let text = float_text(number);
    match text.contains('.') {
        true => text,
        false if number.is_finite() => text.replace('e', ".0e"),
        false => text.replace("inf", ".inf").replace("nan", ".nan"),
    }
}
