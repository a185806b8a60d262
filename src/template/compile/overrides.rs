//! Settings of Jinja's lexer, from a module's options or a `#jinja2:` header.

use minijinja::syntax::SyntaxConfig;

use crate::semantics::Semantics;
use crate::semantics::templating::CHECKED_OVERRIDES;
use crate::template::Arguments;
use crate::value::{Error, ErrorKind, Result, Value};

const FLAGS: [&str; 3] = ["trim_blocks", "lstrip_blocks", "keep_trailing_newline"];
const TEXTS: [&str; 9] = [
    "block_start_string",
    "block_end_string",
    "variable_start_string",
    "variable_end_string",
    "comment_start_string",
    "comment_end_string",
    "line_statement_prefix",
    "line_comment_prefix",
    "newline_sequence",
];

/// A later setting wins.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Overrides(Vec<(&'static str, Value)>);

impl Overrides {
    pub fn from_options(options: &Arguments) -> Self {
        let flags = FLAGS.iter().filter_map(|name| Some((*name, options.get(name)?.as_flag()?.into())));
        let texts = TEXTS.iter().filter_map(|name| {
            let text = options.get(name)?.as_str()?;
            let is_newline = *name == "newline_sequence";
            Some((*name, if is_newline { text.replace("\\n", "\n").replace("\\r", "\r").into() } else { text.into() }))
        });
        Self(flags.chain(texts).collect())
    }

    /// The source after its header, and these settings with the header's.
    pub(super) fn read<'a>(&self, source: &'a str, semantics: &Semantics) -> Result<(&'a str, Self)> {
        let mut all = self.clone();
        let Some((header, rest)) = source.strip_prefix("#jinja2:").and_then(|text| text.split_once('\n')) else {
            return Ok((source, all));
        };
        for pair in header.split(',') {
            let invalid = || Error::new(ErrorKind::Syntax, format!("`{}` is no valid `#jinja2:` setting", pair.trim()));
            let (name, text) = pair.split_once(':').ok_or_else(invalid)?;
            let value = Value::from_literal(text.trim()).ok_or_else(invalid)?;
            let name = FLAGS.iter().chain(&TEXTS).find(|known| **known == name.trim());
            let fits = name.is_some_and(|name| FLAGS.contains(name) == value.as_bool().is_some());
            if !fits && semantics.has(CHECKED_OVERRIDES) {
                return Err(invalid());
            }
            all.0.extend(name.map(|name| (*name, value)));
        }
        Ok((rest, all))
    }

    pub fn newline(&self) -> &str {
        self.text("newline_sequence", "\n")
    }

    /// Whether Ansible would hand this text to Jinja at all.
    pub fn finds_jinja_in(&self, text: &str) -> bool {
        let starts = [("block_start_string", "{%"), ("variable_start_string", "{{"), ("comment_start_string", "{#")];
        starts.iter().any(|(name, default)| text.contains(self.text(name, default)))
    }

    pub(super) fn syntax(&self) -> Result<SyntaxConfig> {
        let flag = |name, default| self.get(name).map_or(default, |value| value.truth().is_true());
        let text = |name, default| self.text(name, default).to_owned();
        SyntaxConfig::builder()
            .block_delimiters(text("block_start_string", "{%"), text("block_end_string", "%}"))
            .variable_delimiters(text("variable_start_string", "{{"), text("variable_end_string", "}}"))
            .comment_delimiters(text("comment_start_string", "{#"), text("comment_end_string", "#}"))
            .line_statement_prefix(text("line_statement_prefix", ""))
            .line_comment_prefix(text("line_comment_prefix", ""))
            .trim_blocks(flag("trim_blocks", true))
            .lstrip_blocks(flag("lstrip_blocks", false))
            .keep_trailing_newline(flag("keep_trailing_newline", false))
            .build()
            .map_err(|_| Error::new(ErrorKind::Syntax, "Jinja's delimiters must not be empty, and must differ"))
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.0.iter().rev().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    fn text<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.get(name).and_then(Value::as_str).unwrap_or(default)
    }
}
