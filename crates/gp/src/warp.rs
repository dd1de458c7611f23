//! A change of scale under which a skewed field looks Gaussian.

/// Linear up to `knee`, and logarithmic from about `knee + stretch` on. Warped values keep the field's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Warp {
    pub(crate) knee: f64,
    pub(crate) stretch: f64,
}

impl Warp {
    pub(crate) const NONE: Self = Self { knee: f64::INFINITY, stretch: 1.0 };

    pub(crate) fn apply(&self, value: f64) -> f64 {
        if value <= self.knee {
            value
        } else {
            self.knee + self.stretch * ((value - self.knee) / self.stretch).ln_1p()
        }
    }

    pub(crate) fn undo(&self, warped: f64) -> f64 {
        if warped <= self.knee {
            return warped;
        }
        // The cap keeps the tail of a wide interval finite.
        self.knee + self.stretch * ((warped - self.knee) / self.stretch).min(30.0).exp_m1()
    }

    pub(crate) fn slope(&self, value: f64) -> f64 {
        if value <= self.knee { 1.0 } else { self.stretch / (self.stretch + value - self.knee) }
    }

    /// The median in the field's units, and the variance whose 95% interval is as wide as the true one.
    pub(crate) fn undo_gaussian(&self, mean: f64, variance: f64) -> (f64, f64) {
        let reach = 2.0 * variance.sqrt();
        if mean + reach <= self.knee {
            return (mean, variance);
        }
        (self.undo(mean), ((self.undo(mean + reach) - self.undo(mean - reach)) / 4.0).powi(2))
    }
}
