//! Tunes a kernel's parameters to a likelihood, by Fisher scoring with the damping of Levenberg and Marquardt.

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
        let parameters = Parameter::all_of(&start, stretches);
        let (mut best, mut terms) = self.scored(start);
        let tolerance = 0.1 + 5e-4 * terms.terms.len() as f64;
        let mut damping = 0.1;
        for _ in 0..MAX_ROUNDS {
            let (gradient, information) = self.slopes(&best.kernel, &terms, &parameters);
            let before = best.deviance;
            while best.deviance >= before && damping < 1e7 {
                let identity = DMatrix::identity(parameters.len(), parameters.len());
                let steps =
                    (&information + identity * damping).cholesky().map(|root| root.solve(&-&gradient));
                if let Some(steps) = steps.filter(|steps| steps.amax() <= MAX_STEP) {
                    if -gradient.dot(&steps) < tolerance {
                        return best;
                    }
                    let mut kernel = best.kernel;
                    parameters.iter().zip(&steps).for_each(|(which, &step)| which.shift(&mut kernel, step));
                    let tried = self.scored(kernel);
                    if tried.0.deviance < before {
                        (best, terms) = tried;
                        break;
                    }
                    damping *= 3.0;
                }
                damping *= 2.0;
            }
            damping /= 6.0;
            if before - best.deviance < tolerance {
                break;
            }
        }
        best
    }

    /// The gradient of half the deviance, and its expected curvature.
    fn slopes(&self, kernel: &Kernel, at: &Terms, parameters: &[Parameter]) -> (DVector<f64>, DMatrix<f64>) {
        let prior = surprises(kernel);
        let mut gradient = DVector::zeros(parameters.len());
        // A normal term informs by how its mean moves, in standard deviations, and by how its deviation does.
        let mut moves = DMatrix::zeros(2 * at.terms.len() + prior.len(), parameters.len());
        for (index, parameter) in parameters.iter().enumerate() {
            let mut nudged = *kernel;
            parameter.shift(&mut nudged, NUDGE);
            let mut column = moves.column_mut(index);
            for (row, (here, there)) in at.terms.iter().zip(self.terms(&nudged).terms).enumerate() {
                let score = (there.score - here.score) / NUDGE;
                let log_sd = (there.log_sd - here.log_sd) / NUDGE;
                gradient[index] += here.weight * (here.score * score + log_sd);
                column[2 * row] = here.weight.sqrt() * (score + here.score * log_sd);
                column[2 * row + 1] = (2.0 * here.weight).sqrt() * log_sd;
            }
            let surprise = (surprises(&nudged) - &prior) / NUDGE;
            gradient[index] += surprise.dot(&prior);
            column.rows_mut(2 * at.terms.len(), prior.len()).copy_from(&surprise);
        }
        (gradient, moves.tr_mul(&moves))
    }
}
