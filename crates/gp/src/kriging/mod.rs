//! The posterior of a learnt Gaussian process, worked out where it is asked for from the readings around there.
//!
//! It keeps no state but the readings, so taking one back, or changing the model, costs only putting them in again.

mod maps;
mod patch;
mod quadtree;

use peakflock_core::{Bounds, Vec2};

use self::quadtree::{Cluster, Focus, Quadtree};
use crate::{
    Sample,
    hyperparameters::Hyperparameters,
    kernel::{Kernel, LENGTHS},
    numerics::simd::vectorised,
    prior::Trend,
};

/// Readings within this share of the finest width are not told apart.
const RESOLUTION: f64 = 0.125;
/// Readings stay merged while that adds under this share of one's noise, which even 50 of them would not feel.
const HARMLESS_BLUR: f32 = 0.005;
/// The least radius of a patch, in finest widths. At 3, maps of four terrains were 12% worse.
const FOCUS: f64 = 0.7;

/// The field at one place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    pub(crate) mean: f64,
    pub(crate) variance: f64,
    /// What the variance would be if the field were equally rough everywhere.
    pub(crate) even_variance: f64,
    /// See [`peakflock_core::Sites::reach`].
    pub(crate) reach: f64,
}

/// The places in a patch of a chart, which is drawn in every tick, and in one of a map that someone will look at. With
/// their clusters, they fill whole vectors.
pub(crate) const CHART_PLACES: usize = 17;
const MAP_PLACES: usize = 65;

#[derive(Clone, Debug)]
pub(crate) struct Kriging {
    origin: Vec2,
    side: f64,
    finest: f64,
    noise_variance: f64,
    fitted: Hyperparameters,
    /// The field's standard deviation, and the kernel in that unit.
    unit: f64,
    kernel: Kernel,
    /// Ticks are counted from here, so that single precision holds them.
    epoch: f64,
    tree: Quadtree,
    /// The semivariance at each of the kernel's lengths.
    variogram: [f32; LENGTHS.len()],
    /// What is taken off each reading, and added to each prediction. Change it only with a restart.
    pub(crate) trend: Option<Trend>,
}

impl Kriging {
    pub(crate) fn new(bounds: Bounds, finest: f64, noise_variance: f64, fitted: &Hyperparameters) -> Self {
        let side = bounds.scale();
        // A user who rules out only wide sources still wants the top of each found closely.
        let finest = finest.min(LENGTHS[2] * side);
        let mut kriging = Self {
            origin: bounds.min,
            side,
            finest,
            noise_variance,
            fitted: *fitted,
            unit: 1.0,
            kernel: Kernel::default(),
            epoch: 0.0,
            variogram: Default::default(),
            trend: None,
            tree: Quadtree::new((bounds.size().max() / side) as f32, (RESOLUTION * finest / side) as f32),
        };
        kriging.restart(fitted, 0.0);
        kriging
    }

    /// Forgets every reading.
    pub(crate) fn restart(&mut self, fitted: &Hyperparameters, now: f64) {
        self.fitted = *fitted;
        self.unit = fitted.variance().sqrt();
        self.kernel = fitted.kernel(self.unit);
        self.variogram =
            self.kernel.in_space(LENGTHS.map(|length| length.powi(2) as f32)).map(|shared| 1.0 - shared);
        self.epoch = now;
        let sizes = LENGTHS.map(|length| length.powi(2) as f32);
        let noise = ((self.noise_variance + fitted.nugget) / self.unit.powi(2)) as f32;
        let harmless = sizes
            .into_iter()
            .zip(self.kernel.blur(sizes))
            .take_while(|(_, blur)| *blur < HARMLESS_BLUR * noise);
        self.tree.clear(harmless.last().map_or(0.0, |(size, _)| size));
    }

    fn place(&self, position: Vec2) -> [f32; 2] {
        ((position - self.origin) / self.side).cast().into()
    }

    pub(crate) fn add(&mut self, sample: &Sample) {
        let sample = self.trend.as_ref().map_or(*sample, |trend| trend.residual(sample));
        let place = self.place(sample.position);
        let noise = (self.noise_variance + self.fitted.nugget) / self.unit.powi(2);
        let reading = Cluster {
            place,
            tick: (sample.tick - self.epoch) as f32,
            value: ((sample.value - self.fitted.mean) / self.unit).clamp(-1e6, 1e6) as f32,
            count: sample.count.clamp(1e-9, 1e9) as f32,
            noise: noise.clamp(1e-9, 1e9) as f32,
            low: place,
            high: place,
        };
        self.tree.insert(&reading, &self.kernel);
    }

    pub(crate) fn field_sd(&self) -> f64 {
        self.unit
    }

    /// How far a place changes in `ticks`: 1 when half of its correlation is gone.
    pub(crate) fn change(&self, ticks: f64) -> f64 {
        self.kernel.change(ticks as f32).into()
    }

    /// The distance over which the field itself varies by as much as an error of this variance. Nearer than that, two
    /// places cannot err apart.
    fn reach(&self, variance: f32) -> f64 {
        let level =
            self.variogram.partition_point(|&semivariance| semivariance < variance).min(LENGTHS.len() - 1);
        self.side * LENGTHS[level] * f64::from(variance / self.variogram[level].max(variance)).sqrt()
    }

    /// The posterior at places that lie close together. Around the last, readings are taken one by one.
    pub(crate) fn chart(&self, positions: &[Vec2; CHART_PLACES], now: f64) -> [Prediction; CHART_PLACES] {
        let around = Bounds::around(positions[..CHART_PLACES - 1].iter().copied()).expect("there are places");
        self.predict::<30, CHART_PLACES, 48>(positions, around, now)
    }

    /// The same from more clusters, which are smallest within `around`.
    fn map(&self, positions: &[Vec2; MAP_PLACES], around: Bounds, now: f64) -> [Prediction; MAP_PLACES] {
        self.predict::<54, MAP_PLACES, 120>(positions, around, now)
    }

    fn predict<const CLUSTERS: usize, const PLACES: usize, const WIDTH: usize>(
        &self,
        positions: &[Vec2; PLACES],
        around: Bounds,
        now: f64,
    ) -> [Prediction; PLACES] {
        let places = positions.map(|position| self.place(position));
        let radius = |length: f64| (length.max(FOCUS * self.finest) / self.side) as f32;
        let whole = Focus {
            centre: self.place(around.at(Vec2::repeat(0.5))),
            radius: radius(0.5 * around.size().norm()),
        };
        let foci = [whole, Focus { centre: places[PLACES - 1], radius: radius(0.0) }];
        let now = (now - self.epoch) as f32;
        let clusters = &mut Vec::with_capacity(96);
        let predictions = vectorised(
            #[inline(always)]
            || {
                // The farthest quarter of the clusters are left out, since nearer ones screen them.
                self.tree.gather(foci, now, &self.kernel, [4 * CLUSTERS / 3, CLUSTERS], clusters);
                patch::predict::<CLUSTERS, PLACES, WIDTH>(clusters, &places, whole, now, &self.kernel)
            },
        );
        let mut predictions = predictions.map(|prediction| Prediction {
            reach: self.reach(prediction.even_variance),
            mean: self.fitted.mean + self.unit * f64::from(prediction.mean),
            variance: self.unit.powi(2) * f64::from(prediction.variance),
            even_variance: self.unit.powi(2) * f64::from(prediction.even_variance),
        });
        if let Some(trend) = &self.trend {
            for (prediction, &position) in predictions.iter_mut().zip(positions) {
                let (mean, variance) = trend.at(position);
                // Readings nearby make up for a wrong multiple as far as they explain the rest.
                let unexplained = (prediction.even_variance / self.unit.powi(2)).min(1.0);
                prediction.mean += mean;
                prediction.variance += unexplained * variance;
            }
        }
        predictions
    }
}
