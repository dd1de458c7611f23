//! Takes units and offsets out of places, times and values, and puts them back.

use peakflock_core::{Bounds, Vec2, mean_and_sd};

use super::{kernel::Point, system::Prediction};
use crate::Readings;

/// Values are tried in logarithms if their skewness is above this.
const SKEWED: f64 = 1.0;

/// Drops the last bits, which are all that a change of units or offset can reach.
fn rounded(value: f64) -> f64 {
    const STEPS: f64 = (1_u64 << 30) as f64;
    (value * STEPS).round() / STEPS
}

#[derive(Clone, Copy)]
pub(super) struct Extent {
    origin: Vec2,
    /// The longer side of the survey.
    pub(super) size: f64,
    last: f64,
    pub(super) duration: f64,
}

impl Extent {
    pub(super) fn of(readings: Readings) -> Self {
        let bounds =
            Bounds::around(readings.positions.iter().copied()).expect("there is at least one reading");
        let times = || readings.times.unwrap_or(&[0.0]).iter().copied();
        let first = times().fold(f64::MAX, f64::min);
        let last = times().fold(f64::MIN, f64::max);
        let or_one = |span: f64| if span > 0.0 { span } else { 1.0 };
        Self { origin: bounds.min, size: or_one(bounds.size().max()), last, duration: or_one(last - first) }
    }

    /// With no time, the point is at the last reading's.
    pub(super) fn point(&self, position: Vec2, time: Option<f64>) -> Point {
        let age = time.map_or(0.0, |time| (self.last - time) / self.duration);
        ((position - self.origin) / self.size).push(age).map(rounded)
    }

    pub(super) fn points(&self, readings: Readings) -> Vec<Point> {
        let point = |(row, &position)| self.point(position, readings.times.map(|times: &[f64]| times[row]));
        readings.positions.iter().enumerate().map(point).collect()
    }
}

/// The scale on which the values are a Gaussian process: as they are, or the logarithm of their height above a floor.
#[derive(Clone, Copy)]
pub(super) struct Warp {
    pub(super) floor: Option<f64>,
    mean: f64,
    pub(super) sd: f64,
    /// The highest of the values on that scale.
    top: f64,
}

impl Warp {
    pub(super) fn new(values: &[f64], floor: Option<f64>) -> Self {
        let warped = values.iter().map(|&value| floor.map_or(value, |floor| (value - floor).ln()));
        let [mean, sd] = mean_and_sd(warped.clone());
        Self { floor, mean, sd, top: warped.fold(f64::MIN, f64::max) }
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
        let least = values.iter().copied().fold(f64::MAX, f64::min);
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

    /// The belief in the readings' own units. `noise` is their variance on this scale.
    pub(super) fn undo(&self, (mean, variance): Prediction, noise: f64) -> Prediction {
        let Some(floor) = self.floor else { return (self.mean + self.sd * mean, variance * self.sd.powi(2)) };
        // An exponential would magnify a trend that runs on into unread ground, so there the readings' own mean and
        // spread take over.
        let mean = self.mean + self.sd * mean / (1.0 + 2.0 * variance * variance);
        let [variance, noise] = [variance.min(1.0), noise].map(|share| share * self.sd.powi(2));
        let height = (mean + (variance + noise) / 2.0).min(self.top + 1.0).exp();
        (floor + height, height * height * variance.exp_m1())
    }
}
