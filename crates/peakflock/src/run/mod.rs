//! One simulated mission.

mod checkpoint;
mod footprint;
mod format_1;
mod job;
mod outcome;
mod plans;
mod reporter;
mod summary;
mod tracks;
mod writer;

pub use checkpoint::Checkpoint;
pub use job::{Job, NamedStrategy};
pub use outcome::{Outcome, run};
pub use peakflock_sim::{Observer, Trial};
pub use peakflock_world::{Record, World};
pub use plans::Plans;
pub use reporter::Reporter;
pub use summary::{FaultCounts, Summary};
pub use tracks::TrackRow;
pub use writer::Writer;
