//! How a table is laid out, judged from its first rows.

use std::collections::BTreeSet;

use super::{
    Column,
    number::{Decimal, is_missing, is_number},
    text::{Records, cell},
};
use crate::{mentions, position_of, words};

/// The start of a table, by which it is judged.
pub(super) const HEAD_BYTES: usize = 1 << 18;
const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
const SAMPLE_ROWS: usize = 600;
/// Campbell's loggers write two rows under the header: units, and the kind of average.
const MAX_UNIT_ROWS: usize = 2;
/// Words that tell the header from titles, group names and units.
const FAMILIAR: &str =
    "x y t value time timestamp date lat latitude lon long lng longitude easting northing o1";

pub(crate) struct Layout {
    pub(super) separator: u8,
    /// Numbers from 1, if the table has no header.
    pub(crate) names: Vec<String>,
    /// Each name with what the rows of units say under it.
    pub(crate) labels: Vec<String>,
    pub(crate) has_header: bool,
    /// The line of the header, or of the last row of units under it.
    pub(super) lines_above_data: u64,
    /// The first rows of data.
    sample: Vec<Vec<String>>,
    /// Whether each column's first rows are mostly numbers.
    pub(crate) numeric: Vec<bool>,
    pub(super) decimals: Vec<Option<Decimal>>,
    /// The cells that nearly every row has, so that one with fewer has been cut short.
    least_width: usize,
    /// The numbers that the lines above the data declare to mean no data.
    pub(crate) markers: Vec<f64>,
    /// What those lines say that each column is to be multiplied by.
    pub(crate) scales: Vec<f64>,
}

/// A row that holds something.
struct Row {
    line: u64,
    /// Without any empty ones at the end, which `width` counts.
    cells: Vec<String>,
    width: usize,
    is_comment: bool,
}

impl Layout {
    /// The layout under which the header fits the rows and most cells are numbers.
    pub(super) fn detect(head: &[u8]) -> Option<Self> {
        let layouts = SEPARATORS.into_iter().rev().filter_map(|separator| Self::with(separator, head));
        let mut layout = layouts.max_by_key(|layout| {
            let numbers = layout.numeric.iter().filter(|&&numeric| numeric).count();
            let fits = 2 * layout.sample.iter().filter(|row| row.len() > layout.names.len()).count()
                <= layout.sample.len();
            (
                layout.has_header && layout.names.len() > 1 && numbers > 0 && fits,
                layout.familiar_names(),
                numbers,
            )
        })?;
        layout.read_preamble(&String::from_utf8_lossy(head));
        Some(layout)
    }

    pub(super) fn of_columns(names: Vec<String>, columns: &[Column]) -> Self {
        let row = |row| columns.iter().map(|column| column.text(row).into_owned()).collect();
        let sample: Vec<Vec<_>> = (0..columns[0].len().min(SAMPLE_ROWS)).map(row).collect();
        let cells = |column: usize| sample.iter().map(move |row| &row[column]);
        let is_numeric = |(at, column): (usize, &Column)| match column {
            Column::Numbers(numbers) => numbers.iter().any(|number| number.is_finite()),
            _ => mostly_numbers(cells(at)),
        };
        Self {
            separator: b',',
            labels: names.clone(),
            has_header: true,
            lines_above_data: 0,
            numeric: columns.iter().enumerate().map(is_numeric).collect(),
            decimals: (0..names.len()).map(|at| Decimal::shown_by(cells(at).map(String::as_str))).collect(),
            least_width: names.len(),
            markers: Vec::new(),
            scales: vec![1.0; names.len()],
            sample,
            names,
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        position_of(&self.names, name)
    }

    /// The first cells of a column that hold something.
    pub(crate) fn sample(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample
            .iter()
            .filter_map(move |row| Some(row.get(column)?.as_str()))
            .filter(|cell| !is_missing(cell))
    }

    /// Whether more than four in five of those cells pass a test.
    pub(crate) fn mostly(&self, column: usize, test: impl Fn(&str) -> bool) -> bool {
        5 * self.sample(column).filter(|cell| test(cell)).count() > 4 * self.sample(column).count()
    }

    /// The cells that a row needs for this column to be whole. A cut may fall inside the last cell that is left; and
    /// between spaces, an empty cell shifts all those after it.
    pub(super) fn cells_needed(&self, column: usize) -> usize {
        if self.separator == b' ' { self.names.len() } else { self.least_width.min(column + 2) }
    }

    pub(super) fn familiar_names(&self) -> usize {
        familiar(&self.names)
    }

    /// Whether so many rows end with a decimal mark in their last cell that one without is no accident.
    pub(super) fn ends_in_fractions(&self) -> bool {
        let rows = &self.sample[..self.sample.len().saturating_sub(1)];
        rows.len() >= 20 && rows.iter().flat_map(|row| row.last()).all(|cell| cell.contains(['.', ',']))
    }

    fn with(separator: u8, head: &[u8]) -> Option<Self> {
        let rows = first_rows(head, separator);
        let data: Vec<_> = rows.iter().filter(|row| row.cells.iter().any(|cell| is_number(cell))).collect();
        // Titles and export details lie above the data, so the later rows show its shape.
        let later = &data[data.len() / 2..];
        let width = ranked(later.iter().map(|row| row.cells.len()), later.len() * 9 / 10);
        let numeric_columns: Vec<usize> = (0..width)
            .filter(|&column| mostly_numbers(later.iter().filter_map(|row| row.cells.get(column))))
            .collect();
        let count = |row: &Row, test: fn(&str) -> bool| {
            numeric_columns
                .iter()
                .filter(|&&column| row.cells.get(column).is_some_and(|cell| test(cell)))
                .count()
        };
        let is_data =
            |row: &Row| 2 * count(row, is_number) > numeric_columns.len() && familiar(&row.cells) < 2;
        let first_data = rows.iter().position(is_data).unwrap_or(rows.len());
        let titles = |row: &Row| count(row, |cell| !is_number(cell) && !is_missing(cell));
        // A preamble may hold numbers too, so a row that is plainly a header counts even below some.
        let may_be_header = |&at: &usize| {
            (at < first_data || (familiar(&rows[at].cells) > 1 && count(&rows[at], is_number) == 0))
                && (!rows[at].is_comment
                    || (rows[at].cells.len() == width && at + MAX_UNIT_ROWS + 1 >= first_data)
                    || data.is_empty())
        };
        let header = (0..rows.len()).rev().filter(may_be_header).max_by_key(|&at| {
            let cells = &rows[at].cells;
            let spans_data = cells.len() >= numeric_columns.last().map_or(0, |last| last + 1);
            (spans_data, familiar(cells), titles(&rows[at]), cells.iter().collect::<BTreeSet<_>>().len())
        });
        let header = header.filter(|&at| rows[at].cells.len() > 1 || numeric_columns.len() < 2);
        let (names, under) = match header {
            Some(at) => (rows[at].cells.clone(), &rows[at + 1..]),
            None => (
                (1..=width).map(|number| number.to_string()).collect(),
                rows.get(first_data..).filter(|rest| !rest.is_empty())?,
            ),
        };
        let is_units = |row: &&Row| titles(row) > 0 && count(row, is_number) == 0;
        let is_timed =
            |row: &Row| row.cells.iter().any(|cell| cell.contains(':') && cell.starts_with(char::is_numeric));
        let units: Vec<_> =
            under.iter().take(MAX_UNIT_ROWS).take_while(|row| is_units(row) && !is_timed(row)).collect();
        let above = header.map_or_else(|| under[0].line - 1, |at| rows[at + units.len()].line);
        let under: Vec<_> = under[units.len()..].iter().filter(|row| !row.is_comment).collect();
        let column = |index: usize| under.iter().filter_map(move |row| row.cells.get(index));
        let overall = Decimal::shown_by(under.iter().flat_map(|row| &row.cells).map(String::as_str));
        let decimal = |index| Decimal::shown_by(column(index).map(String::as_str)).or(overall);
        let label = |(index, name): (usize, &String)| {
            units
                .iter()
                .filter_map(|row| row.cells.get(index))
                .fold(name.clone(), |label, unit| label + " " + unit)
        };
        Some(Self {
            separator,
            labels: names.iter().enumerate().map(label).collect(),
            has_header: header.is_some(),
            lines_above_data: above,
            numeric: (0..names.len()).map(|index| mostly_numbers(column(index))).collect(),
            decimals: (0..names.len()).map(decimal).collect(),
            least_width: ranked(under.iter().map(|row| row.width), (under.len() / 10).max(1))
                .min(names.len()),
            sample: under.iter().map(|row| row.cells.clone()).collect(),
            markers: Vec::new(),
            scales: vec![1.0; names.len()],
            names,
        })
    }

    /// Takes up lines like `missing value: -1`, Sea-Bird's `# name 3 = t090C: Temperature [deg C]`, and scale factors.
    fn read_preamble(&mut self, head: &str) {
        let preamble: Vec<_> = head.lines().take(self.lines_above_data as usize).collect();
        let numbers = |line: &str| line.split([',', ' ', '\t']).flat_map(str::parse).collect::<Vec<f64>>();
        // ICARTT and NASA Ames files of format 1001 scale each column but the first, on their eleventh line.
        if let Some(scales) = preamble.get(10).map(|line| numbers(line))
            && numbers(preamble[0]).get(1) == Some(&1001.0)
            && scales.len() + 1 == self.scales.len()
        {
            self.scales[1..].copy_from_slice(&scales);
        }
        let mut named = 0;
        for line in preamble {
            let last = line.split([' ', '\t', ',', ';', ':', '=', '"']).rfind(|word| !word.is_empty());
            // A small number after those words is more likely a count.
            let marker =
                last.and_then(|word| word.parse().ok()).filter(|value| !(0.0..999.0).contains(value));
            self.markers.extend(marker.filter(|_| mentions(line, "missing nodata fill bad invalid")));
            if let Some(label) =
                line.strip_prefix(&format!("# name {named} = ")).filter(|_| named < self.names.len())
            {
                self.names[named] = label.split(':').next().unwrap_or(label).to_owned();
                self.labels[named] = label.trim().to_owned();
                self.has_header = true;
                named += 1;
            }
        }
    }
}

/// The value that has `rank` others under it, or the greatest.
fn ranked(values: impl Iterator<Item = usize>, rank: usize) -> usize {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(rank).or(values.last()).copied().unwrap_or(0)
}

/// A header may be written as a comment, so the mark is dropped.
fn first_rows(head: &[u8], separator: u8) -> Vec<Row> {
    let mut records = Records::new(head, separator);
    let mut rows = Vec::new();
    while rows.len() < SAMPLE_ROWS && records.advance().unwrap_or(false) {
        let record = &records.latest;
        let mut cells: Vec<_> = (0..record.len()).map(|column| cell(record, column).to_owned()).collect();
        let is_comment =
            cells[0].starts_with(['#', '*']) && !is_missing(&cells[0]) && !is_number(&cells[0][1..]);
        if is_comment {
            cells[0] = cells[0].trim_start_matches(['#', '*', ' ']).to_owned();
            if cells[0].is_empty() && separator == b' ' {
                cells.remove(0);
            }
            if cells.iter().any(|cell| is_number(cell)) {
                continue;
            }
        }
        while cells.last().is_some_and(String::is_empty) {
            cells.pop();
        }
        if !cells.is_empty() {
            rows.push(Row { line: records.line(), cells, width: records.width(), is_comment });
        }
    }
    rows
}

fn familiar(names: &[String]) -> usize {
    names.iter().filter(|name| !name.starts_with(char::is_numeric) && is_familiar(name)).count()
}

fn is_familiar(name: &str) -> bool {
    words(name).len() <= 4 && mentions(name, FAMILIAR)
}

fn mostly_numbers<'a>(cells: impl Iterator<Item = &'a String>) -> bool {
    let (numbers, others): (Vec<_>, Vec<_>) =
        cells.filter(|cell| !is_missing(cell)).partition(|cell| is_number(cell));
    !numbers.is_empty() && numbers.len() >= others.len()
}
