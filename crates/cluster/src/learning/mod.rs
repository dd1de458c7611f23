//! A coordinator that hands out the turns of a search, and the workers that run them.

mod coordinator;
pub mod protocol;
mod worker;

pub use coordinator::{Coordinator, Learning};
pub use worker::{Meter, work};
