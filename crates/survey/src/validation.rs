//! How well readings are predicted when they are held out.

use peakflock_core::{Z_95, mean_and_sd};
use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Validation {
    /// How many readings were predicted.
    pub readings: usize,
    /// The root-mean-square error, which includes the noise of the readings themselves.
    pub rmse: f64,
    /// The same for a flat map at the mean of the readings.
    pub flat_rmse: f64,
    /// The share of the readings that lay in their 95% intervals, before any widening.
    pub coverage: f64,
}

/// One reading that was held out.
#[derive(Clone, Copy)]
pub(crate) struct HeldOut {
    pub(crate) error: f64,
    /// The error in predicted standard deviations.
    pub(crate) score: f64,
    /// That standard deviation, in the reading's units.
    pub(crate) sd: f64,
    /// The variance that the model alone expects, on its own scale.
    pub(crate) expected: f64,
    pub(crate) weight: f64,
}

/// Whether one model predicts the same readings better than another: with clearly smaller errors, or with clearly
/// better intervals and errors that are not larger. `clearly` is in standard errors.
pub(crate) fn is_better(challenger: &[HeldOut], holder: &[HeldOut], clearly: f64) -> bool {
    // The mean of the paired differences, in standard errors.
    let advantage = |loss: fn(&HeldOut) -> f64| {
        let [mean, sd] =
            mean_and_sd(holder.iter().zip(challenger).map(|(a, b)| a.weight * (loss(a) - loss(b))));
        mean / sd * (holder.len() as f64).sqrt()
    };
    let errors = advantage(|held| held.error.powi(2));
    errors > clearly
        || (errors > -1.0 && advantage(|held| held.score.powi(2) / 2.0 + held.sd.ln()) > 2.0 * clearly)
}

impl Validation {
    /// With fewer readings than this, holding one out shows nothing.
    pub(crate) const MIN_READINGS: usize = 5;

    pub(crate) fn of(
        held_out: &[HeldOut],
        values: impl ExactSizeIterator<Item = f64> + Clone,
    ) -> Option<Self> {
        let weight: f64 = held_out.iter().map(|held| held.weight).sum();
        let mean = |of: fn(&HeldOut) -> f64| {
            held_out.iter().map(|held| held.weight * of(held)).sum::<f64>() / weight
        };
        (held_out.len() >= Self::MIN_READINGS).then(|| Self {
            readings: held_out.len(),
            rmse: mean(|held| held.error.powi(2)).sqrt(),
            flat_rmse: mean_and_sd(values)[1],
            coverage: mean(|held| f64::from(held.score.abs() <= Z_95)),
        })
    }
}
