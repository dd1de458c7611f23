//! Kriging with everything learnt from the readings, at a cost that grows in step with their number.

mod delay;
mod extent;
mod factor;
mod fit;
mod holdout;
mod kernel;
mod lag;
mod likelihood;
mod matern;
mod model;
mod neighbours;
mod offsets;
mod process;
mod roughness;
mod scale;
mod search;
mod sensors;
mod simplex;
mod system;
mod tiles;
mod tree;
mod warp;
mod waves;

use peakflock_core::{Bounds, Vec2};

pub use self::model::{KrigingModel, LayerModel};
pub(crate) use self::sensors::Corrected;
use self::{
    extent::Extent,
    kernel::{Kernel, Point},
    process::{Local, Process, Scaled},
    scale::Scale,
    search::Fit,
    warp::Warp,
};
use crate::{Belief, Readings, Validation, validation::HeldOut};

/// A map of the last moment needs a time scale of this share of the survey's duration, or else recent readings across
/// this share of its extent. And it may leave no more than this share of the variance unexplained.
const MIN_MEMORY: f64 = 0.05;
const MIN_RECENT_EXTENT: f64 = 0.5;
const MAX_FORGOTTEN: f64 = 0.7;
/// That share is a mean over about this many readings' places. A prime falls in with no pattern in the rows.
const RECALLED: usize = 199;

pub(crate) struct Kriging {
    extent: Extent,
    warp: Warp,
    process: Process,
    /// Whether the field changed too fast for the end of the survey to be mapped by itself.
    outpaced: bool,
    widening: f64,
    /// How held-out readings fared, with each error over the one that the model alone expected of it.
    checked: Option<Validation>,
}

impl Kriging {
    /// Learns the noise too, unless it is given. `places` are a sample of the map, for which the error is found.
    pub(crate) fn fit(readings: Readings, noise_sd: Option<f64>, places: &[Vec2]) -> Self {
        let extent = Extent::of(readings);
        let points = extent.points(readings);
        let scaled = Scaled { points: &points, values: readings.values };
        let mut scale = Scale::fit(Warp::new(readings.values, None), scaled, noise_sd);
        // A noise that is given is additive in the values' own units, which a logarithm would not respect.
        if noise_sd.is_none() {
            scale = scale.or_logarithm(scaled);
        }
        let mut best = Self::fit_on(extent, &scale);
        best.process.polish(noise_sd.filter(|&sd| sd > 0.0).map(|sd| (sd / best.warp.sd).powi(2)));
        if points.len() >= Validation::MIN_READINGS {
            let trials = holdout::like_places(&best.process, &best.scaled(places));
            let held_out: Vec<_> =
                holdout::run(&trials, &best.process, &best.warp, scaled).into_iter().flatten().collect();
            best.widening =
                holdout::widening(&held_out, holdout::independent(&trials, &best.process, scaled));
            let relative = |held: HeldOut| HeldOut { error: held.error / held.expected.sqrt(), ..held };
            let held_out: Vec<_> = held_out.into_iter().map(relative).collect();
            best.checked = Validation::of(&held_out, readings.values.iter().copied());
        }
        best
    }

    fn scaled(&self, places: &[Vec2]) -> Vec<Vec2> {
        places.iter().map(|&place| self.extent.point(place, None).xy()).collect()
    }

    /// The error of held-out readings, as it would be at these places. A disc that is left out is not the gap that it
    /// stands for, so the error is scaled by what the model expects of each.
    pub(crate) fn validation(&self, places: &[Vec2]) -> Option<Validation> {
        let checked = self.checked?;
        let expected = holdout::expected(&self.process, &self.scaled(places));
        Some(Validation { rmse: checked.rmse * expected.sqrt(), ..checked })
    }

    /// The noise of the readings, in their own units.
    pub(crate) fn noise_sd(readings: Readings) -> f64 {
        let extent = Extent::of(readings);
        let scaled = Scaled { points: &extent.points(readings), values: readings.values };
        Self::fit_on(extent, &Scale::fit(Warp::new(readings.values, None), scaled, None)).model().noise_sd
    }

    fn fit_on(extent: Extent, Scale { warp, rough }: &Scale) -> Self {
        let build = |Fit { kernel, variance, .. }, outpaced| {
            let process = Process::new(kernel, variance, rough.readings());
            Self { extent, warp: *warp, process, outpaced, widening: 1.0, checked: None }
        };
        let changing = rough.changing();
        let lasting = changing
            .map(|fit| build(fit, false))
            .filter(|kriging| kriging.outlasts_the_survey(rough.readings().points));
        lasting.unwrap_or_else(|| build(rough.still(), changing.is_some()))
    }

    /// Whether a map of the last moment still says something of the whole area. It does not where "change" is only a
    /// gust, seen along one track.
    fn outlasts_the_survey(&self, points: &[Point]) -> bool {
        let Process { kernel, variance, .. } = self.process;
        let main = kernel.fine.filter(|fine| fine.variance > 1.0).unwrap_or(kernel.broad);
        let memory = main.pace.recip();
        let recent = Bounds::around(points.iter().filter(|point| point.z <= memory).map(|point| point.xy()));
        let reaches_across = recent.is_some_and(|recent| recent.size().max() >= MIN_RECENT_EXTENT);
        let sample = points.iter().step_by(points.len().div_ceil(RECALLED));
        let places: Vec<_> = sample.map(|point| point.xy().push(0.0)).collect();
        let whole = (variance * kernel.variance()).min(1.0);
        let unknown = |local: Local| (local.variance * variance / local.unit / whole).min(1.0);
        let forgotten =
            self.process.predict(&places).into_iter().map(unknown).sum::<f64>() / places.len() as f64;
        (memory >= MIN_MEMORY || reaches_across) && forgotten <= MAX_FORGOTTEN
    }

    /// How many points along a side of this length would show the map's detail.
    pub(crate) fn points_across(&self, side: f64) -> f64 {
        // Three points to the shortest length scale, or one for every second reading along a side.
        let leaves = self.process.tree.leaves.len() as f64;
        let model = self.model();
        (3.0 * side / model.fine.unwrap_or(model.broad).length_scales[1]).max(leaves.sqrt() / 2.0)
    }

    pub(crate) fn model(&self) -> KrigingModel {
        let fitted = KrigingModel::of(&self.extent, &self.warp, &self.process);
        KrigingModel { changes_too_fast: self.outpaced, widening: self.widening, ..fitted }
    }

    /// `level_variance` is the doubt that all the readings share, in their own units.
    pub(crate) fn at(&self, points: &[Vec2], level_variance: f64) -> Vec<Belief> {
        let points: Vec<_> = points.iter().map(|&position| self.extent.point(position, None)).collect();
        let growth = self.widening.powi(2);
        let belief = |local: Local| {
            let widened = Local { variance: growth * local.variance, noise: growth * local.noise, ..local };
            self.warp.undo(widened).with_doubt(level_variance)
        };
        self.process.predict(&points).into_iter().map(belief).collect()
    }
}

/// A surface through the readings themselves, which never leaves their range. Readings at one place are averaged.
pub fn interpolate(readings: Readings, points: &[Vec2]) -> Vec<f64> {
    let readings = Readings { times: None, ..readings };
    let extent = Extent::of(readings);
    let warp = Warp::new(readings.values, None);
    let scaled = Scaled { points: &extent.points(readings), values: &warp.apply_to(readings.values) };
    let process = Process::new(Kernel::plain(0.5, 0.1, 0.0), 1.0, scaled);
    let [least, greatest] = crate::range(readings.values);
    let points: Vec<_> = points.iter().map(|&position| extent.point(position, None)).collect();
    process.predict(&points).into_iter().map(|local| warp.undo(local).mean.clamp(least, greatest)).collect()
}
