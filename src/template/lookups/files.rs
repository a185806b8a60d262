//! Lookups that read and list the project's files.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::options::Options;
use super::{Found, each_term, find_file};
use crate::semantics::{Limit, jinja};
use crate::source::{Presence, ReadError, Sources};
use crate::template::jinja::operands::{available, is_open, string, unmodelled};
use crate::template::{Arguments, Context, Resolver};
use crate::value::{CauseKind, Error, Kind, Marks, Name, Result, Unknown, Value};

pub(super) fn outside(path: &Path, kind: Kind) -> Unknown {
    Unknown::new(CauseKind::File, path.to_string_lossy()).of_kind(kind)
}

pub(super) fn search(context: &dyn Context, folder: &str, name: &str) -> Found {
    find_file(context.sources(), &context.resolver().search_path(), folder, name)
}

/// What stands for a file that is not on disk, if an earlier task may have made it.
pub fn made_earlier(resolver: &dyn Resolver, kind: Kind) -> Option<Unknown> {
    let unknown = || Unknown::unmodelled("a file that an earlier task may have made").of_kind(kind);
    resolver.controller_may_have_changed().then(unknown)
}

fn missing(context: &dyn Context, folder: &str, name: &Value, kind: Kind) -> Result<Value> {
    let error = || Error::failure(format!("there is no file {} in `{folder}` or beside it", name.shown()));
    made_earlier(context.resolver(), kind).map(Value::from).ok_or_else(error)
}

/// The text of a file under `files`, or the unknown that stands for it.
pub(super) fn contents(context: &dyn Context, name: &Value) -> Result<Value> {
    let path = match search(context, "files", string(name)?) {
        Found::At(path) => path,
        Found::Outside(_) => return Ok(outside(Path::new(&name.shown_text()), Kind::Str).into()),
        Found::Missing => return missing(context, "files", name, Kind::Str),
    };
    match context.sources().read(&path) {
        Ok(file) if file.bad_byte.is_some() => {
            Ok(unmodelled("a file that is not UTF-8", Kind::Str).marked(Marks::of(&file)))
        }
        Ok(file) => Ok(Value::from(&file.text).marked(Marks::of(&file))),
        Err(ReadError::Locked) => {
            Ok(Unknown::new(CauseKind::Vault, context.sources().relative(&path)).of_kind(Kind::Str).into())
        }
        Err(error) => {
            let message = format!("{} cannot be read: {error}", name.shown());
            Err(if matches!(error, ReadError::TooLarge(_)) { Error::limit(message) } else { Error::failure(message) })
        }
    }
}

pub fn file(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let options = Options::new(&[], arguments, true);
    each_term(context, terms, |term| {
        let whole = contents(context, term)?;
        let Some(text) = whole.as_str() else { return Ok(Value::list([whole])) };
        let text = if options.flag("lstrip", false) { text.trim_start() } else { text };
        let text = if options.flag("rstrip", true) { text.trim_end() } else { text };
        Ok(Value::list([Value::from(text).marked(whole.marks.spreading())]))
    })
}

pub fn unvault(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    available(context, jinja::UNVAULT_LOOKUP, "the `unvault` lookup")?;
    each_term(context, terms, |term| Ok(Value::list([contents(context, term)?])))
}

pub fn template(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let given = arguments.get("template_vars").cloned().unwrap_or_default();
    let entries = given.as_map().into_iter().flat_map(|map| map.iter());
    let variable =
        |(name, value): (&Value, &Value)| (Name::new(&name.text()), value.clone().marked(given.marks.spreading()));
    let variables = entries.map(variable).collect_vec();
    each_term(context, terms, |term| {
        if is_open(term) || is_open(&given) {
            return Ok(Value::list([Unknown { id: 0, ..Unknown::derive("template", Kind::Any, [term, &given]) }]));
        }
        let options = template_options(context, term, arguments);
        let rendered = match search(context, "templates", string(term)?) {
            Found::At(path) => {
                context.resolver().with_variables(&variables, &mut || context.render_file(&path, &options))?
            }
            Found::Outside(_) => outside(Path::new(&term.shown_text()), Kind::Any).into(),
            Found::Missing => missing(context, "templates", term, Kind::Any)?,
        };
        Ok(Value::list([rendered]))
    })
}

fn template_options(context: &dyn Context, name: &Value, arguments: &Arguments) -> Arguments {
    let keeps_text = arguments.get("convert_data").and_then(Value::as_flag) == Some(false);
    // Later versions keep the type of a template's only piece, whatever the option says.
    let converts = !(keeps_text && context.has(jinja::TEMPLATE_CONVERTS_DATA));
    let own = [("convert_data".into(), converts.into()), ("src".into(), name.clone())];
    Arguments { positional: Vec::new(), named: own.into_iter().chain(arguments.named.clone()).collect() }
}

/// A shell pattern as Python's `fnmatch` reads it, to which `**` is only `*` twice.
pub fn wildcard(pattern: &str) -> Option<Pattern> {
    Pattern::new(&pattern.chars().dedup_by(|one, next| (*one, *next) == ('*', '*')).collect::<String>()).ok()
}

/// The entries of a folder that a shell pattern matches, sorted. The file system's own order is not reproducible.
pub fn matching(sources: &Sources, folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let compiled = wildcard(pattern);
    let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
    let matches = |name: &String| compiled.as_ref().map_or(name == pattern, |glob| glob.matches_with(name, options));
    sources.list(folder).into_iter().filter(matches).map(|name| folder.join(name)).collect()
}

pub fn fileglob(context: &dyn Context, terms: &Value, _: &Arguments) -> Result<Value> {
    let sources = context.sources();
    let mut has_matched = false;
    each_term(context, terms, |term| {
        let text = string(term)?;
        let (folders, pattern) = match text.rsplit_once('/') {
            None => {
                let bases = context.resolver().search_path();
                (bases.iter().flat_map(|base| [base.join("files"), base.clone()]).collect(), text)
            }
            Some((folder, pattern)) => match search(context, "files", if folder.is_empty() { "/" } else { folder }) {
                Found::At(path) => (vec![path], pattern),
                Found::Missing => (Vec::new(), pattern),
                Found::Outside(_) => return Ok(outside(Path::new(&term.shown_text()), Kind::List).into()),
            },
        };
        let searched = if has_matched && context.has(jinja::FILEGLOB_STOPS_EARLY) { 1 } else { folders.len() };
        let is_file = |path: &PathBuf| sources.probe(path) == Presence::File;
        let files = |folder: &PathBuf| matching(sources, folder, pattern).into_iter().filter(is_file).collect_vec();
        let found = folders.iter().take(searched).map(files).find(|files| !files.is_empty()).unwrap_or_default();
        if found.is_empty()
            && let Some(unknown) = made_earlier(context.resolver(), Kind::List)
        {
            return Ok(unknown.into());
        }
        has_matched |= !found.is_empty();
        Ok(Value::list(found.iter().map(PathBuf::as_path)))
    })
}

pub fn filetree(context: &dyn Context, terms: &Value, arguments: &Arguments) -> Result<Value> {
    let mut seen = FxHashSet::default();
    each_term(context, terms, |term| {
        // Only the folder above is sought; the last part is taken to lie in it.
        let text = string(term)?;
        let (above, name) = text.split_at(text.rfind('/').map_or(0, |slash| slash + 1));
        let root = match search(context, "files", above) {
            _ if arguments.get("exclude").is_some() => return Ok(unmodelled("`exclude` of `filetree`", Kind::List)),
            Found::At(above) => above.join(name),
            Found::Missing => {
                return Ok(made_earlier(context.resolver(), Kind::List).map_or_else(|| Vec::new().into(), Value::from));
            }
            Found::Outside(_) => return Ok(outside(Path::new(&term.shown_text()), Kind::List).into()),
        };
        let (mut entries, mut folders) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            let names = context.sources().list(&root.join(&folder));
            let paths = names.iter().map(|name| folder.join(name));
            let is_folder = |path: &PathBuf| context.sources().probe(&root.join(path)) == Presence::Directory;
            let (inner, files): (Vec<_>, Vec<_>) = paths.partition(is_folder);
            let unseen = inner.iter().chain(&files).filter(|path| seen.insert(path.to_path_buf()));
            entries.extend(unseen.map(|path| tree_entry(context.sources(), &root, path)));
            folders.extend(inner.into_iter().rev().filter(|path| !context.sources().is_link(&root.join(path))));
            context.within(Limit::Items, entries.len())?;
        }
        Ok(entries.into())
    })
}

fn tree_entry(sources: &Sources, root: &Path, path: &Path) -> Value {
    let unknown = |kind| Value::from(Unknown::new(CauseKind::Lookup, "filetree").of_kind(kind));
    let whole = root.join(path);
    let (state, source) = match sources.probe(&whole) {
        _ if sources.is_link(&whole) => ("link", Some(unknown(Kind::Str))),
        Presence::Directory => ("directory", None),
        _ => ("file", Some(whole.as_path().into())),
    };
    let known = [("root", root.into()), ("path", path.into()), ("state", state.into())];
    let numbers = ["uid", "gid", "size", "mtime", "ctime"].map(|name| (name, unknown(Kind::Number)));
    let texts = ["owner", "group", "mode"].map(|name| (name, unknown(Kind::Str)));
    Value::map(known.into_iter().chain(source.map(|source| ("src", source))).chain(numbers).chain(texts))
}
