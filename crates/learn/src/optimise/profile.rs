//! What kind of award this is: how much it varies, and how finely it can be read.

use serde::{Deserialize, Serialize};

use super::{gaussian, quantile};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::*,
};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// How far an ordinary response falls short of a good one.
    pub(crate) scale: f64,
    /// The standard deviation of noise or rounding.
    pub(crate) grain: f64,
    /// Whether single awards are unreliable, so that answers must come from averages.
    pub(crate) noisy: bool,
    /// Whether the grain has been measured.
    examined: bool,
}

impl Profile {
    /// From the `losses` of scattered `points`, and a closer look at the best. `None` on a plateau.
    pub(crate) fn sense(points: &[Point], losses: &[f64], objective: &mut Objective) -> Option<Self> {
        let best = Solution::best(points, losses)?;
        let mut gaps: Vec<f64> =
            losses.iter().filter(|&&loss| loss < FAILED).map(|loss| loss - best.loss).collect();
        let lone = (gaps.len() == 1).then_some(best.loss.abs().max(NEGLIGIBLE));
        // A flat penalty counts once, however much of the cube it covers.
        gaps.sort_by(f64::total_cmp);
        gaps.dedup();
        let scale = lone.or(quantile(gaps.split_off(1), SCALE_QUANTILE))?;
        // Along one line, rounding soon shows by itself. In more dimensions it would first spoil the Hessian.
        let mut profile = Self { scale, grain: 0.0, noisy: false, examined: best.point.len() == 1 };
        profile.examine(&best, false, objective);
        // Rounding can hide on a steep slope, so finding none there settles nothing.
        Some(Self { examined: profile.grain > 0.0, ..profile })
    }

    /// The grain, or what the arithmetic leaves of a loss of this size.
    pub(crate) fn grain_at(&self, loss: f64) -> f64 {
        self.grain.max(4.0 * f64::EPSILON * loss.abs())
    }

    pub(crate) fn is_coarse(&self) -> bool {
        self.grain >= FAINT * self.scale
    }

    /// Looks for noise at `best`, and then for rounding. Says whether it has found another grain of rounding.
    pub(crate) fn examine(&mut self, best: &Solution, flat: bool, objective: &mut Objective) -> Option<bool> {
        let mut again = || objective.one(&best.point).filter(|&loss| loss < FAILED);
        if let Some(second) = again().filter(|loss| (loss - best.loss).abs() > NEGLIGIBLE * best.loss.abs()) {
            let losses = Point::from_vec(
                [Some(best.loss), Some(second), again(), again()].into_iter().flatten().collect(),
            );
            self.grain = losses.add_scalar(-losses.mean()).norm() / (losses.len() as f64 - 1.0).sqrt();
            self.noisy |= self.grain > self.scale / MAX_CONDITION;
            return Some(false);
        }
        (!self.noisy && (!self.examined || (flat && self.grain == 0.0))).then_some(())?;
        let (grain, erratic) = roughness(best, objective)?;
        let changed = grain.max(self.grain) > NEW_GRAIN * grain.min(self.grain);
        *self = Self { grain, noisy: erratic && grain > FAINT * self.scale, examined: true, ..*self };
        Some(changed)
    }
}

/// Along a random line, how many times more the loss rises at four steps than at one: 16 on a parabola, and 4
/// on a cone. It is zero unless the loss rises steadily on both sides.
pub(crate) fn rise_ratio(best: &Solution, objective: &mut Objective) -> Option<f64> {
    let line = gaussian(best.point.len(), &mut objective.random).normalize() * RIPPLE_STEP;
    let losses = objective
        .batch(&[1.0, 2.0, 3.0, 4.0, -1.0, -2.0, -3.0, -4.0].map(|steps| &best.point + steps * &line))?;
    let steady = losses.chunks(4).all(|side| side[0] > best.loss && side.is_sorted_by(|a, b| a < b));
    let rise = |steps: usize| losses[steps - 1].midpoint(losses[steps + 3]) - best.loss;
    Some(if steady { (rise(4) / rise(1)).min(f64::MAX) } else { 0.0 })
}

/// The scatter of the loss about a smooth curve, from third differences along a short line (after Moré and
/// Wild, 2011), and whether it is erratic: there at the very finest scale, or different under another seed.
fn roughness(best: &Solution, objective: &mut Objective) -> Option<(f64, bool)> {
    let direction = gaussian(best.point.len(), &mut objective.random).normalize();
    let inwards = direction.zip_map(&best.point, |way, x| way.abs().copysign(0.5 - x));
    let mut spacing = MIN_PROBE;
    while objective.one(&(&best.point + spacing * &inwards))? == best.loss {
        spacing *= MAX_EXTENSION;
        if spacing > MAX_PROBE {
            return Some((0.0, false));
        }
    }
    let line: Vec<Point> = (1..=8).map(|steps| &best.point + f64::from(steps) * spacing * &inwards).collect();
    let losses = objective.batch(&line)?;
    let differences = |values: &[f64]| values.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<f64>>();
    let first = differences(&losses);
    // A kink turns the line once, and noise turns it again and again.
    let chaotic =
        spacing == MIN_PROBE && first.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count() >= 2;
    if losses.contains(&FAILED) || (spacing == MIN_PROBE && !chaotic) {
        return Some((0.0, false));
    }
    // Noise that takes few values, such as success or failure, can pass a single repeat.
    let erratic = chaotic || objective.batch(&line)? != losses;
    let third = Point::from_vec(differences(&differences(&first)));
    let grain = third.norm() / (20.0 * third.len() as f64).sqrt();
    let arithmetic = NEGLIGIBLE * (best.loss.abs() + first[0].abs() / spacing);
    Some((if grain > arithmetic { grain } else { 0.0 }, erratic))
}
