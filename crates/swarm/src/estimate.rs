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
    /// The variance to allow for where nobody has been. A field that has shown one peak far above its mean may
    /// hide another, however unlikely a Gaussian makes that.
    pub(crate) doubt: f64,
}

impl Estimate {
    /// `scores` is working space, one number for each cell.
    pub(crate) fn new(estimator: &Estimator, region: &Region, terrain: &Terrain, scores: &mut [f64]) -> Self {
        let belief = estimator.belief();
        let (level, per_sd) =
            (belief.prior_mean, belief.prior_variance.max(f64::MIN_POSITIVE).sqrt().recip());
        let caution = knob!("CAUTION", 0.3);
        score_cells(belief.maps, belief.trend_variance, terrain, scores, move |mean, variance, _| {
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
        let rival_variance = ((best - level) / knob!("RIVAL", 3.4)).powi(2);
        Self {
            peak: Peak::new(position, value),
            best,
            best_variance,
            slack: (estimator.warp(value + RIGHT_WITHIN * (value - lowest)) - best).max(f64::MIN_POSITIVE),
            doubt: rival_variance,
        }
    }

    /// The probability that no patch of the region beats the estimate by more than the slack.
    pub(crate) fn confidence(
        &self,
        belief: &Belief,
        unseen: &[f64],
        terrain: &Terrain,
        scores: &mut [f64],
    ) -> f64 {
        let Self { best, best_variance, slack, doubt, .. } = *self;
        let knob_c = knob!("CDOUBT", 1.0);
        let (bar, shared) = (best + slack, best_variance + f64::MIN_POSITIVE);
        score_cells(belief.maps, unseen, terrain, scores, move |mean, variance, unseen| {
            (mean - bar) / (shared + variance.max(knob_c * doubt * unseen)).sqrt()
        });
        let mut patches = Blocks::default();
        patches.pool(scores, &terrain.grid, PATCHES);
        // A logistic curve stands for the normal one, and its heavier tail for errors in the model.
        let steepness = knob!("STEEP", 2.0);
        let by_model =
            patches.bests().map(|margin| 1.0 + (steepness * margin).exp()).product::<f64>().recip();
        // Whatever the model says, the peak is about as likely to be in one part of the region as in another.
        let free = unseen.iter().zip(&terrain.bias).step_by(5).filter(|(_, bias)| bias.is_finite());
        let (far, all) =
            free.fold((0.0, f64::MIN_POSITIVE), |(far, all), (unseen, _)| (far + unseen.powi(4), all + 1.0));
        by_model.powf(knob!("GAMMA", 0.5)).min(1.0 - knob!("BLIND", 0.9) * far / all)
    }
}
