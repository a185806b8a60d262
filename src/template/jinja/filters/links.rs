//! The `urlize` filter.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::markup::escaped_once;
use crate::semantics::jinja;
use crate::template::jinja::operands::unmodelled;
use crate::template::{Arguments, Context};
use crate::value::{Kind, Result, Value};

/// A word of escaped text, with the punctuation around it set apart.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<open>(?:\(|&lt;)*)(?<word>\S+?)(?<close>(?:[).,]|&gt;)*(?:\s|$))").expect("a valid pattern")
});
static WEB_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let hosts = [
        r"(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})",
        r"(?:[\w%-]{2,63}\.)+(?:com|edu|gov|info|int|mil|net|org)",
        r"https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f]*:[\da-f]*:[\da-f:]*\])",
    ];
    Regex::new(&format!(r"(?i)^(?:{})(?::\d{{1,5}})?(?:[/?#].*)?$", hosts.join("|"))).expect("a valid pattern")
});
static MAIL_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:mailto:)?([^@:][^:]*@\w[\w.-]*\.\w+)$").expect("a valid pattern"));

pub fn urlize(context: &dyn Context, input: &Value, arguments: &Arguments) -> Result<Value> {
    let text = escaped_once(input);
    let has_brackets = |parts: Captures| parts["word"].contains('(') || parts["word"].contains("&lt;");
    if arguments.values().next().is_some()
        || !context.has(jinja::JINJA_3)
        || WORD.captures_iter(&text).any(has_brackets)
    {
        return Ok(unmodelled("`urlize` with options, with brackets inside a word, or in Jinja 2", Kind::Str));
    }
    let linked = |parts: &Captures| format!("{}{}{}", &parts["open"], link(&parts["word"]), &parts["close"]);
    Ok((*WORD.replace_all(&text, linked)).into())
}

fn link(word: &str) -> String {
    if WEB_ADDRESS.is_match(word) {
        let scheme = if word.starts_with("http://") || word.starts_with("https://") { "" } else { "https://" };
        return format!(r#"<a href="{scheme}{word}" rel="noopener">{word}</a>"#);
    }
    match MAIL_ADDRESS.captures(word).filter(|_| !word.starts_with("www.")) {
        Some(parts) => format!(r#"<a href="mailto:{0}">{0}</a>"#, &parts[1]),
        None => word.into(),
    }
}
