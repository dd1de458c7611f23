//! What kind of award this is: how much it varies, and how finely it can be read.

use serde::{Deserialize, Serialize};

use super::geometry::{gaussian, quantile};
use crate::{
    objective::{FAILED, Objective, Point, Solution},
    tuning::FAINT,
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
    /// From the `losses` of scattered `points`, and a repeat of the best. The inner `None` is a plateau.
    pub(crate) fn sense(points: &[Point], losses: &[f64], objective: &mut Objective) -> Option<Self> {
        let best = Solution::best(points, losses)?;
        let shortfalls = || losses.iter().filter(|&&loss| loss < FAILED).map(|loss| loss - best.loss);
        let lone = shortfalls().count() == 1;
        let scale = if lone {
            best.loss.abs().max(1e-9)
        } else {
            quantile(shortfalls().filter(|&gap| gap > 0.0), 0.4)?
        };
        let mut profile = Self { scale, grain: 0.0, noisy: false, examined: false };
        // Along one line, rounding soon shows by itself. In more dimensions it would first spoil the curvature.
        if !profile.repeat(&best, objective) && best.point.len() > 1 {
            profile.measure_grain(&best, false, objective);
        }
        Some(profile)
    }

    /// Evaluates a trial again under other seeds, and says whether that showed noise.
    fn repeat(&mut self, trial: &Solution, objective: &mut Objective) -> bool {
        let mut again = || objective.one(&trial.point).filter(|&loss| loss < FAILED);
        let Some(second) = again().filter(|loss| (loss - trial.loss).abs() > 1e-12 * trial.loss.abs()) else {
            return false;
        };
        let losses =
            Point::from_vec([trial.loss, second].into_iter().chain((0..2).filter_map(|_| again())).collect());
        self.grain = losses.add_scalar(-losses.mean()).norm() / (losses.len() as f64 - 1.0).sqrt();
        self.noisy |= self.grain > 1e-9 * self.scale;
        true
    }

    /// The grain, or what the arithmetic leaves of a loss of this size.
    pub(crate) fn grain_at(&self, loss: f64) -> f64 {
        self.grain.max(4.0 * f64::EPSILON * loss.abs())
    }

    pub(crate) fn is_coarse(&self) -> bool {
        self.grain >= FAINT * self.scale
    }

    /// Looks for the reason that a descent stopped at `best`, and says whether another may now get further.
    pub(crate) fn examine(&mut self, best: &Solution, flat: bool, objective: &mut Objective) -> Option<bool> {
        if self.noisy || self.repeat(best, objective) {
            return Some(false);
        }
        if self.examined && !(flat && self.grain == 0.0) {
            return Some(false);
        }
        self.measure_grain(best, true, objective)
    }

    /// Says whether the grain has changed.
    fn measure_grain(&mut self, best: &Solution, stalled: bool, objective: &mut Objective) -> Option<bool> {
        let (grain, erratic) = roughness(best, stalled, objective)?;
        let changed = !(0.25 * self.grain..=4.0 * self.grain).contains(&grain);
        // Rounding can hide on a steep slope, so finding none there settles nothing.
        self.examined = stalled || grain > 0.0;
        self.grain = grain;
        self.noisy = erratic && grain > FAINT * self.scale;
        Some(changed)
    }
}

/// Along a random line, how many times more the loss rises at `reach` than at a tenth of it. It is zero unless
/// the loss rises on both sides.
pub(crate) fn rise_ratio(best: &Solution, reach: f64, objective: &mut Objective) -> Option<f64> {
    let line = gaussian(best.point.len(), &mut objective.random).normalize();
    let line = line.zip_map(&best.point, |way, x| if (1e-3..1.0 - 1e-3).contains(&x) { way } else { 0.0 });
    let losses = objective.batch(&[0.1, -0.1, 1.0, -1.0].map(|share| &best.point + share * reach * &line))?;
    let rises = [0, 1, 2, 3].map(|index| losses[index] - best.loss);
    let rising = rises.iter().all(|&rise| rise > 0.0) && !losses.contains(&FAILED);
    Some(if rising { (rises[2] + rises[3]) / (rises[0] + rises[1]) } else { 0.0 })
}

/// The scatter of the loss about a smooth curve, from third differences along a short line (after Moré and
/// Wild, 2011), and whether it is erratic: there at the very finest scale, or different under another seed.
fn roughness(best: &Solution, stalled: bool, objective: &mut Objective) -> Option<(f64, bool)> {
    const FINEST: f64 = 1e-8;
    let direction = gaussian(best.point.len(), &mut objective.random).normalize();
    let inwards = direction.zip_map(&best.point, |way, x| way.abs().copysign(0.5 - x));
    let mut spacing = FINEST;
    while objective.one(&(&best.point + spacing * &inwards))? == best.loss {
        spacing *= 8.0;
        if spacing > 0.1 {
            return Some((0.0, false));
        }
    }
    let line: Vec<Point> = (1..=8).map(|steps| &best.point + steps as f64 * spacing * &inwards).collect();
    let losses = objective.batch(&line)?;
    let differences = |values: &[f64]| values.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<f64>>();
    let first = differences(&losses);
    // A descent often stalls on a kink. That turns the line once, and noise turns it again and again.
    let chaotic = spacing == FINEST && first.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count() >= 2;
    if losses.contains(&FAILED) || (stalled && spacing == FINEST && !chaotic) {
        return Some((0.0, false));
    }
    // Noise that takes few values, such as success or failure, can pass a single repeat.
    let erratic =
        chaotic || (spacing > 1e3 * FINEST || first.contains(&0.0)) && objective.batch(&line)? != losses;
    let third = Point::from_vec(differences(&differences(&first)));
    let grain = third.norm() / (20.0 * third.len() as f64).sqrt();
    Some((
        if grain > 1e3 * f64::EPSILON * (best.loss.abs() + first[0].abs() / spacing) { grain } else { 0.0 },
        erratic,
    ))
}
