use std::sync::LazyLock;

use itertools::Itertools;
use jiff::civil::{Date, Time};
use regex::Regex;

use crate::value::Object;

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"([0-9]{1,2}):([0-9]{2}):([0-9]{2})(?:\.([0-9]*))?";
    let zone = r"(Z|([-+])([0-9]{1,2})(?::([0-9]{2}))?)";
    Regex::new(&format!(r"^([0-9]{{4}})-([0-9]{{1,2}})-([0-9]{{1,2}})(?:(?:[Tt]|[ \t]+){time}(?:[ \t]*{zone})?)?$"))
        .expect("a valid pattern")
});

/// An unquoted date, which YAML turns into Python's `date` or `datetime`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp {
    pub date: Date,
    pub time: Option<Time>,
    /// Minutes east of UTC.
    pub offset: Option<i32>,
}

impl Timestamp {
    /// `None` if the text does not look like a timestamp; an error if it does but the calendar has no such day.
    pub(super) fn parse(text: &str) -> Option<Result<Self, jiff::Error>> {
        if text.len() < "2000-01-01".len() || text.as_bytes()[4] != b'-' {
            return None;
        }
        let parts = PATTERN.captures(text)?;
        let part = |index| parts.get(index).map(|part| part.as_str());
        let number = |index| part(index).and_then(|digits| digits.parse::<i16>().ok()).unwrap_or(0);
        let small = |index| number(index) as i8;
        let microseconds: i32 = format!("{:0<6.6}", part(7).unwrap_or_default()).parse().ok()?;
        let time = part(4).map(|_| Time::new(small(4), small(5), small(6), microseconds * 1000)).transpose();
        let sign = if part(9) == Some("-") { -1 } else { 1 };
        let offset = part(8).map(|_| sign * i32::from(number(10) * 60 + number(11)));
        Some(Date::new(number(1), small(2), small(3)).and_then(|date| Ok(Self { date, time: time?, offset })))
    }

    /// Python's `isoformat()`.
    pub fn iso_format(&self, separator: char) -> String {
        let Some(time) = self.time else { return self.date.to_string() };
        let digits = if time.subsec_nanosecond() == 0 { 0 } else { 6 };
        let zone = self.offset.map(|minutes| {
            format!("{}{:02}:{:02}", if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60)
        });
        format!("{}{separator}{time:.digits$}{}", self.date, zone.unwrap_or_default())
    }
}

impl Object for Timestamp {
    fn type_name(&self) -> &'static str {
        if self.time.is_some() { "datetime" } else { "date" }
    }

    fn text(&self) -> String {
        self.iso_format(' ')
    }

    fn repr(&self) -> String {
        let mut fields = vec![self.date.year().into(), self.date.month().into(), self.date.day().into()];
        if let Some(time) = self.time {
            fields.extend([time.hour(), time.minute(), time.second()].map(i32::from));
            fields.push(time.subsec_nanosecond() / 1000);
            while fields.len() > 5 && fields.pop_if(|field| *field == 0).is_some() {}
        }
        let zone = match self.offset.map(|minutes| minutes * 60) {
            None => String::new(),
            Some(0) => ", tzinfo=datetime.timezone.utc".into(),
            Some(east @ 1..) => format!(", tzinfo=datetime.timezone(datetime.timedelta(seconds={east}))"),
            Some(west) => format!(", tzinfo=datetime.timezone(datetime.timedelta(days=-1, seconds={}))", west + 86_400),
        };
        format!("datetime.{}({}{zone})", self.type_name(), fields.iter().format(", "))
    }
}
