//! What an agent learns about the kind of field that it is in.

use crate::{Basis, Model, ModelSettings, Scale, warp::Warp};

/// The correlation lengths that a field is made of, in basis widths. The first is too fine for the basis,
/// and is left to [`crate::detail::Detail`]. Learning the variance of each learns the length scale.
pub(crate) const LENGTHS: [f64; 5] = [0.25, 1.0, 2.0, 4.0, 16.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Hyperparameters {
    pub(crate) warp: Warp,
    /// This and the variances are of the warped field.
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
    pub(crate) fn detail_variance(&self) -> f64 {
        self.variances[0]
    }

    pub(crate) fn trend_variance(&self) -> f64 {
        self.variances[1..].iter().sum()
    }

    /// Replaces what the user has set.
    pub(crate) fn obeying(mut self, settings: &ModelSettings, basis: &Basis) -> Self {
        let per_weight = basis.field_variance(0.0);
        self.mean = settings.mean.unwrap_or(self.mean);
        if let Some(variance) = settings.prior_variance {
            self.variances[1..].copy_from_slice(&[variance * per_weight, 0.0, 0.0, 0.0]);
        } else if settings.process_variance.is_some_and(|variance| variance > 0.0) {
            // Process noise that the user gives is independent between weights, and the prior shares its shape.
            let total = self.trend_variance();
            self.variances[1..].copy_from_slice(&[total, 0.0, 0.0, 0.0]);
        }
        if let Some(variance) = settings.residual_variance {
            (self.variances[0], self.nugget) = (0.0, variance);
        }
        let given_rate = match (settings.decay, settings.process_variance) {
            (Some(decay), _) if decay < 1.0 => Some(1.0 - decay),
            (_, Some(variance)) => Some((variance * per_weight / (2.0 * self.trend_variance())).min(1.0)),
            _ => None,
        };
        if let Some(rate) = given_rate {
            (self.flicker, self.drift, self.rate) = (rate, 0.0, rate);
        }
        self
    }

    /// The filter's model. Unless the user speaks of a residual, the filter has none, and the detail and the
    /// nugget stand for it.
    pub(crate) fn model(&self, settings: &ModelSettings, basis: Basis) -> Model {
        let trend = self.trend_variance().max(f64::MIN_POSITIVE);
        let scale = |(length, variance): (&f64, &f64)| {
            let reach = basis.width * (length * length - 1.0).sqrt();
            Scale {
                weight: variance / trend * basis.field_variance(0.0) / basis.field_variance(reach),
                reach,
            }
        };
        let is_blended = self.variances[2] > 0.0;
        let prior_variance = settings.prior_variance.unwrap_or(trend / basis.field_variance(0.0));
        Model {
            basis,
            mean: self.mean,
            prior_variance,
            decay: settings.decay.unwrap_or(1.0 - self.rate),
            process_variance: settings
                .process_variance
                .unwrap_or(prior_variance * self.rate * (2.0 - self.rate)),
            scales: match is_blended {
                true => LENGTHS.iter().zip(&self.variances).skip(1).map(scale).collect(),
                false => vec![Scale::INDEPENDENT],
            },
            residual_variance: settings
                .residual_variance
                .or(settings.residual_width.map(|_| self.nugget))
                .unwrap_or(0.0),
            residual_width: settings.residual_width.unwrap_or(basis.width / 2.0),
        }
    }
}
