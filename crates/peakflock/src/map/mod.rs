//! A table of readings in; a map, its uncertainty and its peak out.

mod job;
mod outcome;
mod summary;
mod words;

pub use job::{Job, Prediction};
pub use outcome::{Outcome, map};
pub use summary::Summary;
