//! Reads and writes maps, logs and fences, and relates their coordinates to a local metric frame.
//!
//! # Coordinates
//!
//! Each datum is shifted to WGS 84 as PROJ shifts it when it has no grid files: by the EPSG registry's best seven
//! parameters for the place, in several steps or by way of another datum if need be. Where an old datum has no shift,
//! it gets none, as in PROJ, and a note says that places on Earth may be off by hundreds of metres. The old Greek datum
//! and Anguilla 1957 are refused, since their shifts are not given as seven parameters. For any of these, give `--crs`
//! a PROJ string with `+towgs84`.
//!
//! The local frame is equirectangular while that stretches lengths by under 0.2%, or under 5% for a grid, whose cells
//! are then kept as they are. Otherwise, as near a pole, it is azimuthal equidistant, and a grid is resampled. A map of
//! the whole Earth stays equirectangular and has an edge at its first meridian, so crop it to the mission's area. A
//! crop may cross that meridian: `[-30, 40, 20, 70]` works on a 0–360° file, and `[170, -20, -170, -10]` crosses the
//! antimeridian.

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
