//! The types that peakflock's agents and their world share.
//!
//! Lengths are in the region's own units, and time is in ticks.

pub mod codec;
mod craft;
mod edges;
mod error;
mod exchange;
pub mod figures;
mod grid;
mod maps;
pub mod motion;
pub mod random;
mod raster;
mod region;
mod setting;
mod shore;
mod sites;
mod statistics;
pub mod stored;
mod zone;

pub use craft::Craft;
pub use error::{Error, Result, bad_input, failed};
pub use exchange::{Action, Counts, DATAGRAM_OVERHEAD_BYTES, MAX_BROADCAST_BYTES, Mode, Peak, Report, Sense};
pub use grid::{Bounds, Grid};
pub use maps::{Above, Findings, HotSpot, MapRequest, Maps};
pub use motion::{Command, Pose};
pub use raster::{Layer, Mask, Raster};
pub use region::{Margin, Region};
pub use setting::{InvalidSetting, require};
pub use shore::Shore;
pub use sites::Sites;
pub use statistics::{Z_95, mean_and_sd, median, quantile};
pub use zone::{Zone, Zones, polygon_of};

/// A position, velocity or acceleration in the plane.
pub type Vec2 = nalgebra::Vector2<f64>;

/// One unit of time, with one reading and one exchange of messages.
pub type Tick = u64;

/// An agent's slot in the swarm, from 0.
pub type AgentId = u32;
