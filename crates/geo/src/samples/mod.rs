//! Readings at scattered places, from a table or a trajectory.

mod angles;
mod clock;
mod coordinates;
mod depths;
mod join;
mod lattice;
mod log;
mod markers;
mod readings;
mod sensors;
mod strays;
mod tabular;
#[cfg(feature = "mavlink")]
mod telemetry;

pub(crate) use {coordinates::Coordinates, depths::Depths, log::Log};
pub use {readings::Samples, sensors::Sensors, tabular::read_points};
