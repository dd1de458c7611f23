//! The part of a survey that answers at any point, and needs its readings no more.

use peakflock_core::Vec2;

use crate::{Belief, filtered::Filtered, kriging::Kriging};

pub struct Surface {
    pub(crate) posterior: Posterior,
    /// The least and the greatest reading.
    pub(crate) range: [f64; 2],
    /// The doubt that all the readings share.
    pub(crate) level_variance: f64,
}

pub(crate) enum Posterior {
    Kriging(Box<Kriging>),
    Filter(Box<Filtered>),
}

impl Surface {
    pub fn at(&self, points: &[Vec2]) -> Vec<Belief> {
        match &self.posterior {
            Posterior::Kriging(kriging) => {
                let beliefs = kriging.at(points, self.level_variance);
                beliefs.into_iter().map(|belief| belief.signed_like(self.range)).collect()
            }
            Posterior::Filter(filtered) => points.iter().map(|&point| filtered.at(point)).collect(),
        }
    }
}
