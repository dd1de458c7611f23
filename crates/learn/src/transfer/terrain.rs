//! What kind of award this is: how much it varies, and how finely it can be read.

use serde::{Deserialize, Serialize};

use super::geometry::{gaussian, quantile};
use crate::trials::{FAILED, Point, Trial, Trials};

/// Roughness under this fraction of the scale leaves differences useful.
const FAINT: f64 = 1e-3;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Terrain {
    /// How far an ordinary response falls short of a good one.
    pub(super) scale: f64,
    /// The standard deviation of noise or rounding.
    pub(super) grain: f64,
    /// Whether single awards are unreliable, so that answers must come from averages.
    pub(super) noisy: bool,
    /// The size of the loss at which the grain was measured, if it was.
    examined_at: Option<f64>,
}

impl Terrain {
    /// From the `losses` of scattered `points`, and a repeat of the best. The inner `None` is a plateau.
    pub(super) fn sense(points: &[Point], losses: &[f64], trials: &mut Trials) -> Option<Self> {
        let best = Trial::best(points, losses)?;
        let shortfalls = || losses.iter().filter(|&&loss| loss < FAILED).map(|loss| loss - best.loss);
        let lone = shortfalls().count() == 1;
        let scale = if lone {
            best.loss.abs().max(1e-9)
        } else {
            quantile(shortfalls().filter(|&gap| gap > 0.0), 0.4)?
        };
        let mut terrain = Self { scale, grain: 0.0, noisy: false, examined_at: None };
        // Along one line, rounding soon shows by itself. In more dimensions it would first spoil the curvature.
        if !terrain.repeat(&best, trials) && best.point.len() > 1 {
            terrain.measure_grain(&best, false, trials);
        }
        Some(terrain)
    }

    /// Evaluates a trial again under other seeds, and says whether that showed noise.
    fn repeat(&mut self, trial: &Trial, trials: &mut Trials) -> bool {
        let mut again = || trials.one(&trial.point).filter(|&loss| loss < FAILED);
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
    pub(super) fn grain_at(&self, loss: f64) -> f64 {
        self.grain.max(4.0 * f64::EPSILON * loss.abs())
    }

    pub(super) fn suits_descent(&self) -> bool {
        !self.noisy || !self.is_coarse()
    }

    pub(super) fn is_coarse(&self) -> bool {
        self.grain >= FAINT * self.scale
    }

    /// Whether the grain was measured at a much larger loss. Rounding to a number of digits shrinks with it.
    pub(super) fn is_stale(&self, loss: f64) -> bool {
        self.grain > 0.0 && self.examined_at.is_some_and(|size| loss.abs() < 0.03 * size && loss != 0.0)
    }

    /// Looks for the reason that a descent stopped at `best`, and says whether another may now get further.
    pub(super) fn examine(&mut self, best: &Trial, flat: bool, trials: &mut Trials) -> Option<bool> {
        if self.noisy || self.repeat(best, trials) {
            return Some(false);
        }
        if self.examined_at.is_some() && !self.is_stale(best.loss) && !(flat && self.grain == 0.0) {
            return Some(false);
        }
        self.measure_grain(best, true, trials)
    }

    /// Says whether the grain has changed.
    fn measure_grain(&mut self, best: &Trial, stalled: bool, trials: &mut Trials) -> Option<bool> {
        let (grain, erratic) = roughness(best, stalled, trials)?;
        let changed = !(0.25 * self.grain..=4.0 * self.grain).contains(&grain);
        // Rounding can hide on a steep slope, so finding none there settles nothing.
        (self.grain, self.examined_at) = (grain, Some(best.loss.abs()).filter(|_| stalled || grain > 0.0));
        self.noisy = erratic && grain > FAINT * self.scale;
        Some(changed)
    }
}

/// Whether the loss rises evenly on both sides along a random line, with the square of the distance.
pub(super) fn is_smooth_minimum(best: &Trial, trials: &mut Trials) -> Option<bool> {
    let line = gaussian(best.point.len(), &mut trials.random).normalize();
    let line = line.zip_map(&best.point, |way, x| if (1e-3..1.0 - 1e-3).contains(&x) { way } else { 0.0 });
    let losses = trials.batch(&[1e-5, -1e-5, 1e-4, -1e-4].map(|distance| &best.point + distance * &line))?;
    let rises = [0, 1, 2, 3].map(|index| losses[index] - best.loss);
    let ratio = (rises[2] + rises[3]) / (rises[0] + rises[1]);
    Some(rises.iter().all(|&rise| rise > 0.0) && (90.0..110.0).contains(&ratio))
}

/// The scatter of the loss about a smooth curve, from third differences along a short line (after Moré and
/// Wild, 2011), and whether it is erratic: there at the very finest scale, or different under another seed.
fn roughness(best: &Trial, stalled: bool, trials: &mut Trials) -> Option<(f64, bool)> {
    const FINEST: f64 = 1e-8;
    let direction = gaussian(best.point.len(), &mut trials.random).normalize();
    let inwards = direction.zip_map(&best.point, |way, x| way.abs().copysign(0.5 - x));
    let mut spacing = FINEST;
    while trials.one(&(&best.point + spacing * &inwards))? == best.loss {
        spacing *= 8.0;
        if spacing > 0.1 {
            return Some((0.0, false));
        }
    }
    let line: Vec<Point> = (1..=8).map(|steps| &best.point + steps as f64 * spacing * &inwards).collect();
    let losses = trials.batch(&line)?;
    let differences = |values: &[f64]| values.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<f64>>();
    let first = differences(&losses);
    // A descent often stalls on a kink. That turns the line once, and noise turns it again and again.
    let chaotic = spacing == FINEST && first.windows(2).filter(|pair| pair[0] * pair[1] < 0.0).count() >= 2;
    if losses.contains(&FAILED) || (stalled && spacing == FINEST && !chaotic) {
        return Some((0.0, false));
    }
    // Noise that takes few values, such as success or failure, can pass a single repeat.
    let erratic =
        chaotic || (spacing > 1e3 * FINEST || first.contains(&0.0)) && trials.batch(&line)? != losses;
    let third = Point::from_vec(differences(&differences(&first)));
    let grain = third.norm() / (20.0 * third.len() as f64).sqrt();
    Some((
        if grain > 1e3 * f64::EPSILON * (best.loss.abs() + first[0].abs() / spacing) { grain } else { 0.0 },
        erratic,
    ))
}
