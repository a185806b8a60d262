//! Filters that measure, cut and join sequences without looking into their elements.

use itertools::Itertools;

use crate::semantics::{Limit, jinja};
use crate::template::jinja::operands::{
    Attribute, available, elements, given, integer, is_generator, is_open, lazy_elements, required, text_with_holes,
    undecided, wrong_type, yielded,
};
use crate::template::operators::defined;
use crate::template::{Arguments, Context, operators};
use crate::value::{Data, Error, Kind, ListKind, Marks, Result, Undefined, Unknown, Value};

pub fn length(_: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    match &input.data {
        Data::Map(map) if is_open(input) => {
            let truth = (!map.is_empty()).then_some(true);
            Ok(Unknown { truth, ..Unknown::derive("length", Kind::Number, [input]) }.into())
        }
        Data::Map(map) => Ok(map.len().into()),
        Data::List(_) if is_generator(input) => Err(needs_list("length")),
        Data::List(list) => Ok(list.len().into()),
        Data::Str(_) | Data::Omit => Ok(input.text().chars().count().into()),
        _ => Err(wrong_type("text, a list or a map", input)),
    }
}

fn needs_list(wanted: &str) -> Error {
    Error::failure(format!("a generator has no {wanted}: put `| list` before this filter"))
}

pub fn first(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    let first = match input.as_list() {
        _ if is_open(input) => return Ok(undecided("first", Kind::Any, input, arguments)),
        Some(list) if !is_generator(input) => list.first().cloned(),
        _ => lazy_elements(context, input)?.next().transpose()?,
    };
    Ok(first.unwrap_or_else(|| Undefined::other("an empty sequence has no first item").into()))
}

pub fn last(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    let last = match input.as_list() {
        _ if is_open(input) => return Ok(undecided("last", Kind::Any, input, arguments)),
        _ if is_generator(input) => return Err(needs_list("last item")),
        Some(list) => list.last().cloned(),
        None => elements(context, input)?.pop(),
    };
    Ok(last.unwrap_or_else(|| Undefined::other("an empty sequence has no last item").into()))
}

pub fn list(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    if input.holds(Marks::UNDEFINED) && context.has(jinja::UNDEFINED_ARGUMENTS_SPREAD) {
        input.as_list().into_iter().flat_map(|list| list.iter()).try_for_each(|item| defined(item).map(drop))?;
    }
    match input.as_list() {
        _ if is_open(input) => Ok(undecided("list", Kind::List, input, arguments)),
        Some(list) if list.kind == ListKind::List => Ok(input.clone()),
        _ => Ok(elements(context, input)?.into()),
    }
}

pub fn reverse(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind([])?;
    if let Some(text) = input.as_str() {
        return Ok(text.chars().rev().collect::<String>().into());
    }
    if is_open(input) {
        return Ok(undecided("reverse", Kind::List, input, arguments));
    }
    let reversed: Vec<Value> = elements(context, input)?.into_iter().rev().collect();
    Ok(if is_generator(input) { reversed.into() } else { yielded(context, reversed) })
}

pub fn items(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    available(context, jinja::JINJA_3, "the `items` filter")?;
    arguments.bind([])?;
    let plain = if matches!(input.data, Data::Object(_)) { &context.plain(input)? } else { input };
    match &plain.data {
        _ if is_open(plain) => Ok(undecided("items", Kind::List, plain, arguments)),
        Data::Undefined(_) if context.has(jinja::UNDEFINED_ARGUMENTS_SPREAD) => Ok(input.clone()),
        Data::Undefined(_) => Ok(Vec::new().into()),
        Data::Map(map) => Ok(Value::list(map.iter().map(|(key, value)| Value::tuple([key.clone(), value.clone()])))),
        _ => Err(wrong_type("a map", input)),
    }
}

/// The `attribute` of each element, all of them defined.
fn attributes(context: &dyn Context, input: &Value, attribute: Option<&Value>) -> Result<Vec<Value>> {
    let attribute = Attribute::new(attribute);
    lazy_elements(context, input)?.map(|element| defined(&attribute.of(context, &element?)?).cloned()).collect()
}

pub fn join(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [separator, attribute] = arguments.bind(["d", "attribute"])?;
    if is_open(input) {
        return Ok(undecided("join", Kind::Str, input, arguments));
    }
    let separator = separator.map(Value::text).unwrap_or_default();
    let parts = attributes(context, input, attribute)?;
    let texts: Vec<_> = parts.iter().map(Value::text).collect();
    context.within(Limit::RenderedSize, texts.iter().map(|text| text.len() + separator.len()).sum())?;
    let marks: Marks = parts.iter().map(|part| part.deep_marks().spreading()).collect();
    Ok(text_with_holes(texts.join(&separator), &parts.iter().collect_vec()).marked(marks))
}

pub fn sum(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [attribute, start] = arguments.bind(["attribute", "start"])?;
    let start = start.cloned().unwrap_or_else(|| 0.into());
    if start.as_str().is_some() {
        return Err(Error::failure("it cannot add up text: use `join`"));
    }
    if is_open(input) {
        return Ok(undecided("sum", start.kind(), input, arguments));
    }
    let terms = attributes(context, input, attribute)?;
    let is_list = |term: &Value| term.as_list().is_some_and(|list| list.kind == ListKind::List);
    if is_list(&start) && terms.iter().all(is_list) {
        return concatenated(context, std::iter::once(&start).chain(&terms));
    }
    let total = terms.iter().try_fold(start.clone(), |total, term| operators::binary(context, "+", &total, term))?;
    Ok(match total.data {
        Data::Float(sum) if sum.is_finite() && context.has(jinja::COMPENSATED_SUMS) => {
            Value::from(sum + rounding_error(&start, &terms)).marked(total.marks.spreading())
        }
        _ => total,
    })
}

/// At once, since adding a list for each host in turn would copy the total each time.
fn concatenated<'a>(context: &dyn Context, lists: impl Iterator<Item = &'a Value>) -> Result<Value> {
    let mut items = Vec::new();
    for list in lists {
        items.extend(elements(context, list)?);
        context.within(Limit::Items, items.len())?;
    }
    Ok(items.into())
}

/// What adding these numbers in turn loses, by Neumaier's method.
fn rounding_error(start: &Value, terms: &[Value]) -> f64 {
    let (mut sum, mut lost) = (start.as_float().unwrap_or_default(), 0.0);
    for term in terms.iter().filter_map(Value::as_float) {
        let (large, small) = if sum.abs() >= term.abs() { (sum, term) } else { (term, sum) };
        sum += term;
        lost += large - sum + small;
    }
    lost
}

pub fn batch(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [size, filler] = arguments.bind(["linecount", "fill_with"])?;
    if is_open(input) {
        return Ok(undecided("batch", Kind::List, input, arguments));
    }
    // The size is only compared with `==`, so text never fills a batch.
    let size = required(size, "linecount")?;
    let (mut batches, mut current) = (Vec::new(), Vec::new());
    for element in elements(context, input)? {
        if Value::from(current.len()) == *size {
            batches.push(std::mem::take(&mut current).into());
        }
        current.push(element);
    }
    if !current.is_empty() {
        if let Some(filler) = given(filler) {
            let size = usize::try_from(integer(size)?).unwrap_or(0).max(current.len());
            context.within(Limit::Items, size)?;
            current.resize(size, filler.clone());
        }
        batches.push(current.into());
    }
    Ok(yielded(context, batches))
}

pub fn slice(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [count, filler] = arguments.bind(["slices", "fill_with"])?;
    if is_open(input) {
        return Ok(undecided("slice", Kind::List, input, arguments));
    }
    let count = match integer(required(count, "slices")?)? {
        0 => return Err(Error::failure("it cannot make 0 slices")),
        count => usize::try_from(count).unwrap_or(0),
    };
    context.within(Limit::Items, count)?;
    let mut rest = elements(context, input)?.into_iter();
    let total = rest.len();
    let slices = (0..count).map(|index| {
        let is_long = index < total % count;
        let filler = given(filler).filter(|_| !is_long).cloned();
        Value::list(rest.by_ref().take(total / count + usize::from(is_long)).chain(filler))
    });
    Ok(yielded(context, slices.collect()))
}
