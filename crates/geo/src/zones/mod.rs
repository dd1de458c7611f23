//! Fences and no-go zones, from the files that people draw them in.

mod drawing;
mod formats;
mod geofence;
mod limits;
mod outlines;

pub use geofence::Geofence;
pub use limits::Limits;
