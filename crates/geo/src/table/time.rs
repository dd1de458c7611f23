//! Times as loggers write them: counts, dates and times of day, in one column or several.

use std::borrow::Cow;

use jiff::civil::{Date, date};

use super::number::{Decimal, is_missing, number};
use crate::{Faults, Result, quoted, refuse};

const DAY: f64 = 86_400.0;
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// The orders in which a date's day, month and year may stand.
const ORDERS: [&str; 3] = ["dmy", "mdy", "ymd"];

/// Where a table keeps its time, and how it writes it.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    /// No column, one, or those of the year, the month and the day.
    pub(crate) date: Vec<usize>,
    /// One column, or those of the hour, the minute and perhaps the second. A timestamp counts as a time.
    pub(crate) time: Vec<usize>,
    pub(crate) spelling: Spelling,
    /// The header's own words, which may say `MM/DD/YYYY`.
    pub(crate) label: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Spelling {
    /// A number, with the seconds in its unit if that is known.
    Count(Option<f64>),
    /// Digits without colons. With an hour and a minute alone, they are a hundredth of `hhmmss`.
    Packed { scale: f64 },
    #[default]
    Text,
}

#[derive(Debug)]
pub(crate) struct Timeline {
    /// NaN marks a row without a time.
    pub(crate) times: Vec<f64>,
    /// If not, they are ticks.
    pub(crate) in_seconds: bool,
    /// Whether they count from the start of 1970.
    pub(crate) is_dated: bool,
}

pub(crate) fn seconds_in(unit: &str) -> Option<f64> {
    Some(match unit.to_lowercase().as_str() {
        "ns" | "nanoseconds" => 1e-9,
        "us" | "µs" | "usec" | "micros" | "microseconds" => 1e-6,
        "ms" | "msec" | "millis" | "milliseconds" => 1e-3,
        "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" | "jday" | "doy" => DAY,
        _ => return None,
    })
}

impl Spelling {
    /// Whether a cell that is text holds a date, and whether it holds a time of day.
    pub(crate) fn parts_of(cell: &str) -> Option<[bool; 2]> {
        let (day, seconds) = split(cell)?;
        let is_date = ORDERS.iter().any(|order| midnight_of(&day, order).is_some());
        (is_date || day.is_empty()).then_some([is_date, seconds.is_some()])
    }

    pub(crate) fn unpacked(digits: f64) -> Option<f64> {
        let [hour, minute, second] =
            [(digits / 1e4).floor(), (digits / 100.0).floor() % 100.0, digits % 100.0];
        ((0.0..=24.0).contains(&hour) && minute < 60.0 && second < 61.0)
            .then_some(hour * 3600.0 + minute * 60.0 + second)
    }
}

/// Reads a time from each row. The order of day, month and year is known only at the end.
pub(super) struct Times<'a> {
    clock: &'a Clock,
    /// From midnight, in the rows that have a date.
    seconds: Vec<f64>,
    /// The row at which each date starts, and its midnight in each order.
    dates: Vec<(usize, [Option<f64>; 3])>,
    last_date: String,
    /// The last time of day that came without a date, with the midnights that have passed.
    last_clock: f64,
}

impl<'a> Times<'a> {
    pub(super) fn new(clock: &'a Clock) -> Self {
        Self { clock, seconds: Vec::new(), dates: Vec::new(), last_date: String::new(), last_clock: 0.0 }
    }

    /// Adds a row, and says whether its cells are a time or are empty.
    pub(super) fn push<'b>(&mut self, cell: impl Fn(usize) -> &'b str, decimal: Option<Decimal>) -> bool {
        let joined = |columns: &[usize], between| match columns {
            [only] => Cow::Borrowed(cell(*only)),
            _ => columns.iter().map(|&column| cell(column)).collect::<Vec<_>>().join(between).into(),
        };
        let [date, time] = [joined(&self.clock.date, "-"), joined(&self.clock.time, ":")];
        let is_empty = is_missing(&time) || (!self.clock.date.is_empty() && is_missing(&date));
        let seconds = if is_empty { Some(f64::NAN) } else { self.read(&date, &time, decimal) };
        self.seconds.push(seconds.unwrap_or(f64::NAN));
        seconds.is_some()
    }

    fn read(&mut self, date: &str, time: &str, decimal: Option<Decimal>) -> Option<f64> {
        let count = || number(time, decimal).ok().flatten();
        let (day, seconds) = match self.clock.spelling {
            Spelling::Count(unit) if date.is_empty() => return Some(count()? * unit.unwrap_or(1.0)),
            Spelling::Count(unit) => (Cow::default(), count()? * unit.unwrap_or(1.0)),
            Spelling::Packed { scale } => (Cow::default(), Spelling::unpacked(count()? * scale)?),
            Spelling::Text => split(time).map(|(day, seconds)| (day, seconds.unwrap_or(0.0)))?,
        };
        let day = if date.is_empty() { day } else { split(date)?.0 };
        if day.is_empty() {
            let midnights = ((self.last_clock - seconds) / DAY).round().max(0.0);
            self.last_clock = seconds + midnights * DAY;
            return self.dates.is_empty().then_some(self.last_clock);
        }
        if self.last_date != day {
            let stated = stated_order(&self.clock.label);
            let midnights = ORDERS.map(|order| match stated {
                Some(stated) => midnight_of(&day, stated),
                None => midnight_of(&day, order).filter(|_| is_usual(&day, order)),
            });
            midnights.iter().find(|midnight| midnight.is_some())?;
            self.dates.push((self.seconds.len(), midnights));
            self.last_date = day.into_owned();
        }
        Some(seconds)
    }

    /// The times, and a fault for each row whose date is none in the order that suits most.
    pub(super) fn finish(mut self, lines: &[u64], faults: &mut Faults) -> Result<Timeline> {
        let ends = self.dates.iter().skip(1).map(|(row, _)| *row).chain([self.seconds.len()]);
        let dates: Vec<_> =
            self.dates.iter().zip(ends).map(|((start, midnights), end)| (*start..end, midnights)).collect();
        let failures = [0, 1, 2].map(|order| -> usize {
            dates.iter().filter(|(_, midnights)| midnights[order].is_none()).map(|(rows, _)| rows.len()).sum()
        });
        let best: Vec<_> = (0..3).filter(|&order| Some(&failures[order]) == failures.iter().min()).collect();
        let mut is_dated = !dates.is_empty();
        for &rival in &best[1..] {
            // Only the intervals matter, so a log of a single day reads the same both ways.
            let mut shifts =
                dates.iter().filter_map(|(_, midnights)| Some(midnights[rival]? - midnights[best[0]]?));
            let first = shifts.next().unwrap_or(0.0);
            if shifts.any(|shift| shift != first) {
                refuse!(
                    "dates like {} could have the day or the month first; write them like 2024-01-31, or put \
                     their form, such as DD/MM/YYYY, in the column's name",
                    quoted(&self.last_date)
                );
            }
            is_dated &= first == 0.0;
        }
        let undated = dates.first().map(|(rows, _)| (0..rows.start, &[None; 3]));
        for (rows, midnights) in undated.into_iter().chain(dates) {
            for row in rows {
                if midnights[best[0]].is_none() && !self.seconds[row].is_nan() {
                    faults.add(lines[row], ": its date is not like the others".into());
                }
                self.seconds[row] += midnights[best[0]].unwrap_or(f64::NAN);
            }
        }
        let in_seconds = self.clock.spelling != Spelling::Count(None) || !self.clock.date.is_empty();
        Ok(Timeline { times: self.seconds, in_seconds, is_dated })
    }
}

fn stated_order(label: &str) -> Option<&'static str> {
    let label = label.to_lowercase();
    let [day, month, year] = [label.find("dd")?, label.find("mm")?, label.find("yy")?];
    Some(ORDERS[if year < day { 2 } else { usize::from(month < day) }])
}

/// Nobody writes the month first between dots, or a short year first between dots or slashes.
fn is_usual(day: &str, order: &str) -> bool {
    order == "dmy" || !(day.contains('.') || (order == "ymd" && day.contains('/')))
}

/// The start of a day in seconds from 1970. `order` matters only if the text does not show it.
fn midnight_of(text: &str, order: &str) -> Option<f64> {
    let words = text.split(|letter: char| !letter.is_ascii_alphabetic());
    let named = words
        .filter_map(|word| MONTHS.iter().position(|month| word.to_lowercase().starts_with(month)))
        .next();
    let mut parts: Vec<_> =
        text.split(|letter: char| !letter.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    if let [packed] = parts[..] {
        // Among other letters, the digits are more likely the code of a sample.
        let packed = Some(packed).filter(|&packed| packed == text.trim_end_matches(['T', '_', '-', ' ']))?;
        let year_first = packed.len() == 8 && (order == "ymd" || packed[4..6] < *"19");
        let (first, rest) = packed
            .split_at_checked(if year_first { 4 } else { 2 })
            .filter(|_| [6, 8].contains(&packed.len()))?;
        parts = vec![first, &rest[..2], &rest[2..]];
    }
    let month = named.map(|index| (index + 1).to_string());
    let [year, month, day] = match (&parts[..], month.as_deref(), order) {
        (&[year, day], Some(month), _) if year.len() == 4 => [year, month, day],
        (&[day, year], Some(month), _) => [year, month, day],
        (&[year, month, day], None, _) if year.len() == 4 || order == "ymd" => [year, month, day],
        (&[day, month, year], None, "dmy") | (&[month, day, year], None, _) => [year, month, day],
        _ => return None,
    };
    let year = match (year.len(), year.parse::<i16>().ok()?) {
        (2, short) => short + if short < 69 { 2000 } else { 1900 },
        (4, full) => full,
        _ => return None,
    };
    let day = Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?;
    Some(day.duration_since(date(1970, 1, 1)).as_secs_f64())
}

/// The text of a cell's date, and its seconds from midnight in UTC if it has a time like `14:05`, `2:05:09.25 PM`,
/// `14:05:09+01:00` or the end of `20240131T140509`.
fn split(cell: &str) -> Option<(Cow<'_, str>, Option<f64>)> {
    let Some(colon) = cell.find(':') else {
        // In a name for a file, the time follows the eight digits of the date with other marks or none.
        let digits: Vec<_> = cell.match_indices(char::is_numeric).filter(|_| cell.len() >= 14).collect();
        let Some(clock) = digits.get(8..14) else { return Some((cell.into(), None)) };
        let packed = clock.iter().map(|(_, digit)| *digit).collect::<String>().parse().ok()?;
        return Some((cell[..clock[0].0].into(), Some(Spelling::unpacked(packed)?)));
    };
    let (day, clock) =
        cell.split_at(cell[..colon].trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
    let mut day = Cow::Borrowed(day.trim_end_matches(['T', '_', ' ', ',']));
    let end =
        clock.find(|letter: char| !letter.is_ascii_digit() && !":.,".contains(letter)).unwrap_or(clock.len());
    let mut parts = clock[..end].trim_end_matches(',').split(':');
    let hour: u8 = parts.next()?.parse().ok()?;
    let minute: u8 = parts.next()?.parse().ok()?;
    let second = parts
        .next()
        .map_or(Some(0.0), |part| part.parse().or_else(|_| part.replace(',', ".").parse()).ok())?;
    let mut minutes = i32::from(hour) * 60 + i32::from(minute);
    for word in clock[end..].split_whitespace() {
        match word.trim_start_matches("UTC").trim_start_matches("GMT") {
            "AM" | "am" | "a.m." => minutes %= 720,
            "PM" | "pm" | "p.m." => minutes = minutes % 720 + 720,
            offset if offset.starts_with(['+', '-']) => {
                let digits = i32::from(offset.replace(':', "").parse::<i16>().ok()?);
                minutes -= if offset.len() <= 3 { digits * 60 } else { digits / 100 * 60 + digits % 100 };
            }
            // A zone's name moves all times alike, but for the hour of summer time.
            zone if zone.len() <= 4
                && zone.bytes().all(|byte| byte.is_ascii_uppercase())
                && !MONTHS.contains(&&*zone.to_lowercase()) => {}
            rest_of_date => day = format!("{day} {rest_of_date}").into(),
        }
    }
    let is_sound = hour <= 24 && minute < 60 && second <= 61.0 && parts.next().is_none();
    is_sound.then_some((day, Some(f64::from(minutes * 60) + second)))
}
