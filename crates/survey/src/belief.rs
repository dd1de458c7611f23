//! What a survey says of one place.

use peakflock_core::Z_95;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Belief {
    /// Like the variance, of the noise-free field.
    pub mean: f64,
    pub variance: f64,
    pub median: f64,
    /// The field's 95% interval, which need not be symmetric.
    pub interval: [f64; 2],
    /// The same for a new reading, with its noise.
    pub reading_interval: [f64; 2],
}

impl Belief {
    pub(crate) fn normal(mean: f64, variance: f64, noise_variance: f64) -> Self {
        let interval = |variance: f64| [-Z_95, Z_95].map(|z| mean + z * variance.max(0.0).sqrt());
        Self {
            mean,
            variance,
            median: mean,
            interval: interval(variance),
            reading_interval: interval(variance + noise_variance),
        }
    }

    /// With an independent error of this variance as well.
    pub(crate) fn with_doubt(self, variance: f64) -> Self {
        if variance == 0.0 {
            return self;
        }
        let reach = |end: f64| (end - self.mean).hypot(Z_95 * variance.sqrt());
        let wider = |[low, high]: [f64; 2]| [self.mean - reach(low), self.mean + reach(high)];
        Self {
            variance: self.variance + variance,
            interval: wider(self.interval),
            reading_interval: wider(self.reading_interval),
            ..self
        }
    }

    /// Keeps to one side of zero if readings with this range all do, as a concentration's or a depth's would.
    pub(crate) fn signed_like(self, [least, greatest]: [f64; 2]) -> Self {
        let floor = if least >= 0.0 && greatest > 0.0 { 0.0 } else { f64::MIN };
        let ceiling = if greatest <= 0.0 && least < 0.0 { 0.0 } else { f64::MAX };
        let keep = |value: f64| value.clamp(floor, ceiling);
        Self {
            mean: keep(self.mean),
            variance: self.variance,
            median: keep(self.median),
            interval: self.interval.map(keep),
            reading_interval: self.reading_interval.map(keep),
        }
    }
}
