//! How printed pieces become a result, which is where versions differ most.

use super::Walker;
use super::results::{first_blank, rewritten, stored, survives_printing, unmarked, unrolled, with_omit};
use crate::semantics::Semantics;
use crate::semantics::templating::{
    LITERALS_CALCULATE, LITERALS_ON_JOINING, NATIVE_READS_ONE_STRING, NATIVE_RESULTS, TEXT_FILTERS_BY_PATTERN,
    UNDEFINED_ELEMENTS_FAIL, UNROLLED_ITERATORS,
};
use crate::source::FileId;
use crate::template::Context;
use crate::template::compile::tree::{Expression, Operation};
use crate::template::compile::{Mode, Overrides, compile, trailing_newlines};
use crate::template::objects::{Blank, is_blank};
use crate::template::operators::{defined, wholly_defined};
use crate::template::uncertain::{concatenate, derive, distribute};
use crate::value::{CauseKind, Data, HOLE, Kind, ListKind, Marks, Result, Unknown, Value};

/// The type of a template's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    Text,
    /// Text, unless it looks like a list, a map or a boolean.
    Literal,
    /// `jinja2_native`: one piece that is not text stays as it is, and text is read as any literal.
    Native,
    /// One piece stays as it is, and several are text.
    Exact,
}

impl Typing {
    /// For a string in YAML.
    pub fn of(semantics: &Semantics) -> Self {
        match (semantics.has(NATIVE_RESULTS), semantics.config.jinja2_native) {
            (true, _) => Self::Exact,
            (false, true) => Self::Native,
            (false, false) => Self::Literal,
        }
    }
}

impl Walker<'_> {
    /// The result of the whole template.
    pub(super) fn conclude(&self, pieces: &[Value]) -> Result<Value> {
        let mut result = match pieces {
            [only] if self.passes_on(only) => only.clone().marked(Marks::PASSED_ON),
            _ => self.joined(pieces, self.typing, self.template.trailing_newlines)?,
        };
        result.marks.remove(Marks::LITERAL);
        if self.typing == Typing::Text || self.typing == Typing::Exact || self.marks.get().contains(Marks::UNSAFE) {
            return Ok(result);
        }
        // What a variable holds has its marks already, and may be large.
        if self.template.only_expression().is_some_and(Expression::only_reads) {
            Ok(result)
        } else {
            rewritten(&result)
        }
    }

    /// A value as a module or a keyword gets it.
    pub fn finish(&self, value: &Value) -> Result<Value> {
        Blank::refuse(first_blank(value).filter(|_| self.has(NATIVE_RESULTS)))?;
        let value = self.plain(value)?;
        wholly_defined(&value)?;
        if self.has(NATIVE_RESULTS) { stored(&value, true) } else { unmarked(&value, Marks::PASSED_ON) }
    }

    /// `"{{ name }}"` gives a number, a boolean or null as it is, unless that came from a template itself.
    fn passes_on(&self, value: &Value) -> bool {
        if !self.template.is_bare_variable || self.typing != Typing::Literal {
            return false;
        }
        match value.kind() {
            Kind::Number | Kind::Null => !value.marks.contains(Marks::PASSED_ON),
            // Anywhere else a boolean is read back from its text.
            Kind::Bool if self.template.trailing_newlines > 0 && !self.has(LITERALS_ON_JOINING) => {
                self.resolver.written(self.template.free[0]).is_none_or(|written| !written.needs_rendering())
            }
            _ => false,
        }
    }

    /// The value of a macro or a `set` block.
    pub(super) fn join_inner(&self, pieces: &[Value]) -> Result<Value> {
        let typing = match self.typing {
            _ if self.has(NATIVE_RESULTS) => Typing::Exact,
            typing if self.has(LITERALS_ON_JOINING) => typing,
            _ => Typing::Text,
        };
        self.joined(pieces, typing, 0)
    }

    /// What several pieces amount to beside others.
    pub(super) fn one_piece(&self, mut pieces: Vec<Value>) -> Result<Option<Value>> {
        pieces.retain(|piece| !piece.is_null() || self.typing == Typing::Native);
        if pieces.len() <= 1 { Ok(pieces.pop()) } else { self.joined(&pieces, Typing::Text, 0).map(Some) }
    }

    /// A piece that changes nothing.
    pub(super) fn no_piece(&self) -> Value {
        if self.has(NATIVE_RESULTS) { Value::NULL } else { "".into() }
    }

    /// The typed result, with its choices if an unknown piece has some.
    fn joined(&self, pieces: &[Value], typing: Typing, newlines: usize) -> Result<Value> {
        let whole = self.typed(pieces, typing, newlines)?;
        let Some(unknown) = whole.as_unknown().filter(|it| it.choices.is_empty()) else { return Ok(whole) };
        let each = distribute("print", &pieces.iter().collect::<Vec<_>>(), &|pieces| match pieces {
            [only] if self.passes_on(only) => Ok(only.clone().marked(Marks::PASSED_ON)),
            _ => self.typed(pieces, typing, newlines),
        })?;
        let Some(each) = each else { return Ok(whole) };
        Ok(match each.as_unknown().filter(|it| it.kind == Kind::Str) {
            Some(text) => Value::from(Unknown { text: unknown.text.clone(), ..(**text).clone() }).marked(each.marks),
            None => each,
        })
    }

    fn typed(&self, pieces: &[Value], typing: Typing, newlines: usize) -> Result<Value> {
        match (typing, pieces) {
            (Typing::Text, _) if !self.has(NATIVE_RESULTS) => self.ending_in(newlines, self.text_of(pieces)?),
            (Typing::Text, _) => self.text_of(&[self.typed(pieces, Typing::Exact, newlines)?]),
            (Typing::Exact, _) => {
                let mut printed = pieces.iter().filter(|piece| !piece.is_null());
                match (printed.next(), printed.next()) {
                    (None, _) => Ok(Value::NULL),
                    (Some(only), None) => self.ending_in(newlines, self.escaped(only)?),
                    _ => self.ending_in(newlines, self.text_of(pieces)?),
                }
            }
            (Typing::Native, []) => Ok(Value::NULL),
            (Typing::Native, [only]) if only.kind() != Kind::Str || !self.has(NATIVE_READS_ONE_STRING) => {
                self.ending_in(newlines, self.finalized(only)?)
            }
            (Typing::Literal, [only]) if !self.template.ends_in_text_filter => match self.finalized(only)? {
                kept if self.stays_as_it_is(&kept, newlines) => {
                    unmarked(&kept, Marks::PASSED_ON | Marks::VERBATIM | Marks::PARSED)
                }
                _ => self.read_back(pieces, typing, newlines),
            },
            _ => self.read_back(pieces, typing, newlines),
        }
    }

    /// Whether printing the value and reading it back would only waste time.
    fn stays_as_it_is(&self, value: &Value, newlines: usize) -> bool {
        match value.kind() {
            Kind::Bool => newlines == 0 || self.has(LITERALS_ON_JOINING),
            Kind::List | Kind::Map => value.type_name() != "tuple" && survives_printing(value),
            _ => matches!(value.data, Data::Object(_)) && survives_printing(value),
        }
    }

    /// The text of the pieces, or the literal that it spells.
    fn read_back(&self, pieces: &[Value], typing: Typing, newlines: usize) -> Result<Value> {
        if let [only] = pieces
            && only.marks.contains(Marks::VERBATIM)
            && (typing == Typing::Native || !self.has(TEXT_FILTERS_BY_PATTERN))
        {
            return self.ending_in(newlines, only.clone());
        }
        let bare = self.text_of(pieces)?;
        let text = self.ending_in(newlines, bare.clone())?;
        let read = if typing == Typing::Native || self.has(LITERALS_ON_JOINING) { &bare } else { &text };
        let literal = match read.as_str() {
            None => self.unknown_literal(&text, pieces, typing),
            Some(_) if text.text() == Value::OMIT.text() => Some(Value::OMIT),
            Some(_) if self.template.ends_in_text_filter && typing == Typing::Literal => None,
            Some(read) if typing == Typing::Native => {
                Value::from_literal(read).filter(|value| value.as_str().is_none())
            }
            Some(read) if read.starts_with(['[', '{']) || matches!(read, "True" | "False") => self.literal(read),
            Some(_) => None,
        };
        literal.map_or(Ok(text.clone()), |literal| self.bounded(with_omit(&literal)?.marked(text.marks.spreading())))
    }

    fn literal(&self, text: &str) -> Option<Value> {
        fn calculates(expression: &Expression) -> bool {
            use Operation::{Binary, Constant, List, Map, Negate};
            matches!(expression.operation, Constant(_) | List(_) | Map | Negate | Binary("+" | "-" | "*" | "/"))
                && expression.operands.iter().all(calculates)
        }
        Value::from_literal_or_json(text).or_else(|| {
            let may_calculate = self.has(LITERALS_CALCULATE) && text.contains(['+', '-', '*', '/']);
            let template = may_calculate
                .then(|| compile(text, Mode::Expression, &Overrides::default(), FileId::default(), self.semantics()));
            self.value(template?.ok()?.only_expression().filter(|expression| calculates(expression))?).ok()
        })
    }

    /// What unknown text may turn into. A fact, or a path built on an unknown, is taken to stay text.
    fn unknown_literal(&self, text: &Value, pieces: &[Value], typing: Typing) -> Option<Value> {
        let (unknown, known) = (text.as_unknown()?, text.text());
        let is_all_unknown = known.chars().all(|character| character == HOLE || character == '\n');
        let stays_text = match (pieces, typing) {
            _ if self.template.ends_in_text_filter => true,
            ([only], Typing::Literal) if only.kind() == Kind::Number => true,
            ([only], Typing::Literal) if only.kind() == Kind::Str && unknown.cause.kind == CauseKind::Fact => true,
            _ => !is_all_unknown && !known.starts_with(['[', '{']),
        };
        (!stays_text).then(|| derive("literal", Kind::Any, [text]).into())
    }

    /// One piece, as Ansible hands it to Jinja's joining.
    fn finalized(&self, piece: &Value) -> Result<Value> {
        let piece = if self.has(UNDEFINED_ELEMENTS_FAIL) { wholly_defined(piece)? } else { defined(piece)? };
        let piece = self.escaped(piece)?;
        Ok(match piece.as_list().map(|list| list.kind) {
            _ if is_blank(&piece) => "".into(),
            Some(_) if self.has(UNROLLED_ITERATORS) => unrolled(piece),
            Some(ListKind::Generator) => {
                Unknown::new(CauseKind::Runtime, "a generator's address").of_kind(Kind::Str).into()
            }
            _ => piece,
        })
    }

    fn text_of(&self, pieces: &[Value]) -> Result<Value> {
        let printable = |piece: &Value| match piece.data {
            Data::Null if self.typing != Typing::Native => Ok("".into()),
            Data::Omit if self.has(NATIVE_RESULTS) => Ok("".into()),
            _ if self.has(NATIVE_RESULTS) => stored(wholly_defined(&self.plain(piece)?)?, false),
            _ => self.finalized(&self.plain(piece)?),
        };
        match pieces {
            [only] if only.kind() == Kind::Str => {
                Ok(Value::new(only.data.clone()).marked(only.marks.spreading() | only.marks & Marks::TEMPLATE))
            }
            _ if pieces.iter().all(|piece| piece.as_str().is_some()) => concatenate(self, pieces),
            _ => concatenate(self, &pieces.iter().map(printable).collect::<Result<Vec<_>>>()?),
        }
    }

    /// Jinja drops a template's last newline. Ansible gives text back as many as the template had.
    fn ending_in(&self, newlines: usize, value: Value) -> Result<Value> {
        match value.kind() {
            _ if newlines == 0 => Ok(value),
            Kind::Any if value.as_unknown().is_some() => {
                Ok(Value::from(derive("newline", Kind::Any, [&value])).marked(value.deep_marks().spreading()))
            }
            Kind::Str => match newlines.saturating_sub(trailing_newlines(&value.text())) {
                0 => Ok(value),
                missing => concatenate(self, [&value, &self.template.overrides.newline().repeat(missing).into()]),
            },
            _ => Ok(value),
        }
    }
}
