//! How well readings are predicted when they are held out.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Validation {
    /// How many readings were predicted.
    pub readings: usize,
    /// The root-mean-square error, which includes the noise of the readings themselves.
    pub rmse: f64,
    /// The same for a flat map at the mean of the readings.
    pub flat_rmse: f64,
    /// The share of the readings that lay in their 95% intervals.
    pub coverage: f64,
}

/// One reading that was held out.
pub(crate) struct Trial {
    pub(crate) error: f64,
    /// The error in predicted standard deviations.
    pub(crate) score: f64,
    /// That standard deviation, in the reading's units.
    pub(crate) sd: f64,
    pub(crate) weight: f64,
}

/// Whether one model predicts the same readings better than another: with clearly smaller errors, or with clearly
/// better intervals and errors that are not larger. `clearly` is in standard errors.
pub(crate) fn is_better(challenger: &[Trial], holder: &[Trial], clearly: f64) -> bool {
    // The mean of the paired differences, in standard errors.
    let advantage = |loss: fn(&Trial) -> f64| {
        let [mean, sd] =
            mean_and_sd(holder.iter().zip(challenger).map(|(a, b)| a.weight * (loss(a) - loss(b))));
        mean / sd * (holder.len() as f64).sqrt()
    };
    let errors = advantage(|trial| trial.error.powi(2));
    errors > clearly
        || (errors > -1.0 && advantage(|trial| trial.score.powi(2) / 2.0 + trial.sd.ln()) > 2.0 * clearly)
}

impl Validation {
    /// With fewer readings than this, holding one out shows nothing.
    pub(crate) const MIN_READINGS: usize = 5;

    pub(crate) fn of(trials: &[Trial], values: impl ExactSizeIterator<Item = f64> + Clone) -> Option<Self> {
        let weight: f64 = trials.iter().map(|trial| trial.weight).sum();
        let mean =
            |of: fn(&Trial) -> f64| trials.iter().map(|trial| trial.weight * of(trial)).sum::<f64>() / weight;
        (trials.len() >= Self::MIN_READINGS).then(|| Self {
            readings: trials.len(),
            rmse: mean(|trial| trial.error.powi(2)).sqrt(),
            flat_rmse: mean_and_sd(values)[1],
            coverage: mean(|trial| f64::from(trial.score.abs() <= 1.96)),
        })
    }
}

pub(crate) fn mean_and_sd(values: impl ExactSizeIterator<Item = f64> + Clone) -> [f64; 2] {
    // Sums are taken from the first value, so that an offset costs no precision and equal values have no spread.
    let (count, first) = (values.len() as f64, values.clone().next().unwrap_or(0.0));
    let mean = first + values.clone().map(|value| value - first).sum::<f64>() / count;
    [mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()]
}
