//! The search for the most probable hyperparameters.
//!
//! Every searched quantity is relative to the spread of the samples or to the region, so the result
//! does not depend on units or offsets.

use peakflock_core::{Bounds, Grid};

use crate::{
    Model, ModelSettings, Sample, archive, hyperparameters::Hyperparameters, likelihood::Likelihood,
};

/// Logarithms of: the variance at each of [`KNOTS`] and the nugget, as shares of the spread; the flicker; and the
/// square of the drift.
type Point = [f64; 8];
/// The lengths, by index, whose variances are searched.
const KNOTS: [usize; 5] = [0, 3, 5, 6, 7];
const NUGGET: usize = 5;
const FLICKER: usize = 6;
const DRIFT: usize = 7;

/// For each coordinate: the centre and spread of its prior, and its least and greatest values. The centres describe
/// a still field of middling roughness, and the spreads let a few dozen readings overrule them.
const PRIORS: [[f64; 4]; 8] = [
    [-8.0, 3.5, -16.0, 1.0],
    [-4.5, 3.0, -16.0, 1.0],
    [-1.8, 2.5, -14.0, 2.0],
    [-1.7, 2.0, -9.0, 2.0],
    [-1.6, 1.5, -5.0, 3.0],
    [-9.0, 3.0, -14.0, 0.0],
    [-14.0, 4.0, -18.0, -1.0],
    [-16.0, 4.0, -22.0, -3.0],
];
/// The squared drifts of fields that change wholly in about 700, 150 and 30 ticks.
const TRIAL_DRIFTS: [f64; 3] = [-13.0, -10.0, -7.0];
/// Readings within one cell of a grid of this many points a side count as one place.
const CROWD_SIDE: usize = 14;

/// A filter's flicker matches steady drift at the lag where the drift's variance is this many times the
/// noise's, up to a limit in ticks.
const DRIFT_OVER_NOISE: f64 = 3.0;
const MAX_LAG: f64 = 120.0;
/// No kernel follows a field exactly, so even a perfect sensor gets this share of the spread as noise.
const MODEL_ERROR: f64 = 1e-4;
/// A field is taken to stand still until change makes the samples e times as likely, as Akaike's criterion asks.
const WORTH_BELIEVING: f64 = 1.0;

/// The paper's form of model for a finished survey: what `settings` leaves unset is learnt from `samples`,
/// and all that is finer than the basis goes into the residual.
pub fn fit_model(settings: &ModelSettings, bounds: Bounds, noise_variance: f64, samples: &[Sample]) -> Model {
    let thinned: Vec<Sample> =
        samples.iter().step_by(samples.len() / archive::CAPACITY + 1).copied().collect();
    let fitted = Fitter::new(bounds, noise_variance).improve(&thinned, Fitter::COLD_SWEEPS + 1);
    fitted.model(settings, settings.basis_over(bounds), bounds.scale())
}

#[derive(Clone, Debug)]
pub(crate) struct Fitter {
    bounds: Bounds,
    noise_variance: f64,
    /// Where the last search ended, and the next begins.
    point: Point,
}

/// The mean and variance of the samples' values, with a crowded place counted no more than a lonely one.
fn spread(samples: &[Sample], bounds: Bounds) -> [f64; 2] {
    let grid = Grid::about(bounds, CROWD_SIDE);
    let mut crowds = vec![0.0_f64; grid.point_count()];
    samples.iter().for_each(|sample| crowds[grid.nearest(sample.position)] += 1.0);
    let occupied = crowds.iter().filter(|crowd| **crowd > 0.0).count() as f64;
    // Sums are taken from one of the values, so that an offset costs no precision.
    let origin = samples.first().map_or(0.0, |first| first.value);
    let [first, second] = samples.iter().fold([0.0; 2], |[first, second], sample| {
        let weight = (occupied * crowds[grid.nearest(sample.position)]).recip();
        let above = sample.value - origin;
        [first + weight * above, second + weight * above * above]
    });
    [origin + first, second - first * first]
}

impl Fitter {
    /// Enough to settle from the priors. After that, one sweep keeps up.
    pub(crate) const COLD_SWEEPS: usize = 3;

    pub(crate) fn new(bounds: Bounds, noise_variance: f64) -> Self {
        Self { bounds, noise_variance, point: PRIORS.map(|[centre, ..]| centre) }
    }

    /// What to assume before any reading.
    pub(crate) fn guess(&self) -> Hyperparameters {
        self.candidate(&self.point, [0.0; 2])
    }

    /// The best hyperparameters for `samples`, after this many sweeps over the coordinates from the last.
    pub(crate) fn improve(&mut self, samples: &[Sample], sweeps: usize) -> Hyperparameters {
        let spread = spread(samples, self.bounds);
        let likelihood = Likelihood::new(
            samples,
            self.bounds.scale(),
            self.noise_variance,
            &self.candidate(&self.point, spread),
        );
        let mut point = self.point;
        let mut score = |point: &Point| likelihood.of(&self.candidate(point, spread)) + log_prior(point);
        let mut best = score(&point);
        // A field that begins to change would otherwise pass for rougher, since slight drift has no slope to climb.
        for drift in TRIAL_DRIFTS {
            let mut trial = point;
            trial[DRIFT] = drift;
            let trial_score = score(&trial);
            if trial_score > best {
                (point, best) = (trial, trial_score);
            }
        }
        for _ in 0..sweeps {
            for axis in 0..point.len() {
                climb(&mut point, &mut best, axis, &mut score);
            }
        }
        self.point = point;
        let changing = self.candidate(&point, spread);
        let still = Hyperparameters { flicker: 0.0, drift: 0.0, rate: 0.0, ..changing };
        if likelihood.of(&changing) - likelihood.of(&still) > WORTH_BELIEVING { changing } else { still }
    }

    fn candidate(&self, point: &Point, [mean, variance]: [f64; 2]) -> Hyperparameters {
        // Readings that are all alike say that the field is flat so far, not that it is flat everywhere.
        let variance = variance.max(4.0 * self.noise_variance);
        let variance = if variance > 0.0 { variance } else { 1e-30 };
        let flicker = point[FLICKER].exp();
        let drift = (0.5 * point[DRIFT]).exp();
        let noise = self.noise_variance / variance;
        let noise = noise + point[0].exp() + point[1].exp() + point[NUGGET].exp();
        let lag = ((DRIFT_OVER_NOISE * noise).sqrt() / drift).clamp(2.0, MAX_LAG);
        Hyperparameters {
            mean,
            variances: std::array::from_fn(|length| variance * log_share(point, length).exp()),
            nugget: (variance * point[NUGGET].exp()).max(MODEL_ERROR * variance - self.noise_variance),
            flicker,
            drift,
            rate: (flicker + drift * drift * lag).min(0.5),
        }
    }
}

/// Where the variance falls faster than usual from one knot to the next finer, it is expected to go on falling. So
/// a smooth field is not given a roughness that its readings are too noisy to rule out.
fn log_prior(point: &Point) -> f64 {
    let mut centres = PRIORS.map(|[centre, ..]| centre);
    for knot in [2, 1, 0] {
        let shortfall = |knot: usize| point[knot] - PRIORS[knot][0];
        centres[knot] += 2.0
            * (shortfall(knot + 1) - shortfall(knot + 2))
                .min(0.0)
                .max(0.5 * (PRIORS[knot][2] - centres[knot]));
    }
    let misfit = |axis: usize| ((point[axis] - centres[axis]) / PRIORS[axis][1]).powi(2);
    -0.5 * (0..point.len()).map(misfit).sum::<f64>()
}

/// The logarithm of the share of the variance at one of the kernel's lengths: straight between the knots.
fn log_share(point: &Point, length: usize) -> f64 {
    let after = KNOTS.partition_point(|&knot| knot < length).clamp(1, KNOTS.len() - 1);
    let along = (length - KNOTS[after - 1]) as f64 / (KNOTS[after] - KNOTS[after - 1]) as f64;
    point[after - 1] + along.min(1.0) * (point[after] - point[after - 1])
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
