//! Response networks: functions from an observation to a response, fitted to samples.
//!
//! This is step 4 of Chow and Tsui, "Autonomous Agent Response Learning by a Multi-Species Particle Swarm
//! Optimization" (2004): a mixture of Gaussians whose weights come from ε-support vector regression. Where
//! the samples jump, each side gets a mixture of its own. Kriging is a second way to find the weights, which
//! keeps the accuracy of exact samples.
//!
//! # The SVR network
//!
//! It is a mixture of Gaussians, fitted by ε-SVR with LIBSVM's solver (`libsvm-rs`). Settings that are not given come
//! from leave-one-out cross-validation of the SVR's least-squares form, with a width for each axis. ε is at least 0.1%
//! of a response's spread, which limits the network's precision.
//!
//! A step between adjacent samples that is 3.5 times the usual one, and that the steps beside it do not continue, is a
//! jump. Each side gets a mixture of its own, and the nearest sample decides which one answers. A jump is thus sharp,
//! and placed to within half a grid step. Grids of over 300 samples are also cut into tiles of about 100, which keeps
//! the time linear.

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
