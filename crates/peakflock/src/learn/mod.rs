//! Learning the response that maximises an award at every observation.
//!
//! For an award that is a Rust closure, see `peakflock_learn::learn`.

mod award;
mod job;
mod navigation;
mod outcome;
mod program;
mod progress;
mod writer;

pub use award::Recipe;
pub use job::{Job, work};
pub use outcome::{Outcome, Summary, WorkerLoad, header, learn, write_row};
pub use progress::Progress;
pub use writer::Writer;
