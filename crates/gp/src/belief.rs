//! What an estimator believes, and how a new reading compares with that.

use peakflock_core::Maps;

/// The posterior on the estimator's grid.
pub struct Belief<'a> {
    pub maps: &'a Maps,
    /// The variance if the field were equally rough everywhere. It runs from `floor_variance`, which no number of
    /// readings removes for long, to about `floor_variance + unknown_variance`.
    pub trend_variance: &'a [f64],
    pub floor_variance: f64,
    /// Never zero, nor is `prior_variance`.
    pub unknown_variance: f64,
    /// The field's mean, and its variance where nothing is known.
    pub prior_mean: f64,
    pub prior_variance: f64,
    /// About how far the field stays alike.
    pub length: f64,
    /// One over the ticks in which a place loses half of its likeness to itself. Zero if the field stands still.
    pub pace: f64,
}

/// A reading's squared distance from the belief's mean, and the belief's variance, in units of its noise.
#[derive(Clone, Copy, Debug)]
pub struct Surprise {
    pub(crate) miss: f64,
    pub(crate) doubt: f64,
}

impl Surprise {
    /// The nats by which the reading moves the belief at its place.
    pub fn information(self) -> f64 {
        let gain = 1.0 - (1.0 + self.doubt).recip();
        0.5 * (self.doubt.ln_1p() - gain + gain * self.misfit())
    }

    /// The squared standard score, which averages 1 under a model that is right.
    pub(crate) fn misfit(self) -> f64 {
        self.miss / (1.0 + self.doubt)
    }
}
