//! A column that a caller holds in memory.

use std::borrow::Cow;

use jiff::Timestamp;

/// NaN and empty text mark a cell without a value.
#[derive(Clone, Debug)]
pub enum Column {
    Numbers(Vec<f64>),
    /// Seconds from the start of 1970.
    Times(Vec<f64>),
    Text(Vec<String>),
}

impl Column {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) | Self::Times(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
        }
    }

    /// A cell as a file would have it, for the rules that go by how a cell looks.
    pub(super) fn text(&self, row: usize) -> Cow<'_, str> {
        match self {
            Self::Numbers(cells) | Self::Times(cells) if !cells[row].is_finite() => "".into(),
            Self::Numbers(cells) => cells[row].to_string().into(),
            Self::Times(cells) => {
                let time = Timestamp::from_microsecond((cells[row] * 1e6) as i64);
                time.map(|time| time.strftime("%F %T%.f").to_string()).unwrap_or_default().into()
            }
            Self::Text(cells) => cells[row].trim().into(),
        }
    }
}
