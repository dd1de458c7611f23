//! Results as files that GIS tools open.

mod areas;
mod features;
mod plan;
mod sheet;

pub use features::{write_peaks, write_tracks};
pub use plan::FlightPlan;
pub use sheet::Sheet;
