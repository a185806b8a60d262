//! CSV and INI, as Python's `csv` and `configparser` have them.

use std::fmt::Write;

use itertools::Itertools;

use super::operands::{Outcome, Stop, failure, flag, given, mapping, sequence, string, string_or};
use crate::semantics::{DEFAULT_SECTION, Dialect, Ini};
use crate::template::{Arguments, Context};
use crate::value::{Entries, Value};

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

pub(super) fn from_ini(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    if given(arguments.bind(["delimiters"])?[0]).is_some() {
        return Err(Stop::Unmodelled("`delimiters`".into()));
    }
    let ini = Ini::parse(string(input)?, Dialect { case_sensitive: true, ..Dialect::default() })
        .map_err(|(line, problem)| failure(format!("line {line} of its text: {problem}")))?;
    let section =
        |name| Value::map(ini.keys(name).into_iter().flatten().map(|key| (key.as_str(), ini.get(name, key).into())));
    let defaults_last = ini.sections().sorted_by_key(|name| *name == DEFAULT_SECTION).map(|name| (name, section(name)));
    Ok(Value::map(defaults_last.filter(|(name, options)| *name != DEFAULT_SECTION || options.truth().is_true())))
}

pub(super) fn to_ini(_: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [tight] = arguments.bind(["no_extra_spaces"])?;
    let delimiter = if flag(tight, false)? { "=" } else { " = " };
    let mut sections: Entries = (**mapping(input)?).clone();
    if let Some(defaults) = sections.shift_remove(DEFAULT_SECTION).filter(|defaults| defaults.truth().is_true()) {
        sections.shift_insert(0, DEFAULT_SECTION.into(), defaults);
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
