//! Response networks: functions from an observation to a response, fitted to samples on a grid.
//!
//! This is step 4 of Chow and Tsui, "Autonomous Agent Response Learning by a Multi-Species Particle Swarm
//! Optimization" (2004): a mixture of Gaussians whose weights come from ε-support vector regression. Where
//! the samples jump, each side gets a mixture of its own.

mod lattice;
mod mixture;
mod model;
mod network;
mod pieces;
mod selection;
mod svr;

pub use lattice::{Interval, Lattice};
pub use model::Model;
pub use network::Network;
pub use selection::Settings;

/// Why a network cannot be fitted or loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no sample has a response")]
    NoSamples,
    #[error("not a peakflock model: {0}")]
    Malformed(String),
    #[error(
        "the model has format version {0}, and this peakflock reads version {max}; upgrade peakflock",
        max = model::VERSION
    )]
    Newer(u64),
}
