//! A column of ticks, dates or times of day.

use jiff::civil::{Date, date};

use super::number::{Decimal, is_missing, number};
use crate::{
    Result,
    error::{quoted, refuse},
};

const DAY: f64 = 86_400.0;
const DATE_FORMATS: [&str; 12] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
];
/// Forms that some write with the day first, and others with the month first.
const TWO_WAY_FORMATS: [[&str; 2]; 2] = [["%d/%m/%Y", "%m/%d/%Y"], ["%d-%m-%Y", "%m-%d-%Y"]];

/// Reads the cells of one column. Whether the day or the month comes first is known only at the end.
#[derive(Default)]
pub(super) struct Times {
    /// Seconds since 1970, read with the day first and with the month first; `None` once a date rules one out.
    readings: [Option<Vec<f64>>; 2],
    /// The last date, since most rows repeat it.
    last_date: (String, [Option<f64>; 2]),
    /// The last time of day that came without a date, with the midnights that have passed.
    last_clock: f64,
    has_numbers: bool,
    has_timestamps: bool,
}

impl Times {
    pub(super) fn new() -> Self {
        Self { readings: [Some(Vec::new()), Some(Vec::new())], ..Self::default() }
    }

    pub(super) fn push(&mut self, cell: &str, decimal: Option<Decimal>) -> Result<()> {
        let both = if is_missing(cell) {
            [Some(f64::NAN); 2]
        } else if !cell.contains(':')
            && let Ok(ticks) = number(cell, decimal)
        {
            self.has_numbers = true;
            [Some(ticks); 2]
        } else {
            self.has_timestamps = true;
            self.timestamp(cell).unwrap_or_default()
        };
        for (reading, time) in self.readings.iter_mut().zip(both) {
            match (reading.as_mut(), time) {
                (Some(times), Some(time)) => times.push(time),
                _ => *reading = None,
            }
        }
        if self.readings.iter().all(Option::is_none) || (self.has_numbers && self.has_timestamps) {
            refuse!(
                "{} is not a time like those above it; write ticks or 2024-01-31 14:05:00, or leave times \
                 out with --columns X,Y",
                quoted(cell)
            )
        }
        Ok(())
    }

    /// The times, and whether they are seconds from timestamps.
    pub(super) fn finish(self) -> Result<(Vec<f64>, bool)> {
        if let [Some(day_first), Some(month_first)] = &self.readings {
            // Only the intervals matter, so a log of a single day reads the same both ways.
            let mut shifts =
                day_first.iter().zip(month_first).map(|(a, b)| a - b).filter(|shift| !shift.is_nan());
            if shifts.next().is_some_and(|first| shifts.any(|shift| (shift - first).abs() > 1.0)) {
                refuse!(
                    "dates like {} could have the day or the month first; write them like 2024-01-31",
                    quoted(&self.last_date.0)
                );
            }
        }
        Ok((self.readings.into_iter().flatten().next().unwrap_or_default(), self.has_timestamps))
    }

    fn timestamp(&mut self, cell: &str) -> Option<[Option<f64>; 2]> {
        let clock_start = cell
            .find(':')
            .map_or(cell.len(), |colon| cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let (day, clock) = cell.split_at(clock_start);
        let seconds = if clock.is_empty() { 0.0 } else { seconds_of(clock)? };
        let day = day.strip_suffix(['T', '_']).unwrap_or(day).trim_end_matches([' ', ',']);
        if day.is_empty() {
            let midnights = ((self.last_clock - seconds) / DAY).round().max(0.0);
            self.last_clock = seconds + midnights * DAY;
            return Some([Some(self.last_clock); 2]);
        }
        if self.last_date.0 != day {
            self.last_date = (day.to_owned(), [0, 1].map(|order| midnight_of(day, order)));
        }
        Some(self.last_date.1.map(|midnight| Some(midnight? + seconds)))
    }
}

fn midnight_of(text: &str, order: usize) -> Option<f64> {
    let formats = DATE_FORMATS.into_iter().chain(TWO_WAY_FORMATS.map(|pair| pair[order]));
    let mut days = formats.flat_map(|format| {
        let full = Date::strptime(format, text).ok().filter(|day| day.year() >= 1000);
        let short = || Date::strptime(format.replace("%Y", "%y"), text).ok();
        full.or_else(|| format.ends_with("%Y").then(short).flatten())
    });
    Some(days.next()?.duration_since(date(1970, 1, 1)).as_secs_f64())
}

/// Seconds from midnight in UTC, of a time like `14:05`, `2:05:09.25 PM` or `14:05:09+01:00`.
fn seconds_of(text: &str) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let mut parts = text[..end].split(':');
    let (hour, minute) = (parts.next()?.parse::<u8>().ok()?, parts.next()?.parse::<u8>().ok()?);
    let second: f64 = parts.next().map_or(Some(0.0), |part| part.replace(',', ".").parse().ok())?;
    let mut minutes = i32::from(hour) * 60 + i32::from(minute);
    for word in text[end..].split_whitespace() {
        match word.to_ascii_uppercase().as_str() {
            "AM" => minutes %= 720,
            "PM" => minutes = minutes % 720 + 720,
            "Z" | "UTC" | "GMT" => {}
            offset if offset.starts_with(['+', '-']) => {
                let digits = i32::from(offset.replace(':', "").parse::<i16>().ok()?);
                minutes -= if offset.len() <= 3 { digits * 60 } else { digits / 100 * 60 + digits % 100 };
            }
            _ => return None,
        }
    }
    (hour <= 24 && minute < 60 && second <= 61.0 && parts.next().is_none())
        .then_some(f64::from(minutes * 60) + second)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(cells: [&str; 2]) -> Result<f64> {
        let mut times = Times::new();
        cells.iter().try_for_each(|cell| times.push(cell, None))?;
        times.finish().map(|(times, _)| times[1] - times[0])
    }

    #[test]
    fn spellings_of_a_time() {
        for (cells, expected) in [
            (["3", "7.5"], 4.5),
            (["2024-01-31T23:00:00Z", "2024-02-01 01:30:00.5+01:30"], 3600.5),
            (["31/01/2024 10:00", "01/02/2024 10:00"], DAY),
            (["1/31/24 11:00 PM", "2/1/24 12:00 AM"], 3600.0),
            (["01/02/2024 10:00", "01/02/2024 10:01"], 60.0),
            (["31.01.2024", "1 Feb 2024"], DAY),
            (["23:59:50", "00:00:10"], 20.0),
        ] {
            assert_eq!(interval(cells).unwrap(), expected, "{cells:?}");
        }
        assert!(interval(["01/02/2024", "02/02/2024"]).unwrap_err().0.contains("day or the month first"));
        assert!(interval(["5", "2024-01-01"]).is_err());
        assert!(interval(["noon", "5"]).is_err());
    }
}
