//! One agent on a real vehicle, from a scenario to a folder of results.

mod disk;
mod job;
mod outcome;
mod store;

pub use job::Job;
pub use outcome::{Summary, land};
pub use peakflock_vehicle::{Driver, Fix, Flight, Link, News, Order, Reading, Reason};
pub use store::FolderStore;
