//! Opens a table, and reads its header.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
};

use super::{layout::HEAD_BYTES, workbook};
use crate::{Clock, Input, Kind, Layout, Result, Rows, decoded, refuse, whole};

/// A table whose header has been read.
pub struct Table<'a> {
    pub(crate) layout: Layout,
    text: Box<dyn Read + 'a>,
}

impl<'a> Table<'a> {
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(File::open(path)?)
    }

    pub fn new(bytes: impl Read + 'a) -> Result<Self> {
        let input = Input::new(bytes)?;
        let text: Box<dyn Read> = if workbook::starts(&input.head) {
            Box::new(Cursor::new(workbook::text_of(&whole(input.stream(), workbook::MAX_BYTES)?)?))
        } else {
            Box::new(decoded(input.stream()))
        };
        let mut text = text.chain(&b"\n"[..]);
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        let whole_lines = head.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |end| end + 1);
        if whole_lines == 0 || head[..whole_lines.min(64)].contains(&0) {
            refuse!("this is not a table in UTF-8 text, a workbook, an ESRI ASCII grid, a GeoTIFF or NetCDF");
        }
        let Some(layout) = Layout::detect(&head[..whole_lines]) else { refuse!("the file is empty") };
        Ok(Self { layout, text: Box::new(Cursor::new(head).chain(text)) })
    }

    /// The names in the header, or numbers from 1 if there is none.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// The column of this name, in any letter case if none has it exactly, or of this number.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.layout.find(name)
    }

    /// Reads these columns to the end of the table.
    pub fn numbers(self, columns: &[usize]) -> Result<Rows> {
        self.read(&columns.iter().map(|&column| (column, Kind::Number)).collect::<Vec<_>>(), None)?.strictly()
    }

    pub(crate) fn read(self, wanted: &[(usize, Kind)], clock: Option<&Clock>) -> Result<Rows> {
        Rows::read(&self.layout, self.text, wanted, clock)
    }
}
