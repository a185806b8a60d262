//! Ansible's INI inventories: `[group]`, `[group:vars]` and `[group:children]`.

use arcstr::ArcStr;
use indexmap::IndexMap;

use super::Builder;
use crate::definition::Definitions;
use crate::diagnostic::{Diagnostic, near_miss};
use crate::inventory::GroupId;
use crate::inventory::address::is_number;
use crate::inventory::change::group_name;
use crate::semantics::inventory::ODD_LITERALS_ARE_TEXT;
use crate::source::{SourceFile, Span};
use crate::value::{Data, Marks, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Hosts,
    Vars,
    Children,
}

/// A group that has been mentioned but not yet declared.
struct Pending {
    span: Span,
    /// The groups that list it as a child; none if only its `:vars` were seen.
    parents: Vec<GroupId>,
}

struct Reader<'a, 'engine> {
    file: &'a SourceFile,
    builder: &'a mut Builder<'engine>,
    group: GroupId,
    section: Section,
    pending: IndexMap<ArcStr, Pending>,
}

pub(super) fn read(file: &SourceFile, builder: &mut Builder) -> Result<(), Diagnostic> {
    let mut reader =
        Reader { file, builder, group: GroupId::UNGROUPED, section: Section::Hosts, pending: IndexMap::new() };
    for (number, line) in (1..).zip(file.text.lines().flat_map(|line| line.split('\r'))) {
        let indent = line.chars().take_while(|character| character.is_whitespace()).count();
        reader.line(line.trim(), Span::new(file.id, number, indent as u32 + 1))?;
    }
    reader.finish()
}

impl Reader<'_, '_> {
    fn line(&mut self, line: &str, span: Span) -> Result<(), Diagnostic> {
        if line.is_empty() || line.starts_with(['#', ';']) {
            return Ok(());
        }
        if let Some((name, kind)) = header(line) {
            return self.start_section(name, kind, span);
        }
        if line.starts_with('[') && line.ends_with(']') {
            return Err(error(span, "this is not a valid section header", "a group's name has no spaces or colons"));
        }
        match self.section {
            Section::Hosts => self.hosts(line, span),
            Section::Vars => self.variable(line, span),
            Section::Children => self.child(line, span),
        }
    }

    fn start_section(&mut self, name: &str, kind: Option<&str>, span: Span) -> Result<(), Diagnostic> {
        self.section = match kind {
            None | Some("hosts") => Section::Hosts,
            Some("vars") => Section::Vars,
            Some("children") => Section::Children,
            Some(_) => return Err(error(span, "this kind of section is unknown", "write `:vars` or `:children`")),
        };
        let name = group_name(name, self.builder.semantics);
        let is_new = self.builder.inventory.find_group(&name).is_none();
        self.group = self.builder.add_group(&name, span);
        if self.section != Section::Vars {
            return self.declare(self.group);
        }
        if is_new {
            self.pending.entry(name).or_insert(Pending { span, parents: Vec::new() });
        }
        Ok(())
    }

    fn declare(&mut self, group: GroupId) -> Result<(), Diagnostic> {
        let Some(pending) = self.pending.swap_remove(&self.builder.inventory.group(group).name) else { return Ok(()) };
        pending.parents.iter().try_for_each(|parent| self.builder.add_child(*parent, group, pending.span))
    }

    fn child(&mut self, line: &str, span: Span) -> Result<(), Diagnostic> {
        let (name, rest) = line.split_at(line.find(ends_name).unwrap_or(line.len()));
        if name.is_empty() || !is_comment(rest) {
            return Err(error(
                span,
                "expected the name of a group",
                "a `:children` section lists one group on each line",
            ));
        }
        let name = group_name(name, self.builder.semantics);
        match self.builder.inventory.find_group(&name) {
            Some(child) => self.builder.add_child(self.group, child, span)?,
            None => self.pending.entry(name).or_insert(Pending { span, parents: Vec::new() }).parents.push(self.group),
        }
        Ok(())
    }

    fn variable(&mut self, line: &str, span: Span) -> Result<(), Diagnostic> {
        let mut vars = Definitions::default();
        let (name, text) = line.split_once('=').ok_or_else(|| not_an_assignment(span))?;
        self.define(&mut vars, name.trim(), text.trim(), span);
        self.builder.set_group_variables(self.group, &vars);
        Ok(())
    }

    fn hosts(&mut self, line: &str, span: Span) -> Result<(), Diagnostic> {
        let words = split_words(line).ok_or_else(|| error(span, "a quote on this line is never closed", "close it"))?;
        let Some(((_, hosts), assignments)) = words.split_first() else { return Ok(()) };
        if hosts == "---" || hosts.ends_with(':') {
            return Err(error(span, "this is not a host's name", "if this file is YAML, end its name in `.yml`"));
        }
        let mut vars = Definitions::default();
        for (offset, word) in assignments {
            let span = Span { column: span.column + offset, ..span };
            let (name, text) = word.split_once('=').ok_or_else(|| not_an_assignment(span))?;
            self.define(&mut vars, name, text, span);
        }
        self.builder.add_hosts(hosts, &vars, self.group, covering(span, hosts))
    }

    fn define(&self, vars: &mut Definitions, name: &str, text: &str, span: Span) {
        vars.insert(name, authored(&self.value(text)).marked(Marks::of(self.file)), covering(span, name));
    }

    /// A Python literal if the text can be one, and otherwise the text. Ansible turns some literals back into text.
    fn value(&self, text: &str) -> Value {
        let is_imaginary =
            text.strip_suffix('j').is_some_and(|size| is_number(size) && !size.starts_with('0') && size.len() < 16);
        if (is_imaginary || text == "...") && self.builder.semantics.has(ODD_LITERALS_ARE_TEXT) {
            return text.into();
        }
        let bytes = text
            .strip_prefix(['b', 'B'])
            .filter(|quoted| quoted.starts_with(['\'', '"']) && quoted.is_ascii() && !quoted.contains('\\'));
        let decoded = bytes.and_then(Value::from_literal).filter(|value| value.as_str().is_some());
        decoded.or_else(|| Value::from_literal(text)).unwrap_or_else(|| text.into())
    }

    fn finish(self) -> Result<(), Diagnostic> {
        let Some((name, pending)) = self.pending.iter().min_by_key(|(_, pending)| pending.span.line) else {
            return Ok(());
        };
        let help = match near_miss(name, self.builder.inventory.group_ids.keys().map(ArcStr::as_str)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("add a `[{name}]` section, which may be empty"),
        };
        Err(error(pending.span, &format!("the group `{name}` is never declared"), &help))
    }
}

/// With its templates marked, and its tuples as the lists that a playbook sees.
fn authored(literal: &Value) -> Value {
    match &literal.data {
        Data::Str(text) => Value::written(text.clone()),
        Data::List(list) => Value::list(list.iter().map(authored)),
        Data::Map(map) => Value::map(map.iter().map(|(key, item)| (key.clone(), authored(item)))),
        _ => literal.clone(),
    }
}

/// The name and kind in `[name]` or `[name:kind]`.
fn header(line: &str) -> Option<(&str, Option<&str>)> {
    let (inside, rest) = line.strip_prefix('[')?.split_once(']')?;
    let (name, kind) = inside.split_once(':').map_or((inside, None), |(name, kind)| (name, Some(kind)));
    let is_word = |kind: &str| !kind.is_empty() && kind.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    (!name.is_empty() && !name.contains(ends_name) && kind.is_none_or(is_word) && is_comment(rest))
        .then_some((name, kind))
}

fn ends_name(character: char) -> bool {
    character.is_whitespace() || matches!(character, ':' | ']')
}

fn is_comment(rest: &str) -> bool {
    rest.trim_start().chars().next().is_none_or(|first| first == '#')
}

/// The words of a host's line, each with its offset. Unlike in a shell, `#` starts a comment even inside a word,
/// and between double quotes a backslash escapes only `"` and itself.
fn split_words(line: &str) -> Option<Vec<(u32, String)>> {
    let mut words = Vec::new();
    let (mut word, mut quote) = (None, None);
    let mut characters = (0..).zip(line.chars());
    while let Some((offset, character)) = characters.next() {
        match (quote, character) {
            (None, '#') => break,
            (None, ' ' | '\t') => words.extend(word.take()),
            _ => {
                let (_, text) = word.get_or_insert((offset, String::new()));
                match (quote, character) {
                    (None, '"' | '\'') => quote = Some(character),
                    (None | Some('"'), '\\') => {
                        let (_, escaped) = characters.next()?;
                        text.extend((quote.is_some() && !matches!(escaped, '"' | '\\')).then_some('\\'));
                        text.push(escaped);
                    }
                    _ if quote == Some(character) => quote = None,
                    _ => text.push(character),
                }
            }
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

fn covering(start: Span, text: &str) -> Span {
    Span { length: text.chars().count() as u32, ..start }
}

fn not_an_assignment(span: Span) -> Diagnostic {
    error(span, "expected `name=value`", "quote a value that holds spaces; a comment after a host starts with `#`")
}

fn error(span: Span, message: &str, help: &str) -> Diagnostic {
    Diagnostic::load_error(span, message).with_help(help)
}
