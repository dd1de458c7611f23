//! A table of readings in; a map, its uncertainty and its peak out.

mod job;
mod outcome;
mod summary;
mod surface;
mod words;

pub use job::{Job, Prediction};
pub use outcome::{Outcome, STEPS, map, map_watched};
pub use peakflock_survey::Surface;
pub use summary::Summary;
pub use surface::krige;
