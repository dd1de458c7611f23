//! Statistics over seeds, with 95% confidence intervals.

use peakflock_core::{Z_95 as Z, random::stream};
use rand::RngExt;
use serde::Serialize;

const RESAMPLES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Statistic {
    pub value: f64,
    /// The ends of the interval. One seed gives none.
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Statistic {
    /// Wilson's interval, which stays honest when all runs succeed or none does.
    pub(super) fn share(successes: usize, trials: usize) -> Self {
        let share = successes as f64 / trials as f64;
        let n = trials as f64;
        let centre = share + Z * Z / (2.0 * n);
        let half = Z * (share * (1.0 - share) / n + (Z / (2.0 * n)).powi(2)).sqrt();
        let [low, high] = [centre - half, centre + half].map(|end| (end / (1.0 + Z * Z / n)).clamp(0.0, 1.0));
        Self { value: share, low: Some(low.min(share)), high: Some(high.max(share)) }
    }

    /// The percentile bootstrap, since regret and time are skewed and bounded. `None` if the statistic is undefined.
    pub(super) fn of<T: Copy>(samples: &[T], statistic: impl Fn(&[T]) -> Option<f64>) -> Option<Self> {
        let statistic = |samples: &[T]| statistic(samples).filter(|value| value.is_finite());
        let value = statistic(samples)?;
        let mut random = stream(0, "bootstrap", &[]);
        let resample = |_| {
            let drawn: Vec<_> =
                samples.iter().map(|_| samples[random.random_range(0..samples.len())]).collect();
            statistic(&drawn)
        };
        let mut values: Vec<_> =
            (0..if samples.len() > 1 { RESAMPLES } else { 0 }).filter_map(resample).collect();
        values.sort_unstable_by(f64::total_cmp);
        let tail = values.len() / 40;
        Some(Self { value, low: values.get(tail).copied(), high: values.iter().nth_back(tail).copied() })
    }
}

pub(super) fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_match_scipy() {
        // From scipy.stats.binomtest(k, n).proportion_ci(method="wilson").
        for (successes, trials, low, high) in
            [(81, 263, 0.2553, 0.3662), (0, 20, 0.0, 0.1611), (1, 29, 0.0061, 0.1718)]
        {
            let estimate = Statistic::share(successes, trials);
            assert!(
                (estimate.low.unwrap() - low).abs() < 1e-4 && (estimate.high.unwrap() - high).abs() < 1e-4
            );
        }
    }

    #[test]
    fn about_nineteen_intervals_in_twenty_hold_the_true_mean() {
        let mut random = stream(1, "samples", &[]);
        let covers = |_: &u32| {
            let samples: Vec<_> = (0..40).map(|_| random.random::<f64>().powi(3)).collect();
            let estimate = Statistic::of(&samples, mean).unwrap();
            (estimate.low.unwrap()..estimate.high.unwrap()).contains(&0.25)
        };
        let covered = (0..400).filter(covers).count();
        assert!((360..=392).contains(&covered), "{covered}");
        assert_eq!(Statistic::of(&[2.0], mean), Some(Statistic { value: 2.0, low: None, high: None }));
    }
}
