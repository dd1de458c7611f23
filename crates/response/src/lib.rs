//! Response networks: functions from an observation to a response, fitted to samples.
//!
//! This is step 4 of Chow and Tsui, "Autonomous Agent Response Learning by a Multi-Species Particle Swarm
//! Optimization" (2004): a mixture of Gaussians whose weights come from ε-support vector regression. Where
//! the samples jump, each side gets a mixture of its own. Kriging is a second way to find the weights, which
//! keeps the accuracy of exact samples.

mod axis;
mod error;
mod factor;
mod kd_tree;
mod kernel;
mod kriging;
mod lattice;
mod mixture;
mod model;
mod network;
mod pieces;
mod scattered;
mod selection;
mod svr;

pub use axis::{Axis, Scale};
pub use error::Error;
pub use factor::Factor;
pub use kd_tree::{KdTree, squared_distance};
pub use kernel::Kernel;
pub use kriging::Example;
pub use lattice::{Interval, Lattice};
pub use model::{Model, Names};
pub use network::Network;
pub use scattered::{Pieces, Regression};
pub use selection::Settings;
