//! The search for the most probable hyperparameters.
//!
//! Every searched quantity is relative to the spread of the samples or to the basis width, so the result
//! does not depend on units or offsets.

use peakflock_core::{Bounds, Grid};

use crate::{
    Basis, Model, ModelSettings, Sample, archive, hyperparameters::Hyperparameters, likelihood::Likelihood,
    warp::Warp,
};

/// Logarithms of: the variance at each length and the nugget, as shares of the spread; the flicker; the square
/// of the drift; and the warp's stretch, as a share of the range.
type Point = [f64; 9];
const NUGGET: usize = 5;
const FLICKER: usize = 6;
const DRIFT: usize = 7;
const STRETCH: usize = 8;

/// For each coordinate: the centre and spread of its prior, and its least and greatest values.
const PRIORS: [[f64; 4]; 9] = [
    [-8.0, 3.5, -14.0, 1.0],
    [-2.0, 2.5, -13.0, 2.0],
    [-1.5, 2.0, -9.0, 2.0],
    [-1.6, 1.5, -7.0, 3.0],
    [-1.6, 1.5, -5.0, 3.0],
    [-9.0, 3.0, -14.0, 0.0],
    [-14.0, 4.0, -18.0, -1.0],
    [-17.0, 4.0, -22.0, -3.0],
    [2.0, 1.0, -1.6, 2.0],
];

/// A filter's flicker matches steady drift at the lag where the drift's variance is this many times the
/// noise's, up to a limit in ticks.
const DRIFT_OVER_NOISE: f64 = 3.0;
const MAX_LAG: f64 = 120.0;
/// The basis cannot follow any field exactly, so even a perfect sensor gets this share of the spread as noise.
const MODEL_ERROR: f64 = 1e-3;
/// A better model is worth a rebuilt filter when it makes the samples e³ times as likely.
const WORTH_REBUILDING: f64 = 3.0;

/// The paper's form of model for a finished survey: what `settings` leaves unset is learnt from `samples`,
/// and all that is finer than the basis goes into the residual.
pub fn fit_model(settings: &ModelSettings, bounds: Bounds, noise_variance: f64, samples: &[Sample]) -> Model {
    let basis = settings.basis_over(bounds);
    let thinned: Vec<Sample> =
        samples.iter().step_by(samples.len() / archive::CAPACITY + 1).copied().collect();
    // A model has no warp, and a mean that is set rules one out.
    let (level, _) = Spread::of(&thinned, &basis.centres).moments(Warp::NONE);
    let settings = ModelSettings { mean: settings.mean.or(Some(level)), ..settings.clone() };
    let fitted =
        Fitter::new(&settings, basis, noise_variance).improve(&thinned, None).expect("there is no rival");
    Model { residual_variance: fitted.detail_variance() + fitted.nugget, ..fitted.model(&settings, basis) }
}

#[derive(Clone, Debug)]
pub(crate) struct Fitter {
    settings: ModelSettings,
    basis: Basis,
    noise_variance: f64,
    /// Where the last search ended, and the next begins.
    point: Point,
}

/// The samples' values, each weighted so that a crowded place counts no more than a lonely one.
struct Spread {
    weighted: Vec<(f64, f64)>,
    knee: f64,
    range: f64,
    /// The last warp asked about, with its mean and variance.
    moments: Option<(Warp, f64, f64)>,
}

impl Spread {
    fn of(samples: &[Sample], grid: &Grid) -> Self {
        let samples = || samples.iter().step_by(samples.len() / 500 + 1);
        let mut crowds = vec![0.0_f64; grid.point_count()];
        samples().for_each(|sample| crowds[grid.nearest(sample.position)] += 1.0);
        let occupied = crowds.iter().filter(|crowd| **crowd > 0.0).count() as f64;
        let weight = |sample: &Sample| (occupied * crowds[grid.nearest(sample.position)]).recip();
        let mut weighted: Vec<_> = samples().map(|sample| (sample.value, weight(sample))).collect();
        weighted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0.0;
        let lower_quartile = weighted.iter().find(|(_, weight)| {
            below += weight;
            below > 0.2499
        });
        let knee = lower_quartile.map_or(0.0, |(value, _)| *value);
        let range = weighted.last().map_or(0.0, |(value, _)| value - knee);
        Self { weighted, knee, range, moments: None }
    }

    fn moments(&mut self, warp: Warp) -> (f64, f64) {
        if let Some((_, mean, variance)) = self.moments.filter(|(last, ..)| *last == warp) {
            return (mean, variance);
        }
        let (first, second) = self.weighted.iter().fold((0.0, 0.0), |(first, second), &(value, weight)| {
            let above = warp.apply(value) - self.knee;
            (first + weight * above, second + weight * above * above)
        });
        self.moments = Some((warp, self.knee + first, second - first * first));
        self.moments(warp)
    }
}

impl Fitter {
    pub(crate) fn new(settings: &ModelSettings, basis: Basis, noise_variance: f64) -> Self {
        Self { settings: settings.clone(), basis, noise_variance, point: PRIORS.map(|[centre, ..]| centre) }
    }

    /// What to assume before any reading.
    pub(crate) fn guess(&self) -> Hyperparameters {
        self.candidate(&self.point, &mut Spread::of(&[], &self.basis.centres))
    }

    /// The best hyperparameters for `samples`, unless `current` is nearly as good.
    pub(crate) fn improve(
        &mut self,
        samples: &[Sample],
        current: Option<&Hyperparameters>,
    ) -> Option<Hyperparameters> {
        let mut spread = Spread::of(samples, &self.basis.centres);
        let mut likelihood = Likelihood::new(samples, self.basis.width, self.noise_variance);
        let mut point = self.point;
        let mut score = |point: &Point| {
            let penalty =
                point.iter().zip(PRIORS).map(|(x, [centre, width, ..])| ((x - centre) / width).powi(2));
            likelihood.of(&self.candidate(point, &mut spread)) - 0.5 * penalty.sum::<f64>()
        };
        let mut best = score(&point);
        for _ in 0..if current.is_some() { 1 } else { 4 } {
            for axis in 0..point.len() {
                climb(&mut point, &mut best, axis, &mut score);
            }
        }
        self.point = point;
        let found = self.candidate(&point, &mut spread);
        let is_good_enough = |current| likelihood.of(&found) - likelihood.of(current) < WORTH_REBUILDING;
        (!current.is_some_and(is_good_enough)).then_some(found)
    }

    fn candidate(&self, point: &Point, spread: &mut Spread) -> Hyperparameters {
        let may_warp = self.settings.in_field_units().iter().all(Option::is_none) && spread.range > 0.0;
        let stretch = (spread.range * point[STRETCH].exp()).max(3.0 * self.noise_variance.sqrt());
        let is_warped = may_warp && point[STRETCH] < PRIORS[STRETCH][3];
        let warp = if is_warped { Warp { knee: spread.knee, stretch } } else { Warp::NONE };
        let (mean, variance) = spread.moments(warp);
        // Readings that are all alike say that the field is flat so far, not that it is flat everywhere.
        let variance = variance.max(4.0 * self.noise_variance);
        let variance = if variance > 0.0 { variance } else { 1e-30 };
        let flicker = point[FLICKER].exp();
        let drift = (0.5 * point[DRIFT]).exp();
        let noise = self.noise_variance * warp.slope(warp.undo(mean)).powi(2) / variance;
        let noise = noise + point[0].exp() + point[NUGGET].exp();
        let lag = ((DRIFT_OVER_NOISE * noise).sqrt() / drift).clamp(2.0, MAX_LAG);
        Hyperparameters {
            warp,
            mean,
            variances: std::array::from_fn(|length| variance * point[length].exp()),
            nugget: (variance * point[NUGGET].exp()).max(MODEL_ERROR * variance - self.noise_variance),
            flicker,
            drift,
            rate: (flicker + drift * drift * lag).min(0.5),
        }
        .obeying(&self.settings, &self.basis)
    }
}

/// Moves `point` along one axis to the best score: in strides while it rises, then to the top of a parabola.
fn climb(point: &mut Point, best: &mut f64, axis: usize, score: &mut impl FnMut(&Point) -> f64) {
    let [centre, width, least, greatest] = PRIORS[axis];
    let start = *point;
    let start_score = *best;
    let stride = 0.45 * width.max(1.5);
    let mut score_at = |strides: f64| {
        let mut trial = start;
        trial[axis] = (start[axis] + strides * stride).clamp(least, greatest);
        let trial_score = if trial == start { start_score } else { score(&trial) };
        if trial_score > *best {
            (*point, *best) = (trial, trial_score);
        }
        trial_score
    };
    let mut middle = 0.0;
    let mut scores = [-1.0, 0.0, 1.0].map(&mut score_at);
    // A term that is too small to matter has no slope, so look further up before giving up on it.
    if width > 2.0 && start[axis] < centre + width && scores[2] <= scores[1] && scores[2] > scores[1] - 1.0 {
        let leap = score_at(3.0);
        if leap > scores[1] {
            (middle, scores) = (3.0, [score_at(2.0), leap, score_at(4.0)]);
        }
    }
    // The bounds end both loops, since the score is level beyond them.
    while scores[2] > scores[1] {
        middle += 1.0;
        scores = [scores[1], scores[2], score_at(middle + 1.0)];
    }
    while scores[0] > scores[1] {
        middle -= 1.0;
        scores = [score_at(middle - 1.0), scores[0], scores[1]];
    }
    let offset = 0.5 * (scores[2] - scores[0]) / (2.0 * scores[1] - scores[0] - scores[2]);
    if offset.abs() > 0.1 {
        score_at(middle + offset);
    }
}
