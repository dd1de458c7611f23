//! An earlier map as a covariate: the field is some multiple of it, plus a Gaussian process for the rest.
//!
//! The multiple is learnt from the differences between one sensor's readings a short way apart. Those are nearly
//! independent of each other, and hold no offset.

use std::{collections::BTreeMap, sync::Arc};

use peakflock_core::{Grid, Vec2, mean_and_sd};
use serde::{Deserialize, Serialize};

use crate::Sample;

/// Readings are compared once they are this share of the side apart, which is two cells of the usual grid.
const STRIDE: f64 = 0.04;
/// Neighbouring differences still share a slope, so this many count as one.
const SHARED: f64 = 3.0;
/// Before any reading, the map is as likely to be of no use as to be right up to a factor of 1 ± this.
const FACTOR_SD: f64 = 0.5;

/// A field's values at the points of a grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PriorMap {
    grid: Grid,
    mean: f64,
    /// Less the mean.
    values: Arc<[f64]>,
}

impl PriorMap {
    /// A value that is NaN is unknown, and stands at the mean of the rest. `None` if all are.
    pub fn new(grid: Grid, values: &[f64]) -> Option<Self> {
        let known: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
        let [mean, _] = mean_and_sd(known.iter().copied());
        let values = values.iter().map(|value| if value.is_finite() { value - mean } else { 0.0 }).collect();
        (!known.is_empty()).then_some(Self { grid, mean, values })
    }

    pub fn scaled(&self, factor: f64) -> Self {
        let values = self.values.iter().map(|value| factor * value).collect();
        Self { grid: self.grid, mean: factor * self.mean, values }
    }

    fn at(&self, point: Vec2) -> f64 {
        self.grid.interpolate(&self.values, point).0
    }
}

/// A prior map, as far as the readings bear it out.
#[derive(Clone, Debug)]
pub(crate) struct Trend {
    map: PriorMap,
    /// The mean and variance of the multiple.
    factor: f64,
    variance: f64,
}

impl Trend {
    pub(crate) fn new(map: PriorMap) -> Self {
        Self { map, factor: 0.0, variance: 0.0 }.fitted(&[], 1.0)
    }

    /// The level that the rest is taken to have before any reading.
    pub(crate) fn level(&self) -> f64 {
        self.map.mean
    }

    /// The trend's value at a point, and its variance.
    pub(crate) fn at(&self, point: Vec2) -> (f64, f64) {
        let value = self.map.at(point);
        (self.factor * value, self.variance * value * value)
    }

    pub(crate) fn residual(&self, sample: &Sample) -> Sample {
        Sample { value: sample.value - self.at(sample.position).0, ..*sample }
    }

    /// The posterior of the multiple, over the two hypotheses that it is 0 and that it is about 1.
    pub(crate) fn fitted(&self, samples: &[Sample], noise_variance: f64) -> Self {
        let steps = self.steps(samples);
        let count = steps.len() as f64 / SHARED;
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            steps.iter().map(|&[map, read]| term(map, read)).sum::<f64>() / SHARED
        };
        // One more step of pure noise keeps a few exact readings from making either hypothesis certain.
        let scatter = |factor: f64| {
            (sum(&|map, read| (read - factor * map).powi(2)) + 2.0 * noise_variance) / (count + 1.0)
                + f64::MIN_POSITIVE
        };
        let squares = sum(&|map, _| map * map);
        let products = sum(&|map, read| map * read);
        let noise = scatter(if squares > 0.0 { products / squares } else { 1.0 });
        let variance = noise / (squares + noise / FACTOR_SD.powi(2));
        let factor = (1.0 + (products - squares) / (squares + noise / FACTOR_SD.powi(2))).max(0.0);
        let log_odds = 0.5 * count * (scatter(0.0) / scatter(factor)).ln()
            + 0.5 * (variance / FACTOR_SD.powi(2)).ln()
            - 0.5 * ((factor - 1.0) / FACTOR_SD).powi(2).ln_1p();
        let chance = if log_odds.is_nan() { 0.5 } else { (1.0 + (-log_odds).exp()).recip() };
        let variance = chance * (variance + (1.0 - chance) * factor * factor);
        Self { map: self.map.clone(), factor: chance * factor, variance }
    }

    /// How much the map and the readings rise over each stride of each sensor.
    fn steps(&self, samples: &[Sample]) -> Vec<[f64; 2]> {
        let stride = STRIDE * self.map.grid.bounds.scale();
        let mut starts = BTreeMap::new();
        let step = |end: &Sample| {
            let start = starts.entry(end.stretch.sensor).or_insert(*end);
            let start =
                ((end.position - start.position).norm() >= stride).then(|| std::mem::replace(start, *end))?;
            Some([self.map.at(end.position) - self.map.at(start.position), end.value - start.value])
        };
        samples.iter().filter_map(step).collect()
    }
}

#[cfg(test)]
mod tests {
    use peakflock_core::random::stream;
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn the_multiple_is_found_whatever_the_offset_and_an_unrelated_map_gets_none() {
        let grid = Grid::about([0.0, 0.0, 100.0, 100.0].into(), 101);
        let old = |point: Vec2| (point.x / 9.0).sin() * (point.y / 7.0).cos();
        let other = |point: Vec2| (point.x / 5.0 + 1.0).cos() * (point.y / 13.0).sin();
        let trend = Trend::new(PriorMap::new(grid, &grid.points().map(old).collect::<Vec<_>>()).unwrap());
        for (of_old, of_other) in [(1.0, 0.0), (0.4, 0.2), (30.0, 0.0), (0.0, 1.0)] {
            let mut random = stream(1, "trend", &[]);
            let sample = |tick: u32| {
                let angle = f64::from(tick) / 25.0;
                let place = Vec2::new(angle.cos(), (1.3 * angle).sin()).map(|at| 50.0 + 45.0 * at);
                let noise = 0.05 * random.sample::<f64, _>(StandardNormal);
                Sample::single(
                    tick.into(),
                    place,
                    7.0 + of_old * old(place) + of_other * other(place) + noise,
                )
            };
            let fitted = trend.fitted(&(0..600).map(sample).collect::<Vec<_>>(), 0.0025);
            assert!(
                (fitted.factor - of_old).abs() < 0.06 * of_old.max(1.0),
                "{} for {of_old}",
                fitted.factor
            );
        }
    }
}
