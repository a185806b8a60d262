//! Lines broken where Python's `textwrap` breaks them.

use std::collections::VecDeque;

use crate::semantics::Limit;
use crate::template::jinja::methods::text::{is_word, lines};
use crate::template::jinja::operands::{flag, given, integer_or, string};
use crate::template::{Arguments, Context};
use crate::value::{Error, Result, Value};

struct Wrapper {
    width: usize,
    break_long_words: bool,
    break_on_hyphens: bool,
}

pub fn wordwrap(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let [width, long_words, separator, hyphens] =
        arguments.bind(["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let width = usize::try_from(integer_or(width, 79)?).ok().filter(|width| *width > 0);
    let wrapper = Wrapper {
        width: width.ok_or_else(|| Error::failure("the width must be above 0"))?,
        break_long_words: long_words.is_none() || flag(long_words),
        break_on_hyphens: hyphens.is_none() || flag(hyphens),
    };
    let separator = given(separator).map_or(Ok("\n"), string)?;
    let text = string(input)?;
    let wrapped: Vec<String> = lines(text, false).into_iter().flat_map(|line| wrapper.wrap(line)).collect();
    context.within(Limit::RenderedSize, wrapped.len().saturating_mul(separator.len()))?;
    Ok(wrapped.join(separator).into())
}

fn is_blank(chunk: &[char]) -> bool {
    chunk.iter().all(char::is_ascii_whitespace)
}

/// Whether a line may break between these two parts: after the hyphen of a compound, or around a dash.
fn breaks_at_hyphen(before: &[char], after: &[char]) -> bool {
    let letter = |character: &char| character.is_alphabetic() || *character == '_';
    let ends_phrase = |character: &char| is_word(*character) || "!\"'&.,?".contains(*character);
    let stem = matches!(before, [.., a, b, '-'] | [.., a, '-', b, '-'] if letter(a) && letter(b));
    if stem && matches!(after, [a, b, ..] | [a, '-', b, ..] if letter(a) && letter(b)) {
        return true;
    }
    if before.ends_with(&['-']) && after.starts_with(&['-']) {
        return false;
    }
    let left = before.iter().rev().take_while(|character| **character == '-').count();
    let right = after.iter().take_while(|character| **character == '-').count();
    left + right >= 2
        && before[..before.len() - left].last().is_some_and(ends_phrase)
        && after.get(right).is_some_and(|character| is_word(*character))
}

impl Wrapper {
    fn chunks<'a>(&self, line: &'a [char]) -> VecDeque<&'a [char]> {
        let (mut chunks, mut start) = (VecDeque::new(), 0);
        for at in 1..=line.len() {
            let (before, after) = line.split_at(at);
            if after.is_empty()
                || line[at - 1].is_ascii_whitespace() != line[at].is_ascii_whitespace()
                || self.break_on_hyphens && breaks_at_hyphen(before, after)
            {
                chunks.push_back(&line[start..at]);
                start = at;
            }
        }
        chunks
    }

    /// How much of a word that fits on no line goes on this one.
    fn cut(&self, word: &[char], room: usize) -> usize {
        let hyphen = word[..room].iter().rposition(|character| *character == '-');
        let hyphen = hyphen.filter(|at| self.break_on_hyphens && word[..*at].iter().any(|character| *character != '-'));
        hyphen.map_or(room, |at| at + 1)
    }

    /// Takes the chunks of the next line.
    fn fill<'a>(&self, chunks: &mut VecDeque<&'a [char]>) -> Vec<&'a [char]> {
        let (mut taken, mut room) = (Vec::new(), self.width);
        while let Some(chunk) = chunks.pop_front_if(|chunk| chunk.len() <= room) {
            room -= chunk.len();
            taken.push(chunk);
        }
        if let Some(word) = chunks.front_mut().filter(|word| word.len() > self.width) {
            if self.break_long_words {
                let (head, tail) = word.split_at(self.cut(word, room));
                taken.push(head);
                *word = tail;
            } else if taken.is_empty() {
                taken.extend(chunks.pop_front());
            }
        }
        taken.pop_if(|chunk| is_blank(chunk));
        taken
    }

    fn wrap(&self, line: &str) -> Vec<String> {
        let characters: Vec<char> = line.chars().collect();
        let (mut chunks, mut wrapped) = (self.chunks(&characters), Vec::new());
        while !chunks.is_empty() {
            chunks.pop_front_if(|chunk| is_blank(chunk) && !wrapped.is_empty());
            let taken = self.fill(&mut chunks);
            if !taken.is_empty() {
                wrapped.push(taken.concat().into_iter().collect());
            }
        }
        if wrapped.is_empty() { vec![String::new()] } else { wrapped }
    }
}
