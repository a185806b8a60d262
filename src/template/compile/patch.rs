//! Rewrites source text so that minijinja reads it as Jinja2 does, and bounds its depth before any parser recurses.

use std::borrow::Cow;
use std::ops::Range;

use minijinja::machinery::{Span, Token, tokenize};
use minijinja::syntax::SyntaxConfig;

use super::{Mode, Refusal};
use crate::semantics::templating::{CONDITION_IS_IF_TAG, JINJA_3, LEXER_DOUBLES_BACKSLASHES, LITERAL_BACKSLASHES};
use crate::semantics::{Limit, Semantics};
use crate::value::{Error, Value};

/// A run of operators, or of `elif`, deepens the tree too. This many count as one level of nesting.
const LINKS_PER_LEVEL: usize = 8;
const KEYWORDS: [&str; 8] = ["and", "or", "not", "in", "is", "if", "elif", "else"];

fn is_wide_space(character: char) -> bool {
    !character.is_ascii() && character.is_whitespace()
}

type Tokens<'a> = [(Token<'a>, Span)];

struct Patcher<'a> {
    text: &'a str,
    mode: Mode,
    semantics: &'a Semantics,
    edits: Vec<(Range<usize>, Cow<'static, str>)>,
    /// For each `if` that is open, its links and those of the ones around it.
    open_ifs: Vec<usize>,
}

pub(super) fn apply(text: &str, mode: Mode, syntax: &SyntaxConfig, semantics: &Semantics) -> Result<String, Refusal> {
    let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
    // The lexer refuses some escapes that are about to be rewritten. A masked copy has the same offsets.
    let mut masked = text.clone();
    for at in memchr::memchr_iter(b'\\', text.as_bytes()).map(|backslash| backslash + 1) {
        if text[at..].starts_with(['u', 'x', '4', '5', '6', '7']) {
            masked.replace_range(at..=at, "_");
        }
    }
    let spaces: Vec<_> = text.match_indices(is_wide_space).map(|(at, space)| at..at + space.len()).collect();
    spaces.iter().for_each(|space| masked.replace_range(space.clone(), &" ".repeat(space.len())));
    let tokens: Vec<_> = tokenize(&masked, mode.is_bare(), syntax.clone()).map_while(Result::ok).collect();
    let mut patcher = Patcher { text: &text, mode, semantics, edits: Vec::new(), open_ifs: Vec::new() };
    patcher.wide_spaces(spaces, &tokens);
    if mode.is_bare() {
        patcher.bare(&tokens)?;
    } else {
        tokens.iter().try_for_each(|(token, span)| patcher.whitespace_control(token, span, syntax))?;
        for tag in tokens.split(|(token, _)| matches!(token, Token::VariableEnd | Token::BlockEnd)) {
            patcher.tag(tag)?;
        }
    }
    let mut edits = patcher.edits;
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut patched, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in &edits {
        patched.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    Ok(patched + &text[copied..])
}

impl Patcher<'_> {
    fn bare(&mut self, tokens: &Tokens) -> Result<(), Refusal> {
        if self.mode == Mode::Condition && self.semantics.has(CONDITION_IS_IF_TAG) && outermost(tokens, "if").is_some()
        {
            return Err(Refusal::syntax("this version needs parentheses around `a if b else c` in a condition", 1));
        }
        self.tuple(tokens);
        self.expression(tokens, false)
    }

    /// Between the tokens of a tag Jinja2 takes any of Unicode's spaces, such as the no-break one.
    fn wide_spaces(&mut self, spaces: Vec<Range<usize>>, tokens: &Tokens) {
        for space in spaces {
            let before = tokens[..tokens.partition_point(|(_, span)| span.start_offset as usize <= space.start)].last();
            let is_in_tag = before.map_or(self.mode.is_bare(), |(token, span)| {
                span.end_offset as usize <= space.start
                    && !matches!(token, Token::TemplateData(_) | Token::VariableEnd | Token::BlockEnd)
            });
            self.edits.extend(is_in_tag.then(|| (space, " ".into())));
        }
    }

    fn whitespace_control(&mut self, token: &Token, span: &Span, syntax: &SyntaxConfig) -> Result<(), Refusal> {
        let (before, rest) = self.text.split_at(span.start_offset as usize);
        match token {
            Token::BlockEnd | Token::VariableEnd
                if rest.starts_with('+') && (matches!(token, Token::VariableEnd) || !self.semantics.has(JINJA_3)) =>
            {
                return Err(Refusal::syntax("a tag cannot end in `+` here", span.start_line.into()));
            }
            // `trim_blocks` leaves the newline after `{% raw %}`.
            Token::TemplateData(_) => {
                let (start, end) = syntax.block_delimiters();
                let inside = before.strip_suffix('\n').and_then(|tag| tag.strip_suffix(end));
                let opening = inside.and_then(|inside| inside.trim_end().strip_suffix("raw"));
                let is_raw = opening.is_some_and(|it| it.trim_end().trim_end_matches(['-', '+']).ends_with(start));
                self.edits.extend(inside.filter(|_| is_raw).map(|inside| (inside.len()..inside.len(), "+".into())));
            }
            _ => {}
        }
        Ok(())
    }

    fn tag(&mut self, tokens: &Tokens) -> Result<(), Refusal> {
        let start = tokens.iter().position(|(token, _)| !matches!(token, Token::TemplateData(_)));
        match &tokens[start.unwrap_or(tokens.len())..] {
            [(Token::VariableStart, _), inside @ ..] => {
                self.tuple(inside);
                self.expression(inside, self.mode == Mode::Inline && self.semantics.has(LITERAL_BACKSLASHES))
            }
            [(Token::BlockStart, _), (Token::Ident(keyword), _), inside @ ..] => {
                self.statement(keyword, inside);
                self.expression(inside, false)
            }
            _ => Ok(()),
        }
    }

    fn statement(&mut self, keyword: &str, inside: &Tokens) {
        match keyword {
            // minijinja wants a call here.
            "do" => self.wrap(inside, ")()"),
            "for" => {
                let items = &inside[outermost(inside, "in").map_or(inside.len(), |index| index + 1)..];
                self.tuple(&items[..outermost(items, "if").or(outermost(items, "recursive")).unwrap_or(items.len())]);
            }
            "if" | "elif" => {
                let outer = if keyword == "if" { self.open_ifs.last().copied() } else { self.open_ifs.pop() };
                self.open_ifs.push(outer.unwrap_or(0) + 1);
                self.tuple(inside);
            }
            "endif" => drop(self.open_ifs.pop()),
            _ => {}
        }
    }

    /// Puts parentheses around a tuple that has none.
    fn tuple(&mut self, tokens: &Tokens) {
        if outermost_tokens(tokens).any(|(_, token)| matches!(token, Token::Comma)) {
            self.wrap(tokens, ")");
        }
    }

    /// Makes a tuple of `value[a, b]`. The tokens start at the bracket.
    fn subscript(&mut self, tokens: &Tokens) {
        let inside = outermost_tokens(tokens).next().map_or(&[][..], |(end, _)| &tokens[1..end]);
        if !outermost_tokens(inside).any(|(_, token)| matches!(token, Token::Colon)) {
            self.tuple(inside);
        }
    }

    fn wrap(&mut self, tokens: &Tokens, closing: &'static str) {
        if let Some(((_, first), (_, last))) = tokens.first().zip(tokens.last()) {
            let (start, end) = (first.start_offset as usize, last.end_offset as usize);
            self.edits.extend([(start..start, "(".into()), (end..end, closing.into())]);
        }
    }

    fn expression(&mut self, tokens: &Tokens, literal_backslashes: bool) -> Result<(), Refusal> {
        let depth = (self.open_ifs.last().unwrap_or(&0) + links(tokens)) / LINKS_PER_LEVEL;
        let line = tokens.first().map_or(1, |(_, span)| span.start_line.into());
        self.semantics
            .limits
            .check(Limit::Nesting, depth)
            .map_err(|message| Refusal::Error(Error::limit(message), line))?;
        let mut after_operand = false;
        for (index, (token, span)) in tokens.iter().enumerate() {
            let range = span.start_offset as usize..span.end_offset as usize;
            let written = &self.text[range.clone()];
            let line = span.start_line.into();
            match token {
                Token::Plus if !after_operand => self.edits.push((range, "--".into())),
                Token::BracketOpen if after_operand => self.subscript(&tokens[index..]),
                // minijinja would take the sign for the start of the test's argument.
                Token::Plus | Token::Minus if ends_in_test(&tokens[..index]) => {
                    self.edits.push((range.start..range.start, "()".into()));
                }
                Token::Ident("is") if ends_in_test(&tokens[..index]) => {
                    return Err(Refusal::syntax("a test cannot follow a test", line));
                }
                Token::Float(_) if written.ends_with('.') => {
                    return Err(Refusal::syntax(format!("the number {written} ends in a point"), line));
                }
                Token::String(_) => self.edits.push((range, self.string(written, literal_backslashes, line)?.into())),
                Token::Int(1..)
                    if written.starts_with('0') && written.parse::<u64>().is_ok() && self.semantics.has(JINJA_3) =>
                {
                    return Err(Refusal::syntax(format!("the number {written} starts with a zero"), line));
                }
                _ => {}
            }
            after_operand = ends_operand(token);
        }
        Ok(())
    }

    /// A literal that has a backslash, written with only the escapes that minijinja shares with Python.
    fn string(&self, written: &str, literal_backslashes: bool, line: u32) -> Result<String, Refusal> {
        if literal_backslashes && !self.semantics.has(LEXER_DOUBLES_BACKSLASHES) {
            return Ok(written.replace('\\', "\\\\"));
        }
        let inside = &written[1..written.len() - 1];
        let meant = match Value::from_literal(&written.replace("\\\n", "").replace('\n', "\\n")) {
            _ if literal_backslashes => inside.to_owned(),
            _ if inside.contains("\\N{") => return Err(Refusal::Unmodelled("a character given by its name")),
            Some(meant) => meant.text().into_owned(),
            None if inside.to_lowercase().contains("\\ud") => return Err(Refusal::Unmodelled("a surrogate escape")),
            None => return Err(Refusal::syntax("a string holds a broken escape", line)),
        };
        let escaped = meant.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        Ok(format!("\"{escaped}\"{}", "\n".repeat(inside.matches('\n').count())))
    }
}

fn ends_operand(token: &Token) -> bool {
    match token {
        Token::Ident(name) => !KEYWORDS.contains(name),
        Token::Str(_) | Token::String(_) | Token::Int(_) | Token::Int128(_) | Token::Float(_) => true,
        _ => bracket(token) < 0,
    }
}

fn ends_in_test(tokens: &Tokens) -> bool {
    use Token::Ident;
    matches!(tokens, [.., (Ident("is"), _), (Ident(_), _)] | [.., (Ident("is"), _), (Ident("not"), _), (Ident(_), _)])
}

fn bracket(token: &Token) -> isize {
    match token {
        Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => 1,
        Token::ParenClose | Token::BracketClose | Token::BraceClose => -1,
        _ => 0,
    }
}

/// The tokens outside all brackets, each with its index.
fn outermost_tokens<'a>(tokens: &'a Tokens<'a>) -> impl Iterator<Item = (usize, &'a Token<'a>)> {
    let mut depth = 0;
    tokens.iter().map(|(token, _)| token).enumerate().filter(move |(_, token)| {
        depth += bracket(token);
        depth == 0
    })
}

fn outermost(tokens: &Tokens, keyword: &str) -> Option<usize> {
    outermost_tokens(tokens)
        .find(|(_, token)| matches!(token, Token::Ident(name) if *name == keyword))
        .map(|(at, _)| at)
}

/// A bound on the depth of an expression's tree, in links.
fn links(tokens: &Tokens) -> usize {
    /// One pair of brackets: the operators of the current item, the deepest brackets in it, and the deepest item so far.
    #[derive(Default)]
    struct Level {
        operators: usize,
        inner: usize,
        deepest: usize,
    }
    let depth = |level: &Level| level.deepest.max(level.operators + level.inner);
    let (mut current, mut outer) = (Level::default(), Vec::new());
    for (token, _) in tokens {
        match bracket(token) {
            1 => {
                current.operators += 1;
                outer.push(std::mem::take(&mut current));
            }
            -1 => {
                let inner = depth(&current) + LINKS_PER_LEVEL;
                current = outer.pop().unwrap_or_default();
                current.inner = current.inner.max(inner);
            }
            _ if matches!(token, Token::Comma) => current = Level { deepest: depth(&current), ..Level::default() },
            _ => current.operators += usize::from(!ends_operand(token)),
        }
    }
    outer.iter().chain([&current]).map(depth).sum()
}
