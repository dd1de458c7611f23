//! The scale on which values are a Gaussian process, and the way back to their own units.

use peakflock_core::{Z_95, mean_and_sd};

use super::{extent::rounded, process::Local};
use crate::Belief;

/// Values are tried in logarithms if their skewness is above this.
const SKEWED: f64 = 1.0;

/// The values as they are, or the logarithm of their height above a floor, with no offset and a spread of one.
#[derive(Clone, Copy)]
pub(super) struct Warp {
    pub(super) floor: Option<f64>,
    mean: f64,
    pub(super) sd: f64,
    /// The least and the greatest value.
    range: [f64; 2],
}

impl Warp {
    pub(super) fn new(values: &[f64], floor: Option<f64>) -> Self {
        let [mean, sd] =
            mean_and_sd(values.iter().map(|&value| floor.map_or(value, |floor| (value - floor).ln())));
        Self { floor, mean, sd, range: crate::range(values) }
    }

    /// The logarithmic scales that are worth trying, mildest first. Their floors follow the values, so an offset
    /// changes nothing.
    pub(super) fn logarithmic(values: &[f64]) -> Vec<Self> {
        let [mean, sd] = mean_and_sd(values.iter().copied());
        let skewness =
            values.iter().map(|value| ((value - mean) / sd).powi(3)).sum::<f64>() / values.len() as f64;
        if sd == 0.0 || skewness <= SKEWED {
            return Vec::new();
        }
        let median = *values.to_vec().select_nth_unstable_by(values.len() / 2, f64::total_cmp).1;
        let least = crate::range(values)[0];
        // Where most readings are the least one, as around a lone plume, the floor must still lie below them.
        let background = (median - least).max(0.01 * sd);
        [3.0, 0.2].map(|depth| Self::new(values, Some(least - depth * background))).to_vec()
    }

    pub(super) fn apply(&self, value: f64) -> f64 {
        let warped = self.floor.map_or(value, |floor| (value - floor).ln());
        if self.sd > 0.0 { rounded((warped - self.mean) / self.sd) } else { 0.0 }
    }

    pub(super) fn apply_to(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.apply(value)).collect()
    }

    /// How far a value moves for a step of one on this scale.
    pub(super) fn slope_back(&self, value: f64) -> f64 {
        self.sd * self.floor.map_or(1.0, |floor| value - floor)
    }

    /// A trend that runs on past the range of the readings is believed only as far as it stands out from its own doubt.
    /// This is Breiman's garrote, the empirical Bayes estimate of the excess.
    pub(super) fn restrained(&self, Local { mean, variance, .. }: Local) -> f64 {
        let within = mean.clamp(self.apply(self.range[0]), self.apply(self.range[1]));
        let excess = mean - within;
        if excess * excess > variance { mean - variance / excess } else { within }
    }

    /// The belief in the readings' own units.
    pub(super) fn undo(&self, local: Local) -> Belief {
        let centre = self.mean + self.sd * self.restrained(local);
        let [variance, noise] = [local.variance, local.noise].map(|share| share * self.sd.powi(2));
        let Some(floor) = self.floor else { return Belief::normal(centre, variance, noise) };
        // An exponential magnifies doubt, so the mean takes no more of it than the readings' own spread.
        let tame = variance.min(self.sd.powi(2));
        let top = (self.range[1] - floor).ln();
        let middle = (centre + noise.min(self.sd.powi(2)) / 2.0).min(top.max(centre));
        let height = (middle + tame / 2.0).min(top.max(middle)).exp();
        // Twenty logarithms above the highest reading is as good as unbounded, and keeps the exponential finite.
        let interval = |centre: f64, variance: f64| {
            let [low, high] = [-Z_95, Z_95].map(|z| (centre + z * variance.sqrt()).min(top + 20.0).exp());
            [floor + low, floor + high.max(height)]
        };
        Belief {
            mean: floor + height,
            variance: height * height * tame.exp_m1(),
            median: floor + middle.exp(),
            interval: interval(middle, variance),
            reading_interval: interval(centre, variance + noise),
        }
    }
}
