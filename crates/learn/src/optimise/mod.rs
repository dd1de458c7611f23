//! Local optimisers for one loss on the unit cube. They know nothing of observations or neighbours.
//!
//! | Optimiser | For |
//! |---|---|
//! | [`TrustRegion`] | Coming near from afar, across ripples and along curved valleys |
//! | [`QuasiNewton`] | Closing in on a smooth optimum, or one on a bound |
//! | [`Cma`] | Kinks, steps, cliffs and ripples, where only ranks can be trusted |
//! | [`ResponseSurface`] | Noise |
//!
//! Each can be stored between steps. A step gives `None` if the turn cannot afford it.

mod cma;
mod differences;
mod geometry;
mod profile;
mod quasi_newton;
mod regression;
mod response_surface;
#[cfg(test)]
mod tests;
mod trust_region;

pub(crate) use cma::Cma;
pub(crate) use geometry::*;
pub(crate) use profile::{Profile, rise_ratio};
pub(crate) use quasi_newton::{QuasiNewton, Status};
pub(crate) use response_surface::{Evidence, Outside, ResponseSurface};
pub(crate) use trust_region::TrustRegion;
