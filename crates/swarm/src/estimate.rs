//! Where an agent thinks the peak is, and how sure it is.

use peakflock_core::{Peak, Region, Vec2};
use peakflock_gp::{Belief, Estimator, argmax, vectorised};

use crate::{knob, terrain::Terrain};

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
    /// Variance to add where nothing is known, as a multiple of the trend's own. A field that has shown one
    /// peak far above its mean may hide another, however unlikely a Gaussian makes that.
    pub(crate) doubt: f64,
}

/// Writes `score(mean, variance, trend variance)` plus the terrain's bias for each cell. Scores should be of order 1.
#[inline(always)]
pub(crate) fn score_cells(
    belief: &Belief,
    terrain: &Terrain,
    out: &mut [f64],
    score: impl Fn(f64, f64, f64) -> f64,
) {
    let count = out.len();
    let (mean, variance) = (&belief.maps.mean[..count], &belief.maps.variance[..count]);
    let (trend, bias) = (&belief.trend_variance[..count], &terrain.bias[..count]);
    vectorised(
        #[inline(always)]
        move || {
            for cell in 0..count {
                out[cell] = score(mean[cell], variance[cell], trend[cell]) + bias[cell];
            }
        },
    );
}

/// The best cell of each square of `side`² cells.
pub(crate) fn best_of_blocks(scores: &[f64], columns: usize, side: usize, best: &mut Vec<(f64, usize)>) {
    let across = columns.div_ceil(side);
    best.clear();
    best.resize(across * (scores.len() / columns).div_ceil(side), (f64::NEG_INFINITY, 0));
    for (row, scores) in scores.chunks_exact(columns).enumerate() {
        let mut cell = row * columns;
        for (best, scores) in best[row / side * across..].iter_mut().zip(scores.chunks(side)) {
            for &score in scores {
                *best = if score > best.0 { (score, cell) } else { *best };
                cell += 1;
            }
        }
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
            doubt: (rival_variance / belief.unknown_variance.max(f64::MIN_POSITIVE) - 1.0).clamp(0.0, 1e6),
        }
    }

    /// The probability that no patch of the region beats the estimate by more than the slack.
    pub(crate) fn confidence(&self, belief: &Belief, terrain: &Terrain, scores: &mut [f64]) -> f64 {
        let Self { best, best_variance, slack, doubt, .. } = *self;
        let (bar, shared) = (best + slack, best_variance + f64::MIN_POSITIVE);
        score_cells(belief, terrain, scores, move |mean, variance, trend| {
            (mean - bar) / (variance + doubt * trend + shared).sqrt()
        });
        let (mut patches, side) = (Vec::new(), ((scores.len() as f64).sqrt() / PATCHES).ceil() as usize);
        best_of_blocks(scores, terrain.grid.counts[0], side, &mut patches);
        // A logistic curve stands for the normal one, and its heavier tail for errors in the model.
        let steepness = knob!("STEEP", 2.0);
        patches.iter().map(|(margin, _)| (1.0 + (steepness * margin).exp()).recip()).product()
    }
}
