//! Strategies in which the whole flock follows one objective: the paper's (Eq. 20–26), and the `ucb` and
//! `gradient` baselines.

use peakflock_core::{
    Mode, Vec2,
    motion::{STEP, STEPS_PER_TICK},
};
use peakflock_gp::argmax;

use crate::{Situation, Strategy, StrategyName, Target, cells::score_cells};

/// The T of Eq. 26, as a share of the time to cross the region.
const TIME_CONSTANT: f64 = 0.05;
/// A flock keeps its aim until the variance there is this share under the largest, or, for `ucb`, until the
/// bound there is this share of its margin under the highest.
const EXPLORING_LOYALTY: f64 = 0.7;
const UCB_LOYALTY: f64 = 0.2;

#[derive(Clone, Debug, Default)]
pub(crate) struct Flock {
    /// The reference trajectory's state r.
    reference: Option<Vec2>,
    /// The cell that was last chosen.
    cell: Option<usize>,
}

impl Strategy for Flock {
    fn target(&mut self, situation: &Situation) -> Target {
        let scores = &mut **situation.scores.borrow_mut();
        let mission = situation.mission;
        let (mode, loyalty) = objective(situation, scores);
        let aim = if mission.strategy == StrategyName::Gradient {
            uphill(situation)
        } else {
            // Eq. 25. Nearing one unexplored corner makes another look slightly better, so without some loyalty
            // to its last choice the flock would swing about the middle and reach neither.
            let best = argmax(scores);
            let cell = *self
                .cell
                .insert(self.cell.filter(|&cell| scores[cell] > scores[best] - loyalty).unwrap_or(best));
            situation.terrain.spot(cell).filter(|_| scores[cell].is_finite()).unwrap_or(situation.position)
        };
        // Eq. 26.
        let lag = (TIME_CONSTANT * mission.region.bounds.scale() / mission.max_speed).max(STEP);
        let kept = (1.0 - STEP / lag).powi(STEPS_PER_TICK as i32);
        let reference = *self.reference.insert(aim.lerp(&self.reference.unwrap_or(situation.position), kept));
        let is_reachable = situation.can_reach(situation.terrain.grid.nearest(reference));
        Target { position: if is_reachable { reference } else { aim }, mode, in_flock: true }
    }
}

/// Scores each cell by the strategy's objective. Returns the mode, and by how much another cell must beat the
/// last choice to replace it.
fn objective(situation: &Situation, scores: &mut [f64]) -> (Mode, f64) {
    let Situation { mission, belief, terrain, .. } = *situation;
    let level = belief.prior_mean;
    let per_sd = belief.prior_variance.sqrt().recip();
    // The largest variance lies in the corners, which the walls keep a flock from.
    let inset = 0.7 * mission.flock_spacing();
    let trace = |scores: &mut [f64], sign: f64, beta: f64| {
        score_cells(belief.maps, belief.trend_variance, terrain, scores, move |mean, variance, _| {
            (sign * (mean - level) + beta * variance.sqrt()) * per_sd
        });
        rule_out(situation, scores, 0.0);
    };
    match mission.strategy {
        StrategyName::Avoid => {
            trace(scores, -1.0, 0.0);
            return (Mode::Avoid, 0.0);
        }
        StrategyName::Ucb => {
            trace(scores, 1.0, mission.tuning.ucb_beta);
            return (Mode::Explore, UCB_LOYALTY * mission.tuning.ucb_beta);
        }
        StrategyName::Blend => {
            let exploring = blend(situation, scores);
            rule_out(situation, scores, exploring * inset);
            return (Mode::Explore, exploring);
        }
        // Entropy (Eq. 23) rises with variance (Eq. 22), so the two have one argmax.
        StrategyName::Variance | StrategyName::Entropy | StrategyName::Switching => {
            let floor = belief.floor_variance;
            let per_unknown = belief.unknown_variance.recip();
            score_cells(belief.maps, belief.trend_variance, terrain, scores, move |_, _, variance| {
                (variance - floor) * per_unknown
            });
            rule_out(situation, scores, inset);
            let largest = scores[argmax(scores)];
            if mission.strategy != StrategyName::Switching || largest > mission.tuning.tolerance {
                return (Mode::Explore, EXPLORING_LOYALTY * largest);
            }
        }
        _ => {}
    }
    trace(scores, 1.0, 0.0);
    (Mode::Trace, 0.0)
}

/// Eq. 24. Its terms have different units, so each is first divided by its spread over the region. Returns
/// the share of the weight that is on exploring.
fn blend(situation: &Situation, scores: &mut [f64]) -> f64 {
    let Situation { mission, belief, terrain, .. } = *situation;
    let least = 1e-12 * belief.prior_variance + f64::MIN_POSITIVE;
    let entropy = move |variance: f64| 0.5 * (variance + least).ln();
    let spread = |term: &dyn Fn(usize) -> f64| {
        let values: Vec<f64> = (0..scores.len()).step_by(7).map(term).collect();
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
    };
    let mean = &belief.maps.mean;
    let variance = belief.trend_variance;
    let spreads =
        [spread(&|cell| mean[cell]), spread(&|cell| variance[cell]), spread(&|cell| entropy(variance[cell]))];
    let weights = mission.tuning.weights;
    let level = belief.prior_mean;
    let total: f64 = weights.iter().sum();
    let [of_mean, of_variance, of_entropy] =
        [0, 1, 2].map(|term| if spreads[term] > 0.0 { weights[term] / (total * spreads[term]) } else { 0.0 });
    score_cells(belief.maps, belief.trend_variance, terrain, scores, move |mean, _, variance| {
        let entropy = if of_entropy > 0.0 { of_entropy * entropy(variance) } else { 0.0 };
        of_mean * (mean - level) + of_variance * variance + entropy
    });
    1.0 - weights[0] / total
}

/// A step up the slope of the mean, as in chemotaxis.
fn uphill(situation: &Situation) -> Vec2 {
    let Situation { mission, belief, position, .. } = *situation;
    let grid = &belief.maps.grid;
    let stride = mission.flock_spacing();
    let height = |offset: Vec2| grid.interpolate(&belief.maps.mean, position + 0.5 * stride * offset).0;
    let slope = Vec2::new(height(Vec2::x()) - height(-Vec2::x()), height(Vec2::y()) - height(-Vec2::y()));
    grid.bounds.clamp(position + stride * slope.try_normalize(0.0).unwrap_or_default())
}

/// Rules out the cells that cannot be reached, or are within `inset` of a wall.
fn rule_out(situation: &Situation, scores: &mut [f64], inset: f64) {
    let Situation { terrain, .. } = *situation;
    let [columns, rows] = terrain.grid.counts;
    let [left, low] = [0, 1]
        .map(|axis| ((inset / terrain.grid.spacing()[axis]) as usize).min(terrain.grid.counts[axis] / 4));
    for (row, scores) in scores.chunks_exact_mut(columns).enumerate() {
        let edge = if (low..rows - low).contains(&row) { left } else { columns };
        scores[..edge].fill(f64::NEG_INFINITY);
        scores[columns - edge..].fill(f64::NEG_INFINITY);
    }
    if terrain.obstacles.is_some() {
        let unreached = scores.iter_mut().enumerate().filter(|(cell, _)| !situation.can_reach(*cell));
        unreached.for_each(|(_, score)| *score = f64::NEG_INFINITY);
    }
}
