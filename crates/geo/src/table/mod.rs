//! Tables as loggers, spreadsheets and people write them, read as a stream.

mod layout;
mod number;
#[cfg(test)]
mod tests;
mod text;
mod time;

use std::{
    borrow::Cow,
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use self::{
    layout::words,
    number::{Decimal, number},
};
use self::{
    layout::{Layout, bare, records},
    number::coordinate,
    time::Times,
};
use crate::{
    Error, Result,
    error::{listed, refuse},
};

const MAX_ROWS: usize = 50_000_000;
const HEAD_BYTES: u64 = 1 << 18;
/// First cells that mark a row which sums up the rows above it.
const FOOTERS: [&str; 5] = ["total", "totals", "sum", "average", "grand total"];

/// A table whose header has been read.
pub struct Table<'a> {
    layout: Layout,
    text: Box<dyn Read + 'a>,
}

/// What to read from each row.
#[derive(Clone, Copy)]
pub(crate) enum Column {
    Number(usize),
    Coordinate(usize),
    /// A time, which some logs split between a column of dates and this one.
    Time {
        column: usize,
        date: Option<usize>,
    },
}

#[derive(Debug, Default)]
pub struct Rows {
    /// In the order asked for. NaN marks a cell without a value.
    pub columns: Vec<Vec<f64>>,
    /// Each row's line in the file.
    pub lines: Vec<u64>,
    /// Whether the times were timestamps, which are given as seconds.
    pub(crate) timestamps: bool,
}

/// The text of a file, with its byte-order mark obeyed and dropped.
pub(crate) fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl<'a> Table<'a> {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(File::open(path)?)
    }

    pub fn new(bytes: impl Read + 'a) -> Result<Self> {
        let (mut text, mut head) = (decoded(bytes).chain(&b"\n"[..]), Vec::new());
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        if head.starts_with(b"PK\x03\x04") {
            refuse!("this is a workbook or a zip archive; save the sheet as CSV, or unpack the archive");
        }
        let whole_lines = head.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |end| end + 1);
        if whole_lines == 0 || head[..whole_lines.min(64)].contains(&0) {
            refuse!("this is not a table in text; the formats are CSV, ESRI ASCII, GeoTIFF and NetCDF");
        }
        let Some(layout) = Layout::detect(&head[..whole_lines]) else { refuse!("the file is empty") };
        Ok(Self { layout, text: Box::new(Cursor::new(head).chain(text)) })
    }

    /// The names in the header, or numbers from 1 if there is none.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The column of this name, in any letter case if none has it exactly.
    pub fn find(&self, name: &str) -> Option<usize> {
        crate::choice::position_of(self.names(), name)
    }

    pub(crate) fn has_header(&self) -> bool {
        self.layout.has_header
    }

    /// Whether the column's first rows are mostly numbers.
    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        self.layout.numeric[column]
    }

    /// The column's first cells.
    pub(crate) fn sample(&self, column: usize) -> impl Iterator<Item = &str> {
        self.layout.sample.iter().filter_map(move |row| row.get(column)).map(String::as_str)
    }

    /// Reads these columns to the end of the table.
    pub fn numbers(self, columns: &[usize]) -> Result<Rows> {
        self.read(&columns.iter().map(|&column| Column::Number(column)).collect::<Vec<_>>())
    }

    pub(crate) fn read(self, wanted: &[Column]) -> Result<Rows> {
        let Self { layout, text } = self;
        let (mut reader, mut record) = (records(text, layout.separator), csv::ByteRecord::new());
        let mut rows = Rows { columns: vec![Vec::new(); wanted.len()], ..Rows::default() };
        let mut times = Times::new();
        // The widths of the last two rows, which show a log that was cut in the middle of a row.
        let (mut widths, mut widest) = ([0, 0], 0);
        while reader.read_byte_record(&mut record).map_err(|error| Error(error.to_string()))? {
            let line = reader.position().line() - 1;
            if line <= layout.lines_above_data || !holds_data(&layout, &record, line)? {
                continue;
            }
            if rows.lines.len() == MAX_ROWS {
                refuse!("the table has more than {MAX_ROWS} rows, which is the limit");
            }
            let width =
                record.len() - usize::from(layout.separator == b' ' && record[record.len() - 1].is_empty());
            (widths, widest) = ([widths[1], width], widest.max(width));
            // Between spaces an empty cell leaves no trace, so the cells of a short row may be in any column.
            let aligned = layout.separator != b' ' || width >= layout.names.len();
            let cell = |column| if aligned { cell(&record, column) } else { Cow::Borrowed("") };
            for (values, &column) in rows.columns.iter_mut().zip(wanted) {
                let (Column::Number(index) | Column::Coordinate(index) | Column::Time { column: index, .. }) =
                    column;
                let (text, decimal) = (cell(index), layout.decimals[index]);
                match column {
                    Column::Number(_) => number(bare(&text), decimal).map(|value| values.push(value)),
                    Column::Coordinate(_) => coordinate(bare(&text), decimal).map(|value| values.push(value)),
                    Column::Time { date: Some(date), .. } if !number::is_missing(bare(&text)) => {
                        times.push(&format!("{} {}", bare(&cell(date)), bare(&text)), decimal)
                    }
                    Column::Time { .. } => times.push(bare(&text), decimal),
                }
                .map_err(|error| {
                    error.at(format!("line {line}, column {}", listed([&layout.names[index]])))
                })?;
            }
            rows.lines.push(line);
        }
        if layout.separator == b' ' && (1..layout.names.len()).contains(&widest) {
            refuse!(
                "the header has {} names, but no row has more than {widest} cells; put a name with spaces in quotes",
                layout.names.len()
            );
        }
        if let Some(index) = wanted.iter().position(|column| matches!(column, Column::Time { .. })) {
            (rows.columns[index], rows.timestamps) = times.finish()?;
        }
        if widths[1] < widths[0].min(layout.names.len()) {
            rows.columns.iter_mut().filter_map(|values| values.last_mut()).for_each(|last| *last = f64::NAN);
        }
        Ok(rows)
    }
}

fn cell(record: &csv::ByteRecord, column: usize) -> Cow<'_, str> {
    let bytes = record.get(column).unwrap_or_default();
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Whether a row under the header is data, and not blank, a comment, a total or the header again.
fn holds_data(layout: &Layout, record: &csv::ByteRecord, line: u64) -> Result<bool> {
    if record.as_slice().ends_with(b"\n") {
        let start = record.position().map_or(line, csv::Position::line);
        refuse!("line {start}: a quotation mark is opened and never closed");
    }
    let first = cell(record, 0);
    let first = bare(&first);
    let is_blank = |cell: &[u8]| cell.trim_ascii().iter().all(|&byte| byte == b'-');
    let is_comment = first.starts_with("```")
        || first
            .strip_prefix('#')
            .is_some_and(|rest| !number::is_missing(first) && rest.parse::<u64>().is_err());
    let is_header = layout.has_header
        && layout.names.iter().enumerate().all(|(index, name)| bare(&cell(record, index)) == name);
    if is_comment
        || is_header
        || record.iter().all(is_blank)
        || FOOTERS.iter().any(|word| first.trim_end_matches(':').eq_ignore_ascii_case(word))
    {
        return Ok(false);
    }
    if !record.iter().skip(layout.names.len()).all(is_blank) {
        refuse!(
            "line {line} has {} cells, but the header names {} columns ({}); a cell that holds the \
             separator needs quotes",
            record.len(),
            layout.names.len(),
            listed(&layout.names)
        );
    }
    Ok(true)
}
