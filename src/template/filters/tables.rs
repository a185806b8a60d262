//! CSV and INI, as Python's `csv` and `configparser` have them.

use std::fmt::Write;

use indexmap::IndexMap;

use super::operands::{Outcome, Stop, failure, flag, given, mapping, sequence, string, string_or};
use crate::template::{Arguments, Context};
use crate::value::{Entries, Value};

const DEFAULTS: &str = "DEFAULT";

pub(super) fn from_csv(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [dialect, names, delimiter, skip_spaces, strict] =
        arguments.bind(["dialect", "fieldnames", "delimiter", "skipinitialspace", "strict"])?;
    let usual = match string_or(dialect, "excel")? {
        "excel" | "unix" => ",",
        "excel-tab" => "\t",
        dialect => return Err(failure(format!("there is no dialect `{dialect}`"))),
    };
    let (text, skip_spaces) = (string(input)?, flag(skip_spaces, false)?);
    let delimiter = match string_or(given(delimiter), usual)?.as_bytes() {
        [delimiter] if !(text.contains('"') && (skip_spaces || flag(strict, false)?)) => *delimiter,
        _ => return Err(Stop::Unmodelled("those options".into())),
    };
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let cell = |cell: &str| Value::from(if skip_spaces { cell.trim_start_matches(' ') } else { cell });
    let mut rows = reader.records().flatten().map(|row| row.iter().map(cell).collect::<Vec<_>>());
    let names = given(names).map_or_else(|| Ok(rows.next().unwrap_or_default()), sequence)?;
    Ok(Value::list(rows.map(|row| {
        let cells = row.iter().cloned().chain(std::iter::repeat(Value::NULL));
        let surplus = (row.len() > names.len()).then(|| (Value::NULL, row[names.len()..].to_vec().into()));
        Value::map(names.iter().cloned().zip(cells).chain(surplus))
    })))
}

/// Each option's lines, by section.
type Sections<'a> = IndexMap<&'a str, IndexMap<&'a str, Vec<&'a str>>>;

pub(super) fn from_ini(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    if given(arguments.bind(["delimiters"])?[0]).is_some() {
        return Err(Stop::Unmodelled("`delimiters`".into()));
    }
    let mut sections = read_ini(string(input)?).map_err(|line| failure(format!("line {line} is not valid INI")))?;
    let defaults = sections.shift_remove(DEFAULTS).unwrap_or_default();
    let defaults_last = (!defaults.is_empty()).then_some((&DEFAULTS, &defaults));
    Ok(Value::map(sections.iter().chain(defaults_last).map(|(name, options)| {
        let options = defaults.iter().chain(options).map(|(key, lines)| (*key, lines.join("\n").trim_end().into()));
        (*name, Value::map(options))
    })))
}

/// The error is the number of the line at fault.
fn read_ini(text: &str) -> Result<Sections<'_>, usize> {
    let mut sections = Sections::new();
    let (mut section, mut option_indent) = (None, None);
    for (line, number) in text.lines().zip(1_usize..).filter(|(line, _)| !line.trim_start().starts_with(['#', ';'])) {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        let options = section.and_then(|name| sections.get_mut(name));
        if content.is_empty() || option_indent.is_some_and(|above| indent > above) {
            let continued = options.filter(|_| option_indent.is_some()).and_then(IndexMap::last_mut);
            continued.into_iter().for_each(|(_, lines)| lines.push(content));
        } else if let Some((name, _)) = content.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            if sections.contains_key(name) && name != DEFAULTS {
                return Err(number);
            }
            sections.entry(name).or_default();
            (section, option_indent) = (Some(name), None);
        } else {
            let (key, value) = content.split_once(['=', ':']).filter(|(key, _)| !key.is_empty()).ok_or(number)?;
            if options.ok_or(number)?.insert(key.trim_end(), vec![value.trim()]).is_some() {
                return Err(number);
            }
            option_indent = Some(indent);
        }
    }
    Ok(sections)
}

pub(super) fn to_ini(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [tight] = arguments.bind(["no_extra_spaces"])?;
    let delimiter = if flag(tight, false)? { "=" } else { " = " };
    let mut sections: Entries = (**mapping(input)?).clone();
    if let Some(defaults) = sections.shift_remove(DEFAULTS).filter(|defaults| defaults.truth().is_true()) {
        sections.shift_insert(0, DEFAULTS.into(), defaults);
    }
    let mut out = String::new();
    for (name, options) in &sections {
        _ = writeln!(out, "[{}]", name.text());
        for (key, value) in mapping(options)?.iter() {
            let value = given(Some(value)).ok_or_else(|| failure(format!("the option {} is null", key.shown())))?;
            _ = writeln!(out, "{}{delimiter}{}", key.text(), value.text().replace('\n', "\n\t"));
        }
        out.push('\n');
    }
    out.pop().map(|_| out.into()).ok_or_else(|| failure("the dictionary is empty"))
}
