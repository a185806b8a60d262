//! Python's `ast.literal_eval`.

use super::{Data, Entries, Kind, Unknown, Value};

/// Python's own parser gives up at 200 brackets.
const DEEPEST: usize = 200;

impl Value {
    /// The value that Python reads in a literal such as `[1, 'a']`; `None` if the text is not one.
    pub fn from_literal(text: &str) -> Option<Value> {
        Parser { rest: text, depth: 0, json_names: false }.whole()
    }

    /// As [`Value::from_literal`], with JSON's `true`, `false` and `null` too.
    pub fn from_literal_or_json(text: &str) -> Option<Value> {
        Parser { rest: text, depth: 0, json_names: true }.whole()
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    json_names: bool,
}

impl Parser<'_> {
    fn whole(mut self) -> Option<Value> {
        let (mut items, has_comma) = self.items(None)?;
        if has_comma { Some(Value::tuple(items)) } else { items.pop() }
    }

    /// Values with commas between them, up to a bracket or the end, and whether there was a comma.
    fn items(&mut self, close: Option<char>) -> Option<(Vec<Value>, bool)> {
        let (mut items, mut has_comma) = (Vec::new(), false);
        while !self.closes(close) {
            items.push(self.value()?);
            if !self.take(',') {
                return self.closes(close).then_some((items, has_comma));
            }
            has_comma = true;
        }
        Some((items, has_comma))
    }

    fn value(&mut self) -> Option<Value> {
        let Some(bracket) = ['[', '(', '{'].into_iter().find(|bracket| self.take(*bracket)) else { return self.atom() };
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= DEEPEST)?;
        let value = match bracket {
            '[' => self.items(Some(']'))?.0.into(),
            '(' => match self.items(Some(')'))? {
                (mut items, false) if !items.is_empty() => items.pop()?,
                (items, _) => Value::tuple(items),
            },
            _ => self.braces()?,
        };
        self.depth -= 1;
        Some(value)
    }

    fn braces(&mut self) -> Option<Value> {
        let mut entries = Entries::default();
        while !self.take('}') {
            let key = self.value().filter(|key| !matches!(key.type_name(), "dict" | "list" | "unknown"))?;
            if !self.take(':') {
                let is_set =
                    entries.is_empty() && (self.take('}') || (self.take(',') && self.items(Some('}')).is_some()));
                return is_set.then(|| Unknown::unmodelled("a Python set").into());
            }
            entries.insert(key, self.value()?);
            if !self.take(',') {
                return self.take('}').then(|| entries.into());
            }
        }
        Some(entries.into())
    }

    fn atom(&mut self) -> Option<Value> {
        if let Some(mut text) = self.string() {
            while let Some(more) = self.string() {
                text.push_str(&more);
            }
            return Some(text.into());
        }
        if let Some(rest) = self.rest.strip_prefix(['b', 'B']).filter(|rest| rest.starts_with(['\'', '"'])) {
            self.rest = rest;
            return self
                .string()
                .filter(|text| text.is_ascii() || rest.contains('\\'))
                .map(|_| Unknown::unmodelled("bytes").into());
        }
        let sign = ['-', '+'].into_iter().find(|sign| self.take(*sign));
        self.skip_space();
        let json_names = self.json_names;
        match (sign, self.word()) {
            (None, word @ ("true" | "false" | "null")) if json_names => Some(word.parse::<bool>().ok().into()),
            (None, "True") => Some(true.into()),
            (None, "False") => Some(false.into()),
            (None, "None") => Some(Value::NULL),
            (None, "...") => Some(Unknown::unmodelled("Python's `...`").into()),
            (None, "set") => (self.take('(') && self.take(')')).then(|| Unknown::unmodelled("a Python set").into()),
            (_, word) if is_imaginary(word) => Some(Unknown::unmodelled("a complex number").into()),
            (Some('-'), word) => number(word).map(|value| match value.data {
                Data::Int(number) => (-number).into(),
                Data::Float(number) => (-number).into(),
                _ => value,
            }),
            (_, word) => number(word),
        }
    }

    fn word(&mut self) -> &str {
        let mut previous = ' ';
        let end = self.rest.find(|character: char| {
            let is_exponent_sign = matches!(character, '+' | '-') && matches!(previous, 'e' | 'E');
            previous = character;
            !(character.is_alphanumeric() || matches!(character, '_' | '.') || is_exponent_sign)
        });
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    /// Takes nothing unless a whole string follows.
    fn string(&mut self) -> Option<String> {
        self.skip_space();
        let is_raw = self.rest.starts_with(['r', 'R']);
        let quoted = self.rest.strip_prefix(['r', 'R', 'u', 'U']).unwrap_or(self.rest);
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| quoted.starts_with(quote))?;
        let (mut characters, mut text) = (quoted[quote.len()..].chars(), String::new());
        while !characters.as_str().starts_with(quote) {
            match characters.next()? {
                '\n' if quote.len() == 1 => return None,
                '\\' if is_raw => text.extend(['\\', characters.next()?]),
                '\\' => unescape(&mut characters, &mut text)?,
                character => text.push(character),
            }
        }
        self.rest = &characters.as_str()[quote.len()..];
        Some(text)
    }

    fn closes(&mut self, close: Option<char>) -> bool {
        self.skip_space();
        match close {
            Some(bracket) => self.take(bracket),
            None => self.rest.trim_start().is_empty(),
        }
    }

    fn take(&mut self, character: char) -> bool {
        self.skip_space();
        self.rest.strip_prefix(character).map(|rest| self.rest = rest).is_some()
    }

    /// Comments count as space, and within brackets so do line ends.
    fn skip_space(&mut self) {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|space| matches!(space, ' ' | '\t' | '\r') || (space == '\n' && self.depth > 0));
            if !self.rest.starts_with('#') {
                return;
            }
            self.rest = self.rest.trim_start_matches(|character| character != '\n');
        }
    }
}

fn unescape(characters: &mut std::str::Chars, text: &mut String) -> Option<()> {
    let rest = characters.as_str();
    let (radix, digits) = match characters.next()? {
        '0'..='7' => (8, 0..rest.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count()),
        'x' => (16, 1..3),
        'u' => (16, 1..5),
        'U' => (16, 1..9),
        '\n' => return Some(()),
        letter => {
            match "abfnrtv\\'\"".find(letter) {
                Some(position) => text.push(b"\x07\x08\x0c\n\r\t\x0b\\'\""[position].into()),
                None => text.extend(['\\', letter]),
            }
            return Some(());
        }
    };
    text.push(char::from_u32(u32::from_str_radix(rest.get(digits.clone())?, radix).ok()?)?);
    *characters = rest[digits.end..].chars();
    Some(())
}

fn is_imaginary(word: &str) -> bool {
    let size = word.strip_suffix(['j', 'J']).filter(|size| !size.starts_with(char::is_alphabetic));
    size.is_some_and(|size| size.parse::<f64>().is_ok())
}

fn number(word: &str) -> Option<Value> {
    let word = word.to_lowercase();
    let prefix = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| word.starts_with(prefix));
    let (digits, radix) =
        prefix.map_or((&*word, 10), |(_, radix)| (word[2..].strip_prefix('_').unwrap_or(&word[2..]), radix));
    let is_digit = |character: char| character.is_digit(radix);
    let between_digits = |(at, _)| digits[..at].ends_with(is_digit) && digits[at + 1..].starts_with(is_digit);
    if !digits.starts_with(|first| is_digit(first) || first == '.') || !digits.match_indices('_').all(between_digits) {
        return None;
    }
    let digits = digits.replace('_', "");
    if !digits.chars().all(is_digit) {
        return digits.parse::<f64>().ok().filter(|_| radix == 10).map(Value::from);
    }
    if radix == 10 && digits.starts_with('0') && digits.contains(|digit| digit != '0') {
        return None;
    }
    let too_large = |_| Unknown::unmodelled("an integer of more than 64 bits").of_kind(Kind::Number).into();
    Some(i64::from_str_radix(&digits, radix).map_or_else(too_large, Value::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_python_reads() {
        for (text, expected) in [
            ("-0x1_0", "-16"),
            ("1e-3", "0.001"),
            ("01.50", "1.5"),
            ("00", "0"),
            ("5 # five", "5"),
            ("1,2", "(1, 2)"),
            ("(1)", "1"),
            ("[(1,), (), None,]", "[(1,), (), None]"),
            ("{'a': [True],\n 2: u'\\x41\\n\\q'}", "{'a': [True], 2: 'A\\n\\\\q'}"),
            ("'a' \"b\" r'\\n' '''it's'''", "\"ab\\\\nit's\""),
        ] {
            assert_eq!(Value::from_literal(text).map(|value| value.repr()).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn refuses_what_python_refuses() {
        let deep = "[".repeat(100_000);
        for text in
            ["", "true", "0644", "1.2.3", "1_", "inf", "1 2", "[1", "{'a': b}", "'open", "-True", "{{ 1 }}", "#", &deep]
        {
            assert_eq!(Value::from_literal(text), None, "{text:.20}");
        }
    }
}
