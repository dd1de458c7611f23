//! Tables as loggers, spreadsheets and people write them, read as a stream.

mod column;
mod faults;
mod layout;
mod number;
mod reader;
mod rows;
#[cfg(test)]
mod tests;
mod text;
mod time;
mod workbook;

pub use {column::Column, reader::Table, rows::Rows};
pub(crate) use {
    faults::Faults,
    layout::Layout,
    number::{Decimal, is_missing, number},
    rows::Kind,
    time::{Clock, Spelling, Timeline, seconds_in},
};
