//! The numerics under the agents' Gaussian processes.

pub mod exponential;
pub(crate) mod nearest;
pub mod simd;
pub(crate) mod table;
