//! Tunes a kernel's parameters to a likelihood, by Fisher scoring with the damping of Levenberg and Marquardt.

use std::f64::consts::SQRT_2;

use nalgebra::{DMatrix, DVector};

use super::{
    kernel::{Kernel, Layer},
    likelihood::{Likelihood, Terms},
};

const NOISE_RANGE: [f64; 2] = [1e-9, 30.0];
const MAX_LENGTH: f64 = 10.0;
/// Below this range a layer is noise, and above it much like a Gaussian one.
const SMOOTHNESS_RANGE: [f64; 2] = [0.1, 4.0];
/// What wanders for longer than a twentieth of the survey is a change in the field.
const MIN_WANDER_PACE: f64 = 20.0;
/// The step of the finite differences, and the longest step of the search, in logarithms.
const NUDGE: f64 = 1e-3;
const MAX_STEP: f64 = 1.5;
const MAX_ROUNDS: usize = 25;
/// A search ends when a step promises less than this, plus this for each term: the cost of intervals 2% too wide.
const TOLERANCE: [f64; 2] = [0.1, 5e-4];
/// A search for a fit under a bar ends when this many more rounds like the last would not reach it. With 1, a river bed's
/// second layer was missed.
const PATIENCE: f64 = 3.0;
/// The damping falls by a factor after a step that gains this share of its promise, and rises after one that loses.
const TRUSTED_GAIN: f64 = 0.3;
const DAMPING_FACTOR: f64 = 6.0;
const MAX_DAMPING: f64 = 1e7;
/// Medians, each with the standard deviation of the logarithm. The first three are vague. The smoothness and the
/// stretch are like those fitted to real terrain, rain, ore and temperature.
const USUAL_NOISE: [f64; 2] = [0.02, 3.0];
const USUAL_LENGTH: [f64; 2] = [0.3, 2.0];
const USUAL_VARIANCE: [f64; 2] = [1.0, 4.0];
const USUAL_SMOOTHNESS: [f64; 2] = [0.7, 0.4];
/// Lanes say little of a fine layer across them, and one that is stretched that way by chance is too sure of the ground
/// between. With 0.35 for it too, intervals held 87% of simulated beds, against 93%.
const STRETCH_SDS: [f64; 2] = [0.35, 0.1];

#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub(super) kernel: Kernel,
    /// The broad layer's.
    pub(super) variance: f64,
    /// With the priors.
    pub(super) deviance: f64,
}

/// A number of the kernel that can be tuned. Those of a layer say whether it is the fine one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parameter {
    Noise,
    FineVariance,
    Length(bool),
    Smoothness(bool),
    Pace(bool),
    Stretch(bool, usize),
}

pub(super) struct Search {
    pub(super) likelihood: Likelihood,
    /// The variance of a reading's noise, if it is known.
    noise: Option<f64>,
    min_length: f64,
}

impl Parameter {
    /// Those that a kernel has, with the stretches only if asked for.
    fn all_of(kernel: &Kernel, stretches: bool) -> Vec<Self> {
        let mut all = vec![Self::Noise];
        for (layer, is_fine) in kernel.layers().zip([false, true]) {
            let is_field = !layer.is_wander();
            let candidates = [
                (Self::FineVariance, is_fine),
                (Self::Length(is_fine), is_field),
                (Self::Smoothness(is_fine), is_field && layer.smoothness.is_finite()),
                (Self::Pace(is_fine), layer.pace > 0.0),
                (Self::Stretch(is_fine, 0), is_field && stretches),
                (Self::Stretch(is_fine, 1), is_field && stretches),
            ];
            all.extend(
                candidates.into_iter().filter_map(|(parameter, is_free)| is_free.then_some(parameter)),
            );
        }
        all
    }

    /// Multiplies the parameter by e to this power. A stretch is a logarithm already.
    fn shift(self, kernel: &mut Kernel, step: f64) {
        fn layer(kernel: &mut Kernel, is_fine: bool) -> &mut Layer {
            kernel.fine.as_mut().filter(|_| is_fine).unwrap_or(&mut kernel.broad)
        }
        match self {
            Self::Noise => kernel.noise *= step.exp(),
            Self::FineVariance => layer(kernel, true).variance *= step.exp(),
            Self::Length(is_fine) => layer(kernel, is_fine).length *= step.exp(),
            Self::Smoothness(is_fine) => layer(kernel, is_fine).smoothness *= (step / 2.0).exp(),
            Self::Pace(is_fine) => layer(kernel, is_fine).pace *= step.exp(),
            Self::Stretch(is_fine, axis) => layer(kernel, is_fine).stretch[axis] += step / 2.0,
        }
    }
}

/// How far a kernel is from a usual one, in standard deviations. These weak priors matter for a handful of readings,
/// and where the likelihood is flat.
fn surprises(kernel: &Kernel) -> DVector<f64> {
    let from = |value: f64, [usual, sd]: [f64; 2]| (value / usual).ln() / sd;
    let mut all = vec![from(kernel.noise, USUAL_NOISE)];
    for (layer, stretch_sd) in kernel.layers().zip(STRETCH_SDS).filter(|(layer, _)| !layer.is_wander()) {
        all.extend([from(layer.length, USUAL_LENGTH), from(layer.variance, USUAL_VARIANCE)]);
        all.extend(layer.stretch.map(|stretch| stretch / stretch_sd));
        all.extend(layer.smoothness.is_finite().then(|| from(layer.smoothness, USUAL_SMOOTHNESS)));
    }
    all.into()
}

impl Search {
    pub(super) fn new(likelihood: Likelihood, noise: Option<f64>, readings: usize) -> Self {
        // A fifth of the spacing that the readings would have along one line. Anything shorter is noise.
        Self { likelihood, noise, min_length: 0.2 / readings as f64 }
    }

    fn allowed(&self, kernel: Kernel) -> Kernel {
        let layer = |layer: Layer| match layer.smoothness {
            _ if layer.is_wander() => Layer { pace: layer.pace.max(MIN_WANDER_PACE), ..layer },
            smoothness => Layer {
                length: layer.length.clamp(self.min_length, MAX_LENGTH),
                smoothness: if smoothness.is_finite() {
                    smoothness.clamp(SMOOTHNESS_RANGE[0], SMOOTHNESS_RANGE[1])
                } else {
                    smoothness
                },
                ..layer
            },
        };
        let noise = match self.noise {
            Some(0.0) => NOISE_RANGE[0],
            Some(_) => kernel.noise.max(f64::MIN_POSITIVE),
            None => kernel.noise.clamp(NOISE_RANGE[0], NOISE_RANGE[1]),
        };
        Kernel { broad: layer(kernel.broad), fine: kernel.fine.map(layer), noise }
    }

    pub(super) fn terms(&self, kernel: &Kernel) -> Terms {
        self.likelihood.terms(kernel, self.noise.filter(|&noise| noise > 0.0))
    }

    fn scored(&self, kernel: Kernel) -> (Fit, Terms) {
        let kernel = self.allowed(kernel);
        let terms = self.terms(&kernel);
        // A kernel that cannot be solved must lose every comparison.
        let deviance = (terms.deviance() + surprises(&kernel).norm_squared()).min(f64::MAX);
        (Fit { kernel, variance: terms.variance, deviance }, terms)
    }

    pub(super) fn score(&self, kernel: Kernel) -> Fit {
        self.scored(kernel).0
    }

    /// The best of these kernels, as they are.
    pub(super) fn best_of(&self, starts: impl IntoIterator<Item = Kernel>) -> Kernel {
        let fits = starts.into_iter().map(|kernel| self.score(kernel));
        fits.min_by(|a, b| a.deviance.total_cmp(&b.deviance)).expect("there is a start").kernel
    }

    /// Tunes every parameter that the kernel has, but the stretches only if asked to.
    pub(super) fn tune(&self, start: Kernel, stretches: bool) -> Fit {
        self.descend(start, stretches, f64::INFINITY)
    }

    /// The same, if it brings the deviance under `bar`.
    pub(super) fn tune_under(&self, bar: f64, start: Kernel, stretches: bool) -> Option<Fit> {
        Some(self.descend(start, stretches, bar)).filter(|fit| fit.deviance < bar)
    }

    fn descend(&self, start: Kernel, stretches: bool, bar: f64) -> Fit {
        let parameters = Parameter::all_of(&start, stretches);
        let (mut best, mut terms) = self.scored(start);
        let tolerance = TOLERANCE[0] + TOLERANCE[1] * terms.terms.len() as f64;
        let mut damping = 0.1;
        for _ in 0..MAX_ROUNDS {
            let slopes = self.slopes(&best.kernel, &terms, &parameters);
            let information = slopes.tr_mul(&slopes);
            let before = best.deviance;
            // Slopes cost an evaluation for each parameter and a step costs one, so they serve for several steps.
            let mut travelled = 0.0;
            while travelled < MAX_STEP {
                let gradient = slopes.tr_mul(&residuals(&best.kernel, &terms));
                let Some(steps) = damped_steps(&information, &gradient, &mut damping) else { return best };
                let promised = -gradient.dot(&steps);
                if promised < tolerance {
                    break;
                }
                let mut kernel = best.kernel;
                parameters.iter().zip(&steps).for_each(|(which, &step)| which.shift(&mut kernel, step));
                let tried = self.scored(kernel);
                let gain = best.deviance - tried.0.deviance;
                if gain > 0.0 {
                    (best, terms) = tried;
                    travelled += steps.amax();
                    damping /= if gain > TRUSTED_GAIN * promised { DAMPING_FACTOR } else { 1.0 };
                } else if travelled > 0.0 {
                    break;
                } else {
                    damping *= DAMPING_FACTOR;
                }
            }
            if before - best.deviance <= ((best.deviance - bar) / PATIENCE).max(0.0) {
                break;
            }
        }
        best
    }

    /// How each parameter moves the mean of each term, in standard deviations, then its deviation, then the priors.
    /// Times the [`residuals`] this is the gradient of half the deviance, and times itself the expected curvature.
    fn slopes(&self, kernel: &Kernel, at: &Terms, parameters: &[Parameter]) -> DMatrix<f64> {
        let prior = surprises(kernel);
        let rows = 2 * at.terms.len() + prior.len();
        let mut slopes = Vec::with_capacity(rows * parameters.len());
        for parameter in parameters {
            let mut nudged = *kernel;
            parameter.shift(&mut nudged, NUDGE);
            for (here, there) in at.terms.iter().zip(self.terms(&nudged).terms) {
                let log_sd = there.log_sd - here.log_sd;
                let mean = there.score - here.score + here.score * log_sd;
                let root = here.weight.sqrt();
                slopes.extend([root * mean, root * SQRT_2 * log_sd]);
            }
            slopes.extend((surprises(&nudged) - &prior).iter());
        }
        DMatrix::from_vec(rows, parameters.len(), slopes) / NUDGE
    }
}

fn residuals(kernel: &Kernel, at: &Terms) -> DVector<f64> {
    let mut residuals = Vec::with_capacity(2 * at.terms.len());
    for term in &at.terms {
        let root = term.weight.sqrt();
        residuals.extend([root * term.score, root * (1.0 - term.score.powi(2)) / SQRT_2]);
    }
    residuals.extend(&surprises(kernel));
    residuals.into()
}

/// Newton's step, with the damping raised until it is short enough. `None` if no damping will do.
fn damped_steps(
    information: &DMatrix<f64>,
    gradient: &DVector<f64>,
    damping: &mut f64,
) -> Option<DVector<f64>> {
    let identity = DMatrix::identity(gradient.len(), gradient.len());
    while *damping < MAX_DAMPING {
        let steps = (information + &identity * *damping).cholesky().map(|root| -root.solve(gradient));
        if steps.as_ref().is_some_and(|steps| steps.amax() <= MAX_STEP) {
            return steps;
        }
        *damping *= 2.0;
    }
    None
}
