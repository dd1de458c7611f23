//! Data in memory that stands in for a file.

use std::{io::Cursor, sync::Arc};

use peakflock_geo::{Column, Dataset, Result, Table};

/// A map or a table that the caller holds. See [`Settings::hold`](super::Settings::hold).
#[derive(Clone)]
pub enum Held {
    /// What the file would hold, in any format that is read.
    Bytes(Arc<[u8]>),
    Table {
        names: Vec<String>,
        columns: Arc<[Column]>,
    },
}

impl Held {
    pub(super) fn table(&self) -> Result<Table<'static>> {
        match self {
            Self::Bytes(bytes) => Table::new(Cursor::new(Arc::clone(bytes))),
            Self::Table { names, columns } => Table::of_columns(names.clone(), Arc::clone(columns)),
        }
    }

    pub(super) fn dataset(&self) -> Result<Dataset> {
        match self {
            Self::Bytes(bytes) => Dataset::from_bytes(bytes.to_vec()),
            Self::Table { .. } => self.table().map(Dataset::from_table),
        }
    }
}
