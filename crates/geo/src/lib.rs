//! Reads and writes maps, logs and fences, and relates their coordinates to a local metric frame.

mod choice;
mod contents;
mod crs;
mod earth;
mod error;
mod frame;
mod grid;
mod input;
mod names;
mod netcdf;
mod samples;
mod source;
mod table;
mod write;
mod zones;

pub use choice::Choice;
pub use contents::{Contents, Shape, TimeSpan, Values, Variable};
pub use crs::Crs;
pub use earth::{Earth, circle_ring};
pub use error::{Error, Result};
pub use frame::Frame;
pub use grid::{Field, Levels, Stack, cell_centres};
pub use samples::{Samples, Sensors, read_points};
pub use source::{Dataset, Source};
pub use table::{Column, Rows, Table};
pub use write::{FlightPlan, Sheet, write_peaks, write_tracks};
pub use zones::{Geofence, Limits};

use crate::{
    crs::could_be_degrees,
    error::{because, listed, quoted, refuse},
    input::{Input, Sidecars, decoded, whole},
    names::{mentions, narrow, position_of, words},
    table::{Clock, Decimal, Faults, Kind, Layout, Spelling, Timeline, is_missing, number, seconds_in},
};
