//! Lookups of one value in an INI, properties or delimited file.

use super::each_term;
use super::files::contents;
use super::lists::unknown_list;
use super::options::Options;
use crate::semantics::{Dialect, Ini, Limit, jinja};
use crate::template::jinja::operands::{string, unmodelled, wrong_type};
use crate::template::operators::with_marks;
use crate::template::regex::{Flags, Regex};
use crate::template::{Arguments, Context};
use crate::value::{Error, Kind, Result, Value};

const INI_OPTIONS: &[&str] = &[
    "type",
    "file",
    "section",
    "re",
    "encoding",
    "default",
    "case_sensitive",
    "allow_no_value",
    "allow_none",
    "interpolation",
];
const CSV_OPTIONS: &[&str] = &["col", "keycol", "default", "delimiter", "file", "encoding"];
/// Python's bound on references within references.
const DEEPEST_REFERENCE: usize = 10;

/// Runs `read` on the text of the file that the options name.
fn with_text(
    context: &dyn Context,
    options: &Options,
    default: &str,
    read: impl Fn(&str) -> Result<Value>,
) -> Result<Value> {
    let whole = contents(context, &(*options.text("file", default)).into())?;
    let is_utf8 = matches!(&*options.text("encoding", "utf-8").to_lowercase(), "utf-8" | "utf8");
    match whole.as_str() {
        Some(text) if is_utf8 || text.is_ascii() && !text.contains('\0') => {
            with_marks(whole.marks.spreading(), read(text))
        }
        Some(_) => Ok(unmodelled("a file in another encoding than UTF-8", Kind::List)),
        None => Ok(unknown_list("table", &[whole])),
    }
}

fn default_of(options: &Options) -> Value {
    match options.get("default") {
        Some(list) if list.as_list().is_some() => list.clone(),
        default => Value::list(default.cloned()),
    }
}

pub fn ini(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let has_keywords = context.has(jinja::LOOKUP_KEYWORDS);
    let keywords = Options::new(INI_OPTIONS, arguments, has_keywords);
    each_term(context, terms, |term| {
        let mut options = keywords.clone();
        let key = ini_key(string(term)?, &mut options)?;
        if has_keywords && options.get("default").is_none() {
            options.set("default", "")?;
        }
        with_text(context, &options, "ansible.ini", |text| ini_values(context, text, &key, &options))
    })
}

/// The key of a term such as `user name section=my db`, where keys and values may hold spaces.
fn ini_key(term: &str, options: &mut Options) -> Result<String> {
    let mut phrases = vec![Vec::new()];
    for word in term.split_whitespace() {
        phrases.extend(word.contains('=').then(Vec::new));
        phrases.last_mut().into_iter().for_each(|phrase| phrase.push(word));
    }
    for phrase in phrases[1..].iter().map(|words| words.join(" ")) {
        phrase.split_once('=').map_or(Ok(()), |(name, value)| options.set(name, value))?;
    }
    Some(phrases[0].join(" ")).filter(|key| !key.is_empty()).ok_or_else(|| Error::failure("it needs a key to look up"))
}

fn ini_values(context: &dyn Context, text: &str, key: &str, options: &Options) -> Result<Value> {
    let is_properties = options.text("type", "ini") == "properties";
    let (text, section) = match is_properties {
        true => (format!("[properties]\n{text}"), "properties".into()),
        false => (text.into(), options.text("section", "global")),
    };
    let dialect = Dialect {
        inline_comments: false,
        case_sensitive: options.flag("case_sensitive", false),
        bare_keys: options.flag("allow_no_value", options.flag("allow_none", false)),
    };
    let parsed = Ini::parse(&text, dialect).map_err(|(line, problem)| {
        Error::failure(format!("line {} of its file: {problem}", line - usize::from(is_properties)))
    })?;
    let keys = parsed.keys(&section).ok_or_else(|| Error::failure(format!("its file has no section `{section}`")))?;
    if parsed.is_bare(&section, key) {
        return Ok(Vec::new().into());
    }
    let section =
        Section { context, parsed: &parsed, name: &section, interpolates: options.flag("interpolation", true) };
    if !options.flag("re", false) {
        return Ok(section.value(key, 0)?.map_or_else(|| default_of(options), |value| Value::list([value])));
    }
    let (pattern, mut values) = (Regex::new(key, Flags::empty(), context.semantics())?, Vec::new());
    for key in keys {
        let value = section.value(key, 0)?;
        values.extend(pattern.match_start(key)?.and(value));
    }
    Ok(Value::list(values))
}

struct Section<'a> {
    context: &'a dyn Context,
    parsed: &'a Ini<'a>,
    name: &'a str,
    interpolates: bool,
}

impl Section<'_> {
    /// The value of `key`, with each `%(other)s` and `%%` replaced.
    fn value(&self, key: &str, depth: usize) -> Result<Option<String>> {
        let Some(mut rest) = self.parsed.get(self.name, key) else { return Ok(None) };
        let mut value = String::new();
        while let Some((before, after)) = rest.split_once('%').filter(|_| self.interpolates) {
            let reference = after.strip_prefix('(').and_then(|after| after.split_once(")s"));
            let (inserted, after) = match (after.strip_prefix('%'), reference) {
                (Some(after), _) => (Some("%".into()), after),
                (_, Some((other, after))) if depth < DEEPEST_REFERENCE => (self.value(other, depth + 1)?, after),
                _ => (None, after),
            };
            let inserted = inserted.ok_or_else(|| {
                Error::failure(format!("a `%` in the value of `{key}` refers to no other key; write `%%`"))
            })?;
            value.extend([before, &inserted]);
            self.context.within(Limit::RenderedSize, value.len())?;
            rest = after;
        }
        Ok(Some(value + rest))
    }
}

pub fn csvfile(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    if terms.truth().is_false() && context.has(jinja::CSV_NEEDS_TERMS) {
        return Err(Error::failure("it needs a key to look up"));
    }
    let keywords = Options::new(CSV_OPTIONS, arguments, context.has(jinja::LOOKUP_KEYWORDS));
    each_term(context, terms, |term| {
        let mut options = keywords.clone();
        let key = options.take_from(string(term)?)?.pop().ok_or_else(|| Error::failure("it needs a key to look up"))?;
        if key.contains(' ') && !context.has(jinja::CSV_KEYS_WITH_SPACES) {
            return Err(wrong_type("a key without spaces", term));
        }
        if context.has(jinja::CSV_COLUMN_IS_CHECKED) {
            options.integer("col")?;
        }
        with_text(context, &options, "ansible.csv", |text| csv_cell(text, &key, &options))
    })
}

fn csv_cell(text: &str, key: &str, options: &Options) -> Result<Value> {
    let delimiter = match options.text("delimiter", "TAB").as_bytes() {
        b"TAB" => b'\t',
        [delimiter] => *delimiter,
        _ => return Err(Error::failure("the delimiter must be one character, or `TAB`")),
    };
    let key_column = options.integer("keycol")?.unwrap_or(0);
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    for row in reader.records() {
        let row = row.map_err(|error| Error::failure(error.to_string()))?;
        let cell = |column: i64| {
            let index = usize::try_from(if column < 0 { column + row.len() as i64 } else { column });
            index
                .ok()
                .and_then(|index| row.get(index))
                .ok_or_else(|| Error::failure(format!("a row has no column {column}")))
        };
        if cell(key_column)? == key {
            return Ok(Value::list([cell(options.integer("col")?.unwrap_or(1))?]));
        }
    }
    Ok(default_of(options))
}
