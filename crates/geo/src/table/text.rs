//! The records of a text, whatever its line ends.

use std::io::{self, Read};

use csv::StringRecord;

use crate::{Error, Result};

/// The longest line of a table.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Reads one record at a time.
pub(super) struct Records<R> {
    reader: csv::Reader<Lines<R>>,
    pub(super) latest: StringRecord,
}

impl<R: Read> Records<R> {
    pub(super) fn new(inner: R, separator: u8) -> Self {
        let lines = Lines { inner, squeeze: separator == b' ', previous: b'\n', line_bytes: 0 };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(lines), latest: StringRecord::new() }
    }

    /// Whether there was another record.
    pub(super) fn advance(&mut self) -> Result<bool> {
        self.reader.read_record(&mut self.latest).map_err(|error| Error(error.to_string()))
    }

    /// The last line that has been read.
    pub(super) fn line(&self) -> u64 {
        self.reader.position().line() - 1
    }

    /// The cells in the latest record. A space at the end of a line starts none.
    pub(super) fn width(&self) -> usize {
        let ends_in_space = self.reader.get_ref().squeeze && self.latest.iter().next_back() == Some("");
        self.latest.len() - usize::from(ends_in_space)
    }
}

/// A cell without its padding, or the quotes that padding hid from the parser.
pub(super) fn cell(record: &StringRecord, column: usize) -> &str {
    record.get(column).unwrap_or_default().trim().trim_matches('"')
}

/// Turns `\r\n` and `\r` into `\n`, so that line numbers are right for all of them. Drops the NUL bytes that a logger
/// leaves when it loses power.
struct Lines<R> {
    inner: R,
    /// Also turns each run of spaces and tabs into one space.
    squeeze: bool,
    previous: u8,
    line_bytes: usize,
}

impl<R: Read> Read for Lines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.inner.read(buffer)?;
            let mut kept = 0;
            for index in 0..count {
                buffer[kept] = match (std::mem::replace(&mut self.previous, buffer[index]), buffer[index]) {
                    (_, printed @ b'!'..) => printed,
                    (_, 0) | (b'\r', b'\n') => continue,
                    (b' ' | b'\t' | b'\n' | b'\r', b' ' | b'\t') if self.squeeze => continue,
                    (_, b'\t') if self.squeeze => b' ',
                    (_, b'\r') => b'\n',
                    (_, other) => other,
                };
                kept += 1;
            }
            close_cut_cells(&mut buffer[..kept]);
            let line_end = buffer[..kept].iter().rposition(|&byte| byte == b'\n');
            self.line_bytes = line_end.map_or(self.line_bytes + count, |end| kept - end);
            if self.line_bytes > MAX_LINE_BYTES {
                return Err(io::Error::other("a line is longer than 1 MiB, so this is not a table"));
            }
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

/// A line that was cut inside quotes would swallow the next, whose own first mark seems to close them. That mark is
/// moved back to the cut.
fn close_cut_cells(text: &mut [u8]) {
    let end = if text.contains(&b'"') { text.len().saturating_sub(2) } else { 0 };
    for at in 0..end {
        if text[at..].starts_with(b"\n\"") && text[at + 2].is_ascii_alphanumeric() {
            let mark = text[..at].iter().rposition(|byte| b"\"\n".contains(byte));
            if mark.is_some_and(|mark| mark > 0 && text[mark] == b'"' && b"\n,;".contains(&text[mark - 1])) {
                text.swap(at, at + 1);
            }
        }
    }
}
