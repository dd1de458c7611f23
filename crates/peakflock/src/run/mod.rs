//! One simulated mission.

mod checkpoint;
mod format_1;
mod job;
mod outcome;
mod summary;
mod tracks;
mod writer;

pub use checkpoint::Checkpoint;
pub use job::{Job, NamedStrategy};
pub use outcome::{Outcome, run};
pub use peakflock_sim::Observer;
pub use peakflock_world::{Record, World};
pub use summary::{FaultCounts, Summary};
pub use writer::Writer;
