//! How a table is laid out, judged from its first rows.

use std::{collections::BTreeSet, io::Read};

use super::{
    number::{Decimal, is_missing, is_number},
    text::Lines,
};

const SEPARATORS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];
const SAMPLE_ROWS: usize = 400;
/// Words that tell the header from titles, group names and units.
const FAMILIAR: [&str; 13] =
    ["x", "y", "t", "value", "time", "date", "lat", "latitude", "lon", "long", "longitude", "easting", "o1"];

pub(super) struct Layout {
    pub(super) separator: u8,
    /// Numbers from 1, if the table has no header.
    pub(super) names: Vec<String>,
    pub(super) has_header: bool,
    /// The line of the header, or of the last row of units under it.
    pub(super) lines_above_data: u64,
    /// The first rows of data.
    pub(super) sample: Vec<Vec<String>>,
    pub(super) numeric: Vec<bool>,
    pub(super) decimals: Vec<Option<Decimal>>,
}

pub(super) fn records<R: Read>(text: R, separator: u8) -> csv::Reader<Lines<R>> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder.from_reader(Lines::new(text, separator == b' '))
}

/// A cell without its padding, or the quotes that padding hid from the parser.
pub(super) fn bare(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

/// The lower-case words of a name such as `GPS_ABS_LAT` or `decimalLatitude`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

impl Layout {
    /// The layout under which the header fits the rows and most cells are numbers.
    pub(super) fn detect(head: &[u8]) -> Option<Self> {
        let layouts = SEPARATORS.into_iter().rev().filter_map(|separator| Self::with(separator, head));
        layouts.max_by_key(|layout| {
            let numbers = layout.numeric.iter().filter(|&&numeric| numeric).count();
            let fits = layout.sample.last().is_none_or(|row| row.len() <= layout.names.len());
            let named = layout.names.iter().filter(|name| is_familiar(name)).count();
            (layout.has_header && layout.names.len() > 1 && numbers > 0 && fits, named, numbers)
        })
    }

    fn with(separator: u8, head: &[u8]) -> Option<Self> {
        let rows = first_rows(head, separator);
        let data: Vec<_> = rows.iter().filter(|(_, row)| row.iter().any(|cell| is_number(cell))).collect();
        // Titles and export details lie above the data, so the later rows show its shape.
        let later = &data[data.len() / 2..];
        let width = later.iter().map(|(_, row)| row.len()).max().unwrap_or(0);
        let numeric_columns: Vec<usize> = (0..width)
            .filter(|&column| mostly_numbers(later.iter().filter_map(|(_, row)| row.get(column))))
            .collect();
        let count = |row: &[String], test: fn(&str) -> bool| {
            numeric_columns.iter().filter(|&&column| row.get(column).is_some_and(|cell| test(cell))).count()
        };
        let is_data = |row: &[String]| {
            2 * count(row, is_number) > numeric_columns.len()
                && row.iter().filter(|cell| is_familiar(cell)).count() < 2
        };
        let first_data = rows.iter().position(|(_, row)| is_data(row)).unwrap_or(rows.len());
        let titles = |row: &[String]| count(row, |cell| !is_number(cell) && !is_missing(cell));
        let header = rows[..first_data].iter().rev().max_by_key(|(_, row)| {
            let familiar = row.iter().filter(|cell| is_familiar(cell)).count();
            let spans_data = row.len() >= numeric_columns.last().map_or(0, |last| last + 1);
            (spans_data, familiar, titles(row), row.iter().collect::<BTreeSet<_>>().len())
        });
        let header = header.filter(|(_, row)| row.len() > 1 || numeric_columns.len() < 2);
        let (header_line, mut names) = match header {
            Some(header) => header.clone(),
            None => (rows.get(first_data)?.0 - 1, (1..=width).map(|number| number.to_string()).collect()),
        };
        while names.last().is_some_and(String::is_empty) {
            names.pop();
        }
        let units = rows[..first_data].iter().rfind(|(_, row)| titles(row) > 0 && count(row, is_number) == 0);
        let lines_above_data = units.map_or(0, |(line, _)| *line).max(header_line);
        let sample: Vec<_> =
            rows.iter().filter(|(line, _)| *line > lines_above_data).map(|(_, row)| row.clone()).collect();
        let column = |index: usize| sample.iter().filter_map(move |row| row.get(index));
        let overall = Decimal::shown_by(sample.iter().flatten().map(String::as_str));
        let decimal = |index| Decimal::shown_by(column(index).map(String::as_str)).or(overall);
        Some(Self {
            separator,
            has_header: header.is_some(),
            lines_above_data,
            numeric: (0..names.len()).map(|index| mostly_numbers(column(index))).collect(),
            decimals: (0..names.len()).map(decimal).collect(),
            names,
            sample,
        })
    }
}

/// The rows that hold something, each with its line. A header may be written as a comment, so the mark is dropped.
fn first_rows(head: &[u8], separator: u8) -> Vec<(u64, Vec<String>)> {
    let (mut reader, mut record) = (records(head, separator), csv::ByteRecord::new());
    let mut rows = Vec::new();
    while rows.len() < SAMPLE_ROWS && reader.read_byte_record(&mut record).unwrap_or(false) {
        let mut row: Vec<_> =
            record.iter().map(|cell| bare(&String::from_utf8_lossy(cell)).to_owned()).collect();
        if row[0].starts_with('#') && !is_missing(&row[0]) && !is_number(&row[0][1..]) {
            row[0] = row[0].trim_start_matches(['#', ' ']).to_owned();
            if row[0].is_empty() && separator == b' ' {
                row.remove(0);
            }
            if row.iter().any(|cell| is_number(cell)) {
                continue;
            }
        }
        while row.last().is_some_and(String::is_empty) {
            row.pop();
        }
        if !row.is_empty() {
            rows.push((reader.position().line() - 1, row));
        }
    }
    rows
}

fn is_familiar(name: &str) -> bool {
    let words = words(name);
    words.len() <= 4 && words.iter().any(|word| FAMILIAR.contains(&word.as_str()))
}

fn mostly_numbers<'a>(cells: impl Iterator<Item = &'a String>) -> bool {
    let (numbers, others): (Vec<_>, Vec<_>) =
        cells.filter(|cell| !is_missing(cell)).partition(|cell| is_number(cell));
    !numbers.is_empty() && numbers.len() >= others.len()
}
