//! The chosen columns of every row. A bad row is blanked, and listed among the faults.

use std::io::Read;

use csv::StringRecord;

use super::{
    Column,
    number::{angle, limit_in},
    text::{Records, cell},
    time::Times,
};
use crate::{
    Clock, Decimal, Error, Faults, Layout, Result, Sensors, Spelling, Timeline, is_missing, listed, number,
    quoted, refuse,
};

const MAX_ROWS: usize = 50_000_000;
/// Words for a reading under a limit of detection that the cell does not give.
const UNDETECTED: [&str; 7] = ["bdl", "lod", "loq", "dl", "mdl", "rl", "bld"];
/// First cells that mark a row which sums up the rows above it.
const FOOTERS: [&str; 5] = ["total", "totals", "sum", "average", "grand total"];
const CUT: &str = " was cut short";
const NO_TIME: &str = "is not a time like the others (--columns X,Y leaves times out)";

/// What a column's cells may hold besides a plain number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Number,
    /// A limit like `<0.5`. One that is not given is read as minus infinity.
    Reading,
    /// An angle with its marks.
    Coordinate,
    /// North or east, read as 1; or south or west, read as -1.
    Hemisphere,
    /// Anything, since the row is good without it.
    Optional,
    /// Any text, read as its index in the rows' `names`.
    Name,
}

impl Kind {
    fn read(self, cell: &str, decimal: Option<Decimal>) -> Option<f64> {
        let limit = limit_in(cell).unwrap_or(cell);
        match self {
            Self::Number | Self::Name => None,
            Self::Reading if UNDETECTED.contains(&&*limit.to_lowercase()) => Some(f64::NEG_INFINITY),
            Self::Reading => number(limit, decimal).ok()?,
            Self::Coordinate => angle(cell),
            Self::Hemisphere => {
                Some([1.0, -1.0]["NESW".find(cell.chars().next()?.to_ascii_uppercase())? / 2])
            }
            Self::Optional => Some(f64::NAN),
        }
    }
}

#[derive(Debug, Default)]
pub struct Rows {
    /// In the order asked for. NaN marks a cell without a value, and each cell of a bad row.
    pub columns: Vec<Vec<f64>>,
    /// Each row's line in the file.
    pub lines: Vec<u64>,
    pub(crate) names: Vec<String>,
    pub(crate) timeline: Option<Timeline>,
    pub(crate) faults: Faults,
    /// How many readings were beyond a limit of detection.
    pub(crate) limited: usize,
    /// The first fault that is not a row cut short.
    first_misfit: Option<String>,
}

impl Rows {
    pub(super) fn read(
        layout: &Layout,
        text: impl Read,
        wanted: &[(usize, Kind)],
        clock: Option<&Clock>,
    ) -> Result<Self> {
        let mut records = Records::new(text, layout.separator);
        let mut rows = Self { columns: vec![Vec::new(); wanted.len()], ..Self::default() };
        let mut times = clock.map(|clock| (Times::new(clock), clock.time[0]));
        let used = wanted.iter().map(|(column, _)| column).chain(clock.iter().flat_map(|clock| &clock.time));
        let needed = layout.cells_needed(used.max().copied().unwrap_or(0));
        let mut widest = 0;
        let mut lacks_fraction = false;
        while records.advance()? {
            let record = &records.latest;
            let line = records.line();
            if line <= layout.lines_above_data || !holds_data(layout, record, line)? {
                continue;
            }
            if rows.lines.len() == MAX_ROWS {
                refuse!("the table has more than {MAX_ROWS} rows, which is the limit");
            }
            rows.lines.push(line);
            let width = records.width();
            widest = widest.max(width);
            let mut fault =
                if width < needed { Some(CUT.into()) } else { rows.push(layout, record, wanted)? };
            if let Some((times, column)) = &mut times
                && !times
                    .push(|at| if fault.is_none() { cell(record, at) } else { "" }, layout.decimals[*column])
            {
                fault = Some(about(layout, *column, cell(record, *column), NO_TIME));
            }
            let last = &record[width - 1];
            lacks_fraction =
                fault.is_none() && !last.contains(['.', ',']) && !is_missing(cell(record, width - 1));
            if fault.is_some() && is_another_header(layout, record, wanted) {
                refuse!("line {line} is a header with its columns in another order; split the file there");
            }
            fault.into_iter().for_each(|reason| rows.blank_last(reason));
        }
        // A file may end in the middle of its last number.
        let is_unended = rows.lines.last() == Some(&records.line());
        if is_unended && lacks_fraction && needed == layout.names.len() && layout.ends_in_fractions() {
            rows.blank_last(CUT.into());
        }
        let names = layout.names.len();
        if layout.separator == b' ' && (1..names).contains(&widest) {
            refuse!(
                "the header has {names} names, but no row has more than {widest} cells; put a name with spaces in quotes"
            );
        }
        rows.timeline = times.map(|(times, _)| times.finish(&rows.lines, &mut rows.faults)).transpose()?;
        rows.settle_limits();
        Ok(rows)
    }

    /// The same for columns in memory, whose rows count as lines from 1.
    pub(super) fn of_columns(
        layout: &Layout,
        columns: &[Column],
        wanted: &[(usize, Kind)],
        clock: Option<&Clock>,
    ) -> Result<Self> {
        let timeline = clock.and_then(|clock| ready_timeline(columns, clock));
        let mut times = clock.filter(|_| timeline.is_none()).map(|clock| (Times::new(clock), clock));
        let mut rows = Self { columns: vec![Vec::new(); wanted.len()], timeline, ..Self::default() };
        for row in 0..columns[0].len() {
            rows.lines.push(row as u64 + 1);
            let mut fault = None;
            for (slot, &(column, kind)) in wanted.iter().enumerate() {
                match &columns[column] {
                    _ if fault.is_some() => break,
                    Column::Numbers(cells) if kind != Kind::Name => {
                        rows.columns[slot].push(if cells[row].is_finite() { cells[row] } else { f64::NAN });
                    }
                    other => fault = rows.push_cell(layout, slot, (column, kind), &other.text(row))?,
                }
            }
            if let Some((times, Clock { date, time, .. })) = &mut times {
                let cells: Vec<_> = date.iter().chain(time).map(|&at| (at, columns[at].text(row))).collect();
                let cell = |at| cells.iter().find(|(column, _)| *column == at).map_or("", |(_, text)| text);
                if !times.push(cell, layout.decimals[time[0]]) {
                    fault = Some(about(layout, time[0], cell(time[0]), NO_TIME));
                }
            }
            fault.into_iter().for_each(|reason| rows.blank_last(reason));
        }
        if let Some((times, _)) = times {
            rows.timeline = Some(times.finish(&rows.lines, &mut rows.faults)?);
        }
        rows.settle_limits();
        Ok(rows)
    }

    fn settle_limits(&mut self) {
        for values in self.columns.iter_mut().filter(|_| self.limited > 0) {
            // A limit is no higher than the least that was detected.
            let least = values.iter().copied().filter(|&value| value > 0.0).fold(f64::NAN, f64::min);
            values.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = least);
        }
    }

    /// Adds a row's cells, as far as the first fault. Its reason follows the words "line 7".
    fn push(
        &mut self,
        layout: &Layout,
        record: &StringRecord,
        wanted: &[(usize, Kind)],
    ) -> Result<Option<String>> {
        let [cells, names] = [record.len(), layout.names.len()];
        if !record.iter().skip(names).all(is_blank) {
            let causes = "two rows have run together, or a cell that holds the separator needs quotes";
            return Ok(Some(format!(" has {cells} cells, but the header names {names} columns ({causes})")));
        }
        for (slot, &wanted) in wanted.iter().enumerate() {
            if let Some(fault) = self.push_cell(layout, slot, wanted, cell(record, wanted.0))? {
                return Ok(Some(fault));
            }
        }
        Ok(None)
    }

    /// Adds a cell to the wanted column at `slot`, or gives its fault.
    fn push_cell(
        &mut self,
        layout: &Layout,
        slot: usize,
        (column, kind): (usize, Kind),
        text: &str,
    ) -> Result<Option<String>> {
        if kind == Kind::Name {
            self.columns[slot].push(Sensors::index_of(&mut self.names, text) as f64);
            return Ok(None);
        }
        let line = self.lines[self.lines.len() - 1];
        let placed =
            |error: Error| error.at(format!("line {line}, column {}", listed([&layout.names[column]])));
        let plain = number(text, layout.decimals[column]).map_err(placed)?;
        let Some(value) = plain.or_else(|| kind.read(text, layout.decimals[column])) else {
            self.faults.harmless += usize::from(kind == Kind::Coordinate && !text.contains(char::is_numeric));
            return Ok(Some(about(layout, column, text, "is not a number")));
        };
        self.limited += usize::from(plain.is_none() && kind == Kind::Reading);
        self.columns[slot].push(value);
        Ok(None)
    }

    fn blank_last(&mut self, reason: String) {
        let row = self.lines.len() - 1;
        for values in &mut self.columns {
            values.truncate(row);
            values.push(f64::NAN);
        }
        if reason != CUT {
            self.first_misfit.get_or_insert_with(|| format!("line {}{reason}", self.lines[row]));
        }
        self.faults.add(self.lines[row], reason);
    }

    /// Refuses a bad row, unless it is only cut short.
    pub(crate) fn strictly(mut self) -> Result<Self> {
        self.first_misfit.take().map_or(Ok(self), |fault| Err(Error(fault)))
    }
}

fn about(layout: &Layout, column: usize, text: &str, fault: &str) -> String {
    format!(", column {}: {} {fault}", listed([&layout.names[column]]), quoted(text))
}

/// The times of a clock that is one column of timestamps or counts, and so needs no reading.
fn ready_timeline(columns: &[Column], clock: &Clock) -> Option<Timeline> {
    let ([], [time]) = (&clock.date[..], &clock.time[..]) else { return None };
    let (counts, unit, is_dated) = match (&columns[*time], clock.spelling) {
        (Column::Times(seconds), _) => (seconds, Some(1.0), true),
        (Column::Numbers(counts), Spelling::Count(unit)) => (counts, unit, false),
        _ => return None,
    };
    let time = |count: &f64| if count.is_finite() { count * unit.unwrap_or(1.0) } else { f64::NAN };
    Some(Timeline { times: counts.iter().map(time).collect(), in_seconds: unit.is_some(), is_dated })
}

/// Whether a row has the name of a wanted column in another place, so that the rows under it would be misread.
fn is_another_header(layout: &Layout, record: &StringRecord, wanted: &[(usize, Kind)]) -> bool {
    let found_at = |column: usize| {
        (0..record.len()).find(|&at| cell(record, at).eq_ignore_ascii_case(&layout.names[column]))
    };
    layout.has_header
        && wanted.iter().filter_map(|&(column, _)| found_at(column)).count() > 1
        && wanted.iter().any(|&(column, _)| found_at(column) != Some(column))
}

fn is_blank(cell: &str) -> bool {
    cell.trim_ascii().bytes().all(|byte| byte == b'-')
}

/// Whether a row under the header is data, and not blank, a comment, a total or the header again.
fn holds_data(layout: &Layout, record: &StringRecord, line: u64) -> Result<bool> {
    // In the last line, that is only a row cut short.
    if record.as_slice().ends_with('\n') && record.as_slice().trim_ascii_end().contains('\n') {
        let start = record.position().map_or(line, csv::Position::line);
        refuse!("line {start}: a quotation mark is opened and never closed");
    }
    let first = cell(record, 0);
    let is_comment = first.starts_with("```")
        || first.strip_prefix('#').is_some_and(|rest| !is_missing(first) && rest.parse::<u64>().is_err());
    let is_header = layout.has_header
        && layout.names.iter().enumerate().all(|(index, name)| cell(record, index) == *name);
    let is_footer = FOOTERS.iter().any(|word| first.trim_end_matches(':').eq_ignore_ascii_case(word));
    Ok(!(is_comment || is_header || is_footer || record.iter().all(is_blank)))
}
