//! Python's `str.format`.

use std::sync::LazyLock;

use minijinja::formatting::FormatStyle;
use regex::{Captures, Regex};

use super::{converted, written};
use crate::semantics::Limit;
use crate::template::jinja::methods::text::{Side, padded};
use crate::template::jinja::operands::{text_with_holes, undecided, wrong_type};
use crate::template::operators::defined;
use crate::template::{Arguments, Context};
use crate::value::{Data, Error, HOLE, Kind, Marks, Result, Unknown, Value};

/// An escaped brace, a field, or a brace that is neither.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let field = r"\{(?<name>[^{}!:.\[]*)(?<path>(?:\.[^{}!:.\[]+|\[[^\]]+\])*)(?:!(?<conversion>.))?(?::(?<spec>(?:[^{}]|\{[^{}]*\})*))?\}";
    Regex::new(&format!(r"\{{\{{|\}}\}}|{field}|[{{}}]")).expect("a valid pattern")
});
static STEP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.([^.\[]+)|\[([^\]]+)\]").expect("a valid pattern"));

static TEXT_SPEC: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:(?<fill>.)?(?<align>[<>^]))?(?<zero>0)?(?<width>[0-9]+)?(?:\.(?<precision>[0-9]+))?s?$";
    Regex::new(pattern).expect("a valid pattern")
});
static PERCENTAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^>?(?<width>(?:[1-9][0-9]*)?)(?<precision>(?:\.[0-9]+)?)%$").expect("a valid pattern")
});
/// Padding after the sign, `z`, the types `n` and `%`, and a precision without a type.
static BEYOND_MINIJINJA: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[=z](?:[^<>^]|$)|[n%]$|\.[0-9]+$").expect("a valid pattern"));

struct Fields<'a> {
    context: &'a dyn Context,
    arguments: &'a Arguments,
    /// How many `{}` have been filled.
    automatic: usize,
    has_numbered: bool,
    /// The values that were written, as the origins of holes.
    used: Vec<Value>,
}

pub fn braces(context: &dyn Context, receiver: &Value, arguments: &Arguments) -> Result<Value> {
    if receiver.as_unknown().is_some() {
        return Ok(undecided("format", Kind::Str, receiver, arguments));
    }
    let mut fields = Fields { context, arguments, automatic: 0, has_numbered: false, used: Vec::new() };
    let text = fields.fill_all(&receiver.text())?;
    Ok(text_with_holes(text, &fields.used.iter().chain([receiver]).collect::<Vec<_>>()))
}

impl Fields<'_> {
    fn fill_all(&mut self, pattern: &str) -> Result<String> {
        let (mut text, mut done) = (String::new(), 0);
        for piece in PIECE.captures_iter(pattern) {
            let range = piece.get_match().range();
            text += &pattern[done..range.start];
            match &piece[0] {
                "{" | "}" => return Err(Error::failure(format!("the format has an unmatched `{}`", &piece[0]))),
                "{{" | "}}" => text += &piece[0][1..],
                _ => text += &self.fill(&piece)?,
            }
            self.context.within(Limit::RenderedSize, text.len())?;
            done = range.end;
        }
        Ok(text + &pattern[done..])
    }

    fn argument(&mut self, name: &str) -> Result<Value> {
        let found = if name.is_empty() {
            self.automatic += 1;
            self.arguments.positional.get(self.automatic - 1)
        } else if let Ok(index) = name.parse::<usize>() {
            self.has_numbered = true;
            self.arguments.positional.get(index)
        } else {
            self.arguments.get(name)
        };
        if self.has_numbered && self.automatic > 0 {
            return Err(Error::failure("the format mixes `{}` with numbered fields"));
        }
        found.cloned().ok_or_else(|| Error::failure(format!("there is no value for the field `{{{name}}}`")))
    }

    fn follow(&self, value: Value, step: &Captures) -> Result<Value> {
        let key = match (step.get(2), &value.data) {
            (Some(key), _) => key.as_str().parse::<i64>().map_or_else(|_| key.as_str().into(), Value::from),
            (None, Data::Object(_) | Data::Unknown(_)) => step[1].into(),
            (None, _) => return Err(wrong_type(&format!("an object with the attribute `{}`", &step[1]), &value)),
        };
        self.context.item(&value, &key)
    }

    fn fill(&mut self, field: &Captures) -> Result<String> {
        let argument = self.argument(&field["name"])?;
        let value = STEP.captures_iter(&field["path"]).try_fold(argument, |value, step| self.follow(value, &step))?;
        self.used.push(defined(&value)?.clone());
        let spec = field.name("spec").map_or(Ok(String::new()), |spec| self.fill_all(spec.as_str()))?;
        let conversion = field.name("conversion").map(|conversion| conversion.as_str());
        if spec.contains(HOLE) || value.holds(Marks::UNKNOWN) && (conversion.is_some() || !spec.is_empty()) {
            return Ok(HOLE.into());
        }
        if spec.is_empty() {
            return converted(self.context, &value, conversion.unwrap_or("s"));
        }
        let operand = match (conversion, value.kind()) {
            (Some(conversion), _) => converted(self.context, &value, conversion)?.into(),
            (None, Kind::Bool | Kind::Number | Kind::Str) => value,
            (None, Kind::Any) => return Ok(self.unmodelled(&spec)),
            (None, _) => return Err(wrong_type(&format!("text or a number for `:{spec}`"), &value)),
        };
        self.write(&spec, &operand)
    }

    fn unmodelled(&mut self, spec: &str) -> String {
        self.used.push(Unknown::unmodelled(format!("the format `:{spec}`")).into());
        HOLE.into()
    }

    fn write(&mut self, spec: &str, operand: &Value) -> Result<String> {
        let write = |spec: &str, operand: &Value| {
            written(self.context, FormatStyle::StrFormat, &format!("{{:{spec}}}"), operand)
        };
        if let Some((parts, share)) = PERCENTAGE.captures(spec).zip(operand.as_float()) {
            let digits = write(&format!("{}f", &parts["precision"]), &(share * 100.0).into())?;
            return write(&format!(">{}", &parts["width"]), &format!("{digits}%").into());
        }
        if let Some(text) = operand.as_str() {
            return self.write_text(spec, text);
        }
        if BEYOND_MINIJINJA.is_match(spec) {
            return Ok(self.unmodelled(spec));
        }
        if spec
            .rsplit(['<', '>', '^'])
            .next()
            .is_some_and(|rest| rest.contains('.') && rest.ends_with(['d', 'x', 'X', 'o', 'b']))
        {
            return Err(Error::failure(format!("an integer has no precision, as in `:{spec}`")));
        }
        write(spec, operand)
    }

    /// Not left to minijinja, which counts bytes.
    fn write_text(&self, spec: &str, text: &str) -> Result<String> {
        let parts =
            TEXT_SPEC.captures(spec).ok_or_else(|| wrong_type(&format!("a number for `:{spec}`"), &text.into()))?;
        let size = |name| parts.name(name).map(|digits| digits.as_str().parse().unwrap_or(i64::MAX));
        let text: String = text.chars().take(size("precision").map_or(usize::MAX, |most| most as usize)).collect();
        let fill = parts.name("fill").or(parts.name("zero")).and_then(|fill| fill.as_str().parse().ok()).unwrap_or(' ');
        let (length, width) = (text.chars().count() as i64, size("width").unwrap_or(0));
        let right_edge = match parts.name("align").map(|align| align.as_str()) {
            Some(">") => width,
            Some("^") => length + (width - length) / 2,
            _ => 0,
        };
        padded(self.context, &padded(self.context, &text, right_edge, fill, Side::Start)?, width, fill, Side::End)
    }
}
