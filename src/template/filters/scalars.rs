//! Filters on single values: truth, types, and small changes to text.

use super::operands::{Outcome, Stop, failure, given, integer, known, offered, required, string, string_or};
use crate::semantics::Limit;
use crate::semantics::filters::{
    BOOL_KEEPS_NULL, QUOTE_EMPTIES_NULL, TERNARY_NULL, TEXT_SUBCLASSES, VERBATIM_SUBCLASS,
};
use crate::semantics::templating::{NATIVE_RESULTS, PYTHON_2};
use crate::template::{Arguments, Context, jinja};
use crate::value::{Data, Kind, ListKind, Marks, Truth, Value};

pub(super) fn bool(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    // The same unknown, so that `x` and `x | bool` are known to agree.
    if input.as_unknown().is_some_and(|unknown| unknown.kind == Kind::Bool && unknown.exists) {
        return Ok(input.clone());
    }
    Ok(match &known(input)?.data {
        Data::Bool(flag) => (*flag).into(),
        Data::Str(text) => ["true", "yes", "on", "1"].iter().any(|word| text.eq_ignore_ascii_case(word)).into(),
        Data::Null if context.has(BOOL_KEEPS_NULL) => Value::NULL,
        _ => (input.as_float() == Some(1.0)).into(),
    })
}

pub(super) fn ternary(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [then, otherwise, if_null] = arguments.bind(["true_val", "false_val", "none_val"])?;
    let (then, otherwise) = (required(then, "true_val")?, required(otherwise, "false_val")?);
    let if_null = given(offered(context, TERNARY_NULL, if_null, "none_val")?);
    match (input.kind(), if_null) {
        (Kind::Null, Some(if_null)) => return Ok(if_null.clone()),
        (Kind::Any, Some(_)) => _ = known(input)?,
        _ if input.as_undefined().is_some() => _ = known(input)?,
        _ => {}
    }
    let chosen = |truth| if truth { then.clone() } else { otherwise.clone() };
    Ok(match input.truth() {
        Truth::Unknown(condition) => {
            context.resolver().assumed(&condition).map_or_else(|| Value::join(&condition, then, otherwise), chosen)
        }
        truth => chosen(truth.is_true()),
    })
}

pub(super) fn type_debug(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let (subclasses, native) = (context.has(TEXT_SUBCLASSES), context.has(NATIVE_RESULTS));
    Ok(Value::from(match &input.data {
        Data::Unknown(_) => return Err(Stop::Undecided),
        Data::Undefined(_) if native => "UndefinedMarker",
        Data::Omit if native => "_OmitType",
        Data::List(list) if native && matches!(list.kind, ListKind::View(_)) => "list",
        Data::Str(_) if subclasses && input.marks.contains(Marks::VAULTED) => "AnsibleVaultEncryptedUnicode",
        Data::Str(_) if subclasses && input.marks.contains(Marks::UNSAFE) => "AnsibleUnsafeText",
        Data::Str(_) if context.has(VERBATIM_SUBCLASS) && input.marks.contains(Marks::VERBATIM) => "NativeJinjaText",
        Data::Str(_) if subclasses && input.marks.contains(Marks::PARSED) => "AnsibleUnicode",
        Data::Str(_) if context.has(PYTHON_2) => "unicode",
        _ => input.type_name(),
    }))
}

pub(super) fn quote(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    arguments.bind([])?;
    let text = if input.is_null() && context.has(QUOTE_EMPTIES_NULL) { "".into() } else { input.text() };
    let is_safe = |byte: u8| byte.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_safe) {
        return Ok(text.as_ref().into());
    }
    Ok(format!("'{}'", text.replace('\'', r#"'"'"'"#)).into())
}

pub(super) fn split(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let text = Value::from(string(input)?);
    let method = jinja::method(&text, "split").ok_or(Stop::Undecided)?;
    Ok((method.run)(context, &text, arguments)?)
}

pub(super) fn comment(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let (beginning, decoration, end) =
        match string_or(arguments.positional.first().or(arguments.get("style")), "plain")? {
            "plain" => ("", "# ", ""),
            "erlang" => ("", "% ", ""),
            "c" => ("", "// ", ""),
            "cblock" => ("/*", " * ", " */"),
            "xml" => ("<!--", " - ", "-->"),
            style => return Err(failure(format!("`{style}` is not a style: use plain, erlang, c, cblock or xml"))),
        };
    let option = |name, default| string_or(arguments.get(name), default);
    let count = |name| arguments.get(name).map_or(Ok(1), integer).map(|count| count.max(0) as usize);
    let (newline, decoration) = (option("newline", "\n")?, option("decoration", decoration)?);
    let (beginning, end) = (option("beginning", beginning)?, option("end", end)?);
    let bare = decoration.trim_end();
    let (above, below) = (option("prefix", bare)?, option("postfix", bare)?);
    let line = |text: &str| if text.is_empty() { String::new() } else { format!("{text}{newline}") };
    let repeated = |line: String, count: usize| -> Outcome<String> {
        context.within(Limit::RenderedSize, line.len().saturating_mul(count))?;
        Ok(line.repeat(count))
    };
    let body = format!("{decoration}{}", string(input)?.replace(newline, &format!("{newline}{decoration}")));
    let parts = [
        line(beginning),
        repeated(if above == newline { newline.into() } else { line(above) }, count("prefix_count")?)?,
        body.replace(&format!("{decoration}{newline}"), &format!("{bare}{newline}")),
        repeated(format!("{newline}{below}"), count("postfix_count")?)?,
        if end.is_empty() { String::new() } else { format!("{newline}{end}") },
    ];
    Ok(parts.concat().into())
}
