//! Which columns of a table hold the time. Text shows what it is; a number has to be named as a time.

use crate::{Clock, Layout, Spelling, mentions, seconds_in, words};

pub(super) const VALUES: [&str; 2] = ["value", "reading"];
/// Names that are the time whatever their cells look like.
const NAMES: [&str; 8] = ["t", "tick", "timestamp", "datetime", "date time", "time", "time utc", "time s"];
pub(super) const WORDS: &str =
    "time timestamp datetime stamp utc gmt epoch unix unixtime elapsed millis seconds";

/// Whether a column's cells have a date, and whether they have a time of day.
fn holds(table: &Layout, column: usize, parts: [bool; 2]) -> bool {
    // Digits alone may be anything, unless the header calls them a date or they are a whole timestamp.
    let may_be =
        !table.numeric[column] || mentions(&table.labels[column], if parts[1] { WORDS } else { "date" });
    may_be && table.mostly(column, |cell| Spelling::parts_of(cell) == Some(parts))
}

fn numbers(table: &Layout, column: usize) -> Vec<f64> {
    table.sample(column).filter_map(|cell| cell.replace(',', ".").parse().ok()).collect()
}

/// The time among these columns.
pub(super) fn find(table: &Layout, columns: impl Iterator<Item = usize>) -> Option<Clock> {
    let columns: Vec<_> = columns.filter(|&column| table.sample(column).next().is_some()).collect();
    let called = |any: &[&str]| {
        let is = |name: &str, column: usize| words(&table.names[column]).join(" ") == name;
        any.iter().find_map(|name| columns.iter().copied().find(|&column| is(name, column)))
    };
    let holding = |parts| {
        let found = columns.iter().copied().filter(|&column| holds(table, column, parts));
        found.min_by_key(|&column| !mentions(&table.labels[column], &format!("date {WORDS}")))
    };
    let apart = |names: &[&[&str]]| names.iter().map_while(|any| called(any)).collect::<Vec<_>>();
    let calendar =
        apart(&[&["year", "yr", "yyyy", "yy"], &["month", "mon", "mo", "mm"], &["day", "dd", "dy"]]);
    let date = called(&["date"]).or_else(|| holding([true, false]));
    let date =
        date.map(|date| vec![date]).or(Some(calendar).filter(|parts| parts.len() == 3)).unwrap_or_default();
    let dial = apart(&[&["hour", "hr", "hh"], &["minute", "min", "mn", "mi"], &["second", "sec", "ss"]]);

    // A capital T is a temperature, unless the table names its value or has capitals throughout.
    let t_is_time = VALUES.iter().any(|name| table.find(name).is_some()) || table.names.contains(&"X".into());
    let is_time = |&column: &usize| table.names[column] != "T" || t_is_time || !table.numeric[column];
    let rises = |&column: &usize| {
        let times = numbers(table, column);
        let is_unit = |word: &String| ["t", "julian"].contains(&word.as_str()) || seconds_in(word).is_some();
        let name = words(&table.names[column]);
        let is_named = mentions(&table.labels[column], WORDS)
            || (name.iter().all(is_unit)
                && mentions(&table.labels[column], "t julian jday doy sec secs")
                && name != ["t"]);
        let falls = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
        is_named && times.first() != times.last() && falls <= times.len() / 50
    };
    let time = NAMES.iter().filter_map(|name| called(&[name])).find(is_time);
    let time = time.or_else(|| holding([false, true]).filter(|_| !date.is_empty()));
    let time =
        time.or_else(|| holding([true, true])).or_else(|| holding([false, true])).map(|time| vec![time]);
    let time = time.or((dial.len() > 1 || (dial.len() == 1 && !date.is_empty())).then_some(dial));
    let time = time.or_else(|| columns.iter().copied().find(rises).map(|time| vec![time]));
    match time {
        Some(time) if time != date => Some(of(table, date, time)),
        _ => (!date.is_empty()).then(|| of(table, Vec::new(), date)),
    }
}

/// How the cells of these columns are to be read.
pub(super) fn of(table: &Layout, mut date: Vec<usize>, time: Vec<usize>) -> Clock {
    let label =
        date.iter().chain(&time).map(|&column| table.labels[column].as_str()).collect::<Vec<_>>().join(" ");
    let own = &table.labels[time[0]];
    let counts = numbers(table, time[0]);
    let highest = counts.iter().copied().fold(0.0, f64::max);
    let lowest = counts.iter().copied().fold(highest, f64::min);
    let unit = words(own).iter().rev().find_map(|word| seconds_in(word));
    // A spreadsheet counts days from 1900. As seconds, they would be steps of a few thousandths.
    let is_serial = lowest > 3e4
        && highest < 6e4
        && (mentions(own, "date datetime") || highest - lowest < counts.len() as f64 / 200.0);
    let unit = unit.or(seconds_in("days").filter(|_| is_serial && highest > lowest));
    let is_tick = unit.is_none() && mentions(own, "t tick");
    let is_long = |cell: &str| cell.split(['.', ',']).next().is_some_and(|whole| whole.len() > 4);
    let form = own.to_lowercase();
    let scale = if table.sample(time[0]).any(is_long) || form.contains("mmss") { 1.0 } else { 100.0 };
    // Ticks and seconds would soon count past 59.
    let fits =
        |count: &f64| Spelling::unpacked(count * scale).is_some() && (scale == 1.0 || count.fract() == 0.0);
    let is_clock_like = table.sample(time[0]).take(1).all(is_long) && highest - lowest > 100.0;
    let is_packed =
        unit.is_none() && !is_tick && (form.contains("hhmm") || !date.is_empty() || is_clock_like);
    let has_date = |column| [true, false].into_iter().any(|clock| holds(table, column, [true, clock]));
    let is_text = time.len() > 1 || !table.numeric[time[0]] || has_date(time[0]);
    let number =
        if is_packed && counts.iter().all(fits) { Spelling::Packed { scale } } else { Spelling::Count(unit) };
    let spelling = if is_text { Spelling::Text } else { number };
    // A time that counts on past a day has no need of the date, and a number does without one that cannot be read.
    let counts_on =
        is_tick || highest * unit.unwrap_or(1.0) > 86_400.0 || matches!(date[..], [only] if !has_date(only));
    if (matches!(spelling, Spelling::Count(_)) && counts_on) || holds(table, time[0], [true, true]) {
        date.clear();
    }
    Clock { date, time, spelling, label }
}
