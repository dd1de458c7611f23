//! Local optimisers for one loss on the unit cube. They know nothing of observations or neighbours.
//!
//! | Optimiser | For |
//! |---|---|
//! | [`TrustRegion`] | Coming near from afar, across ripples and along curved valleys |
//! | [`QuasiNewton`] | Closing in on a smooth optimum, or one on a bound |
//! | [`Cma`] | Kinks, steps, cliffs and ripples, where only ranks can be trusted |
//! | [`NoisyRegion`] | Noise |
//!
//! Each takes one step at a time and can be stored between steps. A step gives `None` if the turn cannot
//! afford it.

mod cma;
mod curvature;
mod descent;
pub(crate) mod geometry;
mod gradient;
mod noise;
mod noisy_region;
mod profile;
mod quasi_newton;
mod regression;
#[cfg(test)]
mod tests;
mod trust_region;

pub(crate) use cma::Cma;
pub(crate) use descent::Descent;
pub(crate) use noisy_region::{Evidence, NoisyRegion, Outside};
pub(crate) use profile::{Profile, rise_ratio};
pub(crate) use quasi_newton::Status;
