//! Kriging with everything learnt from the readings, at a cost that grows in step with their number.

mod fit;
mod kernel;
mod likelihood;
mod process;
mod scales;
mod search;
mod system;
mod tree;
mod waves;

use peakflock_core::{Bounds, Vec2};
use serde::Serialize;

pub use self::kernel::Smoothness;
use self::{
    fit::RoughFit,
    kernel::{Kernel, Point},
    likelihood::sample_runs,
    process::{Process, Scaled},
    scales::{Extent, Warp},
    search::Fit,
};
use crate::{
    Readings, Validation,
    validation::{HeldOut, is_better},
};

/// Readings are held out in about this many runs of this many neighbours.
const HELD_OUT_RUNS: [usize; 2] = [64, 32];
/// A map of the last moment needs a time scale of this share of the survey's duration, or else recent readings across
/// this share of its extent. And it may leave no more than this share of the variance unexplained.
const MIN_MEMORY: f64 = 0.05;
const MIN_RECENT_EXTENT: f64 = 0.5;
const MAX_FORGOTTEN: f64 = 0.7;

pub(crate) struct Kriging {
    extent: Extent,
    warp: Warp,
    process: Process,
    /// The field's variance, on the warped scale.
    variance: f64,
    /// Whether the field changed too fast for the end of the survey to be mapped by itself.
    outpaced: bool,
    /// The result of leaving out one place at a time.
    pub(crate) validation: Option<Validation>,
}

/// What it takes to build a [`Kriging`] again without fitting it.
struct Recipe {
    warp: Warp,
    kernel: Kernel,
    variance: f64,
    outpaced: bool,
}

/// What was learnt, in the readings' own units. Under a logarithm, the standard deviations are those of the logarithm.
#[derive(Clone, Debug, Serialize)]
pub struct KrigingModel {
    pub kernel: Smoothness,
    /// Along the direction in which the field is smoothest, and across it.
    pub length_scales: [f64; 2],
    /// That direction, in degrees from the x axis towards the y axis.
    pub direction: f64,
    /// `None` if the field is mapped as unchanging.
    pub time_scale: Option<f64>,
    pub changes_too_fast: bool,
    pub field_sd: f64,
    pub noise_sd: f64,
    /// If set, the process models ln(value − this).
    pub log_floor: Option<f64>,
}

impl Kriging {
    /// Learns the noise too, unless it is given.
    pub(crate) fn fit(readings: Readings, noise_sd: Option<f64>) -> Self {
        let extent = Extent::of(readings);
        let points = extent.points(readings);
        let fit = |mut warp: Warp| {
            if warp.sd == 0.0 {
                warp.sd = noise_sd.unwrap_or(0.0);
            }
            let noise = noise_sd.map(|sd| if sd > 0.0 { (sd / warp.sd).powi(2) } else { 0.0 });
            Self::fit_on(extent, warp, &points, readings.values, noise)
        };
        let mut best = fit(Warp::new(readings.values, None));
        let held_out = best.pick_held_out();
        let mut checks = best.try_on(&held_out, &points, readings.values);
        // A noise that is given is additive in the values' own units, which a logarithm would not respect.
        let worth_trying = noise_sd.is_none() && checks.len() >= Validation::MIN_READINGS;
        let warps = if worth_trying { Warp::logarithmic(readings.values) } else { Vec::new() };
        for (warp, clearly) in warps.into_iter().zip([1.0, 2.0]) {
            // A process over a million readings is large, so only one is held at a time.
            let before = best.into_recipe();
            best = fit(warp);
            let challenge = best.try_on(&held_out, &points, readings.values);
            // Each logarithm is stronger than the last, so it needs more evidence, and one that lacks it ends the
            // search.
            if !is_better(&challenge, &checks, clearly) {
                drop(best);
                best = Self::build(extent, before, &points, readings.values);
                break;
            }
            checks = challenge;
        }
        let noise = noise_sd.filter(|&sd| sd > 0.0).map(|sd| (sd / best.warp.sd).powi(2));
        best.variance = best.process.polish(noise).unwrap_or(best.variance);
        Self { validation: Validation::of(&checks, readings.values.iter().copied()), ..best }
    }

    /// The noise of the readings, in their own units.
    pub(crate) fn noise_sd(readings: Readings) -> f64 {
        let extent = Extent::of(readings);
        let warp = Warp::new(readings.values, None);
        Self::fit_on(extent, warp, &extent.points(readings), readings.values, None).model().noise_sd
    }

    fn fit_on(extent: Extent, warp: Warp, points: &[Point], values: &[f64], noise: Option<f64>) -> Self {
        let warped = warp.apply_to(values);
        let rough = RoughFit::new(Scaled { points, values: &warped }, noise);
        let build = |Fit { kernel, variance, .. }, outpaced| {
            Self::build(extent, Recipe { warp, kernel, variance, outpaced }, points, values)
        };
        let changing = rough.changing();
        let lasting =
            changing.map(|fit| build(fit, false)).filter(|kriging| kriging.outlasts_the_survey(points));
        lasting.unwrap_or_else(|| build(rough.still(), changing.is_some()))
    }

    fn build(extent: Extent, recipe: Recipe, points: &[Point], values: &[f64]) -> Self {
        let Recipe { warp, kernel, variance, outpaced } = recipe;
        let process = Process::new(kernel, Scaled { points, values: &warp.apply_to(values) });
        Self { extent, warp, process, variance, outpaced, validation: None }
    }

    fn into_recipe(self) -> Recipe {
        Recipe {
            warp: self.warp,
            kernel: self.process.kernel,
            variance: self.variance,
            outpaced: self.outpaced,
        }
    }

    /// Whether a map of the last moment still says something of the whole area. It does not where "change" is only a
    /// sensor's lag or a gust, seen along one track.
    fn outlasts_the_survey(&self, points: &[Point]) -> bool {
        let memory = self.process.kernel.pace.recip();
        let recent = Bounds::around(points.iter().filter(|point| point.z <= memory).map(|point| point.xy()));
        let reaches_across = recent.is_some_and(|recent| recent.size().max() >= MIN_RECENT_EXTENT);
        let sample = points.iter().step_by(points.len().div_ceil(199));
        let places: Vec<_> = sample.map(|point| point.xy().push(0.0)).collect();
        let unknown = |(_, variance): (f64, f64)| (variance * self.variance.max(1.0)).min(1.0);
        let forgotten =
            self.process.predict(&places).into_iter().map(unknown).sum::<f64>() / places.len() as f64;
        (memory >= MIN_MEMORY || reaches_across) && forgotten <= MAX_FORGOTTEN
    }

    /// Rows with their weights: one from each pool, or from a sample of the pools.
    fn pick_held_out(&self) -> Vec<(usize, f64)> {
        let tree = &self.process.tree;
        let entries: Vec<_> = match tree.entries.len() {
            ..=process::EXACT_SITES => tree.entries.clone(),
            _ => tree
                .leaves()
                .map(|leaf| tree.entries[leaf.entries().start.midpoint(leaf.entries().end)])
                .collect(),
        };
        let runs = sample_runs(&entries, HELD_OUT_RUNS[1], HELD_OUT_RUNS[0], |entry| entry.value);
        runs.into_iter()
            .flat_map(|(run, weight)| run.iter().map(move |entry| (entry.reading as usize, weight)))
            .collect()
    }

    fn try_on(&self, rows: &[(usize, f64)], points: &[Point], values: &[f64]) -> Vec<HeldOut> {
        let beliefs =
            self.process.predict_held_out(&rows.iter().map(|&(row, _)| points[row]).collect::<Vec<_>>());
        let check = |(&(row, weight), (mean, variance)): (&(usize, f64), (f64, f64))| {
            let sd = (self.variance * (variance + self.process.kernel.noise)).sqrt();
            HeldOut {
                error: self.in_units((mean, variance)).0 - values[row],
                score: (mean - self.warp.apply(values[row])) / sd,
                sd: sd * self.warp.slope_back(values[row]),
                weight,
            }
        };
        rows.iter().zip(beliefs).map(check).collect()
    }

    fn in_units(&self, (mean, variance): (f64, f64)) -> (f64, f64) {
        self.warp.undo((mean, variance * self.variance), self.process.kernel.noise * self.variance)
    }

    /// How many points along a side of this length would show the map's detail.
    pub(crate) fn points_across(&self, side: f64) -> f64 {
        (3.0 * side / self.model().length_scales[1]).max((self.process.tree.leaf_count() as f64).sqrt() / 2.0)
    }

    pub(crate) fn model(&self) -> KrigingModel {
        let Kernel { shape, length, noise, stretch: [a, b], pace, .. } = self.process.kernel;
        let field_sd = self.variance.sqrt() * self.warp.sd;
        KrigingModel {
            kernel: shape,
            length_scales: [1.0, -1.0].map(|sign| length * self.extent.size * (sign * a.hypot(b)).exp()),
            direction: (0.0 - b).atan2(0.0 - a).to_degrees() / 2.0,
            time_scale: (pace > 0.0).then(|| self.extent.duration / pace),
            changes_too_fast: self.outpaced,
            field_sd,
            noise_sd: field_sd * noise.sqrt(),
            log_floor: self.warp.floor,
        }
    }

    pub(crate) fn at(&self, points: &[Vec2]) -> Vec<(f64, f64)> {
        let points: Vec<_> = points.iter().map(|&position| self.extent.point(position, None)).collect();
        self.process.predict(&points).into_iter().map(|belief| self.in_units(belief)).collect()
    }
}

/// A surface through the readings themselves, which never leaves their range. Readings at one place are averaged.
pub fn interpolate(readings: Readings, points: &[Vec2]) -> Vec<f64> {
    let readings = Readings { times: None, ..readings };
    let extent = Extent::of(readings);
    let warp = Warp::new(readings.values, None);
    let values = warp.apply_to(readings.values);
    let kernel = Kernel::plain(Smoothness::Exponential, 0.1, 0.0);
    let process = Process::new(kernel, Scaled { points: &extent.points(readings), values: &values });
    let extreme = |pick: fn(f64, f64) -> f64| readings.values.iter().copied().fold(f64::NAN, pick);
    let least = extreme(f64::min);
    let greatest = extreme(f64::max);
    let points: Vec<_> = points.iter().map(|&position| extent.point(position, None)).collect();
    process
        .predict(&points)
        .into_iter()
        .map(|belief| warp.undo(belief, 0.0).0.clamp(least, greatest))
        .collect()
}
