//! Where an agent thinks the peak is, and how sure it is.

use peakflock_core::{Peak, Region};
use peakflock_gp::{Belief, Estimator, argmax};

use crate::{
    cells::{Blocks, score_cells},
    terrain::Terrain,
};

/// An estimate is right when the field there is within this share of its range of the maximum.
const RIGHT_WITHIN: f64 = 0.1;
/// The standard deviations taken off the mean, so that a known place beats a guess of the same height.
const CAUTION: f64 = 0.3;
/// The map is taken to err in this many patches along each side of a square region.
const PATCHES: f64 = 12.0;
/// Patches next to each other err together, so each counts for this share of an independent one.
const INDEPENDENCE: f64 = 0.5;
/// Where nobody has been, a second peak as high as the first is at most this many standard deviations out.
const RIVAL_DEVIATIONS: f64 = 3.0;
/// The chance that the estimate is wrong while none of the region has been seen.
const WRONG_WHEN_BLIND: f64 = 0.9;

/// An agent's reading of its own map. All but `peak` is on the belief's scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) peak: Peak,
    pub(crate) best: f64,
    pub(crate) best_variance: f64,
    /// How far the true maximum may be over `best` with the estimate still right.
    pub(crate) slack: f64,
}

impl Estimate {
    /// `scores` is working space, one number for each cell.
    pub(crate) fn new(estimator: &Estimator, region: &Region, terrain: &Terrain, scores: &mut [f64]) -> Self {
        let belief = estimator.belief();
        let level = belief.prior_mean;
        let per_sd = belief.prior_variance.sqrt().recip();
        score_cells(belief.maps, belief.trend_variance, terrain, scores, move |mean, variance, _| {
            (mean - level - CAUTION * variance.sqrt()) * per_sd
        });
        let cell = argmax(scores);
        let best = belief.maps.mean[cell];
        let best_variance = belief.maps.variance[cell];
        let place = Some(estimator.place_of(cell)).filter(|&place| region.is_free(place));
        let position = place.or(terrain.spot(cell)).unwrap_or(terrain.grid.point(cell));
        let value = estimator.unwarp(best, best_variance).0;
        let lowest = estimator.span().map_or(value, |[lowest, _]| lowest.min(value));
        let slack = estimator.warp(value + RIGHT_WITHIN * (value - lowest)) - best;
        Self { peak: Peak::new(position, value), best, best_variance, slack }
    }

    /// The probability that no part of the region beats the estimate by more than the slack.
    pub(crate) fn confidence(
        &self,
        belief: &Belief,
        unseen: &[f64],
        terrain: &Terrain,
        scores: &mut [f64],
    ) -> f64 {
        let bar = self.best + self.slack;
        let shared = self.best_variance + f64::MIN_POSITIVE;
        let unseen_variance = ((self.best - belief.prior_mean) / RIVAL_DEVIATIONS).powi(2);
        score_cells(belief.maps, unseen, terrain, scores, move |mean, variance, unseen| {
            (mean - bar) / (shared + variance.max(unseen_variance * unseen * unseen)).sqrt()
        });
        let mut patches = Blocks::default();
        patches.pool(scores, &terrain.grid, PATCHES);
        // A logistic curve stands for the normal one, and its heavier tail for errors in the model.
        let odds: f64 = patches.bests().map(|margin| 1.0 + (2.0 * margin).exp()).product();

        // Whatever the model says, the peak is about as likely to be in one part of the region as in another.
        let free = unseen.iter().zip(&terrain.bias).step_by(5).filter(|(_, bias)| bias.is_finite());
        let (far, all) =
            free.fold((0.0, f64::MIN_POSITIVE), |(far, all), (unseen, _)| (far + unseen.powi(4), all + 1.0));
        odds.powf(-INDEPENDENCE).min(1.0 - WRONG_WHEN_BLIND * far / all)
    }
}
