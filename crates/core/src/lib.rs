//! The types that peakflock's agents and their world share.
//!
//! Lengths are in the region's own units, and time is in ticks.

pub mod codec;
mod exchange;
mod grid;
pub mod motion;
pub mod random;
mod raster;
mod region;
mod setting;
mod statistics;
mod zone;

pub use exchange::{Action, Counts, MAX_BROADCAST_BYTES, Maps, Mode, Peak, Report, Sense};
pub use grid::{Bounds, Grid};
pub use motion::{Command, Pose};
pub use raster::{Layer, Mask, Raster};
pub use region::Region;
pub use setting::InvalidSetting;
pub use statistics::{median, quantile};
pub use zone::Zone;

/// A position, velocity or acceleration in the plane.
pub type Vec2 = nalgebra::Vector2<f64>;

/// One unit of time, with one reading and one exchange of messages.
pub type Tick = u64;

/// An agent's place in the swarm.
pub type AgentId = u32;
