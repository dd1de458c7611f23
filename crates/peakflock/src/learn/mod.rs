//! Learning the response that maximises an award at every observation.
//!
//! For an award that is a Rust closure, see `peakflock_learn::learn`.

mod award;
mod checkpoint;
mod columns;
mod invocation;
mod job;
mod model;
mod navigation;
mod outcome;
mod points;
mod program;
mod progress;
mod writer;

pub use award::Recipe;
pub use columns::{find_columns, header, write_row};
pub use job::{Job, work};
pub use model::read_model;
pub use outcome::{Outcome, Summary, WorkerLoad, learn};
pub use progress::Progress;
pub use writer::Writer;
