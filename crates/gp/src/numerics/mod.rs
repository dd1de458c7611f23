//! The numerics under every Gaussian process here, the agents' and a finished survey's alike.

pub mod exponential;
pub mod factor;
pub mod matern;
pub(crate) mod nearest;
pub mod simd;
pub mod simplex;
pub(crate) mod table;
