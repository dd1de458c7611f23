//! One agent on a real vehicle, or the base that follows them all, from a scenario to a folder of results.

mod answer;
mod base;
mod disk;
mod job;
mod log;
mod outcome;
mod store;

pub use base::{Base, BaseSummary};
pub use job::Job;
pub use outcome::{Summary, land};
#[cfg(feature = "mavlink")]
pub use peakflock_vehicle::{Address, Autopilot, Channel, Wiring};
pub use peakflock_vehicle::{
    Driver, Fix, Flight, Instruction, Link, LinkCounts, News, Order, Reading, Reason,
};
pub use store::FolderStore;
