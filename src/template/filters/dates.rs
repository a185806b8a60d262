//! Python's `datetime` and `timedelta`: the filters that make them, and what can be done with them.

use itertools::Itertools;
use jiff::civil::{DateTime, date};
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ZonedDateTime};

use super::operands::{Outcome, Stop, failure, flag, float, given, offered, required, string, string_or};
use crate::semantics::filters::{DAY_BEFORE_MONTH, STRFTIME_IS_LIBCS, STRFTIME_UTC};
use crate::template::{Arguments, Context, Function, Input};
use crate::value::{CauseKind, Error, Kind, Object, Result, Unknown, Value};
use crate::yaml::Timestamp;

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

/// A `timedelta`, in microseconds.
#[derive(Debug)]
struct Gap(i64);

impl Object for Gap {
    fn type_name(&self) -> &'static str {
        "timedelta"
    }

    fn text(&self) -> String {
        let [days, seconds, fraction] = self.parts().map(|(_, size)| size);
        let days = match days {
            0 => String::new(),
            1 | -1 => format!("{days} day, "),
            _ => format!("{days} days, "),
        };
        let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:06}") };
        format!("{days}{}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }

    fn repr(&self) -> String {
        let given = self.parts().into_iter().filter(|(_, size)| *size != 0);
        let parts = given.map(|(name, size)| format!("{name}={size}")).join(", ");
        format!("datetime.timedelta({})", if self.is_true() { &parts } else { "0" })
    }

    fn is_true(&self) -> bool {
        self.0 != 0
    }
}

impl Gap {
    /// Only the days can be negative.
    fn parts(&self) -> [(&'static str, i64); 3] {
        let (days, rest) = (self.0.div_euclid(DAY), self.0.rem_euclid(DAY));
        [("days", days), ("seconds", rest / SECOND), ("microseconds", rest % SECOND)]
    }
}

fn civil(timestamp: &Timestamp) -> DateTime {
    timestamp.date.to_datetime(timestamp.time.unwrap_or_default())
}

/// Microseconds since 1970, taking a time without a zone for UTC.
fn since_epoch(timestamp: &Timestamp) -> i64 {
    let local = civil(timestamp).duration_since(date(1970, 1, 1).at(0, 0, 0, 0)).as_micros() as i64;
    local - i64::from(timestamp.offset.unwrap_or(0)) * 60 * SECOND
}

/// The character after each `%`.
fn directives(format: &str) -> impl Iterator<Item = char> {
    format.split("%%").flat_map(|part| part.split('%').skip(1)).filter_map(|rest| rest.chars().next())
}

fn refuse_directives(format: &str, is_unmodelled: impl Fn(char) -> bool) -> Outcome<()> {
    directives(format)
        .find(|letter| is_unmodelled(*letter))
        .map_or(Ok(()), |letter| Err(Stop::Unmodelled(format!("`%{letter}`"))))
}

/// What Python demands of a time and jiff does not: four digits in a year, and a space wherever the format has one.
fn has_shape(text: &str, format: &str, timestamp: &Timestamp) -> bool {
    let has_full_year = !format.contains("%Y") || text.contains(&format!("{:04}", timestamp.date.year()));
    has_full_year && text.split_whitespace().count() >= format.split_whitespace().count()
}

pub(super) fn to_datetime(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [format] = arguments.bind(["format"])?;
    let format =
        string_or(format, if context.has(DAY_BEFORE_MONTH) { "%Y-%d-%m %H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" })?;
    // jiff reads directives that Python may lack, and joins an hour with `AM` or `PM` by other rules.
    let has_twelve_hours = format.contains("%I") && format.contains("%p");
    refuse_directives(format, |letter| {
        !("aAbBdfHjmMSyYzZ".contains(letter) || has_twelve_hours && "Ip".contains(letter))
    })?;
    let text = string(input)?;
    // Python reads `Z` and an offset with a colon as `%z`, and two names of UTC as `%Z`.
    let zones = ["%z", "%:z", "Z"].into_iter().flat_map(|offset| ["UTC", "GMT"].map(|name| (offset, name)));
    let parsed = zones.into_iter().find_map(|(offset, name)| {
        let parts = BrokenDownTime::parse(format.replace("%z", offset).replace("%Z", name), text).ok()?;
        timestamp_from(&parts, format.contains("%z")).filter(|timestamp| has_shape(text, format, timestamp))
    });
    match parsed {
        None if format.contains("%Z") => Err(Stop::Unmodelled("the name of a time zone".into())),
        None => Err(failure(format!("{} is not a time in the format `{format}`", input.shown()))),
        Some(timestamp) => Ok(Value::object(timestamp)),
    }
}

fn timestamp_from(parts: &BrokenDownTime, has_zone: bool) -> Option<Timestamp> {
    let date =
        jiff::civil::Date::new(parts.year().unwrap_or(1900), parts.month().unwrap_or(1), parts.day().unwrap_or(1))
            .ok()?;
    let date = parts.day_of_year().map_or(Ok(date), |day| date.with().day_of_year(day).build()).ok()?;
    let nanoseconds = Some(parts.subsec_nanosecond().unwrap_or(0)).filter(|nanoseconds| nanoseconds % 1000 == 0)?;
    let [hour, minute, second] = [parts.hour(), parts.minute(), parts.second()].map(Option::unwrap_or_default);
    let time = jiff::civil::Time::new(hour, minute, second, nanoseconds).ok()?;
    let offset = has_zone.then(|| parts.offset().map_or(0, |offset| offset.seconds() / 60));
    Some(Timestamp { date, time: Some(time), offset })
}

fn with_directive(format: &str, directive: &str, text: &str) -> String {
    format.split("%%").map(|part| part.replace(directive, text)).collect::<Vec<_>>().join("%%")
}

fn format(time: &ZonedDateTime, format: &str) -> Outcome<Value> {
    refuse_directives(format, |letter| "NQq.:".contains(letter))?;
    let microseconds = format!("{:06}", time.subsec_nanosecond() / 1000);
    let format = with_directive(format, "%f", &microseconds);
    let config = Config::new().custom(PosixCustom::new()).lenient(true);
    let text = BrokenDownTime::from(time).to_string_with_config(&config, format);
    text.map(Value::from).map_err(|error| failure(error.to_string()))
}

fn local_zone() -> Stop {
    Unknown::new(CauseKind::Environment, "TZ").into()
}

pub(super) fn strftime(context: &dyn Context, input: &Value, arguments: &Arguments) -> Outcome<Value> {
    let [second, utc] = arguments.bind(["second", "utc"])?;
    let (pattern, utc) = (string(input)?, flag(offered(context, STRFTIME_UTC, utc, "utc")?, false)?);
    let for_libc = || with_directive(&with_directive(pattern, "%Z", if utc { "GMT" } else { "%Z" }), "%f", "%%f");
    let pattern = &if context.has(STRFTIME_IS_LIBCS) { for_libc() } else { pattern.into() };
    let second = float(given(second).ok_or_else(|| Unknown::new(CauseKind::Runtime, "the current time"))?)?;
    let instant = SignedDuration::try_from_secs_f64(second).and_then(jiff::Timestamp::from_duration);
    let instant = instant.map_err(|_| failure(format!("{second} is beyond the calendar")))?;
    let in_zone = |hours| format(&instant.to_zoned_datetime(TimeZone::fixed(Offset::constant(hours))), pattern);
    // Without `utc`, what is the same from the far west to the far east is still certain.
    let text = in_zone(0)?;
    if utc || in_zone(-12)? == text && in_zone(14)? == text && in_zone(1)? == text {
        Ok(text)
    } else {
        Err(local_zone())
    }
}

/// `value.name`, if the value is a date or a gap that has it.
pub fn attribute(value: &Value, name: &str) -> Option<Value> {
    if let Some(parts) = value.as_object::<Gap>().map(Gap::parts) {
        return parts.into_iter().find(|(part, _)| *part == name).map(|(_, number)| number.into());
    }
    let Timestamp { date, time, .. } = *value.as_object()?;
    Some(Value::from(match name {
        "year" => i32::from(date.year()),
        "month" => date.month().into(),
        "day" => date.day().into(),
        "hour" => time?.hour().into(),
        "minute" => time?.minute().into(),
        "second" => time?.second().into(),
        "microsecond" => time?.subsec_nanosecond() / 1000,
        _ => return None,
    }))
}

/// The method of this name, if the receiver is a date or a gap.
pub fn method(receiver: &Value, name: &str) -> Option<Function> {
    match receiver.as_object::<Gap>() {
        Some(_) => gap_method(name),
        None => receiver.as_object::<Timestamp>().and_then(|_| date_method(name)),
    }
}

fn receiver<T: Object>(value: &Value) -> Outcome<&T> {
    value.as_object().ok_or(Stop::Undecided)
}

filters! { gap_method:
    "total_seconds" => Known -> Number, |_, gap, _| Ok((receiver::<Gap>(gap)?.0 as f64 / SECOND as f64).into());
}

filters! { date_method:
    "isoformat" => Known -> Str, |_, time, arguments| match arguments.values().next() {
        None => Ok(receiver::<Timestamp>(time)?.iso_format('T').into()),
        Some(_) => Err(Stop::Unmodelled("arguments".into())),
    };
    "strftime" => Known -> Str, |_, time, arguments| {
        format_timestamp(receiver(time)?, string(required(arguments.bind(["format"])?[0], "format")?)?)
    };
    "date" => Known -> Any, |_, time, _| Ok(Value::object(Timestamp { time: None, offset: None, ..*receiver(time)? }));
    "weekday" => Known -> Number, |_, time, _| Ok(weekday(receiver(time)?).into());
    "isoweekday" => Known -> Number, |_, time, _| Ok((weekday(receiver(time)?) + 1).into());
    "timestamp" => Known -> Number, |_, time, _| {
        let time = Some(receiver::<Timestamp>(time)?).filter(|time| time.offset.is_some()).ok_or_else(local_zone)?;
        Ok((since_epoch(time) as f64 / SECOND as f64).into())
    };
    "replace" | "astimezone" | "time" | "timetuple" | "utctimetuple" | "isocalendar" | "toordinal" | "ctime" | "utcoffset"
        => Known -> Any, |_, _, _| Err(Stop::Unmodelled("a date".into()));
}

fn weekday(timestamp: &Timestamp) -> i32 {
    timestamp.date.weekday().to_monday_zero_offset().into()
}

fn format_timestamp(timestamp: &Timestamp, pattern: &str) -> Outcome<Value> {
    refuse_directives(pattern, |letter| "sZ".contains(letter) || letter == 'z' && timestamp.offset.is_none())?;
    let zone = Offset::from_seconds(timestamp.offset.unwrap_or(0) * 60).map(TimeZone::fixed);
    format(
        &zone.and_then(|zone| civil(timestamp).to_zoned_datetime(zone)).map_err(|error| failure(error.to_string()))?,
        pattern,
    )
}

/// Two dates, or two gaps, as microseconds that can be compared.
pub fn comparable(left: &Value, right: &Value) -> Option<(i64, i64)> {
    if let Some((left, right)) = left.as_object::<Gap>().zip(right.as_object::<Gap>()) {
        return Some((left.0, right.0));
    }
    let (left, right) = left.as_object::<Timestamp>().zip(right.as_object::<Timestamp>())?;
    let shape = |timestamp: &Timestamp| (timestamp.time.is_some(), timestamp.offset.is_some());
    (shape(left) == shape(right)).then(|| (since_epoch(left), since_epoch(right)))
}

/// `left operator right`, if either is a date or a gap.
pub fn arithmetic(operator: &str, left: &Value, right: &Value) -> Option<Result<Value>> {
    let has_gap = [left, right].iter().any(|side| side.as_object::<Gap>().is_some());
    Some(match comparable(left, right).and_then(|(left, right)| left.checked_sub(right)) {
        Some(difference) if operator == "-" => Ok(Value::object(Gap(difference))),
        _ if has_gap => Ok(Unknown::unmodelled("arithmetic on the time between two dates").into()),
        _ => {
            left.as_object::<Timestamp>().or(right.as_object())?;
            Err(Error::failure(format!("`{operator}` does not work between {} and {}", left.shown(), right.shown())))
        }
    })
}
