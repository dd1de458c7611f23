//! Opens a table, and reads its header.

use std::{
    fs::File,
    io::{Cursor, Read},
    path::Path,
    sync::Arc,
};

use super::{Column, layout::HEAD_BYTES, workbook};
use crate::{Clock, Input, Kind, Layout, Result, Rows, decoded, refuse, whole};

/// A table whose header has been read.
pub struct Table<'a> {
    pub(crate) layout: Layout,
    body: Body<'a>,
}

enum Body<'a> {
    Text(Box<dyn Read + 'a>),
    Columns(Arc<[Column]>),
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
        // Unlike `\n`, this cannot pair up with the file's own last line end, which shows that its last row is whole.
        let mut text = text.chain(&b"\r"[..]);
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        let whole_lines = head.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |end| end + 1);
        if whole_lines == 0 || head[..whole_lines.min(64)].contains(&0) {
            refuse!("this is not a table in UTF-8 text, a workbook, an ESRI ASCII grid, a GeoTIFF or NetCDF");
        }
        let Some(layout) = Layout::detect(&head[..whole_lines]) else { refuse!("the file is empty") };
        Ok(Self { layout, body: Body::Text(Box::new(Cursor::new(head).chain(text))) })
    }

    /// A table that is in memory. Its columns are told apart as a file's are, but its numbers are never parsed.
    pub fn of_columns(names: Vec<String>, columns: Arc<[Column]>) -> Result<Self> {
        let Some(first) = columns.first() else { refuse!("the table has no columns") };
        if names.len() != columns.len() || columns.iter().any(|column| column.len() != first.len()) {
            refuse!("each column needs a name, and as many cells as the others");
        }
        Ok(Self { layout: Layout::of_columns(names, &columns), body: Body::Columns(columns) })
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
        match self.body {
            Body::Text(text) => Rows::read(&self.layout, text, wanted, clock),
            Body::Columns(columns) => Rows::of_columns(&self.layout, &columns, wanted, clock),
        }
    }
}
