//! What an agent learns about the kind of field that it is in.

use crate::{
    Basis, Model, ModelSettings, Scale,
    kernel::{Kernel, LENGTHS},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hyperparameters {
    pub(crate) mean: f64,
    /// One for each of [`LENGTHS`].
    pub(crate) variances: [f64; LENGTHS.len()],
    /// What differs between any two readings, beyond the sensor's stated noise.
    pub(crate) nugget: f64,
    /// Over t ticks, one place loses `flicker · t + (drift · t)²` of its correlation with itself.
    pub(crate) flicker: f64,
    pub(crate) drift: f64,
    /// The loss in each tick for a filter, which can express flicker only.
    pub(crate) rate: f64,
}

impl Hyperparameters {
    pub(crate) fn variance(&self) -> f64 {
        self.variances.iter().sum()
    }

    /// The geometric mean of the lengths, weighted by their variances, in sides of the region.
    pub(crate) fn length(&self) -> f64 {
        let logarithms = LENGTHS.iter().zip(self.variances).map(|(length, variance)| variance * length.ln());
        (logarithms.sum::<f64>() / self.variance()).exp()
    }

    /// Whether either end of the field's likely range differs by a sixth of that range, or one pace is over twice the
    /// other.
    pub(crate) fn is_far_from(&self, other: &Self) -> bool {
        let ends = |of: &Self| [-2.0, 2.0].map(|z| of.mean + z * of.variance().sqrt());
        let [[low, high], [other_low, other_high]] = [self, other].map(ends);
        6.0 * (low - other_low).abs().max((high - other_high).abs())
            > (high - low).min(other_high - other_low)
            || self.pace().max(other.pace()) > 2.0 * self.pace().min(other.pace())
    }

    /// The share of its length that the field's pattern moves on in a tick: one over the time in which a place loses
    /// half of its correlation with itself.
    pub(crate) fn pace(&self) -> f64 {
        0.5 * (self.flicker + self.flicker.hypot(2.0 * self.drift))
    }

    /// The kernel of values that are measured in multiples of `unit`.
    pub(crate) fn kernel(&self, unit: f64) -> Kernel {
        Kernel {
            variances: self.variances.map(|variance| (variance / (unit * unit)) as f32),
            flicker: self.flicker as f32,
            squared_drift: self.drift.powi(2) as f32,
            length: self.length() as f32,
        }
    }

    /// The paper's model, with what the user has set used as it is, for a region of this `side`. What is too fine for
    /// the basis goes into the residual.
    pub(crate) fn model(&self, settings: &ModelSettings, basis: Basis, side: f64) -> Model {
        let levels = LENGTHS.map(|length| length * side).into_iter().zip(self.variances);
        let (broad, fine): (Vec<_>, Vec<_>) =
            levels.partition(|(length, _)| 2_f64.sqrt() * length > basis.width);
        let trend = broad.iter().map(|(_, variance)| variance).sum::<f64>().max(f64::MIN_POSITIVE);
        let scale = |(length, variance): &(f64, f64)| {
            let reach = (length * length - basis.width.powi(2)).max(0.0).sqrt();
            Scale {
                weight: variance / trend * basis.field_variance(0.0) / basis.field_variance(reach),
                reach,
            }
        };
        // Variances that the user gives are of independent weights.
        let is_blended = settings.prior_variance.is_none()
            && settings.process_variance.is_none_or(|variance| variance == 0.0)
            && !broad.is_empty();
        let prior_variance = settings.prior_variance.unwrap_or(trend / basis.field_variance(0.0));
        let rate = match (settings.decay, settings.process_variance) {
            (Some(decay), _) if decay < 1.0 => 1.0 - decay,
            (_, Some(variance)) => (variance / (2.0 * prior_variance)).min(1.0),
            _ => self.rate,
        };
        let too_fine = self.nugget + fine.iter().map(|(_, variance)| variance).sum::<f64>();
        Model {
            basis,
            mean: settings.mean.unwrap_or(self.mean),
            prior_variance,
            decay: settings.decay.unwrap_or(1.0 - rate),
            process_variance: settings.process_variance.unwrap_or(prior_variance * rate * (2.0 - rate)),
            scales: if is_blended { broad.iter().map(scale).collect() } else { vec![Scale::INDEPENDENT] },
            residual_variance: settings.residual_variance.unwrap_or(too_fine),
            residual_width: settings.residual_width.unwrap_or(basis.width / 2.0),
        }
    }
}
