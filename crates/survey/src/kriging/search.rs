//! Tunes a kernel's continuous parameters to a likelihood.

use peakflock_gp::numerics::simplex::minimise;

use super::{kernel::Kernel, likelihood::Likelihood};

const NOISE_RANGE: [f64; 2] = [1e-9, 30.0];
const MAX_LENGTH: f64 = 10.0;
/// What wanders for longer than a twentieth of the survey is a change in the field.
const MIN_WANDER_PACE: f64 = 20.0;

#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub(super) kernel: Kernel,
    /// The field's.
    pub(super) variance: f64,
    /// With the priors.
    pub(super) deviance: f64,
}

pub(super) struct Search {
    likelihood: Likelihood,
    /// The variance of a reading's noise, if it is known.
    noise: Option<f64>,
    min_length: f64,
}

impl Search {
    pub(super) fn new(likelihood: Likelihood, noise: Option<f64>, readings: usize) -> Self {
        Self { likelihood, noise, min_length: 0.2 / readings as f64 }
    }

    fn score(&self, mut kernel: Kernel) -> Fit {
        kernel.length = kernel.length.clamp(self.min_length, MAX_LENGTH);
        kernel.noise = match self.noise {
            Some(0.0) => NOISE_RANGE[0],
            Some(_) => kernel.noise.max(f64::MIN_POSITIVE),
            None => kernel.noise.clamp(NOISE_RANGE[0], NOISE_RANGE[1]),
        };
        if kernel.wander > 0.0 {
            kernel.pace = kernel.pace.max(MIN_WANDER_PACE);
        }
        let [deviance, variance] = self.likelihood.deviance(&kernel, self.noise.filter(|&noise| noise > 0.0));
        // Weak priors, which matter for a handful of readings and where the likelihood is flat.
        let prior = ((kernel.length / 0.2).ln() / 2.0).powi(2)
            + ((kernel.noise / 0.02).ln() / 3.0).powi(2)
            + kernel.stretch.iter().map(|stretch| (stretch / 0.5).powi(2)).sum::<f64>();
        Fit { kernel, variance, deviance: deviance + prior }
    }

    /// Tunes the best of these kernels.
    pub(super) fn best_from(&self, starts: impl IntoIterator<Item = Kernel>) -> Fit {
        let fits = starts.into_iter().map(|kernel| self.score(kernel));
        self.tune(
            fits.min_by(|a, b| a.deviance.total_cmp(&b.deviance)).expect("there is a start").kernel,
            false,
        )
    }

    /// Tunes the length and the noise, the pace and the wander unless they are zero, and the stretch if asked to.
    pub(super) fn tune(&self, start: Kernel, stretches: bool) -> Fit {
        let is_free = [true, true, start.pace > 0.0, start.wander > 0.0, stretches, stretches];
        let at = |steps: &[f64]| {
            let mut steps = steps.iter().copied();
            let [length, noise, pace, wander, along, across] =
                is_free.map(|is_free| if is_free { steps.next().unwrap_or(0.0) } else { 0.0 });
            // Along a longer length the field's variance must grow to fit the same data, so the other shares fall.
            let factor = |step: f64| (0.8 * step - 0.4 * length).exp();
            Kernel {
                length: start.length * (0.4 * length).exp(),
                noise: start.noise * factor(noise),
                pace: start.pace * factor(pace),
                wander: start.wander * factor(wander),
                stretch: [start.stretch[0] + 0.15 * across, start.stretch[1] + 0.15 * along],
                shape: start.shape,
            }
        };
        let dimensions = is_free.iter().filter(|&&is_free| is_free).count();
        let tolerance = 0.1 + 5e-4 * self.likelihood.size();
        self.score(at(&minimise(dimensions, tolerance, |steps| self.score(at(steps)).deviance)))
    }
}
