//! Where an agent thinks the peak is, and how sure it is.

use peakflock_core::{Peak, Region, Vec2};
use peakflock_gp::{Belief, Estimator, argmax};

use crate::{
    cells::{Blocks, score_cells},
    knob,
    terrain::Terrain,
};

/// An estimate is right when the field there is within this share of its range of the maximum.
const RIGHT_WITHIN: f64 = 0.1;
/// The map is taken to err independently in this many patches along each side of a square region.
const PATCHES: f64 = 12.0;

/// An agent's reading of its own map. All but `peak` is on the belief's scale.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    pub(crate) peak: Peak,
    pub(crate) best: f64,
    pub(crate) best_variance: f64,
    /// How far under `best` a value may be and still count as right.
    pub(crate) slack: f64,
    pub(crate) doubt: Doubt,
}

/// Extra variance for places that nobody has been near. A field that has shown one peak far above its mean
/// may hide another, however unlikely a Gaussian makes that.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Doubt {
    variance: f64,
    per_unknown: f64,
}

impl Doubt {
    #[inline(always)]
    pub(crate) fn added_to(self, variance: f64, trend_variance: f64) -> f64 {
        let unknown = (trend_variance * self.per_unknown).min(1.0);
        variance + self.variance * unknown * unknown
    }
}

impl Estimate {
    /// `scores` is working space, one number for each cell.
    pub(crate) fn new(estimator: &Estimator, region: &Region, terrain: &Terrain, scores: &mut [f64]) -> Self {
        let belief = estimator.belief();
        let (level, per_sd) =
            (belief.prior_mean, belief.prior_variance.max(f64::MIN_POSITIVE).sqrt().recip());
        let caution = knob!("CAUTION", 0.3);
        score_cells(&belief, terrain, scores, move |mean, variance, _| {
            (mean - level - caution * variance.sqrt()) * per_sd
        });
        let cell = argmax(scores);
        let (best, best_variance) = (belief.maps.mean[cell], belief.maps.variance[cell]);
        let position: Vec2 = Some(estimator.place_of(cell))
            .filter(|&place| region.is_free(place))
            .or(terrain.spot(cell))
            .unwrap_or(terrain.grid.point(cell));
        let value = estimator.unwarp(best, best_variance).0;
        let lowest = estimator.span().map_or(value, |[lowest, _]| lowest.min(value));
        let rival_variance = ((best - level) / knob!("RIVAL", 2.5)).powi(2);
        Self {
            peak: Peak::new(position, value),
            best,
            best_variance,
            slack: estimator.warp(value + RIGHT_WITHIN * (value - lowest)) - best,
            doubt: Doubt {
                variance: (rival_variance - belief.prior_variance).max(0.0),
                per_unknown: (belief.floor_variance + belief.unknown_variance).max(f64::MIN_POSITIVE).recip(),
            },
        }
    }

    /// The probability that no patch of the region beats the estimate by more than the slack.
    pub(crate) fn confidence(&self, belief: &Belief, terrain: &Terrain, scores: &mut [f64]) -> f64 {
        let Self { best, best_variance, slack, doubt, .. } = *self;
        let (bar, shared) = (best + slack, best_variance + f64::MIN_POSITIVE);
        score_cells(belief, terrain, scores, move |mean, variance, trend| {
            (mean - bar) / doubt.added_to(variance + shared, trend).sqrt()
        });
        let mut patches = Blocks::default();
        patches.pool(scores, &terrain.grid, PATCHES);
        // A logistic curve stands for the normal one, and its heavier tail for errors in the model.
        let steepness = knob!("STEEP", 2.0);
        patches.bests().map(|margin| 1.0 + (steepness * margin).exp()).product::<f64>().recip()
    }
}
