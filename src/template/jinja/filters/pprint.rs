//! Python's `pprint.pformat`.

use crate::semantics::jinja;
use crate::template::jinja::operands::unmodelled;
use crate::template::{Arguments, Context};
use crate::value::{Data, Kind, List, ListKind, Result, Value};

const WIDTH: usize = 80;

pub fn pprint(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    arguments.bind(["verbose"])?;
    let is_container = matches!(input.kind(), Kind::List | Kind::Map);
    if is_container && !context.has(jinja::PPRINT_LAYS_OUT) {
        return Ok(input.repr().into());
    }
    let text = with_sorted_keys(context, input).and_then(|sorted| laid_out(&sorted, 0, 0));
    Ok(text.map_or_else(|| unmodelled("`pprint` of long text or of mixed keys", Kind::Str), Value::from))
}

fn with_sorted_keys(context: &dyn Context, value: &Value) -> Option<Value> {
    Some(match &value.data {
        Data::List(list) => {
            let items = list.iter().map(|item| with_sorted_keys(context, item));
            List::new(list.kind, items.collect::<Option<_>>()?).into()
        }
        Data::Map(map) => {
            let entries = map.iter().map(|(key, item)| Some((key.clone(), with_sorted_keys(context, item)?)));
            Value::map(super::sorted_by_keys(context, entries.collect::<Option<_>>()?, false).ok()??)
        }
        _ => value.clone(),
    })
}

/// `value` from `column` on, leaving room for `closing` characters after it.
fn laid_out(value: &Value, column: usize, closing: usize) -> Option<String> {
    let flat = value.repr();
    if column + flat.chars().count() + closing <= WIDTH {
        return Some(flat);
    }
    let (open, entries, close): (_, Vec<(String, &Value)>, _) = match &value.data {
        Data::Map(map) => ("{", map.iter().map(|(key, item)| (format!("{}: ", key.repr()), item)).collect(), "}"),
        Data::List(list) => {
            let items = list.iter().map(|item| (String::new(), item)).collect();
            match list.kind {
                ListKind::Tuple => ("(", items, if list.len() == 1 { ",)" } else { ")" }),
                _ => ("[", items, "]"),
            }
        }
        Data::Str(text) if text.trim_end().contains(char::is_whitespace) => return None,
        _ => return Some(flat),
    };
    let lines = entries.iter().enumerate().map(|(index, (label, item))| {
        let closing = if index + 1 == entries.len() { closing + close.len() } else { 1 };
        Some(format!("{label}{}", laid_out(item, column + 1 + label.chars().count(), closing)?))
    });
    let separator = format!(",\n{}", " ".repeat(column + 1));
    Some(format!("{open}{}{close}", lines.collect::<Option<Vec<_>>>()?.join(&separator)))
}
