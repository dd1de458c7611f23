//! Reads and writes maps, logs and fences, and relates their coordinates to a local metric frame.

mod choice;
mod columns;
mod contents;
mod crs;
mod error;
mod frame;
mod grid;
mod outlines;
mod samples;
mod source;
mod table;
mod write;

pub use choice::Choice;
pub use contents::{Contents, Shape, TimeSpan, Values, Variable};
pub use crs::Crs;
pub use error::{Error, Result};
pub use frame::Frame;
pub use grid::{Field, Levels, Stack, cell_centres};
pub use outlines::Outlines;
pub use samples::{Samples, read_points};
pub use source::{Dataset, Source};
pub use table::{Rows, Table};
pub use write::{Sheet, write_peaks, write_tracks};
